//! Small pieces of English shared by every message.

use std::fmt::Display;

/// `1030` as `1,030`.
pub fn grouped(number: usize) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 table`, `2 tables`, `2 queries`.
pub fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix("ry") {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{} {stem}ries", grouped(number)),
        None => format!("{} {noun}s", grouped(number)),
    }
}

pub fn joined<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    itertools::join(items, ", ")
}

/// The first `most` items, and how many were left out.
pub fn some_of<T: Display>(items: &[T], most: usize) -> String {
    match items.split_at_checked(most) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!("{} and {} more", joined(shown), grouped(rest.len()))
        }
        _ => joined(items),
    }
}

/// `text`, cut to `most` characters.
pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<T: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let word = shortened(word, 300).to_lowercase();
    let similarity = |candidate: &T| {
        strsim::normalized_damerau_levenshtein(&word, &shortened(candidate.as_ref(), 300).to_lowercase())
    };
    candidates
        .into_iter()
        .map(|candidate| (similarity(&candidate), candidate))
        .filter(|(similarity, _)| *similarity >= 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

pub fn did_you_mean<T: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = T>) -> Option<String> {
    closest(word, candidates).map(|candidate| format!("did you mean `{}`?", candidate.as_ref()))
}

/// `text` on one line, with everything that could steer a terminal or reorder a line made visible.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Whether a spreadsheet would run `cell` if it stood in a CSV file, even in quotes.
pub fn looks_like_formula(cell: &str) -> bool {
    cell.trim_start().starts_with(['=', '+', '-', '@'])
}

/// `word` as a POSIX shell reads it back, for commands that people paste.
pub fn shell_word(word: &str) -> String {
    let plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:@+=".contains(c));
    if plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// Two texts less most of a long common start, so that cutting them short still shows a difference.
pub fn near_difference(texts: [&str; 2]) -> [String; 2] {
    const CONTEXT: usize = 60;
    let shared = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
    let skipped = if shared > 2 * CONTEXT { shared - CONTEXT } else { 0 };
    texts.map(|text| (skipped > 0).then_some('…').into_iter().chain(text.chars().skip(skipped)).collect())
}

/// `text` as a line of a commit message, with nothing left in it that a git host would obey: neither
/// `[skip ci]` in any of its spellings, nor `fixes #12`.
pub fn commit_line(text: &str) -> String {
    let mut line = String::new();
    for piece in printable(text).split_inclusive(']') {
        let is_directive =
            |inside: &str| ["skip", "ci"].iter().any(|word| inside.to_lowercase().contains(word));
        match piece.strip_suffix(']').and_then(|open| open.rsplit_once('[')) {
            Some((before, inside)) if is_directive(inside) => line += &format!("{before}({inside})"),
            _ => line += piece,
        }
    }
    line.replace("***", "* * *").replace('#', "# ")
}

/// `shipToID_2` as ship, To, ID and 2.
pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
        let is_break = |before: char, c: char| {
            !c.is_alphanumeric()
                || (c.is_uppercase() && before.is_lowercase())
                || c.is_numeric() != before.is_numeric()
        };
        let end =
            pairs.find(|(before, (_, c))| is_break(*before, *c)).map_or(rest.len(), |(_, (place, _))| place);
        let (word, after) = rest.split_at(end);
        rest = after;
        (!word.is_empty()).then_some(word)
    })
}

/// JSON that reads the same in any locale.
pub fn ascii_json(json: &str) -> String {
    let mut text = String::new();
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => text.push(byte.into()),
            _ => text.push_str(&format!("\\u{unit:04x}")),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_in_ascii_means_the_same() {
        let value = serde_json::json!({"Name": "ö\"😀"});
        let text = ascii_json(&value.to_string());
        assert!(text.is_ascii());
        assert_eq!(serde_json::from_str::<serde_json::Value>(&text).unwrap(), value);
    }
}

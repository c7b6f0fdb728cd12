//! How well the words of a name or a text match those that were asked for.

use foldhash::HashMap;

use crate::core::base::name::{Text, fold};
use crate::core::base::words::words_of;

/// More words than this are passed over.
pub const MOST_TERMS: usize = 16;
const FILLERS: [&str; 22] = [
    "a", "an", "and", "are", "by", "do", "does", "for", "how", "in", "is", "of", "on", "or", "the", "to",
    "was", "what", "where", "which", "who", "with",
];

/// From the worst to the best. The values are weights, out of 100.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    #[default]
    None = 0,
    Misspelt = 45,
    /// As `email` is in `useremail`, since Glue's lower case runs words together.
    Inside = 50,
    Start = 60,
    Plural = 95,
    Same = 100,
}

/// One for each word that was asked for.
pub type Likenesses = [Likeness; MOST_TERMS];

pub fn terms_of(query: &str) -> Vec<String> {
    let all = Vec::from_iter(itertools::Itertools::unique(
        words_of(query).map(|word| fold(word).collect::<String>()),
    ));
    let telling = Vec::from_iter(all.iter().filter(|word| !FILLERS.contains(&word.as_str())).cloned());
    (if telling.is_empty() { all } else { telling }).into_iter().take(MOST_TERMS).collect()
}

fn is_plural_of(plural: &str, singular: &str) -> bool {
    match plural.strip_prefix(singular) {
        Some(ending) => {
            singular.len() > 1
                && (ending == "s" || (ending == "es" && singular.ends_with(['s', 'x', 'h', 'z'])))
        }
        None => plural.strip_suffix("ies").is_some_and(|stem| singular.strip_suffix('y') == Some(stem)),
    }
}

fn likeness(word: &str, term: &str) -> Likeness {
    let stem = term.strip_suffix('s').filter(|it| it.len() >= 4).unwrap_or(term);
    let typos = match term.chars().count() {
        _ if term.chars().any(char::is_numeric) => 0,
        ..4 => 0,
        4..9 => 1,
        _ => 2,
    };
    let is_near =
        |word: &str| word.len().abs_diff(term.len()) <= typos && strsim::osa_distance(word, term) <= typos;
    match word {
        _ if word == term => Likeness::Same,
        _ if is_plural_of(word, term) || is_plural_of(term, word) => Likeness::Plural,
        _ if term.len() >= 3 && word.starts_with(stem) => Likeness::Start,
        _ if term.len() >= 4 && word.contains(stem) => Likeness::Inside,
        _ if typos > 0
            && word.len() >= 4
            && (is_near(word) || word.strip_suffix('s').is_some_and(is_near)) =>
        {
            Likeness::Misspelt
        }
        _ => Likeness::None,
    }
}

/// A lake repeats few words many times, so each is compared once.
pub struct Matcher<'t> {
    terms: &'t [String],
    known: HashMap<Text, Likenesses>,
}

#[derive(Clone, Copy, Default)]
pub struct TextMatch {
    pub best: Likenesses,
    /// How many words of the text were not asked for.
    pub other_words: u32,
}

impl<'t> Matcher<'t> {
    pub fn new(terms: &'t [String]) -> Self {
        Self { terms, known: HashMap::default() }
    }

    fn word(&mut self, word: &str) -> Likenesses {
        if let Some(known) = self.known.get(word) {
            return *known;
        }
        let (folded, mut found) = (String::from_iter(fold(word)), Likenesses::default());
        found.iter_mut().zip(self.terms).for_each(|(place, term)| *place = likeness(&folded, term));
        // `source ip` in `sourceipaddress`, though `ip` alone is too short to look for inside a word.
        for (place, pair) in self.terms.windows(2).enumerate() {
            if folded.contains(&pair.concat()) {
                found[place..place + 2].iter_mut().for_each(|it| *it = Likeness::Plural.max(*it));
            }
        }
        self.known.insert(word.into(), found);
        found
    }

    pub fn text(&mut self, text: &str) -> TextMatch {
        let mut found = TextMatch::default();
        for word in words_of(text) {
            let of_word = self.word(word);
            found.other_words += u32::from(of_word == Likenesses::default());
            found.best.iter_mut().zip(of_word).for_each(|(best, new)| *best = new.max(*best));
        }
        // `orderid` for `order_id`.
        let is_spelled_by =
            |term: &String| term.len() < text.len() && words_of(text).flat_map(fold).eq(term.chars());
        if let Some(place) = self.terms.iter().position(is_spelled_by) {
            (found.best[place], found.other_words) = (Likeness::Plural.max(found.best[place]), 0);
        }
        found
    }

    /// The word of `text` that matches the term at `place` best.
    pub fn matching_word<'w>(&mut self, text: &'w str, place: usize) -> Option<&'w str> {
        words_of(text).min_by_key(|word| std::cmp::Reverse(self.word(word)[place]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plurals_starts_and_small_typos_are_forgiven_and_short_words_and_numbers_are_not() {
        use Likeness::*;
        let cases = [
            ("countries", "country", Plural),
            ("address", "addresses", Plural),
            ("customer", "cust", Start),
            ("useremail", "emails", Inside),
            ("customers", "custmoer", Misspelt),
            ("ip", "id", None),
            ("paid", "id", None),
            ("2025", "2026", None),
        ];
        for (word, term, expected) in cases {
            assert_eq!(likeness(word, term), expected, "{word} {term}");
        }
        assert_eq!(terms_of("the shipTo.post_code"), ["ship", "post", "code"]);
    }
}

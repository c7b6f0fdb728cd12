//! Masks the secrets in SQL. Only the insides of strings and comments change, so the query means what it did.
//!
//! This scans the text itself, since it must also serve queries that are too long or too broken to tokenize.

use std::borrow::Cow;
use std::ops::Range;

use crate::core::base::secrets::{MASK, looks_generated, mask_text, with_replacements};
use crate::core::sql::Dialect;

/// The second argument of these functions is a key. So is that of any whose name starts with `hmac`.
const KEYED_ENDINGS: [&str; 2] = ["encrypt", "decrypt"];
/// A string that is compared with such a name, or that is given one, is a secret.
const PASSWORD_ENDINGS: [&str; 6] =
    ["password", "passwd", "passphrase", "api_key", "access_key", "secret_key"];
/// Columns with these names often hold plain data, so the string must also look generated.
const DOUBTFUL_ENDINGS: [&str; 8] = [
    "secret",
    "pwd",
    "access_token",
    "auth_token",
    "api_token",
    "refresh_token",
    "session_token",
    "bearer_token",
];
/// So do those whose names ask a question, such as `has_password`.
const QUESTION_STARTS: [&str; 9] =
    ["has_", "is_", "needs_", "must_", "uses_", "require", "reset_", "force_", "change"];

pub fn mask_sql(sql: &str, dialect: Option<Dialect>) -> Cow<'_, str> {
    let has_escapes = dialect == Some(Dialect::Hive);
    let mut scan = Scan::of(sql, has_escapes);
    if scan.ends_in_string {
        let other = Scan::of(sql, !has_escapes);
        if !other.ends_in_string {
            scan = other;
        }
    }
    if scan.replacements.is_empty() { sql.into() } else { with_replacements(sql, scan.replacements).into() }
}

/// An open parenthesis.
struct Call<'s> {
    /// The column before `IN`, if this is its list.
    listed_for: Option<&'s str>,
    takes_key: bool,
    argument: usize,
    is_inside_key: bool,
}

impl Call<'_> {
    fn is_at_key(&self) -> bool {
        self.is_inside_key || (self.takes_key && self.argument == 1)
    }
}

#[derive(Default)]
struct Scan {
    replacements: Vec<(Range<usize>, String)>,
    ends_in_string: bool,
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn ends_in(word: &str, endings: &[&str]) -> bool {
    let word = word.to_ascii_lowercase();
    endings.iter().any(|ending| word.ends_with(ending))
}

fn last_word(text: &str) -> &str {
    let text = text.trim_end().trim_end_matches(['"', '`']);
    &text[text.trim_end_matches(is_in_word).len()..]
}

fn first_word(text: &str) -> &str {
    let text = text.trim_start().trim_start_matches(['"', '`']);
    &text[..text.len() - text.trim_start_matches(is_in_word).len()]
}

fn is_secret_for(name: &str, value: &str) -> bool {
    let is_question = QUESTION_STARTS.iter().any(|start| name.to_ascii_lowercase().starts_with(start));
    let is_password = ends_in(name, &PASSWORD_ENDINGS);
    (is_password && !is_question)
        || ((is_password || ends_in(name, &DOUBTFUL_ENDINGS)) && looks_generated(value))
}

/// The column at the end of `text`, also inside a call such as `lower(password)`.
fn last_column(text: &str) -> &str {
    last_word(text.trim_end().trim_end_matches(')'))
}

/// The name that the string between `before` and `after` is compared with or given, as in `password = '…'`,
/// `'…' <> u.password`, `password => '…'` and `'…' AS password`.
fn name_of_string<'s>(before: &'s str, after: &'s str) -> Option<&'s str> {
    const SIGNS: [&str; 4] = ["=>", "<>", "!=", "="];
    let (before, after) = (before.trim_end(), after.trim_start());
    if let Some(left) = SIGNS.iter().find_map(|sign| before.strip_suffix(sign)) {
        return Some(last_column(left));
    }
    if let Some(right) = SIGNS[1..].iter().find_map(|sign| after.strip_prefix(sign)) {
        let right = right.trim_start();
        let length = right.find(|c| !is_in_word(c) && !".\"`".contains(c)).unwrap_or(right.len());
        return Some(last_word(&right[..length]));
    }
    let is_whole_column = before.ends_with(',') || last_word(before).eq_ignore_ascii_case("select");
    let (word, alias) = after.split_at_checked(2)?;
    (is_whole_column && word.eq_ignore_ascii_case("as")).then(|| first_word(alias))
}

/// The column before the `IN` or `NOT IN` that `text` ends in.
fn column_before_in<'s>(text: &'s str) -> Option<&'s str> {
    let without = |text: &'s str, word: &str| {
        let (rest, last) =
            text.trim_end().split_at_checked(text.trim_end().len().checked_sub(word.len())?)?;
        (last.eq_ignore_ascii_case(word) && !rest.ends_with(is_in_word)).then_some(rest)
    };
    let left = without(text, "in")?;
    Some(last_column(without(left, "not").unwrap_or(left)))
}

/// Where the quote stands that closes a string whose inside begins at `start`.
fn closing_quote(sql: &[u8], start: usize, quote: u8, has_escapes: bool) -> Option<usize> {
    let mut at = start;
    loop {
        at += memchr::memchr2(quote, b'\\', sql.get(at..)?)?;
        if sql[at] == b'\\' {
            at += if has_escapes { 2 } else { 1 };
        } else if sql.get(at + 1) == Some(&quote) {
            at += 2;
        } else {
            return Some(at);
        }
    }
}

impl Scan {
    /// With `has_escapes`, as in Hive and Spark, a backslash escapes a quote and `"…"` is a string.
    fn of(sql: &str, has_escapes: bool) -> Self {
        let (mut scan, mut calls, mut at) = (Self::default(), Vec::<Call<'_>>::new(), 0);
        let bytes = sql.as_bytes();
        while let Some(byte) = bytes.get(at) {
            let next = bytes.get(at + 1);
            at = match byte {
                b'\'' | b'"' | b'`' => {
                    let closing = closing_quote(bytes, at + 1, *byte, has_escapes && *byte != b'`');
                    scan.ends_in_string = closing.is_none();
                    let end = closing.unwrap_or(sql.len());
                    let is_string = *byte == b'\'' || (*byte == b'"' && has_escapes);
                    let name = name_of_string(&sql[..at], sql.get(end + 1..).unwrap_or_default())
                        .or(calls.last().and_then(|call| call.listed_for));
                    let is_secret = is_string
                        && (calls.last().is_some_and(Call::is_at_key)
                            || name.is_some_and(|name| is_secret_for(name, &sql[at + 1..end])));
                    scan.mask(sql, at + 1..end, is_secret);
                    end + 1
                }
                b'-' if next == Some(&b'-') => scan.comment(sql, at, "\n"),
                b'/' if next == Some(&b'*') => scan.comment(sql, at, "*/"),
                b'(' | b'[' => {
                    let name = last_word(&sql[..at]);
                    // The strings of a subquery or a subscript say which key to look up, and are not the key.
                    let is_lookup = first_word(&sql[at + 1..]).eq_ignore_ascii_case("select")
                        || (*byte == b'[' && !name.eq_ignore_ascii_case("array"));
                    calls.push(Call {
                        listed_for: column_before_in(&sql[..at]).filter(|_| !is_lookup),
                        takes_key: ends_in(name, &KEYED_ENDINGS)
                            || name.to_ascii_lowercase().starts_with("hmac"),
                        argument: 0,
                        is_inside_key: !is_lookup && calls.last().is_some_and(Call::is_at_key),
                    });
                    at + 1
                }
                b')' | b']' => {
                    calls.pop();
                    at + 1
                }
                b',' => {
                    if let Some(call) = calls.last_mut() {
                        call.argument += 1;
                    }
                    at + 1
                }
                _ => at + 1,
            };
        }
        scan
    }

    /// Returns where the comment that begins at `start` ends.
    fn comment(&mut self, sql: &str, start: usize, closing: &str) -> usize {
        let inside = start + 2;
        let end = sql[inside..].find(closing).map_or(sql.len(), |length| inside + length);
        self.mask(sql, inside..end, false);
        end + closing.len()
    }

    fn mask(&mut self, sql: &str, inside: Range<usize>, is_secret: bool) {
        let text = &sql[inside.clone()];
        let masked = if is_secret && !text.is_empty() { MASK.into() } else { mask_text(text) };
        if masked != text {
            self.replacements.push((inside, masked.into_owned()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_inside_of_a_string_or_a_comment_is_masked() {
        for (sql, expected) in [
            ("SELECT 'https://a/u?token=abc'||id FROM t", "SELECT 'https://a/u?token=****'||id FROM t"),
            ("SELECT 1 -- it's password=tiger\nFROM t", "SELECT 1 -- it's password=****\nFROM t"),
            ("SELECT aes_decrypt(f(a, 'x'), 'k', 'GCM')", "SELECT aes_decrypt(f(a, 'x'), '****', 'GCM')"),
            ("SELECT \"hmac_sha256\"(a, to_utf8('k''k'))", "SELECT \"hmac_sha256\"(a, to_utf8('****'))"),
            (
                "SELECT 'k' AS db_password WHERE password='k'",
                "SELECT '****' AS db_password WHERE password='****'",
            ),
            ("password <> 'k' OR 'k' = u.password", "password <> '****' OR '****' = u.password"),
            ("lower(password) NOT IN ('k', 'l')", "lower(password) NOT IN ('****', '****')"),
            ("SELECT 'ab12cd' AS client_secret", "SELECT '****' AS client_secret"),
            (r"SELECT '\', 'password=k', 'x'", r"SELECT '\', 'password=****', 'x'"),
            (r"SELECT 'it\'s', aes_decrypt(a, 'k')", r"SELECT 'it\'s', aes_decrypt(a, '****')"),
        ] {
            assert_eq!(mask_sql(sql, None), expected);
            assert_eq!(mask_sql(expected, None), expected);
        }
    }

    #[test]
    fn double_quotes_hold_a_key_only_where_they_make_a_string() {
        let sql = "SELECT aes_decrypt(card, \"k\") FROM t";
        assert_eq!(mask_sql(sql, Some(Dialect::Hive)), "SELECT aes_decrypt(card, \"****\") FROM t");
        assert_eq!(mask_sql(sql, Some(Dialect::Trino)), sql);
    }

    #[test]
    fn what_a_query_computes_is_left_alone() {
        for sql in [
            "SELECT 'https://a/u?token='||email AS link FROM t",
            "SELECT 'x://a:'||pw||'@h', a.password=b.password FROM t WHERE token='abc' AND password<>''",
            "SELECT aes_decrypt(card, (SELECT k FROM keys WHERE id = 'cards')) FROM t",
            "SELECT aes_decrypt(card, keys['eu']) WHERE has_password = 'true' AND secret IN ('santa')",
            "SELECT 1 WHERE url LIKE '%token=ETH%' AND password IN (SELECT p FROM t WHERE kind = 'weak')",
            "SELECT CASE WHEN a THEN 'yes' END AS has_password, 'never closed",
        ] {
            assert_eq!(mask_sql(sql, None), sql);
        }
    }
}

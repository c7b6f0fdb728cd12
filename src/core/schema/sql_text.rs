//! Compares the texts of two queries. Layout, comments and the case of words make no difference.

use std::ops::Range;

use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::sql_secrets::mask_sql;
use super::view_query::BETWEEN_DIALECTS;
use crate::core::base::name::Name;
use crate::core::base::name::TableId;
use crate::core::base::secrets::{MASK, mask_urls};
use crate::core::sql::Dialect;
use crate::core::sql::limits::MOST_BYTES;
use crate::core::sql::{Reading, standard_form, tokenize};

/// Two queries that differ over more phrases than this are shown as replaced, which bounds the work.
const MOST_PHRASES: usize = 2_000;
/// Each of these begins a phrase.
const CLAUSE_WORDS: [&str; 22] = [
    "select",
    "from",
    "where",
    "join",
    "left",
    "right",
    "inner",
    "full",
    "cross",
    "on",
    "and",
    "or",
    "group",
    "having",
    "order",
    "limit",
    "union",
    "intersect",
    "except",
    "when",
    "else",
    "with",
];

struct Word {
    written: String,
    /// The same for every way to write it.
    normal: String,
    follows_space: bool,
}

/// With no `dialect`, double quotes may hold a string, as in Spark, so the case inside them counts.
fn words(sql: &str, dialect: Option<Dialect>) -> Vec<Word> {
    if sql.len() > MOST_BYTES {
        let text = itertools::join(sql.split_whitespace(), " ");
        return vec![Word { written: text.clone(), normal: text, follows_space: false }];
    }
    let Ok(tokens) = tokenize(sql, Reading::AsWritten(dialect)) else {
        let word =
            |text: &str| Word { written: text.to_owned(), normal: text.to_owned(), follows_space: true };
        return sql.split_whitespace().map(word).collect();
    };
    let (mut words, mut follows_space) = (Vec::new(), false);
    for TokenWithSpan { token, .. } in tokens {
        let normal = match &token {
            Token::Whitespace(_) => {
                follows_space = true;
                continue;
            }
            Token::Word(word) if word.quote_style != Some('"') || dialect == Some(Dialect::Trino) => {
                word.value.to_lowercase()
            }
            other => other.to_string(),
        };
        words.push(Word {
            written: token.to_string(),
            normal,
            follows_space: std::mem::take(&mut follows_space),
        });
    }
    words.pop_if(|last| last.normal == ";");
    words
}

/// `sql` with the first name in each `database.table` replaced, where `rename` gives another.
pub fn with_databases(sql: &str, rename: impl Fn(TableId) -> Option<Name>) -> String {
    let (mut words, mut is_changed) = (words(sql, None), false);
    let name = |word: &Word| Name::new(word.written.trim_matches(['"', '`']));
    for place in 0..words.len() {
        let [database, dot, table, ..] = &mut words[place..] else { break };
        let old = name(database);
        if let Some(new) = (dot.written == ".")
            .then(|| rename(TableId::new(&old, &name(table))))
            .flatten()
            .filter(|new| *new != old)
        {
            (database.written, is_changed) = (database.written.replace(old.as_str(), new.as_str()), true);
        }
    }
    let written = words.iter().flat_map(|word| [if word.follows_space { " " } else { "" }, &word.written]);
    if is_changed { written.collect() } else { sql.to_owned() }
}

/// One spelling for all the ways to write this query, whatever its secrets are.
pub fn normal_sql(sql: &str, dialect: Option<Dialect>) -> String {
    itertools::join(words(&mask_sql(sql, dialect), dialect).iter().map(|word| &word.normal), " ")
}

pub fn is_same_sql(a: &str, b: &str, dialect: Option<Dialect>) -> bool {
    a == b
        || normal_sql(a, dialect) == normal_sql(b, dialect)
        || is_overmasked(a, b, dialect)
        || is_overmasked(b, a, dialect)
        || is_reformatted(a, b, dialect)
}

/// Whether the two differ only as a query does from what Athena stores of it.
fn is_reformatted(a: &str, b: &str, dialect: Option<Dialect>) -> bool {
    let standard = |sql: &str| {
        let form = standard_form(&mask_sql(sql, dialect), dialect.unwrap_or_default())?;
        let mut words = Vec::from_iter(
            words(&form, dialect).into_iter().filter(|it| !is_optional(it)).map(|it| it.normal),
        );
        words.dedup_by(|word, before| {
            word == "distinct" && ["union", "intersect", "except"].contains(&before.as_str())
        });
        Some(words)
    };
    let are_alike = |a: &str, b: &str| {
        let Some((a, b)) = standard(a).zip(standard(b)) else { return false };
        a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| a == b || is_same_fraction(a, b))
    };
    let mut dialects = a.split(BETWEEN_DIALECTS).zip_longest(b.split(BETWEEN_DIALECTS));
    dialects.all(|pair| pair.both().is_some_and(|(a, b)| a == b || are_alike(a, b)))
}

/// Athena stores `1.5` as `1.5E0`. Without an exponent, `2.0` and `2.00` are decimals of different scales.
fn is_same_fraction(a: &str, b: &str) -> bool {
    let value = |text: &str| text.parse::<f64>().ok().filter(|_| text.contains(['.', 'e', 'E']));
    [a, b].iter().any(|text| text.contains(['e', 'E'])) && value(a).is_some() && value(a) == value(b)
}

/// A keyword that only says what holds without it.
fn is_optional(word: &Word) -> bool {
    ["as", "inner", "outer", "asc"].iter().any(|keyword| word.written.eq_ignore_ascii_case(keyword))
}

/// Whether `stored` is what releases up to 0.2.0 made of `query`. Their masks ran on past the end of a string.
pub fn is_overmasked(stored: &str, query: &str, dialect: Option<Dialect>) -> bool {
    if !stored.contains(MASK) {
        return false;
    }
    let stored = normal_sql(stored, dialect);
    stored != normal_sql(query, dialect) && stored == normal_sql(&mask_urls(query), dialect)
}

/// A query cut into what people read as one thing: an output column, a join, a condition.
struct Phrases {
    words: Vec<Word>,
    ranges: Vec<Range<usize>>,
}

impl Phrases {
    fn of(sql: &str) -> Self {
        let (words, mut ranges, mut start) = (words(&mask_sql(sql, None), None), Vec::new(), 0);
        // For each open bracket, whether it holds a query. A comma in any other separates arguments.
        let mut brackets = Vec::new();
        for (place, word) in words.iter().enumerate() {
            let text = word.normal.as_str();
            let is_separator = text == "," && brackets.last() != Some(&false);
            if is_separator || CLAUSE_WORDS.contains(&text) {
                ranges.push(start..place);
                start = place + usize::from(is_separator);
            }
            match text {
                "(" | "[" => brackets.push(false),
                ")" | "]" => drop(brackets.pop()),
                "select" => {
                    brackets.last_mut().into_iter().for_each(|holds_query| *holds_query = true);
                    ranges.push(place..place + 1);
                    start = place + 1;
                }
                _ => {}
            }
        }
        ranges.push(start..words.len());
        ranges.retain(|range| !range.is_empty());
        Self { words, ranges }
    }

    fn normal(&self, counts: fn(&Word) -> bool) -> Vec<Vec<&str>> {
        let phrase = |range: &Range<usize>| {
            self.words[range.clone()]
                .iter()
                .filter(|word| counts(word))
                .map(|word| word.normal.as_str())
                .collect()
        };
        self.ranges.iter().map(phrase).collect()
    }

    fn written(&self, phrases: Range<usize>) -> Option<String> {
        let phrases = &self.ranges[phrases];
        let mut text = String::new();
        for word in &self.words[phrases.first()?.start..phrases.last()?.end] {
            text.extend((word.follows_space && !text.is_empty()).then_some(' '));
            text += &word.written;
        }
        Some(text)
    }
}

/// One place where two queries differ.
#[derive(Debug, PartialEq)]
pub struct SqlEdit {
    pub removed: Option<String>,
    pub added: Option<String>,
}

pub fn sql_edits(before: &str, after: &str) -> Vec<SqlEdit> {
    let [before, after] = [before, after].map(Phrases::of);
    // Parentheses that a reformatting added would bury the change, so they count only if nothing else differs.
    let edits =
        edits_by(&before, &after, |word| !is_optional(word) && !["(", ")"].contains(&word.normal.as_str()));
    if edits.is_empty() { edits_by(&before, &after, |_| true) } else { edits }
}

fn edits_by(before: &Phrases, after: &Phrases, counts: fn(&Word) -> bool) -> Vec<SqlEdit> {
    let (old, new) = (before.normal(counts), after.normal(counts));
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let shared_end =
        old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..old.len() - shared_end], &new[start..new.len() - shared_end]);
    let edit = |old: Range<usize>, new: Range<usize>| SqlEdit {
        removed: before.written(start + old.start..start + old.end),
        added: after.written(start + new.start..start + new.end),
    };
    if old.len().min(new.len()) > MOST_PHRASES {
        return vec![edit(0..old.len(), 0..new.len())];
    }
    let operations = capture_diff_slices(Algorithm::Myers, old, new);
    operations
        .iter()
        .filter(|it| it.tag() != DiffTag::Equal)
        .map(|it| edit(it.old_range(), it.new_range()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_comments_and_case_are_no_change() {
        assert!(is_same_sql("SELECT a,b -- why\nFROM t;", "select A , /* and */ b from `T`", None));
        assert!(is_same_sql("SELECT sum(a) FROM t", "SELECT \"sum\"(\"A\") FROM t", Some(Dialect::Trino)));
    }

    #[test]
    fn the_inside_of_a_string_counts() {
        for (a, b) in [
            ("'US'", "'us'"),
            ("'a b'", "'a  b'"),
            ("'a -- b'", "'a -- c'"),
            ("'never closed", "'Never closed"),
        ] {
            assert!(!is_same_sql(a, b, Some(Dialect::Trino)), "{a}");
        }
        assert!(!is_same_sql("\"US\"", "\"us\"", Some(Dialect::Hive)));
    }

    #[test]
    fn an_edit_is_a_whole_column_or_condition() {
        let edits = sql_edits(
            "SELECT id, substr(sha256(email), 1, 8) AS email FROM t WHERE a",
            "select id,\n  email\nfrom t where a and b > 1",
        );
        let edit = |removed: Option<&str>, added: &str| SqlEdit {
            removed: removed.map(Into::into),
            added: Some(added.into()),
        };
        assert_eq!(
            edits,
            [edit(Some("substr(sha256(email), 1, 8) AS email"), "email"), edit(None, "and b > 1")]
        );
    }

    #[test]
    fn what_athena_rewrites_is_no_change_and_all_else_is() {
        let cases = r#"
            a, b AS c FROM t WHERE a > 0 AND b < 9 == a, b c FROM t WHERE ((a > 0) AND (b < 9))
            lower(a) || b, substring(a FROM 2), 1.5 FROM t == "concat"("lower"(a), b), "substr"(a, 2), 1.5E0 FROM t
            1 FROM a JOIN b ON x LEFT OUTER JOIN c ON y == 1 FROM ((a INNER JOIN b ON x) LEFT JOIN c ON y)
            a NOT IN (1), filter(l, x -> x != 1) FROM t ORDER BY a == (NOT (a IN (1))), filter(l, (x) -> (x <> 1)) FROM t ORDER BY a ASC
            1 FROM t WHERE a AND b OR c != 1 FROM t WHERE a AND (b OR c)
            a - b - c FROM t != a - (b - c) FROM t
            1 FROM a CROSS JOIN b RIGHT JOIN c ON x != 1 FROM a CROSS JOIN (b RIGHT JOIN c ON x)
            DATE '2026-01-01' != (DATE '2026-01-02')
            1 != 1.0
            a / 2.0 FROM t != (a / 2.00) FROM t
            'é', CAST(a AS double precision) FROM t UNION DISTINCT SELECT 1, 0.5 == U&'\00E9', CAST(a AS DOUBLE) FROM t UNION SELECT 1, DECIMAL '0.5'
            trim(LEADING FROM a) FROM t != trim(TRAILING FROM a) FROM t
            a FROM t TABLESAMPLE BERNOULLI (10) != (a) FROM t TABLESAMPLE BERNOULLI (20)
            a FROM t ORDER BY a != a FROM t ORDER BY a DESC
        "#;
        for case in cases.trim().lines().map(str::trim) {
            let (a, b) = case.split_once(" == ").or(case.split_once(" != ")).unwrap();
            let is_same = is_same_sql(&format!("SELECT {a}"), &format!("SELECT {b}"), Some(Dialect::Trino));
            assert_eq!(is_same, case.contains(" == "), "{case}");
        }
    }
}

//! Compares the texts of two queries. Layout, comments and the case of words make no difference.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use sqlparser::dialect::{DatabricksDialect, GenericDialect};
use sqlparser::tokenizer::{Token, Tokenizer};

use super::sql_secrets::mask_sql;
use super::view_query::{Dialect, MOST_BYTES};
use crate::core::base::name::Name;
use crate::core::base::name::TableId;
use crate::core::base::secrets::{MASK, mask_urls};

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
    let standard = || Tokenizer::new(&GenericDialect, sql).with_unescape(false).tokenize();
    let spark = || Tokenizer::new(&DatabricksDialect, sql).with_unescape(false).tokenize();
    let tokens = if dialect == Some(Dialect::Hive) { spark() } else { standard().or_else(|_| spark()) };
    let Ok(tokens) = tokens else {
        let word =
            |text: &str| Word { written: text.to_owned(), normal: text.to_owned(), follows_space: true };
        return sql.split_whitespace().map(word).collect();
    };
    let (mut words, mut follows_space) = (Vec::new(), false);
    for token in tokens {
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

    fn normal(&self) -> Vec<Vec<&str>> {
        let phrase = |range: &Range<usize>| {
            self.words[range.clone()].iter().map(|word| word.normal.as_str()).collect()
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
    let (old, new) = (before.normal(), after.normal());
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
}

//! The SQL condition of `export --where`, which narrows the checks to a slice of each table.

use std::str::FromStr;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use sqlparser::tokenizer::Token;

use crate::core::base::name::{Name, TableId, Text};
use crate::core::lineage::query_lineage::{Fault, QueryLineage, Relation};
use crate::core::lineage::sql::resolve;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::sql_text::normal_sql;
use crate::core::schema::table::{Table, TableFacts};
use crate::core::schema::view_query::ViewQuery;
use crate::core::sql::{Reading, is_word, tokenize};

/// Words by which one condition selects other rows on another day. A subquery may read anything.
const CHANGING: [&str; 15] = [
    "current_date",
    "current_time",
    "current_timestamp",
    "localtime",
    "localtimestamp",
    "now",
    "today",
    "get_current_timestamp",
    "unix_timestamp",
    "rand",
    "random",
    "uuid",
    "shuffle",
    "select",
    "table",
];

#[derive(Debug, Clone)]
pub struct Condition(String);

fn tokens(text: &str) -> Option<Vec<Token>> {
    Some(tokenize(text, Reading::Standard).ok()?.into_iter().map(|it| it.token).collect())
}

/// The condition with `?` for each string and number, and without comments. Where `has_quoted_names` is false,
/// `"…"` counts as a string, as it is in Spark.
pub fn without_values(condition: &str, has_quoted_names: bool) -> String {
    let Some(tokens) = tokens(condition) else { return "?".to_owned() };
    let mut shape = String::new();
    for token in tokens {
        match &token {
            Token::Whitespace(_) if shape.ends_with(' ') => {}
            Token::Whitespace(_) => shape.push(' '),
            Token::Word(word) if word.quote_style != Some('"') || has_quoted_names => {
                shape += &token.to_string()
            }
            _ => {
                let text = token.to_string();
                let is_operator =
                    text.len() <= 3 && !text.contains(|c: char| c.is_alphanumeric() || "'\"".contains(c));
                shape += if is_operator { &text } else { "?" };
            }
        }
    }
    shape.trim().to_owned()
}

/// What evidence keeps of a condition: its shape, and a short digest by which two are told apart, as in
/// `dt >= ? /* 5f0c22ab */`. The claim's id goes into the digest, so one value leaves no common trace.
pub fn stored_condition(condition: &str, claim_id: &str, has_quoted_names: bool) -> Text {
    let shape = without_values(condition, has_quoted_names);
    let comment =
        condition.strip_prefix(&shape).and_then(|rest| rest.strip_prefix(" /* ")?.strip_suffix(" */"));
    if comment.is_some_and(|digest| digest.len() == 8 && digest.bytes().all(|it| it.is_ascii_hexdigit())) {
        return condition.into();
    }
    let digest = Sha256::digest(format!("{claim_id}{}", normal_sql(condition, None)));
    format!("{shape} /* {} */", hex::encode(&digest[..4])).into()
}

/// Whether a later run under this condition looks at the same slice.
pub fn selects_fixed_rows(condition: &str) -> bool {
    let is_changing = |token: &Token| CHANGING.iter().any(|word| is_word(token, word));
    tokens(condition).is_some_and(|tokens| !tokens.iter().any(is_changing))
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (condition, mut depth) = (Self(text.trim().to_owned()), 0_usize);
        let stays_in_parentheses = |token: &Token| {
            match token {
                Token::LParen => depth += 1,
                Token::RParen if depth > 0 => depth -= 1,
                Token::RParen | Token::SemiColon => return false,
                _ => {}
            }
            true
        };
        let is_one_expression = tokens(text).is_some_and(|tokens| tokens.iter().all(stays_in_parentheses));
        if is_one_expression && condition.resolve_in(&Dataset::default()).is_parsed {
            return Ok(condition);
        }
        Err("it is not one SQL condition; write what would follow WHERE, such as \"dt >= '2026-03-01'\""
            .to_owned())
    }
}

impl Condition {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it has `column = …` or `column IN (…)`, as a key with an injected projection needs.
    pub fn fixes(&self, column: &Name) -> bool {
        let mut tokens = tokens(&self.0).unwrap_or_default();
        tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
        let is_word =
            |token: &Token, name: &Name| matches!(token, Token::Word(it) if Name::new(&it.value) == *name);
        let is_comparison = |token: &Token| *token == Token::Eq || is_word(token, &Name::new("in"));
        tokens.windows(2).any(|pair| is_word(&pair[0], column) && is_comparison(&pair[1]))
    }

    /// The rows of `table` that meet it. The line break ends any comment in the condition.
    pub fn filter(&self, table: &str) -> String {
        format!("SELECT * FROM {table} WHERE ({}\n)", self.0)
    }

    fn resolve_in(&self, dataset: &Dataset) -> QueryLineage {
        let query =
            ViewQuery { sql: Some(self.filter("\"claiming\".\"table\"").into()), ..ViewQuery::default() };
        let table = Arc::new(Table::new(dataset.clone(), TableFacts::default()));
        let relation = |id: &TableId| {
            Ok(if id.database.as_str() == "claiming" {
                Relation::Present(table.clone())
            } else {
                Relation::Unseen
            })
        };
        // Resolving fails only if `relation` does.
        resolve(&query, None, &relation, &[], &TableId::clone).unwrap_or_default()
    }

    pub fn names_a_column_missing_from(&self, dataset: &Dataset) -> bool {
        self.resolve_in(dataset).faults.iter().any(|fault| matches!(fault, Fault::MissingField { .. }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::testing::dataset;

    #[test]
    fn only_one_condition_is_taken() {
        for text in ["dt >= '2026-03-01' -- March", "a in (1, 2) and not (b = ';)')"] {
            assert!(text.parse::<Condition>().is_ok(), "{text}");
        }
        for text in ["", "where a = 1", "a = 1; drop table t", "a) or (true", "a = 'x", "(a = 1"] {
            assert!(text.parse::<Condition>().is_err(), "{text}");
        }
    }

    #[test]
    fn it_knows_which_tables_lack_its_columns() {
        let condition: Condition = "DT > current_date - interval '1' day and geo.lat > 0".parse().unwrap();
        assert!(!condition.names_a_column_missing_from(&dataset("dt date, geo struct<lat:double>")));
        assert!(condition.names_a_column_missing_from(&dataset("day date, geo struct<lat:double>")));
    }

    #[test]
    fn what_is_stored_tells_conditions_apart_and_holds_no_value() {
        let stored = |condition: &str| stored_condition(condition, "claim", true);
        let first = stored("\"email\" = 'a@example.com' -- for Ann\n and id in (17, x'AB')");
        assert!(first.starts_with("\"email\" = ? and id in (?, ?) /* "), "{first}");
        assert_eq!(stored(&first), first);
        assert_eq!(
            stored("DT  = '1'").split_once("/*").unwrap().1,
            stored("dt = '1'").split_once("/*").unwrap().1
        );
        assert_ne!(stored("dt = '1'"), stored("dt = '2'"));
        assert!(!stored("a = 'x' /* 0123abcd */").contains("'x'"));
        assert_eq!(without_values("name = \"Ann\"", false), "name = ?");
    }

    #[test]
    fn the_clock_and_subqueries_make_other_rows_each_day() {
        assert!(selects_fixed_rows("\"now\" = 'current_date'"));
        for text in ["dt = CURRENT_DATE", "at > now() - x", "dt = (select max(dt) from t)"] {
            assert!(!selects_fixed_rows(text), "{text}");
        }
    }
}

//! Splits one of Athena's statements into what it writes and the query that it reads with.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::parse::{Reading, tokenize};
use super::tokens::{ends, is_word, keyword_at, token_at};
use crate::core::base::name::Name;

#[derive(Debug, Clone, PartialEq)]
pub enum Statement {
    /// It reads no rows, as `SHOW` and `DROP` do.
    ReadsNothing,
    /// What it reads cannot be told, as with `EXECUTE`.
    Unknown,
    /// The query. An `UPDATE` and a `DELETE` count as the query that finds their rows.
    Read(String),
    Write(Write),
    /// From and to.
    Rename(Vec<Name>, Vec<Name>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Write {
    /// In its parts. It is empty for an `UNLOAD`.
    pub target: Vec<Name>,
    pub columns: Targets,
    pub query: String,
}

/// Where the query's columns go.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Targets {
    /// The table is made anew, with the query's own names unless it lists some.
    NewTable(Vec<Name>),
    /// To the table's columns, in their order.
    InOrder,
    Each(Vec<Target>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Target {
    Named(Name),
    /// Among the table's columns.
    Place(usize),
}

/// A column, and the text of the value that it gets.
type Assignment = (Target, String);

/// Without white space and comments.
fn significant(sql: &str) -> Option<Vec<TokenWithSpan>> {
    let mut tokens = tokenize(sql, Reading::AsWritten(None)).ok()?;
    tokens.retain(|it| !matches!(it.token, Token::Whitespace(_) | Token::SemiColon));
    Some(tokens)
}

fn text_of(tokens: &[TokenWithSpan]) -> String {
    itertools::join(tokens.iter().map(|it| &it.token), " ")
}

/// The query with no comment, each string empty and each number 1. Returns `None` if it cannot be cut into tokens.
pub fn without_literals(sql: &str) -> Option<String> {
    let kept = significant(sql)?.into_iter().map(|it| match it.token {
        Token::Number(digits, _) => if digits.contains(['.', 'e', 'E']) { "1.0" } else { "1" }.to_owned(),
        Token::Word(word) => word.to_string(),
        Token::Placeholder(_) => "?".to_owned(),
        // Every kind of string has a quote or a dollar sign, and no operator has either.
        other => Some(other.to_string())
            .filter(|text| !text.contains(['\'', '"', '$']))
            .unwrap_or_else(|| "''".to_owned()),
    });
    Some(itertools::join(kept, " "))
}

struct Splitter<'t> {
    tokens: &'t [TokenWithSpan],
    ends: Vec<usize>,
}

pub fn split(sql: &str) -> Statement {
    // Most statements are plain queries, which need no tokens here.
    let first = sql.split_ascii_whitespace().next().unwrap_or_default();
    if ["select", "with"].iter().any(|word| first.eq_ignore_ascii_case(word)) {
        return Statement::Read(sql.to_owned());
    }
    let Some(tokens) = significant(sql) else { return Statement::Unknown };
    Splitter { ends: ends(&tokens), tokens: &tokens }.statement(0).unwrap_or(Statement::Unknown)
}

/// The table that the statement writes to without making it, and which of its columns.
pub fn written_columns(sql: &str) -> Option<(Vec<Name>, Targets)> {
    let tokens = significant(sql)?;
    let splitter = Splitter { ends: ends(&tokens), tokens: &tokens };
    if keyword_at(&tokens, 0) == Keyword::UPDATE {
        let (_, _, assignments) = splitter.update(0)?;
        return Some((
            splitter.name(1)?.0,
            Targets::Each(assignments.into_iter().map(|(it, _)| it).collect()),
        ));
    }
    match splitter.statement(0)? {
        Statement::Write(Write { target, columns, .. }) if !matches!(columns, Targets::NewTable(_)) => {
            Some((target, columns))
        }
        _ => None,
    }
}

impl Splitter<'_> {
    /// The places from `start` to `end` that are inside no bracket.
    fn outermost(&self, start: usize, end: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |place| self.ends.get(*place).copied())
            .take_while(move |place| *place < end)
    }

    fn find(&self, start: usize, keywords: &[Keyword]) -> Option<usize> {
        // A `CASE` has a `WHEN` and a `THEN` of its own.
        let mut cases = 0_usize;
        self.outermost(start, self.tokens.len()).find(|place| match keyword_at(self.tokens, *place) {
            Keyword::CASE => {
                cases += 1;
                false
            }
            Keyword::END => {
                cases = cases.saturating_sub(1);
                false
            }
            keyword => cases == 0 && keywords.contains(&keyword),
        })
    }

    fn text(&self, start: usize, end: usize) -> Option<String> {
        self.tokens.get(start..end).map(text_of)
    }

    /// The parts of the name at `start`, and the place after it.
    fn name(&self, start: usize) -> Option<(Vec<Name>, usize)> {
        let (mut parts, mut place) = (Vec::new(), start);
        loop {
            let Token::Word(word) = token_at(self.tokens, place) else { return None };
            parts.push(Name::lower(&word.value));
            if *token_at(self.tokens, place + 1) != Token::Period {
                return Some((parts, place + 1));
            }
            place += 2;
        }
    }

    /// The ranges between the commas from `start` to `end`.
    fn items(&self, start: usize, end: usize) -> Vec<(usize, usize)> {
        let commas = Vec::from_iter(
            self.outermost(start, end).filter(|it| *token_at(self.tokens, *it) == Token::Comma),
        );
        let starts = [start].into_iter().chain(commas.iter().map(|comma| comma + 1));
        starts.zip(commas.iter().copied().chain([end])).collect()
    }

    /// The names in the brackets at `open`, and the place after those. Returns `None` if they hold anything else.
    fn column_list(&self, open: usize) -> Option<(Vec<Name>, usize)> {
        let end = *self.ends.get(open).filter(|_| *token_at(self.tokens, open) == Token::LParen)?;
        let name = |(start, end)| self.name(start).filter(|(_, after)| *after == end)?.0.pop();
        Some((self.items(open + 1, end - 1).into_iter().map(name).collect::<Option<_>>()?, end))
    }

    fn statement(&self, start: usize) -> Option<Statement> {
        use Keyword::{
            ALTER, CREATE, DELETE, EXECUTE, INSERT, MERGE, SELECT, TABLE, UNLOAD, UPDATE, USING, VALUES, WITH,
        };
        let end = self.tokens.len();
        Some(match keyword_at(self.tokens, start) {
            SELECT | WITH | VALUES | TABLE => Statement::Read(self.text(start, end)?),
            _ if *token_at(self.tokens, start) == Token::LParen => Statement::Read(self.text(start, end)?),
            // `USING EXTERNAL FUNCTION …` goes before a query.
            USING => return self.statement(self.find(start + 1, &[SELECT, WITH, INSERT])?),
            CREATE => self.create(start)?,
            INSERT => {
                let (target, after) = self.name(start + 2)?;
                let (columns, after) = match self.column_list(after) {
                    Some((names, after)) => {
                        (Targets::Each(names.into_iter().map(Target::Named).collect()), after)
                    }
                    None => (Targets::InOrder, after),
                };
                Statement::Write(Write { target, columns, query: self.text(after, end)? })
            }
            MERGE => Statement::Write(self.merge(start)?),
            UNLOAD => {
                let query = self.text(start + 2, self.ends.get(start + 1)?.checked_sub(1)?)?;
                Statement::Write(Write { target: Vec::new(), columns: Targets::NewTable(Vec::new()), query })
            }
            UPDATE => {
                let (set, filter, assignments) = self.update(start)?;
                let values = assignments.into_iter().map(|(_, value)| value);
                let (table, filter) = (self.text(start + 1, set)?, self.text(filter, end)?);
                Statement::Read(format!("SELECT {} FROM {table} {filter}", itertools::join(values, ", ")))
            }
            DELETE => Statement::Read(format!("SELECT 1 {}", self.text(start + 1, end)?)),
            ALTER => {
                let (from, after) = self.name(start + 2)?;
                match [after, after + 1].map(|place| keyword_at(self.tokens, place)) {
                    [Keyword::RENAME, Keyword::TO] => Statement::Rename(from, self.name(after + 2)?.0),
                    _ => Statement::ReadsNothing,
                }
            }
            EXECUTE => Statement::Unknown,
            _ => {
                const WORDS: [&str; 10] = [
                    "show",
                    "describe",
                    "desc",
                    "drop",
                    "explain",
                    "msck",
                    "optimize",
                    "vacuum",
                    "prepare",
                    "deallocate",
                ];
                let is_known = WORDS.iter().any(|word| is_word(token_at(self.tokens, start), word));
                if is_known { Statement::ReadsNothing } else { Statement::Unknown }
            }
        })
    }

    fn create(&self, start: usize) -> Option<Statement> {
        let kind = self
            .find(start, &[Keyword::TABLE, Keyword::VIEW])
            .filter(|it| keyword_at(self.tokens, *it) == Keyword::TABLE);
        let Some(table) = kind else { return Some(Statement::ReadsNothing) };
        let (target, after) =
            self.name(table + if keyword_at(self.tokens, table + 1) == Keyword::IF { 4 } else { 1 })?;
        let (names, mut after) = self.column_list(after).unwrap_or((Vec::new(), after));
        if keyword_at(self.tokens, after) == Keyword::COMMENT {
            after += 2;
        }
        if keyword_at(self.tokens, after) == Keyword::WITH {
            after = *self.ends.get(after + 1)?;
        }
        if keyword_at(self.tokens, after) != Keyword::AS {
            return Some(Statement::ReadsNothing);
        }
        let end = self.tokens.len();
        let end = match [3, 2, 1].map(|back| keyword_at(self.tokens, end.saturating_sub(back))) {
            [Keyword::WITH, Keyword::NO, Keyword::DATA] => end - 3,
            [_, Keyword::WITH, Keyword::DATA] => end - 2,
            _ => end,
        };
        Some(Statement::Write(Write {
            target,
            columns: Targets::NewTable(names),
            query: self.text(after + 1, end)?,
        }))
    }

    /// The places of `SET` and of `WHERE` or the end, and what stands between them.
    fn update(&self, start: usize) -> Option<(usize, usize, Vec<Assignment>)> {
        let set = self.find(start, &[Keyword::SET])?;
        let filter = self.find(set, &[Keyword::WHERE]).unwrap_or(self.tokens.len());
        Some((set, filter, self.assignments(set + 1, filter)?))
    }

    /// `a = x, b = y`.
    fn assignments(&self, start: usize, end: usize) -> Option<Vec<Assignment>> {
        let assignment = |(start, end)| {
            let (mut name, sign) = self.name(start)?;
            Some((Target::Named(name.pop()?), self.text(sign + 1, end)?))
        };
        self.items(start, end).into_iter().map(assignment).collect()
    }

    /// It reads as a join of the target with the source that selects every value which a clause writes.
    fn merge(&self, start: usize) -> Option<Write> {
        let (target, _) = self.name(start + 2)?;
        let using = self.find(start, &[Keyword::USING])?;
        let mut when = self.find(using, &[Keyword::WHEN])?;
        let from = format!("{} JOIN {}", self.text(start + 2, using)?, self.text(using + 1, when)?);
        let (mut written, mut conditions) = (Vec::new(), vec!["true".to_owned()]);
        while when < self.tokens.len() {
            let then = self.find(when + 1, &[Keyword::THEN])?;
            let end = self.find(then, &[Keyword::WHEN]).unwrap_or(self.tokens.len());
            if let Some(and) = self.find(when + 1, &[Keyword::AND]).filter(|and| *and < then) {
                conditions.push(format!("({})", self.text(and + 1, then)?));
            }
            match keyword_at(self.tokens, then + 1) {
                Keyword::UPDATE => written.extend(self.assignments(then + 3, end)?),
                Keyword::INSERT => {
                    let (names, values) = self.column_list(then + 2).unwrap_or((Vec::new(), then + 2));
                    for (place, (start, end)) in
                        self.items(values + 2, end.checked_sub(1)?).into_iter().enumerate()
                    {
                        let target = names.get(place).cloned().map_or(Target::Place(place), Target::Named);
                        written.push((target, self.text(start, end)?));
                    }
                }
                _ => {}
            }
            when = end;
        }
        let (columns, mut values): (Vec<_>, Vec<_>) = written.into_iter().unzip();
        values.extend(values.is_empty().then(|| "1".to_owned()));
        let query = format!("SELECT {} FROM {from} WHERE {}", values.join(", "), conditions.join(" OR "));
        Some(Write { target, columns: Targets::Each(columns), query })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(sql: &str) -> (String, Targets, String) {
        let Statement::Write(write) = split(sql) else { panic!("{:?}", split(sql)) };
        (itertools::join(write.target, "."), write.columns, write.query)
    }

    fn named(names: &[&str]) -> Targets {
        Targets::Each(names.iter().map(|name| Target::Named(Name::new(name))).collect())
    }

    #[test]
    fn each_kind_of_write_gives_its_target_and_its_query() {
        assert_eq!(
            written(
                "-- /* {} */\nCREATE TABLE IF NOT EXISTS d.\"T\" WITH (format = 'ORC') AS SELECT a FROM s WITH NO DATA;"
            ),
            ("d.t".into(), Targets::NewTable(Vec::new()), "SELECT a FROM s".into())
        );
        assert_eq!(
            written("insert into t (select a from s)"),
            ("t".into(), Targets::InOrder, "( select a from s )".into())
        );
        assert_eq!(written("insert into t (x, y) select a, b from s").1, named(&["x", "y"]));
        assert_eq!(
            written("UNLOAD (SELECT a FROM s) TO 's3://b/' WITH (format = 'JSON')").2,
            "SELECT a FROM s"
        );
    }

    #[test]
    fn a_merge_selects_what_its_clauses_write() {
        let (_, columns, query) = written(
            "MERGE INTO t USING s ON t.id = s.id WHEN MATCHED AND s.gone THEN DELETE \
             WHEN MATCHED THEN UPDATE SET a = CASE WHEN s.x THEN s.a END WHEN NOT MATCHED THEN INSERT (id, a) VALUES (s.id, s.b)",
        );
        assert_eq!(columns, named(&["a", "id", "a"]));
        assert_eq!(
            query,
            "SELECT CASE WHEN s . x THEN s . a END, s . id, s . b FROM t JOIN s ON t . id = s . id WHERE true OR (s . gone)"
        );
    }

    #[test]
    fn ddl_reads_nothing_and_a_cut_statement_is_unknown() {
        for sql in [
            "CREATE EXTERNAL TABLE t (a int) STORED AS PARQUET",
            "CREATE VIEW v AS SELECT 1",
            "MSCK REPAIR TABLE t",
        ] {
            assert_eq!(split(sql), Statement::ReadsNothing, "{sql}");
        }
        for sql in ["EXECUTE s", "UNLOAD", "UNLOAD (", "MERGE INTO t USING", "INSERT INTO", "'open", ""] {
            assert_eq!(split(sql), Statement::Unknown, "{sql}");
        }
    }

    #[test]
    fn no_literal_and_no_comment_is_kept() {
        let sql = "select 'a@b.c', x'AB', U&'z', 4111, 2.5, \"name\" /* c */ from t -- d\nwhere a <> ?";
        assert_eq!(
            without_literals(sql).unwrap(),
            "select '' , '' , '' , 1 , 1.0 , \"name\" from t where a <> ?"
        );
    }
}

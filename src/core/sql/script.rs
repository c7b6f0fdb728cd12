//! The queries in a file of statements, each with its place.

use sqlparser::ast::Ident;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Location, Token, TokenWithSpan};

use super::dialect::Dialect;
use super::parse::{Reading, tokenize};
use super::statement::{Statement, Target, Targets, split, written_columns};
use super::tokens::{ends, keyword_at};
use crate::core::base::name::Name;

/// Both count from 1, and the column counts characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Default for Position {
    fn default() -> Self {
        Self { line: 1, column: 1 }
    }
}

impl Position {
    /// Returns `None` for a token that the text does not have.
    pub fn of(location: Location) -> Option<Self> {
        (location.line > 0).then_some(Self { line: location.line as usize, column: location.column as usize })
    }

    /// From a place in a text that itself starts at `start`.
    pub fn after(self, start: Self) -> Self {
        Self {
            line: self.line + start.line - 1,
            column: if self.line == 1 { self.column + start.column - 1 } else { self.column },
        }
    }
}

pub struct ScriptStatement {
    /// The query that it is or holds.
    pub query: Option<String>,
    pub start: Position,
    /// The statement's tokens, if the query was put together from parts of it, as for a `MERGE`.
    parts: Option<Vec<TokenWithSpan>>,
    /// For an `INSERT`, a `MERGE` and an `UPDATE`.
    pub written: Option<WrittenColumns>,
    /// It may create or change a table, which later statements then see.
    pub changed_table: Option<Name>,
}

pub struct WrittenColumns {
    /// Selects them from their table.
    pub query: String,
    /// The statement's query must have as many.
    pub is_insert: bool,
    tokens: Vec<TokenWithSpan>,
}

impl ScriptStatement {
    /// Where a place in the query is in the script.
    pub fn place_of(&self, place: Position) -> Position {
        match (&self.parts, &self.query) {
            (Some(tokens), Some(query)) => place_among(tokens, query, place),
            _ => place.after(self.start),
        }
    }
}

impl WrittenColumns {
    fn of(text: &str, tokens: &[TokenWithSpan]) -> Option<Self> {
        if [Keyword::SELECT, Keyword::WITH].contains(&keyword_at(tokens, 0)) {
            return None;
        }
        let quoted = |name: &Name| Ident::with_quote('"', name.as_str());
        let (table, columns) = written_columns(text)?;
        let names = match &columns {
            Targets::Each(targets) => Vec::from_iter(targets.iter().filter_map(|it| match it {
                Target::Named(name) => Some(quoted(name)),
                Target::Place(_) => None,
            })),
            _ => Vec::new(),
        };
        let list = if names.is_empty() { "*".to_owned() } else { itertools::join(names, ", ") };
        Some(Self {
            query: format!("SELECT {list} FROM {}", itertools::join(table.iter().map(quoted), ".")),
            is_insert: keyword_at(tokens, 0) == Keyword::INSERT,
            tokens: tokens.to_vec(),
        })
    }

    /// Where a place in its query is in the script.
    pub fn place_of(&self, place: Position) -> Position {
        place_among(&self.tokens, &self.query, place)
    }
}

/// Where `tokens` first have the name or the value that stands at `place` in `query`.
fn place_among(tokens: &[TokenWithSpan], query: &str, place: Position) -> Position {
    let spelled = |it: &TokenWithSpan| match &it.token {
        Token::Word(word) => word.value.to_lowercase(),
        other => other.to_string(),
    };
    let own = significant(query).unwrap_or_default();
    let rest = &own[own.partition_point(|it| Position::of(it.span.start) < Some(place))..];
    let dots = rest.iter().skip(1).step_by(2).take_while(|it| it.token == Token::Period).count();
    let wanted = Vec::from_iter(rest.iter().take(2 * dots + 1).map(spelled));
    let mut runs = tokens.windows(wanted.len().max(1));
    let found = runs.find(|run| run.iter().map(spelled).eq(wanted.iter().cloned())).unwrap_or(tokens);
    found.first().and_then(|it| Position::of(it.span.start)).unwrap_or_default()
}

fn significant(sql: &str) -> Result<Vec<TokenWithSpan>, String> {
    let mut tokens = tokenize(sql, Reading::Engine(Dialect::Trino))?;
    tokens.retain(|it| !matches!(it.token, Token::Whitespace(_)));
    Ok(tokens)
}

/// Finds the bytes of places that come in order.
struct Cursor<'t> {
    text: &'t str,
    byte: usize,
    at: Position,
}

impl Cursor<'_> {
    fn advance(&mut self, to: Location) -> usize {
        let to = Position::of(to).unwrap_or_default();
        for c in self.text[self.byte..].chars() {
            if self.at >= to {
                break;
            }
            self.byte += c.len_utf8();
            self.at = if c == '\n' {
                Position { line: self.at.line + 1, column: 1 }
            } else {
                Position { column: self.at.column + 1, ..self.at }
            };
        }
        self.byte
    }
}

/// Fails with the reason if the text cannot be cut into tokens.
pub fn statements_of(script: &str) -> Result<Vec<ScriptStatement>, String> {
    let (tokens, mut statements) = (significant(script)?, Vec::new());
    let mut cursor = Cursor { text: script, byte: 0, at: Position::default() };
    for tokens in tokens.split(|it| it.token == Token::SemiColon) {
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { continue };
        let (from, start) = (cursor.advance(first.span.start), cursor.at);
        let text = &script[from..cursor.advance(last.span.end)];
        let query = match split(text) {
            Statement::Read(query) => Some(query),
            Statement::Write(write) => Some(write.query),
            _ => None,
        };
        let (parts, written) = (Some(tokens.to_vec()), WrittenColumns::of(text, tokens));
        let mut statement =
            ScriptStatement { query, start, parts, written, changed_table: changed_table(tokens) };
        if let Some([first, .., last] | [first @ last]) = query_among(tokens, statement.query.as_deref()) {
            let mut inner = Cursor { text, byte: 0, at: start };
            let (from, start) = (inner.advance(first.span.start), inner.at);
            let query = Some(text[from..inner.advance(last.span.end)].to_owned());
            statement = ScriptStatement { query, start, parts: None, ..statement };
        }
        statements.push(statement);
    }
    Ok(statements)
}

/// The tokens that `query` was printed from, or else those of the query behind `CREATE VIEW` or `EXPLAIN`.
fn query_among<'t>(tokens: &'t [TokenWithSpan], query: Option<&str>) -> Option<&'t [TokenWithSpan]> {
    let Some(query) = query else {
        let ends = ends(tokens);
        let mut outermost = std::iter::successors(Some(0), |place| ends.get(*place).copied());
        let start =
            outermost.find(|place| [Keyword::SELECT, Keyword::WITH].contains(&keyword_at(tokens, *place)))?;
        return tokens
            .get(start..)
            .filter(|_| [Keyword::CREATE, Keyword::EXPLAIN].contains(&keyword_at(tokens, 0)));
    };
    let wanted = significant(query).ok().filter(|it| !it.is_empty())?;
    tokens
        .windows(wanted.len())
        .find(|run| run.iter().map(|it| &it.token).eq(wanted.iter().map(|it| &it.token)))
}

/// The last part of the name behind `TABLE` or `VIEW` in a `CREATE` or an `ALTER`.
fn changed_table(tokens: &[TokenWithSpan]) -> Option<Name> {
    use Keyword::{ALTER, CREATE, EXISTS, IF, NOT, TABLE, VIEW};
    let mut place = (0..tokens.len()).find(|place| [TABLE, VIEW].contains(&keyword_at(tokens, *place)))? + 1;
    while [IF, NOT, EXISTS].contains(&keyword_at(tokens, place)) {
        place += 1;
    }
    while tokens.get(place + 1).is_some_and(|it| it.token == Token::Period) {
        place += 2;
    }
    match &tokens.get(place)?.token {
        Token::Word(word) if [CREATE, ALTER].contains(&keyword_at(tokens, 0)) => Some(Name::new(&word.value)),
        _ => None,
    }
}

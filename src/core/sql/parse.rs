//! From a query's text to sqlparser's tree.

use sqlparser::ast::Query;
use sqlparser::dialect::{DatabricksDialect, GenericDialect};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use super::dialect::Dialect;
use super::grammar::ViewDialect;
use super::height::{Extent, extent};
use super::limits::{MOST_BYTES, MOST_NESTING, TOO_COMPLEX};
use super::{mend, tokens};
use crate::core::base::name::Name;
use crate::core::base::words::{grouped, shortened};

pub struct Parsed {
    pub query: Box<Query>,
    /// It reads a table as of an earlier version, whose columns may have been others.
    pub travels_in_time: bool,
    /// What the text has and the tree lacks, such as a `TABLESAMPLE`.
    pub left_out: Vec<Token>,
}

/// The stack that one level of a tree may take, in the parser or in a walk. sqlparser's own
/// `recursive-protection` keeps less than this free.
const LEVEL_BYTES: usize = if cfg!(debug_assertions) { 160 << 10 } else { 32 << 10 };

/// Hands the query's tree to `work`, on a stack that is large enough for it. Fails with the reason why the
/// query is unknown.
pub fn parse<T>(sql: &str, dialect: Dialect, work: impl FnOnce(Parsed) -> T) -> Result<T, String> {
    let tokens = tokens_to_parse(sql, dialect)?;
    let Extent { nesting, height } = extent(&tokens)?;
    // The parser counts up to three levels for each pair of parentheses.
    let levels = 4 * (nesting + 1) + height;
    // Only the part of a new stack that is used takes memory.
    stacker::maybe_grow(levels * LEVEL_BYTES, (levels + 1) * LEVEL_BYTES, || {
        parse_tokens(tokens, dialect, levels.min(4 * MOST_NESTING)).map(work)
    })
}

fn parse_tokens(tokens: Vec<TokenWithSpan>, dialect: Dialect, levels: usize) -> Result<Parsed, String> {
    let dialect = ViewDialect::new(dialect, tokens.len());
    let new_parser =
        |tokens| Parser::new(&dialect).with_recursion_limit(levels).with_tokens_with_locations(tokens);
    let mended = mend::mend(tokens, &new_parser);
    let mut parser = new_parser(mended.tokens);
    let query = parser.parse_query().and_then(|query| {
        while parser.consume_token(&Token::SemiColon) {}
        parser.expect_token(&Token::EOF).map(|_| query)
    });
    match query {
        Ok(query) => Ok(Parsed { query, travels_in_time: mended.travels_in_time, left_out: mended.left_out }),
        Err(ParserError::RecursionLimitExceeded) => Err(TOO_COMPLEX.to_owned()),
        Err(ParserError::ParserError(why) | ParserError::TokenizerError(why)) => Err(does_not_parse(&why)),
    }
}

/// The names that are plainly tables in a query that does not parse, each in its parts.
pub fn table_names(sql: &str, dialect: Dialect) -> Vec<Vec<Name>> {
    tokens_to_parse(sql, dialect).map(|tokens| super::table_names::find(&tokens)).unwrap_or_default()
}

fn does_not_parse(why: &str) -> String {
    format!("its SQL does not parse ({})", shortened(why, 200))
}

/// How a text is cut into tokens.
#[derive(Clone, Copy)]
pub enum Reading {
    /// By the rules of one engine, with escapes undone.
    Engine(Dialect),
    /// By the rules that most engines share, with escapes undone.
    Standard,
    /// Each token prints as it was written. Spark's rules apply to its own SQL, and where the standard ones fail.
    AsWritten(Option<Dialect>),
}

/// White space and comments are tokens too.
pub fn tokenize(sql: &str, reading: Reading) -> Result<Vec<TokenWithSpan>, String> {
    if sql.len() > MOST_BYTES {
        return Err(format!("its SQL is longer than {} bytes", grouped(MOST_BYTES)));
    }
    let by = |rules: &dyn sqlparser::dialect::Dialect| {
        let unescapes = !matches!(reading, Reading::AsWritten(_));
        Tokenizer::new(rules, sql).with_unescape(unescapes).tokenize_with_location()
    };
    let tokens = match reading {
        Reading::Engine(dialect) => by(&ViewDialect::new(dialect, 0)),
        Reading::Standard => by(&GenericDialect),
        Reading::AsWritten(Some(Dialect::Hive)) => by(&DatabricksDialect),
        Reading::AsWritten(_) => by(&GenericDialect).or_else(|_| by(&DatabricksDialect)),
    };
    tokens.map_err(|error| does_not_parse(&error.to_string()))
}

/// Leaves out white space and comments.
fn tokens_to_parse(sql: &str, dialect: Dialect) -> Result<Vec<TokenWithSpan>, String> {
    let mut tokens = tokenize(sql, Reading::Engine(dialect))?;
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    tokens::unmark_names(&mut tokens);
    // Integer division has the lineage of any other.
    for place in 1..tokens.len().saturating_sub(1) {
        let is_div = matches!(&tokens[place].token, Token::Word(word) if word.keyword == Keyword::DIV && word.quote_style.is_none());
        let is_value = |token: &Token| {
            matches!(token, Token::Number(..))
                || matches!(token, Token::Word(word) if word.keyword == Keyword::NoKeyword)
        };
        let is_divisor = is_value(&tokens[place + 1].token) || tokens[place + 1].token == Token::LParen;
        let follows_value = tokens[place - 1].token == Token::RParen
            || matches!(&tokens[place - 1].token, Token::Number(..))
            || matches!(&tokens[place - 1].token, Token::Word(word) if ![Keyword::SELECT, Keyword::AS, Keyword::DISTINCT, Keyword::FROM, Keyword::JOIN].contains(&word.keyword));
        if dialect == Dialect::Hive && is_div && is_divisor && follows_value {
            tokens[place].token = Token::Div;
        }
    }
    Ok(tokens)
}

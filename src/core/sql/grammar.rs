//! The SQL of Trino, Hive and Spark, for a parser that has no dialect for Trino.

use std::cell::Cell;

use sqlparser::ast::{
    DataType, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentList, FunctionArguments, Ident,
};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::dialect::Dialect;
use super::tokens::{is_reserved, is_word, keyword, starts_clause};
use super::types;

#[derive(Debug)]
pub struct ViewDialect {
    dialect: Dialect,
    /// The parser backtracks, so that nested parentheses can multiply its work.
    steps_left: Cell<usize>,
}

impl ViewDialect {
    pub fn new(dialect: Dialect, tokens: usize) -> Self {
        Self { dialect, steps_left: Cell::new(50_000 + 20 * tokens) }
    }

    fn is_hive(&self) -> bool {
        self.dialect == Dialect::Hive
    }

    /// Whether the parser may go on.
    fn step(&self) -> bool {
        self.steps_left.set(self.steps_left.get().saturating_sub(1));
        self.steps_left.get() > 0
    }

    /// Whether the next word starts an expression with a syntax of its own, which sqlparser knows.
    fn starts_special_form(&self, parser: &Parser) -> bool {
        let [word, next, third] = parser.peek_tokens_ref();
        let is_string =
            |token: &Token| matches!(token, Token::SingleQuotedString(_) | Token::DoubleQuotedString(_));
        match keyword(word) {
            Keyword::CASE | Keyword::NOT | Keyword::NULL | Keyword::TRUE | Keyword::FALSE => true,
            Keyword::CAST | Keyword::TRY_CAST | Keyword::EXTRACT => next.token == Token::LParen,
            Keyword::POSITION | Keyword::SUBSTRING | Keyword::SUBSTR | Keyword::OVERLAY => {
                next.token == Token::LParen
            }
            Keyword::EXISTS => {
                third.token == Token::LParen
                    || matches!(keyword(third), Keyword::SELECT | Keyword::WITH | Keyword::VALUES)
            }
            Keyword::ARRAY => next.token == Token::LBracket,
            Keyword::INTERVAL => match &next.token {
                Token::Plus | Token::Minus => self.is_hive() || is_string(&third.token),
                other => is_string(other) || matches!(other, Token::Number(..) | Token::LParen),
            },
            _ => next.token == Token::Arrow,
        }
    }
}

macro_rules! supported {
    ($($method:ident),* $(,)?) => { $(fn $method(&self) -> bool { true })* };
}

impl sqlparser::dialect::Dialect for ViewDialect {
    supported!(
        allow_extract_custom,
        allow_extract_single_quotes,
        supports_bang_not_operator,
        supports_cross_join_constraint,
        supports_filter_during_aggregation,
        supports_group_by_expr,
        supports_group_by_with_modifier,
        supports_lambda_functions,
        supports_limit_comma,
        supports_match_recognize,
        supports_non_decimal_integer_literals,
        supports_numeric_literal_underscores,
        supports_parens_around_table_factor,
        supports_select_expr_star,
        supports_select_item_multi_column_alias,
        supports_unicode_string_literal,
        supports_values_as_table_factor,
        supports_window_clause_named_window_reference,
        supports_window_function_null_treatment_arg,
    );

    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_'
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_alphanumeric() || c == '_'
    }

    fn is_delimited_identifier_start(&self, c: char) -> bool {
        c == '`' || (c == '"' && !self.is_hive())
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        self.is_hive()
    }

    fn supports_numeric_prefix(&self) -> bool {
        self.is_hive()
    }

    fn supports_order_by_all(&self) -> bool {
        self.is_hive()
    }

    fn supports_lambda_keyword_syntax(&self) -> bool {
        false
    }

    /// sqlparser reads a word as a name or a plain call if its own syntax fails, which is right only for these.
    fn is_reserved_for_identifier(&self, word: Keyword) -> bool {
        !matches!(
            word,
            Keyword::POSITION | Keyword::SUBSTRING | Keyword::SUBSTR | Keyword::OVERLAY | Keyword::EXTRACT
        )
    }

    fn is_column_alias(&self, word: &Keyword, parser: &mut Parser) -> bool {
        !starts_clause(*word, parser.peek_token_ref())
    }

    fn is_table_alias(&self, word: &Keyword, parser: &mut Parser) -> bool {
        let next = parser.peek_token_ref();
        match word {
            Keyword::INNER | Keyword::CROSS | Keyword::FULL | Keyword::LEFT | Keyword::RIGHT => false,
            Keyword::NATURAL | Keyword::LATERAL | Keyword::MATCH_RECOGNIZE => false,
            Keyword::SEMI | Keyword::ANTI => keyword(next) != Keyword::JOIN,
            Keyword::PIVOT | Keyword::UNPIVOT => next.token != Token::LParen,
            _ => !starts_clause(*word, next),
        }
    }

    fn parse_data_type(&self, parser: &mut Parser) -> Option<Result<DataType, ParserError>> {
        types::container(parser)
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        // A colon parts a key from its value in `JSON_OBJECT`.
        (parser.peek_token_ref().token == Token::Colon).then_some(Ok(0))
    }

    /// Takes a word for a name wherever it can be one. Left alone, sqlparser tries each word as a type
    /// and as the keyword of some other engine.
    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        if !self.step() {
            return Some(Err(ParserError::RecursionLimitExceeded));
        }
        let first = parser.peek_token_ref();
        if first.token == Token::Colon || is_reserved(keyword(first)) {
            return Some(parser.expected_ref("an expression", first));
        }
        if !matches!(first.token, Token::Word(_)) || self.starts_special_form(parser) {
            return None;
        }

        Some(name_or_call(parser))
    }
}

fn name_or_call(parser: &mut Parser) -> Result<Expr, ParserError> {
    let has_clauses = ["trim", "json_query", "json_value", "json_exists", "json_object", "json_array"]
        .iter()
        .any(|function| is_word(&parser.peek_token_ref().token, function));
    let name: Ident = parser.parse_identifier()?;
    match parser.peek_token_ref().token {
        Token::LParen if has_clauses => call_with_clauses(name, parser),
        Token::LParen => parser.parse_function(name.into()),
        // A literal of some type: `DATE '2026-03-02'`, `JSON '[]'`.
        Token::SingleQuotedString(_) | Token::DoubleQuotedString(_) => {
            Ok(Expr::Prefixed { prefix: name, value: Expr::Value(parser.parse_value()?).into() })
        }
        _ => Ok(Expr::Identifier(name)),
    }
}

/// A call such as `JSON_QUERY(x, 'lax $' WITH ARRAY WRAPPER)`. The clauses between its operands name no column,
/// and are kept before the function's name, where a schema would stand.
fn call_with_clauses(name: Ident, parser: &mut Parser) -> Result<Expr, ParserError> {
    const BEFORE_OPERAND: [Keyword; 4] = [Keyword::FROM, Keyword::PASSING, Keyword::DEFAULT, Keyword::VALUE];
    parser.expect_token(&Token::LParen)?;
    let (mut operands, mut clauses) = (Vec::new(), Vec::new());
    while !parser.consume_token(&Token::RParen) {
        let [first, second] = parser.peek_tokens_ref();
        let starts_operand =
            matches!(second.token, Token::Word(_) | Token::SingleQuotedString(_) | Token::LParen)
                && !matches!(keyword(second), Keyword::VALUE | Keyword::FORMAT);
        if starts_operand
            && matches!(keyword(first), Keyword::KEY | Keyword::BOTH | Keyword::LEADING | Keyword::TRAILING)
        {
            let word = parser.next_token();
            // Athena writes `trim(x)` as `trim(BOTH FROM x)`.
            if keyword(&word) != Keyword::BOTH {
                clauses.push(word.to_string());
            }
        }
        let _ = parser.parse_keyword(Keyword::FROM);
        operands.push(parser.parse_expr()?);
        while parser.peek_token_ref().token != Token::RParen {
            let token = parser.next_token();
            if token.token != Token::Comma {
                clauses.push(token.to_string());
            }
            match token.token {
                Token::Comma | Token::Colon => break,
                _ if BEFORE_OPERAND.contains(&keyword(&token)) => break,
                _ if keyword(&token) == Keyword::RETURNING => {
                    clauses.push(parser.parse_data_type()?.to_string())
                }
                Token::Word(_) => {}
                _ => return parser.expected(")", token),
            }
        }
    }
    Ok(call([Ident::new(clauses.join(" ")), name], operands))
}

pub fn call(name: impl Into<Vec<Ident>>, operands: Vec<Expr>) -> Expr {
    let args =
        operands.into_iter().map(|operand| FunctionArg::Unnamed(FunctionArgExpr::Expr(operand))).collect();
    Expr::Function(Function {
        name: name.into().into(),
        args: FunctionArguments::List(FunctionArgumentList {
            duplicate_treatment: None,
            args,
            clauses: Vec::new(),
        }),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        within_group: Vec::new(),
        filter: None,
        null_treatment: None,
        over: None,
    })
}

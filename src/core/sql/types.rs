//! Rows, arrays and maps as the target of a cast, in Trino's spelling and in Hive's.

use sqlparser::ast::{ArrayElemTypeDef, DataType, MapBracketKind, StructBracketKind, StructField};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::tokens::keyword;

/// Returns `None` for any other type.
pub fn container(parser: &mut Parser) -> Option<Result<DataType, ParserError>> {
    let [word, opening] = parser.peek_tokens_ref();
    let contents = match keyword(word) {
        Keyword::ROW | Keyword::STRUCT => row,
        Keyword::ARRAY => array,
        Keyword::MAP => map,
        _ => return None,
    };
    let closing = match opening.token {
        Token::LParen => Token::RParen,
        Token::Lt => Token::Gt,
        _ => return None,
    };
    parser.advance_token();
    parser.advance_token();
    Some(contents(parser).and_then(|data_type| parser.expect_token(&closing).map(|_| data_type)))
}

fn array(parser: &mut Parser) -> Result<DataType, ParserError> {
    Ok(DataType::Array(ArrayElemTypeDef::Parenthesis(parser.parse_data_type()?.into())))
}

fn map(parser: &mut Parser) -> Result<DataType, ParserError> {
    let keys = parser.parse_data_type()?;
    parser.expect_token(&Token::Comma)?;
    Ok(DataType::Map(keys.into(), parser.parse_data_type()?.into(), MapBracketKind::Parentheses))
}

fn row(parser: &mut Parser) -> Result<DataType, ParserError> {
    Ok(DataType::Struct(parser.parse_comma_separated(member)?, StructBracketKind::Parentheses))
}

fn member(parser: &mut Parser) -> Result<StructField, ParserError> {
    let second = parser.peek_nth_token_ref(1);
    let is_named = matches!(second.token, Token::Word(_) | Token::Colon)
        && !matches!(keyword(second), Keyword::WITH | Keyword::WITHOUT | Keyword::PRECISION);
    let field_name = if is_named { Some(parser.parse_identifier()?) } else { None };
    let _ = parser.consume_token(&Token::Colon);
    Ok(StructField { field_name, field_type: parser.parse_data_type()?, options: None })
}

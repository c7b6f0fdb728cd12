//! The tables that can be told from a query's tokens alone.

use std::collections::HashSet;

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::tokens::{ends, is_reserved, keyword, keyword_at, token_at};
use crate::core::base::name::Name;

/// The names after `FROM` and `JOIN` that are no CTE's.
pub fn find(tokens: &[TokenWithSpan]) -> Vec<Vec<Name>> {
    let ctes = cte_names(tokens);
    let mut names = Vec::new();
    // Whether each open parenthesis holds a query, since `EXTRACT(day FROM x)` names no table.
    let mut selects = vec![false];
    for (place, token) in tokens.iter().enumerate() {
        let precedes_table = match keyword(token) {
            Keyword::FROM => {
                selects.last() == Some(&true) && keyword_at(tokens, place - 1) != Keyword::DISTINCT
            }
            word => word == Keyword::JOIN,
        };
        if precedes_table {
            names.extend(name_at(tokens, place + 1));
        }
        match (&token.token, selects.last_mut()) {
            (Token::LParen, _) => selects.push(false),
            (Token::RParen, _) => drop(selects.pop()),
            (_, Some(select)) => *select |= keyword(token) == Keyword::SELECT,
            _ => {}
        }
    }
    names.retain(|parts| !matches!(parts.as_slice(), [name] if ctes.contains(name)));
    names
}

fn name_at(tokens: &[TokenWithSpan], mut place: usize) -> Option<Vec<Name>> {
    while *token_at(tokens, place) == Token::LParen {
        place += 1;
    }
    let first = keyword_at(tokens, place);
    if is_reserved(first) || matches!(first, Keyword::VALUES | Keyword::LATERAL | Keyword::TABLE) {
        return None;
    }
    let mut parts = Vec::new();
    while let Token::Word(word) = token_at(tokens, place) {
        parts.push(Name::new(&word.value));
        match token_at(tokens, place + 1) {
            Token::Period => place += 2,
            Token::Word(_) | Token::Comma | Token::RParen | Token::SemiColon | Token::EOF => {
                return Some(parts);
            }
            // A call, or a name that goes on in some other way.
            _ => return None,
        }
    }
    None
}

/// Every `name AS (` and `name (…) AS (`, wherever it is in scope.
fn cte_names(tokens: &[TokenWithSpan]) -> HashSet<Name> {
    let ends = ends(tokens);
    let mut names = HashSet::new();
    for (place, token) in tokens.iter().enumerate() {
        let Token::Word(word) = &token.token else { continue };
        let after = if *token_at(tokens, place + 1) == Token::LParen { ends[place + 1] } else { place + 1 };
        let follows_with =
            place > 0 && matches!(keyword_at(tokens, place - 1), Keyword::WITH | Keyword::RECURSIVE);
        let opens = *token_at(tokens, after + 1) == Token::LParen
            || matches!(keyword_at(tokens, after + 1), Keyword::MATERIALIZED | Keyword::NOT);
        if follows_with || (keyword_at(tokens, after) == Keyword::AS && opens) {
            names.insert(Name::new(&word.value));
        }
    }
    names
}

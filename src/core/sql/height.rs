//! How high a query's tree can be, told from its tokens before any is built.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::limits::{MOST_CHAINED, MOST_NESTING};
use super::tokens::keyword;
use crate::core::base::words::grouped;

/// An upper bound on the height of the tree that one pair of brackets becomes.
#[derive(Default)]
struct Height {
    is_case: bool,
    branches: usize,
    /// Of the present item in a list, and of the highest brackets in it.
    operators: usize,
    inner: usize,
    highest_item: usize,
}

impl Height {
    fn end_item(&mut self) {
        self.highest_item = self.highest_item.max(self.operators + self.inner);
        (self.operators, self.inner) = (0, 0);
    }

    fn total(&self) -> usize {
        self.branches + self.highest_item.max(self.operators + self.inner)
    }
}

pub struct Extent {
    /// Of brackets and `CASE`.
    pub nesting: usize,
    /// An upper bound on the longest chain of operators.
    pub height: usize,
}

/// Fails if the query is past a limit.
pub fn extent(tokens: &[TokenWithSpan]) -> Result<Extent, String> {
    let mut highest = 0;
    let mut nesting = 0;
    let mut around: Vec<Height> = Vec::new();
    let mut height = Height::default();
    for (place, token) in tokens.iter().enumerate() {
        let is_name = place > 0 && precedes_name(&tokens[place - 1]);
        match (&token.token, keyword(token)) {
            (Token::Word(_), _) if is_name => {}
            (Token::LParen | Token::LBracket, _) | (_, Keyword::CASE) => {
                height.operators += usize::from(token.token == Token::LBracket);
                let inner = Height { is_case: keyword(token) == Keyword::CASE, ..Height::default() };
                around.push(std::mem::replace(&mut height, inner));
            }
            (_, Keyword::END) if !height.is_case => {}
            (Token::RParen | Token::RBracket, _) | (_, Keyword::END) => {
                if let Some(outer) = around.pop() {
                    let inner = std::mem::replace(&mut height, outer).total();
                    height.inner = height.inner.max(inner);
                }
            }
            (_, Keyword::WHEN) if height.is_case => height.end_item(),
            (Token::Comma, _) | (_, Keyword::JOIN) => height.end_item(),
            // These outlast a comma, as in `a::map<int, int>` and `SELECT a, b MINUS …`.
            (Token::DoubleColon, _) | (_, Keyword::MINUS) => height.branches += 1,
            (_, Keyword::UNION | Keyword::INTERSECT | Keyword::EXCEPT) => {
                height.end_item();
                height.branches += 1;
            }
            (Token::Word(_), Keyword::NoKeyword)
            | (Token::Period | Token::Number(..) | Token::SingleQuotedString(_), _) => {}
            _ => height.operators += 1,
        }
        if around.len() > MOST_NESTING {
            return Err(format!("its SQL nests more than {MOST_NESTING} levels deep"));
        }
        nesting = around.len().max(nesting);
        highest = height.total().max(highest);
        if highest > MOST_CHAINED {
            return Err(format!("its SQL chains more than {} operators", grouped(MOST_CHAINED)));
        }
    }
    Ok(Extent { nesting, height: highest })
}

/// Whether sqlparser takes any word after `token` for a name.
fn precedes_name(token: &TokenWithSpan) -> bool {
    matches!(token.token, Token::DoubleColon | Token::AtSign)
        || matches!(keyword(token), Keyword::OVER | Keyword::COLLATE)
}

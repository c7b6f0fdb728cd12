//! Small questions about tokens.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

/// A quoted word is no keyword.
pub fn keyword(token: &TokenWithSpan) -> Keyword {
    match &token.token {
        Token::Word(word) => word.keyword,
        _ => Keyword::NoKeyword,
    }
}

pub fn token_at(tokens: &[TokenWithSpan], place: usize) -> &Token {
    tokens.get(place).map_or(&Token::EOF, |token| &token.token)
}

pub fn keyword_at(tokens: &[TokenWithSpan], place: usize) -> Keyword {
    tokens.get(place).map_or(Keyword::NoKeyword, keyword)
}

/// Whether `token` is `word` without quotes, which sqlparser may not know as a keyword.
pub fn is_word(token: &Token, word: &str) -> bool {
    matches!(token, Token::Word(own) if own.quote_style.is_none() && own.value.eq_ignore_ascii_case(word))
}

/// For each opening bracket, the place after its partner; for any other token, the next place.
pub fn ends(tokens: &[TokenWithSpan]) -> Vec<usize> {
    let mut ends: Vec<usize> = (1..=tokens.len()).collect();
    let mut open = Vec::new();
    for (place, token) in tokens.iter().enumerate() {
        match token.token {
            Token::LParen | Token::LBracket => open.push(place),
            Token::RParen | Token::RBracket => {
                if let Some(start) = open.pop() {
                    ends[start] = place + 1;
                }
            }
            _ => {}
        }
    }
    ends
}

/// Words that no engine takes for a name, unless they are quoted or follow a dot.
pub fn is_reserved(keyword: Keyword) -> bool {
    use Keyword as K;
    [K::SELECT, K::FROM, K::WHERE, K::GROUP, K::HAVING, K::ORDER, K::WITH, K::UNION, K::INTERSECT, K::EXCEPT]
        .contains(&keyword)
        || [K::JOIN, K::ON, K::USING, K::AS, K::WHEN, K::THEN, K::ELSE, K::INTO].contains(&keyword)
}

/// Whether `word` starts a clause that may follow a select list or a table. Most of these are names elsewhere.
pub fn starts_clause(word: Keyword, next: &TokenWithSpan) -> bool {
    match word {
        Keyword::SORT | Keyword::CLUSTER | Keyword::DISTRIBUTE => keyword(next) == Keyword::BY,
        Keyword::LIMIT | Keyword::OFFSET => {
            matches!(next.token, Token::Number(..)) || keyword(next) == Keyword::ALL
        }
        Keyword::FETCH | Keyword::WINDOW | Keyword::QUALIFY | Keyword::MINUS => {
            !matches!(next.token, Token::Comma | Token::RParen | Token::EOF)
                && (keyword(next) == Keyword::SELECT || !is_reserved(keyword(next)))
        }
        _ => is_reserved(word),
    }
}

/// Makes plain names of the keywords beside a dot, and of `top`, which only Redshift follows with a number.
pub fn unmark_names(tokens: &mut [TokenWithSpan]) {
    for place in 0..tokens.len() {
        let next = token_at(tokens, place + 1);
        let is_name = (place > 0 && tokens[place - 1].token == Token::Period)
            || *next == Token::Period
            || (keyword_at(tokens, place) == Keyword::TOP && !matches!(next, Token::Number(..)));
        if is_name && let Token::Word(word) = &mut tokens[place].token {
            word.keyword = Keyword::NoKeyword;
        }
    }
}

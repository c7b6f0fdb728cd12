//! Rewrites what sqlparser cannot read into tokens with the same lineage that it can.

use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::tokens::{ends, is_word, keyword, keyword_at, starts_clause, token_at};

pub struct Mended {
    pub tokens: Vec<TokenWithSpan>,
    pub travels_in_time: bool,
    pub left_out: Vec<Token>,
}

type NewParser<'a> = &'a dyn Fn(Vec<TokenWithSpan>) -> Parser<'a>;

pub fn mend(tokens: Vec<TokenWithSpan>, new_parser: NewParser) -> Mended {
    let mut mender =
        Mender { tokens: &tokens, ends: ends(&tokens), edits: Vec::new(), travels_in_time: false };
    for place in 0..tokens.len() {
        mender.mend_at(place, new_parser);
    }
    let Mender { edits, travels_in_time, .. } = mender;
    let mut left_out = Vec::new();
    Mended { tokens: apply(tokens, edits, &mut left_out), travels_in_time, left_out }
}

enum Edit {
    InsertBefore(Token),
    RemoveUpTo(usize),
}

fn apply(
    tokens: Vec<TokenWithSpan>,
    mut edits: Vec<(usize, Edit)>,
    left_out: &mut Vec<Token>,
) -> Vec<TokenWithSpan> {
    if edits.is_empty() {
        return tokens;
    }
    edits.sort_by_key(|(place, _)| *place);
    let mut edits = edits.into_iter().peekable();
    let mut mended = Vec::with_capacity(tokens.len());
    let mut kept_from = 0;
    for (place, token) in tokens.into_iter().chain([TokenWithSpan::new_eof()]).enumerate() {
        while let Some((_, edit)) = edits.next_if(|(own, _)| *own == place) {
            match edit {
                Edit::InsertBefore(new) => mended.push(TokenWithSpan::new(new, token.span)),
                Edit::RemoveUpTo(end) => kept_from = kept_from.max(end),
            }
        }
        if place >= kept_from {
            mended.push(token);
        } else {
            left_out.push(token.token);
        }
    }
    mended
}

struct Mender<'a> {
    tokens: &'a [TokenWithSpan],
    ends: Vec<usize>,
    edits: Vec<(usize, Edit)>,
    travels_in_time: bool,
}

impl Mender<'_> {
    fn token(&self, place: usize) -> &Token {
        token_at(self.tokens, place)
    }

    fn keyword(&self, place: usize) -> Keyword {
        keyword_at(self.tokens, place)
    }

    fn insert(&mut self, place: usize, token: Token) {
        self.edits.push((place, Edit::InsertBefore(token)));
    }

    fn remove(&mut self, start: usize, end: usize) {
        self.edits.push((start, Edit::RemoveUpTo(end)));
    }

    /// The place after the parentheses that open at `place`, if some do.
    fn after_parentheses(&self, place: usize) -> Option<usize> {
        (*self.token(place) == Token::LParen).then(|| self.ends[place])
    }

    fn ends_clause(&self, place: usize) -> bool {
        matches!(self.token(place), Token::RParen | Token::SemiColon | Token::EOF)
            || self.tokens.get(place + 1).is_some_and(|next| starts_clause(self.keyword(place), next))
    }

    fn mend_at(&mut self, place: usize, new_parser: NewParser) {
        match (self.keyword(place), self.keyword(place + 1)) {
            (Keyword::VALUES, _) => self.bare_values(place),
            (Keyword::GROUP, Keyword::BY) => self.group_by(place + 2),
            (Keyword::TABLESAMPLE, _) => self.sample(place),
            (Keyword::LATERAL, Keyword::VIEW) => self.lateral_view(place),
            (Keyword::AS, Keyword::OF) if place >= 2 => self.time_travel(place, new_parser),
            (Keyword::ANY | Keyword::ALL | Keyword::SOME, _)
                if self.keyword(place + 2) == Keyword::VALUES =>
            {
                self.quantified_values(place + 1)
            }
            // `(place).* AS (a, b)` becomes `(place) AS (a, b)`, which is how Spark names several columns.
            _ if *self.token(place) == Token::Period
                && *self.token(place + 1) == Token::Mul
                && self.keyword(place + 2) == Keyword::AS =>
            {
                self.remove(place, place + 2)
            }
            // The end of `array<array<int>>`.
            _ if *self.token(place) == Token::ShiftRight => {
                self.insert(place, Token::Gt);
                self.insert(place, Token::Gt);
                self.remove(place, place + 1);
            }
            _ => {}
        }
    }

    /// `VALUES 1, 2` becomes `VALUES (1), (2)`.
    fn bare_values(&mut self, place: usize) {
        let starts_query = place == 0
            || matches!(self.token(place - 1), Token::LParen | Token::RParen)
            || matches!(self.keyword(place - 1), Keyword::FROM | Keyword::UNION | Keyword::ALL);
        if !starts_query || matches!(self.token(place + 1), Token::Comma | Token::LBracket | Token::Eq) {
            return;
        }
        let mut start = place + 1;
        while !self.ends_clause(start) {
            let opening = start + usize::from(self.keyword(start) == Keyword::ROW);
            let row_end = self.after_parentheses(opening);
            let mut end = row_end.unwrap_or(start);
            // A word after a row is the alias in Spark's `FROM VALUES (1) t`.
            let is_row = row_end.is_some() && matches!(self.token(end), Token::Word(_));
            let in_case = |end| matches!(self.keyword(end), Keyword::WHEN | Keyword::THEN | Keyword::ELSE);
            while !is_row && *self.token(end) != Token::Comma && (in_case(end) || !self.ends_clause(end)) {
                if self.keyword(end) == Keyword::VALUES {
                    return;
                }
                end = self.ends[end];
            }
            if Some(end) != row_end {
                self.insert(start, Token::LParen);
                self.insert(end, Token::RParen);
            }
            if *self.token(end) != Token::Comma {
                break;
            }
            start = end + 1;
        }
    }

    /// `= ANY (VALUES 1, 2)` becomes `= ANY (SELECT * FROM (VALUES 1, 2))`.
    fn quantified_values(&mut self, opening: usize) {
        let follows_operator = opening >= 2 && !matches!(self.token(opening - 2), Token::Word(_));
        if let Some(end) = self.after_parentheses(opening).filter(|_| follows_operator) {
            for token in
                [Token::LParen, Token::make_keyword("SELECT"), Token::Mul, Token::make_keyword("FROM")]
            {
                self.insert(opening, token);
            }
            self.insert(end, Token::RParen);
        }
    }

    /// Drops the quantifier in `GROUP BY DISTINCT a`, and the whole of `GROUP BY AUTO`.
    fn group_by(&mut self, first: usize) {
        if self.ends_clause(first + 1) {
            if is_word(self.token(first), "auto") {
                self.remove(first - 2, first + 1);
            }
        } else if matches!(self.keyword(first), Keyword::DISTINCT | Keyword::ALL) {
            self.remove(first, first + 1);
        }
    }

    /// Drops `TABLESAMPLE BERNOULLI (10)`.
    fn sample(&mut self, place: usize) {
        if let Some(end) = self.after_parentheses(place + 1).or_else(|| self.after_parentheses(place + 2)) {
            let seed = self.after_parentheses(end + 1).filter(|_| self.keyword(end) == Keyword::REPEATABLE);
            self.remove(place, seed.unwrap_or(end));
        }
    }

    /// `LATERAL VIEW OUTER explode(x) t AS a, b` becomes `CROSS JOIN explode(x) t (a, b)`, which joins may follow.
    fn lateral_view(&mut self, place: usize) {
        let function = place + 2 + usize::from(self.keyword(place + 2) == Keyword::OUTER);
        let Some(alias) = self.after_parentheses(function + 1) else { return };
        self.insert(place, Token::make_keyword("CROSS"));
        self.insert(place, Token::make_keyword("JOIN"));
        self.remove(place, function);
        let has_alias = self.keyword(alias) != Keyword::AS;
        let before_columns = alias + usize::from(has_alias);
        if self.keyword(before_columns) != Keyword::AS {
            return;
        }
        if !has_alias {
            self.insert(alias, Token::make_word("", Some('`')));
        }
        let mut end = before_columns + 2;
        while *self.token(end) == Token::Comma {
            end += 2;
        }
        self.insert(before_columns, Token::LParen);
        self.remove(before_columns, before_columns + 1);
        self.insert(end, Token::RParen);
    }

    /// Drops `FOR TIMESTAMP AS OF x`, in which Spark may leave out `FOR`.
    fn time_travel(&mut self, as_place: usize, new_parser: NewParser) {
        const LONGEST_POINT: usize = 64;
        let words = ["timestamp", "version", "system_time", "system_version"];
        if !words.iter().any(|word| is_word(self.token(as_place - 1), word)) {
            return;
        }
        let point = self.tokens[as_place + 2..].iter().take(LONGEST_POINT).cloned().collect();
        let mut parser = new_parser(point);
        if parser.parse_expr().is_ok() {
            let start = as_place - 1 - usize::from(keyword(&self.tokens[as_place - 2]) == Keyword::FOR);
            self.remove(start, as_place + 2 + parser.index());
            self.travels_in_time = true;
        }
    }
}

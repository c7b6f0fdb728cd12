//! The scraps of SQL and Jinja in a manifest: names, literals, and calls of `ref` and `source`.
//!
//! They are read as tokens, since a parser would take a column such as `user` or `date` for a keyword.

use sqlparser::tokenizer::Token;

use crate::core::base::name::Name;
use crate::core::base::subject::{Step, parse_path};
use crate::core::sql::{Reading, is_word, tokenize};

fn tokens(text: &str) -> Option<Vec<Token>> {
    let tokens = tokenize(text, Reading::Standard).ok()?.into_iter().map(|it| it.token);
    Some(tokens.filter(|token| !matches!(token, Token::Whitespace(_))).collect())
}

/// What stands between the parentheses of `function(…)`.
fn arguments<'t>(tokens: &'t [Token], function: &str) -> Option<&'t [Token]> {
    match tokens {
        [name, Token::LParen, inside @ .., Token::RParen] if is_word(name, function) => Some(inside),
        _ => None,
    }
}

fn path(tokens: &[Token]) -> Option<Vec<Step>> {
    let step = |part: &[Token]| match part {
        [Token::Word(word)] => Some(Step::Member(Name::new(&word.value))),
        _ => None,
    };
    tokens.split(|token| *token == Token::Period).map(step).collect()
}

/// The field in `"ship_to".postcode` or `CAST(id AS varchar)`; `None` for any other expression.
pub fn field(expression: &str) -> Option<Vec<Step>> {
    let tokens = tokens(expression)?;
    match arguments(&tokens, "cast") {
        Some([inner @ .., as_, to]) if is_word(as_, "as") && is_word(to, "varchar") => path(inner),
        _ => path(&tokens),
    }
}

/// The fields in `row(a, b)`, or the one in what `field` reads.
pub fn fields(expression: &str) -> Option<Vec<Vec<Step>>> {
    match arguments(&tokens(expression)?, "row") {
        Some(list) => list.split(|token| *token == Token::Comma).map(path).collect(),
        None => Some(vec![field(expression)?]),
    }
}

/// The field in `FIELD is not null`.
pub fn not_null_field(condition: &str) -> Option<Vec<Step>> {
    match tokens(condition)?.as_slice() {
        [field @ .., is, not, null] if is_word(is, "is") && is_word(not, "not") && is_word(null, "null") => {
            path(field)
        }
        _ => None,
    }
}

/// The field that an entry under `columns` documents. With `quote: true`, a dot is part of the name.
pub fn documented_field(name: &str, is_quoted: bool) -> Vec<Step> {
    let steps = match is_quoted {
        true => None,
        false if name.starts_with('"') => field(name),
        false => parse_path(name).ok().filter(|steps| matches!(steps.first(), Some(Step::Member(_)))),
    };
    steps.unwrap_or_else(|| vec![Step::Member(Name::new(name))])
}

/// The name of a schema or a table, which people quote by hand where it is a keyword.
pub fn unquoted(name: &str) -> Name {
    match tokens(name).as_deref() {
        Some([Token::Word(word)]) if name.starts_with(['"', '`']) => Name::new(&word.value),
        _ => Name::new(name),
    }
}

/// The value of `7`, `'a' || chr(10)`, `DATE '2026-03-01'` or `CAST('0.1' AS real)`.
pub fn literal(expression: &str) -> Option<String> {
    tokens(expression)?.split(|token| *token == Token::StringConcat).map(literal_part).collect()
}

fn literal_part(tokens: &[Token]) -> Option<String> {
    if let Some([Token::Number(code, _)]) = arguments(tokens, "chr") {
        return char::from_u32(code.parse().ok()?).map(String::from);
    }
    if let Some([Token::SingleQuotedString(text), as_, ..]) = arguments(tokens, "cast") {
        return is_word(as_, "as").then(|| text.clone());
    }
    match tokens {
        [Token::SingleQuotedString(text) | Token::Number(text, _)] => Some(text.clone()),
        [Token::Minus, Token::Number(digits, _)] => Some(format!("-{digits}")),
        [Token::Word(_), Token::SingleQuotedString(text)] => Some(text.clone()),
        [word] => ["true", "false"].into_iter().find(|truth| is_word(word, truth)).map(str::to_owned),
        _ => None,
    }
}

/// A test's argument as dbt will evaluate it, which it does only when it runs the test.
/// Returns `None` if that needs Jinja, other than the escaped brace that our export writes.
pub fn evaluated(argument: &str) -> Option<String> {
    const BRACE: &str = "{{ '{' }}";
    let has_jinja = |text: &str| ["{{", "{%", "{#"].iter().any(|opening| text.contains(opening));
    // dbt calls these even without braces around them.
    let is_call = ["var(", "env_var(", "doc("].iter().any(|call| argument.trim_start().starts_with(call));
    (!is_call && !argument.split(BRACE).any(has_jinja)).then(|| argument.replace(BRACE, "{"))
}

/// A call of `ref` or `source`.
pub struct Call {
    pub is_source: bool,
    /// The name of the source, or the package of a `ref`.
    pub qualifier: Option<String>,
    pub name: String,
    pub version: Option<String>,
}

/// The first such call in `jinja`, if its arguments are constants.
pub fn call(jinja: &str) -> Option<Call> {
    let constant = |token: &Token| match token {
        Token::SingleQuotedString(text) | Token::Number(text, _) => Some(text.clone()),
        Token::Word(word) if word.quote_style.is_some() => Some(word.value.clone()),
        _ => None,
    };
    let tokens = tokens(jinja)?;
    let start = tokens.iter().position(|token| is_word(token, "ref") || is_word(token, "source"))?;
    let inside = tokens[start + 1..].strip_prefix(&[Token::LParen])?;
    let inside = inside.split(|token| *token == Token::RParen).next()?;
    let (mut names, mut version) = (Vec::new(), None);
    for argument in inside.split(|token| *token == Token::Comma) {
        match argument {
            [name] => names.push(constant(name)?),
            [key, Token::Eq, value] if is_word(key, "v") || is_word(key, "version") => {
                version = Some(constant(value)?);
            }
            _ => return None,
        }
    }
    let name = names.pop()?;
    Some(Call { is_source: is_word(&tokens[start], "source"), qualifier: names.pop(), name, version })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::base::subject::Path;

    #[test]
    fn only_plain_fields_are_read_from_expressions() {
        let read = |expression| field(expression).map(|steps| Path(&steps).to_string());
        assert_eq!(read("user").as_deref(), Some("user"));
        assert_eq!(read(r#"`to`."a.""b""#).as_deref(), Some("to.`a.\"b`"));
        assert_eq!(read("cast(id as VARCHAR)").as_deref(), Some("id"));
        for expression in
            ["", "lower(id)", "a || b", "a.", "cast(id as date)", "cast(a as varchar(1))", "\"a"]
        {
            assert_eq!(read(expression), None, "{expression}");
        }
    }

    #[test]
    fn literals_give_their_values() {
        let cases = [
            ("-1", "-1"),
            ("TRUE", "true"),
            (r"'it''s\' || chr(10)", "it's\\\n"),
            ("DATE '2026-03-01'", "2026-03-01"),
            ("CAST('1.5' AS decimal(30,5))", "1.5"),
        ];
        for (sql, value) in cases {
            assert_eq!(literal(sql).as_deref(), Some(value));
        }
        for sql in ["", "other_column", "1 + 1", "upper('a')"] {
            assert_eq!(literal(sql), None, "{sql}");
        }
    }

    #[test]
    fn jinja_is_not_guessed_at() {
        assert_eq!(evaluated("{{ '{' }}{{ '{' }} 1 }}").as_deref(), Some("{{ 1 }}"));
        assert_eq!(evaluated("{{ var('state') }}"), None);
        assert_eq!(evaluated("var('state')"), None);
        assert!(call("ref(var('model'))").is_none());
    }
}

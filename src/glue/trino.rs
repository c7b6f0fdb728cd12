//! Trino views, whose columns are base64 JSON inside a comment, with types in Trino's spelling.

use base64::Engine;

use super::json::Json;
use super::schema::description;
use crate::core::base::name::Name;
use crate::core::schema::dataset::Element;
use crate::core::schema::hive::{HiveType, Member};

const DEEPEST: usize = 128;

/// The JSON inside the comment. Returns `None` if there is none.
pub fn definition(table: &Json<'_>) -> Option<String> {
    decoded(&table.get("ViewOriginalText").text()?)
}

pub fn decoded(text: &str) -> Option<String> {
    let encoded: String = text.split_once("View:")?.1.split_once("*/")?.0.split_whitespace().collect();
    let decoded =
        base64::engine::general_purpose::STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).ok()?;
    String::from_utf8(decoded).ok()
}

/// The comment `text`, around another definition.
pub fn with_definition(text: &str, definition: &str) -> Option<String> {
    let encoded = base64::engine::general_purpose::STANDARD.encode(definition);
    Some(format!("{}View: {encoded} */", text.split_once("View:")?.0))
}

pub fn is_view(table: &Json<'_>) -> bool {
    table.get("Parameters").get("presto_view").is_word("true")
        || table.get("ViewOriginalText").text().is_some_and(|text| is_encoded(&text))
}

/// Whether a view's text is the comment that holds a definition, and so no query.
pub fn is_encoded(text: &str) -> bool {
    text.trim_start().starts_with("/* Presto ")
}

/// Returns `None` if the view's definition cannot be read.
pub fn columns(table: &Json<'_>) -> Option<Vec<Element>> {
    let definition = definition(table)?;
    let view = Json::parse(&definition)?;
    let column = |column: &Json<'_>| {
        Some(Element {
            name: Name::lower(&column.get("name").text()?),
            hive_type: Some(hive_type(&column.get("type").text().unwrap_or_default(), 0).to_string().into()),
            description: description(column.get("comment")).map(|text| text.as_str().into()),
            ..Element::default()
        })
    };
    view.get("columns").items().filter(|columns| !columns.is_empty())?.iter().map(column).collect()
}

/// A type that Hive lacks is kept as Trino spells it.
fn hive_type(trino: &str, depth: usize) -> HiveType {
    let trino = trino.trim();
    let call = trino.strip_suffix(')').and_then(|text| text.split_once('(')).filter(|_| depth < DEEPEST);
    let container = call.and_then(|(word, arguments)| {
        let inner = |text: &str| hive_type(text, depth + 1);
        match (word.trim().to_ascii_lowercase().as_str(), split(arguments).as_slice()) {
            ("array", [items]) => Some(HiveType::Array(inner(items).into())),
            ("map", [keys, values]) => Some(HiveType::Map(inner(keys).into(), inner(values).into())),
            ("row", members) => {
                let member =
                    |text: &&str| named(text).map(|(name, rest)| Member { name, hive_type: inner(rest) });
                members.iter().map(member).collect::<Option<_>>().map(HiveType::Struct)
            }
            _ => None,
        }
    });

    container.unwrap_or_else(|| match trino.to_ascii_lowercase().as_str() {
        "varchar" => HiveType::parse("string"),
        "varbinary" => HiveType::parse("binary"),
        other => HiveType::parse(other),
    })
}

/// Splits at commas outside parentheses and quotes.
fn split(arguments: &str) -> Vec<&str> {
    let (mut depth, mut quoted) = (0_isize, false);
    let is_separator = |c: char| {
        quoted ^= c == '"';
        if !quoted {
            depth += isize::from(c == '(') - isize::from(c == ')');
        }
        c == ',' && depth == 0 && !quoted
    };
    arguments.split(is_separator).collect()
}

fn named(member: &str) -> Option<(Name, &str)> {
    let member = member.trim();
    let (name, rest) = match member.strip_prefix('"') {
        Some(quoted) => quoted.split_once("\" ")?,
        None => member.split_once(' ').filter(|(name, _)| !name.contains('('))?,
    };
    Some((Name::new(&name.replace("\"\"", "\"")), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trino_types_become_hive_types() {
        for (trino, hive) in [
            (
                r#"row("a, b" varchar, n array(row(x decimal(9,2))))"#,
                "struct<`a, b`:string,n:array<struct<x:decimal(9,2)>>>",
            ),
            ("map(varchar(3), varbinary)", "map<varchar(3),binary>"),
            ("timestamp(3) with time zone", "timestamp(3) with time zone"),
            ("row(bigint, real)", "row(bigint, real)"),
        ] {
            assert_eq!(hive_type(trino, 0).to_string(), hive);
        }
    }
}

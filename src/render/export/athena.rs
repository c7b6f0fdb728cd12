//! Names and values in Athena's SQL.

use itertools::Itertools;

use super::common::{NOT_COMPARABLE, TARGET_MAY_BE_ABSENT};
use crate::core::base::time::parse_start;
use crate::core::schema::hive::Primitive;
use crate::core::view::field::{Field, Join, Shape, Target};

/// Control characters are spelled out, since editors and shells do not keep them.
pub fn text(value: &str) -> String {
    if value.is_empty() {
        return "''".to_owned();
    }
    let runs = value.chars().chunk_by(|c| c.is_control());
    let mut parts = runs.into_iter().map(|(is_control, run)| match is_control {
        true => run.map(|c| format!("chr({})", u32::from(c))).join(" || "),
        false => format!("'{}'", run.collect::<String>().replace('\'', "''")),
    });
    parts.join(" || ")
}

pub fn as_text(expression: &str) -> String {
    format!("CAST({expression} AS varchar)")
}

/// Whether a field of this shape has no literals of its own, and so is compared as text.
pub fn compares_as_text(shape: &Shape) -> bool {
    matches!(shape, Shape::Unknown | Shape::Single(Primitive::Other(_)))
}

/// Why no query can test a field's allowed values, if none can.
pub fn why_values_are_untestable(field: &Field<'_>) -> Option<&'static str> {
    (compares_as_text(&field.shape) && !field.casts_to_text).then_some(NOT_COMPARABLE)
}

/// Why no query can test a reference, if none can.
pub fn why_join_is_untestable(target: &Target<'_>) -> Option<&'static str> {
    if target.may_be_absent {
        Some(TARGET_MAY_BE_ABSENT)
    } else {
        (target.join == Join::Impossible).then_some(NOT_COMPARABLE)
    }
}

/// Athena compares no text with a number or a date, so each value is written in its field's type.
pub fn literal(shape: &Shape, value: &str) -> String {
    let Shape::Single(primitive) = shape else { return text(value) };
    match primitive {
        Primitive::Integer { .. } | Primitive::Boolean => value.to_owned(),
        // A bare 0.1 is not the single-precision 0.1.
        Primitive::Float => format!("CAST({} AS real)", text(value)),
        Primitive::Double | Primitive::Decimal { .. } => format!("CAST({} AS {primitive})", text(value)),
        Primitive::Date => format!("DATE {}", text(value)),
        Primitive::Temporal("time", _) => format!("CAST({} AS time)", text(value)),
        Primitive::Temporal(name, _) => {
            let zone = if name.ends_with("zone") { " UTC" } else { "" };
            format!("TIMESTAMP {}", text(&(timestamp(value) + zone)))
        }
        Primitive::Binary => format!("CAST({} AS varbinary)", text(value)),
        Primitive::String | Primitive::Varchar(_) | Primitive::Char(_) | Primitive::Other(_) => text(value),
    }
}

/// In UTC and without the `T`, which Athena does not read.
fn timestamp(value: &str) -> String {
    let Ok(time) = parse_start(value) else { return value.to_owned() };
    let fraction = value
        .split_once('.')
        .map(|(_, rest)| format!(".{}", rest.chars().take_while(char::is_ascii_digit).collect::<String>()));
    format!("{}{}", time.format("%Y-%m-%d %H:%M:%S"), fraction.unwrap_or_default())
}

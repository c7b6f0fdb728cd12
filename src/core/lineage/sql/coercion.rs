//! Which types Trino refuses to convert by itself, after its `TypeCoercion`. Where its versions differ,
//! or Glue's type may not be the engine's, nothing is refused.

use crate::core::schema::hive::{HiveType, Primitive, TypeFamily};

#[derive(PartialEq)]
enum Family {
    Scalar(TypeFamily),
    Boolean,
    Binary,
    Array,
    Map,
    Row,
}

fn family(hive_type: &HiveType) -> Option<Family> {
    match hive_type {
        // Glue lists Iceberg's `time` and `uuid` as `string`.
        HiveType::Primitive(Primitive::Temporal("time", _)) => None,
        HiveType::Primitive(Primitive::Boolean) => Some(Family::Boolean),
        HiveType::Primitive(Primitive::Binary) => Some(Family::Binary),
        HiveType::Primitive(primitive) => primitive.family().map(Family::Scalar),
        HiveType::Array(_) => Some(Family::Array),
        HiveType::Map(..) => Some(Family::Map),
        HiveType::Struct(_) => Some(Family::Row),
        HiveType::Set(_) | HiveType::Union(_) | HiveType::Unparsed(_) => None,
    }
}

pub fn are_incomparable(left: &HiveType, right: &HiveType) -> bool {
    matches!((family(left), family(right)), (Some(left), Some(right)) if left != right)
}

/// Whether a value of type `from` is certain not to pass for one of type `to`.
pub fn is_refused(from: &HiveType, to: &HiveType) -> bool {
    match (from, to) {
        _ if are_incomparable(from, to) => true,
        (HiveType::Primitive(from), HiveType::Primitive(to)) => narrows(*from, *to),
        (HiveType::Array(from), HiveType::Array(to)) => is_refused(from, to),
        (HiveType::Map(keys, values), HiveType::Map(to_keys, to_values)) => {
            is_refused(keys, to_keys) || is_refused(values, to_values)
        }
        // Members go by position, whatever their names.
        (HiveType::Struct(from), HiveType::Struct(to)) => {
            from.len() != to.len()
                || from.iter().zip(to).any(|(from, to)| is_refused(&from.hive_type, &to.hive_type))
        }
        _ => false,
    }
}

fn narrows(from: Primitive, to: Primitive) -> bool {
    use Primitive::{Date, Decimal, Double, Float, Integer, String, Temporal, Varchar};
    const MOST_DIGITS: u32 = 38;
    match (from, to) {
        (Integer { bits }, Integer { bits: to_bits }) => bits > to_bits,
        (Integer { bits }, Decimal { .. }) => {
            let precision = match bits {
                8 => 3,
                16 => 5,
                32 => 10,
                _ => 19,
            };
            narrows(Decimal { precision, scale: 0 }, to)
        }
        (Decimal { precision, scale }, Decimal { precision: to_precision, scale: to_scale }) => {
            let loses_digits = precision.saturating_sub(scale) > to_precision.saturating_sub(to_scale);
            scale > to_scale || (loses_digits && to_precision < MOST_DIGITS)
        }
        (Decimal { .. } | Float | Double, Integer { .. }) | (Float | Double, Decimal { .. }) => true,
        (Double, Float) | (Temporal(..), Date) => true,
        // Trino writes a `varchar` without a bound as `varchar(2147483647)` in places.
        (String, Varchar(Some(length))) => length < i32::MAX.unsigned_abs(),
        (Varchar(Some(length)), Varchar(Some(to_length))) => length > to_length,
        _ => false,
    }
}

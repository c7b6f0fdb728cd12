//! Whether Athena can read a partition's column as the table's type.

use crate::core::base::time::Date;
use crate::core::schema::hive::{HiveType, Primitive, TypeFamily};

/// From the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coercion {
    Works,
    /// Trino, Athena's engine, allows it, and Athena's guide does not list it.
    InDoubt,
    Fails,
}

pub fn coercion(partition: &HiveType, table: &HiveType) -> Coercion {
    match (partition, table) {
        _ if partition == table => Coercion::Works,
        (HiveType::Primitive(from), HiveType::Primitive(to)) => of_primitives(*from, *to),
        (HiveType::Array(from), HiveType::Array(to)) | (HiveType::Set(from), HiveType::Set(to)) => {
            coercion(from, to)
        }
        (HiveType::Map(from_keys, from), HiveType::Map(to_keys, to)) => {
            coercion(from_keys, to_keys).max(coercion(from, to))
        }
        // Extra members at the end of either struct do no harm.
        (HiveType::Struct(from), HiveType::Struct(to)) => {
            let members = from.iter().zip(to);
            let each = members.map(|(from, to)| {
                if from.name == to.name { coercion(&from.hive_type, &to.hive_type) } else { Coercion::Fails }
            });
            each.max().unwrap_or(Coercion::Works)
        }
        (HiveType::Unparsed(_) | HiveType::Union(_), _) | (_, HiveType::Unparsed(_) | HiveType::Union(_)) => {
            Coercion::InDoubt
        }
        _ => Coercion::Fails,
    }
}

fn of_primitives(from: Primitive, to: Primitive) -> Coercion {
    use Primitive::{Boolean, Date, Decimal, Double, Float, Integer, Temporal, Varchar};
    let is_text = |primitive: Primitive| primitive.family() == Some(TypeFamily::Text);
    match (from, to) {
        (Integer { .. } | Float, _) if from.widens_to(to) => Coercion::Works,
        (Primitive::String | Varchar(_), Primitive::String | Varchar(_) | Integer { .. }) => Coercion::Works,
        (Float | Double | Decimal { .. }, Float | Double | Decimal { .. }) => Coercion::InDoubt,
        (Integer { .. }, Double) | (Decimal { .. }, Integer { .. }) => Coercion::InDoubt,
        (Temporal(..), Temporal(..) | Date) => Coercion::InDoubt,
        (Integer { .. } | Decimal { .. } | Double | Boolean | Temporal(..), _) if is_text(to) => {
            Coercion::InDoubt
        }
        (_, Double | Temporal(..) | Date) if is_text(from) => Coercion::InDoubt,
        _ if is_text(from) && is_text(to) => Coercion::InDoubt,
        _ => Coercion::Fails,
    }
}

/// Whether Athena can read a partition's value as the type of its key.
pub fn value_fits(value: &str, key_type: &HiveType) -> Coercion {
    let Some(primitive) = key_type.primitive() else { return Coercion::Works };
    // Trino reads an empty value as null, and a date without its leading zeros.
    let is_loose_date = || Date::parse_from_str(value, "%Y-%m-%d").is_ok();
    match primitive {
        _ if value.is_empty() || primitive.normalise(value).is_some() => Coercion::Works,
        Primitive::Date if is_loose_date() => Coercion::Works,
        Primitive::Date | Primitive::Integer { .. } | Primitive::Boolean => Coercion::Fails,
        _ => Coercion::InDoubt,
    }
}

#[cfg(test)]
mod tests {
    use super::Coercion::{Fails, InDoubt, Works};
    use super::*;

    #[test]
    fn it_follows_athenas_guide_and_doubts_what_only_trino_allows() {
        for (partition, table, expected) in [
            ("string", "int", Works),
            ("int", "bigint", Works),
            ("float", "double", Works),
            ("varchar(9)", "string", Works),
            ("struct<a:int>", "struct<A:bigint,b:int>", Works),
            ("array<struct<a:int,b:int>>", "array<struct<a:int>>", Works),
            ("bigint", "string", InDoubt),
            ("double", "decimal(9,2)", InDoubt),
            ("map<string,double>", "map<string,float>", InDoubt),
            ("bigint", "int", Fails),
            ("double", "string", InDoubt),
            ("string", "date", InDoubt),
            ("int", "boolean", Fails),
            ("struct<a:int,b:int>", "struct<b:int,a:int>", Fails),
            ("string", "array<string>", Fails),
        ] {
            assert_eq!(
                coercion(&HiveType::parse(partition), &HiveType::parse(table)),
                expected,
                "{partition} to {table}"
            );
        }
    }
}

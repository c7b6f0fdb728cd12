//! What the engines' functions do to their arguments. Any function not named here transforms them all.

use sqlparser::ast::Expr;

use super::inside::Part;
use super::resolver::Resolver;
use super::spelling::implied_name;
use super::value::{Built, Column, Value};
use crate::core::base::name::Name;
use crate::core::lineage::query_lineage::Derivation;
use crate::core::sql::Dialect;

pub fn derivation_of(function: &str) -> Derivation {
    match function {
        "count" | "count_if" | "approx_distinct" | "approx_count_distinct" | "isnull" | "isnotnull" => {
            Derivation::Count
        }
        "md5" | "sha" | "sha1" | "sha2" | "sha256" | "sha512" | "xxhash64" | "crc32" | "murmur3" | "hash"
        | "spooky_hash_v2_32" | "spooky_hash_v2_64" | "hmac_md5" | "hmac_sha1" | "hmac_sha256"
        | "hmac_sha512" | "checksum" | "mask_hash" | "fnv_hash" | "func_sha1" | "murmur3_32_hash"
        | "farmfingerprint64" => Derivation::Hash,
        "lower" | "upper" | "lcase" | "ucase" | "initcap" | "trim" | "ltrim" | "rtrim" | "normalize"
        | "concat" | "concat_ws" | "coalesce" | "nvl" | "ifnull" | "try" | "min" | "max" | "arbitrary"
        | "any_value" | "first" | "last" | "first_value" | "last_value" | "nth_value" | "lag" | "lead"
        | "array_distinct" | "array_sort" | "sort_array" | "array_join" | "json_format" | "to_json" => {
            Derivation::Restate
        }
        _ => Derivation::Transform,
    }
}

/// Whether it spells the same value in another way, as is done before and after hashing.
pub fn only_encodes(function: &str) -> bool {
    matches!(function, "to_utf8" | "from_utf8" | "to_hex" | "hex" | "to_base64" | "base64")
}

/// Whether a bare `word` at `place` among `count` arguments is no column, like the unit in `dateadd(day, 1, x)`.
pub fn is_keyword_argument(
    dialect: Dialect,
    function: &str,
    (place, count): (usize, usize),
    word: &str,
) -> bool {
    const UNITS: [&str; 11] = [
        "year",
        "quarter",
        "month",
        "week",
        "day",
        "dayofyear",
        "hour",
        "minute",
        "second",
        "millisecond",
        "microsecond",
    ];
    match (function, place, count) {
        ("normalize", 1, _) => true,
        ("dateadd" | "datediff" | "date_add" | "date_diff" | "timestampadd" | "timestampdiff", 0, 3) => {
            dialect != Dialect::Trino
        }
        // Each release of Spark adds another spelling, such as `timediff`.
        (_, 0, 3) if function.ends_with("diff") || function.ends_with("add") => {
            dialect != Dialect::Trino && UNITS.iter().any(|unit| unit.eq_ignore_ascii_case(word))
        }
        ("date_part" | "convert", 0, 2) => dialect == Dialect::Other,
        _ => false,
    }
}

/// Whether the result may be the argument at `place`, or has at least its shape.
fn keeps_shape_of(function: &str, place: usize, count: usize) -> bool {
    match function {
        "coalesce" | "nvl" | "ifnull" | "greatest" | "least" | "concat" | "array_union" | "map_concat" => {
            true
        }
        "if" | "nvl2" => place > 0,
        "lag" | "lead" => place != 1,
        // With one more argument, these give an array.
        "min" | "max" => count == 1,
        "min_by" | "max_by" => place == 0 && count == 2,
        "try" | "nullif" | "arbitrary" | "any_value" | "first" | "last" | "first_value" | "last_value"
        | "nth_value" | "array_distinct" | "array_sort" | "sort_array" | "array_except"
        | "array_intersect" | "array_remove" | "reverse" | "shuffle" | "slice" | "trim_array"
        | "map_union" => place == 0,
        _ => false,
    }
}

impl Resolver<'_> {
    /// The value of a call without lambdas.
    pub fn apply(&mut self, function: &str, arguments: Vec<Argument>) -> Value {
        if let Some(value) = self.restructured(function, &arguments) {
            return value;
        }
        let count = arguments.len();
        let keeps_shape = (0..count).any(|place| keeps_shape_of(function, place, count));
        let mut value = Value { has_unknown_type: !keeps_shape, ..Value::default() };
        for (place, argument) in arguments.into_iter().enumerate() {
            if keeps_shape_of(function, place, count) {
                value.merge(argument.value.after(derivation_of(function)));
            } else {
                value.depend_on(&argument.value, derivation_of(function));
            }
        }
        value
    }

    /// The value of a function that builds a row, an array or a map, or takes one apart.
    fn restructured(&mut self, function: &str, arguments: &[Argument]) -> Option<Value> {
        let values: Vec<&Value> = arguments.iter().map(|argument| &argument.value).collect();
        let every =
            |first, step| Value::any_of(values.iter().skip(first).step_by(step).map(|&it| it.clone()));
        let member = |name, value: &Value| Column { name, value: value.clone() };
        let built = match (function, values.as_slice()) {
            ("element_at" | "try_element_at", [collection, index]) => {
                return Some(self.element(collection, index, None));
            }
            ("row" | "struct", _) => {
                let name = |argument: &Argument| argument.expr.and_then(implied_name);
                Built::Row(arguments.iter().map(|argument| member(name(argument), &argument.value)).collect())
            }
            ("named_struct", _) => {
                let (pairs, []) = arguments.as_chunks::<2>() else { return None };
                let named =
                    |[name, it]: &[Argument; 2]| Some(member(Some(string_of(name.expr?)?), &it.value));
                Built::Row(pairs.iter().map(named).collect::<Option<_>>()?)
            }
            ("array", _) | ("array_agg" | "collect_list" | "collect_set", [_]) => Built::Array(every(0, 1)),
            ("map", [keys, values]) if self.is_trino() => {
                Built::Map(self.part(keys, Part::Items), self.part(values, Part::Items))
            }
            ("map" | "map_agg", _) => Built::Map(every(0, 2), every(1, 2)),
            ("map_values", [map]) => Built::Array(self.part(map, Part::Values)),
            ("map_keys", [map]) => Built::Array(self.part(map, Part::Keys)),
            ("flatten", [arrays]) => return Some(self.part(arrays, Part::Items).after(Derivation::Restate)),
            ("zip", _) if self.is_trino() => {
                let members = values.iter().map(|array| member(None, &self.part(array, Part::Items)));
                Built::Array(Value::built(Built::Row(members.collect())))
            }
            _ => return None,
        };
        Some(Value::built(built).after(Derivation::Restate))
    }
}

fn string_of(expr: &Expr) -> Option<Name> {
    let Expr::Value(literal) = expr else { return None };
    literal.value.clone().into_string().map(|text| Name::new(&text))
}

pub struct Argument<'a> {
    /// `None` for a column that `*` stands for.
    pub expr: Option<&'a Expr>,
    pub value: Value,
}

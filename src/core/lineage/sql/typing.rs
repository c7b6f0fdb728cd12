//! Finds the types that Trino's analyser refuses, and says so in words.

use itertools::Itertools;
use sqlparser::ast::{self, BinaryOperator, Expr, UnaryOperator};

use super::resolver::Resolver;
use super::signatures::result_of;
use super::sql_type::SqlType;
use super::value::Value;
use crate::core::base::subject::Subject;
use crate::core::base::words::{shortened, some_of};
use crate::core::lineage::query_lineage::{Derivation, Fault};

pub fn literal_type(literal: &ast::Value) -> SqlType {
    match literal {
        ast::Value::Null => SqlType::Null,
        ast::Value::Boolean(_) => SqlType::Boolean,
        ast::Value::Number(digits, _) if digits.parse::<i32>().is_ok() => SqlType::Integer { bits: 32 },
        ast::Value::Number(digits, _) if digits.parse::<i64>().is_ok() => SqlType::BIGINT,
        ast::Value::Number(digits, _) if digits.contains(['e', 'E']) && digits.parse::<f64>().is_ok() => {
            SqlType::Double
        }
        // Athena reads `1.5` as a double and Trino as a decimal, which fits wherever a double does.
        ast::Value::Number(digits, _) if digits.contains('.') => SqlType::Decimal(None),
        ast::Value::SingleQuotedString(text) => SqlType::Text(text.chars().count().try_into().ok()),
        _ => SqlType::Unknown,
    }
}

impl Resolver<'_> {
    pub fn sources_of(&self, values: &[&Value]) -> Vec<Subject> {
        let fields = values.iter().flat_map(|value| value.computed(Derivation::Copy).inputs.into_keys());
        fields.unique().map(|field| self.fields.subject(field).clone()).collect()
    }

    /// Notes that Trino refuses the query because of `values`, and returns the type of what it cannot compute.
    ///
    /// A view was valid when it was created, so only a value from the catalog can have made it invalid.
    pub fn refuse(&mut self, values: &[&Value], why: impl FnOnce(&Self) -> String) -> SqlType {
        if self.is_trino() && self.spend(values.iter().map(|value| value.size()).sum()) {
            let fields = self.sources_of(values);
            if !fields.is_empty() {
                self.fault(Fault::Refused { why: why(self), fields });
            }
        }
        SqlType::Unknown
    }

    /// Such as `sales.orders.id (bigint)`.
    pub fn described(&self, value: &Value) -> String {
        let copied = value.copied().exactly_one().ok();
        if let Some((field, hive_type)) =
            copied.and_then(|field| Some((field, self.fields.hive_type(field)?)))
        {
            return format!("{} ({hive_type})", self.fields.subject(field));
        }
        let sql_type = shortened(&value.sql_type.to_string(), 100);
        match self.sources_of(&[value]).as_slice() {
            [] => format!("a constant of type {sql_type}"),
            sources => format!("a value of type {sql_type} from {}", some_of(sources, 2)),
        }
    }

    /// The type that `values` share. `verb` says what the query does with them, such as "compares".
    pub fn common_type(&mut self, verb: &str, values: &[&Value]) -> SqlType {
        // Two known types may clash whatever an unknown one between them is.
        let mut known = values.iter().filter(|value| !value.sql_type.is_open());
        let mut common = SqlType::Null;
        if let Some(first) = known.next() {
            common.clone_from(&first.sql_type);
            for next in known {
                let Some(both) = common.common(&next.sql_type) else {
                    return self.refuse(&[first, next], |it| {
                        format!("it {verb} {} with {}", it.described(first), it.described(next))
                    });
                };
                common = both;
            }
        }
        if values.iter().any(|value| value.sql_type == SqlType::Unknown) { SqlType::Unknown } else { common }
    }

    /// `place` is where the query uses `value` as a condition, such as "WHERE".
    pub fn require_boolean(&mut self, place: &str, value: &Value) {
        if !value.sql_type.may_coerce_to(&SqlType::Boolean) {
            self.refuse(&[value], |it| {
                format!("its {place} needs a boolean, and gets {}", it.described(value))
            });
        }
    }

    pub fn require_order(&mut self, value: &Value) {
        if !value.sql_type.has_order() {
            self.refuse(&[value], |it| format!("it orders by {}, which has no order", it.described(value)));
        }
    }

    /// An index of an array, or a key of a map.
    pub fn require_index(&mut self, collection: &Value, index: &Value) {
        let is_taken = match &collection.sql_type {
            SqlType::Array(_) | SqlType::Row(_) => index.sql_type.may_coerce_to(&SqlType::BIGINT),
            SqlType::Map(keys, _) => keys.common(&index.sql_type).is_some(),
            other => other.is_open(),
        };
        if !is_taken {
            self.refuse(&[collection, index], |it| {
                format!("it looks up {} in {}", it.described(index), it.described(collection))
            });
        }
    }

    /// The type of a cast of `value`.
    pub fn cast_type(&mut self, value: &Value, target: SqlType) -> SqlType {
        if !value.sql_type.may_cast_to(&target) {
            self.refuse(&[value], |it| {
                format!("it casts {} to {}", it.described(value), shortened(&target.to_string(), 100))
            });
        }
        target
    }

    /// `arguments` are those that are no lambdas.
    pub fn call_type(&mut self, function: &str, arguments: &[&Value]) -> SqlType {
        match (function, arguments) {
            ("coalesce", _) => return self.common_type("combines", arguments),
            ("greatest" | "least", [first, ..]) => {
                self.require_order(first);
                return self.common_type("compares", arguments);
            }
            ("if", [condition, results @ ..]) => {
                self.require_boolean("`if`", condition);
                return self.common_type("combines", results);
            }
            ("array_union" | "array_intersect" | "array_except" | "arrays_overlap", _) => {
                self.common_type("combines", arguments);
            }
            ("nullif", [first, _]) => {
                self.common_type("compares", arguments);
                return first.sql_type.clone();
            }
            ("contains" | "array_position" | "array_remove", [array, wanted]) => {
                if matches!(&array.sql_type, SqlType::Array(items) if items.common(&wanted.sql_type).is_none())
                {
                    self.refuse(arguments, |it| {
                        format!("it looks for {} in {}", it.described(wanted), it.described(array))
                    });
                }
            }
            _ => {}
        }
        result_of(function, &Vec::from_iter(arguments.iter().map(|it| &it.sql_type))).unwrap_or_else(|| {
            self.refuse(arguments, |it| {
                let given = Vec::from_iter(arguments.iter().map(|value| it.described(value)));
                format!("`{function}` does not take {}", some_of(&given, 3))
            })
        })
    }

    /// `operands` are the values of those of `expr`, in the order of the text.
    pub fn operation_type(&mut self, expr: &Expr, operands: &[&Value]) -> SqlType {
        use BinaryOperator as Op;
        let function = match expr {
            Expr::BinaryOp { op: Op::Plus, .. } => "+",
            Expr::BinaryOp { op: Op::Minus, .. } | Expr::UnaryOp { op: UnaryOperator::Minus, .. } => "-",
            Expr::BinaryOp { op: Op::Multiply, .. } => "*",
            Expr::BinaryOp { op: Op::Divide, .. } => "/",
            Expr::BinaryOp { op: Op::Modulo, .. } => "%",
            Expr::BinaryOp { op: Op::StringConcat, .. } => "concat",
            Expr::BinaryOp { op: Op::And, .. } => "and",
            Expr::BinaryOp { op: Op::Or, .. } => "or",
            Expr::UnaryOp { op: UnaryOperator::Not, .. } => "not",
            Expr::Like { .. } => "like",
            Expr::Substring { .. } => "substr",
            Expr::Position { .. } => "position",
            Expr::Extract { .. } => "extract",
            Expr::AtTimeZone { .. } => "at_timezone",
            Expr::BinaryOp { op: Op::Lt | Op::LtEq | Op::Gt | Op::GtEq, .. } | Expr::Between { .. } => {
                if self.common_type("compares", operands) != SqlType::Unknown {
                    operands.iter().take(1).for_each(|first| self.require_order(first));
                }
                return SqlType::Boolean;
            }
            Expr::BinaryOp { op: Op::Eq | Op::NotEq, .. }
            | Expr::In { .. }
            | Expr::AnyOp { .. }
            | Expr::AllOp { .. }
            | Expr::IsDistinctFrom(..)
            | Expr::IsNotDistinctFrom(..) => {
                self.common_type("compares", operands);
                return SqlType::Boolean;
            }
            Expr::IsNull(_) | Expr::IsNotNull(_) | Expr::Exists { .. } => return SqlType::Boolean,
            Expr::Interval(_) => return SqlType::Interval,
            _ => return SqlType::Unknown,
        };
        self.call_type(function, operands)
    }
}

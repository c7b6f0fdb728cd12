//! The types that Trino gives to values, and which it converts into which. Where its versions differ, or Glue's
//! type may not be the engine's, nothing is refused.

use std::fmt;
use std::rc::Rc;

use itertools::Itertools;
use sqlparser::ast::{ArrayElemTypeDef, DataType};

use crate::core::base::name::Name;
use crate::core::schema::hive::{HiveType, Primitive};

/// Time zones and the precision of times are left out, since Glue does not reliably state them.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum SqlType {
    /// Nothing is ever refused for it.
    #[default]
    Unknown,
    /// Of the literal `NULL`, which fits anywhere.
    Null,
    Boolean,
    Integer {
        bits: u8,
    },
    /// With its precision and scale, unless versions of the engine differ on those.
    Decimal(Option<(u32, u32)>),
    Real,
    Double,
    /// With its greatest length, if that is known.
    Text(Option<u32>),
    Binary,
    Date,
    Timestamp,
    Interval,
    Json,
    Array(Rc<SqlType>),
    Map(Rc<SqlType>, Rc<SqlType>),
    Row(Rc<[(Option<Name>, SqlType)]>),
}

use SqlType as T;

/// Trino's own length for a `varchar` without a bound.
const UNBOUNDED: u32 = i32::MAX.unsigned_abs();
const MOST_DIGITS: u32 = 38;

impl SqlType {
    pub const BIGINT: Self = T::Integer { bits: 64 };

    pub fn of_hive(hive_type: &HiveType) -> Self {
        let inner = |hive_type| Rc::new(Self::of_hive(hive_type));
        match hive_type {
            HiveType::Primitive(primitive) => Self::of_primitive(*primitive),
            HiveType::Array(items) => T::Array(inner(items)),
            HiveType::Map(keys, values) => T::Map(inner(keys), inner(values)),
            HiveType::Struct(members) => T::Row(
                members.iter().map(|it| (Some(it.name.clone()), Self::of_hive(&it.hive_type))).collect(),
            ),
            HiveType::Set(_) | HiveType::Union(_) | HiveType::Unparsed(_) => T::Unknown,
        }
    }

    /// Returns `None` where it is not certain what Athena would store.
    pub fn to_hive(&self) -> Option<HiveType> {
        let primitive = match self {
            T::Boolean => Primitive::Boolean,
            T::Integer { bits } => Primitive::Integer { bits: *bits },
            T::Decimal(Some((precision, scale))) => {
                Primitive::Decimal { precision: *precision, scale: *scale }
            }
            T::Real => Primitive::Float,
            T::Double => Primitive::Double,
            T::Text(_) => Primitive::String,
            T::Binary => Primitive::Binary,
            T::Date => Primitive::Date,
            T::Timestamp => Primitive::parse("timestamp")?,
            _ => return None,
        };
        Some(HiveType::Primitive(primitive))
    }

    fn of_primitive(primitive: Primitive) -> Self {
        match primitive {
            Primitive::Integer { bits } => T::Integer { bits },
            Primitive::Float => T::Real,
            Primitive::Double => T::Double,
            Primitive::Decimal { precision, scale } => T::Decimal(Some((precision, scale))),
            Primitive::String => T::Text(Some(UNBOUNDED)),
            Primitive::Varchar(length) => T::Text(length),
            // Versions differ on whether `char` becomes `varchar` or the other way round.
            Primitive::Char(_) => T::Text(None),
            Primitive::Boolean => T::Boolean,
            Primitive::Binary => T::Binary,
            Primitive::Date => T::Date,
            // Glue lists Iceberg's `time` and `uuid` as `string`, so these must fit anything.
            Primitive::Temporal("time", _) | Primitive::Other(_) => T::Unknown,
            Primitive::Temporal(..) => T::Timestamp,
        }
    }

    /// The type of a literal such as `DATE '2026-03-02'`, or of a cast to what holds no other type.
    pub fn named(name: &str) -> Self {
        match name.to_ascii_lowercase().as_str() {
            "json" => T::Json,
            "varbinary" => T::Binary,
            "varchar" => T::Text(Some(UNBOUNDED)),
            "decimal" => T::Decimal(None),
            other => Primitive::parse(other).map_or(T::Unknown, Self::of_primitive),
        }
    }

    pub fn of_cast(target: &DataType) -> Self {
        let inner = |target| Rc::new(Self::of_cast(target));
        match target {
            DataType::Array(ArrayElemTypeDef::Parenthesis(items)) => T::Array(inner(items)),
            DataType::Map(keys, values, _) => T::Map(inner(keys), inner(values)),
            DataType::Struct(members, _) => {
                let name = |it: &sqlparser::ast::StructField| {
                    it.field_name.as_ref().map(|name| Name::new(&name.value))
                };
                T::Row(members.iter().map(|it| (name(it), Self::of_cast(&it.field_type))).collect())
            }
            other => Self::named(&other.to_string()),
        }
    }

    /// Whether it passes for any type.
    pub fn is_open(&self) -> bool {
        matches!(self, T::Unknown | T::Null)
    }

    pub fn is_number(&self) -> bool {
        matches!(self, T::Integer { .. } | T::Decimal(_) | T::Real | T::Double)
    }

    pub fn is_point_in_time(&self) -> bool {
        matches!(self, T::Date | T::Timestamp)
    }

    pub fn is_unbounded_text(&self) -> bool {
        *self == T::Text(Some(UNBOUNDED))
    }

    pub fn has_order(&self) -> bool {
        match self {
            T::Map(..) | T::Json => false,
            T::Array(items) => items.has_order(),
            T::Row(members) => members.iter().all(|(_, member)| member.has_order()),
            _ => true,
        }
    }

    /// The precision and scale of the narrowest decimal that holds it.
    fn digits(&self) -> Option<(u32, u32)> {
        match *self {
            T::Integer { bits: 8 } => Some((3, 0)),
            T::Integer { bits: 16 } => Some((5, 0)),
            T::Integer { bits: 32 } => Some((10, 0)),
            T::Integer { .. } => Some((19, 0)),
            T::Decimal(digits) => digits,
            _ => None,
        }
    }

    /// The type that both become in a union or a comparison. Returns `None` if there is certainly none.
    pub fn common(&self, other: &Self) -> Option<Self> {
        Some(match (self, other) {
            _ if self == other => self.clone(),
            (T::Unknown, _) | (_, T::Unknown) => T::Unknown,
            (T::Null, known) | (known, T::Null) => known.clone(),
            (T::Integer { bits }, T::Integer { bits: other }) => T::Integer { bits: *bits.max(other) },
            (T::Double, number) | (number, T::Double) if number.is_number() => T::Double,
            (T::Real, number) | (number, T::Real) if number.is_number() => T::Real,
            _ if self.is_number() && other.is_number() => {
                T::Decimal(self.digits().zip(other.digits()).map(|((p1, s1), (p2, s2))| {
                    let whole = p1.saturating_sub(s1).max(p2.saturating_sub(s2));
                    (whole.saturating_add(s1.max(s2)).min(MOST_DIGITS), s1.max(s2))
                }))
            }
            (T::Text(length), T::Text(other)) => T::Text(length.zip(*other).map(|(a, b)| a.max(b))),
            _ if self.is_point_in_time() && other.is_point_in_time() => T::Timestamp,
            (T::Array(items), T::Array(others)) => T::Array(items.common(others)?.into()),
            (T::Map(keys, values), T::Map(other_keys, others)) => {
                T::Map(keys.common(other_keys)?.into(), values.common(others)?.into())
            }
            // Members go by position, whatever their names.
            (T::Row(members), T::Row(others)) if members.len() == others.len() => {
                let member = |((name, own), (_, other)): (&(Option<Name>, T), &(_, T))| {
                    Some((name.clone(), own.common(other)?))
                };
                T::Row(members.iter().zip(others.iter()).map(member).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    /// For two containers of one kind, whether `holds` for each pair of the types inside them.
    fn inside(&self, other: &Self, holds: fn(&Self, &Self) -> bool) -> Option<bool> {
        match (self, other) {
            (T::Array(items), T::Array(others)) => Some(holds(items, others)),
            (T::Map(keys, values), T::Map(other_keys, others)) => {
                Some(holds(keys, other_keys) && holds(values, others))
            }
            (T::Row(members), T::Row(others)) => Some(
                members.len() == others.len()
                    && members.iter().zip(others.iter()).all(|(a, b)| holds(&a.1, &b.1)),
            ),
            _ => None,
        }
    }

    /// False if it is certain not to become `to` without a cast.
    pub fn may_coerce_to(&self, to: &Self) -> bool {
        if let Some(coerces) = self.inside(to, Self::may_coerce_to) {
            return coerces;
        }
        match (self, to) {
            (T::Integer { bits }, T::Integer { bits: to_bits }) => bits <= to_bits,
            (T::Integer { .. } | T::Decimal(_), T::Decimal(Some((to_precision, to_scale)))) => {
                self.digits().is_none_or(|(precision, scale)| {
                    let keeps_digits =
                        precision.saturating_sub(scale) <= to_precision.saturating_sub(*to_scale);
                    scale <= *to_scale && (keeps_digits || *to_precision >= MOST_DIGITS)
                })
            }
            (T::Decimal(_) | T::Real | T::Double, T::Integer { .. })
            | (T::Real | T::Double, T::Decimal(_)) => false,
            (T::Double, T::Real) | (T::Timestamp, T::Date) => false,
            (T::Text(Some(length)), T::Text(Some(to_length))) => length <= to_length,
            _ => self.common(to).is_some(),
        }
    }

    /// Whether all of a value can be read from its cast, as it cannot from a shorter text or from a time's day.
    pub fn survives_cast_to(&self, to: &Self) -> bool {
        match (self, to) {
            (_, T::Json | T::Text(Some(UNBOUNDED))) => true,
            (T::Unknown, _) | (_, T::Unknown | T::Text(None)) => false,
            (T::Text(_), to) if to.is_number() || to.is_point_in_time() => true,
            _ => self.may_coerce_to(to),
        }
    }

    /// False if there is certainly no such cast.
    pub fn may_cast_to(&self, to: &Self) -> bool {
        if let Some(casts) = self.inside(to, Self::may_cast_to) {
            return casts;
        }
        match (self, to) {
            _ if self.is_open() || to.is_open() || self == to => true,
            (T::Json, to) => !to.is_point_in_time() && *to != T::Binary,
            (_, T::Json) => true,
            (T::Array(_) | T::Map(..) | T::Row(_), _) | (_, T::Array(_) | T::Map(..) | T::Row(_)) => false,
            (T::Text(_), _) => true,
            (T::Binary, _) | (_, T::Binary) => false,
            (_, T::Text(_)) => true,
            _ => self.is_point_in_time() == to.is_point_in_time(),
        }
    }
}

impl fmt::Display for SqlType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = match self {
            T::Unknown | T::Null => "unknown",
            T::Boolean => "boolean",
            T::Integer { bits } => return Primitive::Integer { bits: *bits }.fmt(f),
            T::Decimal(Some((precision, scale))) => return write!(f, "decimal({precision},{scale})"),
            T::Decimal(None) => "decimal",
            T::Real => "real",
            T::Double => "double",
            T::Text(Some(length)) if *length < UNBOUNDED => return write!(f, "varchar({length})"),
            T::Text(_) => "varchar",
            T::Binary => "varbinary",
            T::Date => "date",
            T::Timestamp => "timestamp",
            T::Interval => "interval",
            T::Json => "json",
            T::Array(items) => return write!(f, "array({items})"),
            T::Map(keys, values) => return write!(f, "map({keys}, {values})"),
            T::Row(members) => {
                return write!(f, "row({})", members.iter().map(|(_, member)| member).format(", "));
            }
        };
        f.write_str(word)
    }
}

//! Steps into a value: to a row's members, an array's items, a map's keys and values.

use sqlparser::ast::{ArrayElemTypeDef, DataType};

use super::fields::{FieldId, Use};
use super::resolver::Resolver;
use super::scope::{Columns, name_of, spelled};
use super::sql_type::SqlType;
use super::value::{Built, Column, Value};
use crate::core::base::name::Name;
use crate::core::base::subject::Step;
use crate::core::lineage::query_lineage::{Derivation, Formula};
use crate::core::schema::hive::HiveType;

#[derive(Clone, Copy, Hash)]
pub enum Part<'a> {
    Member(&'a Name),
    /// A row's member by its position, from 0.
    Nth(usize),
    Items,
    Keys,
    Values,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// With this many members.
    Row(usize),
    Array,
    Map,
    Scalar,
}

/// Deeper than any type, so that a query cannot make up paths without end where a type is unknown.
const LONGEST_PATH: usize = 200;

impl Resolver<'_> {
    fn known_type(&self, value: &Value) -> Option<&HiveType> {
        value.fields.keys().find_map(|field| self.fields.hive_type(*field))
    }

    /// `None` if it is unknown.
    pub fn shape(&self, value: &Value) -> Option<Shape> {
        Some(match (value.built.as_deref(), self.known_type(value)) {
            (Some(Built::Row(members)), _) => Shape::Row(members.len()),
            (Some(Built::Array(_)), _) | (None, Some(HiveType::Array(_) | HiveType::Set(_))) => Shape::Array,
            (Some(Built::Map(..)), _) | (None, Some(HiveType::Map(..))) => Shape::Map,
            (None, Some(HiveType::Struct(members))) => Shape::Row(members.len()),
            (None, Some(HiveType::Primitive(_))) => Shape::Scalar,
            (None, _) => return None,
        })
    }

    /// A part of `value`. Where the value has no such part to tell apart, it is computed from the whole.
    pub fn part(&mut self, value: &Value, part: Part) -> Value {
        let inner = self.unnamed_part(value, part);
        self.fields.mark(inner.fields.keys(), Use::Named);
        inner
    }

    /// Like `part`, for a part that the query may never look at.
    pub fn unnamed_part(&mut self, value: &Value, part: Part) -> Value {
        if !self.spend(1 + value.fields.len() + value.inputs.len()) {
            return Value::unknown();
        }
        let Value { has_unknown_type, is_incomplete, .. } = *value;
        let mut inner =
            Value { inputs: value.inputs.clone(), has_unknown_type, is_incomplete, ..Value::default() };
        for (&field, &derivation) in &value.fields {
            let child = self.field_part(field, part);
            let found = Value { fields: [(child.unwrap_or(field), derivation)].into(), ..Value::default() };
            inner.merge(if child.is_some() { found } else { found.computed(Derivation::Transform) });
        }
        if let Some(built) = &value.built {
            inner.merge(match built_part(built, part) {
                Some(found) => self.copy(found),
                None => self.copy(value).computed(Derivation::Transform),
            });
        }
        Value {
            sql_type: type_of_part(&value.sql_type, part),
            formula: Formula::of((value.formula, part)),
            ..inner
        }
    }

    fn field_part(&mut self, field: FieldId, part: Part) -> Option<FieldId> {
        if self.fields.subject(field).steps().len() > LONGEST_PATH {
            return None;
        }
        let (step, place) = match (self.fields.hive_type(field), part) {
            (Some(HiveType::Struct(members)), Part::Member(name)) => {
                let place = members.iter().position(|member| member.name == *name)?;
                (Step::Member(members[place].name.clone()), place)
            }
            (Some(HiveType::Struct(members)), Part::Nth(place)) => {
                (Step::Member(members.get(place)?.name.clone()), place)
            }
            (None, Part::Member(name)) => (Step::Member(name.clone()), 0),
            (None | Some(HiveType::Array(_) | HiveType::Set(_)), Part::Items) => (Step::Items, 0),
            (None | Some(HiveType::Map(..)), Part::Values) => (Step::Values, 0),
            _ => return None,
        };
        Some(self.fields.child(field, step, |fields| match fields.hive_type(field)? {
            HiveType::Struct(members) => Some(members[place].hive_type.clone()),
            HiveType::Array(inner) | HiveType::Set(inner) | HiveType::Map(_, inner) => {
                Some((**inner).clone())
            }
            _ => None,
        }))
    }

    /// The member of `value` that `path` ends in.
    pub fn member(&mut self, value: &Value, path: &[Name]) -> Value {
        let Some(name) = path.last() else { return Value::unknown() };
        match self.shape(value) {
            // In Hive and Spark, `lines.sku` is the array of each item's `sku`, and `tags.colour` a map's value.
            Some(Shape::Array) if !self.is_trino() => {
                let items = self.part(value, Part::Items);
                return Value::array_of(self.own_member(&items, name, path).after(Derivation::Restate));
            }
            Some(Shape::Map) if !self.is_trino() => return self.part(value, Part::Values),
            _ => {}
        }
        self.own_member(value, name, path)
    }

    fn own_member(&mut self, value: &Value, name: &Name, path: &[Name]) -> Value {
        let step = [Step::Member(name.clone())];
        let lacks = |field: &FieldId| match self.fields.hive_type(*field) {
            None | Some(HiveType::Union(_)) => false,
            Some(hive_type) => hive_type.at(&step).is_none(),
        };
        let is_in_built = value.built.as_ref().map(|built| built_part(built, Part::Member(name)).is_some());
        let fields_lack = !value.fields.is_empty() && value.fields.keys().all(lacks);
        match is_in_built {
            None if fields_lack && !value.has_unknown_type => {
                self.missing_field(path, value.fields.keys().copied())
            }
            None if !fields_lack => self.part(value, Part::Member(name)),
            Some(true) => self.part(value, Part::Member(name)),
            _ => self.unknown_value(format!("the row that has `{}` is unknown", spelled(path))),
        }
    }

    /// `value[index]`, where `ordinal` is the index if that is a plain number.
    pub fn element(&mut self, value: &Value, index: &Value, ordinal: Option<usize>) -> Value {
        self.require_index(value, index);
        let mut element = match (self.shape(value), ordinal) {
            (Some(Shape::Array), _) => self.part(value, Part::Items),
            (Some(Shape::Map), _) => self.part(value, Part::Values),
            (Some(Shape::Row(_)), Some(ordinal @ 1..)) => self.part(value, Part::Nth(ordinal - 1)),
            _ => {
                let part =
                    if matches!(value.sql_type, SqlType::Map(..)) { Part::Values } else { Part::Items };
                value.computed(Derivation::Transform).typed(type_of_part(&value.sql_type, part))
            }
        };
        element.depend_on(index, Derivation::Transform);
        element
    }

    /// The members of a row as columns, as `row.*` gives them.
    pub fn expanded(&mut self, row: &Value) -> Columns {
        let names: Vec<Option<Name>> = match (row.built.as_deref(), self.known_type(row)) {
            (Some(Built::Row(members)), _) => members.iter().map(|member| member.name.clone()).collect(),
            (None, Some(HiveType::Struct(members))) => {
                members.iter().map(|it| Some(it.name.clone())).collect()
            }
            _ => {
                if !row.sql_type.is_open() && !matches!(row.sql_type, SqlType::Row(_)) {
                    self.refuse(&[row], |it| format!("it expands {} with `.*`", it.described(row)));
                }
                self.read_whole(row);
                if !row.is_incomplete {
                    self.explain("it expands a row whose members are unknown".to_owned());
                }
                return Columns::unknown();
            }
        };
        let mut columns = Columns::default();
        for (place, name) in names.into_iter().enumerate() {
            columns.push(name, self.unnamed_part(row, Part::Nth(place)));
        }
        columns.parents.extend(row.fields.keys());
        columns
    }

    /// A cast to a row names members by position, so each keeps its own sources.
    pub fn cast(&mut self, value: &Value, target: &DataType, depth: usize) -> Value {
        const DEEPEST: usize = 8;
        let whole = value.computed(Derivation::Transform);
        let shape = self.shape(value);
        let inner = |resolver: &mut Self, is_known: bool, part, target| {
            let source = if is_known { resolver.part(value, part) } else { resolver.copy(&whole) };
            resolver.cast(&source, target, depth + 1)
        };
        Value::built(match target {
            _ if depth > DEEPEST => return whole,
            DataType::Struct(members, _) => {
                let is_known = shape == Some(Shape::Row(members.len()));
                let columns = members.iter().enumerate().map(|(place, member)| Column {
                    name: member.field_name.as_ref().map(name_of),
                    value: inner(self, is_known, Part::Nth(place), &member.field_type),
                });
                Built::Row(columns.collect())
            }
            DataType::Array(ArrayElemTypeDef::Parenthesis(items)) => {
                Built::Array(inner(self, shape == Some(Shape::Array), Part::Items, items))
            }
            DataType::Map(keys, values, _) => {
                let is_known = shape == Some(Shape::Map);
                Built::Map(
                    inner(self, is_known, Part::Keys, keys),
                    inner(self, is_known, Part::Values, values),
                )
            }
            _ if value.sql_type.survives_cast_to(&SqlType::of_cast(target)) => {
                return value.computed(Derivation::Restate);
            }
            _ => return whole,
        })
    }
}

fn built_part<'a>(built: &'a Built, part: Part) -> Option<&'a Value> {
    match (built, part) {
        (Built::Row(members), Part::Member(name)) => {
            members.iter().find(|member| member.name.as_ref() == Some(name)).map(|member| &member.value)
        }
        (Built::Row(members), Part::Nth(place)) => members.get(place).map(|member| &member.value),
        (Built::Array(inner), Part::Items) | (Built::Map(inner, _), Part::Keys) => Some(inner),
        (Built::Map(_, values), Part::Values) => Some(values),
        _ => None,
    }
}

fn type_of_part(whole: &SqlType, part: Part) -> SqlType {
    let found = match (whole, part) {
        (SqlType::Row(members), Part::Member(name)) => {
            members.iter().find(|(own, _)| own.as_ref() == Some(name)).map(|(_, member)| member)
        }
        (SqlType::Row(members), Part::Nth(place)) => members.get(place).map(|(_, member)| member),
        (SqlType::Array(inner), Part::Items)
        | (SqlType::Map(inner, _), Part::Keys)
        | (SqlType::Map(_, inner), Part::Values) => Some(&**inner),
        _ => None,
    };
    found.cloned().unwrap_or_default()
}

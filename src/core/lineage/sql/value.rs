//! Where the value of an expression comes from.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::fields::FieldId;
use super::sql_type::SqlType;
use crate::core::base::name::Name;
use crate::core::lineage::query_lineage::{Derivation, Formula};

/// Each field with the most revealing way in which it is used.
pub type Sources = BTreeMap<FieldId, Derivation>;

/// The default is a constant.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Value {
    /// Fields that have the shape of this value, so that a member of the value is a member of theirs.
    pub fields: Sources,
    /// Fields that the value, and every part of it, is computed from.
    pub inputs: Sources,
    pub built: Option<Box<Built>>,
    /// It may have a type that neither `fields` nor `built` shows.
    pub has_unknown_type: bool,
    pub is_incomplete: bool,
    /// It is computed from a count, which may have no source.
    pub counts_rows: bool,
    /// As Trino would type it.
    pub sql_type: SqlType,
    pub formula: Formula,
}

/// A row, an array or a map that the query puts together.
#[derive(Debug, Clone, PartialEq)]
pub enum Built {
    Row(Vec<Column>),
    Array(Value),
    Map(Value, Value),
}

/// A column of a relation, or a member of a row.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Column {
    pub name: Option<Name>,
    pub value: Value,
}

/// Bounds the recursion of everything that walks a value.
const DEEPEST: usize = 16;

impl Value {
    pub fn copy_of(field: FieldId) -> Self {
        Self { fields: [(field, Derivation::Copy)].into(), ..Self::default() }
    }

    pub fn constant(sql_type: SqlType) -> Self {
        Self { sql_type, ..Self::default() }
    }

    pub fn typed(self, sql_type: SqlType) -> Self {
        Self { sql_type, ..self }
    }

    pub fn unknown() -> Self {
        Self { has_unknown_type: true, is_incomplete: true, ..Self::default() }
    }

    pub fn array_of(items: Value) -> Self {
        Self::built(Built::Array(items))
    }

    pub fn built(built: Built) -> Self {
        let inner = |value: &Value| Rc::new(value.sql_type.clone());
        let sql_type = match &built {
            Built::Row(members) => {
                SqlType::Row(members.iter().map(|it| (it.name.clone(), it.value.sql_type.clone())).collect())
            }
            Built::Array(items) => SqlType::Array(inner(items)),
            Built::Map(keys, values) => SqlType::Map(inner(keys), inner(values)),
        };
        let value = Self { built: Some(built.into()), sql_type, ..Self::default() };
        if value.depth() > DEEPEST { value.computed(Derivation::Transform) } else { value }
    }

    fn parts(&self) -> Vec<&Value> {
        match self.built.as_deref() {
            None => Vec::new(),
            Some(Built::Row(members)) => members.iter().map(|member| &member.value).collect(),
            Some(Built::Array(items)) => vec![items],
            Some(Built::Map(keys, values)) => vec![keys, values],
        }
    }

    fn depth(&self) -> usize {
        1 + self.parts().into_iter().map(Self::depth).max().unwrap_or(0)
    }

    /// What it costs to copy.
    pub fn size(&self) -> usize {
        1 + self.fields.len() + self.inputs.len() + self.parts().into_iter().map(Self::size).sum::<usize>()
    }

    /// Makes this a value that may also be `other`, as in a union.
    pub fn merge(&mut self, mut other: Value) {
        match (self.built.as_deref_mut(), other.built.take().map(|built| *built)) {
            (_, None) => {}
            (None, Some(built)) => self.built = Some(built.into()),
            (Some(Built::Array(own)), Some(Built::Array(items))) => own.merge(items),
            (Some(Built::Map(own_keys, own_values)), Some(Built::Map(keys, values))) => {
                own_keys.merge(keys);
                own_values.merge(values);
            }
            (Some(Built::Row(own)), Some(Built::Row(members))) if own.len() == members.len() => {
                own.iter_mut().zip(members).for_each(|(own, member)| own.value.merge(member.value));
            }
            (Some(_), Some(built)) => self.merge(Self::built(built).computed(Derivation::Transform)),
        }
        add(&mut self.fields, &other.fields, Derivation::Copy);
        add(&mut self.inputs, &other.inputs, Derivation::Copy);
        self.sql_type = self.sql_type.common(&other.sql_type).unwrap_or_default();
        self.formula = Formula::of((self.formula, other.formula));
        self.has_unknown_type |= other.has_unknown_type;
        self.counts_rows |= other.counts_rows;
        self.is_incomplete |= other.is_incomplete;
    }

    pub fn any_of(values: impl IntoIterator<Item = Value>) -> Self {
        let mut merged = Self::constant(SqlType::Null);
        values.into_iter().for_each(|value| merged.merge(value));
        merged
    }

    /// Makes this depend on all of `other`. Along one path, the least revealing step counts.
    pub fn depend_on(&mut self, other: &Value, step: Derivation) {
        add(&mut self.inputs, &other.fields, step);
        add(&mut self.inputs, &other.inputs, step);
        self.counts_rows |= other.counts_rows || step == Derivation::Count;
        self.is_incomplete |= other.is_incomplete;
        for part in other.parts() {
            self.depend_on(part, step.min(Derivation::Restate));
        }
    }

    /// A value of another type that is computed from all of this one.
    pub fn computed(&self, step: Derivation) -> Self {
        let mut computed = Self { has_unknown_type: true, formula: self.formula, ..Self::default() };
        computed.depend_on(self, step);
        computed
    }

    /// This value after a `step` that keeps its shape, such as `min` or `coalesce`.
    pub fn after(mut self, step: Derivation) -> Self {
        self.lower_to(step);
        self
    }

    fn lower_to(&mut self, step: Derivation) {
        for derivation in self.fields.values_mut().chain(self.inputs.values_mut()) {
            *derivation = step.min(*derivation);
        }
        match self.built.as_deref_mut() {
            None => {}
            Some(Built::Row(members)) => members.iter_mut().for_each(|member| member.value.lower_to(step)),
            Some(Built::Array(items)) => items.lower_to(step),
            Some(Built::Map(keys, values)) => [keys, values].into_iter().for_each(|part| part.lower_to(step)),
        }
    }

    /// The fields whose type the value has, because it is a copy of them.
    pub fn copied(&self) -> impl Iterator<Item = FieldId> {
        let is_copy = |derivation: &Derivation| *derivation == Derivation::Copy && !self.has_unknown_type;
        self.fields.iter().filter(move |(_, derivation)| is_copy(derivation)).map(|(field, _)| *field)
    }
}

fn add(sources: &mut Sources, more: &Sources, step: Derivation) {
    for (field, derivation) in more {
        let derivation = step.min(*derivation);
        sources.entry(*field).and_modify(|own| *own = derivation.max(*own)).or_insert(derivation);
    }
}

//! The columns of a relation, and the relations that an expression can see.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use foldhash::HashMap;
use sqlparser::ast::{Ident, ObjectName};

use super::Formula;
use super::fields::FieldId;
use super::value::{Column, Value};
use crate::core::base::name::{Name, TableId};

#[derive(Clone, Default, PartialEq)]
pub struct Columns {
    list: Vec<Column>,
    /// `None` for a name that occurs twice.
    places: HashMap<Name, Option<usize>>,
    /// Where the columns that `list` lacks come from. With any, no column's position is known.
    pub unlisted: Vec<Unlisted>,
    /// The tables and structs all of whose members are here, so that a missing name would be one of theirs.
    pub parents: BTreeSet<FieldId>,
    /// The tables whose columns are here through `*`.
    pub starred: BTreeSet<TableId>,
    /// Those that every row has passed.
    pub conditions: BTreeSet<Formula>,
}

/// Columns whose names are unknown.
#[derive(Clone, Copy, PartialEq)]
pub struct Unlisted {
    /// The table or struct whose members they are, if that is known.
    pub parent: Option<FieldId>,
    /// False if they have other sources too.
    pub is_complete: bool,
}

impl Columns {
    pub fn unknown() -> Self {
        Self { unlisted: vec![Unlisted { parent: None, is_complete: false }], ..Self::default() }
    }

    /// The members of a table or a struct whose schema is unknown.
    pub fn all_in(parent: FieldId) -> Self {
        Self { unlisted: vec![Unlisted { parent: Some(parent), is_complete: true }], ..Self::default() }
    }

    pub fn list(&self) -> &[Column] {
        &self.list
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.list.iter_mut().map(|column| &mut column.value)
    }

    pub fn is_listed(&self) -> bool {
        self.unlisted.is_empty()
    }

    /// A column without a name is called as Trino would call it.
    pub fn names(&self) -> Vec<Name> {
        let name = |(place, column): (usize, &Column)| match &column.name {
            Some(name) => name.to_lower(),
            None => Name::new(&format!("_col{place}")),
        };
        self.list.iter().enumerate().map(name).collect()
    }

    pub fn push(&mut self, name: Option<Name>, value: Value) {
        if let Some(name) = &name {
            self.places
                .entry(name.clone())
                .and_modify(|place| *place = None)
                .or_insert(Some(self.list.len()));
        }
        self.list.push(Column { name, value });
    }

    /// Adds the columns of `other`, except those in `left_out`.
    pub fn append(&mut self, other: &Columns, left_out: &HashSet<Name>) {
        for column in &other.list {
            if !column.name.as_ref().is_some_and(|name| left_out.contains(name)) {
                self.push(column.name.clone(), column.value.clone());
            }
        }
        self.unlisted.extend(&other.unlisted);
        self.parents.extend(&other.parents);
        self.starred.extend(other.starred.iter().cloned());
    }

    /// `Some(None)` if several columns have the name.
    pub fn get(&self, name: &Name) -> Option<Option<&Value>> {
        self.places.get(name).map(|place| place.map(|place| &self.list[place].value))
    }

    pub fn mark_incomplete(&mut self) {
        self.values_mut().for_each(|value| value.merge(Value::unknown()));
        self.unlisted.iter_mut().for_each(|unlisted| unlisted.is_complete = false);
    }

    /// What it costs to copy.
    pub fn size(&self) -> usize {
        let values: usize = self.list.iter().map(|column| 1 + column.value.size()).sum();
        1 + values + self.unlisted.len() + self.parents.len() + self.starred.len() + self.conditions.len()
    }
}

impl FromIterator<Column> for Columns {
    fn from_iter<I: IntoIterator<Item = Column>>(columns: I) -> Self {
        let mut all = Self::default();
        columns.into_iter().for_each(|column| all.push(column.name, column.value));
        all
    }
}

/// One relation in a `FROM` clause.
#[derive(Clone)]
pub struct Source {
    /// Its alias, or its name in full. A column may be qualified by any end of this.
    pub name: Vec<Name>,
    pub columns: Rc<Columns>,
    /// The columns that `USING` has replaced with one for both sides.
    pub joined: HashSet<Name>,
}

impl Source {
    pub fn new(name: Vec<Name>, columns: impl Into<Rc<Columns>>) -> Self {
        Self { name, columns: columns.into(), joined: HashSet::new() }
    }
}

#[derive(Clone, Copy)]
pub enum Layer<'a> {
    From(&'a [Source]),
    /// The names that a select list gives.
    Aliases(&'a Columns),
    Parameters(&'a Columns),
    Windows(&'a Columns),
}

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    layer: Layer<'a>,
    outer: Option<&'a Scope<'a>>,
}

impl<'a> Scope<'a> {
    pub const EMPTY: Scope<'static> = Scope { layer: Layer::From(&[]), outer: None };

    pub fn with(&'a self, layer: Layer<'a>) -> Self {
        Self { layer, outer: Some(self) }
    }

    /// Innermost first.
    pub fn layers(&'a self) -> impl Iterator<Item = Layer<'a>> {
        std::iter::successors(Some(self), |scope| scope.outer).map(|scope| scope.layer)
    }
}

pub fn name_of(ident: &Ident) -> Name {
    Name::new(&ident.value)
}

pub fn parts_of(name: &ObjectName) -> Vec<Name> {
    name.0.iter().filter_map(|part| part.as_ident()).map(name_of).collect()
}

/// A dotted name as the query spells it, less its quotes.
pub fn spelled(parts: &[Name]) -> String {
    parts.iter().map(Name::as_str).collect::<Vec<_>>().join(".")
}

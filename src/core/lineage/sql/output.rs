//! Matches the columns that a query gives with those that its view stored.

use itertools::Itertools;

use super::names::Search;
use super::resolver::Resolver;
use super::scope::{Columns, Layer, Scope, Source};
use super::sql_type::SqlType;
use super::value::Value;
use crate::core::base::name::Name;
use crate::core::lineage::query_lineage::{ColumnLineage, Derivation, Fault};
use crate::core::schema::dataset::Element;
use crate::core::schema::hive::HiveType;

impl Resolver<'_> {
    pub fn output(&mut self, given: Columns, stored: Option<&[Element]>) -> Vec<ColumnLineage> {
        let Some(stored) = stored else {
            return given
                .names()
                .iter()
                .zip(given.list())
                .map(|(name, it)| self.lineage(name, &it.value))
                .collect();
        };
        if self.is_trino() {
            self.check_names(&given, stored);
        }
        let values = if self.goes_by_position(&given, stored) {
            given.list().iter().map(|column| column.value.clone()).collect()
        } else {
            self.values_by_name(given, stored)
        };
        let mut columns = Vec::new();
        for (element, value) in stored.iter().zip(&values) {
            if self.is_trino() {
                self.check_type(element, value);
            }
            columns.push(self.lineage(&element.name, value));
        }
        columns
    }

    pub fn types_of(&self, given: &Columns) -> Vec<Option<HiveType>> {
        let type_of = |value: &Value| {
            let copied = value.copied().exactly_one().ok().and_then(|field| self.fields.hive_type(field));
            copied
                .filter(|it| SqlType::of_hive(it) == value.sql_type)
                .cloned()
                .or_else(|| value.sql_type.to_hive())
        };
        given.list().iter().map(|column| type_of(&column.value)).collect()
    }

    fn goes_by_position(&self, given: &Columns, stored: &[Element]) -> bool {
        // Other engines let `CREATE VIEW v (a, b)` rename the columns, but their `*` is what it once was.
        let has_star = !given.parents.is_empty();
        has_names_of(given, stored)
            || (!self.is_trino() && !has_star && given.is_listed() && given.list().len() == stored.len())
    }

    fn check_names(&mut self, given: &Columns, stored: &[Element]) {
        if given.is_listed() && !has_names_of(given, stored) {
            let stored = stored.iter().map(|element| element.name.to_lower()).collect();
            self.fault(Fault::OtherColumns { stored, given: given.names() });
        }
    }

    fn values_by_name(&mut self, given: Columns, stored: &[Element]) -> Vec<Value> {
        // With as many columns as it stored, the view may merely have given them other names.
        let has_lost_columns =
            !given.parents.is_empty() && given.is_listed() && given.list().len() < stored.len();
        let sources = [Source::new(Vec::new(), given)];
        let scope = Scope::EMPTY.with(Layer::From(&sources));
        let value = |element: &Element| match self.search(&[], &element.name, &scope) {
            Search::Missing(_) | Search::Twice(_) if self.is_trino() => Value::unknown(),
            Search::Missing(_) if !has_lost_columns => {
                self.unknown_value(format!("its query gives no column `{}`", element.name.as_str()))
            }
            search => self.value_found(search, std::slice::from_ref(&element.name)),
        };
        stored.iter().map(value).collect()
    }

    fn check_type(&mut self, element: &Element, value: &Value) {
        let Some(stored) = element.parsed_type() else { return };
        let (column, wanted) = (element.name.to_lower(), SqlType::of_hive(&stored));
        let fits = |sql_type: &SqlType| sql_type.may_coerce_to(&wanted);
        // In a union, the branch that does not fit is the one to name.
        let copied = value.copied().find_map(|field| {
            Some((field, self.fields.hive_type(field).filter(|own| !fits(&SqlType::of_hive(own)))?.clone()))
        });
        let start = format_args!("its column {column} is stored as {stored}");
        if let Some((field, found)) = copied {
            self.refuse(&[&Value::copy_of(field)], |it| {
                format!("{start}, and {} is {found}", it.fields.subject(field))
            });
        } else if !fits(&value.sql_type) {
            self.refuse(&[value], |it| format!("{start}, and its query gives {}", it.described(value)));
        }
    }

    fn lineage(&mut self, name: &Name, value: &Value) -> ColumnLineage {
        self.read_whole(value);
        let whole = value.computed(Derivation::Copy);
        let mut sources: Vec<_> =
            whole.inputs.iter().map(|(field, how)| (self.fields.subject(*field).clone(), *how)).collect();
        sources.sort();
        ColumnLineage {
            name: name.to_lower(),
            sources,
            is_complete: !whole.is_incomplete,
            counts_rows: whole.counts_rows,
            formula: value.formula,
        }
    }
}

/// A column that the query gives no name is taken to have the stored one.
fn has_names_of(given: &Columns, stored: &[Element]) -> bool {
    let mut pairs = given.list().iter().zip(stored);
    given.is_listed()
        && given.list().len() == stored.len()
        && pairs.all(|(column, element)| column.name.as_ref().is_none_or(|name| *name == element.name))
}

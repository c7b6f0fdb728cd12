//! Functions that give rows: `UNNEST`, and Hive's `explode` and its kin.

use sqlparser::ast::FunctionArg;

use super::fields::Use;
use super::inside::{Part, Shape};
use super::resolver::Resolver;
use super::scope::{Columns, Scope};
use super::spelling::ordinal_of;
use super::sql_type::SqlType;
use super::value::{Column, Value};
use crate::core::base::name::Name;
use crate::core::lineage::query_lineage::Derivation;

/// Whether Hive and Spark give several rows for this function in a select list.
pub fn is_generator(function: &str) -> bool {
    let function = function.strip_suffix("_outer").unwrap_or(function);
    matches!(function, "explode" | "posexplode" | "inline" | "stack" | "json_tuple" | "parse_url_tuple")
}

pub struct TableCall<'a> {
    pub function: &'a str,
    pub arguments: &'a [FunctionArg],
    pub with_ordinality: bool,
    /// How many names the query gives the columns, if it gives any.
    pub width: Option<usize>,
}

impl Resolver<'_> {
    pub fn table_call(&mut self, call: &TableCall, scope: &Scope) -> Columns {
        let function = call.function.strip_suffix("_outer").unwrap_or(call.function);
        if function != "unnest" && !is_generator(function) {
            return self.unknown_columns(format!("it reads from the function `{}`", call.function));
        }
        let arguments = self.arguments(function, call.arguments, scope);
        let rows = arguments.first().and_then(|first| ordinal_of(first.expr?));
        let values: Vec<Value> = arguments.into_iter().map(|argument| argument.value).collect();
        let has_position = call.with_ordinality || function == "posexplode";
        let width = call.width.map(|width| width.saturating_sub(usize::from(has_position)));
        let mut columns = Columns::default();
        if function == "posexplode" {
            columns.push(Some(Name::new("pos")), Value::default());
        }
        let given = match (function, values.as_slice(), rows) {
            ("unnest", _, _) => self.unnest(&values, width),
            ("explode" | "posexplode", [collection], _) => self.explode(collection, width),
            ("inline", [array], _) => self.inline(array, width),
            ("stack", [_, cells @ ..], Some(rows @ 1..)) => stack(cells, rows),
            ("json_tuple" | "parse_url_tuple", [text, keys @ ..], _) => self.alike(text, keys.len()),
            _ => self.unknown_columns(format!("the columns of its `{function}` are unknown")),
        };
        columns.append(&given, &Default::default());
        if call.with_ordinality {
            columns.push(None, Value::constant(SqlType::BIGINT));
        }
        for column in columns.list() {
            self.fields.mark(column.value.inputs.keys(), Use::Whole);
        }
        columns
    }

    /// `count` columns that are each computed from all of `value`.
    fn alike(&mut self, value: &Value, count: usize) -> Columns {
        let value = value.computed(Derivation::Transform);
        (0..count).map(|_| Column { name: None, value: self.copy(&value) }).collect()
    }

    fn explode(&mut self, collection: &Value, width: Option<usize>) -> Columns {
        let parts: &[_] = match (self.shape(collection), width) {
            (Some(Shape::Map), _) | (None, Some(2)) => &[("key", Part::Keys), ("value", Part::Values)],
            (Some(_), _) | (None, Some(_)) => &[("col", Part::Items)],
            (None, None) => return self.of_unknown_type(collection, None),
        };
        let column =
            |&(name, part)| Column { name: Some(Name::new(name)), value: self.part(collection, part) };
        parts.iter().map(column).collect()
    }

    fn inline(&mut self, array: &Value, width: Option<usize>) -> Columns {
        let items = self.part(array, Part::Items);
        match self.shape(&items) {
            Some(Shape::Row(_)) => self.expanded(&items),
            _ => self.of_unknown_type(array, width),
        }
    }

    fn of_unknown_type(&mut self, collection: &Value, width: Option<usize>) -> Columns {
        self.read_whole(collection);
        match width {
            Some(width) => self.alike(collection, width),
            None if collection.is_incomplete => Columns::unknown(),
            None => self
                .unknown_columns("it unnests a value of unknown type without naming its columns".to_owned()),
        }
    }

    fn unnest(&mut self, collections: &[Value], width: Option<usize>) -> Columns {
        for collection in collections {
            if !collection.sql_type.is_open()
                && !matches!(collection.sql_type, SqlType::Array(_) | SqlType::Map(..))
            {
                self.refuse(&[collection], |it| format!("UNNEST does not take {}", it.described(collection)));
            }
        }
        // Trino gives a column for each member of an array's rows. Athena gives the row itself if there
        // is one name for it.
        let maps = collections.iter().filter(|value| self.shape(value) == Some(Shape::Map)).count();
        let keeps_rows = width == Some(collections.len() + maps);
        let mut parts: Vec<Option<Columns>> =
            collections.iter().map(|collection| self.unnest_one(collection, keeps_rows)).collect();
        let known: usize = parts.iter().flatten().map(|columns| columns.list().len()).sum();
        let is_one_unknown = parts.iter().filter(|part| part.is_none()).count() == 1;
        let rest = width.filter(|_| is_one_unknown).map(|width| width.saturating_sub(known));
        let mut columns = Columns::default();
        for (part, collection) in parts.iter_mut().zip(collections) {
            let part = part.take().unwrap_or_else(|| self.of_unknown_type(collection, rest));
            columns.append(&part, &Default::default());
        }
        columns
    }

    /// Returns `None` if the number of columns is unknown.
    fn unnest_one(&mut self, collection: &Value, keeps_rows: bool) -> Option<Columns> {
        let unnamed = |value| Column { name: None, value };
        if self.shape(collection) == Some(Shape::Map) {
            let parts = [Part::Keys, Part::Values].map(|part| self.part(collection, part));
            return Some(parts.into_iter().map(unnamed).collect());
        }
        if self.shape(collection).is_none() && !keeps_rows {
            return None;
        }
        let mut items = self.part(collection, Part::Items);
        match self.shape(&items) {
            Some(Shape::Row(_)) if !keeps_rows => return Some(self.expanded(&items)),
            // The name is that of the row in Athena, and of its only member in Trino.
            Some(Shape::Row(1)) => items = Value { has_unknown_type: true, ..items.typed(SqlType::Unknown) },
            None if !keeps_rows && collection.built.is_none() => return None,
            _ => {}
        }
        Some([unnamed(items)].into_iter().collect())
    }
}

/// `stack(2, a, b, c, d)` has the rows `a, b` and `c, d`.
fn stack(cells: &[Value], rows: usize) -> Columns {
    let width = cells.len().div_ceil(rows);
    let column = |place| Column {
        name: Some(Name::new(&format!("col{place}"))),
        value: Value::any_of(cells.iter().skip(place).step_by(width).cloned()),
    };
    (0..width).map(column).collect()
}

//! Resolves the names in a view's query against the catalog.
//!
//! `core::sql` parses the text. A `Resolver` then walks the tree once, and gives each expression a `Value` and
//! each relation its `Columns`. A wrong edge is worse than a missing one, so what is in doubt is unknown.

mod call;
mod expression;
mod fields;
mod from;
mod functions;
mod inside;
mod names;
mod notes;
mod output;
mod query;
mod resolver;
mod scope;
mod select;
mod signatures;
mod spelling;
mod sql_type;
#[cfg(test)]
mod tests;
mod typing;
mod unnest;
mod value;

use self::resolver::{InModel, Resolver, described_table, table_id};
use self::scope::Scope;
use super::query_lineage::{ColumnLineage, Fault, QueryLineage, Relations};
use crate::core::base::error::Result;
use crate::core::base::name::Name;
use crate::core::lineage::query_lineage::{Formula, Relation};
use crate::core::schema::dataset::Element;
use crate::core::schema::view_query::ViewQuery;
use crate::core::sql;
use crate::core::sql::Parsed;
use crate::core::sql::limits::TOO_COMPLEX;

/// `stored` are the columns that the view stores, if they are known. `catalog_names` are the team's own names for Glue.
/// `in_model` gives the model's name for a table that the query names. It fails only if `relations` does.
pub fn resolve(
    query: &ViewQuery,
    stored: Option<&[Element]>,
    relations: Relations<'_>,
    catalog_names: &[Name],
    in_model: InModel<'_>,
) -> Result<QueryLineage> {
    let stored = stored.filter(|stored| !stored.is_empty());
    let resolve =
        |parsed| resolve_parsed(&parsed, Resolver::new(query, relations, catalog_names, in_model), stored);
    let reason = match query.sql.as_deref().map(|sql| sql::parse(sql, query.dialect, resolve)) {
        Some(Ok(resolved)) => match resolved? {
            Some(lineage) => return Ok(lineage),
            None => TOO_COMPLEX.to_owned(),
        },
        Some(Err(reason)) => reason,
        None => "the catalog does not hold its SQL".to_owned(),
    };
    let mut lineage = unresolved(query, stored, reason, catalog_names, in_model);
    for id in query.listed_tables.iter().map(in_model) {
        if matches!(relations(&id)?, Relation::Absent) {
            lineage.faults.push(Fault::MissingTable(id));
        }
    }
    Ok(lineage)
}

/// Returns `None` if that takes too much work.
fn resolve_parsed(
    parsed: &Parsed,
    mut resolver: Resolver<'_>,
    stored: Option<&[Element]>,
) -> Result<Option<QueryLineage>> {
    let mut given = resolver.query(&parsed.query, &Scope::EMPTY);
    let mut starred = std::mem::take(&mut given.starred);
    let mut conditions = std::mem::take(&mut given.conditions);
    // Such as a `TABLESAMPLE`.
    conditions.extend((!parsed.left_out.is_empty()).then(|| Formula::of(&parsed.left_out)));
    if !resolver.is_trino() {
        // Other engines fix `*` when the view is created.
        starred.clear();
    }
    let given_types = (stored.is_none() && given.is_listed()).then(|| resolver.types_of(&given));
    let columns = resolver.output(given, stored);
    if let Some(error) = resolver.failure {
        return Err(error);
    }
    if resolver.is_exhausted() {
        return Ok(None);
    }
    let is_about_table = |fault: &Fault| matches!(fault, Fault::MissingTable(_));
    if parsed.travels_in_time && !resolver.faults.iter().all(is_about_table) {
        if let Some(notes) = &mut resolver.notes {
            let mut faults = resolver.faults.iter();
            notes.fault_places.retain(|_| faults.next().is_some_and(is_about_table));
        }
        resolver.faults.retain(is_about_table);
        resolver
            .explain("it reads an earlier version of a table, which may have had other columns".to_owned());
    }
    let Resolver { tables, fields, unknown, faults, names_a_relation_twice, notes, .. } = resolver;
    Ok(Some(QueryLineage {
        tables,
        reads: fields.reads(),
        starred,
        columns,
        given_types,
        unknown,
        faults,
        conditions,
        names_a_relation_twice,
        is_parsed: true,
        notes,
    }))
}

/// What is certain of a query that cannot be resolved at all: some of its tables.
fn unresolved(
    query: &ViewQuery,
    stored: Option<&[Element]>,
    reason: String,
    catalog_names: &[Name],
    in_model: InModel<'_>,
) -> QueryLineage {
    let names = query.sql.as_deref().map(|sql| sql::table_names(sql, query.dialect)).unwrap_or_default();
    let named = names.iter().filter_map(|name| table_id(query, name, catalog_names).ok());
    let named = named.map(|id| described_table(&id).unwrap_or(id));
    let column = |element: &Element| ColumnLineage {
        name: element.name.to_lower(),
        sources: Vec::new(),
        is_complete: false,
        counts_rows: false,
        formula: Formula::default(),
    };
    QueryLineage {
        tables: named.chain(query.listed_tables.iter().cloned()).map(|id| in_model(&id)).collect(),
        columns: stored.unwrap_or_default().iter().map(column).collect(),
        unknown: vec![reason],
        ..QueryLineage::default()
    }
}

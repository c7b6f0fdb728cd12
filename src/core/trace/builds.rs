//! The edges of a query that builds a table, also through the temporary tables that earlier queries made.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::past::{MadeTables, Past, Then};
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::lineage::query_lineage::{ColumnLineage, Derivation, Formula, QueryLineage, Relation};
use crate::core::lineage::recorded::{Edges, RecordedQuery};
use crate::core::model::source::Label;
use crate::core::schema::dataset::{Dataset, Element};
use crate::core::schema::table::{Table, TableFacts};
use crate::core::schema::view_query::ViewQuery;
use crate::core::sql::Dialect;
use crate::core::sql::statement::{Target, Targets, without_literals};

/// One query that writes.
pub struct Build<'a> {
    pub query: &'a ViewQuery,
    pub source: Option<&'a Label>,
    pub at: Time,
    /// Under the model's names.
    pub output: Option<&'a TableId>,
    pub columns: &'a Targets,
}

/// What earlier builds have made.
#[derive(Default)]
pub struct Workshop {
    pub made: MadeTables,
    /// The edges of those among them that are only steps on the way to another table.
    temporary: HashMap<TableId, Edges>,
}

/// A table with these columns, whose types are unknown.
fn table_with(id: &TableId, columns: &[ColumnLineage]) -> Arc<Table> {
    let elements = columns.iter().map(|it| Element { name: it.name.clone(), ..Element::default() });
    let elements = (!columns.is_empty()).then(|| elements.collect());
    Arc::new(Table::new(Dataset { id: id.clone(), elements, ..Dataset::default() }, TableFacts::default()))
}

impl Workshop {
    /// Lets later queries see the table's columns.
    pub fn make(&mut self, id: &TableId, edges: &Edges) {
        self.made.insert(id.clone(), table_with(id, &edges.columns));
    }

    /// Later queries that read the table get its edges in its place. `is_new` is false if rows were added to it.
    pub fn make_temporary(&mut self, id: &TableId, mut edges: Edges, is_new: bool) {
        if let Some(earlier) = self.temporary.remove(id).filter(|_| !is_new) {
            edges = merged(earlier, edges);
        }
        self.make(id, &edges);
        self.temporary.insert(id.clone(), edges);
    }

    pub fn take_temporary(&mut self, id: &TableId) -> Option<Edges> {
        self.made.remove(id);
        self.temporary.remove(id)
    }

    /// Also returns the temporary tables that the query read. The edges have no job's name yet.
    pub fn edges(&self, past: &Past<'_>, build: &Build<'_>) -> Result<(Edges, Vec<TableId>)> {
        let (then, lineage) =
            past.resolve(past.place_of(build.at), build.query, build.source, &self.made, true)?;
        let is_whole = lineage.is_parsed
            && lineage.unknown.is_empty()
            && lineage.faults.is_empty()
            && lineage.columns.iter().all(|column| column.is_complete);
        let mut edges = Edges {
            output: build.output.cloned(),
            opaque: if is_whole { Default::default() } else { lineage.tables.clone() },
            columns: self.landed(then, build, &lineage)?,
            queries: Vec::from_iter(self.recorded_query(then, build, &lineage)?),
            tables: lineage.tables,
            reads: lineage.reads,
            ..Edges::default()
        };
        let steps =
            Vec::from_iter(edges.tables.iter().filter(|id| self.temporary.contains_key(*id)).cloned());
        for step in &steps {
            substitute(&mut edges, step, &self.temporary[step]);
        }
        // An incremental build reads its own table, which brings nothing new into it.
        if let Some(output) = build.output {
            substitute(&mut edges, output, &Edges::default());
        }
        Ok((edges, steps))
    }

    /// The query's columns, under the names of the columns that they are written to.
    fn landed(
        &self,
        then: Then<'_>,
        build: &Build<'_>,
        lineage: &QueryLineage,
    ) -> Result<Vec<ColumnLineage>> {
        let Some(output) = build.output else { return Ok(Vec::new()) };
        let table = match (self.made.get(output), then.views.relation(output)?) {
            (Some(table), _) => table.clone(),
            (None, Relation::Present(table)) => table,
            (None, _) => Arc::default(),
        };
        let (stored, given) = (table.dataset.elements(), &lineage.columns);
        let at = |place: usize| stored.get(place).map(|element| element.name.to_lower());
        let names: Vec<Option<Name>> = match build.columns {
            Targets::NewTable(names) if !names.is_empty() => names.iter().cloned().map(Some).collect(),
            Targets::InOrder if !stored.is_empty() => (0..stored.len()).map(at).collect(),
            Targets::NewTable(_) | Targets::InOrder => given.iter().map(|it| Some(it.name.clone())).collect(),
            Targets::Each(targets) => targets
                .iter()
                .map(|target| match target {
                    Target::Named(name) => Some(name.clone()),
                    Target::Place(place) => at(*place),
                })
                .collect(),
        };
        // With a `*` whose columns are unknown, no place can be trusted.
        if names.len() != given.len() {
            return Ok(Vec::new());
        }
        let named = names.into_iter().zip(given).filter_map(|(name, column)| {
            Some(ColumnLineage { name: name?, formula: Formula::default(), ..column.clone() })
        });
        Ok(each_name_once(named))
    }

    /// Returns `None` if the query would be judged otherwise without its literals.
    fn recorded_query(
        &self,
        then: Then<'_>,
        build: &Build<'_>,
        lineage: &QueryLineage,
    ) -> Result<Option<RecordedQuery>> {
        let sql =
            build.query.sql.as_deref().filter(|_| lineage.is_parsed && build.query.dialect == Dialect::Trino);
        let Some(sql) = sql.and_then(without_literals) else { return Ok(None) };
        let bare = ViewQuery { sql: Some(sql.as_str().into()), default_catalog: None, ..build.query.clone() };
        let resolved = then.resolve(&bare, build.source, &self.made)?;
        let is_alike = resolved.is_parsed
            && resolved.tables == lineage.tables
            && resolved.faults.len() == lineage.faults.len();
        // A table that an earlier step has made may have columns that no snapshot shows yet.
        let reads_what_was_made = lineage.tables.iter().any(|id| self.made.contains_key(id));
        Ok(is_alike.then(|| RecordedQuery {
            sql: sql.into(),
            default_database: bare.default_database,
            was_failing: !lineage.faults.is_empty() || reads_what_was_made,
        }))
    }
}

pub(super) fn each_name_once(columns: impl IntoIterator<Item = ColumnLineage>) -> Vec<ColumnLineage> {
    let mut by_name = indexmap::IndexMap::<Name, ColumnLineage>::new();
    for column in columns {
        match by_name.get_mut(&column.name) {
            Some(known) => known.absorb(column),
            None => drop(by_name.insert(column.name.clone(), column)),
        }
    }
    by_name.into_values().collect()
}

fn merged(mut edges: Edges, other: Edges) -> Edges {
    edges.tables.extend(other.tables);
    edges.opaque.extend(other.opaque);
    edges.reads.extend(other.reads);
    edges.columns = each_name_once(edges.columns.into_iter().chain(other.columns));
    let new = Vec::from_iter(other.queries.into_iter().filter(|query| !edges.queries.contains(query)));
    edges.queries.extend(new);
    edges
}

/// Puts what `step` was built from in its place.
pub(super) fn substitute(edges: &mut Edges, step: &TableId, below: &Edges) {
    if !edges.tables.remove(step) {
        return;
    }
    let (table, is_unknown) = (Subject::of_table(step), edges.opaque.remove(step));
    edges.reads.retain(|read| !read.is_within(&table));
    let of_step: HashMap<_, _> = below.columns.iter().map(|column| (&column.name, column)).collect();
    for column in &mut edges.columns {
        let mut sources = BTreeMap::new();
        for (source, how) in std::mem::take(&mut column.sources) {
            let mut add = |source: Subject, how: Derivation| {
                let known = sources.entry(source).or_insert(how);
                *known = how.max(*known);
            };
            if !source.is_within(&table) {
                add(source, how);
                continue;
            }
            let found = source.column().and_then(|name| of_step.get(name));
            column.is_complete &= found.map_or(below.tables.is_empty(), |it| it.is_complete);
            for (origin, first) in found.iter().flat_map(|it| &it.sources) {
                let inner = if *first == Derivation::Copy { source.inner() } else { &[] };
                add(origin.descendant(inner), how.min(*first));
            }
        }
        column.sources = sources.into_iter().collect();
    }
    let opaque = if is_unknown { &below.tables } else { &below.opaque };
    let rest = Edges { columns: Vec::new(), opaque: opaque.clone(), ..below.clone() };
    *edges = merged(std::mem::take(edges), rest);
}

//! The formats of what `trace` records.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use chrono::TimeDelta;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::core::base::name::{Name, Text};
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::lineage::query_lineage::{ColumnLineage, Derivation, Formula};
use crate::core::lineage::recorded::{Edges, RecordedQuery};
use crate::core::lineage::usage::{QueryDay, QueryMark, ReadSet, UsageBatch, Workgroup};
use crate::core::model::source::Label;

/// `Restate` is shown as `transform`, and must be told from it here.
const DERIVATIONS: [(&str, Derivation); 5] = [
    ("count", Derivation::Count),
    ("hash", Derivation::Hash),
    ("transform", Derivation::Transform),
    ("restate", Derivation::Restate),
    ("copy", Derivation::Copy),
];

#[derive(Serialize, Deserialize)]
pub struct StoredRun {
    pub at: Time,
    /// The name of a file in `edges`.
    pub edges: String,
}

#[derive(Serialize, Deserialize)]
pub struct StoredEdges {
    job: Text,
    is_exposure: bool,
    project: Option<Text>,
    owner: Option<String>,
    output: Option<String>,
    tables: Vec<String>,
    opaque: Vec<String>,
    reads: Vec<String>,
    columns: Vec<StoredColumn>,
    queries: Vec<StoredQuery>,
}

#[derive(Serialize, Deserialize)]
struct StoredColumn {
    name: String,
    sources: BTreeMap<String, String>,
    is_complete: bool,
    counts_rows: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredQuery {
    sql: Text,
    database: Option<String>,
    was_failing: bool,
}

fn texts(items: &BTreeSet<impl ToString>) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

fn parsed<T: FromStr + Ord>(texts: &[String]) -> Option<BTreeSet<T>> {
    texts.iter().map(|text| text.parse().ok()).collect()
}

impl StoredEdges {
    pub fn of(edges: &Edges) -> Self {
        let word =
            |how: &Derivation| DERIVATIONS.iter().find(|(_, it)| it == how).map_or("", |it| it.0).to_owned();
        let column = |it: &ColumnLineage| StoredColumn {
            name: it.name.as_str().to_owned(),
            sources: it.sources.iter().map(|(source, how)| (source.to_string(), word(how))).collect(),
            is_complete: it.is_complete,
            counts_rows: it.counts_rows,
        };
        let query = |it: &RecordedQuery| StoredQuery {
            sql: it.sql.clone(),
            database: it.default_database.as_ref().map(|name| name.as_str().to_owned()),
            was_failing: it.was_failing,
        };
        Self {
            job: edges.job.clone(),
            is_exposure: edges.is_exposure,
            project: edges.project.clone(),
            owner: edges.owner.as_ref().map(Owner::to_string),
            output: edges.output.as_ref().map(ToString::to_string),
            tables: texts(&edges.tables),
            opaque: texts(&edges.opaque),
            reads: texts(&edges.reads),
            columns: edges.columns.iter().map(column).collect(),
            queries: edges.queries.iter().map(query).collect(),
        }
    }

    /// Returns `None` if a name cannot be read.
    pub fn into_edges(self) -> Option<Edges> {
        let source = |(source, word): (&String, &String)| {
            Some((source.parse().ok()?, DERIVATIONS.iter().find(|(it, _)| it == word)?.1))
        };
        let column = |it: &StoredColumn| {
            Some(ColumnLineage {
                name: Name::new(&it.name),
                sources: it
                    .sources
                    .iter()
                    .map(source)
                    .collect::<Option<BTreeMap<Subject, _>>>()?
                    .into_iter()
                    .collect(),
                is_complete: it.is_complete,
                counts_rows: it.counts_rows,
                formula: Formula::default(),
            })
        };
        let query = |it: StoredQuery| RecordedQuery {
            sql: it.sql,
            default_database: it.database.as_deref().map(Name::new),
            was_failing: it.was_failing,
        };
        Some(Edges {
            job: self.job,
            is_exposure: self.is_exposure,
            project: self.project,
            owner: self.owner.map(Owner::new),
            output: self.output.map(|id| id.parse()).transpose().ok()?,
            tables: parsed(&self.tables)?,
            opaque: parsed(&self.opaque)?,
            reads: parsed(&self.reads)?,
            columns: self.columns.iter().map(column).collect::<Option<_>>()?,
            queries: self.queries.into_iter().map(query).collect(),
        })
    }
}

/// It is written with postcard, in which a query takes four or five bytes. That format has no names of members, so
/// none may be added, moved or removed.
#[derive(Serialize, Deserialize)]
pub struct StoredUsage {
    subjects: Vec<String>,
    /// Places in `subjects`: what was read, and the tables of which more may have been.
    read_sets: Vec<[Vec<u32>; 2]>,
    days: Vec<StoredDay>,
}

#[derive(Serialize, Deserialize)]
struct StoredDay {
    workgroup: Text,
    source: Option<Text>,
    /// In seconds since 1970.
    first: i64,
    last: i64,
    /// For each query, how much its id is above that of the one before.
    id_steps: Vec<u32>,
    /// For each query, a place in `read_sets`.
    reads: Vec<u32>,
    /// The place of each query that failed, and how many seconds after `first` it did.
    failures: Vec<(u32, u32)>,
}

impl StoredUsage {
    pub fn of(batch: &UsageBatch) -> Self {
        let mut subjects = IndexSet::new();
        let mut place = |subject: Subject| subjects.insert_full(subject).0 as u32;
        let read_sets = batch.read_sets.iter().map(|it| {
            [
                it.subjects.iter().cloned().map(&mut place).collect(),
                it.opaque.iter().map(Subject::of_table).map(&mut place).collect(),
            ]
        });
        let read_sets = read_sets.collect();
        let day = |((_, workgroup), day): (&(_, Workgroup), &QueryDay)| {
            let ids = || day.queries.iter().map(|query| query.id);
            let failed =
                day.queries.iter().zip(0..).filter_map(|(query, place)| Some((place, query.failed_at?)));
            StoredDay {
                workgroup: workgroup.name.clone(),
                source: workgroup.source.as_ref().map(|label| label.0.clone()),
                first: day.first.timestamp(),
                last: day.last.timestamp(),
                id_steps: ids().zip([0].into_iter().chain(ids())).map(|(id, before)| id - before).collect(),
                reads: day.queries.iter().map(|query| query.reads).collect(),
                failures: failed.map(|(place, at)| (place, (at - day.first).num_seconds() as u32)).collect(),
            }
        };
        Self {
            subjects: subjects.iter().map(Subject::to_string).collect(),
            read_sets,
            days: batch.days.iter().map(day).collect(),
        }
    }

    /// Returns `None` if its parts do not fit together.
    pub fn into_batch(self) -> Option<UsageBatch> {
        let subjects: Vec<Subject> =
            self.subjects.iter().map(|text| text.parse().ok()).collect::<Option<_>>()?;
        let at = |place: &u32| subjects.get(*place as usize);
        let read_set = |[read, opaque]: &[Vec<u32>; 2]| {
            Some(ReadSet {
                subjects: read.iter().map(|place| at(place).cloned()).collect::<Option<_>>()?,
                opaque: opaque.iter().map(|place| at(place)?.table()).collect::<Option<_>>()?,
            })
        };
        let mut batch = UsageBatch {
            read_sets: self.read_sets.iter().map(read_set).collect::<Option<_>>()?,
            ..UsageBatch::default()
        };
        for day in self.days {
            let (first, last, mut id) =
                (Time::from_timestamp(day.first, 0)?, Time::from_timestamp(day.last, 0)?, 0_u32);
            let mut queries = Vec::with_capacity(day.reads.len());
            for (step, reads) in day.id_steps.into_iter().zip(day.reads) {
                id = id.checked_add(step)?;
                queries.push(QueryMark { id, reads, failed_at: None });
            }
            for (place, seconds) in day.failures {
                queries.get_mut(place as usize)?.failed_at =
                    first.checked_add_signed(TimeDelta::seconds(seconds.into()));
            }
            let workgroup = Workgroup { name: day.workgroup, source: day.source.map(Label) };
            batch.days.insert((first.date_naive(), workgroup), QueryDay { first, last, queries });
        }
        Some(batch)
    }
}

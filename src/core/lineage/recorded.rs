//! What `trace` has recorded: the runs of jobs with their edges, and the dashboards that read tables.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::query_lineage::{ColumnLineage, QueryLineage};
use super::usage::UsageLog;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::base::time::{Age, Time};
use crate::core::schema::table::{NoTables, TableSource};

/// What one run of a job read and wrote. An exposure is recorded as a job that writes nothing.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Edges {
    pub job: Text,
    pub is_exposure: bool,
    /// The dbt project. A newer manifest of it that lacks the job ends the job.
    pub project: Option<Text>,
    pub owner: Option<Owner>,
    pub output: Option<TableId>,
    pub tables: BTreeSet<TableId>,
    /// Those of `tables` of which any field may be read.
    pub opaque: BTreeSet<TableId>,
    pub reads: BTreeSet<Subject>,
    /// Empty where only the tables are known.
    pub columns: Vec<ColumnLineage>,
    pub queries: Vec<RecordedQuery>,
}

/// A job's query without its literals and comments, kept to tell whether it would still run.
#[derive(Debug, Clone, PartialEq)]
pub struct RecordedQuery {
    pub sql: Text,
    pub default_database: Option<Name>,
    /// It did not fit the snapshot of its time, which may merely have been older than the job.
    pub was_failing: bool,
}

impl Edges {
    /// Whether it may read `subject`, something inside it, or a struct around it.
    pub fn may_read(&self, subject: &Subject) -> bool {
        match subject.table() {
            None => self.tables.iter().any(|id| Some(&id.database) == subject.database()),
            Some(id) if subject.column().is_none() => self.tables.contains(&id),
            Some(id) => self.opaque.contains(&id) || self.reads.iter().any(|read| read.overlaps(subject)),
        }
    }

    pub fn lineage(&self) -> QueryLineage {
        QueryLineage {
            tables: self.tables.clone(),
            reads: self.reads.clone(),
            columns: self.columns.clone(),
            is_parsed: true,
            ..QueryLineage::default()
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct JobRun {
    pub at: Time,
    pub edges: Arc<Edges>,
}

/// A job as it stands at some time.
#[derive(Debug, Clone)]
pub struct Job {
    pub edges: Arc<Edges>,
    pub last_seen: Time,
    /// It has not been seen for `max_lineage_age`.
    pub is_stale: bool,
    /// The other edges that it had before, the newest first.
    pub earlier: Vec<Arc<Edges>>,
}

#[derive(Default)]
pub struct Traces {
    /// The runs of each job for one output, oldest first.
    histories: Vec<Vec<JobRun>>,
    /// Places in `histories`, by what any of the runs wrote or read.
    by_output: HashMap<TableId, Vec<usize>>,
    by_input: BTreeMap<TableId, BTreeSet<usize>>,
    /// When each dbt project was traced.
    manifests: HashMap<Text, BTreeSet<Time>>,
}

impl FromIterator<JobRun> for Traces {
    fn from_iter<I: IntoIterator<Item = JobRun>>(runs: I) -> Self {
        let (mut traces, mut by_job) = (Self::default(), BTreeMap::<_, Vec<_>>::new());
        for run in runs {
            if let Some(project) = &run.edges.project {
                traces.manifests.entry(project.clone()).or_default().insert(run.at);
            }
            let Edges { job, output, project, .. } = &*run.edges;
            by_job.entry((job.clone(), output.clone(), project.clone())).or_default().push(run);
        }
        for (place, ((_, output, _), mut runs)) in by_job.into_iter().enumerate() {
            runs.sort_by_key(|run| run.at);
            if let Some(output) = output {
                traces.by_output.entry(output).or_default().push(place);
            }
            for same in runs.chunk_by(|a, b| Arc::ptr_eq(&a.edges, &b.edges)) {
                for input in &same[0].edges.tables {
                    traces.by_input.entry(input.clone()).or_default().insert(place);
                }
            }
            traces.histories.push(runs);
        }
        traces
    }
}

impl Traces {
    pub fn runs(&self) -> impl Iterator<Item = &JobRun> {
        self.histories.iter().flatten()
    }

    /// Whether any job, and not only an exposure, had been seen by `now`.
    pub fn has_jobs(&self, now: Time) -> bool {
        self.histories.iter().flat_map(|runs| runs.first()).any(|run| run.at <= now && !run.edges.is_exposure)
    }

    /// Whether a job writes it at any time.
    pub fn is_written(&self, id: &TableId) -> bool {
        self.by_output.contains_key(id)
    }

    pub fn outputs(&self) -> impl Iterator<Item = &TableId> {
        self.by_output.keys()
    }

    pub fn inputs(&self) -> impl Iterator<Item = &TableId> {
        self.by_input.keys()
    }

    pub fn owners(&self) -> impl Iterator<Item = &Owner> {
        self.histories.iter().filter_map(|runs| runs.last()?.edges.owner.as_ref())
    }

    fn job(&self, place: usize, now: Time, max_age: Age) -> Option<Job> {
        let runs = &self.histories[place];
        let (last, before) = runs[..runs.partition_point(|run| run.at <= now)].split_last()?;
        let manifests = last.edges.project.as_ref().and_then(|project| self.manifests.get(project));
        if manifests.and_then(|times| times.range(..=now).next_back()) > Some(&last.at) {
            return None;
        }
        let mut earlier = Vec::from_iter(before.iter().rev().map(|run| run.edges.clone()));
        earlier.dedup_by(|a, b| Arc::ptr_eq(a, b));
        // `dbt parse`, and a run of other models, say nothing against the columns that are known already.
        let is_alike = |edges: &&Arc<Edges>| edges.tables == last.edges.tables;
        let with_columns = earlier.iter().take_while(is_alike).find(|edges| !edges.columns.is_empty());
        let edges = with_columns.filter(|_| last.edges.columns.is_empty()).unwrap_or(&last.edges).clone();
        earlier.retain(|other| !Arc::ptr_eq(other, &edges));
        Some(Job { edges, last_seen: last.at, is_stale: now - last.at > max_age.length(), earlier })
    }

    pub fn writers(&self, id: &TableId, now: Time, max_age: Age) -> Vec<Job> {
        self.by_output
            .get(id)
            .into_iter()
            .flatten()
            .filter_map(|place| self.job(*place, now, max_age))
            .collect()
    }

    pub fn readers(&self, id: &TableId, now: Time, max_age: Age) -> Vec<Job> {
        let jobs =
            self.by_input.get(id).into_iter().flatten().filter_map(|place| self.job(*place, now, max_age));
        jobs.filter(|job| job.edges.tables.contains(id)).collect()
    }

    /// When what is known of the table's writers next changes after `now`: by a run, a manifest or going stale.
    pub fn next_change(&self, id: &TableId, now: Time, max_age: Age) -> Option<Time> {
        let mut times = Vec::new();
        for runs in self.by_output.get(id)?.iter().map(|place| &self.histories[*place]) {
            let (past, future) = runs.split_at(runs.partition_point(|run| run.at <= now));
            times.extend(future.first().map(|run| run.at));
            let Some(last) = past.last() else { continue };
            times.extend(last.at.checked_add_signed(max_age.length() + chrono::TimeDelta::seconds(1)));
            let manifests = last.edges.project.as_ref().and_then(|project| self.manifests.get(project));
            times.extend(manifests.and_then(|all| all.range(now..).find(|at| **at > now)));
        }
        times.into_iter().filter(|at| *at > now).min()
    }
}

/// The catalog's tables, and what is recorded of the work on them.
pub trait TraceSource: TableSource {
    fn traces(&self) -> Result<Arc<Traces>> {
        Ok(Arc::default())
    }

    /// The queries of the last `length` of the history that is recorded up to `now`.
    fn usage(&self, _now: Time, _length: Age) -> Result<Option<Arc<UsageLog>>> {
        Ok(None)
    }
}

impl TraceSource for NoTables {}

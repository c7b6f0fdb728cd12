//! Athena's query history: what each query read, and what its writes built.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::BuildHasher;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::builds::{Build, Workshop};
use super::past::{MadeTables, Past, Then};
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::base::words::joined;
use crate::core::lineage::recorded::{Edges, JobRun};
use crate::core::lineage::usage::{QueryDay, QueryMark, ReadSet, UsageBatch, Workgroup};
use crate::core::model::policy::means_glue;
use crate::core::schema::series::dbt_base_name;
use crate::core::schema::view_query::ViewQuery;
use crate::core::sql::statement::{Statement, Targets, split, without_literals};

/// So many queries' texts are in memory at once.
const QUERIES_AT_ONCE: usize = 4096;

/// A query that has ended.
pub struct Execution {
    pub id: String,
    pub sql: String,
    pub catalog: Option<Name>,
    pub database: Option<Name>,
    pub workgroup: Workgroup,
    pub at: Time,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Outcome {
    Succeeded,
    Failed,
    Cancelled,
}

/// A statement that writes or renames, and where it ran.
struct Step {
    statement: Statement,
    context: ViewQuery,
    workgroup: Workgroup,
}

/// What is kept of one text, for all the queries that have it.
#[derive(Clone, Copy)]
struct Verdict {
    /// `None` if it reads no rows.
    reads: Option<u32>,
    is_resolved: bool,
    step: Option<u32>,
}

pub struct History<'a> {
    past: &'a Past<'a>,
    pending: Vec<Execution>,
    seen: HashSet<u64>,
    verdicts: HashMap<u64, Verdict>,
    read_sets: IndexSet<ReadSet>,
    usage: UsageBatch,
    /// By a digest that leaves out the literals, in which the runs of one job differ.
    steps: IndexMap<u64, Step>,
    ran: Vec<(Time, u32)>,
    pub queries: usize,
    pub unresolved: usize,
}

fn digest(parts: impl std::hash::Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(parts)
}

/// The checks that `export --format checks` writes are no readers.
fn is_own_check(sql: &str) -> bool {
    sql.contains("AS \"claim_id\"") && sql.contains("AS \"checked_at\"")
}

struct Analysis {
    reads: Option<ReadSet>,
    is_resolved: bool,
    step: Option<(u64, Step)>,
}

impl<'a> History<'a> {
    pub fn new(past: &'a Past<'a>) -> Self {
        let (pending, seen, verdicts, read_sets, usage, steps, ran) = Default::default();
        Self { past, pending, seen, verdicts, read_sets, usage, steps, ran, queries: 0, unresolved: 0 }
    }

    pub fn add(&mut self, execution: Execution) -> Result<()> {
        if !is_own_check(&execution.sql) && self.seen.insert(digest(&execution.id)) {
            self.pending.push(execution);
        }
        if self.pending.len() >= QUERIES_AT_ONCE { self.resolve_pending() } else { Ok(()) }
    }

    fn resolve_pending(&mut self) -> Result<()> {
        let (pending, past) = (std::mem::take(&mut self.pending), self.past);
        let key = |it: &Execution| {
            digest((&it.sql, &it.catalog, &it.database, &it.workgroup, it.outcome, past.place_of(it.at)))
        };
        let keys = pending.iter().map(key).collect_vec();
        let new = keys
            .iter()
            .zip(&pending)
            .filter(|(key, _)| !self.verdicts.contains_key(key))
            .unique_by(|(key, _)| **key);
        let analysed =
            new.collect_vec().into_par_iter().map(|(key, execution)| Ok((*key, analyse(past, execution)?)));
        for (key, Analysis { reads, is_resolved, step }) in analysed.collect::<Result<Vec<_>>>()? {
            let reads = reads.map(|reads| self.read_sets.insert_full(reads).0 as u32);
            let step = step.map(|(key, step)| {
                let entry = self.steps.entry(key);
                let place = entry.index() as u32;
                entry.or_insert(step);
                place
            });
            self.verdicts.insert(key, Verdict { reads, is_resolved, step });
        }
        for (key, Execution { id, workgroup, at, outcome, .. }) in keys.iter().zip(pending) {
            let verdict = self.verdicts[key];
            self.ran.extend(verdict.step.map(|step| (at, step)));
            let Some(reads) = verdict.reads else { continue };
            self.queries += 1;
            self.unresolved += usize::from(!verdict.is_resolved);
            let day = self.usage.days.entry((at.date_naive(), workgroup));
            let day = day.or_insert(QueryDay { first: at, last: at, queries: Vec::new() });
            (day.first, day.last) = (day.first.min(at), day.last.max(at));
            let failed_at = (outcome == Outcome::Failed).then_some(at);
            day.queries.push(QueryMark { id: crc32fast::hash(id.as_bytes()), reads, failed_at });
        }
        Ok(())
    }

    /// Resolves what is still pending, and so completes the counts.
    pub fn finish(&mut self) -> Result<(Vec<JobRun>, UsageBatch)> {
        self.resolve_pending()?;
        let mut usage = std::mem::take(&mut self.usage);
        // The most frequent get the shortest numbers, and the order of the inputs makes no difference.
        let uses = usage.days.values().flat_map(|day| &day.queries).counts_by(|query| query.reads);
        let sets = std::mem::take(&mut self.read_sets).into_iter().zip(0..);
        let sets =
            sets.sorted_by(|(a, of_a), (b, of_b)| uses.get(of_b).cmp(&uses.get(of_a)).then_with(|| a.cmp(b)));
        let (read_sets, places): (Vec<_>, Vec<u32>) = sets.unzip();
        let new_places: HashMap<u32, u32> = places.into_iter().zip(0..).collect();
        for day in usage.days.values_mut() {
            day.queries.iter_mut().for_each(|query| query.reads = new_places[&query.reads]);
            day.queries.sort_unstable();
        }
        Ok((self.job_runs()?, UsageBatch { read_sets, ..usage }))
    }

    fn job_runs(&mut self) -> Result<Vec<JobRun>> {
        // Athena lists the newest first, so of two steps in one second the later in the list came first.
        self.ran.reverse();
        self.ran.sort_by_key(|(at, _)| *at);
        let (mut jobs, past) = (Jobs::default(), self.past);
        for steps in self.ran.chunk_by(|a, b| a.0 == b.0) {
            // Within a second, a table is made before it is filled, and filled before it is renamed.
            let rank = |(_, place): &&(Time, u32)| match &self.steps[*place as usize].statement {
                Statement::Write(write) => usize::from(!matches!(write.columns, Targets::NewTable(_))),
                _ => 2,
            };
            for (at, place) in steps.iter().sorted_by_key(rank) {
                jobs.take(past, *at, *place, &self.steps[*place as usize])?;
            }
        }
        Ok(jobs.finish())
    }
}

fn analyse(past: &Past<'_>, execution: &Execution) -> Result<Analysis> {
    let context = ViewQuery {
        default_catalog: execution.catalog.clone(),
        default_database: Some(execution.database.clone().unwrap_or_else(|| Name::new("default"))),
        ..ViewQuery::default()
    };
    let (statement, has_worked) = (split(&execution.sql), execution.outcome == Outcome::Succeeded);
    let mut analysis = Analysis { reads: None, is_resolved: false, step: None };
    let sql = match &statement {
        Statement::Read(sql) => Some(sql),
        Statement::Write(write) => Some(&write.query),
        Statement::Unknown => return Ok(Analysis { reads: Some(ReadSet::default()), ..analysis }),
        Statement::ReadsNothing | Statement::Rename(..) => None,
    };
    if let Some(sql) = sql {
        let query = ViewQuery { sql: Some(sql.as_str().into()), ..context.clone() };
        let (place, source) = (past.place_of(execution.at), execution.workgroup.source.as_ref());
        let (then, mut lineage) = past.resolve(place, &query, source, &MadeTables::new(), has_worked)?;
        let is_whole = lineage.is_parsed && lineage.unknown.is_empty();
        analysis.is_resolved = is_whole && (lineage.faults.is_empty() || !has_worked);
        if !is_whole || !lineage.faults.is_empty() {
            // A query that fails over a dropped column is one of that column's readers.
            let missing = Vec::from_iter(lineage.faults.iter().flat_map(|fault| fault.subjects(&lineage)));
            let mut known = BTreeSet::new();
            let tables = lineage.tables.iter().map(Subject::of_table);
            for subject in std::mem::take(&mut lineage.reads).into_iter().chain(missing).chain(tables) {
                if then.knows(&subject)? {
                    known.insert(subject);
                }
            }
            lineage.tables.retain(|id| known.contains(&Subject::of_table(id)));
            lineage.reads = known;
        }
        let opaque = if analysis.is_resolved { BTreeSet::new() } else { lineage.tables.clone() };
        then.views.add_reads(&lineage, &opaque, analysis.reads.insert(ReadSet::default()))?;
    }
    if has_worked && matches!(statement, Statement::Write(_) | Statement::Rename(..)) {
        let key = digest((
            without_literals(&execution.sql),
            &execution.catalog,
            &execution.database,
            &execution.workgroup,
        ));
        analysis.step = Some((key, Step { statement, context, workgroup: execution.workgroup.clone() }));
    }
    Ok(analysis)
}

/// Follows the writes in the order in which they ran.
#[derive(Default)]
struct Jobs {
    workshop: Workshop,
    runs: Vec<JobRun>,
    /// The runs that wrote a table which no snapshot shows, and which no later query has read.
    unread: HashMap<TableId, JobRun>,
    /// By the step and its snapshot, for the steps that read no temporary table.
    known: HashMap<(u32, usize), Arc<Edges>>,
}

impl Step {
    /// Returns `None` for a table of another catalog.
    fn table(&self, name: &[Name], then: Then<'_>) -> Option<TableId> {
        let mut parts = name.iter().rev();
        let (table, database) = (parts.next()?, parts.next().or(self.context.default_database.as_ref())?);
        let catalog = parts.next().or(self.context.default_catalog.as_ref());
        let is_glue = catalog.is_none_or(|it| means_glue(it, &then.views.model.policy().catalog_names));
        is_glue.then(|| then.in_model(&TableId::new(database, table), self.workgroup.source.as_ref()))
    }

    /// A job is known by its workgroup and its table. Several `INSERT`s may feed one table, so those are told apart by
    /// what they read.
    fn named(&self, mut edges: Edges, output: Option<TableId>, adds_rows: bool) -> Arc<Edges> {
        let target = output.as_ref().map_or("unload".to_owned(), TableId::to_string);
        let inputs = if adds_rows { format!(" from {}", joined(&edges.tables)) } else { String::new() };
        edges.job = Text::from(format!("athena/{}/{target}{inputs}", self.workgroup.name));
        Arc::new(Edges { output, ..edges })
    }
}

impl Jobs {
    fn take(&mut self, past: &Past<'_>, at: Time, place: u32, step: &Step) -> Result<()> {
        let (then, newest) = (past.then(past.place_of(at))?, past.newest()?);
        if let Some(edges) = self.known.get(&(place, past.place_of(at))) {
            self.runs.push(JobRun { at, edges: edges.clone() });
            return Ok(());
        }
        let (edges, output, is_new, steps) = match &step.statement {
            Statement::Write(write) => {
                let output = step.table(&write.target, then);
                let query = &ViewQuery { sql: Some(write.query.as_str().into()), ..step.context.clone() };
                let source = step.workgroup.source.as_ref();
                let build = Build { query, source, at, output: output.as_ref(), columns: &write.columns };
                let (edges, steps) = self.workshop.edges(past, &build)?;
                (edges, output, matches!(write.columns, Targets::NewTable(_)), steps)
            }
            Statement::Rename(from, to) => {
                let Some(from) = step.table(from, then) else { return Ok(()) };
                let Some(edges) = self.workshop.take_temporary(&from) else { return Ok(()) };
                (edges, step.table(to, then), true, vec![from])
            }
            _ => return Ok(()),
        };
        self.unread.retain(|id, _| !steps.contains(id));
        let is_lasting = |id: &TableId| {
            newest.views.model.index().has(id)
                || (dbt_base_name(&id.table).is_none()
                    && [then, newest].iter().any(|it| it.views.catalog.content(id).is_some()))
        };
        match output {
            _ if edges.tables.is_empty() => {}
            Some(id) if !is_lasting(&id) => {
                self.workshop.make_temporary(&id, edges.clone(), is_new);
                // dbt may swap its table into place through Glue, which leaves no query behind.
                let base = dbt_base_name(&id.table).map(|name| TableId::new(&id.database, &name));
                let named = step.named(edges, Some(base.unwrap_or_else(|| id.clone())), false);
                self.unread.insert(id, JobRun { at, edges: named });
            }
            output => {
                let adds_rows = output.is_none() || (!is_new && steps.is_empty());
                let edges = step.named(edges, output, adds_rows);
                if steps.is_empty() {
                    self.known.insert((place, past.place_of(at)), edges.clone());
                }
                self.runs.push(JobRun { at, edges });
            }
        }
        Ok(())
    }

    /// Of a job's runs that are alike, the first and the last of each day are kept.
    fn finish(mut self) -> Vec<JobRun> {
        self.runs.extend(self.unread.into_values());
        self.runs.sort_by(|a, b| (&a.edges.job, a.at).cmp(&(&b.edges.job, b.at)));
        let are_alike = |a: &JobRun, b: &JobRun| {
            a.at.date_naive() == b.at.date_naive() && (Arc::ptr_eq(&a.edges, &b.edges) || a.edges == b.edges)
        };
        self.runs
            .chunk_by(are_alike)
            .flat_map(|runs| [&runs[0], &runs[runs.len() - 1]])
            .dedup()
            .cloned()
            .collect()
    }
}

//! Tables that jobs build, as nodes of the same graph as views.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use itertools::Itertools;

use super::query_lineage::{ColumnLineage, Derivation, Fault, Formula, QueryLineage, Relation};
use super::recorded::{Job, Traces};
use super::usage::ReadSet;
use super::views::{Link, View, Views, locked};
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::catalog::Presence;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::view_query::ViewQuery;
use crate::core::sql::Dialect;

/// A personal field of which a job gives out more than it once did.
pub struct RemovedMask {
    pub job: Text,
    pub column: Subject,
    pub personal_field: Subject,
    /// How the job gave it out before, if at all.
    pub before: Option<Derivation>,
}

/// All that the rules need to know of a table that jobs build, or that its type says is derived.
pub struct BuiltState {
    pub node: Arc<View>,
    /// Each job whose SQL is certain to fail, and why.
    pub faults: Vec<(Text, Vec<Fault>)>,
    /// The tables and fields that those are about.
    pub fault_subjects: Vec<Subject>,
    pub removed_masks: Vec<RemovedMask>,
    /// Each `derived_from` that names nothing, with what it is written on.
    pub missing_sources: Vec<(Subject, Subject)>,
}

/// Adds one more way in which a column is written.
fn add_column(columns: &mut BTreeMap<Name, ColumnLineage>, column: &ColumnLineage) {
    match columns.get_mut(&column.name) {
        Some(known) => known.absorb(column.clone()),
        None => drop(columns.insert(column.name.clone(), column.clone())),
    }
}

impl Views<'_> {
    pub fn traces(&self) -> Result<Arc<Traces>> {
        self.tables.traces()
    }

    /// The view of that name, or else the table as its jobs and its `derived_from` build it.
    pub fn node(&self, id: &TableId) -> Result<Option<Arc<View>>> {
        match self.get(id)? {
            Some(view) => Ok(Some(view)),
            None => self.built(id),
        }
    }

    /// The edges that lead to `subject` through views and jobs, the nearest first.
    pub fn upstream(&self, subject: &Subject) -> Result<Vec<Link>> {
        let (mut due, mut found) = (VecDeque::from([subject.clone()]), Vec::new());
        let (mut seen, mut edges) = (BTreeSet::new(), BTreeMap::new());
        while let Some(next) = due.pop_front() {
            let Some(id) = next.table().filter(|_| seen.insert(next.clone())) else { continue };
            if !edges.contains_key(&id) {
                let links = self.node(&id)?.map(|node| node.links()).unwrap_or_default();
                edges.insert(
                    id.clone(),
                    links
                        .into_iter()
                        .into_group_map_by(|link| link.to.column().cloned())
                        .into_iter()
                        .collect::<BTreeMap<_, _>>(),
                );
            }
            let Some(by_column) = edges.get_mut(&id) else { continue };
            let links = match next.column() {
                Some(column) => by_column.remove(&Some(column.clone())).unwrap_or_default(),
                None => std::mem::take(by_column).into_values().flatten().collect(),
            };
            due.extend(links.iter().map(|link| link.from.clone()));
            found.extend(links);
        }
        Ok(found)
    }

    /// Whether a job may write the table, or its type has `derived_from`. It is quick to say no.
    pub fn may_be_built(&self, id: &TableId) -> Result<bool> {
        Ok(self.model.index().is_derived(id) || self.traces()?.is_written(id))
    }

    /// Returns `None` for a view, and for a table that nothing is known to build.
    pub fn built(&self, id: &TableId) -> Result<Option<Arc<View>>> {
        if !self.may_be_built(id)? {
            return Ok(None);
        }
        if let Some(known) = locked(&self.cache.built).get(id) {
            return Ok(known.clone());
        }
        let built = self.build(id)?.map(Arc::new);
        if let Some(node) = &built {
            locked(&self.cache.dependencies)
                .extend(node.lineage.tables.iter().map(|it| (id.clone(), it.clone())));
        }
        Ok(locked(&self.cache.built).entry(id.clone()).or_insert(built).clone())
    }

    fn build(&self, id: &TableId) -> Result<Option<View>> {
        let (traces, max_age) = (self.traces()?, self.model.policy().max_lineage_age);
        let mut jobs = traces.writers(id, self.now, max_age);
        let table = match self.relation(id)? {
            Relation::Present(table) if table.is_view_or_link() => return Ok(None),
            Relation::Present(table) => table,
            _ => Arc::default(),
        };
        // A table that was dropped since stays in the graph only as a step between two jobs.
        if self.catalog.presence(id) == Presence::Absent && traces.readers(id, self.now, max_age).is_empty() {
            jobs.retain(|job| self.catalog.last_seen(id).is_none_or(|seen| seen.at <= job.last_seen));
        }
        let (mut lineage, mut columns, mut opaque) =
            (QueryLineage::default(), BTreeMap::new(), BTreeSet::new());
        for Job { edges, .. } in &jobs {
            lineage.tables.extend(edges.tables.iter().cloned());
            lineage.reads.extend(edges.reads.iter().cloned());
            opaque.extend(edges.opaque.iter().cloned());
            edges.columns.iter().for_each(|column| add_column(&mut columns, column));
        }
        let governed = if self.model.index().is_derived(id) { self.model.read(id)? } else { None };
        for (subject, source) in governed.iter().flat_map(|it| it.dataset.derivations()) {
            let Some(input) = source.table().filter(|input| input != id) else { continue };
            lineage.tables.insert(input.clone());
            let Some(name) = subject.column().filter(|_| source.column().is_some()) else {
                opaque.insert(input);
                continue;
            };
            lineage.reads.insert(source.clone());
            let is_known = |column: &ColumnLineage| column.sources.iter().any(|(known, _)| known == source);
            if !columns.get(name).is_some_and(is_known) {
                let sources = vec![(source.clone(), Derivation::Transform)];
                let (name, formula) = (name.to_lower(), Formula::default());
                add_column(
                    &mut columns,
                    &ColumnLineage { name, sources, is_complete: true, counts_rows: false, formula },
                );
            }
        }
        if jobs.is_empty() && lineage.tables.is_empty() {
            return Ok(None);
        }
        let place = |column: &ColumnLineage| table.dataset.elements.as_ref()?.place_of(&column.name);
        lineage.columns = columns.into_values().collect();
        lineage.columns.sort_by_cached_key(|column| place(column).unwrap_or(usize::MAX));
        lineage.is_parsed = true;
        Ok(Some(View { id: id.clone(), dialect: Dialect::Other, table, lineage, opaque, jobs: Some(jobs) }))
    }

    /// The jobs and exposures that read the table and write none of the lake's.
    pub fn consumers(&self, id: &TableId) -> Result<Vec<Job>> {
        let mut jobs = self.traces()?.readers(id, self.now, self.model.policy().max_lineage_age);
        jobs.retain(|job| job.edges.output.is_none());
        Ok(jobs)
    }

    /// The tables that are built from this one.
    pub fn built_from(&self, id: &TableId) -> Result<Vec<Arc<View>>> {
        let jobs = self.traces()?.readers(id, self.now, self.model.policy().max_lineage_age);
        let outputs = jobs.iter().filter_map(|job| job.edges.output.as_ref());
        let outputs = BTreeSet::from_iter(outputs.chain(self.model.index().derived_from(id)));
        outputs.into_iter().filter_map(|output| self.built(output).transpose()).collect()
    }

    pub fn all_built(&self) -> Result<Vec<Arc<View>>> {
        let traces = self.traces()?;
        let ids = BTreeSet::from_iter(traces.outputs().chain(self.model.index().derived()));
        ids.into_iter().filter_map(|id| self.built(id).transpose()).collect()
    }

    /// Adds what `lineage` reads, and all that lies under the views among that. `opaque` are the tables of which it may
    /// read more.
    pub fn add_reads(
        &self,
        lineage: &QueryLineage,
        opaque: &BTreeSet<TableId>,
        reads: &mut ReadSet,
    ) -> Result<()> {
        reads.opaque.extend(opaque.iter().cloned());
        reads.subjects.extend(lineage.reads.iter().cloned());
        let (mut due, mut seen) = (Vec::from_iter(lineage.tables.iter().cloned()), lineage.tables.clone());
        while let Some(id) = due.pop() {
            reads.subjects.insert(Subject::of_table(&id));
            let Some(view) = self.get(&id)? else { continue };
            if view.is_link() {
                // A link reads nothing by itself.
                for target in &view.lineage.tables {
                    let (from, to) = (view.subject(), Subject::of_table(target));
                    let within = reads.subjects.range(&from..).take_while(|it| it.is_within(&from));
                    let moved = Vec::from_iter(within.filter_map(|it| it.moved(&from, &to)));
                    reads.subjects.extend(moved);
                    reads.opaque.extend(reads.opaque.contains(&id).then(|| target.clone()));
                }
            } else {
                reads.subjects.extend(view.lineage.reads.iter().cloned());
                reads
                    .opaque
                    .extend(view.lineage.tables.iter().filter(|_| !view.lineage.unknown.is_empty()).cloned());
            }
            due.extend(view.lineage.tables.iter().filter(|it| seen.insert((*it).clone())).cloned());
        }
        Ok(())
    }

    /// When the table's jobs next change, though no table and no type does.
    pub fn next_job_change(&self, id: &TableId) -> Result<Option<Time>> {
        Ok(self.traces()?.next_change(id, self.now, self.model.policy().max_lineage_age))
    }

    /// `governed` is the table's type.
    pub fn built_state(&self, id: &TableId, governed: Option<&Dataset>) -> Result<Option<BuiltState>> {
        let mut missing_sources = Vec::new();
        for (subject, source) in governed.into_iter().flat_map(Dataset::derivations) {
            if !self.exists(source)? {
                missing_sources.push((subject, source.clone()));
            }
        }
        let node = match self.built(id)? {
            Some(node) => node,
            None if missing_sources.is_empty() => return Ok(None),
            None => Arc::new(View::empty(id)),
        };
        let (faults, fault_subjects, removed_masks) = Default::default();
        let mut state =
            BuiltState { node: node.clone(), faults, fault_subjects, removed_masks, missing_sources };
        for job in node.jobs.iter().flatten() {
            // A job that has gone silent has probably been retired.
            if !job.is_stale {
                self.add_faults(id, job, &mut state)?;
            }
            state.removed_masks.extend(self.removed_masks(id, job, governed)?);
        }
        Ok(Some(state))
    }

    /// Whether the catalog has it or, where the catalog cannot say, the model.
    fn exists(&self, subject: &Subject) -> Result<bool> {
        let Some(id) = subject.table() else { return Ok(false) };
        let governed = self.model.read(&id)?;
        let is_planned = |it: &Dataset| it.planned_until(subject, self.now.date_naive()).is_some();
        Ok(match self.relation(&id)? {
            _ if governed.as_ref().is_some_and(|it| is_planned(&it.dataset)) => true,
            Relation::Present(table) => table.dataset.elements.is_none() || table.dataset.has(subject),
            Relation::Unseen => match governed {
                Some(governed) => governed.dataset.has(subject),
                // With no catalog at all, as in `check`, the table may simply have no type.
                None => {
                    self.catalog.databases.is_empty() || self.catalog.databases.contains_key(&id.database)
                }
            },
            Relation::Absent | Relation::LinkToAbsent(_) => false,
        })
    }

    fn add_faults(&self, id: &TableId, job: &Job, state: &mut BuiltState) -> Result<()> {
        let mut faults = Vec::new();
        for recorded in &job.edges.queries {
            let query = ViewQuery {
                sql: Some(recorded.sql.clone()),
                default_database: recorded.default_database.clone(),
                ..ViewQuery::default()
            };
            let lineage = self.resolve(id, &query, None)?;
            for fault in &lineage.faults {
                let subjects = fault.subjects(&lineage);
                let tables = BTreeSet::from_iter(subjects.iter().filter_map(Subject::table));
                let is_seen_since =
                    |id| self.catalog.last_seen(id).is_some_and(|seen| seen.at >= job.last_seen);
                // A step may read a temporary table, which no snapshot has.
                let is_certain = !tables.is_empty()
                    && tables.is_subset(&job.edges.tables)
                    && (!recorded.was_failing || tables.iter().all(is_seen_since))
                    && self.lasting_doubt(fault, &lineage, &tables)?.is_none();
                if is_certain && !faults.contains(fault) {
                    faults.push(fault.clone());
                    state.fault_subjects.extend(subjects);
                }
            }
        }
        state.faults.extend((!faults.is_empty()).then(|| (job.edges.job.clone(), faults)));
        Ok(())
    }

    /// Every earlier run is compared, so that a second run without the mask does not end the finding.
    fn removed_masks(&self, id: &TableId, job: &Job, governed: Option<&Dataset>) -> Result<Vec<RemovedMask>> {
        let mut found = BTreeMap::new();
        let earlier = job.earlier.iter().filter(|edges| !edges.columns.is_empty());
        for old in earlier {
            for unmasking in self.unmasked_between(&old.lineage(), &job.edges.lineage(), id)? {
                let column = job.edges.columns.iter().find(|it| Some(&it.name) == unmasking.column.column());
                let direct =
                    Vec::from_iter(column.iter().flat_map(|it| &it.sources).map(|(source, _)| source));
                let is_accepted =
                    governed.and_then(|it| it.meaning_at(&unmasking.column)).is_some_and(|claims| {
                        claims.derived_from.iter().any(|named| {
                            named.column().is_some()
                                && (unmasking.personal_field.is_within(named) || direct == [named])
                        })
                    });
                if !is_accepted {
                    found
                        .entry((unmasking.column.clone(), unmasking.personal_field.clone()))
                        .or_insert(unmasking.before);
                }
            }
        }
        let mask = |((column, personal_field), before)| RemovedMask {
            job: job.edges.job.clone(),
            column,
            personal_field,
            before,
        };
        Ok(found.into_iter().map(mask).collect())
    }
}

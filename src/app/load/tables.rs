//! Joins the store's bytes to the Glue reader.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use crate::core::base::error::{Error, Result};
use crate::core::base::memo;
use crate::core::base::memo::Memo;
use crate::core::base::name::{Name, ObjectId, TableId};
use crate::core::base::time::{Age, Time};
use crate::core::catalog::diff::SnapshotSource;
use crate::core::estate::environment::table_in_model;
use crate::core::estate::naming::Naming;
use crate::core::lineage::recorded::{JobRun, TraceSource, Traces};
use crate::core::lineage::usage::UsageLog;
use crate::core::model::environment::Environment;
use crate::core::proof::record::{EvidenceSource, TableEvidence, TableVersion};
use crate::core::schema::diff::Change;
use crate::core::schema::table::{ParameterLists, Table, TableSource};
use crate::glue;
use crate::store::{Blobs, CatalogBranch, EvidenceBranch, EvidenceIndex, Repo, Section, Timeline};

/// Ends the message of each snapshot whose import marked the Iceberg tables that lack a `metadata_location`.
pub const MARKS_TRAILER: &str = "Purport-Marks: missing-metadata-location";
/// Follows it, since the release in which the serde's settings among a table's parameters began to count.
pub const SETTINGS_TRAILER: &str = "Purport-Marks: settings-among-parameters";

pub struct Tables<'r> {
    pub blobs: Blobs<'r>,
    /// For a question about the past. Later evidence stays out of it even where `--now` sets the clock.
    pub evidence_until: Option<Time>,
    repo: Option<&'r Repo>,
    branch: &'r str,
    naming: Naming<'r>,
    catalog_names: &'r [Name],
    /// A view is asked for as a table, as a reader of others and as their input.
    views: RwLock<foldhash::HashMap<ObjectId, Arc<Table>>>,
    timeline: OnceLock<Result<Timeline<'r>>>,
    /// Of the tables of the databases that were asked about.
    versions: Mutex<HashMap<Name, HashMap<Name, Vec<TableVersion>>>>,
    evidence: OnceLock<Result<EvidenceIndex<'r>>>,
    traces: OnceLock<Result<Arc<Traces>>>,
    /// The last that was asked for, with its time.
    usage: Mutex<Option<(Time, Option<Arc<UsageLog>>)>>,
    /// Only where the same tables are judged many times.
    remembered: Option<Mutex<HashMap<TableId, Arc<TableEvidence>>>>,
}

impl SnapshotSource for Tables<'_> {
    fn unchecked_changes(
        &self,
        id: &TableId,
        [old, new]: [ObjectId; 2],
        changes: &[Change],
        lists: &ParameterLists,
    ) -> Result<Vec<Change>> {
        Ok(glue::unchecked_changes(id, [&self.blobs.read(old)?, &self.blobs.read(new)?], changes, lists))
    }

    fn marks_metadata_location(&self, snapshot: ObjectId) -> Result<bool> {
        Ok(self.has_trailer(snapshot, MARKS_TRAILER)? == Some(true))
    }
}

impl TableSource for Tables<'_> {
    fn read(&self, id: &TableId, content: ObjectId, lists: &ParameterLists) -> Result<Arc<Table>> {
        if let Some(view) = self.known_view(id, content) {
            return Ok(view);
        }
        let table = glue::read_table(id, &self.blobs.read(content)?, lists).ok_or_else(|| {
            Error::new(format!("the snapshot's file for {id} is not a JSON object"))
                .next("the catalog branch was edited by hand; import the database again")
        });
        let table = Arc::new(match self.naming.environment {
            Some(environment) => table_in_model(environment, self.catalog_names, table?)?,
            None => table?,
        });
        if table.facts.view.is_some() {
            self.views.write().unwrap_or_else(PoisonError::into_inner).insert(content, table.clone());
        }
        Ok(table)
    }

    fn read_view(
        &self,
        id: &TableId,
        content: ObjectId,
        lists: &ParameterLists,
    ) -> Result<Option<Arc<Table>>> {
        let may_be_view =
            || Ok(self.known_view(id, content).is_some() || glue::may_be_view(&self.blobs.read(content)?));
        if !memo::remembered(self.memo(Section::Views), &content, may_be_view)? {
            return Ok(None);
        }
        Ok(Some(self.read(id, content, lists)?).filter(|table| table.is_view_or_link()))
    }

    fn last_change(&self, id: &TableId, time: Time) -> Result<Option<Time>> {
        Ok(self.versions(id)?.iter().map(|version| version.at).rfind(|at| *at <= time))
    }
}

impl TraceSource for Tables<'_> {
    fn traces(&self) -> Result<Arc<Traces>> {
        let read = || {
            let traces = self.evidence_index()?.map(|index| index.traces(self.evidence_until)).transpose()?;
            Ok(Arc::new(traces.unwrap_or_default()))
        };
        self.traces.get_or_init(read).clone()
    }

    fn usage(&self, now: Time, length: Age) -> Result<Option<Arc<UsageLog>>> {
        let Some(index) = self.evidence_index()? else { return Ok(None) };
        let now = self.evidence_until.map_or(now, |until| until.min(now));
        let mut known = self.usage.lock().unwrap_or_else(PoisonError::into_inner);
        if known.as_ref().is_none_or(|(at, _)| *at != now) {
            *known = Some((now, UsageLog::new(&index.usage(now, length)?, now, length).map(Arc::new)));
        }
        Ok(known.as_ref().and_then(|(_, log)| log.clone()))
    }
}

impl EvidenceSource for Tables<'_> {
    fn evidence(&self, id: &TableId) -> Result<Option<Arc<TableEvidence>>> {
        let remembered =
            || self.remembered.as_ref().map(|it| it.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(known) = remembered().and_then(|it| it.get(id).cloned()) {
            return Ok(Some(known));
        }
        let Some(index) = self.evidence_index()? else { return Ok(None) };
        let found = index.of_table(id, self.evidence_until)?.map(Arc::new);
        if let Some((found, mut remembered)) = found.as_ref().zip(remembered()) {
            remembered.insert(id.clone(), found.clone());
        }
        Ok(found)
    }

    fn has_evidence(&self, id: &TableId) -> Result<bool> {
        Ok(self.evidence_index()?.is_some_and(|index| index.has(id)))
    }

    fn verdicts(&self) -> Option<&Memo> {
        self.memo(Section::Verdicts)
    }

    fn environment(&self) -> Option<&Environment> {
        self.naming.environment
    }

    fn versions(&self, id: &TableId) -> Result<Vec<TableVersion>> {
        let Some(repo) = self.repo else { return Ok(Vec::new()) };
        let mut databases = self.versions.lock().unwrap_or_else(PoisonError::into_inner);
        if !databases.contains_key(&id.database) {
            let timeline = self
                .timeline
                .get_or_init(|| CatalogBranch::open(repo, self.branch)?.with_naming(self.naming).timeline());
            databases.insert(
                id.database.clone(),
                timeline.as_ref().map_err(Clone::clone)?.versions_in(&id.database)?,
            );
        }
        Ok(databases[&id.database].get(&id.table).cloned().unwrap_or_default())
    }

    fn is_of_older_release(&self, version: &TableVersion) -> Result<bool> {
        let Some(snapshot) = version.commit else { return Ok(false) };
        Ok(self.has_trailer(snapshot, SETTINGS_TRAILER)? == Some(false))
    }
}

impl<'r> Tables<'r> {
    pub fn new(
        repo: Option<&'r Repo>,
        branch: &'r str,
        naming: Naming<'r>,
        catalog_names: &'r [Name],
    ) -> Self {
        Self {
            blobs: Blobs::new(repo),
            repo,
            branch,
            naming,
            catalog_names,
            views: RwLock::default(),
            timeline: OnceLock::new(),
            versions: Mutex::default(),
            evidence: OnceLock::new(),
            traces: OnceLock::new(),
            usage: Mutex::default(),
            remembered: None,
            evidence_until: None,
        }
    }

    /// Returns `None` if the commit is not there, as in a shallow clone.
    fn has_trailer(&self, snapshot: ObjectId, trailer: &str) -> Result<Option<bool>> {
        let Some(repo) = self.repo else { return Ok(None) };
        let commit = repo.resolve(&snapshot.to_string())?.map(|id| repo.commit(id)).transpose()?;
        Ok(commit.map(|commit| commit.message.lines().any(|line| line == trailer)))
    }

    fn known_view(&self, id: &TableId, content: ObjectId) -> Option<Arc<Table>> {
        let views = self.views.read().unwrap_or_else(PoisonError::into_inner);
        views.get(&content).filter(|view| view.dataset.id == *id).cloned()
    }

    fn memo(&self, section: Section) -> Option<&'r Memo> {
        Some(self.repo?.derived_index()?.section(section))
    }

    /// Answers from now on as if these were recorded too.
    pub fn add_planned_runs(&mut self, runs: Vec<JobRun>) -> Result<()> {
        let all = self.traces()?.runs().cloned().chain(runs).collect();
        self.traces = OnceLock::from(Ok(Arc::new(all)));
        Ok(())
    }

    pub fn remembering_evidence(self) -> Self {
        Self { remembered: Some(Mutex::default()), ..self }
    }

    /// Returns `None` outside a repository.
    pub fn evidence_index(&self) -> Result<Option<&EvidenceIndex<'r>>> {
        let read = |repo| {
            self.evidence
                .get_or_init(|| EvidenceIndex::read(EvidenceBranch::beside(repo, self.branch)))
                .as_ref()
        };
        self.repo.map(read).transpose().map_err(Clone::clone)
    }
}

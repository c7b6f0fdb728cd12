//! Evidence as it is stored: runs of a test, and surveys of a table's partitions.
//!
//! The names of the serialised fields are the stored format. Renaming one would break existing repositories.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::claim::{Claim, Test};
use super::condition::stored_condition;
use super::partitions::Survey;
use crate::core::base::error::Result;
use crate::core::base::keywords::keywords;
use crate::core::base::memo::Memo;
use crate::core::base::name::{Name, ObjectId, TableId, Text};
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::lineage::recorded::TraceSource;
use crate::core::model::environment::Environment;
use crate::core::schema::table::NoTables;

keywords! {
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Source {
        /// The catalog itself declares it, so no record is needed.
        Snapshot = "snapshot",
        Partitions = "partitions",
        Dbt = "dbt",
        Query = "query",
    }
}

/// The rows that a run looked at.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    Whole,
    /// As `stored_condition` gives it.
    Where(Text),
    SomePartitions,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Run {
    pub at: Time,
    /// This comes before the other fields so that, of runs at one time, violations sort last.
    pub violations: u64,
    pub source: Source,
    pub extent: Extent,
    pub subject: Text,
    pub test: Test,
    pub claim_id: Text,
    /// Rows or partitions. dbt does not count them.
    pub rows: Option<u64>,
    /// The allowed values or the key's columns, by which a run can refute a stricter claim than its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terms: Option<BTreeSet<String>>,
    /// The time that the result gave, where that was a little ahead of our clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stated_at: Option<Time>,
    #[serde(skip)]
    pub commit: Option<ObjectId>,
}

impl Run {
    /// A run over the whole table, with no count of rows.
    pub fn new(claim: &Claim, test: Test, source: Source, at: Time, violations: u64) -> Self {
        let (subject, claim_id) = (claim.subject.to_string().into(), claim.id());
        Self {
            at,
            violations,
            source,
            extent: Extent::Whole,
            subject,
            test,
            claim_id,
            rows: None,
            terms: claim.statement.terms(),
            stated_at: None,
            commit: None,
        }
    }

    pub fn is_of_no_rows(&self) -> bool {
        self.rows == Some(0)
    }

    /// What is equal for two records of one result, whenever and with whatever else each was recorded.
    pub fn content(&self) -> Self {
        Self {
            at: self.stated_at.unwrap_or(self.at),
            terms: None,
            stated_at: None,
            commit: None,
            ..self.clone()
        }
    }

    /// Releases up to 0.2.0 stored a condition with its values.
    pub fn hide_values(&mut self) {
        if let Extent::Where(condition) = &mut self.extent {
            *condition = stored_condition(condition, &self.claim_id, true);
        }
    }
}

/// What one `prove` recorded about one table.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TableRecord {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Run>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partitions: Option<Survey>,
    /// It holds nothing that the branch had already, so retracting it takes its contents back wherever they stand.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_new: bool,
}

/// The contents of some records, to tell whether a result is among them.
#[derive(Default)]
pub struct Contents {
    runs: BTreeSet<Run>,
    surveys: BTreeSet<Survey>,
}

impl Contents {
    pub fn of<'r>(records: impl IntoIterator<Item = &'r TableRecord>) -> Self {
        let mut contents = Self::default();
        for record in records {
            contents.runs.extend(record.runs.iter().map(Run::content));
            contents.surveys.extend(record.partitions.clone());
        }
        contents
    }

    /// Takes out of `record` what is among these contents, and returns how many things that was.
    pub fn remove_from(&self, record: &mut TableRecord) -> usize {
        if self.runs.is_empty() && self.surveys.is_empty() {
            return 0;
        }
        let runs = record.runs.extract_if(.., |run| self.runs.contains(&run.content())).count();
        runs + usize::from(record.partitions.take_if(|survey| self.surveys.contains(survey)).is_some())
    }

    /// Like `remove_from`, for a list of partitions whose time is only assumed, and so says nothing.
    pub fn remove_list_from(&self, record: &mut TableRecord) -> usize {
        let of_lists = self.runs.iter().filter(|run| run.source == Source::Partitions).map(|run| run.at);
        let times: BTreeSet<_> = of_lists.chain(self.surveys.iter().map(|survey| survey.at)).collect();
        let is_known_at = |at: Time| {
            let mut runs = record.runs.iter().filter(|run| run.source == Source::Partitions);
            runs.all(|run| self.runs.contains(&Run { at, ..run.content() }))
                && record.partitions.iter().all(|it| self.surveys.contains(&Survey { at, ..it.clone() }))
        };
        if !times.into_iter().any(is_known_at) {
            return 0;
        }
        let runs = record.runs.extract_if(.., |run| run.source == Source::Partitions).count();
        usize::from(record.partitions.take().is_some() || runs > 0)
    }
}

impl TableRecord {
    pub fn times(&self) -> impl Iterator<Item = Time> {
        self.runs.iter().map(|run| run.at).chain(self.partitions.as_ref().map(|survey| survey.at))
    }
}

/// All the records of one table. Every list is sorted, so the order of arrival makes no difference.
#[derive(Debug, Default)]
pub struct TableEvidence {
    runs: HashMap<(Text, Test), Vec<Run>>,
    /// The claims that each subject's runs are about.
    claim_ids: HashMap<(Name, Test), BTreeSet<Text>>,
    surveys: Vec<Survey>,
    times: Vec<Time>,
}

impl FromIterator<TableRecord> for TableEvidence {
    fn from_iter<I: IntoIterator<Item = TableRecord>>(records: I) -> Self {
        let mut all = Self::default();
        for record in records {
            all.times.extend(record.times());
            all.surveys.extend(record.partitions);
            for run in record.runs {
                all.claim_ids
                    .entry((Name::new(&run.subject), run.test))
                    .or_default()
                    .insert(run.claim_id.clone());
                all.runs.entry((run.claim_id.clone(), run.test)).or_default().push(run);
            }
        }
        all.runs.values_mut().for_each(|runs| runs.sort_unstable());
        all.surveys.sort_unstable();
        all.times.sort_unstable();
        all
    }
}

impl TableEvidence {
    /// Those up to `now`, oldest first.
    pub(super) fn runs(&self, claim_id: &Text, test: Test, now: Time) -> &[Run] {
        let runs = self.runs.get(&(claim_id.clone(), test)).map_or(&[][..], Vec::as_slice);
        &runs[..runs.partition_point(|run| run.at <= now)]
    }

    pub(super) fn claim_ids(&self, subject: &Subject, test: Test) -> impl Iterator<Item = &Text> + use<'_> {
        self.claim_ids.get(&(Name::new(&subject.to_string()), test)).into_iter().flatten()
    }

    /// Those up to `now`, oldest first.
    pub(super) fn surveys(&self, now: Time) -> &[Survey] {
        &self.surveys[..self.surveys.partition_point(|survey| survey.at <= now)]
    }

    pub(super) fn first_after(&self, now: Time) -> Option<Time> {
        self.times.get(self.times.partition_point(|time| *time <= now)).copied()
    }
}

/// A table as a snapshot first showed it in this state.
#[derive(Debug, Clone, Copy)]
pub struct TableVersion {
    pub at: Time,
    pub commit: Option<ObjectId>,
    /// `None` if the table was gone.
    pub content: Option<ObjectId>,
    /// A shallow clone hides the versions before this one.
    pub hides_earlier: bool,
}

/// The catalog's tables, their past, and the evidence about them.
pub trait EvidenceSource: TraceSource {
    /// Returns `None` if nothing is recorded about the table.
    fn evidence(&self, id: &TableId) -> Result<Option<Arc<TableEvidence>>>;

    fn has_evidence(&self, id: &TableId) -> Result<bool> {
        Ok(self.evidence(id)?.is_some())
    }

    /// Oldest first.
    fn versions(&self, id: &TableId) -> Result<Vec<TableVersion>>;

    /// Those up to the last that has `content`. All of them, for a table of an export that is not recorded.
    fn versions_up_to(&self, id: &TableId, content: ObjectId) -> Result<Vec<TableVersion>> {
        let mut versions = self.versions(id)?;
        if let Some(own) = versions.iter().rposition(|version| version.content == Some(content)) {
            versions.truncate(own + 1);
        }
        Ok(versions)
    }

    /// Where the verdicts about these tables are kept, if they are.
    fn verdicts(&self) -> Option<&Memo> {
        None
    }

    /// The environment whose tables are read under the model's names.
    fn environment(&self) -> Option<&Environment> {
        None
    }

    /// Whether a release up to 0.2.0 recorded this version.
    fn is_of_older_release(&self, _: &TableVersion) -> Result<bool> {
        Ok(false)
    }
}

impl EvidenceSource for NoTables {
    fn evidence(&self, _: &TableId) -> Result<Option<Arc<TableEvidence>>> {
        Ok(None)
    }

    fn versions(&self, _: &TableId) -> Result<Vec<TableVersion>> {
        Ok(Vec::new())
    }
}

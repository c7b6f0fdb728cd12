//! What commands hand to the renderers, which compute no facts of their own.

use std::collections::BTreeMap;

use super::annotate::ClaimReport;
use super::audit::result::AuditResult;
use super::base::name::{Name, ObjectId, TableId};
use super::base::subject::Subject;
use super::base::time::Time;
use super::base::words::{count, joined};
use super::catalog::version::CatalogVersion;
use super::history::Caveat;
use super::model::ModelVersion;
use super::model::edit::Decision;
use super::model::files::FileEdit;
use super::model::policy::Policy;
use super::model::policy_diff::PolicyChange;
use super::model::waiver::Waiver;
use super::rules::finding::Finding;
use super::schema::diff::Change;
use crate::core::plan::PlanOutcome;
use crate::core::schema::series::Series;

use crate::core::audit::digest::Digests;
use crate::core::proof::record::Source;
use crate::core::proof::record::TableRecord;
use crate::core::proof::state::Proof;

pub struct Audited {
    pub result: AuditResult,
    pub model: ModelVersion,
    /// Nothing for `check`.
    pub catalog: Option<CatalogVersion>,
    pub caveats: Vec<Caveat>,
    pub governed_branch: String,
    /// Only if they were asked for.
    pub digests: Option<Digests>,
    /// With a plan, the findings are only those that it would introduce.
    pub plan: Option<PlanOutcome>,
    pub types: usize,
    /// From the top of the repository to the root: empty, or ending in a slash.
    pub folder: String,
}

/// One snapshot that an import recorded.
pub struct Imported {
    pub commit: ObjectId,
    pub observed: SnapshotSummary,
}

pub struct SnapshotSummary {
    pub at: Time,
    pub is_late: bool,
    pub databases: Vec<DatabaseSummary>,
    /// `None` if it has no list of them.
    pub crawlers: Option<usize>,
    /// Since the catalog before it; a database seen for the first time has none.
    pub changes: Vec<Change>,
    /// What changed between snapshots that no type holds.
    pub unchecked: Vec<Change>,
}

pub struct DatabaseSummary {
    pub name: Name,
    pub tables: usize,
    pub is_whole: bool,
    pub is_new: bool,
    /// How many tables were kept as they were, because the export lost too many.
    pub held: usize,
}

/// What `set` or `annotate` did.
pub struct ClaimsWritten {
    pub report: ClaimReport,
    /// The tables that got a type, and the files of those types.
    pub new_types: Vec<(TableId, String)>,
    pub edits: Vec<FileEdit>,
}

/// What `annotate --template` wrote.
pub struct TemplateWritten {
    pub file: String,
    pub tables: usize,
    pub fields: usize,
}

#[derive(Default)]
pub struct Adopted {
    /// The tables that got a type, and the files of those types.
    pub new_types: Vec<(TableId, String)>,
    /// In a proposal, the additions of those that hold personal data, or seem to.
    pub with_personal_data: Vec<Change>,
    pub approximations: Vec<Finding>,
    pub decisions: Vec<(Change, Decision)>,
    pub inner_fields_listed: usize,
    /// The existing types that `--pin` added keys to.
    pub pinned: usize,
    /// `--pin` set this `format` in purport.yaml.
    pub new_format: Option<u32>,
    /// The series that some of the new types belong to.
    pub series: Vec<Series>,
    /// Tables that got no type because Athena cannot query them.
    pub not_queryable: Vec<TableId>,
    /// Tables that got no type because the model has renamed them, each with its new id.
    pub renamed_away: Vec<(TableId, TableId)>,
    /// Selected tables that had a type already.
    pub already_governed: usize,
    pub edits: Vec<FileEdit>,
}

impl SnapshotSummary {
    /// `18 tables in sales`.
    pub fn extent(&self) -> String {
        let tables = count(self.databases.iter().map(|database| database.tables).sum(), "table");
        let tables = match self.databases.as_slice() {
            [] if self.crawlers.is_some() => None,
            [only] => Some(format!("{tables} in {}", only.name)),
            several => Some(format!("{tables} in {}", count(several.len(), "database"))),
        };
        let crawlers = self.crawlers.filter(|number| *number > 0 || tables.is_none());
        joined(tables.into_iter().chain(crawlers.map(|number| count(number, "crawler"))))
    }

    /// `3 changes`, or `1 new database, 3 changes`.
    pub fn news(&self) -> String {
        let new = self.databases.iter().filter(|database| database.is_new).count();
        if self.changes.is_empty() && new == self.databases.len() && (new > 0 || self.crawlers.is_none()) {
            return "seen for the first time".to_owned();
        }
        let counts = [
            (new, "new database"),
            (self.changes.len(), "change"),
            (self.unchecked.len(), "unchecked change"),
        ];
        let news = joined(
            counts.iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(*number, noun)),
        );
        if news.is_empty() { "no change".to_owned() } else { news }
    }
}

#[derive(Default)]
pub struct Waived {
    pub added: Vec<Waiver>,
    /// The waivers that took a new reason or date, as they were.
    pub replaced: Vec<Waiver>,
    pub removed: Vec<Waiver>,
    pub edits: Vec<FileEdit>,
}

pub struct Initialised {
    pub folder: String,
    pub created_repository: bool,
    pub written: Vec<String>,
    pub kept: Vec<String>,
}

/// What `init --renew` did with one file.
pub struct Renewed {
    /// From the top of the repository.
    pub path: String,
    pub outcome: Renewal,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Renewal {
    Current,
    Replaced,
    /// People changed it, so it is kept, and the new version is beside it.
    Changed,
}

/// Two models, or two snapshots.
pub struct Compared {
    pub changes: Vec<Change>,
    /// What changed between snapshots that no type holds.
    pub unchecked: Vec<Change>,
    pub policy_changes: Vec<PolicyChange>,
    pub caveats: Vec<Caveat>,
    pub patch: Vec<FileEdit>,
    pub policy: Policy,
}

pub struct Proposed {
    pub branch: String,

    /// Nothing if there was nothing new to propose.
    pub commit: Option<ObjectId>,
    /// The branch holds a proposal that is not merged yet, from this run or an earlier one.
    pub is_open: bool,
    pub snapshot: CatalogVersion,
    pub adopted: Adopted,
    /// Where an earlier run's edit was taken back.
    pub withdrawn: Vec<Subject>,
    /// Drift that only a person may propose.
    pub left_out: Vec<(Change, WhyLeftOut)>,
    /// Old and new subjects. Neither half is proposed.
    pub likely_renames: Vec<(Subject, Subject)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WhyLeftOut {
    Error,
    RejectedByAthena,
    MayUnmask,
}

impl WhyLeftOut {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Error => "this drift is an error",
            Self::MayUnmask => "the query may unmask personal data, which only a person can tell",
            Self::RejectedByAthena => "Athena cannot query the table like this",
        }
    }
}

pub struct Synced {
    pub remote: String,
    pub branch: String,
    /// What the branch holds, as a plural noun.
    pub holds: &'static str,
    pub tip: Option<ObjectId>,
    pub fetched: bool,
    pub merged: bool,
    pub pushed: bool,
}

/// What `prove` recorded.
#[derive(Default)]
pub struct Proved {
    /// `None` if there was nothing to record.
    pub commit: Option<ObjectId>,
    pub branch: String,
    pub tables: usize,
    pub results: usize,
    pub partitions: usize,
    /// How many results were on the branch already.
    pub known: usize,
    /// The claims that it speaks to, in the state that they now have.
    pub proofs: Vec<Proof>,
    /// Those of them that were refuted, and no longer are.
    pub lifted: Vec<Proof>,
    /// The listed tables that have partitions which do not fit them.
    pub mismatched: Vec<TableId>,
}

impl Proved {
    pub fn of(records: &BTreeMap<TableId, TableRecord>) -> Self {
        let mut proved = Self { tables: records.len(), ..Self::default() };
        for record in records.values() {
            let (of_partitions, results): (Vec<_>, Vec<_>) =
                record.runs.iter().partition(|run| run.source == Source::Partitions);
            let counted = of_partitions.first().and_then(|run| run.rows).map(|rows| rows as usize);
            proved.results += results.len();
            proved.partitions +=
                record.partitions.as_ref().map(|survey| survey.partitions).or(counted).unwrap_or(0);
        }
        proved
    }

    /// `12 results and 300 partitions of 3 tables`.
    pub fn extent(&self) -> String {
        let parts = [(self.results, "result"), (self.partitions, "partition")]
            .into_iter()
            .filter(|(number, _)| *number > 0);
        format!(
            "{} of {}",
            itertools::join(parts.map(|(number, noun)| count(number, noun)), " and "),
            count(self.tables, "table")
        )
    }
}

//! The facts that the HTML report shows: an audit, its databases, and the history behind it.

pub mod graph;
mod past;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::past::{TimelineChange, Timelines, Trend};
use crate::core::audit::inputs::{Inputs, LoadedTable};
use crate::core::audit::summary::Summary;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::subject::Subject;
use crate::core::base::time::{Age, Time};
use crate::core::catalog::Presence;
use crate::core::catalog::freshness::UnverifiedTables;
use crate::core::lineage::usage::UsageLog;
use crate::core::outcome::Audited;
use crate::core::proof::state::Proof;
use crate::core::rules::finding::Finding;
use crate::core::schema::diff::{Change, Difference};
use crate::core::view::field::Agreement;
use crate::core::view::table::{ComparedAttribute, TableView};

/// All but the tables, which are too many to hold at once and are written a batch at a time.
pub struct Report {
    pub audited: Audited,
    /// What ages are measured to.
    pub now: Time,
    /// Where the trend ends, in the audit's own figures.
    pub end: Time,
    /// Those with errors first, then those in doubt.
    pub databases: Vec<DatabaseState>,
    /// Or why history cannot be told.
    pub trend: Result<Trend, String>,
    pub timelines: Result<Timelines, String>,
    /// The time of each, and the reason.
    pub retracted_evidence: Vec<(Time, String)>,
    pub edges: Vec<graph::Edge>,
    pub usage: Option<Arc<UsageLog>>,
    /// The one that `--env` names.
    pub environment: Option<Text>,
    pub max_snapshot_age: Age,
    /// From the lowest.
    pub sensitivities: Vec<Text>,
    pub why_nothing_is_personal: Option<String>,
}

/// How far a database's snapshots can be trusted, worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DatabaseStatus {
    NeverSeen,
    Shrank,
    Stale,
    /// Governed tables are missing from it, and it was never seen whole.
    Incomplete,
    Fresh,
    /// It has no governed table, so no `max_snapshot_age` applies to it.
    NoLimit,
    Excluded,
}

pub struct DatabaseState {
    pub name: Name,
    pub status: DatabaseStatus,
    pub observed_at: Option<Time>,
    pub whole_at: Option<Time>,
    /// The strictest among its governed tables.
    pub limit: Option<Age>,
    /// In the catalog, and not excluded.
    pub tables: usize,
    pub governed: usize,
    pub summary: Summary,
}

pub fn databases(inputs: &Inputs<'_>, findings: &[Finding]) -> Result<Vec<DatabaseState>> {
    let mut summaries: BTreeMap<_, Summary> = BTreeMap::new();
    for finding in findings {
        let summary = summaries.entry(finding.lake_subject().and_then(Subject::database)).or_default();
        *summary = summary.counting([finding]);
    }

    let state = |name| database(inputs, name, summaries.get(&Some(name)).copied().unwrap_or_default());
    let mut states = inputs.database_names().into_iter().map(state).collect::<Result<Vec<_>>>()?;
    states.sort_by_key(|state| (state.summary.error == 0, state.status));
    Ok(states)
}

fn database(inputs: &Inputs<'_>, name: &Name, summary: Summary) -> Result<DatabaseState> {
    let (model, observed) = (inputs.model, inputs.catalog.databases.get(name));
    let counts = |id: &TableId| !model.excludes(id);
    let tables = observed.iter().flat_map(|database| database.tables.keys());
    let tables: Vec<_> = tables.map(|table| TableId::new(name, table)).filter(counts).collect();
    let types = model.index().ids_in(name).filter(|id| counts(id));
    let limit = types.map(|id| model.policy().max_age(id)).min_by_key(|limit| limit.length());
    let observed_at = observed.and_then(|database| database.newest()).map(|stamp| stamp.at);
    let unverified = UnverifiedTables::of(name, inputs.catalog, model, inputs.scope, inputs.now)?;
    let status = match limit {
        _ if model.policy().excludes_database(name) => DatabaseStatus::Excluded,
        _ if observed_at.is_none() => DatabaseStatus::NeverSeen,
        _ if !unverified.held.is_empty() => DatabaseStatus::Shrank,
        _ if !unverified.stale.is_empty() => DatabaseStatus::Stale,
        _ if !unverified.unseen.is_empty() => DatabaseStatus::Incomplete,
        Some(_) => DatabaseStatus::Fresh,
        None => DatabaseStatus::NoLimit,
    };
    Ok(DatabaseState {
        name: name.clone(),
        status,
        observed_at,
        whole_at: observed.and_then(|database| database.whole).map(|stamp| stamp.at),
        limit,
        tables: tables.len(),
        governed: tables.iter().filter(|id| model.index().has(id)).count(),
        summary,
    })
}

/// A table's page in the report.
pub struct ReportTable<'a> {
    pub view: TableView<'a>,
    /// What both sides can say of the table itself.
    pub attributes: Vec<ComparedAttribute>,
    /// The columns that have changed places, and the fields whose members have.
    pub reordered: BTreeMap<Subject, Reordering>,
    /// Newest first.
    pub timeline: Vec<TimelineChange<'a>>,
    /// When the catalog last had it.
    pub last_present: Option<Time>,
    /// None for an excluded table, as in an audit.
    pub proofs: &'a [Proof],
    pub usage: Option<&'a UsageLog>,
}

#[derive(Clone, Copy)]
pub enum Reordering {
    Itself,
    Members,
}

impl<'a> ReportTable<'a> {
    pub fn new(
        inputs: &Inputs<'a>,
        table: &'a LoadedTable,
        timelines: Option<&'a Timelines>,
        usage: Option<&'a UsageLog>,
    ) -> Self {
        let (view, drift) = (TableView::new(inputs, table, &|_| true), table.own.drift());
        let (policy, own) = (inputs.model.policy(), Subject::of_table(view.id));
        let mut attributes = view.attributes_at(&own);
        attributes.retain(|compared| compared.attribute.is_carried());
        // The audit's comparison decides, so that the page marks all that it finds and nothing that it lets pass.
        for compared in &mut attributes {
            let has_drifted =
                drift.iter().any(|it| it.subject == own && it.attribute() == Some(compared.attribute));
            compared.agreement = match (has_drifted, &compared.values.observed) {
                (true, None) => Agreement::Absent,
                (true, Some(_)) => Agreement::Differs,
                (false, _) => Agreement::Unchecked,
            };
        }
        let last_present = match view.presence {
            Presence::Present(_) => view.last_seen,
            _ => timelines.and_then(|it| it.last_present.get(view.id).copied()),
        };
        Self {
            reordered: drift.iter().flat_map(|change| reordered(view.id, change)).collect(),
            timeline: timelines.map(|it| it.of(view.id, policy)).unwrap_or_default(),
            proofs: if inputs.model.excludes(view.id) { &[] } else { &table.proofs.claims },
            view,
            last_present,
            attributes,
            usage,
        }
    }

    /// Why there may be more personal data in it than its labels say.
    pub fn why_not_fully_known(&self) -> Option<&'static str> {
        match self.view.presence {
            Presence::Absent => None,
            Presence::Unseen => Some("no snapshot has seen it"),
            Presence::Present(_) => self.view.unknown_schema().or_else(|| {
                self.view.meaning.is_incomplete.then_some("the sources of some of its columns are unknown")
            }),
        }
    }
}

fn reordered(id: &TableId, change: &Change) -> Vec<(Subject, Reordering)> {
    let Difference::Reordered { before, after } = &change.what else { return Vec::new() };
    let Some(column) = change.subject.column() else {
        let moved = before.iter().zip(after).filter(|(old, new)| old != new);
        return moved.map(|(name, _)| (Subject::of_field(id, name, &[]), Reordering::Itself)).collect();
    };
    // The items of an array have no row of their own.
    vec![(Subject::of_field(id, column, change.subject.named_inner()), Reordering::Members)]
}

//! The facts that the HTML report shows: an audit, its databases, and the history behind it.

mod past;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::past::{TimelineChange, Timelines, Trend};
use crate::core::audit::inputs::{Inputs, LoadedTable};
use crate::core::audit::summary::Summary;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::base::subject::Subject;
use crate::core::base::time::{Age, Time};
use crate::core::catalog::Presence;
use crate::core::catalog::freshness::UnverifiedTables;
use crate::core::lineage::views::{Link, View};
use crate::core::outcome::Audited;
use crate::core::rules::finding::Finding;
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
    /// Newest first.
    pub timeline: Vec<TimelineChange>,
    pub older_changes: usize,
    /// When the catalog last had it.
    pub last_present: Option<Time>,
    /// From its fields to the views that read them.
    pub links_out: Vec<Link>,
}

impl<'a> ReportTable<'a> {
    pub fn new(
        inputs: &Inputs<'a>,
        table: &'a LoadedTable,
        readers: &[Arc<View>],
        timelines: Option<&Timelines>,
    ) -> Self {
        let view = TableView::new(inputs, table, &|_| true);
        let mut attributes = view.attributes_at(&Subject::of_table(view.id));
        attributes.retain(|compared| compared.attribute.is_carried());
        let (timeline, older_changes) =
            timelines.map(|it| it.of(view.id, inputs.model.policy())).unwrap_or_default();
        let links_out = readers
            .iter()
            .flat_map(|reader| reader.links())
            .filter(|link| link.from.table().as_ref() == Some(view.id))
            .collect();
        let last_present = match view.presence {
            Presence::Present(_) => view.last_seen,
            _ => timelines.and_then(|it| it.last_present.get(view.id).copied()),
        };
        Self { view, last_present, attributes, timeline, older_changes, links_out }
    }
}

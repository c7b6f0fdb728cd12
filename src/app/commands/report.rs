//! `report`: an audit, with the history that led to it.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::audit::audit;
use super::history::{HistoryQuery, history};
use crate::app::context::Console;
use crate::app::load::audit_data::{AuditData, Selection};
use crate::app::load::change_log::{ChangeLog, read_change_log};
use crate::app::load::point::Point;
use crate::app::load::snapshots::CatalogAt;
use crate::app::load::workspace::Workspace;
use crate::core::audit::result::FindingLimits;
use crate::core::base::error::Result;
use crate::core::base::scope::Scope;
use crate::core::base::time::Time;
use crate::core::catalog::Stamp;
use crate::core::history::EventSource;
use crate::core::lineage::readers::ViewIndex;
use crate::core::view::report::{Report, ReportTable, Timelines, Trend, databases, graph};
use crate::store::Commit;

const TABLES_AT_ONCE: usize = 500;

pub struct Reported<'w> {
    pub report: Report,
    data: AuditData<'w>,
    console: &'w dyn Console,
}

impl Reported<'_> {
    /// Hands every table on either side to `write`, a batch at a time, for as long as it returns true.
    pub fn for_each_batch(&self, mut write: impl FnMut(&[ReportTable<'_>]) -> bool) -> Result<()> {
        let (inputs, timelines, console) =
            (self.data.inputs(), self.report.timelines.as_ref().ok(), self.console);
        let (ids, usage) = (inputs.table_ids(), self.report.usage.as_deref());
        console.stage("Writing the report", Some(ids.len()));
        for batch in ids.chunks(TABLES_AT_ONCE) {
            let loaded = batch.par_iter().map(|id| inputs.load(id)).collect::<Result<Vec<_>>>()?;
            let tables = loaded.par_iter().map(|table| ReportTable::new(&inputs, table, timelines, usage));
            if !write(&tables.inspect(|_| console.step()).collect::<Vec<_>>()) {
                break;
            }
        }
        Ok(())
    }
}

pub fn report<'w>(workspace: &'w Workspace<'_>, selection: &Selection) -> Result<Reported<'w>> {
    let (models, console) = (workspace.models(), workspace.context.console);
    let files = models.existing_at(selection.model.as_ref())?;
    let CatalogAt { catalog, time, .. } = workspace.snapshots().catalog_at(selection.catalog.as_ref())?;
    let commits = models.commits_up_to(models.commit_behind(&files)?)?;
    let trend = or_why(console, "history", trend(workspace, selection.model.as_ref(), &commits, time));
    let timelines = or_why(console, "timelines", timelines(workspace, &commits, catalog.newest()));
    let data = AuditData::load_from(workspace, files, selection)?;
    let audited = audit(workspace, &data, &Default::default(), FindingLimits::NONE)?;
    let last_point = trend.iter().filter_map(|trend| trend.points.last()).map(|point| point.moment.at);
    let inputs = data.inputs();
    let policy = inputs.model.policy();
    let evidence = data.tables.evidence_index()?;
    let mut retracted_evidence = evidence.map(|it| it.retractions()).transpose()?.unwrap_or_default();
    retracted_evidence.retain(|(at, _)| time.is_none_or(|end| *at <= end));
    let report = Report {
        retracted_evidence,
        sensitivities: policy.sensitivities.clone(),
        databases: databases(&inputs, &audited.result.findings)?,
        edges: graph::edges(&ViewIndex::new(inputs.views())?)?,
        usage: inputs.tables.usage(inputs.now, policy.max_lineage_age)?,
        environment: workspace.snapshots().naming.environment.map(|it| it.name.clone()),
        max_snapshot_age: policy.max_snapshot_age,
        why_nothing_is_personal: policy.why_nothing_is_personal(),
        now: data.now,
        end: time.unwrap_or_else(|| last_point.fold(data.now, Time::max)),
        audited,
        trend,
        timelines,
    };
    drop(inputs);
    Ok(Reported { report, data, console })
}

/// A clone that cannot tell the past, such as a CI job's checkout of one commit, can tell the present.
fn or_why<T>(console: &dyn Console, what: &str, told: Result<T>) -> Result<T, String> {
    told.map_err(|error| {
        let step = error.problems().iter().find_map(|problem| problem.next_step.as_ref());
        let why = step.map_or_else(|| error.to_string(), |step| format!("{error}; {step}"));
        console.warn(&format!("the report has no {what}: {why}"));
        why
    })
}

/// Follows the governed branch; where that leaves a model that was asked for, holds that model.
fn trend(
    workspace: &Workspace<'_>,
    model: Option<&Point>,
    commits: &[Commit],
    end: Option<Time>,
) -> Result<Trend> {
    let trend = Trend::until(history(workspace, &HistoryQuery::default())?, end);
    let own: BTreeSet<_> = commits.iter().map(|commit| commit.id).collect();
    let mut moments = trend.points.iter().map(|point| point.moment);
    let parting = moments.find(|moment| moment.model_commit.is_some_and(|id| !own.contains(&id)));
    let Some((model, parting)) = model.zip(parting) else { return Ok(trend) };
    let held = history(workspace, &HistoryQuery { model: Some(model.clone()), ..HistoryQuery::default() })?;
    Ok(trend.continued(parting.at, Trend::until(held, end)))
}

fn timelines(workspace: &Workspace<'_>, commits: &[Commit], newest: Option<Stamp>) -> Result<Timelines> {
    let timeline = workspace.snapshots().timeline()?;
    let ChangeLog { mut events, renames, removals, fault, .. } =
        read_change_log(workspace, &Scope::default(), &timeline, commits, false)?;
    let later = timeline.snapshots().iter().filter(|snapshot| Some(snapshot.stamp) > newest);
    let later: BTreeSet<_> = later.map(|snapshot| snapshot.commit).collect();
    events.retain(|event| event.source == EventSource::Model || !later.contains(&event.commit));
    let is_cut = timeline.is_cut() || commits.first().is_some_and(|first| first.is_cut);
    let removals = removals.into_iter().filter(|(commit, ..)| !later.contains(commit));
    Ok(Timelines::new(events, &renames, removals.map(|(_, id, at)| (id, at)).collect(), is_cut, fault))
}

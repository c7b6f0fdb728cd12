//! `audit`.

use std::collections::HashSet;

use crate::app::load::audit_data::AuditData;
use crate::app::load::dating::date_findings;
use crate::app::load::point::Point;
use crate::app::load::workspace::Workspace;
use crate::core::audit::breakage::add_usage;
use crate::core::audit::crawlers::add_crawlers;
use crate::core::audit::digest::Told;
use crate::core::audit::inputs::Inputs;
use crate::core::audit::renamed_tables::hint_at_renamed_tables;
use crate::core::audit::result::{AuditResult, FindingLimits};
use crate::core::audit::totals::Filter;
use crate::core::audit::{audit_each, audit_lake};
use crate::core::base::error::{Error, Result};
use crate::core::lineage::recorded::TraceSource;
use crate::core::model::ModelSource;
use crate::core::outcome::Audited;
use crate::core::rules::finding::Finding;

#[derive(Default)]
pub struct AuditQuery {
    pub filter: Filter,
    pub new_since: Option<Point>,
    pub digests_since: Option<Point>,
}

pub fn audit(
    workspace: &Workspace<'_>,
    data: &AuditData<'_>,
    query: &AuditQuery,
    limits: FindingLimits,
) -> Result<Audited> {
    let console = workspace.context.console;
    data.model.policy().why_nothing_is_personal().iter().for_each(|why| console.warn(why));
    let filter = filter_in(workspace, data, &query.filter)?;
    let mut earlier = HashSet::new();
    if let Some(point) = &query.new_since {
        with_earlier(workspace, data, point, Err, |then| {
            audit_each(then, &filter, console, |it| earlier.extend([it.identity()]))
        })?;
    }
    let is_new = |finding: &Finding| earlier.is_empty() || !earlier.contains(&finding.identity());
    let mut result = audit_lake(&data.inputs(), &filter, limits, console, is_new)?;
    hint_at_renamed_tables(&data.inputs(), &mut result.findings)?;
    data.model.locate(&mut result.findings)?;
    if let Err(error) = date_findings(workspace, data, &mut result.findings) {
        console.warn(&format!("could not tell when the drift began: {error}"));
    }
    add_usage(&data.inputs(), &mut result.findings)?;
    add_crawlers(&data.inputs(), &mut result.findings)?;
    let told = query
        .digests_since
        .as_ref()
        .map(|point| told_at(workspace, data, &query.filter, point))
        .transpose()?;
    let environment = workspace.context.environment.as_deref().map(Into::into);
    let digests = told.map(|told| told.digests(&result.findings, environment));
    Ok(Audited { digests, ..audited(workspace, data, result) })
}

pub(super) fn audited(workspace: &Workspace<'_>, data: &AuditData<'_>, result: AuditResult) -> Audited {
    Audited {
        result,
        digests: None,
        plan: None,
        governed_branch: workspace.policy.governed_branch.clone(),
        model: data.model_version.clone(),
        catalog: Some(data.catalog_version.clone()),
        caveats: data.caveats.clone(),
        types: data.model.index().ids().len(),
        folder: workspace.models().folder.to_owned(),
    }
}

/// Fails if the filter names an owner that nothing has.
pub(super) fn filter_in(workspace: &Workspace<'_>, data: &AuditData<'_>, filter: &Filter) -> Result<Filter> {
    let traces = data.tables.traces()?;
    for owner in filter.owners().filter(|owner| !traces.owners().any(|known| known == *owner)) {
        data.model.require_owner(owner)?;
    }
    Ok(Filter { skips_unused_waivers: workspace.context.environment.is_some(), ..filter.clone() })
}

/// What the owners would know if they had been told everything at `point`.
pub fn told_at(
    workspace: &Workspace<'_>,
    data: &AuditData<'_>,
    filter: &Filter,
    point: &Point,
) -> Result<Told> {
    let (console, filter) = (workspace.context.console, filter_in(workspace, data, filter)?);
    // The past cannot be corrected, so failing here would stop a scheduled job for good.
    let carry_on = |error: Error| {
        console.warn(&format!("{error}; today's model takes its place in the digests"));
        Ok(())
    };
    with_earlier(workspace, data, point, carry_on, |then| {
        Ok(Told::of(&audit_lake(then, &filter, FindingLimits::NONE, console, |_| true)?.findings, then.now))
    })
}

/// A snapshot brings the model of its time along, and a model's commit the catalog of its time.
fn with_earlier<T>(
    workspace: &Workspace<'_>,
    data: &AuditData<'_>,
    point: &Point,
    if_unreadable: impl FnOnce(Error) -> Result<()>,
    work: impl FnOnce(&Inputs<'_>) -> Result<T>,
) -> Result<T> {
    let (models, snapshots) = (workspace.models(), workspace.snapshots());
    let then = snapshots.catalog_then(point)?;
    let files = match snapshots.time_of_model_commit(point)? {
        Some(_) => models.existing_at(Some(point))?,
        None => models.at(then.time.map(Point::Time).as_ref())?,
    };
    let earlier = match data.model.changed_to(files, &data.scope) {
        Ok(earlier) => Some(earlier),
        Err(error) => {
            if_unreadable(error.at(format!("the model as of {point}")))?;
            None
        }
    };
    // Against no model at all nothing drifts, and every finding of today would count as new.
    let model = earlier.as_ref().filter(|it| it.index().ids().len() > 0).unwrap_or(&data.model);
    work(&data.inputs_of(model, &then.catalog, then.time.unwrap_or(data.now)))
}

//! From a model and a catalog to findings: changes, then rules, then the team's policy.

pub mod breakage;
pub mod compare;
pub mod crawlers;
pub mod digest;
pub mod inputs;
mod older_types;
pub mod policy;
pub mod renamed_tables;
pub mod result;
pub mod summary;
mod swapped_names;
pub mod table;
pub mod totals;
pub mod verdicts;

use itertools::Itertools;

use self::inputs::Inputs;
use self::policy::apply_waivers;
use self::result::{AuditResult, FindingCollector, FindingLimits};
use self::summary::Summary;
use self::table::RuleSet;
use self::totals::{Filter, LakeResult, Totals};
use self::verdicts::judge_each;
use crate::core::audit::breakage::AffectedViews;
use crate::core::base::error::Result;
use crate::core::base::progress::Progress;
use crate::core::base::scope::Scope;
use crate::core::base::time::Time;
use crate::core::catalog::Catalog;
use crate::core::coverage::Coverage;
use crate::core::model::ModelSource;
use crate::core::rules::finding::Finding;
use crate::core::schema::table::NoTables;

/// Hands each finding to `take` as soon as its table is judged, and holds none.
pub fn audit_each(
    inputs: &Inputs<'_>,
    filter: &Filter,
    progress: &dyn Progress,
    mut take: impl FnMut(Finding),
) -> Result<(Summary, Coverage)> {
    let (ids, mut totals) = (inputs.ids_to_judge()?, Totals::new(filter.clone()));
    totals.names_owners_in_doubt = true;
    progress.stage("Auditing tables", Some(ids.len()));
    judge_each(inputs, &ids, RuleSet::Audit, progress, |id, result| {
        in_order(totals.add(inputs, id, result).result.findings).for_each(&mut take);
    })?;
    let LakeResult { findings, summary, coverage } = totals.lake_result(inputs)?;
    in_order(findings).for_each(take);
    Ok((summary, coverage))
}

/// Tables are judged in order, so each group's findings then arrive in the order in which they are shown.
fn in_order(findings: Vec<Finding>) -> impl Iterator<Item = Finding> {
    findings.into_iter().sorted_by(|a, b| a.subject.cmp(&b.subject))
}

/// An audit. It keeps and counts only the findings that are `wanted`.
pub fn audit_lake(
    inputs: &Inputs<'_>,
    filter: &Filter,
    limits: FindingLimits,
    progress: &dyn Progress,
    wanted: impl Fn(&Finding) -> bool,
) -> Result<AuditResult> {
    let (mut collector, mut views, mut failure) =
        (FindingCollector::new(limits), AffectedViews::new(inputs.views()), Ok(()));
    let (summary, coverage) = audit_each(inputs, filter, progress, |mut finding| {
        if failure.is_ok() {
            failure = views.add_to(&mut finding);
        }
        if filter.admits(&finding) && wanted(&finding) {
            collector.add(finding);
        }
    })?;
    failure?;
    Ok(collector.finish(summary, coverage))
}

/// The model alone, without a catalog.
pub fn check_model(
    model: &dyn ModelSource,
    now: Time,
    limits: FindingLimits,
    progress: &dyn Progress,
) -> Result<AuditResult> {
    let (catalog, everything) = (Catalog::default(), Scope::default());
    let inputs = Inputs::new(model, &catalog, &NoTables, &everything, now);
    let (ids, mut collector, mut summary) =
        (inputs.table_ids(), FindingCollector::new(limits), Summary::default());
    progress.stage("Checking types", Some(ids.len()));
    judge_each(&inputs, &ids, RuleSet::Check, progress, |_, result| {
        summary.unchecked += result.unchecked;
        summary.proofs += result.proofs;
        for mut finding in in_order(result.findings) {
            apply_waivers(&mut finding, model.waivers(), inputs.today());
            collector.add(finding);
        }
    })?;
    Ok(collector.finish(summary, Coverage::default()))
}

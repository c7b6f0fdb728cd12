//! `audit --plan`: the findings that a deploy would introduce.

use std::collections::{BTreeSet, HashSet};

use super::audit::{audited, filter_in};
use crate::app::load::audit_data::AuditData;
use crate::app::load::plans::{PlanFiles, Plans, read_plans};
use crate::app::load::workspace::Workspace;
use crate::core::audit::breakage::add_usage;
use crate::core::audit::renamed_tables::hint_at_renamed_tables;
use crate::core::audit::result::FindingLimits;
use crate::core::audit::totals::Filter;
use crate::core::audit::{audit_each, audit_lake};
use crate::core::base::error::Result;
use crate::core::base::scope::Scope;
use crate::core::catalog::diff::{diff_tables, split_unchecked};
use crate::core::history::causes::explain_break;
use crate::core::model::ModelSource;
use crate::core::outcome::Audited;
use crate::core::plan::{PlanOutcome, tables_concerned};
use crate::core::rules::finding::Finding;
use crate::core::rules::view_broken;

pub fn audit_plan<'w>(
    workspace: &'w Workspace<'w>,
    data: &'w AuditData<'w>,
    filter: &Filter,
    files: &PlanFiles,
    limits: FindingLimits,
) -> Result<Audited> {
    let (console, policy, filter) =
        (workspace.context.console, data.model.policy(), filter_in(workspace, data, filter)?);
    let Plans { lake, before: snapshot, rebuilt, mut not_checked, open, .. } =
        read_plans(workspace, data, files)?;
    let changed = snapshot.changed_tables(&lake.catalog);
    let (before, after) = (data.inputs_of(&data.model, &snapshot, data.now), lake.inputs(data, &data.scope));
    // A minimum of coverage is about every table.
    let scope = match data.scope.is_everything() && policy.min_coverage.is_empty() {
        true => Scope::Tables(tables_concerned(
            [&before, &after],
            &BTreeSet::from_iter(changed.iter().cloned().chain(rebuilt)),
        )?),
        false => data.scope.clone(),
    };
    let (before, after) = (before.with_scope(&scope), after.with_scope(&scope));
    let mut known = HashSet::new();
    audit_each(&before, &filter, console, |finding| known.extend([finding.identity()]))?;
    let is_introduced =
        |finding: &Finding| !known.contains(&finding.identity()) && !open.explain_finding(finding);
    let mut result = audit_lake(&after, &filter, limits, console, is_introduced)?;
    hint_at_renamed_tables(&after, &mut result.findings)?;
    data.model.locate(&mut result.findings)?;
    add_usage(&after, &mut result.findings)?;
    for finding in result.findings.iter_mut().filter(|it| *it.rule == view_broken::RULE) {
        explain_break(finding, &snapshot, &after, &lake.tables)?;
    }
    let (mut changes, _) =
        split_unchecked(diff_tables(&snapshot, &lake.catalog, &changed, &lake.tables, &policy.parameters)?);
    changes.retain(|change| data.scope.concerns(&change.subject) && !open.explain_change(change));
    not_checked.sort();
    not_checked.dedup();
    let plan = PlanOutcome { changes, not_checked, policy: policy.clone() };
    Ok(Audited { plan: Some(plan), ..audited(workspace, data, result) })
}

//! What changed in the snapshot that broke a view.

use std::collections::BTreeSet;

use crate::core::audit::inputs::Inputs;
use crate::core::base::error::Result;
use crate::core::base::subject::Subject;
use crate::core::catalog::Catalog;
use crate::core::catalog::diff::{SnapshotSource, diff_tables};
use crate::core::rules::finding::Finding;
use crate::core::rules::since::{Cause, Since};
use crate::core::schema::attribute::Attribute;

/// Gives the finding of a broken view the changes since the catalog `before` that broke it, and the crawler that
/// made them. Returns false if the view is not broken in `inputs`.
pub fn explain_break(
    finding: &mut Finding,
    before: &Catalog,
    inputs: &Inputs<'_>,
    source: &dyn SnapshotSource,
) -> Result<bool> {
    let Some(id) = finding.table() else { return Ok(false) };
    let state = inputs.view_state(&inputs.pair(&id)?)?;
    let Some(state) = state.filter(|it| it.is_broken() || it.view.stale_dialects().0 > 0) else {
        return Ok(false);
    };
    let subjects = state.fault_subjects;
    let mut tables: BTreeSet<_> = subjects.iter().filter_map(Subject::table).chain([id.clone()]).collect();
    tables.retain(|table| {
        before.content(table).is_some() && before.presence(table) != inputs.catalog.presence(table)
    });
    let lists = &inputs.model.policy().parameters;
    let mut causes = diff_tables(before, inputs.catalog, &Vec::from_iter(tables), source, lists)?;
    causes.retain(|change| match change.attribute() {
        Some(Attribute::ViewSql) => change.subject.table().as_ref() == Some(&id),
        None | Some(Attribute::HiveType | Attribute::Elements) if change.as_unchecked().is_none() => {
            subjects.iter().any(|subject| subject.overlaps(&change.subject))
        }
        _ => false,
    });
    let context = finding.context_mut();
    if let Some(Since { cause: Cause::Snapshot { crawler }, .. }) = &mut context.since
        && let Some(changed) = causes.iter().find_map(|change| change.subject.table())
    {
        *crawler = inputs.pair(&changed)?.observed.and_then(|table| table.facts.crawler.clone());
    }
    context.causes = causes;
    Ok(true)
}

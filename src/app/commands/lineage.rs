//! `lineage` and `impact`.

use crate::app::load::audit_data::{AuditData, Selection};
use crate::app::load::workspace::Workspace;
use crate::core::base::error::Result;
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::subject::Subject;
use crate::core::lineage::impact::Dependents;
use crate::core::lineage::readers::ViewIndex;
use crate::core::lineage::views::Link;
use crate::core::view::lineage::Lineage;

pub fn lineage(workspace: &Workspace<'_>, selection: &Selection) -> Result<Lineage> {
    Lineage::of(&AuditData::load(workspace, selection)?.inputs())
}

pub fn impact(workspace: &Workspace<'_>, subject: &Subject, selection: &Selection) -> Result<Dependents> {
    let scope = Scope::Tables(subject.table().into_iter().collect());
    let data = AuditData::load(workspace, &Selection { scope, ..selection.clone() })?;
    for fault in data.model.faults(&Scope::default()) {
        workspace.context.console.warn(&format!("{fault}; the references in that file are not listed"));
    }
    let inputs = data.inputs();
    let dependents = ViewIndex::new(inputs.views())?.dependents(subject)?;
    // A dropped table or column is on neither side, and views may still read it.
    if dependents.affected.is_empty() && dependents.consumers.is_empty() {
        inputs.with_scope(&Scope::from(Selector::literal(subject))).require_matches()?;
    }
    Ok(dependents)
}

/// The edges that lead to `subject`, the nearest first.
pub fn upstream(workspace: &Workspace<'_>, subject: &Subject) -> Result<Vec<Link>> {
    let scope = Scope::Tables(subject.table().into_iter().collect());
    AuditData::load(workspace, &Selection { scope, ..Selection::default() })?
        .inputs()
        .views()
        .upstream(subject)
}

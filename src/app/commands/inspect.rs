//! `fields` and `show`.

use std::sync::Arc;

use super::audit::audit;
use crate::app::load::audit_data::{AuditData, Selection};
use crate::app::load::point::Point;
use crate::app::load::workspace::Workspace;
use crate::core::audit::inputs::LoadedTable;
use crate::core::audit::result::FindingLimits;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::subject::Subject;
use crate::core::catalog::Catalog;
use crate::core::lineage::readers::ViewIndex;
use crate::core::lineage::views::View;
use crate::core::rules::finding::Finding;
use crate::core::view::database::DatabaseView;
use crate::core::view::fields::{FieldFilter, FieldList, list_fields};
use crate::core::view::table::{SubjectView, TableView};

pub fn fields(
    workspace: &Workspace<'_>,
    selection: &Selection,
    filter: FieldFilter<'_>,
    new_since: Option<&Point>,
) -> Result<FieldList> {
    let data = AuditData::load(workspace, selection)?;
    let then = new_since.map(|point| workspace.snapshots().catalog_then(point)).transpose()?;
    let filter = FieldFilter { new_since: then.as_ref().map(|then| &then.catalog), ..filter };
    let list = list_fields(&data.inputs(), &filter)?;
    if let Some(owner) = filter.owner.filter(|_| list.count(|_| true) == 0) {
        data.model.require_owner(owner)?;
    }
    Ok(list)
}

pub fn show_database(workspace: &Workspace<'_>, name: &Name, selection: Selection) -> Result<DatabaseView> {
    let scope = Scope::from(Selector::literal(&Subject::of_database(name)));
    let data = AuditData::load(workspace, &Selection { scope, ..selection })?;
    let findings = audit(workspace, &data, &Default::default(), FindingLimits::NONE)?.result.findings;
    DatabaseView::new(&data.inputs(), name, findings)
}

/// What was read for `show`.
pub struct Shown<'w> {
    data: AuditData<'w>,
    table: LoadedTable,
    subject: Subject,
    findings: Vec<Finding>,
    readers: Arc<[Arc<View>]>,
}

impl Shown<'_> {
    pub fn catalog(&self) -> &Catalog {
        &self.data.catalog
    }

    pub fn view(&self) -> SubjectView<'_> {
        let table = TableView::new(&self.data.inputs(), &self.table, &|_| true);
        SubjectView { table, subject: &self.subject, findings: &self.findings, readers: &self.readers }
    }
}

pub fn show<'w>(
    workspace: &'w Workspace<'_>,
    id: TableId,
    subject: Subject,
    selection: Selection,
) -> Result<Shown<'w>> {
    let data = AuditData::load(
        workspace,
        &Selection { scope: Scope::from(Selector::literal(&subject)), ..selection },
    )?;

    let findings = audit(workspace, &data, &Default::default(), FindingLimits::NONE)?.result.findings;
    let inputs = data.inputs();
    let (table, readers) = (inputs.load(&id)?, ViewIndex::new(inputs.views())?.readers(&id)?);
    drop(inputs);
    Ok(Shown { table, data, subject, findings, readers })
}

//! The snapshot, and what the plans that are read so far make of it.

use std::collections::BTreeSet;

use crate::app::load::audit_data::AuditData;
use crate::app::load::exports::{Exports, Keeper, with_reader};
use crate::app::load::planned_lake::PlannedLake;
use crate::app::load::workspace::Workspace;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::catalog::Catalog;
use crate::core::model::source::{Label, account_of};
use crate::core::plan::{DatabaseInGlue, NotChecked, OpenValues};
use crate::yaml;

pub const WHAT_TO_GIVE: &str = "name the output of `terraform show -json PLAN`, Glue's tables or a TableInput, or dbt's compiled manifest.json";

pub struct Plans<'w> {
    pub lake: PlannedLake<'w>,
    /// The snapshot that they are laid over.
    pub before: Catalog,
    /// The tables whose jobs are planned, whether or not their columns change.
    pub rebuilt: BTreeSet<TableId>,
    pub not_checked: Vec<NotChecked>,
    pub open: OpenValues,
    pub(super) workspace: &'w Workspace<'w>,
    pub(super) data: &'w AuditData<'w>,
}

impl Plans<'_> {
    pub(super) fn in_model(
        &mut self,
        database: &DatabaseInGlue,
        source: Option<&Label>,
    ) -> Result<Option<Name>> {
        let name = database.in_model(&self.before, self.workspace.snapshots().naming, source)?;
        if let (None, Some(region)) = (&name, &database.region) {
            let why = format!(
                "the plan is for {region}, where no snapshot shows it; to check it against another region's, give --source"
            );
            self.not_checked.push(NotChecked::new(&database.name, why));
        }
        let known = name.as_ref().and_then(|name| self.before.databases.get(name)?.origin.account());
        if let Some((own, known)) =
            database.catalog_id.as_deref().map(account_of).zip(known).filter(|(own, known)| own != known)
        {
            let why = format!(
                "the plan is for the account {own}, which no snapshot shows; it is laid over that of {known} instead"
            );
            self.not_checked.push(NotChecked::new(&database.name, why));
        }
        Ok(name)
    }

    /// They add and replace tables, and remove none.
    pub(super) fn add_tables(
        &mut self,
        file: &str,
        text: &str,
        database: Option<Name>,
        source: Option<&Label>,
    ) -> Result<()> {
        let exports = Exports { database, partial: true, is_plan: true, ..Exports::default() };
        let keeper = Keeper { blobs: &self.lake.tables.blobs, raw: None };
        let (read, _) = with_reader(self.lake.policy, &exports, None, &keeper, &|| {}, |reader| {
            if text.trim_start().starts_with(['{', '[']) {
                return reader.read_json(file, text);
            }
            yaml::require_bounded(file, text).and_then(|()| reader.read_yaml(file, text))
        })?;
        for (name, seen) in read.into_iter().flat_map(|export| export.by_source.into_values()).flatten() {
            let database = DatabaseInGlue { name, catalog_id: seen.origin.catalog_id, region: None };
            let Some(name) = self.in_model(&database, source).map_err(|error| error.at(file))? else {
                continue;
            };
            for (table, content) in seen.tables {
                self.lake.catalog.plan_table(
                    &TableId::new(&name, &table),
                    Some(content),
                    seen.may_have_views,
                );
            }
        }
        Ok(())
    }
}

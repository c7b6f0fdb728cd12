//! Lays a plan of Terraform's over the snapshot.

use super::overlay::Plans;
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::base::subject::Subject;
use crate::core::model::source::Label;
use crate::core::plan::NotChecked;
use crate::core::schema::format::TableFormat;
use crate::glue;

impl Plans<'_> {
    pub(super) fn add_terraform(&mut self, text: &str, source: Option<&Label>) -> Result<()> {
        let plan = glue::read_terraform_plan(text)?;
        self.not_checked.extend(plan.not_checked);
        for (database, table) in plan.drops {
            let Some(name) = self.in_model(&database, source)? else { continue };
            // In a database that was seen only in part, a missing table would count as unseen, and not as gone.
            for side in [&mut self.before, &mut self.lake.catalog] {
                if let Some(database) = side.databases.get_mut(&name) {
                    database.whole = database.whole.or(database.newest());
                }
            }
            let known = self.before.databases.get(&name).into_iter().flat_map(|it| it.tables.keys().cloned());
            for table in table.map_or_else(|| known.collect(), |table| vec![table]) {
                self.lake.catalog.plan_table(&TableId::new(&name, &table), None, false);
            }
        }
        for planned in plan.tables {
            let Some(database) = self.in_model(&planned.database, source)? else { continue };
            let id = TableId::new(&database, &planned.name);
            let known = self.lake.object(&id)?;
            let is_new = planned.is_created() || known.is_none();
            let (object, hidden) = planned.applied_to(known.clone());
            for glue::HiddenValue { column, attributes, why } in hidden {
                let subject =
                    column.map_or_else(|| Subject::of_table(&id), |name| Subject::of_field(&id, &name, &[]));
                self.not_checked.push(NotChecked::new(&subject, why));
                if is_new || subject.column().is_some() {
                    self.open.add(subject, attributes);
                }
            }
            let columns = |table: &serde_json::Value| table["StorageDescriptor"]["Columns"].clone();
            if known.is_some_and(|known| !is_new && columns(&known) != columns(&object))
                && self.is_iceberg(&id)?
            {
                let why = "it is an Iceberg table, so this changes only Glue's copy of its columns, and queries go by Iceberg's own";
                self.not_checked.push(NotChecked::new(&id, why));
            }
            self.lake.put(&id, &object)?;
        }
        Ok(())
    }

    fn is_iceberg(&self, id: &TableId) -> Result<bool> {
        let table = self.before.presence(id).read(id, &self.lake.tables, &self.lake.policy.parameters)?;
        Ok(table.is_some_and(|it| it.dataset.table_format == Some(TableFormat::Iceberg)))
    }
}

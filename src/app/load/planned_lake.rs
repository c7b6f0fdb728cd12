//! A catalog with tables laid over it that no snapshot has. Nothing of it is recorded.

use serde_json::Value;

use super::audit_data::AuditData;
use super::tables::Tables;
use super::workspace::Workspace;
use crate::core::audit::inputs::Inputs;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::scope::Scope;
use crate::core::catalog::Catalog;
use crate::core::model::policy::Policy;
use crate::glue;

pub struct PlannedLake<'w> {
    pub catalog: Catalog,
    pub tables: Tables<'w>,
    pub policy: &'w Policy,
}

impl<'w> PlannedLake<'w> {
    pub fn over(workspace: &'w Workspace<'_>, data: &AuditData<'_>) -> Self {
        let mut tables = workspace.snapshots().tables();
        tables.evidence_until = data.tables.evidence_until;
        Self { catalog: data.catalog.clone(), tables, policy: &workspace.policy }
    }

    /// The table as Glue's object, to be edited.
    pub fn object(&self, id: &TableId) -> Result<Option<Value>> {
        let stored = self.catalog.content(id).map(|content| self.tables.blobs.read(content)).transpose()?;
        Ok(stored.and_then(|bytes| glue::from_stored(&bytes)))
    }

    /// Makes the table readable, and returns its content and whether it may be a view.
    pub fn stage(&self, id: &TableId, object: &Value) -> Result<(ObjectId, bool)> {
        let bytes = glue::to_stored(object, id, &self.policy.parameters.volatile)
            .ok_or_else(|| Error::new(format!("the table {id} is too large, or is no JSON object")))?;
        Ok((self.tables.blobs.stage(&bytes)?, glue::may_be_view(&bytes)))
    }

    pub fn put(&mut self, id: &TableId, object: &Value) -> Result<()> {
        let (content, may_be_view) = self.stage(id, object)?;
        self.catalog.plan_table(id, Some(content), may_be_view);
        Ok(())
    }

    pub fn inputs<'a>(&'a self, data: &'a AuditData<'_>, scope: &'a Scope) -> Inputs<'a> {
        let mut inputs = data.inputs_of(&data.model, &self.catalog, data.now);
        (inputs.tables, inputs.scope) = (&self.tables, scope);
        inputs
    }
}

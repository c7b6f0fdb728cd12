//! What `set` and `annotate` share: loading the lake, and writing new claims to the work tree.

use super::edits::{EditLock, FreePaths, edits_of, has_schema};
use super::load::stored_model::StoredModel;
use super::load::workspace::Workspace;
use crate::core::annotate::{ClaimPlan, Lake};
use crate::core::audit::inputs::Inputs;
use crate::core::base::error::Result;
use crate::core::base::scope::Scope;
use crate::core::catalog::Catalog;
use crate::core::model::edit::ModelEditor;
use crate::core::outcome::ClaimsWritten;

/// Runs `work` on the types that `scope` reaches. With no snapshot, the catalog is empty.
pub fn with_lake<T>(
    workspace: &Workspace<'_>,
    model: &StoredModel<'_>,
    scope: &Scope,
    work: impl FnOnce(&Lake<'_>) -> Result<T>,
) -> Result<T> {
    let snapshots = workspace.snapshots();
    let catalog = if snapshots.exist()? { snapshots.catalog_at(None)?.catalog } else { Catalog::default() };
    let tables = snapshots.tables();
    let inputs = Inputs::new(model, &catalog, &tables, scope, workspace.context.now());
    work(&Lake::new(&inputs))
}

pub fn write_claims(
    workspace: &Workspace<'_>,
    scope: &Scope,
    dry_run: bool,
    plan: impl FnOnce(&Lake<'_>) -> Result<ClaimPlan>,
) -> Result<ClaimsWritten> {
    let models = workspace.models();
    // Tables without a type are adopted along the way.
    workspace.require_own_catalog("set` or `annotate")?;
    let lock = EditLock::take(&models, dry_run)?;
    let model = models.load_held(models.in_work_tree()?, scope)?;
    let ClaimPlan { edited, adopted, report } = with_lake(workspace, &model, scope, plan)?;
    report.warnings.iter().for_each(|warning| models.context.console.warn(warning));
    let (files, model) = model.into_parts();
    let (mut editor, mut paths) = (ModelEditor::new(model), FreePaths::new(&files)?);
    for after in edited {
        editor.edit(&after.id.clone(), |dataset, _| *dataset = after);
    }
    let mut done = ClaimsWritten { report, new_types: Vec::new(), edits: Vec::new() };
    // New types go first, so that a run that is cut short leaves no reference to a missing one.
    paths.add_types(
        adopted.into_values().collect(),
        has_schema(&models)?,
        &mut done.new_types,
        &mut done.edits,
    );
    done.edits.extend(edits_of(&editor, &files, &mut paths)?);
    lock.write(&done.edits, &editor)?;
    Ok(done)
}

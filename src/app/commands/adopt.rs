//! `adopt`: new types for ungoverned tables, and drift accepted into existing ones.

use crate::app::edits::{EditLock, FreePaths, edits_of, has_schema};
use crate::app::load::audit_data::{AuditData, Selection};
use crate::app::load::point::Point;
use crate::app::load::stored_text::StoredText;
use crate::app::load::workspace::Workspace;
use crate::core::adopt::{AdoptOptions, Adoption};
use crate::core::base::error::Result;
use crate::core::base::scope::Scope;
use crate::core::model::edit::ModelEditor;
use crate::core::model::files::{FileEdit, POLICY_FILE, SCHEMA_FILE};
use crate::core::model::policy::{NEWEST_FORMAT, Policy};
use crate::core::model::{Model, ModelSource};
use crate::core::outcome::Adopted;
use crate::yaml;

#[derive(Debug, Clone, Default)]
pub struct Adopt {
    pub scope: Scope,
    pub catalog: Option<Point>,
    pub options: AdoptOptions,
    pub dry_run: bool,
}

pub fn adopt(
    workspace: &Workspace<'_>,
    Adopt { scope, catalog, options, dry_run }: &Adopt,
) -> Result<Adopted> {
    workspace.require_own_catalog("adopt")?;
    let models = workspace.models();
    let lock = EditLock::take(&models, *dry_run)?;
    let selection = Selection { scope: scope.clone(), catalog: catalog.clone(), ..Selection::default() };
    let mut data = AuditData::load_from(workspace, models.in_work_tree()?, &selection)?;
    data.model.hold(scope)?;
    data.now = models.context.now();
    let upgrade = if options.pin { upgrade_format(&mut data)? } else { Vec::new() };
    let adoption = Adoption {
        inputs: data.inputs(),
        model: data.model.loaded(),
        options: *options,
        takes_table: &|_| true,
        takes_change: &|change, _| scope.covers(&change.subject),
        takes_unqueryable: true,
        progress: models.context.console,
    };
    let (mut paths, has_schema) = (FreePaths::new(&data.model.files)?, has_schema(&models)?);
    let text = StoredText {
        files: &data.model.files,
        tables: &data.tables,
        branch: workspace.snapshots().branch()?,
    };
    let (mut adopted, editor) = adoption.run(&text, &mut |datasets, adopted| {
        // A large lake's new files are too many to hold, so each batch is written when the next arrives.
        if upgrade.is_empty() {
            lock.write(&std::mem::take(&mut adopted.edits), &ModelEditor::new(Model::default()))?;
        }
        paths.add_types(datasets, has_schema, &mut adopted.new_types, &mut adopted.edits);
        Ok(())
    })?;
    // Free the parsed types before building the edits, to lower peak memory.
    drop(adoption);
    let files = data.model.into_parts().0;
    adopted.new_format = upgrade.iter().any(|edit| edit.path == POLICY_FILE).then_some(NEWEST_FORMAT);
    // The format goes first, so that no run that is cut short leaves new keys under the old one.
    adopted.edits.splice(..0, upgrade);
    adopted.edits.extend(edits_of(&editor, &files, &mut paths)?);
    lock.write(&adopted.edits, &editor)?;
    Ok(adopted)
}

/// The edits that set the newest format, and that teach editors its keys. `data` goes by that format
/// from here on.
fn upgrade_format(data: &mut AuditData<'_>) -> Result<Vec<FileEdit>> {
    let files = &data.model.files;
    let (before, encoding) = files.read_listed(POLICY_FILE)?;
    let mut edits = Vec::new();
    if data.model.policy().format < NEWEST_FORMAT {
        let after = yaml::with_newest_format(POLICY_FILE, &before)?;
        edits.push(FileEdit {
            path: POLICY_FILE.to_owned(),
            before: Some(before),
            after: Some(after),
            encoding,
        });
    }
    let schema = yaml::json_schema();
    if let Some((before, encoding)) =
        files.read(SCHEMA_FILE)?.filter(|(text, _)| !text.lines().eq(schema.lines()))
    {
        edits.push(FileEdit {
            path: SCHEMA_FILE.to_owned(),
            before: Some(before),
            after: Some(schema),
            encoding,
        });
    }
    data.model.set_policy(Policy { format: NEWEST_FORMAT, ..data.model.policy().clone() });
    Ok(edits)
}

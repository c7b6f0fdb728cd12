//! `propose`: `adopt --update` as a commit on a branch, without touching the checkout.

mod branch;

use self::branch::{Start, changes_on_branch, start};
use crate::app::commands::adopt::Adopt;
use crate::app::edits::{FreePaths, edits_of};
use crate::app::load::audit_data::{AuditData, Selection};
use crate::app::load::point::Point;
use crate::app::load::stored_text::StoredText;
use crate::app::load::workspace::Workspace;
use crate::core::adopt::Adoption;
use crate::core::audit::inputs::Inputs;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{ObjectId, TableId};
use crate::core::model::ModelSource;
use crate::core::model::files::{FileEdit, SCHEMA_FILE};
use crate::core::model::policy::Policy;
use crate::core::outcome::{Proposed, WhyLeftOut};
use crate::core::proposal::{DriftChooser, Untaken, digest_of_files, message};
use crate::core::schema::diff::Change;
use crate::store::NewCommit;

#[derive(Debug, Clone)]
pub struct Propose {
    pub branch: String,
    pub adopt: Adopt,
    pub breaking: bool,
}

pub fn propose(workspace: &Workspace<'_>, options: &Propose) -> Result<Proposed> {
    let models = workspace.models();
    workspace.require_own_catalog("propose")?;
    let (repo, branch) = (models.repo()?, options.branch.as_str());
    if [models.policy.governed_branch.as_str(), workspace.snapshots().branch_name].contains(&branch) {
        return Err(Error::new(format!("a proposal needs a branch of its own, and {branch} is not one"))
            .next("name one such as purport/drift"));
    }
    repo.require_movable(branch)?;
    let mut lock = repo.lock()?;
    let governed = models.governed_tip()?.ok_or_else(|| {
        Error::new("the model is not committed yet").next("commit it on the governed branch first")
    })?;
    let (local, start) = (repo.local_branch(branch)?, start(&models, branch, governed)?);
    let proposed = prepare(workspace, options, governed, &start)?;
    if proposed.adopted.edits.is_empty() || options.adopt.dry_run {
        return Ok(proposed);
    }
    let bytes = proposed.adopted.edits.iter().map(FileEdit::bytes).collect::<Result<Vec<_>>>()?;
    let files = proposed
        .adopted
        .edits
        .iter()
        .zip(&bytes)
        .map(|(edit, bytes)| (format!("{}{}", models.folder, edit.path), bytes.as_deref()));
    let tree = repo.write_tree_with(repo.commit(start.from)?.tree, &files.collect::<Vec<_>>())?;
    let contents = proposed.adopted.edits.iter().zip(&bytes).map(|(edit, bytes)| {
        Ok((edit.path.clone(), bytes.as_deref().map(|bytes| repo.blob_id(bytes)).transpose()?))
    });
    let digest = digest_of_files(contents.collect::<Result<Vec<_>>>()?);
    let (now, message) = (models.context.now(), message(&proposed, &digest, models.policy));
    let commit = repo.write_commit(&NewCommit {
        tree,
        parents: &start.parents,
        message: &message,
        authored: now,
        committed: now,
    })?;
    lock.move_branch(branch, local, commit, "propose", now)?;
    repo.identity_notice().iter().for_each(|notice| models.context.console.warn(notice));
    drop(bytes);
    Ok(Proposed { commit: Some(commit), is_open: true, ..proposed })
}

fn prepare(
    workspace: &Workspace<'_>,
    options: &Propose,
    governed: ObjectId,
    start: &Start,
) -> Result<Proposed> {
    let (models, snapshots, scope) = (workspace.models(), workspace.snapshots(), &options.adopt.scope);
    let (repo, console) = (models.repo()?, models.context.console);
    // This loads two models of its own, so it goes before the others are in memory.
    let earlier = changes_on_branch(&models, &snapshots, start)?;
    let files = models.existing_at(Some(&Point::Revision(start.from.to_string())))?;
    let mut data =
        AuditData::load_from(workspace, files, &Selection { scope: scope.clone(), ..Selection::default() })?;
    data.model.hold(scope)?;
    let model_in = |commit| data.model.changed_to(models.in_commit(commit)?, scope)?.holding(scope);
    let ((fork_source, at_fork), on_governed) =
        (model_in(start.fork)?.into_parts(), model_in(Some(governed))?);
    // The proposal must be readable under the `format` of its own branch too.
    let format = on_governed.policy().format.min(data.model.policy().format);
    data.model.set_policy(Policy { format, ..on_governed.policy().clone() });
    let of_governed = Inputs::new(&on_governed, &data.catalog, &data.tables, scope, data.now);
    let chooser = DriftChooser::new(on_governed.loaded(), of_governed, &earlier, options.breaking)?;
    let adoption = Adoption {
        inputs: data.inputs(),
        model: data.model.loaded(),
        options: options.adopt.options,
        takes_table: &|id| chooser.takes_table(id),
        takes_change: &|change, table| chooser.takes(change, table),
        takes_unqueryable: options.breaking,
        progress: console,
    };
    let has_schema =
        repo.find(repo.commit(start.from)?.tree, &format!("{}{SCHEMA_FILE}", models.folder))?.is_some();
    let mut paths = FreePaths::new(&data.model.files)?;
    let text = StoredText { files: &data.model.files, tables: &data.tables, branch: snapshots.branch()? };
    let (mut adopted, mut editor) = adoption.run(&text, &mut |datasets, adopted| {
        paths.add_types(datasets, has_schema, &mut adopted.new_types, &mut adopted.edits);
        Ok(())
    })?;
    drop(adoption);
    let Untaken { mut left_out, likely_renames, mut withdrawn } = chooser.finish(&adopted.decisions)?;
    left_out.extend(
        adopted.not_queryable.iter().map(|id| (Change::table_added(id), WhyLeftOut::RejectedByAthena)),
    );
    // Free the parsed types before building the edits, to lower peak memory.
    drop(on_governed);
    let files = data.model.into_parts().0;
    adopted.decisions.retain(|(change, _)| withdrawn.binary_search(&change.subject).is_err());
    let is_back = |id: &TableId| scope.reaches_table(id) && data.catalog.content(id).is_some();
    let as_at_fork = earlier.withdraw(&mut withdrawn, &mut editor, &at_fork, is_back);
    adopted.edits.extend(edits_of(&editor, &files, &mut paths)?);
    for (path, original) in as_at_fork {
        let (text, encoding) = fork_source.read_listed(&original.file)?;
        match adopted.edits.iter_mut().find(|edit| Some(&edit.path) == path.as_ref()) {
            Some(edit) => edit.after = Some(text),
            None if path.is_some() => {}
            None => adopted.edits.push(FileEdit {
                path: original.file.clone(),
                before: None,
                after: Some(text),
                encoding,
            }),
        }
    }
    let (branch, is_open) = (options.branch.clone(), start.fork.is_some());
    Ok(Proposed {
        branch,

        commit: None,
        is_open,
        snapshot: data.catalog_version,
        adopted,
        withdrawn,
        left_out,
        likely_renames,
    })
}

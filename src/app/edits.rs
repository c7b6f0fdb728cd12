//! Turns an edited model into edits of files, and writes them to the work tree.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::load::model_files::ModelFiles;
use super::load::models::Models;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::TableId;
use crate::core::model::edit::{EditedType, ModelEditor};
use crate::core::model::files::{FileEdit, SCHEMA_FILE, WAIVERS_FILE, usual_file};
use crate::core::schema::dataset::Dataset;
use crate::files::{self, FileChange, Replaces, WorkTreeLock};
use crate::store::Repo;
use crate::yaml;

/// Hands out file names that are free, also on a disk that ignores case.
pub struct FreePaths(HashSet<String>);

impl FreePaths {
    pub fn new(source: &ModelFiles<'_>) -> Result<Self> {
        Ok(Self(source.type_files()?.iter().map(|path| path.to_lowercase()).collect()))
    }

    pub fn claim(&mut self, id: &TableId) -> String {
        let usual = usual_file(id);
        let (mut path, mut number) = (usual.clone(), 1);
        while !self.0.insert(path.to_lowercase()) {
            number += 1;
            path = format!("{}~{number}.yaml", usual.trim_end_matches(".yaml"));
        }
        path
    }

    /// Gives each new type a file. With `has_schema`, the file points editors at the JSON Schema.
    pub fn add_types(
        &mut self,
        datasets: Vec<Dataset>,
        has_schema: bool,
        files: &mut Vec<(TableId, String)>,
        edits: &mut Vec<FileEdit>,
    ) {
        let schema = has_schema.then(|| format!("../../{SCHEMA_FILE}"));
        let texts = datasets.into_par_iter().map(|it| (yaml::new_type_file(&it, schema.as_deref()), it.id));
        for (mut text, id) in texts.collect::<Vec<_>>() {
            let path = self.claim(&id);
            text.shrink_to_fit();
            files.push((id, path.clone()));
            edits.push(FileEdit { path, before: None, after: Some(text), encoding: Default::default() });
        }
    }
}

/// Whether new files can point editors at the JSON Schema.
pub fn has_schema(models: &Models<'_>) -> Result<bool> {
    Ok(models.root()?.join(SCHEMA_FILE).exists() || models.is_left_out(SCHEMA_FILE)?)
}

/// Fails, naming each file and why, unless every edit is safe.
pub fn edits_of(
    editor: &ModelEditor,
    source: &ModelFiles<'_>,
    paths: &mut FreePaths,
) -> Result<Vec<FileEdit>> {
    // An edit makes the text hold the editor's data, so it would undo what was saved since that was read.
    let saved_meanwhile =
        |path: &str| files::changed_meanwhile(path).next("no file was changed; run the command again");
    let edit_one = |(id, EditedType { file, renames, original, .. }): (&TableId, &EditedType)| {
        let (before, encoding) = source.read_listed(file)?;
        let data = original.dataset.to_data();
        let is_as_read = source.is_as_listed(file, before.as_bytes())?;
        if !is_as_read && yaml::read_type(file, &before)?.to_data() != data {
            return Err(saved_meanwhile(file));
        }
        let after = editor
            .model
            .dataset(id)
            .map(|after| yaml::edit_known_type(file, &before, &data, after, renames))
            .transpose()?;
        Ok(FileEdit { path: file.clone(), before: Some(before), after, encoding })
    };
    let results: Vec<Result<FileEdit>> = editor.touched.par_iter().map(edit_one).collect();
    Error::all(results.iter().filter_map(|result| result.as_ref().err().cloned()))?;
    let mut edits = Vec::new();
    for ((id, EditedType { former_id, .. }), mut edit) in
        editor.touched.iter().zip(results.into_iter().flatten())
    {
        if let Some(path) = editor.replaced.get(id) {
            let (before, encoding) = source.read_listed(path)?;
            edits.push(FileEdit {
                path: path.clone(),
                before: Some(before),
                after: edit.after.take(),
                encoding,
            });
        } else if id != former_id && edit.path == usual_file(former_id) {
            // A renamed table's file follows it, unless the team had put that file somewhere of their own.
            edits.push(FileEdit {
                path: paths.claim(id),
                before: None,
                after: edit.after.take(),
                encoding: edit.encoding,
            });
        }
        edits.push(edit);
    }
    if editor.waivers_changed {
        let (before, encoding) = source.read(WAIVERS_FILE)?.unzip();
        let text = before.as_deref().unwrap_or_default();
        if source.is_work_tree() && yaml::read_waivers(WAIVERS_FILE, text)? != editor.original_waivers {
            return Err(saved_meanwhile(WAIVERS_FILE));
        }
        let after = yaml::edit_waivers(WAIVERS_FILE, text, editor.model.waivers.all())?;
        edits.push(FileEdit {
            path: WAIVERS_FILE.to_owned(),
            before,
            after: Some(after),
            encoding: encoding.unwrap_or_default(),
        });
    }
    edits.retain(|edit| edit.before != edit.after);
    Ok(edits)
}

/// The only way to write edits to the work tree. Take it before the model is read, so that no other
/// command changes the model between the reading and the writing.
pub struct EditLock<'a> {
    /// `None` in a dry run, which writes nothing.
    lock: Option<WorkTreeLock>,
    models: Models<'a>,
}

impl<'a> EditLock<'a> {
    pub fn take(models: &Models<'a>, dry_run: bool) -> Result<Self> {
        let (root, progress) = (models.root()?, models.context.console);
        let git_dir = models.repo().ok().map(Repo::git_dir);
        let lock = (!dry_run).then(|| WorkTreeLock::take(root, git_dir, progress)).transpose()?;
        Ok(Self { lock, models: *models })
    }

    /// Writes the editor's edits, and returns them.
    pub fn apply(&self, editor: &ModelEditor, source: &ModelFiles<'_>) -> Result<Vec<FileEdit>> {
        let edits = edits_of(editor, source, &mut FreePaths::new(source)?)?;
        self.write(&edits, editor).map(|()| edits)
    }

    /// `edits` include those of `editor`. They are written in order, except that the types in which
    /// something is renamed come last: while the old name is there, the same command can finish the rest.
    pub fn write(&self, edits: &[FileEdit], editor: &ModelEditor) -> Result<()> {
        let Some(lock) = &self.lock else { return Ok(()) };
        self.models.require_checked_out(edits.iter().map(|edit| edit.path.as_str()))?;
        let renamed: HashMap<_, usize> = files_with_renames(editor).into_iter().zip(1..).collect();
        let bytes = edits.iter().map(|edit| Ok((edit.bytes_before(), edit.bytes()?)));
        let bytes = bytes.collect::<Result<Vec<_>>>()?;
        let mut changes: Vec<(usize, FileChange<'_>)> = Vec::new();
        for (FileEdit { path, .. }, (before, after)) in edits.iter().zip(&bytes) {
            let replaces =
                before.as_deref().map_or(Replaces::Nothing, |bytes| Replaces::AsRead { path, bytes });
            let turn = renamed.get(path.as_str()).copied().unwrap_or(0);
            let mut change = FileChange { path, bytes: after.as_deref(), replaces };
            // `edits_of` gives a move as the new file, followed by the deletion of the old one.
            if let Some((_, new)) = changes.pop_if(|_| turn > 0 && after.is_none()) {
                (change.path, change.bytes) = (new.path, new.bytes);
                if new.replaces != Replaces::Nothing {
                    changes.push((0, FileChange { bytes: None, ..new }));
                }
            }
            changes.push((turn, change));
        }
        changes.sort_by_key(|(turn, _)| *turn);
        lock.write_all(
            &changes.into_iter().map(|(_, change)| change).collect::<Vec<_>>(),
            self.models.context.console,
        )
    }
}

/// The files of the types in which something is renamed, each after those that refer to it.
fn files_with_renames(editor: &ModelEditor) -> Vec<&str> {
    let has_rename = |id: &TableId| {
        editor.touched.get(id).zip(editor.model.dataset(id)).is_some_and(|(edited, after)| {
            *id != edited.former_id || edited.original.dataset.former_subjects() != after.former_subjects()
        })
    };
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    let mut stack: Vec<_> = editor.touched.keys().map(|id| (id, false)).collect();
    while let Some((id, are_referrers_done)) = stack.pop() {
        if are_referrers_done {
            files.push(editor.touched[id].file.as_str());
        } else if seen.insert(id) && has_rename(id) {
            stack.push((id, true));
            stack.extend(editor.model.index.referrers(id).map(|referrer| (referrer, false)));
        }
    }
    files
}

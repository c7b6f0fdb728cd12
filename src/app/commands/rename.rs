//! `rename`.

use crate::app::edits::EditLock;
use crate::app::load::snapshots::Snapshots;
use crate::app::load::workspace::Workspace;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId};
use crate::core::base::selector::Selector;
use crate::core::base::subject::{Step, Subject, parse_path};
use crate::core::base::words::did_you_mean;
use crate::core::catalog::{Catalog, Presence};
use crate::core::model::Model;
use crate::core::model::edit::{ModelEditor, already_in_model};
use crate::core::model::files::FileEdit;
use crate::yaml;

/// `new` may be the new name alone. Returns it in full, with the edits: none if the rename
/// was made before.
pub fn rename(
    workspace: &Workspace<'_>,
    old: &Subject,
    new: &str,
    dry_run: bool,
) -> Result<(Subject, Vec<FileEdit>)> {
    let models = &workspace.models();
    let steps = parse_path(new).map_err(Error::new)?;
    let new = match steps.as_slice() {
        [only] => Subject::from_steps([old.parent(), std::slice::from_ref(only)].concat()),
        _ => Subject::from_steps(steps),
    };
    let lock = EditLock::take(models, dry_run)?;
    let (source, model) = models.load_for_editing()?.into_parts();
    // A run that was killed after its last write is finished too.
    if is_renamed_already(&model, old, &new) {
        return Ok((new, Vec::new()));
    }
    let renames = each_rename(&model, old, &new)?;
    let mut editor = ModelEditor::new(model);
    if old.table().is_none() {
        editor.move_waivers(old, &new);
    }
    let snapshots = workspace.snapshots();
    let mut catalog = None;
    for (old, new) in &renames {
        let existing =
            new.table().and_then(|id| editor.model.get(&id)).filter(|it| it.dataset.has(new)).cloned();
        editor.rename(old, new)?;
        let Some(bare) = existing else { continue };
        if yaml::Locator::new(&source.read_listed(&bare.file)?.0).has_comment(new) {
            return Err(already_in_model(new, "it has a comment"));
        }
        let catalog = match &mut catalog {
            Some(catalog) => catalog,
            unread if snapshots.exist()? => unread.insert(snapshots.catalog_at(None)?.catalog),
            unread => unread.insert(Catalog::default()),
        };
        // While the catalog has both, they are two different things, and the model must keep both.
        if !is_gone(&snapshots, catalog, old)? {
            return Err(already_in_model(new, &format!("no snapshot shows that {old} is gone")));
        }
    }
    let edits = lock.apply(&editor, &source)?;
    let policy = &editor.model.policy;
    let selectors = policy.exclude.iter().chain(policy.overrides.iter().flat_map(|entry| &entry.selectors));
    let selectors = selectors.chain(policy.defaults.selectors());
    let is_left_behind =
        |it: &&Selector| it.spelling().is_within(old) || (it.governs(old) && !it.governs(&new));
    for selector in selectors.filter(is_left_behind) {
        models
            .context
            .console
            .warn(&format!("purport.yaml still says `{selector}`; change it if it should follow the rename"));
    }
    Ok((new, edits))
}

/// A database is renamed table by table.
fn each_rename(model: &Model, old: &Subject, new: &Subject) -> Result<Vec<(Subject, Subject)>> {
    let ([Step::Member(database)], [_]) = (old.steps(), new.steps()) else {
        return Ok(vec![(old.clone(), new.clone())]);
    };
    let tables = model.index.ids_in(database).map(Subject::of_table);
    let renames = Vec::from_iter(tables.filter_map(|table| Some((table.clone(), table.moved(old, new)?))));
    if renames.is_empty() {
        let hint = did_you_mean(database.as_str(), model.index.databases());
        return Err(Error::new(format!("no table of {old} is in the model"))
            .next(hint.unwrap_or_else(|| "adopt them first".into())));
    }
    Ok(renames)
}

fn is_gone(snapshots: &Snapshots<'_>, catalog: &Catalog, subject: &Subject) -> Result<bool> {
    let Some(id) = subject.table() else { return Ok(false) };
    let presence = catalog.presence(&id);
    let table = presence.read(&id, &snapshots.tables(), &snapshots.policy.parameters)?;
    Ok(table.map_or(presence == Presence::Absent, |table| {
        table.dataset.elements.is_some() && !table.dataset.has(subject)
    }))
}

fn is_renamed_already(model: &Model, old: &Subject, new: &Subject) -> bool {
    if let ([Step::Member(old)], [Step::Member(new)]) = (old.steps(), new.steps()) {
        let was_there = |id: &TableId| {
            model.dataset(id).is_some_and(|it| it.former_ids().any(|former| former.database == *old))
        };
        return model.index.ids_in(old).next().is_none() && model.index.ids_in(new).any(was_there);
    }
    let former = match old.column() {
        None => old.table().map(|id| Name::new(&id.to_string())),
        Some(_) => old.last_name().filter(|_| old.parent() == new.parent()).cloned(),
    };
    let meaning = model.dataset_at(new).and_then(|dataset| dataset.meaning_at(new));
    !model.dataset_at(old).is_some_and(|dataset| dataset.has(old))
        && meaning
            .zip(former)
            .is_some_and(|(meaning, former)| meaning.formerly.iter().any(|it| Name::new(it) == former))
}

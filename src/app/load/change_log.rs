//! The changes of both branches, read for the selected tables only.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::merges::{Authors, authorship, merged_files};
use super::models::Models;
use super::snapshots::Snapshots;
use super::stored_model::StoredModel;
use super::workspace::Workspace;
use crate::app::context::Console;
use crate::core::base::error::Result;
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::base::time::{Time, rfc3339};
use crate::core::catalog::Catalog;
use crate::core::catalog::diff::diff_tables;
use crate::core::history::{Authorship, Event, EventSource, TypeVersion, follow_renames};
use crate::core::lineage::sensitive_changes::{mark_sensitive, written_meanings};
use crate::core::model::diff::diff_types;
use crate::core::model::files::{POLICY_FILE, is_type_file};
use crate::core::model::index::TypeFile;
use crate::core::model::policy::Policy;
use crate::core::model::policy_diff::{PolicyChange, defaults_and_waivers, diff_policy};
use crate::core::model::{Model, ModelSource, Type};
use crate::core::schema::diff::Change;
use crate::store::{Commit, DEEPEN, Timeline};

/// What happened to the tables that a scope reaches, under any of their names.
#[derive(Default)]
pub struct ChangeLog {
    /// Oldest first, the catalog's before the model's.
    pub events: Vec<Event>,
    /// Each present type's versions, oldest first, through its renames. Empty unless they were asked for.
    pub versions: BTreeMap<TableId, Vec<TypeVersion>>,
    /// Old and new subjects.
    pub renames: Vec<(Subject, Subject)>,
    /// The policy after each change of its `defaults`, oldest first.
    pub policies: Vec<(Authorship, Policy)>,
    /// The `defaults` and the waivers that bear on the scope, as the last commit left them.
    settings: Model,
    /// Each table that a snapshot found gone: that snapshot, and when the table was last seen before it.
    pub removals: Vec<(ObjectId, TableId, Time)>,
    /// Why the governed branch's tip cannot be read.
    pub fault: Option<String>,
    /// Every version of every type that was read, deleted ones too, oldest first.
    past_labels: BTreeMap<TableId, Vec<(Time, LabelledType)>>,
}

fn event_of(commit: &Commit) -> Event {
    Event {
        at: commit.time,
        source: EventSource::Model,
        commit: commit.id,
        author: commit.author.clone(),
        merged_by: (commit.parents.len() > 1).then(|| commit.author.clone()),
        changes: Vec::new(),
        policy_changes: Vec::new(),
    }
}

/// `None` for a type without a sensitivity, which need not be held.
type LabelledType = Option<Arc<Type>>;

const TYPES_AT_ONCE: usize = 10_000;

impl ChangeLog {
    /// `stored` is as `commit` left it, and `replaced` has each changed type's earlier file. Returns the changes,
    /// and who made those that came through a merge.
    fn note_types(
        &mut self,
        models: &Models<'_>,
        commit: &Commit,
        stored: &StoredModel<'_>,
        replaced: Vec<(TableId, Option<TypeFile>)>,
        with_versions: bool,
    ) -> Result<(Vec<Change>, BTreeMap<TableId, Authors>)> {
        let read = |(id, file): (TableId, Option<TypeFile>)| {
            let before = file.map(|file| stored.read_file(&file, false)).transpose()?.flatten();
            Ok(((id.clone(), before), stored.read(&id)?))
        };
        let (earlier, now): (BTreeMap<_, _>, Vec<_>) =
            replaced.into_par_iter().map(read).collect::<Result<_>>()?;
        let mut model = Model::default();
        now.into_iter().flatten().for_each(|governed| model.insert(governed));
        let ids: Vec<_> = earlier.keys().cloned().collect();
        let before = |id: &TableId| Some(&earlier.get(id)?.as_ref()?.dataset);
        let mut changes = diff_types(before, &model, &ids);
        mark_sensitive(&mut changes, |id| {
            written_meanings(id, [before(id), model.dataset(id)], stored.policy())
        })?;
        let event = Event { changes, ..event_of(commit) };
        for (old, new) in event
            .renames()
            .filter(|(old, _)| old.column().is_none())
            .filter_map(|(old, new)| old.table().zip(new.table()))
        {
            let versions = self.versions.remove(&old).unwrap_or_default();
            self.versions.insert(new, versions);
        }
        let files_of = |id: &TableId| {
            let sides = [model.get(id), earlier.get(id).and_then(Option::as_ref)];
            sides.into_iter().flatten().map(|governed| governed.file.as_str())
        };
        let wanted: HashSet<_> = ids.iter().flat_map(files_of).collect();
        let mut merged = merged_files(models, commit, |path| wanted.contains(path))?;
        let authors: BTreeMap<_, _> = ids
            .iter()
            .filter_map(|id| {
                let file = files_of(id).find_map(|path| merged.get(path))?;
                Some((id.clone(), Authors::new(file, earlier.get(id)?.as_deref())))
            })
            .collect();
        for id in ids {
            let Some(governed) = model.get(&id).cloned() else {
                self.versions.remove(&id);
                continue;
            };
            self.renames.extend(governed.dataset.former_subjects());
            let has_label = governed.dataset.meanings().any(|(_, meaning)| meaning.sensitivity.is_some());
            self.past_labels
                .entry(id.clone())
                .or_default()
                .push((commit.time, has_label.then(|| governed.clone())));
            let version = TypeVersion {
                merged: merged.remove(&governed.file).map(|file| file.versions).unwrap_or_default(),
                governed,
                by: authorship(commit),
            };
            self.versions.entry(id).or_default().extend(with_versions.then_some(version));
        }
        Ok((event.changes, authors))
    }

    /// `model` is as `commit` left it.
    fn note_settings(
        &mut self,
        models: &Models<'_>,
        commit: &Commit,
        model: &Model,
        scope: &Scope,
    ) -> Result<()> {
        let ids = scope
            .tables()
            .unwrap_or_else(|| model.index.ids().filter(|id| scope.reaches_table(id)).cloned().collect());
        let settings = defaults_and_waivers(model, |selector| match selector.exact() {
            Some(subject) => scope.concerns(subject),
            None => scope.is_everything() || ids.iter().any(|id| selector.reaches_table(id)),
        });
        let before = std::mem::replace(&mut self.settings, settings);
        let merged = merged_files(models, commit, |path| !is_type_file(path))?;
        for (file, policy_changes) in
            &diff_policy(&before, &self.settings).into_iter().chunk_by(PolicyChange::file)
        {
            let mut event = Event { policy_changes: policy_changes.collect(), ..event_of(commit) };
            event.author = merged.get(file).map_or(event.author, |file| file.last_author.to_string());
            if file == POLICY_FILE {
                let (author, merged_by) =
                    (event.author.as_str().into(), event.merged_by.as_deref().map(Into::into));
                self.policies.push((
                    Authorship { author, merged_by, ..authorship(commit) },
                    self.settings.policy.clone(),
                ));
            }
            self.events.extend((!commit.is_cut).then_some(event));
        }
        Ok(())
    }
}

pub fn read_change_log(
    workspace: &Workspace<'_>,
    scope: &Scope,
    timeline: &Timeline<'_>,
    commits: &[Commit],
    with_versions: bool,
) -> Result<ChangeLog> {
    let mut reach = scope.clone();
    // A type's earlier name shows only once the type is read, and then that name needs reading too.
    let mut log = loop {
        let log = model_changes(&workspace.models(), &reach, commits, with_versions)?;
        let followed = follow_renames(&reach, &log.renames);
        if followed
            .selectors()
            .iter()
            .filter_map(|selector| selector.exact()?.table())
            .all(|id| reach.reaches_table(&id))
        {
            break log;
        }
        reach = followed;
    };
    let mut snapshots = catalog_changes(&workspace.snapshots(), &reach, timeline, &mut log.removals)?;
    for Event { at, changes, .. } in &mut snapshots {
        // What was removed had its label then, and what was added got one later.
        mark_sensitive(changes, |id| {
            let versions = log.past_labels.get(id).map_or(&[][..], Vec::as_slice);
            let then = versions.iter().rfind(|(time, _)| time <= at).or(versions.first());
            written_meanings(
                id,
                [then, versions.last()].map(|version| Some(&version?.1.as_ref()?.dataset)),
                &workspace.policy,
            )
        })?;
    }
    log.renames
        .extend(snapshots.iter().flat_map(Event::renames).map(|(old, new)| (old.clone(), new.clone())));
    log.events.splice(..0, snapshots);
    Ok(log)
}

fn catalog_changes(
    snapshots: &Snapshots<'_>,
    scope: &Scope,
    timeline: &Timeline<'_>,
    removals: &mut Vec<(ObjectId, TableId, Time)>,
) -> Result<Vec<Event>> {
    let (console, tables, mut events, mut before) =
        (snapshots.context.console, snapshots.tables(), Vec::new(), Catalog::default());
    console.stage("Reading snapshots", Some(timeline.snapshots().len()));
    for state in timeline.replay(scope) {
        let (snapshot, catalog) = state?;
        // What a shallow clone's first snapshot holds was not added by it.
        if !snapshot.is_boundary {
            let changed = before.changed_tables(&catalog);
            let gone = changed.iter().filter(|id| catalog.content(id).is_none());
            removals
                .extend(gone.filter_map(|id| Some((snapshot.commit, id.clone(), before.last_seen(id)?.at))));
            let changes = diff_tables(&before, &catalog, &changed, &tables, &snapshots.policy.parameters)?;
            events.push(Event {
                at: snapshot.stamp.at,
                source: EventSource::Catalog,
                commit: snapshot.commit,
                author: snapshot.author.clone(),
                merged_by: None,
                changes,
                policy_changes: Vec::new(),
            });
        }
        before = catalog;
        console.step();
    }
    Ok(events)
}

fn model_changes(
    models: &Models<'_>,
    scope: &Scope,
    commits: &[Commit],
    with_versions: bool,
) -> Result<ChangeLog> {
    let (mut log, mut stored, mut replaced) = (ChangeLog::default(), models.empty()?, BTreeMap::new());
    models.context.console.stage("Reading the model's commits", Some(commits.len()));
    for commit in commits {
        models.context.console.step();
        let changed = models
            .files_changed(commit.parents.first().copied().filter(|_| !commit.is_cut), Some(commit.id))?;
        let update = stored.update(changed)?;
        if update.policy_changed || update.waivers_changed {
            log.note_settings(models, commit, stored.loaded(), scope)?;
        }
        for (id, file) in update.earlier {
            // Any table's `formerly` may name one that the scope reaches.
            if scope.reaches_table(&id)
                || !stored.index().former_ids(&id).is_empty()
                || log.versions.contains_key(&id)
            {
                replaced.entry(id).or_insert(file);
            }
        }
        // A broken commit's changes count from the commit that mends it.
        if replaced.is_empty() || stored.faults(scope).next().is_some() {
            continue;
        }
        // Types are compared in parts to bound memory, unless a rename may pair one with any other.
        let has_rename = replaced.keys().any(|id| !stored.index().former_ids(id).is_empty());
        let size = if has_rename { replaced.len() } else { TYPES_AT_ONCE };
        let (mut event, mut authors) = (event_of(commit), BTreeMap::new());
        for part in &std::mem::take(&mut replaced).into_iter().chunks(size) {
            let (changes, of_part) =
                log.note_types(models, commit, &stored, part.collect(), with_versions)?;
            event.changes.extend(changes);
            authors.extend(of_part);
        }
        if !commit.is_cut {
            log.events.extend(event.split_by_author(|change| {
                Some(authors.get(&change.subject.table()?)?.of(&change.subject, change.attribute()))
            }));
        }
    }
    log.renames.sort();
    log.renames.dedup();
    Ok(ChangeLog { fault: stored.faults(scope).next().map(|error| error.to_string()), ..log })
}

/// Tells the user if either branch is cut short in this clone.
pub fn warn_if_cut(console: &dyn Console, timeline: &Timeline<'_>, commits: &[Commit]) {
    let snapshots = timeline.snapshots().first().filter(|_| timeline.is_cut()).map(|first| first.stamp.at);
    let cut_at = snapshots.max(commits.first().filter(|first| first.is_cut).map(|first| first.time));
    if let Some(at) = cut_at {
        console.warn(&format!("this clone is shallow, so history is cut at {}; {DEEPEN}", rfc3339(at)));
    }
}

//! The one place where files become a model: an index of all types, each of which is read when it is asked for.
//!
//! It is fed the files that changed, which at first is all of them. So the same code loads a model, derives another
//! from it, and follows one through history.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::model_files::{ChangedFiles, ModelFiles, is_setting, parse_policy, parse_waivers};
use super::type_reader::TypeReader;
use crate::core::base::error::{Error, ErrorKind, Result};
use crate::core::base::memo::remembered;
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::owner::Owner;
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::model::files::{POLICY_FILE, WAIVERS_FILE, is_type_file};
use crate::core::model::index::{Outline, TypeFile, TypeIndex};
use crate::core::model::policy::{Policy, require_among_owners};
use crate::core::model::waiver::Waivers;
use crate::core::model::{Model, ModelSource, Type};
use crate::core::rules::finding::{Anchor, Finding, Place};
use crate::store::{Section, TreeFile};
use crate::yaml;

#[derive(Clone)]
pub struct StoredModel<'w> {
    pub files: ModelFiles<'w>,
    reader: &'w TypeReader,
    state: Arc<State>,
}

#[derive(Clone, Default)]
struct State {
    model: Model,
    /// Filled in at the first change, since most models never see one.
    ids_by_file: HashMap<Arc<str>, TableId>,
    /// The files whose `type` another file has already.
    duplicates: BTreeMap<Arc<str>, (Outline, ObjectId)>,
    /// Each with its table, where that can still be told.
    broken: BTreeMap<Arc<str>, (Option<TableId>, Error)>,
}

/// What some files changed.
#[derive(Default)]
pub struct ModelUpdate {
    /// The types in those files, each with the file that it had before.
    pub earlier: Vec<(TableId, Option<TypeFile>)>,
    pub policy_changed: bool,
    pub waivers_changed: bool,
}

impl<'w> StoredModel<'w> {
    /// It has no types until `update` gives it some.
    pub fn empty(files: ModelFiles<'w>, reader: &'w TypeReader) -> Self {
        Self { files, reader, state: Arc::default() }
    }

    /// The model in `files`, of which only those that differ from this one's are read.
    pub fn moved_to(&self, files: ModelFiles<'w>) -> Result<(Self, ModelUpdate)> {
        let changed = files.changes_since(&self.files)?;
        let mut model = Self { files, reader: self.reader, state: self.state.clone() };
        let update = model.update(changed)?;
        Ok((model, update))
    }

    /// This model, which is that of a commit, ready to be updated with the files of other commits.
    pub fn detached(&self) -> Self {
        Self { files: self.files.of_no_commit(), reader: self.reader, state: self.state.clone() }
    }

    /// Like `moved_to`, and fails if a type that `scope` reaches is broken.
    pub fn changed_to(&self, files: ModelFiles<'w>, scope: &Scope) -> Result<Self> {
        let (model, _) = self.moved_to(files)?;
        model.require_sound(scope).map(|()| model)
    }

    /// What is wrong with the `changed` files goes to `faults`.
    pub fn update(&mut self, changed: ChangedFiles) -> Result<ModelUpdate> {
        if changed.is_empty() {
            return Ok(ModelUpdate::default());
        }
        let (mut update, mut replaced, mut arrived) = (ModelUpdate::default(), Vec::new(), Vec::new());
        let (settings, types): (Vec<_>, Vec<_>) = changed.into_iter().partition(|(path, _)| is_setting(path));
        for (path, _) in settings.iter().chain(&types) {
            Arc::make_mut(&mut self.state).broken.remove(path);
        }
        for (path, file) in settings {
            self.update_settings(path, file, &mut update)?;
        }
        self.reader.expect_types(types.len());
        let outlines = types.into_par_iter().with_min_len(64).map(|(path, file)| {
            (file.map(|file| (self.reader.outline(&self.files, &path, file), file)), path)
        });
        let (outlines, state) = (outlines.collect::<Vec<_>>(), Arc::make_mut(&mut self.state));
        for (outline, path) in outlines {
            match outline {
                Some((Ok(outline), file)) => arrived.push((path.clone(), (outline, file.id))),
                Some((Err(error), _)) if !error.is(ErrorKind::BrokenModel) => return Err(error),
                Some((Err(error), file)) => {
                    let id = self
                        .files
                        .text_with_id(&path, file)
                        .ok()
                        .and_then(|text| yaml::id_of_broken_file(&text));
                    state.broken.insert(path.clone(), (id.clone(), error));
                    // In history, the last version that could be read stands in until the file is mended.
                    if !self.files.is_work_tree() && self.files.commit().is_none() {
                        continue;
                    }
                    arrived.extend(id.map(|id| (path.clone(), (Outline::of_id(id), file.id))));
                }
                None => {}
            }
            replaced.push(path);
        }
        let is_first = state.model.index.ids().len() == 0;
        if state.ids_by_file.is_empty() {
            state
                .ids_by_file
                .extend(state.model.index.files().map(|(id, file)| (file.path.clone(), id.clone())));
        }
        // All the old files go first, or a type that moved to another file would look like a duplicate.
        for path in replaced {
            state.duplicates.remove(&path);
            if let Some(id) = state.ids_by_file.remove(&path) {
                update.earlier.push((id.clone(), state.model.index.get(&id).cloned()));
                state.model.remove(&id);
            }
        }
        for (path, (outline, content)) in std::mem::take(&mut state.duplicates).into_iter().chain(arrived) {
            if state.model.index.has(&outline.id) {
                state.duplicates.insert(path, (outline, content));
                continue;
            }
            update.earlier.push((outline.id.clone(), None));
            state.ids_by_file.extend((!is_first).then(|| (path.clone(), outline.id.clone())));
            state.model.index.insert(outline, TypeFile { path, content: Some(content) });
        }
        Ok(update)
    }

    fn update_settings(
        &mut self,
        path: Arc<str>,
        file: Option<TreeFile>,
        update: &mut ModelUpdate,
    ) -> Result<()> {
        let text = file.map(|file| self.files.text_with_id(&path, file)).transpose();
        let State { model, broken, .. } = Arc::make_mut(&mut self.state);
        let read = text.and_then(|text| {
            if *path == *POLICY_FILE {
                let policy = parse_policy(text.as_deref())?;
                update.policy_changed = policy != model.policy;
                model.index.note_owners(policy.named_owners().cloned());
                model.policy = policy;
            } else {
                (model.waivers, update.waivers_changed) = (parse_waivers(text.as_deref())?, true);
            }
            Ok(())
        });
        match read {
            Err(error) if error.is(ErrorKind::BrokenModel) => broken.insert(path, (None, error)),
            read => return read,
        };
        Ok(())
    }

    /// Why the model cannot be used as it stands; the settings first, since they bear on everything. Another
    /// team's broken type does not stop a command whose `scope` leaves it out.
    pub fn faults(&self, scope: &Scope) -> impl Iterator<Item = Error> {
        let broken = self
            .state
            .broken
            .iter()
            .filter(|(_, (id, _))| id.as_ref().is_none_or(|id| scope.reaches_table(id)));
        let broken = broken.sorted_by_key(|(path, _)| is_type_file(path));
        let duplicates = self.state.duplicates.iter().filter_map(|(path, (Outline { id, .. }, _))| {
            let error = Error::new(format!("`type: {id}` is also in {}", self.index().file(id)?));
            Some(error.at(path).next("keep one of the two files, or correct its `type`").in_model())
        });
        broken.map(|(_, (_, error))| error.clone()).chain(duplicates)
    }

    pub fn require_sound(&self, scope: &Scope) -> Result<()> {
        Error::all(self.faults(scope))
    }

    /// For commands that edit or compare types. Brings into `loaded` those that `scope` reaches, those that refer
    /// to them, had one of their names or are derived from another, and the targets of all these.
    pub fn hold(&mut self, scope: &Scope) -> Result<()> {
        let index = self.index();
        let referrers =
            index.targets().filter(|id| scope.reaches_table(id)).flat_map(|id| index.referrers(id));
        let mut ids: BTreeSet<_> =
            index.ids().filter(|id| scope.reaches_table(id)).chain(referrers).collect();
        ids.extend(index.derived());
        ids.extend(index.successors().into_values());
        ids.extend(Vec::from_iter(ids.iter().flat_map(|id| index.targets_of(id))));
        let types =
            ids.into_par_iter().filter_map(|id| self.read(id).transpose()).collect::<Result<Vec<_>>>()?;
        let model = &mut Arc::make_mut(&mut self.state).model;
        types.into_iter().for_each(|governed| model.keep(governed));
        Ok(())
    }

    pub fn holding(mut self, scope: &Scope) -> Result<Self> {
        self.hold(scope).map(|()| self)
    }

    /// A type as it is in `file`, which may be one that an update has replaced.
    pub fn read_file(&self, file: &TypeFile, is_needed_often: bool) -> Result<Option<Arc<Type>>> {
        let read =
            |id| self.reader.read(&self.files, &file.path, TreeFile { id, is_link: false }, is_needed_often);
        file.content.map(read).transpose()
    }

    /// A mistyped owner must not pass for an empty result.
    pub fn require_owner(&self, wanted: &Owner) -> Result<()> {
        require_among_owners(wanted, self.index().owners())
    }

    /// The settings, the index, and the types that are held.
    pub fn loaded(&self) -> &Model {
        &self.state.model
    }

    pub fn set_policy(&mut self, policy: Policy) {
        Arc::make_mut(&mut self.state).model.policy = policy;
    }

    pub fn into_parts(self) -> (ModelFiles<'w>, Model) {
        (self.files, Arc::unwrap_or_clone(self.state).model)
    }

    /// Gives each finding its file and line, reading each file once.
    pub fn locate(&self, findings: &mut [Finding]) -> Result<()> {
        if findings.iter().any(|finding| finding.waived.is_some())
            && let Some(text) = self.files.text(WAIVERS_FILE)?
        {
            let locator = yaml::Locator::new(&text);
            for finding in findings.iter_mut().filter(|finding| finding.waived.is_some()) {
                let subject = finding.subject.clone();
                if let Some(waiver) = &mut finding.context_mut().waiver {
                    waiver.place = Some(Place {
                        file: WAIVERS_FILE.to_owned(),
                        line: locator.line(&subject, Anchor::Waiver(waiver.index)),
                    });
                }
            }
        }
        let mut by_file: BTreeMap<_, Vec<&mut Finding>> = BTreeMap::new();
        for finding in findings.iter_mut().filter(|finding| finding.place.is_none()) {
            let file = match finding.anchor {
                Anchor::Waiver(_) => Some((WAIVERS_FILE, None)),
                Anchor::Policy(_) => Some((POLICY_FILE, None)),
                _ => finding.table().and_then(|id| self.index().get(&id)).map(|it| (&*it.path, it.content)),
            };
            if let Some(file) = file {
                by_file.entry(file).or_default().push(finding);
            }
        }
        by_file.into_par_iter().try_for_each(|((file, content), findings)| {
            let lines = self.lines_in(
                file,
                content,
                &Vec::from_iter(findings.iter().map(|it| (&it.subject, it.anchor))),
            )?;
            for (finding, line) in findings.into_iter().zip(lines) {
                finding.place = Some(Place { file: file.to_owned(), line });
            }
            Ok(())
        })
    }

    fn lines_in(
        &self,
        path: &str,
        content: Option<ObjectId>,
        places: &[(&Subject, Anchor)],
    ) -> Result<Vec<usize>> {
        let lines_in = |text: String| {
            let locator = yaml::Locator::new(&text);
            places.iter().map(|(subject, anchor)| locator.line(subject, *anchor)).collect()
        };
        // A review's findings can be about the base's settings, which the proposal may have deleted.
        let Some(id) = content else { return Ok(self.files.text(path)?.map(lines_in).unwrap_or_default()) };
        remembered(self.files.memo(Section::Lines), &(id, places), || {
            self.files.text_with_id(path, TreeFile { id, is_link: false }).map(lines_in)
        })
    }
}

impl ModelSource for StoredModel<'_> {
    fn policy(&self) -> &Policy {
        &self.loaded().policy
    }

    fn waivers(&self) -> &Waivers {
        &self.loaded().waivers
    }

    fn index(&self) -> &TypeIndex {
        &self.loaded().index
    }

    fn read(&self, id: &TableId) -> Result<Option<Arc<Type>>> {
        if let Some(governed) = self.loaded().get(id) {
            return Ok(Some(governed.clone()));
        }
        let Some(file) = self.index().get(id) else { return Ok(None) };
        // Many types may refer to one, which must not be parsed for each of them.
        let governed = self.read_file(file, self.index().referrers(id).next().is_some())?;
        if governed.as_ref().is_some_and(|it| it.dataset.id != *id) {
            return Err(Error::new("was changed while the command ran")
                .at(&file.path)
                .next("run the command again"));
        }
        Ok(governed)
    }

    fn content_of(&self, id: &TableId) -> Option<ObjectId> {
        self.index().get(id)?.content
    }
}

//! The model's files, in the work tree or in a commit, and loading them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use crate::core::encoding::{Encoding, decode};
use crate::core::error::{Error, Result};
use crate::core::finding::{Anchor, Finding, Place};
use crate::core::model::{self, Model, POLICY_FILE, Type, WAIVERS_FILE};
use crate::core::name::{ObjectId, TableId};
use crate::core::policy::Policy;
use crate::core::progress::Progress;
use crate::core::scope::Scope;
use crate::core::waiver::Waivers;
use crate::store::{Repo, TreeFile};
use crate::{files, yaml};

pub enum ModelSource<'w> {
    WorkTree(&'w Path),
    Commit {
        repo: &'w Repo,
        id: ObjectId,
        files: BTreeMap<String, TreeFile>,
    },
    /// A time before the model existed.
    Nothing,
}

/// A type file, parsed or only identified.
pub enum Loaded {
    Whole(Arc<Type>),
    Skipped(TableId),
}

/// Type files by their content.
pub type Known = HashMap<ObjectId, Loaded>;

impl Loaded {
    pub fn id(&self) -> &TableId {
        match self {
            Self::Whole(governed) => &governed.dataset.id,
            Self::Skipped(id) => id,
        }
    }

    /// Skips the parse, which is most of the cost, where the file's first line shows it is not `needed`.
    pub fn from_text(path: &str, text: &str, needed: impl FnOnce(&TableId) -> bool) -> Result<Self> {
        match yaml::peek_id(text).filter(|id| !needed(id)) {
            Some(id) => Ok(Self::Skipped(id)),
            None => Ok(Self::Whole(Arc::new(Type {
                dataset: yaml::read_type(path, text)?,
                file: path.to_owned(),
            }))),
        }
    }
}

pub fn text_in_commit(repo: &Repo, path: &str, file: TreeFile) -> Result<(String, Encoding)> {
    if file.is_link {
        return Err(model::link_refusal(path));
    }
    let bytes = repo.blob(file.id)?;
    model::require_small(path, bytes.len() as u64)?;
    decode(bytes).map_err(|error| error.at(path))
}

/// The model's files that differ between two roots, as they are in the second.
pub fn changed_model_files(
    repo: &Repo,
    old: Option<ObjectId>,
    new: Option<ObjectId>,
) -> Result<Vec<(String, Option<TreeFile>)>> {
    let mut changed = repo.changed_files(old, new, &model::is_model_path)?;
    changed.retain(|(path, file)| {
        model::is_type_file(path) || !path.contains('/') || file.is_none_or(|file| file.is_link)
    });
    Ok(changed)
}

pub fn two_files(id: &TableId, first: &str, second: &str) -> Error {
    Error::new(format!("`type: {id}` is also in {first}"))
        .at(second)
        .next("keep one of the two files, or correct its `type`")
}

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_-".contains(letter)
}

/// The names of a scope's tables, if each of them stands as one word wherever a file refers to it.
fn words_for(scope: &Scope) -> Option<HashSet<String>> {
    let names = scope.tables()?.into_iter().map(|id| id.table.as_str().to_owned());
    names.map(|name| (!name.is_empty() && name.chars().all(is_word)).then_some(name)).collect()
}

/// Whether a type file could refer to a table that has one of these `names`, or any if there is no list.
fn could_refer_to(text: &str, names: Option<&HashSet<String>>) -> bool {
    let Some((_, rest)) = text.split_once("references") else { return false };
    let spells_one =
        |names: &HashSet<_>| rest.to_lowercase().split(|c| !is_word(c)).any(|it| names.contains(it));
    // An alias or an escape can stand for any name.
    text.contains(['*', '\\']) || names.is_none_or(spells_one)
}

impl<'w> ModelSource<'w> {
    pub fn of_commit(repo: &'w Repo, id: ObjectId, folder: &str) -> Result<Self> {
        let root = repo.find(repo.commit(id)?.tree, folder)?;
        let files =
            changed_model_files(repo, None, root)?.into_iter().filter_map(|(path, file)| Some((path, file?)));
        Ok(Self::Commit { repo, id, files: files.collect() })
    }

    pub fn commit(&self) -> Option<ObjectId> {
        if let Self::Commit { id, .. } = self { Some(*id) } else { None }
    }

    pub fn type_files(&self) -> Result<Vec<String>> {
        match self {
            Self::WorkTree(root) => files::list_model(root),
            Self::Commit { files, .. } => Ok(files
                .keys()
                .filter(|path| ![POLICY_FILE, WAIVERS_FILE].contains(&path.as_str()))
                .cloned()
                .collect()),
            Self::Nothing => Ok(Vec::new()),
        }
    }

    pub fn read(&self, path: &str) -> Result<Option<(String, Encoding)>> {
        match self {
            Self::WorkTree(root) => files::read_file(root, path)?
                .map(|bytes| decode(bytes).map_err(|error| error.at(path)))
                .transpose(),
            Self::Commit { repo, files, .. } => {
                files.get(path).map(|file| text_in_commit(repo, path, *file)).transpose()
            }
            Self::Nothing => Ok(None),
        }
    }

    pub fn text(&self, path: &str) -> Result<Option<String>> {
        Ok(self.read(path)?.map(|(text, _)| text))
    }

    pub fn policy(&self) -> Result<Policy> {
        self.text(POLICY_FILE)?
            .map_or_else(|| Ok(Policy::default()), |text| yaml::read_policy(POLICY_FILE, &text))
    }

    pub fn waivers(&self) -> Result<Waivers> {
        Ok(Waivers::new(yaml::read_waivers(WAIVERS_FILE, &self.text(WAIVERS_FILE)?.unwrap_or_default())?))
    }

    pub fn load_all(&self, progress: &dyn Progress) -> Result<Model> {
        self.load(&Scope::default(), progress)
    }

    /// The types that `scope` reaches, those that refer to them, and those that these refer to.
    pub fn load(&self, scope: &Scope, progress: &dyn Progress) -> Result<Model> {
        self.load_sharing(scope, progress, &mut Known::new())
    }

    /// Like `load`, but shares with `model`, which came from `other`, the types of the files that are alike.
    pub fn load_beside(
        &self,
        other: &ModelSource<'_>,
        model: &Model,
        scope: &Scope,
        progress: &dyn Progress,
    ) -> Result<Model> {
        let Self::Commit { files, .. } = self else { return self.load(scope, progress) };
        let differing: HashSet<_> = other.differences(self)?.into_iter().collect();
        let alike = model.ids().filter_map(|id| model.get(id)).filter(|it| !differing.contains(&it.file));
        let known = alike.filter_map(|it| Some((files.get(&it.file)?.id, Loaded::Whole(it.clone()))));
        self.load_sharing(scope, progress, &mut known.collect())
    }

    /// The first load fills `known`; a second one with the same scope does not even read those files.
    pub fn load_sharing(&self, scope: &Scope, progress: &dyn Progress, known: &mut Known) -> Result<Model> {
        let content = |path: &str| {
            if let Self::Commit { files, .. } = self { files.get(path).map(|file| file.id) } else { None }
        };
        let (paths, names) = (self.type_files()?, words_for(scope));
        progress.stage("Reading the model", Some(paths.len()));
        let load_one = |path: &str, needed: &dyn Fn(&TableId, &str) -> bool| {
            let text = self.text(path)?.unwrap_or_default();
            Loaded::from_text(path, &text, |id| needed(id, &text))
        };
        let load_in_scope = |path: &String| {
            progress.step();
            match content(path).and_then(|content| known.get(&content)) {
                Some(Loaded::Whole(governed)) if governed.file == *path => {
                    Ok(Loaded::Whole(governed.clone()))
                }
                Some(Loaded::Skipped(id)) => Ok(Loaded::Skipped(id.clone())),
                _ => load_one(path, &|id, text| {
                    scope.reaches_table(id) || could_refer_to(text, names.as_ref())
                }),
            }
        };
        let (loaded, is_first) = (paths.par_iter().map(load_in_scope).collect::<Vec<_>>(), known.is_empty());
        let (mut model, mut faults, mut files) = (Model::default(), Vec::new(), BTreeMap::new());
        match (self.policy(), self.waivers()) {
            (Ok(policy), Ok(waivers)) => (model.policy, model.waivers) = (policy, waivers),
            (policy, waivers) => faults.extend(policy.err().into_iter().chain(waivers.err())),
        }
        for (path, loaded) in paths.iter().zip(loaded) {
            match loaded {
                Ok(loaded) => {
                    faults.extend(
                        files
                            .insert(loaded.id().clone(), path)
                            .map(|first| two_files(loaded.id(), first, path)),
                    );
                    if let Loaded::Whole(governed) = &loaded {
                        model.insert(governed.clone());
                    }
                    known.extend(content(path).filter(|_| is_first).map(|content| (content, loaded)));
                }
                Err(error) => faults.push(error),
            }
        }
        Error::all(faults)?;
        let targets: BTreeSet<_> = model.targets().filter(|id| model.get(id).is_none()).cloned().collect();
        for path in targets.iter().filter_map(|id| files.get(id)) {
            if let Loaded::Whole(governed) = load_one(path, &|_, _| true)? {
                model.insert(governed);
            }
        }
        Ok(model)
    }

    /// The paths of the model's files that differ in `commit`, which is not the work tree.
    pub fn differences(&self, commit: &ModelSource<'_>) -> Result<Vec<String>> {
        let (none, mut paths) =
            (BTreeMap::new(), BTreeSet::from([POLICY_FILE, WAIVERS_FILE].map(String::from)));
        paths.extend(self.type_files()?.into_iter().chain(commit.type_files()?));
        let [own, other] = [self, commit]
            .map(|side| if let ModelSource::Commit { files, .. } = side { files } else { &none });
        let differs = |path: &String| -> Result<bool> {
            let Self::WorkTree(root) = self else { return Ok(own.get(path) != other.get(path)) };
            let (bytes, stored) = (files::read_file(root, path)?, other.get(path));
            let (Some(bytes), Some(stored), ModelSource::Commit { repo, .. }) = (&bytes, stored, commit)
            else {
                return Ok(bytes.is_some() || stored.is_some());
            };
            // Git may have checked the file out with other line ends.
            let unix = || bytes.iter().copied().filter(|byte| *byte != b'\r').collect::<Vec<_>>();
            Ok(repo.blob_id(bytes)? != stored.id && repo.blob_id(&unix())? != stored.id)
        };
        let compared = paths
            .into_par_iter()
            .filter_map(|path| differs(&path).map(|differs| differs.then_some(path)).transpose());
        compared.collect()
    }

    /// Gives each finding its file and line, reading each file once.
    pub fn locate<'f>(&self, model: &Model, findings: impl IntoIterator<Item = &'f mut Finding>) {
        let mut by_file: BTreeMap<&str, Vec<&mut Finding>> = BTreeMap::new();
        for finding in findings {
            let file = match finding.anchor {
                Anchor::Waiver(_) => Some(WAIVERS_FILE),
                Anchor::Policy(_) => Some(POLICY_FILE),
                _ => finding
                    .subject
                    .table()
                    .and_then(|id| model.get(&id))
                    .map(|governed| governed.file.as_str()),
            };
            if let Some(file) = file {
                by_file.entry(file).or_default().push(finding);
            }
        }
        by_file.into_par_iter().for_each(|(file, findings)| {
            let text = self.text(file).ok().flatten().unwrap_or_default();
            let locator = yaml::Locator::new(&text);
            for finding in findings {
                finding.place = Some(Place {
                    file: file.to_owned(),
                    line: locator.line(&finding.subject, finding.anchor),
                });
            }
        });
    }
}

//! The model's files, in the work tree or in a commit, each with git's id for its contents.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use itertools::{EitherOrBoth, Itertools};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::core::base::encoding::{Encoding, decode};
use crate::core::base::error::{Error, Result};
use crate::core::base::memo::Memo;
use crate::core::base::name::ObjectId;
use crate::core::model::files::{
    POLICY_FILE, WAIVERS_FILE, is_model_path, is_type_file, link_refusal, require_small,
};
use crate::core::model::policy::Policy;
use crate::core::model::waiver::Waivers;
use crate::files;
use crate::store::{DerivedIndex, Repo, Section, TreeFile};
use crate::yaml;

/// By path, in order.
type Listing = Vec<(Arc<str>, TreeFile)>;
/// Each as it is now, which is `None` for a deleted one.
pub type ChangedFiles = Vec<(Arc<str>, Option<TreeFile>)>;

#[derive(Clone)]
pub struct ModelFiles<'w> {
    repo: Option<&'w Repo>,
    /// From the top of the repository to the root.
    folder: &'w str,
    source: Source<'w>,
    listing: OnceLock<Listing>,
}

#[derive(Clone)]
enum Source<'w> {
    WorkTree {
        root: &'w Path,
        /// The files that a sparse checkout leaves out, which are read from git.
        left_out: BTreeMap<String, TreeFile>,
    },
    /// `None` for a time before the model existed.
    Commit(Option<ObjectId>),
}

fn text_of(path: &str, bytes: Vec<u8>) -> Result<(String, Encoding)> {
    decode(bytes).map_err(|error| error.at(path).in_model())
}

/// `text` is `None` where the file does not exist.
pub fn parse_policy(text: Option<&str>) -> Result<Policy> {
    text.map_or_else(
        || Ok(Policy::default()),
        |text| yaml::read_policy(POLICY_FILE, text).map_err(Error::in_model),
    )
}

pub fn parse_waivers(text: Option<&str>) -> Result<Waivers> {
    text.map_or_else(
        || Ok(Waivers::default()),
        |text| yaml::read_waivers(WAIVERS_FILE, text).map(Waivers::new).map_err(Error::in_model),
    )
}

/// The model's files that differ between two roots, as they are in the second.
pub fn changed_model_files(
    repo: &Repo,
    old: Option<ObjectId>,
    new: Option<ObjectId>,
) -> Result<ChangedFiles> {
    let changed = repo.changed_files(old, new, &is_model_path)?.into_iter();
    let changed = changed.filter(|(path, file)| file.is_none_or(|file| is_read(path, file)));
    Ok(changed.map(|(path, file)| (path.into(), file)).collect())
}

/// For a path of the model. A link is read only to be refused.
fn is_read(path: &str, file: TreeFile) -> bool {
    is_type_file(path) || !path.contains('/') || file.is_link
}

pub fn is_setting(path: &str) -> bool {
    [POLICY_FILE, WAIVERS_FILE].contains(&path)
}

impl<'w> ModelFiles<'w> {
    pub fn of_work_tree(root: &'w Path, repo: Option<&'w Repo>, folder: &'w str) -> Result<Self> {
        let mut left_out =
            repo.map(|it| it.files_left_out(folder, &is_model_path)).transpose()?.unwrap_or_default();
        left_out.retain(|path, file| is_read(path, *file));
        Ok(Self { repo, folder, source: Source::WorkTree { root, left_out }, listing: OnceLock::new() })
    }

    pub fn of_commit(repo: Option<&'w Repo>, id: Option<ObjectId>, folder: &'w str) -> Self {
        Self { repo, folder, source: Source::Commit(id), listing: OnceLock::new() }
    }

    pub fn of_no_commit(&self) -> Self {
        Self::of_commit(self.repo, None, self.folder)
    }

    pub fn commit(&self) -> Option<ObjectId> {
        if let Source::Commit(id) = self.source { id } else { None }
    }

    pub fn is_work_tree(&self) -> bool {
        matches!(self.source, Source::WorkTree { .. })
    }

    pub fn derived_index(&self) -> Option<&'w DerivedIndex> {
        self.repo?.derived_index()
    }

    pub fn memo(&self, section: Section) -> Option<&'w Memo> {
        Some(self.derived_index()?.section(section))
    }

    fn listing(&self) -> Result<&Listing> {
        if let Some(listing) = self.listing.get() {
            return Ok(listing);
        }
        let mut listing: Listing = match (&self.source, self.repo) {
            (Source::WorkTree { root, left_out }, _) => {
                let mut paths = self.type_files()?;
                paths.extend([POLICY_FILE, WAIVERS_FILE].map(String::from));
                let with_id = |path: String| {
                    let file = left_out.get(&path).copied().or_else(|| self.on_disk(root, &path))?;
                    Some((path.into(), file))
                };
                paths.into_par_iter().with_min_len(1024).filter_map(with_id).collect()
            }
            (Source::Commit(Some(id)), Some(repo)) => {
                let files = changed_model_files(repo, None, repo.find(repo.commit(*id)?.tree, self.folder)?)?;
                files.into_iter().filter_map(|(path, file)| Some((path, file?))).collect()
            }
            (Source::Commit(_), _) => Listing::new(),
        };
        listing.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(self.listing.get_or_init(|| listing))
    }

    /// Reads the file only if git's index cannot vouch for it.
    fn on_disk(&self, root: &Path, path: &str) -> Option<TreeFile> {
        let id = match self.repo.and_then(|repo| repo.staged_id(&format!("{}{path}", self.folder))) {
            Some((id, true)) => id,
            staged => match files::read_file(root, path) {
                Ok(bytes) => self.id_of(&bytes?, staged.map(|(id, _)| id)),
                // Whoever reads the file gets the error. Until then, it equals no other.
                Err(_) => ObjectId::default(),
            },
        };
        Some(TreeFile { id, is_link: false })
    }

    /// Git may have checked out the file `expected` with other line ends, and it is then still that file.
    fn id_of(&self, bytes: &[u8], expected: Option<ObjectId>) -> ObjectId {
        let hash = |bytes: &[u8]| {
            let id = self.repo.and_then(|repo| repo.blob_id(bytes).ok());
            id.unwrap_or_else(|| ObjectId::new(&Sha256::digest(bytes)))
        };
        let id = hash(bytes);
        let is_unix_form = |expected: &ObjectId| {
            let kept = |at: &usize| !bytes[*at..].starts_with(b"\r\n");
            *expected != id
                && hash(&Vec::from_iter((0..bytes.len()).filter(kept).map(|at| bytes[at]))) == *expected
        };
        expected.filter(is_unix_form).unwrap_or(id)
    }

    fn file(&self, path: &str) -> Result<Option<TreeFile>> {
        let listing = self.listing()?;
        Ok(listing.binary_search_by(|(own, _)| (**own).cmp(path)).ok().map(|place| listing[place].1))
    }

    /// Whether the file at `path` held these `bytes` when the model was listed. A commit's files cannot change.
    pub fn is_as_listed(&self, path: &str, bytes: &[u8]) -> Result<bool> {
        let listed = self.file(path)?.map(|file| file.id);
        Ok(!self.is_work_tree() || Some(self.id_of(bytes, listed)) == listed)
    }

    pub fn has_in_commit(&self, path: &str) -> Result<bool> {
        Ok(!self.is_work_tree() && self.file(path)?.is_some())
    }

    /// The files that are not as in `earlier`.
    pub fn changes_since(&self, earlier: &ModelFiles<'_>) -> Result<ChangedFiles> {
        let pairs = earlier.listing()?.iter().merge_join_by(self.listing()?, |a, b| a.0.cmp(&b.0));
        let change = |pair: EitherOrBoth<&(Arc<str>, TreeFile)>| match pair {
            EitherOrBoth::Both(old, new) if old.1 == new.1 => None,
            EitherOrBoth::Left((path, _)) => Some((path.clone(), None)),
            EitherOrBoth::Both(_, (path, file)) | EitherOrBoth::Right((path, file)) => {
                Some((path.clone(), Some(*file)))
            }
        };
        Ok(pairs.filter_map(change).collect())
    }

    pub fn type_files(&self) -> Result<Vec<String>> {
        match &self.source {
            Source::WorkTree { root, left_out } => {
                let left_out = left_out.keys().filter(|path| !is_setting(path)).cloned();
                Ok(itertools::merge(files::list_model(root)?, left_out).collect())
            }
            Source::Commit(_) => Ok(self
                .listing()?
                .iter()
                .map(|(path, _)| path.to_string())
                .filter(|it| !is_setting(it))
                .collect()),
        }
    }

    fn in_git(&self, path: &str, file: TreeFile) -> Result<(String, Encoding)> {
        let Some(repo) = self.repo.filter(|_| !file.is_link) else {
            return Err(link_refusal(path).in_model());
        };
        let bytes = repo.blob(file.id)?;
        require_small(path, bytes.len() as u64).map_err(Error::in_model)?;
        text_of(path, bytes)
    }

    /// The text of `file`, which is from the listing or, unless this is the work tree, from any commit.
    pub fn text_with_id(&self, path: &str, file: TreeFile) -> Result<String> {
        let (text, _) = match &self.source {
            Source::WorkTree { root, left_out } if !left_out.contains_key(path) => {
                let bytes = files::read_file(root, path).map_err(Error::in_model)?;
                let bytes = bytes.ok_or_else(|| deleted_meanwhile(path))?;
                // It was saved since it was listed, or git filters it. What follows from it is not about that id.
                if let Some(index) = self.derived_index()
                    && self.id_of(&bytes, Some(file.id)) != file.id
                {
                    index.make_read_only();
                }
                text_of(path, bytes)?
            }
            _ => self.in_git(path, file)?,
        };
        Ok(text)
    }

    pub fn read(&self, path: &str) -> Result<Option<(String, Encoding)>> {
        let file = match &self.source {
            Source::WorkTree { root, left_out } if !left_out.contains_key(path) => {
                return files::read_file(root, path)?.map(|bytes| text_of(path, bytes)).transpose();
            }
            Source::WorkTree { left_out, .. } => left_out.get(path).copied(),
            Source::Commit(_) => self.file(path)?,
        };
        file.map(|file| self.in_git(path, file)).transpose()
    }

    /// For a file that was listed a moment ago.
    pub fn read_listed(&self, path: &str) -> Result<(String, Encoding)> {
        self.read(path)?.ok_or_else(|| deleted_meanwhile(path))
    }

    pub fn text(&self, path: &str) -> Result<Option<String>> {
        Ok(self.read(path)?.map(|(text, _)| text))
    }

    pub fn policy(&self) -> Result<Policy> {
        parse_policy(self.text(POLICY_FILE)?.as_deref())
    }

    pub fn waivers(&self) -> Result<Waivers> {
        parse_waivers(self.text(WAIVERS_FILE)?.as_deref())
    }
}

fn deleted_meanwhile(path: &str) -> Error {
    Error::new("was deleted while the command ran").at(path).next("run the command again").in_model()
}

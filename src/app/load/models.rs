//! The model in the work tree, and at any point of the governed branch.

use itertools::Itertools;

use super::model_files::{ChangedFiles, ModelFiles, changed_model_files};
use super::point::{Point, resolve};
use super::stored_model::StoredModel;
use super::type_reader::TypeReader;
use crate::app::context::Context;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::base::scope::Scope;
use crate::core::base::time::{Time, rfc3339};
use crate::core::history::{Caveat, Window};
use crate::core::model::ModelVersion;
use crate::core::model::files::POLICY_FILE;
use crate::core::model::policy::Policy;
use crate::core::proposal::TRAILER;
use crate::store::{CatalogBranch, Commit, DEEPEN, Repo};

#[derive(Clone, Copy)]
pub struct Models<'w> {
    pub context: &'w Context<'w>,
    /// `check` needs no repository, so its absence is an error only when it is asked for.
    pub(super) repo: &'w Result<Repo>,
    /// The folder with `purport.yaml`. `None` in a bare repository, or on a branch without one.
    pub work_tree: Option<&'w std::path::Path>,
    /// From the top of the repository to the root: empty, or ending in a slash.
    pub folder: &'w str,
    pub policy: &'w Policy,
    pub(super) catalog_branch: &'w str,
    pub(super) type_reader: &'w TypeReader,
}

/// For a commit on the governed branch's first-parent line, where `propose` never puts one itself.
fn fast_forward(commit: &Commit) -> Option<Caveat> {
    let mut lines = commit.message.lines();
    // A host's squash merge copies the message, adds the request's number, and is dated at the merge.
    let is_squash = lines.next().is_some_and(|subject| subject.ends_with(')') && subject.contains(" (#"));
    (!is_squash && lines.any(|line| line.starts_with(TRAILER)))
        .then_some(Caveat::FastForwarded { at: commit.time, commit: commit.id })
}

/// The fast-forwarded proposals of a period, among the governed branch's `commits`.
pub fn fast_forwards(commits: &[Commit], window: Window) -> impl Iterator<Item = Caveat> {
    commits.iter().filter(move |commit| window.holds(commit.time)).filter_map(fast_forward)
}

impl<'w> Models<'w> {
    pub fn repo(&self) -> Result<&'w Repo> {
        self.repo.as_ref().map_err(Clone::clone)
    }

    pub fn root(&self) -> Result<&'w std::path::Path> {
        self.work_tree.ok_or_else(|| {
            Error::new("this command writes to the work tree, and none here has the model").next(format!(
                "check out the branch {}, or use `purport propose`",
                self.policy.governed_branch
            ))
        })
    }

    /// Nothing in a repository where the model was never committed.
    pub fn governed_tip(&self) -> Result<Option<ObjectId>> {
        let (repo, branch) = (self.repo()?, &self.policy.governed_branch);
        match repo.newest_of(branch)? {
            None if self.work_tree.is_some() && repo.head()?.is_some() => Err(Error::new(format!("there is no governed branch {branch} in this clone"))
                .next(format!("set `governed_branch` in {POLICY_FILE}, or fetch it with `git fetch origin {branch}:refs/remotes/origin/{branch}`"))),
            tip => Ok(tip),
        }
    }

    /// The work tree's model, else the governed branch's.
    pub fn current(&self) -> Result<ModelFiles<'w>> {
        match self.work_tree {
            Some(_) => self.in_work_tree(),
            None => self.in_commit(self.governed_tip()?.or(self.repo()?.head()?)),
        }
    }

    /// The work tree's files, with those that a sparse checkout leaves out of it.
    pub fn in_work_tree(&self) -> Result<ModelFiles<'w>> {
        ModelFiles::of_work_tree(self.root()?, self.repo.as_ref().ok(), self.folder)
    }

    /// Whether git has a file at `path`, from the root, that a sparse checkout leaves out.
    pub fn is_left_out(&self, path: &str) -> Result<bool> {
        self.repo.as_ref().map_or(Ok(false), |repo| repo.is_left_out(&format!("{}{path}", self.folder)))
    }

    /// Git would not see an edit of a file that it leaves out, or would take it for the whole file.
    pub fn require_checked_out<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Result<()> {
        let mut faults = Vec::new();
        for path in paths {
            if self.is_left_out(path)? {
                let error =
                    Error::new("is left out of this sparse checkout, so no file was changed").at(path);
                faults.push(error.next(
                    "check it out with `git sparse-checkout add` or `git sparse-checkout disable`, or select other tables",
                ));
            }
        }
        Error::all(faults)
    }

    pub fn settled(&self, point: Option<&Point>) -> Result<Option<Point>> {
        point.map(|it| it.settled(self.repo()?, self.context.now())).transpose()
    }

    /// Whether `point` names the model as it is now: the work tree's, `HEAD`'s or the governed branch's.
    pub fn is_present(&self, point: Option<&Point>) -> Result<bool> {
        Ok(match self.settled(point)? {
            None => true,
            Some(Point::Time(_)) => false,
            Some(Point::Revision(revision)) => {
                let repo = self.repo()?;
                let commit = Some(resolve(repo, &revision)?);
                commit == repo.head()? || commit == repo.newest_of(&self.policy.governed_branch)?
            }
        })
    }

    /// Whether the model at a time ends in a proposal that may have been merged only later.
    pub fn caveat_at(&self, point: Option<&Point>) -> Result<Option<Caveat>> {
        let Some(Point::Time(time)) = &self.settled(point)? else { return Ok(None) };
        Ok(self.governed_at(*time)?.as_ref().and_then(fast_forward))
    }

    pub fn in_commit(&self, commit: Option<ObjectId>) -> Result<ModelFiles<'w>> {
        let repo = if commit.is_some() { Some(self.repo()?) } else { self.repo.as_ref().ok() };
        Ok(ModelFiles::of_commit(repo, commit, self.folder))
    }

    /// With no point, the current model. Before the model existed, an empty one.
    pub fn at(&self, point: Option<&Point>) -> Result<ModelFiles<'w>> {
        match &self.settled(point)? {
            None => self.current(),
            Some(Point::Time(time)) => {
                let commit = self.governed_at(*time)?;
                if let Some(caveat) = commit.as_ref().and_then(fast_forward) {
                    self.context.console.warn(&caveat.to_string());
                }
                self.in_commit(commit.map(|commit| commit.id))
            }
            Some(Point::Revision(revision)) => {
                let id = resolve(self.repo()?, revision)?;
                if CatalogBranch::open(self.repo()?, self.catalog_branch)?.is_catalog_commit(id)? {
                    return Err(Error::new(format!(
                        "`{revision}` is a snapshot, and a model is wanted here"
                    ))
                    .next(
                        "name a commit of the governed branch; `purport diff --snapshots` compares snapshots",
                    ));
                }
                self.in_commit(Some(id))
            }
        }
    }

    /// Like `at`, where an absent model would pass for a clean result.
    pub fn existing_at(&self, point: Option<&Point>) -> Result<ModelFiles<'w>> {
        let source = self.at(point)?;
        let has_model = source.has_in_commit(POLICY_FILE)?;
        match self.settled(point)?.filter(|_| !has_model) {
            Some(Point::Revision(revision)) => {
                return Err(Error::new(format!("`{revision}` has no {}{POLICY_FILE}", self.folder))
                    .next("name a commit that has the model"));
            }
            Some(time) => self
                .context
                .console
                .warn(&format!("no model was committed yet at {time}, so every table counts as ungoverned")),
            None => {}
        }
        Ok(source)
    }

    /// The newest commit at that time on the governed branch's first-parent line.
    fn governed_at(&self, time: Time) -> Result<Option<Commit>> {
        let repo = self.repo()?;
        for commit in self.governed_tip()?.into_iter().flat_map(|tip| repo.first_parents(tip)) {
            let commit = commit?;
            if commit.time <= time {
                return Ok(Some(commit));
            }
            if commit.is_cut {
                return Err(Error::new(format!(
                    "this shallow clone has the model only from {} on",
                    rfc3339(commit.time)
                ))
                .next(DEEPEN));
            }
        }
        Ok(None)
    }

    /// The commit that is checked out. `None` before the first one, and outside a repository.
    fn head(&self) -> Result<Option<ObjectId>> {
        self.repo.as_ref().map_or(Ok(None), Repo::head)
    }

    /// The commit that `files` are from, or that the work tree is based on.
    pub fn commit_behind(&self, files: &ModelFiles<'_>) -> Result<Option<ObjectId>> {
        if files.is_work_tree() { self.head() } else { Ok(files.commit()) }
    }

    /// `tip` and its first parents, oldest first. A commit dated after one that follows it takes that
    /// one's time, which is when `--as-of` first finds it.
    pub fn commits_up_to(&self, tip: Option<ObjectId>) -> Result<Vec<Commit>> {
        let mut commits = self.commits_back_from(tip)?.collect::<Result<Vec<_>>>()?;
        commits.reverse();
        Ok(commits)
    }

    /// Like `commits_up_to`, newest first and read as they are needed.
    pub fn commits_back_from(
        &self,
        tip: Option<ObjectId>,
    ) -> Result<impl Iterator<Item = Result<Commit>> + use<'w>> {
        let (repo, mut latest) = (self.repo()?, Time::MAX_UTC);
        Ok(tip.into_iter().flat_map(move |tip| repo.first_parents(tip)).map_ok(move |commit| {
            latest = latest.min(commit.time);
            Commit { time: latest, ..commit }
        }))
    }

    pub fn governed_commits(&self) -> Result<Vec<Commit>> {
        self.commits_up_to(self.governed_tip()?)
    }

    /// The model's root folder in a commit.
    pub fn root_in(&self, commit: ObjectId) -> Result<Option<ObjectId>> {
        let repo = self.repo()?;
        repo.find(repo.commit(commit)?.tree, self.folder)
    }

    /// The model's files that differ between two commits, as they are in `to`.
    pub fn files_changed(&self, from: Option<ObjectId>, to: Option<ObjectId>) -> Result<ChangedFiles> {
        let [from, to] = [from, to].map(|commit| commit.map_or(Ok(None), |commit| self.root_in(commit)));
        changed_model_files(self.repo()?, from?, to?)
    }

    /// A model without types, to be updated with the files of commits.
    pub fn empty(&self) -> Result<StoredModel<'w>> {
        Ok(StoredModel::empty(self.in_commit(None)?, self.type_reader))
    }

    /// Its types are read as they are needed. Fails if one that `scope` reaches is broken.
    pub fn load(&self, files: ModelFiles<'w>, scope: &Scope) -> Result<StoredModel<'w>> {
        self.context.console.stage("Reading the model", None);
        self.empty()?.changed_to(files, scope)
    }

    /// Like `load`, with the types that `scope` concerns held in memory.
    pub fn load_held(&self, files: ModelFiles<'w>, scope: &Scope) -> Result<StoredModel<'w>> {
        self.load(files, scope)?.holding(scope)
    }

    /// The whole model of the work tree, to be edited.
    pub fn load_for_editing(&self) -> Result<StoredModel<'w>> {
        self.load_held(self.in_work_tree()?, &Scope::default())
    }

    pub fn version_of(&self, files: &ModelFiles<'_>) -> Result<ModelVersion> {
        let (commit, is_work_tree) = (self.commit_behind(files)?, files.is_work_tree());
        let dirty = is_work_tree && !files.changes_since(&self.in_commit(commit)?)?.is_empty();
        Ok(ModelVersion { commit, is_work_tree, dirty })
    }
}

//! Finds the root, its repository and its policy.

use std::path::{Path, PathBuf};

use super::model_files::ModelFiles;
use super::models::Models;
use super::snapshots::Snapshots;
use super::type_reader::TypeReader;
use crate::app::context::Context;
use crate::core::base::error::{Error, Result};
use crate::core::base::words::{joined, shell_word};
use crate::core::estate::naming::Naming;
use crate::core::model::environment::Environment;
use crate::core::model::files::POLICY_FILE;
use crate::core::model::policy::Policy;
use crate::store::Repo;

pub struct Workspace<'c> {
    pub context: Context<'c>,
    /// The folder with `purport.yaml`; nothing in a bare repository, or on a branch without one.
    root: Option<PathBuf>,
    /// Some commands need no repository, so its absence is an error only when it is asked for.
    repo: Result<Repo>,
    /// There is no repository, as opposed to one that cannot be used.
    is_outside_git: bool,
    /// From the top of the repository to the root: empty, or ending in a slash.
    folder: String,
    pub policy: Policy,
    environment: Option<Environment>,
    type_reader: TypeReader,
}

fn no_repository() -> Error {
    Error::new("this folder is not in a git repository").next("run `purport init` to make one")
}

pub fn folder_within(repo: &Repo, folder: &Path) -> String {
    let inside =
        repo.work_tree().and_then(|top| Some(folder.strip_prefix(top).ok()?.to_owned())).unwrap_or_default();
    inside.iter().map(|part| format!("{}/", part.to_string_lossy())).collect()
}

fn no_root() -> Error {
    Error::new(format!("there is no {POLICY_FILE} in this folder or above it"))
        .next("run `purport init`, or point -C at the folder that has one")
}

/// Also where a sparse checkout leaves the file out.
fn has_policy(folder: &Path, repo: Option<&Repo>) -> Result<bool> {
    match repo.filter(|repo| repo.work_tree().is_some_and(|top| folder.starts_with(top))) {
        _ if folder.join(POLICY_FILE).exists() => Ok(true),
        Some(repo) => repo.is_left_out(&format!("{}{POLICY_FILE}", folder_within(repo, folder))),
        None => Ok(false),
    }
}

impl<'c> Workspace<'c> {
    pub fn open(context: Context<'c>) -> Result<Self> {
        let mut workspace = Self::find(context)?;
        if workspace.context.uses_index {
            workspace.repo = workspace.repo.map(Repo::with_derived_index);
        }
        let named = workspace.context.environment.as_ref().map(|name| workspace.policy.environment(name));
        workspace.environment = named.transpose()?.cloned();
        Ok(workspace)
    }

    /// Refuses a command that would write another environment's state into the one model.
    pub fn require_own_catalog(&self, command: &str) -> Result<()> {
        match self.policy.environment_on(self.catalog_branch_name()) {
            Some(other) => Err(Error::new(format!(
                "`{command}` would shape the one model after the environment {}",
                other.name
            ))
            .next("run it without --env and --catalog-branch")),
            None => Ok(()),
        }
    }

    fn find(context: Context<'c>) -> Result<Self> {
        let here = Repo::discover(&context.folder);
        let is_bare = matches!(&here, Ok(Some(repo)) if repo.work_tree().is_none());
        let mut root = None;
        for folder in context.folder.ancestors().filter(|_| !is_bare) {
            if has_policy(folder, here.as_ref().ok().and_then(Option::as_ref))? {
                root = Some(folder.to_owned());
                break;
            }
        }
        let Some(root) = root else {
            return Self::from_branches(context, here?.ok_or_else(no_root)?);
        };
        let found = if root == context.folder { here } else { Repo::discover(&root) };
        let is_outside_git = matches!(found, Ok(None));
        let repo = found.and_then(|repo| repo.ok_or_else(no_repository));
        let folder = repo.as_ref().map_or_else(|_| String::new(), |repo| folder_within(repo, &root));
        let mut workspace = Self {
            context,
            root: Some(root),
            repo,
            is_outside_git,
            folder,
            policy: Policy::default(),
            environment: None,
            type_reader: TypeReader::default(),
        };
        let models = workspace.models();
        // Loading the whole model names every other broken file in the same run.
        workspace.policy =
            models.current()?.policy().or_else(|error| models.load_for_editing().and(Err(error)))?;
        Ok(workspace)
    }

    fn from_branches(context: Context<'c>, repo: Repo) -> Result<Self> {
        let (here, top) = (folder_within(&repo, &context.folder), repo.work_tree());
        let mut found = None;
        for commit in
            [repo.head()?, repo.newest_of(&Policy::default().governed_branch)?].into_iter().flatten()
        {
            let folders = repo.folders_with(repo.commit(commit)?.tree, POLICY_FILE)?;
            let folder = match (&top, folders.as_slice()) {
                (_, []) => continue,
                (None, [only]) => only,
                (None, _) => {
                    return Err(Error::new(format!(
                        "this bare repository has a {POLICY_FILE} in each of {}",
                        joined(&folders)
                    ))
                    .next("work in a clone"));
                }
                (Some(top), [first, ..]) => {
                    folders.iter().find(|folder| here.starts_with(*folder)).ok_or_else(|| {
                        let error = Error::new(format!("there is no {POLICY_FILE} in this folder or above it"));
                        if !top.join(first).exists() && repo.is_left_out(&format!("{first}{POLICY_FILE}")).is_ok_and(|it| it) {
                            let first = shell_word(first);
                            return error.next(format!("this sparse checkout leaves it out: at the top, run `git sparse-checkout add {first}` and pass -C {first}"));
                        }
                        error.next(
                            format!(
                                "there is one elsewhere in the repository: pass -C {}",
                                shell_word(&top.join(first).to_string_lossy())
                            ),
                        )
                    })?
                }
            };
            found =
                Some((ModelFiles::of_commit(Some(&repo), Some(commit), folder).policy()?, folder.clone()));
            break;
        }
        let (policy, folder) = found.or_else(|| top.is_none().then(Default::default)).ok_or_else(no_root)?;
        Ok(Self {
            context,
            root: None,
            repo: Ok(repo),
            is_outside_git: false,
            folder,
            policy,
            environment: None,
            type_reader: TypeReader::default(),
        })
    }

    fn catalog_branch_name(&self) -> &str {
        self.context.branch_of(&self.policy, self.environment.as_ref())
    }

    pub fn models(&self) -> Models<'_> {
        let Self { context, root, repo, folder, policy, .. } = self;
        Models {
            context,
            repo,
            work_tree: root.as_deref(),
            folder,
            policy,
            catalog_branch: self.catalog_branch_name(),
            type_reader: &self.type_reader,
        }
    }

    pub fn snapshots(&self) -> Snapshots<'_> {
        Snapshots {
            context: &self.context,
            repo: &self.repo,
            is_outside_git: self.is_outside_git,
            branch_name: self.catalog_branch_name(),
            policy: &self.policy,
            naming: Naming { sources: &self.policy.sources, environment: self.environment.as_ref() },
        }
    }
}

//! The steps of `ci scheduled` and `ci review` that no other command has.

pub mod checks;
pub mod digests;
pub mod partitions;
pub mod proposal;
pub mod queries;
pub mod settings;

use std::path::{Path, PathBuf};

use crate::app::load::point::Point;
use crate::app::load::workspace::Workspace;
use crate::core::base::error::{Error, Result};

/// Where a job's checkout came from.
pub const REMOTE: &str = "origin";

pub fn fetch_branches(workspace: &Workspace<'_>, upstream: Option<&str>) -> Result<()> {
    let fetched = workspace.models().repo()?.fetch_all_branches(upstream.unwrap_or(REMOTE));
    fetched.map_err(|error| error.next(format!("the job needs a clone whose remote `{REMOTE}` it may read")))
}

/// The checkout is the host's default branch, which may be another than the governed one. Returns `None` if the two
/// are the same.
pub fn governed_model(workspace: &Workspace<'_>) -> Result<Option<Point>> {
    let (repo, branch) = (workspace.models().repo()?, &workspace.policy.governed_branch);
    let tip = repo.branch_on(REMOTE, branch)?.ok_or_else(|| {
        Error::new(format!("{REMOTE} has no branch {branch}"))
            .next("push it, or correct `governed_branch` in purport.yaml")
    })?;
    Ok((repo.head()? != Some(tip)).then(|| Point::Revision(format!("{REMOTE}/{branch}"))))
}

/// A private folder outside the checkout and the artifacts, which is deleted when it is dropped.
fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|error| {
        Error::new(format!("could not make a temporary folder: {error}")).next("check TMPDIR")
    })
}

fn save(folder: &Path, name: &str, text: &str) -> Result<PathBuf> {
    let path = folder.join(name);
    let saved = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, text));
    saved.map_err(|error| Error::new(format!("could not be written: {error}")).at(path.display()))?;
    Ok(path)
}

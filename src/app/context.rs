//! What every command is given by whoever runs it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::core::base::error::Result;
use crate::core::base::progress::Progress;
use crate::core::base::time::Time;
use crate::core::model::environment::Environment;
use crate::core::model::policy::Policy;
use crate::files;

/// Whoever ran the command.
pub trait Console: Progress {
    fn warn(&self, message: &str);
}

#[derive(Clone)]
pub struct Context<'a> {
    /// Absolute.
    pub folder: PathBuf,
    /// From `--now`.
    pub pinned_now: Option<Time>,
    pub clock: fn() -> Time,
    /// The value of an environment variable, unless it is unset or blank.
    pub variable: fn(&str) -> Option<String>,
    pub catalog_branch: Option<String>,
    /// From `--env`.
    pub environment: Option<String>,
    /// False under `--no-cache`.
    pub uses_index: bool,
    pub console: &'a dyn Console,
}

/// Writes the file of `--output`. If `write` fails, the old file stays.
pub fn write_output(path: &Path, write: impl FnOnce(File) -> io::Result<()>) -> io::Result<()> {
    files::write_output(path, write)
}

impl Context<'_> {
    pub fn with_console<'c>(&self, console: &'c dyn Console) -> Context<'c> {
        let Self { folder, pinned_now, clock, variable, catalog_branch, environment, uses_index, .. } =
            self.clone();
        Context { folder, pinned_now, clock, variable, catalog_branch, environment, uses_index, console }
    }

    /// Where `--output` leads; nothing for standard output.
    pub fn output_file(&self, given: Option<&Path>) -> Result<Option<PathBuf>> {
        let file = given.filter(|file| file.as_os_str() != "-").map(|file| self.folder.join(file));
        file.as_deref().map_or(Ok(()), files::require_free_for_output).map(|()| file)
    }

    /// The time by which to judge freshness, for a question about the past if `then` is given.
    pub fn now_or(&self, then: Option<Time>) -> Time {
        self.pinned_now.or(then).unwrap_or_else(self.clock)
    }

    pub fn branch_of<'s>(&'s self, policy: &'s Policy, environment: Option<&'s Environment>) -> &'s str {
        self.catalog_branch
            .as_ref()
            .or(environment.map(|it| &it.catalog_branch))
            .unwrap_or(&policy.catalog_branch)
    }

    pub fn now(&self) -> Time {
        self.now_or(None)
    }
}

//! The commands, each joining the core to the edges. They return values and print nothing.

pub mod adopt;
pub mod audit;
pub mod blame;
mod carried;
mod compare;
pub mod demo;
mod edits;
pub mod export;
pub mod history;
pub mod import;
pub mod init;
pub mod inspect;
mod log;
pub mod merge_driver;
mod model_line;
mod model_load;
mod model_source;
mod points;
pub mod propose;
pub mod rename;
pub mod report;
mod review;
mod since;
mod sync;
mod tables;
pub mod waive;
mod workspace;

use std::path::{Path, PathBuf};

pub use self::points::Point;
pub use self::workspace::Workspace;
use crate::core::error::Result;
use crate::core::progress::Progress;
use crate::core::time::Time;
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
    pub catalog_branch: Option<String>,
    pub console: &'a dyn Console,
}

impl Context<'_> {
    /// Where `--output` leads; nothing for standard output.
    pub fn output_file(&self, given: Option<&Path>) -> Result<Option<PathBuf>> {
        let file = given.filter(|file| file.as_os_str() != "-").map(|file| self.folder.join(file));
        file.as_deref().map_or(Ok(()), files::require_free_for_output).map(|()| file)
    }

    pub fn now(&self) -> Time {
        self.pinned_now.unwrap_or_else(self.clock)
    }
}
pub use self::tables::Exports;

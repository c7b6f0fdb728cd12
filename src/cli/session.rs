//! What a command has at hand while it runs, and how it ends.

use std::io;
use std::path::PathBuf;

use super::terminal::Terminal;
use crate::app::context::Context;
use crate::app::load::workspace::Workspace;
use crate::cli::args::Output;
use crate::cli::args::TextOrJson;
use crate::core::base::error::Result;
use crate::render::Out;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Clean = 0,
    Findings = 1,
    CouldNotRun = 2,
}

impl Status {
    pub fn failing_if(fails: bool) -> Self {
        if fails { Self::Findings } else { Self::Clean }
    }
}

pub struct Session<'t> {
    pub context: Context<'t>,
    pub terminal: &'t Terminal,
    /// The definition of the whole command line.
    pub definition: fn() -> clap::Command,
}

impl Session<'_> {
    pub fn workspace(&self) -> Result<Workspace<'_>> {
        Workspace::open(self.context.clone())
    }

    pub fn print(
        &self,
        file: &Option<PathBuf>,
        render: impl FnOnce(Out<'_>) -> io::Result<()>,
    ) -> Result<Status> {
        let file = self.context.output_file(file.as_deref())?;
        self.terminal.print(file.as_deref(), render).map(|()| Status::Clean)
    }

    /// For commands that change something, which must not fail over their report afterwards.
    pub fn require_writable(&self, file: &Option<PathBuf>) -> Result<()> {
        self.context.output_file(file.as_deref()).map(drop)
    }

    pub fn confirm(&self, render: impl FnOnce(Out<'_>) -> io::Result<()>) -> Result<Status> {
        self.terminal.confirm(render).map(|()| Status::Clean)
    }

    /// Text on standard output only confirms what was done, so `--quiet` hides it. JSON and files are results.
    pub fn confirm_or_print(
        &self,
        output: &Output<TextOrJson>,
        as_text: impl FnOnce(Out<'_>) -> io::Result<()>,
        as_json: impl FnOnce(Out<'_>) -> io::Result<()>,
    ) -> Result<Status> {
        match output {
            Output { format: TextOrJson::Json, output } => self.print(output, as_json),
            Output { output: None, .. } => self.confirm(as_text),
            Output { output, .. } => self.print(output, as_text),
        }
    }

    /// A dry run's diff is a result, which `--quiet` does not hide.
    pub fn confirm_edit(
        &self,
        dry_run: bool,
        render: impl FnOnce(Out<'_>) -> io::Result<()>,
    ) -> Result<Status> {
        if dry_run { self.print(&None, render) } else { self.confirm(render) }
    }
}

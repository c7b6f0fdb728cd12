//! `init`, `explain` and `completions`.

use std::path::PathBuf;

use clap::{Args, CommandFactory};

use super::{Session, Status};
use crate::app;
use crate::cli::args::Cli;
use crate::core::error::Result;
use crate::core::rules::Rule;
use crate::render::text;

/// Set a folder up for purport, in a new git repository if it is in none
///
/// Existing files are kept, so it is safe to run again. Run it once in each clone to register the
/// merge driver.
#[derive(Args)]
#[command(after_help = "Example:\n  purport init lake-model")]
pub struct Init {
    /// The folder, which may be part of a larger repository
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl Init {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let done = app::init::init(&session.context, &self.dir)?;
        session.confirm(|out| text::edits::initialised(out, &done))
    }
}

/// List the rules, or print one rule's page
#[derive(Args)]
#[command(after_help = "Example:\n  purport explain field-type-drift")]
pub struct Explain {
    /// A rule's id, as findings show it
    rule: Option<&'static Rule>,
}

impl Explain {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        session.print(&None, |out| match self.rule {
            Some(rule) => text::explain::page(out, rule),
            None => text::explain::index(out),
        })
    }
}

/// Print a completion script for a shell
#[derive(Args)]
#[command(
    after_help = "Example:\n  purport completions bash > ~/.local/share/bash-completion/completions/purport"
)]
pub struct Completions {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        // The generator panics if a write fails, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "purport", &mut script);
        session.print(&None, |out| out.write_all(&script))
    }
}

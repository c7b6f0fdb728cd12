//! The command line: the only place that prints, reads the clock or picks an exit status.

mod args;
mod commands;
mod findings_output;
mod help;
mod mcp;
mod session;
mod terminal;

use std::ffi::OsString;
use std::process::ExitCode;

use chrono::{SubsecRound, Utc};
use clap::{CommandFactory, FromArgMatches, Parser};

use self::args::Global;
use self::commands::Command;
use self::help::with_grouped_commands;
use self::session::{Session, Status};
use self::terminal::Terminal;
use crate::app::context::Context;
use crate::core::base::error::{Error, Result};

/// Keep what a data lake's tables should be, and what they mean, in git, and audit the AWS Glue Data
/// Catalog against it.
#[derive(Parser)]
#[command(name = "purport", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

fn definition() -> clap::Command {
    with_grouped_commands(Cli::command(), commands::GROUPS)
}

pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let status = match definition().try_get_matches_from(arguments).and_then(|it| Cli::from_arg_matches(&it))
    {
        Ok(cli) => {
            let terminal = Terminal::new(cli.global.color, cli.global.quiet);
            execute(cli, &terminal).unwrap_or_else(|error| {
                terminal.error(&error);
                Status::CouldNotRun
            })
        }
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() { Status::CouldNotRun } else { Status::Clean }
        }
    };
    ExitCode::from(status as u8)
}

fn execute(Cli { global, command }: Cli, terminal: &Terminal) -> Result<Status> {
    let given = global.directory.unwrap_or_else(|| ".".into());
    let folder = given.canonicalize().ok().filter(|folder| folder.is_dir());
    let context = Context {
        folder: folder.ok_or_else(|| {
            Error::new("there is no such folder").at(given.display()).next("check the path after -C")
        })?,
        pinned_now: global.now,
        clock: || Utc::now().trunc_subsecs(0),
        variable: |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty()),
        catalog_branch: global.catalog_branch,
        environment: global.environment,
        uses_index: !global.no_cache,
        console: terminal,
    };
    command.run(Session { context, terminal, definition })
}

//! Keeps what a data lake's tables should be, and what they mean, in git, and audits the AWS Glue
//! Data Catalog against that.
//!
//! The interface is the command line and its JSON output; [`run`] embeds it in another program.

#![forbid(unsafe_code)]

mod app;
mod cli;
mod core;
mod dbt;
mod files;
mod glue;
mod programs;
mod render;
mod results;
mod sheet;
mod store;
mod work;
mod yaml;

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs one command as the `purport` binary would, printing to standard output and standard error.
///
/// The first argument is the program's name. The status is 0 when clean, 1 for findings at or above
/// `--fail-on`, and 2 when the command could not run.
///
/// ```
/// use std::process::ExitCode;
///
/// assert_eq!(purport::run(["purport", "explain", "field-removed"]), ExitCode::SUCCESS);
/// ```
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    cli::run(arguments.into_iter().map(Into::into).collect())
}

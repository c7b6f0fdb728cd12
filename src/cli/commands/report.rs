//! `report`.

use std::io;
use std::path::PathBuf;

use clap::Args;

use crate::app::commands::report::report;
use crate::app::load::audit_data::Selection;
use crate::app::load::workspace::Workspace;
use crate::cli::args::Points;
use crate::cli::session::{Session, Status};
use crate::core::base::error::Result;
use crate::core::base::scope::Scope;
use crate::render::html;

pub const USUAL_FILE: &str = "report.html";

/// Write findings, history and the model as one web page, which needs no server
///
/// It exits with 0 whatever the findings are; `purport audit` is the gate.
#[derive(Args)]
#[command(after_help = "Examples:\n  purport report\n  purport report --as-of 2026-03-31 --output q1.html")]
pub struct Report {
    #[command(flatten)]
    points: Points,
    /// Write the page to FILE, or to standard output for -
    #[arg(short, long, value_name = "FILE", default_value = USUAL_FILE)]
    output: PathBuf,
}

impl Report {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let selection = self.points.selection(Scope::default());
        write(session, &session.workspace()?, &selection, self.output.clone())?;
        if self.output.as_os_str() == "-" {
            return Ok(Status::Clean);
        }
        session.confirm(|out| writeln!(out, "wrote {}", self.output.display()))
    }
}

pub fn write(
    session: &Session<'_>,
    workspace: &Workspace<'_>,
    selection: &Selection,
    file: PathBuf,
) -> Result<()> {
    let (reported, mut failed) = (report(workspace, selection)?, Ok(()));
    let printed = session.print(&Some(file), |out| {
        let (end, mut written) = (html::begin_page(out, &reported.report)?, Ok(()));
        failed = reported.for_each_batch(|batch| {
            written = html::tables(out, batch);
            written.is_ok()
        });
        written?;
        // A table that cannot be read ends the writing, and must not pass for a fault of the disk.
        failed.clone().map_err(|error| io::Error::other(error.to_string()))?;
        out.write_all(end.as_bytes())
    });
    failed.and(printed.map(drop))
}

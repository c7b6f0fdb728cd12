//! `lineage`, `impact` and `trace`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::app::commands::lineage::{impact, lineage};
use crate::app::commands::trace;
use crate::cli::args::not_blank;
use crate::cli::args::{Output, Points, Selectors};
use crate::cli::{Session, Status};
use crate::core::base::error::Result;
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::base::time::{Time, parse_start};
use crate::core::model::source::Label;
use crate::render::{json, mermaid, text};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Mermaid,
}

/// Show what each view and each job reads, and where each of its columns comes from
#[derive(Args)]
#[command(
    after_help = "Examples:\n  purport lineage reporting\n  purport lineage sales.orders --format mermaid"
)]
pub struct Lineage {
    #[command(flatten)]
    selectors: Selectors,
    #[command(flatten)]
    points: Points,
    #[command(flatten)]
    output: Output<Format>,
}

impl Lineage {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let lineage = lineage(&session.workspace()?, &self.points.selection(self.selectors.scope()))?;
        session.print(&self.output.output, |out| match self.output.format {
            Format::Text => text::lineage::lineage(out, &lineage),
            Format::Json => json::document(out, json::lineage::LineageResult::of(&lineage)),
            Format::Mermaid => mermaid::lineage(out, &lineage),
        })
    }
}

/// List the views, jobs, dashboards and references that depend on a table or a field, with their owners
#[derive(Args)]
#[command(after_help = "Example:\n  purport impact sales.customers.email")]
pub struct Impact {
    /// A database, a table, a column or an inner field
    subject: Subject,
    #[command(flatten)]
    points: Points,
    #[command(flatten)]
    output: Output<Format>,
}

impl Impact {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let dependents =
            impact(&session.workspace()?, &self.subject, &self.points.selection(Scope::default()))?;
        session.print(&self.output.output, |out| match self.output.format {
            Format::Text => text::lineage::impact(out, &dependents),
            Format::Json => json::document(out, json::lineage::ImpactResult::of(&dependents)),
            Format::Mermaid => mermaid::impact(out, &dependents),
        })
    }
}

/// Record which jobs and queries read and write each field, as one commit on the evidence branch
///
/// Reads dbt's manifest.json, the output of `aws athena batch-get-query-execution`, and OpenLineage
/// events. No literal, comment, parameter or error text is stored.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  purport trace ../analytics/target/manifest.json\n  purport trace queries/ events.jsonl"
)]
pub struct Trace {
    /// Files, folders of them, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// When dbt's manifest was made [default: its generated_at]
    #[arg(long, value_name = "TIME", value_parser = parse_start)]
    at: Option<Time>,
    /// Where the work ran, if several sources have a database of one name
    #[arg(long, value_name = "LABEL", value_parser = not_blank)]
    source: Option<String>,
}

impl Trace {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let source = self.source.map(|label| Label(label.into()));
        let traced =
            trace::trace(&session.workspace()?, &trace::Trace { paths: self.paths, at: self.at, source })?;
        session.confirm(|out| text::lineage::traced(out, &traced))
    }
}

//! `lineage` and `impact`.

use clap::{Args, ValueEnum};

use crate::app::commands::lineage::{impact, lineage};
use crate::cli::args::{Output, Points, Selectors};
use crate::cli::{Session, Status};
use crate::core::base::error::Result;
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::render::{json, mermaid, text};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Mermaid,
}

/// Show what each view reads, and where each of its columns comes from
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

/// List the views, columns and references that depend on a table or a field, with their owners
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

//! `fields` and `show`.

use clap::Args;

use super::{Session, Status};
use crate::cli::args::{Output, Points, Selection, Tabular, TextOrJson};
use crate::core::error::Result;
use crate::core::likeness::Like;
use crate::core::scope::Scope;
use crate::core::subject::Subject;
use crate::render::{csv, json, text};

/// List the catalog's columns and the fields inside them
#[derive(Args)]
#[command(after_help = "Example:\n  purport fields --nested --like identifier,date")]
pub struct Fields {
    #[command(flatten)]
    selection: Selection,
    /// Only the fields inside structs
    #[arg(long)]
    nested: bool,
    /// Only the fields that look like an identifier or a date, by type or by name
    #[arg(long, value_name = "identifier,date", value_delimiter = ',')]
    like: Vec<Like>,
    #[command(flatten)]
    points: Points,
    #[command(flatten)]
    output: Output<Tabular>,
}

impl Fields {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let rows = session.workspace()?.fields(
            &self.points.question(self.selection.scope()),
            self.nested,
            &self.like,
        )?;
        session.print(&self.output.output, |out| match self.output.format {
            Tabular::Text => text::inventory::fields(out, &rows),
            Tabular::Json => json::fields(out, &rows),
            Tabular::Csv => csv::fields(out, &rows),
        })
    }
}

/// Show a table or a field as governed and as observed, with its findings
#[derive(Args)]
#[command(after_help = "Example:\n  purport show sales.orders")]
pub struct Show {
    /// A table, a column or an inner field
    subject: Subject,
    #[command(flatten)]
    points: Points,
    #[command(flatten)]
    output: Output<TextOrJson>,
}

impl Show {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let portrait = session.workspace()?.show(&self.subject, self.points.question(Scope::default()))?;
        session.print(&self.output.output, |out| match self.output.format {
            TextOrJson::Text => text::inventory::portrait(out, &portrait),
            TextOrJson::Json => json::portrait(out, &portrait),
        })
    }
}

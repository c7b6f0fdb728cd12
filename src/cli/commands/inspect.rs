//! `fields` and `show`.

use clap::Args;

use crate::app::commands::inspect::{fields, show, show_database};
use crate::app::load::point::Point;
use crate::cli::args::{Output, Points, Selectors, Tabular, TextOrJson};
use crate::cli::session::{Session, Status};
use crate::core::base::error::Result;
use crate::core::base::owner::Owner;
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::schema::field_guess::FieldKind;
use crate::core::view::fields::FieldFilter;
use crate::render::{csv, json, text};

/// List the catalog's columns and the fields inside them
#[derive(Args)]
#[command(
    after_help = "Examples:\n  purport fields --sensitivity personal --new-since 2026-03-31\n  purport fields --like personal --unlabelled"
)]
pub struct Fields {
    #[command(flatten)]
    selectors: Selectors,
    /// Only the fields inside structs
    #[arg(long)]
    nested: bool,
    /// Only the fields that look like an identifier, a date or personal data, by type or by name
    #[arg(long, value_name = "identifier,date,personal", value_delimiter = ',')]
    like: Vec<FieldKind>,
    /// Only the fields of this sensitivity or a higher one, their own or inherited
    #[arg(long, value_name = "LEVEL")]
    sensitivity: Option<String>,
    /// Only the fields that have no sensitivity from a type, or from a default that ends in their name
    #[arg(long)]
    unlabelled: bool,
    /// Only the fields that no recorded query or job has read
    #[arg(long)]
    unread: bool,
    /// Only this owner's fields
    #[arg(long, value_name = "NAME")]
    owner: Option<Owner>,
    /// Only the fields that the catalog did not have at this revision, date or time
    #[arg(long, value_name = "POINT")]
    new_since: Option<Point>,
    #[command(flatten)]
    points: Points,
    #[command(flatten)]
    output: Output<Tabular>,
}

impl Fields {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let rows = fields(
            &session.workspace()?,
            &self.points.selection(self.selectors.scope()),
            FieldFilter {
                inner_only: self.nested,
                likes: &self.like,
                sensitivity: self.sensitivity.as_deref(),
                unlabelled: self.unlabelled,
                unread: self.unread,
                owner: self.owner.as_ref(),
                new_since: None,
            },
            self.new_since.as_ref(),
        )?;
        for (id, why) in rows.doubts().filter(|_| self.output.format == Tabular::Csv) {
            session.context.console.warn(&format!("{id}: {why}"));
        }
        if self.output.format == Tabular::Csv {
            let notes = text::fields::limits(&rows, self.unread);
            notes.iter().for_each(|note| session.context.console.warn(note));
        }
        session.print(&self.output.output, |out| match self.output.format {
            Tabular::Text => text::fields::fields(out, &rows, self.unread),
            Tabular::Json => json::document(out, json::fields::Fields::of(&rows)),
            Tabular::Csv => csv::fields(out, &rows),
        })
    }
}

/// Show a table or a field as governed and as observed, or the tables of a database, with their findings
#[derive(Args)]
#[command(after_help = "Example:\n  purport show sales.orders")]
pub struct Show {
    /// A database, a table, a column or an inner field
    subject: Subject,
    #[command(flatten)]
    points: Points,
    #[command(flatten)]
    output: Output<TextOrJson>,
}

impl Show {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let workspace = session.workspace()?;
        let selection = self.points.selection(Scope::default());
        let Some(id) = self.subject.table() else {
            let view =
                show_database(&workspace, &self.subject.database().cloned().unwrap_or_default(), selection)?;
            return session.print(&self.output.output, |out| match self.output.format {
                TextOrJson::Text => text::show::database(out, &view),
                TextOrJson::Json => json::document(out, json::fields::ShowDatabase::of(&view)),
            });
        };
        let shown = show(&workspace, id, self.subject, selection)?;
        session.print(&self.output.output, |out| match self.output.format {
            TextOrJson::Text => text::show::show(out, &shown.view()),
            TextOrJson::Json => json::document(out, json::fields::Show::of(&shown.view())),
        })
    }
}

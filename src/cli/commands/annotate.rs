//! The commands that write claims.

use std::path::PathBuf;

use clap::Args;

use crate::app::commands::annotate::{annotate, write_template};
use crate::app::commands::set::set;
use crate::cli::args::{Editing, not_blank};
use crate::cli::session::{Session, Status};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::Name;
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::render::text;

/// Write or remove claims on every table or field that a selector matches
///
/// One or two names select tables; three or more select fields, inner ones too. Values are checked
/// as `check` does before anything is written. A matched table that has no type is adopted.
#[derive(Args)]
#[command(after_help = "Examples:\n  \
                        purport set 'sales.*' owner=shop-data\n  \
                        purport set '*.*.email' sensitivity=personal tags=contact,gdpr\n  \
                        purport set sales.orders.note --unset required")]
pub struct Set {
    /// Tables or fields; put a glob in quotes
    selector: Selector,
    /// A claim and its value; a list is comma-separated, or in [brackets]
    #[arg(value_name = "KEY=VALUE", required_unless_present = "unset")]
    claims: Vec<String>,
    /// Remove this claim; may be repeated
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    unset: Vec<String>,
    #[command(flatten)]
    editing: Editing,
}

impl Set {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let Self { selector, claims, unset, editing } = self;
        let done = set(&session.workspace()?, selector, &claims, &unset, editing.dry_run)?;
        session.confirm_edit(editing.dry_run, |out| text::claims::written(out, &done, editing.options()))
    }
}

/// Take claims from spreadsheets or a dbt manifest, or write the sheet to fill in
///
/// It fills what is empty, and lists where the model says something else. Rows that match nothing are
/// listed and the rest is applied (exit 1). An invalid value changes nothing (exit 2).
#[derive(Args)]
#[command(
    override_usage = "purport annotate FILE... [--overwrite]\n       \
                      purport annotate --template FILE [SELECTOR]...",
    after_help = "Examples:\n  \
                  purport annotate --template meaning.xlsx sales\n  \
                  purport annotate meaning.xlsx --dry-run"
)]
pub struct Annotate {
    /// .xlsx, CSV or manifest.json files, or - for standard input; with --template, selectors
    #[arg(value_name = "WHAT", required_unless_present = "template")]
    what: Vec<PathBuf>,
    /// Where the model says something else, take the file's value
    #[arg(long)]
    overwrite: bool,
    /// For a sheet that names no database, where its tables' names do not settle it
    #[arg(long, value_name = "NAME", value_parser = not_blank, conflicts_with = "template")]
    database: Option<String>,
    /// Write a new .xlsx or .csv file with a row for each table and field
    #[arg(long, value_name = "FILE", conflicts_with_all = ["overwrite", "dry_run"])]
    template: Option<PathBuf>,
    #[command(flatten)]
    editing: Editing,
}

impl Annotate {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let Self { what, overwrite, database, template, editing } = self;
        let workspace = session.workspace()?;
        if let Some(file) = template {
            let selectors = what.iter().map(|word| word.to_string_lossy().parse().map_err(Error::new));
            let done =
                write_template(&workspace, &file, &Scope::Selected(selectors.collect::<Result<_>>()?))?;
            return session.confirm(|out| text::claims::template(out, &done));
        }
        let done = annotate(
            &workspace,
            &what,
            database.as_deref().map(Name::new).as_ref(),
            overwrite,
            editing.dry_run,
        )?;
        session.confirm_edit(editing.dry_run, |out| text::claims::written(out, &done, editing.options()))?;
        // What was not applied is a result, which `--quiet` does not hide.
        session.print(&None, |out| text::claims::not_applied(out, &done.report))?;
        Ok(Status::failing_if(!done.report.unmatched.is_empty()))
    }
}

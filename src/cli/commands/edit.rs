//! The commands that write to the work tree.

use clap::Args;

use crate::app;
use crate::app::commands::adopt::adopt;
use crate::app::commands::rename::rename;
use crate::app::commands::waive::{prune_waivers, waive, waive_baseline};
use crate::app::load::point::Point;
use crate::cli::args::{Editing, Selectors, not_blank};
use crate::cli::session::{Session, Status};
use crate::core::adopt::AdoptOptions;
use crate::core::base::error::{Error, Result};
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::subject::Subject;
use crate::core::base::time::{Date, parse_date};
use crate::core::model::edit::WaiverTerms;
use crate::core::rules::Rule;
use crate::render::text;

/// Write a type for each table that has none, or accept drift into existing types
///
/// Nothing is invented: no key, nullability or definition. An update changes only the lines
/// concerned, and keeps whatever carries meaning or a comment unless --prune is given.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  purport adopt sales --nested\n  purport adopt --update sales.orders --dry-run"
)]
pub struct Adopt {
    #[command(flatten)]
    selectors: Selectors,
    /// List the fields inside structs too, in new and existing types
    #[arg(long)]
    nested: bool,
    /// Accept drift into existing types as well
    #[arg(long)]
    update: bool,
    /// Add table_format, read_settings, view_sql and target to the types that lack them, and set `format: 2`; new tables are adopted too
    #[arg(long)]
    pin: bool,
    /// With --update: also remove dropped tables and fields that have a definition, owner or other claim
    #[arg(long, requires = "update")]
    prune: bool,
    /// Use the catalog at this snapshot, date or time [default: the newest]
    #[arg(long, value_name = "POINT")]
    catalog: Option<Point>,
    #[command(flatten)]
    editing: Editing,
}

impl Adopt {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let Self { selectors, nested, update, pin, prune, catalog, editing } = self;
        let (workspace, dry_run) = (session.workspace()?, editing.dry_run);
        let done = adopt(
            &workspace,
            &app::commands::adopt::Adopt {
                scope: selectors.scope(),
                catalog,
                options: AdoptOptions { nested, update, pin, prune },
                dry_run,
            },
        )?;
        session.confirm_edit(dry_run, |out| {
            text::edits::adopted(out, &done, &workspace.policy, update, editing.options())
        })
    }
}

/// Rename a database, a table, an element or an inner field in the model, with every reference and waiver
#[derive(Args)]
#[command(after_help = "Example:\n  purport rename sales.customers.email email_address")]
pub struct Rename {
    /// The subject as it is in the model
    old: Subject,
    /// The new subject, or just its last name
    new: String,
    #[command(flatten)]
    editing: Editing,
}

impl Rename {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let (new, edits) = rename(&session.workspace()?, &self.old, &self.new, self.editing.dry_run)?;
        session.confirm_edit(self.editing.dry_run, |out| {
            text::edits::renamed(out, &self.old, &new, &edits, self.editing.options())
        })
    }
}

/// Accept findings for now, with a reason, in waivers.yaml
///
/// A waiver covers what is observed today and nothing else; only a glob covers later findings too.
#[derive(Args)]
#[command(
    override_usage = "purport waive RULE SUBJECT --reason TEXT [--until DATE]\n       \
                      purport waive --baseline [SELECTOR]... --reason TEXT [--until DATE]\n       \
                      purport waive --prune",
    after_help = "Examples:\n  \
                  purport waive field-added sales.orders.note --reason 'Under review' --until 2030-01-31\n  \
                  purport waive --baseline --reason 'Before we began' --until 2030-01-31"
)]
pub struct Waive {
    /// RULE and SUBJECT; with --baseline, selectors
    #[arg(value_name = "WHAT", required_unless_present_any = ["baseline", "prune"])]
    what: Vec<String>,
    /// Why the findings are acceptable
    #[arg(long, value_name = "TEXT", value_parser = not_blank, required_unless_present = "prune")]
    reason: Option<String>,
    /// The last day on which the waiver holds
    #[arg(long, value_name = "DATE", value_parser = parse_date)]
    until: Option<Date>,
    /// Waive every error and warning there is now; errors need --until
    #[arg(long)]
    baseline: bool,
    /// Remove the waivers that are unused or expired
    #[arg(long, conflicts_with_all = ["what", "reason", "until", "baseline"])]
    prune: bool,
    #[command(flatten)]
    editing: Editing,
}

impl Waive {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let (workspace, dry_run) = (session.workspace()?, self.editing.dry_run);
        let terms = WaiverTerms { reason: self.reason.unwrap_or_default().into(), until: self.until };
        let selector = |text: &String| text.parse::<Selector>().map_err(Error::new);
        let done = match self.what.as_slice() {
            _ if self.prune => prune_waivers(&workspace, dry_run),
            words if self.baseline => waive_baseline(
                &workspace,
                Scope::Selected(words.iter().map(selector).collect::<Result<_>>()?),
                &terms,
                dry_run,
            ),
            [rule, subject] => waive(
                &workspace,
                rule.parse::<&Rule>().map_err(Error::new)?,
                &selector(subject)?,
                &terms,
                dry_run,
            ),
            _ => Err(Error::new("waive takes one rule and one subject")
                .next("write `purport waive RULE SUBJECT --reason TEXT`, a glob in quotes")),
        }?;
        session.confirm_edit(dry_run, |out| text::edits::waived(out, &done, self.editing.options()))
    }
}

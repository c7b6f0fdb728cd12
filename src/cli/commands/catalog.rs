//! The commands that write to the catalog branch.

use std::path::PathBuf;

use clap::Args;

use crate::app;
use crate::app::commands::import::{import, import_from_aws, retract};
use crate::app::load::aws_sources::AwsOptions;
use crate::app::load::exports::Exports;
use crate::cli::args::{Output, TextOrJson, not_blank};
use crate::cli::session::{Session, Status};
use crate::core::base::error::Result;
use crate::core::base::name::Name;
use crate::core::base::selector::Selector;
use crate::core::base::time::{Time, parse_start, to_minute};
use crate::core::model::source::Label;
use crate::render::text::line::line;
use crate::render::{json, text};

/// Record exports of the Glue catalog as one snapshot on the catalog branch
///
/// Reads the output of `aws glue get-tables`, `get-table`, `search-tables`, `get-table-versions` and
/// `get-crawlers`, as JSON or YAML. With --aws it runs your own `aws` to get them. The work tree and the index are left
/// alone.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  purport import --aws\n  aws glue get-tables --database-name sales | purport import -"
)]
pub struct Import {
    /// Files, folders of them, or - for standard input. A folder whose path ends in a label of `sources` is that source
    #[arg(value_name = "PATH", required_unless_present = "aws")]
    paths: Vec<PathBuf>,
    /// Export every database with the AWS CLI: of each of `sources`, or else of the current account and region
    #[arg(long, conflicts_with_all = ["paths", "at", "database", "partial"])]
    aws: bool,
    /// With --aws: leave this database as it was; may be repeated
    #[arg(long, value_name = "NAME", requires = "aws", conflicts_with = "paths")]
    skip_database: Vec<String>,
    /// When the export was made; a date stands for its start, UTC [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_start)]
    at: Option<Time>,
    /// Record the tables under this database, whatever their DatabaseName says
    #[arg(long, value_name = "NAME", value_parser = not_blank)]
    database: Option<String>,
    /// The account and region that the inputs are from, as ACCOUNT/REGION or another label of `sources`. With --aws, only this source
    #[arg(long, value_name = "LABEL", value_parser = not_blank)]
    source: Option<String>,
    /// Add and update tables, and remove none
    #[arg(long, conflicts_with = "complete")]
    partial: bool,
    /// The inputs are the whole catalog of each of their sources; absent databases are empty
    #[arg(long)]
    complete: bool,
    /// Record the loss even if most of a database's tables are gone (all databases, or those matching GLOB)
    #[arg(long, value_name = "GLOB", num_args = 0..=1, require_equals = true, default_missing_value = "*")]
    allow_removals: Vec<Selector>,
    /// Record the export even if its tables are older than in the last snapshot, as after a restore
    #[arg(long)]
    allow_older: bool,
    /// List every change, however many
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    output: Output<TextOrJson>,
}

impl Import {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let (workspace, database) = (session.workspace()?, self.database.as_deref().map(Name::lower));
        session.require_writable(&self.output.output)?;
        let source = self.source.map(|label| Label(label.into()));
        let settings = app::commands::import::Import {
            at: self.at,
            allow_removals: self.allow_removals,
            allow_older: self.allow_older,
        };
        let (snapshots, failures) = if self.aws {
            let options =
                AwsOptions { source, skipped_databases: self.skip_database, ..AwsOptions::default() };
            let imported = import_from_aws(&workspace.snapshots(), &options, &settings)?;
            (imported.snapshots, imported.failures)
        } else {
            let exports = Exports {
                paths: self.paths,
                database,
                source,
                partial: self.partial,
                complete: self.complete,
                is_plan: false,
            };
            (import(&workspace.snapshots(), &exports, &settings)?, Ok(()))
        };
        let (branch, policy) = (workspace.snapshots().branch_name, &workspace.policy);
        let as_text = |out: crate::render::Out<'_>| {
            text::snapshots::imported(out, &snapshots, branch, policy, self.verbose)
        };
        session.confirm_or_print(&self.output, as_text, |out| {
            json::document(out, json::changes::Import::of(&snapshots, policy))
        })?;
        failures.map(|()| Status::Clean)
    }
}

/// Make every command ignore a mistaken snapshot or mistaken evidence, without rewriting the branch
#[derive(Args)]
#[command(after_help = "Example:\n  purport retract catalog --reason 'Exported from staging'")]
pub struct Retract {
    /// The commit, as `import`, `prove`, `history` and `proofs` print it
    snapshot: String,
    /// Why it was a mistake
    #[arg(long, value_name = "TEXT", value_parser = not_blank)]
    reason: String,
}

impl Retract {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let (kind, snapshot, at) = retract(&session.workspace()?.snapshots(), &self.snapshot, &self.reason)?;
        let said = format!(
            "Retracted {kind} {} of {} UTC. Its commit stays in git, and no answer uses it.",
            snapshot.short(),
            to_minute(at)
        );
        session.confirm(|out| line(said).write(out))
    }
}

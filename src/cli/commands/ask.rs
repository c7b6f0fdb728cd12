//! The commands for those who write queries, and for their agents.

use std::path::PathBuf;

use clap::Args;

use crate::app::commands::ask::{check_sql, read_sql, search};
use crate::cli::args::{Output, TextOrJson, not_blank};
use crate::cli::mcp;
use crate::cli::session::{Session, Status};
use crate::core::base::error::Result;
use crate::core::base::name::Name;
use crate::core::model::source::Label;
use crate::render::{json, text};

/// Find tables and fields by name and meaning, the best first
#[derive(Args)]
#[command(after_help = "Example:\n  purport search customer email")]
pub struct Search {
    /// Words of a name, a definition, a comment, a tag or an allowed value
    #[arg(value_name = "WORD", required = true)]
    words: Vec<String>,
    /// How many to show
    #[arg(long, value_name = "N", default_value = "20")]
    limit: usize,
    #[command(flatten)]
    output: Output<TextOrJson>,
}

impl Search {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let found = search(&session.workspace()?, &self.words.join(" "), self.limit)?;
        session.print(&self.output.output, |out| match self.output.format {
            TextOrJson::Text => text::ask::found(out, &found),
            TextOrJson::Json => json::document(out, json::ask::SearchResult::of(&found)),
        })
    }
}

/// Hold a query against the catalog and the model, without running it
///
/// It exits with 1 only if the query is certain to fail.
#[derive(Args)]
#[command(after_help = "Example:\n  purport check-sql report.sql --database sales")]
pub struct CheckSql {
    /// Athena's SQL, or - for standard input
    file: PathBuf,
    /// The database of a table that is named without one
    #[arg(long, value_name = "NAME", value_parser = not_blank)]
    database: Option<String>,
    /// Where the query will run, if several sources have its databases
    #[arg(long, value_name = "LABEL", value_parser = not_blank)]
    source: Option<String>,
    #[command(flatten)]
    output: Output<TextOrJson>,
}

impl CheckSql {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let workspace = session.workspace()?;
        let (name, sql) = read_sql(&workspace, &self.file)?;
        let (database, source) =
            (self.database.as_deref().map(Name::lower), self.source.map(|label| Label(label.into())));
        let check = check_sql(&workspace, &sql, database.as_ref(), source.as_ref())?;
        session.print(&self.output.output, |out| match self.output.format {
            TextOrJson::Text => text::ask::checked_sql(out, &name, &sql, &check),
            TextOrJson::Json => json::document(out, json::ask::CheckedSql::of(&check)),
        })?;
        Ok(Status::failing_if(check.fails()))
    }
}

/// Serve the catalog and the model to an agent, over MCP on standard input and output
#[derive(Args)]
#[command(after_help = "Example:\n  claude mcp add purport -- purport -C /path/to/lake mcp")]
pub struct Mcp {}

impl Mcp {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        // A wrong folder is better told now than in every answer.
        session.workspace()?;
        mcp::serve(&session.context).map(|()| Status::Clean)
    }
}

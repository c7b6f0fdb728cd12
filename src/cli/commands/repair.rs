//! `repair`.

use std::path::PathBuf;

use clap::Args;

use crate::app;
use crate::app::commands::repair::{ExportSource, repair};
use crate::app::load::aws_sources::AwsOptions;
use crate::app::load::exports::Exports;
use crate::cli::args::{Selectors, not_blank};
use crate::cli::session::{Session, Status};
use crate::core::base::error::Result;
use crate::core::base::name::Name;
use crate::core::model::source::Label;
use crate::core::repair::Comments;
use crate::render::text;

/// Write the requests that bring the catalog back to the model, and a script that sends them
///
/// It patches a fresh export, and sends nothing. Read settings, formats and a view's query are repaired
/// wherever they have drifted. Columns and locations are repaired only for a table or field that you name.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  purport repair --aws --output fix\n  purport repair sales.orders.customer_id --export sales.json --output fix"
)]
pub struct Repair {
    #[command(flatten)]
    selectors: Selectors,
    /// Fresh exports, exactly as `aws glue get-tables` or `get-table` printed them
    #[arg(long, value_name = "PATH", num_args = 1.., required_unless_present = "aws")]
    export: Vec<PathBuf>,
    /// Export with the AWS CLI, as `import --aws` does
    #[arg(long, conflicts_with_all = ["export", "database"])]
    aws: bool,
    /// The folder for the requests: a new one, or that of an earlier repair
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Also write definitions as Glue's comments and descriptions, where it has none
    #[arg(long)]
    comments: bool,
    /// Like --comments, and replace those that say something else
    #[arg(long)]
    replace_comments: bool,
    /// As for import
    #[arg(long, value_name = "NAME", value_parser = not_blank)]
    database: Option<String>,
    /// As for import
    #[arg(long, value_name = "LABEL", value_parser = not_blank)]
    source: Option<String>,
    /// As for import
    #[arg(long, value_name = "NAME", requires = "aws", conflicts_with = "export")]
    skip_database: Vec<String>,
    /// List every change, however many
    #[arg(short, long)]
    verbose: bool,
}

impl Repair {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let (source, database) =
            (self.source.map(|label| Label(label.into())), self.database.as_deref().map(Name::lower));
        let export = match self.aws {
            true => ExportSource::Aws(AwsOptions {
                source,
                skipped_databases: self.skip_database,
                ..AwsOptions::default()
            }),
            false => ExportSource::Files(Exports {
                paths: self.export,
                database,
                source,
                partial: true,
                ..Exports::default()
            }),
        };
        let comments = match (self.replace_comments, self.comments) {
            (true, _) => Comments::All,
            (false, true) => Comments::WhereEmpty,
            (false, false) => Comments::None,
        };
        let options = app::commands::repair::Repair {
            scope: self.selectors.scope(),
            export,
            output: self.output,
            comments,
        };
        let done = repair(&session.workspace()?, &options)?;
        session.print(&None, |out| text::repair::repaired(out, &done, self.verbose))
    }
}

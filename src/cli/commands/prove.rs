//! `prove` and `proofs`.

use std::path::PathBuf;

use clap::Args;

use crate::app::commands::prove;
use crate::cli::args::{Output, Points, Selectors, Tabular, not_blank};
use crate::cli::session::{Session, Status};
use crate::core::base::error::Result;
use crate::core::base::time::{Time, parse_start};
use crate::core::model::source::Label;
use crate::core::proof::state::ProofState;
use crate::render::{csv, json, text};

/// Record evidence for or against claims as one commit on the evidence branch
///
/// Reads results of `export --format checks` (Athena's JSON, or CSV), dbt's run_results.json with its
/// manifest beside it, and the output of `aws glue get-partitions`. It exits with 0 whatever they show.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  purport prove results/\n  purport prove ../analytics/target/run_results.json\n  \
                        aws glue get-partitions --database-name sales --table-name orders | purport prove - --complete"
)]
pub struct Prove {
    /// Files, folders of them, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// When the partitions were listed [default: when their file was saved; now for a pipe]
    #[arg(long, value_name = "TIME", value_parser = parse_start)]
    at: Option<Time>,
    /// The lists of partitions are unfiltered, so they can prove claims and not only refute them
    #[arg(long)]
    complete: bool,
    /// Where dbt ran or the partitions were listed, if several sources have a database of their name
    #[arg(long, value_name = "LABEL", value_parser = not_blank)]
    source: Option<String>,
}

impl Prove {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let Self { paths, at, complete, source } = self;
        let source = source.map(|label| Label(label.into()));
        let proved = prove::prove(&session.workspace()?, &prove::Prove { paths, at, complete, source })?;
        session.confirm(|out| text::proofs::proved(out, &proved))
    }
}

/// List each claim that needs proof, with its state and the evidence for that
#[derive(Args)]
#[command(
    after_help = "Examples:\n  purport proofs sales\n  purport proofs --state refuted,stale --format csv"
)]
pub struct Proofs {
    #[command(flatten)]
    selectors: Selectors,
    /// Only the claims in these states: proved, refuted, partial, stale, unchecked
    #[arg(long, value_name = "STATE", value_delimiter = ',')]
    state: Vec<ProofState>,
    #[command(flatten)]
    points: Points,
    #[command(flatten)]
    output: Output<Tabular>,
}

impl Proofs {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let proofs = prove::proofs(
            &session.workspace()?,
            &self.points.selection(self.selectors.scope()),
            &self.state,
        )?;
        session.print(&self.output.output, |out| match self.output.format {
            Tabular::Text => text::proofs::proofs(out, &proofs),
            Tabular::Json => json::document(out, json::audit::Proofs::of(&proofs)),
            Tabular::Csv => csv::proofs(out, &proofs),
        })
    }
}

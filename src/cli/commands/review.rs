//! `diff` and `review`.

use clap::Args;

use crate::app::commands::diff::{diff_models, diff_snapshots};
use crate::app::commands::review::review;
use crate::app::load::point::Point;
use crate::cli::args::{Output, ReviewFailOn, TextOrJson};
use crate::cli::findings_output::FindingsOutput;
use crate::cli::findings_output::Renderer;
use crate::cli::session::{Session, Status};
use crate::core::base::error::{Error, Result};
use crate::render::text::audit::Detail;
use crate::render::{ci, json, text};

/// Say what changed in meaning between two models, or in the catalog between two snapshots
///
/// Reformatting and comments are no change. Each change comes with its impact on existing queries
/// and on the files already written.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  purport diff main\n  purport diff --snapshots 2026-03-01 2026-03-31\n  purport diff --snapshots catalog catalog-staging"
)]
pub struct Diff {
    /// The earlier revision, date or time
    a: Point,
    /// The later one [default: the work tree; with --snapshots, the newest]
    b: Option<Point>,
    /// Compare two snapshots instead of two models
    #[arg(long)]
    snapshots: bool,
    /// Add the text diff of the files
    #[arg(long)]
    patch: bool,
    #[command(flatten)]
    output: Output<TextOrJson>,
}

impl Diff {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        if self.patch && self.output.format != TextOrJson::Text {
            return Err(
                Error::new("--patch adds to the text format only").next("leave out --patch or --format")
            );
        }
        let (workspace, to) = (session.workspace()?, self.b.as_ref());
        let compared = if self.snapshots {
            diff_snapshots(&workspace, &self.a, to, self.patch)
        } else {
            diff_models(&workspace.models(), &self.a, to, self.patch)
        }?;
        session.print(&self.output.output, |out| match self.output.format {
            // Loading a model of the past has warned of its caveat already.
            TextOrJson::Text if !self.snapshots => text::changes::compared(out, &compared),
            TextOrJson::Text => text::changes::compared(out, &compared)
                .and_then(|()| text::history::caveats(out, &compared.caveats)),
            TextOrJson::Json => json::document(out, json::changes::Diff::of(&compared)),
        })
    }
}

/// Show what a proposal changes, which findings it resolves or introduces, and who should approve
///
/// It is compared with its merge base, against the newest snapshot, and judged by the base's policy
/// and waivers, so it cannot excuse itself.
#[derive(Args)]
#[command(after_help = "Example:\n  purport review purport/drift --fail-on breaking")]
pub struct Review {
    /// The proposal [default: the work tree]
    rev: Option<String>,
    /// What it is to be merged into [default: the governed branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Exit with 1 for introduced findings of this severity or above; breaking adds breaking changes to errors
    #[arg(long, value_name = "LEVEL", default_value = "error")]
    fail_on: ReviewFailOn,
    /// List every finding in full, notes and waived ones too
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    output: FindingsOutput,
}

impl Review {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let review = review(&session.workspace()?, self.rev.as_deref(), self.base.as_deref())?;
        let failure = self.fail_on.rule();
        self.output.print(session, |out, renderer| match renderer {
            Renderer::Text => text::changes::review(out, &review, Detail { verbose: self.verbose, failure }),
            Renderer::Json => json::document(out, json::changes::ReviewResult::of(&review)),
            Renderer::Ci(format) => {
                ci::review(out, &review, ci::Options { format, verbose: self.verbose, failure })
            }
        })?;
        Ok(Status::failing_if(failure.fails_any(review.findings())))
    }
}

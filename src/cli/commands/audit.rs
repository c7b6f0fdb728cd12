//! `audit` and `check`.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use clap::{ArgGroup, Args};

use crate::app::commands::audit::{AuditQuery, audit};
use crate::app::commands::check::check;
use crate::app::commands::plan::audit_plan;
use crate::app::load::audit_data::{AuditData, Selection};
use crate::app::load::exports::Exports;
use crate::app::load::plans::PlanFiles;
use crate::app::load::point::Point;
use crate::cli::args::{FailOn, Points, Selectors, not_blank};
use crate::cli::findings_output::{FindingsOutput, Renderer};
use crate::cli::session::{Session, Status};
use crate::core::audit::result::FindingLimits;
use crate::core::audit::totals::Filter;
use crate::core::base::error::Result;
use crate::core::base::name::Name;
use crate::core::base::owner::Owner;
use crate::core::model::source::Label;
use crate::core::outcome::Audited;
use crate::core::rules::Rule;
use crate::render::text::audit::Detail;
use crate::render::{ci, json, text};

#[derive(Args)]
struct ResultOptions {
    /// Exit with 1 for findings of this severity or above
    #[arg(long, value_name = "SEVERITY", default_value = "error")]
    fail_on: FailOn,
    /// List every finding in full, notes and waived ones too
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    output: FindingsOutput,
}

impl ResultOptions {
    fn deliver(
        &self,
        session: &Session<'_>,
        needs_all: bool,
        audit: impl FnOnce(FindingLimits) -> Result<Audited>,
    ) -> Result<Status> {
        let failure = self.fail_on.rule();
        let detail = Detail { verbose: self.verbose, failure };
        let audited = audit(if self.output.is_text_only() && !needs_all {
            detail.limits()
        } else {
            FindingLimits::NONE
        })?;
        self.output.print(session, |out, renderer| match renderer {
            Renderer::Text => text::audit::report(out, &audited, detail),
            Renderer::Json => json::document(out, json::audit::Audit::of(&audited)),
            Renderer::Ci(format) => {
                ci::report(out, &audited, ci::Options { format, verbose: self.verbose, failure })
            }
        })?;
        Ok(Status::failing_if(failure.fails_any(&audited.result.findings)))
    }
}

/// Compare the model with the catalog, and report drift, gaps and coverage
#[derive(Args)]
#[command(
    group = ArgGroup::new("files").args(["export", "plan"]),
    after_help = "Examples:\n  purport audit\n  purport audit --plan plan.json\n  purport audit sales.orders --as-of 2026-03-31\n  purport audit --affects crm-data --new-since 7d"
)]
pub struct Audit {
    #[command(flatten)]
    selectors: Selectors,
    #[command(flatten)]
    points: Points,
    /// Keep only the findings that were not there at this revision, date or time
    #[arg(long, value_name = "POINT")]
    new_since: Option<Point>,
    /// Also say, for each owner, what is new and what is resolved since this point
    #[arg(long, value_name = "POINT", conflicts_with = "new_since")]
    digests_since: Option<Point>,
    /// Keep only this owner's findings and tables
    #[arg(long, value_name = "NAME")]
    owner: Option<Owner>,
    /// Like --owner, and add the findings that break or cast doubt on something of theirs
    #[arg(long, value_name = "NAME")]
    affects: Option<Owner>,
    /// Keep only this rule's findings; may be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    rule: Vec<&'static Rule>,
    /// Audit these exports alone, in place of any snapshot, and record nothing
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["catalog", "as_of"])]
    export: Vec<PathBuf>,
    /// Report only what these would introduce, and record nothing: Terraform's plan as JSON, Glue's tables or a TableInput, or dbt's compiled manifest
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["new_since", "digests_since", "partial", "complete"])]
    plan: Vec<PathBuf>,
    /// With --export or --plan: as for import
    #[arg(long, value_name = "NAME", requires = "files", value_parser = not_blank)]
    database: Option<String>,
    /// With --export: as for import
    #[arg(long, requires = "export", conflicts_with = "complete")]
    partial: bool,
    /// With --export: as for import
    #[arg(long, requires = "export")]
    complete: bool,
    /// With --export or --plan: as for import
    #[arg(long, value_name = "LABEL", value_parser = not_blank, requires = "files")]
    source: Option<String>,
    #[command(flatten)]
    result: ResultOptions,
}

impl Audit {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let (workspace, database) = (session.workspace()?, self.database.as_deref().map(Name::lower));
        let source = self.source.map(|label| Label(label.into()));
        let plans = PlanFiles { paths: self.plan, database: database.clone(), source: source.clone() };
        let exports = Exports {
            paths: self.export,
            database,
            source,
            partial: self.partial,
            complete: self.complete,
            is_plan: false,
        };
        let exports = Some(exports).filter(|exports| !exports.paths.is_empty());
        let data = AuditData::load(
            &workspace,
            &Selection { exports, ..self.points.selection(self.selectors.scope()) },
        )?;
        let filter =
            Filter { rules: self.rule, owner: self.owner, affects: self.affects, ..Filter::default() };
        let query = AuditQuery { filter, new_since: self.new_since, digests_since: self.digests_since };
        // The process is about to end, and freeing a large lake piece by piece takes a while.
        let data = ManuallyDrop::new(data);
        self.result.deliver(session, query.digests_since.is_some(), |limits| match plans.paths.is_empty() {
            true => audit(&workspace, &data, &query, limits),
            false => audit_plan(&workspace, &data, &query.filter, &plans, limits),
        })
    }
}

/// Validate the model by itself, without a catalog
#[derive(Args)]
#[command(after_help = "Example:\n  purport check --fail-on warning")]
pub struct Check {
    #[command(flatten)]
    result: ResultOptions,
}

impl Check {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let workspace = session.workspace()?;
        self.result.deliver(session, false, |limits| check(&workspace, limits))
    }
}

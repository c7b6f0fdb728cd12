//! `ci scheduled` and `ci review`: the order of their steps, their log and their reports.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use crate::app::commands::audit::{AuditQuery, audit};
use crate::app::commands::ci::checks::run_checks;
use crate::app::commands::ci::digests::{Messenger, last_told};
use crate::app::commands::ci::partitions::prove_partitions;
use crate::app::commands::ci::proposal::{open_pull_request, propose_and_push};
use crate::app::commands::ci::queries::trace_workgroups;
use crate::app::commands::ci::settings::{Host, JobSettings};
use crate::app::commands::ci::{REMOTE, fetch_branches, governed_model};
use crate::app::commands::import::{Import, import_from_aws};
use crate::app::commands::review::review;
use crate::app::commands::sync::sync;
use crate::app::context::Context;
use crate::app::load::audit_data::{AuditData, Selection};
use crate::app::load::aws_sources::AwsSource;
use crate::cli::args::{FailOn, ReviewFailOn};
use crate::cli::session::{Session, Status};
use crate::core::audit::result::FindingLimits;
use crate::core::audit::summary::FailureRule;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::base::severity::Severity;
use crate::render::digest::digest_text;
use crate::render::text::audit::Detail;
use crate::render::text::edits::EditOptions;
use crate::render::{Out, ci, export, text};

/// Run the nightly job or the review of a pull request, as ci/purport.sh does
///
/// Both take their settings from PURPORT_* variables, which the manual's page on CI lists.
#[derive(Args)]
#[command(after_help = "Examples:\n  purport ci scheduled\n  purport ci review main")]
pub struct Ci {
    #[command(subcommand)]
    job: JobName,
    /// Where to write the reports and the digests
    #[arg(long, value_name = "DIR", default_value = "purport-reports", global = true)]
    reports: PathBuf,
}

#[derive(Subcommand)]
enum JobName {
    /// Import from AWS, gather evidence, sync, audit, tell the owners, and push a proposal
    Scheduled,
    /// Fetch what a CI checkout lacks, and review it as a proposal
    Review {
        /// The branch that it is to be merged into [default: the governed branch]
        base: Option<String>,
    },
}

/// Each step opens its own workspace, since git has changed the refs and the packs in between.
struct Job<'t> {
    session: Session<'t>,
    reports: PathBuf,
    failure: FailureRule,
    /// The worst result so far.
    status: Status,
    /// GitHub's workflow commands, which are printed once the runner obeys commands again.
    annotations: Vec<u8>,
}

impl Ci {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let variable = session.context.variable;
        let level = variable("PURPORT_FAIL_ON").unwrap_or_else(|| "error".to_owned());
        let level = ReviewFailOn::from_str(level.trim(), true).map_err(|_| {
            Error::new(format!("`{level}` is not a level"))
                .at("PURPORT_FAIL_ON")
                .next("write error, warning, info, breaking or never")
        })?;
        let environment = session.context.environment.clone().or_else(|| variable("PURPORT_ENV"));
        let mut job = Job {
            session: Session { context: Context { environment, ..session.context.clone() }, ..*session },
            reports: session.context.folder.join(self.reports),
            failure: level.rule(),
            status: Status::Clean,
            annotations: Vec::new(),
        };
        // GitHub's runner obeys commands in a job's output, and ours quotes the catalog.
        let random = || RandomState::new().hash_one(());
        let token = (Host::of(&session.context) == Host::GitHub)
            .then(|| format!("{:016x}{:016x}", random(), random()));
        if let Some(token) = &token {
            session.print(&None, |out| writeln!(out, "::stop-commands::{token}"))?;
        }
        let result = match self.job {
            JobName::Scheduled => job.scheduled(),
            JobName::Review { base } => job.review(base.filter(|name| !name.is_empty())),
        };
        job.carry_on(result);
        if let Some(token) = &token {
            session.print(&None, |out| {
                writeln!(out, "::{token}::").and_then(|()| out.write_all(&job.annotations))
            })?;
        }
        Ok(job.status)
    }
}

impl Job<'_> {
    /// For a step whose failure fails the job, but only after the other steps.
    fn carry_on<T>(&mut self, result: Result<T>) {
        if let Err(error) = result {
            self.session.terminal.error(&error);
            self.status = Status::CouldNotRun;
        }
    }

    fn fetch(&self) -> Result<()> {
        let upstream = (self.session.context.variable)("PURPORT_UPSTREAM");
        fetch_branches(&self.session.workspace()?, upstream.as_deref())
    }

    fn review(&mut self, base: Option<String>) -> Result<()> {
        self.fetch()?;
        let base = base.map(|name| format!("{REMOTE}/{name}"));
        let (review, failure) = (review(&self.session.workspace()?, None, base.as_deref())?, self.failure);
        self.session
            .print(&None, |out| text::changes::review(out, &review, Detail { verbose: false, failure }))?;
        self.annotations = self.write_reports("review", |out, options| ci::review(out, &review, options))?;
        self.status = Status::failing_if(failure.fails_any(review.findings()));
        Ok(())
    }

    fn scheduled(&mut self) -> Result<()> {
        let settings = JobSettings::read(&self.session.context)?;
        self.fetch()?;
        // First, so that the import is compared with the newest snapshot.
        let last_snapshot =
            sync(&self.session.workspace()?.snapshots(), Some(REMOTE), false)?.first().and_then(|it| it.tip);
        let sources = self.import(&settings)?;
        // Now, so that the snapshot is safe however long the queries take.
        self.sync()?;
        let model = Selection { model: governed_model(&self.session.workspace()?)?, ..Selection::default() };
        self.gather_evidence(&settings, &sources, &model)?;
        self.audit(&settings, &model, last_snapshot)?;
        // The one model follows production alone.
        if self.session.workspace()?.require_own_catalog("propose").is_ok() {
            self.propose(&settings.proposal_branch)?;
        }
        Ok(())
    }

    fn import(&mut self, settings: &JobSettings) -> Result<Vec<AwsSource>> {
        let imported = {
            let workspace = self.session.workspace()?;
            let options = Import { allow_removals: settings.allow_removals.clone(), ..Import::default() };
            let imported = import_from_aws(&workspace.snapshots(), &settings.aws, &options)?;
            let (branch, policy) = (workspace.snapshots().branch_name, &workspace.policy);
            self.session
                .confirm(|out| text::snapshots::imported(out, &imported.snapshots, branch, policy, false))?;
            imported
        };
        self.carry_on(imported.failures);
        Ok(imported.sources)
    }

    fn sync(&self) -> Result<()> {
        let synced = sync(&self.session.workspace()?.snapshots(), Some(REMOTE), true)?;
        self.session
            .confirm(|out| synced.iter().try_for_each(|branch| text::changes::synced(out, branch)))
            .map(drop)
    }

    fn gather_evidence(
        &mut self,
        settings: &JobSettings,
        sources: &[AwsSource],
        model: &Selection,
    ) -> Result<()> {
        let checked = run_checks(&self.session.workspace()?, settings, sources, &export::CHECKS, model);
        let mut results = Vec::from_iter(checked.transpose());
        results.extend(prove_partitions(&self.session.workspace()?, &settings.partitions, sources));
        let mut has_evidence = results.iter().any(Result::is_ok);
        for proved in results {
            let shown =
                proved.and_then(|proved| self.session.confirm(|out| text::proofs::proved(out, &proved)));
            self.carry_on(shown);
        }
        if !settings.traced_workgroups.is_empty() {
            let traced = trace_workgroups(&self.session.workspace()?, &settings.traced_workgroups, sources);
            has_evidence |= traced.is_ok();
            let shown = traced.and_then(|(traced, failures)| {
                self.session.confirm(|out| text::lineage::traced(out, &traced)).and(failures)
            });
            self.carry_on(shown);
        }
        if has_evidence { self.sync() } else { Ok(()) }
    }

    fn audit(
        &mut self,
        settings: &JobSettings,
        model: &Selection,
        last_snapshot: Option<ObjectId>,
    ) -> Result<()> {
        let (annotations, fails, sent) = {
            let workspace = self.session.workspace()?;
            let data = AuditData::load(&workspace, model)?;
            let mut audited = audit(&workspace, &data, &AuditQuery::default(), FindingLimits::NONE)?;
            let told = last_told(&workspace, &data, last_snapshot)?;
            let environment = workspace.context.environment.as_deref().map(Into::into);
            audited.digests = told.as_ref().map(|told| told.digests(&audited.result.findings, environment));
            let failure = FailureRule { breaking: false, ..self.failure };
            self.session
                .print(&None, |out| text::audit::report(out, &audited, Detail { verbose: false, failure }))?;
            let annotations = self.write_reports("audit", |out, options| {
                ci::report(out, &audited, ci::Options { failure, ..options })
            })?;
            let is_all_known = audited.digests.as_ref().is_some_and(|all| {
                all.list
                    .iter()
                    .flat_map(|digest| &digest.new)
                    .all(|finding| finding.severity != Severity::Error)
            });
            let fails =
                failure.fails_any(&audited.result.findings) && !(settings.fails_on_new_only && is_all_known);
            let folder = self.reports.join("digests");
            let messenger =
                Messenger { folder: &folder, notify: settings.notify.as_deref(), text_of: digest_text };
            (annotations, fails, messenger.send(&workspace, &audited, told.as_ref()))
        };
        self.annotations = annotations;
        self.status = self.status.max(Status::failing_if(fails));
        self.carry_on(sent);
        Ok(())
    }

    fn propose(&self, branch: &str) -> Result<()> {
        let is_open = {
            let workspace = self.session.workspace()?;
            let proposed = propose_and_push(&workspace, branch)?;
            let options = EditOptions { dry_run: false, verbose: false };
            self.session
                .print(&None, |out| text::changes::proposed(out, &proposed, &workspace.policy, options))?;
            proposed.is_open
        };
        if !is_open || Host::of(&self.session.context) != Host::GitHub {
            return Ok(());
        }
        // The workflows of a pull request that a job opened wait for approval, so the review goes into its description.
        let workspace = self.session.workspace()?;
        let review = review(&workspace, Some(&format!("{REMOTE}/{branch}")), None)?;
        let options =
            ci::Options { format: ci::Format::Markdown, verbose: false, failure: FailOn::Never.rule() };
        let body = self.reports.join("proposal.md");
        self.session.print(&Some(body.clone()), |out| ci::review(out, &review, options))?;
        open_pull_request(&workspace, branch, &body)
    }

    /// Writes the result in each format that a CI host reads, and returns GitHub's annotations.
    fn write_reports(
        &self,
        name: &str,
        render: impl Fn(Out<'_>, ci::Options) -> io::Result<()>,
    ) -> Result<Vec<u8>> {
        let unwritable = |error| {
            Error::new(format!("the reports could not be written: {error}")).at(self.reports.display())
        };
        std::fs::create_dir_all(&self.reports).map_err(unwritable)?;
        let options = |format| ci::Options { format, verbose: false, failure: self.failure };
        let formats = [
            (ci::Format::Markdown, "md"),
            (ci::Format::Junit, "xml"),
            (ci::Format::Gitlab, "json"),
            (ci::Format::Github, "txt"),
        ];
        for (format, extension) in formats {
            let file = self.reports.join(format!("{name}.{extension}"));
            self.session.print(&Some(file), |out| render(out, options(format)))?;
        }
        let context = &self.session.context;
        if let Some(path) =
            (context.variable)("GITHUB_STEP_SUMMARY").filter(|_| Host::of(context) == Host::GitHub)
        {
            let mut summary =
                std::fs::OpenOptions::new().create(true).append(true).open(path).map_err(unwritable)?;
            summary
                .write_all(&std::fs::read(self.reports.join(format!("{name}.md"))).map_err(unwritable)?)
                .map_err(unwritable)?;
        }
        std::fs::read(self.reports.join(format!("{name}.txt"))).map_err(unwritable)
    }
}

//! `propose`, `sync` and `merge-driver`: the commands by which a team works together.

use std::path::PathBuf;

use clap::Args;

use crate::app;
use crate::app::commands::merge_driver;
use crate::app::commands::propose::propose;
use crate::app::commands::sync::sync;
use crate::cli::args::{Editing, Output, Selectors, TextOrJson};
use crate::cli::session::{Session, Status};
use crate::core::adopt::AdoptOptions;
use crate::core::base::error::Result;
use crate::render::{json, text};

/// Accept drift and adopt new tables as a commit on a branch, leaving the checkout alone
///
/// Drift that is an error is listed and left out, unless --breaking and a selector are given. Run
/// again, it adds a commit only for what is new, or to withdraw what the catalog has reverted.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  purport propose --branch purport/drift\n  purport propose sales.orders.customer_id --breaking --branch string-ids"
)]
pub struct Propose {
    #[command(flatten)]
    selectors: Selectors,
    /// The branch to make off the governed one, or to add to
    #[arg(long, value_name = "NAME")]
    branch: String,
    /// Propose the selected drift even if it is an error
    #[arg(long, requires = "selectors")]
    breaking: bool,
    /// With --breaking: also remove dropped tables and fields that have a definition, owner or other claim
    #[arg(long, requires = "breaking")]
    prune: bool,
    /// List the fields inside structs too
    #[arg(long)]
    nested: bool,
    #[command(flatten)]
    editing: Editing,
    #[command(flatten)]
    output: Output<TextOrJson>,
}

impl Propose {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let Self { selectors, branch, breaking, prune, nested, editing, output } = self;
        let adopt = app::commands::adopt::Adopt {
            scope: selectors.scope(),
            catalog: None,
            options: AdoptOptions { nested, update: true, pin: false, prune },
            dry_run: editing.dry_run,
        };
        let workspace = session.workspace()?;
        session.require_writable(&output.output)?;
        let proposed = propose(&workspace, &app::commands::propose::Propose { branch, adopt, breaking })?;
        session.print(&output.output, |out| match output.format {
            TextOrJson::Text => text::changes::proposed(out, &proposed, &workspace.policy, editing.options()),
            TextOrJson::Json => json::document(out, json::changes::Propose::of(&proposed, &workspace.policy)),
        })
    }
}

/// Fetch and push the catalog and evidence branches, through git and its credentials
///
/// If another job pushed first, the two sides are merged. It never forces.
#[derive(Args)]
#[command(after_help = "Example:\n  purport sync")]
pub struct Sync {
    /// The remote [default: the branch's upstream, else origin]
    remote: Option<String>,
    /// Fetch and merge, and push nothing
    #[arg(long)]
    fetch_only: bool,
    #[command(flatten)]
    output: Output<TextOrJson>,
}

impl Sync {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        session.require_writable(&self.output.output)?;
        let synced = sync(&session.workspace()?.snapshots(), self.remote.as_deref(), !self.fetch_only)?;
        let as_text = |out: crate::render::Out<'_>| {
            synced.iter().try_for_each(|branch| text::changes::synced(out, branch))
        };
        session.confirm_or_print(&self.output, as_text, |out| {
            json::document(out, json::changes::Sync::of(&synced))
        })
    }
}

/// Merge three versions of a type file by element and key; git runs this during a merge
///
/// `purport init` registers it. It exits with 1 if it leaves conflict markers.
#[derive(Args)]
#[command(after_help = "Example:\n  git config merge.purport.driver 'purport merge-driver %O %A %B %L %P'")]
pub struct MergeDriver {
    /// The common ancestor's version
    base: PathBuf,
    /// Our version, which the result replaces
    ours: PathBuf,
    /// Their version
    theirs: PathBuf,
    /// The length of conflict markers
    #[arg(default_value_t = 7, value_parser = clap::value_parser!(u8).range(1..))]
    marker_size: u8,
    /// The file's name in the repository, for messages
    #[arg(default_value = "the type file")]
    name: String,
}

impl MergeDriver {
    pub fn run(self, session: &Session<'_>) -> Result<Status> {
        let Self { base, ours, theirs, marker_size, name } = &self;
        let versions =
            merge_driver::Versions { base, ours, theirs, marker_size: usize::from(*marker_size), name };
        Ok(Status::failing_if(!merge_driver::merge(&session.context, &versions)?))
    }
}

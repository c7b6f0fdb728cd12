//! The options that every command takes, and those that several share.

use std::path::PathBuf;

use clap::{Args, ColorChoice, ValueEnum};

use crate::app::load::audit_data::Selection;
use crate::app::load::point::Point;
use crate::core::audit::summary::FailureRule;
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::severity::Severity;
use crate::core::base::time::{Time, parse_end};
use crate::render::text::edits::EditOptions;

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub directory: Option<PathBuf>,
    /// Use TIME in place of the clock, for repeatable results
    #[arg(long, value_name = "TIME", global = true, value_parser = parse_end)]
    pub now: Option<Time>,
    /// Use this branch for snapshots, such as catalog-staging
    #[arg(long, value_name = "NAME", global = true)]
    pub catalog_branch: Option<String>,
    /// Use this environment's branches, with its names mapped to the model's
    #[arg(long = "env", value_name = "NAME", global = true, conflicts_with = "catalog_branch")]
    pub environment: Option<String>,
    /// Neither read nor write the index in .git/purport/index
    #[arg(long, global = true)]
    pub no_cache: bool,
    /// When to use colour; auto respects NO_COLOR
    #[arg(long, value_name = "WHEN", global = true, default_value = "auto")]
    pub color: ColorChoice,
    /// Show no progress and no confirmation; results, warnings and errors remain
    #[arg(short, long, global = true)]
    pub quiet: bool,
}

#[derive(Args)]
pub struct Selectors {
    /// Only these databases, tables or fields
    #[arg(value_name = "SELECTOR")]
    selectors: Vec<Selector>,
}

impl Selectors {
    pub fn scope(&self) -> Scope {
        Scope::Selected(self.selectors.clone())
    }
}

#[derive(Args)]
pub struct Points {
    /// Use the model at this revision, date or time [default: the work tree]
    #[arg(long, value_name = "POINT")]
    model: Option<Point>,
    /// Use the catalog at this snapshot, date or time [default: the newest]
    #[arg(long, value_name = "POINT")]
    catalog: Option<Point>,
    /// Set the model, the catalog and the clock to this date or time, or this long ago
    #[arg(long, value_name = "TIME", value_parser = Point::time_or_age, conflicts_with_all = ["model", "catalog"])]
    as_of: Option<Point>,
}

impl Points {
    pub fn selection(&self, scope: Scope) -> Selection {
        let or_as_of = |point: &Option<Point>| point.clone().or(self.as_of.clone());
        Selection { scope, model: or_as_of(&self.model), catalog: or_as_of(&self.catalog), exports: None }
    }
}

/// `F` lists the command's formats, and has one called `text`.
#[derive(Args)]
pub struct Output<F: ValueEnum + Clone + Send + Sync + 'static> {
    /// How to write the result
    #[arg(long, value_name = "FORMAT", value_enum, default_value = "text")]
    pub format: F,
    /// Write the result to FILE instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Tabular {
    Text,
    Json,
    Csv,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FailOn {
    Error,
    Warning,
    #[value(alias = "note")]
    Info,
    Never,
}

impl FailOn {
    pub fn rule(self) -> FailureRule {
        let severity = match self {
            Self::Error => Some(Severity::Error),
            Self::Warning => Some(Severity::Warning),
            Self::Info => Some(Severity::Info),
            Self::Never => None,
        };
        FailureRule { severity, breaking: false }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ReviewFailOn {
    Error,
    Warning,
    #[value(alias = "note")]
    Info,
    Breaking,
    Never,
}

impl ReviewFailOn {
    pub fn rule(self) -> FailureRule {
        match self {
            Self::Error => FailOn::Error.rule(),
            Self::Warning => FailOn::Warning.rule(),
            Self::Info => FailOn::Info.rule(),
            Self::Breaking => FailureRule { breaking: true, ..FailOn::Error.rule() },
            Self::Never => FailOn::Never.rule(),
        }
    }
}

#[derive(Args)]
pub struct Editing {
    /// Show the change as a unified diff, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// List everything, however much
    #[arg(short, long)]
    verbose: bool,
}

impl Editing {
    pub fn options(&self) -> EditOptions {
        EditOptions { dry_run: self.dry_run, verbose: self.verbose }
    }
}

pub fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it must not be empty") } else { Ok(text.to_owned()) }
}

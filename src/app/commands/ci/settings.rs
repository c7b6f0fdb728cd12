//! The variables of the scheduled job.

use std::str::FromStr;

use chrono::TimeDelta;

use crate::app::context::Context;
use crate::app::load::aws_sources::AwsOptions;
use crate::core::base::error::{Error, Result};
use crate::core::base::selector::Selector;
use crate::core::model::source::Label;

pub struct JobSettings {
    pub aws: AwsOptions,
    pub allow_removals: Vec<Selector>,
    pub proposal_branch: String,
    pub fails_on_new_only: bool,
    /// A shell command.
    pub notify: Option<String>,
    pub workgroup: Option<String>,
    pub most_queries: usize,
    /// For all queries together.
    pub query_time: TimeDelta,
    pub partitions: Vec<Selector>,
    /// Those whose history of queries is traced.
    pub traced_workgroups: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    GitHub,
    GitLab,
    Other,
}

fn is_true(context: &Context<'_>, name: &str) -> bool {
    (context.variable)(name).is_some_and(|value| value.trim().eq_ignore_ascii_case("true"))
}

impl Host {
    pub fn of(context: &Context<'_>) -> Self {
        match ["GITHUB_ACTIONS", "GITLAB_CI"].map(|name| is_true(context, name)) {
            [true, _] => Self::GitHub,
            [_, true] => Self::GitLab,
            _ => Self::Other,
        }
    }
}

/// The variable's lines that are not empty, each read as a `T`.
fn lines<T: FromStr>(context: &Context<'_>, name: &str, expected: &str) -> Result<Vec<T>> {
    let text = (context.variable)(name).unwrap_or_default();
    let read = |line: &str| {
        line.parse().map_err(|_| {
            Error::new(format!("`{line}` is not {expected}")).at(name).next("correct the variable")
        })
    };
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(read).collect()
}

impl JobSettings {
    /// Every variable is read before the job starts, so that a mistake in one costs no export.
    pub fn read(context: &Context<'_>) -> Result<Self> {
        let text = |name| (context.variable)(name).map(|value| value.trim().to_owned());
        let number = |name| Ok::<_, Error>(lines::<u32>(context, name, "a whole number")?.pop());
        let selectors = |name| lines::<Selector>(context, name, "a selector");
        Ok(Self {
            aws: AwsOptions {
                source: text("PURPORT_SOURCE").map(|label| Label(label.into())),
                skipped_databases: lines(context, "PURPORT_SKIP_DATABASES", "a name")?,
                catalogs: lines(context, "PURPORT_CATALOGS", "a catalog id")?,
                shared_databases: is_true(context, "PURPORT_SHARED_DATABASES"),
                max_items: number("PURPORT_MAX_ITEMS")?.map(|number| number as usize),
            },
            allow_removals: selectors("PURPORT_ALLOW_REMOVALS")?,
            proposal_branch: text("PURPORT_BRANCH").unwrap_or_else(|| "purport/drift".to_owned()),
            fails_on_new_only: is_true(context, "PURPORT_FAIL_ON_NEW_ONLY"),
            notify: text("PURPORT_NOTIFY"),
            workgroup: text("PURPORT_ATHENA_WORKGROUP"),
            most_queries: number("PURPORT_MAX_QUERIES")?.unwrap_or(50) as usize,
            query_time: TimeDelta::seconds(number("PURPORT_QUERY_SECONDS")?.unwrap_or(600).into()),
            // A workgroup's name has no comma and no space, so those may stand between two as well.
            traced_workgroups: Vec::from_iter(
                text("PURPORT_TRACE_WORKGROUPS")
                    .unwrap_or_default()
                    .replace(',', " ")
                    .split_whitespace()
                    .map(str::to_owned),
            ),
            partitions: selectors("PURPORT_PARTITIONS")?,
        })
    }
}

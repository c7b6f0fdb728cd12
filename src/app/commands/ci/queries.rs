//! Traces the queries that the workgroups of `PURPORT_TRACE_WORKGROUPS` have run since the job last stopped.

use chrono::TimeDelta;
use serde::Deserialize;

use crate::app::commands::trace::{Take, record};
use crate::app::load::aws_sources::AwsSource;
use crate::app::load::workspace::Workspace;
use crate::core::base::error::{Error, Result};
use crate::core::base::time::Time;
use crate::core::lineage::recorded::TraceSource;
use crate::core::lineage::usage::Workgroup;
use crate::core::trace::Traced;
use crate::programs::aws::{CALLS_AT_ONCE, Call};
use crate::programs::several_at_once;
use crate::work::{self, Item};

/// Athena's limit.
const IDS_IN_A_CALL: usize = 50;
/// A query that still ran at the last stop began at most this long before it. One that is seen twice counts once.
const LONGEST_QUERY: TimeDelta = TimeDelta::hours(4);
/// A first run would otherwise fetch 45 days of a busy workgroup, and use up the job's time.
const MOST_IN_A_FIRST_RUN: usize = 50_000;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    #[serde(default)]
    query_execution_ids: Vec<String>,
    next_token: Option<String>,
}

/// Also returns why any workgroup could not be traced. The others are recorded all the same.
pub fn trace_workgroups(
    workspace: &Workspace<'_>,
    names: &[String],
    sources: &[AwsSource],
) -> Result<(Traced, Result<()>)> {
    let (context, mut failures) = (&workspace.context, Vec::new());
    let known = workspace.snapshots().tables().usage(context.now(), workspace.policy.max_lineage_age)?;
    let traced = record(workspace, None, |take| {
        for name in names {
            let mut is_anywhere = false;
            for source in sources {
                let workgroup = Workgroup { name: name.into(), source: Some(source.label.clone()) };
                let last_stop = known.as_ref().and_then(|log| log.newest.get(&workgroup)).copied();
                match fetch(source, name, last_stop) {
                    Ok(pages) => {
                        is_anywhere = true;
                        hand_on(&pages, source, take)?;
                    }
                    // A workgroup need not exist in every source.
                    Err(error) if error.to_string().contains("is not found") => {}
                    Err(error) => {
                        is_anywhere = true;
                        let next_step =
                            "allow the role athena:ListQueryExecutions and athena:BatchGetQueryExecution";
                        failures
                            .push(error.at(format!("workgroup {name}")).at(&source.label).next(next_step));
                    }
                }
            }
            if !is_anywhere {
                failures.push(
                    Error::new(format!("no source has a workgroup {name}"))
                        .next("correct PURPORT_TRACE_WORKGROUPS"),
                );
            }
        }
        Ok(())
    })?;
    Ok((traced, Error::all(failures)))
}

fn read(page: &str, take: &mut dyn FnMut(Item) -> Result<()>) -> Result<()> {
    work::read_json(
        "the answer of `aws athena batch-get-query-execution`",
        serde_json::Deserializer::from_str(page),
        take,
    )
}

fn hand_on(pages: &[String], source: &AwsSource, take: Take<'_>) -> Result<()> {
    pages.iter().try_for_each(|page| read(page, &mut |item| take(item, Some(&source.label))))
}

/// All of them or none, since a gap would never be filled. The queries hold values, so they stay in memory.
fn fetch(source: &AwsSource, workgroup: &str, last_stop: Option<Time>) -> Result<Vec<String>> {
    let (mut pages, mut token, mut fetched) = (Vec::new(), None::<String>, 0);
    let in_a_round = (IDS_IN_A_CALL * CALLS_AT_ONCE).to_string();
    loop {
        let mut words =
            vec!["athena", "list-query-executions", "--work-group", workgroup, "--max-items", &in_a_round];
        words.extend(token.iter().flat_map(|token| ["--starting-token", token]));
        let listing: Listing = source.aws.json(&Call { words: &words, input: None })?;
        let (groups, mut answers) =
            (Vec::from_iter(listing.query_execution_ids.chunks(IDS_IN_A_CALL)), Vec::new());
        let get = |ids: &&[String]| {
            let words = ["athena", "batch-get-query-execution", "--query-execution-ids"];
            let words = Vec::from_iter(words.into_iter().chain(ids.iter().map(String::as_str)));
            source.aws.text(&Call { words: &words, input: None })
        };
        several_at_once(&groups, CALLS_AT_ONCE, get, |_, answer| answers.push(answer));
        let mut has_passed_the_stop = false;
        for answer in answers {
            let page = answer?;
            read(&page, &mut |item| {
                if let (Item::Query(Some(query)), Some(stop)) = (item, last_stop) {
                    has_passed_the_stop |= query.at < stop - LONGEST_QUERY;
                }
                Ok(())
            })?;
            pages.push(page);
        }
        fetched += listing.query_execution_ids.len();
        // Athena lists the newest first.
        let has_enough = has_passed_the_stop || (last_stop.is_none() && fetched >= MOST_IN_A_FIRST_RUN);
        if has_enough || listing.next_token.is_none() || listing.next_token == token {
            return Ok(pages);
        }
        token = listing.next_token;
    }
}

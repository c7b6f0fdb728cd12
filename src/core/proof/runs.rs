//! Which runs of one test still count.

use std::collections::HashSet;

use chrono::TimeDelta;

use super::condition::selects_fixed_rows;
use super::record::{Extent, Run, Source};
use crate::core::base::time::Time;
use crate::core::base::words::{count, grouped, shortened};

/// Each is the newest of its kind. Runs from before the newest clean, whole one are left out.
#[derive(Default)]
pub struct LiveRuns<'e> {
    /// The violations that no later run has lifted, newest first.
    pub violations: Vec<&'e Run>,
    pub clean: Option<&'e Run>,
    pub clean_slice: Option<&'e Run>,
    /// Over the whole table, clean or not.
    pub whole: Option<&'e Run>,
    /// Of any kind, even over no rows.
    pub last: Option<&'e Run>,
}

impl<'e> LiveRuns<'e> {
    /// `runs` are sorted, so at equal times a violation is met first, and is not lifted.
    ///
    /// dbt says neither how many rows it saw nor in which account, so its passes lift nothing that one of our
    /// own queries found.
    pub fn of(runs: impl DoubleEndedIterator<Item = &'e Run>) -> Self {
        let runs = Vec::from_iter(runs);
        let of_no_rows = runs.iter().filter(|run| run.source == Source::Query && run.is_of_no_rows());
        let empty_at = Vec::from_iter(of_no_rows.map(|run| run.at));
        let (mut live, mut clean_slices) = (Self::default(), HashSet::new());
        for run in runs.into_iter().rev() {
            live.last.get_or_insert(run);
            let is_dbts = run.source == Source::Dbt;
            if run.is_of_no_rows() || (is_dbts && run.violations == 0 && is_near(&empty_at, run.at)) {
                continue;
            }
            if run.extent == Extent::Whole {
                live.whole.get_or_insert(run);
            }
            match (&run.extent, run.violations) {
                (Extent::Whole, 0) => {
                    live.clean.get_or_insert(run);
                    if !is_dbts {
                        break;
                    }
                }
                (Extent::Where(condition), 0) => {
                    if !is_dbts && live.clean.is_none() {
                        live.clean_slice.get_or_insert(run);
                    }
                    if selects_fixed_rows(condition) {
                        clean_slices.insert((digest_of(condition), run.source));
                    }
                }
                (Extent::SomePartitions, 0) => {}
                (extent, _) => {
                    let is_slice_clean = |source| matches!(extent, Extent::Where(it) if clean_slices.contains(&(digest_of(it), source)));
                    let is_lifted = (live.clean.is_some() && run.source != Source::Query)
                        || is_slice_clean(Source::Query)
                        || is_slice_clean(run.source);
                    if !is_lifted {
                        live.violations.push(run);
                    }
                }
            }
        }
        live
    }
}

/// Two spellings of one condition have one digest.
fn digest_of(condition: &str) -> &str {
    condition.rsplit("/*").next().unwrap_or(condition)
}

/// Whether one of the sorted `times` is within a day of `at`.
fn is_near(times: &[Time], at: Time) -> bool {
    let day = TimeDelta::days(1);
    times.get(times.partition_point(|time| at - *time > day)).is_some_and(|time| *time - at <= day)
}

/// What a run found, as a sentence without its date.
pub fn describe(run: &Run) -> String {
    let (violations, rows) = (run.violations as usize, run.rows.map(|rows| rows as usize));
    if run.source == Source::Partitions {
        let all = count(rows.unwrap_or(0), "partition");
        return match violations {
            0 => format!("it held for all of {all}"),
            1 => format!("a partition is registered with {} (1 of {all})", run.test.fault()),
            _ => format!("{} of {all} are registered with {}", grouped(violations), run.test.fault()),
        };
    }
    let rows = rows.map(|rows| format!(" in {}", count(rows, "row"))).unwrap_or_default();
    let slice = match &run.extent {
        Extent::Where(condition) => {
            format!(" where {}", shortened(condition.split(" /*").next().unwrap_or(condition), 120))
        }
        Extent::Whole | Extent::SomePartitions => String::new(),
    };
    let by = if run.source == Source::Dbt { "a dbt test" } else { "a query" };
    match violations {
        0 => format!("{by} found no violation{rows}{slice}"),
        _ => format!("{by} found {}{rows}{slice}: {}", count(violations, "violation"), run.test.fault()),
    }
}

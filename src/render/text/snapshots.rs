//! What an import recorded.

use std::io;

use super::line::{BOLD, DIM, Line, RED, YELLOW, line, styled, table_of_some};
use crate::core::base::time::to_minute;
use crate::core::base::words::count;
use crate::core::model::policy::Policy;
use crate::core::outcome::{DatabaseSummary, Imported};
use crate::core::schema::diff::{Change, Effect};
use crate::render::Out;

pub const MOST_ROWS: usize = 30;

pub fn effect(effect: Effect) -> Line {
    match effect {
        Effect::Breaking => styled(RED.bold(), "breaking"),
        Effect::Unknown => styled(YELLOW, "unknown"),
        Effect::Safe => styled(DIM, "safe"),
    }
}

pub fn change_row(change: &Change, policy: &Policy) -> Vec<Line> {
    vec![effect(change.impact.worst()), line(&change.subject), line(change.describe(&policy.sensitivities))]
}

pub fn unchecked_changes(out: Out<'_>, changes: &[Change], policy: &Policy, most: usize) -> io::Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    line("Also changed, and not checked by audits:").write(out)?;
    table_of_some(
        out,
        most,
        changes
            .iter()
            .map(|change| vec![line(&change.subject), line(change.describe(&policy.sensitivities))]),
    )
}

fn database_row(database: &DatabaseSummary) -> Vec<Line> {
    let extent = if database.is_whole { "whole" } else { "partial: other tables stay as they were" };
    vec![
        line(&database.name),
        line(count(database.tables, "table")),
        styled(DIM, extent),
        line(if database.is_new { "new" } else { "" }),
    ]
}

pub fn imported(
    out: Out<'_>,
    snapshots: &[Imported],
    branch: &str,
    policy: &Policy,
    verbose: bool,
) -> io::Result<()> {
    let most = if verbose { usize::MAX } else { MOST_ROWS };
    for Imported { commit, observed } in snapshots {
        let kind = if observed.is_late { "late snapshot" } else { "snapshot" };
        let head = line(format!("Recorded {kind} ")).styled(BOLD, commit.short());
        head.then(format!(
            " of {} UTC on {branch}: {}, {}",
            to_minute(observed.at),
            observed.extent(),
            observed.news()
        ))
        .write(out)?;
        let databases = &observed.databases;
        if snapshots.len() == 1
            && (databases.len() > 1 || databases.iter().any(|database| !database.is_whole))
        {
            table_of_some(out, most, databases.iter().map(database_row))?;
            if !observed.changes.is_empty() {
                line("Changes since the snapshot before:").write(out)?;
            }
        }
        let is_excluded = |change: &&Change| change.subject.table().is_some_and(|id| policy.excludes(&id));
        let (excluded, shown): (Vec<_>, Vec<_>) =
            observed.changes.iter().partition(|it| !verbose && is_excluded(it));
        table_of_some(out, most, shown.iter().map(|change| change_row(change, policy)))?;
        if !excluded.is_empty() {
            styled(
                DIM,
                format!("  {} in excluded tables (--verbose lists them)", count(excluded.len(), "change")),
            )
            .write(out)?;
        }
        unchecked_changes(out, &observed.unchecked, policy, most)?;
    }
    if snapshots.iter().any(|snapshot| snapshot.observed.is_late) {
        line("A late snapshot adds to history; whatever was observed after it stays as it is.").write(out)?;
    }
    Ok(())
}

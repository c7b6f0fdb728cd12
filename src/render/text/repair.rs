//! What a repair would change, what it leaves, and how to send it.

use std::io;

use super::line::{BOLD, DIM, YELLOW, blank, indented, line, styled, table_of_some};
use super::snapshots::MOST_ROWS;
use crate::core::base::words::{count, grouped, shell_word, some_of};
use crate::core::repair::outcome::Repaired;
use crate::render::{Out, wording};

pub fn repaired(out: Out<'_>, done: &Repaired, verbose: bool) -> io::Result<()> {
    let most = if verbose { usize::MAX } else { MOST_ROWS };
    for table in done.tables.iter().take(most) {
        let how = if table.is_by_athena { "Athena" } else { "update-table" };
        styled(BOLD, &table.id).styled(DIM, format!("  {how}: {}", some_of(&table.files, 3))).write(out)?;
        let rows = table
            .changes
            .iter()
            .map(|it| vec![line(&it.subject), line(it.describe(&done.policy.sensitivities))]);
        table_of_some(out, most, rows)?;
        table.cautions.iter().try_for_each(|caution| indented(2).styled(YELLOW, caution).write(out))?;
        blank(out)?;
    }
    if done.tables.len() > most {
        styled(DIM, format!("and {} more tables (--verbose lists them)", grouped(done.tables.len() - most)))
            .write(out)?;
        blank(out)?;
    }
    if !done.crawlers.is_empty() {
        styled(BOLD, "Crawlers to stop").write(out)?;
        table_of_some(
            out,
            most,
            done.crawlers.iter().map(|(found, file)| vec![line(file), line(wording::crawler_to_stop(found))]),
        )?;
        blank(out)?;
    }
    if !done.left.is_empty() {
        styled(BOLD, "Not repaired").write(out)?;
        table_of_some(
            out,
            most,
            done.left.iter().map(|it| vec![line(&it.subject), line(&it.what), styled(DIM, &it.why)]),
        )?;
        blank(out)?;
    }
    let (summary, has_requests) = (&done.afterwards.summary, !done.tables.is_empty());
    if has_requests || summary.error > 0 {
        let lead =
            if has_requests { "Afterwards the audit will have" } else { "With this export the audit has" };
        styled(BOLD, format!("{lead} {}", wording::totals(summary))).write(out)?;
        table_of_some(
            out,
            most,
            done.afterwards
                .findings
                .iter()
                .map(|it| vec![line(it.severity.word()), line(it.rule.id), line(&it.subject)]),
        )?;
        blank(out)?;
    }
    if !has_requests {
        return line(if done.left.is_empty() && summary.error == 0 {
            "Nothing to repair."
        } else {
            "No request was written."
        })
        .write(out);
    }
    let requests = done.tables.iter().map(|table| table.files.len()).sum::<usize>() + done.crawlers.len();
    line(format!(
        "Wrote {} to {}, and sent none. They may hold secrets, so delete them afterwards.",
        count(requests, "request"),
        done.folder
    ))
    .write(out)?;
    let script = shell_word(&format!("{}/{}", done.folder.trim_end_matches('/'), done.script));
    let flag = if done.crawlers.is_empty() { "" } else { " --crawlers" };
    line(format!("Read them, send them with `sh {script}{flag}`, and then import again.")).write(out)
}

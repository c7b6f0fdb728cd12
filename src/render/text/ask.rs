//! `search` and `check-sql`.

use std::io;

use unicode_width::UnicodeWidthStr;

use super::line::{BOLD, DIM, GREEN, blank, colour_of, indented, line, styled};
use crate::core::base::severity::Severity;
use crate::core::base::words::{count, grouped, printable, shortened};
use crate::core::query_check::{ProblemKind, QueryCheck};
use crate::core::search::Found;
use crate::render::Out;

pub fn found(out: Out<'_>, found: &Found) -> io::Result<()> {
    if found.hits.is_empty() && found.more == 0 {
        return line("Nothing matches.").write(out);
    }
    if found.is_partial {
        line("Nothing has all of these words. These have the most:").write(out)?;
    }
    for hit in &found.hits {
        let shape = hit.kind.map(|kind| kind.word()).or(hit.hive_type.as_deref()).unwrap_or_default();
        let owner = hit.owner.as_ref().map(|owner| format!("; owned by {owner}")).unwrap_or_default();
        styled(BOLD, &hit.subject)
            .then("  ")
            .then(shortened(shape, 40))
            .styled(DIM, format!("  {}{owner}", hit.matched.join("; ")))
            .write(out)?;
        if let Some(definition) = &hit.definition {
            indented(2)
                .then(shortened(&itertools::join(definition.split_whitespace(), " "), 160))
                .write(out)?;
        }
    }
    if found.more > 0 {
        styled(DIM, format!("and {} more (--limit shows more)", grouped(found.more))).write(out)?;
    }
    Ok(())
}

pub fn checked_sql(out: Out<'_>, file: &str, sql: &str, check: &QueryCheck) -> io::Result<()> {
    /// How many characters of a long line are shown before the place, and from it on.
    const SHOWN: usize = 60;
    let lines = Vec::from_iter(sql.lines());
    for problem in &check.problems {
        let (severity, place) = (problem.kind.severity(), problem.place);
        let word = if severity == Severity::Info { "note" } else { severity.word() };
        styled(colour_of(severity), word)
            .then(format!("  {}  ", problem.kind.word()))
            .styled(DIM, format!("{file}:{}:{}", place.line, place.column))
            .write(out)?;
        indented(2).then(&problem.message).write(out)?;
        let text = lines
            .get(place.line - 1)
            .copied()
            .unwrap_or_default()
            .chars()
            .map(|c| if c == '\t' { ' ' } else { c });
        let skipped = (place.column - 1).saturating_sub(SHOWN);
        let before = String::from_iter(text.clone().take(place.column - 1).skip(skipped));
        indented(4)
            .then(&before)
            .then(String::from_iter(text.skip(place.column - 1).take(SHOWN)))
            .write(out)?;
        indented(4 + printable(&before).width()).styled(colour_of(severity), "^").write(out)?;
        blank(out)?;
    }
    let has = |kind| check.problems.iter().any(|problem| problem.kind == kind);
    let (colour, verdict) = match (has(ProblemKind::Fails), has(ProblemKind::Unknown)) {
        (true, _) => (colour_of(Severity::Error), "The query will fail."),
        (false, true) => (BOLD, "The query could not be checked whole."),
        (false, false) => (GREEN.bold(), "Nothing was found that makes the query fail."),
    };
    let tables = itertools::Itertools::dedup(check.reads.iter().filter_map(|it| it.table())).count();
    let fields = check.reads.iter().filter(|it| it.column().is_some()).count();
    styled(colour, verdict)
        .then(format!(" It reads {} of {}.", count(fields, "field"), count(tables, "table")))
        .write(out)
}

//! What an export wrote, and what it left behind.

use std::io;
use std::path::Path;

use crate::core::base::subject::Subject;
use crate::core::base::words::{count, grouped, some_of};
use crate::core::view::dbt_sources::LeftOut;
use crate::core::view::export::{ExportFormat, ExportSummary};
use crate::render::Out;
use crate::render::text::line::{BOLD, DIM, YELLOW, blank, indented, line, styled};

const EXAMPLES: usize = 3;

pub fn summary(
    out: Out<'_>,
    format: &ExportFormat,
    folder: &Path,
    exported: &ExportSummary,
    verbose: bool,
) -> io::Result<()> {
    let ExportSummary { tables, files, written, removed, .. } = *exported;
    line(format!("Exported {} as {} to {}: ", count(tables, "table"), format.word, folder.display()))
        .then(format!(
            "{} written, {} unchanged, {} removed",
            count(written, "file"),
            grouped(files - written),
            grouped(removed)
        ))
        .write(out)?;
    if exported.lacks_snapshot {
        styled(YELLOW, "There is no snapshot, so drift is not marked; the pages say so.").write(out)?;
    }
    for (place, tables) in &exported.places {
        indented(2).then(format!("{} in {place}", count(*tables, "table"))).write(out)?;
    }
    if !exported.places.is_empty() {
        line(
            "The files use Glue's names, so run each in its own account and region and in no other catalog.",
        )
        .write(out)?;
    }
    if !exported.left_out.is_empty() {
        blank(out)?;
        styled(BOLD, "Left out").write(out)?;
    }
    for (why, subjects) in &exported.left_out {
        let why = match why {
            LeftOut::Declared => "already declared in the manifest",
            LeftOut::NameTaken => "the manifest uses the same source name for another table",
        };
        indented(2).styled(YELLOW, count(subjects.len(), "table")).then(format!(": {why}")).write(out)?;
        list(out, subjects, verbose)?;
    }
    blank(out)?;
    styled(BOLD, "Not carried").write(out)?;
    indented(2).then(format.never_carries).write(out)?;
    for ((attribute, why), subjects) in &exported.omissions {
        indented(2)
            .styled(YELLOW, attribute)
            .then(format!(" ({}): {why}", grouped(subjects.len())))
            .write(out)?;
        list(out, subjects, verbose)?;
    }
    Ok(())
}

fn list(out: Out<'_>, subjects: &[Subject], verbose: bool) -> io::Result<()> {
    if verbose {
        return subjects.iter().try_for_each(|subject| indented(4).then(subject).write(out));
    }
    let rest = if subjects.len() > EXAMPLES { " (--verbose lists them)" } else { "" };
    indented(4).then(some_of(subjects, EXAMPLES)).styled(DIM, rest).write(out)
}

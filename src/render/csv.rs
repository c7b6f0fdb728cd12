//! CSV for Athena, DuckDB and spreadsheets: one header, one row a line, nothing that runs.

use std::io;

use super::{Out, wording};
use crate::core::inventory::FieldRow;
use crate::core::words::printable;

/// A spreadsheet runs a cell that begins like a formula, even a quoted one; an apostrophe keeps it text.
fn inert(cell: &str) -> String {
    let guard = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", printable(cell))
}

pub(super) fn write(
    out: Out<'_>,
    header: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    // The csv crate would hide a closed pipe inside an error of its own.
    let as_io = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(header).map_err(as_io)?;
    for row in rows {
        writer.write_record(row.iter().map(|cell| inert(cell))).map_err(as_io)?;
    }
    writer.flush()
}

pub(super) fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn fields(out: Out<'_>, rows: &[FieldRow]) -> io::Result<()> {
    let row = |row: &FieldRow| {
        vec![
            row.subject.to_string(),
            row.hive_type.to_string(),
            row.governed.to_string(),
            row.defined.to_string(),
            cell(row.sensitivity.as_ref()),
            itertools::join(row.likenesses.iter().map(|found| found.like.word()), " "),
            cell(row.likenesses.iter().map(|found| found.is_guess).min()),
            wording::likenesses(&row.likenesses),
        ]
    };
    write(
        out,
        &["subject", "hive_type", "governed", "defined", "sensitivity", "like", "guess", "reason"],
        rows.iter().map(row),
    )
}

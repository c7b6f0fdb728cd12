//! GitHub Actions' workflow commands, escaped as `ActionCommand.cs` in actions/runner reads them.

use std::io;

use super::annotation::{Annotation, unwaived};
use crate::core::base::severity::Severity;
use crate::render::Out;

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// An entry with no place annotates the run instead of a file.
pub fn write(out: Out<'_>, entries: &[Annotation]) -> io::Result<()> {
    unwaived(entries).try_for_each(|entry| {
        let level = match entry.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info => "notice",
        };
        let place = entry.place.as_ref().map(|at| format!("file={},line={},", property(&at.file), at.line));
        writeln!(
            out,
            "::{level} {}title={}::{}",
            place.unwrap_or_default(),
            entry.check,
            data(&entry.text("\n"))
        )
    })
}

//! GitLab's code quality report: a bare array, in a subset of Code Climate's format.

use std::io;

use serde_json::json;

use super::annotation::{Annotation, inert, unwaived};
use crate::core::base::severity::Severity;
use crate::core::model::files::POLICY_FILE;
use crate::core::rules::finding::Place;
use crate::render::{Out, json};

pub fn write(out: Out<'_>, entries: &[Annotation], folder: &str) -> io::Result<()> {
    // The format demands a location, and this is the one file that every model has.
    let fallback = Place { file: inert(&format!("{folder}{POLICY_FILE}")), line: 1 };
    let issues = unwaived(entries).map(|entry| {
        let place = entry.place.as_ref().unwrap_or(&fallback);
        let severity = match entry.severity {
            Severity::Error => "major",
            Severity::Warning => "minor",
            Severity::Info => "info",
        };
        json!({
            "description": entry.text("; "),
            "check_name": entry.check,
            "fingerprint": entry.fingerprint,
            "severity": severity,
            "location": {"path": place.file, "lines": {"begin": place.line}},
        })
    });
    json::write(out, &json::list(issues, |issue| issue))
}

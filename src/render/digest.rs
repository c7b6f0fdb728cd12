//! One owner's digest, as plain text that is short enough for a chat message.

use crate::core::audit::digest::{Digest, Digests};
use crate::core::base::severity::Severity;
use crate::core::base::time::to_minute;
use crate::core::base::words::{grouped, printable, shell_word, shortened};
use crate::core::rules::finding::Finding;
use crate::render::wording;

const MOST_OF_A_KIND: usize = 10;
const LONGEST_LINE: usize = 300;

pub fn digest_text(digest: &Digest, all: &Digests) -> String {
    let place = all.environment.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
    let (new, resolved) = (grouped(digest.new.len()), grouped(digest.resolved.len()));
    let whose = digest.owner.as_deref().unwrap_or("Findings with no owner");
    let mut lines =
        vec![format!("{whose}: {new} new, {resolved} resolved{place} since {} UTC", to_minute(digest.since))];
    let as_new = |finding: &Finding| {
        let is_own = finding.owner == digest.owner;
        let owner = finding.owner.as_ref().map_or_else(|| "no owner".to_owned(), ToString::to_string);
        let other = if is_own { String::new() } else { format!(" ({owner}; it affects yours)") };
        let severity = if finding.severity == Severity::Info { "note" } else { finding.severity.word() };
        format!("New {severity}: {} {}{other}: {}", finding.rule.id, finding.subject, with_values(finding))
    };
    let as_resolved = |finding: &Finding| format!("Resolved: {} {}", finding.rule.id, finding.subject);
    for (findings, line) in
        [(&digest.new, &as_new as &dyn Fn(&Finding) -> String), (&digest.resolved, &as_resolved)]
    {
        lines.extend(findings.iter().take(MOST_OF_A_KIND).map(line));
        lines.extend(
            (findings.len() > MOST_OF_A_KIND)
                .then(|| format!("and {} more", grouped(findings.len() - MOST_OF_A_KIND))),
        );
    }
    let filter =
        digest.owner.as_ref().map(|name| format!(" --affects {}", shell_word(name))).unwrap_or_default();
    let environment =
        all.environment.as_ref().map(|name| format!(" --env {}", shell_word(name))).unwrap_or_default();
    lines.push(format!("Details: purport{environment} audit{filter}"));
    lines.iter().map(|line| printable(&shortened(line, LONGEST_LINE)) + "\n").collect()
}

/// The message, and the old and new value where it does not have both.
fn with_values(finding: &Finding) -> String {
    let details = wording::details(finding);
    let value = |side: &str| details.iter().find(|(label, _)| *label == side).map(|(_, value)| value);
    match value("governed").zip(value("observed")) {
        Some((old, new)) if !finding.message.contains(old) || !finding.message.contains(new) => {
            format!("{} (was {old}, now {new})", finding.message)
        }
        _ => finding.message.to_string(),
    }
}

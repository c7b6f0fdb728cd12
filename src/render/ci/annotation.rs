//! Findings as the one list that annotations and test reports show.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use crate::core::audit::summary::FailureRule;
use crate::core::base::severity::Severity;
use crate::core::base::words::{printable, shortened};
use crate::core::outcome::Audited;
use crate::core::plan::NotChecked;
use crate::core::review::Review;
use crate::core::rules::RuleFamily;
use crate::core::rules::finding::{Finding, Place};
use crate::render::wording;

/// All of its text is inert already.
pub struct Annotation {
    /// A rule's id.
    pub check: &'static str,
    pub severity: Severity,
    pub subject: String,
    pub message: String,
    pub details: Vec<(&'static str, String)>,
    /// From the top of the repository.
    pub place: Option<Place>,
    /// No other entry of the list has it.
    pub fingerprint: String,
    pub fails: bool,
    pub waived: Option<String>,
}

impl Annotation {
    fn of_finding(finding: &Finding, folder: &str, options: Options) -> Self {
        let fails = options.failure.fails(finding);
        // `--fail-on breaking` makes an error of what is otherwise a warning.
        let is_raised = fails && finding.rule.family == RuleFamily::Review;
        Self {
            check: finding.rule.id,
            severity: if is_raised { Severity::Error } else { finding.severity },
            subject: brief(&finding.subject.to_string()),
            message: brief(&finding.message),
            details: details(finding).into_iter().map(|(key, value)| (key, brief(&value))).collect(),
            place: finding.place.as_ref().map(|place| from_top(folder, &place.file, place.line)),
            fingerprint: finding.fingerprint(),
            fails,
            waived: finding.waived.as_ref().map(|reason| brief(reason.trim())),
        }
    }

    fn not_checked(NotChecked { subject, why }: &NotChecked) -> Self {
        Self {
            check: "not-checked",
            severity: Severity::Info,
            subject: brief(subject),
            message: brief(why),
            details: Vec::new(),
            place: None,
            fingerprint: hex::encode(&Sha256::digest(format!("{subject}\0{why}"))[..16]),
            fails: false,
            waived: None,
        }
    }

    /// `sales.orders.id: the message`, then each detail.
    pub fn text(&self, separator: &str) -> String {
        let details = self.details.iter().map(|(key, value)| format!("{key}: {value}"));
        itertools::join([format!("{}: {}", self.subject, self.message)].into_iter().chain(details), separator)
    }
}

fn from_top(folder: &str, file: &str, line: usize) -> Place {
    Place { file: inert(&format!("{folder}{file}")), line }
}

/// What a finding says beyond its message, not made inert yet.
pub fn details(finding: &Finding) -> Vec<(&'static str, String)> {
    let mut rows = wording::details(finding);
    rows.extend(finding.owner.as_ref().map(|owner| ("owner", wording::owner(owner))));
    rows
}

pub fn of_report(audited: &Audited, options: Options) -> Vec<Annotation> {
    let findings =
        audited.result.findings.iter().map(|it| Annotation::of_finding(it, &audited.folder, options));
    distinct(
        findings.chain(audited.plan.iter().flat_map(|plan| &plan.not_checked).map(Annotation::not_checked)),
    )
}

pub fn of_review(review: &Review, options: Options) -> Vec<Annotation> {
    distinct(review.findings().map(|finding| Annotation::of_finding(finding, &review.folder, options)))
}

/// A rule may say two things of one subject, and GitLab keeps one entry per fingerprint.
fn distinct(entries: impl Iterator<Item = Annotation>) -> Vec<Annotation> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    let numbered = entries.map(|entry| {
        match *seen.entry(entry.fingerprint.clone()).and_modify(|times| *times += 1).or_insert(1) {
            1 => entry,
            times => Annotation { fingerprint: format!("{}-{times}", entry.fingerprint), ..entry },
        }
    });
    numbered.collect()
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Markdown,
    Github,
    Gitlab,
    Junit,
}

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub format: Format,
    pub verbose: bool,
    pub failure: FailureRule,
}

pub(super) const LONGEST_TEXT: usize = 500;

/// `text` on one line, with whatever a reader of CI output would obey or refuse made visible.
pub(super) fn inert(text: &str) -> String {
    printable(text)
        // GitHub's runner obeys this older form of a command anywhere in a line of a job's output.
        .replace("##[", r"##\u{5b}")
        // GitLab and Jenkins attach the file that this names in a test's output.
        .replace("[[ATTACHMENT|", r"[[ATTACHMENT\u{7c}")
        // XML cannot hold these two, not even as character references.
        .replace('\u{fffe}', r"\u{fffe}")
        .replace('\u{ffff}', r"\u{ffff}")
}

/// A type may be 131,072 bytes long, which no format has room for.
pub(super) fn brief(text: &str) -> String {
    inert(&shortened(text, LONGEST_TEXT))
}

pub(super) fn unwaived(entries: &[Annotation]) -> impl Iterator<Item = &Annotation> + Clone {
    entries.iter().filter(|entry| entry.waived.is_none())
}

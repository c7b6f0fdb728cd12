//! Holds new claims against the rules of `check`, before anything is written.

use std::collections::HashMap;

use super::lake::Draft;
use super::table::ClaimChange;
use crate::core::audit::inputs::Inputs;
use crate::core::audit::table::RuleSet;
use crate::core::audit::verdicts::judge;
use crate::core::base::error::{Error, Result};
use crate::core::base::scope::Scope;
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::base::words::grouped;
use crate::core::catalog::Catalog;
use crate::core::rules::finding::Anchor;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::table::NoTables;

/// What is wrong with one claim.
pub struct Fault {
    place: String,
    why: String,
    next_step: Option<String>,
    /// False where the team has made its rule less than an error.
    is_error: bool,
}

impl Fault {
    pub fn error(place: &str, subject: &Subject, why: String, next_step: Option<String>) -> Self {
        let place = if place.is_empty() { subject.to_string() } else { format!("{place}: {subject}") };
        Self { place, why, next_step, is_error: true }
    }
}

/// What `check` would find wrong with the values of `changes`. Older mistakes in the type do not count.
pub fn faults_of<'c>(
    draft: &Draft<'_>,
    changes: impl Iterator<Item = &'c ClaimChange>,
    now: Time,
) -> Result<Vec<Fault>> {
    let (catalog, scope, dataset) = (Catalog::default(), Scope::default(), &draft.own.dataset);
    let inputs = Inputs::new(draft, &catalog, &NoTables, &scope, now);
    let mut findings = judge(&inputs, &dataset.id, RuleSet::Check)?.findings;
    // The other rules point out what is missing or unconfirmed, which is no reason to refuse a value.
    findings.retain(|finding| finding.rule.severity == Severity::Error);
    if findings.is_empty() {
        return Ok(Vec::new());
    }
    let places: HashMap<_, _> = changes.map(|it| ((it.subject.clone(), it.attribute), &it.place)).collect();
    let mut faults = Vec::new();
    for finding in findings {
        let Anchor::Key(attribute) = finding.anchor else { continue };
        // A finding about a key has the key's column as its subject.
        let subject =
            if attribute == Attribute::PrimaryKey { dataset.subject() } else { finding.subject.clone() };
        if let Some(place) = places.get(&(subject.clone(), attribute)) {
            let why = format!("{} ({})", finding.message, finding.rule.id);
            let fault = Fault::error(place, &subject, why, finding.context().hint.clone());
            faults.push(Fault { is_error: finding.severity == Severity::Error, ..fault });
        }
    }
    Ok(faults)
}

/// Fails if any fault is an error, and else returns the warnings. A mistake that many rows share is told
/// for the first few.
pub fn refuse_errors(faults: Vec<Fault>) -> Result<Vec<String>> {
    const MOST_PLACES: usize = 5;
    let mut seen: HashMap<(&str, bool), usize> = HashMap::new();
    let mut told = Vec::new();
    for fault in &faults {
        let times = seen.entry((&fault.why, fault.is_error)).or_default();
        *times += 1;
        told.extend((*times <= MOST_PLACES).then_some((fault, *times)));
    }
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    for (fault, number) in told {
        let mut text = format!("{}: {}", fault.place, fault.why);
        let others = seen[&(fault.why.as_str(), fault.is_error)] - number;
        if number == MOST_PLACES && others > 0 {
            text += &format!("; the same goes for {} more", grouped(others));
        }
        if fault.is_error {
            let next_step = fault.next_step.as_deref().unwrap_or("correct it");
            let separator = if next_step.ends_with('?') { " No" } else { "; no" };
            errors.push(Error::new(text).next(format!("{next_step}{separator} file was changed")));
        } else {
            warnings.push(text);
        }
    }
    Error::all(errors).map(|()| warnings)
}

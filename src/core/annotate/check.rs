//! Holds new claims against the rules of `check`, before anything is written.

use std::collections::HashMap;

use super::fault::Fault;
use super::lake::Draft;
use super::table::ClaimChange;
use crate::core::audit::inputs::Inputs;
use crate::core::audit::table::RuleSet;
use crate::core::audit::verdicts::judge;
use crate::core::base::error::Result;
use crate::core::base::scope::Scope;
use crate::core::base::severity::Severity;
use crate::core::base::time::Time;
use crate::core::catalog::Catalog;
use crate::core::rules::finding::Anchor;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::table::NoTables;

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

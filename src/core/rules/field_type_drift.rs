use super::TableCase;
use super::rule::rule;
use crate::core::diff::Difference;
use crate::core::finding::Finding;
use crate::core::finding::Severity;
use crate::core::words::shortened;

rule!("field-type-drift", Drift, Error, Types, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    case.each_change(|change| {
        let Difference::Retyped { before, after } = &change.what else { return None };
        let (governed, observed) = (before.to_string(), after.to_string());
        let brief = |text: &str| if text.is_empty() { "no type".to_owned() } else { shortened(text, 60) };
        let (from, to) = (brief(&governed), brief(&observed));
        let finding = if before.widens_to(after) {
            RULE.finding(change.subject.clone(), format!("widened from {from} to {to}, which loses nothing"))
                .lowered_to(Severity::Warning)
        } else {
            RULE.finding(change.subject.clone(), format!("governed as {from}, observed as {to}"))
        };
        Some(finding.evidence(Some(governed), Some(observed)).engulfing())
    })
}

use super::TableCase;
use super::rule::rule;
use crate::core::diff::Difference;
use crate::core::finding::Finding;

rule!("field-renamed", Drift, Error, Names, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    case.each_change(|change| {
        let Difference::Renamed { to } = &change.what else { return None };
        let (old, new) = (change.subject.field().to_string(), to.field().to_string());
        let finding =
            RULE.finding(change.subject.clone(), format!("renamed to {new}, as its Iceberg field id shows"));
        Some(finding.evidence(Some(old), Some(new)).engulfing())
    })
}

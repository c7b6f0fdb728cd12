use super::TableCase;
use super::rule::rule;
use crate::core::catalog::Presence;
use crate::core::finding::Finding;

rule!("dataset-removed", Drift, Error, Text, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    if case.governed.is_none() || case.catalog.presence(case.id) != Presence::Absent {
        return Vec::new();
    }
    let finding = RULE.finding(case.subject(), "the catalog does not have this table");
    vec![finding.announced(case.announcement(&case.subject())).engulfing()]
}

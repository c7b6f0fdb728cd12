use super::TableCase;
use super::rule::rule;
use crate::core::diff::Difference;
use crate::core::finding::Finding;
use crate::core::hive::HiveType;

rule!("field-added", Drift, Warning, Types, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    case.each_change(|change| {
        let Difference::Added { hive_type, .. } = &change.what else { return None };
        let finding =
            RULE.finding(change.subject.clone(), "the catalog has this field, and the type does not");
        Some(finding.evidence(None, hive_type.as_ref().map(HiveType::to_string)))
    })
}

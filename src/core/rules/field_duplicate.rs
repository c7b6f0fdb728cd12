use super::TableCase;
use super::rule::rule;
use crate::core::finding::Finding;
use crate::core::subject::Subject;

rule!("field-duplicate", Catalog, Warning, Text, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    let message = "the name stands twice among columns and partition keys; the first counts";
    let duplicates = case.observed.into_iter().flat_map(|table| &table.facts.duplicates);
    duplicates.map(|name| RULE.finding(Subject::of_field(case.id, name, &[]), message)).collect()
}

use super::TableCase;
use super::rule::rule;
use crate::core::attribute::Attribute;
use crate::core::finding::Finding;

rule!("schema-unreadable", Freshness, Error, Text, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    let has_elements = case.governed.is_some_and(|dataset| !dataset.elements().is_empty());
    let Some(why) = case.observed.and_then(|table| table.facts.unknown_schema).filter(|_| has_elements)
    else {
        return Vec::new();
    };
    let finding = RULE.finding(case.subject(), format!("the type's elements cannot be checked: {why}"));
    vec![finding.at(Attribute::Elements).engulfing()]
}

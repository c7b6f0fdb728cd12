use super::TableCase;
use super::rule::rule;
use crate::core::finding::Finding;

rule!("dataset-ungoverned", Catalog, Info, Text, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    case.when(case.governed.is_none() && case.observed.is_some(), &RULE, "the table has no type")
}

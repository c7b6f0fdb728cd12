use super::TableCase;
use super::rule::rule;
use crate::core::dataset::Kind;
use crate::core::finding::Finding;

rule!("classification-missing", Catalog, Warning, Text, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    let fires = case.observed.is_some_and(|table| {
        table.dataset.kind == Some(Kind::Table)
            && table.dataset.classification.is_none()
            && !table.facts.open_table_format
    });
    case.when(fires, &RULE, "the table has no `classification` parameter")
}

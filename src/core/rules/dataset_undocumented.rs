use super::TableCase;
use super::rule::rule;
use crate::core::dataset::Dataset;
use crate::core::finding::Finding;

rule!("dataset-undocumented", Catalog, Warning, Text, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    let is_silent = |dataset: &Dataset| dataset.description.is_none() && dataset.meaning.definition.is_none();
    let fires =
        case.observed.is_some_and(|table| is_silent(&table.dataset)) && case.governed.is_none_or(is_silent);
    case.when(fires, &RULE, "neither the catalog nor the model says what it holds")
}

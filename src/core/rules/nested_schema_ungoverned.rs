use super::TableCase;
use crate::core::dataset::Element;
use crate::core::subject::{Path, Subject};
use crate::core::words::{count, joined, some_of};
use super::rule::rule;
use crate::core::finding::Finding;

rule!("nested-schema-ungoverned", Catalog, Warning, Names, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    let unlisted = |column: &Element| {
        let hive_type = column.nested_type()?;
        let element = case.governed.and_then(|dataset| dataset.element(&column.name));
        let paths = hive_type.inner_fields().into_iter().map(|(path, _)| path);
        let names: Vec<_> = paths
            .filter(|path| element.is_none_or(|element| !element.lists(path)))
            .map(|path| Path(&path).to_string())
            .collect();
        (!names.is_empty()).then(|| {
            let message = format!("the model does not list {}: {}", count(names.len(), "inner field"), some_of(&names, 8));
            RULE.finding(Subject::of_field(case.id, &column.name, &[]), message).evidence(None, Some(joined(&names)))
        })
    };
    case.columns().iter().filter_map(unlisted).collect()
}

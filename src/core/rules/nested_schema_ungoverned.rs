use super::TableCase;
use super::rule::rule;
use crate::core::dataset::Element;
use crate::core::finding::Finding;
use crate::core::hive::HiveType;
use crate::core::subject::{Path, Subject};
use crate::core::table::Table;
use crate::core::words::{count, joined, some_of};

rule!("nested-schema-ungoverned", Catalog, Warning, Names, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    let unlisted = |(column, hive_type): (&Element, Option<&HiveType>)| {
        let hive_type = hive_type.filter(|hive_type| hive_type.primitive().is_none())?;
        let element = case.governed.and_then(|dataset| dataset.element(&column.name));
        let paths = hive_type.inner_fields().into_iter().map(|(path, _)| path);
        let names: Vec<_> = paths
            .filter(|path| element.is_none_or(|element| !element.lists(path)))
            .map(|path| Path(&path).to_string())
            .collect();
        (!names.is_empty()).then(|| {
            let message = format!(
                "the model does not list {}: {}",
                count(names.len(), "inner field"),
                some_of(&names, 8)
            );
            RULE.finding(Subject::of_field(case.id, &column.name, &[]), message)
                .evidence(None, Some(joined(&names)))
        })
    };
    case.observed.into_iter().flat_map(Table::columns).filter_map(unlisted).collect()
}

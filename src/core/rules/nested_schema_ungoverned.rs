use compact_str::format_compact;

use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::base::subject::{Path, Step, Subject};
use crate::core::base::words::{count, joined, some_of};
use crate::core::schema::dataset::Element;
use crate::core::schema::hive::HiveType;
use crate::core::schema::table::Table;

rule!("nested-schema-ungoverned", Catalog, Info, checks: [Table(check)], is: [BlindSpot]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let unlisted = |(column, hive_type): (&Element, Option<&HiveType>)| {
        let hive_type = hive_type.filter(|hive_type| hive_type.primitive().is_none())?;
        let element = input.governed.and_then(|dataset| dataset.element(&column.name));
        let mut names = Vec::new();
        hive_type.walk(&mut |path, _| {
            if matches!(path.last(), Some(Step::Member(_)))
                && element.is_none_or(|element| !element.lists(path))
            {
                names.push(format_compact!("{}", Path(path)));
            }
        });
        (!names.is_empty()).then(|| {
            let message = format!(
                "the model does not list {}: {}",
                count(names.len(), "inner field"),
                some_of(&names, 8)
            );
            RULE.finding(Subject::of_field(input.id, &column.name, &[]), message)
                .with_evidence(Evidence::names(None, Some(joined(&names))))
        })
    };
    input.observed.into_iter().flat_map(Table::columns).filter_map(unlisted).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    const GEO: &str = "geo struct<lat:double,lon:double>";

    #[test]
    fn only_the_inner_fields_that_the_type_does_not_list_are_named() {
        RULE.on_table(dataset(GEO).listing("geo.lat"), table(GEO)).assert_one(
            Info,
            "db.t.geo",
            "does not list 1 inner field: lon",
        );
        RULE.on_table(dataset(GEO).listing("geo.lat").listing("geo.lon"), table(GEO)).assert_none();
    }

    #[test]
    fn an_array_of_plain_values_has_nothing_to_list() {
        RULE.on_table(None, table("tags array<string>")).assert_none();
    }
}

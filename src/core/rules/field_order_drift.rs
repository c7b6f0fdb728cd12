use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::base::severity::Severity;
use crate::core::base::words::joined;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::column_access::ColumnAccess;
use crate::core::schema::dataset::{Announcement, Dataset};
use crate::core::schema::diff::{Change, Difference};

rule!("field-order-drift", Drift, Error, checks: [Table(columns), Table(members)], is: [Dated, ComparesWithType]);

fn columns(input: &TableInput<'_>) -> Vec<Finding> {
    let Some((governed, observed)) = input.governed.zip(input.observed) else { return Vec::new() };
    let what = input.changes.iter().rev().find_map(|change| match change.what {
        Difference::Reordered { .. } if change.subject.column().is_none() => Some("columns changed places"),
        Difference::Added { inserted: true, .. } if change.subject.inner().is_empty() => {
            Some("a column was inserted before others")
        }
        // `deprecated` announces that a column goes, not that the ones after it move up.
        Difference::Removed { .. }
            if observed.facts.access == ColumnAccess::ByPosition && leaves_a_gap(input, change) =>
        {
            Some("a deprecated column was removed before others")
        }
        _ => None,
    });
    let Some(what) = what else { return Vec::new() };
    let (severity, so) = match observed.facts.access {
        ColumnAccess::ByPosition => {
            (Severity::Error, "the table is read by position, so older files fill the wrong columns")
        }
        ColumnAccess::ByName => (Severity::Info, "the table is read by name, so older files still read"),
        ColumnAccess::ByFieldId => {
            (Severity::Info, "the table is read by field id, so older files still read")
        }
        ColumnAccess::Unknown => (Severity::Info, "whether the table is read by position is unknown"),
    };
    let order = |side: &Dataset| {
        let names = side.elements().iter().map(|element| element.name.to_lower());
        Some(joined(
            names.filter(|name| !governed.is_partition_key(name) && !observed.dataset.is_partition_key(name)),
        ))
    };
    let finding = RULE.finding(input.subject(), format!("{what}; {so}")).with_severity(severity);
    vec![
        finding
            .with_evidence(Evidence::names(order(governed), order(&observed.dataset)))
            .at(Attribute::Elements),
    ]
}

fn leaves_a_gap(input: &TableInput<'_>, removal: &Change) -> bool {
    let (Some(governed), Some(observed)) = (input.governed, input.observed) else { return false };
    let is_deprecated = matches!(input.announcement(&removal.subject), Some(Announcement::Deprecated(_)));
    let mut from_it = governed
        .elements()
        .iter()
        .map(|element| &element.name)
        .skip_while(|name| Some(*name) != removal.subject.column());
    let is_column =
        |name| observed.dataset.element(name).is_some() && !observed.dataset.is_partition_key(name);
    is_deprecated && removal.subject.inner().is_empty() && from_it.any(is_column)
}

/// Crawlers shuffle the members of structs that are read by name all the time, to no effect.
fn members(input: &TableInput<'_>) -> Vec<Finding> {
    let by_position = input.observed.is_some_and(|table| table.facts.access == ColumnAccess::ByPosition);
    input.each_change(|change| match &change.what {
        Difference::Reordered { before, after } if by_position && change.subject.column().is_some() => {
            let message = "the struct's members changed places, and the table is read by position";
            let finding = RULE.finding(change.subject.clone(), message);
            Some(
                finding
                    .with_evidence(Evidence::names(Some(joined(before)), Some(joined(after))))
                    .at(Attribute::HiveType),
            )
        }
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    fn csv(columns: &str) -> Dataset {
        dataset(columns).classified("csv")
    }

    #[test]
    fn swapped_columns_are_an_error_only_where_files_are_read_by_position() {
        RULE.on_table(dataset("a int, b int"), csv("b int, a int"))
            .assert_one(Error, "db.t", "columns changed places")
            .assert_values(Some("a, b"), Some("b, a"));
        RULE.on_table(dataset("a int, b int"), dataset("b int, a int").classified("parquet")).assert_one(
            Info,
            "db.t",
            "read by name",
        );
    }

    #[test]
    fn an_inserted_column_is_an_error_and_an_appended_one_is_not() {
        RULE.on_table(dataset("a int"), csv("new int, a int")).assert_one(
            Error,
            "db.t",
            "inserted before others",
        );
        RULE.on_table(dataset("a int"), csv("a int, new int")).assert_none();
    }

    #[test]
    fn a_deprecated_column_may_only_go_from_the_end() {
        let deprecating =
            |column| dataset("a int, b int").claiming(column, |it| it.deprecated = Some("old".into()));
        RULE.on_table(deprecating("a"), csv("b int")).assert_one(
            Error,
            "db.t",
            "a deprecated column was removed",
        );
        RULE.on_table(deprecating("b"), csv("a int")).assert_none();
    }

    #[test]
    fn swapped_members_matter_only_where_files_are_read_by_position() {
        let (before, after) = ("a struct<x:int,y:int>", "a struct<y:int,x:int>");
        RULE.on_table(dataset(before), csv(after)).assert_one(Error, "db.t.a", "members changed places");
        RULE.on_table(dataset(before), dataset(after).classified("json")).assert_none();
    }
}

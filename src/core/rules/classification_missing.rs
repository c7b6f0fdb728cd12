use super::checks::rule;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::schema::dataset::Kind;
use crate::core::schema::format::TableFormat;

rule!("classification-missing", Catalog, Info, checks: [Table(check)], is: [BlindSpot]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let fires = input.observed.is_some_and(|table| {
        table.dataset.kind == Some(Kind::Table)
            && table.dataset.classification.is_none()
            && table.dataset.table_format.is_none_or(|format| format == TableFormat::Hive)
            && table.facts.field_ids.is_empty()
    });
    input.when(fires, &RULE, "the table has no `classification` parameter")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;
    use crate::core::schema::dataset::Dataset;

    fn of_kind(kind: Kind) -> Dataset {
        dataset("a int").with(|it| it.kind = Some(kind))
    }

    #[test]
    fn a_plain_table_needs_a_classification() {
        RULE.on_table(None, of_kind(Kind::Table)).assert_one(Info, "db.t", "no `classification`");
        RULE.on_table(None, of_kind(Kind::Table).classified("csv")).assert_none();
    }

    #[test]
    fn views_and_iceberg_tables_need_none() {
        RULE.on_table(None, of_kind(Kind::View)).assert_none();
        RULE.on_table(None, of_kind(Kind::Table).with(|it| it.table_format = Some(TableFormat::Iceberg)))
            .assert_none();
    }
}

use super::checks::rule;
use super::finding::Finding;
use super::input::TableInput;

rule!("dataset-unreadable", Catalog, Error, checks: [Table(check)], is: [StopsQueries]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    if !input.observed.is_some_and(|table| table.facts.lacks_metadata_location) {
        return Vec::new();
    }
    let message = "the Iceberg table has no `metadata_location`, so no engine can read it";
    vec![input.error_if_governed(RULE.finding(input.subject(), message)).affecting_inside()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_lost_metadata_location_is_an_error_only_if_the_table_is_governed() {
        let broken = || table("a int").with_facts(|it| it.lacks_metadata_location = true);
        RULE.on_table(dataset("a int"), broken()).assert_one(Error, "db.t", "no `metadata_location`");
        RULE.on_table(None, broken()).assert_one(Warning, "db.t", "no `metadata_location`");
    }

    #[test]
    fn an_intact_iceberg_table_is_fine() {
        RULE.on_table(dataset("a int"), iceberg_table("a int", &[1], &[])).assert_none();
    }
}

use super::checks::rule;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::base::subject::Subject;
use crate::core::schema::table::Table;

rule!("field-duplicate", Catalog, Error, checks: [Table(check)]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let finding = |subject: Subject| {
        let among = if subject.inner().is_empty() {
            "columns and partition keys"
        } else {
            "the members of its struct"
        };
        let message = format!("the name occurs twice among {among}, so Athena refuses to query the table");
        input.error_if_governed(RULE.finding(subject, message))
    };
    input.observed.into_iter().flat_map(Table::duplicates).map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_repeated_column_is_an_error_only_if_the_table_is_governed() {
        let repeated = || table("a int").with_facts(|it| it.duplicates = names("a"));
        RULE.on_table(dataset("a int"), repeated()).assert_one(
            Error,
            "db.t.a",
            "among columns and partition keys",
        );
        RULE.on_table(None, repeated()).assert_one(Warning, "db.t.a", "among columns and partition keys");
    }

    #[test]
    fn a_member_name_may_repeat_only_in_different_structs() {
        RULE.on_table(None, table("a struct<x:int,x:int>")).assert_one(
            Warning,
            "db.t.a.x",
            "the members of its struct",
        );
        RULE.on_table(None, table("a struct<x:int>, b struct<x:int>")).assert_none();
    }
}

use super::checks::rule;
use super::finding::Finding;
use super::input::TableInput;

rule!("dataset-ungoverned", Catalog, Info, checks: [Table(check)]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.when(input.governed.is_none() && input.observed.is_some(), &RULE, "the table has no type")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn only_a_table_without_a_type_is_noted() {
        RULE.on_table(None, table("a int")).assert_one(Info, "db.t", "has no type");
        RULE.on_table(dataset("a int"), table("a int")).assert_none();
    }
}

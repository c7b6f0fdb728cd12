use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::schema::diff::Difference;

rule!("field-added", Drift, Warning, checks: [Table(check)], is: [Dated, ComparesWithType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.each_change(|change| {
        let Difference::Added { hive_type, .. } = &change.what else { return None };
        let finding =
            RULE.finding(change.subject.clone(), "the catalog has this field, and the type does not");
        Some(finding.with_evidence(Evidence::types(None, hive_type.as_ref())))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_new_column_or_struct_member_is_a_warning() {
        RULE.on_table(dataset("a int"), table("a int, b date"))
            .assert_one(Warning, "db.t.b", "the type does not")
            .assert_values(None, Some("date"));
        RULE.on_table(dataset("a struct<x:int>"), table("a struct<x:int,y:int>")).assert_one(
            Warning,
            "db.t.a.y",
            "the type does not",
        );
    }

    #[test]
    fn a_name_in_another_case_is_not_new() {
        RULE.on_table(dataset("ID int"), table("id int")).assert_none();
    }
}

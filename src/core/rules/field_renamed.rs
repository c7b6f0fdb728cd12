use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::schema::diff::Difference;

rule!("field-renamed", Drift, Error, checks: [Table(check)], is: [Dated, ComparesWithType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.each_change(|change| {
        let Difference::Renamed { to } = &change.what else { return None };
        let (old, new) = (change.subject.field().to_string(), to.field().to_string());
        let finding =
            RULE.finding(change.subject.clone(), format!("renamed to {new}, as its Iceberg field id shows"));
        Some(finding.with_evidence(Evidence::names(Some(old), Some(new))).affecting_inside())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn only_the_same_field_id_proves_a_rename() {
        RULE.on_table(dataset("old int"), iceberg_table("new int", &[1], &[("old", 1)]))
            .assert_one(Error, "db.t.old", "renamed to new")
            .assert_values(Some("old"), Some("new"));
        RULE.on_table(dataset("old int"), iceberg_table("new int", &[2], &[("old", 1)])).assert_none();
    }
}

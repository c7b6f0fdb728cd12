use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::base::severity::Severity;
use crate::core::base::words::shortened;
use crate::core::schema::diff::Difference;

rule!("field-type-drift", Drift, Error, checks: [Table(check)], is: [Dated, ComparesWithType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.each_change(|change| {
        let Difference::Retyped { before, after } = &change.what else { return None };
        let (governed, observed) = (before.to_string(), after.to_string());
        let brief = |text: &str| if text.is_empty() { "no type".to_owned() } else { shortened(text, 60) };
        let (from, to) = (brief(&governed), brief(&observed));
        let finding = if before.widens_to(after) {
            RULE.finding(change.subject.clone(), format!("widened from {from} to {to}, which loses nothing"))
                .with_severity(Severity::Warning)
        } else {
            RULE.finding(change.subject.clone(), format!("governed as {from}, observed as {to}"))
        };
        Some(finding.with_evidence(Evidence::types(Some(before), Some(after))).affecting_inside())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn another_type_is_an_error() {
        RULE.on_table(dataset("a bigint"), table("a int"))
            .assert_one(Error, "db.t.a", "governed as bigint, observed as int")
            .assert_values(Some("bigint"), Some("int"));
    }

    #[test]
    fn a_wider_type_is_only_a_warning() {
        RULE.on_table(dataset("a int"), table("a bigint")).assert_one(
            Warning,
            "db.t.a",
            "widened from int to bigint",
        );
    }

    #[test]
    fn another_spelling_of_the_same_type_is_no_drift() {
        RULE.on_table(dataset("a int"), table("a INTEGER")).assert_none();
    }
}

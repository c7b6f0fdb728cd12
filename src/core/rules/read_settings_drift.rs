use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::base::severity::Severity;
use crate::core::base::words::{joined, some_of};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::diff::Difference;

rule!("read-settings-drift", Drift, Error, checks: [Table(check)], is: [Dated, ComparesWithType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.each_change(|change| {
        let Difference::Set {
            before: AttributeValue::Settings(governed),
            after: AttributeValue::Settings(observed),
            ..
        } = &change.what
        else {
            return None;
        };
        let changes = governed.changes_to(observed);
        let keys = some_of(&Vec::from_iter(changes.iter().map(|change| format!("`{}`", change.key))), 5);
        let finding = if governed.only_grows_to(observed) {
            RULE.finding(input.subject(), format!("the projection covers more partitions: {keys}"))
                .with_severity(Severity::Warning)
        } else {
            RULE.finding(input.subject(), format!("the same files are now read differently: {keys}"))
        };
        let governed = joined(changes.iter().map(|change| change.describe_side(change.before)));
        let observed = joined(changes.iter().map(|change| change.describe_side(change.after)));
        Some(
            finding
                .with_evidence(Evidence::texts(Some(governed), Some(observed)))
                .at(Attribute::ReadSettings),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    fn changing(key: &str, governed: &str, observed: &str) -> Findings {
        RULE.on_table(
            dataset("a int").with_setting(key, governed),
            dataset("a int").with_setting(key, observed),
        )
    }

    #[test]
    fn another_delimiter_is_an_error() {
        changing("field.delim", ",", ";").assert_one(Error, "db.t", "read differently: `field.delim`");
        changing("field.delim", ",", ",").assert_none();
    }

    #[test]
    fn a_projection_that_only_grows_is_a_warning() {
        changing("projection.a.values", "1,2", "1,2,3").assert_one(Warning, "db.t", "covers more partitions");
        changing("projection.a.values", "1,2", "1").assert_one(Error, "db.t", "read differently");
    }

    #[test]
    fn a_type_without_settings_is_not_checked() {
        RULE.on_table(dataset("a int"), dataset("a int").with_setting("field.delim", ";")).assert_none();
    }
}

use super::checks::rule;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::schema::attribute::Attribute;

rule!("schema-unreadable", Freshness, Error, checks: [Table(check)], is: [ComparesWithType, StopsQueries]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let Some(why) = input.why_unreadable() else { return Vec::new() };
    let finding = RULE.finding(input.subject(), format!("the type's elements cannot be checked: {why}"));
    vec![finding.at(Attribute::Elements).affecting_inside()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn unknown_columns_are_an_error_only_if_the_type_has_elements() {
        RULE.on_table(dataset("a int"), table_without_schema()).assert_one(
            Error,
            "db.t",
            "cannot be checked: it is a link",
        );
        RULE.on_table(dataset(""), table_without_schema()).assert_none();
    }

    #[test]
    fn a_readable_table_is_fine() {
        RULE.on_table(dataset("a int"), table("a int")).assert_none();
    }
}

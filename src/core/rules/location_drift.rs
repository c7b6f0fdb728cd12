use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::schema::attribute::Attribute;

rule!("location-drift", Drift, Warning, checks: [Table(check)], is: [Dated, ComparesWithType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.each_differing(Attribute::Location, &RULE, Evidence::locations, |_, observed| match observed {
        Some(location) => format!("the data moved to {location}"),
        None => "the table no longer has a location".to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;
    use crate::core::schema::dataset::Dataset;

    fn at(location: &str) -> Dataset {
        dataset("a int").with(|it| it.location = Some(location.into()))
    }

    #[test]
    fn another_location_is_a_warning_and_another_spelling_is_not() {
        RULE.on_table(at("s3://lake/a"), at("s3://lake/b")).assert_one(
            Warning,
            "db.t",
            "moved to s3://lake/b",
        );
        RULE.on_table(at("s3://lake/a"), at("s3a://lake/a/")).assert_none();
    }

    #[test]
    fn a_lost_location_is_a_warning_unless_it_is_optional() {
        RULE.on_table(at("s3://lake/a"), table("a int")).assert_one(
            Warning,
            "db.t",
            "no longer has a location",
        );
        RULE.on_table(at("s3://lake/a"), table("a int").with_facts(|it| it.location_is_optional = true))
            .assert_none();
    }
}

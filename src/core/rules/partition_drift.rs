use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::schema::attribute::Attribute;

rule!("partition-drift", Drift, Error, checks: [Table(check)], is: [Dated, ComparesWithType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.each_differing(Attribute::PartitionKeys, &RULE, Evidence::names, |governed, observed| {
        format!("partitioned by {}, not by {governed}", observed.unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;
    use crate::core::schema::dataset::Dataset;

    fn by(keys: &str) -> Dataset {
        dataset("day date, region string").partitioned_by(keys)
    }

    #[test]
    fn other_keys_or_another_order_are_an_error() {
        RULE.on_table(by("day"), by("region")).assert_one(
            Error,
            "db.t",
            "partitioned by [region], not by [day]",
        );
        RULE.on_table(by("day region"), by("region day")).assert_one(
            Error,
            "db.t",
            "partitioned by [region, day]",
        );
    }

    #[test]
    fn the_same_keys_in_another_case_are_no_drift() {
        RULE.on_table(by("Day"), by("day")).assert_none();
    }
}

use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::schema::attribute::Attribute;

rule!("target-drift", Drift, Error, checks: [Table(check)], is: [Dated, ComparesWithType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.each_differing(Attribute::Target, &RULE, Evidence::names, |_, observed| {
        format!("the link now points at {}", observed.unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn another_target_is_an_error_and_one_that_the_type_leaves_out_is_not() {
        let to =
            |target: &str| dataset("a int").with(|it| it.target = Some(Box::new(target.parse().unwrap())));
        RULE.on_table(to("1:a.b"), to("2:a.b")).assert_one(Error, "db.t", "points at 2:a.b");
        RULE.on_table(to("1:a.b"), to("1:A.B")).assert_none();
        RULE.on_table(dataset("a int"), to("2:a.b")).assert_none();
    }
}

use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::schema::attribute::Attribute;

rule!("dataset-kind-drift", Drift, Error, checks: [Table(check)], is: [Dated, ComparesWithType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.each_differing(Attribute::Kind, &RULE, Evidence::names, |governed, observed| {
        format!("governed as a {governed}, observed as a {}", observed.unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;
    use crate::core::schema::dataset::Kind;

    #[test]
    fn a_table_that_became_a_view_is_an_error_if_the_type_states_its_kind() {
        let of_kind = |kind| dataset("a int").with(|it| it.kind = Some(kind));
        RULE.on_table(of_kind(Kind::Table), of_kind(Kind::View)).assert_one(
            Error,
            "db.t",
            "governed as a table, observed as a view",
        );
        RULE.on_table(of_kind(Kind::View), of_kind(Kind::View)).assert_none();
        RULE.on_table(dataset("a int"), of_kind(Kind::View)).assert_none();
    }
}

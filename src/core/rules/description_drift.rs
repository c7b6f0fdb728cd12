use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::schema::attribute::Attribute;

rule!("description-drift", Catalog, Info, checks: [Table(check)]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.each_differing(Attribute::Description, &RULE, Evidence::texts, |_, observed| {
        format!("the catalog's description {}", if observed.is_some() { "differs" } else { "was wiped" })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;
    use crate::core::schema::dataset::Dataset;

    fn described(text: &str) -> Dataset {
        dataset("a int").with(|it| it.description = Some(text.into()))
    }

    #[test]
    fn another_description_is_noted_if_the_type_has_one() {
        RULE.on_table(described("Orders"), described("Sales"))
            .assert_one(Info, "db.t", "differs")
            .assert_values(Some("Orders"), Some("Sales"));
        RULE.on_table(dataset("a int"), described("Sales")).assert_none();
    }

    #[test]
    fn a_missing_description_counts_as_wiped_unless_the_export_is_sparse() {
        RULE.on_table(described("Orders"), table("a int")).assert_one(Info, "db.t", "was wiped");
        RULE.on_table(described("Orders"), table("a int").with_facts(|it| it.sparse = true)).assert_none();
    }
}

use super::checks::rule;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::base::subject::Subject;
use crate::core::schema::dataset::Dataset;

rule!("dataset-undocumented", Catalog, Info, checks: [Table(check)], is: [BlindSpot]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let is_silent = |dataset: &Dataset| dataset.description.is_none() && dataset.meaning.definition.is_none();
    let fires = input.observed.is_some_and(|table| is_silent(&table.dataset))
        && input.governed.is_none_or(is_silent)
        && input.meaning.is_none_or(|it| it.definition(&Subject::of_table(input.id)).is_none());
    input.when(fires, &RULE, "neither the catalog nor the model says what it holds")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_table_that_nobody_describes_is_a_note() {
        RULE.on_table(dataset("a int"), table("a int")).assert_one(Info, "db.t", "says what it holds");
    }

    #[test]
    fn a_description_or_a_definition_is_enough() {
        RULE.on_table(None, dataset("a int").with(|it| it.description = Some("Orders".into()))).assert_none();
        RULE.on_table(
            dataset("a int").with(|it| it.meaning.definition = Some("Orders".into())),
            table("a int"),
        )
        .assert_none();
    }
}

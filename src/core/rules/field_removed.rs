use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::base::name::Name;
use crate::core::base::subject::Subject;
use crate::core::schema::diff::{Difference, likely_renames};

rule!("field-removed", Drift, Error, checks: [Table(check)], is: [Dated, ComparesWithType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let renames = likely_renames(input.changes);
    input.each_change(|change| {
        let Difference::Removed { hive_type } = &change.what else { return None };
        let finding = RULE.finding(change.subject.clone(), "the catalog does not have this field");
        Some(
            finding
                .with_evidence(Evidence::types(hive_type.as_ref(), None))
                .hint(former_name(input, &change.subject).or_else(|| {
                    let new = renames.get(&change.subject)?.last_name()?;
                    Some(format!("perhaps renamed to {new}, which is new and has the same type"))
                }))
                .announced(input.announcement(&change.subject))
                .affecting_inside(),
        )
    })
}

/// The model may have been renamed ahead of the catalog.
fn former_name(input: &TableInput<'_>, removed: &Subject) -> Option<String> {
    let (governed, observed) = (input.governed?, &input.observed?.dataset);
    let formerly = governed.meaning_at(removed)?.formerly.iter();
    let mut subjects = formerly.map(|former| removed.sibling(&Name::new(former)));
    let former = subjects.find(|former| observed.has(former) && !governed.has(former))?;
    Some(format!("the catalog still has it under its former name, {}", former.last_name()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_missing_column_is_an_error() {
        RULE.on_table(dataset("a int, b date"), table("a int"))
            .assert_one(Error, "db.t.b", "does not have this field")
            .assert_values(Some("date"), None);
    }

    #[test]
    fn nothing_is_missing_from_a_table_whose_columns_are_unknown() {
        RULE.on_table(dataset("a int"), table_without_schema()).assert_none();
    }

    #[test]
    fn a_deprecated_column_is_only_a_note() {
        let governed = dataset("a int, b int").claiming("b", |it| it.deprecated = Some("use a".into()));
        RULE.on_table(governed, table("a int")).assert_one(Info, "db.t.b", "deprecated: use a");
    }

    #[test]
    fn a_similar_new_name_hints_at_a_rename_only_if_the_type_is_the_same() {
        let replaced_by = |column| {
            RULE.on_table(dataset("total int"), table(column)).assert_one(
                Error,
                "db.t.total",
                "does not have",
            )
        };
        replaced_by("total_net int").assert_hint("perhaps renamed to total_net");
        assert_eq!(replaced_by("total_net date").context().hint, None);
    }

    #[test]
    fn the_hint_says_when_the_catalog_still_has_the_former_name() {
        let governed = dataset("net int").claiming("net", |it| it.formerly = vec!["amount".into()]);
        RULE.on_table(governed, table("amount int"))
            .assert_one(Error, "db.t.net", "does not have")
            .assert_hint("former name, amount");
    }
}

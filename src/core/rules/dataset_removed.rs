use super::checks::rule;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::catalog::Presence;

rule!("dataset-removed", Drift, Error, checks: [Table(check)], is: [Dated, ComparesWithType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    if input.governed.is_none() || input.presence != Presence::Absent {
        return Vec::new();
    }
    let finding = RULE.finding(input.subject(), "the catalog does not have this table");
    vec![finding.announced(input.announcement(&input.subject())).affecting_inside()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn an_absent_table_is_an_error_and_an_unseen_one_is_not() {
        RULE.on_table(dataset("a int"), InCatalog::Absent).assert_one(
            Error,
            "db.t",
            "does not have this table",
        );
        RULE.on_table(dataset("a int"), InCatalog::Unseen).assert_none();
    }

    #[test]
    fn a_planned_table_is_only_a_note_until_its_date_has_passed() {
        let planned = |day| dataset("a int").with(|it| it.meaning.planned = Some(date(day)));
        RULE.on_table(planned(TODAY), InCatalog::Absent).assert_one(Info, "db.t", "planned for 2026-03-10");
        RULE.on_table(planned(TODAY - 1), InCatalog::Absent).assert_one(
            Error,
            "db.t",
            "does not have this table",
        );
    }
}

use super::checks::rule;
use super::finding::Finding;
use super::input::DatabaseInput;
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::base::time::to_minute;
use crate::core::base::words::{count, grouped, some_of};

rule!("database-shrank", Freshness, Error, checks: [Database(check)]);

fn check(input: &DatabaseInput<'_>) -> Option<Finding> {
    let held = input.database?.held.as_ref().filter(|_| !input.unverified.held.is_empty())?;
    let message = format!(
        "the export of {} lost {} of {} or their columns; kept as they were: {}",
        to_minute(held.stamp.at),
        grouped(held.tables.len()),
        count(held.of, "table"),
        some_of(&input.unverified.held, 5)
    );
    let hint = "import a full export; if the loss is real, import it with --allow-removals";
    let finding = RULE.finding(Subject::of_database(input.name), message).hint(Some(hint.to_owned()));
    // A scratch schema comes and goes, and nobody relies on it.
    Some(if input.unverified.holds_governed { finding } else { finding.with_severity(Severity::Warning) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_doubted_loss_is_an_error_that_names_the_kept_tables() {
        RULE.on_database([whole_export(8, "s t u"), doubted_export(9, "t u")])
            .assert_one(Error, "db", "lost 2 of 3 tables or their columns; kept as they were: t, u")
            .assert_hint("--allow-removals");
    }

    #[test]
    fn seeing_the_lost_tables_again_clears_it() {
        RULE.on_database([whole_export(8, "s t u"), doubted_export(9, "t u"), partial_export(10, "t u")])
            .assert_none();
    }
}

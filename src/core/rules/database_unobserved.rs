use super::checks::rule;
use super::finding::Finding;
use super::input::DatabaseInput;
use crate::core::base::subject::Subject;
use crate::core::base::words::{count, shell_word, some_of};

rule!("database-unobserved", Freshness, Error, checks: [Database(check)]);

fn check(input: &DatabaseInput<'_>) -> Option<Finding> {
    let unseen = Some(&input.unverified.unseen).filter(|unseen| !unseen.is_empty())?;
    let message = format!(
        "the database was never observed whole, so nothing is known of {}: {}",
        count(unseen.len(), "governed table"),
        some_of(unseen, 5)
    );
    let hint = format!(
        "import the output of `aws glue get-tables --database-name {}`",
        shell_word(input.name.as_str())
    );
    Some(RULE.finding(Subject::of_database(input.name), message).hint(Some(hint)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_governed_table_that_no_export_covered_is_an_error() {
        RULE.on_database([partial_export(9, "other")])
            .assert_one(Error, "db", "nothing is known of 1 governed table: t")
            .assert_hint("--database-name db");
    }

    #[test]
    fn a_table_that_was_seen_or_is_known_to_be_absent_is_fine() {
        RULE.on_database([partial_export(9, "t")]).assert_none();
        RULE.on_database([whole_export(9, "other")]).assert_none();
    }
}

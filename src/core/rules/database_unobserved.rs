use super::DatabaseCase;
use super::rule::rule;
use crate::core::finding::Finding;
use crate::core::subject::Subject;
use crate::core::words::{count, shell_word, some_of};

rule!("database-unobserved", Freshness, Error, Text, Database(check));

fn check(case: &DatabaseCase<'_>) -> Option<Finding> {
    let unseen = Some(&case.doubts.unseen).filter(|unseen| !unseen.is_empty())?;
    let message = format!(
        "the database was never observed whole, so nothing is known of {}: {}",
        count(unseen.len(), "governed table"),
        some_of(unseen, 5)
    );
    let hint = format!(
        "import the output of `aws glue get-tables --database-name {}`",
        shell_word(case.name.as_str())
    );
    Some(RULE.finding(Subject::of_database(case.name), message).hint(Some(hint)))
}

use super::DatabaseCase;
use super::rule::rule;
use crate::core::finding::Finding;
use crate::core::subject::Subject;
use crate::core::time::to_minute;
use crate::core::words::{count, grouped, some_of};

rule!("database-shrank", Freshness, Error, Text, Database(check));

fn check(case: &DatabaseCase<'_>) -> Option<Finding> {
    let held = case.database?.held.as_ref().filter(|_| !case.doubts.held.is_empty())?;
    let message = format!(
        "the export of {} lost {} of {} or their columns; kept as they were: {}",
        to_minute(held.stamp.at),
        grouped(held.tables.len()),
        count(held.of, "table"),
        some_of(&case.doubts.held, 5)
    );
    let hint = "import a full export; if the loss is real, import it with --allow-removals";
    Some(RULE.finding(Subject::of_database(case.name), message).hint(Some(hint.to_owned())))
}

use super::checks::rule;
use super::evidence::Evidence;
use super::finding::{Anchor, Finding};
use super::input::DatabaseInput;
use crate::core::base::subject::Subject;
use crate::core::base::time::{rfc3339, roughly};
use crate::core::base::words::{count, some_of};

rule!("snapshot-stale", Freshness, Error, checks: [Database(check)]);

fn check(input: &DatabaseInput<'_>) -> Option<Finding> {
    let oldest = input.unverified.stale.iter().min_by_key(|stale| stale.last_seen)?;
    let tables: Vec<_> = input.unverified.stale.iter().map(|stale| stale.table).collect();
    let message = format!(
        "{} not seen for up to {}: {}",
        count(tables.len(), "governed table"),
        roughly(input.now - oldest.last_seen),
        some_of(&tables, 5)
    );
    let finding =
        RULE.finding(Subject::of_database(input.name), message).anchored(Anchor::Policy("max_snapshot_age"));
    Some(finding.with_evidence(Evidence::figures(oldest.limit.to_string(), rfc3339(oldest.last_seen))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_snapshot_is_stale_only_once_it_is_older_than_the_limit() {
        RULE.on_database([whole_export(TODAY - 4, "t")])
            .assert_one(Error, "db", "1 governed table not seen for up to 4 days: t")
            .assert_values(Some("3d"), Some("2026-03-06T00:00:00Z"));
        RULE.on_database([whole_export(TODAY - 3, "t")]).assert_none();
    }

    #[test]
    fn a_recent_partial_export_keeps_its_tables_fresh() {
        RULE.on_database([whole_export(1, "t other"), partial_export(TODAY, "t")]).assert_none();
    }
}

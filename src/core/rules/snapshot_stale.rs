use super::DatabaseCase;
use super::rule::rule;
use crate::core::finding::Anchor;
use crate::core::finding::Finding;
use crate::core::subject::Subject;
use crate::core::time::{rfc3339, roughly};
use crate::core::words::{count, some_of};

rule!("snapshot-stale", Freshness, Error, Passing, Database(check));

fn check(case: &DatabaseCase<'_>) -> Option<Finding> {
    let oldest = case.doubts.stale.iter().min_by_key(|stale| stale.last_seen)?;
    let tables: Vec<_> = case.doubts.stale.iter().map(|stale| stale.table).collect();
    let message = format!(
        "{} not seen for up to {}: {}",
        count(tables.len(), "governed table"),
        roughly(case.now - oldest.last_seen),
        some_of(&tables, 5)
    );
    let finding =
        RULE.finding(Subject::of_database(case.name), message).anchored(Anchor::Policy("max_snapshot_age"));
    Some(finding.evidence(Some(oldest.limit.to_string()), Some(rfc3339(oldest.last_seen))))
}

use super::WaiverCase;
use super::rule::rule;
use crate::core::finding::Finding;

rule!("waiver-unused", Freshness, Warning, Text, Waiver(check));

fn check(case: &WaiverCase<'_>) -> Option<Finding> {
    (case.idle && !case.waiver.is_expired(case.today))
        .then(|| case.finding(&RULE, format!("the waiver of {} covers no finding", case.waiver.rule.id)))
}

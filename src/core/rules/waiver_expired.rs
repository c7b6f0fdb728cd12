use super::WaiverCase;
use super::rule::rule;
use crate::core::finding::Finding;

rule!("waiver-expired", Freshness, Warning, Text, Waiver(check));

fn check(case: &WaiverCase<'_>) -> Option<Finding> {
    let until = case.waiver.until.filter(|_| case.waiver.is_expired(case.today))?;
    Some(case.finding(&RULE, format!("the waiver of {} ended on {until}", case.waiver.rule.id)))
}

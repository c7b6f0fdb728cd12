use super::checks::rule;
use super::finding::Finding;
use super::input::WaiverInput;

rule!("waiver-unused", Freshness, Warning, checks: [Waiver(check)], is: [AboutWaiver]);

fn check(input: &WaiverInput<'_>) -> Option<Finding> {
    // A waiver with a date may be waiting for a planned change, or for a column that flaps.
    let is_waiting = input.waiver.until.is_some() && !input.is_outdated;
    (input.is_unused && !is_waiting).then(|| {
        let hint = input.waiver.until.map(|until| {
            format!(
                "its finding has another observed value now; `purport waive --prune` keeps it through {until}"
            )
        });
        input.finding(&RULE, format!("the waiver of {} covers no finding", input.waiver.rule)).hint(hint)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_waiver_must_cover_a_finding() {
        RULE.on_waiver(WaiverCase { until: None, covers_a_finding: false }).assert_one(
            Warning,
            "db.t.a",
            "field-added covers no finding",
        );
        RULE.on_waiver(WaiverCase { until: None, covers_a_finding: true }).assert_none();
    }

    #[test]
    fn an_expired_waiver_is_not_also_reported_as_unused() {
        RULE.on_waiver(WaiverCase { until: Some(TODAY - 1), covers_a_finding: false }).assert_none();
    }
}

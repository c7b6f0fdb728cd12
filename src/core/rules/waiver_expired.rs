use super::checks::rule;
use super::finding::Finding;
use super::input::WaiverInput;

rule!("waiver-expired", Freshness, Warning, checks: [Waiver(check)], is: [AboutWaiver]);

fn check(input: &WaiverInput<'_>) -> Option<Finding> {
    let until = input.waiver.until.filter(|_| input.waiver.is_expired(input.today))?;
    Some(input.finding(&RULE, format!("the waiver of {} ended on {until}", input.waiver.rule)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_waiver_expires_after_its_last_day() {
        let lasting = |until| RULE.on_waiver(WaiverCase { until, covers_a_finding: true });
        lasting(Some(TODAY - 1))
            .assert_one(Warning, "db.t.a", "field-added ended on 2026-03-09")
            .assert_hint("--prune");
        lasting(Some(TODAY)).assert_none();
        lasting(None).assert_none();
    }
}

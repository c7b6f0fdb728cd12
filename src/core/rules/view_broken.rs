use super::TableInput;
use super::checks::rule;
use super::finding::Finding;
use crate::core::base::severity::Severity;
use crate::core::rules::evidence::Evidence;

rule!("view-broken", Catalog, Error, checks: [Table(check)], is: [Dated, JudgedWithoutType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let Some(state) = input.view else { return Vec::new() };
    let mut causes: Vec<_> = state.faults.iter().map(ToString::to_string).collect();
    match state.view.stale_dialects() {
        (0, _) => {}
        (stale, all) if stale == all => causes.push("Glue marks every dialect of it as stale".to_owned()),
        (stale, all) => causes.push(format!("Glue marks {stale} of its {all} dialects as stale")),
    }
    if causes.is_empty() {
        return Vec::new();
    }
    let more = causes.split_off(causes.len().min(MOST_CAUSES)).len();
    causes.extend((more > 0).then(|| format!("and {more} more")));
    let causes = causes.join("; ");
    let finding = if state.view.is_materialized() {
        let message =
            format!("the materialized view answers from what it stored, and cannot be refreshed: {causes}");
        RULE.finding(input.subject(), message).with_severity(Severity::Warning)
    } else if state.is_broken() {
        input.error_if_governed(RULE.finding(input.subject(), format!("queries on the view fail: {causes}")))
    } else {
        RULE.finding(input.subject(), format!("some engines cannot query the view: {causes}"))
            .with_severity(Severity::Warning)
    };
    vec![finding.with_evidence(Evidence::texts(None, Some(causes))).affecting_inside()]
}

const MOST_CAUSES: usize = 3;

use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::base::words::some_of;

rule!("job-broken", Catalog, Warning, checks: [Table(check)], is: [Dated, JudgedWithoutType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let faults = input.built.map_or(&[][..], |state| &state.faults);
    if faults.is_empty() {
        return Vec::new();
    }
    let each = faults.iter().map(|(job, faults)| format!("the job {job} will fail: {}", some_of(faults, 3)));
    let causes = itertools::join(each, "; ");
    vec![RULE.finding(input.subject(), causes.clone()).with_evidence(Evidence::texts(None, Some(causes)))]
}

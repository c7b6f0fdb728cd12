use super::checks::rule;
use super::finding::Finding;
use super::input::TableInput;

rule!("lineage-stale", Catalog, Info, checks: [Table(check)]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let jobs = input.built.iter().flat_map(|state| state.node.jobs.iter().flatten());
    let stale = jobs
        .filter(|job| job.is_stale)
        .map(|job| format!("the job {} was last seen on {}", job.edges.job, job.last_seen.date_naive()));
    let message = itertools::join(stale, "; ");
    input.when(!message.is_empty(), &RULE, &message)
}

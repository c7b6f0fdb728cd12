//! `run_results.json`: which claims a run of dbt's tests proved or refuted.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use serde_json::Value;

use super::checks::{Check, NoClaim, generic_tests};
use super::manifest::Manifest;
use super::relations::Relations;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId};
use crate::core::base::subject::Subject;
use crate::core::base::time::{Time, parse_start};
use crate::core::base::words::{count, some_of};
use crate::core::model::ModelSource;
use crate::core::proof::claim::{Claim, Statement, Test};
use crate::core::proof::condition::stored_condition;
use crate::core::proof::record::{Extent, Run, Source};
use crate::core::schema::dataset::Dataset;

#[derive(Default)]
pub struct TestRuns {
    pub runs: Vec<(TableId, Run)>,
    /// What proves nothing, and why.
    pub notices: Vec<String>,
}

#[derive(Clone, Copy)]
struct Outcome<'m> {
    at: Time,
    failures: u64,
    slice: Option<&'m str>,
}

/// The flags with which dbt's tests see other rows than the table's.
const PARTIAL_RUNS: [&str; 3] = ["empty", "sample", "defer"];

/// `results` is the contents of `file`.
pub fn test_runs(
    file: &str,
    results: &Value,
    manifest: &Manifest,
    model: &dyn ModelSource,
) -> Result<TestRuns> {
    require_one_run(results, manifest).map_err(|error| error.at(file))?;
    let mut found = TestRuns::default();
    if let Some(flag) =
        PARTIAL_RUNS.iter().find(|flag| !matches!(results["args"][flag], Value::Null | Value::Bool(false)))
    {
        found.notices.push(format!("{file}: dbt ran with --{flag}, so its tests prove nothing"));
        return Ok(found);
    }
    let may_have_seen_no_data = hides_its_flags(results);
    if may_have_seen_no_data {
        found.notices.push(format!(
            "{file}: dbt 2 does not record whether a build ran with --empty or --sample, so its passes prove nothing; those of `dbt test` do"
        ));
    }
    let by_id: HashMap<_, _> = results["results"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|it| Some((it["unique_id"].as_str()?, it)))
        .collect();
    let (mut by_table, mut unfinished) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for test in generic_tests(manifest, &Relations::of(manifest)) {
        let Some(result) = by_id.get(test.unique_id) else { continue };
        let (why_weakened, generated_at) = (test.why_weakened(), &results["metadata"]["generated_at"]);
        let mut pass_over = |why: String| {
            found.notices.push(format!("{file}: {} proves nothing, since {why}", test.unique_id))
        };
        let (check, outcome) = match (test.check, outcome(result, generated_at, test.slice)) {
            (Ok(check), Some(outcome)) => (check, outcome),
            (Ok(_), None) => {
                unfinished.push(test.unique_id);
                continue;
            }
            (Err(NoClaim::Because(why)), _) => {
                pass_over(why);
                continue;
            }
            (Err(NoClaim::OtherTest(_)), _) => continue,
        };
        if outcome.failures == 0 {
            if let Some(why) = why_weakened {
                pass_over(why);
            }
            // A pass over a slice is kept, since it lifts what the same test found before.
            if test.tolerance.is_some() || may_have_seen_no_data {
                continue;
            }
        }
        by_table.entry(test.table).or_default().push((check, outcome));
    }
    if !unfinished.is_empty() {
        found.notices.push(format!(
            "{file}: {} did not run to a result: {}",
            count(unfinished.len(), "test"),
            some_of(&unfinished, 5)
        ));
    }
    for (id, checks) in by_table {
        let governed = model.read(&id)?;
        let dataset = governed.as_ref().map(|it| &it.dataset);
        let runs = field_runs(&checks, dataset).into_iter().chain(key_runs(&id, &checks, dataset));
        found.runs.extend(runs.map(|run| (id.clone(), run)));
    }
    Ok(found)
}

/// dbt 2 leaves the flags of a partial run out of its results. Only `dbt test` builds nothing.
fn hides_its_flags(results: &Value) -> bool {
    let major = results["metadata"]["dbt_version"].as_str().and_then(|it| it.split('.').next()?.parse().ok());
    let args = &results["args"];
    major >= Some(2_u32) && args["empty"].is_null() && args["which"] != "test" && args["command"] != "test"
}

/// A later command may have rewritten the manifest, after a test's `where` or threshold was edited.
fn require_one_run(results: &Value, manifest: &Manifest) -> Result<()> {
    let kind =
        results["metadata"]["dbt_schema_version"].as_str().and_then(|address| address.rsplit('/').nth(1));
    if kind != Some("run-results") {
        return Err(Error::new("it is not dbt's run_results.json")
            .next("name the one that `dbt build` or `dbt test` writes"));
    }
    match results["metadata"]["invocation_id"].as_str().zip(manifest.metadata["invocation_id"].as_str()) {
        Some((own, other)) if own != other => Err(Error::new(
            "its manifest is from another run of dbt, whose tests may differ",
        )
        .next("keep manifest.json and run_results.json together, before another dbt command replaces one")),
        _ => Ok(()),
    }
}

/// Returns `None` for a test that was skipped, only compiled, or ended in an error.
fn outcome<'m>(result: &Value, generated_at: &Value, slice: Option<&'m str>) -> Option<Outcome<'m>> {
    let failures = result["failures"].as_u64()?;
    let is_result = matches!((result["status"].as_str()?, failures), ("pass", _) | ("fail" | "warn", 1..));
    let execution = result["timing"].as_array().into_iter().flatten().find(|step| step["name"] == "execute");
    let started = execution.and_then(|step| step["started_at"].as_str()).or(generated_at.as_str())?;
    parse_start(started).ok().filter(|_| is_result).map(|at| Outcome { at, failures, slice })
}

fn run_of(claim: &Claim, test: Test, outcome: Outcome<'_>) -> Run {
    let mut run = Run::new(claim, test, Source::Dbt, outcome.at, outcome.failures);
    if let Some(condition) = outcome.slice {
        run.extent = Extent::Where(stored_condition(condition, &run.claim_id, false));
    }
    run
}

fn field_runs(checks: &[(Check, Outcome<'_>)], dataset: Option<&Dataset>) -> Vec<Run> {
    let run = |(check, outcome): &(Check, Outcome<'_>)| {
        let (field, statement) = match check {
            // The nulls of an inner field may be those of the struct around it, which `required` allows.
            Check::NotNull(field) if !field.inner().is_empty() && outcome.failures > 0 => return None,
            Check::NotNull(field) | Check::NotNullInStruct(field) => (field, Statement::Required),
            Check::Values { field, tested, .. } => (field, Statement::values(tested, field, dataset)),
            Check::Reference { field, target } => (field, Statement::Reference(target.clone())),
            Check::Unique(_) => return None,
        };
        let claim = Claim { subject: field.clone(), statement };
        Some(run_of(&claim, claim.tests()[0], *outcome))
    };
    checks.iter().filter_map(run).collect()
}

/// For the model's key, and for each set of columns that a `unique` tests.
fn key_runs(id: &TableId, checks: &[(Check, Outcome<'_>)], dataset: Option<&Dataset>) -> Vec<Run> {
    let column = |field: &Subject| field.column().filter(|_| field.inner().is_empty()).cloned();
    let claim = |key: &BTreeSet<Name>| Claim {
        subject: Subject::of_table(id),
        statement: Statement::Key(key.clone()),
    };
    let written = dataset.map(|it| BTreeSet::from_iter(it.meaning.primary_key.iter().cloned()));
    let (mut keys, mut not_null, mut runs) = (BTreeSet::from_iter(written), Vec::new(), Vec::new());
    for (check, outcome) in checks {
        match check {
            Check::NotNull(field) => not_null.extend(column(field).map(|name| (name, *outcome))),
            Check::Unique(fields) => {
                let Some(key) = fields.iter().map(column).collect() else { continue };
                runs.push(run_of(&claim(&key), Test::PrimaryKeyUnique, *outcome));
                keys.insert(key);
            }
            _ => {}
        }
    }
    let by_column = not_null.into_iter().into_group_map();
    for key in keys {
        let tested = key
            .iter()
            .flat_map(|name| by_column.get(name).into_iter().flatten().map(move |it| (it.slice, (name, it))));
        for (slice, outcomes) in tested.into_group_map() {
            let failures = outcomes.iter().map(|(_, it)| it.failures).sum();
            let covers_key = outcomes.iter().unique_by(|(name, _)| name).count() == key.len();
            if let Some(at) = outcomes.iter().map(|(_, it)| it.at).min()
                && (failures > 0 || covers_key)
            {
                runs.push(run_of(&claim(&key), Test::PrimaryKeyNotNull, Outcome { at, failures, slice }));
            }
        }
    }
    runs
}

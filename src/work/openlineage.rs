//! One OpenLineage event. Its run's facets hold SQL and settings, and are left out.

use serde_json::Value;

use crate::core::base::error::{Error, Result};
use crate::core::base::time::parse_aws_time;
use crate::core::lineage::query_lineage::Derivation;
use crate::core::trace::events::{DatasetName, EventRuns, FieldUse};

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn name_of(dataset: &Value) -> Option<DatasetName> {
    Some((dataset["namespace"].as_str()?.to_owned(), dataset["name"].as_str()?.to_owned()))
}

/// Returns `None` for a field that is only joined on or filtered by.
fn derivation(input: &Value, column: &Value) -> Option<Derivation> {
    if items(&input["transformations"]).next().is_none() {
        // Older producers say it once for the column, if at all.
        return Some(match column["transformationType"].as_str() {
            Some("IDENTITY") => Derivation::Copy,
            Some("MASKED") => Derivation::Hash,
            _ => Derivation::Transform,
        });
    }
    let direct = items(&input["transformations"]).filter(|step| step["type"] == "DIRECT");
    let how = |step: &Value| match (step["subtype"].as_str(), step["masking"] == true) {
        (Some("AGGREGATION"), true) => Derivation::Count,
        (_, true) => Derivation::Hash,
        (Some("IDENTITY"), false) => Derivation::Copy,
        _ => Derivation::Transform,
    };
    direct.map(how).max()
}

fn field_uses(facet: &Value) -> Vec<FieldUse> {
    let used = |input: &Value, source_of| {
        Some(FieldUse { dataset: name_of(input)?, field: input["field"].as_str()?.to_owned(), source_of })
    };
    let mut uses = Vec::from_iter(items(&facet["dataset"]).filter_map(|input| used(input, None)));
    for (name, column) in facet["fields"].as_object().into_iter().flatten() {
        let source_of = |input| derivation(input, column).map(|how| (name.clone(), how));
        uses.extend(items(&column["inputFields"]).filter_map(|input| used(input, source_of(input))));
    }
    uses
}

/// Adds the event to its run. One that is about a dataset alone has no run, and adds nothing.
pub fn add_event(event: &Value, runs: &mut EventRuns) -> Result<()> {
    let Some((namespace, job)) = name_of(&event["job"]) else { return Ok(()) };
    let at = event["eventTime"].as_str().and_then(parse_aws_time).ok_or_else(|| {
        Error::new(format!("an event of the job {job} has no readable eventTime"))
            .next("name the file as the producer wrote it")
    })?;
    let id = event["run"]["runId"].as_str().map_or_else(|| at.to_string(), str::to_owned);
    let run = runs.entry((format!("{namespace}/{job}").into(), id)).or_default();
    let is_newest = at >= run.at;
    run.at = run.at.max(at);
    run.has_failed |= matches!(event["eventType"].as_str(), Some("FAIL" | "ABORT"));
    for (dataset, is_output) in
        items(&event["inputs"]).map(|it| (it, false)).chain(items(&event["outputs"]).map(|it| (it, true)))
    {
        let Some(name) = name_of(dataset) else { continue };
        let others = run.symlinks.entry(name.clone()).or_default();
        others.extend(items(&dataset["facets"]["symlinks"]["identifiers"]).filter_map(name_of));
        if !is_output {
            run.inputs.insert(name);
            continue;
        }
        let (uses, known) =
            (field_uses(&dataset["facets"]["columnLineage"]), run.outputs.entry(name).or_default());
        if !uses.is_empty() && (is_newest || known.is_empty()) {
            *known = uses;
        }
    }
    Ok(())
}

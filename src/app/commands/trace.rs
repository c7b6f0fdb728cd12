//! `trace`: records which jobs and queries read and write each field, as one commit on the evidence branch.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::import::require_past;
use super::prove::CLOCK_SKEW;
use crate::app::load::audit_data::{AuditData, Selection};
use crate::app::load::dbt_manifest::with_manifests_of_targets;
use crate::app::load::exports::label_of_folder;
use crate::app::load::workspace::Workspace;
use crate::core::base::error::{Error, Result};
use crate::core::base::scope::Scope;
use crate::core::base::time::Time;
use crate::core::base::words::{count, joined};
use crate::core::lineage::recorded::JobRun;
use crate::core::model::policy::means_glue;
use crate::core::model::source::Label;
use crate::core::trace::Traced;
use crate::core::trace::events::{Datasets, EventRuns};
use crate::core::trace::history::History;
use crate::core::trace::past::Past;
use crate::dbt::Manifest;
use crate::files::{self, Input, InputKind};
use crate::work::{self, Item};

const WORK: InputKind = InputKind {
    extensions: &["json", "jsonl", "ndjson"],
    if_empty: "leave this file out, or export it again",
};

pub struct Trace {
    pub paths: Vec<PathBuf>,
    /// When dbt's manifest was made. Queries and events have their own times.
    pub at: Option<Time>,
    /// Where the work ran.
    pub source: Option<Label>,
}

/// Takes an item that is from a source.
pub type Take<'t> = &'t mut dyn FnMut(Item, Option<&Label>) -> Result<()>;

pub fn trace(workspace: &Workspace<'_>, options: &Trace) -> Result<Traced> {
    let (folder, sources) = (&workspace.context.folder, &workspace.policy.sources);
    options.at.map_or(Ok(()), |at| require_past(at, workspace.context.now(), "--at"))?;
    let paths = files::expand_inputs(folder, &with_manifests_of_targets(folder, &options.paths), &WORK)?;
    if let Some(label) = &options.source {
        workspace.snapshots().catalog_with_caveats(None)?.catalog.require_source(label)?;
    }
    record(workspace, options.at, |take| {
        let since_last_item = Cell::new(0);
        let read = |path: &PathBuf| {
            let listed = label_of_folder(folder, path, sources).filter(|label| sources.contains_key(label));
            let source = options.source.clone().or(listed);
            let take = &mut |item| {
                since_last_item.set(0);
                take(item, source.as_ref())
            };
            match files::open_input(folder, path, &WORK, &since_last_item)? {
                (name, Input::Json(text)) => {
                    work::read_json(&name, serde_json::Deserializer::from_str(&text), take)
                }
                (name, Input::JsonStream(stream)) => {
                    work::read_json(&name, serde_json::Deserializer::from_reader(stream), take)
                }
                (name, Input::Text(_)) => Err(Error::new("it is not JSON").at(name).next(work::WHAT_TO_GIVE)),
            }
        };
        Error::all(paths.iter().map(read).filter_map(Result::err))
    })
}

/// Records all that `feed` hands over. `at` is the time of any manifest among that.
pub fn record(
    workspace: &Workspace<'_>,
    at: Option<Time>,
    feed: impl FnOnce(Take<'_>) -> Result<()>,
) -> Result<Traced> {
    let (snapshots, context, console) =
        (workspace.snapshots(), &workspace.context, workspace.context.console);
    let data = AuditData::load(
        workspace,
        &Selection { scope: Scope::Tables(Default::default()), ..Selection::default() },
    )?;
    let timeline = snapshots.branch()?.timeline()?;
    let mut times = Vec::from_iter(timeline.snapshots().iter().map(|snapshot| snapshot.stamp.at));
    times.dedup();
    if times.is_empty() {
        return Err(snapshots.no_snapshot());
    }
    let catalog_at = |time| timeline.catalog_at(Some(time));
    let past = Past::new(&data.model, &data.tables, times, &catalog_at);
    // The clock is read each time, since the work goes on while it is fetched.
    let settled = |at: Time, what: &str| {
        let now = context.now();
        let at = if at - now <= CLOCK_SKEW { at.min(now) } else { at };
        require_past(at, now, what).map(|()| at)
    };
    let (mut history, mut events, mut runs) =
        (History::new(&past), BTreeMap::<_, EventRuns>::new(), Vec::new());
    let (mut unfinished, mut has_manifest) = (0, false);
    console.stage("Tracing", None);
    feed(&mut |item, source| {
        console.step();
        match item {
            Item::Query(Some(mut execution)) => {
                execution.at = settled(execution.at, "the query of")?;
                execution.workgroup.source = source.cloned();
                return history.add(execution);
            }
            Item::Query(None) => unfinished += 1,
            Item::Unprocessed(number) => unfinished += number,
            Item::Event(event) => return work::add_event(&event, events.entry(source.cloned()).or_default()),
            Item::Manifest(document) => {
                let mut manifest = Manifest::from_document(document)?;
                let is_glue = |catalog: &_, _: &_| means_glue(catalog, &workspace.policy.catalog_names);
                manifest.keep_only_glue(is_glue).iter().for_each(|notice| console.warn(notice));
                let (project, at) =
                    (manifest.project(), at.or(manifest.generated_at()).unwrap_or_else(|| context.now()));
                if !project.models.is_empty() && project.models.iter().all(|model| model.query.sql.is_none())
                {
                    console.warn("the manifest has no compiled SQL, so it gives only edges between tables; run `dbt compile` for those between columns");
                }
                runs.extend(project.runs(&past, source, settled(at, "the manifest of")?)?);
                has_manifest = true;
            }
        }
        Ok(())
    })?;
    let (of_queries, usage) = history.finish()?;
    runs.extend(of_queries);
    let mut traced =
        Traced { queries: history.queries, unresolved_queries: history.unresolved, ..Traced::default() };
    for (source, events) in &mut events {
        let mut datasets = Datasets::new(past.newest()?, source.as_ref());
        for ((job, _), run) in events {
            run.at = settled(run.at, "the event of")?;
            runs.extend(datasets.runs(job, run)?);
        }
        traced.foreign_datasets += datasets.foreign.len();
    }
    if unfinished > 0 {
        console.warn(&format!(
            "passed over {} that had not ended, or that Athena did not return; export them again later",
            count(unfinished, "execution")
        ));
    }
    if at.is_some() && !has_manifest {
        console.warn("--at is for dbt's manifest; queries and events have their own times");
    }
    let guessed = past.guessed_names();
    if !guessed.is_empty() {
        console.warn(&format!(
            "several sources have the databases {}; those that keep that name in the model were taken. If the work ran elsewhere, retract this and give --source",
            joined(&guessed)
        ));
    }
    count_jobs(&runs, &mut traced);
    let (branch, repo) = (snapshots.evidence()?, snapshots.repo()?);
    traced.commit =
        branch.record_traces(&runs, &usage, &format!("Trace: {}", traced.extent()), context.now())?;
    if traced.commit.is_some() {
        repo.identity_notice().iter().for_each(|notice| console.warn(notice));
        repo.offer_maintenance();
    }
    Ok(Traced { branch: branch.name, ..traced })
}

fn count_jobs(runs: &[JobRun], traced: &mut Traced) {
    let names = |wanted: fn(&JobRun) -> bool| {
        HashSet::<_>::from_iter(runs.iter().filter(|run| wanted(run)).map(|run| &run.edges.job)).len()
    };
    traced.jobs = names(|run| !run.edges.is_exposure);
    traced.partial_jobs = names(|run| !run.edges.is_exposure && !run.edges.opaque.is_empty());
    traced.exposures = names(|run| run.edges.is_exposure);
}

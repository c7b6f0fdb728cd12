//! Runs the checks that are due in Athena, each in its own source.

use std::time::Duration;

use serde_json::{Value, json};

use super::settings::JobSettings;
use super::{save, scratch_folder};
use crate::app::commands::export::export;
use crate::app::commands::prove::{Prove, prove};
use crate::app::load::audit_data::Selection;
use crate::app::load::aws_sources::AwsSource;
use crate::app::load::workspace::Workspace;
use crate::core::base::error::{Error, Result};
use crate::core::base::time::Time;
use crate::core::base::words::count;
use crate::core::model::ModelSource;
use crate::core::outcome::Proved;
use crate::core::view::export::{ExportFormat, ExportOptions};
use crate::programs::aws::{Aws, Call};
use crate::programs::several_at_once;

/// An account may run 20 or more, and people need theirs too.
const QUERIES_AT_ONCE: usize = 5;
const BETWEEN_POLLS: Duration = Duration::from_secs(1);

struct DueCheck<'a> {
    file: String,
    sql: String,
    aws: &'a Aws,
}

/// Queries cost money, so only those that are due run, the oldest first, and no more than the cap. `format` writes
/// them. Returns `None` if none gave a result.
pub fn run_checks(
    workspace: &Workspace<'_>,
    settings: &JobSettings,
    sources: &[AwsSource],
    format: &ExportFormat,
    model: &Selection,
) -> Result<Option<Proved>> {
    let Some(workgroup) = &settings.workgroup else { return Ok(None) };
    let (console, clock, scratch) = (workspace.context.console, workspace.context.clock, scratch_folder()?);
    let mut checks = due_checks(workspace, sources, format, model)?;
    if checks.len() > settings.most_queries {
        console.warn(&format!(
            "more checks are due than PURPORT_MAX_QUERIES ({}) allows; they come first next time",
            settings.most_queries
        ));
        checks.truncate(settings.most_queries);
    }
    console.stage("Running checks", Some(checks.len()));
    let deadline = clock() + settings.query_time;
    let (mut saved, mut not_started) = (Vec::new(), 0);
    several_at_once(
        &checks,
        QUERIES_AT_ONCE,
        |check| (clock() < deadline).then(|| run_query(check, workgroup, deadline, clock)),
        |check, result| {
            console.step();
            match result {
                Some(Ok(result)) => {
                    saved.push(save(scratch.path(), &format!("{}.json", check.file), &result))
                }
                Some(Err(error)) => {
                    let subject = check.sql.lines().find_map(|line| line.strip_suffix(" AS \"subject\","));
                    console.warn(&format!(
                        "this check failed, and proves nothing: {}: {error}",
                        subject.unwrap_or_default().trim()
                    ));
                }
                None => not_started += 1,
            }
        },
    );
    if not_started > 0 {
        console.warn(&format!(
            "PURPORT_QUERY_SECONDS were used up before the last {}; they come first next time",
            count(not_started, "check")
        ));
    }
    let paths = saved.into_iter().collect::<Result<Vec<_>>>()?;
    if paths.is_empty() {
        return Ok(None);
    }
    prove(workspace, &Prove { paths, at: None, complete: false, source: None }).map(Some)
}

/// Those of a source that could not be reached are left for the next run.
fn due_checks<'s>(
    workspace: &Workspace<'_>,
    sources: &'s [AwsSource],
    format: &ExportFormat,
    model: &Selection,
) -> Result<Vec<DueCheck<'s>>> {
    let (models, folder) = (workspace.models(), scratch_folder()?);
    // A model without types has no checks, which is no reason to fail before it gets some.
    if models.load(models.existing_at(model.model.as_ref())?, &model.scope)?.index().ids().len() == 0 {
        return Ok(Vec::new());
    }
    let options = ExportOptions { due: true, ..ExportOptions::default() };
    let mut due = export(workspace, model, format, folder.path(), None, options)?.due;
    due.sort();
    let (catalog, mut checks) = (workspace.snapshots().branch()?.catalog()?, Vec::new());
    for (file, id) in due {
        let label = catalog.databases.get(&id.database).and_then(|it| it.origin.source.as_ref());
        let Some(source) = sources.iter().find(|source| Some(&source.label) == label) else { continue };
        let sql = std::fs::read_to_string(folder.path().join(&file))
            .map_err(|error| Error::new(format!("could not be read: {error}")).at(&file))?;
        checks.push(DueCheck { file, sql, aws: &source.aws });
    }
    Ok(checks)
}

/// Returns the result as Athena gives it.
fn run_query(check: &DueCheck<'_>, workgroup: &str, deadline: Time, clock: fn() -> Time) -> Result<String> {
    let input = json!({"QueryString": check.sql, "WorkGroup": workgroup});
    let started: Value =
        check.aws.json(&Call { words: &["athena", "start-query-execution"], input: Some(&input) })?;
    let id = started["QueryExecutionId"].as_str().ok_or_else(|| Error::new("Athena gave the query no id"))?;
    let about_it = |operation| ["athena", operation, "--query-execution-id", id];
    loop {
        let execution =
            check.aws.json::<Value>(&Call { words: &about_it("get-query-execution"), input: None });
        let failure = match execution
            .as_ref()
            .map(|it| it["QueryExecution"]["Status"]["State"].as_str().unwrap_or("nothing"))
        {
            Ok("SUCCEEDED") => {
                return check.aws.text(&Call { words: &about_it("get-query-results"), input: None });
            }
            Ok("QUEUED" | "RUNNING") if clock() < deadline => {
                std::thread::sleep(BETWEEN_POLLS);
                continue;
            }
            Ok("QUEUED" | "RUNNING") => {
                Error::new("it was stopped, since PURPORT_QUERY_SECONDS were used up")
            }
            // Athena's own reason is left out of the log, since it may quote a value from the table.
            Ok(state) => return Err(Error::new(format!("Athena's query {id} ended as {state}"))),
            Err(error) => error.clone(),
        };
        // A query that nobody waits for would still be paid for.
        check.aws.text(&Call { words: &about_it("stop-query-execution"), input: None })?;
        return Err(failure);
    }
}

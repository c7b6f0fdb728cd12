//! `import` and `retract`.

use crate::app::load::aws_export::export_from_aws;
use crate::app::load::aws_sources::{AwsOptions, AwsSource};
use crate::app::load::exports::{Exports, Keeper, read_exports};
use crate::app::load::old_export::require_not_older;
use crate::app::load::point::resolve;
use crate::app::load::snapshots::Snapshots;
use crate::app::load::tables::{MARKS_TRAILER, SETTINGS_TRAILER, Tables};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, ObjectId};
use crate::core::base::selector::Selector;
use crate::core::base::time::{Time, rfc3339};
use crate::core::base::words::{commit_line, count, grouped, printable};
use crate::core::catalog::diff::{SnapshotSource, diff_tables, split_unchecked};
use crate::core::catalog::observe::{Export, Observer, updates_to_keep};
use crate::core::catalog::origin::Origin;
use crate::core::catalog::{Catalog, Stamp};
use crate::core::estate::environment::require_right_environment;
use crate::core::estate::naming::Naming;
use crate::core::model::policy::Policy;
use crate::core::outcome::{DatabaseSummary, Imported, SnapshotSummary};
use crate::core::schema::series::is_dbt_leftover;

const CHANGES_IN_MESSAGE: usize = 200;

#[derive(Debug, Clone, Default)]
pub struct Import {
    pub at: Option<Time>,
    pub allow_removals: Vec<Selector>,
    pub allow_older: bool,
}

pub fn require_past(at: Time, now: Time, what: &str) -> Result<()> {
    let fault = match at {
        _ if at > now => format!(
            "is in the future (it is {} now), and would outrank all that is recorded until then",
            rfc3339(now)
        ),
        _ if at.timestamp() < 0 => "is before 1970, which git cannot record".to_owned(),
        _ => return Ok(()),
    };
    Err(Error::new(format!("{what} {} {fault}", rfc3339(at)))
        .next("give the time with its zone, and check the clock"))
}

pub fn import(snapshots: &Snapshots<'_>, exports: &Exports, import: &Import) -> Result<Vec<Imported>> {
    record(snapshots, import, |keeper| read_exports(snapshots.context, snapshots.policy, exports, keeper))
}

pub struct ImportedFromAws {
    pub snapshots: Vec<Imported>,
    /// Those that were recorded.
    pub sources: Vec<AwsSource>,
    /// Why the others were not.
    pub failures: Result<()>,
}

pub fn import_from_aws(
    snapshots: &Snapshots<'_>,
    options: &AwsOptions,
    import: &Import,
) -> Result<ImportedFromAws> {
    // A table may change while others are exported, so the snapshot can speak only for its start.
    let import = Import { at: Some(snapshots.context.now()), ..import.clone() };
    let (mut sources, mut failures) = (Vec::new(), Ok(()));
    let recorded = record(snapshots, &import, |keeper| {
        let exported = export_from_aws(snapshots, options, keeper)?;
        (sources, failures) = (exported.sources, exported.failures);
        Ok(vec![exported.export])
    })?;
    Ok(ImportedFromAws { snapshots: recorded, sources, failures })
}

/// `read` gives one export for each snapshot to make.
fn record(
    snapshots: &Snapshots<'_>,
    import: &Import,
    read: impl FnOnce(&Keeper<'_>) -> Result<Vec<Export>>,
) -> Result<Vec<Imported>> {
    import.at.map_or(Ok(()), |at| require_past(at, snapshots.context.now(), "--at"))?;
    let (console, repo, policy) = (snapshots.context.console, snapshots.repo()?, snapshots.policy);
    let environment = snapshots.naming.environment.or(policy.environment_on(snapshots.branch_name));
    let naming = Naming { environment, ..snapshots.naming };
    // An import tells of an environment under its own names, and of a source under the model's.
    let shown = Naming { environment: None, ..naming };
    let in_model = |name: &Name, origin: &Origin| Some(shown.name(name, origin)?.in_model);
    let tables = Tables::new(Some(repo), snapshots.branch_name, Naming::default(), &[]);
    let exports = read(&Keeper { blobs: &tables.blobs, raw: None })?;
    let has_own_times = exports.iter().any(|export| export.at.is_some());
    if has_own_times && (import.at.is_some() || exports.iter().any(|export| export.is_complete)) {
        return Err(Error::new("`get-table-versions` output has its own times, and shows one table")
            .next("leave out --at and --complete"));
    }
    snapshots.mend(&tables.blobs)?;
    let mut recorder = snapshots.recorder(|| snapshots.branch())?;
    let (mut imported, mut warnings) = (Vec::new(), Vec::from_iter(repo.identity_notice()));
    warnings.extend((recorder.is_first() && !repo.remotes().is_empty()).then(|| {
        format!(
            "this starts the branch {}; `purport sync` shares it, and joins it to any that the remote has",
            snapshots.branch_name
        )
    }));
    console.stage("Recording the snapshot", None);
    for export in exports {
        let own_time = export.at;
        own_time.map_or(Ok(()), |at| require_past(at, recorder.now(), "the UpdateTime"))?;
        let stamp = recorder.stamp(own_time.or(import.at).unwrap_or(recorder.now()));
        let mut export = naming.with_sources(export, recorder.catalog())?;
        let crawlers = std::mem::take(&mut export.crawlers);
        let production = if environment.is_some() { &snapshots.production()? } else { recorder.catalog() };
        warnings.extend(require_right_environment(&export, environment, policy, production)?);
        let (sightings, complete) = naming.under_stored_names(export, recorder.catalog());
        let before = recorder.catalog_before(stamp)?;
        let observer = Observer {
            policy,
            tables: &tables,
            in_model: &in_model,
            complete,
            crawlers,
            allow_removals: &import.allow_removals,
        };
        let observation = observer.observe(&sightings, stamp, &before, recorder.catalog())?;
        if own_time.is_none() && !import.allow_older {
            let next_step = "export again, or give the time of this export with --at; if the catalog itself went back, as after a restore, pass --allow-older";
            require_not_older(
                recorder.branch(),
                || recorder.snapshots_before(stamp),
                &sightings,
                &before,
                next_step,
            )?;
        }
        let mut after = before.clone();
        after.absorb(observation.clone());
        let [seen, old, new] = [&observation, &before, &after].map(|it| shown.catalog_in_model(it.clone()));
        let seen = seen?;
        warnings.extend(shrink_warnings(&seen));
        let observed = summarise(stamp, recorder.is_late(stamp), &seen, [&old?, &new?], &tables, policy)?;
        let commit = recorder.record(
            stamp,
            observation,
            updates_to_keep(&sightings, &before),
            &after,
            &tables.blobs,
            &message(&observed, snapshots.policy),
        )?;
        imported.push(Imported { commit, observed });
    }
    recorder.finish("import")?;
    warnings.iter().for_each(|warning| console.warn(warning));
    repo.offer_maintenance();
    Ok(imported)
}

/// Returns what kind of commit it was, its id, and the time of what it had recorded.
pub fn retract(
    snapshots: &Snapshots<'_>,
    snapshot: &str,
    reason: &str,
) -> Result<(&'static str, ObjectId, Time)> {
    let repo = snapshots.repo()?;
    let id = resolve(repo, snapshot)?;
    let (evidence, reason) = (snapshots.evidence()?, printable(reason));
    let (kind, at) = if evidence.is_evidence_commit(id)? {
        ("evidence", evidence.retract(id, &reason, snapshots.context.now())?)
    } else {
        let mut recorder = snapshots.recorder(|| snapshots.branch()?.holding(id))?;
        let at = recorder.retract(id, &reason)?;
        recorder.finish("retract")?;
        ("snapshot", at)
    };
    repo.identity_notice().iter().for_each(|notice| snapshots.context.console.warn(notice));
    Ok((kind, id, at))
}

fn shrink_warnings(observation: &Catalog) -> impl Iterator<Item = String> {
    observation.databases.iter().filter_map(|(name, database)| {
        let held = database.held.as_ref()?;
        Some(format!(
            "{name}: {} of {} vanished or lost their columns, as when a permission is missing or the export was filtered. \
             They are kept as they were, and the database is recorded as partial. If the loss is real, import again with --allow-removals",
            grouped(held.tables.len()),
            count(held.of, "table")
        ))
    })
}

fn summarise(
    stamp: Stamp,
    is_late: bool,
    observation: &Catalog,
    [before, after]: [&Catalog; 2],
    tables: &dyn SnapshotSource,
    policy: &Policy,
) -> Result<SnapshotSummary> {
    let mut changed = before.changed_tables(after);
    // The tables of a database that nobody had looked at are not new. After `--complete`, they are.
    let was_observed = |name: &Name| {
        let origin = observation.databases.get(name).map(|database| &database.origin);
        before.databases.contains_key(name)
            || origin
                .is_some_and(|origin| before.complete_imports.iter().any(|import| import.speaks_for(origin)))
    };
    changed.retain(|id| was_observed(&id.database));
    let (mut changes, mut unchecked) =
        split_unchecked(diff_tables(before, after, &changed, tables, &policy.parameters)?);
    // Only the first changes are printed, and a real one must not drown among those that are routine.
    for list in [&mut changes, &mut unchecked] {
        list.sort_by_cached_key(|it| {
            it.subject.table().is_some_and(|id| policy.excludes(&id) || is_dbt_leftover(&id.table))
        });
    }
    let databases = observation.databases.iter().map(|(name, database)| DatabaseSummary {
        name: name.clone(),
        tables: database.tables.len(),
        is_whole: database.whole.is_some(),
        is_new: !before.databases.contains_key(name),
        held: database.held.as_ref().map_or(0, |held| held.tables.len()),
    });

    let crawlers = observation.crawlers.values().map(|(_, list)| list.len()).reduce(|sum, more| sum + more);
    Ok(SnapshotSummary {
        at: stamp.at,
        is_late,
        databases: databases.collect(),
        crawlers,
        changes,
        unchecked,
    })
}

fn message(observed: &SnapshotSummary, policy: &Policy) -> String {
    let changes = Vec::from_iter(observed.changes.iter().chain(&observed.unchecked));
    let mut lines = vec![
        format!("Snapshot {}: {}, {}", rfc3339(observed.at), observed.extent(), observed.news()),
        String::new(),
    ];
    lines.extend(
        changes
            .iter()
            .take(CHANGES_IN_MESSAGE)
            .map(|change| format!("{}: {}", change.subject, change.describe(&policy.sensitivities))),
    );
    lines.extend(
        (changes.len() > CHANGES_IN_MESSAGE)
            .then(|| format!("and {} more", grouped(changes.len() - CHANGES_IN_MESSAGE))),
    );
    format!(
        "{}\n\n{MARKS_TRAILER}\n{SETTINGS_TRAILER}\n",
        itertools::join(lines.iter().map(|line| commit_line(line)), "\n").trim_end()
    )
}

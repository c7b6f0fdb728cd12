//! `prove` and `proofs`.

mod inputs;
mod names;
mod partitions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use rayon::prelude::*;

use self::names::EvidenceNames;
use self::partitions::PartitionLists;
use super::import::require_past;
use crate::app::load::audit_data::{AuditData, Selection};
use crate::app::load::dbt_manifest::read_manifest;
use crate::app::load::exports::label_of_folder;
use crate::app::load::tables::Tables;
use crate::app::load::workspace::Workspace;
use crate::core::audit::inputs::Inputs;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId};
use crate::core::base::time::Time;
use crate::core::base::words::{count, some_of};
use crate::core::catalog::origin::Origin;
use crate::core::model::policy::means_glue;
use crate::core::model::source::Label;
use crate::core::outcome::Proved;
use crate::core::proof::claim::{Claim, Test};
use crate::core::proof::record::{Contents, Run, Source, TableRecord};
use crate::core::proof::state::{Proof, ProofState};
use crate::dbt;
use crate::results::CheckResult;

/// The clock of whoever ran a query may be a little ahead of ours.
pub(super) const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(2);

pub struct Prove {
    pub paths: Vec<PathBuf>,
    /// These two are about lists of partitions, which say neither.
    pub at: Option<Time>,
    pub complete: bool,
    /// Where dbt ran, or where the partitions were listed.
    pub source: Option<Label>,
}

pub fn prove(workspace: &Workspace<'_>, options: &Prove) -> Result<Proved> {
    let (context, snapshots) = (&workspace.context, workspace.snapshots());
    options.at.map_or(Ok(()), |at| require_past(at, context.now(), "--at"))?;
    let data = AuditData::load(workspace, &Selection::default())?;
    let (inputs, console) = (data.inputs(), context.console);
    console.stage("Reading evidence", None);
    let names = EvidenceNames::new(snapshots.naming, &data.catalog);
    let mut lists = PartitionLists::new(&inputs, &names, console);
    let source_of = |path: &Path| {
        let listed = label_of_folder(&context.folder, path, names.naming.sources);
        options.source.clone().or(listed.filter(|label| names.naming.sources.contains_key(label)))
    };
    if let Some(label) = &options.source
        && !data.catalog.databases.values().any(|it| it.origin.source.as_ref() == Some(label))
    {
        return Err(Error::new(format!("no snapshot is of the source {label}"))
            .next("give the label as `import` had it"));
    }
    let read = inputs::Given::read(context, &options.paths, &source_of, &mut lists)?;
    if !lists.has_pages && (options.at.is_some() || options.complete) {
        console
            .warn("--at and --complete are for lists of partitions; results have their own time and extent");
    }
    let now = context.now();
    let mut records = lists.finish(options.at, now, options.complete)?;
    let mut add = |place: &str, id: TableId, run: Run| {
        let at = if run.at - now <= CLOCK_SKEW { run.at.min(now) } else { run.at };
        require_past(at, now, "the result of").map_err(|error| error.at(place))?;
        records.entry(id).or_default().runs.push(Run {
            at,
            stated_at: (at != run.at).then_some(run.at),
            ..run
        });
        Ok(())
    };
    let mut add_result = |result: CheckResult| {
        add(&result.place, table_of(&result, snapshots.branch_name, &names)?, result.run)
    };
    Error::all(read.results.into_iter().filter_map(|result| add_result(result).err()))?;
    for run in read.dbt_runs {
        let mut manifest = read_manifest(&context.folder, &run.manifest)
            .map_err(|error| error.at(format!("the manifest of {}", run.file)))?;
        let origin = Origin { source: source_of(&run.manifest), ..Origin::default() };
        let in_model = |there: &Name| names.in_model(there, &origin);
        let is_glue = |catalog: &Name, there: &Name| {
            let origin = in_model(there)
                .ok()
                .flatten()
                .and_then(|name| data.catalog.databases.get(&name))
                .map(|it| &it.origin);
            match origin.and_then(|origin| origin.catalog_name()) {
                Some(own) => Name::new(own) == *catalog,
                None => means_glue(catalog, &inputs.model.policy().catalog_names),
            }
        };
        if let Some(notice) = manifest.keep_only_glue(is_glue) {
            console.warn(&format!("{}: {notice}", run.file));
        }
        manifest.map_databases(in_model).map_err(|error| error.at(&run.file))?;
        let found = dbt::test_runs(&run.file, &run.results, &manifest, &data.model)?;
        found.notices.iter().for_each(|notice| console.warn(notice));
        found.runs.into_iter().try_for_each(|(id, test)| add(&run.file, id, test))?;
    }
    let unknown =
        records.extract_if(.., |id, _| !inputs.model.index().has(id) && inputs.catalog.content(id).is_none());
    let unknown = Vec::from_iter(unknown.map(|(id, _)| id));
    if !unknown.is_empty() {
        console.warn(&format!(
            "passed over the results for {}, which neither the model nor the catalog has",
            some_of(&unknown, 10)
        ));
    }
    for (id, record) in &mut records {
        record.runs.sort_unstable();
        record.runs.dedup();
        let claims = inputs.model.read(id)?.map(|it| Claim::all_in(&it.dataset)).unwrap_or_default();
        let claims = BTreeMap::from_iter(claims.iter().map(|claim| (claim.id(), claim)));
        for run in record.runs.iter_mut().filter(|run| run.terms.is_none()) {
            run.terms = claims.get(&run.claim_id).and_then(|claim| claim.statement.terms());
        }
    }
    let known =
        keep_only_new(&data.tables, &mut records, options.at.is_none(), &|message| console.warn(message))?;
    warn_of_idle_runs(&inputs, &records, &|message| console.warn(message))?;
    let mut was_refuted = BTreeSet::new();
    for id in records.keys() {
        let before =
            inputs.load(id)?.proofs.claims.into_iter().filter(|proof| proof.state == ProofState::Refuted);
        was_refuted.extend(before.map(|proof| proof.claim.id()));
    }
    let (branch, mut proved) = (snapshots.evidence()?, Proved::of(&records));
    proved.commit = branch.record(&records, &format!("Evidence: {}", proved.extent()), now)?;
    snapshots
        .repo()?
        .identity_notice()
        .iter()
        .filter(|_| proved.commit.is_some())
        .for_each(|notice| console.warn(notice));
    snapshots.repo()?.offer_maintenance();

    let tables = snapshots.tables();
    let after = Inputs::new(&data.model, &data.catalog, &tables, &data.scope, now);
    for (id, record) in &records {
        let (proofs, tested) =
            (after.load(id)?.proofs, BTreeSet::from_iter(record.runs.iter().map(|run| &run.claim_id)));
        proved.proofs.extend(proofs.claims.into_iter().filter(|proof| tested.contains(&proof.claim.id())));
        proved
            .mismatched
            .extend((record.partitions.is_some() && !proofs.partitions.is_empty()).then(|| id.clone()));
    }
    let is_lifted =
        |proof: &&Proof| proof.state != ProofState::Refuted && was_refuted.contains(&proof.claim.id());
    proved.lifted = proved.proofs.iter().filter(is_lifted).cloned().collect();
    Ok(Proved { branch: branch.name, known, ..proved })
}

/// A result is known by its content, so one that was retracted stays retracted. Returns how many results the
/// branch has already.
fn keep_only_new(
    tables: &Tables<'_>,
    records: &mut BTreeMap<TableId, TableRecord>,
    are_lists_undated: bool,
    warn: &dyn Fn(&str),
) -> Result<usize> {
    let (mut known, mut with_retracted) = (0, Vec::new());
    for (id, record) in records.iter_mut() {
        record.only_new = true;
        let Some(index) = tables.evidence_index()? else { continue };
        let Some([standing, retracted]) = index.records(id)? else { continue };
        known += Contents::of(&standing).remove_from(record);
        let retracted = Contents::of(&retracted);
        let lists = if are_lists_undated { retracted.remove_list_from(record) } else { 0 };
        if lists + retracted.remove_from(record) > 0 {
            with_retracted.push(id.clone());
        }
    }
    records.retain(|_, record| record.times().next().is_some());
    if !with_retracted.is_empty() {
        warn(&format!(
            "passed over results for {} that were retracted; run the checks again, or give a new list of partitions its --at",
            some_of(&with_retracted, 10)
        ));
    }
    Ok(known)
}

/// Fails unless the result is about this environment's own table.
fn table_of(result: &CheckResult, environment: &str, names: &EvidenceNames<'_>) -> Result<TableId> {
    let refuse = |cause: String, next_step: &str| Error::new(cause).at(&result.place).next(next_step);
    let queried = result.table.parse::<TableId>().ok();
    if result.environment != environment && queried.is_some() {
        let cause = format!(
            "it was checked for the catalog branch {}, and this is {environment}",
            result.environment
        );
        return Err(refuse(
            cause,
            "record it with the --env or --catalog-branch that the checks were exported with",
        ));
    }
    let in_glue =
        |id: &TableId| TableId::new(&names.naming.name_in_glue(&id.database, names.catalog), &id.table);
    result.subject.table().filter(|id| queried == Some(in_glue(id))).ok_or_else(|| {
        let cause = format!(
            "it is about {}, and names `{}` as the table that was queried",
            result.subject, result.table
        );
        refuse(cause, "the row is cut off or edited; run the query again as it was exported")
    })
}

/// Such runs are recorded all the same: a proposal may come to make just that claim.
fn warn_of_idle_runs(
    inputs: &Inputs<'_>,
    records: &BTreeMap<TableId, TableRecord>,
    warn: &dyn Fn(&str),
) -> Result<()> {
    let (mut edited, mut unclaimed, mut empty) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for (id, record) in records {
        let claims = inputs.model.read(id)?.map(|it| Claim::all_in(&it.dataset)).unwrap_or_default();
        let ids = BTreeSet::from_iter(claims.iter().map(Claim::id));
        // dbt's `not_null` on one of these is half of the key's proof.
        let keys = claims.iter().filter(|claim| claim.subject.column().is_none());
        let key_fields = BTreeSet::from_iter(keys.flat_map(Claim::fields).map(|field| field.to_string()));
        for run in record.runs.iter().filter(|run| run.source != Source::Partitions) {
            let list = match (ids.contains(&run.claim_id), run.source) {
                (true, _) if run.is_of_no_rows() => &mut empty,
                (true, _) => continue,
                (false, Source::Dbt)
                    if run.test == Test::Required && key_fields.contains(run.subject.as_str()) =>
                {
                    continue;
                }
                (false, Source::Dbt) => &mut unclaimed,
                (false, _) => &mut edited,
            };
            list.insert(format!("`{}` of {}", run.test.attribute(), run.subject));
        }
    }
    let reasons = [
        (edited, "the claim was edited or removed since the check was exported"),
        (unclaimed, "the model does not claim just what dbt tested"),
        (empty, "the query found no rows"),
    ];
    for (claims, why) in reasons.into_iter().filter(|(claims, _)| !claims.is_empty()) {
        warn(&format!(
            "nothing is proved of {} where {why}: {}",
            count(claims.len(), "claim"),
            some_of(&Vec::from_iter(claims), 20)
        ));
    }
    Ok(())
}

/// With no `states`, all claims.
pub fn proofs(workspace: &Workspace<'_>, selection: &Selection, states: &[ProofState]) -> Result<Vec<Proof>> {
    let data = AuditData::load(workspace, selection)?;
    let inputs = &data.inputs();
    let mut ids = inputs.table_ids();
    ids.retain(|id| inputs.model.index().has(id) && !inputs.model.excludes(id));
    let is_wanted = |proof: &Proof| {
        inputs.scope.covers(&proof.claim.subject) && (states.is_empty() || states.contains(&proof.state))
    };
    let of_table =
        |id: &TableId| Ok(Vec::from_iter(inputs.load(id)?.proofs.claims.into_iter().filter(is_wanted)));
    Ok(ids.par_iter().map(of_table).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

//! `export`: the model in another tool's format, in a folder where other files may live too.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use crate::app::load::audit_data::Selection;
use crate::app::load::dbt_manifest::read_manifest;
use crate::app::load::point::Point;
use crate::app::load::workspace::Workspace;
use crate::core::audit::inputs::Inputs;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::TableId;
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::words::did_you_mean;
use crate::core::catalog::Catalog;
use crate::core::lineage::recorded::TraceSource;
use crate::core::model::{Model, ModelSource};
use crate::core::schema::dataset::{Dataset, Kind};
use crate::core::view::export::{
    ExportContents, ExportFile, ExportFormat, ExportOptions, ExportSummary, ExportedTable,
    LARGEST_CODEOWNERS, ListedTable,
};
use crate::dbt;
use crate::files::export_folder::{File, Folder, Plan};
use crate::yaml;

/// So many tables' files are in memory at once.
const BATCH: usize = 512;
/// Of the files that wait to be written, so many bytes are kept. The rest are rendered again.
const KEPT_BYTES: usize = 128 << 20;

pub fn export(
    workspace: &Workspace<'_>,
    selection: &Selection,
    format: &ExportFormat,
    output: &Path,
    except: Option<&Path>,
    options: ExportOptions,
) -> Result<ExportSummary> {
    let (models, snapshots, context) = (workspace.models(), workspace.snapshots(), &workspace.context);
    let console = context.console;
    let folder = Folder::open(&context.folder.join(output), models.work_tree, format.word)?;
    if format.word == "codeowners" {
        check_codeowners(workspace, selection, &context.folder.join(output))?;
    }
    let model = models.load_held(models.existing_at(selection.model.as_ref())?, &selection.scope)?;
    let reads_catalog = format.reads_catalog || format.word == "checks";
    let has_snapshot = reads_catalog && (selection.catalog.is_some() || snapshots.exist()?);
    let at = has_snapshot.then(|| snapshots.catalog_at(selection.catalog.as_ref())).transpose()?;
    let asked = if let Some(Point::Time(time)) = models.settled(selection.catalog.as_ref()).ok().flatten() {
        Some(time)
    } else {
        None
    };
    let now = context.now_or(at.as_ref().and_then(|at| at.time).or(asked));
    let mut tables = snapshots.tables();
    tables.evidence_until = at.as_ref().and_then(|at| at.time);
    let (tables, scope, no_catalog) = (&tables, &Scope::default(), Catalog::default());
    let inputs = Inputs::new(&model, at.as_ref().map_or(&no_catalog, |at| &at.catalog), tables, scope, now);
    let traces = tables.traces()?;
    let inherits = |dataset: &Dataset| {
        dataset.kind == Some(Kind::View)
            || traces.is_written(&dataset.id)
            || model.index().is_derived(&dataset.id)
    };
    let needs_origins = format.names_catalogs
        || !model.policy().sources.is_empty()
        || model.loaded().datasets().any(inherits);
    let origins =
        if needs_origins && snapshots.exist()? { snapshots.branch()?.catalog()? } else { Catalog::default() };
    let newest = Inputs::new(&model, &origins, tables, scope, now);
    let declared = except.map(|path| read_manifest(&context.folder, path)).transpose()?;
    let declared = declared.as_ref().map(dbt::declared_sources).unwrap_or_default();
    let options = ExportOptions {
        declared,
        catalog_branch: snapshots.branch_name.to_owned(),
        environment: snapshots.naming.environment.cloned(),
        has_several_catalogs: !model.policy().sources.is_empty()
            || !origins.databases.values().filter_map(|it| it.origin.place()).all_equal(),
        today: now.date_naive(),
        ..options
    };
    let (mut datasets, mut left_out) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for dataset in selected(model.loaded(), &selection.scope)? {
        match options.declared.why_left_out(&dataset.id) {
            Some(why) => left_out.entry(why).or_default().push(dataset.subject()),
            None => datasets.push(dataset),
        }
    }
    let is_exported = |id: &TableId| datasets.binary_search_by(|dataset| dataset.id.cmp(id)).is_ok();
    let render = |dataset: &Dataset| {
        let mut loaded = inputs.load(&dataset.id)?;
        // Without its sources, a view's or a built table's column would look less sensitive than it is.
        if inherits(dataset) && !reads_catalog {
            loaded.meaning = newest.load(&dataset.id)?.meaning;
        }
        let table = ExportedTable::new(&inputs, &loaded, dataset, &origins, &options, &is_exported);
        let mut omissions = table.faults();
        let files = Vec::from_iter((format.table)(&table, &mut omissions).into_iter().map(file_of));
        console.step();
        Ok::<_, Error>((files, omissions, table.marks(), table.place()))
    };

    // Nothing is written until everything was rendered, and nothing was found in the way.
    console.stage("Comparing files", Some(datasets.len()));
    let mut exported = ExportSummary {
        lacks_snapshot: format.reads_catalog && !has_snapshot,
        left_out,
        ..ExportSummary::default()
    };
    let (mut plan, mut changed, mut listed) = (Plan::default(), Vec::new(), Vec::new());
    let (mut kept, mut bytes) = (Vec::new(), 0);
    for batch in datasets.chunks(BATCH) {
        let rendered: Vec<_> = batch.par_iter().map(|dataset| render(dataset)).collect();
        for (dataset, rendered) in batch.iter().zip(rendered) {
            let (mut files, omissions, marks, place) = rendered?;
            if let Some(place) = place.filter(|_| format.names_catalogs && !files.is_empty()) {
                *exported.places.entry(place).or_default() += 1;
            }
            if options.due {
                exported.due.extend(files.iter().map(|file| (file.path.clone(), dataset.id.clone())));
            }
            files.retain(|file| plan.add(&folder, file));
            exported.written += files.len();
            bytes += files.iter().map(|file| file.text.capacity()).sum::<usize>();
            if bytes <= KEPT_BYTES {
                kept.extend(files);
            } else {
                changed.extend((!files.is_empty()).then_some(*dataset));
            }
            listed.push(ListedTable {
                dataset,
                file: model.index().file(&dataset.id).unwrap_or_default(),
                owner: model.policy().owner_of(Some(dataset), &dataset.subject()),
                marks,
            });
            for omission in omissions {
                exported
                    .omissions
                    .entry((omission.attribute, omission.why))
                    .or_default()
                    .push(omission.subject);
            }
        }
    }
    let version = if format.reads_catalog { models.version_of(&model.files)? } else { Default::default() };
    let contents = ExportContents {
        policy: model.policy(),
        folder: models.folder,
        model: version,
        catalog: at.as_ref().map(|at| at.version.clone()),
        tables: listed,
    };
    let mut indexes = Vec::from_iter((format.indexes)(&contents).into_iter().map(file_of));
    if format.word == "codeowners" && indexes.iter().any(|file| file.text.len() > LARGEST_CODEOWNERS) {
        return Err(Error::new("CODEOWNERS would be larger than 3 MB, and GitHub would ignore it whole")
            .next("keep each team's types in folders of their own, and give every table an owner that has a contact"));
    }
    indexes.retain(|file| plan.add(&folder, file));
    Error::all(std::mem::take(&mut plan.obstacles))?;

    // Until the end the receipt vouches for old and new files alike, so a run that is cut short can be repeated.
    folder.write_receipt(folder.receipt.union(&plan.receipt))?;
    console.stage("Writing files", Some(changed.len()));
    folder.write(&kept)?;
    for batch in changed.chunks(BATCH) {
        let files = batch.par_iter().map(|dataset| render(dataset).map(|(files, ..)| files));
        folder.write(&files.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect::<Vec<_>>())?;
    }
    folder.write(&indexes)?;
    exported.removed = folder.remove_stale(&plan.receipt, &|message| console.warn(message))?;
    folder.write_receipt(plan.receipt.iter())?;
    let written = exported.written + indexes.len();
    Ok(ExportSummary { tables: contents.tables.len(), files: plan.receipt.len(), written, ..exported })
}

/// A part of the file would give tables to the wrong team, and a second file would switch one of the two off.
fn check_codeowners(workspace: &Workspace<'_>, selection: &Selection, output: &Path) -> Result<()> {
    if !selection.scope.is_everything() {
        return Err(Error::new("one CODEOWNERS file covers the whole model").next("leave out the selectors"));
    }
    let models = workspace.models();
    let Some(top) =
        models.work_tree.and_then(|root| root.ancestors().nth(models.folder.matches('/').count()))
    else {
        return Ok(());
    };
    let ours = output.join("CODEOWNERS").canonicalize().ok();
    for path in ["CODEOWNERS", ".github/CODEOWNERS", ".gitlab/CODEOWNERS", "docs/CODEOWNERS"] {
        if top.join(path).canonicalize().is_ok_and(|file| Some(file) != ours) {
            workspace.context.console.warn(&format!("the repository also has {path}, and a git host reads only one such file; append the export to that one"));
        }
    }
    Ok(())
}

/// A table is exported whole, also where a selector names only a field of it.
fn selected<'m>(model: &'m Model, scope: &Scope) -> Result<Vec<&'m Dataset>> {
    let selects = |selector: &Selector, dataset: &Dataset| {
        selector.reaches_table(&dataset.id)
            && (selector.covers(&dataset.subject())
                || dataset.subjects().iter().any(|subject| selector.covers(subject)))
    };
    if let Some(idle) =
        scope.selectors().iter().find(|selector| !model.datasets().any(|dataset| selects(selector, dataset)))
    {
        let names = model.index.ids().flat_map(|id| [id.database.to_string(), id.to_string()]);
        let hint = did_you_mean(&idle.to_string(), names);
        return Err(Error::new(format!("`{idle}` matches nothing in the model")).next(
            hint.as_deref()
                .unwrap_or("only governed tables are exported; `purport adopt` writes their types"),
        ));
    }
    let is_wanted =
        |dataset: &&Dataset| scope.is_everything() || scope.selectors().iter().any(|it| selects(it, dataset));
    let tables: Vec<_> = model.datasets().filter(is_wanted).collect();
    if tables.is_empty() {
        return Err(Error::new("the model has no types to export").next("`purport adopt` writes them"));
    }
    Ok(tables)
}

fn file_of(ExportFile { path, text, yaml }: ExportFile) -> File {
    File { path, text: text + &yaml.map(|data| yaml::Style::default().block(&data, 0)).unwrap_or_default() }
}

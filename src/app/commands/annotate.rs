//! `annotate`: claims from files, and the sheet to hand out.

use std::path::{Path, PathBuf};

use crate::app::claims::{with_lake, write_claims};
use crate::app::load::workspace::Workspace;
use crate::core::annotate::names::{needs_settling, settle_names};
use crate::core::annotate::template::template_rows;
use crate::core::annotate::{OnConflict, plan_annotations};
use crate::core::base::encoding::decode;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::Name;
use crate::core::base::scope::Scope;
use crate::core::base::words::some_of;
use crate::core::model::edit::annotation::Annotations;
use crate::core::model::policy::{Policy, means_glue};
use crate::core::outcome::{ClaimsWritten, TemplateWritten};
use crate::dbt;
use crate::files;
use crate::sheet;
use crate::sheet::{Template, TemplateFormat};

pub fn annotate(
    workspace: &Workspace<'_>,
    paths: &[PathBuf],
    database: Option<&Name>,
    overwrite: bool,
    dry_run: bool,
) -> Result<ClaimsWritten> {
    let (console, mut rows, mut faults) = (workspace.context.console, Vec::new(), Vec::new());
    for path in paths {
        let read = read_annotations(&workspace.context.folder, path, &workspace.policy);
        match read.and_then(|found| with_names_settled(workspace, path, found, database)) {
            Ok(Annotations { list, notices }) => {
                notices.iter().for_each(|notice| console.warn(notice));
                rows.extend(list);
            }
            Err(error) => faults.push(error),
        }
    }
    Error::all(faults)?;
    let scope = Scope::Tables(rows.iter().filter_map(|row| row.subject.table()).collect());
    let on_conflict = if overwrite { OnConflict::Overwrite } else { OnConflict::Keep };
    write_claims(workspace, &scope, dry_run, |lake| plan_annotations(lake, &rows, on_conflict, console))
}

fn with_names_settled(
    workspace: &Workspace<'_>,
    path: &Path,
    mut found: Annotations,
    database: Option<&Name>,
) -> Result<Annotations> {
    if needs_settling(&found.list) {
        let (models, scope) = (workspace.models(), Scope::Tables(Default::default()));
        let model = models.load(models.current()?, &scope)?;
        let taken = Vec::from_iter(with_lake(workspace, &model, &scope, |lake| {
            settle_names(lake, &mut found.list, database)
        })?);
        let notice =
            format!("{}: by their names, its tables are those of {}", path.display(), some_of(&taken, 5));
        found.notices.extend((!taken.is_empty()).then_some(notice));
    }
    Ok(found)
}

/// Tells the kind of file by its content, since names say little after a download or a pipe.
fn read_annotations(folder: &Path, path: &Path, policy: &Policy) -> Result<Annotations> {
    let (name, bytes) = files::read_input(folder, path)?;
    if sheet::is_workbook(&bytes) {
        return sheet::read_workbook(&name, &bytes, policy);
    }
    let (text, _) = decode(bytes).map_err(|error| error.at(&name))?;
    if text.trim_start().starts_with(['{', '[']) {
        let mut manifest = dbt::Manifest::parse(&name, &text)?;
        let notice = manifest.keep_only_glue(|catalog, _| {
            means_glue(catalog, &policy.catalog_names)
                || catalog.to_lower().as_str().starts_with("s3tablescatalog/")
        });
        let mut annotations = dbt::annotations(&name, &manifest);
        annotations.notices.extend(notice.map(|notice| format!("{name}: {notice}")));
        return Ok(annotations);
    }
    sheet::read_csv(&name, &text, policy)
}

pub fn write_template(workspace: &Workspace<'_>, file: &Path, scope: &Scope) -> Result<TemplateWritten> {
    let (format, path) = (TemplateFormat::of(file)?, workspace.context.folder.join(file));
    files::require_free_for_template(&path)?;
    let models = workspace.models();
    let model = models.load_held(models.current()?, scope)?;
    let rows = with_lake(workspace, &model, scope, |lake| {
        lake.inputs.require_matches().and_then(|()| template_rows(lake))
    })?;
    if rows.is_empty() {
        return Err(Error::new("there is no table to list")
            .next("run `purport import` first, or select tables that are not excluded"));
    }
    let Template { bytes, warnings } = sheet::write_template(&rows, format, &workspace.policy.sensitivities)?;
    warnings.iter().for_each(|warning| workspace.context.console.warn(warning));
    files::write_new_output(&path, &bytes)?;
    let tables = rows.chunk_by(|a, b| a.subject.table() == b.subject.table()).count();
    let fields = rows.iter().filter(|row| row.subject.column().is_some()).count();
    Ok(TemplateWritten { file: file.display().to_string(), tables, fields })
}

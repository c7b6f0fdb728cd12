//! Reads export files, each as part of the source that its folder or `--source` names.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::app::context::Context;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, ObjectId};
use crate::core::catalog::observe::Export;
use crate::core::model::policy::Policy;
use crate::core::model::source::{Label, Sources, other_owner};
use crate::files::{self, Input};
use crate::store::Blobs;
use crate::{glue, yaml};

/// Export files, and how much of the catalog they show.
#[derive(Debug, Clone, Default)]
pub struct Exports {
    pub paths: Vec<PathBuf>,
    pub database: Option<Name>,
    pub source: Option<Label>,
    pub partial: bool,
    pub complete: bool,
    /// They are planned tables, and may be a `TableInput`.
    pub is_plan: bool,
}

/// Where the tables of an export go.
pub struct Keeper<'k> {
    pub blobs: &'k Blobs<'k>,
    /// Only for a repair, which needs every member as Glue gave it.
    pub raw: Option<&'k RawTables>,
}

/// By the id of each table's stored form, which tables of two regions may share: its source and its JSON.
pub type RawTables = RefCell<HashMap<ObjectId, Vec<(Option<Label>, String)>>>;

const EXPORTS: files::InputKind = files::InputKind {
    extensions: &["json", "yaml", "jsonl", "ndjson", "yml"],
    if_empty: "run `aws glue get-tables` again and read what it says",
};

/// The label that the nearest folder around a file ends in: one of `sources`, or any account and region.
pub fn label_of_folder(base: &Path, file: &Path, sources: &Sources) -> Option<Label> {
    if file == Path::new("-") {
        return None;
    }
    // The folders above the working one count only if they are the file's own.
    let whole = base.join(file);
    let folders = whole.ancestors().skip(1).take(file.components().count());
    folders.into_iter().find_map(|folder| {
        let listed =
            sources.keys().filter(|label| folder.ends_with(label.0.as_str())).max_by_key(|it| it.0.len());
        listed.cloned().or_else(|| {
            let label = Label::of(folder.parent()?.file_name()?.to_str()?, folder.file_name()?.to_str()?);
            label.account().is_some_and(|account| account.len() == 12).then_some(label)
        })
    })
}

/// One export per snapshot to make, oldest first.
pub fn read_exports(
    context: &Context<'_>,
    policy: &Policy,
    exports: &Exports,
    keeper: &Keeper<'_>,
) -> Result<Vec<Export>> {
    context.console.stage("Reading tables", None);
    let mut by_source: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for path in files::expand_inputs(&context.folder, &exports.paths, &EXPORTS)? {
        let source = match (label_of_folder(&context.folder, &path, &policy.sources), &exports.source) {
            (Some(folder), Some(given)) if folder != *given && policy.sources.contains_key(&folder) => {
                return Err(Error::new(format!(
                    "it is in the folder of the source {folder}, and --source says {given}"
                ))
                .at(path.display())
                .next("leave out --source"));
            }
            (folder, given) => given.clone().or(folder),
        };
        by_source.entry(source).or_default().push(path);
    }
    let (read, faults): (Vec<_>, Vec<_>) = by_source
        .iter()
        .map(|(source, paths)| read_source(context, policy, exports, source.as_ref(), paths, keeper))
        .partition_result();
    Error::all(faults)?;
    let (read, notices): (Vec<_>, Vec<_>) = read.into_iter().unzip();
    notices.iter().flatten().unique().for_each(|notice| context.console.warn(notice));
    let (mut found, present): (Vec<_>, Vec<_>) = read.into_iter().flatten().partition(|it| it.at.is_some());
    if !found.is_empty() && !present.is_empty() {
        return Err(glue::mixed_with_versions());
    }
    found.sort_by_key(|export| export.at);
    found.extend(present.into_iter().reduce(|mut all, one| {
        all.by_source.extend(one.by_source);
        all.crawlers.extend(one.crawlers);
        all
    }));
    if found.is_empty() {
        return Err(
            Error::new("there is no table to record").next("import the export of the source that owns them")
        );
    }
    for export in found.iter_mut().filter(|_| exports.source.is_none()) {
        let labels = export.by_source.keys().chain(export.crawlers.keys()).flatten();
        export.unlisted = labels.filter(|label| !policy.sources.contains_key(*label)).cloned().collect();
    }
    Ok(found)
}

fn read_source(
    context: &Context<'_>,
    policy: &Policy,
    exports: &Exports,
    source: Option<&Label>,
    paths: &[PathBuf],
    keeper: &Keeper<'_>,
) -> Result<(Vec<Export>, Vec<String>)> {
    let since_last_table = Cell::new(0);
    let on_table = || {
        since_last_table.set(0);
        context.console.step();
    };
    with_reader(policy, exports, source, keeper, &on_table, |reader| {
        let read =
            |path: &PathBuf| match files::open_input(&context.folder, path, &EXPORTS, &since_last_table)? {
                (name, Input::Json(text)) => reader.read_json(&name, &text),
                (name, Input::JsonStream(stream)) => reader.stream_json(&name, stream),
                (name, Input::Text(text)) => {
                    yaml::require_bounded(&name, &text).and_then(|()| reader.read_yaml(&name, &text))
                }
            };
        Error::all(paths.iter().map(read).filter_map(Result::err))
    })
}

/// Lets `feed` hand a reader the texts of one source. Returns its exports, and warnings about them.
pub(super) fn with_reader(
    policy: &Policy,
    exports: &Exports,
    source: Option<&Label>,
    keeper: &Keeper<'_>,
    on_table: &dyn Fn(),
    feed: impl FnOnce(&mut glue::ExportReader<'_>) -> Result<()>,
) -> Result<(Vec<Export>, Vec<String>)> {
    let is_of_another_source =
        |id: &str| source.is_some_and(|own| other_owner(&policy.sources, own, id).is_some());
    let keep = |bytes: &[u8]| keeper.blobs.stage(bytes);
    let keep_raw = keeper
        .raw
        .map(|tables| move |id, raw| tables.borrow_mut().entry(id).or_default().push((source.cloned(), raw)));
    let mut reader = glue::ExportReader::new(glue::Options {
        database: exports.database.as_ref(),
        source,
        is_of_another_source: &is_of_another_source,
        partial: exports.partial,
        complete: exports.complete,
        volatile_parameters: &policy.parameters.volatile,
        on_table,
        takes_requests: exports.is_plan,
        keep: &keep,
        keep_raw: keep_raw.as_ref().map(|keep| keep as _),
    });
    feed(&mut reader)?;
    reader.finish()
}

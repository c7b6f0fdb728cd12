//! Reads the files that `prove` is given, whatever their kind.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::partitions::PartitionLists;
use crate::app::context::Context;
use crate::core::base::error::{Error, Result};
use crate::core::model::source::Label;
use crate::files;
use crate::files::{Input, InputKind};
use crate::results;
use crate::results::{CheckResult, Document};

const EVIDENCE: InputKind = InputKind {
    extensions: &["json", "csv", "jsonl", "ndjson", "tsv"],
    if_empty: "a query that failed proves nothing: leave this file out, or run it again",
};
const DBT_RUN: &str = "run_results.json";
const DBT_MANIFEST: &str = "manifest.json";

pub struct DbtRun {
    pub file: String,
    pub results: Value,
    pub manifest: PathBuf,
}

#[derive(Default)]
pub struct Given {
    pub results: Vec<CheckResult>,
    pub dbt_runs: Vec<DbtRun>,
    manifests: BTreeSet<PathBuf>,
}

impl Given {
    /// Partitions go to `lists` as they are read.
    pub fn read(
        context: &Context<'_>,
        paths: &[PathBuf],
        source_of: &dyn Fn(&Path) -> Option<Label>,
        lists: &mut PartitionLists<'_>,
    ) -> Result<Self> {
        // dbt's `target` folder holds much other JSON.
        let dbt_run_in =
            |path: &PathBuf| Some(path.join(DBT_RUN)).filter(|file| context.folder.join(file).is_file());
        let paths = Vec::from_iter(paths.iter().map(|path| dbt_run_in(path).unwrap_or_else(|| path.clone())));
        let (mut inputs, since_last_item) = (Self::default(), Cell::new(0));
        let read = |path: &PathBuf| {
            lists.source = source_of(path);
            lists.saved_at = files::saved_at(&context.folder, path);
            match files::open_input(&context.folder, path, &EVIDENCE, &since_last_item)? {
                (name, Input::Text(text)) => {
                    results::read_csv(&name, &text).map(|rows| inputs.results.extend(rows))
                }
                (name, Input::Json(text)) => inputs.read_json(
                    &name,
                    path,
                    serde_json::Deserializer::from_str(&text),
                    lists,
                    &since_last_item,
                ),
                (name, Input::JsonStream(stream)) => inputs.read_json(
                    &name,
                    path,
                    serde_json::Deserializer::from_reader(stream),
                    lists,
                    &since_last_item,
                ),
            }
        };
        Error::all(
            files::expand_inputs(&context.folder, &paths, &EVIDENCE)?
                .iter()
                .map(read)
                .filter_map(Result::err),
        )?;
        inputs.pair_manifests().map(|()| inputs)
    }

    fn read_json<'de>(
        &mut self,
        name: &str,
        path: &Path,
        mut parser: serde_json::Deserializer<impl serde_json::de::Read<'de>>,
        lists: &mut PartitionLists<'_>,
        since_last_item: &Cell<u64>,
    ) -> Result<()> {
        while let Some(document) = results::read_json(name, &mut parser, &mut |listed| {
            since_last_item.set(0);
            lists.add(listed)
        })? {
            match document {
                Document::Results(rows) => self.results.extend(rows),
                Document::Partitions { has_next_page } => lists.end_page(name, has_next_page),
                Document::DbtRun(results) => self.dbt_runs.push(DbtRun {
                    file: name.to_owned(),
                    results,
                    manifest: path.with_file_name(DBT_MANIFEST),
                }),
                Document::DbtManifest => drop(self.manifests.insert(path.to_owned())),
            }
        }
        Ok(())
    }

    /// A run's manifest is the one beside it, unless just one was named.
    fn pair_manifests(&mut self) -> Result<()> {
        let Some(manifest) = self.manifests.first() else { return Ok(()) };
        match self.dbt_runs.as_mut_slice() {
            [] => Err(Error::new("a manifest says what dbt's tests check, and not what they found").at(manifest.display())
                .next("name the run_results.json of `dbt build` or `dbt test`; `purport annotate` takes claims from a manifest")),
            [only] if self.manifests.len() == 1 => {
                only.manifest.clone_from(manifest);
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

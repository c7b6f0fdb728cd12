//! Writes and reads the batches of `trace` on the evidence branch.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::branch::{EvidenceBranch, bytes_of};
use super::index::EvidenceIndex;
use super::layout::{self, BATCHES, EDGES, FORMAT, FORMAT_FILE, RETRACTED, RUNS, USAGE, file_of};
use super::trace_files::{StoredEdges, StoredRun, StoredUsage};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::base::time::{Age, Time};
use crate::core::lineage::recorded::{JobRun, Traces};
use crate::core::lineage::usage::UsageBatch;

impl EvidenceBranch<'_> {
    /// Returns `None` if there is nothing to record, or the branch has just this batch already. It fails if that batch
    /// was retracted, which it stays.
    pub fn record_traces(
        &self,
        runs: &[JobRun],
        usage: &UsageBatch,
        message: &str,
        now: Time,
    ) -> Result<Option<ObjectId>> {
        let times = runs.iter().map(|run| run.at).chain(usage.days.values().map(|day| day.last));
        let Some(newest) = times.max() else { return Ok(None) };
        let (mut edges, mut names, mut listed) = (BTreeMap::new(), HashMap::new(), Vec::new());
        for run in runs {
            let name = match names.get(&Arc::as_ptr(&run.edges)) {
                Some(name) => String::clone(name),
                None => {
                    let bytes = bytes_of(&StoredEdges::of(&run.edges))?;
                    let name = hex::encode(&Sha256::digest(&bytes)[..10]);
                    edges.insert(file_of(EDGES, &name), bytes);
                    names.entry(Arc::as_ptr(&run.edges)).or_insert(name).clone()
                }
            };
            listed.push(StoredRun { at: run.at, edges: name });
        }
        listed.sort_by(|a, b| (a.at, &a.edges).cmp(&(b.at, &b.edges)));
        let (listed, counts) = (bytes_of(&listed)?, postcard::to_stdvec(&StoredUsage::of(usage)));
        let counts =
            counts.map_err(|error| Error::new(format!("could not write the counts of queries: {error}")))?;
        let batch =
            layout::batch_id(newest, &Sha256::new().chain_update(&listed).chain_update(&counts).finalize());
        let mut files = Vec::from_iter(edges);
        files.extend((!runs.is_empty()).then(|| (file_of(RUNS, &batch), listed)));
        files.extend((!usage.days.is_empty()).then(|| (format!("{USAGE}/{batch}"), counts)));
        files.push((file_of(BATCHES, &batch), bytes_of(&json!({"runs": runs.len()}))?));
        files.push((FORMAT_FILE.to_owned(), bytes_of(&json!({"format": FORMAT}))?));
        let (repo, mut recorded) = (self.repo, None);
        self.update(
            || repo.remote_branch(&self.name),
            "trace",
            now,
            |parent| {
                let tree = parent.map(|id| repo.commit(id)).transpose()?.map(|commit| commit.tree);
                let has = |folder| {
                    tree.map_or(Ok(false), |tree| {
                        Ok::<_, Error>(repo.find(tree, &file_of(folder, &batch))?.is_some())
                    })
                };
                if has(RETRACTED)? {
                    return Err(Error::new("just these inputs were traced before, and retracted")
                        .next("trace a newer run or export"));
                }
                if !has(BATCHES)? {
                    recorded =
                        Some(self.commit(parent, &files, &layout::with_trailer(message, &batch), now)?);
                }
                Ok(recorded.or(parent))
            },
        )?;
        Ok(recorded)
    }
}

impl EvidenceIndex<'_> {
    /// The files of a folder in any head, by their names without an extension.
    fn files_in(&self, folder: &str) -> Result<BTreeMap<String, ObjectId>> {
        let (repo, mut files) = (self.branch.repo, BTreeMap::new());
        for tree in &self.trees {
            for file in repo.tree(repo.find(*tree, folder)?)?.items()? {
                files.insert(file.name.to_string().trim_end_matches(".json").to_owned(), file.id);
            }
        }
        Ok(files)
    }

    fn standing_in(&self, folder: &str) -> Result<Vec<(String, ObjectId)>> {
        Ok(self.files_in(folder)?.into_iter().filter(|(batch, _)| self.batches.contains_key(batch)).collect())
    }

    fn unreadable(&self, folder: &str, name: &str) -> Error {
        Error::new(format!("the file {folder}/{name} on the branch {} cannot be read", self.branch.name))
            .next("revert the commit that edited it, or take it back with `purport retract`")
    }

    /// Without the runs after `until`.
    pub fn traces(&self, until: Option<Time>) -> Result<Traces> {
        let (repo, mut runs) = (self.branch.repo, Vec::new());
        for (batch, file) in self.standing_in(RUNS)? {
            let listed: Vec<StoredRun> =
                serde_json::from_slice(&repo.blob(file)?).map_err(|_| self.unreadable(RUNS, &batch))?;
            runs.extend(listed.into_iter().filter(|run| until.is_none_or(|until| run.at <= until)));
        }
        if runs.is_empty() {
            return Ok(Traces::default());
        }
        // Two runs of one job in one second are put in an order that does not depend on which was traced first.
        runs.sort_by(|a, b| (a.at, &a.edges).cmp(&(b.at, &b.edges)));
        let files = self.files_in(EDGES)?;
        let names = Vec::from_iter(itertools::Itertools::unique(runs.iter().map(|run| run.edges.as_str())));
        let read = |name: &str| {
            let bytes = repo.blob(*files.get(name).ok_or_else(|| self.unreadable(EDGES, name))?)?;
            let edges = serde_json::from_slice(&bytes).ok().and_then(StoredEdges::into_edges);
            edges.map(Arc::new).ok_or_else(|| self.unreadable(EDGES, name))
        };
        let edges: HashMap<_, _> =
            names.into_iter().map(|name| Ok((name, read(name)?))).collect::<Result<_>>()?;
        Ok(runs.iter().map(|run| JobRun { at: run.at, edges: edges[run.edges.as_str()].clone() }).collect())
    }

    /// The batches that may have a query in the last `length` of what is recorded up to `now`, oldest first.
    pub fn usage(&self, now: Time, length: Age) -> Result<Vec<UsageBatch>> {
        let (mut batches, mut until) = (Vec::new(), None::<Time>);
        for (batch, file) in self.standing_in(USAGE)?.into_iter().rev() {
            if until
                .zip(layout::time_of(&batch))
                .is_some_and(|(until, newest)| until - newest > length.length())
            {
                break;
            }
            let stored = postcard::from_bytes(&self.branch.repo.blob(file)?).ok();
            let read =
                stored.and_then(StoredUsage::into_batch).ok_or_else(|| self.unreadable(USAGE, &batch))?;
            until = until
                .max(read.days.values().filter(|day| day.first <= now).map(|day| day.last.min(now)).max());
            batches.push(read);
        }
        batches.reverse();
        Ok(batches)
    }
}

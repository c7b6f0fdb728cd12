//! Adds commits to the evidence branch. The branch moves once, at the end, or not at all.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::layout::{self, BATCHES, FORMAT, FORMAT_FILE, RETRACTED, TABLES, file_of};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::time::Time;
use crate::core::proof::record::TableRecord;
use crate::store::git::{NewCommit, Repo};

#[derive(Clone)]
pub struct EvidenceBranch<'r> {
    pub(super) repo: &'r Repo,
    pub name: String,
}

pub(super) fn bytes_of(value: &impl Serialize) -> Result<Vec<u8>> {
    let text = serde_json::to_string(value)
        .map_err(|error| Error::new(format!("could not write evidence: {error}")))?;
    Ok((text + "\n").into_bytes())
}

impl<'r> EvidenceBranch<'r> {
    pub fn beside(repo: &'r Repo, catalog_branch: &str) -> Self {
        Self { repo, name: format!("evidence/{catalog_branch}") }
    }

    /// Fails unless this version can read them.
    fn heads_with(&self, remote: Option<ObjectId>) -> Result<Vec<ObjectId>> {
        let heads = self.repo.heads(self.repo.local_branch(&self.name)?, remote)?;
        heads.iter().try_for_each(|head| self.require_readable(*head)).map(|()| heads)
    }

    pub(super) fn heads(&self) -> Result<Vec<ObjectId>> {
        self.heads_with(self.repo.remote_branch(&self.name)?)
    }

    pub fn require_readable(&self, head: ObjectId) -> Result<()> {
        let file = self
            .repo
            .find(self.repo.commit(head)?.tree, FORMAT_FILE)?
            .map(|id| self.repo.blob(id))
            .transpose()?;
        let stored: Option<Value> = file.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        match stored.and_then(|it| it["format"].as_u64()) {
            Some(FORMAT) => Ok(()),
            Some(newer) if newer > FORMAT => Err(Error::new(format!(
                "the branch {} holds evidence in format {newer}, newer than this purport, which reads format {FORMAT}", self.name
            )).next("upgrade purport")),
            _ => Err(Error::new(format!("the branch {} has no {FORMAT_FILE} of ours", self.name))
                .next("if the branch is someone else's, rename it; if a commit damaged that file, revert it")),
        }
    }

    /// Merges `remote` into the branch, lets `extend` add a commit, and returns where the branch then stands.
    pub(super) fn update(
        &self,
        remote: impl FnOnce() -> Result<Option<ObjectId>>,
        why: &str,
        now: Time,
        extend: impl FnOnce(Option<ObjectId>) -> Result<Option<ObjectId>>,
    ) -> Result<Option<ObjectId>> {
        let repo = self.repo;
        repo.require_movable(&self.name)?;
        let mut lock = repo.lock()?;
        let (local, heads) = (repo.local_branch(&self.name)?, self.heads_with(remote()?)?);
        let mut head = heads.first().copied();
        if let [own, theirs] = heads[..] {
            repo.require_no_unshared_rewrite(&self.name, own, theirs)?;
            // The remote's line comes first, so that it stays the first-parent line for everyone.
            let (parents, message) = (&[theirs, own], "Merge the evidence of two clones\n");
            let tree = repo
                .merge_files(*parents, &|_| true)?
                .map_or_else(|| Ok(repo.commit(own)?.tree), Ok::<_, Error>)?;
            head = Some(repo.write_commit(&NewCommit {
                tree,
                parents,
                message,
                authored: now,
                committed: now,
            })?);
        }
        let head = extend(head)?;
        if let Some(head) = head.filter(|head| Some(*head) != local) {
            lock.move_branch(&self.name, local, head, why, now)?;
        }
        Ok(head)
    }

    pub(super) fn commit(
        &self,
        parent: Option<ObjectId>,
        files: &[(String, Vec<u8>)],
        message: &str,
        now: Time,
    ) -> Result<ObjectId> {
        let before = parent.map(|id| self.repo.commit(id)).transpose()?.map(|commit| commit.tree);
        let files = Vec::from_iter(files.iter().map(|(path, bytes)| (path.clone(), Some(bytes.as_slice()))));
        let (tree, parents) = (self.repo.write_tree_with(before, &files)?, parent.as_slice());
        self.repo.write_commit(&NewCommit { tree, parents, message, authored: now, committed: now })
    }

    pub fn merge(&self, remote: Option<ObjectId>, now: Time) -> Result<Option<ObjectId>> {
        self.update(|| Ok(remote), "sync", now, Ok)
    }

    /// Returns `None` if there are no records.
    pub fn record(
        &self,
        records: &BTreeMap<TableId, TableRecord>,
        message: &str,
        now: Time,
    ) -> Result<Option<ObjectId>> {
        let Some(newest) = records.values().flat_map(TableRecord::times).max() else { return Ok(None) };
        let folder = |id| format!("{TABLES}/{}", layout::table_folder(id));
        let mut files = records
            .iter()
            .map(|(id, record)| Ok((folder(id), bytes_of(record)?)))
            .collect::<Result<Vec<_>>>()?;
        files.push((BATCHES.to_owned(), bytes_of(&json!({"tables": records.len()}))?));
        self.update(
            || self.repo.remote_branch(&self.name),
            "prove",
            now,
            |parent| {
                let mut hash = Sha256::new();
                files.iter().for_each(|(folder, bytes)| hash.update([folder.as_bytes(), bytes].concat()));
                let batch = layout::batch_id(newest, &hash.finalize());
                files.iter_mut().for_each(|(path, _)| *path = file_of(path, &batch));
                files.push((FORMAT_FILE.to_owned(), bytes_of(&json!({"format": FORMAT}))?));
                self.commit(parent, &files, &layout::with_trailer(message, &batch), now).map(Some)
            },
        )
    }

    /// Whether `commit` is on an evidence branch.
    pub fn is_evidence_commit(&self, commit: ObjectId) -> Result<bool> {
        let tree = self.repo.commit(commit)?.tree;
        Ok(self.repo.find(tree, FORMAT_FILE)?.is_some() && self.repo.find(tree, BATCHES)?.is_some())
    }

    /// Returns the time of the newest record that `commit` added.
    pub fn retract(&self, commit: ObjectId, reason: &str, now: Time) -> Result<Time> {
        let (repo, short, message) = (self.repo, commit.short(), self.repo.commit(commit)?.message);
        let not_evidence = || {
            Error::new(format!("the commit {short} records no evidence on the branch {}", self.name))
                .next("`purport proofs` shows the commit behind each claim's state")
        };
        let batch = layout::batch_of_message(&message).ok_or_else(not_evidence)?;
        self.update(
            || repo.remote_branch(&self.name),
            "retract",
            now,
            |parent| {
                let (tree, mark) =
                    (repo.commit(parent.ok_or_else(not_evidence)?)?.tree, file_of(RETRACTED, batch));
                repo.find(tree, &file_of(BATCHES, batch))?.ok_or_else(not_evidence)?;
                if repo.find(tree, &mark)?.is_some() {
                    return Err(Error::new(format!("the evidence {short} is retracted already"))
                        .next("to prove its claims after all, run their checks again"));
                }
                let files = [(mark, bytes_of(&json!({"reason": reason}))?)];
                self.commit(parent, &files, &format!("Retract the evidence {short}\n\n{reason}\n"), now)
                    .map(Some)
            },
        )?;
        layout::time_of(batch).ok_or_else(not_evidence)
    }
}

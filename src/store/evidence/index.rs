//! Reads the evidence branch. A local and a remote branch that have diverged are read as one.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::branch::EvidenceBranch;
use super::layout::{self, BATCHES, RETRACTED, TABLES};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::time::Time;
use crate::core::proof::record::{Contents, Run, TableEvidence, TableRecord};
use crate::store::git::Repo;

pub struct EvidenceIndex<'r> {
    pub(super) branch: EvidenceBranch<'r>,
    /// The top tree of each head.
    pub(super) trees: Vec<ObjectId>,
    /// Each table's folder, in each head that has it.
    folders: HashMap<String, Vec<ObjectId>>,
    /// Those that are not retracted, each with its commit. A shallow clone lacks the older commits.
    pub(super) batches: BTreeMap<String, Option<ObjectId>>,
    /// Each with the file that gives the reason.
    retracted: BTreeMap<String, ObjectId>,
}

fn batches_in(repo: &Repo, folder: Option<ObjectId>) -> Result<Vec<(String, ObjectId)>> {
    Ok(repo
        .tree(folder)?
        .items()?
        .filter_map(|file| Some((layout::batch_of_file(file.name)?.to_owned(), file.id)))
        .collect())
}

impl<'r> EvidenceIndex<'r> {
    pub fn read(branch: EvidenceBranch<'r>) -> Result<Self> {
        let (repo, heads) = (branch.repo, branch.heads()?);
        let mut index = Self {
            branch,
            trees: Vec::new(),
            folders: HashMap::new(),
            batches: BTreeMap::new(),
            retracted: BTreeMap::new(),
        };
        for head in &heads {
            let tree = repo.commit(*head)?.tree;
            index.trees.push(tree);
            index.batches.extend(
                batches_in(repo, repo.find(tree, BATCHES)?)?.into_iter().map(|(batch, _)| (batch, None)),
            );
            index.retracted.extend(batches_in(repo, repo.find(tree, RETRACTED)?)?);
            for database in repo.tree(repo.find(tree, TABLES)?)?.items()?.filter(|item| item.mode.is_tree()) {
                for table in repo.tree(Some(database.id))?.items()?.filter(|item| item.mode.is_tree()) {
                    index
                        .folders
                        .entry(format!("{}/{}", database.name, table.name))
                        .or_default()
                        .push(table.id);
                }
            }
        }
        index.batches.retain(|batch, _| !index.retracted.contains_key(batch));
        for commit in repo.ancestors(&heads)? {
            if let Some(known) =
                layout::batch_of_message(&commit.message).and_then(|batch| index.batches.get_mut(batch))
            {
                *known = Some(commit.id);
            }
        }
        Ok(index)
    }

    /// The time of each batch's newest record, and its commit, oldest first.
    pub fn batches(&self) -> impl Iterator<Item = (Time, Option<ObjectId>)> {
        self.batches.iter().filter_map(|(batch, commit)| Some((layout::time_of(batch)?, *commit)))
    }

    /// The time of each retracted batch's newest record, and the reason, oldest first.
    pub fn retractions(&self) -> Result<Vec<(Time, String)>> {
        let mut found = Vec::new();
        for (batch, file) in &self.retracted {
            let mark: Value = serde_json::from_slice(&self.branch.repo.blob(*file)?).unwrap_or_default();
            found.extend(
                layout::time_of(batch).map(|at| (at, mark["reason"].as_str().unwrap_or_default().to_owned())),
            );
        }
        Ok(found)
    }

    pub fn has(&self, id: &TableId) -> bool {
        !self.folders.is_empty() && self.folders.contains_key(&layout::table_folder(id))
    }

    /// The table's records that stand, and those that are retracted. `None` if it has neither.
    pub fn records(&self, id: &TableId) -> Result<Option<[Vec<TableRecord>; 2]>> {
        let folders =
            (!self.folders.is_empty()).then(|| self.folders.get(&layout::table_folder(id))).flatten();
        let (Some(folders), repo) = (folders, self.branch.repo) else { return Ok(None) };
        let mut files = BTreeMap::new();
        for folder in folders {
            files.extend(batches_in(repo, Some(*folder))?);
        }
        let (mut standing, mut retracted) = (Vec::new(), Vec::new());
        for (batch, file) in files {
            let read = serde_json::from_slice(&repo.blob(file)?).map(|mut record: TableRecord| {
                record.runs.iter_mut().for_each(Run::hide_values);
                record
            });
            if let Some(commit) = self.batches.get(&batch) {
                let mut record = read.map_err(|error| {
                    Error::new(format!(
                        "the evidence {batch} about {id} on the branch {} cannot be read: {error}",
                        self.branch.name
                    ))
                    .next("revert the commit that edited it, or take it back with `purport retract`")
                })?;
                record.runs.iter_mut().for_each(|run| run.commit = *commit);
                standing.push(record);
            } else if self.retracted.contains_key(&batch) {
                // Retracting is the way out for a record that cannot be read.
                retracted.extend(read.ok());
            }
        }
        // Another clone may have recorded the same result before it heard of the retraction.
        let taken_back = Contents::of(retracted.iter().filter(|record| record.only_new));
        for record in &mut standing {
            taken_back.remove_from(record);
        }
        Ok(Some([standing, retracted]))
    }

    /// Without what is dated after `until`.
    pub fn of_table(&self, id: &TableId, until: Option<Time>) -> Result<Option<TableEvidence>> {
        let Some([mut records, _]) = self.records(id)? else { return Ok(None) };
        let is_later = |at: Time| until.is_some_and(|until| at > until);
        for record in &mut records {
            record.runs.retain(|run| !is_later(run.at));
            record.partitions.take_if(|survey| is_later(survey.at));
        }
        Ok(Some(records.into_iter().collect()))
    }
}

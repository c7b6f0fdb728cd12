//! What a proposal's branch holds already.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::app::load::model_pair::ModelPair;
use crate::app::load::models::Models;
use crate::app::load::snapshots::Snapshots;
use crate::core::base::encoding::decode;
use crate::core::base::error::ErrorKind;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::proposal::{BranchChanges, FILES_TRAILER, TRAILER, digest_of_files};
use crate::store::{Commit, DEEPEN, Repo};
use crate::yaml;

/// Where the next commit goes.
pub struct Start {
    /// The commit whose model is edited.
    pub from: ObjectId,
    pub parents: Vec<ObjectId>,
    /// Where an open proposal left the governed branch.
    pub fork: Option<ObjectId>,
}

pub fn start(models: &Models<'_>, branch: &str, governed: ObjectId) -> Result<Start> {
    let repo = models.repo()?;
    let tip = match repo.newest_of(branch)? {
        Some(tip) if !repo.is_ancestor(tip, governed)? => tip,
        _ => return Ok(Start { from: governed, parents: vec![governed], fork: None }),
    };
    let fork = repo.merge_base(tip, governed)?.ok_or_else(|| {
        Error::new(format!(
            "the branch {branch} shares no history with {} in this clone",
            models.policy.governed_branch
        ))
        .next(if repo.is_shallow() { DEEPEN } else { "name another branch" })
    })?;
    Ok(match was_squashed(repo, fork, tip, governed)? {
        true => Start { from: governed, parents: vec![governed, tip], fork: None },
        false => Start { from: tip, parents: vec![tip], fork: Some(fork) },
    })
}

/// After a squash merge, a commit of the governed branch has the proposal's changes without its commits,
/// so merging the proposal into that commit would change nothing.
fn was_squashed(repo: &Repo, fork: ObjectId, tip: ObjectId, governed: ObjectId) -> Result<bool> {
    let (fork_tree, tip_tree) = (repo.commit(fork)?.tree, repo.commit(tip)?.tree);
    let proposed: BTreeMap<_, _> =
        repo.changed_files(Some(fork_tree), Some(tip_tree), &|_| true)?.into_iter().collect();
    // The proposed files whose changes the governed branch lacks, from commit to commit.
    let (mut lacking, mut earlier_tree): (BTreeSet<_>, _) = (proposed.keys().collect(), fork_tree);
    for commit in commits_since(repo, fork, governed)?.iter().rev() {
        for (path, file) in repo.changed_files(Some(earlier_tree), Some(commit.tree), &|_| true)? {
            let Some((path, wanted)) = proposed.get_key_value(&path) else { continue };
            if file == *wanted
                || holds_change(
                    repo,
                    path,
                    [repo.find(fork_tree, path)?, file.map(|it| it.id), wanted.map(|it| it.id)],
                )?
            {
                lacking.remove(path);
            } else {
                lacking.insert(path);
            }
        }
        if lacking.is_empty() {
            return Ok(true);
        }
        earlier_tree = commit.tree;
    }
    Ok(false)
}

/// `versions` are a file at the fork, on the governed branch and in the proposal.
fn holds_change(repo: &Repo, path: &str, versions: [Option<ObjectId>; 3]) -> Result<bool> {
    let mut texts = Vec::new();
    for version in versions {
        let bytes = version.map(|id| repo.blob(id)).transpose()?.unwrap_or_default();
        let Ok((text, _)) = decode(bytes) else { return Ok(false) };
        texts.push(text);
    }
    // What cannot be merged, such as a file that is no type, does not show that it holds the change.
    let merged = yaml::merge(path, [&texts[0], &texts[1], &texts[2]], 7);
    Ok(merged.is_ok_and(|merged| merged.conflicts.is_empty() && merged.text == texts[1]))
}

/// The first parents of `tip` that `fork` does not contain, newest first.
fn commits_since(repo: &Repo, fork: ObjectId, tip: ObjectId) -> Result<Vec<Commit>> {
    let older: HashSet<_> = repo.ancestors(&[fork])?.iter().map(|commit| commit.id).collect();
    repo.first_parents(tip)
        .take_while(|commit| !commit.as_ref().is_ok_and(|it| older.contains(&it.id)))
        .collect()
}

fn files_digest(models: &Models<'_>, commit: &Commit) -> Result<String> {
    let changed = models.files_changed(commit.parents.first().copied(), Some(commit.id))?;
    Ok(digest_of_files(changed.into_iter().map(|(path, file)| (path.to_string(), file.map(|file| file.id)))))
}

/// What earlier runs, and what people, have changed on the branch.
pub fn changes_on_branch(
    models: &Models<'_>,
    snapshots: &Snapshots<'_>,
    start: &Start,
) -> Result<BranchChanges> {
    let (repo, mut earlier) = (models.repo()?, BranchChanges::default());
    let Some(fork) = start.fork else { return Ok(earlier) };
    for commit in commits_since(repo, fork, start.from)? {
        if is_for_another_model(models, &commit)? {
            continue;
        }
        let trailer = |key| commit.message.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
        let snapshot = trailer(TRAILER).and_then(ObjectId::from_hex);
        let is_own = snapshot.is_some() && trailer(FILES_TRAILER) == Some(&files_digest(models, &commit)?);
        // A snapshot that this clone lacks cannot say what the person saw.
        if let Some(id) = snapshot.filter(|_| !is_own)
            && repo.resolve(&id.to_string())?.is_some()
            && !snapshots.branch()?.is_retracted(id)?
        {
            earlier.amended.push(snapshots.branch()?.catalog_in(id)?);
        }
        // A person's merge brings in the governed branch's work, which is nobody's edit here.
        if commit.parents.len() == 1 || is_own {
            let (before, after) =
                (models.in_commit(commit.parents.first().copied())?, models.in_commit(Some(commit.id))?);
            // A commit that does not parse was mended by a later one, or the tip would not have loaded.
            let pair = match ModelPair::load(models, before, after) {
                Err(error) if error.is(ErrorKind::BrokenModel) => continue,
                pair => pair?,
            };
            earlier.add(is_own, &pair.ids, pair.changes());
        }
    }
    Ok(earlier)
}

/// A repository can hold several models whose jobs propose to one branch.
fn is_for_another_model(models: &Models<'_>, commit: &Commit) -> Result<bool> {
    let Some(parent) = commit.parents.first() else { return Ok(false) };
    let is_empty = models.repo()?.commit(*parent)?.tree == commit.tree;
    Ok(!is_empty && models.files_changed(Some(*parent), Some(commit.id))?.is_empty())
}

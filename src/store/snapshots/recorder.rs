//! Adds commits to the catalog branch. The branch moves once, at the end, or not at all.

use itertools::Itertools;

use super::blobs::Blobs;
use super::branch::{CatalogBranch, State};
use super::hand_edits::{CLONES_MERGE, LATE_MERGE, RETRACTION, how_to_retract, is_by_purport};
use super::layout::{TreeWriter, is_catalog_file};
use super::manifest::{Manifest, Retraction};
use super::partial_import::PartialImport;
use super::timeline::{DEEPEN, Snapshot, Timeline};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::base::time::{Time, rfc3339};
use crate::core::catalog::updates::Updates;
use crate::core::catalog::{Catalog, Stamp};
use crate::store::git::{Batch, NewCommit, Repo, WriteLock};

pub struct Recorder<'r> {
    lock: WriteLock<'r>,
    branch: CatalogBranch<'r>,
    /// The state after the last commit that this recorder wrote.
    state: State,
    head: Option<ObjectId>,
    /// The tip that late snapshots have yet to be merged into.
    before_late: Option<ObjectId>,
    timeline: Option<Timeline<'r>>,
    /// The catalog before the last late snapshot, and that snapshot's time. The next one goes on from there.
    last_late: Option<(Time, Catalog)>,
    trees: TreeWriter,
    now: Time,
}

impl<'r> Recorder<'r> {
    /// Reads the branch and the clock only after taking the lock, so that concurrent imports stay in order.
    pub fn begin(
        repo: &'r Repo,
        open: impl FnOnce() -> Result<CatalogBranch<'r>>,
        clock: impl FnOnce() -> Time,
    ) -> Result<Self> {
        let lock = repo.lock()?;
        let branch = open()?;
        if let [local, remote] = branch.heads[..] {
            repo.require_no_unshared_rewrite(&branch.name, local, remote)?;
        }
        let (state, head, heads) = (branch.state()?, branch.tip(), branch.heads.clone());
        let mut recorder = Self {
            lock,
            branch,
            state,
            head,
            before_late: None,
            timeline: None,
            last_late: None,
            trees: TreeWriter::default(),
            now: clock(),
        };
        if let [local, remote] = heads[..] {
            // The remote's line comes first, so that it stays the first-parent line for everyone.
            recorder.commit_state(&[remote, local], CLONES_MERGE)?;
        }
        Ok(recorder)
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn is_first(&self) -> bool {
        self.head.is_none()
    }

    pub fn catalog(&self) -> &Catalog {
        &self.state.catalog
    }

    pub fn stamp(&self, at: Time) -> Stamp {
        Stamp { at, order: self.now.timestamp_millis().max(self.state.order.saturating_add(1)), commit: None }
    }

    /// Whether the branch already has a snapshot that was observed after `stamp`.
    pub fn is_late(&self, stamp: Stamp) -> bool {
        self.state.catalog.newest() > Some(stamp)
    }

    /// The catalog as it was just before `stamp`.
    pub fn catalog_before(&mut self, stamp: Stamp) -> Result<Catalog> {
        if !self.is_late(stamp) {
            return Ok(self.state.catalog.clone());
        }
        let timeline = match self.timeline.take() {
            Some(timeline) => timeline,
            None => self.branch.timeline_of(self.head.as_slice(), &self.state.retracted)?,
        };
        let timeline = self.timeline.insert(timeline);
        let mut then = match self.last_late.take().filter(|(at, _)| *at <= stamp.at) {
            Some((at, earlier)) => timeline.advance(earlier, at, stamp.at)?,
            None => timeline.catalog_at(Some(stamp.at))?,
        };
        self.last_late = Some((stamp.at, then.clone()));
        // A shallow clone may not reach back that far. A database that no later snapshot saw is unchanged,
        // so its present state can stand in.
        let mut unchanged = Catalog { databases: self.state.catalog.databases.clone(), ..Catalog::default() };
        unchanged.databases.retain(|_, database| database.newest() < Some(stamp));
        then.absorb(unchanged);
        Ok(then)
    }

    pub fn branch(&self) -> &CatalogBranch<'r> {
        &self.branch
    }

    /// Newest first, without the retracted ones.
    pub fn snapshots_before(&self, stamp: Stamp) -> Result<Vec<ObjectId>> {
        let timeline = self.branch.timeline_of(self.head.as_slice(), &self.state.retracted)?;
        Ok(timeline.snapshots().iter().rev().filter(|it| it.stamp < stamp).map(|it| it.commit).collect())
    }

    /// Commits `observation`; `after` is `catalog_before` with the observation absorbed.
    pub fn record(
        &mut self,
        stamp: Stamp,
        mut observation: Catalog,
        updates: Updates,
        after: &Catalog,
        blobs: &Blobs<'_>,
        message: &str,
    ) -> Result<ObjectId> {
        if self.is_late(stamp) {
            self.before_late = self.before_late.or(self.head);
        } else {
            self.merge_late()?;
        }
        let repo = self.branch.repo;
        let read = |id| blobs.read(id);
        let mut batch = Batch::new(repo);
        // Unchanged tables are added too. The batch skips those that git has, and so restores any that it lost.
        for (id, content) in observation.tables() {
            if blobs.is_staged(content) {
                batch.hashed_blob(content, &read);
            } else if self.state.catalog.content(&id) != Some(content) {
                return Err(Error::new(format!("the table {id} was not read")));
            }
        }
        self.state.order = stamp.order;
        let mut manifest =
            Manifest::new(after, Some((stamp, &observation)), stamp.order, &self.state.retracted);
        manifest.updates = updates;
        let tree = self.write_tree(batch, after, &manifest, &Vec::from_iter(self.head))?;
        let summary = self
            .head
            .and_then(|parent| PartialImport::trailer(tree, parent, &manifest, after))
            .unwrap_or_default();
        let id = self.commit(tree, &Vec::from_iter(self.head), &format!("{message}{summary}"), stamp.at)?;
        if let Some((timeline, (stamp, outline))) = self.timeline.as_mut().zip(manifest.observation(id)) {
            timeline.insert(Snapshot::new(&repo.commit(id)?, stamp, outline, false));
        }
        observation.committed_as(id);
        self.state.catalog.absorb(observation);
        Ok(id)
    }

    /// Returns when the snapshot observed the catalog.
    pub fn retract(&mut self, snapshot: ObjectId, reason: &str) -> Result<Time> {
        let (repo, name) = (self.branch.repo, snapshot.short());
        let timeline = self.branch.timeline_of(self.head.as_slice(), &self.state.retracted)?;
        if timeline.retractions.get(snapshot).is_some() {
            return Err(Error::new(format!("the snapshot {name} is retracted already"))
                .next("to restore it, import its export again with --at"));
        }
        if timeline.is_cut() {
            return Err(
                Error::new("a retraction needs the whole history, and this clone is shallow").next(DEEPEN)
            );
        }
        let Some(found) = timeline.snapshots().iter().rfind(|found| found.commit == snapshot) else {
            let cause = format!("the commit {name} is not a snapshot on the branch {}", self.branch.name);
            return Err(Error::new(cause).next(hint_for_other_commit(repo, &timeline, snapshot)?));
        };
        if let Some(database) = timeline.squashed_under(found) {
            return Err(Error::new(format!(
                "the commit {name} squashes several snapshots of {database}, so the last cannot be taken out"
            ))
            .next(format!("import {database} again, whole")));
        }
        let at = found.stamp.at;
        self.state.retracted.push(Retraction {
            snapshot,
            reason: reason.to_owned(),
            observed: Some(found.stamp.into()),
        });
        self.state.catalog =
            self.branch.timeline_of(self.head.as_slice(), &self.state.retracted)?.catalog_at(None)?;
        self.commit_state(
            Vec::from_iter(self.head).as_slice(),
            &format!("{RETRACTION}{name}\n\n{reason}\n"),
        )?;
        Ok(at)
    }

    fn merge_late(&mut self) -> Result<()> {
        match self.before_late.take().zip(self.head) {
            Some((tip, late)) => self.commit_state(&[tip, late], LATE_MERGE),
            None => Ok(()),
        }
    }

    /// Writes a merge or a retraction: a commit with the present catalog and no observation.
    fn commit_state(&mut self, parents: &[ObjectId], message: &str) -> Result<()> {
        let catalog = self.state.catalog.clone();
        let manifest = Manifest::new(&catalog, None, self.state.order, &self.state.retracted);
        let tree = self.write_tree(Batch::new(self.branch.repo), &catalog, &manifest, parents)?;
        self.commit(tree, parents, message, self.now).map(drop)
    }

    fn write_tree(
        &mut self,
        mut batch: Batch<'_>,
        catalog: &Catalog,
        manifest: &Manifest,
        parents: &[ObjectId],
    ) -> Result<ObjectId> {
        let repo = self.branch.repo;
        let previous = match *parents {
            [first, second] => repo.merge_files([first, second], &|path| !is_catalog_file(path))?,
            [parent] => Some(repo.commit(parent)?.tree),
            _ => None,
        };
        let tree = self.trees.write(repo, &mut batch, catalog, manifest, previous)?;
        batch.write().map(|()| tree)
    }

    fn commit(
        &mut self,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &str,
        authored: Time,
    ) -> Result<ObjectId> {
        let id = self.branch.repo.write_commit(&NewCommit {
            tree,
            parents,
            message,
            authored,
            committed: self.now,
        })?;
        Ok(*self.head.insert(id))
    }

    /// Moves the branch, and returns where it stands.
    pub fn finish(mut self, why: &str) -> Result<Option<ObjectId>> {
        self.merge_late()?;
        if let Some(head) = self.head.filter(|head| Some(*head) != self.branch.local) {
            self.lock.move_branch(&self.branch.name, self.branch.local, head, why, self.now)?;
        }
        Ok(self.head)
    }
}

/// The next step for a user who tried to retract `commit`, which is not a snapshot.
fn hint_for_other_commit(repo: &Repo, timeline: &Timeline<'_>, commit: ObjectId) -> Result<String> {
    let (commit, mut newest_of_each_parent) = (repo.commit(commit)?, Vec::new());
    for parent in &commit.parents {
        // By arrival, since a late snapshot is older than those that were imported before it.
        for snapshot in timeline.snapshots().iter().sorted_by_key(|it| it.stamp.order).rev() {
            if repo.is_ancestor(snapshot.commit, *parent)? {
                newest_of_each_parent.push(snapshot);
                break;
            }
        }
    }
    let named =
        |snapshot: &Snapshot| format!("{} of {}", snapshot.commit.short(), rfc3339(snapshot.stamp.at));
    Ok(match newest_of_each_parent[..] {
        [first, merged] => format!(
            "it is a merge, which observes nothing; it joined the snapshot {} to {}",
            named(merged),
            named(first)
        ),
        [last] if !is_by_purport(&commit) => {
            format!("it was made by hand, and observes nothing; {}", how_to_retract(last.commit))
        }
        _ => "`purport history` lists the snapshots".to_owned(),
    })
}

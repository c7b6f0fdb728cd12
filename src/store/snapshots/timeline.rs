//! Snapshots in the order of their observations, which is not the order of the commit graph.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::layout::TableLister;
use super::manifest;
use super::manifest::{Manifest, Observed, Retraction};
use super::manifest_reader::ManifestReader;
use super::partial_import::PartialImport;
use super::retractions::Retractions;
use super::squashed::SquashedSnapshots;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, ObjectId};
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::catalog::{Catalog, Stamp};
use crate::core::estate::naming::Naming;
use crate::core::history::{Caveat, Window};
use crate::core::proof::record::TableVersion;
use crate::store::git::{Commit, Repo};

pub const DEEPEN: &str = "fetch the rest with `git fetch --unshallow`";

pub struct Snapshot {
    pub commit: ObjectId,
    pub stamp: Stamp,
    pub author: String,
    /// The oldest commit of a shallow clone, which stands for all that came before it.
    pub is_boundary: bool,
    tree: ObjectId,
    /// What it observed, without the tables: `TableLister::fill` adds them.
    outline: Catalog,
}

impl Snapshot {
    pub(super) fn new(commit: &Commit, stamp: Stamp, outline: Catalog, is_boundary: bool) -> Self {
        Self {
            commit: commit.id,
            stamp,
            author: commit.author.clone(),
            is_boundary,
            tree: commit.tree,
            outline,
        }
    }

    fn boundary(commit: &Commit, catalog: Catalog) -> Option<Self> {
        Some(Self::new(commit, catalog.newest()?, catalog, true))
    }
}

/// How many snapshots to list at once. The larger the catalog, the fewer, to bound memory.
fn read_ahead_count(catalog: &Catalog) -> usize {
    const TABLES_AT_ONCE: usize = 400_000;
    const MOST_SNAPSHOTS: usize = 32;
    let tables: usize = catalog.databases.values().map(|database| database.tables.len()).sum();
    (TABLES_AT_ONCE / tables.max(1)).clamp(1, MOST_SNAPSHOTS)
}

/// A `git revert` brings back an earlier snapshot's manifest, and observes nothing.
fn without_reverts(repo: &Repo, mut snapshots: Vec<Snapshot>) -> Result<Vec<Snapshot>> {
    let alike = snapshots.iter().map(|it| (Observed::from(it.stamp), it.commit)).into_group_map();
    let mut reverts = HashSet::new();
    for (earlier, later) in alike.values().flat_map(|ids| ids.iter().cartesian_product(ids)) {
        if earlier != later && !reverts.contains(later) && repo.is_ancestor(*earlier, *later)? {
            reverts.insert(*later);
        }
    }
    snapshots.retain(|snapshot| !reverts.contains(&snapshot.commit));
    Ok(snapshots)
}

pub struct Timeline<'r> {
    repo: &'r Repo,
    /// Oldest first, without the retracted ones.
    snapshots: Vec<Snapshot>,
    /// The oldest commit of this shallow clone includes a snapshot that was retracted later. Taking it out
    /// would need the commits before it.
    boundary_holds_retracted: bool,
    /// Oldest first.
    retracted: Vec<Snapshot>,
    /// From every commit, so that none is undone by a hand edit.
    pub(super) retractions: Retractions,
    /// Retractions whose snapshot cannot be told since the branch was rewritten.
    pub(super) unmatched: Vec<Retraction>,
    /// The highest of any commit.
    pub(super) order: i64,
}

impl<'r> Timeline<'r> {
    pub(super) fn read(
        manifests: &ManifestReader<'r, '_>,
        heads: &[ObjectId],
        retracted: &[Retraction],
    ) -> Result<Self> {
        let repo = manifests.repo;
        let commits = repo.ancestors(heads)?;
        let file_of = |commit: &Commit| Ok((commit.id, repo.find(commit.tree, manifest::FILE)?));
        let files = commits.iter().map(file_of).collect::<Result<HashMap<_, _>>>()?;
        let (mut timeline, mut observed, mut boundaries) = (Self::empty(repo), Vec::new(), Vec::new());
        timeline.retractions.add(retracted);
        let mut squashed = SquashedSnapshots::among(&commits);
        for commit in &commits {
            let mut note = |manifest: &Manifest| {
                timeline.retractions.add(&manifest.retracted);
                timeline.order = timeline.order.max(manifest.order);
                squashed.note(commit, manifest);
            };
            if let Some(import) = PartialImport::of(commit) {
                note(&import.manifest);
                observed.extend(
                    import.observation(commit.id).map(|(stamp, it)| Snapshot::new(commit, stamp, it, false)),
                );
                continue;
            }
            let Some(manifest) = manifests.read_file(files.get(&commit.id).copied().flatten())? else {
                continue;
            };
            note(&manifest);
            if commit.is_cut {
                timeline.snapshots.extend(Snapshot::boundary(commit, manifest.catalog(commit.id)));
                boundaries.push(manifest.retracted);
            } else if let Some((stamp, outline)) = manifest.observation(commit.id) {
                // A commit made by hand repeats its parent's manifest and observes nothing.
                let is_repeat =
                    commit.parents.iter().any(|parent| files.get(parent) == files.get(&commit.id));
                observed.extend((!is_repeat).then(|| Snapshot::new(commit, stamp, outline, false)));
            }
        }
        let observed = without_reverts(repo, observed)?;
        let stamps = observed.iter().map(|snapshot| (snapshot.commit, snapshot.stamp.into()));
        let unmatched = timeline.retractions.follow_rewrites(manifests, &commits, stamps)?;
        // A shallow clone is expected to lack old snapshots.
        timeline.unmatched.extend(unmatched.into_iter().filter(|_| boundaries.is_empty()));
        for snapshot in observed {
            match timeline.retractions.get(snapshot.commit) {
                Some(_) => timeline.retracted.push(snapshot),
                None => timeline.snapshots.push(snapshot),
            }
        }
        for (commit, stamp, outline) in squashed.recover(manifests, heads, &timeline.retractions)? {
            timeline.snapshots.push(Snapshot::new(commit, stamp, outline, false));
        }
        let is_after_boundary = |id: ObjectId| commits.iter().any(|commit| commit.id == id && !commit.is_cut);
        timeline.boundary_holds_retracted = boundaries.iter().any(|known| {
            let mut later = timeline.retractions.to_vec().into_iter().map(|it| it.snapshot);
            later.any(|id| !known.iter().any(|it| it.snapshot == id) && !is_after_boundary(id))
        });
        timeline.snapshots.sort_by_key(|snapshot| snapshot.stamp);
        timeline.retracted.sort_by_key(|snapshot| snapshot.stamp);
        Ok(timeline)
    }

    fn empty(repo: &'r Repo) -> Self {
        Self {
            repo,
            snapshots: Vec::new(),
            boundary_holds_retracted: false,
            retracted: Vec::new(),
            retractions: Retractions::default(),
            unmatched: Vec::new(),
            order: 0,
        }
    }

    fn retracted_where(&self, matters: impl Fn(&Snapshot) -> bool) -> Vec<Caveat> {
        let caveat = |snapshot: &Snapshot| {
            let reason = self.retractions.get(snapshot.commit)?.reason.clone();
            Some(Caveat::Retracted { snapshot: snapshot.commit, at: snapshot.stamp.at, reason })
        };
        self.retracted.iter().filter(|snapshot| matters(snapshot)).filter_map(caveat).collect()
    }

    /// The retracted snapshots of a period that observed a database of `scope`.
    pub fn retracted_in(&self, window: Window, scope: &Scope) -> Vec<Caveat> {
        self.retracted_where(|snapshot| {
            let mut databases = snapshot.outline.databases.keys();
            window.holds(snapshot.stamp.at)
                && (scope.is_everything() || databases.any(|name| scope.reaches_database(name)))
        })
    }

    /// The retracted snapshots that `catalog`, which is the one at `time`, would otherwise rest on.
    pub fn retracted_from(&self, catalog: &Catalog, time: Time) -> Vec<Caveat> {
        self.retracted_where(|snapshot| {
            let is_newest =
                |name| catalog.databases.get(name).is_none_or(|it| it.whole < Some(snapshot.stamp));
            snapshot.stamp.at <= time && snapshot.outline.databases.keys().any(is_newest)
        })
    }

    /// A timeline with only the present state, for a history that cannot be replayed.
    pub(super) fn of_tips(manifests: &ManifestReader<'r, '_>, heads: &[ObjectId]) -> Result<Self> {
        let mut snapshots = Vec::new();
        for head in heads {
            let commit = manifests.repo.commit(*head)?;
            snapshots.extend(Snapshot::boundary(&commit, manifests.require(&commit)?.catalog(commit.id)));
        }
        snapshots.sort_by_key(|snapshot| snapshot.stamp);
        Ok(Self { snapshots, ..Self::empty(manifests.repo) })
    }

    pub(super) fn in_model(mut self, naming: Naming<'_>) -> Result<Self> {
        let rename = |snapshot: &mut Snapshot| {
            snapshot.outline = naming.catalog_in_model(std::mem::take(&mut snapshot.outline))?;
            Ok(())
        };
        self.snapshots.iter_mut().try_for_each(rename)?;
        // Retracting a snapshot is the way out if its names clash, so here that is no error.
        self.retracted.retain_mut(|snapshot| rename(snapshot).is_ok());
        Ok(self)
    }

    pub(super) fn is_replayable(&self) -> bool {
        !self.boundary_holds_retracted
    }

    pub(super) fn require_replayable(self) -> Result<Self> {
        if self.boundary_holds_retracted {
            return Err(
                Error::new("a retraction reaches back past the start of this shallow clone").next(DEEPEN)
            );
        }
        Ok(self)
    }

    pub(super) fn insert(&mut self, snapshot: Snapshot) {
        self.snapshots.insert(self.snapshots.partition_point(|other| other.stamp < snapshot.stamp), snapshot);
    }

    /// A database that `snapshot` saw in part, and whose other tables come from a snapshot that was squashed
    /// into the same commit. What its own tables were before is lost.
    pub(super) fn squashed_under<'s>(&self, snapshot: &'s Snapshot) -> Option<&'s Name> {
        let squashed =
            self.snapshots.iter().filter(|it| it.commit == snapshot.commit && it.stamp != snapshot.stamp);
        let whole =
            squashed.flat_map(|it| &it.outline.databases).filter(|(_, database)| database.whole.is_some());
        let whole: HashSet<_> = whole.map(|(name, _)| name).collect();
        snapshot.outline.databases.keys().find(|name| whole.contains(name))
    }

    fn first_known(&self) -> usize {
        self.snapshots.iter().rposition(|snapshot| snapshot.is_boundary).unwrap_or(0)
    }

    /// The snapshots after which the whole catalog is known, oldest first.
    pub fn snapshots(&self) -> &[Snapshot] {
        &self.snapshots[self.first_known()..]
    }

    /// Whether a shallow clone lacks the start of the history.
    pub fn is_cut(&self) -> bool {
        self.snapshots.iter().any(|snapshot| snapshot.is_boundary)
    }

    pub fn newest_at(&self, time: Time) -> Option<&Snapshot> {
        self.snapshots().iter().rfind(|snapshot| snapshot.stamp.at <= time)
    }

    /// The catalog at a time, or after the last snapshot.
    pub fn catalog_at(&self, time: Option<Time>) -> Result<Catalog> {
        let count =
            self.snapshots.partition_point(|snapshot| time.is_none_or(|time| snapshot.stamp.at <= time));
        self.catalog_after(count, &Scope::default())
    }

    /// The catalog after the first `count` snapshots.
    fn catalog_after(&self, count: usize, scope: &Scope) -> Result<Catalog> {
        let (mut catalog, mut lister) = (Catalog::default(), TableLister::new(self.repo, scope));
        // Newest first: once a snapshot has shown a database whole, older ones need not be read for it.
        for snapshot in self.snapshots[..count].iter().rev() {
            let mut outline = snapshot.outline.clone();
            outline.databases.retain(|name, _| {
                catalog.databases.get(name).is_none_or(|known| known.whole < Some(snapshot.stamp))
            });
            catalog.absorb(lister.fill(outline, snapshot.tree)?);
        }
        Ok(catalog)
    }

    /// The catalog at `until`, from one that lacks only snapshots of `from` or later.
    pub(super) fn advance(&self, mut catalog: Catalog, from: Time, until: Time) -> Result<Catalog> {
        let (everything, first) = (Scope::default(), self.snapshots.partition_point(|it| it.stamp.at < from));
        let mut observation_of = self.observations(&everything);
        for snapshot in self.snapshots[first..].iter().take_while(|it| it.stamp.at <= until) {
            catalog.absorb(observation_of(snapshot)?);
        }
        Ok(catalog)
    }

    /// Each snapshot with the catalog after it, oldest first.
    pub fn replay<'a>(&'a self, scope: &'a Scope) -> impl Iterator<Item = Result<(&'a Snapshot, Catalog)>> {
        self.replay_from(0, scope)
    }

    /// Like `replay`, from the place `first` among `snapshots()`.
    pub fn replay_from<'a>(
        &'a self,
        first: usize,
        scope: &'a Scope,
    ) -> impl Iterator<Item = Result<(&'a Snapshot, Catalog)>> {
        let first = self.first_known() + first;
        let mut observation_of = self.observations(scope);
        let (mut catalog, mut read_ahead) = (Catalog::default(), Vec::new());
        self.snapshots.iter().enumerate().skip(first).map(move |(index, snapshot)| {
            if index == first {
                catalog = self.catalog_after(first + 1, scope)?;
                return Ok((snapshot, catalog.clone()));
            }
            // Git stores older trees as deltas of newer ones, so each batch is read newest first.
            if read_ahead.is_empty() {
                let batch = self.snapshots[index..].iter().take(read_ahead_count(&catalog));
                read_ahead.extend(batch.rev().map(&mut observation_of));
            }
            if let Some(observation) = read_ahead.pop() {
                catalog.absorb(observation?);
            }
            Ok((snapshot, catalog.clone()))
        })
    }

    /// Each state that the tables of a database have been in, oldest first.
    pub fn versions_in(&self, database: &Name) -> Result<HashMap<Name, Vec<TableVersion>>> {
        let scope = Scope::from(Selector::literal(&Subject::of_database(database)));
        let (mut versions, mut before) = (HashMap::<_, Vec<_>>::new(), Catalog::default());
        for state in self.replay(&scope) {
            let (snapshot, catalog) = state?;
            for id in before.changed_tables(&catalog) {
                let (Stamp { at, commit, .. }, content) =
                    (catalog.last_seen(&id).unwrap_or(snapshot.stamp), catalog.content(&id));
                versions.entry(id.table).or_default().push(TableVersion {
                    at,
                    commit,
                    content,
                    hides_earlier: snapshot.is_boundary,
                });
            }
            before = catalog;
        }
        Ok(versions)
    }

    /// Reads what single snapshots observed, in any order.
    pub fn observations<'a>(&'a self, scope: &'a Scope) -> impl FnMut(&Snapshot) -> Result<Catalog> {
        let mut lister = TableLister::new(self.repo, scope);
        move |snapshot| lister.fill(snapshot.outline.clone(), snapshot.tree)
    }
}

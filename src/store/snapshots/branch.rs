//! The catalog branch as this clone knows it, and the catalog at its tip or at one of its commits.

use super::hand_edits::{BranchEnd, how_to_retract, is_by_purport};
use super::layout::TableLister;
use super::manifest::{Manifest, Retraction};
use super::manifest_reader::ManifestReader;
use super::retractions::Retractions;
use super::timeline::Timeline;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::base::scope::Scope;
use crate::core::base::words::shell_word;
use crate::core::catalog::Catalog;
use crate::core::catalog::updates::Updates;
use crate::core::estate::naming::Naming;
use crate::store::git::{Commit, Repo};

pub struct CatalogBranch<'r> {
    pub(super) repo: &'r Repo,
    pub name: String,
    pub(super) local: Option<ObjectId>,
    /// The newest commit; or the local and the remote tip, in that order, if they have diverged.
    pub(super) heads: Vec<ObjectId>,
    /// Opened for `retract`, which must work where other commands ask for a retraction.
    is_for_retraction: bool,
    /// Catalogs and timelines are given under the model's names for its databases.
    naming: Naming<'r>,
}

/// What the branch holds at one commit, or at its heads together.
#[derive(Default)]
pub(super) struct State {
    pub catalog: Catalog,
    pub retracted: Vec<Retraction>,
    pub order: i64,
}

impl<'r> CatalogBranch<'r> {
    pub fn open(repo: &'r Repo, name: &str) -> Result<Self> {
        Self::beside(repo, name, repo.remote_branch(name)?)
    }

    /// Like `open`, with the tip of the remote's branch given.
    pub fn beside(repo: &'r Repo, name: &str, remote: Option<ObjectId>) -> Result<Self> {
        let local = repo.local_branch(name)?;
        let heads = repo.heads(local, remote)?;
        Ok(Self {
            repo,
            name: name.to_owned(),
            local,
            heads,
            is_for_retraction: false,
            naming: Naming::default(),
        })
    }

    pub fn with_naming(self, naming: Naming<'r>) -> Self {
        Self { naming, ..self }
    }

    /// Whether `commit` is on this branch.
    pub fn has(&self, commit: ObjectId) -> Result<bool> {
        itertools::process_results(
            self.heads.iter().map(|head| self.repo.is_ancestor(commit, *head)),
            |mut it| it.any(|is_on| is_on),
        )
    }

    pub fn tip(&self) -> Option<ObjectId> {
        self.heads.first().copied()
    }

    fn manifests(&self) -> ManifestReader<'r, '_> {
        ManifestReader { repo: self.repo, branch: &self.name }
    }

    /// The snapshots that `heads` reach, without the `retracted` ones.
    pub(super) fn timeline_of(&self, heads: &[ObjectId], retracted: &[Retraction]) -> Result<Timeline<'r>> {
        let timeline = Timeline::read(&self.manifests(), heads, retracted)?;
        Error::all(timeline.unmatched.iter().filter(|_| !self.is_for_retraction).map(|retraction| {
            let (name, snapshot) = (&self.name, retraction.snapshot.short());
            Error::new(format!(
                "the branch {name} was rewritten, and nothing tells which commit is now the retracted snapshot {snapshot}"
            ))
            .next(format!(
                "find it with `git log {name}`, and run `purport retract COMMIT --reason {}`",
                shell_word(&retraction.reason)
            ))
        }))?;
        Ok(timeline)
    }

    /// The commits at the end of the branch that change the catalog's files by hand and have no effect, each
    /// with the next step for whoever made it.
    pub fn ignored_edits(&self) -> Result<Vec<(ObjectId, String)>> {
        let mut edits = Vec::new();
        for head in &self.heads {
            let BranchEnd { recorded, ignored_edit: Some(edit) } = self.manifests().end_of(*head)? else {
                continue;
            };
            let next = match self.manifests().require(&self.repo.commit(recorded)?)?.observed() {
                Some(_) => how_to_retract(recorded),
                None => {
                    "`purport history` lists the snapshots, which `purport retract` can take back".to_owned()
                }
            };
            edits.push((edit, next));
        }
        Ok(edits)
    }

    /// The commit that an answer about `id` rests on: `id`, unless a person added it to the branch.
    pub fn recorded_at(&self, id: ObjectId) -> Result<ObjectId> {
        Ok(self.manifests().end_of(id)?.recorded)
    }

    /// The updates that a snapshot kept. Empty if the commit is lost, as in a shallow clone.
    pub fn updates_in(&self, snapshot: ObjectId) -> Result<Updates> {
        let Some(id) = self.repo.resolve(&snapshot.to_string())? else { return Ok(Updates::new()) };
        Ok(self.manifests().find(&self.repo.commit(id)?)?.map(|it| it.updates).unwrap_or_default())
    }

    pub fn is_catalog_commit(&self, id: ObjectId) -> Result<bool> {
        Ok(self.manifests().find(&self.repo.commit(id)?)?.is_some())
    }

    fn stored_in(&self, commit: &Commit) -> Result<(Manifest, Catalog)> {
        let manifest = self.manifests().require(commit)?;
        let catalog =
            TableLister::new(self.repo, &Scope::default()).fill(manifest.catalog(commit.id), commit.tree)?;
        Ok((manifest, catalog))
    }

    pub fn is_retracted(&self, snapshot: ObjectId) -> Result<bool> {
        Ok(self.whole_timeline()?.retractions.get(snapshot).is_some())
    }

    /// As the heads list them.
    fn retractions(&self) -> Result<Vec<Retraction>> {
        let mut all = Retractions::default();
        for head in &self.heads {
            all.add(&self.manifests().require(&self.repo.commit(*head)?)?.retracted);
        }
        Ok(all.to_vec())
    }

    fn whole_timeline(&self) -> Result<Timeline<'r>> {
        self.timeline_of(&self.heads, &self.retractions()?)
    }

    pub(super) fn state(&self) -> Result<State> {
        let mut joined = State { retracted: self.retractions()?, ..State::default() };
        let (mut same_retractions, mut is_untouched) = (true, true);
        for head in &self.heads {
            let commit = self.repo.commit(*head)?;
            let (manifest, catalog) = self.stored_in(&commit)?;
            self.require_same_origins(&joined.catalog, &catalog)?;
            same_retractions &= manifest.retracted.len() == joined.retracted.len();
            is_untouched &= self.manifests().is_untouched(&commit, &manifest)?
                && !self.manifests().changes_unobserved_tables(&commit, &manifest)?;
            joined.order = joined.order.max(manifest.order);
            joined.catalog.absorb(catalog);
        }
        if same_retractions && is_untouched {
            return Ok(joined);
        }
        // What one side retracted may still be in the other's tree, and a tree edited by hand proves nothing.
        let timeline = self.whole_timeline()?;
        if same_retractions && !timeline.is_replayable() {
            return Ok(joined);
        }
        let timeline = timeline.require_replayable()?;
        Ok(State {
            catalog: timeline.catalog_at(None)?,
            retracted: timeline.retractions.to_vec(),
            order: timeline.order,
        })
    }

    fn require_same_origins(&self, local: &Catalog, remote: &Catalog) -> Result<()> {
        let shared =
            local.databases.iter().filter_map(|(name, own)| Some((name, own, remote.databases.get(name)?)));
        Error::all(shared.filter_map(|(name, own, other)| {
            let (what, theirs, ours) = other.origin.conflict_with(&own.origin)?;
            let snapshot = own.newest()?.commit?.short();
            let cause = format!(
                "database {name} has {what} {ours} on this clone's {} and {theirs} on the remote's",
                self.name
            );
            Some(
                Error::new(cause)
                    .next(format!("take this clone's back with `purport retract {snapshot} --reason TEXT`")),
            )
        }))
    }

    /// Ignores a diverged remote branch if `snapshot` is on the local one. A snapshot that conflicts with the
    /// remote's prevents a merge, so it must be possible to retract it without one.
    pub fn holding(mut self, snapshot: ObjectId) -> Result<Self> {
        self.is_for_retraction = true;
        if self.heads.len() > 1 && self.repo.is_ancestor(snapshot, self.heads[0])? {
            self.heads.truncate(1);
        }
        Ok(self)
    }

    /// The catalog now; empty before the first import.
    pub fn catalog(&self) -> Result<Catalog> {
        self.naming.catalog_in_model(self.state()?.catalog)
    }

    pub fn timeline(&self) -> Result<Timeline<'r>> {
        let timeline = self.whole_timeline()?;
        let timeline = if timeline.is_replayable() {
            timeline
        } else {
            Timeline::of_tips(&self.manifests(), &self.heads)?
        };
        timeline.in_model(self.naming)
    }

    /// The catalog at the commit `id`, without the snapshots that were retracted since.
    pub fn catalog_in(&self, id: ObjectId) -> Result<Catalog> {
        let retracted = self.whole_timeline()?.retractions.to_vec();
        if let Some(retraction) = retracted.iter().find(|retraction| retraction.snapshot == id) {
            return Err(Error::new(format!(
                "the snapshot {} was retracted: {}",
                id.short(),
                retraction.reason
            ))
            .next("choose another snapshot; `purport history` lists them"));
        }
        let commit = self.repo.commit(id)?;
        let (manifest, catalog) = self.stored_in(&commit)?;
        let is_known = |retraction: &Retraction| {
            manifest.retracted.iter().any(|known| known.snapshot == retraction.snapshot)
        };
        let mut needs_replay = !self.manifests().is_untouched(&commit, &manifest)?;
        for retraction in retracted.iter().filter(|retraction| !is_known(retraction)) {
            needs_replay = needs_replay || self.repo.is_ancestor(retraction.snapshot, id)?;
        }
        if !needs_replay {
            return self.naming.catalog_in_model(catalog);
        }
        // A late snapshot holds the catalog of its own time, though newer ones come before it on the branch.
        let time = catalog.newest().map(|stamp| stamp.at).filter(|_| is_by_purport(&commit));
        self.naming
            .catalog_in_model(self.timeline_of(&[id], &retracted)?.require_replayable()?.catalog_at(time)?)
    }
}

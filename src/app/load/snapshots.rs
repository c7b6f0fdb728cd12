//! The catalog branch: the catalog at any point, and its tables.

use super::point::{Point, resolve};
use super::tables::Tables;
use crate::app::context::Context;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::base::time::{Time, rfc3339};
use crate::core::catalog::Catalog;
use crate::core::catalog::version::CatalogVersion;
use crate::core::estate::naming::Naming;
use crate::core::history::Caveat;
use crate::core::model::policy::Policy;
use crate::store::{
    Blobs, CatalogBranch, DEEPEN, EvidenceBranch, Recorder, Repo, Timeline, mend_last_import,
};

#[derive(Default)]
pub struct CatalogAt {
    pub catalog: Catalog,
    pub version: CatalogVersion,
    /// When to judge a past catalog's freshness.
    pub time: Option<Time>,
    /// Empty for the catalog now.
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Copy)]
pub struct Snapshots<'w> {
    pub context: &'w Context<'w>,
    /// `audit --export` needs no repository, so its absence is an error only when it is asked for.
    pub(super) repo: &'w Result<Repo>,
    pub(super) is_outside_git: bool,
    pub branch_name: &'w str,
    pub policy: &'w Policy,
    pub naming: Naming<'w>,
}

impl<'w> Snapshots<'w> {
    pub fn repo(&self) -> Result<&'w Repo> {
        self.repo.as_ref().map_err(Clone::clone)
    }

    pub fn branch(&self) -> Result<CatalogBranch<'w>> {
        let branch = CatalogBranch::open(self.repo()?, self.branch_name)?.with_naming(self.naming);
        for (commit, next) in branch.ignored_edits()? {
            self.context.console.warn(&format!(
                "commit {} changes the snapshots on {} by hand, and is ignored; {next}",
                commit.short(),
                self.branch_name
            ));
        }
        Ok(branch)
    }

    /// Production's catalog under the names of its snapshots, whatever the environment. It is empty outside a repository.
    pub fn production(&self) -> Result<Catalog> {
        let Ok(repo) = self.repo else { return Ok(Catalog::default()) };
        CatalogBranch::open(repo, &self.policy.catalog_branch)?.catalog()
    }

    /// False outside a repository too.
    pub fn exist(&self) -> Result<bool> {
        Ok(!self.is_outside_git && self.branch()?.tip().is_some())
    }

    pub fn tables(&self) -> Tables<'w> {
        Tables::new(self.repo.as_ref().ok(), self.branch_name, self.naming, &self.policy.catalog_names)
    }

    /// If `point` is a commit on another environment's catalog branch, switch to that environment.
    pub fn holding(self, point: Option<&Point>) -> Result<Self> {
        let Some(Point::Revision(revision)) = self.settled(point)? else { return Ok(self) };
        let commit = resolve(self.repo()?, &revision)?;
        let others = self.policy.environments.iter().map(|it| (it.catalog_branch.as_str(), Some(it)));
        let others = others.chain([(self.policy.catalog_branch.as_str(), None)]);
        for candidate in [self].into_iter().chain(others.map(|(branch_name, environment)| Self {
            branch_name,
            naming: Naming { environment, ..self.naming },
            ..self
        })) {
            if CatalogBranch::open(self.repo()?, candidate.branch_name)?.has(commit)? {
                return Ok(candidate);
            }
        }
        Ok(self)
    }

    fn settled(&self, point: Option<&Point>) -> Result<Option<Point>> {
        point.map(|it| it.settled(self.repo()?, self.context.now())).transpose()
    }

    pub fn evidence(&self) -> Result<EvidenceBranch<'w>> {
        Ok(EvidenceBranch::beside(self.repo()?, self.branch_name))
    }

    /// Fails if there is no snapshot.
    pub fn timeline(&self) -> Result<Timeline<'w>> {
        let timeline = self.branch()?.timeline()?;
        if timeline.snapshots().is_empty() { Err(self.no_snapshot()) } else { Ok(timeline) }
    }

    /// Takes the lock, and then calls `open` for the branch as it stands.
    pub fn recorder(&self, open: impl FnOnce() -> Result<CatalogBranch<'w>>) -> Result<Recorder<'w>> {
        self.require_writable()?;
        Recorder::begin(self.repo()?, open, || self.context.now())
    }

    /// Makes the branch readable again if its last import lost objects. `blobs` has the export at hand.
    pub fn mend(&self, blobs: &Blobs<'_>) -> Result<()> {
        self.require_writable()?;
        if let Some(dropped) = mend_last_import(self.repo()?, self.branch_name, blobs, self.context.now())? {
            self.context.console.warn(&format!(
                "the last import, {}, had lost objects and could not be read, so it was taken off the branch {}; \
                 if it was of another export, import that again with --at",
                dropped.short(),
                self.branch_name
            ));
        }
        Ok(())
    }

    fn require_writable(&self) -> Result<()> {
        let (repo, branch) = (self.repo()?, self.branch_name);
        if branch == self.policy.governed_branch {
            return Err(Error::new(format!(
                "the branch {branch} is the governed one, and snapshots need a branch of their own"
            ))
            .next("name another with `catalog_branch` in purport.yaml or with --catalog-branch"));
        }
        repo.require_movable(branch)
    }

    pub fn no_snapshot(&self) -> Error {
        let has_remote = self.repo().is_ok_and(|repo| !repo.remotes().is_empty());
        Error::new(format!("there is no snapshot on the branch {}", self.branch_name)).next(
            match has_remote {
                true => {
                    "fetch the team's with `purport sync`, or record one with `purport import EXPORT.json`"
                }
                false => "record one: `aws glue get-tables --database-name NAME | purport import -`",
            },
        )
    }

    /// With no point, the catalog now. Warns of its caveats.
    pub fn catalog_at(&self, point: Option<&Point>) -> Result<CatalogAt> {
        let found = self.catalog_with_caveats(point)?;
        found.caveats.iter().for_each(|caveat| self.context.console.warn(&caveat.to_string()));
        Ok(found)
    }

    /// Like `catalog_at`, where a commit of the model stands for its time.
    pub fn catalog_then(&self, point: &Point) -> Result<CatalogAt> {
        self.catalog_at(Some(&self.time_of_model_commit(point)?.map_or_else(|| point.clone(), Point::Time)))
    }

    /// Returns `None` for a snapshot, a date or a time.
    pub fn time_of_model_commit(&self, point: &Point) -> Result<Option<Time>> {
        let Some(Point::Revision(revision)) = &self.settled(Some(point))? else { return Ok(None) };
        let commit = self.repo()?.commit(resolve(self.repo()?, revision)?)?;
        Ok((!self.branch()?.is_catalog_commit(commit.id)?).then_some(commit.time))
    }

    /// Like `catalog_at`, for a command that shows the caveats in its result.
    pub fn catalog_with_caveats(&self, point: Option<&Point>) -> Result<CatalogAt> {
        let (branch, mut caveats) = (self.branch()?, Vec::new());
        let (commit, catalog, time) = match &self.settled(point)? {
            None => (branch.tip().map(|tip| branch.recorded_at(tip)).transpose()?, branch.catalog()?, None),
            Some(Point::Time(time)) => {
                let timeline = branch.timeline()?;
                let (commit, catalog) = self.catalog_at_time(&timeline, *time)?;
                caveats = timeline.retracted_from(&catalog, *time);
                caveats.extend(Caveat::old_snapshots(&catalog, *time));
                (Some(commit), catalog, Some(*time))
            }
            Some(Point::Revision(revision)) => {
                let id = resolve(self.repo()?, revision)?;
                if !branch.is_catalog_commit(id)? {
                    return Err(Error::new(format!("`{revision}` is not a snapshot")).next(format!(
                        "name a commit of the branch {0}, such as {0}~1, or a date",
                        branch.name
                    )));
                }
                let catalog = branch.catalog_in(id)?;
                let time = catalog.newest().map(|stamp| stamp.at);
                (Some(branch.recorded_at(id)?), catalog, time)
            }
        };
        catalog.newest().ok_or_else(|| self.no_snapshot())?;
        Ok(CatalogAt { version: CatalogVersion::of(commit, &catalog), catalog, time, caveats })
    }

    fn catalog_at_time(&self, timeline: &Timeline<'_>, time: Time) -> Result<(ObjectId, Catalog)> {
        if timeline.newest_at(time).is_none() {
            let retracted = timeline.retracted_from(&Catalog::default(), time);
            retracted.iter().for_each(|caveat| self.context.console.warn(&caveat.to_string()));
        }
        let first = timeline.snapshots().first().ok_or_else(|| self.no_snapshot())?;
        let Some(newest) = timeline.newest_at(time) else {
            let (asked, first_at, first) = (rfc3339(time), rfc3339(first.stamp.at), first.commit.short());
            return Err(match timeline.is_cut() {
                true => Error::new(format!(
                    "this clone is shallow, and its history is cut at {first_at}, after {asked}"
                ))
                .next(DEEPEN),
                false => Error::new(format!("{asked} is before the first snapshot, {first} of {first_at}"))
                    .next("ask about a later time, or backfill an older export with `purport import --at`"),
            });
        };
        Ok((newest.commit, timeline.catalog_at(Some(time))?))
    }
}

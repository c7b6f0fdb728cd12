//! `sync`: shares the catalog and evidence branches, through git.

use std::time::Duration;

use crate::app::load::snapshots::Snapshots;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::base::words::{count, joined, some_of};
use crate::core::estate::naming::Naming;
use crate::core::outcome::Synced;
use crate::store::{CatalogBranch, EvidenceBranch, Push};

/// Of jobs that race, one wins each round, so this many can finish together.
pub(super) const MOST_ROUNDS: u32 = 16;
/// A push that is under way holds the remote's lock for a moment only.
pub(super) const MOST_LOCKED_ROUNDS: u32 = 3;
pub(super) const LOCK_WAIT: Duration = Duration::from_millis(400);

/// The two branches that purport writes.
enum SharedBranch<'a> {
    Catalog,
    Evidence(EvidenceBranch<'a>),
}

/// The evidence branch is among the results only if either side has one.
pub fn sync(snapshots: &Snapshots<'_>, remote: Option<&str>, push: bool) -> Result<Vec<Synced>> {
    let (repo, branch) = (snapshots.repo()?, snapshots.branch_name);
    let remotes = repo.remotes_for(branch);
    let remote = remotes.iter().find(|known| remote.is_none_or(|wanted| wanted == *known)).ok_or_else(
        || match remote {
            Some(wanted) if !remotes.is_empty() => Error::new(format!("there is no remote {wanted}"))
                .next(format!("the remotes are {}", joined(&remotes))),
            _ => Error::new("this repository has no remote").next("add one with `git remote add origin URL`"),
        },
    )?;
    let catalog = sync_branch(snapshots, &SharedBranch::Catalog, remote, push)?;
    let evidence = sync_branch(snapshots, &SharedBranch::Evidence(snapshots.evidence()?), remote, push)?;
    Ok([catalog].into_iter().chain(evidence.tip.map(|_| evidence)).collect())
}

fn sync_branch(
    snapshots: &Snapshots<'_>,
    shared: &SharedBranch<'_>,
    remote: &str,
    push: bool,
) -> Result<Synced> {
    let (branch, holds) = match shared {
        SharedBranch::Catalog => (snapshots.branch_name, "snapshots"),
        SharedBranch::Evidence(evidence) => (evidence.name.as_str(), "records"),
    };
    let repo = snapshots.repo()?;
    let mut synced = Synced {
        remote: remote.to_owned(),
        holds,
        branch: branch.to_owned(),
        tip: None,
        fetched: false,
        merged: false,
        pushed: false,
    };
    let mut locked_rounds = 0;
    for round in 1..=MOST_ROUNDS {
        let own = repo.local_branch(branch)?;
        let past_tips = repo.past_tips_on(remote, branch)?;
        let theirs = repo.fetch(remote, branch)?;
        if let Some(own) = own.filter(|own| Some(*own) != theirs) {
            require_nothing_purged(remote, branch, theirs, &repo.dropped_commits(&past_tips, theirs, own)?)?;
        }
        synced.tip = match shared {
            _ if theirs.is_none() || theirs == own => own,
            SharedBranch::Catalog => {
                snapshots.recorder(|| CatalogBranch::beside(repo, branch, theirs))?.finish("sync")?
            }
            SharedBranch::Evidence(evidence) => evidence.merge(theirs, snapshots.context.now())?,
        };
        synced.fetched |= synced.tip != own;
        synced.merged |= synced.tip != own && synced.tip != theirs;
        let Some(tip) = synced.tip.filter(|tip| push && Some(*tip) != theirs) else { return Ok(synced) };
        // Reading it proves that the branch is ours to push.
        match shared {
            SharedBranch::Catalog => drop(snapshots.branch()?.with_naming(Naming::default()).catalog()?),
            SharedBranch::Evidence(evidence) => evidence.require_readable(tip)?,
        }
        match repo.push(remote, branch, tip, &[])? {
            Push::Done => return Ok(Synced { pushed: true, ..synced }),
            // Jobs that collided must not all come back at the same moment.
            Push::Overtaken => {
                locked_rounds = 0;
                std::thread::sleep(Duration::from_millis(
                    u64::from(round) * u64::from(20 + tip.digest()[0] / 2),
                ));
            }
            Push::Locked(error) => {
                locked_rounds += 1;
                if locked_rounds == MOST_LOCKED_ROUNDS {
                    return Err(error);
                }
                std::thread::sleep(LOCK_WAIT);
            }
        }
    }
    Err(Error::new(format!("another job pushed {branch} first, {MOST_ROUNDS} times in a row"))
        .next(format!("the {holds} are safe in this clone; run `purport sync` again")))
}

/// `purged` are this clone's commits that the remote once had. They may have been removed for a secret in them.
fn require_nothing_purged(
    remote: &str,
    branch: &str,
    theirs: Option<ObjectId>,
    purged: &[ObjectId],
) -> Result<()> {
    if purged.is_empty() {
        return Ok(());
    }
    let (what, follow) = match theirs {
        Some(_) => ("rewritten", format!("git branch -f {branch} {remote}/{branch}")),
        None => ("deleted", format!("git branch -D {branch}; git branch -Dr {remote}/{branch}")),
    };
    let ids: Vec<_> = purged.iter().map(|id| id.short()).collect();
    Err(Error::new(format!(
        "the branch {branch} was {what} on {remote}, and this clone still has {} removed there ({}); nothing was pushed",
        count(ids.len(), "commit"),
        some_of(&ids, 3)
    ))
    .next(format!(
        "to follow {remote}, run `{follow}`, and record again whatever this clone had not pushed; \
         to put the commits back, run `git branch -Dr {remote}/{branch}` and sync again"
    )))
}

//! `review`: a proposal against its merge base, judged by the base's policy.

use crate::app::load::model_pair::ModelPair;
use crate::app::load::models::Models;
use crate::app::load::point::Point;
use crate::app::load::snapshots::{CatalogAt, Snapshots};
use crate::app::load::workspace::Workspace;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::base::words::shell_word;
use crate::core::model::files::POLICY_FILE;
use crate::core::model::policy::Policy;
use crate::core::review::{Proposal, Review};
use crate::core::rules::claim_weakened;
use crate::store::{DerivedIndex, Repo};

/// With no `revision`, the work tree is the proposal.
pub fn review(workspace: &Workspace<'_>, revision: Option<&str>, base: Option<&str>) -> Result<Review> {
    let (models, console) = (workspace.models(), workspace.context.console);
    // A proposal may be anyone's, and its job must leave nothing behind that other jobs read.
    models.repo()?.derived_index().into_iter().for_each(DerivedIndex::make_read_only);
    let proposal =
        models.existing_at(revision.map(|revision| Point::Revision(revision.to_owned())).as_ref())?;
    let head = models.commit_behind(&proposal)?.ok_or_else(|| {
        Error::new("nothing is committed yet, so there is no base to compare with")
            .next("commit the model first")
    })?;
    let (base_tip, fork) = base_of(&models, head, base)?;
    let base_files = models.in_commit(Some(base_tip))?;
    let (policy, waivers) = (base_files.policy()?, base_files.waivers()?);
    let snapshots = snapshots_named_by(&policy, workspace.snapshots())?;
    let CatalogAt { catalog, version, .. } = newest_catalog(&snapshots)?;
    let pair = ModelPair::load(&models, models.in_commit(Some(fork))?, proposal)?;
    let tables = snapshots.tables();
    let mut review = Proposal {
        sides: [&pair.before, &pair.after],
        held: [pair.before.loaded(), pair.after.loaded()],
        ids: &pair.ids,
        policy: &policy,
        waivers: &waivers,
        catalog: &catalog,
        tables: &tables,
        now: models.context.now(),
    }
    .judge(pair.changes_to_show()?, console)?;
    pair.before.locate(&mut review.resolved)?;
    pair.after.locate(&mut review.introduced)?;
    for of_one_rule in review.notices.chunk_by_mut(|a, b| a.rule == b.rule) {
        if *of_one_rule[0].rule == claim_weakened::RULE {
            pair.after.locate(of_one_rule)?;
        }
    }
    Ok(Review {
        base: fork,
        proposal: models.version_of(&pair.after.files)?,
        catalog: version.commit.map(|_| version),
        folder: models.folder.to_owned(),
        ..review
    })
}

/// Those on the branches that the base names, since a proposal must not pick its own evidence.
fn snapshots_named_by<'w>(base: &'w Policy, mut snapshots: Snapshots<'w>) -> Result<Snapshots<'w>> {
    snapshots.naming.environment =
        snapshots.naming.environment.map(|it| base.environment(&it.name)).transpose()?;
    snapshots.branch_name = snapshots.context.branch_of(base, snapshots.naming.environment);
    Ok(snapshots)
}

fn newest_catalog(snapshots: &Snapshots<'_>) -> Result<CatalogAt> {
    // With a remote, a missing branch is more likely not fetched than not begun.
    if snapshots.exist()? || !snapshots.repo()?.remotes().is_empty() {
        return snapshots.catalog_at(None);
    }
    snapshots
        .context
        .console
        .warn(&format!("{}, so only the model's own rules are judged", snapshots.no_snapshot()));
    Ok(CatalogAt::default())
}

/// The base's tip, and its merge base with `head`.
fn base_of(models: &Models<'_>, head: ObjectId, base: Option<&str>) -> Result<(ObjectId, ObjectId)> {
    let repo = models.repo()?;
    let branch = &if base.is_some() {
        models.policy.governed_branch.clone()
    } else {
        true_governed_branch(models, head)?
    };
    let remote = remote_of(repo, branch);
    let name = base.map_or(branch.as_str(), |base| base.strip_prefix(&format!("{remote}/")).unwrap_or(base));
    let fetch = how_to_fetch(repo, &remote, name);
    let tip = base.map_or_else(|| repo.newest_of(branch), |base| repo.resolve(base))?;
    let tip = tip.ok_or_else(|| {
        Error::new(format!("there is no merge base, since this clone has no {name}")).next(&fetch)
    })?;
    let fork = repo.merge_base(head, tip)?.ok_or_else(|| {
        let way_out = if repo.is_shallow() {
            fetch.as_str()
        } else {
            "name the branch that the proposal left with --base"
        };
        Error::new(format!("the proposal and {name} have no merge base in this clone")).next(way_out)
    })?;
    Ok((tip, fork))
}

fn remote_of(repo: &Repo, branch: &str) -> String {
    repo.remotes_for(branch).into_iter().next().unwrap_or_else(|| "origin".to_owned())
}

fn how_to_fetch(repo: &Repo, remote: &str, branch: &str) -> String {
    format!(
        "fetch it with `git fetch {}{} {}`",
        if repo.is_shallow() { "--unshallow " } else { "" },
        shell_word(remote),
        shell_word(&format!("+refs/heads/{branch}:refs/remotes/{remote}/{branch}"))
    )
}

/// The branch that `purport.yaml` names, unless that setting is itself part of the proposal, which would
/// then be compared with itself.
fn true_governed_branch(models: &Models<'_>, head: ObjectId) -> Result<String> {
    let (repo, named) = (models.repo()?, &models.policy.governed_branch);
    let Some(tip) = repo.newest_of(named)? else { return Ok(named.clone()) };
    // The host's default branch is not a proposal's to choose.
    for remote in repo.remotes_for(named) {
        let default = repo.branch_on(&remote, "HEAD")?;
        if default.is_some() && default == repo.branch_on(&remote, named)? {
            return Ok(named.clone());
        }
    }
    // A proposal that is ahead of its base has a real one, and only that base's own word counts.
    let is_own_base = repo.is_ancestor(head, tip)?;
    let depth = if is_own_base { usize::MAX } else { 1 };
    let unknown_base = |why: &str, to_fetch: &str| {
        let fetch = how_to_fetch(repo, &remote_of(repo, named), to_fetch);
        Error::new(format!(
            "the base is not known: {POLICY_FILE} names {named} as the governed branch, {why}"
        ))
        .next(format!("{fetch}, or name the base with --base"))
    };
    let (mut last_read, mut is_cut) = (None, false);
    for commit in repo.first_parents(tip).take(depth) {
        let commit = commit?;
        let file = repo.find(commit.tree, &format!("{}{POLICY_FILE}", models.folder))?;
        is_cut = commit.is_cut && file.is_some();
        if std::mem::replace(&mut last_read, file) == file {
            continue;
        }
        let Some(earlier) = governed_branch_in(models, commit.id)?.filter(|earlier| earlier != named) else {
            continue;
        };
        let earlier_tip = repo.newest_of(&earlier)?;
        if earlier_tip.is_none() && repo.may_lack_branches() {
            return Err(unknown_base(
                &format!("but it was {earlier} before, which this clone lacks"),
                &earlier,
            ));
        }
        let own_word = earlier_tip.map(|tip| governed_branch_in(models, tip)).transpose()?.flatten();
        if own_word.as_ref() != Some(&earlier) {
            return Ok(named.clone());
        }
        models.context.console.warn(&format!(
            "{POLICY_FILE} names {named} as the governed branch, but {earlier} has not handed that role over, so {earlier} is the base; if the change is settled, pass --base {}",
            shell_word(named)
        ));
        return Ok(earlier);
    }
    if is_own_base && is_cut && *named != Policy::default().governed_branch {
        return Err(unknown_base(
            "and this shallow clone cannot show whether that is part of the proposal",
            "*",
        ));
    }
    Ok(named.clone())
}

/// Returns `None` if the commit has no `purport.yaml` that can be read.
fn governed_branch_in(models: &Models<'_>, commit: ObjectId) -> Result<Option<String>> {
    let files = models.in_commit(Some(commit))?;
    let has_policy = files.has_in_commit(POLICY_FILE)?;
    Ok(files.policy().ok().filter(|_| has_policy).map(|policy| policy.governed_branch))
}

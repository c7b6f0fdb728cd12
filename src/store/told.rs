//! `refs/purport/told/BRANCH`: which open findings each owner has heard of from the scheduled job.
//!
//! The findings themselves are kept, and not the time of the last run, since a commit or a result can arrive after a
//! run and be dated before it.

use serde::{Deserialize, Serialize};

use super::git::{NewCommit, Repo};
use crate::core::audit::digest::{Known, Told};
use crate::core::base::error::{Error, Result};
use crate::core::base::owner::Owner;
use crate::core::base::severity::Severity;
use crate::core::base::time::Time;
use crate::core::rules::Rule;

const REFS: &str = "refs/purport/told";
const FILE: &str = "told.json";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct StoredTold {
    format: u32,
    owners: Vec<StoredOwner>,
}

#[derive(Serialize, Deserialize)]
struct StoredOwner {
    owner: Option<String>,
    /// When they last got a digest, if the newest could not be sent.
    behind_since: Option<Time>,
    findings: Vec<StoredFinding>,
}

#[derive(Serialize, Deserialize)]
struct StoredFinding {
    rule: String,
    subject: String,
    is_note: bool,
    identity: String,
    topic: String,
}

/// What the remote's ref says.
pub enum LastTold {
    Findings(Told),
    /// The job of release 0.2.0 kept only the time.
    Until(Time),
}

pub fn fetch(repo: &Repo, remote: &str, branch: &str) -> Result<Option<LastTold>> {
    repo.git_does(&[
        "fetch",
        "--quiet",
        "--no-tags",
        "--prune",
        "--",
        remote,
        &format!("+{REFS}/*:{REFS}/*"),
    ])?;
    let name = format!("{REFS}/{branch}");
    let Some(commit) = repo.resolve(&name)?.map(|id| repo.commit(id)).transpose()? else { return Ok(None) };
    let Some(file) = repo.find(commit.tree, FILE)? else { return Ok(Some(LastTold::Until(commit.time))) };
    let stored =
        serde_json::from_slice::<StoredTold>(&repo.blob(file)?).ok().filter(|it| it.format == FORMAT);
    let stored = stored.ok_or_else(|| {
        Error::new("it was written by a newer purport, or by hand")
            .at(&name)
            .next(format!("upgrade purport, or start the digests anew with `git push {remote} :{name}`"))
    })?;
    let mut told = Told::of(&[], commit.time);
    for StoredOwner { owner, behind_since, findings } in stored.owners {
        let owner = owner.map(Owner::new);
        told.behind.extend(behind_since.map(|since| (owner.clone(), since)));
        told.known.insert(owner, findings.into_iter().filter_map(known).collect());
    }
    Ok(Some(LastTold::Findings(told)))
}

/// Returns `None` for a rule that this version does not have.
fn known(stored: StoredFinding) -> Option<Known> {
    let rule: &'static Rule = stored.rule.parse().ok()?;
    let severity = if stored.is_note { Severity::Info } else { Severity::Warning };
    let finding = rule.finding(stored.subject.parse().ok()?, "").with_severity(severity);
    Some(Known { identity: stored.identity, topic: stored.topic, finding })
}

/// The ref is no branch and has no history, so it is replaced by force.
pub fn push(repo: &Repo, remote: &str, branch: &str, told: &Told) -> Result<()> {
    let finding = |known: &Known| StoredFinding {
        rule: known.finding.rule.id.to_owned(),
        subject: known.finding.subject.to_string(),
        is_note: known.finding.severity == Severity::Info,
        identity: known.identity.clone(),
        topic: known.topic.clone(),
    };
    let owners = told.known.iter().map(|(owner, known)| StoredOwner {
        owner: owner.as_ref().map(Owner::to_string),
        behind_since: told.behind.get(owner).copied(),
        findings: known.iter().map(finding).collect(),
    });
    let bytes = serde_json::to_vec(&StoredTold { format: FORMAT, owners: owners.collect() })
        .map_err(|error| Error::new(error.to_string()).at(FILE))?;
    let commit = repo.write_commit(&NewCommit {
        tree: repo.write_tree_with(None, &[(FILE.to_owned(), Some(&bytes))])?,
        parents: &[],
        message: "Owners were told of what was found until now\n",
        authored: told.at,
        committed: told.at,
    })?;
    repo.git_does(&[
        "push",
        "--quiet",
        "--force",
        "--no-follow-tags",
        "--",
        remote,
        &format!("{commit}:{REFS}/{branch}"),
    ])
}

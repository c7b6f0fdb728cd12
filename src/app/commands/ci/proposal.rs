//! Proposes the night's drift, and pushes the proposal.

use std::path::Path;

use super::REMOTE;
use super::settings::Host;
use crate::app::commands::adopt::Adopt;
use crate::app::commands::propose::{Propose, propose};
use crate::app::commands::sync::{LOCK_WAIT, MOST_LOCKED_ROUNDS, MOST_ROUNDS};
use crate::app::load::workspace::Workspace;
use crate::core::adopt::AdoptOptions;
use crate::core::base::error::{Error, Result};
use crate::core::outcome::Proposed;
use crate::programs::gh::PullRequest;
use crate::store::Push;

const TITLE: &str = "Follow the Glue catalog";

/// If another job pushes first, this one proposes again on top of that one's commit.
pub fn propose_and_push(workspace: &Workspace<'_>, branch: &str) -> Result<Proposed> {
    let (repo, base) = (workspace.models().repo()?, &workspace.policy.governed_branch);
    let adopt =
        Adopt { options: AdoptOptions { update: true, ..AdoptOptions::default() }, ..Adopt::default() };
    let options = Propose { branch: branch.to_owned(), adopt, breaking: false };
    let mut for_host = Vec::new();
    if Host::of(&workspace.context) == Host::GitLab {
        let keys = ["create".to_owned(), format!("target={base}"), format!("title={TITLE}")];
        for_host.extend(keys.map(|key| format!("merge_request.{key}")));
    }
    let mut locked_rounds = 0;
    for _ in 0..MOST_ROUNDS {
        let before = repo.local_branch(branch)?;
        let proposed = propose(workspace, &options)?;
        let tip = repo.newest_of(branch)?.filter(|_| proposed.is_open);
        let Some(tip) = tip.filter(|tip| repo.branch_on(REMOTE, branch).ok().flatten() != Some(*tip)) else {
            return Ok(proposed);
        };
        match repo.push(REMOTE, branch, tip, &for_host)? {
            Push::Done => return Ok(proposed),
            Push::Overtaken => {}
            Push::Locked(error) if locked_rounds + 1 == MOST_LOCKED_ROUNDS => return Err(error),
            Push::Locked(_) => {
                locked_rounds += 1;
                std::thread::sleep(LOCK_WAIT);
                repo.fetch(REMOTE, branch)?;
            }
        }
        if let Some(commit) = proposed.commit {
            repo.take_back(branch, commit, before)?;
        }
    }
    Err(Error::new(format!("other jobs pushed {branch} first, {MOST_ROUNDS} times in a row"))
        .next("run the job again"))
}

pub fn open_pull_request(workspace: &Workspace<'_>, branch: &str, body_file: &Path) -> Result<()> {
    let (folder, base) = (&workspace.context.folder, &workspace.policy.governed_branch);
    PullRequest { folder, head: branch, base, title: TITLE, body_file }.open_or_update()
}

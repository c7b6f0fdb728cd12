//! What gix cannot do, or what must go through the user's own git and credentials.

use std::path::PathBuf;
use std::process::{Command, Output};

use super::process::{failure, git_in, lock_in_the_way, run};
use super::refs::full_name;
use super::repo::Repo;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::base::time::Time;

/// A bare repository keeps no log of its refs unless asked to, and `past_tips_on` reads that log.
const KEEP_LOG: [&str; 2] = ["-c", "core.logAllRefUpdates=true"];

impl Repo {
    fn git_command(&self, arguments: &[&str]) -> Command {
        git_in(self.git().workdir().unwrap_or(self.git().git_dir()), arguments)
    }

    fn run_git(&self, arguments: &[&str]) -> Result<Output> {
        run(self.git_command(arguments))
    }

    /// Runs git. If it fails, the error quotes its message.
    pub fn git_does(&self, arguments: &[&str]) -> Result<()> {
        let output = self.run_git(arguments)?;
        if output.status.success() { Ok(()) } else { Err(failure(arguments[0], &output)) }
    }

    /// Lets git repack if it wants to, since gix never does. A failure here loses nothing, and is ignored.
    pub fn offer_maintenance(&self) {
        if self.git().config_snapshot().boolean("maintenance.auto") != Some(false) {
            let _ = self.run_git(&["maintenance", "run", "--auto", "--quiet"]);
        }
    }
}

pub enum Push {
    Done,
    /// Someone else moved the branch first.
    Overtaken,
    /// The branch is locked on the remote, by a push that is under way or by one that was killed.
    Locked(Error),
}

impl Repo {
    /// Fetches the branch even if this clone's refspecs leave it out. Returns `None` if the remote lacks it.
    pub fn fetch(&self, remote: &str, branch: &str) -> Result<Option<ObjectId>> {
        full_name(branch)?;
        let refspec = format!("+refs/heads/{branch}:refs/remotes/{remote}/{branch}");
        // A partial clone would otherwise leave out the very files that are wanted.
        let output = self.run_git(&[
            KEEP_LOG[0],
            KEEP_LOG[1],
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-filter",
            "--no-write-fetch-head",
            "--",
            remote,
            &refspec,
        ])?;
        match output.status.success() {
            true => self.branch_on(remote, branch),
            false if String::from_utf8_lossy(&output.stderr).contains("couldn't find remote ref") => Ok(None),
            false => {
                Err(failure("fetch", &output).next(format!("check that `git fetch {remote}` works here")))
            }
        }
    }

    /// Fetches every branch of `from` as those of `origin`, with all their history. A CI job's checkout has one
    /// commit of one branch.
    pub fn fetch_all_branches(&self, from: &str) -> Result<()> {
        const HEADS: &str = "+refs/heads/*:refs/remotes/origin/*";
        if self.is_shallow() {
            self.git_does(&["fetch", "--quiet", "--no-tags", "--unshallow", "origin", HEADS])?;
        }
        self.git_does(&["fetch", "--quiet", "--no-tags", "--prune", "--", from, HEADS])
    }

    /// Moves `branch` back from `tip`, or deletes it, to undo a commit that could not be pushed.
    pub fn take_back(&self, branch: &str, tip: ObjectId, before: Option<ObjectId>) -> Result<()> {
        let (name, tip) = (format!("refs/heads/{branch}"), tip.to_string());
        match before {
            Some(before) => self.git_does(&["update-ref", &name, &before.to_string(), &tip]),
            None => self.git_does(&["update-ref", "-d", &name, &tip]),
        }
    }

    /// Never forces. `options` are for the git host.
    pub fn push(&self, remote: &str, branch: &str, tip: ObjectId, options: &[String]) -> Result<Push> {
        let refspec = format!("{tip}:refs/heads/{branch}");
        let mut arguments = vec!["push", "--porcelain", "--no-follow-tags"];
        arguments.extend(options.iter().flat_map(|option| ["--push-option", option]));
        arguments.extend(["--", remote, &refspec]);
        let output = self.run_git(&arguments)?;
        if output.status.success() {
            // In a single-branch clone, git does not update the remote-tracking branch after a push.
            let (tracking, tip) = (format!("refs/remotes/{remote}/{branch}"), tip.to_string());
            let noted = self.run_git(&[KEEP_LOG[0], KEEP_LOG[1], "update-ref", &tracking, &tip])?;
            return if noted.status.success() { Ok(Push::Done) } else { Err(failure("update-ref", &noted)) };
        }
        let report = String::from_utf8_lossy(&output.stdout);
        let Some(verdict) =
            report.lines().find(|line| line.starts_with('!')).and_then(|line| line.rsplit('\t').next())
        else {
            return Err(failure("push", &output)
                .next(format!("nothing is lost in this clone; check that you may push to {remote}")));
        };
        // Servers have no standard message for "someone pushed first", so look whether the branch moved.
        let known = self.branch_on(remote, branch)?;
        if !verdict.contains("hook declined") && self.fetch(remote, branch)? != known {
            return Ok(Push::Overtaken);
        }
        let is_locked = String::from_utf8_lossy(&output.stderr).contains("cannot lock ref");
        if let Some(lock) = lock_in_the_way(&output) {
            let error = Error::new(format!("the branch {branch} is locked on {remote}, by the file {lock}"));
            return Ok(Push::Locked(error.next(format!(
                "nothing is lost in this clone; if no push is under way, delete that file on {remote}, or ask whoever runs it to"
            ))));
        } else if is_locked {
            return Ok(Push::Locked(failure("push", &output).next(format!(
                "nothing is lost in this clone; ask whoever runs {remote} why it cannot lock the branch {branch}"
            ))));
        }
        Err(Error::new(format!(
            "{remote} rejected the push by its own policy, {verdict}: {}",
            failure("push", &output)
        ))
        .next(format!(
            "nothing is lost in this clone; have this account allowed to push to the branch {branch}"
        )))
    }

    /// Commits the whole work tree as a person would. Only the demo does this.
    pub fn commit_all(&self, message: &str, author: &str, at: Time) -> Result<()> {
        self.git_does(&["add", "--all"])?;
        let mut command = self.git_command(&["commit", "--quiet", "--no-verify", "--message", message]);
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), author)
                .env(format!("GIT_{role}_EMAIL"), format!("{author}@example.com"));
            command.env(format!("GIT_{role}_DATE"), format!("{} +0000", at.timestamp()));
        }
        let output = run(command)?;
        if output.status.success() { Ok(()) } else { Err(failure("commit", &output)) }
    }
}

/// Git's own merge of base, ours and theirs, into ours. Returns whether it is clean.
pub fn merge_lines([base, ours, theirs]: &[PathBuf; 3], marker_size: usize) -> Result<bool> {
    let mut command = Command::new("git");
    command
        .args([
            "merge-file",
            &format!("--marker-size={marker_size}"),
            "-L",
            "ours",
            "-L",
            "base",
            "-L",
            "theirs",
        ])
        .args([ours, base, theirs]);
    let output = run(command)?;
    output
        .status
        .code()
        .filter(|conflicts| *conflicts < 128)
        .map(|conflicts| conflicts == 0)
        .ok_or_else(|| failure("merge-file", &output))
}

//! What gix cannot do, or what must go through the user's own git and credentials.

use std::process::{Command, Output, Stdio};

use super::repo::Repo;
use crate::core::error::{Error, Result};

impl Repo {
    fn run_git(&self, arguments: &[&str]) -> Result<Output> {
        let mut command = Command::new("git");
        command.current_dir(self.git().workdir().unwrap_or(self.git().git_dir())).args(arguments);
        // Git's answers are read here, so they must be in its own language.
        command.env("LC_ALL", "C").stdin(Stdio::null());
        command.output().map_err(|error| {
            Error::new(format!("could not run git: {error}")).next("install git, and put it on the PATH")
        })
    }

    /// Fails with what git said.
    pub fn git_does(&self, arguments: &[&str]) -> Result<()> {
        let output = self.run_git(arguments)?;
        if output.status.success() { Ok(()) } else { Err(failure(arguments[0], &output)) }
    }

    /// Gix never compacts, so git gets its usual chance to. Nothing depends on the outcome.
    pub fn offer_maintenance(&self) {
        if self.git().config_snapshot().boolean("maintenance.auto") != Some(false) {
            let _ = self.run_git(&["maintenance", "run", "--auto", "--quiet"]);
        }
    }
}

fn failure(verb: &str, output: &Output) -> Error {
    let said = String::from_utf8_lossy(&output.stderr);
    let lines = said.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("hint:"));
    Error::new(format!("git {verb} failed: {}", itertools::join(lines, " / ")))
}

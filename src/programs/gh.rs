//! Opens a pull request with GitHub's CLI.

use std::path::Path;
use std::process::Command;

use serde::Deserialize;

use super::run;
use crate::core::base::error::{Error, Result};

pub struct PullRequest<'a> {
    /// In the repository.
    pub folder: &'a Path,
    pub head: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body_file: &'a Path,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    number: u64,
    is_cross_repository: bool,
}

impl PullRequest<'_> {
    fn gh(&self, arguments: &[&str]) -> Result<String> {
        let answer =
            run(Command::new("gh").current_dir(self.folder).args(arguments), "install GitHub's CLI")?;
        answer.map_err(|said| Error::new(format!("`gh {}` failed: {said}", arguments[..2].join(" "))))
    }

    /// A fork can have a branch of the same name, and its pull request is not ours.
    fn number(&self) -> Result<Option<u64>> {
        let listed = self.gh(&[
            "pr",
            "list",
            "--head",
            self.head,
            "--base",
            self.base,
            "--json",
            "number,isCrossRepository",
        ])?;
        let listed: Vec<Listed> = serde_json::from_str(&listed).map_err(|error| {
            Error::new(format!("`gh pr list` gave an answer that cannot be read: {error}"))
        })?;
        Ok(listed.iter().find(|it| !it.is_cross_repository).map(|it| it.number))
    }

    /// Opens it, or gives the open one this description.
    pub fn open_or_update(&self) -> Result<()> {
        let body = self.body_file.to_string_lossy();
        if let Some(number) = self.number()? {
            return self.gh(&["pr", "edit", &number.to_string(), "--body-file", &body]).map(drop);
        }
        let Self { head, base, title, .. } = *self;
        match self.gh(&[
            "pr",
            "create",
            "--head",
            head,
            "--base",
            base,
            "--title",
            title,
            "--body-file",
            &body,
        ]) {
            // Another job may have opened it meanwhile.
            Err(error) if self.number()?.is_none() => Err(error
                .at(format!("{head} is pushed, but has no pull request"))
                .next("allow GitHub Actions to create pull requests, under Settings > Actions > General")),
            _ => Ok(()),
        }
    }
}

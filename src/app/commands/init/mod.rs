//! `init`: writes the template, and keeps whatever is there already.

mod renew;
mod template;

use std::path::Path;

use self::template::{
    APPENDED, BRANCH_LINE, CI_SCRIPT, GITLAB_FILE, GITLAB_INCLUDE, HOOKUPS, PRE_COMMIT_FILE, TEMPLATE,
    as_written, check_command,
};
use crate::app::context::Context;
use crate::app::load::workspace::folder_within;
use crate::core::base::error::{Error, Result};
use crate::core::model::files::{POLICY_FILE, SCHEMA_FILE};
use crate::core::model::policy::Policy;
use crate::core::outcome::Initialised;
use crate::files;
use crate::files::{FileChange, Replaces, WorkTreeLock};
use crate::store::Repo;
use crate::yaml;

pub use self::renew::renew;

/// `program` is how git can start this binary, as the merge driver.
pub fn init(context: &Context<'_>, folder: &Path, program: &str) -> Result<Initialised> {
    let given = context.folder.join(folder);
    let root = std::fs::create_dir_all(&given).and_then(|()| given.canonicalize()).map_err(|error| {
        Error::new(format!("could not make the folder: {error}"))
            .at(folder.display())
            .next("choose another folder")
    })?;
    let usual_branch = Policy::default().governed_branch;
    let found = Repo::discover(&root)?;
    let created_repository = found.is_none();
    let repo = found.map_or_else(|| Repo::init(&root, &usual_branch), Ok)?;
    if repo.work_tree().is_none() {
        return Err(Error::new("this repository is bare, so it has no place for the files")
            .next("run `purport init` in a clone"));
    }
    let lock = WorkTreeLock::take(&root, Some(repo.git_dir()), context.console)?;
    let lacks_usual_branch = repo.newest_of(&usual_branch)?.is_none();
    let own_branch = repo.current_branch()?.filter(|branch| *branch != usual_branch && lacks_usual_branch);
    let schema = yaml::json_schema();
    let (mut contents, mut kept) = (Vec::new(), Vec::new());
    for (path, text) in TEMPLATE.iter().copied().chain([(SCHEMA_FILE, schema.as_str())]) {
        let text = match &own_branch {
            Some(branch) if path == POLICY_FILE => {
                text.replace(BRANCH_LINE, &format!("governed_branch: {}", yaml::scalar(branch)))
            }
            _ => text.to_owned(),
        };
        if !exists(&root, path) {
            contents.push((path, text.into_bytes(), None));
            continue;
        }
        let existing = if APPENDED.contains(&path) { files::read_file(&root, path)? } else { None };
        match existing.clone().and_then(|existing| with_lines(existing, &text)) {
            Some(extended) => contents.push((path, extended, existing)),
            None => kept.push(path.to_owned()),
        }
    }
    let mut advice = Vec::new();
    // They come once, with the script, so that running `init` in a clone brings back none that the
    // team has moved or deleted.
    let within = folder_within(&repo, &root);
    let is_first_time = !exists(&root, CI_SCRIPT) && !repo.is_left_out(&format!("{within}{CI_SCRIPT}"))?;
    for &(usual, text) in HOOKUPS {
        let is_taken = exists(&root, usual);
        let path = if is_taken && usual == GITLAB_FILE { GITLAB_INCLUDE } else { usual };
        kept.extend(is_taken.then(|| usual.to_owned()));
        if is_first_time {
            advice.extend(hookup_advice(usual, &within, is_taken));
            contents.extend(
                (!exists(&root, path)).then(|| (path, as_written(path, &within, text).into_bytes(), None)),
            );
        }
    }
    // A file that a sparse checkout leaves out is there already, in git.
    for (path, ..) in &contents {
        kept.extend(repo.is_left_out(&format!("{within}{path}"))?.then(|| (*path).to_owned()));
    }
    contents.retain(|(path, ..)| !kept.iter().any(|kept| kept == path));
    let mut changes = Vec::new();
    for (path, bytes, existing) in &contents {
        let replaces =
            existing.as_deref().map_or(Replaces::Nothing, |bytes| Replaces::AsRead { path, bytes });
        changes.push(FileChange { path, bytes: Some(bytes), replaces });
    }
    // The script marks the first run as complete, so it goes last.
    changes.sort_by_key(|change| change.path == CI_SCRIPT);
    lock.write_all(&changes, context.console)?;
    advice.iter().for_each(|advice| context.console.warn(advice));
    if let Err(error) = super::merge_driver::register(&repo, program) {
        context
            .console
            .warn(&format!("the merge driver is not registered, so git merges types line by line: {error}"));
    }
    let written = contents.iter().map(|(path, ..)| (*path).to_owned()).collect();
    Ok(Initialised { folder: root.display().to_string(), created_repository, written, kept })
}

fn exists(root: &Path, path: &str) -> bool {
    root.join(path).symlink_metadata().is_ok()
}

/// What is left to do before the tool that reads `path` runs purport.
fn hookup_advice(path: &str, within: &str, is_taken: bool) -> Option<String> {
    let include = |file: &str| {
        format!(
            "for GitLab CI, add {within}{file} under `include:` in the {GITLAB_FILE} at the top of the repository"
        )
    };
    match path {
        GITLAB_FILE if is_taken => Some(include(GITLAB_INCLUDE)),
        PRE_COMMIT_FILE if is_taken => Some(format!(
            "{within}{path} is kept; to check the model before each commit, add a local hook that runs `{}`",
            check_command(within)
        )),
        _ if is_taken || within.is_empty() => None,
        GITLAB_FILE => Some(include(GITLAB_FILE)),
        _ => Some(format!(
            "{within}{path} has no effect there: move it to {path} at the top of the repository"
        )),
    }
}

/// `existing` with those of `lines` that it lacks; nothing if it lacks none.
fn with_lines(mut existing: Vec<u8>, lines: &str) -> Option<Vec<u8>> {
    let text = String::from_utf8_lossy(&existing).into_owned();
    let is_missing = |line: &&str| !text.lines().any(|own| own.trim() == *line);
    lines.lines().filter(|line| !line.starts_with('#')).find(is_missing)?;
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    if !text.is_empty() && !text.ends_with('\n') {
        existing.extend(line_end.bytes());
    }
    existing.extend(lines.lines().filter(is_missing).flat_map(|line| line.bytes().chain(line_end.bytes())));
    Some(existing)
}

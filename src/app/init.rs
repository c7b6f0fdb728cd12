//! `init`: writes the template, and keeps whatever is there already.

use std::path::Path;

use super::Context;
use crate::core::error::{Error, Result};
use crate::core::model::{POLICY_FILE, SCHEMA_FILE};
use crate::core::outcome::Initialised;
use crate::core::policy::Policy;
use crate::files::{self, FileChange};
use crate::store::Repo;
use crate::yaml;

macro_rules! template {
    ($($path:literal,)*) => {
        &[$(($path, include_str!(concat!("../../model-template/", $path))),)*]
    };
}

const TEMPLATE: &[(&str, &str)] = template!["purport.yaml", "README.md", ".gitattributes", ".gitignore",];

/// Lists of lines, to which ours are added.
const APPENDED: [&str; 2] = [".gitattributes", ".gitignore"];
const BRANCH_LINE: &str = "# governed_branch: main";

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
    let lacks_usual_branch = repo.newest_of(&usual_branch)?.is_none();
    let own_branch = repo.current_branch().filter(|branch| *branch != usual_branch && lacks_usual_branch);
    let schema = yaml::json_schema();
    let (mut contents, mut kept) = (Vec::new(), Vec::new());
    for (path, text) in TEMPLATE.iter().copied().chain([(SCHEMA_FILE, schema.as_str())]) {
        let text = match &own_branch {
            Some(branch) if path == POLICY_FILE => {
                text.replace(BRANCH_LINE, &format!("governed_branch: {}", yaml::scalar(branch)))
            }
            _ => text.to_owned(),
        };
        if root.join(path).symlink_metadata().is_err() {
            contents.push((path, text.into_bytes(), true));
            continue;
        }
        let existing = if APPENDED.contains(&path) { files::read_file(&root, path)? } else { None };
        match existing.and_then(|existing| with_lines(existing, &text)) {
            Some(extended) => contents.push((path, extended, false)),
            None => kept.push(path.to_owned()),
        }
    }
    let changes: Vec<_> = contents
        .iter()
        .map(|(path, bytes, is_new)| FileChange { path, bytes: Some(bytes), is_new: *is_new })
        .collect();
    files::write_all(&root, &changes, context.console)?;
    if let Err(error) = super::merge_driver::register(&repo, program) {
        context
            .console
            .warn(&format!("the merge driver is not registered, so git merges types line by line: {error}"));
    }
    let written = contents.iter().map(|(path, ..)| (*path).to_owned()).collect();
    Ok(Initialised { folder: root.display().to_string(), created_repository, written, kept })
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

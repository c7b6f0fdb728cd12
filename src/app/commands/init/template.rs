//! The files that `init` writes.

use crate::core::base::words::shell_word;
use crate::yaml;

macro_rules! template {
    ($($path:literal,)*) => {
        &[$(($path, include_str!(concat!("../../../../model-template/", $path))),)*]
    };
}

pub(super) const TEMPLATE: &[(&str, &str)] =
    template!["purport.yaml", "README.md", ".gitattributes", ".gitignore", "ci/purport.sh",];
/// Files that other tools read, and only at the top of a repository.
pub(super) const HOOKUPS: &[(&str, &str)] =
    template![".github/workflows/purport.yml", ".gitlab-ci.yml", ".pre-commit-config.yaml",];

pub(super) const CI_SCRIPT: &str = "ci/purport.sh";
pub(super) const GITLAB_FILE: &str = ".gitlab-ci.yml";
/// Where our jobs go if the team has a pipeline already.
pub(super) const GITLAB_INCLUDE: &str = "ci/purport.gitlab-ci.yml";
/// Follows our jobs where they are the whole pipeline.
pub(super) const GITLAB_OWN_PIPELINE: &str =
    include_str!("../../../../model-template/ci/own-pipeline.gitlab-ci.yml");
pub(super) const PRE_COMMIT_FILE: &str = ".pre-commit-config.yaml";

/// Lists of lines, to which ours are added.
pub(super) const APPENDED: [&str; 2] = [".gitattributes", ".gitignore"];
pub(super) const BRANCH_LINE: &str = "# governed_branch: main";

/// The template's `text` as it is written to `path`, for a model in the folder `within` of its repository.
pub(super) fn as_written(path: &str, within: &str, text: &str) -> String {
    let Some(folder) = within.strip_suffix('/') else {
        return text.to_owned() + if path == GITLAB_FILE { GITLAB_OWN_PIPELINE } else { "" };
    };
    text.replace("PURPORT_DIR: .\n", &format!("PURPORT_DIR: {}\n", yaml::scalar(folder)))
        .replace("entry: purport check", &format!("entry: {}", yaml::scalar(&check_command(within))))
}

pub(super) fn check_command(within: &str) -> String {
    let folder = within.strip_suffix('/').map(|folder| format!(" -C {}", shell_word(folder)));
    format!("purport{} check", folder.unwrap_or_default())
}

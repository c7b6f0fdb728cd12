//! `init --renew`: replaces the script and the jobs that an earlier version wrote, unless people changed them.

use sha2::{Digest, Sha256};

use super::template::{
    CI_SCRIPT, GITLAB_FILE, GITLAB_INCLUDE, GITLAB_OWN_PIPELINE, HOOKUPS, PRE_COMMIT_FILE, TEMPLATE,
    as_written,
};
use crate::app::load::workspace::Workspace;
use crate::core::base::error::{Error, Result};
use crate::core::outcome::{Renewal, Renewed};
use crate::files::{self, FileChange, Replaces, WorkTreeLock};

/// The `fingerprint` of each of these files in each version. A test asks for new ones when a file changes.
const KNOWN: [&str; 6] = [
    "550be9b7a927697c",
    "4c728a33fbf9a899",
    "5dbee084997acd42",
    "58427615c2c6f428",
    "c3cb42a90febf061",
    "2f50474316eab649",
];

/// The same wherever `init` wrote the file, and with either kind of line end.
fn fingerprint(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace(GITLAB_OWN_PIPELINE, "");
    let lines = text
        .split_inclusive('\n')
        .map(|line| if line.starts_with("  PURPORT_DIR: ") { "  PURPORT_DIR: .\n" } else { line });
    hex::encode(&Sha256::digest(lines.collect::<String>())[..8])
}

/// Each file that is renewed, with its template.
fn renewable() -> impl Iterator<Item = (&'static str, &'static str)> {
    let script = TEMPLATE.iter().filter(|(path, _)| *path == CI_SCRIPT);
    let jobs = HOOKUPS.iter().filter(|(path, _)| *path != PRE_COMMIT_FILE);
    let included =
        HOOKUPS.iter().filter(|(path, _)| *path == GITLAB_FILE).map(|(_, text)| (GITLAB_INCLUDE, *text));
    script.chain(jobs).copied().chain(included)
}

pub fn renew(workspace: &Workspace<'_>) -> Result<Vec<Renewed>> {
    let (models, console) = (workspace.models(), workspace.context.console);
    let (root, within) = (models.root()?, models.folder);
    let top = root.ancestors().nth(within.matches('/').count()).unwrap_or(root);
    let lock = WorkTreeLock::take(top, Some(models.repo()?.git_dir()), console)?;
    let (mut outcomes, mut writes) = (Vec::new(), Vec::new());
    for (usual, template) in renewable() {
        // A workflow works only at the top, so in a larger repository people have moved it there.
        let places = [format!("{within}{usual}")]
            .into_iter()
            .chain(usual.starts_with(".github/").then(|| usual.to_owned()));
        for path in itertools::Itertools::dedup(places) {
            // The team's own pipeline, which includes our jobs, is not ours to renew.
            let is_ours =
                |bytes: &Vec<u8>| usual != GITLAB_FILE || String::from_utf8_lossy(bytes).contains(CI_SCRIPT);
            let Some(old) = files::read_file(top, &path)?.filter(is_ours) else { continue };
            let (new, found) = (as_written(usual, within, template), fingerprint(&old));
            let outcome = if found == fingerprint(new.as_bytes()) {
                Renewal::Current
            } else if KNOWN.contains(&found.as_str()) {
                writes.push((path.clone(), new, Some(old)));
                Renewal::Replaced
            } else {
                let beside = format!("{path}.new");
                match files::read_file(top, &beside)? {
                    Some(there) if !KNOWN.contains(&fingerprint(&there).as_str()) => {
                        return Err(Error::new("has changes that would be lost, so no file was changed")
                            .at(beside)
                            .next(format!("move it to {path}, or delete it")));
                    }
                    there => writes.push((beside, new, there)),
                }
                Renewal::Changed
            };
            outcomes.push(Renewed { path, outcome });
        }
    }
    let changes = writes.iter().map(|(path, new, old)| FileChange {
        path,
        bytes: Some(new.as_bytes()),
        replaces: old.as_deref().map_or(Replaces::Nothing, |bytes| Replaces::AsRead { path, bytes }),
    });
    lock.write_all(&changes.collect::<Vec<_>>(), console).map(|()| outcomes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_version_will_know_todays_files() {
        for (path, template) in renewable() {
            let today = fingerprint(as_written(path, "data/lake/", template).as_bytes());
            assert!(KNOWN.contains(&today.as_str()), "add {today} to KNOWN, for {path}");
        }
    }
}

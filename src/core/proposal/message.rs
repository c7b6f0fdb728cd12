//! What a proposal's commit says, to its reviewer and to the next run.

use std::collections::BTreeSet;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::core::base::name::ObjectId;
use crate::core::base::subject::Subject;
use crate::core::base::time::rfc3339;
use crate::core::base::words::{commit_line, count, grouped, some_of};
use crate::core::model::edit::Decision;
use crate::core::model::policy::Policy;
use crate::core::outcome::Proposed;
use crate::core::schema::diff::Change;

/// Marks the commits that `propose` made, and names their snapshot.
pub const TRAILER: &str = "Purport-Snapshot: ";
/// Sums up the files that such a commit wrote, which shows whether a person has amended it.
pub const FILES_TRAILER: &str = "Purport-Files: ";
const MOST_LINES: usize = 100;

/// Each file's path from the root, and its content unless it is deleted.
pub fn digest_of_files(files: impl IntoIterator<Item = (String, Option<ObjectId>)>) -> String {
    let lines = files
        .into_iter()
        .sorted()
        .map(|(path, id)| format!("{path}\0{}\n", id.map(|id| id.to_string()).unwrap_or_default()));
    hex::encode(&Sha256::digest(lines.collect::<String>())[..16])
}

pub fn message(proposed: &Proposed, files_digest: &str, policy: &Policy) -> String {
    let Proposed { adopted, withdrawn, left_out, likely_renames, snapshot, .. } = proposed;
    let line = |change: &Change| format!("{}: {}", change.subject, change.describe(&policy.sensitivities));
    let (mut accepted, mut kept, mut tables) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (change, decision) in &adopted.decisions {
        match decision {
            Decision::Kept(why) => kept.push(format!("{} ({why})", line(change))),
            Decision::Unconfirmed(subject) => accepted.push(format!(
                "{} (check the meaning of {subject}, then delete `unconfirmed`)",
                line(change)
            )),
            Decision::Accepted => accepted.push(line(change)),
        }
        tables.extend(change.subject.table().filter(|_| !matches!(decision, Decision::Kept(_))));
    }
    let tables = Vec::from_iter(tables);
    let actions = [
        (!accepted.is_empty())
            .then(|| format!("accept {} in {}", count(accepted.len(), "change"), some_of(&tables, 1))),
        (!adopted.new_types.is_empty()).then(|| format!("adopt {}", count(adopted.new_types.len(), "table"))),
        (!withdrawn.is_empty()).then(|| format!("withdraw {}", count(withdrawn.len(), "change"))),
        (adopted.inner_fields_listed > 0)
            .then(|| format!("list {}", count(adopted.inner_fields_listed, "inner field"))),
    ];
    let mut title = itertools::join(actions.into_iter().flatten(), ", ");
    title.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    let commit = snapshot.commit.map(|commit| commit.to_string()).unwrap_or_default();
    let mut lines = vec![
        title,
        String::new(),
        format!("From the snapshot {commit}"),
        format!("of {}.", snapshot.observed_at().map(rfc3339).unwrap_or_default()),
    ];
    for (heading, items) in [
        ("Accepted:", accepted),
        (
            "Adopted, with no owner or definition yet:",
            adopted.new_types.iter().map(|(id, _)| id.to_string()).collect(),
        ),
        ("Personal data in the adopted tables:", adopted.with_personal_data.iter().map(line).collect()),
        (
            "Withdrawn, since the catalog and the governed branch agree again:",
            withdrawn.iter().map(Subject::to_string).collect(),
        ),
        ("Gone from the catalog and kept in the model:", kept),
        (
            "Left out for a person to decide:",
            left_out.iter().map(|(change, why)| format!("{} ({})", line(change), why.describe())).collect(),
        ),
        (
            "Held back, since these look like renames:",
            likely_renames.iter().map(|(old, new)| format!("{old} to {new}")).collect(),
        ),
    ] {
        lines.extend([String::new(), heading.to_owned()].into_iter().filter(|_| !items.is_empty()));
        lines.extend(items.iter().take(MOST_LINES).map(|item| format!("- {item}")));
        lines.extend(
            (items.len() > MOST_LINES).then(|| format!("- and {} more", grouped(items.len() - MOST_LINES))),
        );
    }
    lines.extend([String::new(), format!("{TRAILER}{commit}"), format!("{FILES_TRAILER}{files_digest}")]);
    lines.iter().map(|line| commit_line(line) + "\n").collect()
}

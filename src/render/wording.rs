//! Phrases that several formats share.

use crate::core::audit::Summary;
use crate::core::coverage::Share;
use crate::core::finding::{Breakage, OtherEnd, Since};
use crate::core::outcome::{CatalogVersion, ModelVersion};
use crate::core::time::to_minute;
use crate::core::words::{count, grouped};

/// `41/48 (85%)`.
pub fn share(share: Share) -> String {
    let percent = share.percent().map(|percent| format!(" ({percent}%)")).unwrap_or_default();
    format!("{}/{}{percent}", grouped(share.part), grouped(share.total))
}

/// `1 error, 12 warnings, 40 notes`.
pub fn totals(summary: &Summary) -> String {
    let waived =
        if summary.waived > 0 { format!(", {} waived", grouped(summary.waived)) } else { String::new() };
    format!(
        "{}, {}, {}{waived}",
        count(summary.error, "error"),
        count(summary.warning, "warning"),
        count(summary.info, "note")
    )
}

pub fn since(since: &Since) -> String {
    let first = to_minute(since.first_seen);
    let when = match since.last_clean {
        Some(clean) => format!("{first} (clean on {})", to_minute(clean)),
        None if since.history_is_cut => {
            "unknown: this clone is shallow and its history is cut (git fetch --unshallow)".to_owned()
        }
        None => format!("{first}, when the table was first seen"),
    };
    when + &since.crawler.as_ref().map(|name| format!(", crawler {name}")).unwrap_or_default()
}

pub fn breakage(breakage: &Breakage) -> String {
    let join = |direction: &str, OtherEnd { subject, hive_type, owner }: &OtherEnd| {
        let hive_type = hive_type.as_ref().map(|hive_type| format!(" ({hive_type})")).unwrap_or_default();
        let owner = owner.as_ref().map(|owner| format!(", owned by {owner}")).unwrap_or_default();
        format!("the join {direction} {subject}{hive_type}{owner}")
    };
    match breakage {
        Breakage::JoinTo(end) => join("to", end),
        Breakage::JoinFrom(end) => join("from", end),
        Breakage::PrimaryKey(key) => format!("the primary key ({key})"),
    }
}

pub fn model_version(version: &ModelVersion) -> String {
    match (version.commit, version.is_work_tree) {
        (Some(commit), _) if version.dirty => {
            format!("the work tree ({} with uncommitted changes)", commit.short())
        }
        (Some(commit), _) => format!("model {}", commit.short()),
        (None, true) => "the work tree (not committed yet)".to_owned(),
        (None, false) => "an empty model".to_owned(),
    }
}

pub fn catalog_version(version: &CatalogVersion) -> String {
    match version.commit.zip(version.observed_at()) {
        Some((commit, at)) => format!("snapshot {} of {} UTC", commit.short(), to_minute(at)),
        None => "the exports given".to_owned(),
    }
}

/// `identifier (a guess: its name has the word `id`)`.
pub fn likenesses(likenesses: &[crate::core::likeness::Likeness]) -> String {
    let each = likenesses.iter().map(|found| {
        format!("{} ({}{})", found.like.word(), if found.is_guess { "a guess: " } else { "" }, found.reason)
    });
    itertools::join(each, "; ")
}

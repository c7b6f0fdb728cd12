//! `diff`, `review` and `propose`.

use std::io;

use serde::Serialize;
use serde_json::{Value, json};

use super::audit::{CatalogOut, FindingOut, ModelOut, findings};
use super::caveats::caveats;
use super::document::{document, subjects};
use super::snapshots::{ChangeOut, changes};
use crate::core::base::subject::Subject;
use crate::core::model::edit::Decision;
use crate::core::model::policy::Policy;
use crate::core::model::policy_diff::PolicyChange;
use crate::core::outcome::{Compared, Proposed};
use crate::core::review::Review;
use crate::core::rules::finding::AffectedView;
use crate::render::Out;

pub(super) fn policy_change(it: &PolicyChange) -> Value {
    json!({"key": it.key, "change": if it.is_added { "added" } else { "removed" }, "message": it.describe()})
}

fn policy_changes(changes: &[PolicyChange]) -> Value {
    changes.iter().map(policy_change).collect()
}

pub fn compared(out: Out<'_>, compared: &Compared) -> io::Result<()> {
    #[derive(Serialize)]
    struct Body<C> {
        changes: C,
        unchecked_changes: C,
        policy_changes: Value,
        caveats: Value,
    }
    document(
        out,
        Body {
            changes: changes(&compared.changes, &compared.policy),
            unchecked_changes: changes(&compared.unchecked, &compared.policy),
            policy_changes: policy_changes(&compared.policy_changes),
            caveats: caveats(&compared.caveats),
        },
    )
}

pub fn review(out: Out<'_>, review: &Review) -> io::Result<()> {
    let affected = |(change, view): &(Subject, AffectedView)| json!({"subject": view.id.to_string(), "owner": view.owner, "change": change.to_string(), "through": view.through.as_ref().map(ToString::to_string)});
    let body = json!({
        "base": {"commit": review.base},
        "model": ModelOut::from(&review.proposal),
        "catalog": review.catalog.as_ref().map(CatalogOut::from),
        "policy_changes": policy_changes(&review.policy_changes),
        "changes": changes(&review.changes, &review.policy),
        "resolved": findings(&review.resolved),
        "introduced": findings(&review.introduced),
        "weakened": Vec::from_iter(review.weakened().map(FindingOut::from)),
        "affected_views": Vec::from_iter(review.affected_views.iter().map(affected)),
        "owners": Vec::from_iter(review.owners.keys()),
        "untouched_meaning": subjects(&review.untouched_meaning()),
    });
    document(out, body)
}

pub fn proposed(out: Out<'_>, proposed: &Proposed, policy: &Policy) -> io::Result<()> {
    let decided = |kept: bool| {
        let decisions = proposed
            .adopted
            .decisions
            .iter()
            .filter(|(_, decision)| matches!(decision, Decision::Kept(_)) == kept);
        decisions.map(|(change, _)| ChangeOut::new(change, policy)).collect::<Vec<_>>()
    };
    let rename = |(old, new): &(Subject, Subject)| json!({"from": old.to_string(), "to": new.to_string()});
    let body = json!({
        "branch": proposed.branch,
        "commit": proposed.commit,
        "open": proposed.is_open,
        "snapshot": proposed.snapshot.commit,
        "adopted": Vec::from_iter(proposed.adopted.new_types.iter().map(|(id, _)| id.to_string())),
        "accepted": decided(false),
        "kept": decided(true),
        "withdrawn": subjects(&proposed.withdrawn),
        "left_out": Vec::from_iter(proposed.left_out.iter().map(|(change, _)| ChangeOut::new(change, policy))),
        "likely_renames": Vec::from_iter(proposed.likely_renames.iter().map(rename)),
    });
    document(out, body)
}

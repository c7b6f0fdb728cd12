//! Changes, and what an import recorded.

use std::io;

use serde::Serialize;
use serde_json::{Value, json};

use super::Each;
use super::document::document;
use crate::core::base::name::Text;
use crate::core::model::policy::Policy;
use crate::core::outcome::{Imported, Synced};
use crate::core::schema::diff::{Change, FlatChange};
use crate::render::Out;

#[derive(Serialize)]
pub struct ChangeOut {
    subject: String,
    change: &'static str,
    attribute: Option<&'static str>,
    before: Value,
    after: Value,
    /// Only on an unchecked change: where the value stands in Glue's table object.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    /// Only on something personal that is added or removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    sensitivity: Option<Box<Text>>,
    impact: ImpactOut,
    message: String,
}

#[derive(Serialize)]
struct ImpactOut {
    queries: &'static str,
    files: &'static str,
}

impl ChangeOut {
    pub fn new(whole: &Change, policy: &Policy) -> Self {
        let FlatChange { change, attribute, before, after } = whole.flat();
        let impact = ImpactOut { queries: whole.impact.queries.word(), files: whole.impact.files.word() };
        Self {
            subject: whole.subject.to_string(),
            change,
            attribute,
            before,
            after,
            key: whole.as_unchecked().map(|value| value.key.clone()),
            sensitivity: whole.sensitivity.clone(),
            impact,
            message: whole.describe(&policy.sensitivities),
        }
    }
}

pub fn changes(changes: &[Change], policy: &Policy) -> impl Serialize {
    Each(changes.iter().map(|change| ChangeOut::new(change, policy)))
}

pub fn imported(out: Out<'_>, snapshots: &[Imported], policy: &Policy) -> io::Result<()> {
    let snapshot = |Imported { commit, observed }: &Imported| {
        let databases = observed.databases.iter().map(|it| {
            (it.name.as_str().to_owned(), json!({"tables": it.tables, "whole": it.is_whole, "held": it.held}))
        });
        json!({
            "commit": commit,
            "observed_at": observed.at,
            "late": observed.is_late,
            "databases": databases.collect::<serde_json::Map<_, _>>(),
            "changes": changes(&observed.changes, policy),
        "unchecked_changes": changes(&observed.unchecked, policy),
        })
    };
    document(out, json!({"snapshots": snapshots.iter().map(snapshot).collect::<Vec<_>>()}))
}

pub fn synced(out: Out<'_>, branches: &[Synced]) -> io::Result<()> {
    let branch = |it: &Synced| json!({"branch": it.branch, "remote": it.remote, "commit": it.tip, "fetched": it.fetched, "merged": it.merged, "pushed": it.pushed});
    document(out, json!({"branches": Vec::from_iter(branches.iter().map(branch))}))
}

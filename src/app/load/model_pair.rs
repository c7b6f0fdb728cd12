//! Two models, loaded only as far as their differences reach.

use std::collections::BTreeSet;

use super::model_files::ModelFiles;
use super::models::Models;
use super::stored_model::StoredModel;
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::base::scope::Scope;
use crate::core::lineage::sensitive_changes::{mark_sensitive, written_meanings};
use crate::core::model::diff::diff_types;
use crate::core::model::policy_diff::{PolicyChange, diff_policy};
use crate::core::schema::diff::{Change, breaking_first};

pub struct ModelPair<'w> {
    pub before: StoredModel<'w>,
    pub after: StoredModel<'w>,
    /// The files that differ.
    pub paths: Vec<String>,
    /// The types in those files.
    pub ids: Vec<TableId>,
}

impl<'w> ModelPair<'w> {
    pub fn load(models: &Models<'w>, before: ModelFiles<'w>, after: ModelFiles<'w>) -> Result<Self> {
        let (changed, commit) = (after.changes_since(&before)?, before.commit());
        let paths = changed.iter().map(|(path, _)| path.to_string()).collect();
        let mut before = models.empty()?.moved_to(before)?.0;
        let (mut after, update) = before.moved_to(after)?;
        let ids: BTreeSet<_> = update.earlier.into_iter().map(|(id, _)| id).collect();
        let scope = Scope::Tables(ids.clone());
        // If both are broken, the later one is what the user can mend.
        after.require_sound(&scope)?;
        after.hold(&scope)?;
        before.require_sound(&scope).and_then(|()| before.hold(&scope)).map_err(|error| match commit {
            Some(commit) => error.at(format!("in {}", commit.short())),
            None => error,
        })?;
        Ok(Self { before, after, paths, ids: ids.into_iter().collect() })
    }

    pub fn changes(&self) -> Vec<Change> {
        breaking_first(diff_types(|id| self.before.loaded().dataset(id), self.after.loaded(), &self.ids))
    }

    /// Like `changes`, with personal data marked.
    pub fn changes_to_show(&self) -> Result<Vec<Change>> {
        let (mut changes, sides) = (self.changes(), [&self.before, &self.after].map(StoredModel::loaded));
        mark_sensitive(&mut changes, |id| {
            written_meanings(id, sides.map(|model| model.dataset(id)), &sides[0].policy)
        })?;
        Ok(changes)
    }

    pub fn policy_changes(&self) -> Vec<PolicyChange> {
        diff_policy(self.before.loaded(), self.after.loaded())
    }
}

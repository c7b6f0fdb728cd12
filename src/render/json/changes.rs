//! `import`, `sync`, `diff`, `review` and `propose`.

use indexmap::IndexMap;

use super::audit::{Findings, findings};
use super::output::{List, list, output, text, texts};
use super::shared::{CatalogObject, CaveatObject, ChangeObject, ModelObject, PolicyChangeObject};
use crate::core::base::name::ObjectId;
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::model::edit::Decision;
use crate::core::model::policy::Policy;
use crate::core::outcome::{Compared, DatabaseSummary, Imported, Proposed, Synced};
use crate::core::review::Review;
use crate::core::rules::finding::AffectedView;
use crate::core::schema::diff::Change;

output! {
    /// `import`.
    Import<'a>(all: &'a [Imported], policy: &'a Policy) {
        snapshots: List<'a, SnapshotObject<'a>> = list(all, |it| SnapshotObject::of(it, policy)),
    }
    SnapshotObject<'a>(it: &'a Imported, policy: &'a Policy) {
        commit: String = it.commit.to_string(),
        observed_at: Time = it.observed.at,
        late: bool = it.observed.is_late,
        databases: IndexMap<&'a str, ImportedDatabase> =
            it.observed.databases.iter().map(|one| (one.name.as_str(), ImportedDatabase::of(one))).collect(),
        changes: Changes<'a> = changes(&it.observed.changes, policy),
        unchecked_changes: Changes<'a> = changes(&it.observed.unchecked, policy),
    }
    ImportedDatabase(it: &DatabaseSummary) {
        tables: usize = it.tables,
        whole: bool = it.is_whole,
        held: usize = it.held,
    }
    /// `sync`.
    Sync<'a>(all: &'a [Synced]) {
        branches: List<'a, SyncedBranch<'a>> = list(all, SyncedBranch::of),
    }
    SyncedBranch<'a>(it: &'a Synced) {
        branch: &'a str = &it.branch,
        remote: &'a str = &it.remote,
        commit: Option<String> = text(it.tip),
        fetched: bool = it.fetched,
        merged: bool = it.merged,
        pushed: bool = it.pushed,
    }
    /// `diff`.
    Diff<'a>(it: &'a Compared) {
        changes: Changes<'a> = changes(&it.changes, &it.policy),
        unchecked_changes: Changes<'a> = changes(&it.unchecked, &it.policy),
        policy_changes: List<'a, PolicyChangeObject> = list(&it.policy_changes, PolicyChangeObject::of),
        caveats: List<'a, CaveatObject> = list(&it.caveats, CaveatObject::of),
    }
    /// `review`.
    ReviewResult<'a>(it: &'a Review) {
        base: MergeBase = MergeBase::of(it.base),
        model: ModelObject = ModelObject::of(&it.proposal),
        catalog: Option<CatalogObject> = it.catalog.as_ref().map(CatalogObject::of),
        policy_changes: List<'a, PolicyChangeObject> = list(&it.policy_changes, PolicyChangeObject::of),
        changes: Changes<'a> = changes(&it.changes, &it.policy),
        resolved: Findings<'a> = findings(&it.resolved),
        introduced: Findings<'a> = findings(&it.introduced),
        weakened: Findings<'a> = findings(it.weakened()),
        affected_views: List<'a, AffectedViewObject> =
            list(&it.affected_views, |(change, view)| AffectedViewObject::of(change, view)),
        owners: Vec<String> = texts(it.owners.keys()),
        untouched_meaning: Vec<String> = texts(it.untouched_meaning()),
    }
    MergeBase(id: ObjectId) {
        commit: String = id.to_string(),
    }
    AffectedViewObject(change: &Subject, view: &AffectedView) {
        subject: String = view.reader.to_string(),
        kind: &'static str = view.reader.kind(),
        owner: Option<String> = text(view.owner.as_ref()),
        change: String = change.to_string(),
        through: Option<String> = text(view.through.as_ref()),
    }
    /// `propose`.
    Propose<'a>(it: &'a Proposed, policy: &'a Policy) {
        branch: &'a str = &it.branch,
        commit: Option<String> = text(it.commit),
        open: bool = it.is_open,
        snapshot: Option<String> = text(it.snapshot.commit),
        adopted: Vec<String> = texts(it.adopted.new_types.iter().map(|(id, _)| id)),
        accepted: Changes<'a> = changes(decided(it, false), policy),
        kept: Changes<'a> = changes(decided(it, true), policy),
        withdrawn: Vec<String> = texts(&it.withdrawn),
        left_out: Changes<'a> = changes(it.left_out.iter().map(|(change, _)| change), policy),
        likely_renames: List<'a, Rename> = list(&it.likely_renames, |(old, new)| Rename::of(old, new)),
    }
    Rename(old: &Subject, new: &Subject) {
        from: String = old.to_string(),
        to: String = new.to_string(),
    }
}

type Changes<'a> = List<'a, ChangeObject>;

fn changes<'a>(all: impl IntoIterator<Item = &'a Change, IntoIter: 'a>, policy: &'a Policy) -> Changes<'a> {
    list(all, |change| ChangeObject::of(change, policy))
}

fn decided(proposed: &Proposed, is_kept: bool) -> impl Iterator<Item = &Change> {
    let all = proposed.adopted.decisions.iter();
    all.filter(move |(_, decision)| matches!(decision, Decision::Kept(_)) == is_kept)
        .map(|(change, _)| change)
}

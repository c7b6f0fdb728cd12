//! `diff`, between two models or two snapshots.

use std::sync::Arc;

use itertools::Itertools;

use crate::app::load::model_pair::ModelPair;
use crate::app::load::models::Models;
use crate::app::load::point::Point;
use crate::app::load::tables::Tables;
use crate::app::load::workspace::Workspace;
use crate::core::base::error::Result;
use crate::core::base::file_name::stem;
use crate::core::base::name::ObjectId;
use crate::core::base::name::TableId;
use crate::core::base::scope::Scope;
use crate::core::catalog::Catalog;
use crate::core::catalog::diff::SnapshotSource;
use crate::core::catalog::diff::{diff_tables, split_unchecked};
use crate::core::history::Window;
use crate::core::lineage::recorded::{TraceSource, Traces};
use crate::core::lineage::sensitive_changes::mark_sensitive;
use crate::core::lineage::views::{ViewCache, Views};
use crate::core::model::ModelSource;
use crate::core::model::files::FileEdit;
use crate::core::outcome::Compared;
use crate::core::schema::diff::Change;
use crate::core::schema::table::ParameterLists;
use crate::core::schema::table::Table;
use crate::core::schema::table::TableSource;

pub fn diff_models(
    models: &Models<'_>,
    from: &Point,
    to: Option<&Point>,
    with_patch: bool,
) -> Result<Compared> {
    let pair = ModelPair::load(models, models.at(Some(from))?, models.at(to)?)?;
    let edit = |path: &String| {
        Ok(FileEdit {
            path: path.clone(),
            before: pair.before.files.text(path)?,
            after: pair.after.files.text(path)?,
            encoding: Default::default(),
        })
    };
    Ok(Compared {
        changes: pair.changes_to_show()?,
        unchecked: Vec::new(),
        caveats: models.caveat_at(Some(from))?.into_iter().chain(models.caveat_at(to)?).dedup().collect(),
        policy_changes: pair.policy_changes(),
        patch: pair.paths.iter().filter(|_| with_patch).map(edit).collect::<Result<_>>()?,
        policy: pair.after.policy().clone(),
    })
}

pub fn diff_snapshots(
    workspace: &Workspace<'_>,
    from: &Point,
    to: Option<&Point>,
    with_patch: bool,
) -> Result<Compared> {
    let (first, snapshots) = (workspace.snapshots().holding(Some(from))?, workspace.snapshots().holding(to)?);
    let (earlier, later) = (first.catalog_with_caveats(Some(from))?, snapshots.catalog_with_caveats(to)?);
    let window = match later.time {
        Some(_) => Window { since: earlier.time.min(later.time), until: earlier.time.max(later.time) },
        None => Window { since: earlier.time, until: None },
    };
    let between = snapshots.timeline()?.retracted_in(window, &Scope::default());
    let caveats = [earlier.caveats, between, later.caveats].into_iter().flatten().sorted().dedup().collect();
    let (before, after, tables) = (earlier.catalog, later.catalog, snapshots.tables());
    let ids = before.changed_tables(&after);
    let source = TwoSides {
        earlier: first.tables(),
        before: &before,
        later: &tables,
        is_one_branch: first.branch_name == snapshots.branch_name,
    };
    let edit = |id: &TableId| {
        let text = |content| Ok(crate::glue::with_decoded_views(&tables.blobs.read(content)?));
        let [before, after] = [&before, &after].map(|side| side.content(id).map(text).transpose());
        let path = format!("databases/{}/{}.json", stem(&id.database), stem(&id.table));
        Ok(FileEdit { path, before: before?, after: after?, encoding: Default::default() })
    };
    let (mut changes, unchecked) =
        split_unchecked(diff_tables(&before, &after, &ids, &source, &snapshots.policy.parameters)?);
    if let Err(error) = mark_by_current_model(&workspace.models(), &mut changes, [&before, &after], &source) {
        snapshots
            .context
            .console
            .warn(&format!("personal data is not marked, since the model cannot be read: {error}"));
    }
    Ok(Compared {
        patch: ids.iter().filter(|_| with_patch).map(edit).collect::<Result<_>>()?,
        unchecked,
        caveats,
        changes,
        policy_changes: Vec::new(),
        policy: snapshots.policy.clone(),
    })
}

/// The two sides may be different environments, each with a map of its own.
struct TwoSides<'a, 'w> {
    earlier: Tables<'w>,
    before: &'a Catalog,
    later: &'a Tables<'w>,
    is_one_branch: bool,
}

impl TraceSource for TwoSides<'_, '_> {
    fn traces(&self) -> Result<Arc<Traces>> {
        self.later.traces()
    }
}

impl TableSource for TwoSides<'_, '_> {
    fn read(&self, id: &TableId, content: ObjectId, lists: &ParameterLists) -> Result<Arc<Table>> {
        if self.before.content(id) == Some(content) { &self.earlier } else { self.later }
            .read(id, content, lists)
    }
}

impl SnapshotSource for TwoSides<'_, '_> {
    /// Between environments nearly all of those differ, from the account to the crawler.
    fn unchecked_changes(
        &self,
        id: &TableId,
        contents: [ObjectId; 2],
        changes: &[Change],
        lists: &ParameterLists,
    ) -> Result<Vec<Change>> {
        if self.is_one_branch {
            self.later.unchecked_changes(id, contents, changes, lists)
        } else {
            Ok(Vec::new())
        }
    }

    fn marks_metadata_location(&self, snapshot: ObjectId) -> Result<bool> {
        self.later.marks_metadata_location(snapshot)
    }
}

fn mark_by_current_model(
    models: &Models<'_>,
    changes: &mut [Change],
    catalogs: [&Catalog; 2],
    tables: &dyn TraceSource,
) -> Result<()> {
    if !changes.iter().any(Change::is_addition_or_removal) {
        return Ok(());
    }
    let model = models.load(models.current()?, &Scope::Tables(Default::default()))?;
    let caches = [ViewCache::default(), ViewCache::default()];
    let [before, after] = [0, 1].map(|side| Views {
        model: &model,
        catalog: catalogs[side],
        tables,
        now: models.context.now(),
        cache: &caches[side],
    });
    mark_sensitive(changes, |id| Ok([before.meaning(id)?, after.meaning(id)?]))
}

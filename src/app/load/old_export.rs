//! Refuses an export that is older than what the branch has already seen.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use crate::core::base::error::{Error, Result};
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::time::rfc3339;
use crate::core::catalog::Catalog;
use crate::core::catalog::observe::Sightings;
use crate::store::CatalogBranch;

/// `before` is the catalog just before the export, and `earlier_snapshots` gives those up to then, the newest first.
pub fn require_not_older(
    branch: &CatalogBranch<'_>,
    earlier_snapshots: impl FnOnce() -> Result<Vec<ObjectId>>,
    sightings: &Sightings,
    before: &Catalog,
    next_step: &str,
) -> Result<()> {
    // A table that differs from the last snapshot, and was written before it. Unless it changed while that
    // snapshot's export ran, this export is old. Only such a table is worth a search of the whole history.
    let mut suspects = HashSet::new();
    let mut last_snapshots = BTreeSet::new();
    for (database, seen) in sightings {
        for (table, update) in &seen.updates {
            let id = TableId::new(database, table);
            let Some(last_seen) = before.last_seen(&id) else { continue };
            last_snapshots.insert(last_seen);
            if update.at <= last_seen.at && before.content(&id).is_some_and(|old| old != seen.tables[table]) {
                suspects.insert(id);
            }
        }
    }
    let snapshots = if suspects.is_empty() {
        last_snapshots.iter().rev().filter_map(|seen| seen.commit).collect()
    } else {
        earlier_snapshots()?
    };
    for snapshot in snapshots.into_iter().unique() {
        for (database, tables) in branch.updates_in(snapshot)? {
            for (table, known) in tables {
                let id = TableId::new(&database, &table);
                let Some(update) = sightings.get(&database).and_then(|it| it.updates.get(&table)) else {
                    continue;
                };
                // Only the newest word on a table counts, so that `--allow-older` is needed once.
                let is_newest = suspects.remove(&id)
                    || before.last_seen(&id).is_some_and(|it| it.commit == Some(snapshot));
                if is_newest && update.is_before(&known) {
                    let [own, other] = [update, &known].map(|it| match it.version {
                        Some(version) => format!("{} (version {version})", rfc3339(it.at)),
                        None => rfc3339(it.at),
                    });
                    return Err(Error::new(format!(
                        "this export is older than the snapshot {}: it has {id} as of {own}, and that saw it as of {other}",
                        snapshot.short()
                    ))
                    .next(next_step));
                }
            }
        }
    }
    Ok(())
}

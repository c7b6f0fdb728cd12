//! When Glue last wrote each table. This tells an old export from a table that was changed back.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Catalog;
use super::observe::SeenDatabase;
use crate::core::base::name::{Name, TableId};
use crate::core::base::time::Time;

/// A snapshot keeps the updates of this many of the tables that it changed.
const MOST_CHANGED: usize = 500;
/// It also keeps those of this many other tables in each database.
const MOST_OTHERS: usize = 3;

/// A table's `UpdateTime`, `CreateTime` and `VersionId`. The names of the fields are the stored format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TableUpdate {
    pub at: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<u64>,
}

/// By database and table.
pub type Updates = BTreeMap<Name, BTreeMap<Name, TableUpdate>>;

impl TableUpdate {
    /// Where time and version disagree, as after a change of the clock, neither is taken for older.
    pub fn is_before(&self, other: &Self) -> bool {
        // A table that was dropped and created again counts its versions from the start.
        match self.version.zip(other.version).filter(|_| self.created == other.created) {
            Some((own, others)) => self.at <= other.at && own <= others && self != other,
            None => self.at < other.at,
        }
    }
}

/// Those that are most likely to give an old export away. Crawlers update every table every night, so keeping
/// them all would make each snapshot as large as the lake.
pub fn updates_to_keep(sightings: &BTreeMap<Name, SeenDatabase>, before: &Catalog) -> Updates {
    let (mut changed, mut kept) = (Vec::new(), Vec::new());
    for (name, seen) in sightings {
        let mut others = Vec::new();
        for (table, update) in &seen.updates {
            match before.content(&TableId::new(name, table)) {
                Some(old) if seen.tables.get(table) != Some(&old) => changed.push((name, table, update)),
                _ => others.push((name, table, update)),
            }
        }
        // An old export lacks a table that is new, so one that was updated after its creation tells more.
        let rank =
            |(.., update): &(_, _, &TableUpdate)| Reverse((update.created != Some(update.at), update.at));
        kept.extend(others.into_iter().k_smallest_by_key(MOST_OTHERS, rank));
    }
    kept.extend(changed.into_iter().k_smallest_by_key(MOST_CHANGED, |(.., update)| Reverse(update.at)));
    let mut updates = Updates::new();
    for (database, table, update) in kept {
        updates.entry(database.clone()).or_default().insert(table.clone(), *update);
    }
    updates
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::testing::time;

    fn update(created: u32, at: u32, version: u64) -> TableUpdate {
        TableUpdate { at: time(at), created: Some(time(created)), version: Some(version) }
    }

    #[test]
    fn an_earlier_time_or_version_is_older_unless_the_other_is_later() {
        assert!(update(1, 2, 1).is_before(&update(1, 3, 2)));
        assert!(update(1, 2, 1).is_before(&update(1, 2, 2)));
        assert!(update(1, 2, 1).is_before(&update(1, 3, 1)));
        assert!(!update(1, 2, 1).is_before(&update(1, 2, 1)));
        assert!(!update(1, 2, 3).is_before(&update(1, 3, 2)));
    }

    #[test]
    fn the_versions_of_a_table_that_was_created_again_are_not_compared() {
        assert!(update(1, 2, 7).is_before(&update(3, 3, 0)));
        assert!(!update(3, 3, 0).is_before(&update(1, 2, 7)));
    }
}

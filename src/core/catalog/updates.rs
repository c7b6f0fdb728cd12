//! When Glue last wrote each table. This tells an old export from a table that was changed back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::core::base::name::Name;
use crate::core::base::time::Time;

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

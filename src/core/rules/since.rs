//! When a finding began, and what brought it about.

use serde::{Deserialize, Serialize};

use crate::core::base::name::{ObjectId, Text};
use crate::core::base::time::Time;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Since {
    /// `None` if the start cannot be known, for the reason that `cause` gives.
    pub first_seen: Option<Time>,
    /// The last snapshot that showed the table without this finding.
    pub last_clean: Option<Time>,
    pub cause: Cause,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    /// With the crawler that had last written the table.
    Snapshot {
        crawler: Option<Text>,
    },
    ModelCommit(ObjectId),
    /// A check, a dbt test or a list of partitions.
    Evidence,
    /// The table or field was `planned`, and the date passed without it.
    PlannedDatePassed,
    UncommittedEdit,
    /// It stood already where this shallow clone's history begins.
    HiddenByShallowClone,
}

impl Since {
    pub fn unknown(cause: Cause) -> Self {
        Self { first_seen: None, last_clean: None, cause }
    }
}

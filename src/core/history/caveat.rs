//! What an answer about the past rests on, where its reader would not expect it.

use std::collections::BTreeMap;
use std::fmt;

use chrono::TimeDelta;

use crate::core::base::name::{Name, ObjectId};
use crate::core::base::time::{Time, roughly, to_minute};
use crate::core::base::words::some_of;
use crate::core::catalog::Catalog;

/// Longer than the gap between weekly imports, even if one is late.
const OLD: TimeDelta = TimeDelta::days(14);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caveat {
    /// The answer leaves out this snapshot, which an audit at that time did use.
    Retracted { at: Time, snapshot: ObjectId, reason: String },
    /// These databases were last seen long before the time `asked` about.
    OldSnapshot { at: Time, snapshot: ObjectId, databases: Vec<Name>, asked: Time },
    /// A proposal counts from its commit, because no merge commit says when it was accepted.
    FastForwarded { at: Time, commit: ObjectId },
}

impl Caveat {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Retracted { .. } => "retracted",
            Self::OldSnapshot { .. } => "old-snapshot",
            Self::FastForwarded { .. } => "fast-forwarded",
        }
    }

    /// The commit that it is about, and its time.
    pub fn commit(&self) -> (ObjectId, Time) {
        let (Self::Retracted { at, snapshot: id, .. }
        | Self::OldSnapshot { at, snapshot: id, .. }
        | Self::FastForwarded { at, commit: id }) = self;
        (*id, *at)
    }

    /// `catalog` is the one at the time `asked` about.
    pub fn old_snapshots(catalog: &Catalog, asked: Time) -> impl Iterator<Item = Self> {
        let mut by_snapshot: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (name, database) in &catalog.databases {
            if let Some(stamp) = database.newest().filter(|stamp| asked - stamp.at >= OLD) {
                by_snapshot.entry(stamp).or_default().push(name.clone());
            }
        }
        by_snapshot.into_iter().filter_map(move |(stamp, databases)| {
            Some(Self::OldSnapshot { at: stamp.at, snapshot: stamp.commit?, databases, asked })
        })
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Retracted { at, snapshot, reason } => write!(
                f,
                "the snapshot {} of {} UTC was retracted, and is left out: {reason}",
                snapshot.short(),
                to_minute(*at)
            ),
            Self::OldSnapshot { at, snapshot, databases, asked } => write!(
                f,
                "at {} UTC the newest snapshot of {} was {} old ({} of {} UTC); what changed in between is not known",
                to_minute(*asked),
                some_of(databases, 3),
                roughly(*asked - *at),
                snapshot.short(),
                to_minute(*at)
            ),
            Self::FastForwarded { at, commit } => write!(
                f,
                "the proposal {} was fast-forwarded, so git does not know when it was merged; it counts from its commit at {} UTC. Merge proposals with --no-ff",
                commit.short(),
                to_minute(*at)
            ),
        }
    }
}

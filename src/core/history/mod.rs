//! Audits over time: a point for each event, and the episodes of drift between them.

mod blame;
pub mod builder;
pub mod causes;
mod caveat;
mod dates;
mod episodes;
mod log;
mod moment;
mod reused_names;

use chrono::{Datelike, TimeDelta};

use crate::core::audit::summary::Summary;
use crate::core::base::error::Result;
use crate::core::base::time::Time;
use crate::core::coverage::Coverage;

pub use self::blame::{Attribution, Authorship, Blame, TypeVersion, catalog_changes_by_table};
pub use self::caveat::Caveat;
pub use self::episodes::{Episode, ResolvedBy};
pub use self::log::{Event, follow_renames};
pub use self::moment::{EventSource, Moment};
pub use self::reused_names::ReusedNames;

#[derive(Debug, Clone)]
pub struct HistoryPoint {
    pub moment: Moment,
    /// Or why there is a gap.
    pub figures: Result<(Summary, Coverage), String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Period {
    Day,
    Week,
    Month,
}

impl Period {
    fn of(self, time: Time) -> (i32, u32) {
        match self {
            Self::Day => (time.year(), time.ordinal()),
            Self::Week => (time.iso_week().year(), time.iso_week().week()),
            Self::Month => (time.year(), time.month()),
        }
    }
}

/// Both ends count.
#[derive(Debug, Clone, Copy, Default)]
pub struct Window {
    pub since: Option<Time>,
    pub until: Option<Time>,
}

impl Window {
    pub fn holds(self, time: Time) -> bool {
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time <= until)
    }
}

#[derive(Debug, Clone)]
pub struct History {
    /// Oldest first.
    pub points: Vec<HistoryPoint>,
    pub episodes: Vec<Episode>,
    /// A shallow clone hides what came before the first point.
    pub is_cut: bool,
    /// What the ages of open episodes are measured to.
    pub now: Time,
    pub caveats: Vec<Caveat>,
}

impl History {
    /// Keeps the points in `window`, and the episodes that were open at some time in it.
    pub fn narrow(&mut self, window: Window) {
        self.points.retain(|point| window.holds(point.moment.at));
        self.episodes.retain(|episode| {
            window.until.is_none_or(|until| episode.opened <= until)
                && window.since.zip(episode.resolved).is_none_or(|(since, (resolved, _))| since <= resolved)
        });
    }

    /// Keeps the last point of each period.
    pub fn thin(&mut self, period: Period) {
        self.points.reverse();
        self.points.dedup_by_key(|point| period.of(point.moment.at));
        self.points.reverse();
    }

    /// Over the resolved episodes whose start is known. One that the policy hid was not mended.
    pub fn median_time_to_resolve(&self) -> Option<TimeDelta> {
        let resolved = self
            .episodes
            .iter()
            .filter(|episode| episode.resolved.is_some_and(|(_, by)| by != ResolvedBy::Policy));
        let lengths: Vec<_> =
            itertools::sorted(resolved.filter_map(|episode| episode.length(self.now))).collect();
        Some((*lengths.get(lengths.len().checked_sub(1)? / 2)? + lengths[lengths.len() / 2]) / 2)
    }
}

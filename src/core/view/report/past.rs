//! History and timelines, up to the point that the report is about and no further.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::core::base::name::TableId;
use crate::core::base::subject::Subject;
use crate::core::base::time::{Age, Time};
use crate::core::history::{Caveat, Event, EventSource, History, HistoryPoint, ReusedNames};
use crate::core::model::policy::Policy;
use crate::core::schema::diff::Change;

pub struct Trend {
    /// Oldest first.
    pub points: Vec<HistoryPoint>,
    /// A shallow clone hides what came before the first point.
    pub is_cut: bool,
    pub caveats: Vec<Caveat>,
}

impl Trend {
    /// With no `end`, all of `history`.
    pub fn until(mut history: History, end: Option<Time>) -> Self {
        let is_known = |time: Time| end.is_none_or(|end| time <= end);
        history.points.retain(|point| is_known(point.moment.at));
        history.caveats.retain(|caveat| is_known(caveat.commit().1));
        Self { points: history.points, is_cut: history.is_cut, caveats: history.caveats }
    }

    /// Each point with the time after which it says nothing of the lake, because its snapshot is older than `max_age`.
    pub fn with_expiry(&self, max_age: Age) -> impl Iterator<Item = (&HistoryPoint, Option<Time>)> {
        self.points.iter().scan(None, move |expiry, point| {
            if point.moment.source == EventSource::Catalog {
                *expiry = point.moment.at.checked_add_signed(max_age.length());
            }
            Some((point, expiry.map(|at| at.max(point.moment.at))))
        })
    }

    /// Takes the points from `time` on from `other`.
    pub fn continued(mut self, time: Time, other: Self) -> Self {
        self.points.retain(|point| point.moment.at < time);
        self.points.extend(other.points.into_iter().filter(|point| point.moment.at >= time));
        self
    }
}

/// One change in a table's timeline.
pub struct TimelineChange<'a> {
    /// A place in `Timelines::events`.
    pub event: usize,
    pub change: &'a Change,
    pub description: String,
}

pub struct Timelines {
    /// Newest first.
    pub events: Vec<Event>,
    /// A shallow clone hides what came before.
    pub is_cut: bool,
    /// Why the changes of the newest commits are missing.
    pub fault: Option<String>,
    /// Each table's changes, as the place of the event and the place within it.
    places: BTreeMap<TableId, Vec<(usize, usize)>>,
    former_ids: BTreeMap<TableId, Vec<TableId>>,
    reused: ReusedNames,
    /// When each table that left the catalog was last seen in it.
    pub last_present: BTreeMap<TableId, Time>,
}

impl Timelines {
    /// `events` come oldest first within each branch; `renames` are old and new subjects.
    pub fn new(
        mut events: Vec<Event>,
        renames: &[(Subject, Subject)],
        last_present: BTreeMap<TableId, Time>,
        is_cut: bool,
        fault: Option<String>,
    ) -> Self {
        events.retain(|event| !event.changes.is_empty());
        events.sort_by_key(|event| event.at);
        events.reverse();
        let mut places: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (event, Event { changes, .. }) in events.iter().enumerate() {
            let tables = changes.iter().zip(0..).filter_map(|(it, place)| Some((it.subject.table()?, place)));
            tables.for_each(|(id, place)| places.entry(id).or_default().push((event, place)));
        }
        let mut former_ids: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let of_tables = renames.iter().filter(|(old, _)| old.column().is_none());
        for (old, new) in of_tables.filter_map(|(old, new)| old.table().zip(new.table())) {
            former_ids.entry(new).or_default().push(old);
        }
        Self {
            reused: ReusedNames::find(&events, renames),
            events,
            is_cut,
            fault,
            places,
            former_ids,
            last_present,
        }
    }

    /// The changes of a table under any of its names, newest first.
    pub fn of(&self, id: &TableId, policy: &Policy) -> Vec<TimelineChange<'_>> {
        let (mut names, mut due) = (BTreeSet::new(), vec![id]);
        while let Some(name) = due.pop() {
            if names.insert(name) {
                due.extend(self.former_ids.get(name).into_iter().flatten());
            }
        }
        let places = names.into_iter().flat_map(|name| {
            let is_this_tables = move |(event, _): &&(usize, usize)| {
                self.reused
                    .means_later_table(name, &self.events[*event])
                    .is_none_or(|is_later| is_later == (name == id))
            };
            self.places.get(name).into_iter().flatten().filter(is_this_tables)
        });
        let entry = |(event, place): &(usize, usize)| {
            let change = &self.events[*event].changes[*place];
            TimelineChange { event: *event, change, description: change.describe(&policy.sensitivities) }
        };
        places.sorted().map(entry).collect()
    }
}

//! History and timelines, up to the point that the report is about and no further.

use std::collections::HashMap;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::core::base::name::TableId;
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::base::words::grouped;
use crate::core::history::ReusedNames;
use crate::core::history::{Event, History, HistoryPoint};
use crate::core::model::policy::Policy;
use crate::core::schema::diff::Change;

/// A table that changes every night must not outweigh the rest of the page.
const MOST_ENTRIES: usize = 200;
/// Of more changes of one kind in one commit, so many are listed and the rest are counted.
const MOST_OF_A_KIND: usize = 5;

pub struct Trend {
    /// Oldest first.
    pub points: Vec<HistoryPoint>,
    /// A shallow clone hides what came before the first point.
    pub is_cut: bool,
}

impl Trend {
    /// With no `end`, all of `history`.
    pub fn until(mut history: History, end: Option<Time>) -> Self {
        let is_known = |time: Time| end.is_none_or(|end| time <= end);
        history.points.retain(|point| is_known(point.moment.at));
        Self { points: history.points, is_cut: history.is_cut }
    }

    /// Takes the points from `time` on from `other`.
    pub fn continued(mut self, time: Time, other: Self) -> Self {
        self.points.retain(|point| point.moment.at < time);
        self.points.extend(other.points.into_iter().filter(|point| point.moment.at >= time));
        self
    }
}

/// One change in a table's timeline.
pub struct TimelineChange {
    /// A place in `Timelines::events`.
    pub event: usize,
    pub subject: Subject,
    pub description: String,
    pub is_breaking: bool,
    /// The texts before and after, where prose was reworded.
    pub rewording: Option<(String, String)>,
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

    /// The newest changes of a table under any of its names, and how many older ones there are.
    pub fn of(&self, id: &TableId, policy: &Policy) -> (Vec<TimelineChange>, usize) {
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
        let (mut entries, mut older) = (Vec::new(), 0);
        for (event, places) in &places.sorted().chunk_by(|(event, _)| *event) {
            let changes = places.map(|(_, place)| &self.events[event].changes[*place]);
            if entries.len() < MOST_ENTRIES {
                entries.extend(folded(event, id, changes, policy));
            } else {
                older += changes.count();
            }
        }
        (entries, older)
    }
}

/// One event's changes, with each long run of one kind cut short.
fn folded<'c>(
    event: usize,
    id: &TableId,
    changes: impl Iterator<Item = &'c Change>,
    policy: &Policy,
) -> Vec<TimelineChange> {
    let kind =
        |change: &Change| (std::mem::discriminant(&change.what), change.attribute(), change.is_breaking());
    let changes = Vec::from_iter(changes);
    let (totals, mut listed, mut entries) =
        (changes.iter().counts_by(|it| kind(it)), HashMap::new(), Vec::new());
    for change in changes {
        let (so_far, is_breaking) = (listed.entry(kind(change)).or_insert(0), change.is_breaking());
        let rest = totals[&kind(change)].saturating_sub(MOST_OF_A_KIND);
        *so_far += 1;
        if *so_far <= MOST_OF_A_KIND || rest == 1 {
            entries.push(TimelineChange {
                event,
                subject: change.subject.clone(),
                description: change.describe(&policy.sensitivities),
                is_breaking,
                rewording: change.rewording().map(|(old, new)| (old.to_owned(), new.to_owned())),
            });
        }
        if *so_far == MOST_OF_A_KIND && rest > 1 {
            let description =
                format!("and {} more changes of this kind, which `purport log` lists", grouped(rest));
            entries.push(TimelineChange {
                event,
                subject: Subject::of_table(id),
                description,
                is_breaking,
                rewording: None,
            });
        }
    }
    entries
}

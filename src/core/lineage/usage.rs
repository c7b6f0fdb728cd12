//! How often recorded queries have read each field.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::TimeDelta;
use itertools::Itertools;

use crate::core::base::name::{TableId, Text};
use crate::core::base::subject::Subject;
use crate::core::base::time::{Age, Date, Time};
use crate::core::model::source::Label;

/// What a query read, also through views. Many queries have the same.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReadSet {
    /// Fields, and each table that it names.
    pub subjects: BTreeSet<Subject>,
    /// The tables of which it may have read more fields.
    pub opaque: BTreeSet<TableId>,
}

impl ReadSet {
    /// Whether it has the field, something inside it, or a struct around it.
    pub fn has_field(&self, field: &Subject) -> bool {
        let column = field.whole_column();
        self.subjects.range(&column..).take_while(|it| it.is_within(&column)).any(|it| it.overlaps(field))
    }
}

/// One query. Its id is cut to 32 bits, which is enough to tell it among those of its workgroup and day.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueryMark {
    pub id: u32,
    /// A place among the batch's read sets.
    pub reads: u32,
    pub failed_at: Option<Time>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Workgroup {
    pub name: Text,
    pub source: Option<Label>,
}

/// The queries of one workgroup on one day.
#[derive(Debug, Clone, PartialEq)]
pub struct QueryDay {
    pub first: Time,
    pub last: Time,
    /// In order.
    pub queries: Vec<QueryMark>,
}

/// What one `trace` recorded.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct UsageBatch {
    pub read_sets: Vec<ReadSet>,
    pub days: BTreeMap<(Date, Workgroup), QueryDay>,
}

/// What the counts rest on.
#[derive(Debug, Clone, PartialEq)]
pub struct UsageWindow {
    pub from: Time,
    pub until: Time,
    /// How many days in between have a recorded query.
    pub days: usize,
    pub workgroups: Vec<Text>,
}

/// How one subject was used.
#[derive(Debug, Clone, PartialEq)]
pub struct Usage {
    pub queries: usize,
    pub failed: usize,
    /// Those whose queries read it.
    pub workgroups: Vec<Text>,
    pub from: Time,
    pub until: Time,
}

#[derive(Default)]
struct Tally {
    reads: ReadSet,
    queries: usize,
    failures: Vec<Time>,
    workgroups: BTreeSet<Text>,
}

pub struct UsageLog {
    pub window: UsageWindow,
    /// The time of each workgroup's newest query.
    pub newest: HashMap<Workgroup, Time>,
    tallies: Vec<Tally>,
    /// For each table and each column, what was read of it, with the place of the tally.
    by_column: HashMap<Subject, Vec<(Subject, usize)>>,
    opaque: HashMap<TableId, usize>,
}

impl UsageLog {
    /// Counts each query once, however many batches have it. The window ends on the last day up to `now` that has a
    /// query, and is `length` long. Returns `None` if there is no such day.
    pub fn new(batches: &[UsageBatch], now: Time, length: Age) -> Option<Self> {
        let days =
            batches.iter().flat_map(|batch| batch.days.iter().map(move |(key, day)| (key, day, batch)));
        let mut days = days.filter(|(_, day, _)| day.first <= now).collect_vec();
        let until = days.iter().map(|(_, day, _)| day.last.min(now)).max()?;
        days.retain(|(_, day, _)| until - day.last <= length.length().max(TimeDelta::zero()));
        let window = UsageWindow {
            from: days.iter().map(|(_, day, _)| day.first).min()?,
            until,
            days: days.iter().map(|((date, _), ..)| date).unique().count(),
            workgroups: days.iter().map(|((_, group), ..)| group.name.clone()).sorted().dedup().collect(),
        };
        let newest =
            days.iter().map(|((_, group), day, _)| (group.clone(), day.last)).into_grouping_map().max();
        let mut tallies: HashMap<(*const UsageBatch, u32), Tally> = HashMap::new();
        // One query may have been traced once with its source and once without.
        for ((_, workgroup), copies) in
            days.iter().into_group_map_by(|((date, group), ..)| (*date, &group.name))
        {
            let mut counted = HashMap::<u32, usize>::new();
            for (_, day, batch) in &copies {
                // Two queries of one batch are different ones, even if their ids are cut to the same.
                for same in day.queries.chunk_by(|a, b| a.id == b.id) {
                    let known =
                        if copies.len() == 1 { &mut 0 } else { counted.entry(same[0].id).or_default() };
                    for query in same.iter().skip(*known) {
                        let tally = tallies.entry((*batch, query.reads)).or_insert_with(|| Tally {
                            reads: batch.read_sets.get(query.reads as usize).cloned().unwrap_or_default(),
                            ..Tally::default()
                        });
                        tally.queries += 1;
                        tally.failures.extend(query.failed_at.filter(|at| *at <= now));
                        if !tally.workgroups.contains(workgroup) {
                            tally.workgroups.insert(workgroup.clone());
                        }
                    }
                    *known = same.len().max(*known);
                }
            }
        }
        let (tallies, mut by_column, mut opaque) =
            (tallies.into_values().collect_vec(), HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (place, tally) in tallies.iter().enumerate() {
            for subject in &tally.reads.subjects {
                by_column.entry(subject.whole_column()).or_default().push((subject.clone(), place));
            }
            for id in &tally.reads.opaque {
                *opaque.entry(id.clone()).or_default() += tally.queries;
            }
        }
        Some(Self { window, newest, tallies, by_column, opaque })
    }

    fn tallies_of(&self, subject: &Subject) -> impl Iterator<Item = &Tally> + Clone {
        let places: BTreeSet<_> = match subject.table() {
            Some(_) => {
                let reads = self.by_column.get(&subject.whole_column()).into_iter().flatten();
                reads.filter(|(read, _)| read.overlaps(subject)).map(|(_, place)| *place).collect()
            }
            None => {
                let columns = self.by_column.iter().filter(|(column, _)| column.is_within(subject));
                columns.flat_map(|(_, reads)| reads).map(|(_, place)| *place).collect()
            }
        };
        Vec::from_iter(places).into_iter().map(|place| &self.tallies[place])
    }

    pub fn queries(&self, subject: &Subject) -> usize {
        self.tallies_of(subject).map(|tally| tally.queries).sum()
    }

    /// Only the failures after `since` count, if it is given.
    pub fn of(&self, subject: &Subject, since: Option<Time>) -> Usage {
        let tallies = self.tallies_of(subject);
        Usage {
            queries: tallies.clone().map(|tally| tally.queries).sum(),
            failed: tallies.clone().flat_map(|tally| &tally.failures).filter(|at| Some(**at) > since).count(),
            workgroups: tallies.flat_map(|tally| &tally.workgroups).sorted().dedup().cloned().collect(),
            from: self.window.from,
            until: self.window.until,
        }
    }

    /// How many queries named the table and could not be resolved, so that they may have read any field of it.
    pub fn unresolved_queries(&self, id: &TableId) -> usize {
        self.opaque.get(id).copied().unwrap_or(0)
    }
}

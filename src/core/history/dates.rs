//! When each finding of one table began. Every date of a finding, in any command, is worked out here.
//!
//! A drift begins at the first snapshot or model commit after which the table and its type differ in
//! that way. Waivers, exclusions and severities play no part.

use std::collections::BTreeMap;

use crate::core::audit::table::{DriftKey, DriftState};
use crate::core::base::name::ObjectId;
use crate::core::base::subject::Subject;
use crate::core::base::time::{Date, Time, start_of_day};
use crate::core::rules::since::{Cause, Since};
use crate::core::rules::{Property, RuleFamily};

/// The snapshot or commit after which a table is looked at.
#[derive(Debug, Clone, Copy)]
pub struct DatingEvent {
    pub at: Time,
    /// `None` for a snapshot.
    pub model_commit: Option<ObjectId>,
    /// It is the arrival of evidence.
    pub is_evidence: bool,
    /// When the last snapshot before this event showed the table.
    pub seen_before: Option<Time>,
    /// Whatever came before this event is not known, as in a shallow clone.
    pub hides_earlier: bool,
}

/// Follows one table from event to event, oldest first.
#[derive(Default)]
pub struct DriftDates {
    standing: BTreeMap<DriftKey, Since>,
    announced: BTreeMap<DriftKey, Option<Date>>,
    /// The table was governed and readable after the last event, so the absence of a drift meant something.
    was_compared: bool,
    last_compared: Option<Time>,
    /// What came before the first event is not known, and the table has not been readable since.
    is_past_hidden: bool,
}

impl DriftDates {
    pub fn advance(&mut self, event: DatingEvent, state: &DriftState) {
        if self.was_compared {
            self.last_compared = event.seen_before;
        }
        self.is_past_hidden |= event.hides_earlier;
        let mut before = std::mem::take(&mut self.standing);
        for key in &state.standing {
            if !self.standing.contains_key(key) {
                let since = before.remove(key).unwrap_or_else(|| self.start(key, event, state));
                self.standing.insert(key.clone(), since);
            }
        }
        self.standing.extend(before.into_iter().filter(|((_, subject), _)| is_hidden(subject, state)));
        self.is_past_hidden &= state.is_unreadable;
        // Of two for one key, the first counts.
        self.announced = state.announced.iter().rev().cloned().collect();
        self.was_compared = state.is_governed && !state.is_unreadable;
        if !state.is_governed {
            self.last_compared = None;
        }
    }

    pub fn since(&self, key: &DriftKey) -> Option<&Since> {
        self.standing.get(key)
    }

    fn start(&self, key: &DriftKey, event: DatingEvent, state: &DriftState) -> Since {
        if self.is_past_hidden {
            return Since::unknown(Cause::HiddenByShallowClone);
        }
        let announcement = self.announced.get(key);
        let overdue_from = announcement.and_then(|planned| (*planned)?.succ_opt()).map(start_of_day);
        if let Some(from) = overdue_from.filter(|from| *from <= event.at) {
            return Since { first_seen: Some(from), last_clean: None, cause: Cause::PlannedDatePassed };
        }
        if event.is_evidence && key.0.family == RuleFamily::Evidence {
            return Since { first_seen: Some(event.at), last_clean: None, cause: Cause::Evidence };
        }
        let cause = match event.model_commit {
            Some(commit) => Cause::ModelCommit(commit),
            None => Cause::Snapshot { crawler: state.crawler.clone() },
        };
        let last_clean =
            if key.0.is(Property::JudgedWithoutType) { event.seen_before } else { self.last_compared };
        Since { first_seen: Some(event.at), last_clean: last_clean.filter(|_| announcement.is_none()), cause }
    }
}

/// An unreadable schema hides the drift of a field; it does not end it.
pub fn is_hidden(subject: &Subject, state: &DriftState) -> bool {
    state.is_unreadable && subject.column().is_some()
}

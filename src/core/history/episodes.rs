//! An episode is one rule's finding on one subject, from when it appears until it goes.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use chrono::TimeDelta;

use super::dates::{DatingEvent, DriftDates, is_hidden};
use super::{EventSource, Moment};
use crate::core::audit::table::TableResult;
use crate::core::audit::totals::Filter;
use crate::core::base::keywords::keywords;
use crate::core::base::name::TableId;
use crate::core::base::owner::Owner;
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::catalog::Catalog;
use crate::core::model::policy::Policy;
use crate::core::rules::evidence::Values;
use crate::core::rules::finding::Finding;
use crate::core::rules::since::Since;
use crate::core::rules::{Property, Rule, RuleFamily};

keywords! {
    pub enum ResolvedBy {
        /// The catalog went back.
        Catalog = "catalog",
        /// The model accepted the drift.
        Model = "model",
        /// Newer evidence showed that it no longer holds.
        Evidence = "evidence",
        /// An exclusion or a rule turned off hid it.
        Policy = "policy",
    }
}

#[derive(Debug, Clone)]
pub struct Episode {
    pub rule: &'static Rule,
    pub subject: Subject,
    /// These four are as last seen.
    pub severity: Severity,
    pub owner: Option<Owner>,
    pub values: Values<String>,
    pub is_waived: bool,
    pub since: Since,
    /// The first point that counted it. A drift that began under a waiver is older than this.
    pub opened: Time,
    pub resolved: Option<(Time, ResolvedBy)>,
}

impl Episode {
    /// Returns `None` where a shallow clone hides it.
    pub fn start(&self) -> Option<Time> {
        self.since.first_seen
    }

    /// Until it was resolved, or until `now`.
    pub fn length(&self, now: Time) -> Option<TimeDelta> {
        Some((self.resolved.map_or(now, |(at, _)| at) - self.start()?).max(TimeDelta::zero()))
    }
}

/// One point, and what changed since the one before.
pub struct HistoryStep<'a> {
    pub moment: Moment,
    pub policy: &'a Policy,
    /// `None` at the first point.
    pub before: Option<&'a Catalog>,
    pub in_catalog: &'a BTreeSet<TableId>,
    pub in_model: &'a BTreeSet<TableId>,
    pub is_cut: bool,
}

#[derive(Default)]
struct TableState {
    open: Vec<Episode>,
    dates: DriftDates,
}

#[derive(Default)]
pub struct Episodes {
    tables: BTreeMap<TableId, TableState>,
    closed: Vec<Episode>,
}

impl Episodes {
    pub fn follow(&mut self, step: &HistoryStep<'_>, id: &TableId, result: &TableResult, filter: &Filter) {
        let state = self.tables.entry(id.clone()).or_default();
        state.dates.advance(step.event_for(id), &result.drift);
        let findings = result
            .findings
            .iter()
            .filter(|finding| finding.rule.is(Property::Dated) && filter.admits(finding));
        let (announced, standing): (Vec<_>, Vec<_>) = findings.partition(|finding| finding.announced);
        let [announced_keys, standing_keys] = [&announced, &standing]
            .map(|all| HashSet::<_>::from_iter(all.iter().map(|it| (it.rule, &it.subject))));
        let has_ended = |episode: &mut Episode| {
            let key = (episode.rule, &episode.subject);
            let can_tell = !result.is_unreadable
                || !is_hidden(&episode.subject, &result.drift)
                || announced_keys.contains(&key);
            can_tell && !standing_keys.contains(&key)
        };
        for mut episode in state.open.extract_if(.., has_ended) {
            episode.resolved = Some((step.moment.at, step.resolver(id, &episode)));
            self.closed.push(episode);
        }
        let mut open: BTreeMap<_, _> =
            state.open.drain(..).map(|it| ((it.rule, it.subject.clone()), it)).collect();
        for finding in standing {
            let key = (finding.rule, finding.subject.clone());
            // A refuted claim has its date from the evidence.
            let since = finding.context().since.as_ref().or_else(|| state.dates.since(&key));
            let Some(since) = since else { continue };
            let known = open.get(&key).map(|episode| episode.opened);
            // A waiver ends no episode, and what it has always covered starts none.
            if known.is_none() && finding.waived.is_some() {
                continue;
            }
            let episode = Episode {
                rule: finding.rule,
                subject: finding.subject.clone(),
                severity: finding.severity,
                owner: finding.owner.clone(),
                values: finding.values(),
                is_waived: finding.waived.is_some(),
                since: since.clone(),
                opened: known.unwrap_or(step.moment.at),
                resolved: None,
            };
            open.insert(key, episode);
        }
        // A lake has many tables with one episode each, for which a map would take far more room.
        state.open = open.into_values().collect();
        state.open.shrink_to_fit();
    }

    /// Since when a finding has stood, waived or not.
    pub fn since(&self, finding: &Finding) -> Option<&Since> {
        self.tables.get(&finding.table()?)?.dates.since(&(finding.rule, finding.subject.clone()))
    }

    /// Oldest first.
    pub fn into_list(self) -> Vec<Episode> {
        let mut all: Vec<_> =
            self.closed.into_iter().chain(self.tables.into_values().flat_map(|state| state.open)).collect();
        all.sort_by(|a, b| (a.start(), &a.subject, a.rule).cmp(&(b.start(), &b.subject, b.rule)));
        all
    }
}

impl HistoryStep<'_> {
    fn event_for(&self, id: &TableId) -> DatingEvent {
        // After a gap, the event at hand need not be the one that changed this table.
        let is_by_model = match (self.in_catalog.contains(id), self.in_model.contains(id)) {
            (true, false) => false,
            (false, true) => true,
            _ => self.moment.source == EventSource::Model,
        };
        let before = self.before.filter(|before| before.content(id).is_some());
        DatingEvent {
            at: self.moment.at,
            model_commit: self.moment.model_commit.filter(|_| is_by_model && self.before.is_some()),
            seen_before: before.and_then(|before| before.last_seen(id)).map(|stamp| stamp.at),
            is_evidence: self.moment.source == EventSource::Evidence,
            hides_earlier: self.is_cut && self.before.is_none(),
        }
    }

    fn resolver(&self, id: &TableId, episode: &Episode) -> ResolvedBy {
        let policy = self.policy;
        if policy.excludes(id)
            || policy.severity(episode.rule.id, &episode.subject, episode.severity).is_none()
        {
            return ResolvedBy::Policy;
        }
        // After a gap, the event that ended it need not be the one that made the difference.
        match (self.in_catalog.contains(id), self.in_model.contains(id), self.moment.source) {
            (true, false, _) => ResolvedBy::Catalog,
            (false, true, _) => ResolvedBy::Model,
            (false, false, _) if episode.rule.family == RuleFamily::Evidence => ResolvedBy::Evidence,
            (.., EventSource::Catalog) => ResolvedBy::Catalog,
            (.., EventSource::Model | EventSource::Evidence) if self.in_model.is_empty() => {
                ResolvedBy::Policy
            }
            (.., EventSource::Model | EventSource::Evidence) => ResolvedBy::Model,
        }
    }
}

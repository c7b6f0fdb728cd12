//! `history`, `log` and `blame`.

use serde_json::Value;

use super::output::{List, list, output, text};
use super::shared::{CaveatObject, ChangeObject, CoverageObject, PolicyChangeObject, SummaryObject};
use crate::core::base::time::Time;
use crate::core::history::{Attribution, Authorship, Blame, Caveat, Episode, Event, History, HistoryPoint};
use crate::core::model::policy::Policy;
use crate::core::model::policy_diff::PolicyChange;
use crate::core::schema::diff::Change;

output! {
    /// `history`.
    HistoryResult<'a>(it: &'a History) {
        cut: bool = it.is_cut,
        median_seconds_to_resolve: Option<i64> = it.median_time_to_resolve().map(|median| median.num_seconds()),
        points: List<'a, PointObject<'a>> = list(&it.points, PointObject::of),
        episodes: List<'a, EpisodeObject<'a>> = list(&it.episodes, |episode| EpisodeObject::of(episode, it.now)),
        caveats: List<'a, CaveatObject> = list(&it.caveats, CaveatObject::of),
    }
    PointObject<'a>(it: &'a HistoryPoint) {
        at: Time = it.moment.at,
        source: &'static str = it.moment.source.word(),
        catalog_commit: String = it.moment.catalog_commit.to_string(),
        model_commit: Option<String> = text(it.moment.model_commit),
        evidence_commit: Option<String> = text(it.moment.evidence_commit),
        summary: Option<SummaryObject> = it.figures.as_ref().ok().map(|(summary, _)| SummaryObject::of(summary)),
        coverage: Option<CoverageObject> = it.figures.as_ref().ok().map(|(_, coverage)| CoverageObject::of(coverage)),
        gap: Option<&'a String> = it.figures.as_ref().err(),
    }
    EpisodeObject<'a>(it: &'a Episode, now: Time) {
        rule: &'static str = it.rule.id,
        subject: String = it.subject.to_string(),
        severity: &'static str = it.severity.word(),
        owner: Option<&'a str> = it.owner.as_deref(),
        governed: Option<&'a str> = it.values.governed.as_deref(),
        observed: Option<&'a str> = it.values.observed.as_deref(),
        last_clean: Option<Time> = it.since.last_clean,
        first_seen: Option<Time> = it.start(),
        waived: bool = it.is_waived,
        resolved: Option<Time> = it.resolved.map(|(at, _)| at),
        resolved_by: Option<&'static str> = it.resolved.map(|(_, by)| by.word()),
        seconds: Option<i64> = it.length(now).map(|length| length.num_seconds()),
    }
    /// `log`.
    Log<'a>(events: &'a [Event], caveats: &'a [Caveat], policy: &'a Policy) {
        changes: List<'a, LoggedChange<'a>> = logged(events, false, policy),
        unchecked_changes: List<'a, LoggedChange<'a>> = logged(events, true, policy),
        policy_changes: List<'a, LoggedSetting<'a>> = list(
            events.iter().flat_map(|event| event.policy_changes.iter().map(move |change| (event, change))),
            |(event, change)| LoggedSetting::of(event, change),
        ),
        caveats: List<'a, CaveatObject> = list(caveats, CaveatObject::of),
    }
    EventObject<'a>(it: &'a Event) {
        at: Time = it.at,
        source: &'static str = it.source.word(),
        commit: String = it.commit.to_string(),
        author: &'a str = &it.author,
        merged_by: Option<&'a str> = it.merged_by.as_deref(),
    }
    LoggedChange<'a>(event: &'a Event, change: &Change, policy: &Policy) {
        #[serde(flatten)]
        event: EventObject<'a> = EventObject::of(event),
        #[serde(flatten)]
        change: ChangeObject = ChangeObject::of(change, policy),
    }
    LoggedSetting<'a>(event: &'a Event, change: &PolicyChange) {
        #[serde(flatten)]
        event: EventObject<'a> = EventObject::of(event),
        #[serde(flatten)]
        change: PolicyChangeObject = PolicyChangeObject::of(change),
    }
    /// `blame`.
    BlameResult<'a>(it: &'a Blame) {
        claims: List<'a, ClaimObject<'a>> =
            list(it.claims(), |claim| ClaimObject::of(&claim, (!claim.by.is_cut).then_some(claim.by), it.now)),
    }
    ClaimObject<'a>(it: &Attribution<'a>, by: Option<&'a Authorship>, now: Time) {
        subject: String = it.subject.to_string(),
        attribute: &'static str = it.attribute.key(),
        value: Value = it.value.to_json(),
        from_defaults: bool = it.is_default,
        commit: Option<String> = by.map(|by| by.commit.to_string()),
        author: Option<&'a str> = by.map(|by| &*by.author),
        merged_by: Option<&'a str> = by.and_then(|by| by.merged_by.as_deref()),
        at: Option<Time> = by.map(|by| by.at),
        age_seconds: Option<i64> = by.map(|by| (now - by.at).num_seconds().max(0)),
        catalog_since: Option<Time> = it.catalog_since,
    }
}

fn logged<'a>(events: &'a [Event], unchecked: bool, policy: &'a Policy) -> List<'a, LoggedChange<'a>> {
    let all = events.iter().flat_map(|event| event.changes.iter().map(move |change| (event, change)));
    let wanted = all.filter(move |(_, change)| change.as_unchecked().is_some() == unchecked);
    list(wanted, |(event, change)| LoggedChange::of(event, change, policy))
}

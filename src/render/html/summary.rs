//! The block that the page has once: totals, trend, databases, rules and commits. Times are in seconds.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::core::audit::summary::Summary;
use crate::core::base::time::{Time, roughly, to_minute};
use crate::core::base::words::joined;
use crate::core::coverage::Coverage;
use crate::core::history::{Event, EventSource, HistoryPoint};
use crate::core::model::measure::{Level, Measure, Quality};
use crate::core::rules::Rule;
use crate::core::view::report::{DatabaseState, DatabaseStatus, Report};
use crate::render::json::shared::SummaryObject;

/// Part, total and percent under keys such as `fields.defined`.
fn shares(coverage: &Coverage) -> Map<String, Value> {
    let measures = Level::ALL.into_iter().flat_map(|level| Quality::ALL.map(|it| Measure(level, it)));
    let shares = measures.map(|measure| (measure.to_string(), coverage.share(measure)));
    shares.map(|(key, share)| (key, json!([share.part, share.total, share.percent()]))).collect()
}

fn figures(at: Time, cause: &str, summary: &Summary, coverage: &Coverage) -> Value {
    json!({"at": at.timestamp(), "cause": cause, "counts": SummaryObject::of(summary), "shares": shares(coverage)})
}

fn point((HistoryPoint { moment, figures: known }, expiry): (&HistoryPoint, Option<Time>)) -> Value {
    let source = if moment.source == EventSource::Catalog { "snapshot" } else { moment.source.word() };
    let cause =
        itertools::join([source.to_owned()].into_iter().chain(moment.commit().map(|id| id.short())), " ");
    match known {
        Ok((summary, coverage)) => {
            let mut point = figures(moment.at, &cause, summary, coverage);
            point["expiry"] = json!(expiry.map(|at| at.timestamp()));
            point
        }
        Err(why) => json!({"at": moment.at.timestamp(), "cause": cause, "gap": why}),
    }
}

fn database(state: &DatabaseState, now: Time) -> Value {
    let standing = match state.status {
        DatabaseStatus::NeverSeen => "never",
        DatabaseStatus::Shrank => "shrank",
        DatabaseStatus::Stale => "stale",
        DatabaseStatus::Incomplete => "incomplete",
        DatabaseStatus::Fresh => "fresh",
        DatabaseStatus::NoLimit => "unlimited",
        DatabaseStatus::Excluded => "excluded",
    };
    json!({
        "name": state.name.to_string(),
        "standing": standing,
        "seen": state.observed_at.map(|at| at.timestamp()),
        "age": state.observed_at.map(|at| roughly(now - at)),
        "whole": state.whole_at.map(|at| at.timestamp()),
        "limit": state.limit.map(|limit| limit.to_string()),
        "tables": state.tables,
        "governed": state.governed,
        "counts": SummaryObject::of(&state.summary),
    })
}

fn rule(rule: &Rule) -> (String, Value) {
    (rule.id.to_owned(), json!({"summary": rule.summary(), "remedy": rule.remedy()}))
}

fn event(event: &Event) -> Value {
    let Event { at, source, commit, author, .. } = event;
    json!({"at": at.timestamp(), "source": source.word(), "commit": commit.short(), "author": author})
}

fn retraction((at, reason): &(Time, String)) -> String {
    format!("the evidence of {} UTC was retracted, and is left out: {reason}", to_minute(*at))
}

pub fn summary(report: &Report) -> Value {
    let Report { audited, now, end, databases, trend, timelines, .. } = report;
    let rules: BTreeSet<_> = audited.result.findings.iter().map(|finding| finding.rule).collect();
    let points: Value =
        trend.iter().flat_map(|it| it.with_expiry(report.max_snapshot_age)).map(point).collect();
    let caveats = BTreeSet::from_iter(trend.iter().flat_map(|trend| &trend.caveats).chain(&audited.caveats));
    let usage = report.usage.as_ref().map(|log| &log.window).map(|window| {
        format!(
            "from {} to {} in {}",
            window.from.date_naive(),
            window.until.date_naive(),
            joined(&window.workgroups)
        )
    });
    let events: Value = timelines.iter().flat_map(|timelines| &timelines.events).map(event).collect();
    json!({
        "present": figures(*end, "this report", &audited.result.summary, &audited.result.coverage),
        "databases": databases.iter().map(|state| database(state, *now)).collect::<Value>(),
        "caveats": caveats.iter().map(ToString::to_string).collect::<Value>(),
        "retractedEvidence": report.retracted_evidence.iter().map(retraction).collect::<Value>(),
        "sensitivities": report.sensitivities,
        "usage": usage,
        "whyNothingIsPersonal": report.why_nothing_is_personal,
        "rules": rules.into_iter().map(rule).collect::<Map<_, _>>(),
        "trend": {
            "points": points,
            "maxAge": report.max_snapshot_age.to_string(),
            "snapshots": trend.iter().flat_map(|trend| &trend.points).filter(|it| it.moment.source == EventSource::Catalog).count(),
            "cut": trend.as_ref().is_ok_and(|trend| trend.is_cut),
            "fault": trend.as_ref().err(),
        },
        "timelines": {
            "events": events,
            "cut": timelines.as_ref().is_ok_and(|timelines| timelines.is_cut),
            "fault": timelines.as_ref().map_or_else(Some, |timelines| timelines.fault.as_ref()),
        },
    })
}

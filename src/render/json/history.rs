//! `history`, `log` and `blame`.

use std::collections::BTreeMap;
use std::io;

use serde::Serialize;
use serde_json::{Value, json};

use super::Each;
use super::audit::{CoverageOut, SummaryOut};
use super::caveats::caveats;
use super::changes::policy_change;
use super::document::document;
use super::snapshots::ChangeOut;
use crate::core::base::name::ObjectId;
use crate::core::base::time::Time;
use crate::core::history::{Attribution, Blame, Caveat, Episode, Event, History, HistoryPoint};
use crate::core::model::policy::Policy;
use crate::render::Out;

fn point(HistoryPoint { moment, figures }: &HistoryPoint) -> Value {
    json!({
        "at": moment.at,
        "source": moment.source.word(),
        "catalog_commit": moment.catalog_commit,
        "model_commit": moment.model_commit,
        "evidence_commit": moment.evidence_commit,
        "summary": figures.as_ref().ok().map(|(summary, _)| SummaryOut::from(*summary)),
        "coverage": figures.as_ref().ok().map(|(_, coverage)| CoverageOut::from(*coverage)),
        "gap": figures.as_ref().err(),
    })
}

fn episode(episode: &Episode, now: Time) -> Value {
    json!({
        "rule": episode.rule.id,
        "subject": episode.subject.to_string(),
        "severity": episode.severity.word(),
        "owner": episode.owner,
        "governed": episode.values.governed,
        "observed": episode.values.observed,
        "last_clean": episode.since.last_clean,
        "first_seen": episode.start(),
        "waived": episode.is_waived,
        "resolved": episode.resolved.map(|(at, _)| at),
        "resolved_by": episode.resolved.map(|(_, by)| by.word()),
        "seconds": episode.length(now).map(|length| length.num_seconds()),
    })
}

pub fn history(out: Out<'_>, history: &History) -> io::Result<()> {
    #[derive(Serialize)]
    struct Body<P, E> {
        cut: bool,
        median_seconds_to_resolve: Option<i64>,
        points: P,
        episodes: E,
        caveats: Value,
    }
    let body = Body {
        cut: history.is_cut,
        median_seconds_to_resolve: history.median_time_to_resolve().map(|median| median.num_seconds()),
        points: Each(history.points.iter().map(point)),
        episodes: Each(history.episodes.iter().map(|one| episode(one, history.now))),
        caveats: caveats(&history.caveats),
    };
    document(out, body)
}

pub fn log(out: Out<'_>, events: &[Event], notes: &[Caveat], policy: &Policy) -> io::Result<()> {
    #[derive(Serialize)]
    struct LogLine<'a, C> {
        at: Time,
        source: &'static str,
        commit: ObjectId,
        author: &'a str,
        merged_by: Option<&'a str>,
        #[serde(flatten)]
        change: C,
    }
    fn line<C>(event: &Event, change: C) -> LogLine<'_, C> {
        let Event { at, source, commit, author, merged_by, .. } = event;
        LogLine {
            at: *at,
            source: source.word(),
            commit: *commit,
            author,
            merged_by: merged_by.as_deref(),
            change,
        }
    }
    #[derive(Serialize)]
    struct Body<L, P> {
        changes: L,
        unchecked_changes: L,
        policy_changes: P,
        caveats: Value,
    }
    let lines = |unchecked: bool| {
        Each(events.iter().flat_map(move |event| {
            let changes =
                event.changes.iter().filter(move |change| change.as_unchecked().is_some() == unchecked);
            changes.map(|change| line(event, ChangeOut::new(change, policy)))
        }))
    };
    let settings =
        events.iter().flat_map(|event| event.policy_changes.iter().map(|it| line(event, policy_change(it))));
    let (changes, unchecked_changes) = (lines(false), lines(true));
    document(
        out,
        Body { changes, unchecked_changes, policy_changes: Each(settings), caveats: caveats(notes) },
    )
}

pub fn blame(out: Out<'_>, blame: &Blame) -> io::Result<()> {
    let claim = |claim: Attribution<'_>| {
        let version = Some(claim.by).filter(|version| !version.is_cut);
        json!({
            "subject": claim.subject.to_string(),
            "attribute": claim.attribute.key(),
            "value": claim.value,
            "from_defaults": claim.is_default,
            "commit": version.map(|version| version.commit),
            "author": version.map(|version| &*version.author),
            "merged_by": version.and_then(|version| version.merged_by.as_deref()),
            "at": version.map(|version| version.at),
            "age_seconds": version.map(|version| (blame.now - version.at).num_seconds().max(0)),
            "catalog_since": claim.catalog_since,
        })
    };
    document(out, BTreeMap::from([("claims", Each(blame.claims().map(claim)))]))
}

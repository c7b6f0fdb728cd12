//! `history`, `log` and `blame`.

use std::io;

use super::changes::described;
use super::line::{
    BOLD, CYAN, DIM, GREEN, Line, PLAIN, RED, YELLOW, blank, colour_of, heading, line, styled, table,
    table_of_some,
};
use super::snapshots::{MOST_ROWS, effect};
use crate::core::audit::summary::Summary;
use crate::core::base::time::{roughly, to_minute};
use crate::core::base::words::{count, grouped, shortened};
use crate::core::coverage::Coverage;
use crate::core::history::{
    Attribution, Blame, Caveat, Episode, Event, EventSource, History, HistoryPoint, ResolvedBy,
};
use crate::core::model::measure::{Level, Measure, Quality};
use crate::core::model::policy::Policy;
use crate::core::model::policy_diff::PolicyChange;
use crate::core::proof::state::ProofState;
use crate::core::schema::attribute::shown_as;
use crate::render::Out;

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const WIDEST_SPARKLINE: usize = 60;

struct Series {
    name: &'static str,
    is_percent: bool,
    /// Any value above zero is shown in red.
    is_alarm: bool,
    value: fn(&Summary, &Coverage) -> Option<usize>,
}

const SERIES: [Series; 8] = [
    Series { name: "errors", is_percent: false, is_alarm: true, value: |summary, _| Some(summary.error) },
    Series {
        name: "warnings",
        is_percent: false,
        is_alarm: false,
        value: |summary, _| Some(summary.warning),
    },
    Series { name: "notes", is_percent: false, is_alarm: false, value: |summary, _| Some(summary.info) },
    Series { name: "waived", is_percent: false, is_alarm: false, value: |summary, _| Some(summary.waived) },
    Series {
        name: "proved",
        is_percent: false,
        is_alarm: false,
        value: |summary, _| Some(summary.proofs.get(ProofState::Proved)),
    },
    Series {
        name: "tables governed",
        is_percent: true,
        is_alarm: false,
        value: |_, it| it.share(Measure(Level::Datasets, Quality::Governed)).percent(),
    },
    Series {
        name: "fields defined",
        is_percent: true,
        is_alarm: false,
        value: |_, it| it.share(Measure(Level::Fields, Quality::Defined)).percent(),
    },
    Series {
        name: "nested governed",
        is_percent: true,
        is_alarm: false,
        value: |_, it| it.share(Measure(Level::NestedFields, Quality::Governed)).percent(),
    },
];

impl Series {
    fn at(&self, point: &HistoryPoint) -> Option<usize> {
        point.figures.as_ref().ok().and_then(|(summary, coverage)| (self.value)(summary, coverage))
    }

    fn shown(&self, value: Option<usize>) -> String {
        value.map_or_else(|| "-".to_owned(), |value| grouped(value) + if self.is_percent { "%" } else { "" })
    }

    /// Where points share a bar the highest shows, so that no spike is lost. A gap is a dot.
    fn sparkline(&self, points: &[HistoryPoint]) -> Vec<Line> {
        let values: Vec<_> = points.iter().map(|point| self.at(point)).collect();
        let top =
            if self.is_percent { 100 } else { values.iter().flatten().max().copied().unwrap_or(0).max(1) };
        let bar = |values: &[Option<usize>]| {
            values.iter().flatten().max().map_or('·', |value| BARS[(value * (BARS.len() - 1)).div_ceil(top)])
        };
        let bars: String = values.chunks(values.len().div_ceil(WIDEST_SPARKLINE).max(1)).map(bar).collect();
        let mut known = values.iter().flatten().copied();
        let (first, last) = (known.clone().next(), known.next_back());
        vec![
            styled(DIM, self.name),
            styled(CYAN, bars),
            line(format!("{} → {}", self.shown(first), self.shown(last))),
        ]
    }
}

fn point_row(point: &HistoryPoint) -> Vec<Line> {
    let moment = point.moment;

    let mut row = vec![
        line(to_minute(moment.at)),
        line(moment.source.word()),
        styled(DIM, moment.commit().map(|commit| commit.short()).unwrap_or_default()),
    ];
    row.extend(SERIES.iter().map(|series| {
        let value = series.at(point);
        let style = if series.is_alarm && value > Some(0) { RED } else { PLAIN };
        styled(style, format!("{:>1$}", series.shown(value), series.name.len()))
    }));
    row.extend(
        point.figures.as_ref().err().map(|why| styled(YELLOW, format!("gap: {}", shortened(why, 100)))),
    );
    row
}

fn episode_row(episode: &Episode, history: &History) -> Vec<Line> {
    let length = episode.length(history.now).map_or_else(|| "an unknown time".to_owned(), roughly);
    let state = match episode.resolved {
        None if episode.is_waived => styled(DIM, format!("open for {length}, and waived")),
        None => styled(colour_of(episode.severity), format!("open for {length}")),
        Some((_, ResolvedBy::Catalog)) => styled(GREEN, format!("the catalog went back after {length}")),
        Some((_, ResolvedBy::Model)) => styled(GREEN, format!("the model accepted it after {length}")),
        Some((_, ResolvedBy::Evidence)) => styled(GREEN, format!("evidence cleared it after {length}")),
        Some((_, ResolvedBy::Policy)) => styled(YELLOW, format!("the policy hid it after {length}")),
    };
    let (clean, start) = (
        episode.since.last_clean.map_or("-".into(), to_minute),
        episode.start().map_or("before the cut".into(), to_minute),
    );
    vec![line(episode.rule.id), line(&episode.subject), styled(DIM, clean), line(start), state]
}

pub fn history(out: Out<'_>, history: &History, verbose: bool) -> io::Result<()> {
    let (points, most) = (&history.points, if verbose { usize::MAX } else { MOST_ROWS });
    let hidden = points.len().saturating_sub(most);
    if points.is_empty() {
        line("No snapshot and no change of the model in that time.").write(out)?;
    } else {
        if hidden > 0 {
            styled(
                DIM,
                format!(
                    "{} not listed (--verbose lists them, --every thins them)",
                    count(hidden, "earlier point")
                ),
            )
            .write(out)?;
        }
        let head: Vec<_> = ["when (UTC)", "what", "commit"]
            .into_iter()
            .chain(SERIES.iter().map(|series| series.name))
            .collect();
        table(out, 0, [heading(&head)].into_iter().chain(points[hidden..].iter().map(point_row)))?;
        blank(out)?;
        table(out, 0, SERIES.iter().map(|series| series.sparkline(points)))?;
    }
    blank(out)?;
    let (open, resolved): (Vec<_>, Vec<_>) =
        history.episodes.iter().partition(|episode| episode.resolved.is_none());
    let median = history
        .median_time_to_resolve()
        .map(|median| format!("; median time to resolve {}", roughly(median)))
        .unwrap_or_default();
    styled(
        BOLD,
        format!(
            "{} of drift: {} open, {} resolved{median}",
            count(history.episodes.len(), "episode"),
            grouped(open.len()),
            grouped(resolved.len())
        ),
    )
    .write(out)?;
    if history.episodes.is_empty() {
        return Ok(());
    }
    let mut episodes = open;
    episodes.sort_by_key(|episode| std::cmp::Reverse(episode.severity));
    episodes.extend(resolved.into_iter().rev());
    let row = |index: usize| match index.checked_sub(1) {
        None => heading(&["rule", "subject", "last clean", "first seen", ""]),
        Some(index) => episode_row(episodes[index], history),
    };
    table_of_some(out, most.saturating_add(1), (0..episodes.len() + 1).map(row))
}

/// Notes under a result. Of each kind only the newest are shown; JSON has all.
pub fn caveats(out: Out<'_>, caveats: &[Caveat]) -> io::Result<()> {
    const MOST_OF_A_KIND: usize = 10;
    for kind in caveats.chunk_by(|a, b| std::mem::discriminant(a) == std::mem::discriminant(b)) {
        let (older, newest) = kind.split_at(kind.len().saturating_sub(MOST_OF_A_KIND));
        for caveat in newest {
            styled(DIM, "note: ").then(caveat.to_string()).write(out)?;
        }
        if !older.is_empty() {
            styled(DIM, format!("and {} of this kind", count(older.len(), "earlier note"))).write(out)?;
        }
    }
    Ok(())
}

fn credit(author: &str, merged_by: Option<&str>) -> String {
    let other = merged_by.filter(|merger| *merger != author);
    other.map_or_else(|| author.to_owned(), |merger| format!("{author}, merged by {merger}"))
}

pub fn log(out: Out<'_>, events: &[Event], policy: &Policy) -> io::Result<()> {
    for event in events {
        let by = credit(&event.author, event.merged_by.as_deref());
        let head = styled(BOLD, to_minute(event.at))
            .then("  ")
            .styled(if event.source == EventSource::Catalog { CYAN } else { GREEN }, event.source.word());
        head.padded(27).styled(DIM, format!("{}  {by}", event.commit.short())).write(out)?;
        let setting =
            |change: &PolicyChange| vec![styled(YELLOW, change.key).padded(8), line(change.describe())];
        table(out, 2, event.policy_changes.iter().map(setting))?;
        table(
            out,
            2,
            event.changes.iter().map(|change| {
                vec![
                    if change.as_unchecked().is_some() {
                        styled(DIM, "unchecked")
                    } else if change.is_of_meaning() {
                        styled(DIM, "meaning")
                    } else {
                        effect(change.impact.worst())
                    }
                    .padded(8),
                    line(&change.subject),
                    described(change, policy),
                ]
            }),
        )?;
        blank(out)?;
    }
    line(count(events.iter().map(|event| event.changes.len() + event.policy_changes.len()).sum(), "change"))
        .write(out)
}

pub fn blame(out: Out<'_>, blame: &Blame) -> io::Result<()> {
    let row = |claim: Attribution<'_>| {
        let version = claim.by;
        let value = shortened(
            &itertools::join(
                shown_as(claim.attribute, &claim.value).unwrap_or_default().split_whitespace(),
                " ",
            ),
            40,
        );
        let origin = match version.is_cut {
            true => [
                styled(DIM, "?"),
                styled(DIM, "before the cut"),
                line(format!("{} or more", roughly(blame.now - version.at))),
            ],
            false => [
                styled(DIM, version.commit.short()),
                line(credit(&version.author, version.merged_by.as_deref())),
                line(roughly(blame.now - version.at)),
            ],
        };
        let hidden =
            (blame.catalog_is_cut && claim.attribute.is_carried()).then(|| "before the cut".to_owned());
        let since = styled(DIM, claim.catalog_since.map(to_minute).or(hidden).unwrap_or_default());
        [
            line(&claim.subject),
            styled(DIM, claim.attribute),
            line(value).styled(DIM, if claim.is_default { " (from defaults)" } else { "" }),
        ]
        .into_iter()
        .chain(origin)
        .chain([since])
        .collect()
    };
    if blame.claims().next().is_none() {
        return line("No owner or definition is that old.").write(out);
    }
    let has_catalog = blame.older_than.is_none();
    let head = heading(&[
        "subject",
        "claim",
        "value",
        "commit",
        "author",
        "age",
        if has_catalog { "catalog unchanged since" } else { "" },
    ]);
    table(out, 0, [head].into_iter().chain(blame.claims().map(row)))
}

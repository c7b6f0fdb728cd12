//! CSV for Athena, DuckDB and spreadsheets: one header, one row a line, nothing that runs.

use std::io;

use super::{Out, wording};
use crate::core::base::time::Time;
use crate::core::base::words::{looks_like_formula, printable};
use crate::core::history::{Episode, History, HistoryPoint};
use crate::core::model::measure::Level;
use crate::core::proof::state::Proof;
use crate::core::proof::state::ProofState;
use crate::core::view::fields::{FieldList, FieldRow};

/// A spreadsheet runs a cell that begins like a formula, even a quoted one; an apostrophe keeps it text.
fn inert(cell: &str) -> String {
    let guard = if looks_like_formula(cell) { "'" } else { "" };
    format!("{guard}{}", printable(cell))
}

pub(super) fn write(
    out: Out<'_>,
    header: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    // The csv crate would hide a closed pipe inside an error of its own.
    let as_io = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(header).map_err(as_io)?;
    for row in rows {
        writer.write_record(row.iter().map(|cell| inert(cell))).map_err(as_io)?;
    }
    writer.flush()
}

pub(super) fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn fields(out: Out<'_>, list: &FieldList) -> io::Result<()> {
    let row = |(subject, row): (String, &FieldRow)| {
        vec![
            subject,
            row.hive_type.to_string(),
            row.governed.to_string(),
            row.defined.to_string(),
            cell(row.meaning.declared.as_ref()),
            itertools::join(row.guesses.iter().map(|found| found.like.word()), " "),
            cell(row.guesses.iter().map(|found| found.is_guess).min()),
            wording::guesses(&row.guesses),
            cell(row.meaning.owner.as_ref()),
            cell(row.meaning.definition.as_ref().map(|it| it.value.trim())),
            cell(row.meaning.sensitivity.as_ref().map(|it| &it.value)),
            cell(row.meaning.sensitivity.as_ref().map(wording::origin)),
            row.excluded.to_string(),
            cell(row.queries),
        ]
    };
    write(
        out,
        &[
            "subject",
            "hive_type",
            "governed",
            "defined",
            "sensitivity",
            "like",
            "guess",
            "reason",
            "owner",
            "definition",
            "effective_sensitivity",
            "sensitivity_from",
            "excluded",
            "queries",
        ],
        list.rows().map(row),
    )
}

/// Athena reads this form as a timestamp, and the ISO one only as text.
fn timestamp(time: Option<Time>) -> String {
    cell(time.map(|time| time.format("%Y-%m-%d %H:%M:%S")))
}

pub fn proofs(out: Out<'_>, proofs: &[Proof]) -> io::Result<()> {
    let row = |Proof { claim, state, why, evidence, .. }: &Proof| {
        vec![
            claim.subject.to_string(),
            claim.attribute().to_string(),
            state.word().to_owned(),
            why.clone(),
            cell(evidence.map(|it| it.source.word())),
            timestamp(evidence.map(|it| it.at)),
            cell(evidence.and_then(|it| it.commit)),
            cell(evidence.map(|it| it.violations)),
        ]
    };
    write(
        out,
        &["subject", "claim", "state", "why", "kind", "at", "commit", "violations"],
        proofs.iter().map(row),
    )
}

pub fn points(out: Out<'_>, history: &History) -> io::Result<()> {
    let measures = itertools::iproduct!(Level::ALL, ["total", "governed", "defined"])
        .map(|(level, what)| format!("{}_{what}", level.word()));
    let measures: Vec<_> = measures.collect();
    let counts = ["error", "warning", "info", "waived", "unchecked", "unverified"];
    let header = ["at", "source", "catalog_commit", "model_commit"]
        .into_iter()
        .chain(counts)
        .chain(measures.iter().map(String::as_str));
    let gap_column = header.clone().count();
    // Newer columns go at the end, where they disturb no script.
    let newer = Level::ALL.map(|level| format!("{}_labelled", level.word()));
    let states = ProofState::ALL.map(|state| format!("claims_{}", state.word()));
    let header: Vec<_> =
        header.chain(["gap"]).chain(newer.iter().chain(&states).map(String::as_str)).collect();
    let row =
        |HistoryPoint { moment, figures }: &HistoryPoint| {
            let mut row = vec![
                timestamp(Some(moment.at)),
                moment.source.word().into(),
                moment.catalog_commit.to_string(),
                cell(moment.model_commit),
            ];
            if let Ok((summary, coverage)) = figures {
                let covered = Level::ALL
                    .map(|level| coverage.counts(level))
                    .map(|counts| [counts.total, counts.governed, counts.defined]);
                let found = [
                    summary.error,
                    summary.warning,
                    summary.info,
                    summary.waived,
                    summary.unchecked,
                    summary.unverified,
                ];
                row.extend(found.iter().chain(covered.as_flattened()).map(usize::to_string));
            }
            row.resize(gap_column, String::new());
            row.push(cell(figures.as_ref().err()));
            row.extend(Level::ALL.map(|level| {
                cell(figures.as_ref().ok().map(|(_, coverage)| coverage.counts(level).labelled))
            }));
            row.extend(
                ProofState::ALL
                    .map(|state| cell(figures.as_ref().ok().map(|(summary, _)| summary.proofs.get(state)))),
            );
            row
        };
    write(out, &header, history.points.iter().map(row))
}

pub fn episodes(out: Out<'_>, history: &History) -> io::Result<()> {
    let row = |episode: &Episode| {
        vec![
            episode.rule.id.to_owned(),
            episode.subject.to_string(),
            episode.severity.word().to_owned(),
            cell(episode.owner.as_ref()),
            timestamp(episode.since.last_clean),
            timestamp(episode.start()),
            timestamp(episode.resolved.map(|(at, _)| at)),
            cell(episode.resolved.map(|(_, by)| by.word())),
            cell(episode.length(history.now).map(|length| length.num_seconds())),
        ]
    };
    let header = [
        "rule",
        "subject",
        "severity",
        "owner",
        "last_clean",
        "first_seen",
        "resolved",
        "resolved_by",
        "seconds",
    ];
    write(out, &header, history.episodes.iter().map(row))
}

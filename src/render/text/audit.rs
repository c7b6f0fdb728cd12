//! Findings: errors first and in full, and many warnings of one rule folded so as not to bury them.

use std::collections::BTreeMap;
use std::io;

use super::line::{BOLD, DIM, GREEN, Line, blank, colour_of, indented, line, styled, table, table_of_some};
use super::snapshots::{MOST_ROWS, change_row};
use crate::core::audit::result::FindingLimits;
use crate::core::audit::summary::FailureRule;
use crate::core::base::severity::Severity;
use crate::core::base::words::{count, grouped, joined, shortened};
use crate::core::coverage::Coverage;
use crate::core::model::measure::{Level, Measure, Quality};
use crate::core::outcome::Audited;
use crate::core::plan::PlanOutcome;
use crate::core::rules::Property;
use crate::core::rules::RULES;
use crate::core::rules::evidence::{Evidence, Values};
use crate::core::rules::finding::{Finding, FindingGroup};
use crate::render::digest::digest_text;
use crate::render::{Out, wording};

/// More warnings or notes of one rule than this are folded into so many examples.
const EXAMPLES: usize = 3;

#[derive(Debug, Clone, Copy)]
pub struct Detail {
    pub verbose: bool,
    /// Notes are shown where they can fail the run.
    pub failure: FailureRule,
}

impl Detail {
    /// How many findings of each rule are printed.
    pub fn limits(self) -> FindingLimits {
        let notes = if self.failure.severity == Some(Severity::Info) { EXAMPLES } else { 0 };
        if self.verbose {
            FindingLimits::NONE
        } else {
            FindingLimits { warnings: EXAMPLES, notes, waived: 0 }
        }
    }

    pub fn shows_any(self, findings: &[Finding]) -> bool {
        findings.iter().any(|finding| self.limits().for_group_of(finding) > 0)
    }
}

fn label(finding: &Finding) -> (Line, usize) {
    let (style, word) = match finding.severity {
        _ if finding.waived.is_some() => (DIM, "waived"),
        Severity::Info => (colour_of(Severity::Info), "note"),
        severity => (colour_of(severity), severity.word()),
    };
    (styled(style, word).then("  ").then(finding.rule.id).then("  "), word.len() + 2)
}

pub fn finding(out: Out<'_>, finding: &Finding) -> io::Result<()> {
    let (head, margin) = label(finding);
    head.styled(BOLD, &finding.subject).write(out)?;
    let Values { governed, observed } = finding.values();
    let speaks_for_itself = governed.is_some()
        && observed.is_some()
        && matches!(finding.evidence(), Some(Evidence::Types(_) | Evidence::Locations(_)))
        && finding.severity == finding.rule.severity;
    if !speaks_for_itself {
        indented(margin).then(&finding.message).write(out)?;
    }
    let mut rows = wording::details(finding);
    rows.extend(finding.waived.as_ref().map(|reason| ("reason", reason.trim().to_owned())));
    rows.extend(match (finding.owner.as_ref().map(wording::owner), &finding.place) {
        (Some(owner), Some(place)) => Some(("owner", format!("{owner}    {place}"))),
        (Some(owner), None) => Some(("owner", owner)),
        (None, place) => place.as_ref().map(|place| ("at", place.to_string())),
    });
    rows.into_iter().try_for_each(|(key, value)| {
        indented(margin).styled(DIM, key).padded(margin + 10).then(value).write(out)
    })?;
    blank(out)
}

/// `left_out` counts the findings of each group that are not among `findings`.
pub fn findings(
    out: Out<'_>,
    findings: &[Finding],
    left_out: &BTreeMap<FindingGroup, usize>,
    detail: Detail,
) -> io::Result<()> {
    for group in findings.chunk_by(|a, b| a.group() == b.group()) {
        let total = group.len() + left_out.get(&group[0].group()).copied().unwrap_or(0);
        let most = detail.limits().for_group_of(&group[0]);
        if total <= most {
            group.iter().try_for_each(|one| finding(out, one))?;
        } else if most > 0 {
            let (head, margin) = label(&group[0]);
            head.styled(BOLD, count(total, "finding")).write(out)?;
            let examples = group.iter().take(most);
            table(
                out,
                margin,
                examples.map(|one| vec![line(&one.subject), styled(DIM, shortened(&one.message, 80))]),
            )?;
            indented(margin).styled(DIM, format!("and {} more", grouped(total - most))).write(out)?;
            blank(out)?;
        }
    }
    Ok(())
}

fn planned_changes(out: Out<'_>, plan: &PlanOutcome, detail: Detail) -> io::Result<()> {
    let most = if detail.verbose { usize::MAX } else { MOST_ROWS };
    if plan.changes.is_empty() {
        line("The plan changes nothing that audits check in the catalog's tables.").write(out)?;
    } else {
        line(format!("The plan makes {}:", count(plan.changes.len(), "change"))).write(out)?;
        table_of_some(out, most, plan.changes.iter().map(|change| change_row(change, &plan.policy)))?;
    }
    if !plan.not_checked.is_empty() {
        line("Not checked:").write(out)?;
        table_of_some(out, most, plan.not_checked.iter().map(|it| vec![line(&it.subject), line(&it.why)]))?;
    }
    blank(out)
}

fn coverage(out: Out<'_>, coverage: &Coverage) -> io::Result<()> {
    let rows = Quality::ALL.into_iter().map(|quality| {
        let share = |level| wording::share(coverage.share(Measure(level, quality)));
        let levels =
            Level::ALL.map(|level| line(format!("{} {} ", level.word().replace('_', " "), share(level))));
        [styled(DIM, quality.word())].into_iter().chain(levels).collect()
    });
    table(out, 0, rows)
}

pub fn report(out: Out<'_>, audited: &Audited, detail: Detail) -> io::Result<()> {
    let (report, summary) = (&audited.result, &audited.result.summary);
    if let Some(plan) = &audited.plan {
        planned_changes(out, plan, detail)?;
    }
    findings(out, &report.findings, &report.left_out, detail)?;
    let mut groups = report.findings.chunk_by(|a, b| a.group() == b.group());
    let has_more =
        !report.left_out.is_empty() || groups.any(|it| it.len() > detail.limits().for_group_of(&it[0]));
    let colour = if summary.error > 0 { colour_of(Severity::Error) } else { GREEN.bold() };
    styled(colour, wording::headline(audited))
        .styled(DIM, if has_more { " (--verbose lists them)" } else { "" })
        .write(out)?;
    let blind_spots = RULES.iter().filter(|rule| rule.is(Property::BlindSpot));
    let blind_spots = blind_spots.map(|rule| (rule, report.notes_of(rule))).filter(|(_, count)| *count > 0);
    let blind_spots = joined(blind_spots.map(|(rule, count)| format!("{} {}", grouped(count), rule.id)));
    if !blind_spots.is_empty() {
        styled(DIM, "gaps").padded(10).then(blind_spots).write(out)?;
    }
    let Some(catalog) = &audited.catalog else {
        return styled(DIM, "checked").padded(10).then(count(audited.types, "type")).write(out);
    };
    if audited.plan.is_none() {
        coverage(out, &report.coverage)?;
    }
    wording::doubts(summary)
        .filter(|_| audited.plan.is_none())
        .try_for_each(|(label, doubt)| styled(DIM, label).padded(10).then(doubt).write(out))?;
    let sides =
        format!("{} against {}", wording::model_version(&audited.model), wording::catalog_version(catalog));
    styled(DIM, "audited").padded(10).then(sides).write(out)?;
    if let Some(digests) = &audited.digests {
        for digest in &digests.list {
            blank(out)?;
            digest_text(digest, digests).lines().try_for_each(|text| line(text).write(out))?;
        }
    }
    Ok(())
}

//! What the pull-request comment of an audit, a check or a review says.

use itertools::Itertools;

use super::Options;
use super::annotation::details;
use super::comment::{Comment, Rank, Section, code};
use crate::core::audit::summary::Summary;
use crate::core::base::severity::Severity;
use crate::core::base::words::{count, grouped, near_difference, some_of};
use crate::core::model::measure::{Level, Measure, Quality};
use crate::core::model::policy::Policy;
use crate::core::outcome::Audited;
use crate::core::review::Review;
use crate::core::rules::finding::Finding;
use crate::core::schema::diff::{Change, Effect};
use crate::render::wording;

/// Of one rule's findings that neither are errors nor fail the run.
const EXAMPLES: usize = 5;

fn section(
    title: &'static str,
    noun: &'static str,
    rank: Rank,
    items: impl Iterator<Item = String>,
) -> Section {
    Section { title, noun, rank, items: items.collect(), folded: 0 }
}

fn named(finding: &Finding) -> String {
    format!("**{}** {}", finding.rule.id, code(&finding.subject))
}

fn item(finding: &Finding, folder: &str) -> String {
    let place = finding.place.as_ref().map(|place| ("at", format!("{folder}{place}")));
    let reason = finding.waived.as_ref().map(|reason| ("reason", reason.trim().to_owned()));
    let rows = details(finding).into_iter().chain(reason).chain(place);
    let rows = rows.map(|(key, value)| format!("\n  - {key} {}", code(value))).join("");
    format!("{}: {}{rows}", named(finding), code(&finding.message))
}

/// Errors, warnings, notes and waived findings, under these titles.
fn findings(findings: &[Finding], titles: [&'static str; 4], folder: &str, options: Options) -> [Section; 4] {
    let [errors, warnings, notes, waived] = titles;
    let kinds = [
        (errors, "error", Rank::Urgent, Some(Severity::Error), usize::MAX),
        (warnings, "warning", Rank::Normal, Some(Severity::Warning), EXAMPLES),
        (notes, "note", Rank::Minor, Some(Severity::Info), 0),
        (waived, "waived finding", Rank::Minor, None, 0),
    ];
    kinds.map(|(title, noun, rank, severity, most)| {
        let is_of_kind =
            |finding: &&Finding| finding.waived.is_none().then_some(finding.severity) == severity;
        let all: Vec<_> = findings.iter().filter(is_of_kind).collect();
        let shown = all.chunk_by(|a, b| a.rule == b.rule).flat_map(|of_rule| {
            let numbered = of_rule.iter().enumerate();
            numbered
                .filter(|(index, finding)| *index < most || options.verbose || options.failure.fails(finding))
        });
        let items: Vec<_> = shown.map(|(_, finding)| item(finding, folder)).collect();
        Section { title, noun, rank, folded: all.len() - items.len(), items }
    })
}

fn coverage(audited: &Audited) -> String {
    let levels = Level::ALL.map(|level| level.word().replace('_', " "));
    let rows = Quality::ALL.map(|quality| {
        let shares =
            Level::ALL.map(|level| wording::share(audited.result.coverage.share(Measure(level, quality))));
        format!("| {} | {} |", quality.word(), shares.join(" | "))
    });
    format!(
        "| coverage | {} |\n|---|{}\n{}",
        levels.join(" | "),
        "--:|".repeat(levels.len()),
        rows.join("\n")
    )
}

pub fn report(command: &'static str, audited: &Audited, options: Options) -> Comment {
    let (summary, model) = (&audited.result.summary, wording::model_version(&audited.model));
    let foot = match &audited.catalog {
        None => format!("Checked {} in {model}.", count(audited.types, "type")),
        Some(catalog) if audited.plan.is_some() => {
            format!("Audited {model} against the plan, laid over {}.", wording::catalog_version(catalog))
        }
        Some(catalog) => {
            let doubts = wording::doubts(summary).map(|(_, doubt)| doubt + ". ").join("");
            format!(
                "{}\n\n{doubts}Audited {model} against {}.",
                coverage(audited),
                wording::catalog_version(catalog)
            )
        }
    };
    let titles = ["Errors", "Warnings", "Notes", "Waived"];
    let mut sections = Vec::from(findings(&audited.result.findings, titles, &audited.folder, options));
    if let Some(plan) = &audited.plan {
        let not_checked =
            plan.not_checked.iter().map(|it| format!("{}: {}", code(&it.subject), code(&it.why)));
        sections.push(section("Not checked", "value", Rank::Normal, not_checked));
        sections.push(section(
            "Changes",
            "change",
            Rank::Normal,
            plan.changes.iter().map(|it| change(it, &plan.policy)),
        ));
    }
    Comment { command, head: format!("**{}**", wording::headline(audited)), sections, foot }
}

fn change(change: &Change, policy: &Policy) -> String {
    let what = match change.rewording().zip(change.attribute()) {
        Some(((before, after), attribute)) => {
            let [before, after] = near_difference([before.trim(), after.trim()]).map(code);
            format!("{attribute} reworded\n  - was {before}\n  - now {after}")
        }
        None => code(change.describe(&policy.sensitivities)),
    };
    let is_safe = change.impact.worst() == Effect::Safe;
    let impact = if is_safe { String::new() } else { format!(" ({})", wording::impact(change.impact)) };
    format!("{}{impact}: {what}", code(&change.subject))
}

pub fn review(review: &Review, options: Options) -> Comment {
    let titles = ["Introduces errors", "Introduces warnings", "Introduces notes", "Introduces, but waived"];
    let [errors, warnings, notes, waived] = findings(&review.introduced, titles, &review.folder, options);
    let changes = |breaking: bool| {
        let changes = review.changes.iter();
        changes.filter(move |it| (it.is_breaking()) == breaking).map(|it| change(it, &review.policy))
    };
    let policy = review.policy_changes.iter().map(|it| format!("**{}**: {}", it.key, code(it.describe())));
    let owners = review
        .owners
        .iter()
        .map(|(owner, what)| format!("{} for {}", code(owner), code(some_of(&Vec::from_iter(what), 3))));
    let sections = vec![
        section("⚠️ This proposal changes the rules that judge it", "policy change", Rank::Urgent, policy),
        errors,
        section(
            "Weakened: the model promises or checks less than before",
            "weakened claim",
            Rank::Normal,
            review.weakened().map(|it| item(it, &review.folder)),
        ),
        section("Breaking changes", "breaking change", Rank::Normal, changes(true)),
        section(
            "Views that read what it changes, and may break",
            "view",
            Rank::Normal,
            review
                .affected_views
                .iter()
                .map(|(change, view)| format!("{}: {}", code(change), code(wording::affected_view(view)))),
        ),
        section("Changes", "change", Rank::Normal, changes(false)),
        section(
            "Retyped, and nobody touched the meaning: does it still hold?",
            "retyped field",
            Rank::Normal,
            review.untouched_meaning().into_iter().map(code),
        ),
        section("Should approve", "owner", Rank::Normal, owners),
        warnings,
        section("Resolves", "resolved finding", Rank::Minor, review.resolved.iter().map(named)),
        notes,
        waived,
    ];
    let head = format!(
        "**{}, {} breaking.** Resolves {}; introduces {}.",
        count(review.changes.len(), "change"),
        grouped(review.breaking_changes()),
        count(review.resolved.len(), "finding"),
        wording::totals(&Summary::default().counting(&review.introduced))
    );
    let catalog =
        review.catalog.as_ref().map(|catalog| format!(", with {}", wording::catalog_version(catalog)));
    let foot = format!(
        "Reviewed {} against its merge base {}{}, by the base's policy.",
        wording::model_version(&review.proposal),
        review.base.short(),
        catalog.unwrap_or_default()
    );
    Comment { command: "review", head, sections, foot }
}

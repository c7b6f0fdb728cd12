//! Phrases that several formats share.

use crate::core::audit::summary::Summary;
use crate::core::base::owner::Owner;
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::base::time::to_minute;
use crate::core::base::words::{count, grouped, joined, near_difference, shortened, some_of};
use crate::core::catalog::crawler::CrawlerToStop;
use crate::core::catalog::version::CatalogVersion;
use crate::core::coverage::Share;
use crate::core::lineage::meaning::Inherited;
use crate::core::lineage::recorded::Job;
use crate::core::lineage::usage::Usage;
use crate::core::model::ModelVersion;
use crate::core::model::index::JoinEnd;
use crate::core::outcome::Audited;
use crate::core::proof::state::{Citation, Proof, ProofCounts};
use crate::core::rules::evidence::{Evidence, Values};
use crate::core::rules::finding::{AffectedView, AppliedWaiver, Breakage, Finding};
use crate::core::rules::since::{Cause, Since};
use crate::core::schema::diff::{Change, Impact};
use crate::core::schema::field_guess::FieldGuess;
use crate::core::schema::sql_text::SqlEdit;

/// Where a value comes from if no type states it.
pub const DEFAULTS: &str = "defaults";
const LONGEST_VALUE: usize = 200;
const MOST_BREAKS: usize = 10;
const MOST_SQL_EDITS: usize = 10;

/// `41/48 (85%)`.
pub fn share(share: Share) -> String {
    let percent = share.percent().map(|percent| format!(" ({percent}%)")).unwrap_or_default();
    format!("{}/{}{percent}", grouped(share.part), grouped(share.total))
}

/// `1 error, 12 warnings, 40 notes`.
pub fn totals(summary: &Summary) -> String {
    let waived =
        if summary.waived > 0 { format!(", {} waived", grouped(summary.waived)) } else { String::new() };
    format!(
        "{}, {}, {}{waived}",
        count(summary.error, "error"),
        count(summary.warning, "warning"),
        count(summary.info, "note")
    )
}

/// `14 claims: 3 proved, 1 refuted, 10 unchecked`.
pub fn proof_counts(counts: ProofCounts) -> String {
    let states = counts
        .each()
        .filter(|(_, number)| *number > 0)
        .map(|(state, number)| format!("{} {}", grouped(number), state.word()));
    format!(
        "{}{}{}",
        count(counts.total(), "claim"),
        if counts.total() > 0 { ": " } else { "" },
        joined(states)
    )
}

/// `query of 2026-03-01 06:00`.
pub fn citation(cited: Citation) -> String {
    format!("{} of {}", cited.source.word(), to_minute(cited.at))
}

/// `stale (query of 2026-03-01 06:00)`.
pub fn proof(proof: &Proof) -> String {
    proof.state.word().to_owned()
        + &proof.evidence.map(|cited| format!(" ({})", citation(cited))).unwrap_or_default()
}

/// What the findings leave open, as labels and texts.
pub fn doubts(summary: &Summary) -> impl Iterator<Item = (&'static str, String)> {
    let proofs = (summary.proofs.total() > 0).then(|| ("proofs", proof_counts(summary.proofs)));
    let unverified = (summary.unverified > 0).then(|| {
        (
            "unproved",
            format!(
                "{} unverified: not seen lately, or not readable",
                count(summary.unverified, "governed table")
            ),
        )
    });
    proofs.into_iter().chain(unverified)
}

/// Enough backticks to hold `text` in a Markdown code span.
pub fn fence_for(text: &str) -> String {
    "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1)
}

/// What a finding says beyond its message, as labels and texts.
pub fn details(finding: &Finding) -> Vec<(&'static str, String)> {
    let (context, mut rows) = (finding.context(), Vec::new());
    if let Some(edits) = finding.evidence().and_then(Evidence::sql_edits) {
        for SqlEdit { removed, added } in edits.iter().take(MOST_SQL_EDITS) {
            let texts = near_difference([removed, added].map(|text| text.as_deref().unwrap_or_default()));
            let sides = ["removed", "added"].into_iter().zip(texts).filter(|(_, text)| !text.is_empty());
            rows.extend(sides.map(|(side, text)| (side, shortened(&text, LONGEST_VALUE))));
        }
        let more = edits.len().saturating_sub(MOST_SQL_EDITS);
        rows.extend(
            (more > 0)
                .then(|| ("and", format!("{} (--format json has both queries)", count(more, "more change")))),
        );
    } else if finding.shows_values() {
        let shown = |value: &str| {
            if value.is_empty() { "no type".to_owned() } else { shortened(value, LONGEST_VALUE) }
        };
        let Values { governed, observed } = finding.values();
        let values = [&governed, &observed];
        let texts = near_difference(values.map(|value| value.as_deref().unwrap_or_default()));
        let sides = itertools::izip!(["governed", "observed"], values, texts);
        rows.extend(
            sides.filter(|(_, value, _)| value.is_some()).map(|(side, _, text)| (side, shown(&text))),
        );
    }
    rows.extend(context.impact.map(|it| ("impact", impact(it))));
    rows.extend(context.causes.iter().take(MOST_BREAKS).map(|change| ("cause", cause(change))));
    rows.extend(context.since.as_ref().map(|it| ("since", since(it))));
    rows.extend(context.usage.as_ref().map(|it| ("read by", usage(it, " since"))));
    rows.extend(context.breaks.iter().take(MOST_BREAKS).map(|it| ("breaks", breakage(it))));
    let more = context.breaks.len().saturating_sub(MOST_BREAKS);
    rows.extend(
        (more > 0).then(|| ("breaks", format!("and {} more (--format json lists them)", grouped(more)))),
    );
    if let Some(found) = &context.crawler {
        rows.push(("crawler", crawler_to_stop(found)));
        rows.push(("to stop", found.crawler.command_to_stop(&found.name)));
    }
    rows.extend(waiver(finding).map(|terms| ("waived", terms)));
    rows.extend(context.hint.clone().map(|hint| ("hint", hint)));
    rows
}

pub fn crawler_to_stop(CrawlerToStop { name, other_tables, .. }: &CrawlerToStop) -> String {
    let others = match other_tables.len() {
        0 => "it has written no other table".to_owned(),
        _ => format!("if it is stopped, it no longer updates {} either", some_of(other_tables, 5)),
    };
    format!("{name} would undo a repair; {others}")
}

/// `an error, until 2026-07-31 (waivers.yaml:3)`.
pub fn waiver(finding: &Finding) -> Option<String> {
    let AppliedWaiver { until, place, .. } = finding.context().waiver.as_ref()?;
    let severity = match finding.severity {
        Severity::Error => "an error",
        Severity::Warning => "a warning",
        Severity::Info => "a note",
    };
    let until = until.map_or_else(|| "with no expiry".to_owned(), |date| format!("until {date}"));
    Some(format!(
        "{severity}, {until}{}",
        place.as_ref().map(|place| format!(" ({place})")).unwrap_or_default()
    ))
}

/// `queries: breaking, files: safe`.
pub fn impact(impact: Impact) -> String {
    format!("queries: {}, files: {}", impact.queries.word(), impact.files.word())
}

pub fn since(since: &Since) -> String {
    let first = since.first_seen.map(to_minute).unwrap_or_default();
    let clean = since.last_clean.map(|clean| format!(" (clean on {})", to_minute(clean)));
    match &since.cause {
        Cause::Snapshot { crawler } => {
            let crawler = crawler.as_ref().map(|name| format!(", crawler {name}")).unwrap_or_default();
            format!("{first}{}{crawler}", clean.as_deref().unwrap_or(", when the table was first seen"))
        }
        Cause::ModelCommit(commit) => {
            format!("{first}{}, model commit {}", clean.unwrap_or_default(), commit.short())
        }
        Cause::Evidence => format!("{first}{}, by evidence", clean.unwrap_or_default()),
        Cause::PlannedDatePassed => format!("{first}, when its `planned` date had passed"),
        Cause::UncommittedEdit => "an edit of the type that is not committed yet".to_owned(),
        Cause::HiddenByShallowClone => {
            "unknown: this clone is shallow and its history is cut (git fetch --unshallow)".to_owned()
        }
    }
}

/// `, owned by shop-data`, or nothing.
pub fn owned_by(owner: Option<impl std::fmt::Display>) -> String {
    owner.map(|owner| format!(", owned by {owner}")).unwrap_or_default()
}

pub fn breakage(breakage: &Breakage) -> String {
    let join = |direction: &str, JoinEnd { subject, hive_type, owner }: &JoinEnd| {
        let hive_type = hive_type.as_ref().map(|hive_type| format!(" ({hive_type})")).unwrap_or_default();
        let owner = owned_by(owner.as_ref());
        format!("the join {direction} {subject}{hive_type}{owner}")
    };
    match breakage {
        Breakage::JoinTo(end) => join("to", end),
        Breakage::JoinFrom(end) => join("from", end),
        Breakage::PrimaryKey(key) => format!("the primary key ({key})"),
        Breakage::View(view) => format!("the {} {}", view.reader.kind(), affected_view(view)),
    }
}

/// `bi.top (through bi.daily), owned by analytics`.
pub fn affected_view(AffectedView { reader, owner, through }: &AffectedView) -> String {
    let through = through.as_ref().map(|below| format!(" (through {below})")).unwrap_or_default();
    format!("{reader}{through}{}", owned_by(owner.as_ref()))
}

/// A change in the catalog, which has no sensitivities to rank.
pub fn cause(change: &Change) -> String {
    format!("{}: {}", change.subject, change.describe(&[]))
}

/// `shop-data`, or `shop-data (from defaults)`.
pub fn owner(name: &Owner) -> String {
    if name.is_default { format!("{name} (from {DEFAULTS})") } else { name.to_string() }
}

/// Where an inherited value is written: a subject, or `defaults`.
pub fn origin(inherited: &Inherited) -> String {
    inherited.from.as_ref().map_or_else(|| DEFAULTS.to_owned(), Subject::to_string)
}

/// `personal (from sales.customers.email)`.
pub fn inherited(inherited: &Inherited) -> String {
    format!("{} (from {})", inherited.value.trim(), origin(inherited))
}

pub fn model_version(version: &ModelVersion) -> String {
    match (version.commit, version.is_work_tree) {
        (Some(commit), _) if version.dirty => {
            format!("the work tree ({} with uncommitted changes)", commit.short())
        }
        (Some(commit), _) => format!("model {}", commit.short()),
        (None, true) => "the work tree (not committed yet)".to_owned(),
        (None, false) => "an empty model".to_owned(),
    }
}

pub fn catalog_version(version: &CatalogVersion) -> String {
    match version.commit.zip(version.observed_at()) {
        Some((commit, at)) => format!("snapshot {} of {} UTC", commit.short(), to_minute(at)),
        None => "the exports given".to_owned(),
    }
}

/// `identifier (a guess: its name has the word `id`)`.
pub fn guesses(guesses: &[FieldGuess]) -> String {
    let each = guesses.iter().map(|found| {
        format!("{} ({}{})", found.like.word(), if found.is_guess { "a guess: " } else { "" }, found.reason)
    });
    itertools::join(each, "; ")
}

/// Only where that is `defaults`.
pub fn owner_origin(owner: Option<&Owner>) -> Option<&'static str> {
    owner?.is_default.then_some(DEFAULTS)
}

/// `12 queries in bi from 2026-03-01 to 2026-03-30, of which 2 failed`, and then `when` they failed.
pub fn usage(usage: &Usage, when: &str) -> String {
    let queries = count(usage.queries, "query");
    let place = if usage.workgroups.is_empty() {
        String::new()
    } else {
        format!(" in {}", some_of(&usage.workgroups, 5))
    };
    let failed = if usage.queries == 0 {
        String::new()
    } else {
        format!(", of which {} failed{when}", grouped(usage.failed))
    };
    format!("{queries}{place} from {} to {}{failed}", usage.from.date_naive(), usage.until.date_naive())
}

/// `model.shop.orders, last seen 2026-03-01`.
pub fn job(job: &Job) -> String {
    let stale = if job.is_stale { " (stale)" } else { "" };
    format!("{}, last seen {}{stale}", job.edges.job, job.last_seen.date_naive())
}

pub const ONLY_VIEWS: &str =
    "No job is recorded, so only views were followed. `purport trace` records what pipelines read and write.";

/// The totals of an audit or a check, or what a plan would introduce.
pub fn headline(audited: &Audited) -> String {
    let totals = totals(&audited.result.summary);
    if audited.plan.is_some() { format!("The plan would introduce {totals}") } else { totals }
}

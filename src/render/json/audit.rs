//! `audit`, `check` and `proofs`.

use super::lineage::UsageObject;
use super::output::{List, list, output, text, texts};
use super::shared::{
    CatalogObject, CaveatObject, ChangeObject, CoverageObject, ModelObject, SummaryObject, Unknown,
};
use crate::core::audit::digest::{Digest, Digests};
use crate::core::base::time::{Date, Time};
use crate::core::catalog::crawler::CrawlerToStop;
use crate::core::model::policy::Policy;
use crate::core::outcome::Audited;
use crate::core::proof::state::{Citation, Proof};
use crate::core::rules::evidence::Values;
use crate::core::rules::finding::{Breakage, Finding};
use crate::core::rules::since::{Cause, Since};
use crate::render::digest::digest_text;
use crate::render::wording;

output! {
    /// `audit`, and `check`, which has no catalog and so no coverage.
    Audit<'a>(it: &'a Audited) {
        model: ModelObject = ModelObject::of(&it.model),
        governed_branch: &'a str = &it.governed_branch,
        #[serde(skip_serializing_if = "Option::is_none")]
        catalog: Option<CatalogObject> = it.catalog.as_ref().map(CatalogObject::of),
        summary: SummaryObject = SummaryObject::of(&it.result.summary),
        #[serde(skip_serializing_if = "Option::is_none")]
        coverage: Option<CoverageObject> = (it.catalog.is_some() && it.plan.is_none()).then(|| CoverageObject::of(&it.result.coverage)),
        findings: Findings<'a> = findings(&it.result.findings),
        /// Only with `--plan`, as is `not_checked`.
        #[serde(skip_serializing_if = "Option::is_none")]
        changes: Option<List<'a, ChangeObject>> =
            it.plan.as_ref().map(|plan| list(&plan.changes, |change| ChangeObject::of(change, &plan.policy))),
        #[serde(skip_serializing_if = "Option::is_none")]
        not_checked: Option<List<'a, Unknown>> =
            it.plan.as_ref().map(|plan| list(&plan.not_checked, |one| Unknown::of(&one.subject, &one.why))),
        caveats: List<'a, CaveatObject> = list(&it.caveats, CaveatObject::of),
        #[serde(skip_serializing_if = "Option::is_none")]
        digests: Option<List<'a, DigestObject<'a>>> =
            it.digests.as_ref().map(|all| list(&all.list, |one| DigestObject::of(one, all))),
    }
    FindingObject<'a>(it: &'a Finding, values: Values<String>) {
        rule: &'static str = it.rule.id,
        severity: &'static str = it.severity.word(),
        subject: String = it.subject.to_string(),
        message: &'a str = &it.message,
        governed: Option<String> = values.governed,
        observed: Option<String> = values.observed,
        file: Option<&'a str> = it.place.as_ref().map(|place| place.file.as_str()),
        line: Option<usize> = it.place.as_ref().map(|place| place.line),
        owner: Option<&'a str> = it.owner.as_deref(),
        #[serde(skip_serializing_if = "Option::is_none")]
        owner_from: Option<&'static str> = wording::owner_origin(it.owner.as_ref()),
        affects: Vec<String> = texts(it.affected_owners()),
        fingerprint: String = it.fingerprint(),
        waived: bool = it.waived.is_some(),
        waiver_reason: Option<&'a str> = it.waived.as_deref(),
        waived_until: Option<Date> = it.context().waiver.as_ref().and_then(|waiver| waiver.until),
        hint: Option<&'a str> = it.context().hint.as_deref(),
        breaks: Vec<BreakageObject> = it.context().breaks.iter().map(BreakageObject::of).collect(),
        since: Option<SinceObject> = it.context().since.as_ref().map(SinceObject::of),
        /// Only on a drift, and only if a history of queries is recorded.
        #[serde(skip_serializing_if = "Option::is_none")]
        usage: Option<UsageObject> = it.context().usage.as_ref().map(UsageObject::of),
        /// Only on a drift that a recorded crawler has caused, and may cause again.
        #[serde(skip_serializing_if = "Option::is_none")]
        crawler: Option<CrawlerObject> = it.context().crawler.as_deref().map(CrawlerObject::of),
        /// Only on a broken view.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        causes: Vec<ChangeObject> =
            it.context().causes.iter().map(|change| ChangeObject::of(change, &Policy::default())).collect(),
    }
    CrawlerObject(it: &CrawlerToStop) {
        name: String = it.name.to_string(),
        /// The input of `aws glue update-crawler` that stops it.
        request: serde_json::Value = it.crawler.request_to_stop(&it.name),
        other_tables: Vec<String> = texts(&it.other_tables),
    }
    BreakageObject(it: &Breakage) {
        kind: &'static str = match it {
            Breakage::JoinTo(_) => "join_to",
            Breakage::JoinFrom(_) => "join_from",
            Breakage::PrimaryKey(_) => "primary_key",
            Breakage::View(view) => view.reader.kind(),
        },
        subject: Option<String> = if let Breakage::View(view) = it { text(Some(&view.reader)) } else { text(it.subject()) },
        owner: Option<String> = text(it.owner()),
        message: String = wording::breakage(it),
    }
    SinceObject(it: &Since) {
        first_seen: Option<Time> = it.first_seen,
        last_clean: Option<Time> = it.last_clean,
        crawler: Option<String> = if let Cause::Snapshot { crawler } = &it.cause { text(crawler.as_ref()) } else { None },
        cause: &'static str = match it.cause {
            Cause::Snapshot { .. } => "catalog",
            Cause::ModelCommit(_) => "model",
            Cause::Evidence => "evidence",
            Cause::PlannedDatePassed => "planned",
            Cause::UncommittedEdit => "uncommitted",
            Cause::HiddenByShallowClone => "unknown",
        },
        commit: Option<String> = if let Cause::ModelCommit(id) = it.cause { Some(id.to_string()) } else { None },
    }
    DigestObject<'a>(it: &'a Digest, all: &Digests) {
        owner: Option<&'a str> = it.owner.as_deref(),
        since: Time = it.since,
        new: Findings<'a> = findings(&it.new),
        resolved: Findings<'a> = findings(&it.resolved),
        text: String = digest_text(it, all),
    }
    /// `proofs`.
    Proofs<'a>(all: &'a [Proof]) {
        proofs: List<'a, ProofObject> = list(all, ProofObject::of),
    }
    ProofObject(it: &Proof) {
        subject: String = it.claim.subject.to_string(),
        claim: &'static str = it.claim.attribute().key(),
        state: &'static str = it.state.word(),
        why: String = it.why.clone(),
        evidence: Option<CitationObject> = it.evidence.map(CitationObject::of),
    }
    CitationObject(it: Citation) {
        kind: &'static str = it.source.word(),
        at: Time = it.at,
        commit: Option<String> = text(it.commit),
        violations: u64 = it.violations,
    }
}

pub type Findings<'a> = List<'a, FindingObject<'a>>;

pub fn findings<'a>(all: impl IntoIterator<Item = &'a Finding, IntoIter: 'a>) -> Findings<'a> {
    list(all, |finding| FindingObject::of(finding, finding.values()))
}

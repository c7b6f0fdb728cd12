//! Findings, totals and coverage.

use std::collections::BTreeMap;
use std::io;

use serde::Serialize;

use super::Each;
use super::caveats::caveats;
use super::document::document;
use crate::core::audit::digest::{Digest, Digests};
use crate::core::audit::summary::Summary;
use crate::core::base::name::{Name, ObjectId, Text};
use crate::core::base::time::{Date, Time};
use crate::core::catalog::coverage::{Counts, Coverage};
use crate::core::catalog::version::CatalogVersion;
use crate::core::model::ModelVersion;
use crate::core::model::policy::Policy;
use crate::core::outcome::Audited;
use crate::core::rules::evidence::Values;
use crate::core::rules::finding::{Breakage, Finding};
use crate::core::rules::since::{Cause, Since};
use crate::render::digest::digest_text;
use crate::render::json::snapshots::ChangeOut;
use crate::render::{Out, wording};

#[derive(Serialize)]
pub struct FindingOut<'a> {
    rule: &'static str,
    severity: &'static str,
    subject: String,
    message: &'a str,
    governed: Option<String>,
    observed: Option<String>,
    file: Option<&'a str>,
    line: Option<usize>,
    owner: Option<&'a str>,
    /// Only where that is `defaults`.
    #[serde(skip_serializing_if = "Option::is_none")]
    owner_from: Option<&'static str>,
    affects: Vec<&'a Text>,
    fingerprint: String,
    waived: bool,
    waiver_reason: Option<&'a str>,
    waived_until: Option<Date>,
    hint: Option<&'a str>,
    breaks: Vec<BreakageOut<'a>>,
    since: Option<SinceOut<'a>>,
    /// Only on a broken view.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<ChangeOut>,
}

#[derive(Serialize)]
struct BreakageOut<'a> {
    kind: &'static str,
    subject: Option<String>,
    owner: Option<&'a str>,
    message: String,
}

#[derive(Serialize)]
struct SinceOut<'a> {
    first_seen: Option<Time>,
    last_clean: Option<Time>,
    crawler: Option<&'a str>,
    cause: &'static str,
    commit: Option<ObjectId>,
}

impl<'a> From<&'a Since> for SinceOut<'a> {
    fn from(since: &'a Since) -> Self {
        let (cause, crawler, commit) = match &since.cause {
            Cause::Snapshot { crawler } => ("catalog", crawler.as_deref(), None),
            Cause::ModelCommit(commit) => ("model", None, Some(*commit)),
            Cause::Evidence => ("evidence", None, None),
            Cause::PlannedDatePassed => ("planned", None, None),
            Cause::UncommittedEdit => ("uncommitted", None, None),
            Cause::HiddenByShallowClone => ("unknown", None, None),
        };
        Self { first_seen: since.first_seen, last_clean: since.last_clean, crawler, cause, commit }
    }
}

impl<'a> From<&'a Breakage> for BreakageOut<'a> {
    fn from(breakage: &'a Breakage) -> Self {
        let (kind, end) = match breakage {
            Breakage::JoinTo(end) => ("join_to", Some(end)),
            Breakage::JoinFrom(end) => ("join_from", Some(end)),
            Breakage::PrimaryKey(_) => ("primary_key", None),
            Breakage::View(view) => {
                return Self {
                    kind: "view",
                    subject: Some(view.id.to_string()),
                    owner: view.owner.as_deref(),
                    message: wording::breakage(breakage),
                };
            }
        };
        let (subject, owner) =
            (end.map(|end| end.subject.to_string()), end.and_then(|end| end.owner.as_deref()));
        Self { kind, subject, owner, message: wording::breakage(breakage) }
    }
}

impl<'a> From<&'a Finding> for FindingOut<'a> {
    fn from(finding: &'a Finding) -> Self {
        let (context, Values { governed, observed }) = (finding.context(), finding.values());
        Self {
            rule: finding.rule.id,
            severity: finding.severity.word(),
            subject: finding.subject.to_string(),
            message: &finding.message,
            governed,
            observed,
            file: finding.place.as_ref().map(|place| place.file.as_str()),
            line: finding.place.as_ref().map(|place| place.line),
            owner: finding.owner.as_deref(),
            owner_from: finding.has_default_owner.then_some(wording::DEFAULTS),
            affects: finding.affected_owners(),
            fingerprint: finding.fingerprint(),
            waived: finding.waived.is_some(),
            waived_until: context.waiver.as_ref().and_then(|it| it.until),
            waiver_reason: finding.waived.as_deref(),
            hint: context.hint.as_deref(),
            breaks: context.breaks.iter().map(BreakageOut::from).collect(),
            since: context.since.as_ref().map(SinceOut::from),
            causes: context.causes.iter().map(|change| ChangeOut::new(change, &Policy::default())).collect(),
        }
    }
}

pub fn findings(findings: &[Finding]) -> impl Serialize {
    Each(findings.iter().map(FindingOut::from))
}

#[derive(Serialize)]
pub struct SummaryOut {
    error: usize,
    warning: usize,
    info: usize,
    waived: usize,
    unchecked: usize,
    unverified: usize,
    proofs: serde_json::Value,
}

impl From<Summary> for SummaryOut {
    fn from(Summary { error, warning, info, waived, unchecked, unverified, proofs }: Summary) -> Self {
        Self {
            error,
            warning,
            info,
            waived,
            unchecked,
            unverified,
            proofs: super::proofs::proof_counts(proofs),
        }
    }
}

#[derive(Serialize)]
struct CountsOut {
    total: usize,
    governed: usize,
    defined: usize,
    labelled: usize,
}

#[derive(Serialize)]
pub struct CoverageOut {
    datasets: CountsOut,
    fields: CountsOut,
    nested_fields: CountsOut,
}

impl From<Coverage> for CoverageOut {
    fn from(coverage: Coverage) -> Self {
        let counts =
            |Counts { total, governed, defined, labelled }| CountsOut { total, governed, defined, labelled };
        Self {
            datasets: counts(coverage.datasets),
            fields: counts(coverage.fields),
            nested_fields: counts(coverage.nested_fields),
        }
    }
}

#[derive(Serialize)]
pub struct ModelOut {
    commit: Option<ObjectId>,
    dirty: bool,
}

impl From<&ModelVersion> for ModelOut {
    fn from(version: &ModelVersion) -> Self {
        Self { commit: version.commit, dirty: version.dirty }
    }
}

#[derive(Serialize)]
pub struct CatalogOut<'a> {
    commit: Option<ObjectId>,
    databases: BTreeMap<&'a Name, DatabaseOut>,
}

#[derive(Serialize)]
struct DatabaseOut {
    commit: Option<ObjectId>,
    observed_at: Time,
    whole_at: Option<Time>,
}

impl<'a> From<&'a CatalogVersion> for CatalogOut<'a> {
    fn from(version: &'a CatalogVersion) -> Self {
        let databases = version.databases.iter().map(|(name, seen)| {
            (
                name,
                DatabaseOut { commit: seen.commit, observed_at: seen.observed_at, whole_at: seen.whole_at },
            )
        });
        Self { commit: version.commit, databases: databases.collect() }
    }
}

fn digest(digest: &Digest, digests: &Digests) -> serde_json::Value {
    serde_json::json!({
    "owner": digest.owner, "since": digests.since, "new": findings(&digest.new), "resolved": findings(&digest.resolved), "text": digest_text(digest, digests),
    })
}

/// `check` has no catalog, and so no coverage.
pub fn report(out: Out<'_>, audited: &Audited) -> io::Result<()> {
    #[derive(Serialize)]
    struct Body<'a, F> {
        model: ModelOut,
        governed_branch: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        catalog: Option<CatalogOut<'a>>,
        summary: SummaryOut,
        #[serde(skip_serializing_if = "Option::is_none")]
        coverage: Option<CoverageOut>,
        findings: F,
        caveats: serde_json::Value,
        #[serde(skip_serializing_if = "Option::is_none")]
        digests: Option<Vec<serde_json::Value>>,
    }
    let (report, catalog) = (&audited.result, audited.catalog.as_ref());
    let body = Body {
        model: (&audited.model).into(),
        governed_branch: &audited.governed_branch,
        catalog: catalog.map(CatalogOut::from),
        summary: report.summary.into(),
        coverage: catalog.map(|_| report.coverage.into()),
        findings: findings(&report.findings),
        caveats: caveats(&audited.caveats),
        digests: audited.digests.as_ref().map(|all| all.list.iter().map(|one| digest(one, all)).collect()),
    };
    document(out, body)
}

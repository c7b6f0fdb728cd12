//! How many findings there are of each severity, and which of them fail a run.

use crate::core::base::severity::Severity;
use crate::core::proof::state::ProofCounts;
use crate::core::rules::finding::Finding;
use crate::core::schema::diff::Effect;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Summary {
    pub error: usize,
    pub warning: usize,
    pub info: usize,
    pub waived: usize,
    /// Keys, `required` and allowed values that are neither proved nor refuted.
    pub unchecked: usize,
    pub proofs: ProofCounts,
    /// Governed tables that the freshness rules cast doubt on.
    pub unverified: usize,
}

impl Summary {
    /// The one count that `finding` belongs to.
    pub(super) fn count_of(&mut self, finding: &Finding) -> &mut usize {
        match finding.severity {
            _ if finding.waived.is_some() => &mut self.waived,
            Severity::Error => &mut self.error,
            Severity::Warning => &mut self.warning,
            Severity::Info => &mut self.info,
        }
    }

    pub fn counting<'a>(mut self, findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        findings.into_iter().for_each(|finding| *self.count_of(finding) += 1);
        self
    }
}

/// `--fail-on`: the one rule for what makes a command exit with 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct FailureRule {
    /// `None` for `--fail-on never`.
    pub severity: Option<Severity>,
    /// A proposal's breaking changes fail it too.
    pub breaking: bool,
}

impl FailureRule {
    pub fn fails(self, finding: &Finding) -> bool {
        if self.breaking && finding.context().impact.is_some_and(|impact| impact.worst() == Effect::Breaking)
        {
            return true;
        }
        finding.waived.is_none() && self.severity.is_some_and(|least| finding.severity >= least)
    }

    pub fn fails_any<'a>(self, findings: impl IntoIterator<Item = &'a Finding>) -> bool {
        findings.into_iter().any(|finding| self.fails(finding))
    }
}

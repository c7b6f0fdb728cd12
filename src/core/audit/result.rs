//! Collects an audit's findings, keeping no more of them than the output will show.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::summary::Summary;
use crate::core::base::severity::Severity;
use crate::core::coverage::Coverage;
use crate::core::rules::Rule;
use crate::core::rules::finding::{Finding, FindingGroup};

/// How many findings to keep of each group. Errors are always kept, and the rest are still counted.
#[derive(Debug, Clone, Copy)]
pub struct FindingLimits {
    pub warnings: usize,
    pub notes: usize,
    pub waived: usize,
}

impl FindingLimits {
    pub const NONE: Self = Self { warnings: usize::MAX, notes: usize::MAX, waived: usize::MAX };

    pub fn for_group_of(self, finding: &Finding) -> usize {
        match finding.severity {
            _ if finding.waived.is_some() => self.waived,
            Severity::Error => usize::MAX,
            Severity::Warning => self.warnings,
            Severity::Info => self.notes,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct AuditResult {
    /// In the order in which every format shows them.
    pub findings: Vec<Finding>,
    /// How many findings of each group were over the limit, and so are counted only.
    pub left_out: BTreeMap<FindingGroup, usize>,
    pub summary: Summary,
    pub coverage: Coverage,
}

impl AuditResult {
    /// How many notes of `rule` are not waived, whether they were kept or only counted.
    pub fn notes_of(&self, rule: &'static Rule) -> usize {
        let group = FindingGroup::notes_of(rule);
        let kept = self.findings.iter().filter(|finding| finding.rule == rule && finding.group() == group);
        kept.count() + self.left_out.get(&group).copied().unwrap_or(0)
    }
}

pub(super) struct FindingCollector {
    limits: FindingLimits,
    seen: BTreeMap<FindingGroup, usize>,
    result: AuditResult,
}

impl FindingCollector {
    pub fn new(limits: FindingLimits) -> Self {
        Self { limits, seen: BTreeMap::new(), result: AuditResult::default() }
    }

    pub fn add(&mut self, finding: Finding) {
        let group = finding.group();
        let seen = self.seen.entry(group).or_default();
        *seen += 1;
        *self.result.summary.count_of(&finding) += 1;
        if *seen <= self.limits.for_group_of(&finding) {
            self.result.findings.push(finding);
        } else {
            *self.result.left_out.entry(group).or_default() += 1;
        }
    }

    /// `totals` has the figures that are not counts of findings.
    pub fn finish(self, totals: Summary, coverage: Coverage) -> AuditResult {
        let mut result = self.result;
        // Ties are settled by fingerprint, so that the sort needs no copy of the findings.
        result.findings.par_sort_unstable_by(|a, b| {
            a.report_order(b)
                .then_with(|| a.fingerprint().cmp(&b.fingerprint()))
                .then_with(|| a.message.cmp(&b.message))
        });
        let summary = Summary {
            unchecked: totals.unchecked,
            proofs: totals.proofs,
            unverified: totals.unverified,
            ..result.summary
        };
        AuditResult { summary, coverage, ..result }
    }
}

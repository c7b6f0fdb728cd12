//! The findings that one model has and another lacks, against one catalog.

use std::collections::HashSet;

use super::inputs::Inputs;
use super::table::RuleSet;
use super::totals::Totals;
use super::verdicts::judge_each;
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::base::progress::{Progress, Unwatched};
use crate::core::base::scope::Scope;
use crate::core::rules::coverage_below_minimum;
use crate::core::rules::finding::Finding;

/// What both sides share is dropped after this many tables, so that it never piles up.
const TABLES_AT_ONCE: usize = 1000;

#[derive(Default)]
pub struct Comparison {
    pub resolved: Vec<Finding>,
    pub introduced: Vec<Finding>,
    pub moves_coverage: bool,
}

impl Comparison {
    /// A drift that stands with other evidence is not resolved; one that became a note is.
    fn add(&mut self, [before, after]: [Vec<Finding>; 2]) {
        let standing: HashSet<_> = after.iter().map(Finding::topic).collect();
        self.resolved.extend(before.iter().filter(|finding| !standing.contains(&finding.topic())).cloned());
        let known: HashSet<_> = before.iter().map(Finding::identity).collect();
        self.introduced.extend(after.into_iter().filter(|finding| !known.contains(&finding.identity())));
    }
}

/// Judges the tables `ids` on both sides, by the audit's rules and those of `check`. Minimums of
/// coverage are judged only if these tables `are_all`.
pub fn compare(
    sides: [&Inputs<'_>; 2],
    ids: &[TableId],
    are_all: bool,
    progress: &dyn Progress,
) -> Result<Comparison> {
    let (mut comparison, mut totals) = (Comparison::default(), [Totals::default(), Totals::default()]);
    progress.stage("Judging the proposal", Some(ids.len().div_ceil(TABLES_AT_ONCE)));
    for ids in ids.chunks(TABLES_AT_ONCE) {
        let [before, after] = [0, 1].map(|side| -> Result<_> {
            let mut findings = Vec::new();
            judge_each(sides[side], ids, RuleSet::Review, &Unwatched, |id, result| {
                findings.extend(totals[side].add(sides[side], id, result).result.findings);
            })?;
            Ok(findings)
        });
        comparison.add([before?, after?]);
        progress.step();
    }
    // A stale database that the base has too is not the proposal's doing, whichever of its tables are judged.
    let everything = Scope::default();
    let [before, after] = [0, 1].map(|side| totals[side].lake_result(&sides[side].with_scope(&everything)));
    let (before, after) = (before?, after?);
    comparison.moves_coverage = before.coverage != after.coverage;
    // Without any snapshot every database is unobserved, which is no proposal's doing.
    if sides[0].catalog.newest().is_some() {
        // What a proposal does to waivers is listed by itself.
        let counts = |finding: &Finding| {
            finding.rule.can_be_waived() && (are_all || *finding.rule != coverage_below_minimum::RULE)
        };
        comparison.add([before, after].map(|lake| lake.findings.into_iter().filter(counts).collect()));
    }
    comparison.resolved.sort_by(Finding::report_order);
    comparison.introduced.sort_by(Finding::report_order);
    Ok(comparison)
}

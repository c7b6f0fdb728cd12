use itertools::Itertools;

use super::checks::rule;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::base::words::{joined, shell_word};
use crate::core::lineage::query_lineage::Derivation;

rule!("mask-removed", Catalog, Error, checks: [Table(check)], is: [Dated, JudgedWithoutType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let masks = input
        .built
        .iter()
        .flat_map(|state| &state.removed_masks)
        .sorted_by_key(|it| &it.column)
        .collect_vec();
    let mut findings = Vec::new();
    for of_column in masks.chunk_by(|a, b| a.column == b.column) {
        let (first, fields) =
            (of_column[0], of_column.iter().map(|it| &it.personal_field).unique().collect_vec());
        let before = Derivation::in_earlier_words(first.before);
        let message = format!("the job {} now shows {}, which {before} before", first.job, joined(&fields));
        let claim = shell_word(&format!("derived_from={}", fields.iter().join(",")));
        let hint =
            format!("if that is meant, run `purport set {} {claim}`", shell_word(&first.column.to_string()));
        findings.push(RULE.finding(first.column.clone(), message).about(&fields).hint(Some(hint)));
    }
    findings
}

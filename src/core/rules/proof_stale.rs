use itertools::Itertools;

use super::TableInput;
use super::checks::rule;
use super::finding::Finding;
use crate::core::base::words::{count, some_of};
use crate::core::catalog::Presence;
use crate::core::proof::state::{Proof, ProofState};

rule!("proof-stale", Evidence, Warning, checks: [Table(check)]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let stale =
        input.proofs.iter().flat_map(|it| &it.claims).filter(|proof| proof.state == ProofState::Stale);
    let stale: Vec<_> = stale.collect();
    // That the table is gone is a finding of its own.
    if stale.is_empty() || input.presence == Presence::Absent {
        return Vec::new();
    }
    let named = |proof: &&Proof| match proof.claim.subject.column() {
        Some(_) => format!("`{}` of {}", proof.claim.attribute(), proof.claim.subject.field()),
        None => format!("`{}`", proof.claim.attribute()),
    };
    let reasons = Vec::from_iter(stale.iter().map(|proof| &proof.why).unique());
    let claims = some_of(&Vec::from_iter(stale.iter().map(named)), 4);
    let message =
        format!("{} no longer proved ({claims}): {}", count(stale.len(), "claim"), some_of(&reasons, 2));
    let hint = "check again with `purport export --format checks --due` and `purport prove`";
    vec![RULE.finding(input.subject(), message).hint(Some(hint.to_owned()))]
}

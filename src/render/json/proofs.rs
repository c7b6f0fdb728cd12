//! `proofs`.

use std::collections::BTreeMap;
use std::io;

use serde_json::{Value, json};

use super::Each;
use super::document::document;
use crate::core::proof::state::{Proof, ProofCounts};
use crate::render::Out;

pub fn proof(proof: &Proof) -> Value {
    json!({
        "subject": proof.claim.subject.to_string(),
        "claim": proof.claim.attribute().key(),
        "state": proof.state.word(),
        "why": proof.why,
        "evidence": proof.evidence.map(|it| {
            json!({"kind": it.source.word(), "at": it.at, "commit": it.commit, "violations": it.violations})
        }),
    })
}

pub fn proof_counts(counts: ProofCounts) -> Value {
    counts.each().map(|(state, number)| (state.word(), number)).collect()
}

pub fn proofs(out: Out<'_>, proofs: &[Proof]) -> io::Result<()> {
    document(out, BTreeMap::from([("proofs", Each(proofs.iter().map(proof)))]))
}

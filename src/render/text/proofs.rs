//! `prove` and `proofs`.

use std::io;

use super::line::{BOLD, CYAN, DIM, GREEN, Line, RED, YELLOW, blank, heading, line, styled, table};
use crate::core::base::words::{count, some_of};
use crate::core::outcome::Proved;
use crate::core::proof::state::{Proof, ProofCounts, ProofState};
use crate::render::{Out, wording};

fn row(proof: &Proof) -> Vec<Line> {
    let style = match proof.state {
        ProofState::Proved => GREEN,
        ProofState::Refuted => RED.bold(),
        ProofState::Partial => CYAN,
        ProofState::Stale => YELLOW,
        ProofState::Unchecked => DIM,
    };
    let commit = proof
        .evidence
        .and_then(|it| it.commit)
        .map(|commit| format!(" ({})", commit.short()))
        .unwrap_or_default();
    vec![
        line(&proof.claim.subject),
        line(proof.claim.attribute()),
        styled(style, proof.state.word()),
        styled(DIM, proof.evidence.map(|cited| wording::citation(cited) + &commit).unwrap_or_default()),
        line(&proof.why),
    ]
}

/// Writes nothing if there are no proofs.
pub fn proof_table<'a>(out: Out<'_>, proofs: impl Iterator<Item = &'a Proof> + Clone) -> io::Result<()> {
    if proofs.clone().next().is_none() {
        return Ok(());
    }
    table(
        out,
        0,
        [heading(&["subject", "claim", "state", "evidence (UTC)", "why"])].into_iter().chain(proofs.map(row)),
    )?;
    blank(out)
}

pub fn proofs(out: Out<'_>, proofs: &[Proof]) -> io::Result<()> {
    proof_table(out, proofs.iter())?;
    line(wording::proof_counts(ProofCounts::of(proofs))).write(out)
}

pub fn proved(out: Out<'_>, proved: &Proved) -> io::Result<()> {
    let Some(commit) = proved.commit else {
        let why = if proved.known > 0 {
            format!(": {} has these results already", proved.branch)
        } else {
            String::new()
        };
        return line(format!("Nothing to record{why}.")).write(out);
    };
    line("Recorded evidence ")
        .styled(BOLD, commit.short())
        .then(format!(" on {}: {}", proved.branch, proved.extent()))
        .write(out)?;
    table(out, 2, proved.proofs.iter().filter(|proof| proof.state == ProofState::Refuted).map(row))?;
    if !proved.lifted.is_empty() {
        line("No longer refuted:").write(out)?;
        table(out, 2, proved.lifted.iter().map(row))?;
    }
    if !proved.mismatched.is_empty() {
        let tables = count(proved.mismatched.len(), "table");
        styled(RED, format!("Partitions do not fit {tables}"))
            .then(format!(" ({}); `purport audit` says how.", some_of(&proved.mismatched, 5)))
            .write(out)?;
    }
    line(format!("It speaks to {}", wording::proof_counts(ProofCounts::of(&proved.proofs)))).write(out)
}

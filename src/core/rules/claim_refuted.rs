use super::TableInput;
use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::since::{Cause, Since};
use crate::core::base::severity::Severity;
use crate::core::base::time::to_minute;
use crate::core::proof::record::Source;
use crate::core::proof::state::Proof;

rule!("claim-refuted", Evidence, Error, checks: [Table(check)], is: [Dated, OnePerClaim]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.proofs.iter().flat_map(|it| &it.claims).filter_map(finding).collect()
}

fn finding(proof: &Proof) -> Option<Finding> {
    let ((first_seen, last_clean), cited) = proof.refuted_since.zip(proof.evidence)?;
    let claim = proof.claim.attribute();
    let message = format!("`{claim}` does not hold: on {}, {}", to_minute(cited.at), proof.why);
    // A waiver pins the observed value, so that it covers this claim of the subject and no other.
    let values = Evidence::texts(Some(claim.to_string()), Some(format!("violations of {claim}")));
    let mut finding = RULE.finding(proof.claim.subject.clone(), message).with_evidence(values).at(claim);
    finding.context_mut().since =
        Some(Since { first_seen: Some(first_seen), last_clean, cause: Cause::Evidence });
    Some(if cited.source == Source::Partitions { finding.with_severity(Severity::Warning) } else { finding })
}

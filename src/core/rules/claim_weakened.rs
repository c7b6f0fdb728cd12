use super::Property;
use super::checks::rule;
use super::finding::Finding;
use super::input::ProposalInput;
use crate::core::base::severity::Severity;
use crate::core::base::words::some_of;
use crate::core::model::weakening::{Loss, Weakening};
use crate::core::rules::finding::Anchor;
use crate::core::schema::diff::{Effect, Impact};

rule!("claim-weakened", Review, Warning, checks: [Proposal(check)]);

fn check(input: &ProposalInput<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (Weakening { subject, loss, description }, hidden) in input.weakenings {
        let errors = hidden.iter().filter(|it| it.severity == Severity::Error && it.waived.is_none());
        let errors =
            Vec::from_iter(errors.filter(|it| it.refuted_claim().is_none() && *loss != Loss::Postponed));
        let mut finding = match errors[..] {
            [] if matches!(loss, Loss::RenamedAhead | Loss::Planned | Loss::Deprecated) => continue,
            [] => match hidden.iter().find(|it| it.refuted_claim().is_some()) {
                Some(refuted) => RULE.finding(
                    subject.clone(),
                    format!("{description}; evidence had refuted it ({})", refuted.message),
                ),
                None => RULE.finding(subject.clone(), description.as_str()),
            },
            _ => {
                let named =
                    Vec::from_iter(errors.iter().map(|it| format!("{} on {}", it.rule.id, it.subject)));
                RULE.finding(subject.clone(), format!("{description}; that hides {}", some_of(&named, 3)))
            }
        };
        if *loss == Loss::Deprecated {
            // It accepts a removal, and so counts as deleting the entry would.
            finding.context_mut().impact = Some(Impact { queries: Effect::Breaking, files: Effect::Unknown });
        } else if errors.iter().any(|it| it.rule.is(Property::ComparesWithType)) {
            let hint = "accept the drift with `purport adopt --update`, or merge a waiver for it first";
            finding = finding.with_severity(Severity::Error).hint(Some(hint.to_owned()));
        }
        if *loss == Loss::Defaults {
            finding = finding.anchored(Anchor::Policy("defaults"));
        }
        if let Loss::Claim(attribute) | Loss::KeyCheck(attribute) = loss {
            finding = finding.at(*attribute);
        }
        finding = finding.about(loss);
        finding.set_owner(input.base.dataset_at(subject), &input.base.policy);
        findings.push(finding);
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::core::model::weakening::Loss;
    use crate::core::rules::field_type_drift;
    use crate::core::rules::testing::*;

    fn drift_to(observed: &str) -> Findings {
        field_type_drift::RULE.on_table(dataset("a int"), table(observed))
    }

    #[test]
    fn only_hiding_an_error_is_an_error() {
        RULE.on_weakening(Loss::AllChecks, drift_to("a bigint")).assert_one(
            Warning,
            "db.t.a",
            "it says less",
        );
        RULE.on_weakening(Loss::AllChecks, drift_to("a date")).assert_one(
            Error,
            "db.t.a",
            "hides field-type-drift",
        );
    }

    #[test]
    fn a_rename_ahead_of_the_catalog_is_quiet_unless_it_hides_an_error() {
        RULE.on_weakening(Loss::RenamedAhead, drift_to("a bigint")).assert_none();
        RULE.on_weakening(Loss::RenamedAhead, drift_to("a date")).assert_one(Error, "db.t.a", "hides");
    }
}

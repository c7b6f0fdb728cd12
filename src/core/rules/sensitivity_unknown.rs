use super::TypeCase;
use super::rule::rule;
use crate::core::attribute::Attribute;
use crate::core::finding::Finding;
use crate::core::words::{did_you_mean, joined};

rule!("sensitivity-unknown", Model, Error, Text, Type(check));

fn check(case: &TypeCase<'_>) -> Vec<Finding> {
    let policy = &case.model.policy;
    let unknown = case.dataset.meanings().filter_map(|(subject, meaning)| {
        let level = meaning.sensitivity.as_ref().filter(|level| policy.sensitivity_rank(level).is_none())?;
        let finding =
            RULE.finding(subject, format!("`{level}` is not one of {}", joined(&policy.sensitivities)));
        Some(finding.hint(did_you_mean(level, &policy.sensitivities)).at(Attribute::Sensitivity))
    });
    unknown.collect()
}

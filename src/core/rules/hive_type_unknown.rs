use super::TypeCase;
use super::rule::rule;
use crate::core::attribute::Attribute;
use crate::core::finding::Finding;
use crate::core::hive::{HiveType, Primitive};
use crate::core::words::{did_you_mean, shortened};

rule!("hive-type-unknown", Model, Warning, Types, Type(check));

fn check(case: &TypeCase<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for element in case.dataset.elements() {
        let Some(hive_type) = element.parsed_type() else { continue };
        hive_type.walk(&mut |path, inner| match inner {
            HiveType::Unparsed(text) if !text.as_str().is_empty() => {
                let message =
                    format!("`{}` is not a Hive type and is compared as text", shortened(text.as_str(), 60));
                let finding = RULE.finding(case.dataset.field_subject(&element.name, path), message);
                findings.push(
                    finding.hint(did_you_mean(text.as_str(), Primitive::words())).at(Attribute::HiveType),
                );
            }
            _ => {}
        });
    }
    findings
}

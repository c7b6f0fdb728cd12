use super::checks::rule;
use super::finding::Finding;
use super::input::TypeInput;
use crate::core::base::words::{did_you_mean, shortened};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::hive::{HiveType, Primitive};

rule!("hive-type-unknown", Model, Warning, checks: [Type(check)]);

fn check(input: &TypeInput<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for element in input.dataset.elements() {
        let Some(hive_type) = element.parsed_type() else { continue };
        hive_type.walk(&mut |path, inner| match inner {
            HiveType::Unparsed(text) if !text.as_str().is_empty() => {
                let message =
                    format!("`{}` is not a Hive type and is compared as text", shortened(text.as_str(), 60));
                let finding = RULE.finding(input.dataset.field_subject(&element.name, path), message);
                findings.push(
                    finding
                        .hint(did_you_mean(text.as_str(), Primitive::words()))
                        .at(Attribute::HiveType)
                        .about(text.to_lower()),
                );
            }
            _ => {}
        });
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_misspelled_type_is_a_warning_with_a_suggestion() {
        RULE.on_type(dataset("a strng"))
            .assert_one(Warning, "db.t.a", "`strng` is not a Hive type")
            .assert_hint("string");
    }

    #[test]
    fn a_known_type_or_no_type_is_fine() {
        RULE.on_type(dataset("a array<string>, b")).assert_none();
    }
}

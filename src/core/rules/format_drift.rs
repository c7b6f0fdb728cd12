use super::TableCase;
use super::rule::rule;
use crate::core::attribute::Attribute;
use crate::core::finding::Finding;

rule!("format-drift", Drift, Error, Names, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    let differing =
        |attribute| case.each_differing(attribute, &RULE, |_, _| format!("the {attribute} differs")).pop();
    let finding = match (differing(Attribute::Classification), differing(Attribute::Serde)) {
        (Some(label), Some(serde)) => {
            let both = |label: &Option<Box<str>>, serde: &Option<Box<str>>| {
                Some(format!(
                    "{} ({})",
                    label.as_deref().unwrap_or("none"),
                    serde.as_deref().unwrap_or("no serde")
                ))
            };
            RULE.finding(case.subject(), "the classification and the serde differ")
                .evidence(both(&label.governed, &serde.governed), both(&label.observed, &serde.observed))
                .at(Attribute::Classification)
        }
        (Some(one), None) | (None, Some(one)) => one,
        (None, None) => return Vec::new(),
    };
    vec![finding]
}

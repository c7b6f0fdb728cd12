use super::TypeCase;
use super::rule::rule;
use crate::core::attribute::Attribute;
use crate::core::finding::Finding;
use crate::core::hive::HiveType;
use crate::core::name::Text;
use crate::core::words::some_of;
use std::collections::HashSet;

rule!("allowed-value-invalid", Model, Error, Text, Type(check));

fn check(case: &TypeCase<'_>) -> Vec<Finding> {
    let invalid = case.dataset.meanings().filter_map(|(subject, meaning)| {
        let faults = faults(meaning.allowed_values.as_ref()?, case.dataset.type_at(&subject).as_ref());
        (!faults.is_empty()).then(|| RULE.finding(subject, some_of(&faults, 8)).at(Attribute::AllowedValues))
    });
    invalid.collect()
}

fn faults(values: &[Text], hive_type: Option<&HiveType>) -> Vec<String> {
    if values.is_empty() {
        return vec!["the list is empty, which allows no value at all".to_owned()];
    }
    let primitive = match hive_type {
        None | Some(HiveType::Unparsed(_)) => None,
        Some(HiveType::Primitive(primitive)) => Some(*primitive),
        Some(_) => {
            return vec![
                "only single values can be listed; put the list on an inner field, or on \"[]\"".to_owned(),
            ];
        }
    };
    let mut seen = HashSet::new();
    let fault = |value: &Text| {
        let normal = match primitive.map(|primitive| primitive.normalise(value).ok_or(primitive)) {
            Some(Err(primitive)) => return Some(format!("`{value}` does not fit {primitive}")),
            Some(Ok(normal)) => normal,
            None => value.to_string(),
        };
        (!seen.insert(normal)).then(|| format!("`{value}` stands twice"))
    };
    values.iter().filter_map(fault).collect()
}

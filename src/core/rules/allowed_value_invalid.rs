use std::collections::HashSet;

use super::checks::rule;
use super::finding::Finding;
use super::input::TypeInput;
use crate::core::base::name::Text;
use crate::core::base::words::some_of;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::hive::HiveType;

rule!("allowed-value-invalid", Model, Error, checks: [Type(check)]);

fn check(input: &TypeInput<'_>) -> Vec<Finding> {
    let invalid = input.dataset.meanings().filter_map(|(subject, meaning)| {
        let faults = faults(meaning.allowed_values.as_ref()?, input.dataset.type_at(&subject).as_ref());
        let (values, faults): (Vec<_>, Vec<_>) = faults.into_iter().unzip();
        let finding =
            || RULE.finding(subject, some_of(&faults, 8)).at(Attribute::AllowedValues).about(values);
        (!faults.is_empty()).then(finding)
    });
    invalid.collect()
}

/// Each with the value that it is about, unless it is about the whole list.
fn faults<'v>(values: &'v [Text], hive_type: Option<&HiveType>) -> Vec<(Option<&'v Text>, String)> {
    if values.is_empty() {
        return vec![(None, "the list is empty, which allows no value at all".to_owned())];
    }
    let primitive = match hive_type {
        None | Some(HiveType::Unparsed(_)) => None,
        Some(HiveType::Primitive(primitive)) => Some(*primitive),
        Some(_) => {
            return vec![(
                None,
                "only single values can be listed; put the list on an inner field, or on \"[]\"".to_owned(),
            )];
        }
    };
    let mut seen = HashSet::new();
    let mut fault = |value: &Text| {
        let normal = match primitive.map(|primitive| primitive.normalise(value).ok_or(primitive)) {
            Some(Err(primitive)) => return Some(format!("`{value}` does not fit {primitive}")),
            Some(Ok(normal)) => normal,
            None => value.to_string(),
        };
        (!seen.insert(normal)).then(|| format!("`{value}` occurs twice"))
    };
    values.iter().filter_map(|value| Some((Some(value), fault(value)?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    fn allowing(column: &str, values: &[&str]) -> Findings {
        let values = values.iter().map(|value| (*value).into()).collect();
        RULE.on_type(dataset(column).claiming("a", |it| it.allowed_values = Some(values)))
    }

    #[test]
    fn a_value_must_fit_the_columns_type() {
        allowing("a int", &["1", "x"]).assert_one(Error, "db.t.a", "`x` does not fit int");
        allowing("a string", &["1", "x"]).assert_none();
    }

    #[test]
    fn a_repeated_value_is_an_error() {
        allowing("a int", &["1", "1"]).assert_one(Error, "db.t.a", "`1` occurs twice");
    }

    #[test]
    fn an_empty_list_is_an_error() {
        allowing("a int", &[]).assert_one(Error, "db.t.a", "the list is empty");
    }

    #[test]
    fn an_array_cannot_have_allowed_values() {
        allowing("a array<int>", &["1"]).assert_one(Error, "db.t.a", "only single values");
    }
}

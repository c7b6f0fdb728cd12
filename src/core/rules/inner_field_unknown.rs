use super::checks::rule;
use super::finding::Finding;
use super::input::TypeInput;
use crate::core::base::subject::Path;
use crate::core::base::words::did_you_mean;

rule!("inner-field-unknown", Model, Error, checks: [Type(check)]);

fn check(input: &TypeInput<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for element in input.dataset.elements().iter().filter(|element| !element.fields.is_empty()) {
        let Some(hive_type) = element.parsed_type() else { continue };
        for field in element.fields.iter().filter(|field| hive_type.at(&field.path).is_none()) {
            let path = Path(&field.path).to_string();
            let known = hive_type.inner_fields().into_iter().map(|(path, _)| Path(&path).to_string());
            let subject = input.dataset.field_subject(&element.name, &field.path);
            let message = format!("the hive_type of {} has no `{path}`", element.name);
            findings.push(RULE.finding(subject, message).hint(did_you_mean(&path, known)));
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_listed_field_must_be_in_the_hive_type() {
        let geo = || dataset("geo struct<latitude:double>");
        RULE.on_type(geo().listing("geo.latitud"))
            .assert_one(Error, "db.t.geo.latitud", "has no `latitud`")
            .assert_hint("latitude");
        RULE.on_type(geo().listing("geo.latitude")).assert_none();
    }

    #[test]
    fn a_column_without_a_type_may_list_any_field() {
        RULE.on_type(dataset("geo").listing("geo.latitude")).assert_none();
    }
}

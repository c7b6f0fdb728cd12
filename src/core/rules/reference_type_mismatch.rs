use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::ReferenceInput;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::hive::HiveType;

rule!("reference-type-mismatch", Meaning, Error, checks: [Reference(check)], is: [Dated, AboutReference]);

fn check(input: &ReferenceInput<'_>) -> Option<Finding> {
    let target = input.target;
    let own = input.observed?.dataset.type_at(input.field)?;
    let other = input.target_table?.dataset.type_at(target)?;
    // An unparsed type has no known family, and `schema-approximated` says so.
    if own.joins_with(&other) || [&own, &other].iter().any(|end| matches!(end, HiveType::Unparsed(_))) {
        return None;
    }
    let message = format!("observed as {own}, but refers to {target}, observed as {other}");
    let evidence = Evidence::texts(Some(target.to_string()), Some(format!("{own} to {other}")));
    Some(RULE.finding(input.field.clone(), message).with_evidence(evidence).at(Attribute::References))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_number_joins_with_another_number_but_not_with_a_string() {
        RULE.on_reference("db.t.id", dataset("id"), table("id string")).assert_one(
            Error,
            "db.source.fk",
            "observed as bigint, but refers to db.t.id, observed as string",
        );
        RULE.on_reference("db.t.id", dataset("id"), table("id int")).assert_none();
    }

    #[test]
    fn an_unknown_type_is_not_judged() {
        RULE.on_reference("db.t.id", dataset("id"), table("id mystery")).assert_none();
    }
}

use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::ReferenceInput;
use super::input::TableInput;
use crate::core::base::subject::Subject;
use crate::core::base::words::did_you_mean;
use crate::core::catalog::Presence;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::{Dataset, Element};

rule!("reference-broken", Meaning, Error, checks: [Reference(check), Table(check_sources)], is: [Dated, AboutReference]);

fn check(input: &ReferenceInput<'_>) -> Option<Finding> {
    let target = input.target;
    let finding = |why: &str| {
        RULE.finding(input.field.clone(), format!("refers to {target}, which {why}"))
            .with_evidence(Evidence::names(Some(target.to_string()), None))
            .at(Attribute::References)
    };
    if target.column().is_none() {
        return Some(finding("is not a field; write database.table.column"));
    }
    if !input.target_type.is_some_and(|dataset| dataset.has_field(target)) {
        let neighbours = input.target_type.map(Dataset::subjects).unwrap_or_default();
        let hint = did_you_mean(&target.to_string(), neighbours.iter().skip(1).map(Subject::to_string));
        return Some(finding("is not in the model").hint(hint));
    }
    (is_gone(input) && !is_planned(input)).then(|| finding("is gone from the catalog"))
}

fn check_sources(input: &TableInput<'_>) -> Vec<Finding> {
    let missing = input.built.iter().flat_map(|state| &state.missing_sources);
    let finding = |(subject, source): &(Subject, Subject)| {
        RULE.finding(subject.clone(), format!("is derived from {source}, which the catalog does not have"))
            .about(source)
            .at(Attribute::DerivedFrom)
    };
    missing.map(finding).collect()
}

fn is_gone(input: &ReferenceInput<'_>) -> bool {
    let Some(table) = input.target_table else { return input.target_presence == Presence::Absent };
    let column_type = table.dataset.element_at(input.target).and_then(Element::parsed_type);
    table.dataset.elements.is_some() && column_type.is_none_or(|whole| whole.lacks(input.target.inner()))
}

fn is_planned(input: &ReferenceInput<'_>) -> bool {
    input.target_type.is_some_and(|dataset| dataset.planned_until(input.target, input.today).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn the_target_must_be_a_field() {
        RULE.on_reference("db.t", dataset("id int"), table("id int")).assert_one(
            Error,
            "db.source.fk",
            "is not a field",
        );
        RULE.on_reference("db.t.id", dataset("id int"), table("id int")).assert_none();
    }

    #[test]
    fn the_target_must_be_in_the_model() {
        RULE.on_reference("db.t.orderid", dataset("order_id int"), table("orderid int"))
            .assert_one(Error, "db.source.fk", "is not in the model")
            .assert_hint("db.t.order_id");
    }

    #[test]
    fn a_target_that_left_the_catalog_is_an_error() {
        RULE.on_reference("db.t.id", dataset("id int"), table("other int")).assert_one(
            Error,
            "db.source.fk",
            "is gone from the catalog",
        );
        RULE.on_reference("db.t.id", dataset("id int"), InCatalog::Absent).assert_one(
            Error,
            "db.source.fk",
            "is gone from the catalog",
        );
    }

    #[test]
    fn an_unseen_or_planned_target_is_not_gone() {
        RULE.on_reference("db.t.id", dataset("id int"), InCatalog::Unseen).assert_none();
        let planned = dataset("id int").claiming("id", |it| it.planned = Some(date(TODAY)));
        RULE.on_reference("db.t.id", planned, table("other int")).assert_none();
    }
}

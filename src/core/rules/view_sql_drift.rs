use super::TableInput;
use super::checks::rule;
use super::finding::Finding;
use crate::core::base::severity::Severity;
use crate::core::base::words::some_of;
use crate::core::lineage::query_lineage::Derivation;
use crate::core::lineage::unmasking::Unmasking;
use crate::core::rules::evidence::Evidence;
use crate::core::schema::attribute::Attribute;

rule!("view-sql-drift", Drift, Warning, checks: [Table(check)], is: [Dated, ComparesWithType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let mut findings = input.each_differing(Attribute::ViewSql, &RULE, Evidence::queries, |_, _| match input.view.is_some_and(|state| state.may_reveal_personal_data) {
        true => "the view's query differs, and could not be fully resolved: check that it unmasks no personal data".to_owned(),
        false => "the view's query differs".to_owned(),
    });
    let unmaskings = Vec::from_iter(input.view.iter().flat_map(|state| &state.unmaskings).map(describe));
    for finding in findings.iter_mut().filter(|_| !unmaskings.is_empty()) {
        finding.message = format!("the view unmasks personal data: {}", some_of(&unmaskings, 3)).into();
        finding.severity = Severity::Error;
    }
    findings
}

fn describe(Unmasking { column, personal_field, before }: &Unmasking) -> String {
    let before = match before {
        Some(Derivation::Hash) => "it hashed",
        Some(_) => "it only counted",
        None => "the view did not give out",
    };
    format!("{} now shows {personal_field}, which {before} before", column.field())
}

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
    let unmaskings = Vec::from_iter(input.view.iter().flat_map(|state| &state.unmaskings).map(describe));
    let message = |_: &str, _: Option<&str>| match input.view.and_then(|state| state.may_unmask.as_ref()) {
        _ if !unmaskings.is_empty() => format!("the view unmasks personal data: {}", some_of(&unmaskings, 3)),
        Some(why) => format!("the view's query differs, and {why}: check that it unmasks no personal data"),
        None => "the view's query differs".to_owned(),
    };
    let severity = if unmaskings.is_empty() { RULE.severity } else { Severity::Error };
    let findings = input.each_differing(Attribute::ViewSql, &RULE, Evidence::queries, message);
    findings.into_iter().map(|finding| finding.with_severity(severity)).collect()
}

fn describe(Unmasking { column, personal_field, before }: &Unmasking) -> String {
    let before = Derivation::in_earlier_words(*before);
    format!("{} now shows {personal_field}, which {before} before", column.field())
}

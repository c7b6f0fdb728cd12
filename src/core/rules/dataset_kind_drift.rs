use super::TableCase;
use super::rule::rule;
use crate::core::attribute::Attribute;
use crate::core::finding::Finding;

rule!("dataset-kind-drift", Drift, Error, Names, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    case.each_differing(Attribute::Kind, &RULE, |governed, observed| {
        format!("governed as a {governed}, observed as a {}", observed.unwrap_or_default())
    })
}

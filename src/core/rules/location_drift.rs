use super::TableCase;
use super::rule::rule;
use crate::core::attribute::Attribute;
use crate::core::finding::Finding;

rule!("location-drift", Drift, Warning, Location, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    case.each_differing(Attribute::Location, &RULE, |_, observed| match observed {
        Some(location) => format!("the data moved to {location}"),
        None => "the table no longer has a location".to_owned(),
    })
}

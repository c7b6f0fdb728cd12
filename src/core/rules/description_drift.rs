use super::TableCase;
use super::rule::rule;
use crate::core::attribute::Attribute;
use crate::core::finding::Finding;

rule!("description-drift", Catalog, Info, Text, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    case.each_differing(Attribute::Description, &RULE, |_, observed| {
        format!("the catalog's description {}", if observed.is_some() { "differs" } else { "was wiped" })
    })
}

use super::TableCase;
use super::rule::rule;
use crate::core::attribute::Attribute;
use crate::core::finding::Finding;

rule!("partition-drift", Drift, Error, Names, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    case.each_differing(Attribute::PartitionKeys, &RULE, |governed, observed| {
        format!("partitioned by {}, not by {governed}", observed.unwrap_or_default())
    })
}

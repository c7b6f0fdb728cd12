use itertools::Itertools;

use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TypeInput;
use crate::core::base::name::Name;
use crate::core::base::words::{did_you_mean, joined};
use crate::core::schema::attribute::Attribute;

rule!("key-unknown", Model, Error, checks: [Type(check)]);

fn check(input: &TypeInput<'_>) -> Vec<Finding> {
    let dataset = input.dataset;
    // Partition keys are checked against the catalog, so they may stand without any elements.
    let partition_keys =
        dataset.partition_keys.as_deref().filter(|_| dataset.elements.is_some()).unwrap_or_default();
    let keys = [
        (Attribute::PrimaryKey, dataset.meaning.primary_key.as_slice()),
        (Attribute::PartitionKeys, partition_keys),
    ];
    let mut findings = Vec::new();
    for (attribute, names) in keys {
        let finding = |name: &Name, is_repeat: bool| {
            let fault = if is_repeat { " twice" } else { ", which is not an element" };
            RULE.finding(
                dataset.field_subject(name, &[]),
                format!("`{attribute}` names `{}`{fault}", name.as_str()),
            )
            .with_evidence(Evidence::names(Some(joined(names)), None))
            .at(attribute)
            .about((attribute, is_repeat))
        };
        for name in names.iter().filter(|name| dataset.element(name).is_none()) {
            let hint = did_you_mean(name.as_str(), dataset.elements().iter().map(|element| &element.name));
            findings.push(finding(name, false).hint(hint));
        }
        findings.extend(names.iter().duplicates().map(|name| finding(name, true)));
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    fn keyed_by(key: &str) -> Findings {
        RULE.on_type(dataset("order_id int").with(|it| it.meaning.primary_key = names(key)))
    }

    #[test]
    fn a_primary_key_must_name_an_element() {
        keyed_by("orderid")
            .assert_one(Error, "db.t.orderid", "which is not an element")
            .assert_hint("order_id");
        keyed_by("order_id").assert_none();
    }

    #[test]
    fn a_key_may_not_name_an_element_twice() {
        keyed_by("order_id order_id").assert_one(Error, "db.t.order_id", "`order_id` twice");
    }

    #[test]
    fn partition_keys_are_checked_only_if_the_type_has_elements() {
        let partitioned = || dataset("a int").partitioned_by("day");
        RULE.on_type(partitioned()).assert_one(Error, "db.t.day", "`partition_keys` names `day`");
        RULE.on_type(partitioned().with(|it| it.elements = None)).assert_none();
    }
}

use super::TableCase;
use super::rule::rule;
use crate::core::attribute::Attribute;
use crate::core::dataset::Dataset;
use crate::core::finding::Finding;

rule!("meaning-unconfirmed", Meaning, Warning, Text, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    let meanings = case.governed.into_iter().flat_map(Dataset::meanings);
    meanings
        .filter_map(|(subject, meaning)| {
            let why = meaning.unconfirmed.as_ref()?.trim();
            Some(
                RULE.finding(subject, format!("nobody has confirmed its meaning: {why}"))
                    .at(Attribute::Unconfirmed),
            )
        })
        .collect()
}

use super::TableInput;
use super::checks::rule;
use super::finding::Finding;
use crate::core::lineage::query_lineage::Derivation;
use crate::core::lineage::state::Exposure;
use crate::core::rules::evidence::Evidence;
use crate::core::schema::attribute::Attribute;

rule!("sensitivity-exposed", Meaning, Warning, checks: [Table(check)]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let finding = |Exposure { field, declared, source, derivation, source_level }: &Exposure| {
        let (verb, level) =
            (if *derivation == Derivation::Copy { "copies" } else { "transforms" }, &source_level.value);
        RULE.finding(
            field.clone(),
            format!("it is declared {declared}, and {verb} {source}, which is {level}"),
        )
        .with_evidence(Evidence::texts(Some(declared.to_string()), Some(level.to_string())))
        .at(Attribute::Sensitivity)
    };
    input.view.iter().flat_map(|state| &state.exposures).map(finding).collect()
}

use super::TableCase;
use super::rule::rule;
use crate::core::attribute::Attribute;
use crate::core::finding::Finding;
use crate::core::hive::HiveType;
use crate::core::subject::Subject;

rule!("reference-type-mismatch", Meaning, Error, Text, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    let mismatch = |(field, target): (Subject, &Subject)| {
        let ends = [case.observed_type(&field)?, case.target_table(target)?.type_at(target)?];
        let [own, other] = &ends;
        // An unparsed type has no known family, and `schema-approximated` says so.
        if own.joins_with(other) || ends.iter().any(|end| matches!(end, HiveType::Unparsed(_))) {
            return None;
        }
        let finding =
            RULE.finding(field, format!("observed as {own}, but refers to {target}, observed as {other}"));
        Some(
            finding
                .evidence(Some(target.to_string()), Some(format!("{own} to {other}")))
                .at(Attribute::References),
        )
    };
    case.references().filter_map(mismatch).collect()
}

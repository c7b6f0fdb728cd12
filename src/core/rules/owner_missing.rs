use super::TableCase;
use super::rule::rule;
use crate::core::finding::Finding;

rule!("owner-missing", Meaning, Info, Text, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    case.when(
        case.governed.is_some_and(|dataset| dataset.meaning.owner.is_none()),
        &RULE,
        "the type has no owner",
    )
}

use super::TableInput;
use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use crate::core::base::secrets::MASK;
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::base::time::to_minute;
use crate::core::base::words::{count, grouped, shortened};
use crate::core::proof::partitions::{Example, PartitionMismatch};

rule!("partition-schema-drift", Evidence, Error, checks: [Table(check)], is: [Dated, StopsQueries]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.proofs.iter().flat_map(|it| &it.partitions).map(|mismatch| finding(input, mismatch)).collect()
}

fn finding(input: &TableInput<'_>, mismatch: &PartitionMismatch) -> Finding {
    let PartitionMismatch { partitions, listed, first, newest, .. } = mismatch;
    let (types, table_type) = (itertools::join(&mismatch.partition_types, " or "), &mismatch.table_type);
    let (severity, verb) = if mismatch.is_certain {
        (Severity::Error, "cannot")
    } else {
        (Severity::Warning, "may not be able to")
    };
    let examples = match partitions {
        1 => shown(input, first),
        _ => format!("the first is {}, the newest {}", shown(input, first), shown(input, newest)),
    };
    let (fault, observed) = match types.as_str() {
        "" => ("a value for it that".to_owned(), "values of another type".to_owned()),
        _ => (format!("it as {}, which", shortened(&types, 200)), types),
    };
    let message = format!(
        "{}{} of {} listed on {} {} {fault} Athena {verb} read as {}: {examples}",
        if mismatch.is_lower_bound { "at least " } else { "" },
        grouped(*partitions),
        count(*listed, "partition"),
        to_minute(mismatch.listed_at),
        if *partitions == 1 { "has" } else { "have" },
        shortened(&table_type.to_string(), 200),
    );
    RULE.finding(Subject::of_field(input.id, &mismatch.column, &[]), message)
        .with_severity(severity)
        .with_evidence(Evidence::names(Some(table_type.to_string()), Some(observed)))
}

/// A key may have been labelled personal after its value was recorded.
fn shown(input: &TableInput<'_>, example: &Example) -> String {
    let is_personal = |key| {
        input.meaning.is_some_and(|it| it.is_personal(&Subject::of_field(input.id, key, &[])) == Some(true))
    };
    let values = example
        .values
        .iter()
        .map(|(key, value)| format!("{}={}", key.as_str(), if is_personal(key) { MASK } else { value }));
    let created = example.created.map(|at| format!(" (created {})", at.date_naive())).unwrap_or_default();
    itertools::join(values, "/") + &created
}

use super::rule::rule;
use super::{TableCase, TypeCase};
use crate::core::attribute::Attribute;
use crate::core::catalog::Presence;
use crate::core::dataset::{Announcement, Dataset};
use crate::core::finding::Finding;
use crate::core::model::Model;
use crate::core::subject::Subject;
use crate::core::words::did_you_mean;

rule!("reference-broken", Meaning, Error, Names, Type(dangling), Table(gone));

fn is_in_model(model: &Model, target: &Subject) -> bool {
    target.column().is_some() && model.dataset_at(target).is_some_and(|dataset| dataset.has(target))
}

fn finding(field: Subject, target: &Subject, why: &str) -> Finding {
    RULE.finding(field, format!("refers to {target}, which {why}"))
        .evidence(Some(target.to_string()), None)
        .at(Attribute::References)
}

fn dangling(case: &TypeCase<'_>) -> Vec<Finding> {
    let dangling = case.dataset.references().filter(|(_, target)| !is_in_model(case.model, target));
    dangling
        .map(|(field, target)| {
            if target.column().is_none() {
                return finding(field, target, "is not a field; write database.table.column");
            }
            let neighbours = case.model.dataset_at(target).map(Dataset::subjects).unwrap_or_default();
            let hint = did_you_mean(&target.to_string(), neighbours.iter().skip(1).map(Subject::to_string));
            finding(field, target, "is not in the model").hint(hint)
        })
        .collect()
}

fn gone(case: &TableCase<'_>) -> Vec<Finding> {
    let is_planned = |target: &Subject| {
        let Some(dataset) = case.model.dataset_at(target) else { return false };
        let planned =
            |subject| matches!(dataset.announcement(subject, case.today), Some(Announcement::Planned(_)));
        planned(target) || planned(&dataset.subject())
    };
    let is_gone = |target: &Subject| match case.target_table(target) {
        Some(table) if table.elements.is_some() => table
            .element_at(target)
            .and_then(|column| column.parsed_type())
            .is_none_or(|whole| whole.lacks(target.inner())),
        Some(_) => false,
        None => target.table().is_some_and(|id| {
            case.catalog.presence(&id) == Presence::Absent && !case.model.policy.excludes(&id)
        }),
    };
    case.references()
        .filter(|(_, target)| is_gone(target) && is_in_model(case.model, target) && !is_planned(target))
        .map(|(field, target)| finding(field, target, "is gone from the catalog"))
        .collect()
}

use super::TableCase;
use super::rule::rule;
use crate::core::attribute::Attribute;
use crate::core::dataset::{Announcement, Dataset};
use crate::core::diff::{Change, Difference};
use crate::core::finding::Finding;
use crate::core::finding::Severity;
use crate::core::table::Access;
use crate::core::words::joined;

rule!("field-order-drift", Drift, Error, Names, Table(columns), Table(members));

fn columns(case: &TableCase<'_>) -> Vec<Finding> {
    let Some((governed, observed)) = case.governed.zip(case.observed) else { return Vec::new() };
    let what = case.changes.iter().rev().find_map(|change| match change.what {
        Difference::Reordered { .. } if change.subject.column().is_none() => Some("columns changed places"),
        Difference::Added { inserted: true, .. } if change.subject.inner().is_empty() => {
            Some("a column was inserted before others")
        }
        // `deprecated` announces that a column goes, not that the ones after it move up.
        Difference::Removed { .. }
            if observed.facts.access == Access::ByPosition && leaves_a_gap(case, change) =>
        {
            Some("a deprecated column was removed before others")
        }
        _ => None,
    });
    let Some(what) = what else { return Vec::new() };
    let (severity, so) = match observed.facts.access {
        Access::ByPosition => {
            (Severity::Error, "the table is read by position, so older files fill the wrong columns")
        }
        Access::ByName => (Severity::Info, "the table is read by name, so older files still read"),
        Access::ByFieldId => (Severity::Info, "the table is read by field id, so older files still read"),
        Access::Unknown => (Severity::Info, "whether the table is read by position is unknown"),
    };
    let order = |side: &Dataset| {
        let names = side.elements().iter().map(|element| element.name.to_lower());
        Some(joined(
            names.filter(|name| !governed.is_partition_key(name) && !observed.dataset.is_partition_key(name)),
        ))
    };
    let finding = RULE.finding(case.subject(), format!("{what}; {so}")).lowered_to(severity);
    vec![finding.evidence(order(governed), order(&observed.dataset)).at(Attribute::Elements)]
}

fn leaves_a_gap(case: &TableCase<'_>, removal: &Change) -> bool {
    let (Some(governed), Some(observed)) = (case.governed, case.observed) else { return false };
    let is_deprecated = matches!(case.announcement(&removal.subject), Some(Announcement::Deprecated(_)));
    let mut from_it = governed
        .elements()
        .iter()
        .map(|element| &element.name)
        .skip_while(|name| Some(*name) != removal.subject.column());
    let is_column =
        |name| observed.dataset.element(name).is_some() && !observed.dataset.is_partition_key(name);
    is_deprecated && removal.subject.inner().is_empty() && from_it.any(is_column)
}

/// Crawlers shuffle the members of structs that are read by name all the time, to no effect.
fn members(case: &TableCase<'_>) -> Vec<Finding> {
    let by_position = case.observed.is_some_and(|table| table.facts.access == Access::ByPosition);
    case.each_change(|change| match &change.what {
        Difference::Reordered { before, after } if by_position && change.subject.column().is_some() => {
            let message = "the struct's members changed places, and the table is read by position";
            let finding = RULE.finding(change.subject.clone(), message);
            Some(finding.evidence(Some(joined(before)), Some(joined(after))).at(Attribute::HiveType))
        }
        _ => None,
    })
}

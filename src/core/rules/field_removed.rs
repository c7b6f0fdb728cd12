use super::TableCase;
use super::rule::rule;
use crate::core::diff::{Change, Difference};
use crate::core::finding::Finding;
use crate::core::hive::HiveType;
use crate::core::name::{Name, fold};
use crate::core::words::closest;

rule!("field-removed", Drift, Error, Types, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    case.each_change(|change| {
        let Difference::Removed { hive_type } = &change.what else { return None };
        let finding = RULE.finding(change.subject.clone(), "the catalog does not have this field");
        Some(
            finding
                .evidence(hive_type.as_ref().map(HiveType::to_string), None)
                .hint(likely_rename(case, change, hive_type.as_ref()))
                .announced(case.announcement(&change.subject))
                .engulfing(),
        )
    })
}

/// Only a field id proves a rename, so a likeness is no more than a hint.
fn likely_rename(case: &TableCase<'_>, removal: &Change, removed_type: Option<&HiveType>) -> Option<String> {
    let old = removal.subject.last_name()?;
    let added_beside =
        case.changes.iter().filter(|change| change.subject.parent() == removal.subject.parent());
    let added: Vec<_> = added_beside
        .filter_map(|change| match &change.what {
            Difference::Added { hive_type, .. } => Some((change.subject.last_name()?, hive_type.as_ref())),
            _ => None,
        })
        .collect();
    let formerly = case.governed?.meaning_at(&removal.subject).map_or(&[][..], |meaning| &meaning.formerly);
    if let Some((name, _)) =
        added.iter().find(|(name, _)| formerly.iter().any(|former| Name::new(former) == **name))
    {
        return Some(format!("the catalog still has it under its former name, {name}"));
    }
    let same_type: Vec<_> =
        added.iter().filter(|(_, added)| *added == removed_type).map(|(name, _)| *name).collect();
    let folded = |name: &Name| fold(name.as_str()).collect::<String>();
    let extends = |new: &&Name| folded(new).contains(&folded(old)) || folded(old).contains(&folded(new));
    let new = closest(old.as_str(), same_type.iter().copied())
        .or_else(|| same_type.iter().copied().find(extends))?;
    Some(format!("perhaps renamed to {new}, which is new and has the same type"))
}

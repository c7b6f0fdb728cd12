//! The columns of a table once some of their drift is undone.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::core::base::name::{Name, Text};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::{Dataset, Element};
use crate::core::schema::diff::{Change, Difference};
use crate::core::schema::edit::ColumnEdit;
use crate::core::schema::hive::{HiveType, Member};

/// `undone` are changes to columns and to their order, and `drift` is all of the table's.
pub fn columns_without(
    undone: &[&Change],
    drift: &[Change],
    governed: &Dataset,
    observed: &Dataset,
) -> Vec<ColumnEdit> {
    let by_column = undone.iter().copied().filter_map(|it| Some((it.subject.column()?, it))).into_group_map();
    let differences = drift.iter().filter(|it| is_of_type(it)).filter_map(|it| it.subject.column()).counts();
    let has = |name: &Name, is_it: fn(&Difference) -> bool| {
        by_column.get(name).into_iter().flatten().any(|it| it.subject.inner().is_empty() && is_it(&it.what))
    };
    let governed_type = |name: &Name| governed.element(name)?.hive_type.as_deref().map(Text::from);
    let retyped = |column: &Element| {
        let changes = by_column.get(&column.name)?;
        match governed_type(&column.name) {
            Some(text) if differences.get(&column.name) == Some(&changes.len()) => Some(text),
            _ => Some(type_without(changes, column.parsed_type()?, governed).to_string().into()),
        }
    };
    // A column that comes back goes behind the one that it follows in the type.
    let (mut restored, mut last) = (HashMap::<_, Vec<_>>::new(), None);
    for Element { name, .. } in governed.elements().iter().filter(|it| !observed.is_partition_key(&it.name)) {
        if observed.element(name).is_some() {
            last = Some(name);
        } else if has(name, |what| matches!(what, Difference::Removed { .. })) {
            restored
                .entry(last)
                .or_default()
                .push(ColumnEdit { name: name.clone(), hive_type: governed_type(name) });
        }
    }
    let mut columns = restored.remove(&None).unwrap_or_default();
    for column in observed.elements().iter().filter(|it| !observed.is_partition_key(&it.name)) {
        if !has(&column.name, |what| matches!(what, Difference::Added { .. })) {
            columns.push(ColumnEdit { name: column.name.clone(), hive_type: retyped(column) });
            columns.extend(restored.remove(&Some(&column.name)).into_iter().flatten());
        }
    }
    if undone.iter().any(|it| it.subject.column().is_none()) {
        let places: HashMap<_, _> = governed.elements().iter().map(|it| &it.name).zip(0..).collect();
        columns.sort_by_key(|column| places.get(&column.name).copied().unwrap_or(usize::MAX));
    }
    columns
}

/// Whether it adds, removes, retypes or moves a column or something inside one.
pub fn is_of_type(change: &Change) -> bool {
    (change.is_addition_or_removal() && change.subject.column().is_some())
        || matches!(change.what, Difference::Reordered { .. })
        || change.attribute() == Some(Attribute::HiveType)
}

/// For a column of which only some inner fields are repaired.
fn type_without(changes: &[&Change], mut hive_type: HiveType, governed: &Dataset) -> HiveType {
    for Change { subject, what, .. } in changes {
        let (path, name) = (subject.inner(), subject.last_name());
        let outer = &path[..path.len().saturating_sub(1)];
        match what {
            Difference::Retyped { before, .. } => {
                if let Some(place) = hive_type.at_mut(path) {
                    place.clone_from(before);
                }
            }
            Difference::Added { .. } => {
                if let Some(members) = hive_type.members_mut(outer) {
                    members.retain(|member| Some(&member.name) != name);
                }
            }
            Difference::Removed { hive_type: Some(lost) } => {
                let mut whole = governed.element_at(subject).and_then(Element::parsed_type);
                let siblings = whole.as_mut().and_then(|it| it.members_mut(outer)).into_iter().flatten();
                let earlier: HashSet<_> =
                    siblings.map(|it| it.name.clone()).take_while(|it| Some(it) != name).collect();
                if let Some((members, name)) = hive_type.members_mut(outer).zip(name) {
                    let place =
                        members.iter().rposition(|it| earlier.contains(&it.name)).map_or(0, |at| at + 1);
                    members.insert(place, Member { name: name.clone(), hive_type: lost.clone() });
                }
            }
            Difference::Reordered { before, .. } => {
                if let Some(members) = hive_type.members_mut(path) {
                    members.sort_by_cached_key(|member| {
                        before.iter().position(|it| *it == member.name).unwrap_or(usize::MAX)
                    });
                }
            }
            _ => {}
        }
    }
    hive_type
}

//! Pairs a removed field with an added one that is probably the same field. Only an Iceberg field id
//! proves a rename, so this is never more than a hint.

use super::difference::Difference;
use std::collections::BTreeMap;

use super::change::Change;
use crate::core::base::name::Name;
use crate::core::base::subject::Subject;
use crate::core::base::words::closest;

/// A removed field is compared with this many added ones around its own place, which bounds the work
/// where a wide table has every column renamed.
const MOST_CANDIDATES: usize = 32;

/// Each removed field of `changes` that has a likely successor: an added field beside it, with the same
/// type and a similar name.
pub fn likely_renames(changes: &[Change]) -> BTreeMap<&Subject, &Subject> {
    let mut groups: BTreeMap<_, [Vec<&Subject>; 2]> = BTreeMap::new();
    for Change { subject, what, .. } in changes.iter().filter(|change| change.subject.column().is_some()) {
        let (side, hive_type) = match what {
            Difference::Removed { hive_type } => (0, hive_type),
            Difference::Added { hive_type, .. } => (1, hive_type),
            _ => continue,
        };
        let hive_type = hive_type.as_ref().map(|it| Name::new(&it.to_string()));
        groups.entry((subject.parent(), hive_type)).or_default()[side].push(subject);
    }
    let mut renames = BTreeMap::new();
    for [removed, added] in groups.values() {
        for (place, old) in removed.iter().enumerate() {
            let middle = place * added.len() / removed.len();
            let first =
                middle.saturating_sub(MOST_CANDIDATES / 2).min(added.len().saturating_sub(MOST_CANDIDATES));
            let near = || added.iter().skip(first).take(MOST_CANDIDATES);
            let name =
                old.last_name().and_then(|name| similar_name(name, near().filter_map(|it| it.last_name())));
            if let Some(new) = near().find(|new| name.is_some() && new.last_name() == name) {
                renames.insert(*old, *new);
            }
        }
    }
    renames
}

/// The candidate that is spelled most like `old`, or else one that extends or shortens it.
pub fn similar_name<'a>(
    old: &Name,
    mut candidates: impl Iterator<Item = &'a Name> + Clone,
) -> Option<&'a Name> {
    let lower = old.to_lower();
    let overlaps = |new: &&Name| {
        let new = new.to_lower();
        new.as_str().contains(lower.as_str()) || lower.as_str().contains(new.as_str())
    };
    closest(old.as_str(), candidates.clone()).or_else(|| candidates.find(overlaps))
}

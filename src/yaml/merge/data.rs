//! Merges the data of three versions of a file, whatever their layout.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value};

use super::order::{merged_order, orders_conflict};
use crate::core::base::name::{Name, fold};
use crate::core::base::subject::{Path, Step, parse_path};
use crate::core::schema::attribute::Attribute;
use crate::yaml::syntax::owners::{KeyPath, holds_names};

/// One side's map: for each key as it is compared, the key as it is spelled and its value.
type Members<'v> = HashMap<String, (&'v String, &'v Value)>;

/// The attribute at `path`. Keys within `meta` and `read_settings` are none, whatever they are called.
fn attribute_at(path: &[String]) -> Option<Attribute> {
    let (key, above) = path.split_last()?;
    let is_on_a_subject = above.split_last().is_none_or(|(_, names)| holds_names(names));
    Attribute::from_key(key).filter(|_| is_on_a_subject)
}

/// The merged value at `path` of a type, or `None` if it is deleted. In a conflict the path is added to
/// `conflicts`, and the result is our value, or theirs if we deleted it.
pub fn merge_data(
    sides: [Option<&Value>; 3],
    path: &mut KeyPath,
    conflicts: &mut Vec<KeyPath>,
) -> Option<Value> {
    let attribute = attribute_at(path);
    if attribute == Some(Attribute::Tags) {
        return merge_tags(sides);
    }
    // `fields` only holds entries, so a side that lacks it is merged as if it had an empty one.
    let is_container = attribute == Some(Attribute::Fields);
    let are_maps = sides[1..].iter().all(|side| side.is_some_and(Value::is_object));
    if are_maps || is_container {
        let merged = merge_maps(sides, path, conflicts);
        return (are_maps || !merged.is_empty()).then_some(Value::Object(merged));
    }
    let same = |a: Option<&Value>, b: Option<&Value>| {
        a == b
            || a.zip(b).zip(attribute).is_some_and(|((a, b), attribute)| attribute.same(&a.into(), &b.into()))
    };
    choose(sides, same, || conflicts.push(path.clone())).cloned()
}

/// The side that changed a value which merges only as a whole.
pub fn choose<T: PartialEq>(
    [base, ours, theirs]: [Option<&T>; 3],
    same: impl Fn(Option<&T>, Option<&T>) -> bool,
    on_conflict: impl FnOnce(),
) -> Option<&T> {
    if base == ours || (same(base, ours) && !same(base, theirs)) {
        return theirs;
    }
    if !same(base, theirs) && !same(ours, theirs) {
        on_conflict();
        return ours.or(theirs);
    }
    ours
}

/// Tags are a set: each side's additions and removals hold.
fn merge_tags(sides: [Option<&Value>; 3]) -> Option<Value> {
    if sides[0] == sides[1] || sides[0] == sides[2] {
        return sides[if sides[0] == sides[1] { 2 } else { 1 }].cloned();
    }
    let tags: [Vec<String>; 3] = sides.map(|side| {
        let items = side.and_then(Value::as_array).into_iter().flatten();
        items.filter_map(Value::as_str).map(str::to_owned).collect()
    });
    let is_kept = |tag: &&String| !tags[0].contains(tag) || (tags[1].contains(tag) && tags[2].contains(tag));
    let merged: Vec<_> = merged_order(&tags).into_iter().filter(is_kept).cloned().collect();
    (!merged.is_empty()).then(|| merged.into())
}

fn merge_maps(
    sides: [Option<&Value>; 3],
    path: &mut KeyPath,
    conflicts: &mut Vec<KeyPath>,
) -> Map<String, Value> {
    let are_names = holds_names(path);
    let compared = |key: &String| if are_names { fold(key).collect() } else { key.clone() };
    let entries = sides.map(|side| side.and_then(Value::as_object).into_iter().flatten());
    let keys = sides.map(|side| {
        side.and_then(Value::as_object).into_iter().flat_map(Map::keys).map(compared).collect::<Vec<_>>()
    });
    let members: [Members<'_>; 3] =
        entries.map(|side| side.map(|(key, value)| (compared(key), (key, value))).collect());
    if are_names {
        let rivals = rival_renames(&keys, &members, path.len() > 1);
        conflicts.extend(rivals.into_iter().map(|key| [path.as_slice(), &[key]].concat()));
    }
    // Only the order of columns means something.
    if attribute_at(path) == Some(Attribute::Elements) && orders_conflict(&keys) {
        conflicts.push(path.clone());
    }
    let mut merged = Map::new();
    for key in merged_order(&keys) {
        let found = members.each_ref().map(|side| side.get(key));
        let [base, ours, theirs] = found.map(|found| found.map(|(spelled, _)| *spelled));
        let spelled = if base == ours { theirs.or(ours) } else { ours.or(theirs) };
        path.push(key.clone());
        let value = merge_data(found.map(|found| found.map(|(_, value)| *value)), path, conflicts);
        merged.extend(spelled.cloned().zip(value));
        path.pop();
    }
    merged
}

/// The new keys for which one side renamed a column or an inner field that the other side renamed
/// otherwise, or deleted.
fn rival_renames(keys: &[Vec<String>; 3], members: &[Members<'_>; 3], are_paths: bool) -> Vec<String> {
    let [ours, theirs] = [1, 2].map(|side| {
        let is_new = |key: &&String| !members[0].contains_key(*key);
        let is_gone = |key: &String| !members[side].contains_key(key);
        // By old key: the new one, and whether `formerly` says so.
        let mut renames = BTreeMap::new();
        for (place, key) in keys[side].iter().enumerate().filter(|(_, key)| is_new(key)) {
            let value = members[side][key].1;
            // A rename by hand leaves the same entry in the same place.
            let replaced = keys[0].get(place).filter(|old| is_gone(old) && members[0][*old].1 == value);
            if let Some(old) = replaced {
                renames.entry(old.clone()).or_insert((key, false));
            }
            let formerly = value[Attribute::Formerly.key()].as_array().into_iter().flatten();
            let formerly = formerly.filter_map(Value::as_str).map(|name| former_key(key, name, are_paths));
            renames.extend(formerly.filter(is_gone).map(|old| (old, (key, true))));
        }
        renames
    });
    let mut rivals = Vec::new();
    for (own, other, other_members) in [(&ours, &theirs, &members[2]), (&theirs, &ours, &members[1])] {
        for (old, (new, is_stated)) in own.iter().filter(|(_, (new, _))| !other_members.contains_key(*new)) {
            let is_deleted = members[0].contains_key(old) && !other_members.contains_key(old);
            if other.contains_key(old) || (*is_stated && is_deleted) {
                rivals.push((*new).clone());
            }
        }
    }
    rivals.dedup();
    rivals
}

/// The key that the entry at `key` had under its former `name`.
fn former_key(key: &str, name: &str, is_path: bool) -> String {
    let steps = parse_path(key).ok().filter(|_| is_path);
    let former = match steps.as_deref() {
        Some([parent @ .., _]) => Path(&[parent, &[Step::Member(Name::new(name))]].concat()).to_string(),
        _ => name.to_owned(),
    };
    fold(&former).collect()
}

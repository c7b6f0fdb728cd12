//! Columns, and the fields inside them. A difference is reported once, at the deepest path that holds it.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::difference::Difference;
use super::pairing::Pairing;
use super::{Differ, Side};
use crate::core::base::name::Name;
use crate::core::base::subject::{Step, Subject};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::dataset::{Element, Meaning};
use crate::core::schema::hive::{HiveType, Member, distinct};

/// One column on both sides, and the current position in the walk through its type.
struct Column<'a> {
    before: &'a Element,
    after: &'a Element,
    old_path: Vec<Step>,
    new_path: Vec<Step>,
    /// The new path of each renamed member, by its old one.
    renames: HashMap<Vec<Step>, Vec<Step>>,
}

impl Column<'_> {
    fn new_path_of(&self, old: &[Step]) -> Vec<Step> {
        let moved = (1..=old.len())
            .rev()
            .find_map(|end| Some([self.renames.get(&old[..end])?, &old[end..]].concat()));
        moved.unwrap_or_else(|| old.to_vec())
    }
}

/// The first of `named` that has each name in its `formerly`.
fn by_former_name<'a>(
    named: impl DoubleEndedIterator<Item = (&'a Name, &'a Meaning)>,
) -> HashMap<Name, &'a Name> {
    named
        .rev()
        .flat_map(|(name, meaning)| meaning.formerly.iter().map(move |former| (Name::new(former), name)))
        .collect()
}

fn names<'a>(names: impl Iterator<Item = &'a &'a Name>) -> Vec<Name> {
    names.map(|name| (*name).clone()).collect()
}

impl<'a> Differ<'a> {
    fn field(&self, column: &Name, path: &[Step]) -> Subject {
        self.before.dataset().field_subject(column, path)
    }

    /// A field id proves a rename; between two types, `formerly` declares one.
    fn renamed_columns(&self) -> HashMap<Name, &'a Name> {
        let table = match self.after {
            Side::Observed(table) => table,
            Side::Governed(dataset) => {
                return by_former_name(dataset.elements().iter().map(|it| (&it.name, &it.meaning)));
            }
        };
        let (current, before) = (table.facts.current_names(), self.before.facts());
        let is_rebuilt = matches!(self.before, Side::Observed(before) if !table.shares_ids_with(before));
        // A rebuilt table hands out the same ids to other columns. So the id that a column had in the snapshot
        // before counts only if its type is the same and no other column was renumbered.
        let before = before.filter(|before| {
            !is_rebuilt
                && !table
                    .facts
                    .field_ids
                    .iter()
                    .any(|it| it.current && before.id_of(&it.name).is_some_and(|id| *id != it.id))
        });
        let heir = |old: &Element| match table.facts.id_of(&old.name) {
            // Glue goes on listing a renamed column under its old name.
            Some(id) => current.get(id).copied(),
            None => {
                let new = *current.get(before?.id_of(&old.name)?)?;
                (old.parsed_type() == table.dataset.element(new)?.parsed_type()).then_some(new)
            }
        };
        self.before
            .dataset()
            .elements()
            .iter()
            .filter_map(|old| Some((old.name.clone(), heir(old)?)))
            .collect()
    }

    /// The new name of each column that has swapped names with another.
    fn swapped_columns(&self) -> HashMap<Name, Name> {
        match (self.before, self.after) {
            (Side::Observed(before), Side::Observed(after)) => {
                after.swapped_since(before).into_iter().collect()
            }
            (Side::Governed(dataset), Side::Observed(table)) if !table.facts.swapped_names.is_empty() => {
                let swapped: HashMap<_, _> = table.facts.swapped_names.iter().cloned().collect();
                // A type that has taken the new names has them in another order.
                let own =
                    dataset.elements().iter().map(|it| &it.name).filter(|name| swapped.contains_key(*name));
                let lags = own.eq(table.facts.swapped_names.iter().map(|(old, _)| old));
                if lags { swapped } else { HashMap::new() }
            }
            (Side::Governed(before), Side::Governed(after)) => {
                let newly_renamed = |new: &Element| {
                    let former = new.meaning.formerly.last()?;
                    let is_new = before.element(&new.name)?.meaning.formerly.last() != Some(former);
                    is_new.then(|| (Name::new(former), new.name.clone()))
                };
                let mut swapped: HashMap<_, _> = after.elements().iter().filter_map(newly_renamed).collect();
                if !swapped.values().all(|new| swapped.contains_key(new)) {
                    swapped.clear();
                }
                swapped
            }
            _ => HashMap::new(),
        }
    }

    pub(super) fn elements(&mut self) {
        let (before, after) = (self.before.dataset(), self.after.dataset());
        let [old_names, new_names] = [before, after]
            .map(|side| side.elements().iter().map(|element| &element.name).collect::<Vec<_>>());
        let (renamed, swapped) = (OnceCell::new(), self.swapped_columns());
        let expected = Vec::from_iter(old_names.iter().map(|name| swapped.get(*name).unwrap_or(name)));
        let pairing = Pairing::new(&expected, &new_names, |old| {
            renamed.get_or_init(|| self.renamed_columns()).get(old).copied()
        });
        for (old, successor) in before.elements().iter().zip(&pairing.successors) {
            match successor {
                Some(new) => self.element(old, &after.elements()[*new]),
                None => self
                    .push(self.field(&old.name, &[]), Difference::Removed { hive_type: old.parsed_type() }),
            }
        }
        // Partition keys are not in the files, so they have no place among the columns.
        let is_column = |name: &&&Name| !before.is_partition_key(name) && !after.is_partition_key(name);
        let survivors =
            pairing.survivors(|old, new| is_column(&&old_names[old]) && is_column(&&new_names[new]));
        let last_survivor = survivors.iter().max();
        for index in &pairing.added {
            let new = &after.elements()[*index];
            let inserted = is_column(&&&new.name) && last_survivor > Some(index);
            self.push(
                self.field(&new.name, &[]),
                Difference::Added { hive_type: new.parsed_type(), inserted },
            );
        }
        if !survivors.is_sorted() {
            let [old, new] = [&old_names, &new_names].map(|side| names(side.iter().filter(is_column)));
            self.push(before.subject(), Difference::Reordered { before: old, after: new });
        }
    }

    /// A rebuilt table numbers its columns anew, so under one name another id proves no rename.
    fn iceberg_facts(&mut self, old: &Name, new: &Name) {
        let Some((was, is)) = self.before.facts().zip(self.after.facts()) else { return };
        if let Some((before, after)) = was.is_required(old).zip(is.is_required(new)) {
            self.value(
                &self.field(old, &[]),
                Attribute::Required,
                AttributeValue::Flag(before),
                AttributeValue::Flag(after),
            );
        }
        if let Some((before, after)) = was.id_of(old).zip(is.id_of(new)).filter(|(was, is)| was != is) {
            self.push(
                self.field(old, &[]),
                Difference::FieldId { before: before.clone(), after: after.clone() },
            );
        }
    }

    fn element(&mut self, before: &Element, after: &Element) {
        self.iceberg_facts(&before.name, &after.name);
        let renamed = before.name != after.name;
        let same_meaning =
            !self.between_types() || (before.meaning == after.meaning && before.fields == after.fields);
        let alike = before.hive_type == after.hive_type && before.description == after.description;
        if !renamed && alike && same_meaning && before.fields.is_empty() {
            return;
        }
        let subject = self.field(&before.name, &[]);
        if renamed {
            let to = self.after.dataset().field_subject(&after.name, &[]);
            self.push(subject.clone(), Difference::Renamed { to });
        }
        let mut column =
            Column { before, after, old_path: Vec::new(), new_path: Vec::new(), renames: HashMap::new() };
        let (old_type, new_type) = (before.parsed_type(), after.parsed_type());
        match (&old_type, &new_type) {
            (Some(old), Some(new)) => self.types(&mut column, old, new),
            _ => self.value(
                &subject,
                Attribute::HiveType,
                AttributeValue::text(before.hive_type.as_ref()),
                AttributeValue::text(after.hive_type.as_ref()),
            ),
        }
        self.value(
            &subject,
            Attribute::Description,
            AttributeValue::text(before.description.as_ref()),
            AttributeValue::text(after.description.as_ref()),
        );
        self.meaning(&subject, &before.meaning, &after.meaning, renamed);
        if self.between_types() {
            self.inner_meanings(&column, old_type.as_ref(), new_type.as_ref());
        } else if let Some(observed) = &new_type {
            self.listed_but_untyped(before, old_type.as_ref(), observed);
        }
    }

    fn types(&mut self, column: &mut Column<'_>, before: &HiveType, after: &HiveType) {
        match (before, after) {
            _ if before == after => {}
            (HiveType::Array(old), HiveType::Array(new)) | (HiveType::Set(old), HiveType::Set(new)) => {
                self.within(column, [Step::Items, Step::Items], old, new);
            }
            (HiveType::Map(old_keys, old), HiveType::Map(new_keys, new)) if old_keys == new_keys => {
                self.within(column, [Step::Values, Step::Values], old, new);
            }
            (HiveType::Struct(old), HiveType::Struct(new)) => self.members(column, old, new),
            _ => self.push(
                self.field(&column.before.name, &column.old_path),
                Difference::Retyped { before: before.clone(), after: after.clone() },
            ),
        }
    }

    fn within(
        &mut self,
        column: &mut Column<'_>,
        [old, new]: [Step; 2],
        before: &HiveType,
        after: &HiveType,
    ) {
        let renamed = old != new;
        column.old_path.push(old);
        column.new_path.push(new);
        if renamed {
            let to = self.after.dataset().field_subject(&column.after.name, &column.new_path);
            self.push(self.field(&column.before.name, &column.old_path), Difference::Renamed { to });
            column.renames.insert(column.old_path.clone(), column.new_path.clone());
        }
        self.types(column, before, after);
        column.old_path.pop();
        column.new_path.pop();
    }

    fn members(&mut self, column: &mut Column<'_>, before: &[Member], after: &[Member]) {
        let [before, after] = [before, after].map(|members| distinct(members).collect::<Vec<_>>());
        let [old_names, new_names] =
            [&before, &after].map(|side| side.iter().map(|m| &m.name).collect::<Vec<_>>());
        let listed = column
            .after
            .fields_within(&column.new_path)
            .filter(|it| it.path.len() == column.new_path.len() + 1);
        let listed = Vec::from_iter(listed.filter_map(|it| Some((it.path.last()?.name()?, &it.meaning))));
        let renamed = by_former_name(listed.into_iter());
        let pairing = Pairing::new(&old_names, &new_names, |old| renamed.get(old).copied());
        let outer = self.field(&column.before.name, &column.old_path);
        let subject_of = |member: &Member| {
            Subject::from_steps([outer.steps(), &[Step::Member(member.name.clone())]].concat())
        };
        for (old, successor) in before.iter().zip(&pairing.successors) {
            match successor.map(|new| after[new]) {
                Some(new) => {
                    let steps = [*old, new].map(|member| Step::Member(member.name.clone()));
                    self.within(column, steps, &old.hive_type, &new.hive_type);
                }
                None => {
                    self.push(subject_of(old), Difference::Removed { hive_type: Some(old.hive_type.clone()) })
                }
            }
        }
        let survivors = pairing.survivors(|_, _| true);
        let last_survivor = survivors.iter().max();
        for index in &pairing.added {
            let (new, inserted) = (after[*index], last_survivor > Some(index));
            self.push(
                subject_of(new),
                Difference::Added { hive_type: Some(new.hive_type.clone()), inserted },
            );
        }
        if !survivors.is_sorted() {
            self.push(
                outer,
                Difference::Reordered { before: names(old_names.iter()), after: names(new_names.iter()) },
            );
        }
    }

    /// A listed field must exist even where the governed type does not spell it out.
    fn listed_but_untyped(&mut self, element: &Element, governed: Option<&HiveType>, observed: &HiveType) {
        let missing =
            |path: &[Step]| governed.is_none_or(|typed| typed.at(path).is_none()) && observed.lacks(path);
        for field in element.fields.iter().filter(|field| missing(&field.path)) {
            let subject = self.field(&element.name, &field.path);
            let said = |change: &super::Change| {
                matches!(change.what, Difference::Removed { .. }) && subject.is_within(&change.subject)
            };
            if !self.changes.iter().any(said) {
                self.push(subject, Difference::Removed { hive_type: None });
            }
        }
    }

    fn inner_meanings(
        &mut self,
        column: &Column<'_>,
        old_type: Option<&HiveType>,
        new_type: Option<&HiveType>,
    ) {
        let has = |hive_type: Option<&HiveType>, path: &[Step]| {
            hive_type.is_some_and(|whole| whole.at(path).is_some())
        };
        let (none, mut matched) = (Meaning::default(), HashSet::new());
        for field in &column.before.fields {
            let subject = self.field(&column.before.name, &field.path);
            let path = column.new_path_of(&field.path);
            let after = column.after.meaning_at(&path);
            // A removed member is reported once; the loss of its meaning is not a second change.
            if after.is_none() && has(old_type, &field.path) && !has(new_type, &path) {
                continue;
            }
            if after.is_none() && field.meaning.is_empty() {
                self.push(subject.clone(), Difference::Listed(false));
            }
            self.meaning(&subject, &field.meaning, after.unwrap_or(&none), path.last() != field.path.last());
            matched.insert(path);
        }
        let formerly: HashMap<_, _> = column.renames.iter().map(|(from, to)| (to, from)).collect();
        for field in column.after.fields.iter().filter(|field| !matched.contains(&field.path)) {
            let renamed = formerly.get(&field.path).copied();
            let subject = self.field(&column.before.name, renamed.unwrap_or(&field.path));
            if field.meaning.is_empty() && has(old_type, &field.path) {
                self.push(subject.clone(), Difference::Listed(true));
            }
            self.meaning(&subject, &none, &field.meaning, renamed.is_some());
        }
    }
}

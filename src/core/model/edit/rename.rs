//! Renames a table, an element or an inner field, with everything that names it.

use std::collections::HashMap;

use arcstr::ArcStr;

use super::{KeyRename, ModelEditor};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId};
use crate::core::base::selector::Selector;
use crate::core::base::subject::{Path, Step, Subject};
use crate::core::base::words::did_you_mean;
use crate::core::schema::dataset::{Dataset, Element, InnerField, Meaning};
use crate::core::schema::hive::{HiveType, Member};

impl ModelEditor {
    pub fn rename(&mut self, old: &Subject, new: &Subject) -> Result<()> {
        let (id, old_name, new_name) = self.require_renamable(old, new)?;
        self.absorb(old, new);
        self.move_references(&id, |target| target.moved(old, new));
        self.edit(&id, |dataset, renames| match (old.column(), old.inner()) {
            (None, _) => {
                dataset.id = new.table().unwrap_or_default();
                record_former(&mut dataset.meaning, &id.to_string(), &dataset.id.to_string());
            }
            (Some(_), []) => {
                rename_elements(dataset, &HashMap::from([(old_name.clone(), new_name.clone())]), renames)
            }
            (Some(column), path) => {
                dataset
                    .element_mut(column)
                    .into_iter()
                    .for_each(|element| rename_inner(element, path, new_name, renames));
            }
        });
        self.move_waivers(old, new);
        Ok(())
    }

    /// In one edit, however many they are. A new name may be in the type only if that column is renamed too.
    pub(super) fn rename_columns(&mut self, id: &TableId, new_names: &HashMap<Name, Name>) {
        let rename_of = |subject: &Subject| {
            let (old, new) = new_names.get_key_value(subject.column()?)?;
            Some([old, new].map(|column| Subject::of_field(id, column, &[])))
        };
        self.move_references(id, |target| rename_of(target).and_then(|[old, new]| target.moved(&old, &new)));
        self.edit(id, |dataset, renames| rename_elements(dataset, new_names, renames));
        self.move_waivers_by(|selector| {
            rename_of(selector.spelling()).and_then(|[old, new]| selector.moved(&old, &new))
        });
    }

    fn move_references(&mut self, into: &TableId, moved: impl Fn(&Subject) -> Option<Subject>) {
        for referrer in self.model.index.referrers(into).cloned().collect::<Vec<_>>() {
            self.edit(&referrer, |dataset, _| {
                for (_, meaning) in dataset.elements.iter_mut().flatten().flat_map(Element::meanings_mut) {
                    if let Some(moved) = meaning.references.as_ref().and_then(&moved) {
                        meaning.references = Some(moved);
                    }
                }
            });
        }
        for derived in self.model.index.derived_from(into).cloned().collect::<Vec<_>>() {
            self.edit(&derived, |dataset, _| {
                let of_fields = dataset.elements.iter_mut().flatten().flat_map(Element::meanings_mut);
                for meaning in of_fields.map(|(_, it)| it).chain([&mut dataset.meaning]) {
                    for place in 0..meaning.derived_from.len() {
                        if let Some(moved) = moved(&meaning.derived_from[place]) {
                            meaning.derived_from[place] = moved;
                        }
                    }
                }
            });
        }
    }

    pub fn move_waivers(&mut self, old: &Subject, new: &Subject) {
        self.move_waivers_by(|selector| selector.moved(old, new));
    }

    fn move_waivers_by(&mut self, moved: impl Fn(&Selector) -> Option<Selector>) {
        if !self.model.waivers.all().iter().any(|waiver| moved(&waiver.subject).is_some()) {
            return;
        }
        let mut waivers = self.model.waivers.all().to_vec();
        for waiver in &mut waivers {
            if let Some(moved) = moved(&waiver.subject) {
                waiver.subject = moved;
            }
        }
        self.set_waivers(waivers);
    }

    /// Whether the entry says only what the catalog does, as `adopt` wrote it.
    fn is_bare(&self, subject: &Subject) -> bool {
        let Some(dataset) = self.model.dataset_at(subject) else { return true };
        let is_key = subject.inner().is_empty()
            && subject.column().is_some_and(|it| dataset.meaning.primary_key.contains(it));
        !is_key
            && dataset.meanings_within(subject).is_empty()
            && self.model.index.references_into(subject).is_empty()
    }

    /// Removes the bare entry `new`, if there is one. The entry `old` takes its place, which is where the catalog has it.
    fn absorb(&mut self, old: &Subject, new: &Subject) {
        let Some(id) = new.table() else { return };
        let Some((column, old_column)) = new.column().zip(old.column()) else {
            return self.delete_for_replacement(&id);
        };
        self.edit(&id, |dataset, _| match (new.inner().split_last(), old.last_name()) {
            (Some((Step::Member(name), parent)), Some(old_name)) => {
                let Some(element) = dataset.element_mut(column) else { return };
                element.fields.retain(|field| !field.path.starts_with(new.inner()));
                let Some(mut hive_type) = element.parsed_type() else { return };
                if hive_type
                    .members_mut(parent)
                    .is_some_and(|members| take_place(members, |it| &it.name, old_name, name).is_some())
                {
                    element.hive_type = Some(hive_type.to_string().into());
                }
            }
            _ => {
                let Some(bare) = dataset
                    .elements
                    .as_mut()
                    .and_then(|all| take_place(all, |it| &it.name, old_column, column))
                else {
                    return;
                };
                if let Some(element) = dataset.element_mut(old_column) {
                    element.description = element.description.take().or(bare.description);
                }
                if let Some(keys) = dataset.partition_keys.as_mut().filter(|keys| keys.contains(old_column)) {
                    keys.retain(|key| key != column);
                }
            }
        });
    }

    fn require_renamable<'a>(
        &self,
        old: &'a Subject,
        new: &'a Subject,
    ) -> Result<(TableId, &'a Name, &'a Name)> {
        let (Some(id), Some(old_name), Some(new_name)) = (old.table(), old.last_name(), new.last_name())
        else {
            return Err(Error::new(format!("{old} cannot be renamed to {new}"))
                .next("give both as a database, a table, an element or an inner field"));
        };
        let has =
            |subject: &Subject| self.model.dataset_at(subject).is_some_and(|dataset| dataset.has(subject));
        if !has(old) {
            let known = match self.model.dataset(&id) {
                Some(dataset) => dataset.subjects(),
                None => self.model.datasets().map(Dataset::subject).collect(),
            };
            let hint = did_you_mean(&old.to_string(), known.iter().map(Subject::to_string));
            return Err(Error::new(format!("{old} is not in the model"))
                .next(hint.unwrap_or_else(|| "adopt it first".into())));
        }
        let is_table_to_table = old.steps().len() == 2 && new.steps().len() == 2;
        if !is_table_to_table && old.parent() != new.parent() {
            return Err(
                Error::new(format!("{new} is not beside {old}")).next("a rename changes the last name only")
            );
        }
        if old == new || (has(new) && !self.is_bare(new)) {
            let why = if old == new {
                "names compare without regard to case"
            } else {
                "something is claimed of it"
            };
            return Err(already_in_model(new, why));
        }
        Ok((id, old_name, new_name))
    }
}

fn record_former(meaning: &mut Meaning, old: &str, new: &str) {
    meaning.formerly.retain(|former| ![old, new].map(Name::new).contains(&Name::new(former)));
    meaning.formerly.push(old.into());
}

fn rename_elements(dataset: &mut Dataset, new_names: &HashMap<Name, Name>, renames: &mut Vec<KeyRename>) {
    for key in dataset.partition_keys.iter_mut().flatten().chain(&mut dataset.meaning.primary_key) {
        *key = new_names.get(key).unwrap_or(key).clone();
    }
    for element in dataset.elements.iter_mut().flatten() {
        let Some((old, new)) = new_names.get_key_value(&element.name) else { continue };
        element.name = new.clone();
        record_former(&mut element.meaning, old.as_str(), new.as_str());
        renames.push(KeyRename { element: None, old: old.as_str().to_owned(), new: new.as_str().to_owned() });
    }
}

fn rename_inner(element: &mut Element, old_path: &[Step], new: &Name, renames: &mut Vec<KeyRename>) {
    let Some((Step::Member(old), parent)) = old_path.split_last() else { return };
    let new_path = [parent, &[Step::Member(new.clone())]].concat();
    if let Some((text, mut renamed)) = element.hive_type.clone().zip(element.parsed_type()) {
        let member = renamed.members_mut(parent).into_iter().flatten().find(|member| member.name == *old);
        let spelled = member.map(|member: &mut Member| std::mem::replace(&mut member.name, new.clone()));
        element.hive_type =
            Some(spelled.map_or(text.clone(), |spelled| respelled(&text, &spelled, new, &renamed)));
    }
    for field in element.fields.iter_mut().filter(|field| field.path.starts_with(old_path)) {
        let old = Path(&field.path).to_string();
        field.path[parent.len()] = Step::Member(new.clone());
        renames.push(KeyRename {
            element: Some(element.name.clone()),
            old,
            new: Path(&field.path).to_string(),
        });
    }
    if element.meaning_at(&new_path).is_none() {
        let place = element
            .fields
            .iter()
            .position(|field| field.path.starts_with(&new_path))
            .unwrap_or(element.fields.len());
        element.fields.insert(place, InnerField { path: new_path.clone(), meaning: Meaning::default() });
    }
    for field in element.fields.iter_mut().filter(|field| field.path == new_path) {
        record_former(&mut field.meaning, old.as_str(), new.as_str());
    }
}

/// Keeps the type's own spelling if replacing one word gives the intended type.
fn respelled(text: &str, old: &Name, new: &Name, intended: &HiveType) -> ArcStr {
    let replaced = |(at, old): (usize, &str)| [&text[..at], new.as_str(), &text[at + old.len()..]].concat();
    let kept = text
        .match_indices(old.as_str())
        .map(replaced)
        .find(|candidate| HiveType::parse(candidate) == *intended);
    kept.unwrap_or_else(|| intended.to_string()).into()
}

/// Moves the item `old` to where `new` is, and returns `new`. Returns `None` if there is no `new`.
fn take_place<T>(items: &mut Vec<T>, name: fn(&T) -> &Name, old: &Name, new: &Name) -> Option<T> {
    let new = items.iter().position(|item| name(item) == new)?;
    let old = items.iter().position(|item| name(item) == old).unwrap_or(new);
    items.swap(old, new);
    Some(items.remove(old))
}

pub fn already_in_model(new: &Subject, why_it_stays: &str) -> Error {
    Error::new(format!("{new} is in the model already; {why_it_stays}"))
        .next("delete that entry first if the renamed one is to replace it")
}

//! What earlier runs and people have changed on a proposal's branch.

use std::collections::BTreeMap;

use crate::core::base::name::{Name, TableId};
use crate::core::base::subject::Subject;
use crate::core::catalog::Catalog;
use crate::core::model::edit::ModelEditor;
use crate::core::model::{Model, Type};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::diff::{Change, ChangeSet, Difference};

/// The changes already on a proposal's branch, by table.
#[derive(Default)]
pub struct BranchChanges {
    pub(super) own: BTreeMap<TableId, ChangeSet>,
    /// Has an entry even where a person changed only a comment.
    pub(super) by_people: BTreeMap<TableId, ChangeSet>,
    /// The catalogs behind amended commits. What such a commit lacks, a person took out.
    pub amended: Vec<Catalog>,
}

impl BranchChanges {
    pub fn add(&mut self, is_own: bool, ids: &[TableId], changes: Vec<Change>) {
        let tables = if is_own { &mut self.own } else { &mut self.by_people };
        for id in ids {
            tables.entry(id.clone()).or_default();
        }
        for (id, change) in changes.into_iter().filter_map(|change| Some((change.subject.table()?, change))) {
            tables.entry(id).or_default().extend([change]);
        }
    }

    pub fn people_edited(&self, id: &TableId) -> bool {
        self.by_people.contains_key(id)
    }

    /// Takes back what earlier runs did at the subjects `withdrawn`, and adds to those the types that a run deleted
    /// and whose table `is_back`. Returns the types that get their old text again, as people wrote it, each with its
    /// present file if it has one.
    pub fn withdraw<'m>(
        &self,
        withdrawn: &mut Vec<Subject>,
        editor: &mut ModelEditor,
        at_fork: &'m Model,
        is_back: impl Fn(&TableId) -> bool,
    ) -> Vec<(Option<String>, &'m Type)> {
        for subject in withdrawn.iter() {
            self.restore(editor, subject, at_fork);
        }
        let mut as_at_fork = Vec::new();
        for (id, changes) in self.own.iter().filter(|(id, _)| !self.people_edited(id)) {
            let Some(then) = at_fork.get(id) else { continue };
            match editor.model.get(id) {
                Some(now) if now.dataset == then.dataset => {
                    as_at_fork.push((Some(now.file.clone()), &**then))
                }
                None if is_back(id) && changes.all().contains(&Change::table_removed(id)) => {
                    withdrawn.push(then.dataset.subject());
                    as_at_fork.push((None, &**then));
                }
                _ => {}
            }
        }
        as_at_fork
    }

    /// Whether an earlier run wrote this `unconfirmed` on the column, where there was none.
    fn has_marked_unconfirmed(&self, id: &TableId, column: &Name, why: &str) -> bool {
        let mark = Difference::Set {
            attribute: Attribute::Unconfirmed,
            before: AttributeValue::LeftOut,
            after: AttributeValue::Text(why.into()),
        };
        let subject = Subject::of_field(id, column, &[]);
        self.own
            .get(id)
            .into_iter()
            .flat_map(|own| own.near(&subject))
            .any(|change| change.subject == subject && change.what == mark)
    }

    /// Puts an element back as it was, `unconfirmed` and all, once its own change is withdrawn.
    fn restore(&self, editor: &mut ModelEditor, withdrawn: &Subject, at_fork: &Model) {
        let (Some(id), Some(column)) = (withdrawn.table(), withdrawn.column()) else { return };
        let Some(original) = at_fork.dataset(&id).and_then(|dataset| dataset.element(column)) else { return };
        let is_by_people = self.by_people.get(&id).is_some_and(|changes| {
            changes.near(&Subject::of_field(&id, column, &[])).any(|it| it.subject.column().is_some())
        });
        editor.edit(&id, |dataset, _| {
            let Some(element) =
                dataset.element_mut(column).filter(|element| element.parsed_type() == original.parsed_type())
            else {
                return;
            };
            if is_by_people {
                element.meaning.unconfirmed.take_if(|why| self.has_marked_unconfirmed(&id, column, why));
            } else {
                *element = original.clone();
            }
        });
    }
}

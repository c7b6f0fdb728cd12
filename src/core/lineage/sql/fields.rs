//! The tables, columns and inner fields that a query meets, and which of them it reads.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::core::base::subject::{Step, Subject};
use crate::core::schema::hive::HiveType;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldId(usize);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    None,
    /// The query names it, though perhaps only on the way to something inside.
    Named,
    Whole,
}

struct Field {
    subject: Subject,
    hive_type: Option<HiveType>,
    parent: Option<FieldId>,
    usage: Use,
}

#[derive(Default)]
pub struct Fields {
    all: Vec<Field>,
    children: HashMap<(FieldId, Step), FieldId>,
}

impl Fields {
    pub fn add_table(&mut self, subject: Subject) -> FieldId {
        self.all.push(Field { subject, hive_type: None, parent: None, usage: Use::None });
        FieldId(self.all.len() - 1)
    }

    /// The field at `step` in `parent`. `hive_type` is asked only if it is new.
    pub fn child(
        &mut self,
        parent: FieldId,
        step: Step,
        hive_type: impl FnOnce(&Self) -> Option<HiveType>,
    ) -> FieldId {
        let key = (parent, step);
        if let Some(known) = self.children.get(&key) {
            return *known;
        }
        let subject = self.subject_in(parent, key.1.clone());
        let hive_type = hive_type(self).filter(|hive_type| !matches!(hive_type, HiveType::Unparsed(_)));
        let id = FieldId(self.all.len());
        self.all.push(Field { subject, hive_type, parent: Some(parent), usage: Use::None });
        self.children.insert(key, id);
        id
    }

    pub fn subject(&self, id: FieldId) -> &Subject {
        &self.all[id.0].subject
    }

    pub fn subject_in(&self, parent: FieldId, step: Step) -> Subject {
        Subject::from_steps(self.subject(parent).steps().iter().cloned().chain([step]).collect())
    }

    /// `None` if it is unknown.
    pub fn hive_type(&self, id: FieldId) -> Option<&HiveType> {
        self.all[id.0].hive_type.as_ref()
    }

    pub fn mark<'a>(&mut self, ids: impl IntoIterator<Item = &'a FieldId>, usage: Use) {
        for id in ids {
            self.all[id.0].usage = usage.max(self.all[id.0].usage);
        }
    }

    /// What is used whole, and what is named without anything inside it being read.
    pub fn reads(&self) -> BTreeSet<Subject> {
        let mut is_read_inside = vec![false; self.all.len()];
        let mut reads = BTreeSet::new();
        // A child is added after its parent.
        for (place, field) in self.all.iter().enumerate().rev() {
            if field.usage == Use::Whole || (field.usage == Use::Named && !is_read_inside[place]) {
                reads.insert(field.subject.clone());
            }
            if let Some(parent) = field.parent {
                is_read_inside[parent.0] |= is_read_inside[place] || field.usage != Use::None;
            }
        }
        reads
    }
}

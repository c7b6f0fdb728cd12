//! A model with the edits made so far, and where each edited type came from.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::core::base::name::Name;
use crate::core::model::waiver::Waiver;
use crate::core::model::{Model, TableId, Type};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Dataset;

/// An element, or an inner field of one, that has a new name and is otherwise the same entry.
#[derive(Debug, Clone)]
pub struct KeyRename {
    /// For an inner field, its element.
    pub element: Option<Name>,
    pub old: String,
    pub new: String,
}

impl KeyRename {
    /// Whether the key stands in the map at `path` of a type file.
    pub fn applies_in(&self, path: &[&str]) -> bool {
        match (path, &self.element) {
            ([elements], None) => *elements == Attribute::Elements.key(),
            ([_, name, fields], Some(element)) => {
                Name::new(name) == *element && *fields == Attribute::Fields.key()
            }
            _ => false,
        }
    }
}

/// Where an edited type came from.
pub struct EditedType {
    pub former_id: TableId,
    pub file: String,
    pub renames: Vec<KeyRename>,
    /// The type as it was read.
    pub original: Arc<Type>,
}

impl EditedType {
    fn of(original: &Arc<Type>) -> Self {
        Self {
            former_id: original.dataset.id.clone(),
            file: original.file.clone(),
            renames: Vec::new(),
            original: original.clone(),
        }
    }
}

pub struct ModelEditor {
    /// With the edits so far.
    pub model: Model,
    /// By the id that each type has now; one that the model no longer holds was deleted.
    pub touched: BTreeMap<TableId, EditedType>,
    pub waivers_changed: bool,
    /// The files of bare types that a renamed table replaces, by that table's new id.
    pub replaced: BTreeMap<TableId, String>,
    /// The waivers as they were read.
    pub original_waivers: Vec<Waiver>,
}

impl ModelEditor {
    pub fn new(model: Model) -> Self {
        let original_waivers = model.waivers.all().to_vec();
        Self {
            model,
            touched: BTreeMap::new(),
            waivers_changed: false,
            original_waivers,
            replaced: BTreeMap::new(),
        }
    }

    /// Changes the type `id`, if there is one. The change may give it another id.
    pub fn edit(&mut self, id: &TableId, change: impl FnOnce(&mut Dataset, &mut Vec<KeyRename>)) {
        let Some(before) = self.model.get(id).cloned() else { return };
        let (mut after, mut renames) = (Type::clone(&before), Vec::new());
        change(&mut after.dataset, &mut renames);
        if after.dataset == before.dataset {
            return;
        }
        let mut touched = self.touched.remove(id).unwrap_or_else(|| EditedType::of(&before));
        touched.renames.extend(renames);
        self.touched.insert(after.dataset.id.clone(), touched);
        self.model.remove(id);
        self.model.insert(Arc::new(after));
    }

    pub(super) fn delete_for_replacement(&mut self, id: &TableId) {
        self.replaced.extend(self.model.remove(id).map(|bare| (id.clone(), bare.file.clone())));
    }

    pub fn delete(&mut self, id: &TableId) {
        if let Some(original) = self.model.remove(id) {
            self.touched.entry(id.clone()).or_insert_with(|| EditedType::of(&original));
        }
    }
}

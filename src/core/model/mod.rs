//! Everything that the governed branch says: types, policy and waivers.

pub mod database_map;
pub mod defaults;
pub mod diff;
pub mod edit;
pub mod environment;
pub mod files;
pub mod index;
pub mod measure;
pub mod policy;
pub mod policy_diff;
pub mod source;
pub mod waiver;
pub mod weakening;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::index::{Outline, TypeFile, TypeIndex};
use self::policy::Policy;
use self::waiver::Waivers;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::series::is_dbt_leftover;

/// A type file's contents.
#[derive(Debug, Clone)]
pub struct Type {
    pub dataset: Dataset,
    /// From the root, with forward slashes.
    pub file: String,
}

/// Which version of the model an answer rests on.
#[derive(Debug, Clone, Default)]
pub struct ModelVersion {
    /// `None` before the first commit, or at a time before the model existed.
    pub commit: Option<ObjectId>,
    pub is_work_tree: bool,
    /// The work tree's model differs from that commit's.
    pub dirty: bool,
}

/// A model as an audit reads it: one type at a time, so that a large one is never in memory at once.
pub trait ModelSource: Sync {
    fn policy(&self) -> &Policy;
    fn waivers(&self) -> &Waivers;
    fn index(&self) -> &TypeIndex;
    /// Returns `None` if the table has no type.
    fn read(&self, id: &TableId) -> Result<Option<Arc<Type>>>;

    /// Whether the table gets no findings and no type: `exclude` covers it, or dbt left it behind and it has no type.
    fn excludes(&self, id: &TableId) -> bool {
        self.policy().excludes(id) || (is_dbt_leftover(&id.table) && !self.index().has(id))
    }

    /// Git's id for the file that `read` gives, if it gives a file as it is stored.
    fn content_of(&self, _: &TableId) -> Option<ObjectId> {
        None
    }
}

/// A model in memory. The index lists every type, but a command loads only those that it works on.
#[derive(Debug, Clone, Default)]
pub struct Model {
    pub policy: Policy,
    pub waivers: Waivers,
    pub index: TypeIndex,
    loaded: BTreeMap<TableId, Arc<Type>>,
}

impl Model {
    pub fn insert(&mut self, governed: Arc<Type>) {
        let file = TypeFile { path: governed.file.as_str().into(), content: None };
        self.index.insert(Outline::of(&governed.dataset), file);
        self.keep(governed);
    }

    /// Keeps a type that the index lists already in memory.
    pub fn keep(&mut self, governed: Arc<Type>) {
        self.loaded.insert(governed.dataset.id.clone(), governed);
    }

    pub fn remove(&mut self, id: &TableId) -> Option<Arc<Type>> {
        self.index.remove(id);
        self.loaded.remove(id)
    }

    pub fn get(&self, id: &TableId) -> Option<&Arc<Type>> {
        self.loaded.get(id)
    }

    pub fn dataset(&self, id: &TableId) -> Option<&Dataset> {
        self.loaded.get(id).map(|governed| &governed.dataset)
    }

    pub fn dataset_at(&self, subject: &Subject) -> Option<&Dataset> {
        self.dataset(&subject.table()?)
    }

    pub fn datasets(&self) -> impl Iterator<Item = &Dataset> {
        self.loaded.values().map(|governed| &governed.dataset)
    }

    pub fn owner_of(&self, subject: &Subject) -> Option<&Owner> {
        self.policy.owner_of(self.dataset_at(subject), subject)
    }
}

impl ModelSource for Model {
    fn policy(&self) -> &Policy {
        &self.policy
    }

    fn waivers(&self) -> &Waivers {
        &self.waivers
    }

    fn index(&self) -> &TypeIndex {
        &self.index
    }

    fn read(&self, id: &TableId) -> Result<Option<Arc<Type>>> {
        match self.get(id) {
            None if self.index.has(id) => {
                Err(Error::new(format!("the type {id} is needed and was not loaded"))
                    .next("this is a bug in purport; running the command without a selector avoids it"))
            }
            found => Ok(found.cloned()),
        }
    }
}

//! Reads type files, and parses none that the index or this run has seen already.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::model_files::ModelFiles;
use crate::core::base::error::{Error, Result};
use crate::core::base::memo::remembered;
use crate::core::base::name::ObjectId;
use crate::core::model::Type;
use crate::core::model::index::Outline;
use crate::store::{Section, TreeFile};
use crate::yaml;

/// So many ordinary types take about 60 MB.
const MOST_TYPES: usize = 20_000;

#[derive(Default)]
pub struct TypeReader {
    parsed: Mutex<HashMap<ObjectId, Arc<Type>>>,
    is_model_large: AtomicBool,
}

impl TypeReader {
    /// Keeping a part of a large model would take memory and spare little.
    pub fn expect_types(&self, count: usize) {
        self.is_model_large.fetch_or(count > MOST_TYPES, Ordering::Relaxed);
    }

    fn parsed(&self) -> MutexGuard<'_, HashMap<ObjectId, Arc<Type>>> {
        self.parsed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn read(
        &self,
        files: &ModelFiles<'_>,
        path: &str,
        file: TreeFile,
        is_needed_often: bool,
    ) -> Result<Arc<Type>> {
        if let Some(known) = self.parsed().get(&file.id).filter(|known| known.file == path && !file.is_link) {
            return Ok(known.clone());
        }
        let dataset = yaml::read_type(path, &files.text_with_id(path, file)?).map_err(Error::in_model)?;
        let governed = Arc::new(Type { dataset, file: path.to_owned() });
        let mut parsed = self.parsed();
        if is_needed_often || (parsed.len() < MOST_TYPES && !self.is_model_large.load(Ordering::Relaxed)) {
            parsed.insert(file.id, governed.clone());
        }
        Ok(governed)
    }

    pub fn outline(&self, files: &ModelFiles<'_>, path: &str, file: TreeFile) -> Result<Outline> {
        let memo = files.memo(Section::Types).filter(|_| !file.is_link);
        remembered(memo, &file.id, || Ok(Outline::of(&self.read(files, path, file, false)?.dataset)))
    }
}

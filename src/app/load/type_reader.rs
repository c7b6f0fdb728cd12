//! Reads type files, and parses none that the index or this run has seen already.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::model_files::ModelFiles;
use crate::core::base::error::{Error, Result};
use crate::core::base::memo::Key;
use crate::core::base::name::{ObjectId, TableId};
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

/// What is wrong with a type file, and its table where that can still be told.
type Broken = (Option<TableId>, Error);

impl TypeReader {
    /// Keeping a part of a large model would take memory and spare little.
    pub fn expect_types(&self, count: usize) {
        self.is_model_large.fetch_or(count > MOST_TYPES, Ordering::Relaxed);
    }

    fn parsed(&self) -> MutexGuard<'_, HashMap<ObjectId, Arc<Type>>> {
        self.parsed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The outer error is the repository's, and the inner one is this file's.
    pub fn parse(
        &self,
        files: &ModelFiles<'_>,
        path: &str,
        file: TreeFile,
        is_needed_often: bool,
    ) -> Result<Result<Arc<Type>, Broken>> {
        if let Some(known) = self.parsed().get(&file.id).filter(|known| known.file == path && !file.is_link) {
            return Ok(Ok(known.clone()));
        }
        Ok(files.text_with_id(path, file)?.map_err(|error| (None, error)).and_then(|text| {
            let dataset =
                yaml::read_type(path, &text).map_err(|error| (yaml::id_of_broken_file(&text), error))?;
            let (governed, mut parsed) = (Arc::new(Type { dataset, file: path.to_owned() }), self.parsed());
            if is_needed_often || (parsed.len() < MOST_TYPES && !self.is_model_large.load(Ordering::Relaxed))
            {
                parsed.insert(file.id, governed.clone());
            }
            Ok(governed)
        }))
    }

    pub fn read(
        &self,
        files: &ModelFiles<'_>,
        path: &str,
        id: ObjectId,
        is_needed_often: bool,
    ) -> Result<Arc<Type>> {
        self.parse(files, path, TreeFile { id, is_link: false }, is_needed_often)?.map_err(|(_, error)| error)
    }

    pub fn outline(
        &self,
        files: &ModelFiles<'_>,
        path: &str,
        file: TreeFile,
    ) -> Result<Result<Outline, Broken>> {
        let index = files.derived_index().filter(|_| !file.is_link);
        let entry = index.map(|index| index.section(Section::Types)).zip(Key::of(&file.id));
        if let Some(known) = entry.and_then(|(memo, key)| memo.get(key)) {
            return Ok(Ok(known));
        }
        let outline = self.parse(files, path, file, false)?.map(|governed| Outline::of(&governed.dataset));
        if let (Some((memo, key)), Ok(outline)) = (entry, &outline) {
            memo.put(key, outline);
        }
        Ok(outline)
    }
}

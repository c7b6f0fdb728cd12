//! What people wrote in type files: comments, and descriptions that were not carried from the catalog.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::model_files::ModelFiles;
use crate::core::adopt::{Descriptions, PeoplesText};
use crate::core::base::error::Result;
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::model::edit::HasComment;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::table::{ParameterLists, TableSource};
use crate::store::CatalogBranch;
use crate::yaml;

pub struct StoredText<'a, 'w> {
    pub files: &'a ModelFiles<'w>,
    pub tables: &'a dyn TableSource,
    pub branch: CatalogBranch<'a>,
}

impl PeoplesText for StoredText<'_, '_> {
    fn never_in_catalog(&self, descriptions: Vec<(&TableId, Descriptions<'_>)>) -> Result<BTreeSet<Subject>> {
        let tables = self.tables;
        let described = descriptions.into_iter().filter(|(_, texts)| !texts.is_empty());
        let mut open: BTreeMap<_, (_, Option<ObjectId>)> =
            described.map(|(id, texts)| (id, (texts, None))).collect();
        if open.is_empty() {
            return Ok(BTreeSet::new());
        }
        let (timeline, scope) =
            (self.branch.timeline()?, Scope::Tables(open.keys().copied().cloned().collect()));
        let mut observation_of = timeline.observations(&scope);
        for snapshot in timeline.snapshots().iter().rev() {
            let observation = observation_of(snapshot)?;
            open.par_iter_mut().try_for_each(|(id, (texts, last_read))| -> Result<()> {
                let content = observation.content(id).filter(|new| last_read.replace(*new) != Some(*new));
                if let Some(table) =
                    content.map(|content| tables.read(id, content, &ParameterLists::default())).transpose()?
                {
                    let said: Vec<_> = table.dataset.descriptions().map(|(_, text)| text).collect();
                    texts.retain(|(_, text)| {
                        !said.iter().any(|it| Attribute::Description.same_text(it, text))
                    });
                }
                Ok(())
            })?;
            open.retain(|_, (texts, _)| !texts.is_empty());
            if open.is_empty() {
                break;
            }
        }
        Ok(open.into_values().flat_map(|(texts, _)| texts).map(|(subject, _)| subject).collect())
    }

    fn with_comments(&self, file: &str, work: &mut dyn FnMut(HasComment<'_>, HasComment<'_>)) -> Result<()> {
        let (text, _) = self.files.read_listed(file)?;
        let locator = LazyCell::new(|| yaml::Locator::new(&text));
        work(&|subject| locator.has_comment(subject), &|column| locator.fields_have_comment(column));
        Ok(())
    }
}

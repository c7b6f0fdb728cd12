//! The model's name for a database that evidence names as Glue does.

use std::collections::HashMap;

use itertools::Itertools;

use crate::core::base::error::{Error, Result};
use crate::core::base::name::Name;
use crate::core::base::words::joined;
use crate::core::catalog::Catalog;
use crate::core::catalog::origin::Origin;
use crate::core::estate::naming::Naming;

pub struct EvidenceNames<'a> {
    pub naming: Naming<'a>,
    pub catalog: &'a Catalog,
    by_name_in_glue: HashMap<Name, Vec<(&'a Name, &'a Origin)>>,
}

impl<'a> EvidenceNames<'a> {
    pub fn new(naming: Naming<'a>, catalog: &'a Catalog) -> Self {
        let named = catalog.databases.iter().map(|(name, it)| (it.name_in_glue(name), (name, &it.origin)));
        Self { naming, catalog, by_name_in_glue: named.into_group_map() }
    }

    /// `origin` is what the evidence says of where it is from. Returns `None` for another environment's or
    /// another source's database, and fails if several sources have the name.
    pub fn in_model(&self, name: &Name, origin: &Origin) -> Result<Option<Name>> {
        let mut found = self.by_name_in_glue.get(name).cloned().unwrap_or_default();
        found.retain(|(_, it)| origin.source.is_none() || it.source.is_none() || it.source == origin.source);
        if found.len() > 1 {
            found.retain(|(_, it)| it.conflict_with(origin).is_none());
        }
        match found[..] {
            [] => {
                let mapped = self.naming.in_model(name, origin.source.as_ref());
                let is_free = !self.catalog.databases.contains_key(&mapped);
                Ok((is_free && self.naming.name_in_glue(&mapped, self.catalog) == *name).then_some(mapped))
            }
            [(only, _)] => Ok(Some(only.clone())),
            _ => {
                let labels = found.iter().filter_map(|(_, it)| it.source.as_ref()).collect_vec();
                Err(Error::new(format!("each of {} has a database {name}", joined(&labels)))
                    .next("say where this evidence is from with --source LABEL"))
            }
        }
    }
}

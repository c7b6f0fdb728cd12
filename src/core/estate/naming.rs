//! Gives each database of the snapshots its name in the model.

use std::collections::btree_map::Entry;
use std::sync::Arc;

use super::clash::{Named, require_no_clash};
use crate::core::base::error::Result;
use crate::core::base::name::Name;
use crate::core::catalog::origin::{Origin, OtherNames};
use crate::core::catalog::{Catalog, Database};
use crate::core::model::environment::Environment;
use crate::core::model::source::{Label, Source, Sources, other_owner};

/// An environment's map gives production's name for a database, and its source's map then gives the model's.
#[derive(Debug, Clone, Copy)]
pub struct Naming<'a> {
    pub sources: &'a Sources,
    pub environment: Option<&'a Environment>,
}

/// Leaves every name as snapshots have it.
impl Default for Naming<'_> {
    fn default() -> Self {
        static NONE: Sources = Sources::new();
        Self { sources: &NONE, environment: None }
    }
}

impl Naming<'_> {
    fn source(&self, label: Option<&Label>) -> Option<&Source> {
        self.sources.get(label?)
    }

    fn in_production(&self, name: &Name) -> Name {
        self.environment.map_or_else(|| name.clone(), |it| it.databases.in_model(name))
    }

    /// The model's name for the database that Glue calls `name` in `source`, going by the maps alone.
    pub fn in_model(&self, name: &Name, source: Option<&Label>) -> Name {
        let name = self.in_production(name);
        self.source(source).map(|it| it.databases.in_model(&name)).unwrap_or(name)
    }

    /// Returns `None` for a link that has the name of the database behind it, which the model has only once.
    pub fn name<'o>(&self, stored: &Name, origin: &'o Origin) -> Option<Named<'o>> {
        let source = self.source(origin.source.as_ref());
        let in_glue = origin.name_in_glue(stored);
        // A source that was taken out of `sources` keeps its label in its names, so they clash with nothing.
        let in_model =
            self.in_model(if source.is_some() { &in_glue } else { stored }, origin.source.as_ref());
        let owner = origin.source.as_ref().zip(origin.catalog_id.as_ref());
        let link_to = owner
            .and_then(|(viewer, catalog_id)| other_owner(self.sources, viewer, catalog_id))
            .map(|(owner, _)| self.in_model(origin.own_name.as_ref().unwrap_or(&in_glue), Some(owner)));
        let names =
            OtherNames { in_snapshots: stored.clone(), in_source: self.in_production(&in_glue), link_to };
        (names.link_to.as_ref() != Some(&in_model)).then_some(Named { in_model, names, origin })
    }

    /// Fails if two different databases would have one name.
    pub fn catalog_in_model(&self, mut catalog: Catalog) -> Result<Catalog> {
        if self.sources.is_empty() && self.environment.is_none() {
            return Ok(catalog);
        }
        let stored = std::mem::take(&mut catalog.databases);
        let named = Vec::from_iter(stored.iter().filter_map(|(name, it)| self.name(name, &it.origin)));
        require_no_clash(&named, self.sources, self.environment, &[])?;
        for import in &mut catalog.complete_imports {
            let origin = Origin { source: import.source.clone(), ..Origin::default() };
            import.except =
                import.except.iter().filter_map(|name| Some(self.name(name, &origin)?.in_model)).collect();
        }
        for Named { in_model, names, .. } in named {
            let database = stored[&names.in_snapshots].clone();
            let database = Database { other_names: Some(Arc::new(names)), ..database };
            match catalog.databases.entry(in_model) {
                Entry::Vacant(entry) => {
                    entry.insert(database);
                }
                Entry::Occupied(entry) => entry.into_mut().absorb(database),
            }
        }
        Ok(catalog)
    }

    /// The name that queries must use for a database of the model.
    pub fn name_in_glue(&self, database: &Name, catalog: &Catalog) -> Name {
        match (catalog.databases.get(database), self.environment) {
            (Some(seen), _) => seen.name_in_glue(database),
            (None, Some(environment)) => environment.databases.there(database),
            (None, None) => database.clone(),
        }
    }
}

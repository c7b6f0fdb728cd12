//! Decides which source each database of an export belongs to, and under which name snapshots keep it.

use itertools::Itertools;

use super::clash::{require_no_clash, with_entries};
use super::naming::Naming;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::Name;
use crate::core::base::words::{joined, some_of};
use crate::core::catalog::observe::{CompleteSources, Export, SeenDatabase, Sightings};
use crate::core::catalog::origin::Origin;
use crate::core::catalog::{Catalog, Database};
use crate::core::model::source::{Label, Source, Sources, account_of};

impl Naming<'_> {
    /// Settles the source of what came without a label, and fails if names would clash. `known` is the newest
    /// catalog, under the names of its snapshots.
    pub fn with_sources(&self, mut export: Export, known: &Catalog) -> Result<Export> {
        if let Some(unlabelled) = export.by_source.remove(&None) {
            if unlabelled.is_empty() {
                export.by_source.insert(None, Sightings::new());
            }
            for (name, mut seen) in unlabelled {
                seen.origin.source = self.source_of(&name, &seen.origin, known)?;
                add(&mut export, name, seen)?;
            }
        }
        let unlisted = export.unlisted.iter().collect_vec();
        let new =
            export.by_source.values().sorted_by_key(|databases| std::cmp::Reverse(databases.len())).flatten();
        let new = new
            .map(|(name, seen)| (self.name_to_store(name, &seen.origin, known), &seen.origin))
            .collect_vec();
        // Another CatalogId for a known database gets a message of its own when the export is observed.
        let new = new.iter().filter(|(name, origin)| {
            known.databases.get(name).is_none_or(|it| {
                it.origin.source.is_some() && origin.source.is_some() && it.origin.source != origin.source
            })
        });
        let all = known
            .databases
            .iter()
            .map(|(name, it)| (name, &it.origin))
            .chain(new.map(|(name, it)| (name, *it)));
        require_no_clash(
            &all.filter_map(|(name, origin)| self.name(name, origin)).collect_vec(),
            self.sources,
            self.environment,
            &unlisted,
        )?;
        if !unlisted.is_empty() && !self.sources.is_empty() && self.environment.is_none() {
            let error = Error::new(format!(
                "`sources` lacks {}, of which the inputs hold a folder",
                some_of(&unlisted, 5)
            ));
            let entries =
                Sources::from_iter(unlisted.iter().map(|label| ((*label).clone(), Source::default())));
            return Err(with_entries(error, &entries, self.sources));
        }
        // A folder's name is no label unless purport.yaml says so.
        for label in std::mem::take(&mut export.unlisted) {
            if let Some(seen) = export.crawlers.remove(&Some(label.clone())) {
                let known = export.crawlers.entry(None).or_default();
                known.whole |= seen.whole;
                known.crawlers.extend(seen.crawlers);
            }
            let Some(databases) = export.by_source.remove(&Some(label)) else { continue };
            export.by_source.entry(None).or_default();
            for (name, mut seen) in databases {
                seen.origin.source = None;
                export.by_source.entry(None).or_default().entry(name).or_insert(seen);
            }
        }
        Ok(export)
    }

    /// The listed source that an export without a label can only be from.
    fn source_of(&self, name: &Name, origin: &Origin, known: &Catalog) -> Result<Option<Label>> {
        let is_in = |label: &&Label| match &origin.catalog_id {
            Some(catalog_id) if label.account().is_some() => label.account() == Some(account_of(catalog_id)),
            _ => [label.qualify(name), name.clone()].iter().filter_map(|it| known.databases.get(it)).any(
                |it| it.origin.source.as_ref() == Some(*label) && it.origin.conflict_with(origin).is_none(),
            ),
        };
        let is_labelled =
            |(stored, it): (&Name, &Database)| it.origin.source.is_some() && it.name_in_glue(stored) == *name;
        // `--database` gave it a name of its own, which no source's map is to change.
        if origin.own_name.is_some() && !known.databases.iter().any(is_labelled) {
            return Ok(None);
        }
        match self.sources.keys().filter(is_in).collect_vec()[..] {
            [] => Ok(None),
            [only] => Ok(Some(only.clone())),
            ref several => Err(Error::new(format!(
                "the database {name} may be from any of {}",
                joined(several)
            ))
            .next(
                "say which with --source LABEL, or keep each export in a folder whose path ends in its label",
            )),
        }
    }

    /// A database of a listed source has its label in its name, unless snapshots have it under its bare name already.
    fn name_to_store(&self, name: &Name, origin: &Origin, known: &Catalog) -> Name {
        let Some((label, source)) = origin.source.as_ref().and_then(|it| self.sources.get_key_value(it))
        else {
            return name.clone();
        };
        let is_known_bare = known.databases.get(name).is_some_and(|it| match &it.origin.source {
            Some(recorded) => recorded == label,
            None => it.origin.conflict_with(origin).is_none() && source.databases.in_model(name) == *name,
        });
        if is_known_bare { name.clone() } else { label.qualify(name) }
    }

    /// The databases of an export that `with_sources` has passed, under their names in snapshots.
    pub fn under_stored_names(&self, export: Export, known: &Catalog) -> (Sightings, CompleteSources) {
        let mut complete = CompleteSources::new();
        if export.is_complete {
            complete.extend(export.by_source.keys().map(|source| (source.clone(), Default::default())));
            for (label, name) in export.skipped {
                let origin = Origin { source: Some(label), ..Origin::default() };
                let stored = self.name_to_store(&name, &origin, known);
                complete.entry(origin.source).or_default().insert(stored);
            }
        }
        let databases = export.by_source.into_values().flatten();
        (
            databases.map(|(name, seen)| (self.name_to_store(&name, &seen.origin, known), seen)).collect(),
            complete,
        )
    }
}

fn add(export: &mut Export, name: Name, seen: SeenDatabase) -> Result<()> {
    match export.by_source.entry(seen.origin.source.clone()).or_default().insert(name.clone(), seen) {
        None => Ok(()),
        Some(_) => {
            Err(Error::new(format!("the database {name} is both in its source's folder and outside it"))
                .next("keep all exports of one source in its folder"))
        }
    }
}

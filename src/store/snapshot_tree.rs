//! The tree of a snapshot: `manifest.json` and `databases/<database>/<table>.json`.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use gix::objs::tree::EntryKind;

use super::batch::Batch;
use super::manifest::{self, Manifest};
use super::repo::Repo;
use super::trees::entry;
use crate::core::catalog::{Catalog, Listing};
use crate::core::error::{Error, Result};
use crate::core::file_name;
use crate::core::name::{Name, ObjectId, TableId};
use crate::core::selector::Scope;

const DATABASES: &str = "databases";
const EXTENSION: &str = ".json";

/// Which tables to list; the others are left out as if never seen.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    All,
    Reached(&'a Scope),
    Tables(&'a BTreeSet<TableId>),
}

impl Wanted<'_> {
    fn database(self, name: &Name) -> bool {
        match self {
            Self::All => true,
            Self::Reached(scope) => scope.reaches_database(name),
            Self::Tables(ids) => ids
                .range(TableId::new(name, &Name::default())..)
                .next()
                .is_some_and(|id| id.database == *name),
        }
    }

    fn table(self, database: &Name, table: &Name) -> bool {
        let id = || TableId { database: database.clone(), table: table.clone() };
        match self {
            Self::All => true,
            Self::Reached(scope) => scope.reaches_table(&id()),
            Self::Tables(ids) => ids.contains(&id()),
        }
    }
}

/// Lists the tables of snapshots, and reads a database's folder only when it differs from the last one.
pub struct Lister<'a> {
    repo: &'a Repo,
    last: HashMap<Name, (ObjectId, Arc<Listing>)>,
}

/// The name inside a table's file, for files whose own name was shortened.
#[derive(serde::Deserialize)]
struct Named {
    #[serde(rename = "Name")]
    name: String,
}

impl<'a> Lister<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self { repo, last: HashMap::new() }
    }

    /// Gives `outline`, which came from the manifest in `tree`, its tables.
    pub fn fill(&mut self, mut outline: Catalog, tree: ObjectId, wanted: Wanted<'_>) -> Result<Catalog> {
        outline.databases.retain(|name, _| wanted.database(name));
        if outline.databases.is_empty() {
            return Ok(outline);
        }
        let folders = self.repo.entries(self.repo.find(tree, DATABASES)?)?;
        for (name, database) in &mut outline.databases {
            let Some((_, folder)) = folders.get(file_name::stem(name).as_bytes()) else { continue };
            let listing = self.listing(name, *folder, wanted)?;
            database.tables = match database.whole {
                Some(_) => listing,
                None => Arc::new(
                    database
                        .seen
                        .keys()
                        .filter_map(|table| Some((table.clone(), *listing.get(table)?)))
                        .collect(),
                ),
            };
        }
        Ok(outline)
    }

    fn listing(&mut self, database: &Name, folder: ObjectId, wanted: Wanted<'_>) -> Result<Arc<Listing>> {
        if let Some((_, listing)) = self.last.get(database).filter(|(last, _)| *last == folder) {
            return Ok(listing.clone());
        }
        let mut tables = Vec::new();
        self.repo.each_entry(folder, |file, _, content| {
            let Some(stem) = str::from_utf8(file).ok().and_then(|file| file.strip_suffix(EXTENSION)) else {
                return Ok(());
            };
            let name = file_name::name_of(stem).map_or_else(|| self.name_inside(content), Ok)?;
            tables.extend(wanted.table(database, &name).then_some((name, content)));
            Ok(())
        })?;
        let listing = Arc::new(Listing::from_iter(tables));
        self.last.insert(database.clone(), (folder, listing.clone()));
        Ok(listing)
    }

    fn name_inside(&self, content: ObjectId) -> Result<Name> {
        let named: Result<Named, _> = serde_json::from_slice(&self.repo.blob(content)?);
        named
            .map(|named| Name::lower(&named.name))
            .map_err(|_| Error::new(format!("the stored table {content} has no name")))
    }
}

/// Builds snapshot trees, and a database's folder only when it differs from the last one.
#[derive(Default)]
pub struct TreeWriter {
    last: HashMap<Name, (Arc<Listing>, ObjectId)>,
}

impl TreeWriter {
    /// Files that someone added at the top of `previous` are carried along.
    pub fn write(
        &mut self,
        repo: &Repo,
        batch: &mut Batch<'_>,
        catalog: &Catalog,
        manifest: &Manifest,
        previous: Option<ObjectId>,
    ) -> Result<ObjectId> {
        let mut folders = Vec::new();
        for (name, database) in catalog.databases.iter().filter(|(_, database)| !database.tables.is_empty()) {
            let folder =
                match self.last.get(name).filter(|(listing, _)| Arc::ptr_eq(listing, &database.tables)) {
                    Some((_, folder)) => *folder,
                    None => {
                        let file = |(table, content): (&Name, &ObjectId)| {
                            entry(file_name::stem(table) + EXTENSION, EntryKind::Blob, *content)
                        };
                        batch.tree(database.tables.iter().map(file).collect())?
                    }
                };
            self.last.insert(name.clone(), (database.tables.clone(), folder));
            folders.push(entry(file_name::stem(name), EntryKind::Tree, folder));
        }
        let others = repo
            .entries(previous)?
            .into_iter()
            .filter(|(name, _)| name != DATABASES && name != manifest::FILE);
        let mut top: Vec<_> = others.map(|(name, (mode, id))| entry(name, mode, id)).collect();
        top.push(entry(manifest::FILE, EntryKind::Blob, batch.blob(manifest.to_bytes())?));
        if !folders.is_empty() {
            top.push(entry(DATABASES, EntryKind::Tree, batch.tree(folders)?));
        }
        batch.tree(top)
    }
}

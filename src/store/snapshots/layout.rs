//! The tree of a snapshot: `manifest.json` and `databases/<database>/<table>.json`.

use std::collections::HashMap;
use std::sync::Arc;

use gix::objs::tree::EntryKind;
use itertools::{EitherOrBoth, Itertools};

use super::manifest::{self, Manifest};
use crate::core::base::error::{Error, Result};
use crate::core::base::file_name;
use crate::core::base::name::{Name, ObjectId, TableId};
use crate::core::base::scope::Scope;
use crate::core::catalog::{Catalog, Listing};
use crate::store::git::{Batch, Repo, Tree, TreeItem, tree_entry};

pub const DATABASES: &str = "databases";
const EXTENSION: &str = ".json";

pub fn table_file(table: &Name) -> String {
    file_name::stem(table) + EXTENSION
}

/// Whether purport writes the file at `path`. Any other file on the branch is a person's, and is kept.
pub fn is_catalog_file(path: &str) -> bool {
    let mut parts = path.split('/');
    path == manifest::FILE
        || (parts.next() == Some(DATABASES) && parts.count() == 2 && path.ends_with(EXTENSION))
}

/// Lists the tables of snapshots. It caches each database's last listing, and reads only what changed.
pub struct TableLister<'a> {
    repo: &'a Repo,
    /// Tables outside the scope are left out.
    scope: &'a Scope,
    /// The files of the tables in a scope that lists them, which is quicker to ask than the scope.
    files: Option<foldhash::HashSet<Vec<u8>>>,
    last: HashMap<Name, (ObjectId, Tree, Arc<Listing>)>,
}

/// A very long table name is shortened in the file's name, so it has to be read from inside the file.
#[derive(serde::Deserialize)]
struct Named {
    #[serde(rename = "Name")]
    name: String,
}

impl<'a> TableLister<'a> {
    pub fn new(repo: &'a Repo, scope: &'a Scope) -> Self {
        let files = scope.tables().map(|ids| {
            ids.iter().map(|id| table_file(&id.table).to_ascii_lowercase().into_bytes()).collect()
        });
        Self { repo, scope, files, last: HashMap::new() }
    }

    /// Adds the tables in `tree` to `outline`, the catalog without tables that the tree's manifest describes.
    pub fn fill(&mut self, mut outline: Catalog, tree: ObjectId) -> Result<Catalog> {
        outline.databases.retain(|name, _| self.scope.reaches_database(name));
        if outline.databases.is_empty() {
            return Ok(outline);
        }
        let folders = self.repo.tree_items(self.repo.find(tree, DATABASES)?)?;
        for (name, database) in &mut outline.databases {
            if !database.tables.is_empty() {
                Arc::make_mut(&mut database.tables)
                    .retain(|table, _| self.scope.reaches_table(&TableId::new(name, table)));
                continue;
            }
            let Some((_, folder)) = folders.get(file_name::stem(database.name_in_snapshots(name)).as_bytes())
            else {
                continue;
            };
            let listing = self.listing(name, *folder)?;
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

    fn listing(&mut self, database: &Name, tree: ObjectId) -> Result<Arc<Listing>> {
        if let Some((.., listing)) = self.last.get(database).filter(|(last, ..)| *last == tree) {
            return Ok(listing.clone());
        }
        let (last, folder) = (self.last.remove(database), self.repo.tree(Some(tree))?);
        let table_in = |file: TreeItem<'_>| -> Result<_> {
            if self.files.as_ref().is_some_and(|files| !files.contains(&file.name.to_ascii_lowercase())) {
                return Ok(None);
            }
            let stem = str::from_utf8(file.name).ok().and_then(|name| name.strip_suffix(EXTENSION));
            let name =
                stem.map(|stem| file_name::name_of(stem).map_or_else(|| self.name_inside(file.id), Ok));
            let is_wanted = |name: &Name| self.scope.reaches_table(&TableId::new(database, name));
            Ok(name
                .transpose()?
                .filter(|name| self.scope.is_everything() || is_wanted(name))
                .map(|name| (name, file.id)))
        };
        let listing = match last {
            Some((_, earlier, mut listing)) => {
                let mut arrived = Vec::new();
                for (old, new) in earlier.differences(&folder)?.map(EitherOrBoth::left_and_right) {
                    if let Some((name, _)) = old.map_or(Ok(None), table_in)? {
                        Arc::make_mut(&mut listing).remove(&name);
                    }
                    arrived.extend(new.map_or(Ok(None), table_in)?);
                }
                if !arrived.is_empty() {
                    Arc::make_mut(&mut listing).extend(arrived);
                }
                listing
            }
            None => Arc::new(folder.items()?.filter_map(|file| table_in(file).transpose()).try_collect()?),
        };
        self.last.insert(database.clone(), (tree, folder, listing.clone()));
        Ok(listing)
    }

    fn name_inside(&self, content: ObjectId) -> Result<Name> {
        let named: Result<Named, _> = serde_json::from_slice(&self.repo.blob(content)?);
        named
            .map(|named| Name::lower(&named.name))
            .map_err(|_| Error::new(format!("the stored table {content} has no name")))
    }
}

/// Builds snapshot trees. It reuses a database's folder if its tables are the same as last time.
#[derive(Default)]
pub struct TreeWriter {
    last: HashMap<Name, (Arc<Listing>, ObjectId)>,
}

impl TreeWriter {
    /// Files that someone added to `previous` are kept.
    pub fn write(
        &mut self,
        repo: &Repo,
        batch: &mut Batch<'_>,
        catalog: &Catalog,
        manifest: &Manifest,
        previous: Option<ObjectId>,
    ) -> Result<ObjectId> {
        let mut top = repo.tree_items(previous)?;
        let databases = top.remove(DATABASES.as_bytes()).filter(|(mode, _)| mode.is_tree());
        let (mut earlier, mut folders) = (repo.tree_items(databases.map(|(_, id)| id))?, Vec::new());
        for (name, database) in catalog.databases.iter().filter(|(_, database)| !database.tables.is_empty()) {
            let stem = file_name::stem(name);
            let old = earlier.remove(stem.as_bytes()).filter(|(mode, _)| mode.is_tree()).map(|(_, id)| id);
            let is_reusable = |(listing, folder): &&(Arc<Listing>, ObjectId)| {
                Arc::ptr_eq(listing, &database.tables) && old == Some(*folder)
            };
            let folder = match self.last.get(name).filter(is_reusable) {
                Some((_, folder)) => *folder,
                None => {
                    let mut files = other_files(repo, old)?;
                    let tables = database.tables.iter();
                    files.extend(
                        tables.map(|(table, id)| tree_entry(table_file(table), EntryKind::Blob, *id)),
                    );
                    batch.tree(files)?
                }
            };
            self.last.insert(name.clone(), (database.tables.clone(), folder));
            folders.push(tree_entry(stem, EntryKind::Tree, folder));
        }
        for (name, (mode, id)) in earlier {
            if !mode.is_tree() {
                folders.push(tree_entry(name, mode, id));
            } else if let Some(files) = Some(other_files(repo, Some(id))?).filter(|files| !files.is_empty()) {
                folders.push(tree_entry(name, mode, batch.tree(files)?));
            }
        }
        top.insert(manifest::FILE.into(), (EntryKind::Blob.into(), batch.blob(manifest.to_bytes()?)?));
        if !folders.is_empty() {
            top.insert(DATABASES.into(), (EntryKind::Tree.into(), batch.tree(folders)?));
        }
        batch.tree(top.into_iter().map(|(name, (mode, id))| tree_entry(name, mode, id)).collect())
    }
}

/// What a database's folder holds besides tables.
fn other_files(repo: &Repo, folder: Option<ObjectId>) -> Result<Vec<gix::objs::tree::Entry>> {
    let folder = repo.tree(folder)?;
    let others = folder.items()?.filter(|item| !item.name.ends_with(EXTENSION.as_bytes()));
    Ok(others.map(|item| tree_entry(item.name, item.mode, item.id)).collect())
}

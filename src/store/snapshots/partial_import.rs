//! A small import's observation, repeated in the last line of its commit message.
//!
//! A manifest lists every table that was imported by itself, so reading the manifests of many such imports costs
//! the square of their number. The line spares that. It is only a shortcut: it counts while the commit has the
//! tree and the parent that it names, and without it the manifest says the same.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::manifest::Manifest;
use crate::core::base::name::{Name, ObjectId};
use crate::core::catalog::{Catalog, Listing, Stamp};
use crate::store::git::Commit;

const TRAILER: &str = "Purport-Observed: ";
/// An import of more tables gets no line, and neither does one whose manifest lists no more than these.
const FEW_TABLES: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct PartialImport {
    tree: ObjectId,
    parent: ObjectId,
    /// With only what this import observed.
    pub manifest: Manifest,
    tables: BTreeMap<Name, Listing>,
}

impl PartialImport {
    /// The line for a commit whose `manifest` describes `catalog`, if it is worth one.
    pub fn trailer(
        tree: ObjectId,
        parent: ObjectId,
        manifest: &Manifest,
        catalog: &Catalog,
    ) -> Option<String> {
        let listed = |catalog: &Catalog| catalog.databases.values().map(|it| it.seen.len()).sum::<usize>();
        let (stamp, mut observed) = manifest.observation(parent).filter(|_| listed(catalog) > FEW_TABLES)?;
        let is_partial = observed.databases.values().all(|it| it.whole.is_none() && it.held.is_none());
        if !is_partial
            || !observed.complete_imports.is_empty()
            || !observed.crawlers.is_empty()
            || listed(&observed) > FEW_TABLES
        {
            return None;
        }
        let mut tables = BTreeMap::<_, Listing>::new();
        for (name, database) in &mut observed.databases {
            for (table, seen) in &mut database.seen {
                seen.commit = None;
                let content = *catalog.databases.get(name)?.tables.get(table)?;
                tables.entry(name.clone()).or_default().insert(table.clone(), content);
            }
        }
        let manifest =
            Manifest::new(&observed, Some((stamp, &observed)), manifest.order, &manifest.retracted);
        Some(format!("{TRAILER}{}\n", serde_json::to_string(&Self { tree, parent, manifest, tables }).ok()?))
    }

    pub fn of(commit: &Commit) -> Option<Self> {
        let found: Self =
            serde_json::from_str(commit.message.lines().next_back()?.strip_prefix(TRAILER)?).ok()?;
        (!commit.is_cut && found.tree == commit.tree && commit.parents == [found.parent]).then_some(found)
    }

    /// Like `Manifest::observation`, with the tables.
    pub fn observation(mut self, commit: ObjectId) -> Option<(Stamp, Catalog)> {
        let (stamp, mut observed) = self.manifest.observation(commit)?;
        for (name, database) in &mut observed.databases {
            database.tables = Arc::new(self.tables.remove(name).unwrap_or_default());
        }
        Some((stamp, observed))
    }
}

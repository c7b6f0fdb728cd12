//! `manifest.json`: what a snapshot observed, and when each part of the catalog was last seen.
//!
//! The names of the fields here are the stored format. Renaming one would break existing repositories.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, ObjectId, Text};
use crate::core::base::time::Time;
use crate::core::catalog::crawler::Crawlers;
use crate::core::catalog::origin::Origin;
use crate::core::catalog::updates::Updates;
use crate::core::catalog::{Catalog, CompleteImport, Database, DoubtedLoss, Stamp};
use crate::core::model::source::Label;

pub const FILE: &str = "manifest.json";
pub const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u64,
    /// The highest `order` of any snapshot so far.
    pub order: i64,
    /// Null in a merge or a retraction.
    observation: Option<Observation>,
    databases: BTreeMap<Name, StoredDatabase>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    complete: Vec<StoredCompleteImport>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    crawlers: Vec<StoredCrawlers>,
    pub retracted: Vec<Retraction>,
    /// Of some of the tables that this snapshot observed.
    #[serde(default, skip_serializing_if = "Updates::is_empty")]
    pub updates: Updates,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Retraction {
    pub snapshot: ObjectId,
    pub reason: String,
    /// The snapshot's `at` and `order`, which outlast a rewrite of the branch. The first release stored none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<Observed>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Observed {
    pub at: Time,
    pub order: i64,
}

impl From<Stamp> for Observed {
    fn from(Stamp { at, order, .. }: Stamp) -> Self {
        Self { at, order }
    }
}

#[derive(Serialize, Deserialize)]
struct Observation {
    at: Time,
    order: i64,
    databases: BTreeMap<Name, Extent>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Extent {
    Whole,
    #[serde(untagged)]
    Tables(Vec<Name>),
}

#[derive(Serialize, Deserialize)]
struct StoredDatabase {
    catalog_id: Option<Text>,
    source: Option<Label>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    own_name: Option<Name>,
    whole: Option<StoredStamp>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    partial: Vec<StoredPartialImport>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    held: Option<StoredLoss>,
    /// Older snapshots have `no_views`, which says nothing of links and is passed over.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    no_views_or_links: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct StoredStamp {
    at: Time,
    order: i64,
    /// Left out for the commit that holds this manifest, which cannot know its own id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    snapshot: Option<ObjectId>,
}

#[derive(Serialize, Deserialize)]
struct StoredPartialImport {
    seen: StoredStamp,
    tables: Vec<Name>,
}

#[derive(Serialize, Deserialize)]
struct StoredLoss {
    seen: StoredStamp,
    tables: BTreeSet<Name>,
    of: usize,
}

#[derive(Serialize, Deserialize)]
struct StoredCompleteImport {
    seen: StoredStamp,
    source: Option<Label>,
    catalog_ids: BTreeSet<Text>,
    except: BTreeSet<Name>,
}

#[derive(Serialize, Deserialize)]
struct StoredCrawlers {
    seen: StoredStamp,
    source: Option<Label>,
    by_name: Arc<Crawlers>,
}

impl From<Stamp> for StoredStamp {
    fn from(Stamp { at, order, commit }: Stamp) -> Self {
        Self { at, order, snapshot: commit }
    }
}

impl StoredStamp {
    fn observed(self) -> Observed {
        Observed { at: self.at, order: self.order }
    }

    fn stamp(self, commit: ObjectId) -> Stamp {
        Stamp { at: self.at, order: self.order, commit: Some(self.snapshot.unwrap_or(commit)) }
    }
}

impl StoredDatabase {
    fn new(database: &Database) -> Self {
        let mut partial: BTreeMap<Stamp, Vec<Name>> = BTreeMap::new();
        database
            .seen
            .iter()
            .for_each(|(table, stamp)| partial.entry(*stamp).or_default().push(table.clone()));
        Self {
            catalog_id: database.origin.catalog_id.clone(),
            source: database.origin.source.clone(),
            own_name: database.origin.own_name.clone(),
            whole: database.whole.map(StoredStamp::from),
            no_views_or_links: database.has_no_views,
            partial: partial
                .into_iter()
                .map(|(stamp, tables)| StoredPartialImport { seen: stamp.into(), tables })
                .collect(),
            held: database.held.clone().map(|DoubtedLoss { stamp, tables, of }| StoredLoss {
                seen: stamp.into(),
                tables,
                of,
            }),
        }
    }

    fn database(&self, commit: ObjectId) -> Database {
        let seen = self
            .partial
            .iter()
            .flat_map(|it| it.tables.iter().map(|table| (table.clone(), it.seen.stamp(commit))));
        Database {
            origin: Origin {
                catalog_id: self.catalog_id.clone(),
                source: self.source.clone(),
                own_name: self.own_name.clone(),
            },
            whole: self.whole.map(|when| when.stamp(commit)),
            seen: seen.collect(),
            held: self.held.as_ref().map(|held| DoubtedLoss {
                stamp: held.seen.stamp(commit),
                tables: held.tables.clone(),
                of: held.of,
            }),
            tables: Default::default(),
            has_no_views: self.no_views_or_links,
            other_names: None,
        }
    }
}

pub enum Unreadable {
    NotOurs,
    Newer(u64),
}

impl Manifest {
    pub fn new(
        catalog: &Catalog,
        observation: Option<(Stamp, &Catalog)>,
        order: i64,
        retracted: &[Retraction],
    ) -> Self {
        let extent = |database: &Database| match database.whole {
            Some(_) => Extent::Whole,
            None => Extent::Tables(database.seen.keys().cloned().collect()),
        };
        let complete = catalog.complete_imports.iter().cloned().map(
            |CompleteImport { stamp, source, catalog_ids, except }| StoredCompleteImport {
                seen: stamp.into(),
                source,
                catalog_ids,
                except,
            },
        );
        Self {
            format: FORMAT,
            order,
            observation: observation.map(|(Stamp { at, order, .. }, observed)| Observation {
                at,
                order,
                databases: observed
                    .databases
                    .iter()
                    .map(|(name, database)| (name.clone(), extent(database)))
                    .collect(),
            }),
            databases: catalog
                .databases
                .iter()
                .map(|(name, database)| (name.clone(), StoredDatabase::new(database)))
                .collect(),
            complete: complete.collect(),
            crawlers: Vec::from_iter(catalog.crawlers.iter().map(|(source, (stamp, list))| StoredCrawlers {
                seen: (*stamp).into(),
                source: source.clone(),
                by_name: list.clone(),
            })),
            retracted: retracted.to_vec(),
            updates: Updates::new(),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }
        if let Ok(manifest @ Self { format: FORMAT, .. }) = serde_json::from_slice(bytes) {
            return Ok(manifest);
        }
        // Other tools have files called `manifest.json` too, so one that does not parse is not ours.
        match serde_json::from_slice(bytes) {
            Ok(Version { format }) if format > FORMAT => Err(Unreadable::Newer(format)),
            _ => Err(Unreadable::NotOurs),
        }
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = serde_json::to_vec_pretty(self)
            .map_err(|error| Error::new(format!("could not write {FILE}: {error}")))?;
        bytes.push(b'\n');
        Ok(bytes)
    }

    /// The catalog that `commit` holds, without its tables: `TableLister::fill` adds them.
    pub fn catalog(&self, commit: ObjectId) -> Catalog {
        let complete_import = |entry: &StoredCompleteImport| CompleteImport {
            stamp: entry.seen.stamp(commit),
            source: entry.source.clone(),
            catalog_ids: entry.catalog_ids.clone(),
            except: entry.except.clone(),
        };
        Catalog {
            databases: self
                .databases
                .iter()
                .map(|(name, entry)| (name.clone(), entry.database(commit)))
                .collect(),
            complete_imports: self.complete.iter().map(complete_import).collect(),
            crawlers: self
                .crawlers
                .iter()
                .map(|it| (it.source.clone(), (it.seen.stamp(commit), it.by_name.clone())))
                .collect(),
        }
    }

    /// The other snapshots that this manifest's catalog rests on.
    pub fn named_snapshots(&self) -> BTreeSet<(Observed, ObjectId)> {
        let of_databases = self.databases.values().flat_map(|database| {
            let partial = database.partial.iter().map(|import| import.seen);
            partial.chain(database.whole).chain(database.held.as_ref().map(|held| held.seen))
        });
        let stamps = of_databases.chain(self.complete.iter().map(|import| import.seen));
        let stamps = stamps.chain(self.crawlers.iter().map(|list| list.seen));
        stamps.filter_map(|stamp| Some((stamp.observed(), stamp.snapshot?))).collect()
    }

    /// The snapshot that wrote this manifest. `None` in a merge or a retraction.
    pub fn observed(&self) -> Option<Observed> {
        self.observation.as_ref().map(|it| Observed { at: it.at, order: it.order })
    }

    /// The partial imports that have since replaced tables of the databases that `snapshot` saw whole.
    pub fn laid_over(&self, snapshot: Observed) -> impl Iterator<Item = Observed> {
        let databases =
            self.databases.values().filter(move |it| it.whole.map(StoredStamp::observed) == Some(snapshot));
        databases.flat_map(|database| database.partial.iter().map(|import| import.seen.observed()))
    }

    /// The part of the catalog that still comes from an earlier `snapshot`, as if `commit` had observed it.
    pub fn remains_of(&self, snapshot: Observed, commit: ObjectId) -> (Stamp, Catalog) {
        let stamp = Stamp { at: snapshot.at, order: snapshot.order, commit: Some(commit) };
        let mut remains = self.part_from(snapshot, commit);
        for import in &mut remains.complete_imports {
            // What it saw of the databases that were imported again is lost. They were not empty for that.
            let replaced = remains.databases.iter().filter(|(_, database)| database.whole.is_none());
            import.except.extend(replaced.map(|(name, _)| name.clone()));
        }
        remains.databases.retain(|_, database| database.newest().is_some());
        (stamp, remains)
    }

    /// Every database, with only what comes from `snapshot`, which is credited to `commit`.
    fn part_from(&self, snapshot: Observed, commit: ObjectId) -> Catalog {
        let keep = |stamp: &mut Stamp| {
            stamp.commit = Some(commit);
            Observed::from(*stamp) == snapshot
        };
        let mut part = self.catalog(commit);
        part.complete_imports.retain_mut(|import| keep(&mut import.stamp));
        part.crawlers.retain(|_, (stamp, _)| keep(stamp));
        for database in part.databases.values_mut() {
            database.whole.take_if(|whole| !keep(whole));
            database.seen.retain(|_, seen| keep(seen));
            database.held.take_if(|held| !keep(&mut held.stamp));
        }
        part
    }

    /// What `commit` itself observed, without its tables: `TableLister::fill` adds them.
    pub fn observation(&self, commit: ObjectId) -> Option<(Stamp, Catalog)> {
        let Observation { at, order, databases } = self.observation.as_ref()?;
        let stamp = Stamp { at: *at, order: *order, commit: Some(commit) };
        let mut observed = self.part_from(stamp.into(), commit);
        observed.databases.retain(|name, _| databases.contains_key(name));
        Some((stamp, observed))
    }
}

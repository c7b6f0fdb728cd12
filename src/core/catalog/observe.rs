//! Turns what an export showed into an observation, without taking "not looked at" for "gone".

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::crawler::SeenCrawlers;
use super::updates::{TableUpdate, Updates};
use super::{Catalog, CompleteImport, Database, DoubtedLoss, Listing, Origin, Stamp, Time};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, ObjectId, TableId};
use crate::core::base::selector::Selector;
use crate::core::model::policy::Policy;
use crate::core::model::source::Label;
use crate::core::schema::series::is_dbt_leftover;
use crate::core::schema::table::TableSource;

/// A database may lose this many tables, or half of them, without being doubted.
const TOLERATED_LOSSES: usize = 5;

/// What an export shows of one database.
#[derive(Debug, Clone, Default)]
pub struct SeenDatabase {
    pub whole: bool,
    pub origin: Origin,
    pub tables: Listing,
    /// Of the tables whose export says when they were written.
    pub updates: BTreeMap<Name, TableUpdate>,
    pub may_have_views: bool,
}

pub type Sightings = BTreeMap<Name, SeenDatabase>;

/// What one snapshot will observe.
#[derive(Debug, Default)]
pub struct Export {
    /// Set only for a table's past version, which carries its own time.
    pub at: Option<Time>,
    /// Under Glue's names.
    pub by_source: BTreeMap<Option<Label>, Sightings>,
    /// It is all of each of its sources.
    pub is_complete: bool,
    /// The labels that come from a folder's path, and that `sources` does not have.
    pub unlisted: BTreeSet<Label>,
    /// The databases that exist and were not exported, so that a complete export does not take them for empty.
    pub skipped: Vec<(Label, Name)>,
    pub crawlers: CrawlersBySource,
}

pub type CrawlersBySource = BTreeMap<Option<Label>, SeenCrawlers>;

/// The sources that an export shows all of, each with the databases that it skipped, by their names in snapshots.
pub type CompleteSources = BTreeMap<Option<Label>, BTreeSet<Name>>;

pub struct Observer<'a> {
    pub policy: &'a Policy,
    pub tables: &'a dyn TableSource,
    /// The model's name for a database, by which `exclude` and `allow_removals` select it.
    pub in_model: &'a (dyn Fn(&Name, &Origin) -> Option<Name> + Sync),
    pub complete: CompleteSources,
    pub crawlers: CrawlersBySource,
    /// Databases whose losses are real, however many.
    pub allow_removals: &'a [Selector],
}

impl Observer<'_> {
    /// `then` is the catalog at the time of the export, and `now` the newest one.
    pub fn observe(
        &self,
        sightings: &Sightings,
        stamp: Stamp,
        then: &Catalog,
        now: &Catalog,
    ) -> Result<Catalog> {
        let mut databases = BTreeMap::new();
        let mut strangers = Vec::new();
        for (name, sighting) in sightings {
            let origin = &sighting.origin;
            let known = now.databases.get(name).map(|database| database.origin.clone()).unwrap_or_default();
            strangers.extend(stranger(&origin.name_in_glue(name), &known, origin));
            databases.insert(name.clone(), self.database(name, sighting, origin.or(&known), stamp, then)?);
        }
        Error::all(strangers)?;
        let mut complete_imports = Vec::new();
        for (source, skipped) in &self.complete {
            // A label says by itself which databases are the source's.
            let unlabelled =
                sightings.values().map(|it| &it.origin).filter(|it| source.is_none() && it.source.is_none());
            let catalog_ids = unlabelled.filter_map(|origin| origin.catalog_id.clone()).collect();
            let mut import =
                CompleteImport { stamp, source: source.clone(), catalog_ids, except: BTreeSet::new() };
            for (name, known) in &then.databases {
                if import.speaks_for(&known.origin)
                    && !databases.contains_key(name)
                    && !skipped.contains(name)
                {
                    let empty = SeenDatabase { whole: true, ..SeenDatabase::default() };
                    databases.insert(
                        name.clone(),
                        self.database(name, &empty, known.origin.clone(), stamp, then)?,
                    );
                }
            }
            let partial = databases
                .iter()
                .filter(|(_, it)| it.whole.is_none() && (source.is_none() || it.origin.source == *source));
            import.except = partial.map(|(name, _)| name.clone()).chain(skipped.iter().cloned()).collect();
            complete_imports.push(import);
        }
        let mut crawlers = BTreeMap::new();
        for (source, seen) in &self.crawlers {
            let earlier = then.crawlers.get(source).filter(|_| !seen.whole);
            let mut list = earlier.map(|(_, list)| (**list).clone()).unwrap_or_default();
            list.extend(seen.crawlers.clone());
            crawlers.insert(source.clone(), (stamp, Arc::new(list)));
        }
        Ok(Catalog { databases, complete_imports, crawlers })
    }

    fn database(
        &self,
        name: &Name,
        sighting: &SeenDatabase,
        origin: Origin,
        stamp: Stamp,
        then: &Catalog,
    ) -> Result<Database> {
        let is_guarded =
            |name: &Name| !self.allow_removals.iter().any(|selector| selector.governs_database(name));
        let held = match then.databases.get(name).zip((self.in_model)(name, &origin).filter(is_guarded)) {
            Some((before, in_model)) => self.mass_loss(&in_model, &before.tables, sighting, stamp)?,
            None => None,
        };
        let mut tables = sighting.tables.clone();
        if let Some(held) = &held {
            tables.retain(|table, _| !held.tables.contains(table));
        }
        let whole = (sighting.whole && held.is_none()).then_some(stamp);
        let seen = tables.keys().filter(|_| whole.is_none()).map(|table| (table.clone(), stamp)).collect();
        Ok(Database {
            other_names: None,
            origin,
            whole,
            seen,
            held,
            tables: Arc::new(tables),
            has_no_views: !sighting.may_have_views,
        })
    }

    /// A lost permission or a filtered export looks like a mass deletion, and is far more common.
    fn mass_loss(
        &self,
        name: &Name,
        before: &Listing,
        sighting: &SeenDatabase,
        stamp: Stamp,
    ) -> Result<Option<DoubtedLoss>> {
        let id = |table: &Name| TableId::new(name, table);
        let counted: Vec<_> = before
            .iter()
            .filter(|(table, _)| !self.policy.excludes(&id(table)) && !is_dbt_leftover(table))
            .collect();
        let is_too_many = |losses: usize| losses > TOLERATED_LOSSES && losses * 2 > counted.len();
        let differing: Vec<_> =
            counted.iter().filter(|(table, old)| sighting.tables.get(*table) != Some(*old)).collect();
        if !is_too_many(differing.len()) {
            return Ok(None);
        }
        let has_columns = |table: &Name, content: &ObjectId| -> Result<bool> {
            Ok(!self
                .tables
                .read(&id(table), *content, &self.policy.parameters)?
                .dataset
                .elements()
                .is_empty())
        };
        let lost = differing.par_iter().map(|(table, old)| {
            let is_lost = match sighting.tables.get(*table) {
                Some(new) => !has_columns(table, new)? && has_columns(table, old)?,
                None => sighting.whole,
            };
            Ok(is_lost.then(|| (*table).clone()))
        });
        let tables: BTreeSet<_> = lost.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        Ok(is_too_many(tables.len()).then_some(DoubtedLoss { stamp, tables, of: counted.len() }))
    }
}

/// Mixing two accounts' databases of one name would show as drift everywhere.
fn stranger(database: &Name, known: &Origin, new: &Origin) -> Option<Error> {
    let (what, known, new) = known.conflict_with(new)?;
    let cause = format!("database {database} is recorded with {what} {known}, and this has {what} {new}");
    Some(Error::new(cause).next("give each account and region its own --source and list them under `sources`, record it under another name with --database NAME, or keep another environment apart with --catalog-branch NAME"))
}

/// A snapshot keeps the updates of this many of the tables that it changed.
const MOST_CHANGED: usize = 500;

/// It also keeps those of this many other tables in each database.
const MOST_OTHERS: usize = 3;

/// Those that are most likely to give an old export away. Crawlers update every table every night, so keeping
/// them all would make each snapshot as large as the lake.
pub fn updates_to_keep(sightings: &Sightings, before: &Catalog) -> Updates {
    let (mut changed, mut kept) = (Vec::new(), Vec::new());
    for (name, seen) in sightings {
        let mut others = Vec::new();
        for (table, update) in &seen.updates {
            match before.content(&TableId::new(name, table)) {
                Some(old) if seen.tables.get(table) != Some(&old) => changed.push((name, table, update)),
                _ => others.push((name, table, update)),
            }
        }
        // An old export lacks a table that is new, so one that was updated after its creation tells more.
        let rank =
            |(.., update): &(_, _, &TableUpdate)| Reverse((update.created != Some(update.at), update.at));
        kept.extend(others.into_iter().k_smallest_by_key(MOST_OTHERS, rank));
    }
    kept.extend(changed.into_iter().k_smallest_by_key(MOST_CHANGED, |(.., update)| Reverse(update.at)));
    let mut updates = Updates::new();
    for (database, table, update) in kept {
        updates.entry(database.clone()).or_default().insert(table.clone(), *update);
    }
    updates
}

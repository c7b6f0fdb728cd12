//! What is known of the catalog: per table, the newest observation.
//!
//! An observation is itself a small catalog, and `Catalog::absorb` keeps whichever side saw a table
//! last. The order of absorbing makes no difference, which is what lets snapshots arrive late.

pub mod crawler;
pub mod diff;
pub mod freshness;
pub mod lookup;
pub mod observe;
pub mod origin;
pub mod updates;
pub mod version;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::crawler::{Crawler, Crawlers};
use self::origin::{Origin, OtherNames};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, ObjectId, TableId, Text};
use crate::core::base::time::Time;
use crate::core::model::source::Label;
use crate::core::schema::table::{ParameterLists, Table, TableSource};

/// When something was observed, and by which snapshot. Later stamps win.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    pub at: Time,
    /// Rises with every import, and so decides between two observations of one time.
    pub order: i64,
    /// None until the snapshot is committed.
    pub commit: Option<ObjectId>,
}

/// The id of each table's stored content, by table name.
pub type Listing = BTreeMap<Name, ObjectId>;

/// Tables that an export lacked, or showed without columns. So many were lost at once that the export
/// is doubted, and their earlier state is kept.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DoubtedLoss {
    pub stamp: Stamp,
    pub tables: BTreeSet<Name>,
    /// How many tables the database had.
    pub of: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Database {
    /// `None` if it is read under the name that snapshots have for it.
    pub other_names: Option<Arc<OtherNames>>,
    pub origin: Origin,
    pub whole: Option<Stamp>,
    /// Tables seen after the newest whole observation.
    pub seen: BTreeMap<Name, Stamp>,
    pub held: Option<DoubtedLoss>,
    pub tables: Arc<Listing>,
    /// None of `tables` is a view or a link, which spares reading them all to find out. False says nothing.
    pub has_no_views: bool,
}

impl Database {
    fn empty() -> Self {
        Self { has_no_views: true, ..Self::default() }
    }

    /// `name` is the one that it is read under.
    pub fn name_in_snapshots<'a>(&'a self, name: &'a Name) -> &'a Name {
        self.other_names.as_ref().map_or(name, |names| &names.in_snapshots)
    }

    /// The name that queries must use for it.
    pub fn name_in_glue(&self, name: &Name) -> Name {
        self.origin.name_in_glue(self.name_in_snapshots(name))
    }

    pub fn name_in_source<'a>(&'a self, name: &'a Name) -> &'a Name {
        self.other_names.as_ref().map_or(name, |names| &names.in_source)
    }

    /// When `table` was last seen, present or absent.
    pub fn last_seen(&self, table: &Name) -> Option<Stamp> {
        self.seen.get(table).copied().or(self.whole)
    }

    pub fn newest(&self) -> Option<Stamp> {
        self.seen.values().copied().chain(self.whole).chain(self.held.as_ref().map(|held| held.stamp)).max()
    }

    /// Whether `table` was lost in a doubted export, and no later import has seen it.
    pub fn is_held(&self, table: &Name) -> bool {
        self.held
            .as_ref()
            .is_some_and(|held| held.tables.contains(table) && self.last_seen(table) < Some(held.stamp))
    }

    pub fn held_tables(&self) -> impl Iterator<Item = &Name> {
        self.held.iter().flat_map(|held| &held.tables).filter(|table| self.is_held(table))
    }

    pub fn absorb(&mut self, mut other: Database) {
        if other.newest() > self.newest() || self.newest().is_none() {
            self.origin = other.origin.or(&self.origin);
            self.other_names = other.other_names.take().or(self.other_names.take());
        } else {
            self.origin = self.origin.or(&other.origin);
        }
        // The newer whole observation says which tables exist; single tables seen since then go on top.
        if other.whole > self.whole {
            other.origin = self.origin.clone();
            other.other_names = self.other_names.take();
            std::mem::swap(self, &mut other);
        }
        self.has_no_views &= other.has_no_views || other.seen.values().all(|seen| Some(*seen) < self.whole);
        for (table, stamp) in other.seen {
            if let Some(content) = other.tables.get(&table).filter(|_| Some(stamp) > self.last_seen(&table)) {
                Arc::make_mut(&mut self.tables).insert(table.clone(), *content);
                self.seen.insert(table, stamp);
            }
        }
        let held = [self.held.take(), other.held].into_iter().flatten().max_by_key(|held| held.stamp);
        self.held = held.filter(|held| Some(held.stamp) > self.whole);
    }
}

/// An import that claimed to hold every database of its source. One that it lacks counts as empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CompleteImport {
    pub stamp: Stamp,
    pub source: Option<Label>,
    pub catalog_ids: BTreeSet<Text>,
    /// Databases that it saw only in part, and therefore does not empty.
    pub except: BTreeSet<Name>,
}

impl CompleteImport {
    /// Whether this import covers databases of `origin`: it has the same `--source` label or, if neither
    /// has a label, the same account.
    pub fn speaks_for(&self, origin: &Origin) -> bool {
        let same_account = || {
            self.catalog_ids.is_empty()
                || origin.catalog_id.as_ref().is_none_or(|id| self.catalog_ids.contains(id))
        };
        self.source == origin.source && (self.source.is_some() || same_account())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Catalog {
    pub databases: BTreeMap<Name, Database>,
    /// The newest of each source, and older ones that cover a database which the newer saw only in part.
    pub complete_imports: Vec<CompleteImport>,
    /// The newest list of each source.
    pub crawlers: BTreeMap<Option<Label>, (Stamp, Arc<Crawlers>)>,
}

/// What the catalog knows of one table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Presence {
    Present(ObjectId),
    /// Not in a database that was observed whole.
    Absent,
    Unseen,
}

impl Presence {
    /// Returns `None` for a table that is absent or unseen.
    pub fn read(
        self,
        id: &TableId,
        tables: &dyn TableSource,
        lists: &ParameterLists,
    ) -> Result<Option<Arc<Table>>> {
        match self {
            Self::Present(content) => tables.read(id, content, lists).map(Some),
            Self::Absent | Self::Unseen => Ok(None),
        }
    }
}

impl Catalog {
    pub fn presence(&self, id: &TableId) -> Presence {
        match self.databases.get(&id.database) {
            Some(database) => match database.tables.get(&id.table) {
                Some(content) => Presence::Present(*content),
                None if database.whole.is_some() => Presence::Absent,
                None => Presence::Unseen,
            },
            None => Presence::Unseen,
        }
    }

    pub fn content(&self, id: &TableId) -> Option<ObjectId> {
        self.databases.get(&id.database)?.tables.get(&id.table).copied()
    }

    pub fn last_seen(&self, id: &TableId) -> Option<Stamp> {
        self.databases.get(&id.database)?.last_seen(&id.table)
    }

    pub fn tables(&self) -> impl Iterator<Item = (TableId, ObjectId)> {
        self.databases.iter().flat_map(|(name, database)| {
            database
                .tables
                .iter()
                .map(|(table, content)| (TableId { database: name.clone(), table: table.clone() }, *content))
        })
    }

    pub fn newest(&self) -> Option<Stamp> {
        let complete_imports = self.complete_imports.iter().map(|import| import.stamp);
        let crawlers = self.crawlers.values().map(|(stamp, _)| *stamp);
        self.databases.values().filter_map(Database::newest).chain(complete_imports).chain(crawlers).max()
    }

    pub fn require_source(&self, label: &Label) -> Result<()> {
        if self.databases.values().any(|it| it.origin.source.as_ref() == Some(label)) {
            return Ok(());
        }
        Err(Error::new(format!("no snapshot is of the source {label}"))
            .next("give the label as `import` had it"))
    }

    /// The crawler of that name in the database's source, and the label that it was recorded under. One that came
    /// without a label counts for any source whose own list is older.
    pub fn crawler(&self, database: &Name, name: &str) -> Option<(Option<&Label>, &Crawler)> {
        let own = self.crawlers.get_key_value(&self.databases.get(database)?.origin.source);
        let unlabelled = self.crawlers.get_key_value(&None).filter(|(_, (_, list))| list.contains_key(name));
        let (label, (_, list)) = own.into_iter().chain(unlabelled).max_by_key(|(_, (stamp, _))| *stamp)?;
        Some((label.as_ref(), list.get(name)?))
    }

    /// Puts in a table as it is planned to be, or takes it out. No time of observation moves.
    pub fn plan_table(&mut self, id: &TableId, content: Option<ObjectId>, may_be_view: bool) {
        let newest = self.newest();
        let database = self.databases.entry(id.database.clone()).or_insert_with(Database::empty);
        database.has_no_views &= !may_be_view;
        let Some(content) = content else {
            Arc::make_mut(&mut database.tables).remove(&id.table);
            return;
        };
        Arc::make_mut(&mut database.tables).insert(id.table.clone(), content);
        if database.last_seen(&id.table).is_none() {
            database.seen.extend(newest.map(|stamp| (id.table.clone(), stamp)));
        }
    }

    pub fn absorb(&mut self, other: Catalog) {
        for (name, database) in other.databases {
            self.databases.entry(name).or_insert_with(Database::empty).absorb(database);
        }
        for (source, list) in other.crawlers {
            if self.crawlers.get(&source).is_none_or(|(known, _)| *known < list.0) {
                self.crawlers.insert(source, list);
            }
        }
        self.complete_imports.extend(other.complete_imports);
        self.complete_imports
            .sort_by(|a, b| (&a.source, &a.catalog_ids, b.stamp).cmp(&(&b.source, &b.catalog_ids, a.stamp)));
        self.drop_superseded_imports();
        // Without this, a backfilled export would bring a database back that is long gone.
        for import in &self.complete_imports {
            for (name, database) in &mut self.databases {
                let outdated = database.whole < Some(import.stamp) && !import.except.contains(name);
                if outdated && import.speaks_for(&database.origin) {
                    database.absorb(Database { whole: Some(import.stamp), ..Database::empty() });
                }
            }
        }
    }

    /// Keeps an older complete import only if it covers a database that every newer one of its source
    /// lists in `except`. The imports must be sorted by source, newest first.
    fn drop_superseded_imports(&mut self) {
        let mut uncovered_by_source = BTreeMap::new();
        self.complete_imports.retain(|import| {
            let source = (import.source.clone(), import.catalog_ids.clone());
            let Some(uncovered) = uncovered_by_source.get_mut(&source) else {
                uncovered_by_source.insert(source, import.except.clone());
                return true;
            };
            let covers_more = !uncovered.is_subset(&import.except);
            uncovered.retain(|database| import.except.contains(database));
            covers_more
        });
    }

    /// Sets `commit` on every stamp that has none yet.
    pub fn committed_as(&mut self, commit: ObjectId) {
        let databases = self.databases.values_mut().flat_map(|database| {
            let held = database.held.iter_mut().map(|held| &mut held.stamp);
            database.whole.iter_mut().chain(database.seen.values_mut()).chain(held)
        });
        let complete_imports = self.complete_imports.iter_mut().map(|import| &mut import.stamp);
        for stamp in
            databases.chain(complete_imports).chain(self.crawlers.values_mut().map(|(stamp, _)| stamp))
        {
            stamp.commit.get_or_insert(commit);
        }
    }

    /// The tables whose content differs in `after`, found without reading any.
    pub fn changed_tables(&self, after: &Catalog) -> Vec<TableId> {
        let none = Arc::default();
        let names: BTreeSet<_> = self.databases.keys().chain(after.databases.keys()).collect();
        let mut changed = Vec::new();
        for name in names {
            let [old, new] =
                [self, after].map(|side| side.databases.get(name).map_or(&none, |found| &found.tables));
            if Arc::ptr_eq(old, new) {
                continue;
            }
            for pair in itertools::merge_join_by(old.iter(), new.iter(), |a, b| a.0.cmp(b.0)) {
                if pair.as_ref().both().is_none_or(|(old, new)| old.1 != new.1) {
                    changed.push(TableId { database: name.clone(), table: pair.into_left().0.clone() });
                }
            }
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use super::Presence::{Absent, Present, Unseen};
    use super::*;
    use crate::core::testing::*;
    use proptest::prelude::*;

    fn presences(exports: impl IntoIterator<Item = Catalog>) -> [Presence; 2] {
        let catalog = absorbed(exports);
        ["db.a", "db.b"].map(|id| catalog.presence(&table_id(id)))
    }

    /// Makes `export` a complete import, as `Observer` records one.
    fn complete(day: u32, export: Catalog) -> Catalog {
        let partial = export.databases.iter().filter(|(_, database)| database.whole.is_none());
        let except = partial.map(|(name, _)| name.clone()).collect();
        let import = CompleteImport { stamp: stamp(day), source: None, catalog_ids: BTreeSet::new(), except };
        Catalog { complete_imports: vec![import], ..export }
    }

    #[test]
    fn the_newest_observation_wins_even_if_it_is_absorbed_first() {
        assert_eq!(presences([whole_export(2, "a"), whole_export(1, "a b")]), [Present(content(2)), Absent]);
        assert_eq!(
            presences([partial_export(2, "a"), whole_export(1, "a b")]),
            [Present(content(2)), Present(content(1))]
        );
    }

    #[test]
    fn a_partial_export_removes_nothing() {
        assert_eq!(
            presences([whole_export(1, "a b"), partial_export(2, "a")]),
            [Present(content(2)), Present(content(1))]
        );
        assert_eq!(presences([partial_export(2, "a")]), [Present(content(2)), Unseen]);
    }

    #[test]
    fn an_older_partial_export_does_not_bring_a_table_back() {
        assert_eq!(presences([whole_export(2, "a"), partial_export(1, "b")]), [Present(content(2)), Absent]);
    }

    #[test]
    fn the_later_import_wins_between_two_observations_of_one_time() {
        let mut later = whole_export(2, "a");
        later.databases.values_mut().for_each(|it| it.whole = Some(Stamp { at: time(1), ..stamp(2) }));
        assert_eq!(presences([whole_export(1, "a b"), later]), [Present(content(2)), Absent]);
    }

    #[test]
    fn a_complete_import_empties_the_databases_that_it_does_not_name() {
        assert_eq!(presences([complete(2, Catalog::default()), whole_export(1, "a b")]), [Absent, Absent]);
    }

    #[test]
    fn a_complete_import_leaves_another_sources_databases_alone() {
        let mut other = whole_export(1, "a b");
        other.databases.values_mut().for_each(|it| it.origin.source = Some(Label("other".into())));
        assert_eq!(presences([other, complete(2, Catalog::default())]), [Present(content(1)); 2]);
    }

    #[test]
    fn a_backfilled_table_stays_gone_when_the_newest_complete_import_saw_its_database_in_part() {
        let exports =
            [complete(2, Catalog::default()), complete(3, partial_export(3, "a")), whole_export(1, "a b")];
        assert_eq!(presences(exports), [Present(content(3)), Absent]);
    }

    #[test]
    fn only_the_newest_complete_import_is_kept_if_it_covers_all_that_older_ones_did() {
        let catalog = absorbed([1, 3, 2].map(|day| complete(day, whole_export(day, "a"))));
        assert_eq!(Vec::from_iter(catalog.complete_imports.iter().map(|it| it.stamp)), [stamp(3)]);
    }

    /// One export a day, of every kind.
    fn any_exports() -> impl Strategy<Value = Vec<Catalog>> {
        let export = (0..4u8, prop::sample::subsequence(vec!["a", "b", "c"], 0..=3), any::<bool>());
        prop::collection::vec(export, 1..7).prop_map(|exports| {
            let build = |((kind, tables, is_complete), day): ((u8, Vec<&str>, bool), u32)| {
                let tables = tables.join(" ");
                let export = match kind {
                    0 => whole_export(day, &tables),
                    1 => partial_export(day, &tables),
                    2 => doubted_export(day, &tables),
                    _ => Catalog::default(),
                };
                if is_complete { complete(day, export) } else { export }
            };
            exports.into_iter().zip(1..).map(build).collect()
        })
    }

    proptest! {
        #![proptest_config(crate::core::seeded(512))]

        #[test]
        fn the_order_of_absorbing_makes_no_difference(
            (exports, shuffled) in any_exports().prop_flat_map(|it| (Just(it.clone()), Just(it).prop_shuffle()))
        ) {
            prop_assert_eq!(absorbed(exports), absorbed(shuffled));
        }

        #[test]
        fn absorbing_an_export_again_changes_nothing(exports in any_exports()) {
            prop_assert_eq!(absorbed([exports.clone(), exports.clone()].concat()), absorbed(exports));
        }
    }
}

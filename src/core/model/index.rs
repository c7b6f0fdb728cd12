//! What is known of every type without reading it: its file, its references, its earlier names and its dates.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::core::base::name::{Name, ObjectId, TableId};
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::base::time::Date;
use crate::core::schema::dataset::Dataset;

/// A field of a governed table, with what a finding says about it when a join to it breaks.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JoinEnd {
    pub subject: Subject,
    pub hive_type: Option<String>,
    pub owner: Option<Owner>,
}

impl JoinEnd {
    /// `dataset` is the type that holds `subject`, if there is one.
    pub fn new(subject: Subject, dataset: Option<&Dataset>) -> Self {
        let hive_type = dataset.and_then(|dataset| dataset.type_at(&subject)).map(|found| found.to_string());
        let owner = dataset.and_then(|dataset| dataset.owner_of(&subject)).cloned();
        Self { subject, hive_type, owner }
    }
}

/// One `references` claim.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reference {
    pub from: JoinEnd,
    pub target: Subject,
}

/// What the index holds of one type.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Outline {
    pub id: TableId,
    references: Vec<Reference>,
    /// The tables that its `derived_from` name. A name that is no table stands as the type's own.
    sources: BTreeSet<TableId>,
    former_ids: Vec<TableId>,
    planned: Vec<Date>,
    owners: Owners,
}

/// Those that a type names.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Owners {
    pub of_table: Option<Owner>,
    pub of_fields: Box<[Owner]>,
}

impl Outline {
    pub fn of(dataset: &Dataset) -> Self {
        let reference = |(field, target): (Subject, &Subject)| Reference {
            from: JoinEnd::new(field, Some(dataset)),
            target: target.clone(),
        };
        let fields = dataset.meanings().filter(|(subject, _)| subject.column().is_some());
        let field_owners = fields.filter_map(|(_, claims)| claims.owner.clone());
        Self {
            id: dataset.id.clone(),
            references: dataset.references().map(reference).collect(),
            sources: dataset
                .derivations()
                .map(|(_, it)| it.table().unwrap_or_else(|| dataset.id.clone()))
                .collect(),
            former_ids: dataset.former_ids().collect(),
            planned: dataset.planned_dates().collect(),
            owners: Owners {
                of_table: dataset.meaning.owner.clone(),
                of_fields: field_owners.unique().collect(),
            },
        }
    }

    /// For a file of which nothing else can be read.
    pub fn of_id(id: TableId) -> Self {
        Self { id, ..Self::default() }
    }
}

/// Where a type is.
#[derive(Debug, Clone, PartialEq)]
pub struct TypeFile {
    pub path: Arc<str>,
    /// Git's id for its contents. `None` for a type that was edited in memory.
    pub content: Option<ObjectId>,
}

#[derive(Debug, Clone, Default)]
pub struct TypeIndex {
    files: BTreeMap<TableId, (TypeFile, Owners)>,
    /// By the table that is referred to, then by the type that refers to it.
    incoming: HashMap<TableId, BTreeMap<TableId, Vec<Reference>>>,
    /// The tables that each type refers to, so that its references can be taken out again.
    outgoing: HashMap<TableId, BTreeSet<TableId>>,
    /// What each type is `derived_from`, and the reverse.
    sources: HashMap<TableId, BTreeSet<TableId>>,
    derived: HashMap<TableId, BTreeSet<TableId>>,
    former_ids: HashMap<TableId, Vec<TableId>>,
    /// These dates change an audit by merely passing.
    planned: HashMap<TableId, Vec<Date>>,
    /// Also those that are no longer named, since history asks about them.
    owners: BTreeSet<Owner>,
}

impl TypeIndex {
    pub fn insert(&mut self, outline: Outline, file: TypeFile) {
        let Outline { id, references, sources, former_ids, planned, owners } = outline;
        self.owners.extend(owners.of_table.iter().chain(&owners.of_fields).cloned());
        if self.files.insert(id.clone(), (file, owners)).is_some() {
            self.forget(&id);
        }
        references.into_iter().for_each(|reference| self.insert_reference(reference));
        for source in &sources {
            self.derived.entry(source.clone()).or_default().insert(id.clone());
        }
        self.sources.extend((!sources.is_empty()).then(|| (id.clone(), sources)));
        self.former_ids.extend((!former_ids.is_empty()).then(|| (id.clone(), former_ids)));
        self.planned.extend((!planned.is_empty()).then_some((id, planned)));
    }

    pub fn insert_reference(&mut self, reference: Reference) {
        let Some((id, target)) = reference.from.subject.table().zip(reference.target.table()) else { return };
        self.outgoing.entry(id.clone()).or_default().insert(target.clone());
        self.incoming.entry(target).or_default().entry(id).or_default().push(reference);
    }

    pub fn remove(&mut self, id: &TableId) {
        self.forget(id);
        self.files.remove(id);
    }

    fn forget(&mut self, id: &TableId) {
        self.former_ids.remove(id);
        self.planned.remove(id);
        for source in self.sources.remove(id).into_iter().flatten() {
            self.derived.entry(source).or_default().remove(id);
        }
        for target in self.outgoing.remove(id).into_iter().flatten() {
            let Some(referrers) = self.incoming.get_mut(&target) else { continue };
            referrers.remove(id);
            if referrers.is_empty() {
                self.incoming.remove(&target);
            }
        }
    }

    pub fn is_derived(&self, id: &TableId) -> bool {
        self.sources.contains_key(id)
    }

    /// The types that have `derived_from`.
    pub fn derived(&self) -> impl Iterator<Item = &TableId> {
        self.sources.keys()
    }

    /// The types whose `derived_from` names the table or a field of it.
    pub fn derived_from(&self, id: &TableId) -> impl Iterator<Item = &TableId> + use<'_> {
        self.derived.get(id).into_iter().flatten()
    }

    pub fn has(&self, id: &TableId) -> bool {
        self.files.contains_key(id)
    }

    pub fn file(&self, id: &TableId) -> Option<&str> {
        self.get(id).map(|file| &*file.path)
    }

    pub fn get(&self, id: &TableId) -> Option<&TypeFile> {
        self.files.get(id).map(|(file, _)| file)
    }

    pub fn owners_in(&self, id: &TableId) -> Option<&Owners> {
        self.files.get(id).map(|(_, owners)| owners)
    }

    pub fn files(&self) -> impl Iterator<Item = (&TableId, &TypeFile)> {
        self.files.iter().map(|(id, (file, _))| (id, file))
    }

    pub fn former_ids(&self, id: &TableId) -> &[TableId] {
        self.former_ids.get(id).map_or(&[], Vec::as_slice)
    }

    /// The new id of each table that a type names in its `formerly`.
    pub fn successors(&self) -> HashMap<TableId, &TableId> {
        self.former_ids
            .iter()
            .flat_map(|(id, formers)| formers.iter().map(move |it| (it.clone(), id)))
            .collect()
    }

    pub fn planned(&self) -> impl Iterator<Item = (&TableId, Date)> {
        self.planned.iter().flat_map(|(id, dates)| dates.iter().map(move |date| (id, *date)))
    }

    pub fn has_planned(&self, id: &TableId) -> bool {
        self.planned.contains_key(id)
    }

    /// For an owner that only the policy names.
    pub fn note_owners(&mut self, owners: impl Iterator<Item = Owner>) {
        self.owners.extend(owners);
    }

    pub fn owners(&self) -> &BTreeSet<Owner> {
        &self.owners
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = &TableId> {
        self.files.keys()
    }

    pub fn ids_in<'a>(&'a self, database: &'a Name) -> impl Iterator<Item = &'a TableId> {
        let first = TableId { database: database.clone(), table: Name::default() };
        self.files.range(first..).map(|(id, _)| id).take_while(move |id| id.database == *database)
    }

    /// The databases that have a type, found without visiting each type.
    pub fn databases(&self) -> impl Iterator<Item = &Name> {
        let first_of_next = |id: &&TableId| {
            let database = Name::new(&format!("{}\0", id.database.as_str()));
            self.files.range(TableId { database, table: Name::default() }..).next().map(|(id, _)| id)
        };
        std::iter::successors(self.files.keys().next(), first_of_next).map(|id| &id.database)
    }

    /// The tables that some type refers to.
    pub fn targets(&self) -> impl Iterator<Item = &TableId> {
        self.incoming.keys()
    }

    /// The tables that the type `id` refers to.
    pub fn targets_of(&self, id: &TableId) -> impl Iterator<Item = &TableId> + use<'_> {
        self.outgoing.get(id).into_iter().flatten()
    }

    /// The types that refer to the table `id`.
    pub fn referrers(&self, id: &TableId) -> impl Iterator<Item = &TableId> + use<'_> {
        self.incoming.get(id).into_iter().flat_map(BTreeMap::keys)
    }

    /// The references to `subject` or to something inside it.
    pub fn references_into(&self, subject: &Subject) -> Vec<&Reference> {
        let by_referrer = subject.table().and_then(|id| self.incoming.get(&id));
        let all = by_referrer.into_iter().flat_map(BTreeMap::values).flatten();
        all.filter(|reference| reference.target.is_within(subject)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::testing::{dataset, subject, table_id};

    /// Adds the type `id`, whose column `fk` refers to `target`.
    fn insert(index: &mut TypeIndex, id: &str, target: &str) {
        let referring =
            dataset("fk int").named(id).claiming("fk", |it| it.references = Some(subject(target)));
        index.insert(Outline::of(&referring), TypeFile { path: format!("{id}.yaml").into(), content: None });
    }

    fn texts(items: impl Iterator<Item = impl ToString>) -> Vec<String> {
        items.map(|item| item.to_string()).collect()
    }

    #[test]
    fn databases_with_a_common_prefix_stay_apart() {
        let mut index = TypeIndex::default();
        for id in ["db2.c", "db.b", "DB.a", "db_x.d"] {
            insert(&mut index, id, "other.t.id");
        }
        assert_eq!(Vec::from_iter(index.databases().cloned()), ["db", "db2", "db_x"].map(Name::new));
        assert_eq!(Vec::from_iter(index.ids_in(&Name::new("db")).cloned()), ["db.a", "db.b"].map(table_id));
    }

    #[test]
    fn references_are_found_by_their_target_or_anything_around_it() {
        let mut index = TypeIndex::default();
        insert(&mut index, "db.a", "db.t.geo.id");
        insert(&mut index, "db.b", "db.t.id");
        let sources =
            |target| texts(index.references_into(&subject(target)).iter().map(|it| &it.from.subject));
        assert_eq!(sources("db.t"), ["db.a.fk", "db.b.fk"]);
        assert_eq!(sources("db.t.geo"), ["db.a.fk"]);
        assert_eq!(sources("db.t.other"), [""; 0]);
    }

    #[test]
    fn inserting_a_type_again_replaces_its_references() {
        let mut index = TypeIndex::default();
        insert(&mut index, "db.a", "db.old.id");
        insert(&mut index, "db.a", "db.new.id");
        assert_eq!(texts(index.targets()), ["db.new"]);
    }

    #[test]
    fn removing_a_type_drops_its_references_and_keeps_those_to_it() {
        let mut index = TypeIndex::default();
        insert(&mut index, "db.a", "db.b.fk");
        insert(&mut index, "db.b", "db.a.fk");
        index.remove(&table_id("db.a"));
        assert_eq!(["db.a", "db.b"].map(|id| index.file(&table_id(id))), [None, Some("db.b.yaml")]);
        assert_eq!(texts(index.targets()), ["db.a"]);
        assert_eq!(texts(index.referrers(&table_id("db.a"))), ["db.b"]);
    }
}

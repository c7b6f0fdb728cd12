//! A table as the catalog showed it: its shape, and the facts that no type file carries.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use super::attribute::Attribute;
use super::column_access::ColumnAccess;
use super::dataset::{Dataset, Element};
use super::hive::HiveType;
use super::read_settings::ReadSettings;
use crate::core::base::error::{Error, Result};
use crate::core::base::keyed::{HasKey, Keyed};
use crate::core::base::name::{Name, ObjectId, TableId, Text};
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::schema::view_query::ViewQuery;

/// The `deprecated` that a type gets when it accepts a crawler's mark.
pub const CRAWLER_DEPRECATION: &str = "a crawler found its data gone";

#[derive(Debug, Clone, Default)]
pub struct Table {
    pub dataset: Dataset,
    pub facts: TableFacts,
    types: OnceLock<Vec<Option<HiveType>>>,
}

impl Table {
    /// Whether it gives out the rows of other tables.
    pub fn is_view_or_link(&self) -> bool {
        self.facts.view.is_some() || self.dataset.target.is_some()
    }

    pub fn into_parts(self) -> (Dataset, TableFacts) {
        (self.dataset, self.facts)
    }

    /// The columns and struct members whose name occurs twice.
    pub fn duplicates(&self) -> Vec<Subject> {
        let mut found: Vec<_> =
            self.facts.duplicates.iter().map(|name| self.dataset.field_subject(name, &[])).collect();
        for (column, hive_type) in self.columns() {
            let paths = hive_type.map(HiveType::duplicate_members).unwrap_or_default();
            found.extend(paths.iter().map(|path| self.dataset.field_subject(&column.name, path)));
        }
        found
    }

    /// A table that is built anew, as dbt does, gets a new location, and hands out the same field ids again.
    pub fn shares_ids_with(&self, other: &Self) -> bool {
        let locations = self.dataset.location.as_ref().zip(other.dataset.location.as_ref());
        locations.is_none_or(|(own, other)| Attribute::Location.same_text(own, other))
    }

    /// The Iceberg columns that have taken each other's names: each old name, in the old order, with the new one.
    pub fn swapped_since(&self, earlier: &Self) -> Vec<(Name, Name)> {
        let current = self.facts.current_names();
        let renamed = |old: &Element| {
            let new = self.dataset.element(current.get(earlier.facts.id_of(&old.name)?)?)?;
            (new.name != old.name && new.parsed_type() == old.parsed_type())
                .then(|| (old.name.clone(), new.name.clone()))
        };
        let pairs = Vec::from_iter(earlier.dataset.elements().iter().filter_map(renamed));
        let (old, new): (BTreeSet<_>, BTreeSet<_>) = pairs.iter().map(|(old, new)| (old, new)).unzip();
        if old == new && self.shares_ids_with(earlier) { pairs } else { Vec::new() }
    }

    /// The table with its `swapped_names` swapped back.
    pub fn before_swap(&self) -> Self {
        let (mut dataset, mut facts) = (self.dataset.clone(), self.facts.clone());
        let old_names: HashMap<_, _> = facts.swapped_names.drain(..).map(|(old, new)| (new, old)).collect();
        for element in dataset.elements.iter_mut().flatten() {
            element.name = old_names.get(&element.name).unwrap_or(&element.name).clone();
        }
        Self::new(dataset, facts)
    }

    pub fn new(dataset: Dataset, facts: TableFacts) -> Self {
        Self { dataset, facts, types: OnceLock::new() }
    }

    /// Each element with its type, which is parsed once however many rules ask.
    pub fn columns(&self) -> impl Iterator<Item = (&Element, Option<&HiveType>)> {
        let elements = self.dataset.elements();
        let types = self.types.get_or_init(|| elements.iter().map(Element::parsed_type).collect());
        elements.iter().zip(types.iter().map(Option::as_ref))
    }
}

#[derive(Debug, Clone, Default)]
pub struct TableFacts {
    /// Why the columns cannot be known.
    pub unknown_schema: Option<&'static str>,
    /// The export left members out, so what is absent is unknown rather than gone.
    pub sparse: bool,
    pub deprecated_by_crawler: bool,
    pub crawler: Option<Text>,
    /// Glue only shows it, and another catalog keeps it.
    pub is_federated: bool,
    /// Spark or Avro keeps its schema among its parameters, and goes by that.
    pub has_own_schema: bool,
    /// The serde and the classification are placeholders, so `dataset` leaves them out.
    pub has_placeholder_serde: bool,
    /// The location may be missing although the table has one.
    pub location_is_optional: bool,
    /// The import found an Iceberg table without `metadata_location`. False says nothing, since older
    /// imports did not record it.
    pub lacks_metadata_location: bool,
    /// The columns for which the table's format says whether they are required.
    pub required: Keyed<(Name, bool)>,
    /// The table as Glue's `Columns` describe it, where an Avro schema or a view's definition
    /// overrides them and says something else.
    pub by_listed_columns: Option<Arc<Table>>,
    /// The fields of its Avro schema that `Columns` leaves out.
    pub unlisted_avro_fields: Vec<Name>,
    /// This is such a `by_listed_columns` reading.
    pub is_overridden: bool,
    pub access: ColumnAccess,
    /// For a view.
    pub view: Option<Box<ViewQuery>>,
    /// The names that occur twice among columns and partition keys.
    pub duplicates: Vec<Name>,
    /// Iceberg's ids, of present columns and of dropped or renamed ones.
    pub field_ids: Keyed<FieldId>,
    /// The columns that have swapped names since its type was written, as `swapped_since` gives them.
    pub swapped_names: Vec<(Name, Name)>,
    /// It is a link to a table of its own account.
    pub links_within_account: bool,
    /// The keys of the serde's settings that stand only among the table's parameters.
    pub settings_among_parameters: Vec<Text>,
    /// Those of them that its type was written without, and that `dataset` therefore leaves out.
    pub unpinned_settings: ReadSettings,
    /// For a table of an environment.
    pub production_uses: Option<Box<ProductionUses>>,
}

/// What a table of an environment names that is production's, going by the environment's map.
#[derive(Debug, Clone, Default)]
pub struct ProductionUses {
    pub locations: Vec<Text>,
    /// Those that a view reads, or that a link points into.
    pub databases: BTreeSet<Name>,
    /// Its location, if the map says nothing of it. It is production's if the table's type has it.
    pub unmapped_location: Option<Text>,
}

/// The team's patterns for table parameters. One `*` may stand in each.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ParameterLists {
    /// They count as read settings.
    pub read: Vec<Text>,
    /// They change routinely, and are left out of snapshots.
    pub volatile: Vec<Text>,
}

#[derive(Debug, Clone)]
pub struct FieldId {
    pub name: Name,
    pub id: Text,
    pub current: bool,
}

impl HasKey for FieldId {
    type Key = Name;
    fn key(&self) -> &Name {
        &self.name
    }
}

impl HasKey for (Name, bool) {
    type Key = Name;
    fn key(&self) -> &Name {
        &self.0
    }
}

impl TableFacts {
    pub fn is_required(&self, column: &Name) -> Option<bool> {
        self.required.by_key(column).map(|(_, required)| *required)
    }

    /// The id that a column of this name has or had.
    pub fn id_of(&self, name: &Name) -> Option<&Text> {
        let named = || self.field_ids.run(name, |own| own == name);
        named().find(|field| field.current).or_else(|| named().next()).map(|field| &field.id)
    }

    /// The present column that has each id.
    pub fn current_names(&self) -> HashMap<&Text, &Name> {
        self.field_ids
            .iter()
            .rev()
            .filter(|field| field.current)
            .map(|field| (&field.id, &field.name))
            .collect()
    }
}

/// Reads tables on demand, so that a large catalog is never in memory at once.
pub trait TableSource: Sync {
    fn read(&self, id: &TableId, content: ObjectId, lists: &ParameterLists) -> Result<Arc<Table>>;

    /// Like `read`, and quick to return `None` for what is neither a view nor a link.
    fn read_view(
        &self,
        id: &TableId,
        content: ObjectId,
        lists: &ParameterLists,
    ) -> Result<Option<Arc<Table>>> {
        Ok(Some(self.read(id, content, lists)?).filter(|table| table.is_view_or_link()))
    }

    /// When the snapshots up to `time` last showed the table change, come or go. `None` if none showed it.
    fn last_change(&self, _: &TableId, _time: Time) -> Result<Option<Time>> {
        Ok(None)
    }
}

/// The tables of a catalog that is empty.
pub struct NoTables;

impl TableSource for NoTables {
    fn read(&self, id: &TableId, _: ObjectId, _: &ParameterLists) -> Result<Arc<Table>> {
        Err(Error::new(format!("there is no catalog to read {id} from")))
    }
}

//! Builders that keep unit tests short. The table is `db.t` unless a test names another, and days are
//! days of March 2026.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::schema::column_access::ColumnAccess;
use crate::core::base::name::{Name, ObjectId, TableId};
use crate::core::base::subject::Subject;
use crate::core::base::time::{Date, Time, start_of_day};
use crate::core::catalog::{Catalog, Database, DoubtedLoss, Listing, Stamp};
use crate::core::model::{Model, Type};
use crate::core::schema::dataset::{Claims, Dataset, Element, InnerField, Meaning};
use crate::core::schema::format::TableFormat;
use crate::core::schema::table::{FieldId, Table, TableFacts};

pub const TODAY: u32 = 10;

pub fn date(day: u32) -> Date {
    Date::from_ymd_opt(2026, 3, day).unwrap()
}

pub fn time(day: u32) -> Time {
    start_of_day(date(day))
}

pub fn subject(text: &str) -> Subject {
    text.parse().unwrap()
}

pub fn table_id(text: &str) -> TableId {
    subject(text).table().unwrap()
}

/// The names in `text`, which are separated by spaces.
pub fn names<T: FromIterator<Name>>(text: &str) -> T {
    text.split_whitespace().map(Name::new).collect()
}

/// `columns` reads like `"id int, geo struct<lat:double,lon:double>"`. A type may be left out.
pub fn dataset(columns: &str) -> Dataset {
    let element = |column: &str| {
        let (name, hive_type) = column.split_once(' ').map_or((column, None), |(a, b)| (a, Some(b)));
        Element { name: Name::new(name), hive_type: hive_type.map(Into::into), ..Element::default() }
    };
    let elements = columns.split(", ").filter(|column| !column.is_empty()).map(element).collect();
    Dataset { id: table_id("db.t"), elements: Some(elements), ..Dataset::default() }
}

pub fn table(columns: &str) -> Table {
    dataset(columns).observed()
}

/// A table whose columns the catalog does not give.
pub fn table_without_schema() -> Table {
    let unknown = dataset("").with(|it| it.elements = None).observed();
    unknown.with_facts(|it| it.unknown_schema = Some("it is a link"))
}

/// An Iceberg table whose columns have the field `ids`. `former` are names that Glue still lists.
pub fn iceberg_table(columns: &str, ids: &[u32], former: &[(&str, u32)]) -> Table {
    let dataset = dataset(columns).with(|it| it.table_format = Some(TableFormat::Iceberg));
    let field =
        |name: &str, id: u32, current| FieldId { name: Name::new(name), id: id.to_string().into(), current };
    let current =
        dataset.elements().iter().zip(ids).map(|(column, id)| field(column.name.as_str(), *id, true));
    let field_ids = current.chain(former.iter().map(|(name, id)| field(name, *id, false))).collect();
    dataset.observed().with_facts(|it| it.field_ids = field_ids)
}

impl Dataset {
    pub fn with(mut self, edit: impl FnOnce(&mut Self)) -> Self {
        edit(&mut self);
        self
    }

    pub fn named(self, id: &str) -> Self {
        self.with(|it| it.id = table_id(id))
    }

    pub fn classified(self, classification: &str) -> Self {
        self.with(|it| it.classification = Some(classification.into()))
    }

    pub fn partitioned_by(self, keys: &str) -> Self {
        self.with(|it| it.partition_keys = Some(names(keys)))
    }

    pub fn with_setting(self, key: &str, value: &str) -> Self {
        self.with(|it| it.read_settings = Some([(key.into(), value.into())].into_iter().collect()))
    }

    /// Edits the claims of `field`, such as `geo.lat`, and lists it if it is an inner field.
    pub fn claiming(mut self, field: &str, edit: impl FnOnce(&mut Claims)) -> Self {
        let field = subject(&format!("{}.{field}", self.id));
        let element = self.element_mut(field.column().unwrap()).unwrap();
        if element.meaning_at(field.inner()).is_none() {
            element.fields.push(InnerField { path: field.inner().to_vec(), meaning: Meaning::default() });
        }
        edit(element.meanings_mut().find(|(path, _)| *path == field.inner()).unwrap().1);
        self
    }

    pub fn listing(self, inner_field: &str) -> Self {
        self.claiming(inner_field, |_| {})
    }

    /// The table that the catalog would show for this dataset.
    pub fn observed(self) -> Table {
        let facts = TableFacts { access: ColumnAccess::of(&self), ..TableFacts::default() };
        Table::new(self, facts)
    }
}

impl Table {
    pub fn with_facts(mut self, edit: impl FnOnce(&mut TableFacts)) -> Self {
        edit(&mut self.facts);
        self
    }
}

pub fn model(datasets: impl IntoIterator<Item = Dataset>) -> Model {
    let mut model = Model::default();
    for dataset in datasets {
        model.insert(Arc::new(Type { file: format!("{}.yaml", dataset.id), dataset }));
    }
    model
}

pub fn stamp(day: u32) -> Stamp {
    Stamp { at: time(day), order: day.into(), commit: None }
}

/// What every table holds in an export of `day`.
pub fn content(day: u32) -> ObjectId {
    ObjectId::new(&[u8::try_from(day).unwrap(); 20])
}

fn listing(day: u32, tables: &str) -> Arc<Listing> {
    Arc::new(tables.split_whitespace().map(|table| (Name::new(table), content(day))).collect())
}

fn catalog_of(database: Database) -> Catalog {
    Catalog { databases: [(Name::new("db"), database)].into(), ..Catalog::default() }
}

/// An export that shows all of `db`, which has the space-separated `tables`.
pub fn whole_export(day: u32, tables: &str) -> Catalog {
    catalog_of(Database { whole: Some(stamp(day)), tables: listing(day, tables), ..Database::default() })
}

/// An export that shows some `tables` of `db`, and says nothing of the others.
pub fn partial_export(day: u32, tables: &str) -> Catalog {
    let tables = listing(day, tables);
    let seen = tables.keys().map(|table| (table.clone(), stamp(day))).collect();
    catalog_of(Database { seen, tables, ..Database::default() })
}

/// An export of `db` that lacked all but one of its tables, so that the `lost` ones were kept.
pub fn doubted_export(day: u32, lost: &str) -> Catalog {
    let tables: BTreeSet<_> = names(lost);
    let held = DoubtedLoss { stamp: stamp(day), of: tables.len() + 1, tables };
    catalog_of(Database { held: Some(held), ..Database::default() })
}

pub fn absorbed(exports: impl IntoIterator<Item = Catalog>) -> Catalog {
    let mut catalog = Catalog::default();
    for export in exports {
        catalog.absorb(export);
    }
    catalog
}

//! Names, key by key, what differs between two stored tables and is not among their other changes.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::avro::AVRO_LITERAL;
use super::canonical::{LACKS_METADATA_LOCATION, clean};
use super::columns::{find_columns, is_current, partition_keys};
use super::json::Json;
use super::patterns::matches_any;
use super::settings::is_meaningful_when_empty;
use super::trino;
use crate::core::base::name::{Name, TableId};
use crate::core::base::secrets::MASK;
use crate::core::base::subject::Subject;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::diff::{Change, Difference, UncheckedValue};
use crate::core::schema::format::above_run_folder;
use crate::core::schema::sql_text::is_same_sql;
use crate::core::schema::table::{ParameterLists, TableFacts};
use crate::core::sql::Dialect;

/// Where a value stands in a table object. A column's own values are filed under its name.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone)]
struct Address {
    column: Option<Name>,
    path: Vec<String>,
}

/// A stored table as a flat list of values.
#[derive(Default)]
struct FlatTable {
    values: BTreeMap<Address, String>,
    columns: BTreeSet<Name>,
    has_storage: bool,
}

const SERDE_PARAMETERS: [&str; 3] = ["StorageDescriptor", "SerdeInfo", "Parameters"];
/// The values that only repeat the columns, or that the columns are read from.
const SCHEMA_KEYS: [&str; 7] = [
    "Columns",
    "PartitionKeys",
    "columns",
    "paths",
    AVRO_LITERAL,
    "spark.sql.sources.schema*",
    "current-schema",
];
/// What a writer sets along with the table's format.
const FORMAT_KEYS: [&str; 7] = [
    "table_type",
    "spark.sql.sources.provider",
    "classification",
    "SerializationLibrary",
    "InputFormat",
    "OutputFormat",
    "serialization.format",
];

const SQL_KEYS: [&str; 3] = ["originalSql", "ViewOriginalText", "ViewExpandedText"];

impl Address {
    fn holds_sql(&self) -> bool {
        self.path.last().is_some_and(|key| SQL_KEYS.contains(&key.as_str()))
    }
}

impl FlatTable {
    fn of(stored: &[u8], lists: &ParameterLists) -> Self {
        let mut flat = Self::default();
        let Some(mut table) = Json::parse_table(stored) else { return flat };
        clean(&mut table, &lists.volatile);
        let storage = table.get("StorageDescriptor");
        flat.has_storage = storage.is_object();
        let is_listed = find_columns(&table, partition_keys(&table), &mut TableFacts::default()).is_listed;

        for (key, value) in table.members() {
            match key.as_ref() {
                LACKS_METADATA_LOCATION | "Name" => {}
                "PartitionKeys" => flat.add_columns(&[key], value, is_listed),
                "StorageDescriptor" => {
                    for (inner, value) in value.members() {
                        match inner.as_ref() {
                            "Columns" => flat.add_columns(&[key, inner], value, is_listed),
                            _ => flat.add(None, &[key, inner], value),
                        }
                    }
                }
                _ => flat.add(None, &[key], value),
            }
        }
        flat
    }

    /// With `is_listed`, the names, types and comments are compared as the table's schema.
    fn add_columns(&mut self, path: &[&str], list: &Json<'_>, is_listed: bool) {
        let Some(columns) = list.items() else { return self.add(None, path, list) };
        let columns = columns.iter().filter(|column| is_current(column));
        if !is_listed {
            let spelled = |column: &Json<'_>| {
                ["Name", "Type", "Comment"].iter().filter_map(|key| column.get(key).text()).join(" ")
            };
            self.add(None, path, &Json::Text(columns.clone().map(spelled).join(", ").into()));
        }
        for column in columns {
            let Some(name) = column.get("Name").text().map(|name| Name::lower(&name)) else { continue };
            if self.columns.insert(name.clone()) {
                let others = column
                    .members()
                    .iter()
                    .filter(|(key, _)| !["Name", "Type", "Comment"].contains(&key.as_ref()));
                others.for_each(|(key, value)| self.add(Some(&name), &[key], value));
            }
        }
    }

    fn add(&mut self, column: Option<&Name>, path: &[&str], value: &Json<'_>) {
        if let (Some(&"ViewOriginalText"), Json::Text(text)) = (path.last(), value)
            && trino::is_encoded(text)
        {
            // Nobody can read base64, so only what it decodes to is ever shown.
            let decoded = trino::decoded(text).unwrap_or_default();
            return self.add(
                column,
                path,
                &Json::parse(&decoded)
                    .filter(Json::is_object)
                    .unwrap_or(Json::Text("(cannot be decoded)".into())),
            );
        }
        let text = match value {
            Json::Object(members) => {
                return members
                    .iter()
                    .for_each(|(key, value)| self.add(column, &[path, &[key]].concat(), value));
            }
            Json::List(items) if items.iter().all(|item| item.text().is_some()) => {
                items.iter().filter_map(Json::text).join(",").into()
            }
            Json::List(items) => {
                return items.iter().enumerate().for_each(|(index, item)| {
                    self.add(column, &[path, &[&index.to_string()]].concat(), item)
                });
            }
            _ => value.text().unwrap_or_default(),
        };
        let text = match above_run_folder(&text) {
            Some(parent) if matches!(path.last(), Some(&("Location" | "path"))) => {
                format!("{parent}/UUID").into()
            }
            _ => text,
        };
        if !text.is_empty() || path.last().is_some_and(|key| is_meaningful_when_empty(key)) {
            let address =
                Address { column: column.cloned(), path: path.iter().map(|key| (*key).to_owned()).collect() };
            self.values.insert(address, text.into_owned());
        }
    }
}

/// What the `changes` of one table have told already.
#[derive(Default)]
struct Told {
    /// Patterns for the last key of an address.
    keys: Vec<String>,
    /// The columns whose Iceberg id or `required` changed.
    columns: BTreeSet<Name>,
    is_converted: bool,
    is_retargeted: bool,
}

impl Told {
    fn by(changes: &[Change]) -> Self {
        let mut told = Self::default();
        for change in changes {
            let keys: &[&str] = match (&change.what, change.attribute()) {
                (Difference::FieldId { .. }, _) | (_, Some(Attribute::Required)) => {
                    told.columns.extend(change.subject.column().cloned());
                    &SCHEMA_KEYS
                }
                (
                    Difference::Set {
                        before: AttributeValue::Settings(before),
                        after: AttributeValue::Settings(after),
                        ..
                    },
                    _,
                ) => {
                    told.keys.extend(before.changes_to(after).iter().map(|change| change.key.to_owned()));
                    &["serialization.format"]
                }
                (_, Some(Attribute::Description)) if change.subject.column().is_none() => {
                    &["Description", "comment"]
                }
                (_, Some(Attribute::Kind)) => &["TableType"],
                (_, Some(Attribute::ViewSql)) => &SQL_KEYS,
                (_, Some(Attribute::Target)) => {
                    told.is_retargeted = true;
                    &[]
                }
                (_, Some(Attribute::Classification)) => &["classification"],
                (_, Some(Attribute::Serde)) => &["SerializationLibrary", "InputFormat", "OutputFormat"],
                (_, Some(Attribute::Location)) => &["Location", "path"],
                (_, Some(Attribute::TableFormat)) => {
                    told.is_converted = true;
                    &FORMAT_KEYS
                }
                (Difference::CrawlerMark(_), _) => &["DEPRECATED_BY_CRAWLER"],
                (Difference::HasMetadataLocation(_), _) => &[],
                _ => &SCHEMA_KEYS,
            };
            told.keys.extend(keys.iter().map(|key| (*key).to_owned()));
        }
        told.keys = told.keys.into_iter().unique().collect();
        told
    }

    fn covers(&self, Address { column, path }: &Address) -> bool {
        let key = path.last().map_or("", String::as_str);
        match column {
            Some(column) => {
                let is_iceberg_fact = key.starts_with("iceberg.field.") || key == "trino_not_null";
                is_iceberg_fact && (self.is_converted || self.columns.contains(column))
            }
            // A view's definition holds its columns as a list of objects.
            None if path.get(1).is_some_and(|key| key == "columns") && path[0] == "ViewOriginalText" => {
                matches_any(&self.keys, "columns")
            }
            None if path[0] == "TargetTable" => self.is_retargeted,
            None => matches_any(&self.keys, key),
        }
    }
}

/// `changes` are what the diff of the two tables found.
pub fn unchecked_changes(
    id: &TableId,
    [old, new]: [&[u8]; 2],
    changes: &[Change],
    lists: &ParameterLists,
) -> Vec<Change> {
    let (old, new, told) = (FlatTable::of(old, lists), FlatTable::of(new, lists), Told::by(changes));
    let mut found = Vec::new();
    for address in itertools::merge(old.values.keys(), new.values.keys()).dedup() {
        let (before, after) = (old.values.get(address), new.values.get(address));
        let is_unknown = match before.zip(after) {
            Some((before, after)) => {
                before == MASK
                    || after == MASK
                    || (address.holds_sql() && is_same_sql(before, after, Some(Dialect::Trino)))
            }
            // An export of names alone leaves members out, and a column that came or went is told by itself.
            None => {
                old.has_storage != new.has_storage
                    || address
                        .column
                        .as_ref()
                        .is_some_and(|name| !old.columns.contains(name) || !new.columns.contains(name))
            }
        };
        if before == after
            || is_unknown
            || told.covers(address)
            || repeats_table_parameter(address, &old, &new)
        {
            continue;
        }
        let subject = address
            .column
            .as_ref()
            .map_or_else(|| Subject::of_table(id), |name| Subject::of_field(id, name, &[]));
        let value = UncheckedValue {
            key: address.path.join("."),
            label: label(&address.path),
            before: before.cloned(),
            after: after.cloned(),
        };
        found.push(Change::unchecked(subject, value));
    }
    found
}

/// A crawler writes each of the table's parameters into the storage descriptor too.
fn repeats_table_parameter(address: &Address, old: &FlatTable, new: &FlatTable) -> bool {
    let [storage, parameters, _] = address.path.as_slice() else { return false };
    let twin = Address { column: None, path: address.path[1..].to_vec() };
    storage == "StorageDescriptor"
        && parameters == "Parameters"
        && [old, new].iter().all(|side| side.values.get(address) == side.values.get(&twin))
}

fn label(path: &[String]) -> String {
    match Vec::from_iter(path.iter().map(String::as_str)).as_slice() {
        ["Parameters", key] => format!("parameter `{key}`"),
        ["StorageDescriptor", "Parameters", key] => format!("storage parameter `{key}`"),
        [holder @ .., key] if holder == SERDE_PARAMETERS => format!("serde parameter `{key}`"),
        ["StorageDescriptor", rest @ ..] => format!("`{}`", rest.join(".")),
        all => format!("`{}`", all.join(".")),
    }
}

//! Makes changes to a table object, and leaves every other member as it is.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::canonical::{LACKS_METADATA_LOCATION, canonical};
use super::json::Json;
use super::settings::{INPUT_FORMAT, is_table_setting, standard_formats};
use super::trino;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::schema::edit::{ColumnEdit, TableEdit};
use crate::core::schema::table::ParameterLists;

const STORAGE: &str = "StorageDescriptor";
const COLUMNS: [&str; 2] = [STORAGE, "Columns"];
const KEYS: [&str; 1] = ["PartitionKeys"];
const SERDE: [&str; 3] = [STORAGE, "SerdeInfo", "SerializationLibrary"];

/// A snapshot's table in the form in which Glue gave it, as far as that is known.
pub fn from_stored(stored: &[u8]) -> Option<Value> {
    let mut table: Value = serde_json::from_slice(stored).ok().filter(Value::is_object)?;
    if table.get(LACKS_METADATA_LOCATION).is_none() {
        // Snapshots leave it out, and without it an Iceberg table would count as unreadable.
        *slot(&mut table, &["Parameters", "metadata_location"]) = json!("unknown");
    }
    Some(table)
}

/// The table as a snapshot would keep it. Returns `None` if it is no object.
pub fn to_stored(table: &Value, id: &TableId, volatile: &[Text]) -> Option<Vec<u8>> {
    let text = table.to_string();
    let Json::Object(members) = Json::parse(&text)? else { return None };
    let database = table["DatabaseName"].as_str().map_or_else(|| id.database.clone(), Name::lower);
    Some(canonical(members, &database, volatile))
}

/// The value at `path`. What leads there is made if it is missing.
pub(super) fn slot<'v>(value: &'v mut Value, path: &[&str]) -> &'v mut Value {
    path.iter().fold(value, |value, key| {
        if !value.is_object() {
            *value = json!({});
        }
        &mut value[*key]
    })
}

fn existing<'v>(value: &'v mut Value, path: &[&str]) -> Option<&'v mut Value> {
    path.iter().try_fold(value, |value, key| value.get_mut(*key)).filter(|value| !value.is_null())
}

fn set(table: &mut Value, path: &[&str], value: Option<Value>) {
    match (value, path.split_last()) {
        (Some(value), _) => *slot(table, path) = value,
        (None, Some((key, parent))) => {
            if let Some(members) = existing(table, parent).and_then(Value::as_object_mut) {
                members.shift_remove(*key);
            }
        }
        (None, None) => {}
    }
}

pub(super) fn name_of(column: &Value) -> Name {
    Name::new(column["Name"].as_str().unwrap_or_default())
}

/// Iceberg goes on listing the columns that were dropped or renamed.
fn is_former(column: &Value) -> bool {
    column["Parameters"]["iceberg.field.current"] == "false"
}

fn items<'v>(table: &'v mut Value, path: &[&str]) -> impl Iterator<Item = &'v mut Value> + use<'v> {
    let list = existing(table, path).and_then(Value::as_array_mut);
    list.into_iter().flatten().filter(|column| column.is_object() && !is_former(column))
}

pub fn apply_edits(table: &mut Value, edits: &[TableEdit], lists: &ParameterLists) {
    let mut comments = HashMap::new();
    for edit in edits {
        match edit {
            TableEdit::Columns(columns) => set_columns(table, columns),
            TableEdit::Rename { from, to } => {
                for column in items(table, &COLUMNS).filter(|column| name_of(column) == *from) {
                    column["Name"] = json!(to.as_str());
                }
            }
            TableEdit::Comment(Some(column), text) => {
                comments.insert(column, text);
            }
            TableEdit::Comment(None, text) => *slot(table, &["Description"]) = json!(text),
            TableEdit::Serde(serde) => set_serde(table, serde),
            TableEdit::Classification(text) => *slot(table, &["Parameters", "classification"]) = json!(text),
            TableEdit::Location(text) => *slot(table, &[STORAGE, "Location"]) = json!(text),
            TableEdit::Setting(key, value) => set_setting(table, key, value.as_deref(), lists),
            TableEdit::Query { sql, default_database } => set_query(table, sql, default_database),
        }
    }
    for path in [&COLUMNS[..], &KEYS] {
        for column in items(table, path) {
            if let Some(text) = comments.get(&name_of(column)) {
                column["Comment"] = json!(text);
            }
        }
    }
}

fn set_columns(table: &mut Value, wanted: &[ColumnEdit]) {
    let types: HashMap<_, _> = wanted.iter().map(|it| (&it.name, it.hive_type.as_ref())).collect();
    let retype = |column: &mut Value| {
        if let Some(Some(hive_type)) = types.get(&name_of(column)) {
            column["Type"] = json!(hive_type);
        }
    };
    let mut keys = HashSet::new();
    for key in items(table, &KEYS) {
        retype(key);
        keys.insert(name_of(key));
    }
    let list = slot(table, &COLUMNS);
    let old = if let Value::Array(old) = list.take() { old } else { Vec::new() };
    let (former, current): (Vec<_>, Vec<_>) = old.into_iter().filter(Value::is_object).partition(is_former);
    let mut current: HashMap<_, _> = current.into_iter().map(|column| (name_of(&column), column)).collect();
    let mut columns = Vec::new();
    for ColumnEdit { name, .. } in wanted.iter().filter(|it| !keys.contains(&it.name)) {
        let mut column = current.remove(name).unwrap_or_else(|| json!({"Name": name.as_str()}));
        retype(&mut column);
        columns.push(column);
    }
    columns.extend(former.into_iter().filter(|column| !types.contains_key(&name_of(column))));
    *list = columns.into();
}

fn formats_of_serde(table: &mut Value) -> [&'static str; 2] {
    standard_formats(existing(table, &SERDE).and_then(|it| it.as_str()).unwrap_or_default())
}

/// The formats that merely went with the old serde go with the new one.
fn set_serde(table: &mut Value, serde: &str) {
    let (old, new) = (formats_of_serde(table), standard_formats(serde));
    for (key, old, new) in itertools::izip!([INPUT_FORMAT, "OutputFormat"], old, new) {
        if let Some(class) = existing(table, &[STORAGE, key]).filter(|class| **class == old) {
            *class = json!(new);
        }
    }
    *slot(table, &SERDE) = json!(serde);
}

fn set_setting(table: &mut Value, key: &str, value: Option<&str>, lists: &ParameterLists) {
    let of_storage = match key {
        INPUT_FORMAT => {
            Some(value.unwrap_or(formats_of_serde(table)[0])).filter(|it| !it.is_empty()).map(Value::from)
        }
        "BucketColumns" => Some(value.into_iter().flat_map(|names| names.split(',')).collect()),
        "NumberOfBuckets" => Some(json!(value.and_then(|count| count.trim().parse().ok()).unwrap_or(-1))),
        _ => return set_parameter(table, key, value, lists),
    };
    set(table, &[STORAGE, key], of_storage);
}

/// A setting may stand among the serde's parameters, the table's, or both.
fn set_parameter(table: &mut Value, key: &str, value: Option<&str>, lists: &ParameterLists) {
    let of_serde = |key| [STORAGE, "SerdeInfo", "Parameters", key];
    let places: [&[&str]; 2] = [&of_serde(key), &["Parameters", key]];
    // Hive keeps a copy of the delimiter there, which would count as a setting once the two differ.
    let copy = of_serde("serialization.format");
    if key == "field.delim"
        && let Some(old) = existing(table, places[0]).cloned()
        && existing(table, &copy).is_some_and(|it| *it == old)
    {
        set(table, &copy, value.map(Value::from));
    }
    let mut taken = Vec::from_iter(places.into_iter().filter(|place| existing(table, place).is_some()));
    if taken.is_empty() {
        taken.push(places[usize::from(is_table_setting(key, lists))]);
    }
    for place in taken {
        set(table, place, value.map(Value::from));
    }
}

/// The result is only ever read by us, so the types keep Hive's spelling.
fn set_query(table: &mut Value, sql: &str, default_database: &Name) {
    let columns =
        Vec::from_iter(items(table, &COLUMNS).map(|it| json!({"name": it["Name"], "type": it["Type"]})));
    let definition = json!({"originalSql": sql, "catalog": "awsdatacatalog", "schema": default_database.as_str(), "columns": columns});
    table["ViewOriginalText"] = json!(trino::with_definition("/* Presto View:", &definition.to_string()));
    table["TableType"] = json!("VIRTUAL_VIEW");
    *slot(table, &["Parameters", "presto_view"]) = json!("true");
}

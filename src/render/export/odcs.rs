//! One data contract for each table, in the Open Data Contract Standard 3.2.

use serde_json::{Map, Value, json};

use super::common::{
    NO_TYPE, TARGET_IN_COLLECTION, TARGET_NOT_EXPORTED, field_remarks, heading, is_in_collection,
    not_carried, object_of, omission, prose, pruned, table_remarks, typed,
};
use crate::core::base::file_name::identifier;
use crate::core::base::name::TableId;
use crate::core::base::subject::Step;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Announcement;
use crate::core::schema::hive::{HiveType, Primitive};
use crate::core::view::export::{ExportFile, ExportFormat, ExportedTable, Omission};
use crate::core::view::field::{Field, Shape};

pub static ODCS: ExportFormat = ExportFormat {
    word: "odcs",
    never_carries: "what ODCS has no key for, such as location and formerly, stands only under `customProperties`",
    reads_catalog: false,
    names_catalogs: false,
    table: |exported, omissions| Vec::from_iter(contract(exported, omissions)),
    indexes: |_| Vec::new(),
};

/// The standard demands a version, and the model has none.
const NO_VERSION: &str = "0.0.0";

/// A reference cannot name a file with `%` in its name.
fn file(id: &TableId) -> String {
    format!("{}/{}.odcs.yaml", identifier(&id.database), identifier(&id.table))
}

fn custom(remarks: Map<String, Value>) -> Vec<Value> {
    remarks
        .into_iter()
        .map(|(key, value)| Value::from_iter([("property", key.into()), ("value", value)]))
        .collect()
}

/// Whether a text holds `${`, for which the standard has no escape.
fn has_variable(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains("${"),
        Value::Array(items) => items.iter().any(has_variable),
        Value::Object(members) => members.values().any(has_variable),
        _ => false,
    }
}

fn contract(table: &ExportedTable<'_>, omissions: &mut Vec<Omission>) -> Option<ExportFile> {
    let (dataset, id, claims) = (table.dataset, &table.dataset.id, &table.dataset.meaning);
    let properties: Vec<_> =
        table.view.columns.iter().map(|column| property(table, column, omissions)).collect();
    let mut placed = vec![Attribute::Kind, Attribute::Owner, Attribute::Tags];
    // A key can be marked only on columns that are listed.
    let partitions = table.view.columns.iter().filter(|column| column.partition_position.is_some()).count();
    let are_marked = dataset.partition_keys.as_ref().is_some_and(|keys| keys.len() == partitions);
    placed.extend(are_marked.then_some(Attribute::PartitionKeys));
    placed.extend((!table.view.key.is_empty()).then_some(Attribute::PrimaryKey));
    let object = object_of([
        ("id", json!(identifier(&id.table))),
        ("name", json!(id.table)),
        ("logicalType", json!("object")),
        ("physicalType", json!(dataset.kind.map(|kind| kind.to_string()))),
        ("description", json!(prose(claims, dataset.description.as_deref()))),
        ("deprecated", json!(claims.deprecated.as_ref().map(|_| true))),
        ("tags", json!(table.view.tags())),
        ("customProperties", custom(table_remarks(table, &placed)).into()),
        ("properties", properties.into()),
    ]);
    if has_variable(&object) {
        let why = "a text in it holds `${`, which ODCS tools may read as a variable";
        omissions.push(omission(&dataset.subject(), Attribute::Type, why));
    }
    let status = match table.view.announcement {
        None => "active",
        Some(Announcement::Planned(_)) => "proposed",
        Some(Announcement::Deprecated(_)) => "deprecated",
    };
    let contract = object_of([
        ("apiVersion", json!("v3.2.0")),
        ("kind", json!("DataContract")),
        ("id", json!(format!("{}.{}", identifier(&id.database), identifier(&id.table)))),
        ("name", json!(id.to_string())),
        ("version", json!(NO_VERSION)),
        ("status", json!(status)),
        ("domain", json!(id.database)),
        ("team", json!(table.view.owner().map(|owner| json!({"name": owner})))),
        ("servers", json!(server(table).map(|it| [it]))),
        ("schema", vec![object].into()),
        ("customProperties", custom(not_carried(omissions).into_iter().collect()).into()),
    ]);
    Some(ExportFile { path: file(id), text: heading(table, "#"), yaml: Some(contract) })
}

/// Where the table is, for an estate of several catalogs.
fn server(table: &ExportedTable<'_>) -> Option<Value> {
    let origin = table.origin_of(&table.dataset.id.database).filter(|it| it.source.is_some())?;
    Some(json!({
        "server": table.place().and(origin.source.as_ref())?,
        "type": "glue",
        "account": origin.account()?,
        "database": table.database_in_source(),
    }))
}

fn logical_type(primitive: Primitive) -> Option<&'static str> {
    Some(match primitive {
        Primitive::Integer { .. } => "integer",
        Primitive::Float | Primitive::Double | Primitive::Decimal { .. } => "number",
        Primitive::String | Primitive::Varchar(_) | Primitive::Char(_) | Primitive::Other("uuid") => "string",
        Primitive::Boolean => "boolean",
        Primitive::Date => "date",
        Primitive::Temporal("time", _) => "time",
        Primitive::Temporal(..) => "timestamp",
        Primitive::Binary | Primitive::Other(_) => return None,
    })
}

fn property(table: &ExportedTable<'_>, field: &Field<'_>, omissions: &mut Vec<Omission>) -> Value {
    let (logical_type, length) = match field.shape {
        Shape::Single(Primitive::Varchar(length) | Primitive::Char(length)) => (Some("string"), length),
        Shape::Single(primitive) => (logical_type(primitive), None),
        Shape::Array => (Some("array"), None),
        Shape::Map(_) => (Some("map"), None),
        Shape::Struct => (Some("object"), None),
        Shape::Unknown => (None, None),
    };
    omissions.extend(logical_type.is_none().then(|| omission(&field.subject, Attribute::HiveType, NO_TYPE)));
    let relationship = relationship(table, field, omissions);
    let mut placed = vec![Attribute::Sensitivity, Attribute::Tags, Attribute::Required];
    placed.extend(field.values.as_ref().map(|_| Attribute::AllowedValues));
    placed.extend(relationship.as_ref().map(|_| Attribute::References));
    let values = field.values.iter().flatten().map(|value| {
        // YAML 1.1 reads `1e-7` as text anyway, so such a number keeps its digits.
        let exact = typed(&field.shape, value).filter(|it| !it.is_f64() || !it.to_string().contains('e'));
        json!({"value": exact.unwrap_or_else(|| json!(value))})
    });
    let name = field.subject.last_name();
    let mut data = object_of([
        ("id", json!(name.map(identifier))),
        ("name", json!(name)),
        ("logicalType", json!(logical_type)),
        ("logicalTypeOptions", json!(length.map(|length| json!({"maxLength": length})))),
        ("physicalType", json!(field.hive_type)),
        ("description", json!(prose(field.claims, field.description))),
        ("required", json!(field.claims.required)),
        ("primaryKey", json!(field.key_position.map(|_| true))),
        ("primaryKeyPosition", json!(field.key_position)),
        ("unique", json!((field.key_position.is_some() && table.view.key.len() == 1).then_some(true))),
        ("partitioned", json!(field.partition_position.map(|_| true))),
        ("partitionKeyPosition", json!(field.partition_position)),
        ("classification", json!(field.sensitivity.map(|level| &level.value))),
        ("deprecated", json!(field.claims.deprecated.as_ref().map(|_| true))),
        ("tags", json!(field.tags())),
        ("enum", values.collect::<Vec<_>>().into()),
        ("relationships", Vec::from_iter(relationship).into()),
        ("customProperties", custom(field_remarks(field, &placed)).into()),
    ]);
    let mut inner = field.inner.iter().map(|inner| property(table, inner, omissions));
    match &field.shape {
        Shape::Struct => data["properties"] = inner.collect(),
        Shape::Array => data["items"] = inner.next().unwrap_or_default(),
        Shape::Map(keys) => data["map"] = json!({"key": map_key(keys.as_ref()), "value": inner.next()}),
        Shape::Single(_) | Shape::Unknown => {}
    }
    data
}

fn map_key(keys: Option<&HiveType>) -> Value {
    let logical_type = keys.and_then(HiveType::primitive).and_then(logical_type);
    pruned(json!({"logicalType": logical_type, "physicalType": keys.map(HiveType::to_string)}))
}

fn relationship(
    table: &ExportedTable<'_>,
    field: &Field<'_>,
    omissions: &mut Vec<Omission>,
) -> Option<Value> {
    let target = field.target.as_ref()?;
    if !target.is_selected || is_in_collection(target.subject) {
        let why = if target.is_selected { TARGET_IN_COLLECTION } else { TARGET_NOT_EXPORTED };
        omissions.push(omission(&field.subject, Attribute::References, why));
        return None;
    }
    let contract = if *target.table == table.dataset.id {
        String::new()
    } else {
        format!("../{}#/", file(target.table))
    };
    let names = target.subject.field().0.iter().filter_map(Step::name);
    let path: String = names.map(|name| format!("/properties/{}", identifier(name))).collect();
    Some(
        json!({"type": "foreignKey", "to": format!("{contract}schema/{}{path}", identifier(&target.table.table))}),
    )
}

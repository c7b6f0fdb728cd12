//! A JSON Schema (2020-12) for one row of each table.

use serde_json::{Map, Value, json};

use super::common::{
    GENERATED, NO_TYPE, field_remarks, file, not_carried, omission, prose, pruned, table_remarks, typed,
};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::hive::Primitive;
use crate::core::view::export::{ExportFile, ExportFormat, ExportedTable, Omission};
use crate::core::view::field::{Field, Shape};

pub static JSON_SCHEMA: ExportFormat = ExportFormat {
    word: "json-schema",
    never_carries: "what JSON Schema has no keyword for, such as owner and sensitivity, stands only under `x-purport`",
    reads_catalog: false,
    names_catalogs: false,
    table: |exported, omissions| Vec::from_iter(table(exported, omissions)),
    indexes: |_| Vec::new(),
};

const ONE_ROW: &str = "a schema sees one row at a time";

fn table(table: &ExportedTable<'_>, omissions: &mut Vec<Omission>) -> Option<ExportFile> {
    let dataset = table.dataset;
    omissions.extend(
        (!table.view.key.is_empty()).then(|| omission(&dataset.subject(), Attribute::PrimaryKey, ONE_ROW)),
    );
    let (properties, required) = members(&table.view.columns, omissions);
    let mut remarks = table_remarks(table, &[]);
    remarks.extend(not_carried(omissions));
    let schema = pruned(json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$comment": GENERATED,
        "title": dataset.id.to_string(),
        "description": prose(&dataset.meaning, dataset.description.as_deref()),
        "deprecated": dataset.meaning.deprecated.as_ref().map(|_| true),
        "type": "object",
        "properties": properties,
        "required": required,
        "x-purport": remarks,
    }));
    Some(ExportFile { path: file(&dataset.id, "schema.json"), text: format!("{schema:#}\n"), yaml: None })
}

fn is_never_null(field: &Field<'_>) -> bool {
    field.claims.required == Some(true) || field.key_position.is_some()
}

/// `properties` and `required`. A planned or deprecated field may be missing.
fn members(fields: &[Field<'_>], omissions: &mut Vec<Omission>) -> (Map<String, Value>, Vec<String>) {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (name, field) in fields.iter().filter_map(|field| Some((field.subject.last_name()?.as_str(), field)))
    {
        let is_announced = field.claims.planned.is_some() || field.claims.deprecated.is_some();
        required.extend(
            (is_never_null(field) && !(is_announced && field.announcement.is_some()))
                .then(|| name.to_owned()),
        );
        properties.insert(name.to_owned(), schema(field, omissions));
    }
    (properties, required)
}

/// The JSON type, and what else the Hive type says of a value.
fn single(primitive: Primitive) -> Option<(&'static str, Value)> {
    Some(match primitive {
        Primitive::Integer { bits } => {
            let unused = 64_u8.saturating_sub(bits);
            ("integer", json!({"minimum": i64::MIN >> unused, "maximum": i64::MAX >> unused}))
        }
        Primitive::Float | Primitive::Double | Primitive::Decimal { .. } => ("number", json!({})),
        Primitive::Varchar(Some(length)) | Primitive::Char(Some(length)) => {
            ("string", json!({"maxLength": length}))
        }
        Primitive::Boolean => ("boolean", json!({})),
        Primitive::Date => ("string", json!({"format": "date"})),
        Primitive::Other("uuid") => ("string", json!({"format": "uuid"})),
        // `date-time` demands a zone, which Hive's timestamps lack.
        Primitive::String
        | Primitive::Varchar(None)
        | Primitive::Char(None)
        | Primitive::Temporal(..)
        | Primitive::Binary => ("string", json!({})),
        Primitive::Other(_) => return None,
    })
}

fn schema(field: &Field<'_>, omissions: &mut Vec<Omission>) -> Value {
    let mut only_inner = || field.inner.first().map(|inner| schema(inner, omissions));
    let typed = match field.shape {
        Shape::Single(primitive) => single(primitive),
        Shape::Array => Some(("array", json!({"items": only_inner()}))),
        Shape::Map(_) => Some(("object", json!({"additionalProperties": only_inner()}))),
        Shape::Struct => {
            let (properties, required) = members(&field.inner, omissions);
            Some(("object", json!({"properties": properties, "required": required})))
        }
        Shape::Unknown => None,
    };
    let mut omit = |attribute, why| omissions.push(omission(&field.subject, attribute, why));
    let (word, keywords) = typed.unzip();
    if word.is_none() {
        omit(Attribute::HiveType, NO_TYPE);
    }
    if field.target.is_some() {
        omit(Attribute::References, ONE_ROW);
    }
    let values = enumeration(field);
    if values.is_none() && field.values.is_some() {
        omit(Attribute::AllowedValues, "its values have no one exact spelling in JSON");
    }
    let placed = [Attribute::Required].into_iter().chain(values.as_ref().map(|_| Attribute::AllowedValues));
    let mut remarks = field_remarks(field, &placed.collect::<Vec<_>>());
    remarks.extend(field.hive_type.as_ref().map(|text| (Attribute::HiveType.key().to_owned(), json!(text))));
    let mut schema = json!({
        "description": prose(field.claims, field.description),
        "deprecated": field.claims.deprecated.as_ref().map(|_| true),
        "type": word.map(|word| if is_never_null(field) { json!(word) } else { json!([word, "null"]) }),
        "not": (word.is_none() && is_never_null(field)).then(|| json!({"type": "null"})),
        "enum": values,
    });
    for (key, value) in keywords.iter().filter_map(Value::as_object).flatten() {
        schema[key] = value.clone();
    }
    schema["x-purport"] = remarks.into();
    pruned(schema)
}

fn enumeration(field: &Field<'_>) -> Option<Vec<Value>> {
    if matches!(field.shape, Shape::Unknown | Shape::Single(Primitive::Temporal(..) | Primitive::Binary)) {
        return None;
    }
    let values = field.values.as_ref()?.iter().map(|value| typed(&field.shape, value));
    values.chain((!is_never_null(field)).then_some(Some(Value::Null))).collect()
}

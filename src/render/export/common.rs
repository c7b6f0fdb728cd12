//! What several formats share: file names, identifiers, values and omissions.

use serde_json::{Map, Number, Value, json};

use crate::core::base::file_name::stem;
use crate::core::base::name::TableId;
use crate::core::base::subject::Subject;
use crate::core::base::words::printable;
use crate::core::lineage::meaning::Inherited;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::dataset::{Announcement, Claims};
use crate::core::schema::hive::{Primitive, TypeFamily};
use crate::core::view::export::{ExportedTable, Omission};
use crate::core::view::field::{Field, Shape};
use crate::render::wording;

pub const GENERATED: &str = "Written by `purport export`. Change the model, not this file.";
pub const TARGET_NOT_EXPORTED: &str = "its target is outside the selection";
pub const TARGET_IN_COLLECTION: &str = "its target is inside an array or a map";
pub const TARGET_IN_OTHER_SOURCE: &str = "not tested, since its target is in another source";
pub const TARGET_MAY_BE_ABSENT: &str = "not tested, since its target is planned or deprecated";
pub const NOT_COMPARABLE: &str =
    "not tested, since Athena can neither compare these types nor cast them to text";
pub const NO_TYPE: &str = "the type is missing, unparsed or has no counterpart";

pub fn file(id: &TableId, extension: &str) -> String {
    format!("{}/{}.{extension}", stem(&id.database), stem(&id.table))
}

pub fn is_in_collection(subject: &Subject) -> bool {
    subject.inner().iter().any(|step| step.name().is_none())
}

pub fn omission(subject: &Subject, attribute: Attribute, why: &'static str) -> Omission {
    Omission { subject: subject.clone(), attribute, why }
}

/// One line for each omission.
pub fn declared(omissions: &[Omission]) -> Vec<String> {
    omissions.iter().map(|it| printable(&format!("{} of {}: {}", it.attribute, it.subject, it.why))).collect()
}

/// The omissions as one more remark, if there are any.
pub fn not_carried(omissions: &[Omission]) -> Option<(String, Value)> {
    (!omissions.is_empty()).then(|| ("not_carried".to_owned(), json!(declared(omissions))))
}

/// The key's columns; none, and an omission, if one of them may be absent.
pub fn testable_key<'e, 'a>(
    table: &'e ExportedTable<'a>,
    omissions: &mut Vec<Omission>,
) -> Vec<&'e Field<'a>> {
    let parts: Vec<_> = table.view.columns.iter().filter(|column| column.key_position.is_some()).collect();
    let Some(announcement) = parts.iter().find_map(|part| part.announcement) else { return parts };
    omissions.push(omission(&table.dataset.subject(), Attribute::PrimaryKey, untestable(announcement)));
    Vec::new()
}

/// Why a test of something that need not exist is left out.
pub fn untestable(announcement: Announcement<'_>) -> &'static str {
    match announcement {
        Announcement::Planned(_) => "not tested, since it is planned and may not exist yet",
        Announcement::Deprecated(_) => "not tested, since it is deprecated and may be gone",
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        other => other.is_null(),
    }
}

/// An object without its null and empty members.
pub fn pruned(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !is_empty(value));
    }
    object
}

/// Like `pruned`, for what is written millions of times: it copies no member, and builds no empty one.
pub fn object_of<const N: usize>(members: [(&str, Value); N]) -> Value {
    let mut object =
        serde_json::Map::with_capacity(members.iter().filter(|(_, value)| !is_empty(value)).count());
    object.extend(
        members.into_iter().filter(|(_, value)| !is_empty(value)).map(|(key, value)| (key.to_owned(), value)),
    );
    object.into()
}

/// The team's definition, else the catalog's description.
pub fn prose<'a>(claims: &'a Claims, description: Option<&'a str>) -> Option<&'a str> {
    claims.definition.as_deref().or(description).map(str::trim)
}

/// The claims that a format has no key for, under the model's own keys.
fn remarks(claims: &Claims, description: Option<&str>, placed: &[Attribute]) -> Map<String, Value> {
    if claims == Claims::none() {
        return Map::new();
    }
    let displaced =
        (Attribute::Description, AttributeValue::text(description.filter(|_| claims.definition.is_some())));
    let all = [displaced].into_iter().chain(claims.values());
    all.filter(|(key, value)| !value.is_left_out() && *key != Attribute::Definition && !placed.contains(key))
        .map(|(key, value)| (key.key().to_owned(), value.to_json()))
        .collect()
}

/// Adds each inherited value, and beside it where it comes from, as in `sensitivity_from`.
fn add_inherited(
    remarks: &mut Map<String, Value>,
    inherited: Vec<(Attribute, Inherited)>,
    placed: &[Attribute],
) {
    for (key, value) in inherited {
        let mut carried = json!(value.value);
        if key == Attribute::Tags {
            let own = remarks.get(key.key()).and_then(Value::as_array).into_iter().flatten().cloned();
            carried = own.chain([carried]).collect();
        }
        if !placed.contains(&key) {
            remarks.insert(key.key().to_owned(), carried);
        }
        remarks.insert(format!("{key}_from"), json!(wording::origin(&value)));
    }
}

pub fn table_remarks(table: &ExportedTable<'_>, placed: &[Attribute]) -> Map<String, Value> {
    let dataset = table.dataset;
    let mut all = dataset
        .carried_values()
        .into_iter()
        .filter(|(key, value)| {
            !value.is_left_out() && *key != Attribute::Description && !placed.contains(key)
        })
        .map(|(key, value)| (key.key().to_owned(), value.to_json()))
        .chain(remarks(&dataset.meaning, dataset.description.as_deref(), placed))
        .collect();
    add_inherited(&mut all, table.view.inherited(), placed);
    all
}

/// No other tool inherits, so what a field inherits is spelled out on it.
pub fn field_remarks(field: &Field<'_>, placed: &[Attribute]) -> Map<String, Value> {
    let mut remarks = remarks(field.claims, field.description, placed);
    add_inherited(&mut remarks, field.inherited(), placed);
    remarks
}

/// An allowed value as JSON of its field's type; nothing for a number that would lose digits.
pub fn typed(shape: &Shape, value: &str) -> Option<Value> {
    match shape {
        Shape::Single(Primitive::Boolean) => Some(json!(value == "true")),
        Shape::Single(primitive) if primitive.family() == Some(TypeFamily::Number) => {
            let whole = value.parse::<i64>().ok().map(Number::from);
            let exact = || value.parse::<f64>().ok().filter(|number| number.to_string() == value);
            whole.or_else(|| Number::from_f64(exact()?)).map(Value::Number)
        }
        _ => Some(json!(value)),
    }
}

/// The comment that a generated file starts with, each line after `marker`.
pub fn heading(table: &ExportedTable<'_>, marker: &str) -> String {
    let place = table.place().map(|place| format!("{marker} The table is in {}.\n", printable(&place)));
    format!("{marker} {GENERATED}\n{}", place.unwrap_or_default())
}

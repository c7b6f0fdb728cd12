//! The claims that stand under `meta` with a type's own keys, as our export writes them.

use serde_json::{Map, Value};

use super::manifest::scalar;
use crate::core::base::name::{Name, Text};
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::base::time::parse_date;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Claims;

/// Returns the claims, and the keys that were passed over. `meta` is free-form, so nothing in it is an error.
pub fn read_meta(meta: &Map<String, Value>, is_table: bool) -> (Claims, Vec<String>) {
    let (mut claims, mut passed_over) = (Claims::default(), Vec::new());
    for (key, value) in meta {
        if value.is_null() || is_remark(key, meta) {
            continue;
        }
        match Attribute::from_key(key) {
            Some(attribute)
                if attribute.require_level(!is_table).is_ok()
                    && put(&mut claims, attribute, value).is_some() => {}
            _ => passed_over.push(key.clone()),
        }
    }
    (claims, passed_over)
}

/// Whether the export writes this key for the reader only: it comes from the catalog, or it is inherited.
fn is_remark(key: &str, meta: &Map<String, Value>) -> bool {
    matches!(key, "not_carried" | "owner_from" | "sensitivity_from" | "definition_from")
        || (matches!(key, "owner" | "sensitivity" | "definition")
            && meta.contains_key(&format!("{key}_from")))
        || Attribute::from_key(key).is_some_and(Attribute::is_carried)
}

/// Returns `None` if the value is no such claim.
fn put(claims: &mut Claims, attribute: Attribute, value: &Value) -> Option<()> {
    match attribute {
        Attribute::Definition => claims.definition = Some(text(value)?),
        Attribute::Owner => claims.owner = Some(owner(value)?),
        Attribute::Sensitivity => claims.sensitivity = Some(text(value)?),
        Attribute::Tags => claims.tags = list(value)?,
        Attribute::PrimaryKey if !value.is_boolean() => {
            claims.primary_key = list(value)?.iter().map(|name| Name::new(name)).collect();
        }
        Attribute::Required => claims.required = Some(value.as_bool()?),
        Attribute::AllowedValues if value.is_array() => claims.allowed_values = Some(list(value)?),
        Attribute::References => {
            let target: Subject = value.as_str()?.parse().ok()?;
            target.column()?;
            claims.references = Some(target);
        }
        Attribute::Formerly => claims.formerly = list(value)?,
        Attribute::Planned => claims.planned = Some(parse_date(value.as_str()?).ok()?),
        Attribute::Deprecated => claims.deprecated = Some(text(value)?),
        Attribute::Unconfirmed => claims.unconfirmed = Some(text(value)?),
        Attribute::Meta if value.is_object() => claims.meta = Some(Box::new(value.clone())),
        _ => return None,
    }
    Some(())
}

fn text(value: &Value) -> Option<Text> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(Text::from)
}

/// One value stands for a list of one.
pub fn list(value: &Value) -> Option<Vec<Text>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(|item| scalar(item).map(Text::from)).collect()
}

/// A name, the first of a list of names, or `{name, email}` as a group has it.
pub fn owner(value: &Value) -> Option<Owner> {
    match value {
        Value::Object(_) => owner(&value["name"]).or_else(|| owner(&value["email"])),
        Value::Array(owners) => owners.iter().find_map(owner),
        _ => text(value).map(Owner::new),
    }
}

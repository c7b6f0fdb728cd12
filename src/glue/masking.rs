//! Masks the secrets in a table object, each member in the way that its kind of text needs.

use std::borrow::Cow;

use super::json::Json;
use super::{spark, trino};
use crate::core::base::secrets::{MASK, is_secret_key, mask_parameter, mask_text};
use crate::core::schema::sql_secrets::mask_sql;
use crate::core::sql::Dialect;

/// The keys of these maps are their writers' own, so a key may say that its value is a secret.
const OPEN_MAPS: [&str; 3] = ["Parameters", "Properties", "Options"];

/// Returns whether there was any secret.
pub fn mask_table(table: &mut Json<'_>) -> bool {
    mask_member("", table, Dialect::Hive)
}

fn mask_member(key: &str, value: &mut Json<'_>, dialect: Dialect) -> bool {
    let dialect = Dialect::named(value.get("Dialect").text().as_deref()).unwrap_or(dialect);
    let mut has_secret = key == "Parameters" && mask_spark_schema(value);
    match value {
        Json::Text(text) => {
            let masked = match key {
                // Queries must find a table and its columns under their names.
                "Name" | "DatabaseName" | "name" => None,
                "ViewOriginalText" if trino::is_encoded(text) => mask_definition(text),
                "ViewOriginalText" | "ViewExpandedText" => changed(text, mask_sql(text, Some(dialect))),
                // A type holds free text only in the quoted comments of its members.
                "originalSql" | "Type" | "type" => changed(text, mask_sql(text, Some(Dialect::Trino))),
                _ => changed(text, mask_text(text)),
            };
            has_secret = replace(value, masked);
        }
        Json::List(items) => {
            for item in items {
                has_secret |= mask_member(key, item, dialect);
            }
        }
        Json::Object(members) => {
            let is_open = OPEN_MAPS.iter().any(|it| it.eq_ignore_ascii_case(key));
            for (inner, value) in members {
                has_secret |= match value {
                    Json::Null => false,
                    Json::Text(text) if is_open => {
                        let masked = changed(text, mask_parameter(inner, text));
                        replace(value, masked)
                    }
                    _ if is_open && is_secret_key(inner) => replace(value, Some(MASK.to_owned())),
                    _ => mask_member(inner, value, dialect),
                };
            }
        }
        Json::Null | Json::Bool(_) | Json::Number(_) => {}
    }
    has_secret
}

/// Spark cuts its schema into parts, and a secret may lie across a cut. Such a schema is stored whole.
fn mask_spark_schema(parameters: &mut Json<'_>) -> bool {
    let Some(whole) = spark::schema_parts(parameters).filter(|parts| parts.len() > 1).map(|it| it.concat())
    else {
        return false;
    };
    let (Some(masked), Json::Object(members)) = (changed(&whole, mask_text(&whole)), parameters) else {
        return false;
    };
    let (part, count) = (format!("{}.part.", spark::SCHEMA), format!("{}.numParts", spark::SCHEMA));
    members.retain(|(key, _)| !key.starts_with(&part) && *key != count);
    members.push((spark::SCHEMA.into(), Json::Text(masked.into())));
    true
}

fn changed(text: &str, masked: Cow<'_, str>) -> Option<String> {
    (masked != text).then(|| masked.into_owned())
}

fn replace(value: &mut Json<'_>, masked: Option<String>) -> bool {
    let Some(masked) = masked else { return false };
    *value = Json::Text(masked.into());
    true
}

/// An Athena view's definition, which is JSON under base64. Returns `None` if it holds no secret.
fn mask_definition(text: &str) -> Option<String> {
    let decoded = trino::decoded(text)?;
    let masked = match Json::parse(&decoded) {
        Some(mut definition) => {
            mask_table(&mut definition).then(|| serde_json::to_string(&definition).ok())?
        }
        None => changed(&decoded, mask_text(&decoded)),
    };
    trino::with_definition(text, &masked?)
}

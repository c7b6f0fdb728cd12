//! The input of `aws glue update-table`, which replaces a table whole.

use serde_json::{Map, Value, json};

use super::canonical::LACKS_METADATA_LOCATION;
use crate::core::base::secrets::{MASK, mask_parameter};

const OF_TABLE_INPUT: [&str; 15] = [
    "Name",
    "Description",
    "Owner",
    "LastAccessTime",
    "LastAnalyzedTime",
    "Retention",
    "StorageDescriptor",
    "PartitionKeys",
    "ViewOriginalText",
    "ViewExpandedText",
    "TableType",
    "Parameters",
    "TargetTable",
    "ViewDefinition",
    "FederatedTable",
];
/// Glue sets these itself, and takes none of them in a `TableInput`.
const SET_BY_GLUE: [&str; 11] = [
    "DatabaseName",
    "CatalogId",
    "VersionId",
    "CreateTime",
    "UpdateTime",
    "CreatedBy",
    "IsRegisteredWithLakeFormation",
    "IsMultiDialectView",
    "IsMaterializedView",
    "IcebergTableMetadata",
    "Status",
];
/// Glue may give these empty, and takes them only if they are not.
const NEVER_EMPTY: [&str; 3] = ["Owner", "Name", "SerializationLibrary"];

/// Why no request may be built from this export of a table.
pub fn why_unfit_for_request(table: &Value) -> Option<String> {
    if version(table).is_none() {
        return Some("has no VersionId, so a request could undo changes that were made since".to_owned());
    }
    let masked =
        table.get(LACKS_METADATA_LOCATION).map(|_| "metadata_location").or_else(|| masked_member("", table));
    masked.map(|key| format!("has a masked value for `{key}`, which a request would write into Glue"))
}

fn version(table: &Value) -> Option<String> {
    let number = table["VersionId"].as_u64().map(|number| number.to_string());
    table["VersionId"].as_str().filter(|it| !it.is_empty()).map(str::to_owned).or(number)
}

fn masked_member<'v>(key: &'v str, value: &'v Value) -> Option<&'v str> {
    // People write stars too, so they count only where a secret would have been masked.
    const SECRET: &str = "q8Zr3vLx7Tn2Wk9Bd5Hs";
    let is_masked = |text: &str| {
        text.contains(MASK)
            && ((text == MASK && key != "Comment")
                || mask_parameter(key, &text.replace(MASK, SECRET)).contains(MASK))
    };
    match value {
        Value::String(text) => is_masked(text).then_some(key),
        Value::Array(items) => items.iter().find_map(|item| masked_member(key, item)),
        Value::Object(members) => members.iter().find_map(|(key, value)| masked_member(key, value)),
        _ => None,
    }
}

/// Fails with the reason if the table has a member of which we do not know whether the request must keep it.
pub fn update_request(table: &Value) -> Result<Value, String> {
    let mut input = Map::new();
    for (key, value) in table.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        if OF_TABLE_INPUT.contains(&key.as_str()) {
            input.insert(key.clone(), value.clone());
        } else if !SET_BY_GLUE.contains(&key.as_str()) {
            return Err(format!("Glue gave it the member `{key}`, which a request might erase"));
        }
    }
    // Athena cannot query a table that has no list of them at all.
    input.entry("PartitionKeys").or_insert_with(|| json!([]));
    let mut request = json!({
        "CatalogId": table["CatalogId"],
        "DatabaseName": table["DatabaseName"],
        "VersionId": version(table),
        "TableInput": input,
    });
    drop_unset(&mut request, false);
    Ok(request)
}

fn drop_unset(value: &mut Value, is_parameters: bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| drop_unset(item, false)),
        Value::Object(members) => members.retain(|key, value| {
            drop_unset(value, key == "Parameters");
            !value.is_null() && (is_parameters || *value != "" || !NEVER_EMPTY.contains(&key.as_str()))
        }),
        _ => {}
    }
}

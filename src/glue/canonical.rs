//! A table as a snapshot keeps it: sorted keys, one column a line, nothing volatile or secret.

use super::format::lacks_metadata_location;
use super::json::{Json, Members};
use super::masking::mask_table;
use super::patterns::matches_any;
use crate::core::base::name::{Name, Text};

/// These change without a schema change, or name a person.
const VOLATILE_MEMBERS: [&str; 6] =
    ["CreateTime", "UpdateTime", "LastAccessTime", "LastAnalyzedTime", "VersionId", "CreatedBy"];
const VOLATILE_PARAMETERS: [&str; 25] = [
    "sizeKey",
    "objectCount",
    "recordCount",
    "averageRecordSize",
    "CRAWL_RUN_ID",
    "transient_lastDdlTime",
    "last_modified_time",
    "last_modified_by",
    "numFiles",
    "numRows",
    "totalSize",
    "rawDataSize",
    "COLUMN_STATS_ACCURATE",
    "spark.sql.statistics.*",
    "metadata_location",
    "previous_metadata_location",
    "last_commit_time_sync",
    "last_commit_completion_time_sync",
    "UpdatedByJobRun",
    "trino_table_metadata_info_valid_for",
    "trino_last_transaction_version",
    "current-snapshot-*",
    "snapshot-count",
    "delta.lastCommitTimestamp",
    "delta.lastUpdateVersion",
];
const VOLATILE_IN_STATUS: [&str; 4] = ["RequestedBy", "UpdatedBy", "RequestTime", "UpdateTime"];
/// A materialized view's refresh changes these.
const VOLATILE_IN_VIEW_DEFINITION: [&str; 5] =
    ["ViewVersionId", "ViewVersionToken", "LastRefreshType", "SubObjectVersionIds", "SubObjectsStatistics"];
/// The one member of a stored table that is not Glue's. The value of `metadata_location` is volatile, so
/// without this mark a snapshot could not show that it is missing.
pub const LACKS_METADATA_LOCATION: &str = "PurportLacksMetadataLocation";
const PARAMETERS: &str = "Parameters";

pub fn canonical(mut members: Members<'_>, database: &Name, more_volatile: &[Text]) -> Vec<u8> {
    members.retain(|(key, _)| key != "DatabaseName" && key != LACKS_METADATA_LOCATION);
    members.push(("DatabaseName".into(), Json::Text(database.as_str().to_owned().into())));
    let mut table = Json::Object(members);
    if lacks_metadata_location(&table)
        && let Json::Object(members) = &mut table
    {
        members.push((LACKS_METADATA_LOCATION.into(), Json::Bool(true)));
    }
    clean(&mut table, more_volatile);
    to_bytes(&table)
}

pub fn to_bytes(table: &Json<'_>) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(4096);
    write(&mut bytes, table, Some(0), false);
    bytes.push(b'\n');
    bytes.shrink_to_fit();
    bytes
}

/// Only the first `*` of a pattern is a wildcard. This warns rather than fails, so that a `purport.yaml`
/// with such a pattern keeps working.
pub fn pattern_warnings(volatile_parameters: &[Text]) -> Vec<String> {
    let faulty = volatile_parameters.iter().filter(|pattern| pattern.matches('*').count() > 1);
    let warning = |pattern| {
        format!(
            "volatile_parameters: only the first `*` in `{pattern}` is a wildcard; write patterns with one `*` each"
        )
    };
    faulty.map(warning).collect()
}

/// Drops what is volatile and masks what is secret. Stored tables go through this again before they are
/// compared, since an older import may have kept more.
pub fn clean(table: &mut Json<'_>, more_volatile: &[Text]) {
    if let Json::Object(members) = table {
        members.retain(|(key, _)| !VOLATILE_MEMBERS.contains(&key.as_ref()));
        drop_volatile(members, more_volatile);
    }
    mask_table(table);
    normalize(table);
}

fn drop_volatile(members: &mut Members<'_>, more: &[Text]) {
    let is_volatile = |key: &str| matches_any(&VOLATILE_PARAMETERS, key) || matches_any(more, key);
    for (key, value) in members {
        let Json::Object(inner) = value else { continue };
        match key.as_ref() {
            PARAMETERS => inner.retain(|(key, _)| !is_volatile(key)),
            "StorageDescriptor" => drop_volatile(inner, more),
            "Status" => inner.retain(|(key, _)| !VOLATILE_IN_STATUS.contains(&key.as_ref())),
            "ViewDefinition" => inner.retain(|(key, _)| !VOLATILE_IN_VIEW_DEFINITION.contains(&key.as_ref())),
            _ => {}
        }
    }
}

/// Drops nulls and sorts keys.
fn normalize(value: &mut Json<'_>) {
    match value {
        Json::List(items) => items.iter_mut().for_each(normalize),
        Json::Object(members) => {
            for (_, value) in members.iter_mut() {
                normalize(value);
            }
            // A map that held only statistics is now empty. Dropping it makes it equal to no map at all.
            members.retain(|(key, value)| match value {
                Json::Null => false,
                Json::Object(inner) => key != PARAMETERS || !inner.is_empty(),
                _ => true,
            });
            members.sort_by(|a, b| a.0.cmp(&b.0));
        }
        Json::Null | Json::Bool(_) | Json::Number(_) | Json::Text(_) => {}
    }
}

/// `depth` is `None` within a single line.
fn write(out: &mut Vec<u8>, value: &Json<'_>, depth: Option<usize>, is_columns: bool) {
    let inner = depth.map(|depth| depth + 1);
    match value {
        Json::Null => out.extend(b"null"),
        Json::Bool(truth) => write_scalar(out, truth),
        Json::Number(number) => write_scalar(out, number),
        Json::Text(text) => write_scalar(out, text),
        Json::List(items) => {
            write_each(out, *b"[]", items, depth, |out, item| {
                write(out, item, inner.filter(|_| !is_columns), false)
            });
        }
        Json::Object(members) => write_each(out, *b"{}", members, depth, |out, (key, value)| {
            write_scalar(out, key);
            out.extend(b": ");
            write(out, value, inner, key == "Columns" || key == "PartitionKeys");
        }),
    }
}

fn write_scalar(out: &mut Vec<u8>, scalar: &impl serde::Serialize) {
    // Writing a scalar to memory cannot fail.
    let _ = serde_json::to_writer(out, scalar);
}

fn write_each<T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    items: &[T],
    depth: Option<usize>,
    each: impl Fn(&mut Vec<u8>, &T),
) {
    let new_line = |out: &mut Vec<u8>, depth: usize| {
        out.push(b'\n');
        out.resize(out.len() + 2 * depth, b' ');
    };
    out.push(open);
    for (index, item) in items.iter().enumerate() {
        match (depth, index) {
            (None, 0) => {}
            (None, _) => out.extend(b", "),
            (Some(depth), _) => {
                out.extend((index > 0).then_some(b','));
                new_line(out, depth + 1);
            }
        }
        each(out, item);
    }
    if let Some(depth) = depth.filter(|_| !items.is_empty()) {
        new_line(out, depth);
    }
    out.push(close);
}

//! The parts of `manifest.json` that purport reads.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::core::base::error::{Error, Result};
use crate::core::base::name::Name;
use crate::core::base::words::some_of;

const HOW_TO_GET_ONE: &str = "run `dbt parse`, and name the target/manifest.json that it writes";

/// These engines have Glue as their catalog where a project names none.
const GLUE_ADAPTERS: [&str; 3] = ["athena", "spark", "glue"];
/// These can reach Glue under a catalog's name.
const FEDERATING_ADAPTERS: [&str; 9] =
    ["trino", "presto", "starburst", "duckdb", "redshift", "databricks", "snowflake", "starrocks", "dremio"];

/// Each map is by dbt's `unique_id`.
#[derive(Deserialize)]
pub struct Manifest {
    #[serde(default)]
    pub(super) metadata: Value,
    /// Models, seeds, snapshots and tests, among others.
    pub(super) nodes: BTreeMap<String, Node>,
    pub(super) sources: BTreeMap<String, Node>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) disabled: BTreeMap<String, Vec<Node>>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) groups: BTreeMap<String, Group>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) exposures: BTreeMap<String, Exposure>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) macros: BTreeMap<String, serde::de::IgnoredAny>,
}

/// Every kind of node has this one shape, and fills the members that apply to it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub resource_type: String,
    pub package_name: String,
    pub name: String,
    pub original_file_path: String,
    /// The catalog.
    pub database: Option<String>,
    pub schema: Option<String>,
    pub alias: Option<String>,
    pub relation_name: Option<String>,
    pub version: Value,
    pub latest_version: Value,
    pub group: Option<String>,
    pub description: Option<String>,
    pub meta: Option<Map<String, Value>>,
    pub tags: Value,
    #[serde(deserialize_with = "or_default")]
    pub config: Config,
    #[serde(deserialize_with = "or_default")]
    pub columns: BTreeMap<String, Column>,
    #[serde(deserialize_with = "or_default")]
    pub constraints: Vec<Constraint>,
    #[serde(deserialize_with = "or_default")]
    pub depends_on: DependsOn,
    // Of models. Before dbt 1.3, the code was `compiled_sql`.
    #[serde(alias = "compiled_sql")]
    pub compiled_code: Option<String>,
    pub language: Option<String>,
    // Of sources.
    pub source_name: Option<String>,
    pub identifier: Option<String>,
    pub quoting: Value,
    // Of generic tests.
    pub test_metadata: Option<TestMetadata>,
    pub attached_node: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub enabled: Option<bool>,
    pub materialized: Option<String>,
    pub on_schema_change: Option<String>,
    pub full_refresh: Value,
    pub table_type: Value,
    pub partitioned_by: Value,
    pub meta: Option<Map<String, Value>>,
    /// One text, or a list.
    pub tags: Value,
    #[serde(rename = "where")]
    pub condition: Option<String>,
    pub error_if: Option<String>,
    pub warn_if: Option<String>,
    pub fail_calc: Option<String>,
    pub limit: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Column {
    pub quote: Option<bool>,
    pub description: Option<String>,
    pub meta: Option<Map<String, Value>>,
    pub tags: Value,
    #[serde(deserialize_with = "or_default")]
    pub config: Config,
    #[serde(deserialize_with = "or_default")]
    pub constraints: Vec<Constraint>,
}

#[derive(Deserialize)]
pub struct Constraint {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default, deserialize_with = "or_default")]
    pub columns: Vec<String>,
    pub to: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub to_columns: Vec<String>,
}

#[derive(Default, Deserialize)]
pub struct DependsOn {
    #[serde(default, deserialize_with = "or_default")]
    pub nodes: Vec<String>,
}

#[derive(Deserialize)]
pub struct TestMetadata {
    pub name: String,
    pub namespace: Option<String>,
    #[serde(default)]
    pub kwargs: Value,
}

#[derive(Deserialize)]
pub struct Group {
    pub name: String,
    #[serde(default)]
    pub owner: Value,
}

#[derive(Deserialize)]
pub struct Exposure {
    pub name: String,
    #[serde(default)]
    pub owner: Value,
    #[serde(default, deserialize_with = "or_default")]
    pub depends_on: DependsOn,
}

/// What each of dbt's files says of its own kind.
#[derive(Deserialize)]
struct Header {
    #[serde(default)]
    metadata: Value,
}

/// dbt writes `null` for much that is empty.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

impl Manifest {
    /// A table of another warehouse or catalog is not Glue's, whatever its name. `is_glue` takes a catalog and
    /// a schema. Returns what to tell the user, if any table is passed over.
    pub fn keep_only_glue(&mut self, is_glue: impl Fn(&Name, &Name) -> bool) -> Option<String> {
        let adapter = self.metadata["adapter_type"].as_str();
        let defaults_to_glue = adapter.is_none_or(|it| GLUE_ADAPTERS.contains(&it));
        let can_reach_glue = defaults_to_glue || adapter.is_some_and(|it| FEDERATING_ADAPTERS.contains(&it));
        let mut others = BTreeSet::new();
        for node in self.nodes.values_mut().chain(self.sources.values_mut()) {
            let Some(schema) = node.schema.as_deref().map(super::sql::unquoted) else { continue };
            let catalog = node.database.as_deref().filter(|it| !it.is_empty()).map(super::sql::unquoted);
            // The adapters for Spark repeat the schema where the catalog would stand.
            let is_ours = match &catalog {
                Some(catalog) if can_reach_glue && is_glue(catalog, &schema) => true,
                Some(catalog) => *catalog == schema && matches!(adapter, Some("spark" | "glue")),
                None => defaults_to_glue,
            };
            if !is_ours && node.test_metadata.is_none() {
                node.schema = None;
                others.insert(catalog.map_or_else(|| "(none)".to_owned(), |name| name.to_string()));
            }
        }
        if others.is_empty() {
            None
        } else if can_reach_glue {
            Some(format!(
                "passed over the tables of the catalog {}; if that is Glue, add it to `catalog_names` in purport.yaml",
                some_of(&Vec::from_iter(others), 5)
            ))
        } else {
            Some(format!(
                "passed over every table, since they are in {} and not in Glue",
                adapter.unwrap_or_default()
            ))
        }
    }

    /// A node for whose schema `rename` gives nothing is no longer a table of the lake.
    pub fn map_databases(&mut self, rename: impl Fn(&Name) -> Result<Option<Name>>) -> Result<()> {
        for node in self.nodes.values_mut().chain(self.sources.values_mut()) {
            let renamed =
                node.schema.as_deref().map(|schema| rename(&super::sql::unquoted(schema))).transpose()?;
            node.schema = renamed.flatten().map(|name| name.as_str().to_owned());
        }
        Ok(())
    }

    /// For a document that is known to be a manifest.
    pub fn from_document(document: Value) -> Result<Self> {
        let metadata = document["metadata"].clone();
        serde_json::from_value(document).map_err(|error| unreadable(&metadata, &error))
    }

    /// `file` is its name in messages.
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let refuse = |cause: String| Error::new(cause).at(file).next(HOW_TO_GET_ONE);
        let metadata = match serde_json::from_str::<Header>(text) {
            _ if text.trim_start().starts_with('[') => Value::Null,
            Ok(header) => header.metadata,
            Err(error) if error.is_data() => Value::Null,
            Err(error) => return Err(refuse(format!("it is not valid JSON: {error}"))),
        };
        // The address of a schema ends in `/manifest/v12.json`.
        match metadata["dbt_schema_version"].as_str().and_then(|address| address.rsplit('/').nth(1)) {
            Some("manifest") => {
                serde_json::from_str(text).map_err(|error| unreadable(&metadata, &error).at(file))
            }
            Some(kind) => Err(refuse(format!("it is dbt's `{kind}` file, not its manifest"))),
            None => Err(refuse("it is not a dbt manifest: it has no `metadata.dbt_schema_version`".into())),
        }
    }
}

fn unreadable(metadata: &Value, error: &serde_json::Error) -> Error {
    /// That of dbt 1.0.
    const OLDEST_VERSION: u32 = 4;
    let file = metadata["dbt_schema_version"].as_str().and_then(|address| address.rsplit('/').next());
    match file.and_then(|name| name.strip_prefix('v')?.strip_suffix(".json")?.parse::<u32>().ok()) {
        Some(version) if version < OLDEST_VERSION => {
            let writer =
                metadata["dbt_version"].as_str().map(|it| format!(", from dbt {it}")).unwrap_or_default();
            Error::new(format!("this manifest is too old: it has version {version}{writer}"))
                .next("write it with dbt 1.0 or later")
        }
        _ => Error::new(format!("this manifest cannot be read: {error}")).next(HOW_TO_GET_ONE),
    }
}

/// Text, a number or a truth value, as text.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

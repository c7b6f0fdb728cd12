//! What a plan of Terraform's or OpenTofu's, as JSON, would do to Glue's tables.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::edit::{name_of, slot};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, Text};
use crate::core::plan::{DatabaseInGlue, NotChecked};
use crate::core::schema::attribute::Attribute;

/// These stand in for a value in a table object. The second is followed by the value, so that two can be compared.
const UNKNOWN: &str = "\0unknown";
const SENSITIVE: &str = "\0sensitive";
/// The provider has each of these as a list of one.
const BLOCKS: [&str; 7] = [
    "storage_descriptor",
    "ser_de_info",
    "skewed_info",
    "schema_reference",
    "schema_id",
    "target_table",
    "view_definition",
];
/// The provider's own arguments and results, which are no members of a table.
const NOT_MEMBERS: [&str; 7] =
    ["arn", "id", "region", "catalog_id", "partition_index", "open_table_format_input", "timeouts"];

#[derive(Deserialize)]
struct Plan {
    #[serde(default)]
    resource_changes: Vec<Resource>,
    #[serde(default)]
    errored: bool,
    complete: Option<bool>,
}

#[derive(Deserialize)]
struct Resource {
    address: String,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    deposed: Option<String>,
    change: ResourceChange,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResourceChange {
    actions: Vec<String>,
    before: Value,
    after: Value,
    after_unknown: Value,
    before_sensitive: Value,
    after_sensitive: Value,
}

#[derive(Default)]
pub struct TerraformPlan {
    /// These come first. With no table, the database goes, and all its tables with it.
    pub drops: Vec<(DatabaseInGlue, Option<Name>)>,
    pub tables: Vec<PlannedTable>,
    pub not_checked: Vec<NotChecked>,
}

pub struct PlannedTable {
    pub database: DatabaseInGlue,
    pub name: Name,
    /// Null if the table is created.
    before: Value,
    after: Value,
}

/// A value that the plan does not give.
pub struct HiddenValue {
    pub column: Option<Name>,
    /// What rests on it.
    pub attributes: &'static [Attribute],
    pub why: String,
}

pub fn read_terraform_plan(text: &str) -> Result<TerraformPlan> {
    let plan: Plan = serde_json::from_str(text).map_err(|error| {
        Error::new(format!("this plan cannot be read: {error}"))
            .next("write it with `terraform show -json PLAN`")
    })?;
    if plan.errored {
        return Err(Error::new("Terraform could not finish this plan")
            .next("mend what `terraform plan` says, and plan again"));
    }
    let mut read = TerraformPlan::default();
    if plan.complete == Some(false) {
        read.not_checked.push(NotChecked::new(
            "the plan",
            "it is incomplete, as with -target, so a later one may change more",
        ));
    }
    for resource in plan.resource_changes.iter().filter(|it| it.mode == "managed" && it.deposed.is_none()) {
        let is_table = match resource.kind.as_str() {
            "aws_glue_catalog_table" => true,
            "aws_glue_catalog_database" => false,
            _ => continue,
        };
        if add_change(&mut read, &resource.change, is_table).is_none() {
            let why = "its name or its database is sensitive, or not known until the plan is applied";
            read.not_checked.push(NotChecked::new(&resource.address, why));
        }
    }
    Ok(read)
}

/// Returns `None`, and adds nothing, if it cannot be told which table it is.
fn add_change(plan: &mut TerraformPlan, change: &ResourceChange, is_table: bool) -> Option<()> {
    let does = |action: &str| change.actions.iter().any(|it| it == action);
    let place = |side: &Value, sensitive: &Value| {
        let text = |key: &str| side[key].as_str().filter(|it| !it.is_empty() && sensitive[key] != true);
        let name = Name::lower(text(if is_table { "database_name" } else { "name" })?);
        let region = text("region").or_else(|| text("arn")?.split(':').nth(3));
        let catalog_id = text("catalog_id").or(change.before["catalog_id"].as_str());
        let database =
            DatabaseInGlue { name, catalog_id: catalog_id.map(Text::from), region: region.map(Text::from) };
        Some((database, Name::lower(text("name")?)))
    };
    let dropped = if does("delete") { Some(place(&change.before, &change.before_sensitive)?) } else { None };
    if is_table && (does("create") || does("update")) {
        let (database, name) = place(&change.after, &change.after_sensitive)?;
        let mut after = in_glue("", &change.after, &change.after_unknown, &change.after_sensitive);
        let mut before = in_glue("", &change.before, &Value::Null, &change.before_sensitive);
        if does("create") {
            before = Value::Null;
            // Glue then writes the table's first metadata file, and these two parameters.
            if change.after["open_table_format_input"][0].is_object() {
                *slot(&mut after, &["Parameters", "table_type"]) = json!("ICEBERG");
                *slot(&mut after, &["Parameters", "metadata_location"]) = json!("unknown");
            }
        }
        plan.tables.push(PlannedTable { database, name, before, after });
    }
    plan.drops.extend(dropped.map(|(database, name)| (database, is_table.then_some(name))));
    Some(())
}

/// The provider's value for `key` as Glue would have it. It is null if it is not set.
fn in_glue(key: &str, value: &Value, unknown: &Value, sensitive: &Value) -> Value {
    if *unknown == true {
        return json!(UNKNOWN);
    }
    if *sensitive == true && !key.is_empty() {
        return json!(format!("{SENSITIVE}{value}"));
    }
    match value {
        Value::Array(items) if BLOCKS.contains(&key) => {
            items.first().map_or(Value::Null, |block| in_glue("block", block, &unknown[0], &sensitive[0]))
        }
        Value::Array(items) if !items.is_empty() => items
            .iter()
            .enumerate()
            .map(|(at, item)| in_glue("item", item, &unknown[at], &sensitive[at]))
            .collect(),
        Value::Object(members) => {
            let (is_map, mut object) = (key == "parameters" || key.ends_with("_maps"), Map::new());
            // An unknown value is missing from the object.
            let keys = members.keys().chain(unknown.as_object().into_iter().flat_map(Map::keys));
            for inner in keys.filter(|inner| !key.is_empty() || !NOT_MEMBERS.contains(&inner.as_str())) {
                let member = in_glue(
                    if is_map { "entry" } else { inner },
                    &value[inner],
                    &unknown[inner],
                    &sensitive[inner],
                );
                if !member.is_null() {
                    object.insert(if is_map { inner.clone() } else { member_name(inner) }, member);
                }
            }
            if object.is_empty() { Value::Null } else { object.into() }
        }
        _ if key == "entry" => value.clone(),
        _ if [json!(""), json!(0), json!(false), json!([])].contains(value) => Value::Null,
        _ => value.clone(),
    }
}

fn member_name(argument: &str) -> String {
    let capitalised = |word: &str| {
        String::from_iter(word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)))
    };
    argument.replace("ser_de", "serde").split('_').map(capitalised).collect()
}

fn is_hidden(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with('\0'))
}

impl PlannedTable {
    pub fn is_created(&self) -> bool {
        self.before.is_null()
    }

    /// The table afterwards, from the one that a snapshot has. The provider hides some members, and people tell it
    /// to ignore others, so only what differs between the plan's two sides is changed.
    pub fn applied_to(&self, known: Option<Value>) -> (Value, Vec<HiddenValue>) {
        let mut hidden = Vec::new();
        let table = match known.filter(|_| !self.is_created()) {
            Some(known) => merged(&known, &self.before, &self.after, &mut Vec::new(), &mut hidden),
            None => merged(&Value::Null, &Value::Null, &self.after, &mut Vec::new(), &mut hidden),
        };
        (table, hidden)
    }
}

fn merged(
    known: &Value,
    before: &Value,
    after: &Value,
    path: &mut Vec<String>,
    hidden: &mut Vec<HiddenValue>,
) -> Value {
    if before == after {
        return known.clone();
    }
    let mut items = after.as_array().into_iter().flatten().flat_map(|item| [item, &item["Name"]]);
    if let Some(mark) = Some(after).filter(|it| is_hidden(it)).or_else(|| items.find(|it| is_hidden(it))) {
        hidden.extend(hidden_value(path, *mark == UNKNOWN));
        return known.clone();
    }
    let mut inside = |step: &str, known: &Value, before: &Value, after: &Value| {
        path.push(step.to_owned());
        let value = merged(known, before, after, path, hidden);
        path.pop();
        value
    };
    match after {
        Value::Array(items) => {
            let by_name = |list| -> HashMap<Name, &Value> {
                let named = Value::as_array(list).into_iter().flatten().filter(|it| it["Name"].is_string());
                named.map(|it| (name_of(it), it)).collect()
            };
            let (known, before) = (by_name(known), by_name(before));
            let item = |item| {
                let name = name_of(item);
                let sides = known
                    .get(&name)
                    .map(|known| (*known, before.get(&name).copied().unwrap_or(&Value::Null)));
                let (known, before) = sides.unwrap_or((&Value::Null, &Value::Null));
                inside(name.as_str(), known, before, item)
            };
            items.iter().map(item).collect()
        }
        _ if after.is_object() || before.is_object() => {
            let mut object = known.as_object().cloned().unwrap_or_default();
            for key in BTreeSet::from_iter(
                [before, after].into_iter().filter_map(Value::as_object).flat_map(Map::keys),
            ) {
                object.insert(key.clone(), inside(key, &known[key], &before[key], &after[key]));
            }
            object.retain(|_, value| !value.is_null());
            if object.is_empty() { Value::Null } else { object.into() }
        }
        _ => after.clone(),
    }
}

/// Returns `None` for a value that no audit looks at.
fn hidden_value(path: &[String], is_unknown: bool) -> Option<HiddenValue> {
    use Attribute::*;
    let path = Vec::from_iter(path.iter().map(String::as_str));
    let (column, attributes): (_, &[Attribute]) = match path[..] {
        ["StorageDescriptor", "Columns", name, "Type"] | ["PartitionKeys", name, "Type"] => {
            (Some(name), &[HiveType])
        }
        ["StorageDescriptor", "Columns", name, "Comment"] | ["PartitionKeys", name, "Comment"] => {
            (Some(name), &[Description])
        }
        ["Description"] | ["Parameters", "comment"] => (None, &[Description]),
        ["Parameters"] => (None, &[Classification, ReadSettings, TableFormat]),
        ["Parameters", "classification"] => (None, &[Classification]),
        ["Parameters", "table_type"] => (None, &[TableFormat]),
        ["PartitionKeys"] => (None, &[PartitionKeys, Elements]),
        ["StorageDescriptor"] => (None, &[Location, Serde, ReadSettings, Elements]),
        ["StorageDescriptor", "Columns"] => (None, &[Elements]),
        ["StorageDescriptor", "Location"] => (None, &[Location]),
        ["StorageDescriptor", "SerdeInfo"] | ["StorageDescriptor", "SerdeInfo", "SerializationLibrary"] => {
            (None, &[Serde, ReadSettings])
        }
        ["Parameters", _]
        | ["StorageDescriptor", "SerdeInfo", "Parameters", ..]
        | ["StorageDescriptor", "InputFormat" | "BucketColumns" | "NumberOfBuckets"] => {
            (None, &[ReadSettings])
        }
        ["ViewOriginalText" | "ViewDefinition", ..] => (None, &[ViewSql]),
        ["TargetTable", ..] => (None, &[Target, Kind]),
        _ => return None,
    };
    let what = if column.is_some() { path[path.len() - 1].to_owned() } else { path.join(".") };
    let why = if is_unknown { "is not known until the plan is applied" } else { "is marked as sensitive" };
    Some(HiddenValue { column: column.map(Name::lower), attributes, why: format!("its `{what}` {why}") })
}

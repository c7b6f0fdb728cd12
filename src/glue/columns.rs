//! Finds a table's real columns, which for many writers are not the ones in `Columns`.

use std::collections::{HashMap, HashSet};

use super::avro::{AVRO_LITERAL, avro_columns, avro_parameter};
use super::format::{kind, table_format};
use super::json::Json;
use super::schema::{Schema, description};
use super::{spark, trino};
use crate::core::base::name::Name;
use crate::core::schema::dataset::{Element, Kind, spelled};
use crate::core::schema::format::TableFormat;
use crate::core::schema::table::{FieldId, TableFacts};

/// The error says why the schema is unknown.
pub type SchemaOrWhy = Result<Schema, &'static str>;

pub struct Columns {
    pub schema: SchemaOrWhy,
    /// What `Columns` says, where an Avro schema or a view's definition overrides it with something else.
    pub overridden: Option<Schema>,
    /// The schema is the one in `Columns`.
    pub is_listed: bool,
}

pub fn find_columns(
    table: &Json<'_>,
    keys: Result<Vec<Element>, &'static str>,
    facts: &mut TableFacts,
) -> Columns {
    let listed = match table.get("StorageDescriptor").get("Columns") {
        Json::Null => Ok(None),
        columns => columns_of(columns, facts).map(Some),
    };
    let elsewhere = |schema| Columns { schema, overridden: None, is_listed: false };
    let (listed, keys) = match (listed, keys) {
        (Ok(listed), Ok(keys)) => (listed, keys),
        (_, Err(why)) | (Err(why), _) => return elsewhere(Err(why)),
    };
    let (columns, parameters) = (listed.as_deref().unwrap_or_default(), table.get("Parameters"));
    let is_only = |name: &str| matches!(columns, [only] if only.name.as_str() == name);
    let is_placeholder =
        is_only("col") && columns[0].parsed_type().is_some_and(|it| it.to_string() == "array<string>");
    if (is_placeholder || columns.is_empty()) && spark::is_spark_table(parameters) {
        return elsewhere(
            spark::schema(parameters, keys).ok_or("the Spark schema in its parameters cannot be read"),
        );
    }
    let defined = if trino::is_view(table) {
        let defined = trino::columns(table).ok_or("the Trino view's definition cannot be read");
        if is_only("dummy") || columns.is_empty() {
            return elsewhere(defined.map(|columns| Schema { columns, keys }));
        }
        // Athena lists a view's real columns too, which serve where its definition cannot be read.
        defined.ok().map(Ok)
    } else {
        let defined = avro_parameter(table, AVRO_LITERAL).map(|literal| avro_columns(&literal));
        defined.map(|defined| {
            Ok(only_listed(defined.ok_or("its Avro schema cannot be read")?, columns, &keys, facts))
        })
    };
    let Some(defined) = defined else {
        return Columns { schema: listed_schema(table, listed, keys), overridden: None, is_listed: true };
    };
    let schema = defined.map(|defined| Schema { columns: merged(defined, columns), keys: keys.clone() });
    let overridden = listed.filter(|listed| !schema.as_ref().is_ok_and(|schema| schema.columns == *listed));
    Columns { schema, overridden: overridden.map(|columns| Schema { columns, keys }), is_listed: false }
}

pub fn partition_keys(table: &Json<'_>) -> Result<Vec<Element>, &'static str> {
    match table.get("PartitionKeys") {
        Json::Null => Ok(Vec::new()),
        keys => columns_of(keys, &mut TableFacts::default()),
    }
}

/// An engine that takes the list of columns from Glue offers only those, however many fields the Avro schema
/// has. The others are noted. Where `Columns` lists none of the fields, they all count.
fn only_listed(
    defined: Vec<Element>,
    listed: &[Element],
    keys: &[Element],
    facts: &mut TableFacts,
) -> Vec<Element> {
    let names: HashSet<_> = listed.iter().map(|column| &column.name).collect();
    let (known, mut others): (Vec<_>, Vec<_>) =
        defined.into_iter().partition(|field| names.contains(&field.name));
    others.retain(|field| keys.iter().all(|key| key.name != field.name));
    if known.is_empty() {
        return others;
    }
    facts.unlisted_avro_fields = others.into_iter().map(|field| field.name).collect();
    known
}

fn listed_schema(table: &Json<'_>, listed: Option<Vec<Element>>, keys: Vec<Element>) -> SchemaOrWhy {
    let storage = table.get("StorageDescriptor");
    match listed {
        Some(columns) if !columns.is_empty() => Ok(Schema { columns, keys }),
        _ if kind(table) == Some(Kind::Link) => Err("it is a link, exported without its target's columns"),
        _ if storage.get("SchemaReference").is_object() => Err("its schema is kept in a schema registry"),
        _ if !storage.is_object() => Err("the export has no StorageDescriptor for it"),
        _ if table_format(table) == Some(TableFormat::Iceberg) => {
            Err("Glue lists no columns for it, and its Iceberg metadata is not read")
        }
        Some(columns) => Ok(Schema { columns, keys }),
        None => Err("the export has no Columns for it"),
    }
}

/// The `defined` columns, with Glue's spelling of an equal type and Glue's comment, which is the one
/// that people edit.
fn merged(mut defined: Vec<Element>, listed: &[Element]) -> Vec<Element> {
    let by_name: HashMap<_, _> = listed.iter().map(|column| (&column.name, column)).collect();
    for column in &mut defined {
        let Some(twin) = by_name.get(&column.name) else { continue };
        // By their spelling, since Glue's copy lacks the precision of a timestamp.
        let spelling = |it: &Element| it.parsed_type().map(|hive_type| Name::new(&hive_type.to_string()));
        if spelling(twin) == spelling(column) {
            column.hive_type.clone_from(&twin.hive_type);
        }
        column.description = twin.description.clone().or(column.description.take());
    }
    defined
}

/// Whether an entry of `Columns` is a present column. Iceberg also lists dropped and renamed ones, and
/// its 2021 layout lists struct members and partition fields.
pub fn is_current(column: &Json<'_>) -> bool {
    is_column(column) && !column.get("Parameters").get("iceberg.field.current").is_word("false")
}

fn is_column(column: &Json<'_>) -> bool {
    let usage = column.get("Parameters").get("iceberg.field.usage");
    usage.text().is_none() || usage.is_word("schema-column")
}

/// Returns `None` where the writer does not say.
pub fn is_required(column: &Json<'_>) -> Option<bool> {
    let parameters = column.get("Parameters");
    let truth = |key| parameters.get(key).text().map(|_| parameters.get(key).is_word("true"));
    truth("iceberg.field.optional").map(|optional| !optional).or_else(|| truth("trino_not_null"))
}

fn columns_of(list: &Json<'_>, facts: &mut TableFacts) -> Result<Vec<Element>, &'static str> {
    let list = list.items().ok_or("its columns are not a list")?;
    let mut columns = Vec::with_capacity(list.len());
    for column in list {
        let name = Name::lower(&column.get("Name").text().ok_or("one of its columns has no name")?);
        let parameters = column.get("Parameters");
        if parameters.is_object() {
            let (id, current) =
                (parameters.get("iceberg.field.id").text().filter(|_| is_column(column)), is_current(column));
            facts.field_ids.extend(id.map(|id| FieldId { name: name.clone(), id: id.into(), current }));
            if !current {
                continue;
            }
            facts.required.extend(is_required(column).map(|required| (name.clone(), required)));
        }
        columns.push(Element {
            name,
            hive_type: Some(spelled(&column.get("Type").text().unwrap_or_default())),
            description: description(column.get("Comment")).map(|text| text.as_str().into()),
            ..Element::default()
        });
    }
    Ok(columns)
}

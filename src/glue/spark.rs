//! Spark and Delta tables, whose real schema is JSON in their parameters.

use super::json::Json;
use super::schema::{Schema, description};
use crate::core::base::name::Name;
use crate::core::schema::dataset::Element;
use crate::core::schema::hive::{HiveType, Member};

pub const SCHEMA: &str = "spark.sql.sources.schema";

pub fn is_spark_table(parameters: &Json<'_>) -> bool {
    parameters.members().iter().any(|(key, _)| key.starts_with("spark.sql.sources."))
}

/// Returns `None` if the schema cannot be read. `declared` are the partition keys that Glue itself lists.
pub fn schema(parameters: &Json<'_>, declared: Vec<Element>) -> Option<Schema> {
    let text = match parameters.get(SCHEMA).text() {
        Some(whole) => whole.into_owned(),
        None => schema_parts(parameters)?.concat(),
    };
    let mut columns = Vec::new();
    for field in Json::parse(&text)?.get("fields").items()? {
        columns.push(Element {
            name: Name::lower(&field.get("name").text()?),
            hive_type: Some(hive_type(field.get("type"))?.to_string().into()),
            description: description(field.get("metadata").get("comment")).map(|text| text.as_str().into()),
            ..Element::default()
        });
    }
    // Delta leaves an empty schema here when the real one is only in its log.
    if columns.is_empty() {
        return None;
    }
    let mut keys = declared;
    if keys.is_empty() {
        // A table without partitions has no such parameters.
        let names = numbered(parameters, "numPartCols", "partCol").unwrap_or_default();
        keys = names
            .iter()
            .filter_map(|name| columns.iter().find(|column| column.name == Name::new(name)).cloned())
            .collect();
    }
    // Spark's schema holds the partition keys too, and it is the one that Spark reads.
    for key in &mut keys {
        if let Some(place) = columns.iter().position(|column| column.name == key.name) {
            let column = columns.remove(place);
            *key = Element { description: column.description.clone().or(key.description.take()), ..column };
        }
    }
    Some(Schema { columns, keys })
}

pub fn schema_parts(parameters: &Json<'_>) -> Option<Vec<String>> {
    numbered(parameters, "numParts", "part")
}

/// The values of `….{item}.0` up to the number that `….{count}` gives, if all are there.
fn numbered(parameters: &Json<'_>, count: &str, item: &str) -> Option<Vec<String>> {
    let count: usize = parameters.get(&format!("{SCHEMA}.{count}")).text()?.trim().parse().ok()?;
    (0..count)
        .map(|index| Some(parameters.get(&format!("{SCHEMA}.{item}.{index}")).text()?.into_owned()))
        .collect()
}

fn hive_type(spark: &Json<'_>) -> Option<HiveType> {
    if let Some(word) = spark.text() {
        return Some(HiveType::parse(&word));
    }
    let inner = |key| hive_type(spark.get(key)).map(Box::new);
    match spark.get("type").text()?.as_ref() {
        "array" => Some(HiveType::Array(inner("elementType")?)),
        "map" => Some(HiveType::Map(inner("keyType")?, inner("valueType")?)),
        "udt" => hive_type(spark.get("sqlType")),
        "struct" => {
            let member = |field: &Json<'_>| {
                Some(Member {
                    name: Name::new(&field.get("name").text()?),
                    hive_type: hive_type(field.get("type"))?,
                })
            };
            spark.get("fields").items()?.iter().map(member).collect::<Option<_>>().map(HiveType::Struct)
        }
        _ => None,
    }
}

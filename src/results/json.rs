//! Tells JSON inputs apart by their members, in one pass, so that a list of partitions is never held.

use std::fmt;

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, de};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::checks::{CheckResult, WHAT_PROVE_READS, read_result_set, too_many_values};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::time::{Time, parse_start};
use crate::core::proof::tally::Partition;

pub enum Document {
    Results(Vec<CheckResult>),
    /// A page of partitions, which were handed on one by one.
    Partitions {
        has_next_page: bool,
    },
    DbtRun(Value),
    DbtManifest,
}

pub struct ListedPartition {
    pub table: TableId,
    pub catalog_id: Option<Text>,
    pub partition: Partition,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GluePartition {
    values: Vec<Text>,
    database_name: Name,
    table_name: Name,
    catalog_id: Option<Text>,
    #[serde(default)]
    creation_time: Value,
    storage_descriptor: Option<Storage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Storage {
    columns: Option<Vec<Column>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Column {
    name: Name,
    #[serde(default)]
    r#type: Text,
}

impl From<GluePartition> for ListedPartition {
    fn from(listed: GluePartition) -> Self {
        // Version 1 of the AWS CLI writes seconds, and version 2 writes text.
        let created = match &listed.creation_time {
            Value::String(text) => parse_start(text).ok(),
            other => other.as_f64().and_then(|seconds| Time::from_timestamp(seconds as i64, 0)),
        };
        let columns =
            listed.storage_descriptor.and_then(|it| it.columns).filter(|columns| !columns.is_empty());
        let columns = columns.map(|columns| columns.into_iter().map(|it| (it.name, it.r#type)).collect());
        Self {
            table: TableId::new(&listed.database_name, &listed.table_name),
            catalog_id: listed.catalog_id,
            partition: Partition { values: listed.values, created, columns },
        }
    }
}

struct Reader<'a> {
    take: &'a mut dyn FnMut(ListedPartition) -> Result<()>,
    /// Why `take` stopped the parser.
    failure: Option<Error>,
}

/// The members that tell a document's kind. Large ones are null here.
struct TopLevel<'r, 'a>(&'r mut Reader<'a>);

impl<'de> Visitor<'de> for TopLevel<'_, '_> {
    type Value = Map<String, Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            let value = match key.as_str() {
                "Partitions" => map.next_value_seed(&mut *self.0).map(|()| Value::Null),
                "ResultSet" | "NextToken" | "metadata" | "results" | "args" => {
                    map.next_value::<Box<RawValue>>().and_then(|it| bounded(&it))
                }
                _ => map.next_value().map(|IgnoredAny| Value::Null),
            };
            members.insert(key, value?);
        }
        Ok(members)
    }
}

fn bounded<E: de::Error>(json: &RawValue) -> Result<Value, E> {
    match too_many_values(json.get()) {
        Some(why) => Err(E::custom(why)),
        None => serde_json::from_str(json.get()).map_err(E::custom),
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, list: D) -> Result<(), D::Error> {
        list.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of partitions")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(partition) = list.next_element::<GluePartition>()? {
            if let Err(error) = (self.take)(partition.into()) {
                self.failure = Some(error);
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}

/// Reads the next document of a stream, and hands any partitions in it to `take`. Returns `None` at the end.
pub fn read_json<'de>(
    file: &str,
    parser: &mut serde_json::Deserializer<impl serde_json::de::Read<'de>>,
    take: &mut dyn FnMut(ListedPartition) -> Result<()>,
) -> Result<Option<Document>> {
    if parser.end().is_ok() {
        return Ok(None);
    }
    let refuse = |cause: String, next_step: &str| Error::new(cause).at(file).next(next_step);
    let mut reader = Reader { take, failure: None };
    let members = de::Deserializer::deserialize_map(parser, TopLevel(&mut reader)).map_err(|error| {
        match reader.failure {
            Some(failure) => failure.at(file),
            None if error.is_eof() => {
                refuse(format!("the file is cut off at line {}", error.line()), "save it again")
            }
            None => refuse(format!("it cannot be read: {error}"), WHAT_PROVE_READS),
        }
    })?;
    let has = |key: &str| members.contains_key(key);
    let has_next_page =
        members.get("NextToken").and_then(Value::as_str).is_some_and(|token| !token.is_empty());
    let document = match members.get("ResultSet") {
        Some(_) if has_next_page => {
            return Err(refuse(
                "it is only the first page of a result".to_owned(),
                "fetch it without --max-items",
            ));
        }
        Some(result) => Document::Results(read_result_set(file, result)?),
        None if has("Partitions") => Document::Partitions { has_next_page },
        None if has("nodes") && has("sources") => Document::DbtManifest,
        None if has("results") && has("metadata") => Document::DbtRun(members.into()),
        None if has("TableList") || has("Table") => {
            return Err(refuse("it is an export of tables".to_owned(), "record it with `purport import`"));
        }
        None => return Err(refuse("it is JSON of another kind".to_owned(), WHAT_PROVE_READS)),
    };
    Ok(Some(document))
}

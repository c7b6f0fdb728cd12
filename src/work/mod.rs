//! Reads what running work leaves behind, telling each document by its content: Athena's query history, OpenLineage
//! events and dbt's manifest.

mod athena;
mod openlineage;

use std::fmt;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use self::athena::QueryExecution;
pub use self::openlineage::add_event;
use crate::core::base::error::{Error, Result};
use crate::core::trace::history::Execution;

pub const WHAT_TO_GIVE: &str =
    "name dbt's manifest.json, the output of `aws athena batch-get-query-execution`, or OpenLineage events";

pub enum Item {
    /// `None` for a query that has not ended.
    Query(Option<Execution>),
    /// How many queries Athena could not return.
    Unprocessed(usize),
    Event(Value),
    Manifest(Value),
}

/// The members of an event or a manifest that are read. The others can be large, or hold values.
const KEPT: [&str; 12] = [
    "eventType",
    "eventTime",
    "run",
    "job",
    "inputs",
    "outputs",
    "dataset",
    "metadata",
    "nodes",
    "sources",
    "exposures",
    "groups",
];

struct Reader<'t> {
    take: &'t mut dyn FnMut(Item) -> Result<()>,
    /// The error that stopped the parser, since serde's errors cannot carry a next step.
    failure: Option<Error>,
}

/// Hands each item of the documents to `take` as soon as it is parsed.
pub fn read_json<'de>(
    file: &str,
    mut parser: serde_json::Deserializer<impl serde_json::de::Read<'de>>,
    take: &mut dyn FnMut(Item) -> Result<()>,
) -> Result<()> {
    let mut reader = Reader { take, failure: None };
    // `end` only peeks, so it also tells whether another document follows.
    while parser.end().is_err() {
        if let Err(error) = Document(&mut reader).deserialize(&mut parser) {
            let cause = match error.classify() {
                serde_json::error::Category::Eof => format!("the file is cut off at line {}", error.line()),
                serde_json::error::Category::Syntax => format!("not valid JSON: {error}"),
                _ => error.to_string(),
            };
            return Err(reader.failure.unwrap_or_else(|| Error::new(cause).next(WHAT_TO_GIVE)).at(file));
        }
    }
    Ok(())
}

impl Reader<'_> {
    fn hand_on<E: de::Error>(&mut self, item: Result<Item>) -> std::result::Result<(), E> {
        item.and_then(&mut self.take).map_err(|error| E::custom(self.failure.insert(error)))
    }
}

struct Document<'r, 't>(&'r mut Reader<'t>);
struct Queries<'r, 't>(&'r mut Reader<'t>);

impl<'de> DeserializeSeed<'de> for Document<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, from: D) -> std::result::Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Document<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or a list of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> std::result::Result<(), A::Error> {
        while items.next_element_seed(Document(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> std::result::Result<(), A::Error> {
        let (reader, mut kept, mut is_athenas) = (self.0, Map::new(), false);
        while let Some(key) = members.next_key::<String>()? {
            match key.as_str() {
                "QueryExecutions" => members.next_value_seed(Queries(reader))?,
                "QueryExecution" => {
                    reader.hand_on(members.next_value::<QueryExecution>()?.ended().map(Item::Query))?
                }
                "UnprocessedQueryExecutionIds" => {
                    let ids: Option<Vec<IgnoredAny>> = members.next_value()?;
                    reader.hand_on(Ok(Item::Unprocessed(ids.map_or(0, |ids| ids.len()))))?;
                }
                _ if KEPT.contains(&key.as_str()) || athena::MEMBERS.contains(&key.as_str()) => {
                    kept.insert(key, members.next_value()?);
                    continue;
                }
                _ => {
                    members.next_value::<IgnoredAny>()?;
                    continue;
                }
            }
            is_athenas = true;
        }
        if is_athenas { Ok(()) } else { reader.hand_on(recognise(kept.into())) }
    }
}

fn recognise(document: Value) -> Result<Item> {
    let has = |member| document.get(member).is_some();
    match document["metadata"]["dbt_schema_version"].as_str().and_then(|address| address.rsplit('/').nth(1)) {
        Some("manifest") => Ok(Item::Manifest(document)),
        Some(kind) => {
            Err(Error::new(format!("it is dbt's `{kind}` file, not its manifest")).next(WHAT_TO_GIVE))
        }
        None if has("eventTime") && (has("job") || has("dataset")) => Ok(Item::Event(document)),
        None if has("QueryExecutionId") => {
            let execution = serde_json::from_value::<QueryExecution>(document);
            execution
                .map_err(|error| Error::new(error.to_string()).next(WHAT_TO_GIVE))?
                .ended()
                .map(Item::Query)
        }
        None if has("QueryExecutionIds") => Err(Error::new("it has only the ids of queries").next(
            "pass them, 50 at a time, to `aws athena batch-get-query-execution`, and name what that prints",
        )),
        None => {
            Err(Error::new("it is no dbt manifest, query history or OpenLineage event").next(WHAT_TO_GIVE))
        }
    }
}

impl<'de> DeserializeSeed<'de> for Queries<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, from: D) -> std::result::Result<(), D::Error> {
        from.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Queries<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of queries")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> std::result::Result<(), A::Error> {
        while let Some(execution) = items.next_element::<QueryExecution>()? {
            self.0.hand_on(execution.ended().map(Item::Query))?;
        }
        Ok(())
    }
}

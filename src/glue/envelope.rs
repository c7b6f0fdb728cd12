//! The shapes in which tables arrive. Tables are handed on one at a time, as they are parsed.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::collector::Collector;
use super::json::{Json, Key, Members, ValueLimit};
use super::pages::Page;
use super::wrong_input::{USE_GET_TABLES, look_alike};
use crate::core::base::error::{Error, Result};

/// Parses one document, or one item of a top-level array.
pub struct Document<'i, 'o> {
    pub collector: &'i mut Collector<'o>,
    /// The page that a bare table belongs to, within an array.
    pub array: Option<&'i mut Page>,
}

impl<'de> DeserializeSeed<'de> for Document<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Document<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Glue's tables")
    }

    // The default would quote the text, which for `--output text` is the whole file.
    fn visit_str<E: de::Error>(self, _: &str) -> Result<(), E> {
        self.collector.abort_on(Err(
            Error::new("this is plain text, not Glue's tables as JSON or YAML").next(USE_GET_TABLES)
        ))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        let (mut page, mut items) = (self.collector.new_page(), 0);
        while access
            .next_element_seed(Document { collector: self.collector, array: Some(&mut page) })?
            .is_some()
        {
            items += 1;
        }
        if items == 0 || page.length > 0 {
            self.collector.add_page(page);
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        let (mut members, mut page, mut versions) = (Members::new(), None, false);
        let limit = ValueLimit::new();
        while let Some(Key(key)) = access.next_key()? {
            match key.as_ref() {
                "TableList" => {
                    let page = page.get_or_insert_with(|| self.collector.new_page());
                    access.next_value_seed(EachItem(&mut |table| {
                        let added = self.collector.add_table(table, Some(page));
                        self.collector.abort_on(added)
                    }))?;
                }
                "TableVersions" => {
                    versions = true;
                    access.next_value_seed(EachItem(&mut |version| {
                        let added = self.collector.add_version(version);
                        self.collector.abort_on(added)
                    }))?;
                }
                _ => members.push((key, access.next_value_seed(&limit)?)),
            }
        }
        let object = Json::Object(members);
        let added = match page {
            Some(page) => {
                self.collector.add_page(Page { continues: object.get("NextToken").text().is_some(), ..page });
                Ok(())
            }
            None if versions => Ok(()),
            None => add_single(self.collector, object, self.array),
        };
        self.collector.abort_on(added)
    }
}

/// An object that holds no list: one table or one version, with or without a wrapper.
fn add_single(collector: &mut Collector<'_>, object: Json<'_>, array: Option<&mut Page>) -> Result<()> {
    if let Some(crawlers) = object.get("Crawlers").items() {
        // `batch-get-crawlers` gives only those that it was asked for.
        let is_last =
            object.get("NextToken").text().is_none() && *object.get("CrawlersNotFound") == Json::Null;
        return collector.add_crawlers(crawlers, is_last);
    }
    if object.get("Crawler").is_object() {
        return collector.add_crawlers(std::slice::from_ref(object.get("Crawler")), false);
    }
    if let Json::Object(input) = object.get("TableInput")
        && collector.takes_requests()
    {
        let place = object.members().iter().filter(|(key, _)| key == "DatabaseName" || key == "CatalogId");
        return collector.add_table(Json::Object(input.iter().chain(place).cloned().collect()), None);
    }
    let version = object.get("TableVersion");
    if version.is_object() {
        return collector.add_version(version.clone());
    }
    if object.get("Table").is_object() && object.get("Name").text().is_none() {
        return match object.get("VersionId").text() {
            Some(_) => collector.add_version(object),
            None => collector.add_table(object.get("Table").clone(), None),
        };
    }
    if array.is_none() && object.get("Name").text().is_none() {
        let unknown = || Error::new("there is no `TableList` and no `Table` here").next(USE_GET_TABLES);
        return Err(look_alike(&object).unwrap_or_else(unknown));
    }
    collector.add_table(object, array)
}

/// Hands each item of a list to a function, without keeping the list.
struct EachItem<'f, 'de>(&'f mut dyn FnMut(Json<'de>) -> Result<(), de::value::Error>);

impl<'de> DeserializeSeed<'de> for EachItem<'_, 'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for EachItem<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of tables")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        while let Some(item) = access.next_element_seed(&ValueLimit::new())? {
            (self.0)(item).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}

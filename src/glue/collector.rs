//! Gathers the inputs of one import into tables by database.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::canonical::{canonical, pattern_warnings};
use super::json::Json;
use super::options::Options;
use super::pages::{Page, whole_databases};
use super::wrong_input::{USE_GET_TABLES, look_alike};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::time::{Time, parse_start};
use crate::core::catalog::observe::SeenDatabase;
use crate::core::catalog::updates::TableUpdate;

/// What one snapshot will observe.
#[derive(Debug, Default)]
pub struct Export {
    /// Set only for a table's past version, which carries its own time.
    pub at: Option<Time>,
    pub databases: BTreeMap<Name, SeenDatabase>,
}

pub struct Collector<'a> {
    options: Options<'a>,
    /// The input that is being read.
    pub file: String,
    current: Export,
    /// One export for each past version of a table, with its version number.
    versions: Vec<(Export, u64)>,
    pages: Vec<Page>,
    /// With `--database`: the `DatabaseName` in the tables, which must be the same in all.
    own_database: Option<Name>,
    /// The error that stopped the parser. It is kept here because serde's errors cannot carry a next step.
    pub failure: Option<Error>,
}

impl<'a> Collector<'a> {
    pub fn new(options: Options<'a>) -> Self {
        let (file, current, versions, pages) = Default::default();
        Self { options, file, current, versions, pages, own_database: None, failure: None }
    }

    pub fn abort_on<E: serde::de::Error>(&mut self, result: Result<()>) -> Result<(), E> {
        result.map_err(|error| E::custom(self.failure.insert(error)))
    }

    pub fn new_page(&self) -> Page {
        Page { file: self.file.clone(), ..Page::default() }
    }

    pub fn add_page(&mut self, mut page: Page) {
        page.databases.extend(self.options.database.cloned());
        for database in &page.databases {
            self.current.databases.entry(database.clone()).or_default();
        }
        self.pages.push(page);
    }

    pub fn add_table(&mut self, table: Json<'_>, page: Option<&mut Page>) -> Result<()> {
        let position = page.as_ref().map_or(1, |page| page.length + 1);
        let update = update_of(&table);
        let (id, catalog_id, bytes) = self.prepare(table, position)?;
        let content = (self.options.keep)(&bytes)?;
        if let Some(page) = page {
            page.length += 1;
            page.databases.insert(id.database.clone());
        }
        let database = self.current.databases.entry(id.database.clone()).or_default();
        if let Some((known, other)) =
            database.catalog_id.as_ref().zip(catalog_id.as_ref()).filter(|(a, b)| a != b)
        {
            return Err(Error::new(format!(
                "database {} comes with CatalogId {known} and with {other}",
                id.database
            ))
            .next("import each account by itself, with --database NAME or --catalog-branch NAME"));
        }
        database.catalog_id = database.catalog_id.take().or(catalog_id);
        database.may_have_views |= super::may_be_view(&bytes);
        if let Some(update) = update {
            let newest = database.updates.entry(id.table.clone()).or_insert(update);
            *newest = update.max(*newest);
        }
        match database.tables.entry(id.table.clone()) {
            Entry::Vacant(entry) => drop(entry.insert(content)),
            Entry::Occupied(entry) if *entry.get() == content => {}
            Entry::Occupied(_) => {
                return Err(Error::new(format!(
                    "table {id} occurs twice among the inputs, with different contents"
                ))
                .next("import exports of different times one by one, each with its --at"));
            }
        }
        Ok(())
    }

    pub fn add_version(&mut self, version: Json<'_>) -> Result<()> {
        let (table, position) = (version.get("Table"), self.versions.len() + 1);
        // The number only orders versions that have the same time, so an export may leave it out.
        let number = [&version, table].iter().find_map(|holder| holder.get("VersionId").text()?.parse().ok());
        let (id, catalog_id, bytes) = self.prepare(table.clone(), position)?;
        let update = update_of(table).ok_or_else(|| {
            Error::new(format!("version {} of {id} has no readable UpdateTime", number.unwrap_or_default()))
                .next("export with `aws glue get-table-versions`, without a --query")
        })?;
        let exported = SeenDatabase {
            whole: false,
            catalog_id,
            updates: [(id.table.clone(), update)].into(),
            tables: [(id.table, (self.options.keep)(&bytes)?)].into(),
            may_have_views: super::may_be_view(&bytes),
        };
        self.versions.push((
            Export { at: Some(update.at), databases: [(id.database, exported)].into() },
            number.unwrap_or_default(),
        ));
        Ok(())
    }

    fn prepare(&mut self, table: Json<'_>, position: usize) -> Result<(TableId, Option<Text>, Vec<u8>)> {
        (self.options.on_table)();
        let name = table.get("Name").text().map(|name| Name::new(&name));
        let own = table.get("DatabaseName").text().map(|name| Name::lower(&name));
        let is_surely_glue = name.is_some()
            && (table.get("StorageDescriptor").is_object() || table.get("TargetTable").is_object());
        if let Some(error) = look_alike(&table).filter(|_| !is_surely_glue) {
            return Err(error);
        }
        let catalog_id = table.get("CatalogId").text().map(Text::from);
        let (Some(name), Json::Object(members)) = (name, table) else {
            return Err(
                Error::new(format!("table {position} of the list has no `Name`")).next(USE_GET_TABLES)
            );
        };
        let database = match (self.options.database, own) {
            (Some(given), own) => {
                self.require_one_database(own)?;
                given.clone()
            }
            (None, Some(own)) => own,
            (None, None) => {
                return Err(Error::new(format!("table {name} has no `DatabaseName`"))
                    .next("name its database with --database NAME"));
            }
        };
        let bytes = canonical(members, &database, self.options.volatile_parameters);
        Ok((TableId::new(&database, &name), catalog_id, bytes))
    }

    fn require_one_database(&mut self, own: Option<Name>) -> Result<()> {
        let Some(own) = own else { return Ok(()) };
        let first = self.own_database.get_or_insert_with(|| own.clone());
        if *first == own {
            return Ok(());
        }
        Err(Error::new(format!("--database would merge the databases {first} and {own}"))
            .next("import them one by one"))
    }

    /// The snapshots to make, oldest first, and warnings about them.
    pub fn finish(mut self) -> Result<(Vec<Export>, Vec<String>)> {
        let mut warnings = pattern_warnings(self.options.volatile_parameters);
        let has_tables = !self.pages.is_empty() || !self.current.databases.is_empty();
        if !self.versions.is_empty() && has_tables {
            return Err(Error::new(
                "the inputs mix `get-table-versions` output, which has its own times, with other exports",
            )
            .next("import the two kinds one after the other"));
        }
        if !self.versions.is_empty() {
            self.versions.sort_by_key(|(export, number)| (export.at, *number));
            return Ok((self.versions.into_iter().map(|(export, _)| export).collect(), warnings));
        }
        let found = whole_databases(&self.pages, &self.options)?;
        for (name, database) in &mut self.current.databases {
            database.whole = found.whole.contains(name);
        }
        self.current.databases.retain(|_, database| database.whole || !database.tables.is_empty());
        if self.current.databases.is_empty() && (!self.options.complete || self.pages.is_empty()) {
            return Err(
                Error::new(format!("{}: there is no table to record", self.file)).next(USE_GET_TABLES)
            );
        }
        warnings.extend(found.notices);
        Ok((vec![self.current], warnings))
    }
}

fn update_of(table: &Json<'_>) -> Option<TableUpdate> {
    let created = time_of(table.get("CreateTime"));
    Some(TableUpdate {
        at: time_of(table.get("UpdateTime")).or(created)?,
        created,
        version: table.get("VersionId").text().and_then(|number| number.parse().ok()),
    })
}

/// Epoch seconds from version 1 of the CLI; text from version 2 and boto3.
fn time_of(value: &Json<'_>) -> Option<Time> {
    let text = value.text()?;
    match text.parse::<f64>() {
        Ok(seconds) => Time::from_timestamp(seconds as i64, 0).filter(|_| seconds.is_finite()),
        Err(_) => parse_start(&text).ok(),
    }
}

//! Gathers the inputs of one import into tables by database.

use std::collections::btree_map::Entry;

use super::canonical::{canonical, pattern_warnings};
use super::crawler::read_crawler;
use super::json::Json;
use super::options::Options;
use super::pages::{Page, whole_databases};
use super::wrong_input::{USE_GET_TABLES, look_alike};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::time::{Time, parse_aws_time};
use crate::core::catalog::crawler::SeenCrawlers;
use crate::core::catalog::observe::{CrawlersBySource, Export, SeenDatabase, Sightings};
use crate::core::catalog::origin::Origin;
use crate::core::catalog::updates::TableUpdate;

const BY_SOURCE: &str =
    "import each account and region with its own --source, or from a folder named ACCOUNT/REGION";

pub struct Collector<'a> {
    options: Options<'a>,
    /// The input that is being read.
    pub file: String,
    current: Sightings,
    /// The account of some tables that were passed over, since another source owns them.
    other_owner: Option<Text>,
    /// One export for each past version of a table, with its version number.
    versions: Vec<(Export, u64)>,
    pages: Vec<Page>,
    crawlers: Option<SeenCrawlers>,
    /// With `--database`: the `DatabaseName` in the tables, which must be the same in all.
    own_database: Option<Name>,
    /// The error that stopped the parser. It is kept here because serde's errors cannot carry a next step.
    pub failure: Option<Error>,
}

impl<'a> Collector<'a> {
    pub fn new(options: Options<'a>) -> Self {
        let (file, current, versions, pages, crawlers) = Default::default();
        Self {
            options,
            file,
            current,
            versions,
            pages,
            crawlers,
            other_owner: None,
            own_database: None,
            failure: None,
        }
    }

    pub fn abort_on<E: serde::de::Error>(&mut self, result: Result<()>) -> Result<(), E> {
        result.map_err(|error| E::custom(self.failure.insert(error)))
    }

    pub fn new_page(&self) -> Page {
        Page { file: self.file.clone(), ..Page::default() }
    }

    pub fn add_page(&mut self, mut page: Page) {
        page.databases.extend(self.options.database.cloned());
        if page.databases.is_empty() && page.length > 0 {
            return;
        }
        for database in &page.databases {
            self.current.entry(database.clone()).or_default();
        }
        self.pages.push(page);
    }

    pub fn takes_requests(&self) -> bool {
        self.options.takes_requests
    }

    pub fn add_crawlers(&mut self, crawlers: &[Json<'_>], is_last_page: bool) -> Result<()> {
        let seen = self.crawlers.get_or_insert_default();
        seen.whole |= is_last_page && !self.options.partial;
        seen.crawlers.extend(crawlers.iter().map(read_crawler).collect::<Result<Vec<_>>>()?);
        Ok(())
    }

    pub fn add_table(&mut self, table: Json<'_>, page: Option<&mut Page>) -> Result<()> {
        let position = page.as_ref().map_or(1, |page| page.length + 1);
        let update = update_of(&table);
        let raw = self.options.keep_raw.and_then(|keep| Some((keep, serde_json::to_string(&table).ok()?)));
        let (id, catalog_id, bytes) = self.prepare(table, position)?;
        let is_anothers = catalog_id.as_deref().is_some_and(self.options.is_of_another_source);
        if let Some(page) = page {
            page.length += 1;
            page.databases.extend((!is_anothers).then(|| id.database.clone()));
        }
        // The owner's own export is the record of such a table. Only the name of a link to its database is kept.
        if is_anothers {
            self.other_owner.clone_from(&catalog_id);
            if let Some(link) = self.options.database {
                self.current.entry(link.clone()).or_default().origin.catalog_id = catalog_id;
            }
            return Ok(());
        }
        let content = (self.options.keep)(&bytes)?;
        if let Some((keep, raw)) = raw {
            keep(content, raw);
        }
        let database = self.current.entry(id.database.clone()).or_default();
        if let Some((known, other)) =
            database.origin.catalog_id.as_ref().zip(catalog_id.as_ref()).filter(|(a, b)| a != b)
        {
            return Err(Error::new(format!(
                "database {} comes with CatalogId {known} and with {other}",
                id.database
            ))
            .next(BY_SOURCE));
        }
        database.origin.catalog_id = database.origin.catalog_id.take().or(catalog_id);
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
                .next(format!("if they are of different times, import them one by one, each with its --at; if of different catalogs, {BY_SOURCE}")));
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
            origin: Origin { catalog_id, ..self.origin() },
            updates: [(id.table.clone(), update)].into(),
            tables: [(id.table, (self.options.keep)(&bytes)?)].into(),
            may_have_views: super::may_be_view(&bytes),
        };
        self.versions.push((
            Export { at: Some(update.at), ..self.export([(id.database, exported)].into()) },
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

    /// That of every database of the inputs, but for its catalog id.
    fn origin(&self) -> Origin {
        let own_name = self.own_database.clone().filter(|own| Some(own) != self.options.database);
        Origin { catalog_id: None, source: self.options.source.cloned(), own_name }
    }

    fn export(&self, databases: Sightings) -> Export {
        let by_source = [(self.options.source.cloned(), databases)].into();
        Export { by_source, is_complete: self.options.complete, ..Export::default() }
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
        let has_tables = !self.pages.is_empty() || !self.current.is_empty();
        let crawlers = self
            .crawlers
            .take()
            .map(|seen| (self.options.source.cloned(), seen))
            .into_iter()
            .collect::<CrawlersBySource>();
        if !self.versions.is_empty() && (has_tables || !crawlers.is_empty()) {
            return Err(mixed_with_versions());
        }
        if !self.versions.is_empty() {
            self.versions.sort_by_key(|(export, number)| (export.at, *number));
            return Ok((self.versions.into_iter().map(|(export, _)| export).collect(), warnings));
        }
        if !has_tables && !crawlers.is_empty() {
            // It names no source of tables, so even as a complete export it empties none.
            return Ok((
                vec![Export { crawlers, is_complete: self.options.complete, ..Export::default() }],
                warnings,
            ));
        }
        if let Some(account) = self.other_owner.as_ref().filter(|_| self.current.is_empty()) {
            warnings.push(format!(
                "{}: its tables belong to the account {account}, and are recorded from that source's own export",
                self.file
            ));
            return Ok((Vec::new(), warnings));
        }
        let (found, origin) = (whole_databases(&self.pages, &self.options)?, self.origin());
        for (name, database) in &mut self.current {
            database.origin = database.origin.or(&origin);
            database.whole = found.whole.contains(name);
        }
        self.current.retain(|_, database| database.whole || !database.tables.is_empty());
        if self.current.is_empty() && (!self.options.complete || self.pages.is_empty()) {
            return Err(
                Error::new(format!("{}: there is no table to record", self.file)).next(USE_GET_TABLES)
            );
        }
        warnings.extend(found.notices);
        let databases = std::mem::take(&mut self.current);
        Ok((vec![Export { crawlers, ..self.export(databases) }], warnings))
    }
}

pub fn mixed_with_versions() -> Error {
    Error::new("the inputs mix `get-table-versions` output, which has its own times, with other exports")
        .next("import the two kinds one after the other")
}

fn update_of(table: &Json<'_>) -> Option<TableUpdate> {
    let created = time_of(table.get("CreateTime"));
    Some(TableUpdate {
        at: time_of(table.get("UpdateTime")).or(created)?,
        created,
        version: table.get("VersionId").text().and_then(|number| number.parse().ok()),
    })
}

fn time_of(value: &Json<'_>) -> Option<Time> {
    parse_aws_time(&value.text()?)
}

//! Reads an environment's catalog and tables under the model's names. Snapshots keep the names as they are there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::base::error::{Error, Result};
use super::base::name::{Name, TableId, Text};
use super::catalog::observe::SeenDatabase;
use super::catalog::{Catalog, Database};
use super::lineage::query_lineage::Relation;
use super::lineage::sql::resolve;
use super::model::environment::Environment;
use super::schema::link_target::LinkTarget;
use super::schema::sql_text::with_databases;
use super::schema::table::{ProductionUses, Table};
use super::schema::view_query::ViewQuery;

/// Fails if two of `databases` would have one name in the model.
pub fn require_distinct<'n>(
    environment: &Environment,
    databases: impl Iterator<Item = &'n Name>,
) -> Result<()> {
    let mut taken = BTreeMap::new();
    for name in databases {
        let mapped = environment.in_model(name);
        if let Some(other) = taken.insert(mapped.clone(), name).filter(|other| *other != name) {
            let cause = format!(
                "in the environment {}, both {other} and {name} would be the model's {mapped}",
                environment.name
            );
            return Err(Error::new(cause).next("correct `databases` in purport.yaml, or leave one out of the export and retract any snapshot that has it"));
        }
    }
    Ok(())
}

/// For an import under `--env`. Fails if the export has nothing of the environment's own, and a database that
/// is production's.
pub fn require_not_of_production(
    environment: &Environment,
    sightings: &BTreeMap<Name, SeenDatabase>,
    source: Option<&Text>,
    production: &Catalog,
) -> Result<()> {
    if sightings.keys().any(|name| environment.in_model(name) != *name) {
        return Ok(());
    }
    for (name, seen) in sightings {
        let origin = seen.origin(source);
        let known = production.databases.get(name);
        let twin = known.filter(|known| known.origin.conflict_with(&origin).is_none());
        let is_named = environment.databases.iter().any(|(_, model)| Name::new(model) == *name);
        let why = if environment.is_productions(name) && (twin.is_some() || (is_named && known.is_none())) {
            format!("there it is called {}", environment.there(name))
        } else if !is_named && twin.is_some_and(|twin| is_copy(seen, twin)) {
            "its account and its tables are those of production's snapshot".to_owned()
        } else {
            continue;
        };
        let cause = format!(
            "{name} is production's database, not one of the environment {}: {why}",
            environment.name
        );
        return Err(Error::new(cause).next(format!(
            "import it without --env; if the two share it, add `{name}: {name}` to the environment's `databases`"
        )));
    }
    Ok(())
}

/// A table's content includes its account and its location, so two environments never have equal ones by chance.
fn is_copy(seen: &SeenDatabase, known: &Database) -> bool {
    let equal = seen.tables.iter().filter(|(table, content)| known.tables.get(*table) == Some(content));
    seen.catalog_id.is_some() && equal.count() * 2 > seen.tables.len()
}

/// For an import with `--complete` and no `--env`. Fails if it would empty a database whose counterpart in
/// the environment is in the export.
pub fn require_not_of_environment(
    environment: &Environment,
    sightings: &BTreeMap<Name, SeenDatabase>,
    source: Option<&Text>,
    production: &Catalog,
) -> Result<()> {
    for (name, seen) in sightings {
        let own = environment.in_model(name);
        let origin = seen.origin(source);
        let would_empty = production.databases.get(&own).is_some_and(|known| {
            !known.tables.is_empty()
                && known.origin.source == origin.source
                && known.origin.conflict_with(&origin).is_none()
        });
        if would_empty && !sightings.contains_key(&own) {
            let environment = &environment.name;
            return Err(Error::new(format!(
                "the export has {name} of the environment {environment}, and --complete would empty production's {own}"
            ))
            .next(format!("import it with `--env {environment}`; if {own} is really gone, import an empty list with `--database {own}` first")));
        }
    }
    Ok(())
}

pub fn catalog_in_model(environment: &Environment, catalog: &mut Catalog) -> Result<()> {
    require_distinct(environment, catalog.databases.keys())?;
    let renamed = |(name, database): (Name, Database)| {
        (environment.in_model(&name), Database { stored_as: Some(name), ..database })
    };
    catalog.databases = std::mem::take(&mut catalog.databases).into_iter().map(renamed).collect();
    for import in &mut catalog.complete_imports {
        import.except = import.except.iter().map(|name| environment.in_model(name)).collect();
    }
    Ok(())
}

/// `table` has the model's id already.
pub fn table_in_model(environment: &Environment, catalog_names: &[Name], table: Table) -> Result<Table> {
    let (mut dataset, mut facts) = table.into_parts();
    let location = |text: &str| environment.location_in_model(text, &dataset.id.database);
    let template = dataset.read_settings.as_ref().and_then(|it| it.get("storage.location.template"));
    let mut locations = Vec::from_iter(dataset.location.iter().cloned().chain(template.map(Text::from)));
    let mut databases = BTreeSet::new();
    let is_unmapped = |text: &&Text| environment.owns_location(text).is_none() && location(text) == **text;
    let unmapped_location = dataset.location.as_ref().filter(is_unmapped).cloned();
    dataset.location = dataset.location.as_deref().map(location);
    if let Some(target) = &mut dataset.target {
        databases.insert(target.table.database.clone());
        let table = environment.table_in_model(&target.table);
        // The map says nothing of accounts, and the environment's own tables may be in another.
        if table != target.table || facts.links_within_account {
            **target = LinkTarget { table, catalog_id: None, region: None };
        }
    }
    dataset.read_settings =
        dataset.read_settings.map(|it| it.iter().map(|(key, value)| (key.into(), location(value))).collect());
    if let Some(view) = &mut facts.view {
        // Only the resolver can tell the database in `stg_sales.orders` from the table in `stg_orders.id`.
        let tables = resolve(view, None, &|_| Ok(Relation::Unseen), catalog_names)?.tables;
        databases.extend(tables.iter().map(|id| id.database.clone()));
        let rename = |id: TableId| {
            // Athena reads a table's own metadata as `"orders$partitions"`.
            let is_metadata = id.table.as_str().find('$').is_some_and(|at| at > 0);
            (is_metadata || tables.contains(&id)).then(|| environment.in_model(&id.database))
        };
        let literal = |text: &str| {
            let is_location = text.starts_with("s3") && text.contains("://") && !text.contains(' ');
            let folders = || text.split(['/', '.']).map(Name::new);
            let read =
                tables.iter().map(|id| &id.database).find(|name| folders().any(|folder| folder == **name));
            let database =
                read.map_or_else(|| dataset.id.database.clone(), |name| environment.in_model(name));
            if is_location { environment.location_in_model(text, &database) } else { text.into() }
        };
        let mapped = |sql: &Option<Text>| {
            sql.as_deref()
                .map(|sql| itertools::join(with_databases(sql, rename).split('\'').map(literal), "'").into())
        };
        dataset.view_sql = mapped(&dataset.view_sql);
        let rename_in = |query: &mut ViewQuery| {
            query.sql = mapped(&query.sql);
            query.default_database = query.default_database.as_ref().map(|name| environment.in_model(name));
        };
        rename_in(view);
        view.each_dialect.iter_mut().for_each(|(_, query)| rename_in(query));
        view.listed_tables = view.listed_tables.iter().map(|id| environment.table_in_model(id)).collect();
    }
    locations.retain(|location| environment.owns_location(location) == Some(false));
    databases.retain(|name| environment.is_productions(name));
    facts.production_uses = Some(Box::new(ProductionUses { locations, databases, unmapped_location }));
    if let Some(listed) = facts.by_listed_columns.take() {
        let listed = Table::new(listed.dataset.clone(), listed.facts.clone());
        facts.by_listed_columns = Some(Arc::new(table_in_model(environment, catalog_names, listed)?));
    }
    Ok(Table::new(dataset, facts))
}

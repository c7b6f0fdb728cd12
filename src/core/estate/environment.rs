//! Reads an environment's tables under the model's names, and keeps its exports apart from production's.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId, Text};
use crate::core::catalog::observe::{Export, SeenDatabase, Sightings};
use crate::core::catalog::{Catalog, Database};
use crate::core::lineage::query_lineage::Relation;
use crate::core::lineage::sql::resolve;
use crate::core::model::environment::Environment;
use crate::core::model::policy::Policy;
use crate::core::model::source::Label;
use crate::core::schema::link_target::LinkTarget;
use crate::core::schema::sql_text::with_databases;
use crate::core::schema::table::{ProductionUses, Table};
use crate::core::schema::view_query::ViewQuery;

/// Fails if an export was given as another environment's than its own. `environment` is the one that it was given
/// as. Returns a warning if that is only likely.
pub fn require_right_environment(
    export: &Export,
    environment: Option<&Environment>,
    policy: &Policy,
    production: &Catalog,
) -> Result<Option<String>> {
    let mut warning = None;
    for (source, sightings) in export.by_source.iter().filter(|_| !policy.environments.is_empty()) {
        let production = &by_names_in_glue(production, source.as_ref());
        if let Some(environment) = environment {
            require_not_of_production(environment, sightings, production)?;
            continue;
        }
        for environment in &policy.environments {
            if export.is_complete {
                require_not_of_environment(environment, sightings, production)?;
            }
            let is_mapped = |name: &&Name| environment.databases.in_model(name) != **name;
            if let Some(name) =
                sightings.keys().filter(is_mapped).find(|it| !production.databases.contains_key(*it))
            {
                warning.get_or_insert(format!(
                    "{name} is a database of the environment {0}; if this export is from there, retract this snapshot and import it with `--env {0}`",
                    environment.name
                ));
            }
        }
    }
    Ok(warning)
}

/// Where several sources have a name, that of `source` is kept.
fn by_names_in_glue(catalog: &Catalog, source: Option<&Label>) -> Catalog {
    let mut named = Catalog::default();
    for (name, database) in &catalog.databases {
        let name = database.name_in_glue(name);
        if database.origin.source.as_ref() == source || !named.databases.contains_key(&name) {
            named.databases.insert(name, database.clone());
        }
    }
    named
}

/// For an import under `--env`. Fails if the export has nothing of the environment's own, and a database that
/// is production's.
fn require_not_of_production(
    environment: &Environment,
    sightings: &Sightings,
    production: &Catalog,
) -> Result<()> {
    if sightings.keys().any(|name| environment.databases.in_model(name) != *name) {
        return Ok(());
    }
    for (name, seen) in sightings {
        let known = production.databases.get(name);
        let twin = known.filter(|known| known.origin.conflict_with(&seen.origin).is_none());
        let is_named = environment.databases.0.iter().any(|(_, model)| Name::new(model) == *name);
        let why = if environment.is_productions(name) && (twin.is_some() || (is_named && known.is_none())) {
            format!("there it is called {}", environment.databases.there(name))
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
    seen.origin.catalog_id.is_some() && equal.count() * 2 > seen.tables.len()
}

/// For an import with `--complete` and no `--env`. Fails if it would empty a database whose counterpart in
/// the environment is in the export.
fn require_not_of_environment(
    environment: &Environment,
    sightings: &Sightings,
    production: &Catalog,
) -> Result<()> {
    for (name, seen) in sightings {
        let own = environment.databases.in_model(name);
        let would_empty = production.databases.get(&own).is_some_and(|known| {
            !known.tables.is_empty()
                && known.origin.source == seen.origin.source
                && known.origin.conflict_with(&seen.origin).is_none()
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
        let tables = resolve(view, None, &|_| Ok(Relation::Unseen), catalog_names, &TableId::clone)?.tables;
        databases.extend(tables.iter().map(|id| id.database.clone()));
        let rename = |id: TableId| {
            // Athena reads a table's own metadata as `"orders$partitions"`.
            let is_metadata = id.table.as_str().find('$').is_some_and(|at| at > 0);
            (is_metadata || tables.contains(&id)).then(|| environment.databases.in_model(&id.database))
        };
        let literal = |text: &str| {
            let is_location = text.starts_with("s3") && text.contains("://") && !text.contains(' ');
            let folders = || text.split(['/', '.']).map(Name::new);
            let read =
                tables.iter().map(|id| &id.database).find(|name| folders().any(|folder| folder == **name));
            let database =
                read.map_or_else(|| dataset.id.database.clone(), |name| environment.databases.in_model(name));
            if is_location { environment.location_in_model(text, &database) } else { text.into() }
        };
        let mapped = |sql: &Option<Text>| {
            sql.as_deref()
                .map(|sql| itertools::join(with_databases(sql, rename).split('\'').map(literal), "'").into())
        };
        dataset.view_sql = mapped(&dataset.view_sql);
        let rename_in = |query: &mut ViewQuery| {
            query.sql = mapped(&query.sql);
            query.default_database =
                query.default_database.as_ref().map(|name| environment.databases.in_model(name));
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

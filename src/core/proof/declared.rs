//! What a table's own definition in the catalog guarantees.

use super::claim::{Claim, Statement, spelled_as};
use super::partitions::is_null_value;
use crate::core::base::name::Name;
use crate::core::base::secrets::MASK;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::format::TableFormat;
use crate::core::schema::table::Table;

/// Athena takes the partitions of Iceberg and Delta tables from their own files, unless a Delta table is read
/// through manifests.
fn has_own_partitions(dataset: &Dataset) -> bool {
    let input_format = dataset.read_settings.as_ref().and_then(|settings| settings.get("InputFormat"));
    dataset.table_format.is_some_and(TableFormat::has_own_metadata)
        && !input_format.is_some_and(|class| class.contains("Symlink"))
}

pub fn has_projection(dataset: &Dataset) -> bool {
    let enabled = dataset.read_settings.as_ref().and_then(|settings| settings.get("projection.enabled"));
    enabled.is_some_and(|value| value.trim().eq_ignore_ascii_case("true")) && !has_own_partitions(dataset)
}

/// Returns `None` if Athena reads the partitions that are registered in Glue.
pub fn why_partitions_are_ignored(dataset: &Dataset) -> Option<&'static str> {
    if has_own_partitions(dataset) {
        Some("Athena takes its partitions from the table's own metadata, and ignores these")
    } else {
        has_projection(dataset).then_some("it has partition projection, so Athena ignores them")
    }
}

/// The property of a partition key's projection, if that is of the type `kind`.
fn projection<'t>(dataset: &'t Dataset, key: &Name, kind: &str, property: &str) -> Option<&'t str> {
    let settings = dataset.read_settings.as_ref()?;
    let setting = |property| settings.get(&format!("projection.{}.{property}", key.to_lower().as_str()));
    let applies = has_projection(dataset) && dataset.is_partition_key(key);
    if applies && setting("type")?.trim().eq_ignore_ascii_case(kind) { setting(property) } else { None }
}

/// Athena fails every query that does not give each of these keys its values.
pub fn injected_keys(dataset: &Dataset) -> impl Iterator<Item = &Name> {
    dataset
        .partition_keys
        .iter()
        .flatten()
        .filter(|key| projection(dataset, key, "injected", "type").is_some())
}

/// The only values that a query can see in the partition key `key`.
fn projected_values<'t>(dataset: &'t Dataset, key: &Name) -> Option<Vec<&'t str>> {
    let values = projection(dataset, key, "enum", "values")?;
    // Athena takes a space as part of the value.
    (!values.contains(MASK)).then(|| values.split(',').collect())
}

/// Returns `None` unless `table` guarantees the claim.
pub fn why_declared(claim: &Claim, table: &Table) -> Option<&'static str> {
    let column = claim.subject.column().filter(|_| claim.subject.inner().is_empty())?;
    let projected = || projected_values(&table.dataset, column);
    match &claim.statement {
        Statement::Required if table.facts.is_required(column) == Some(true) => {
            Some("the table's format makes the column required")
        }
        Statement::Required => {
            let has_null = projected()?.iter().any(|value| value.is_empty() || is_null_value(value));
            (!has_null).then_some("an enum projection gives every row a value")
        }
        Statement::Values(allowed) => {
            let hive_type = table.dataset.type_at(&claim.subject);
            let is_allowed = |value: &&str| {
                is_null_value(value) || allowed.contains(&spelled_as(hive_type.as_ref(), value))
            };
            projected()?.iter().all(is_allowed).then_some("an enum projection lists only allowed values")
        }
        Statement::Key(_) | Statement::Reference(_) => None,
    }
}

/// Whether an earlier version of the table may have declared the claim. Most cannot have, and reading the
/// past of every table would slow each audit down.
pub fn may_have_been_declared(claim: &Claim, governed: &Dataset, observed: Option<&Table>) -> bool {
    let Some(column) = claim.subject.column().filter(|_| claim.subject.inner().is_empty()) else {
        return false;
    };
    let sides = || [governed].into_iter().chain(observed.map(|table| &table.dataset));
    let is_key = || sides().any(|side| side.is_partition_key(column));
    match claim.statement {
        Statement::Required => {
            is_key() || sides().any(|side| side.table_format == Some(TableFormat::Iceberg))
        }
        Statement::Values(_) => is_key(),
        Statement::Key(_) | Statement::Reference(_) => false,
    }
}

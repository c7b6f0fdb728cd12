//! What kind of thing a Glue table object describes, as its writers mark it.

use super::json::Json;
use crate::core::schema::dataset::Kind;
use crate::core::schema::format::{TableFormat, is_placeholder_location};

pub fn kind(table: &Json<'_>) -> Option<Kind> {
    let stated = table.get("TableType").text();
    let has_sql = table.get("ViewOriginalText").text().is_some() || table.get("ViewDefinition").is_object();
    if table.get("TargetTable").get("Name").text().is_some() {
        Some(Kind::Link)
    } else if stated.as_ref().map_or(has_sql, |stated| stated.to_ascii_uppercase().ends_with("VIEW")) {
        Some(Kind::View)
    } else {
        // An export of names alone does not say what a table is.
        (stated.is_some() || table.get("StorageDescriptor").is_object()).then_some(Kind::Table)
    }
}

/// Returns `None` for a view or a link, and where the export leaves out what would tell.
pub fn table_format(table: &Json<'_>) -> Option<TableFormat> {
    let (storage, parameters) = (table.get("StorageDescriptor"), table.get("Parameters"));
    let is_marked = |format: TableFormat| {
        ["table_type", "spark.sql.sources.provider"]
            .iter()
            .any(|key| parameters.get(key).is_word(format.word()))
    };
    let is_hudi = |value: &Json<'_>| {
        value
            .text()
            .is_some_and(|class| class.to_ascii_lowercase().contains("hudi") || class.contains("Hoodie"))
    };
    if matches!(kind(table), Some(Kind::View | Kind::Link)) {
        None
    } else if is_marked(TableFormat::Iceberg) || is_in_s3_tables(table) {
        Some(TableFormat::Iceberg)
    } else if is_marked(TableFormat::Delta) {
        Some(TableFormat::Delta)
    } else if is_marked(TableFormat::Hudi)
        || is_hudi(parameters.get("spark.sql.sources.provider"))
        || is_hudi(storage.get("InputFormat"))
    {
        Some(TableFormat::Hudi)
    } else {
        storage.is_object().then_some(TableFormat::Hive)
    }
}

fn is_in_s3_tables(table: &Json<'_>) -> bool {
    table.get("CatalogId").text().is_some_and(|id| id.contains(":s3tablescatalog/"))
}

pub fn is_federated(table: &Json<'_>) -> bool {
    is_in_s3_tables(table) || table.get("FederatedTable").is_object()
}

/// For a table as it was exported. S3 Tables, other federated catalogs and materialized views keep
/// their pointer elsewhere.
pub fn lacks_metadata_location(table: &Json<'_>) -> bool {
    let parameters = table.get("Parameters");
    parameters.get("table_type").is_word(TableFormat::Iceberg.word())
        && parameters.get("metadata_location").text().is_none()
        && table_format(table).is_some()
        && !is_federated(table)
        && !table.get("IsMaterializedView").is_word("true")
}

/// Whether Spark wrote a location and a serde that stand in for what Hive could not read.
pub fn is_spark_placeholder(table: &Json<'_>) -> bool {
    table.get("StorageDescriptor").get("Location").text().is_some_and(|it| is_placeholder_location(&it))
}

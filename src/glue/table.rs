//! Interprets a stored table object. This happens on each read, so a better reader improves all past snapshots.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::avro::{AVRO_LITERAL, avro_parameter};
use super::canonical::LACKS_METADATA_LOCATION;
use super::columns::{Columns, SchemaOrWhy, find_columns, partition_keys};
use super::format::{is_federated, is_spark_placeholder, kind, table_format};
use super::json::Json;
use super::schema::{Schema, description};
use super::settings::{read_settings, settings_among_parameters};
use super::spark::is_spark_table;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::secrets::mask_text;
use crate::core::schema::column_access::ColumnAccess;
use crate::core::schema::dataset::{Dataset, Element, Kind};
use crate::core::schema::format::TableFormat;
use crate::core::schema::link_target::LinkTarget;
use crate::core::schema::table::{ParameterLists, Table, TableFacts};
use crate::glue::view::read_view;

/// Returns `None` if `stored` is not a JSON object. A malformed member only makes the schema unknown.
pub fn read_table(id: &TableId, stored: &[u8], lists: &ParameterLists) -> Option<Table> {
    let table = Json::parse_table(stored)?;
    let (mut dataset, mut facts) = without_columns(id, &table, lists);
    if dataset.kind == Some(Kind::View) {
        let (query, view_sql) = read_view(id, &table);
        (facts.view, dataset.view_sql) = (Some(Box::new(query)), view_sql);
    }
    let keys = partition_keys(&table);
    dataset.partition_keys = keys.as_deref().ok().filter(|keys| !keys.is_empty()).map(names);
    let Columns { schema, overridden, .. } = find_columns(&table, keys, &mut facts);
    facts.access = access(&table, &dataset, &facts);
    let overridden = overridden.map(|listed| {
        with_schema(dataset.clone(), TableFacts { is_overridden: true, ..facts.clone() }, Ok(listed))
    });
    facts.by_listed_columns = overridden.map(Arc::new);
    Some(with_schema(dataset, facts, schema))
}

fn without_columns(id: &TableId, table: &Json<'_>, lists: &ParameterLists) -> (Dataset, TableFacts) {
    let (storage, parameters) = (table.get("StorageDescriptor"), table.get("Parameters"));
    let (text, serde) = (|value: &Json<'_>| value.text().map(Text::from), storage.get("SerdeInfo"));
    let (format, is_placeholder) = (table_format(table), is_spark_placeholder(table));
    let has_own_metadata = format.is_some_and(TableFormat::has_own_metadata);
    let location = if is_placeholder { serde.get("Parameters").get("path") } else { storage.get("Location") };
    let dataset = Dataset {
        id: id.clone(),
        kind: kind(table),
        table_format: format,
        description: description(table.get("Description")).or_else(|| description(parameters.get("comment"))),
        classification: text(parameters.get("classification")).filter(|_| !has_own_metadata),
        serde: text(serde.get("SerializationLibrary")).filter(|_| !has_own_metadata && !is_placeholder),
        read_settings: format
            .filter(|_| storage.is_object())
            .map(|format| read_settings(table, format, lists)),
        location: location.text().map(|location| mask_text(&location).into()),
        target: link_target(table).map(Box::new),
        ..Dataset::default()
    };
    let facts = TableFacts {
        sparse: !storage.is_object(),
        deprecated_by_crawler: parameters.get("DEPRECATED_BY_CRAWLER").text().is_some(),
        crawler: text(parameters.get("UPDATED_BY_CRAWLER")),
        is_federated: is_federated(table),
        has_own_schema: is_spark_table(parameters) || avro_parameter(table, AVRO_LITERAL).is_some(),
        has_placeholder_serde: has_own_metadata || is_placeholder,
        // Trino leaves the location out when it commits to an Iceberg table.
        location_is_optional: is_placeholder || format == Some(TableFormat::Iceberg),
        lacks_metadata_location: table.get(LACKS_METADATA_LOCATION).is_word("true"),
        links_within_account: dataset
            .target
            .as_ref()
            .is_some_and(|it| it.catalog_id == name(table.get("CatalogId"))),
        settings_among_parameters: settings_among_parameters(table, lists),
        ..TableFacts::default()
    };
    (dataset, facts)
}

fn name(value: &Json<'_>) -> Option<Name> {
    value.text().map(|text| Name::lower(&text))
}

fn link_target(table: &Json<'_>) -> Option<LinkTarget> {
    let target = table.get("TargetTable");
    let own_name = name(target.get("Name"))?;
    let or_own = |key: &str| name(target.get(key)).or_else(|| name(table.get(key)));
    Some(LinkTarget {
        table: TableId::new(&or_own("DatabaseName")?, &own_name),
        catalog_id: or_own("CatalogId"),
        region: name(target.get("Region")),
    })
}

fn with_schema(mut dataset: Dataset, mut facts: TableFacts, schema: SchemaOrWhy) -> Table {
    match schema {
        Ok(Schema { columns, keys }) => {
            // No writer puts Iceberg's partitioning into Glue, so having no keys there says nothing.
            let is_known = !keys.is_empty() || dataset.table_format != Some(TableFormat::Iceberg);
            dataset.partition_keys = is_known.then(|| names(&keys));
            dataset.elements = Some(without_duplicates(columns, keys, &mut facts.duplicates).into());
        }
        Err(why) => facts.unknown_schema = Some(why),
    }
    Table::new(dataset, facts)
}

fn names(keys: &[Element]) -> Vec<Name> {
    keys.iter().map(|key| key.name.clone()).unique().collect()
}

fn access(table: &Json<'_>, dataset: &Dataset, facts: &TableFacts) -> ColumnAccess {
    // Spark writes real serdes for Parquet and ORC, which Athena reads as any other. For its other formats
    // the serde is a stand-in, and only Spark reads them: all but CSV by name.
    let has_real_serde = dataset.serde.as_deref().is_some_and(|serde| !serde.ends_with("LazySimpleSerDe"));
    let is_for_spark_only = dataset.table_format == Some(TableFormat::Hive) && !has_real_serde;
    let provider = table
        .get("Parameters")
        .get("spark.sql.sources.provider")
        .text()
        .filter(|it| is_for_spark_only && !it.eq_ignore_ascii_case("hive"));
    match provider {
        _ if !facts.field_ids.is_empty() => ColumnAccess::ByFieldId,
        Some(provider) if provider.to_ascii_lowercase().contains("csv") => ColumnAccess::ByPosition,
        Some(_) => ColumnAccess::ByName,
        None => ColumnAccess::of(dataset),
    }
}

fn without_duplicates(
    mut elements: Vec<Element>,
    keys: Vec<Element>,
    duplicates: &mut Vec<Name>,
) -> Vec<Element> {
    elements.extend(keys);
    let mut sorted: Vec<_> = elements.iter().map(|element| element.name.as_str()).collect();
    sorted.sort_unstable();
    duplicates
        .extend(sorted.chunk_by(|a, b| a == b).filter(|run| run.len() > 1).map(|run| Name::new(run[0])));
    if !duplicates.is_empty() {
        let mut seen = BTreeSet::new();
        elements.retain(|element| seen.insert(element.name.clone()));
    }
    elements
}

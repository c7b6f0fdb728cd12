//! Picks a table's read settings out of its storage descriptor and its parameters.

use std::borrow::Cow;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::avro::AVRO_LITERAL;
use super::format::is_spark_placeholder;
use super::json::Json;
use super::patterns::matches_any;
use crate::core::base::name::Text;
use crate::core::base::secrets::mask_parameter;
use crate::core::schema::format::TableFormat;
use crate::core::schema::read_settings::ReadSettings;
use crate::core::schema::table::ParameterLists;

const TABLE_PARAMETERS: [&str; 10] = [
    "skip.header.line.count",
    "skip.footer.line.count",
    "projection.*",
    "storage.location.template",
    "*.column.index.access",
    "avro.schema.url",
    "columnMapping",
    "hashKey",
    "rangeKey",
    "sourceTable",
];
/// Trino and `TBLPROPERTIES` put these among the table's parameters, where the serde finds them too.
const SERDE_PARAMETERS: [&str; 23] = [
    "field.delim",
    "line.delim",
    "collection.delim",
    // Hive's own misspelling.
    "colelction.delim",
    "mapkey.delim",
    "escape.delim",
    NULL_FORMAT,
    "serialization.encoding",
    "serialization.escape.crlf",
    "serialization.last.column.takes.rest",
    "separatorChar",
    "quoteChar",
    "escapeChar",
    "input.regex*",
    "input.format",
    "mapping.*",
    "case.insensitive",
    "ignore.malformed.json",
    "dots.in.keys",
    "use.null.for.invalid.data",
    "timestamp.formats",
    "hoodie.query.as.ro.table",
    "bucketing_format",
];
const NULL_FORMAT: &str = "serialization.null.format";
/// A location, a copy of the column list, and the schema. All other serde parameters are read settings.
const NOT_SETTINGS: [&str; 3] = ["path", "paths", AVRO_LITERAL];
pub const INPUT_FORMAT: &str = "InputFormat";
/// The input and the output format that go with a serde, by a word in its class name. Every other serde reads text.
const STANDARD_FORMATS: [(&str, [&str; 2]); 3] = [
    (
        "parquet",
        [
            "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
            "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
        ],
    ),
    (
        "orc",
        [
            "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
            "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
        ],
    ),
    (
        "avro",
        [
            "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
            "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat",
        ],
    ),
];
const TEXT_FORMATS: [&str; 2] = [
    "org.apache.hadoop.mapred.TextInputFormat",
    "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
];

pub fn read_settings(table: &Json<'_>, format: TableFormat, lists: &ParameterLists) -> ReadSettings {
    let storage = table.get("StorageDescriptor");
    let input_format = storage.get(INPUT_FORMAT).text();
    // A Delta table that is read through manifests is a Hive table to the engine.
    let has_manifests = format == TableFormat::Delta
        && input_format.as_deref().is_some_and(|class| class.contains("Symlink"));
    let mut settings = BTreeMap::new();
    let has_serde = !format.has_own_metadata() || has_manifests;
    if has_serde {
        if !is_spark_placeholder(table) {
            settings.extend(unusual_input_format(storage).map(|class| (INPUT_FORMAT.into(), class)));
        }
        settings.extend(bucketing(storage));
        settings.extend(serde_settings(storage.get("SerdeInfo").get("Parameters")));
    }
    for (key, value) in table.get("Parameters").members() {
        let is_setting = is_table_setting(key, lists)
            || settings.contains_key(key.as_ref())
            || (has_serde && matches_any(&SERDE_PARAMETERS, key));
        if is_setting
            && !matches_any(&lists.volatile, key)
            && let Some(value) = setting_value(key, value)
        {
            settings.insert(Text::from(key.as_ref()), value.into());
        }
    }
    // An older import may have stored a secret that is masked today, and it must not reach a type.
    settings.into_iter().map(|(key, value)| (key.clone(), mask_parameter(&key, &value).into())).collect()
}

pub fn is_table_setting(key: &str, lists: &ParameterLists) -> bool {
    matches_any(&TABLE_PARAMETERS, key) || matches_any(&lists.read, key)
}

/// The keys of the serde's settings that releases up to 0.2.0 did not find, since the serde itself lacks them.
pub fn settings_among_parameters(table: &Json<'_>, lists: &ParameterLists) -> Vec<Text> {
    let of_serde = table.get("StorageDescriptor").get("SerdeInfo").get("Parameters");
    let mut keys = Vec::new();
    for (key, _) in table.get("Parameters").members() {
        let was_found = is_table_setting(key, lists) || setting_value(key, of_serde.get(key)).is_some();
        if matches_any(&SERDE_PARAMETERS, key) && !was_found {
            keys.push(key.as_ref().into());
        }
    }
    keys
}

fn setting_value<'v>(key: &str, value: &'v Json<'_>) -> Option<Cow<'v, str>> {
    value.text().or_else(|| (is_meaningful_when_empty(key) && *value != Json::Null).then(Cow::default))
}

fn class_name(class: &str) -> &str {
    class.trim().rsplit('.').next().unwrap_or(class)
}

/// Empty for a table that has a serde and no input format. Returns `None` for the serde's standard one.
fn unusual_input_format(storage: &Json<'_>) -> Option<Text> {
    let serde = storage.get("SerdeInfo").get("SerializationLibrary").text();
    let Some(class) = storage.get(INPUT_FORMAT).text() else { return serde.map(|_| Text::default()) };
    let [standard, _] = standard_formats(serde.as_deref().unwrap_or_default());
    (class_name(&class) != class_name(standard)).then(|| class.into())
}

pub fn standard_formats(serde: &str) -> [&'static str; 2] {
    let serde = class_name(serde).to_ascii_lowercase();
    STANDARD_FORMATS
        .iter()
        .find(|(word, _)| serde.contains(word))
        .map_or(TEXT_FORMATS, |(_, formats)| *formats)
}

fn bucketing(storage: &Json<'_>) -> impl Iterator<Item = (Text, Text)> {
    let columns =
        storage.get("BucketColumns").items().unwrap_or_default().iter().filter_map(Json::text).join(",");
    let count = storage
        .get("NumberOfBuckets")
        .text()
        .filter(|count| !count.trim().parse::<i64>().is_ok_and(|count| count <= 0));
    let columns = (!columns.is_empty()).then(|| ("BucketColumns".into(), columns.into()));
    columns.into_iter().chain(count.map(|count| ("NumberOfBuckets".into(), count.into())))
}

fn serde_settings<'a>(parameters: &'a Json<'_>) -> impl Iterator<Item = (Text, Text)> + 'a {
    let delimiter = parameters.get("field.delim").text();
    parameters.members().iter().filter_map(move |(key, value)| {
        let value = setting_value(key, value)?;
        // Hive writes this one by itself, as its default or as a copy of the delimiter.
        let is_filler = key == "serialization.format" && (value == "1" || Some(&value) == delimiter.as_ref());
        (!is_filler && !NOT_SETTINGS.contains(&key.as_ref())).then(|| (key.as_ref().into(), value.into()))
    })
}

/// Elsewhere `""` means the same as absent, but an empty null format makes empty cells null.
pub fn is_meaningful_when_empty(key: &str) -> bool {
    key == NULL_FORMAT
}

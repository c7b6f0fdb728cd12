//! How an engine finds a column in a table's files.

use super::dataset::{Dataset, Kind};
use super::format::TableFormat;

/// How an engine finds a column's values in the files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ColumnAccess {
    ByPosition,
    ByName,
    ByFieldId,
    #[default]
    Unknown,
}

/// Athena's defaults, by a word in the serde's class name or the classification.
const FORMATS: [(&str, ColumnAccess); 12] = [
    ("parquet", ColumnAccess::ByName),
    ("json", ColumnAccess::ByName),
    ("avro", ColumnAccess::ByName),
    ("cloudtrail", ColumnAccess::ByName),
    ("iceberg", ColumnAccess::ByFieldId),
    ("orc", ColumnAccess::ByPosition),
    ("csv", ColumnAccess::ByPosition),
    ("tsv", ColumnAccess::ByPosition),
    ("lazysimple", ColumnAccess::ByPosition),
    ("regex", ColumnAccess::ByPosition),
    ("multidelimit", ColumnAccess::ByPosition),
    ("columnar", ColumnAccess::ByPosition),
];

/// The serde decides, since that is what the engine runs; the classification is only a label.
fn file_format(dataset: &Dataset) -> Option<(&'static str, ColumnAccess)> {
    let class = dataset.serde.as_deref().and_then(|serde| serde.rsplit('.').next());
    let label = class.or(dataset.classification.as_deref())?.to_ascii_lowercase();
    FORMATS.into_iter().find(|(word, _)| label.contains(word))
}

impl ColumnAccess {
    pub fn of(dataset: &Dataset) -> Self {
        match dataset.table_format {
            Some(TableFormat::Iceberg) => return Self::ByFieldId,
            Some(TableFormat::Delta | TableFormat::Hudi) => return Self::ByName,
            _ if dataset.kind == Some(Kind::View) => return Self::ByName,
            _ => {}
        }
        let Some((word, default)) = file_format(dataset) else { return Self::Unknown };
        let settings = dataset.read_settings.as_ref().filter(|settings| !settings.is_empty());
        match settings.and_then(|settings| settings.get(&format!("{word}.column.index.access"))) {
            Some(value) if value.trim().eq_ignore_ascii_case("true") => Self::ByPosition,
            Some(value) if value.trim().eq_ignore_ascii_case("false") => Self::ByName,
            _ => default,
        }
    }
}

/// Whether Athena's guide lets this table's files be read after a column is widened. It allows that for
/// Parquet and ORC only in partitioned tables.
pub fn allows_widening(dataset: &Dataset) -> bool {
    let is_columnar = matches!(file_format(dataset), Some(("parquet" | "orc", _)));
    !is_columnar || dataset.partition_keys.as_ref().is_some_and(|keys| !keys.is_empty())
}

//! A view's query, and what its engine needs in order to read it.

use crate::core::base::name::{Name, TableId, Text};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Athena and Trino, which check the query against the stored columns each time the view is used.
    #[default]
    Trino,
    /// Hive and Spark, which fix `*` when the view is created, and coerce types freely.
    Hive,
    /// Any other engine, such as Redshift. Its queries are read as standard SQL, and coerce freely.
    Other,
}

impl Dialect {
    /// From the `Dialect` member of one of a view's representations.
    pub fn named(word: Option<&str>) -> Option<Self> {
        Some(match word?.trim().to_ascii_lowercase().as_str() {
            "athena" => Self::Trino,
            "spark" => Self::Hive,
            _ => Self::Other,
        })
    }
}

/// The length of the longest query that is read. A longer one is compared as text, and its lineage is unknown.
pub const MOST_BYTES: usize = 1_000_000;

/// In `view_sql`, this stands between the queries of a view whose dialects say different things.
pub const BETWEEN_DIALECTS: &str = "\n;\n";

#[derive(Debug, Clone, Default)]
pub struct ViewQuery {
    /// The text to resolve. `None` where the catalog does not hold it, or it cannot be decoded.
    pub sql: Option<Text>,
    pub dialect: Dialect,
    /// What a table name without a catalog resolves against. `None` stands for `awsdatacatalog`.
    pub default_catalog: Option<Name>,
    /// What a table name without a database resolves against. `None` if that is unknown.
    pub default_database: Option<Name>,
    /// The tables that Glue lists as the view's `SubObjects`.
    pub listed_tables: Vec<TableId>,
    /// How many dialects the view is stored in, and how many of those Glue marks as stale.
    pub dialects: usize,
    pub stale_dialects: usize,
    pub is_materialized: bool,
}

//! A view's query, and what its engine needs in order to read it.

use crate::core::base::name::{Name, TableId, Text};
use crate::core::sql::Dialect;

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
    /// For a view with several queries, each of them, with the place of its text among those in `view_sql`.
    pub each_dialect: Vec<(usize, ViewQuery)>,
    /// How many dialects the view is stored in, and how many of those Glue marks as stale.
    pub dialects: usize,
    pub stale_dialects: usize,
    pub is_materialized: bool,
    /// It is checked for its writer, who needs to know where it says what.
    pub wants_notes: bool,
}

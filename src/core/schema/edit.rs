//! A change to make to a table in the catalog, as a plan predicts it or a repair asks for it.

use crate::core::base::name::{Name, Text};

#[derive(Debug, Clone, PartialEq)]
pub struct ColumnEdit {
    pub name: Name,
    /// `None` leaves its type as it is.
    pub hive_type: Option<Text>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum TableEdit {
    /// All of its columns, in order. A partition key stays one, whether or not it is among them.
    Columns(Vec<ColumnEdit>),
    Rename {
        from: Name,
        to: Name,
    },
    /// Of a column or a partition key, or else the table's description.
    Comment(Option<Name>, Text),
    Serde(Text),
    Classification(Text),
    Location(Text),
    /// A key of `read_settings`. `None` removes it.
    Setting(Text, Option<Text>),
    /// Makes it an Athena view with the columns that it has by then.
    Query {
        sql: Text,
        default_database: Name,
    },
}

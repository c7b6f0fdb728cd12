//! What the user says about the inputs of one import.

use crate::core::base::error::Result;
use crate::core::base::name::{Name, ObjectId, Text};
use crate::core::model::source::Label;

pub struct Options<'a> {
    /// Records every table under this name.
    pub database: Option<&'a Name>,
    pub source: Option<&'a Label>,
    /// Whether a `CatalogId` is that of another listed source, whose tables these inputs show only through a link.
    pub is_of_another_source: &'a dyn Fn(&str) -> bool,
    /// The inputs may lack tables that exist, so none counts as removed.
    pub partial: bool,
    /// The inputs are the whole catalog.
    pub complete: bool,
    pub volatile_parameters: &'a [Text],
    /// The input of `create-table` or `update-table` counts as the table that it would make.
    pub takes_requests: bool,
    /// Called after each table.
    pub on_table: &'a dyn Fn(),
    /// Takes a table's file for the snapshot, and returns its id.
    pub keep: &'a dyn Fn(&[u8]) -> Result<ObjectId>,
    /// Takes that id, and the table as Glue gave it, with any secrets.
    pub keep_raw: Option<&'a dyn Fn(ObjectId, String)>,
}

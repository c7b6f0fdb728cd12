//! Reads what `aws glue` prints, and interprets the table objects that snapshots keep.

mod avro;
mod canonical;
mod collector;
mod columns;
mod envelope;
mod format;
mod json;
mod masking;
mod options;
mod pages;
mod patterns;
mod reader;
mod schema;
mod settings;
mod spark;
mod table;
mod trino;
mod unchecked;
mod view;
mod wrong_input;

pub use self::collector::mixed_with_versions;
pub use self::options::Options;
pub use self::reader::ExportReader;
pub use self::table::read_table;
pub use self::unchecked::unchecked_changes;
pub use self::view::{may_be_view, with_decoded_views};

//! Reads what `aws glue` prints, and interprets the table objects that snapshots keep.

mod avro;
mod canonical;
mod collector;
mod columns;
mod crawler;
mod edit;
mod envelope;
mod format;
mod json;
mod masking;
mod options;
mod pages;
mod patterns;
mod reader;
mod request;
mod schema;
mod settings;
mod spark;
mod table;
mod terraform;
mod trino;
mod unchecked;
mod view;
mod wrong_input;

pub use self::collector::mixed_with_versions;
pub use self::edit::{apply_edits, from_stored, to_stored};
pub use self::options::Options;
pub use self::reader::ExportReader;
pub use self::request::{update_request, why_unfit_for_request};
pub use self::table::read_table;
pub use self::terraform::{HiddenValue, read_terraform_plan};
pub use self::unchecked::unchecked_changes;
pub use self::view::{may_be_view, with_decoded_views};
pub use self::wrong_input::USE_GET_TABLES;

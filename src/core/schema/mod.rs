//! The shape of a table, whether a type file or the catalog describes it, and the diff between two.

pub mod attribute;
pub mod attribute_value;
pub mod column_access;
pub mod comment;
pub mod dataset;
pub mod diff;
pub mod edit;
pub mod field_guess;
pub mod format;
pub mod hive;
pub mod link_target;
pub mod personal_names;
pub mod read_settings;
pub mod rejected_members;
pub mod series;
pub mod sql_secrets;
pub mod sql_text;
pub mod table;
pub mod view_query;

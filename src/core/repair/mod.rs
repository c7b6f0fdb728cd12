//! What to change in the catalog so that it agrees with the model again, and what cannot be changed safely.

mod columns;
mod comments;
mod ddl;
mod hive;
mod iceberg;
mod options;
pub mod outcome;
mod repairer;
mod table;
mod view;

pub use self::options::{Comments, Left, TableRepair};
pub use self::table::{live_drift, repair_table};

//! Reads dbt's `manifest.json`: what it claims about Glue tables and which sources it declares, and the
//! results of its tests.

mod annotations;
mod checks;
mod constraints;
mod draft;
mod manifest;
mod meta;
mod project;
mod relations;
mod run_results;
mod sources;
mod sql;

pub use self::annotations::annotations;
pub use self::manifest::Manifest;
pub use self::run_results::test_runs;
pub use self::sources::declared_sources;

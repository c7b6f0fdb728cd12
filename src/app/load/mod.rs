//! Loads what commands work on: the repository, models, snapshots and exports.

pub mod audit_data;
pub mod aws_export;
pub mod aws_sources;
pub mod change_log;
pub mod dating;
pub mod dbt_manifest;
pub mod exports;
mod merges;
pub mod model_files;
pub mod model_pair;
pub mod models;
pub mod old_export;
pub mod planned_lake;
pub mod plans;
pub mod point;
pub mod replay;
pub mod snapshots;
pub mod stored_model;
pub mod stored_text;
pub mod tables;
mod type_reader;
pub mod workspace;

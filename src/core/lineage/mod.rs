//! Which fields each view reads, found from the SQL that snapshots hold, and what follows from that.

pub mod fault;
pub mod impact;
mod inheritance;
pub mod jobs;
pub mod meaning;
pub mod query_lineage;
pub mod query_notes;
pub mod readers;
pub mod recorded;
pub mod sensitive_changes;
pub mod sql;
pub mod state;
pub mod unmasking;
pub mod usage;
pub mod views;

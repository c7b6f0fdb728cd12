//! Text for people, with colour where the stream takes it.

pub mod ask;
pub mod audit;
pub mod changes;
pub mod claims;
pub mod demo;
pub mod edits;
pub mod explain;
pub mod fields;
pub mod history;
pub mod line;
pub mod lineage;
pub mod proofs;
pub mod repair;
pub mod show;
pub mod snapshots;

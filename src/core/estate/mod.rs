//! Many catalogs under one model. Snapshots keep each catalog's own names, and the maps apply on reading.

mod clash;
pub mod environment;
pub mod naming;
pub mod placement;

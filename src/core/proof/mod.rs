//! The claims that only the data can prove, the evidence for and against them, and the state that follows.

pub mod claim;
mod coercion;
pub mod condition;
pub mod declared;
pub mod judge;
pub mod partitions;
pub mod record;
mod runs;
mod staleness;
pub mod state;
pub mod tally;
#[cfg(test)]
mod tests;
mod violations;

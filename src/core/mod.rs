//! Names, types, catalog, model, diff and rules. Nothing here touches a file, git, a clock or a terminal.

pub mod adopt;
pub mod annotate;
pub mod audit;
pub mod base;
pub mod catalog;
pub mod coverage;
pub mod estate;
pub mod history;
pub mod lineage;
pub mod model;
pub mod outcome;
pub mod plan;
pub mod proof;
pub mod proposal;
pub mod query_check;
pub mod repair;
pub mod review;
pub mod rules;
pub mod schema;
pub mod search;
pub mod sql;
#[cfg(test)]
pub mod testing;
pub mod trace;
pub mod view;

/// Property tests run the same cases every time.
#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(20_260_302);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

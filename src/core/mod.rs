//! Names, types, catalog, model, diff and rules. Nothing here touches a file, git, a clock or a terminal.

pub mod attribute;
pub mod audit;
pub mod catalog;
pub mod coverage;
pub mod dataset;
pub mod diff;
pub mod dossier;
pub mod draft;
pub mod encoding;
pub mod error;
pub mod file_name;
pub mod finding;
pub mod freshness;
pub mod history;
pub mod hive;
pub mod inventory;
pub mod likeness;
pub mod model;
pub mod name;
pub mod observe;
pub mod outcome;
pub mod policy;
pub mod policy_diff;
pub mod progress;
pub mod proposal;
pub mod publication;
pub mod review;
pub mod rules;
pub mod scope;
pub mod selector;
pub mod subject;
pub mod table;
pub mod time;
pub mod waiver;
pub mod words;

/// Property tests run the same cases every time.
#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(20_260_302);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

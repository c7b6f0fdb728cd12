//! One file for each command. A command returns a value and prints nothing.

pub mod adopt;
pub mod annotate;
pub mod audit;
pub mod blame;
pub mod check;
pub mod ci;
pub mod demo;
pub mod diff;
pub mod export;
pub mod history;
pub mod import;
pub mod init;
pub mod inspect;
pub mod lineage;
pub mod log;
pub mod merge_driver;
pub mod propose;
pub mod prove;
pub mod rename;
pub mod report;
pub mod review;
pub mod set;
pub mod sync;
pub mod trace;
pub mod waive;

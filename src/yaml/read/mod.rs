//! Reads YAML into Rust types, with errors that name the line and the next step.

mod error;
mod full;
mod load;
#[cfg(test)]
mod tests;
mod untyped;
pub mod values;

pub use self::load::{load, load_parsed, require_bounded};

//! The work tree and the inputs on disk.

pub mod export_folder;
mod input;
mod read;
mod write;

pub use self::input::{Input, expand_inputs, open_input};
pub use self::read::{list_model, read_file};
pub use self::write::{FileChange, replace_file, write_all};

use crate::core::error::Error;

fn io_error(doing: &str, name: impl std::fmt::Display, error: &std::io::Error) -> Error {
    Error::new(format!("could not be {doing}: {error}")).at(name)
}

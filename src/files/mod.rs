//! The work tree and the inputs on disk.

pub mod export_folder;
mod input;
mod io_error;
mod lock;
mod output;
mod output_guard;
mod private_folder;
mod read;
mod staging;
mod write;

pub use self::input::{Input, InputKind, expand_inputs, open_input, read_input, saved_at};
pub use self::lock::WorkTreeLock;
pub use self::output::{write_new_output, write_output};
pub use self::output_guard::{require_free_for_output, require_free_for_template};
pub use self::private_folder::PrivateFolder;
pub use self::read::{list_model, read_file};
pub use self::write::{FileChange, Replaces, changed_meanwhile, replace_file, write_all};

//! Edits to a model, made on its data. Turning them into lines of text comes afterwards.

mod accept;
pub mod annotation;
mod editor;
mod rename;
mod update;
mod waive;

pub use self::accept::{adopted, list_inner_fields, pin};
pub use self::editor::{EditedType, KeyRename, ModelEditor};
pub use self::rename::already_in_model;
pub use self::update::{AcceptOptions, Decision, HasComment};
pub use self::waive::WaiverTerms;

//! What every other folder needs: errors, names, subjects, selectors, time and wording.

pub mod encoding;
pub mod error;
pub mod file_name;
pub mod keyed;
pub mod keywords;
pub mod memo;
pub mod name;
pub mod owner;
pub mod progress;
pub mod scope;
pub mod secrets;
pub mod selector;
pub mod selector_list;
pub mod severity;
pub mod subject;
pub mod suggest;
pub mod time;
pub mod words;

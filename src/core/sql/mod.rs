//! The one way from SQL text to tokens and to sqlparser's tree.

mod dialect;
mod grammar;
mod height;
pub mod limits;
mod mend;
mod parse;
mod script;
mod standard_form;
pub mod statement;
mod table_names;
mod tokens;
mod types;

pub use self::dialect::Dialect;
pub use self::parse::{Parsed, Reading, parse, table_names, tokenize};
pub use self::script::{Position, statements_of};
pub use self::standard_form::standard_form;
pub use self::tokens::is_word;

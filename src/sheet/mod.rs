//! Spreadsheets of claims, as `.xlsx` or CSV: reading what comes back, and writing what is handed out.

mod columns;
mod delimited;
mod grid;
mod number_format;
mod rows;
mod subjects;
mod template;
mod workbook;

pub use self::delimited::read_csv;
pub use self::template::{Template, TemplateFormat, write_template};
pub use self::workbook::{is_workbook, read_workbook};

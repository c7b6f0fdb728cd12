//! What a repair may touch, and what it comes to for one table.

use crate::core::base::name::TableId;
use crate::core::base::subject::Subject;
use crate::core::schema::diff::Change;
use crate::core::schema::edit::TableEdit;

/// Which of Glue's comments and descriptions get the model's definitions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Comments {
    None,
    WhereEmpty,
    All,
}

/// Something that differs from the model, and stays so.
#[derive(Debug, Clone)]
pub struct Left {
    pub subject: Subject,
    pub what: String,
    pub why: String,
}

#[derive(Debug, Default)]
pub struct TableRepair {
    pub id: TableId,
    /// What the table is like afterwards.
    pub edits: Vec<TableEdit>,
    /// Athena's statements that make the edits. With none, `update-table` makes them.
    pub statements: Vec<String>,
    /// The drift that it undoes.
    pub undone: Vec<Change>,
    /// What it does not do, or does besides.
    pub cautions: Vec<&'static str>,
    pub left: Vec<Left>,
    /// A view's query that fails today may work once other tables are repaired.
    pub waits_for_others: bool,
}

impl TableRepair {
    pub fn caution(&mut self, text: &'static str) {
        if !self.cautions.contains(&text) {
            self.cautions.push(text);
        }
    }
}

impl Left {
    pub fn of(change: &Change, why: impl Into<String>) -> Self {
        Self { subject: change.subject.clone(), what: change.describe(&[]), why: why.into() }
    }
}

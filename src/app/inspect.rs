//! `fields` and `show`.

use super::Workspace;
use super::audit::{Question, everything};
use crate::core::error::{Error, Result};
use crate::core::inventory::{self, Inventory, Portrait};
use crate::core::likeness::Like;
use crate::core::scope::Scope;
use crate::core::selector::Selector;
use crate::core::subject::Subject;
use crate::core::words::shell_word;

impl Workspace<'_> {
    pub fn fields(&self, question: &Question, inner_only: bool, likes: &[Like]) -> Result<Inventory> {
        inventory::fields(&self.sides(question)?.inputs(), inner_only, likes)
    }

    pub fn show(&self, subject: &Subject, question: Question) -> Result<Portrait> {
        let sides = self.sides(&Question { scope: Scope::from(Selector::literal(subject)), ..question })?;
        let id = subject.table().ok_or_else(|| {
            Error::new(format!("{subject} is a database, and `show` takes a table or a field"))
                .next(format!("`purport fields {}` lists what it holds", shell_word(&subject.to_string())))
        })?;
        let findings = self.audit(&sides, None, &everything)?.report.findings;
        inventory::portrait(&sides.inputs(), subject, &id, findings)
    }
}

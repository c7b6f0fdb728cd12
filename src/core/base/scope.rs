//! What a command was asked about.

use std::collections::BTreeSet;

use super::name::{Name, TableId};
use super::selector::Selector;
use super::subject::Subject;

#[derive(Debug, Clone)]
pub enum Scope {
    /// None means everything.
    Selected(Vec<Selector>),
    /// These and no others; unlike selectors, they cost no more when they are many.
    Tables(BTreeSet<TableId>),
}

impl Default for Scope {
    fn default() -> Self {
        Self::Selected(Vec::new())
    }
}

impl From<Selector> for Scope {
    fn from(selector: Selector) -> Self {
        Self::Selected(vec![selector])
    }
}

impl Scope {
    /// What the user typed.
    pub fn selectors(&self) -> &[Selector] {
        match self {
            Self::Selected(selectors) => selectors,
            Self::Tables(_) => &[],
        }
    }

    pub fn is_everything(&self) -> bool {
        matches!(self, Self::Selected(selectors) if selectors.is_empty())
    }

    /// Nothing if a glob or a whole database leaves them open.
    pub fn tables(&self) -> Option<BTreeSet<TableId>> {
        match self {
            _ if self.is_everything() => None,
            Self::Selected(selectors) => selectors.iter().map(|it| it.exact()?.table()).collect(),
            Self::Tables(ids) => Some(ids.clone()),
        }
    }

    pub fn is_a_few_tables(&self) -> bool {
        const FEW: usize = 8;
        match self {
            Self::Selected(selectors) => selectors.len() <= FEW && self.tables().is_some(),
            Self::Tables(ids) => ids.len() <= FEW,
        }
    }

    fn any(
        &self,
        selects: impl Fn(&Selector) -> bool,
        holds: impl FnOnce(&BTreeSet<TableId>) -> bool,
    ) -> bool {
        match self {
            Self::Selected(selectors) => selectors.is_empty() || selectors.iter().any(selects),
            Self::Tables(ids) => holds(ids),
        }
    }

    pub fn covers(&self, subject: &Subject) -> bool {
        self.any(|it| it.covers(subject), |ids| subject.table().is_some_and(|id| ids.contains(&id)))
    }

    /// Whether news about `subject` matters here: a dropped table concerns each of its columns.
    pub fn concerns(&self, subject: &Subject) -> bool {
        self.covers(subject) || self.selectors().iter().any(|it| it.spelling().is_within(subject))
    }

    pub fn covers_table(&self, id: &TableId) -> bool {
        self.is_everything() || self.covers(&Subject::of_table(id))
    }

    pub fn reaches_table(&self, id: &TableId) -> bool {
        self.any(|it| it.reaches_table(id), |ids| ids.contains(id))
    }

    pub fn reaches_database(&self, database: &Name) -> bool {
        let first = TableId::new(database, &Name::default());
        self.any(
            |it| it.reaches_database(database),
            |ids| ids.range(&first..).next().is_some_and(|id| id.database == *database),
        )
    }
}

//! A change after which the model promises less, or an audit checks less.

use crate::core::base::subject::Subject;
use crate::core::schema::attribute::Attribute;

#[derive(Debug, Clone, PartialEq)]
pub struct Weakening {
    /// By the names of the base.
    pub subject: Subject,
    pub loss: Loss,
    pub description: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub enum Loss {
    /// A sensitivity, key, reference, `required` or list of values says less than it did.
    Claim(Attribute),
    /// `defaults` give a lower sensitivity.
    Defaults,
    /// This key is no longer compared with the catalog.
    KeyCheck(Attribute),
    /// The table or field still exists, and nothing about it is compared any more.
    AllChecks,
    /// The model has a new name for it that the catalog does not have yet. That is how a rename is
    /// planned, so it matters only where it hides an error.
    RenamedAhead,
    /// It is now `planned`, so its absence is only a note. That matters only where it hides an error.
    Planned,
    /// It is now `deprecated`, so its absence is only a note. That matters only where it hides an error.
    Deprecated,
    /// Its `planned` date is later. Plans slip, so that is never an error.
    Postponed,
}

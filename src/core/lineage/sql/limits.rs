//! The bounds past which a query is unknown. They keep time and stack small, whatever a catalog holds.

pub use crate::core::schema::view_query::MOST_BYTES;

/// How deep parentheses, brackets and `CASE` may nest.
pub const MOST_NESTING: usize = 150;

/// How many operators and keywords may follow each other in one expression, or branches in one union.
/// The parser makes each of them a level of its tree, and dropping that tree recurses.
pub const MOST_CHAINED: usize = 2_000;

/// How many columns and sources may be handled in resolving one query. A few lines of `SELECT *, *`
/// can describe millions.
pub(super) const MOST_WORK: usize = 2_000_000;

pub(super) const TOO_COMPLEX: &str = "its SQL is too complex to resolve";

//! The bounds past which a query is unknown. They keep time and stack small, whatever a catalog holds.

/// The length of the longest query that is read. A longer one is compared as text, and its lineage is unknown.
pub const MOST_BYTES: usize = 1_000_000;

/// How deep parentheses, brackets and `CASE` may nest.
pub const MOST_NESTING: usize = 150;

/// How many operators and keywords may follow each other in one expression, or branches in one union.
/// The parser makes each of them a level of its tree, and dropping that tree recurses.
pub const MOST_CHAINED: usize = 2_000;

/// How many columns and sources may be handled in resolving one query. A few lines of `SELECT *, *`
/// can describe millions.
pub const MOST_WORK: usize = 2_000_000;

pub const TOO_COMPLEX: &str = "its SQL is too complex to resolve";

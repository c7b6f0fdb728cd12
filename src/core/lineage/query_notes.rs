//! Where a query that somebody has just written names each thing, and what it compares.

use std::collections::{BTreeMap, BTreeSet};

use crate::core::base::name::TableId;
use crate::core::base::subject::Subject;
use crate::core::sql::Position;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct QueryNotes {
    /// Of each of the query's faults.
    pub fault_places: Vec<Position>,
    /// Where it first names each table whose rows it reads.
    pub tables: BTreeMap<TableId, Position>,
    pub fields: BTreeMap<Subject, Position>,
    /// The fields that a condition rests on.
    pub filtered: BTreeSet<Subject>,
    /// The fields that it has grouped by so far. A join on these compares totals, and not the rows of tables.
    pub grouped: BTreeSet<Subject>,
    /// Each literal that a field, as it is, is tested for being equal to.
    pub literals: Vec<(Subject, String, Position)>,
    pub equations: Vec<Equation>,
}

/// Two values that must be equal, as in a join.
#[derive(Debug, Clone, PartialEq)]
pub struct Equation {
    /// The fields that each is computed from.
    pub sides: [Vec<Subject>; 2],
    /// Each is one field, as it is.
    pub is_plain: bool,
    pub place: Position,
}

//! What one view's query reads, and where each of its columns comes from.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::core::base::error::Result;
use crate::core::base::keywords::keywords;
use crate::core::base::name::{Name, TableId};
use crate::core::base::subject::Subject;
use crate::core::schema::hive::HiveType;
use crate::core::schema::table::Table;

keywords! {
    /// How a column's value is computed from a field, from the least revealing to the most.
    pub enum Derivation {
        /// Counts and null tests.
        Count = "count",
        Hash = "hash",
        Transform = "transform",
        Copy = "copy",
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct ColumnLineage {
    /// As the view stores it, in lower case.
    pub name: Name,
    /// Fields of the view's direct inputs, each once and in order, with the most revealing way in which it is used.
    pub sources: Vec<(Subject, Derivation)>,
    /// False if the column may have other sources, which could not be resolved.
    pub is_complete: bool,
    /// It is computed from a count. That of `count(*)` has no source.
    pub counts_rows: bool,
}

/// Why a query is certain to fail.
#[derive(Debug, Clone, PartialEq)]
pub enum Fault {
    /// The table is absent from a database that was observed whole. Permissions may be hiding it, so
    /// this is certain only if the table is known to have existed.
    MissingTable(TableId),
    /// No relation has the column or struct member `name`, as the query spells it. `candidates` are the
    /// fields of the view's direct inputs that it would be if they existed.
    MissingField { name: String, candidates: Vec<Subject> },
    /// The query gives other columns than the view stored.
    OtherColumns { stored: Vec<Name>, given: Vec<Name> },
    /// The view's `column` copies `source`, whose type cannot be coerced to the stored one.
    NotCoercible { column: Name, stored: HiveType, source: (Subject, HiveType) },
    /// Two bare columns of different families are compared with `=`.
    Incomparable([(Subject, HiveType); 2]),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct QueryLineage {
    /// The tables and views of this catalog that the query names, whether or not they exist.
    pub tables: BTreeSet<TableId>,
    /// Every field of those that the query touches, in joins and filters too.
    pub reads: BTreeSet<Subject>,
    /// The tables whose columns reach the view's output through `*`, so that a new or a lost column changes it.
    pub starred: BTreeSet<TableId>,
    /// One for each stored column, in their order. If those are unknown, one for each that the query gives.
    pub columns: Vec<ColumnLineage>,
    /// Why the query, or a part of it, could not be resolved. Each reason is a clause such as
    /// "it reads other.t in another catalog".
    pub unknown: Vec<String>,
    pub faults: Vec<Fault>,
    /// False if the text is missing or could not be parsed, so that it may read anything.
    pub is_parsed: bool,
}

/// What the catalog knows of a table or view that a query names.
#[derive(Clone)]
pub enum Relation {
    /// Its `elements` are `None` if its schema is unknown.
    Present(Arc<Table>),
    /// Not in a database that was observed whole.
    Absent,
    Unseen,
}

pub type Relations<'a> = &'a dyn Fn(&TableId) -> Result<Relation>;

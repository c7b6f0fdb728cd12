//! What one view's query reads, and where each of its columns comes from.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use super::query_notes::QueryNotes;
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
        /// It may hold any part of the field.
        Transform = "transform",
        /// All of the field can be read from it, as from `lower(x)`.
        Restate = "transform",
        Copy = "copy",
    }
}

impl Derivation {
    /// How a query used to give out a field, to go between "which" and "before".
    pub fn in_earlier_words(before: Option<Self>) -> &'static str {
        match before {
            Some(Self::Hash) => "it hashed",
            Some(Self::Count) => "it only counted",
            Some(_) => "it redacted or showed in part",
            None => "it did not give out",
        }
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
    pub formula: Formula,
}

impl ColumnLineage {
    /// Adds the sources of another way in which the column is computed.
    pub fn absorb(&mut self, other: Self) {
        self.is_complete &= other.is_complete;
        self.sources.extend(other.sources);
        self.sources.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.cmp(&a.1)));
        self.sources.dedup_by(|later, first| later.0 == first.0);
    }
}

/// A digest of how a value is computed from the catalog's fields, whatever aliases and CTEs the query goes through.
/// It is only for comparing two queries in one run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Formula(u64);

impl Formula {
    pub fn of(parts: impl Hash) -> Self {
        Self(foldhash::quality::FixedState::default().hash_one(parts))
    }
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
    /// Trino's analyser refuses it for another reason, which is about these tables and `fields`.
    Refused { why: String, fields: Vec<Subject> },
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
    /// For a query that is no stored view's: the type of each of `columns`, where that is certain. It is `None` if
    /// the query may give other columns too.
    pub given_types: Option<Vec<Option<HiveType>>>,
    /// Why the query, or a part of it, could not be resolved. Each reason is a clause such as
    /// "it reads other.t in another catalog".
    pub unknown: Vec<String>,
    pub faults: Vec<Fault>,
    /// The conditions that keep rows out: of filters, of joins and of limits.
    pub conditions: BTreeSet<Formula>,
    /// A condition may then be on other rows of a table than a column is from.
    pub names_a_relation_twice: bool,
    /// False if the text is missing or could not be parsed, so that it may read anything.
    pub is_parsed: bool,
    /// Only if the query asks for them.
    pub notes: Option<Box<QueryNotes>>,
}

/// What the catalog knows of a table or view that a query names.
#[derive(Clone)]
pub enum Relation {
    /// Its `elements` are `None` if its schema is unknown.
    Present(Arc<Table>),
    /// Not in a database that was observed whole.
    Absent,
    /// A link whose target is absent.
    LinkToAbsent(TableId),
    Unseen,
}

pub type Relations<'a> = &'a dyn Fn(&TableId) -> Result<Relation>;

impl QueryLineage {
    /// Adds what the same view reads in another dialect, since each gives out what its own query does.
    pub fn add_dialect(&mut self, other: Self) {
        self.tables.extend(other.tables);
        self.reads.extend(other.reads);
        for (own, other) in self.columns.iter_mut().zip(other.columns) {
            own.absorb(other);
        }
        let reasons = other.unknown.into_iter().chain(other.faults.iter().map(ToString::to_string));
        self.unknown.extend(reasons.map(|reason| format!("in another dialect, {reason}")));
    }
}

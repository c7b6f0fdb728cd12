//! Finds the column that a name stands for, and the columns that `*` does.

use std::collections::HashSet;

use itertools::Itertools;

use super::fields::{FieldId, Use};
use super::resolver::Resolver;
use super::scope::{Columns, Layer, Scope, Unlisted, spelled};
use super::value::Value;
use crate::core::base::name::Name;
use crate::core::base::subject::Step;
use crate::core::base::words::some_of;
use crate::core::lineage::query_lineage::Formula;

/// Functions that are called without parentheses.
const BARE_FUNCTIONS: [&str; 9] = [
    "current_date",
    "current_time",
    "current_timestamp",
    "localtime",
    "localtimestamp",
    "current_user",
    "current_catalog",
    "current_schema",
    "current_path",
];

/// What some engine provides if no table has a column of that name. Trino's hidden columns start with `$`.
const HIDDEN_COLUMNS: [&str; 11] = [
    "input__file__name",
    "block__offset__inside__file",
    "row__id",
    "grouping__id",
    "_metadata",
    "_file",
    "_partition",
    "_pos",
    "_spec_id",
    "session_user",
    "sysdate",
];

pub fn is_bare_function(word: &str) -> bool {
    BARE_FUNCTIONS.iter().any(|function| function.eq_ignore_ascii_case(word))
}

/// What a search for a column found.
pub enum Search<'a> {
    Found(&'a Value),
    /// If it exists, it is among these columns.
    Unlisted(Unlisted),
    /// More than one column has the name.
    Twice(Vec<&'a Value>),
    /// More than one relation may have it.
    Ambiguous,
    /// No relation lists it, but the engine may know it.
    MadeUp,
    /// With the tables and structs that it would be in.
    Missing(Vec<FieldId>),
    /// No relation has the qualifier.
    NoRelation,
}

impl Resolver<'_> {
    /// The value of a dotted name: a column, which may have a qualifier before it and members after it.
    pub fn path(&mut self, path: &[Name], scope: &Scope) -> Value {
        let (mut value, length) = self.column_at_start(path, scope);
        for end in length..path.len() {
            value = self.member(&value, &path[..=end]);
        }
        value
    }

    /// The column that `path` starts with, and how many of its names lead there.
    fn column_at_start(&mut self, path: &[Name], scope: &Scope) -> (Value, usize) {
        let is_parameter = scope.layers().any(|layer| match (layer, path.first()) {
            (Layer::Parameters(parameters), Some(first)) => parameters.get(first).is_some(),
            _ => false,
        });
        let longest = if is_parameter { 1 } else { path.len().min(4) };
        let mut missing = None;
        // Trino, too, tries the longest qualifier first.
        for length in (1..=longest).rev() {
            let (qualifier, name) = (&path[..length - 1], &path[length - 1]);
            match self.search(qualifier, name, scope) {
                Search::NoRelation => {}
                found @ Search::Found(_) => return (self.value_found(found, &path[..length]), length),
                _ if self.is_provided(name) => {
                    return (Value { has_unknown_type: true, ..Value::default() }, length);
                }
                Search::Missing(parents) => missing = missing.or(Some((parents, length))),
                // A relation of this name lacks the column, so the name is hardly a struct of some other.
                _ if missing.is_some() => break,
                other => return (self.value_found(other, &path[..length]), length),
            }
        }
        let (parents, length) = missing.unwrap_or((Vec::new(), longest));
        (self.missing_field(&path[..length], parents), path.len())
    }

    fn is_provided(&self, name: &Name) -> bool {
        let text = name.as_str();
        // Spark's literals such as `1.5D` and `10BD` come from the tokenizer as names.
        let is_literal = text.starts_with(|c: char| c.is_ascii_digit())
            && text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.').len() <= 2;
        let is_hidden = || HIDDEN_COLUMNS.iter().any(|hidden| hidden.eq_ignore_ascii_case(text));
        text.starts_with('$') || (!self.is_trino() && (is_literal || is_hidden()))
    }

    pub fn search<'s>(&mut self, qualifier: &[Name], name: &Name, scope: &'s Scope) -> Search<'s> {
        let mut unlisted: Vec<Unlisted> = Vec::new();
        let mut searched: Vec<&Columns> = Vec::new();
        for layer in scope.layers() {
            let start = searched.len();
            match layer {
                Layer::From(sources) => {
                    if !self.spend(sources.len()) {
                        return Search::Ambiguous;
                    }
                    let named = sources.iter().filter(|source| source.name.ends_with(qualifier));
                    let visible =
                        named.filter(|source| !qualifier.is_empty() || !source.joined.contains(name));
                    searched.extend(visible.map(|source| &*source.columns));
                }
                Layer::Aliases(columns) | Layer::Parameters(columns) if qualifier.is_empty() => {
                    searched.push(columns);
                }
                _ => {}
            }
            let mut found = searched[start..].iter().filter_map(|columns| columns.get(name));
            match (found.next(), found.next()) {
                (None, _) => {}
                // An inner relation whose columns are unknown may hide this one.
                (Some(Some(value)), None) if unlisted.is_empty() => return Search::Found(value),
                _ if unlisted.is_empty() => {
                    let all = searched[start..].iter().flat_map(|columns| columns.list());
                    return Search::Twice(
                        all.filter(|it| it.name.as_ref() == Some(name)).map(|it| &it.value).collect(),
                    );
                }
                _ => return Search::Ambiguous,
            }
            unlisted.extend(searched[start..].iter().flat_map(|columns| columns.unlisted.iter().take(2)));
            if !qualifier.is_empty() && !unlisted.is_empty() {
                break;
            }
        }
        match unlisted.as_slice() {
            [] if searched.is_empty() && !qualifier.is_empty() => Search::NoRelation,
            [] => self.unmatched(name, &searched),
            [only] => Search::Unlisted(*only),
            _ => Search::Ambiguous,
        }
    }

    /// What `name` is, if it is none of the names in `searched`.
    fn unmatched<'s>(&mut self, name: &Name, searched: &[&'s Columns]) -> Search<'s> {
        // Hive calls a column without a name `_c0` by its position, and Spark after its expression.
        if !self.is_trino() && self.spend(searched.iter().map(|columns| columns.list().len()).sum()) {
            let place: Option<usize> =
                name.as_str().strip_prefix("_c").and_then(|digits| digits.parse().ok());
            let all = searched.iter().flat_map(|columns| columns.list().iter().enumerate());
            let unnamed: Vec<_> = all.filter(|(_, column)| column.name.is_none()).collect();
            if let Ok((_, column)) = unnamed.iter().filter(|(own, _)| Some(*own) == place).exactly_one() {
                return Search::Found(&column.value);
            }
            // They also read `user` as a function, name a `GROUP BY window(…)` after it, and take patterns for names.
            let is_provided =
                ["user", "window", "session_window"].iter().any(|word| *name == Name::new(word));
            if !unnamed.is_empty() || is_provided || name.as_str().contains(['*', '+', '?', '|']) {
                return Search::MadeUp;
            }
        }
        Search::Missing(searched.iter().flat_map(|columns| &columns.parents).copied().collect())
    }

    /// The value that the search for the last name of `path` found.
    pub fn value_found(&mut self, search: Search, path: &[Name]) -> Value {
        let value = match (search, path.last()) {
            (Search::Found(value), _) => self.copy(value),
            (Search::Unlisted(Unlisted { parent: Some(parent), is_complete }), Some(name)) => {
                let field = self.fields.child(parent, Step::Member(name.clone()), |_| None);
                let formula = Formula::of(self.fields.subject(field));
                Value { is_incomplete: !is_complete, formula, ..Value::copy_of(field) }
            }
            (Search::Unlisted(_), _) => Value::unknown(),
            (Search::Twice(values), _)
                if self.is_trino() && values.iter().any(|it| !it.fields.is_empty()) =>
            {
                self.refuse(&values, |it| {
                    let meanings = Vec::from_iter(values.iter().map(|value| it.described(value)));
                    format!("`{}` is ambiguous between {}", spelled(path), some_of(&meanings, 3))
                });
                Value::unknown()
            }
            (Search::Ambiguous | Search::Twice(_), _) => self.ambiguous(path),
            (Search::MadeUp, _) => {
                self.unknown_value(format!("`{}` may be a name that its engine provides", spelled(path)))
            }
            (Search::Missing(parents), _) => self.missing_field(path, parents),
            (Search::NoRelation, _) => self.missing_field(path, []),
        };
        self.fields.mark(value.fields.keys(), Use::Named);
        value
    }

    fn ambiguous(&mut self, path: &[Name]) -> Value {
        self.unknown_value(format!("`{}` may belong to more than one of its tables", spelled(path)))
    }

    /// The columns of `qualifier.*`, or of `*` if it is empty.
    pub fn star(&mut self, qualifier: &[Name], scope: &Scope) -> Columns {
        for layer in scope.layers() {
            let Layer::From(sources) = layer else { continue };
            let mut named = sources.iter().filter(|source| source.name.ends_with(qualifier)).peekable();
            if named.peek().is_none() && !qualifier.is_empty() {
                continue;
            }
            let (mut columns, none) = (Columns::default(), HashSet::new());
            for source in named {
                if self.is_exhausted() || !self.spend(source.columns.size()) {
                    return Columns::unknown();
                }
                // Trino leaves the columns of `USING` out of `t.*` as well.
                let keeps_joined = !qualifier.is_empty() && !self.is_trino();
                columns.append(&source.columns, if keeps_joined { &none } else { &source.joined });
            }
            return columns;
        }
        let row = self.path(qualifier, scope);
        self.expanded(&row)
    }
}

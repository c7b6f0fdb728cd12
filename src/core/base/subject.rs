//! The one spelling that addresses a database, a table, a column or a field inside a column.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::name::{Name, TableId, split_quoted};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Step {
    Member(Name),
    /// `[]`: the items of an array.
    Items,
    /// `{}`: the values of a map.
    Values,
}

impl Step {
    pub fn name(&self) -> Option<&Name> {
        match self {
            Self::Member(name) => Some(name),
            Self::Items | Self::Values => None,
        }
    }
}

/// Database, table and column come first; the steps after them lead into the column's type.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, derive_more::Display,
)]
#[display("{}", Path(_0))]
pub struct Subject(Vec<Step>);

const TOP_LEVELS: usize = 3;

impl Subject {
    pub fn of_database(database: &Name) -> Self {
        Self(vec![Step::Member(database.to_lower())])
    }

    pub fn of_table(id: &TableId) -> Self {
        Self(vec![Step::Member(id.database.clone()), Step::Member(id.table.clone())])
    }

    pub fn of_field(id: &TableId, column: &Name, inner: &[Step]) -> Self {
        let top = [id.database.clone(), id.table.clone(), column.to_lower()].map(Step::Member);
        Self(top.into_iter().chain(inner.iter().cloned()).collect())
    }

    pub fn from_steps(mut steps: Vec<Step>) -> Self {
        for step in steps.iter_mut().take(TOP_LEVELS) {
            if let Step::Member(name) = step {
                *name = name.to_lower();
            }
        }
        Self(steps)
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    pub fn database(&self) -> Option<&Name> {
        self.0.first()?.name()
    }

    pub fn table(&self) -> Option<TableId> {
        Some(TableId { database: self.database()?.clone(), table: self.0.get(1)?.name()?.clone() })
    }

    pub fn column(&self) -> Option<&Name> {
        self.0.get(2)?.name()
    }

    /// The steps inside the column.
    pub fn inner(&self) -> &[Step] {
        self.0.get(TOP_LEVELS..).unwrap_or_default()
    }

    /// The subject less its database and table: `ship_to.geo.lat`.
    pub fn field(&self) -> Path<'_> {
        Path(self.0.get(2..).unwrap_or_default())
    }

    pub fn last_name(&self) -> Option<&Name> {
        self.0.last()?.name()
    }

    pub fn parent(&self) -> &[Step] {
        self.0.split_last().map_or(&[], |(_, parent)| parent)
    }

    /// The subject beside this one that is called `name`.
    pub fn sibling(&self, name: &Name) -> Self {
        Self::from_steps([self.parent(), &[Step::Member(name.clone())]].concat())
    }

    /// The subject that `path` leads to from this one.
    pub fn descendant(&self, path: &[Step]) -> Self {
        Self::from_steps([&self.0, path].concat())
    }

    /// The column that holds a field. A table stands for itself.
    pub fn whole_column(&self) -> Self {
        Self::from_steps(self.0.iter().take(3).cloned().collect())
    }

    /// `inner` without the items of arrays and the values of maps at its end: the path of the field that holds those.
    pub fn named_inner(&self) -> &[Step] {
        let inner = self.inner();
        &inner[..inner.iter().rposition(|step| step.name().is_some()).map_or(0, |last| last + 1)]
    }

    /// Whether one of the two holds the other.
    pub fn overlaps(&self, other: &Subject) -> bool {
        self.is_within(other) || other.is_within(self)
    }

    pub fn is_within(&self, outer: &Subject) -> bool {
        self.0.starts_with(&outer.0)
    }

    /// This subject after `old` was renamed to `new`, if that concerns it.
    pub fn moved(&self, old: &Subject, new: &Subject) -> Option<Self> {
        self.0.strip_prefix(old.0.as_slice()).map(|rest| Self([&new.0, rest].concat()))
    }
}

impl FromStr for TableId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let subject: Subject = text.parse()?;
        let table = subject.table().filter(|_| subject.column().is_none());
        table.ok_or_else(|| {
            format!("`{text}` is not database.table; a name that holds a dot stands in backticks")
        })
    }
}

impl FromStr for Subject {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let steps = parse_path(text)?;
        if steps.iter().take(TOP_LEVELS).any(|step| step.name().is_none()) {
            return Err(format!("`{text}` has [] or {{}} before the column; write database.table.column[]"));
        }
        Ok(Self::from_steps(steps))
    }
}

/// Prints steps: `geo.lat`, `[].sku`.
#[derive(Clone, Copy)]
pub struct Path<'a>(pub &'a [Step]);

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, step)| match step {
            Step::Member(name) if index == 0 => write!(f, "{name}"),
            Step::Member(name) => write!(f, ".{name}"),
            Step::Items => f.write_str("[]"),
            Step::Values => f.write_str("{}"),
        })
    }
}

pub fn parse_path(text: &str) -> Result<Vec<Step>, String> {
    Ok(scan(text)?.into_iter().map(|piece| piece.step).collect())
}

pub(super) struct Piece {
    pub step: Step,
    pub quoted: bool,
}

pub(super) fn scan(text: &str) -> Result<Vec<Piece>, String> {
    let refuse = |why: &str| {
        format!("`{text}` {why}; a name that holds a dot, bracket, brace or backtick stands in backticks")
    };
    let mut pieces = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() || pieces.is_empty() {
        let container = [("[]", Step::Items), ("{}", Step::Values)]
            .into_iter()
            .find_map(|(mark, step)| Some((rest.strip_prefix(mark)?, step)));
        if let Some((after, step)) = container {
            pieces.push(Piece { step, quoted: false });
            rest = after;
            continue;
        }
        if !pieces.is_empty() {
            rest = rest.strip_prefix('.').ok_or_else(|| refuse("lacks a dot between two names"))?;
        }
        let quoted = rest.starts_with('`');
        let (name, after) = if quoted {
            split_quoted(rest).ok_or_else(|| refuse("has a backtick that is never closed"))?
        } else {
            let (name, after) =
                rest.split_at(rest.find(['.', '[', ']', '{', '}', '`']).unwrap_or(rest.len()));
            if name.is_empty() {
                return Err(refuse("lacks a name"));
            }
            (Name::new(name), after)
        };
        pieces.push(Piece { step: Step::Member(name), quoted });
        rest = after;
    }
    Ok(pieces)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::core::seeded;

    #[test]
    fn top_levels_print_in_lower_case_and_inner_names_as_spelled() {
        let subject: Subject = "Sales.`A.B`.Lines[]{}.postCode.`x``y`".parse().unwrap();
        assert_eq!(subject.to_string(), "sales.`a.b`.lines[]{}.postCode.`x``y`");
        assert_eq!(subject, "sales.`a.b`.lines[]{}.POSTCODE.`x``y`".parse().unwrap());
    }

    #[test]
    fn malformed_subjects_are_refused() {
        for text in ["", "a..b", "a.", ".a", "a.`b", "a.b[]", "a.b.c[0]", "a.b.c[]d", "a.`b`c"] {
            assert!(text.parse::<Subject>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn any_names_round_trip(names in prop::collection::vec("(?s)[.`\\[\\]{} aA*İ]{0,4}|.{1,3}", 1..6)) {
            let subject = Subject::from_steps(names.iter().map(|name| Step::Member(Name::new(name))).collect());
            prop_assert_eq!(subject.to_string().parse(), Ok(subject));
        }

        #[test]
        fn whatever_parses_prints_as_itself(text in "[.`\\[\\]{} aé]{0,12}") {
            if let Ok(subject) = text.parse::<Subject>() {
                prop_assert_eq!(subject.to_string().parse(), Ok(subject));
            }
        }
    }
}

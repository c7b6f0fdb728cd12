//! Selectors: a subject, a prefix of one, or a glob in which only `*` is special.

use std::fmt::{self, Write};
use std::str::FromStr;

use super::name::{Name, TableId, fold};
use super::subject::{Step, Subject, scan};

/// Matching works on these rather than on printed text, so that backticks make no difference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Unit {
    Letter(char),
    Dot,
    Items,
    Values,
    Star,
}

#[derive(Debug, Clone)]
pub struct Selector {
    text: String,
    pattern: Vec<Unit>,
    /// The selector read as a subject, stars and all.
    spelling: Subject,
}

impl Selector {
    /// Selects `subject` itself, even if a name in it holds a star.
    pub fn literal(subject: &Subject) -> Self {
        let mut text = String::new();
        for step in subject.steps() {
            match step {
                Step::Member(name) => {
                    text.push_str(if text.is_empty() { "" } else { "." });
                    if name.as_str().contains('*') {
                        let _ = name.write_quoted(&mut text);
                    } else {
                        let _ = write!(text, "{name}");
                    }
                }
                Step::Items => text.push_str("[]"),
                Step::Values => text.push_str("{}"),
            }
        }
        Self { text, pattern: units(subject.steps()), spelling: subject.clone() }
    }

    /// This selector after `old` was renamed to `new`, if it begins with `old`.
    pub fn moved(&self, old: &Subject, new: &Subject) -> Option<Self> {
        let moved = self.spelling.moved(old, new)?;
        if self.exact().is_some() { Some(Self::literal(&moved)) } else { moved.to_string().parse().ok() }
    }

    /// The subject, unless this is a glob.
    pub fn exact(&self) -> Option<&Subject> {
        (!self.pattern.contains(&Unit::Star)).then_some(&self.spelling)
    }

    /// What stands between its stars.
    pub(super) fn pieces(&self) -> impl Iterator<Item = &[Unit]> {
        self.pattern.split(|unit| *unit == Unit::Star).filter(|piece| !piece.is_empty())
    }

    /// Whether this is `*` or `*.*`.
    pub fn is_everything(&self) -> bool {
        matches!(self.pattern[..], [Unit::Star] | [Unit::Star, Unit::Dot, Unit::Star])
    }

    /// Whether it has three names or more.
    pub fn is_for_fields(&self) -> bool {
        self.spelling.steps().len() > 2
    }

    /// Whether it spells out the name of a table or a field, whatever stars come before that name.
    pub fn ends_in_exact_name(&self) -> bool {
        self.pattern.iter().rev().find(|unit| matches!(unit, Unit::Dot | Unit::Star)) == Some(&Unit::Dot)
    }

    pub fn spelling(&self) -> &Subject {
        &self.spelling
    }

    pub fn matches(&self, subject: &Subject) -> bool {
        glob(&self.pattern, &units(subject.steps()))
    }

    /// Whether this selects `subject` or anything that holds it.
    pub fn covers(&self, subject: &Subject) -> bool {
        self.covers_steps(subject.steps())
    }

    /// Like `covers`, but a glob of one or two names is about tables: `*.tmp_*` spares a column `tmp_x`.
    pub fn governs(&self, subject: &Subject) -> bool {
        let depth = if self.is_for_fields() { usize::MAX } else { 2 };
        self.covers_steps(&subject.steps()[..depth.min(subject.steps().len())])
    }

    fn covers_steps(&self, steps: &[Step]) -> bool {
        if let Some(subject) = self.exact() {
            return steps.starts_with(subject.steps());
        }
        let text = units(steps);
        let ends_a_step = |end: &usize| !matches!(text.get(*end), Some(Unit::Letter(_)));
        (1..=text.len()).filter(ends_a_step).any(|end| glob(&self.pattern, &text[..end]))
    }

    /// Whether this could select `steps` or something inside, judging by names alone.
    fn reaches(&self, steps: &[Step]) -> bool {
        if let Some(subject) = self.exact() {
            return subject.steps().iter().zip(steps).all(|(a, b)| a == b);
        }
        let text = units(steps).into_iter().chain([Unit::Dot]);
        self.pattern.iter().take_while(|unit| **unit != Unit::Star).zip(text).all(|(a, b)| *a == b)
    }

    pub fn reaches_table(&self, id: &TableId) -> bool {
        self.reaches(&[Step::Member(id.database.clone()), Step::Member(id.table.clone())])
    }

    pub fn reaches_database(&self, database: &Name) -> bool {
        self.reaches(&[Step::Member(database.clone())])
    }

    /// Whether the database as a whole is meant: `raw` and `raw.*` both do.
    pub fn governs_database(&self, database: &Name) -> bool {
        let subject = Subject::of_database(database);
        let pattern = self.pattern.strip_suffix(&[Unit::Dot, Unit::Star]).unwrap_or(&self.pattern);
        glob(pattern, &units(subject.steps()))
    }
}

pub(super) fn units(steps: &[Step]) -> Vec<Unit> {
    let mut units = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        push_step(&mut units, step, index == 0, false);
    }
    units
}

fn push_step(units: &mut Vec<Unit>, step: &Step, first: bool, stars: bool) {
    match step {
        Step::Member(name) => {
            units.extend((!first).then_some(Unit::Dot));
            units.extend(
                fold(name.as_str()).map(|c| if stars && c == '*' { Unit::Star } else { Unit::Letter(c) }),
            );
        }
        Step::Items => units.push(Unit::Items),
        Step::Values => units.push(Unit::Values),
    }
}

fn glob(pattern: &[Unit], text: &[Unit]) -> bool {
    let mut parts = pattern.split(|unit| *unit == Unit::Star);
    let Some(mut rest) = parts.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    for part in parts.filter(|part| !part.is_empty()) {
        let Some(start) = rest.windows(part.len()).position(|window| window == part) else { return false };
        rest = &rest[start + part.len()..];
    }
    rest.ends_with(last)
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pieces = scan(text)?;
        let mut pattern = Vec::new();
        for (index, piece) in pieces.iter().enumerate() {
            push_step(&mut pattern, &piece.step, index == 0, !piece.quoted);
        }
        let spelling = Subject::from_steps(pieces.into_iter().map(|piece| piece.step).collect());
        Ok(Self { text: text.trim().to_owned(), pattern, spelling })
    }
}

impl PartialEq for Selector {
    fn eq(&self, other: &Self) -> bool {
        self.pattern == other.pattern
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selector(text: &str) -> Selector {
        text.parse().unwrap()
    }

    #[test]
    fn a_selector_covers_whole_names_only() {
        for (text, subject, expected) in [
            ("sales", "sales.orders.id", true),
            ("SALES.Orders", "sales.orders.id", true),
            ("sales.order", "sales.orders", false),
            ("sales.orders.lines", "sales.orders.lines[].sku", true),
            ("sales.orders.lines[]", "sales.orders.lines", false),
            ("sales.a*", "sales.`a.b`", true),
            ("*.customer_id", "sales.orders.customer_id", true),
            ("*s", "sales.x", true),
            ("sales.`a*`", "sales.ab", false),
            ("sales.a?", "sales.ab", false),
            ("a*a", "a", false),
        ] {
            assert_eq!(selector(text).covers(&subject.parse().unwrap()), expected, "{text} on {subject}");
        }
    }

    #[test]
    fn a_table_pattern_does_not_govern_a_column_that_looks_like_it() {
        assert!(selector("*.tmp_*").governs(&"sales.tmp_orders.id".parse().unwrap()));
        assert!(!selector("*.tmp_*").governs(&"sales.orders.tmp_flag".parse().unwrap()));
    }

    #[test]
    fn a_literal_star_survives_being_written() {
        let written = Selector::literal(&"sales.a*".parse().unwrap()).to_string();
        assert!(selector(&written).matches(&"sales.a*".parse().unwrap()));
        assert!(!selector(&written).matches(&"sales.ab".parse().unwrap()));
    }
}

//! `defaults`: what holds for the tables or fields that match, governed or not, unless their type says otherwise.

use itertools::Itertools;

use crate::core::base::name::{TableId, Text};
use crate::core::base::owner::Owner;
use crate::core::base::selector::Selector;
use crate::core::base::selector_list::{HasSelectors, SelectorList};
use crate::core::base::subject::Subject;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct DefaultsEntry {
    pub selectors: Vec<Selector>,
    pub owner: Option<Owner>,
    pub sensitivity: Option<Text>,
    pub definition: Option<Text>,
    pub tags: Vec<Text>,
}

impl HasSelectors for DefaultsEntry {
    fn selectors(&self) -> &[Selector] {
        &self.selectors
    }
}

/// Later entries win.
#[derive(Debug, Clone, Default, PartialEq, derive_more::Deref)]
pub struct Defaults {
    #[deref]
    entries: SelectorList<DefaultsEntry>,
    selects_fields: bool,
}

/// A value from `defaults`.
#[derive(Clone, Copy, PartialEq)]
pub struct DefaultValue<'a> {
    pub text: &'a Text,
    /// Its selector ends in the exact name of the table or field, so somebody has thought of that one.
    pub is_exact: bool,
}

impl FromIterator<DefaultsEntry> for Defaults {
    fn from_iter<I: IntoIterator<Item = DefaultsEntry>>(entries: I) -> Self {
        let entries = SelectorList::from_iter(entries);
        let selects_fields = entries.iter().flat_map(|it| &it.selectors).any(Selector::is_for_fields);
        Self { entries, selects_fields }
    }
}

impl Defaults {
    /// False if no entry can apply to a field of the table.
    pub fn may_select_fields_of(&self, id: &TableId) -> bool {
        self.selects_fields
            && self.selectors().any(|selector| selector.is_for_fields() && selector.reaches_table(id))
    }

    pub fn selectors(&self) -> impl Iterator<Item = &Selector> {
        self.entries.iter().flat_map(|entry| &entry.selectors)
    }

    /// For a table, the entries that select tables. For a field, those that select it or a struct around it. The
    /// one that wins comes first.
    fn covering<'a>(&'a self, subject: &Subject) -> impl Iterator<Item = (&'a DefaultsEntry, &'a Selector)> {
        let is_field = subject.column().is_some();
        let candidates = (self.selects_fields || !is_field).then(|| self.entries.candidates(subject));
        let pairs = candidates.into_iter().flatten().rev().flat_map(|(_, entry)| {
            // Within one entry, the selectors that name something exactly come first.
            let exact = entry.selectors.iter().filter(|it| it.ends_in_exact_name());
            let others = entry.selectors.iter().filter(|it| !it.ends_in_exact_name());
            exact.chain(others).map(move |selector| (entry, selector))
        });
        pairs.filter(move |(_, selector)| selector.is_for_fields() == is_field && selector.governs(subject))
    }

    /// Like `covering`, for what a struct does not pass on to its members.
    fn naming<'a>(&'a self, subject: &Subject) -> impl Iterator<Item = (&'a DefaultsEntry, &'a Selector)> {
        self.covering(subject).filter(|(_, selector)| subject.column().is_none() || selector.matches(subject))
    }

    pub fn owner(&self, subject: &Subject) -> Option<&Owner> {
        self.covering(subject).find_map(|(entry, _)| entry.owner.as_ref())
    }

    pub fn sensitivity(&self, subject: &Subject) -> Option<DefaultValue<'_>> {
        self.covering(subject).find_map(|(entry, selector)| default_value(&entry.sensitivity, selector))
    }

    pub fn definition(&self, subject: &Subject) -> Option<DefaultValue<'_>> {
        self.naming(subject).find_map(|(entry, selector)| default_value(&entry.definition, selector))
    }

    /// Those of every entry that applies, less the subject's `own`.
    pub fn tags(&self, subject: &Subject, own: &[Text]) -> Vec<&Text> {
        let entries = self.naming(subject).map(|(entry, _)| entry).collect_vec();
        entries.into_iter().rev().flat_map(|it| &it.tags).filter(|tag| !own.contains(tag)).unique().collect()
    }
}

fn default_value<'a>(text: &'a Option<Text>, selector: &Selector) -> Option<DefaultValue<'a>> {
    Some(DefaultValue { text: text.as_ref()?, is_exact: selector.ends_in_exact_name() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn defaults(entries: &[(&str, &str)]) -> Defaults {
        let entry = |(selector, text): &(&str, &str)| DefaultsEntry {
            selectors: vec![selector.parse().unwrap()],
            sensitivity: Some((*text).into()),
            definition: Some((*text).into()),
            ..DefaultsEntry::default()
        };
        entries.iter().map(entry).collect()
    }

    #[test]
    fn only_a_last_name_without_a_star_is_exact() {
        for (selector, subject, expected) in [
            ("t_*.users.email", "t_a.users.email", Some(true)),
            ("t_*.users.*mail", "t_a.users.email", Some(false)),
            ("t_*.users", "t_a.users", Some(true)),
            ("t_a", "t_a.users", Some(false)),
            ("t_*.users", "t_a.users.email", None),
            ("*.*.*", "t_a.users", None),
        ] {
            let defaults = defaults(&[(selector, "personal")]);
            let found = defaults.sensitivity(&subject.parse().unwrap());
            assert_eq!(found.map(|it| it.is_exact), expected, "{selector} on {subject}");
        }
    }

    #[test]
    fn a_member_has_its_structs_sensitivity_and_not_its_definition() {
        let (defaults, member) = (defaults(&[("*.*.address", "x")]), "a.b.address.street".parse().unwrap());
        assert!(defaults.sensitivity(&member).is_some());
        assert!(defaults.definition(&member).is_none());
    }
}

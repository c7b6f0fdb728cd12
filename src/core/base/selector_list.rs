//! Entries that apply by selector, such as waivers and overrides, without holding each subject against all of them.

use std::collections::{BTreeSet, HashMap};
use std::ops::Deref;

use itertools::{Either, Itertools};

use super::selector::{Selector, Unit, units};
use super::subject::Subject;

/// Up to here, trying every entry is cheaper than a search.
const FEW: usize = 16;

pub trait HasSelectors {
    fn selectors(&self) -> &[Selector];
}

impl HasSelectors for Selector {
    fn selectors(&self) -> &[Selector] {
        std::slice::from_ref(self)
    }
}

/// A selector can only apply to a subject that holds each of its pieces between stars. So every selector is filed
/// under its rarest piece, and a subject is searched for pieces.
#[derive(Clone, PartialEq)]
pub struct SelectorList<T> {
    entries: Vec<T>,
    by_piece: HashMap<Vec<Unit>, Vec<usize>>,
    lengths: BTreeSet<usize>,
}

/// Only the entries, so that equal lists print alike.
impl<T: std::fmt::Debug> std::fmt::Debug for SelectorList<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.entries.fmt(f)
    }
}

impl<T> SelectorList<T> {
    /// The entries that may apply to `subject` or to something around it, in their order and each with its place.
    pub fn candidates(&self, subject: &Subject) -> impl DoubleEndedIterator<Item = (usize, &T)> + use<'_, T> {
        let places = if self.entries.len() <= FEW {
            Either::Left(0..self.entries.len())
        } else {
            // The dot is for `raw.*`, which applies to the database `raw`.
            let text = [units(subject.steps()), vec![Unit::Dot]].concat();
            let pieces = self.lengths.iter().flat_map(|length| text.windows(*length)).chain([&[][..]]);
            let places = pieces.filter_map(|piece| self.by_piece.get(piece)).flatten().copied();
            Either::Right(places.sorted().dedup().collect_vec().into_iter())
        };
        places.map(|place| (place, &self.entries[place]))
    }
}

impl<T: HasSelectors> FromIterator<T> for SelectorList<T> {
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        let entries = Vec::from_iter(entries);
        let selectors = || {
            entries
                .iter()
                .zip(0..)
                .flat_map(|(entry, place)| entry.selectors().iter().map(move |it| (it, place)))
        };
        let uses = selectors().flat_map(|(selector, _)| selector.pieces()).counts();
        let rarest = |selector: &Selector| {
            selector.pieces().min_by_key(|piece| uses[piece]).unwrap_or_default().to_vec()
        };
        let by_piece = selectors().map(|(selector, place)| (rarest(selector), place)).into_group_map();
        let lengths = by_piece.keys().map(Vec::len).filter(|length| *length > 0).collect();
        Self { entries, by_piece, lengths }
    }
}

impl<T> Default for SelectorList<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), by_piece: HashMap::new(), lengths: BTreeSet::new() }
    }
}

impl<T> Deref for SelectorList<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.entries
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::core::seeded(128))]

        #[test]
        fn no_selector_that_applies_is_passed_over(
            selectors in prop::collection::vec(r"[aB*]{1,3}(\.[aB*]{1,2}){0,2}", 20..40),
            subject in r"[Ab]{1,3}(\.[Ab]{1,2}){0,3}",
        ) {
            let list: SelectorList<Selector> = selectors.iter().map(|text| text.parse().unwrap()).collect();
            let subject: Subject = subject.parse().unwrap();
            let applies = |it: &&Selector| it.covers(&subject) || it.governs_database(subject.database().unwrap());
            prop_assert!(list.candidates(&subject).map(|(_, it)| it).filter(applies).eq(list.iter().filter(applies)));
        }
    }
}

//! A list that keeps its order and is quick to search by key, since a table can have thousands of columns.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use itertools::{Either, Itertools};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Up to here, going through the list is cheaper than sorting it.
const FEW: usize = 32;

pub trait HasKey {
    type Key: Ord + ?Sized;

    fn key(&self) -> &Self::Key;
}

/// It is used like a `Vec`. A clone shares the items until it is changed, and an empty one allocates nothing.
#[derive(Debug, Clone)]
pub struct Keyed<T>(Option<Arc<Shared<T>>>);

#[derive(Debug, Clone)]
struct Shared<T> {
    items: Vec<T>,
    /// The places of the items in the order of their keys. Made at the first search, and dropped at any change.
    order: OnceLock<Box<[usize]>>,
}

impl<T: HasKey + Clone> Keyed<T> {
    /// The places of the items whose keys `match`, which must be a run of keys that begins at `first`.
    fn places(
        &self,
        first: &T::Key,
        matches: impl Fn(&T::Key) -> bool + Copy,
    ) -> impl Iterator<Item = usize> {
        let sorted = self.0.as_ref().filter(|it| it.items.len() > FEW).map(|shared| {
            let order = shared
                .order
                .get_or_init(|| (0..self.len()).sorted_by_key(|place| self[*place].key()).collect());
            order[order.partition_point(|place| self[*place].key() < first)..].iter().copied()
        });
        match sorted {
            Some(places) => Either::Left(places.take_while(move |place| matches(self[*place].key()))),
            None => Either::Right((0..self.len()).filter(move |place| matches(self[*place].key()))),
        }
    }

    /// The items whose keys `match`, which must be a run of keys that begins at `first`.
    pub fn run<'a>(
        &'a self,
        first: &T::Key,
        matches: impl Fn(&T::Key) -> bool + Copy,
    ) -> impl Iterator<Item = &'a T> {
        self.places(first, matches).map(|place| &self[place])
    }

    /// Of the first item with that key.
    pub fn place_of(&self, key: &T::Key) -> Option<usize> {
        self.places(key, |other| other == key).next()
    }

    pub fn by_key(&self, key: &T::Key) -> Option<&T> {
        self.place_of(key).map(|place| &self[place])
    }

    /// The caller must leave the item's key as it is.
    pub fn by_key_mut(&mut self, key: &T::Key) -> Option<&mut T> {
        let place = self.place_of(key)?;
        Arc::make_mut(self.0.as_mut()?).items.get_mut(place)
    }
}

impl<T> Default for Keyed<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> From<Vec<T>> for Keyed<T> {
    fn from(items: Vec<T>) -> Self {
        Self((!items.is_empty()).then(|| Arc::new(Shared { items, order: OnceLock::new() })))
    }
}

impl<T> FromIterator<T> for Keyed<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<T> Deref for Keyed<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        self.0.as_ref().map_or(const { &Vec::new() }, |shared| &shared.items)
    }
}

impl<T: Clone> DerefMut for Keyed<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        let shared =
            self.0.get_or_insert_with(|| Arc::new(Shared { items: Vec::new(), order: OnceLock::new() }));
        let shared = Arc::make_mut(shared);
        shared.order.take();
        &mut shared.items
    }
}

impl<'a, T> IntoIterator for &'a Keyed<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Clone> IntoIterator for &'a mut Keyed<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        if self.is_empty() { Default::default() } else { self.iter_mut() }
    }
}

impl<T: PartialEq> PartialEq for Keyed<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(&**self, &**other) || **self == **other
    }
}

impl<T: Eq> Eq for Keyed<T> {}

impl<T: Serialize> Serialize for Keyed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Keyed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    impl HasKey for u8 {
        type Key = u8;

        fn key(&self) -> &u8 {
            self
        }
    }

    proptest! {
        #![proptest_config(crate::core::seeded(128))]

        #[test]
        fn a_search_finds_what_going_through_the_list_would(items in prop::collection::vec(0..60_u8, 0..80), key in 0..60_u8) {
            let original = Keyed::from(items.clone());
            prop_assert_eq!(original.place_of(&key), items.iter().position(|item| *item == key));
            let mut changed = original.clone();
            changed.insert(0, key);
            prop_assert_eq!(changed.place_of(&key), Some(0));
            prop_assert_eq!(&*original, &items);
        }
    }
}

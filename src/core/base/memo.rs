//! Results that were worked out before, each under a digest of everything that it was worked out from.
//!
//! An entry is therefore never out of date, and losing one costs only time.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

/// Past this size, new results are not kept.
pub const MOST_BYTES: usize = 128 << 20;
/// Entries that a run did not use are kept up to this size, or up to twice what any one run has used.
const LEAST_BUDGET: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
pub struct Key([u8; 16]);

impl Key {
    /// Returns `None` if `inputs` cannot be serialized.
    pub fn of(inputs: &impl Serialize) -> Option<Self> {
        let bytes = postcard::to_extend(inputs, Vec::with_capacity(256)).ok()?;
        Sha256::digest(bytes).first_chunk().copied().map(Self)
    }
}

/// Entries one after another, each a key and a value.
#[derive(Default)]
struct Entries {
    bytes: Vec<u8>,
    places: HashMap<Key, (Range<usize>, AtomicBool)>,
}

impl Entries {
    /// Also marks the entry as used.
    fn get<V: DeserializeOwned>(&self, key: Key) -> Option<V> {
        let (range, is_used) = self.places.get(&key)?;
        is_used.store(true, Ordering::Relaxed);
        let (_, value): (Key, &[u8]) = postcard::from_bytes(&self.bytes[range.clone()]).ok()?;
        postcard::from_bytes(value).ok()
    }
}

#[derive(Default)]
pub struct Memo {
    stored: Entries,
    added: Mutex<Entries>,
    /// The most bytes that one run has used.
    peak: usize,
}

impl Memo {
    /// Reads `bytes` from `start` on, as `to_bytes` wrote them.
    pub fn from_bytes(bytes: Vec<u8>, start: usize) -> Option<Self> {
        let ((peak, count), mut rest) =
            postcard::take_from_bytes::<(usize, usize)>(bytes.get(start..)?).ok()?;
        let mut places = HashMap::default();
        places.reserve(count.min(rest.len()));
        while !rest.is_empty() {
            let ((key, _), after) = postcard::take_from_bytes::<(Key, &[u8])>(rest).ok()?;
            places.insert(key, (bytes.len() - rest.len()..bytes.len() - after.len(), AtomicBool::new(false)));
            rest = after;
        }
        Some(Self { stored: Entries { bytes, places }, added: Mutex::default(), peak })
    }

    fn added(&self) -> MutexGuard<'_, Entries> {
        self.added.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get<V: DeserializeOwned>(&self, key: Key) -> Option<V> {
        self.stored.get(key).or_else(|| self.added().get(key))
    }

    pub fn put(&self, key: Key, value: &impl Serialize) {
        let entry = postcard::to_stdvec(value).and_then(|value| postcard::to_stdvec(&(key, value)));
        let (Ok(entry), mut added) = (entry, self.added()) else { return };
        let range = added.bytes.len()..added.bytes.len() + entry.len();
        if range.end <= MOST_BYTES && !added.places.contains_key(&key) {
            added.bytes.extend(entry);
            added.places.insert(key, (range, AtomicBool::new(true)));
        }
    }

    pub fn get_or_put<V: Serialize + DeserializeOwned>(&self, key: Key, work_out: impl FnOnce() -> V) -> V {
        self.get(key).unwrap_or_else(|| {
            let value = work_out();
            self.put(key, &value);
            value
        })
    }

    /// What to store: the entries of this run, and then older ones while there is room, the most recently used
    /// first. Returns `None` if nothing was added.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        let added = self.added();
        if added.places.is_empty() {
            return None;
        }
        let stored = self.stored.places.values();
        let mut stored =
            Vec::from_iter(stored.map(|(range, is_used)| (!is_used.load(Ordering::Relaxed), range)));
        stored.sort_unstable_by_key(|(is_unused, range)| (*is_unused, range.start));
        let used: usize =
            stored.iter().filter(|(is_unused, _)| !is_unused).map(|(_, range)| range.len()).sum();
        let peak = self.peak.max(used + added.bytes.len());
        let budget = (2 * peak).clamp(LEAST_BUDGET, MOST_BYTES);
        let mut bytes = postcard::to_stdvec(&(peak, added.places.len() + stored.len())).ok()?;
        bytes.reserve(budget.min(added.bytes.len() + self.stored.bytes.len()));
        bytes.extend(&added.bytes);
        for (_, range) in stored {
            if bytes.len() + range.len() > budget {
                break;
            }
            bytes.extend(&self.stored.bytes[range.clone()]);
        }
        Some(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_in_use_stays_and_the_rest_does_not_pile_up() {
        let (key, value) = (|number: u32| Key::of(&number).unwrap(), "x".repeat(10_000));
        let mut memo = Memo::default();
        for run in 0..300 {
            memo.put(key(run), &value);
            assert_eq!(memo.get::<String>(key(0)).as_ref(), Some(&value));
            let bytes = memo.to_bytes().unwrap();
            assert!(bytes.len() <= LEAST_BUDGET);
            memo = Memo::from_bytes(bytes, 0).unwrap();
        }
        assert_eq!([1, 299].map(|run| memo.get::<String>(key(run)).is_some()), [false, true]);
        assert_eq!(memo.to_bytes(), None);
    }
}

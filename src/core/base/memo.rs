//! Results that were worked out before, each under a digest of everything that it was worked out from.
//!
//! An entry is therefore never out of date, and losing one costs only time.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::error::Result;

/// Past this size, new results are not kept.
const MOST_BYTES: usize = 128 << 20;
/// Entries that a run did not use are kept up to this size, or up to twice what any one run has used.
const LEAST_BUDGET: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct Key([u8; 16]);

impl Key {
    /// Returns `None` if `inputs` cannot be serialized.
    pub fn of(inputs: &impl Serialize) -> Option<Self> {
        let bytes = postcard::to_extend(inputs, Vec::with_capacity(256)).ok()?;
        Sha256::digest(bytes).first_chunk().copied().map(Self)
    }
}

/// Entries, each of them a key, the length of a value, and that value.
#[derive(Default)]
struct Entries {
    bytes: Vec<u8>,
    /// Where each entry lies, and whether this run has used it.
    places: HashMap<Key, (Range<usize>, AtomicBool)>,
}

const HEAD_BYTES: usize = size_of::<Key>() + size_of::<u32>();

impl Entries {
    fn get<V: DeserializeOwned>(&self, key: Key) -> Option<V> {
        let (range, is_used) = self.places.get(&key)?;
        is_used.store(true, Ordering::Relaxed);
        postcard::from_bytes(&self.bytes[range.start + HEAD_BYTES..range.end]).ok()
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
    /// Reads `bytes` from `start` on, as `pieces_to_store` gave them.
    pub fn from_bytes(bytes: Vec<u8>, start: usize) -> Option<Self> {
        let ((peak, count), mut rest) =
            postcard::take_from_bytes::<(usize, usize)>(bytes.get(start..)?).ok()?;
        let mut places = HashMap::default();
        places.reserve(count.min(rest.len()));
        while let Some((key, after)) = rest.split_first_chunk() {
            let start = bytes.len() - rest.len();
            rest = rest.get(HEAD_BYTES + u32::from_le_bytes(*after.first_chunk()?) as usize..)?;
            places.insert(Key(*key), (start..bytes.len() - rest.len(), AtomicBool::new(false)));
        }
        Some(Self { stored: Entries { bytes, places }, added: Mutex::default(), peak })
    }

    fn added(&self) -> MutexGuard<'_, Entries> {
        self.added.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get<V: DeserializeOwned>(&self, key: Key) -> Option<V> {
        self.stored.get(key).or_else(|| self.added().get(key))
    }

    fn put(&self, key: Key, value: &impl Serialize) {
        let Ok(value) = postcard::to_extend(value, Vec::with_capacity(1024)) else { return };
        let Entries { bytes, places } = &mut *self.added();
        let start = bytes.len();
        if start + HEAD_BYTES + value.len() <= MOST_BYTES && !places.contains_key(&key) {
            for piece in [&key.0[..], &(value.len() as u32).to_le_bytes(), &value] {
                bytes.extend_from_slice(piece);
            }
            places.insert(key, (start..bytes.len(), AtomicBool::new(true)));
        }
    }

    /// What to store: the entries of this run, and then older ones while there is room, the most recently used
    /// first. Returns `None` if nothing was added.
    pub fn pieces_to_store(&mut self) -> Option<Vec<Cow<'_, [u8]>>> {
        let added = self.added.get_mut().ok().filter(|added| !added.bytes.is_empty())?;
        let stored =
            self.stored.places.values().map(|(range, is_used)| (!is_used.load(Ordering::Relaxed), range));
        let stored =
            Vec::from_iter(stored.sorted_unstable_by_key(|(is_unused, range)| (*is_unused, range.start)));
        let used: usize =
            stored.iter().filter(|(is_unused, _)| !is_unused).map(|(_, range)| range.len()).sum();
        let mut size = added.bytes.len();
        let peak = self.peak.max(used + size);
        let head = postcard::to_stdvec(&(peak, added.places.len() + stored.len())).ok()?;
        let older =
            stored.into_iter().map(|(_, range)| &self.stored.bytes[range.clone()]).take_while(|entry| {
                size += entry.len();
                size <= (2 * peak).clamp(LEAST_BUDGET, MOST_BYTES)
            });
        Some([head.into(), added.bytes[..].into()].into_iter().chain(older.map(Cow::Borrowed)).collect())
    }
}

/// What `work_out` gives for `inputs`, taken from `memo` if it is there. An error is not remembered.
pub fn remembered<V: Serialize + DeserializeOwned>(
    memo: Option<&Memo>,
    inputs: &impl Serialize,
    work_out: impl FnOnce() -> Result<V>,
) -> Result<V> {
    let Some((memo, key)) = memo.and_then(|memo| Some((memo, Key::of(inputs)?))) else { return work_out() };
    if let Some(known) = memo.get(key) {
        return Ok(known);
    }
    work_out().inspect(|value| memo.put(key, value))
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
            let bytes = memo.pieces_to_store().unwrap().concat();
            assert!(bytes.len() <= LEAST_BUDGET);
            memo = Memo::from_bytes(bytes, 0).unwrap();
        }
        assert_eq!([1, 299].map(|run| memo.get::<String>(key(run)).is_some()), [false, true]);
        assert_eq!(memo.pieces_to_store(), None);
    }
}

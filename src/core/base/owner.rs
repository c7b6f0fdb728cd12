//! Who answers for a table or a field.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::name::Name;

/// Two owners are the same whatever their case, and wherever they are written.
#[derive(Debug, Clone, derive_more::Display)]
#[display("{}", name.as_str())]
pub struct Owner {
    name: Name,
    /// It is written under `defaults` in purport.yaml, and not in a type.
    pub is_default: bool,
}

impl Owner {
    pub fn new(name: impl AsRef<str>) -> Self {
        Self { name: Name::new(name.as_ref()), is_default: false }
    }

    pub fn by_default(name: impl AsRef<str>) -> Self {
        Self { is_default: true, ..Self::new(name) }
    }
}

impl Deref for Owner {
    type Target = str;

    fn deref(&self) -> &str {
        self.name.as_str()
    }
}

impl AsRef<str> for Owner {
    fn as_ref(&self) -> &str {
        self
    }
}

impl PartialEq for Owner {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Owner {}

impl Ord for Owner {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name.cmp(&other.name)
    }
}

impl PartialOrd for Owner {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Owner {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// Outputs get the name alone, and the index gets all of it.
impl Serialize for Owner {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => self.name.serialize(serializer),
            false => (&self.name, self.is_default).serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Owner {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(deserializer).map(|(name, is_default)| Self { name, is_default })
    }
}

impl From<&str> for Owner {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

//! Names keep their spelling and compare without regard to case.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

/// Most names and types are short enough to be stored inline, which matters at millions of columns.
pub type Text = CompactString;

#[derive(Debug, Clone, Default)]
pub struct Name(Text);

impl Name {
    pub fn new(text: &str) -> Self {
        Self(text.into())
    }

    pub fn lower(text: &str) -> Self {
        if text.bytes().all(|b| b.is_ascii() && !b.is_ascii_uppercase()) {
            return Self::new(text);
        }
        Self(fold(text).collect())
    }

    pub fn to_lower(&self) -> Self {
        Self::lower(&self.0)
    }

    /// In Trino's double quotes.
    pub fn in_sql(&self) -> String {
        format!("\"{}\"", self.as_str().replace('"', "\"\""))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Writes the name in backticks, an inner backtick doubled.
    pub fn write_quoted(&self, f: &mut impl Write) -> fmt::Result {
        write!(f, "`{}`", self.0.replace('`', "``"))
    }
}

pub fn fold(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(char::to_lowercase)
}

/// Splits ``"`a``b`rest"`` into the name and the rest, if the backtick is closed.
pub fn split_quoted(text: &str) -> Option<(Name, &str)> {
    let mut rest = text.strip_prefix('`')?;
    let mut name = Text::default();
    loop {
        let (part, after) = rest.split_once('`')?;
        name.push_str(part);
        let Some(more) = after.strip_prefix('`') else { return Some((Name(name), after)) };
        name.push('`');
        rest = more;
    }
}

/// The name as it stands in a subject.
impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let special = |c: char| c.is_whitespace() || matches!(c, '.' | '[' | ']' | '{' | '}' | '`');
        if self.0.is_empty() || self.0.contains(special) {
            self.write_quoted(f)
        } else {
            f.write_str(&self.0)
        }
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        let (own, other) = (self.as_str(), other.as_str());
        // Full case folding is slow, so it starts where the names first differ, and only if it must.
        let [own_words, other_words] = [own, other].map(|text| text.as_bytes().as_chunks::<8>().0);
        let equal = 8 * own_words.iter().zip(other_words).take_while(|(a, b)| a == b).count();
        let rest = own.as_bytes()[equal..].iter().zip(&other.as_bytes()[equal..]);
        let shared = equal + rest.take_while(|(a, b)| a == b || a.eq_ignore_ascii_case(b)).count();
        match (own.as_bytes().get(shared), other.as_bytes().get(shared)) {
            (Some(a), Some(b)) if a.is_ascii() && b.is_ascii() => {
                a.to_ascii_lowercase().cmp(&b.to_ascii_lowercase())
            }
            (Some(_), Some(_)) => {
                let start = own.floor_char_boundary(shared);
                fold(&own[start..]).cmp(fold(&other[start..]))
            }
            _ => own.len().cmp(&other.len()),
        }
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        let (own, other_text) = (self.as_str(), other.as_str());
        // Most names that differ do so in their first letter.
        if let (Some(a), Some(b)) = (own.as_bytes().first(), other_text.as_bytes().first())
            && a.is_ascii()
            && b.is_ascii()
            && !a.eq_ignore_ascii_case(b)
        {
            return false;
        }
        own == other_text
            || if own.is_ascii() && other_text.is_ascii() {
                own.eq_ignore_ascii_case(other_text)
            } else {
                self.cmp(other).is_eq()
            }
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_lower().0.hash(state);
    }
}

/// `database.table`, in lower case.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, derive_more::Display,
)]
#[display("{database}.{table}")]
pub struct TableId {
    pub database: Name,
    pub table: Name,
}

impl TableId {
    pub fn new(database: &Name, table: &Name) -> Self {
        Self { database: database.to_lower(), table: table.to_lower() }
    }
}

/// The id of a git object, as a plain value: equal ids mean equal content.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    bytes: [u8; 32],
    length: u8,
}

impl ObjectId {
    /// `digest` is a SHA-1 or a SHA-256.
    pub fn new(digest: &[u8]) -> Self {
        let length = digest.len().min(32);
        let mut bytes = [0; 32];
        bytes[..length].copy_from_slice(&digest[..length]);
        Self { bytes, length: length as u8 }
    }

    pub fn from_hex(text: &str) -> Option<Self> {
        let digest = hex::decode(text).ok().filter(|digest| matches!(digest.len(), 20 | 32))?;
        Some(Self::new(&digest))
    }

    pub fn digest(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }

    pub fn short(&self) -> String {
        hex::encode(&self.bytes[..4])
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.digest()))
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.short())
    }
}

impl serde::Serialize for ObjectId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_bytes(self.digest())
        }
    }
}

impl<'de> serde::Deserialize<'de> for ObjectId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return <&[u8]>::deserialize(deserializer).map(Self::new);
        }
        Self::from_hex(&String::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("not a commit id"))
    }
}

impl serde::Serialize for Name {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl<'de> serde::Deserialize<'de> for Name {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Text::deserialize(deserializer).map(Self)
    }
}

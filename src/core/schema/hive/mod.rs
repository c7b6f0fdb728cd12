//! Hive types as trees. Glue stores any text as a type, so parsing never fails.

mod parse;
mod primitive;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::core::base::subject::Step;

pub use self::primitive::{Primitive, TypeFamily};
pub use self::tree::{HiveType, Member};

/// By its name, since some hold one that only the parser can hand out.
impl Serialize for Primitive {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Primitive {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parsed = HiveType::parse(<&str>::deserialize(deserializer)?).primitive();
        parsed.ok_or_else(|| serde::de::Error::custom("not a primitive type"))
    }
}

/// The members that count: of two with one name, the first.
pub fn distinct(members: &[Member]) -> impl Iterator<Item = &Member> {
    // Up to here, looking back is cheaper than keeping a set.
    const FEW: usize = 16;
    let mut seen = BTreeSet::new();
    let is_first = move |(place, member): &(usize, &Member)| match members.len() {
        ..=FEW => members[..*place].iter().all(|earlier| earlier.name != member.name),
        _ => seen.insert(&members[*place].name),
    };
    members.iter().enumerate().filter(is_first).map(|(_, member)| member)
}

impl HiveType {
    pub fn parse(text: &str) -> Self {
        parse::parse(text)
    }

    /// Visits this type and all that a subject can address inside it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&[Step], &'a HiveType)) {
        self.walk_from(&mut Vec::new(), visit);
    }

    /// Like `walk`, for a type that lies at `path`.
    pub fn walk_from<'a>(&'a self, path: &mut Vec<Step>, visit: &mut impl FnMut(&[Step], &'a HiveType)) {
        visit(path, self);
        let mut enter = |step, inner: &'a HiveType| {
            path.push(step);
            inner.walk_from(path, visit);
            path.pop();
        };
        match self {
            Self::Array(items) | Self::Set(items) => enter(Step::Items, items),
            Self::Map(_, values) => enter(Step::Values, values),
            Self::Struct(members) => {
                distinct(members)
                    .for_each(|member| enter(Step::Member(member.name.clone()), &member.hive_type));
            }
            Self::Primitive(_) | Self::Union(_) | Self::Unparsed(_) => {}
        }
    }

    /// The named struct members at any depth.
    pub fn inner_fields(&self) -> Vec<(Vec<Step>, &HiveType)> {
        let mut fields = Vec::new();
        self.walk(&mut |path, inner| {
            if let Some(Step::Member(_)) = path.last() {
                fields.push((path.to_vec(), inner));
            }
        });
        fields
    }

    pub fn at(&self, path: &[Step]) -> Option<&HiveType> {
        path.iter().try_fold(self, |outer, step| match (outer, step) {
            (Self::Array(inner) | Self::Set(inner), Step::Items) | (Self::Map(_, inner), Step::Values) => {
                Some(&**inner)
            }
            (Self::Struct(members), Step::Member(name)) => {
                members.by_key(name).map(|member| &member.hive_type)
            }
            _ => None,
        })
    }

    pub fn at_mut(&mut self, path: &[Step]) -> Option<&mut HiveType> {
        path.iter().try_fold(self, |outer, step| match (outer, step) {
            (Self::Array(inner) | Self::Set(inner), Step::Items) | (Self::Map(_, inner), Step::Values) => {
                Some(&mut **inner)
            }
            (Self::Struct(members), Step::Member(name)) => {
                members.by_key_mut(name).map(|member| &mut member.hive_type)
            }
            _ => None,
        })
    }

    /// Whether `path` is known to be absent: nothing is known about the inside of unparsed text.
    pub fn lacks(&self, path: &[Step]) -> bool {
        self.at(path).is_none()
            && !(0..path.len()).any(|end| matches!(self.at(&path[..end]), Some(Self::Unparsed(_))))
    }

    pub fn members_mut(&mut self, path: &[Step]) -> Option<&mut Vec<Member>> {
        match self.at_mut(path)? {
            Self::Struct(members) => Some(members),
            _ => None,
        }
    }

    /// Whether Athena can cast a value to `varchar`. Text that is no type is given the benefit of the doubt,
    /// unless it looks like a collection or a row.
    pub fn casts_to_text(&self) -> bool {
        match self {
            Self::Primitive(primitive) => {
                !matches!(primitive, Primitive::Binary | Primitive::Other("variant"))
            }
            Self::Unparsed(text) => !text.as_str().contains(['<', '(']),
            _ => false,
        }
    }

    pub fn primitive(&self) -> Option<Primitive> {
        match self {
            Self::Primitive(primitive) => Some(*primitive),
            _ => None,
        }
    }

    /// Whether every value of this type is a value of `wider` too.
    pub fn widens_to(&self, wider: &HiveType) -> bool {
        match (self, wider) {
            (Self::Primitive(narrow), Self::Primitive(wider)) => narrow.widens_to(*wider),
            _ => false,
        }
    }

    /// Whether a join between the two types can match without a cast.
    pub fn joins_with(&self, other: &HiveType) -> bool {
        let family = |hive_type: &HiveType| hive_type.primitive().and_then(Primitive::family);
        self == other || family(self).is_some_and(|own| Some(own) == family(other))
    }
}

/// The canonical spelling, which parses back to an equal type.
impl fmt::Display for HiveType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Primitive(primitive) => primitive.fmt(f),
            Self::Array(items) => write!(f, "array<{items}>"),
            Self::Set(items) => write!(f, "set<{items}>"),
            Self::Map(keys, values) => write!(f, "map<{keys},{values}>"),
            Self::Struct(members) => write_list(f, "struct", members),
            Self::Union(choices) => write_list(f, "uniontype", choices),
            Self::Unparsed(text) => f.write_str(text.as_str()),
        }
    }
}

fn write_list(f: &mut fmt::Formatter<'_>, keyword: &str, items: &[impl fmt::Display]) -> fmt::Result {
    write!(f, "{keyword}<")?;
    for (index, item) in items.iter().enumerate() {
        write!(f, "{}{item}", if index == 0 { "" } else { "," })?;
    }
    f.write_str(">")
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.as_str();
        if !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') {
            f.write_str(name)?;
        } else {
            self.name.write_quoted(f)?;
        }
        write!(f, ":{}", self.hive_type)
    }
}

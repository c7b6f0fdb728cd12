//! A Hive type as a tree.

use serde::{Deserialize, Serialize};

use super::primitive::Primitive;
use crate::core::base::keyed::{HasKey, Keyed};
use crate::core::base::name::Name;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum HiveType {
    Primitive(Primitive),
    Array(Box<HiveType>),
    Set(Box<HiveType>),
    Map(Box<HiveType>, Box<HiveType>),
    Struct(Keyed<Member>),
    Union(Vec<HiveType>),
    /// Text that is no type; it compares as text, case aside.
    Unparsed(Name),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub name: Name,
    pub hive_type: HiveType,
}

impl HasKey for Member {
    type Key = Name;
    fn key(&self) -> &Name {
        &self.name
    }
}

//! The ways in which two versions of a table or a field can differ.

use crate::core::base::name::{Name, Text};
use crate::core::base::subject::Subject;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::hive::HiveType;

#[derive(Debug, Clone, PartialEq)]
pub enum Difference {
    /// A table, column or inner field; `inserted` if it stands before a surviving one.
    Added {
        hive_type: Option<HiveType>,
        inserted: bool,
    },
    Removed {
        hive_type: Option<HiveType>,
    },
    Renamed {
        to: Subject,
    },
    Retyped {
        before: HiveType,
        after: HiveType,
    },
    /// Surviving columns, or members of a struct, changed places.
    Reordered {
        before: Vec<Name>,
        after: Vec<Name>,
    },
    /// Any other key; null where it is left out.
    Set {
        attribute: Attribute,
        before: AttributeValue,
        after: AttributeValue,
    },
    /// Between two snapshots, a column's name went to another of Iceberg's field ids.
    FieldId {
        before: Text,
        after: Text,
    },
    /// An inner field came into or left a type's `fields`.
    Listed(bool),
    /// A crawler set or cleared its mark on a table whose data is gone.
    CrawlerMark(bool),
    SchemaReadable(bool),
    /// Between two snapshots, a name became a duplicate, or stopped being one.
    Duplicated(bool),
    /// Between two snapshots, an Iceberg table got its `metadata_location` back, or lost it.
    HasMetadataLocation(bool),
    /// Between two snapshots, a value changed that type files do not record and audits do not check.
    Unchecked(Box<UncheckedValue>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct UncheckedValue {
    /// Where it stands in Glue's table object, such as `Parameters.compressionType`.
    pub key: String,
    /// The same for people, such as "parameter `compressionType`".
    pub label: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

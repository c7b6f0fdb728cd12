//! Changes are data; rules, reviews and logs judge them afterwards.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::UncheckedValue;
use super::difference::Difference;
use super::impact::{Effect, FileReading, Impact};
use crate::core::base::name::{TableId, Text};
use crate::core::base::subject::Subject;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::hive::HiveType;

/// One difference. `subject` uses the earlier side's names, even if something was renamed.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub subject: Subject,
    pub what: Difference,
    pub impact: Impact,
    /// For something personal that is added or removed, its level. Only set for showing the change.
    pub sensitivity: Option<Box<Text>>,
    /// What it adds that looks personal and has no label. Only set for showing the change.
    pub personal_looking: Box<[Subject]>,
}

/// A change in the four members that JSON and CSV give it.
#[derive(serde::Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FlatChange {
    pub change: &'static str,
    pub attribute: Option<&'static str>,
    pub before: Value,
    pub after: Value,
}

impl Change {
    pub(super) fn new(subject: Subject, what: Difference, files: FileReading) -> Self {
        Self {
            impact: Impact::of(&subject, &what, files),
            subject,
            what,
            sensitivity: None,
            personal_looking: Box::default(),
        }
    }

    fn of_table(id: &TableId, what: Difference) -> Self {
        Self::new(Subject::of_table(id), what, FileReading::default())
    }

    pub fn metadata_location(id: &TableId, is_present: bool) -> Self {
        Self::of_table(id, Difference::HasMetadataLocation(is_present))
    }

    pub fn unchecked(subject: Subject, value: UncheckedValue) -> Self {
        Self::new(subject, Difference::Unchecked(Box::new(value)), FileReading::default())
    }

    pub fn as_unchecked(&self) -> Option<&UncheckedValue> {
        if let Difference::Unchecked(value) = &self.what { Some(value) } else { None }
    }

    pub fn table_added(id: &TableId) -> Self {
        Self::of_table(id, Difference::Added { hive_type: None, inserted: false })
    }

    pub fn table_removed(id: &TableId) -> Self {
        Self::of_table(id, Difference::Removed { hive_type: None })
    }

    pub fn table_renamed(old: &TableId, new: &TableId) -> Self {
        Self::of_table(old, Difference::Renamed { to: Subject::of_table(new) })
    }

    pub fn is_addition_or_removal(&self) -> bool {
        matches!(self.what, Difference::Added { .. } | Difference::Removed { .. })
    }

    /// Whether only what people say of a table changes, which neither a query nor a file can notice.
    pub fn is_of_meaning(&self) -> bool {
        matches!(self.what, Difference::Set { attribute, .. } if !attribute.is_structural() && attribute != Attribute::HiveType)
            && self.impact.worst() == Effect::Safe
    }

    pub fn is_breaking(&self) -> bool {
        self.impact.worst() == Effect::Breaking
    }

    pub fn attribute(&self) -> Option<Attribute> {
        match &self.what {
            Difference::Set { attribute, .. } => Some(*attribute),
            Difference::Retyped { .. } => Some(Attribute::HiveType),
            Difference::Reordered { .. } if self.subject.column().is_some() => Some(Attribute::HiveType),
            Difference::Reordered { .. } | Difference::SchemaReadable(_) => Some(Attribute::Elements),
            Difference::Listed(_) => Some(Attribute::Fields),
            Difference::CrawlerMark(_) => Some(Attribute::Deprecated),
            Difference::Added { .. }
            | Difference::Removed { .. }
            | Difference::Renamed { .. }
            | Difference::FieldId { .. }
            | Difference::Duplicated(_)
            | Difference::HasMetadataLocation(_)
            | Difference::Unchecked(_) => None,
        }
    }

    pub fn flat(&self) -> FlatChange {
        let spelled = |hive_type: &Option<HiveType>| json!(hive_type.as_ref().map(HiveType::to_string));
        let known = |readable: bool| json!(if readable { "known" } else { "unknown" });
        let (change, before, after) = match &self.what {
            Difference::Added { hive_type, .. } => ("added", Value::Null, spelled(hive_type)),
            Difference::Removed { hive_type } => ("removed", spelled(hive_type), Value::Null),
            Difference::Renamed { to } => ("renamed", json!(self.subject.to_string()), json!(to.to_string())),
            Difference::Retyped { before, after } => {
                ("changed", json!(before.to_string()), json!(after.to_string()))
            }
            Difference::Reordered { before, after } => ("changed", json!(before), json!(after)),
            Difference::Set { before, after, .. } => ("changed", before.to_json(), after.to_json()),
            Difference::FieldId { before, after } => ("changed", json!(before), json!(after)),
            Difference::Unchecked(value) => ("changed", json!(value.before), json!(value.after)),
            Difference::Listed(now)
            | Difference::CrawlerMark(now)
            | Difference::Duplicated(now)
            | Difference::HasMetadataLocation(now) => ("changed", json!(!now), json!(now)),
            Difference::SchemaReadable(now) => ("changed", known(!now), known(*now)),
        };
        let attribute = match self.what {
            Difference::FieldId { .. } => Some("field_id"),
            Difference::Duplicated(_) => Some("duplicate"),
            Difference::HasMetadataLocation(_) => Some("metadata_location"),
            _ => self.attribute().map(Attribute::key),
        };
        FlatChange { change, attribute, before, after }
    }
}

pub fn breaking_first(mut changes: Vec<Change>) -> Vec<Change> {
    changes.sort_by_key(|change| Reverse(change.impact.worst()));
    changes
}

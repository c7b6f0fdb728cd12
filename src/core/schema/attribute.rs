//! The keys of a type file, and a dataset as plain data under those keys.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::dataset::{Claims, Dataset, Element};
use super::format::{TableFormat, normal_location};
use super::hive::HiveType;
use super::link_target::LinkTarget;
use super::read_settings::ReadSettings;
use crate::core::base::name::Name;
use crate::core::base::secrets::mask_text;
use crate::core::base::subject::{Path, Subject};
use crate::core::base::words::joined;
use crate::core::schema::sql_text::is_same_sql;

macro_rules! attributes {
    ($($variant:ident $key:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Attribute { $($variant,)* }

        impl Attribute {
            pub fn key(self) -> &'static str {
                match self { $(Self::$variant => $key,)* }
            }

            pub fn from_key(key: &str) -> Option<Self> {
                match key { $($key => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

attributes! {
    Type "type",
    Kind "kind",
    TableFormat "table_format",
    HiveType "hive_type",
    Description "description",
    Classification "classification",
    Serde "serde",
    ReadSettings "read_settings",
    Location "location",
    ViewSql "view_sql",
    Target "target",
    PartitionKeys "partition_keys",
    Definition "definition",
    Owner "owner",
    Sensitivity "sensitivity",
    Tags "tags",
    PrimaryKey "primary_key",
    Required "required",
    AllowedValues "allowed_values",
    References "references",
    Formerly "formerly",
    Planned "planned",
    Deprecated "deprecated",
    Unconfirmed "unconfirmed",
    Meta "meta",
    Elements "elements",
    Fields "fields",
}

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.key())
    }
}

/// Attributes in the order in which they are written; null where left out.
pub type AttributeValues = Vec<(Attribute, Value)>;

impl Claims {
    pub fn values(&self) -> AttributeValues {
        let list = |list: Value| if list == json!([]) { Value::Null } else { list };
        vec![
            (Attribute::Definition, json!(self.definition)),
            (Attribute::Owner, json!(self.owner)),
            (Attribute::Sensitivity, json!(self.sensitivity)),
            (Attribute::Tags, list(json!(self.tags))),
            (Attribute::PrimaryKey, list(json!(self.primary_key))),
            (Attribute::Required, json!(self.required)),
            (Attribute::AllowedValues, json!(self.allowed_values)),
            (Attribute::References, json!(self.references.as_ref().map(Subject::to_string))),
            (Attribute::Formerly, list(json!(self.formerly))),
            (Attribute::Planned, json!(self.planned)),
            (Attribute::Deprecated, json!(self.deprecated)),
            (Attribute::Unconfirmed, json!(self.unconfirmed)),
            (Attribute::Meta, json!(self.meta)),
        ]
    }

    /// Returns `None` if there is no such claim.
    pub fn value(&self, attribute: Attribute) -> Option<Value> {
        self.values()
            .into_iter()
            .find(|(own, value)| *own == attribute && !value.is_null())
            .map(|(_, value)| value)
    }

    /// Gives one claim the value that it has in `other`, which may be none.
    pub fn copy(&mut self, attribute: Attribute, other: &Self) {
        match attribute {
            Attribute::Definition => self.definition.clone_from(&other.definition),
            Attribute::Owner => self.owner.clone_from(&other.owner),
            Attribute::Sensitivity => self.sensitivity.clone_from(&other.sensitivity),
            Attribute::Tags => self.tags.clone_from(&other.tags),
            Attribute::PrimaryKey => self.primary_key.clone_from(&other.primary_key),
            Attribute::Required => self.required = other.required,
            Attribute::AllowedValues => self.allowed_values.clone_from(&other.allowed_values),
            Attribute::References => self.references.clone_from(&other.references),
            Attribute::Formerly => self.formerly.clone_from(&other.formerly),
            Attribute::Planned => self.planned = other.planned,
            Attribute::Deprecated => self.deprecated.clone_from(&other.deprecated),
            Attribute::Unconfirmed => self.unconfirmed.clone_from(&other.unconfirmed),
            Attribute::Meta => self.meta.clone_from(&other.meta),
            _ => {}
        }
    }
}

impl Element {
    fn values(&self) -> AttributeValues {
        let mut values = vec![
            (Attribute::HiveType, json!(self.hive_type)),
            (Attribute::Description, json!(self.description)),
        ];
        if !self.meaning.is_empty() {
            values.extend(self.meaning.values());
        }
        values
    }

    fn to_data(&self) -> Value {
        let fields: Map<_, _> = self
            .fields
            .iter()
            .map(|field| (Path(&field.path).to_string(), object(field.meaning.values())))
            .collect();
        let fields = (!fields.is_empty()).then(|| (Attribute::Fields, fields.into()));
        object(self.values().into_iter().chain(fields))
    }
}

impl Dataset {
    /// What a type carries over from the catalog, its elements aside.
    pub fn carried_values(&self) -> AttributeValues {
        vec![
            (Attribute::Kind, json!(self.kind.map(|kind| kind.to_string()))),
            (Attribute::TableFormat, json!(self.table_format.map(TableFormat::word))),
            (Attribute::Description, json!(self.description)),
            (Attribute::Classification, json!(self.classification)),
            (Attribute::Serde, json!(self.serde)),
            (Attribute::ReadSettings, self.read_settings.as_ref().map_or(Value::Null, ReadSettings::to_data)),
            (Attribute::Location, json!(self.location)),
            (Attribute::ViewSql, json!(self.view_sql)),
            (Attribute::Target, json!(self.target.as_ref().map(ToString::to_string))),
            (Attribute::PartitionKeys, json!(self.partition_keys)),
        ]
    }

    /// The attributes that are set on `subject` itself.
    pub fn values_at(&self, subject: &Subject) -> AttributeValues {
        let mut values = match (subject.column(), subject.inner()) {
            (None, _) => [self.carried_values(), self.meaning.values()].concat(),
            (Some(column), []) => self.element(column).map(Element::values).unwrap_or_default(),
            (Some(_), _) => {
                let hive_type =
                    (Attribute::HiveType, json!(self.type_at(subject).map(|inner| inner.to_string())));
                let claims = self.meaning_at(subject).map(|meaning| meaning.values()).unwrap_or_default();
                [vec![hive_type], claims].concat()
            }
        };
        values.retain(|(_, value)| !value.is_null());
        values
    }

    /// The contents of its type file.
    pub fn to_data(&self) -> Value {
        let elements = self.elements.as_ref().map(|elements| {
            let entries =
                elements.iter().map(|element| (element.name.as_str().to_owned(), element.to_data()));
            (Attribute::Elements, Value::Object(entries.collect()))
        });
        let id = (Attribute::Type, self.id.to_string().into());
        object([id].into_iter().chain(self.carried_values()).chain(self.meaning.values()).chain(elements))
    }
}

pub fn object(values: impl IntoIterator<Item = (Attribute, Value)>) -> Value {
    let set = values.into_iter().filter(|(_, value)| !value.is_null());
    Value::Object(set.map(|(attribute, value)| (attribute.key().to_owned(), value)).collect())
}

impl Attribute {
    /// Whether the catalog says something of it too.
    pub fn is_carried(self) -> bool {
        (Self::Kind..=Self::PartitionKeys).contains(&self)
    }

    /// Fails for a claim that only tables have if `is_field`, and for one that only fields have if not.
    pub fn require_level(self, is_field: bool) -> Result<(), String> {
        match self {
            Self::PrimaryKey if is_field => Err(format!("`{self}` is a claim of a table, not of a field")),
            Self::Required | Self::AllowedValues | Self::References if !is_field => {
                Err(format!("`{self}` is a claim of a field, not of a table"))
            }
            _ => Ok(()),
        }
    }

    /// Whether it is about the table's shape rather than its meaning.
    pub fn is_structural(self) -> bool {
        self.is_carried() || self == Self::Elements
    }

    /// Whether two values of this attribute say the same, however they are written.
    pub fn same(self, a: &Value, b: &Value) -> bool {
        if a == b {
            return true;
        }
        match (a, b) {
            (Value::String(a), Value::String(b)) => self.same_text(a, b),
            (Value::Object(_), Value::Object(_)) if self == Self::ReadSettings => ReadSettings::from_data(a)
                .zip(ReadSettings::from_data(b))
                .is_some_and(|(a, b)| a.changes_to(&b).is_empty()),
            (Value::Array(a), Value::Array(b)) if matches!(self, Self::Tags | Self::AllowedValues) => {
                HashSet::<&Value>::from_iter(a) == HashSet::from_iter(b)
            }
            (Value::Array(a), Value::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.same(a, b))
            }
            _ => false,
        }
    }

    pub fn same_text(self, a: &str, b: &str) -> bool {
        match self {
            Self::HiveType => HiveType::parse(a) == HiveType::parse(b),
            Self::Location => normal_location(&mask_text(a)) == normal_location(&mask_text(b)),
            Self::ViewSql => is_same_sql(a, b, None),
            Self::Target => match (a.parse::<LinkTarget>(), b.parse()) {
                (Ok(a), Ok(b)) => a.is_same(&b),
                _ => a == b,
            },
            Self::Classification
            | Self::PartitionKeys
            | Self::PrimaryKey
            | Self::References
            | Self::Formerly => Name::new(a) == Name::new(b),
            // Rewrapping a paragraph is reformatting.
            Self::Description => mask_text(a).split_whitespace().eq(mask_text(b).split_whitespace()),
            Self::Definition | Self::Deprecated | Self::Unconfirmed => {
                a.split_whitespace().eq(b.split_whitespace())
            }
            _ => a == b,
        }
    }
}

/// A value as people read it; nothing for a key left out.
pub fn shown(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Array(items) => Some(format!("[{}]", shown_items(items))),
        Value::Object(pairs) if !pairs.is_empty() => Some(joined(
            pairs.iter().filter_map(|(key, value)| Some(format!("{key}: {}", shown_item(value)?))),
        )),
        other => Some(other.to_string()),
    }
}

/// In quotes where it could not be told from the separators around it.
fn shown_item(item: &Value) -> Option<String> {
    let needs_quotes = |text: &str| {
        text.is_empty() || text.trim() != text || text.contains([',', '"']) || text.contains(char::is_control)
    };
    if item.as_str().is_some_and(needs_quotes) { Some(item.to_string()) } else { shown(item) }
}

pub fn shown_items(items: &[Value]) -> String {
    joined(items.iter().filter_map(shown_item))
}

/// Like `shown`, with read settings as `key: "value"` in place of JSON.
pub fn shown_as(attribute: Attribute, value: &Value) -> Option<String> {
    match value.as_object().filter(|settings| attribute == Attribute::ReadSettings && !settings.is_empty()) {
        Some(settings) => Some(joined(settings.iter().map(|(key, value)| format!("{key}: {value}")))),
        None if attribute == Attribute::ViewSql => {
            Some(itertools::join(value.as_str()?.split_whitespace(), " "))
        }
        None => shown(value),
    }
}

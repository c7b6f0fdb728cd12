//! The keys of a type file, and a dataset as plain data under those keys.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::attribute_value::AttributeValue;
use super::dataset::{Claims, Dataset, Element};
use super::format::{TableFormat, normal_location};
use super::hive::HiveType;
use super::link_target::LinkTarget;
use crate::core::base::name::{Name, Text};
use crate::core::base::secrets::mask_text;
use crate::core::base::subject::{Path, Subject};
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
    DerivedFrom "derived_from",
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

/// Attributes in the order in which they are written, also those that are left out.
pub type AttributeValues = Vec<(Attribute, AttributeValue)>;

impl Claims {
    pub fn values(&self) -> AttributeValues {
        fn unless_empty(items: &[impl AsRef<str>]) -> AttributeValue {
            AttributeValue::list((!items.is_empty()).then_some(items))
        }
        vec![
            (Attribute::Definition, AttributeValue::text(self.definition.as_ref())),
            (Attribute::Owner, AttributeValue::text(self.owner.as_ref())),
            (Attribute::Sensitivity, AttributeValue::text(self.sensitivity.as_ref())),
            (Attribute::Tags, unless_empty(&self.tags)),
            (Attribute::PrimaryKey, unless_empty(&self.primary_key)),
            (Attribute::Required, AttributeValue::flag(self.required)),
            (Attribute::AllowedValues, AttributeValue::list(self.allowed_values.as_deref())),
            (Attribute::References, AttributeValue::text(self.references.as_ref())),
            (
                Attribute::DerivedFrom,
                unless_empty(&Vec::from_iter(self.derived_from.iter().map(Subject::to_string))),
            ),
            (Attribute::Formerly, unless_empty(&self.formerly)),
            (Attribute::Planned, AttributeValue::text(self.planned.as_ref())),
            (Attribute::Deprecated, AttributeValue::text(self.deprecated.as_ref())),
            (Attribute::Unconfirmed, AttributeValue::text(self.unconfirmed.as_ref())),
            (Attribute::Meta, self.meta.clone().map_or(AttributeValue::LeftOut, AttributeValue::Meta)),
        ]
    }

    /// Returns `None` if there is no such claim.
    pub fn value(&self, attribute: Attribute) -> Option<AttributeValue> {
        self.values()
            .into_iter()
            .find(|(own, value)| *own == attribute && !value.is_left_out())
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
            Attribute::DerivedFrom => self.derived_from.clone_from(&other.derived_from),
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
            (Attribute::HiveType, AttributeValue::text(self.hive_type.as_ref())),
            (Attribute::Description, AttributeValue::text(self.description.as_ref())),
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
        let mut data = object(self.values());
        if !fields.is_empty() {
            data[Attribute::Fields.key()] = fields.into();
        }
        data
    }
}

impl Dataset {
    /// What a type carries over from the catalog, its elements aside.
    pub fn carried_values(&self) -> AttributeValues {
        vec![
            (Attribute::Kind, AttributeValue::text(self.kind.as_ref())),
            (Attribute::TableFormat, AttributeValue::text(self.table_format.map(TableFormat::word))),
            (Attribute::Description, AttributeValue::text(self.description.as_ref())),
            (Attribute::Classification, AttributeValue::text(self.classification.as_ref())),
            (Attribute::Serde, AttributeValue::text(self.serde.as_ref())),
            (
                Attribute::ReadSettings,
                self.read_settings.clone().map_or(AttributeValue::LeftOut, AttributeValue::Settings),
            ),
            (Attribute::Location, AttributeValue::text(self.location.as_ref())),
            (Attribute::ViewSql, AttributeValue::text(self.view_sql.as_ref())),
            (Attribute::Target, AttributeValue::text(self.target.as_ref())),
            (Attribute::PartitionKeys, AttributeValue::list(self.partition_keys.as_deref())),
        ]
    }

    /// The attributes that are set on `subject` itself.
    pub fn values_at(&self, subject: &Subject) -> AttributeValues {
        let mut values = match (subject.column(), subject.inner()) {
            (None, _) => [self.carried_values(), self.meaning.values()].concat(),
            (Some(column), []) => self.element(column).map(Element::values).unwrap_or_default(),
            (Some(_), _) => {
                let hive_type = (Attribute::HiveType, AttributeValue::text(self.type_at(subject)));
                let claims = self.meaning_at(subject).map(|meaning| meaning.values()).unwrap_or_default();
                [vec![hive_type], claims].concat()
            }
        };
        values.retain(|(_, value)| !value.is_left_out());
        values
    }

    /// The contents of its type file.
    pub fn to_data(&self) -> Value {
        let id = (Attribute::Type, AttributeValue::text(Some(&self.id)));
        let mut data = object([id].into_iter().chain(self.carried_values()).chain(self.meaning.values()));
        if let Some(elements) = &self.elements {
            data[Attribute::Elements.key()] =
                elements.iter().map(|it| (it.name.as_str(), it.to_data())).collect();
        }
        data
    }
}

pub fn object(values: impl IntoIterator<Item = (Attribute, AttributeValue)>) -> Value {
    let set = values.into_iter().filter(|(_, value)| !value.is_left_out());
    set.map(|(attribute, value)| (attribute.key(), value.to_json())).collect()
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
    pub fn same(self, a: &AttributeValue, b: &AttributeValue) -> bool {
        match (a, b) {
            _ if a == b => true,
            (AttributeValue::Text(a), AttributeValue::Text(b)) => self.same_text(a, b),
            (AttributeValue::Settings(a), AttributeValue::Settings(b)) => a.changes_to(b).is_empty(),
            (AttributeValue::List(a), AttributeValue::List(b))
                if matches!(self, Self::Tags | Self::AllowedValues) =>
            {
                HashSet::<&Text>::from_iter(a) == HashSet::from_iter(b)
            }
            (AttributeValue::List(a), AttributeValue::List(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.same_text(a, b))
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
            | Self::Owner
            | Self::PartitionKeys
            | Self::PrimaryKey
            | Self::References
            | Self::DerivedFrom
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

/// Like `AttributeValue::shown`, with a query on one line.
pub fn shown_as(attribute: Attribute, value: &AttributeValue) -> Option<String> {
    match attribute {
        Attribute::ViewSql => Some(itertools::join(value.as_text()?.split_whitespace(), " ")),
        _ => value.shown(),
    }
}

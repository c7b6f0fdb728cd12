//! The value under one key of a type file.

use std::fmt::Display;

use compact_str::ToCompactString;
use serde::Serialize;
use serde_json::Value;

use super::read_settings::ReadSettings;
use crate::core::base::name::Text;
use crate::core::base::words::joined;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(untagged)]
pub enum AttributeValue {
    #[default]
    LeftOut,
    Flag(bool),
    Text(Text),
    List(Vec<Text>),
    Settings(ReadSettings),
    /// Whatever the team keeps under `meta`.
    Meta(Box<Value>),
}

impl AttributeValue {
    pub fn text(text: Option<impl Display>) -> Self {
        text.map_or(Self::LeftOut, |text| Self::Text(text.to_compact_string()))
    }

    pub fn list(items: Option<&[impl AsRef<str>]>) -> Self {
        items.map_or(Self::LeftOut, |items| Self::List(items.iter().map(Text::new).collect()))
    }

    pub fn flag(flag: Option<bool>) -> Self {
        flag.map_or(Self::LeftOut, Self::Flag)
    }

    pub fn is_left_out(&self) -> bool {
        matches!(self, Self::LeftOut)
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Text]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub fn to_json(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// As people read it. Returns `None` for a key left out.
    pub fn shown(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.trim().to_owned()),
            Self::Settings(settings) if !settings.is_empty() => {
                Some(joined(settings.iter().map(|(key, value)| format!("{key}: {}", Value::from(value)))))
            }
            other => shown_json(&other.to_json()),
        }
    }
}

impl From<&Value> for AttributeValue {
    fn from(value: &Value) -> Self {
        let texts =
            value.as_array().and_then(|items| items.iter().map(|it| it.as_str().map(Text::new)).collect());
        match (value, texts) {
            (Value::String(text), _) => Self::Text(text.into()),
            (_, Some(texts)) => Self::List(texts),
            _ => Self::Meta(Box::new(value.clone())),
        }
    }
}

fn shown_json(value: &Value) -> Option<String> {
    // An item stands in quotes where it could not be told from the separators around it.
    let item = |item: &Value| {
        let needs_quotes = |text: &str| {
            text.is_empty()
                || text.trim() != text
                || text.contains([',', '"'])
                || text.contains(char::is_control)
        };
        if item.as_str().is_some_and(needs_quotes) { Some(item.to_string()) } else { shown_json(item) }
    };
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Array(items) => Some(format!("[{}]", joined(items.iter().filter_map(item)))),
        Value::Object(pairs) if !pairs.is_empty() => {
            Some(joined(pairs.iter().filter_map(|(key, value)| Some(format!("{key}: {}", item(value)?)))))
        }
        other => Some(other.to_string()),
    }
}

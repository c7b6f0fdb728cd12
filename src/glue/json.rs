//! A JSON value that borrows its text from the input and cannot grow without bound.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::core::base::words::grouped;

/// The limit for one table. Each value costs far more memory than the two bytes it may take in the input.
const MOST_VALUES: usize = 2_000_000;

pub type Members<'a> = Vec<(Cow<'a, str>, Json<'a>)>;

#[derive(Debug, Clone, PartialEq)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Number(serde_json::Number),
    Text(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Object(Members<'a>),
}

impl<'a> Json<'a> {
    /// Returns `None` if `text` is not JSON.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut deserializer = serde_json::Deserializer::from_str(text);
        let value = ValueLimit::new().deserialize(&mut deserializer).ok()?;
        deserializer.end().ok().map(|()| value)
    }

    /// Returns null if there is no such member, so that calls can be chained.
    pub fn get(&self, key: &str) -> &Json<'a> {
        self.members().iter().rfind(|(own, _)| own == key).map_or(&Json::Null, |(_, value)| value)
    }

    /// Returns `None` if `stored` is not a JSON object.
    pub fn parse_table(stored: &'a [u8]) -> Option<Self> {
        Self::parse(str::from_utf8(stored).ok()?).filter(Self::is_object)
    }

    pub fn members(&self) -> &[(Cow<'a, str>, Json<'a>)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn items(&self) -> Option<&[Json<'a>]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    /// `""` means the same as absent. YAML and hand-made exports leave digits and `true` unquoted.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Text(text) if !text.is_empty() => Some(Cow::Borrowed(text)),
            Self::Number(number) => Some(number.to_string().into()),
            Self::Bool(truth) => Some(truth.to_string().into()),
            _ => None,
        }
    }

    /// Whether this is `word`, whatever its case and the spaces around it.
    pub fn is_word(&self, word: &str) -> bool {
        self.text().is_some_and(|text| text.trim().eq_ignore_ascii_case(word))
    }
}

impl serde::Serialize for Json<'_> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => to.serialize_unit(),
            Self::Bool(truth) => truth.serialize(to),
            Self::Number(number) => number.serialize(to),
            Self::Text(text) => text.serialize(to),
            Self::List(items) => items.serialize(to),
            Self::Object(members) => to.collect_map(members.iter().map(|(key, value)| (key, value))),
        }
    }
}

/// Deserializes JSON, and fails after `MOST_VALUES` values.
pub struct ValueLimit(Cell<usize>);

impl ValueLimit {
    pub fn new() -> Self {
        Self(Cell::new(MOST_VALUES))
    }
}

impl<'de> DeserializeSeed<'de> for &ValueLimit {
    type Value = Json<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Json<'de>, D::Error> {
        let over = || {
            de::Error::custom(format!(
                "one table holds more than the limit of {} values",
                grouped(MOST_VALUES)
            ))
        };
        self.0.set(self.0.get().checked_sub(1).ok_or_else(over)?);
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &ValueLimit {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Json<'de>, E> {
        Ok(Json::Bool(truth))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json<'de>, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json<'de>, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_i128<E>(self, number: i128) -> Result<Json<'de>, E> {
        Ok(Json::Text(number.to_string().into()))
    }

    fn visit_u128<E>(self, number: u128) -> Result<Json<'de>, E> {
        Ok(Json::Text(number.to_string().into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'de>, E> {
        Ok(serde_json::Number::from_f64(number).map_or(Json::Null, Json::Number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Json<'de>, E> {
        Ok(Json::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'de>, E> {
        Ok(Json::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Json<'de>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Json::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Json<'de>, A::Error> {
        let mut members = Vec::new();
        while let Some(Key(key)) = access.next_key()? {
            members.push((key, access.next_value_seed(self)?));
        }
        Ok(Json::Object(members))
    }
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
pub struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

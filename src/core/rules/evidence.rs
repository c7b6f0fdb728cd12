//! The governed and observed values of a finding, and how values of each kind are compared.

use serde::{Deserialize, Serialize};

use crate::core::base::name::fold;
use crate::core::base::secrets::mask_text;
use crate::core::schema::format::normal_location;
use crate::core::schema::hive::HiveType;
use crate::core::schema::sql_text::{SqlEdit, is_same_sql, normal_sql, sql_edits};

/// What the model says, and what the catalog says.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Values<T> {
    pub governed: Option<T>,
    pub observed: Option<T>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Evidence {
    Types(Values<HiveType>),
    /// Names or lists of them, which compare without regard to case.
    Names(Values<String>),
    Locations(Values<String>),
    Texts(Values<String>),
    Queries(Values<String>),
    /// A limit and a measurement, such as coverage. It changes from run to run, so waivers do not pin it.
    Figures(Values<String>),
}

impl Evidence {
    pub fn types(governed: Option<&HiveType>, observed: Option<&HiveType>) -> Self {
        Self::Types(Values { governed: governed.cloned(), observed: observed.cloned() })
    }

    pub fn names(governed: Option<String>, observed: Option<String>) -> Self {
        Self::Names(Values { governed, observed })
    }

    pub fn locations(governed: Option<String>, observed: Option<String>) -> Self {
        Self::Locations(Values { governed, observed })
    }

    pub fn texts(governed: Option<String>, observed: Option<String>) -> Self {
        Self::Texts(Values { governed, observed })
    }

    pub fn queries(governed: Option<String>, observed: Option<String>) -> Self {
        Self::Queries(Values { governed, observed })
    }

    /// Where the two queries differ. Returns `None` for evidence of another kind.
    pub fn sql_edits(&self) -> Option<Vec<SqlEdit>> {
        let Self::Queries(Values { governed: Some(governed), observed: Some(observed) }) = self else {
            return None;
        };
        Some(sql_edits(governed, observed))
    }

    pub fn figures(limit: String, observed: String) -> Self {
        Self::Figures(Values { governed: Some(limit), observed: Some(observed) })
    }

    /// The values as outputs print them.
    pub fn printed(&self) -> Values<String> {
        match self {
            Self::Types(Values { governed, observed }) => Values {
                governed: governed.as_ref().map(HiveType::to_string),
                observed: observed.as_ref().map(HiveType::to_string),
            },
            Self::Names(values)
            | Self::Locations(values)
            | Self::Texts(values)
            | Self::Queries(values)
            | Self::Figures(values) => values.clone(),
        }
    }

    /// One spelling for all the ways to write a value of this kind.
    pub fn normalise(&self, printed: &str) -> String {
        match self {
            Self::Types(_) => fold(&HiveType::parse(printed).to_string()).collect(),
            Self::Names(_) => fold(printed.trim()).collect(),
            Self::Locations(_) => normal_location(&mask_text(printed.trim())).into_owned(),
            Self::Queries(_) => normal_sql(printed, None),
            Self::Texts(_) | Self::Figures(_) => mask_text(printed.trim()).into_owned(),
        }
    }

    /// Whether the observed value is the one that a waiver spells as `pinned`.
    pub fn observes(&self, pinned: &str) -> bool {
        let Some(seen) = self.printed().observed else { return false };
        match self {
            Self::Types(_) => HiveType::parse(&seen) == HiveType::parse(pinned),
            Self::Queries(_) => is_same_sql(&seen, pinned, None),
            _ => self.normalise(&seen) == self.normalise(pinned),
        }
    }

    /// Whether the observed type holds every value of the governed one.
    pub fn is_widening(&self) -> bool {
        matches!(self, Self::Types(Values { governed: Some(narrow), observed: Some(wide) }) if narrow.widens_to(wide))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_spell_types_are_no_widening() {
        assert!(!Evidence::names(Some("short".into()), Some("long".into())).is_widening());
        assert!(
            Evidence::types(Some(&HiveType::parse("short")), Some(&HiveType::parse("long"))).is_widening()
        );
    }

    #[test]
    fn a_pinned_value_is_compared_by_its_kind() {
        assert!(Evidence::types(None, Some(&HiveType::parse("int"))).observes("INTEGER"));
        assert!(Evidence::locations(None, Some("s3://a/b/".into())).observes("s3://a/b"));
        assert!(!Evidence::locations(None, Some("s3://a/b".into())).observes("s3://a/B"));
    }
}

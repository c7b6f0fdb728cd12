//! The table that a resource link points at.

use std::fmt;
use std::str::FromStr;

use crate::core::base::name::{Name, TableId};

/// Written as `ACCOUNT:database.table`, or as `ACCOUNT/REGION:database.table` for a link across regions.
#[derive(Debug, Clone, PartialEq)]
pub struct LinkTarget {
    pub catalog_id: Option<Name>,
    pub region: Option<Name>,
    pub table: TableId,
}

impl LinkTarget {
    /// The catalogs are compared only if both sides name one.
    pub fn is_same(&self, other: &Self) -> bool {
        let is_unstated = self.catalog_id.is_none() || other.catalog_id.is_none();
        self.table == other.table
            && (is_unstated || (&self.catalog_id, &self.region) == (&other.catalog_id, &other.region))
    }
}

impl fmt::Display for LinkTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.catalog_id, &self.region) {
            (Some(catalog), Some(region)) => write!(f, "{}/{}:", catalog.as_str(), region.as_str())?,
            (Some(catalog), None) => write!(f, "{}:", catalog.as_str())?,
            (None, _) => {}
        }
        self.table.fmt(f)
    }
}

/// As in `eu-west-1`.
pub fn is_region(text: &str) -> bool {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_plain
        && text.matches('-').count() >= 2
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.ends_with(|c: char| c.is_ascii_digit())
}

impl FromStr for LinkTarget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        // A catalog's id may hold a colon, and holds no dot or backtick.
        let head = text.split(['.', '`']).next().unwrap_or_default();
        let colon = head.rfind(':').filter(|_| head.starts_with(|c: char| c.is_ascii_digit()));
        let (catalog, table) = colon.map_or(("", text), |at| (&text[..at], &text[at + 1..]));
        let (catalog, region) = match catalog.rsplit_once('/') {
            Some((catalog, region)) if is_region(region) => (catalog, Some(Name::new(region))),
            _ => (catalog, None),
        };
        let table = table.parse().map_err(|_| {
            format!("`{text}` is not a link's target; write it as in 111111111111:sales.orders")
        })?;
        Ok(Self { catalog_id: (!catalog.is_empty()).then(|| Name::new(catalog)), region, table })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(text: &str) -> LinkTarget {
        text.parse().unwrap()
    }

    #[test]
    fn it_reads_back_as_it_is_written() {
        for text in ["a.b", "1:a.b", "1/eu-west-1:a.b", "1:s3tablescatalog/lake:a.b", "1:`a.x`.b:c"] {
            assert_eq!(target(text).to_string(), text);
        }
        assert!("111111111111:orders".parse::<LinkTarget>().is_err());
    }

    #[test]
    fn another_account_region_or_table_is_another_target() {
        for other in ["2:a.b", "1/eu-west-1:a.b", "1:a.c"] {
            assert!(!target("1:a.b").is_same(&target(other)), "{other}");
        }
        assert!(target("1:a.b").is_same(&target("A.B")));
    }
}

//! The catalogs of an estate, each known by a label such as `111111111111/eu-west-1`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::database_map::DatabaseMap;
use crate::core::base::name::{Name, Text};
use crate::core::schema::link_target::is_region;

/// Any text. One of the form `ACCOUNT/REGION` also says where the catalog is.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, derive_more::Display,
)]
pub struct Label(pub Text);

impl Label {
    pub fn of(account: &str, region: &str) -> Self {
        Self(format!("{account}/{region}").into())
    }

    fn account_and_region(&self) -> Option<(&str, &str)> {
        let (account, region) = self.0.split_once('/')?;
        let is_account = !account.is_empty() && account.bytes().all(|byte| byte.is_ascii_digit());
        (is_account && is_region(region)).then_some((account, region))
    }

    pub fn account(&self) -> Option<&str> {
        Some(self.account_and_region()?.0)
    }

    pub fn region(&self) -> Option<&str> {
        Some(self.account_and_region()?.1)
    }

    /// What follows a database's name in snapshots, so that every source can have its own `default`.
    pub fn suffix(&self) -> String {
        format!("--{}", Name::lower(&self.0).as_str().replace('/', "-"))
    }

    pub fn qualify(&self, database: &Name) -> Name {
        Name::new(&format!("{}{}", database.as_str(), self.suffix()))
    }
}

/// The account of a `CatalogId` such as `111111111111` or `111111111111:s3tablescatalog/BUCKET`.
pub fn account_of(catalog_id: &str) -> &str {
    catalog_id.split(':').next().unwrap_or(catalog_id)
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Source {
    pub databases: DatabaseMap,
    /// The AWS CLI's profile.
    pub profile: Option<Text>,
}

pub type Sources = BTreeMap<Label, Source>;

/// The other source that owns the catalog `catalog_id`, which `viewer` then sees only through a link.
pub fn other_owner<'s>(
    sources: &'s Sources,
    viewer: &Label,
    catalog_id: &str,
) -> Option<(&'s Label, &'s Source)> {
    let (account, region) = viewer.account_and_region()?;
    if account == account_of(catalog_id) {
        return None;
    }
    sources.get_key_value(&Label::of(account_of(catalog_id), region))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_account_and_a_region_say_where_a_catalog_is() {
        let region = |text: &str| Label(text.into()).region().map(str::to_owned);
        assert_eq!(region("111111111111/us-gov-west-1").as_deref(), Some("us-gov-west-1"));
        assert_eq!(
            ["prod", "prod/eu-west-1", "1/2026-01-02", "1/a/eu-west-1"].map(region),
            [const { None }; 4]
        );
    }
}

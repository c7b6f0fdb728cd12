//! Which catalog a database comes from, and what it is called there.

use crate::core::base::name::{Name, Text};
use crate::core::model::source::{Label, account_of};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origin {
    pub catalog_id: Option<Text>,
    pub source: Option<Label>,
    /// The `DatabaseName` of its tables, if it was recorded under another name, as a linked database is.
    pub own_name: Option<Name>,
}

/// The other names of a database that is read under its name in the model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OtherNames {
    pub in_snapshots: Name,
    /// Its name in its own source. For a database of an environment, that of its counterpart in production.
    pub in_source: Name,
    /// The model's name for the database of another source that this one only links to.
    pub link_to: Option<Name>,
}

impl Origin {
    /// The catalog that a query must name, such as `s3tablescatalog/BUCKET`. `None` for the default one.
    pub fn catalog_name(&self) -> Option<&str> {
        self.catalog_id.as_ref()?.split_once(':').map(|(_account, name)| name)
    }

    pub fn account(&self) -> Option<&str> {
        self.catalog_id.as_deref().map(account_of).or_else(|| self.source.as_ref()?.account())
    }

    pub fn region(&self) -> Option<&str> {
        self.source.as_ref()?.region()
    }

    /// False only if both regions are known.
    pub fn may_be_in(&self, region: Option<&str>) -> bool {
        self.region().zip(region).is_none_or(|(own, other)| own == other)
    }

    /// Where to run a query of this database, such as `the source 111111111111/eu-west-1`.
    pub fn place(&self) -> Option<String> {
        match (&self.source, self.account()) {
            (Some(label), Some(account)) if label.account().is_some_and(|own| own != account) => {
                Some(format!("the source {label}, which sees it in the catalog of the account {account}"))
            }
            (Some(label), _) => Some(format!("the source {label}")),
            (None, account) => Some(format!("the catalog of the account {}", account?)),
        }
    }

    /// Glue's name for the database that snapshots call `stored`.
    pub fn name_in_glue(&self, stored: &Name) -> Name {
        let name = self.source.as_ref().and_then(|label| stored.as_str().strip_suffix(&label.suffix()));
        name.map_or_else(|| stored.clone(), Name::new)
    }

    /// The first setting that both origins state differently: its name, this value and the other's.
    pub fn conflict_with<'a>(&'a self, other: &'a Origin) -> Option<(&'static str, &'a Text, &'a Text)> {
        let label = |origin: &'a Origin| origin.source.as_ref().map(|label| &label.0);
        let pairs = [
            ("CatalogId", self.catalog_id.as_ref(), other.catalog_id.as_ref()),
            ("--source", label(self), label(other)),
        ];
        let stated = pairs.into_iter().filter_map(|(what, own, other)| Some((what, own?, other?)));
        stated.into_iter().find(|(_, own, other)| own != other)
    }

    pub fn or(&self, older: &Origin) -> Origin {
        Origin {
            catalog_id: self.catalog_id.clone().or_else(|| older.catalog_id.clone()),
            source: self.source.clone().or_else(|| older.source.clone()),
            own_name: self.own_name.clone().or_else(|| older.own_name.clone()),
        }
    }
}

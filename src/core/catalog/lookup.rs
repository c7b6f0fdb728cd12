//! Finds the model's name for a table that a view, a link or another tool names as Glue does.

use std::collections::HashMap;

use itertools::Itertools;

use super::origin::Origin;
use super::{Catalog, Database};
use crate::core::base::name::{Name, TableId};
use crate::core::model::source::{Label, Sources};
use crate::core::schema::link_target::LinkTarget;

/// The databases of one catalog, by each name that a source knows them by.
pub struct DatabasesByName(HashMap<Name, Vec<Name>>);

impl DatabasesByName {
    pub fn new(catalog: &Catalog) -> Self {
        let names = catalog.databases.iter().flat_map(|(name, database)| {
            let known_as = [database.name_in_source(name)].into_iter().chain(&database.origin.own_name);
            known_as.dedup().map(|known_as| (known_as.clone(), name.clone()))
        });
        Self(names.into_group_map())
    }
}

/// Looks names up as one database's views and links mean them.
pub struct Lookup<'a> {
    catalog: &'a Catalog,
    by_name: &'a DatabasesByName,
    sources: &'a Sources,
    /// Of that database.
    origin: &'a Origin,
}

type Candidate<'a> = (&'a Name, &'a Database);

impl<'a> Lookup<'a> {
    pub fn from(
        database: &Name,
        catalog: &'a Catalog,
        by_name: &'a DatabasesByName,
        sources: &'a Sources,
    ) -> Self {
        static UNKNOWN: Origin = Origin { catalog_id: None, source: None, own_name: None };
        let origin = catalog.databases.get(database).map_or(&UNKNOWN, |it| &it.origin);
        Self { catalog, by_name, sources, origin }
    }

    fn known_as(&self, name: &Name) -> impl Iterator<Item = Candidate<'a>> + use<'a> {
        let catalog = self.catalog;
        self.by_name
            .0
            .get(name)
            .into_iter()
            .flatten()
            .filter_map(|name| catalog.databases.get_key_value(name))
    }

    /// In the view's own source, or else in the one other source of its region that has the table.
    pub fn read_by_view(&self, id: &TableId) -> TableId {
        // A view that is seen through a link was written with the names of the account that owns it.
        let is_seen_through_link = self
            .origin
            .source
            .as_ref()
            .and_then(Label::account)
            .is_some_and(|it| Some(it) != self.origin.account());
        let is_beside = |(_, it): &Candidate<'_>| {
            it.origin.own_name.as_ref() == Some(&id.database)
                && it.origin.conflict_with(self.origin).is_none()
        };
        if self.origin.own_name.is_some()
            && let Ok((name, _)) = self.known_as(&id.database).filter(is_beside).exactly_one()
        {
            return TableId::new(name, &id.table);
        }
        let named = self.known_as(&id.database).filter(|(name, it)| {
            *it.name_in_source(name) == id.database
                && it.origin.may_be_in(self.origin.region())
                && (!is_seen_through_link || it.origin.account() == self.origin.account())
        });
        self.choose(id, named.collect())
    }

    /// By catalog id and region. Returns `None` if the model has the name for another catalog's database.
    pub fn target_of_link(&self, target: &LinkTarget) -> Option<TableId> {
        let Some(wanted) = &target.catalog_id else { return Some(self.read_by_view(&target.table)) };
        let region = target.region.as_ref().map(Name::as_str).or(self.origin.region());
        let is_there = |(name, it): &Candidate<'_>| {
            let catalog_id = it.origin.catalog_id.as_deref().or(it.origin.account());
            *it.origin.own_name.as_ref().unwrap_or(it.name_in_source(name)) == target.table.database
                && catalog_id.is_none_or(|own| Name::new(own) == *wanted)
                && it.origin.may_be_in(region)
        };
        let found = self.known_as(&target.table.database).filter(is_there);
        let name = match found.min_by_key(|(name, it)| *it.name_in_source(name) != target.table.database) {
            Some(database) => behind_link(database).clone(),
            None => {
                let owner = region.and_then(|region| self.sources.get(&Label::of(wanted.as_str(), region)));
                let name = &target.table.database;
                let name = owner.map_or_else(|| name.clone(), |it| it.databases.in_model(name));
                Some(name).filter(|name| !self.catalog.databases.contains_key(name))?
            }
        };
        Some(TableId::new(&name, &target.table.table))
    }

    /// The model's name for a database of the same source that only links to another.
    pub fn link_named(&self, name: &Name) -> Option<&'a Name> {
        let is_link = |(name, it): &Candidate<'_>| behind_link((name, it)) != *name;
        self.known_as(name)
            .filter(is_link)
            .find(|(_, it)| it.origin.source == self.origin.source)
            .map(|it| it.0)
    }

    fn choose(&self, id: &TableId, candidates: Vec<Candidate<'a>>) -> TableId {
        let own = candidates.iter().find(|(_, it)| it.origin.source == self.origin.source);
        let tables = own.map_or(&candidates[..], std::slice::from_ref).iter();
        let tables = tables.map(|it| TableId::new(behind_link(*it), &id.table)).unique().collect_vec();
        let found = tables.iter().filter(|id| tables.len() == 1 || self.catalog.content(id).is_some());
        found.exactly_one().map_or_else(|_| TableId::new(&self.unseen(&id.database), &id.table), Clone::clone)
    }

    /// A name for a database that no snapshot shows. It must not be the model's name for another source's.
    fn unseen(&self, name: &Name) -> Name {
        let source = self.origin.source.as_ref();
        let in_model = source
            .and_then(|it| self.sources.get(it))
            .map_or_else(|| name.clone(), |it| it.databases.in_model(name));
        if self.catalog.databases.contains_key(&in_model) {
            source.unwrap_or(&Label("unknown".into())).qualify(name)
        } else {
            in_model
        }
    }
}

fn behind_link<'a>((name, database): Candidate<'a>) -> &'a Name {
    database.other_names.as_ref().and_then(|names| names.link_to.as_ref()).unwrap_or(name)
}

//! Resolves a query against the catalog of its time.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use itertools::Itertools;

use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::catalog::{Catalog, Database};
use crate::core::lineage::query_lineage::{QueryLineage, Relation};
use crate::core::lineage::recorded::TraceSource;
use crate::core::lineage::sql::resolve;
use crate::core::lineage::views::{ViewCache, Views};
use crate::core::model::ModelSource;
use crate::core::model::source::Label;
use crate::core::schema::table::Table;
use crate::core::schema::view_query::ViewQuery;

/// The tables that earlier steps have made, and that no snapshot shows.
pub type MadeTables = HashMap<TableId, Arc<Table>>;

struct State {
    catalog: Catalog,
    cache: ViewCache,
    by_name_in_glue: HashMap<Name, Vec<Name>>,
}

/// The catalog after each snapshot, read when a query of that time asks for it.
pub struct Past<'a> {
    model: &'a dyn ModelSource,
    tables: &'a dyn TraceSource,
    /// In order, and not empty.
    times: Vec<Time>,
    catalog_at: &'a (dyn Fn(Time) -> Result<Catalog> + Sync),
    states: Vec<OnceLock<Result<State>>>,
    /// The names that several sources have, and that were met without a source.
    guessed: Mutex<BTreeSet<Name>>,
}

/// The catalog at one time.
#[derive(Clone, Copy)]
pub struct Then<'a> {
    pub views: Views<'a>,
    past: &'a Past<'a>,
    state: &'a State,
}

impl<'a> Past<'a> {
    pub fn new(
        model: &'a dyn ModelSource,
        tables: &'a dyn TraceSource,
        times: Vec<Time>,
        catalog_at: &'a (dyn Fn(Time) -> Result<Catalog> + Sync),
    ) -> Self {
        let states = times.iter().map(|_| OnceLock::new()).collect();
        Self { model, tables, times, catalog_at, states, guessed: Mutex::default() }
    }

    /// The place of the last snapshot up to `time`, or else of the first.
    pub fn place_of(&self, time: Time) -> usize {
        self.times.partition_point(|at| *at <= time).saturating_sub(1)
    }

    pub fn newest(&self) -> Result<Then<'_>> {
        self.then(self.times.len() - 1)
    }

    pub fn then(&self, place: usize) -> Result<Then<'_>> {
        let load = || {
            let catalog = (self.catalog_at)(self.times[place])?;
            let names = catalog.databases.iter().map(|(name, it)| (it.name_in_glue(name), name.clone()));
            Ok(State { by_name_in_glue: names.into_group_map(), catalog, cache: ViewCache::default() })
        };
        let state = self.states[place].get_or_init(load).as_ref().map_err(Clone::clone)?;
        let Self { model, tables, .. } = *self;
        let views =
            Views { model, catalog: &state.catalog, tables, now: self.times[place], cache: &state.cache };
        Ok(Then { views, past: self, state })
    }

    /// A query that has worked may use what was added after the snapshot before it, so the next one is tried too.
    pub fn resolve(
        &self,
        place: usize,
        query: &ViewQuery,
        source: Option<&Label>,
        made: &MadeTables,
        has_worked: bool,
    ) -> Result<(Then<'_>, QueryLineage)> {
        let then = self.then(place)?;
        let lineage = then.resolve(query, source, made)?;
        if has_worked && !lineage.faults.is_empty() && place + 1 < self.times.len() {
            let next = self.then(place + 1)?;
            let later = next.resolve(query, source, made)?;
            if later.faults.is_empty() {
                return Ok((next, later));
            }
        }
        Ok((then, lineage))
    }

    pub fn guessed_names(&self) -> Vec<Name> {
        self.guessed.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}

impl Then<'_> {
    /// The model's name for a table that work in `source` names as Glue does.
    pub fn in_model(&self, id: &TableId, source: Option<&Label>) -> TableId {
        let candidates = self.state.by_name_in_glue.get(&id.database).into_iter().flatten();
        let candidates = candidates.map(|name| (name, &self.state.catalog.databases[name])).collect_vec();
        if source.is_none() && candidates.len() > 1 {
            self.past.guessed.lock().unwrap_or_else(PoisonError::into_inner).insert(id.database.clone());
        }
        let fit = |(name, it): &&(&Name, &Database)| {
            (
                source.is_some() && it.origin.source.as_ref() == source,
                it.tables.contains_key(&id.table),
                **name == id.database,
            )
        };
        let in_region =
            candidates.iter().filter(|(_, it)| it.origin.may_be_in(source.and_then(Label::region)));
        let name = match in_region.max_by_key(fit) {
            Some((name, it)) => {
                it.other_names.as_ref().and_then(|names| names.link_to.as_ref()).unwrap_or(name).clone()
            }
            // The name may be the model's for another region's database.
            None => source
                .filter(|_| !candidates.is_empty())
                .map_or_else(|| id.database.clone(), |it| it.qualify(&id.database)),
        };
        TableId::new(&name.to_lower(), &id.table.to_lower())
    }

    pub fn resolve(
        &self,
        query: &ViewQuery,
        source: Option<&Label>,
        made: &MadeTables,
    ) -> Result<QueryLineage> {
        let relation = |id: &TableId| match (made.get(id), self.views.relation(id)?) {
            (Some(table), _) => Ok(Relation::Present(table.clone())),
            (None, Relation::Present(link)) if link.dataset.elements().is_empty() => {
                match self.views.target_of(&link) {
                    Some(target) => self.views.relation(&target),
                    None => Ok(Relation::Present(link)),
                }
            }
            (None, relation) => Ok(relation),
        };
        let catalog_names = &self.views.model.policy().catalog_names;
        resolve(query, None, &relation, catalog_names, &|id| self.in_model(id, source))
    }

    /// Whether the catalog or the model has it. Any other name may be a value that somebody put in the wrong quotes.
    pub fn knows(&self, subject: &Subject) -> Result<bool> {
        let Some(id) = subject.table() else { return Ok(false) };
        if let Relation::Present(table) = self.views.relation(&id)?
            && (table.dataset.has(subject) || table.dataset.target.is_some())
        {
            return Ok(true);
        }
        Ok(self.views.model.read(&id)?.is_some_and(|it| it.dataset.has(subject)))
    }
}

//! Resolves the views of one catalog as they are asked for, each once.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::meaning::TableMeaning;
use super::query_lineage::{ColumnLineage, Derivation, Formula, QueryLineage, Relation};
use super::recorded::{Job, TraceSource};
use super::sql::resolve;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::catalog::lookup::{DatabasesByName, Lookup};
use crate::core::catalog::{Catalog, Presence};
use crate::core::model::ModelSource;
use crate::core::schema::dataset::Element;
use crate::core::schema::table::Table;
use crate::core::schema::view_query::ViewQuery;
use crate::core::sql::Dialect;

/// Many views read the same few tables. This many are kept parsed.
const MOST_TABLES: usize = 2048;

/// A node of the lineage graph. A resource link counts as a view that copies each column of its target, and a table
/// that jobs build as a view with their edges.
pub struct View {
    pub id: TableId,
    pub dialect: Dialect,
    pub table: Arc<Table>,
    pub lineage: QueryLineage,
    /// The inputs of which any field may be read, since only an edge between the tables is known.
    pub opaque: BTreeSet<TableId>,
    /// For a table that is built: its jobs, which are none if only its `derived_from` says so.
    pub jobs: Option<Vec<Job>>,
}

/// One edge of the lineage graph.
pub struct Link {
    pub from: Subject,
    /// The column that is computed from it, or the view if it is only joined or filtered on.
    pub to: Subject,
    pub derivation: Option<Derivation>,
}

impl View {
    pub(super) fn empty(id: &TableId) -> Self {
        let (dialect, table, lineage, opaque) = Default::default();
        Self { id: id.clone(), dialect, table, lineage, opaque, jobs: Some(Vec::new()) }
    }

    pub fn is_built(&self) -> bool {
        self.jobs.is_some()
    }

    pub fn is_link(&self) -> bool {
        self.table.dataset.target.is_some()
    }

    pub fn subject(&self) -> Subject {
        Subject::of_table(&self.id)
    }

    pub fn column_subject(&self, name: &Name) -> Subject {
        Subject::of_field(&self.id, name, &[])
    }

    /// A table of which no field is read, as under `count(*)`, is linked as a whole.
    pub fn links(&self) -> Vec<Link> {
        let mut links = Vec::new();
        for column in &self.lineage.columns {
            for (source, derivation) in &column.sources {
                links.push(Link {
                    from: source.clone(),
                    to: self.column_subject(&column.name),
                    derivation: Some(*derivation),
                });
            }
        }
        let sources: BTreeSet<_> = links.iter().map(|link| link.from.clone()).collect();
        let with_fields: BTreeSet<_> = self.lineage.reads.iter().filter_map(Subject::table).collect();
        let others = self.lineage.reads.difference(&sources).cloned();
        let others = others.chain(self.lineage.tables.difference(&with_fields).map(Subject::of_table));
        links.extend(others.map(|from| Link { from, to: self.subject(), derivation: None }));
        links
    }
}

/// Holds for one model and one catalog.
#[derive(Default)]
pub struct ViewCache {
    databases: OnceLock<DatabasesByName>,
    tables: Mutex<HashMap<TableId, Arc<Table>>>,
    views: Mutex<HashMap<TableId, Option<Arc<View>>>>,
    pub(super) built: Mutex<HashMap<TableId, Option<Arc<View>>>>,
    pub(super) meanings: Mutex<HashMap<TableId, Arc<TableMeaning>>>,
    /// Each view that was resolved, with a table that the answer rests on.
    pub(super) dependencies: Mutex<Vec<(TableId, TableId)>>,
}

/// No lock is held while anything is computed, so two threads may both compute one entry.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy)]
pub struct Views<'a> {
    pub model: &'a dyn ModelSource,
    pub catalog: &'a Catalog,
    pub tables: &'a dyn TraceSource,
    /// Later runs of jobs do not count.
    pub now: Time,
    pub cache: &'a ViewCache,
}

impl Views<'_> {
    /// Returns `None` if the catalog has no view of that name.
    pub fn get(&self, id: &TableId) -> Result<Option<Arc<View>>> {
        if let Some(known) = locked(&self.cache.views).get(id) {
            return Ok(known.clone());
        }
        let may_be_view =
            self.catalog.databases.get(&id.database).is_some_and(|database| !database.has_no_views);
        match may_be_view.then(|| self.relation(id)).transpose()? {
            Some(Relation::Present(table)) if table.is_view_or_link() => self.of_table(&table),
            _ => Ok(locked(&self.cache.views).entry(id.clone()).or_default().clone()),
        }
    }

    /// Like `get`, for a table that was read already.
    pub fn of_table(&self, table: &Arc<Table>) -> Result<Option<Arc<View>>> {
        let id = &table.dataset.id;
        if !table.is_view_or_link() {
            return Ok(None);
        }
        if let Some(known) = locked(&self.cache.views).get(id) {
            return Ok(known.clone());
        }
        // An engine goes by the view's definition, even where a type of format 1 follows Glue's `Columns`.
        if table.facts.is_overridden {
            return self.get(id);
        }
        let (dialect, lineage) = match &table.facts.view {
            Some(query) if table.dataset.target.is_none() => {
                let stored = table.dataset.elements.as_deref().map(Vec::as_slice);
                let mut lineage = self.resolve(id, query, stored)?;
                for (_, other) in &query.each_dialect {
                    if (other.dialect, &other.sql) != (query.dialect, &query.sql) {
                        lineage.add_dialect(self.resolve(id, other, stored)?);
                    }
                }
                (query.dialect, lineage)
            }
            _ => (Dialect::Other, self.resolve_link(table)?),
        };
        let view = Arc::new(View {
            id: id.clone(),
            dialect,
            table: table.clone(),
            lineage,
            opaque: BTreeSet::new(),
            jobs: None,
        });
        Ok(locked(&self.cache.views).entry(id.clone()).or_insert(Some(view)).clone())
    }

    pub fn resolve(
        &self,
        view: &TableId,
        query: &ViewQuery,
        stored: Option<&[Element]>,
    ) -> Result<QueryLineage> {
        let catalog_of = |id: &TableId| self.catalog.databases.get(&id.database)?.origin.catalog_name();
        // A database of S3 Tables is not the one that the view means, though it has the name.
        let relation = |id: &TableId| {
            if catalog_of(id) != catalog_of(view) {
                return Ok(Relation::Unseen);
            }
            let relation = self.relation(id)?;
            let Relation::Present(link) = &relation else { return Ok(relation) };
            let Some(target) = &self.target_of(link) else { return Ok(relation) };
            locked(&self.cache.dependencies).push((view.clone(), target.clone()));
            // Glue's copy of the target's columns in the link counts only where it is the newer.
            let seen = |id| self.catalog.last_seen(id).map(|stamp| stamp.at);
            Ok(match self.relation(target)? {
                _ if !link.dataset.elements().is_empty() && seen(target) < seen(&link.dataset.id) => relation,
                Relation::Absent => Relation::LinkToAbsent(target.clone()),
                Relation::Unseen => relation,
                behind => behind,
            })
        };
        let lookup = self.lookup_from(view);
        let in_model = |id: &TableId| {
            let link =
                lookup.link_named(&id.database).map(|link| (view.clone(), TableId::new(link, &id.table)));
            locked(&self.cache.dependencies).extend(link);
            lookup.read_by_view(id)
        };
        let lineage = resolve(query, stored, &relation, &self.model.policy().catalog_names, &in_model)?;
        locked(&self.cache.dependencies)
            .extend(lineage.tables.iter().map(|table| (view.clone(), table.clone())));
        Ok(lineage)
    }

    fn lookup_from(&self, id: &TableId) -> Lookup<'_> {
        let by_name = self.cache.databases.get_or_init(|| DatabasesByName::new(self.catalog));
        Lookup::from(&id.database, self.catalog, by_name, &self.model.policy().sources)
    }

    /// The table of the estate that a link points at.
    pub fn target_of(&self, link: &Table) -> Option<TableId> {
        let target = link.dataset.target.as_ref()?;
        self.lookup_from(&link.dataset.id).target_of_link(target).filter(|id| *id != link.dataset.id)
    }

    fn resolve_link(&self, link: &Table) -> Result<QueryLineage> {
        let mut lineage = QueryLineage { is_parsed: true, ..QueryLineage::default() };
        let target = self.target_of(link);
        let target = target.as_ref();
        let mut columns = BTreeSet::new();
        let mut add = |table: &Table, lineage: &mut QueryLineage| {
            for name in table.dataset.elements().iter().map(|element| element.name.to_lower()) {
                if columns.insert(name.clone()) {
                    let sources = Vec::from_iter(
                        target.map(|id| (Subject::of_field(id, &name, &[]), Derivation::Copy)),
                    );
                    lineage.reads.extend(sources.iter().map(|(source, _)| source.clone()));
                    let (is_complete, formula) = (lineage.unknown.is_empty(), Formula::default());
                    lineage.columns.push(ColumnLineage {
                        name,
                        sources,
                        is_complete,
                        counts_rows: false,
                        formula,
                    });
                }
            }
        };
        match target.map(|target| self.relation(target)).transpose()? {
            Some(Relation::Present(table)) => add(&table, &mut lineage),
            _ => lineage.unknown.extend(
                link.dataset.target.as_ref().map(|it| format!("it links to {it}, which no snapshot shows")),
            ),
        }
        add(link, &mut lineage);
        lineage.tables.extend(target.cloned());
        locked(&self.cache.dependencies)
            .extend(target.map(|target| (link.dataset.id.clone(), target.clone())));
        Ok(lineage)
    }

    pub fn relation(&self, id: &TableId) -> Result<Relation> {
        let content = match self.catalog.presence(id) {
            Presence::Present(content) => content,
            Presence::Absent => return Ok(Relation::Absent),
            Presence::Unseen => return Ok(Relation::Unseen),
        };
        if let Some(known) = locked(&self.cache.tables).get(id) {
            return Ok(Relation::Present(known.clone()));
        }
        let table = self.tables.read(id, content, &self.model.policy().parameters)?;
        let mut tables = locked(&self.cache.tables);
        if tables.len() >= MOST_TABLES {
            tables.clear();
        }
        tables.insert(id.clone(), table.clone());
        Ok(Relation::Present(table))
    }

    /// Each view that was resolved so far, with each table that must not change for the answer to hold.
    pub fn dependencies(&self) -> Vec<(TableId, TableId)> {
        locked(&self.cache.dependencies).clone()
    }

    pub fn owner_of(&self, subject: &Subject) -> Result<Option<Owner>> {
        let governed = subject.table().map(|id| self.model.read(&id)).transpose()?.flatten();
        Ok(self.model.policy().owner_of(governed.as_ref().map(|it| &it.dataset), subject).cloned())
    }
}

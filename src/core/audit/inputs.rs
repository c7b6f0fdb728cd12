//! The two sides of an audit, and one table read from both.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::older_types::as_its_type_reads_it;
use super::swapped_names::with_swapped_names;
use crate::core::base::error::{Error, Result};
use crate::core::base::memo::Key;
use crate::core::base::name::{Name, TableId};
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::subject::Subject;
use crate::core::base::time::{Date, Time};
use crate::core::base::words::did_you_mean;
use crate::core::catalog::{Catalog, Presence};
use crate::core::lineage::jobs::BuiltState;
use crate::core::lineage::meaning::TableMeaning;
use crate::core::lineage::readers::ViewIndex;
use crate::core::lineage::state::ViewState;
use crate::core::lineage::views::{ViewCache, Views};
use crate::core::model::policy::Policy;
use crate::core::model::{ModelSource, Type};
use crate::core::proof::judge::ProofInput;
use crate::core::proof::judge::judge_proofs;
use crate::core::proof::record::EvidenceSource;
use crate::core::proof::state::TableProofs;
use crate::core::rules::TableInput;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::diff::{Change, Side, diff};
use crate::core::schema::table::Table;

#[derive(Clone)]
pub struct Inputs<'a> {
    pub model: &'a dyn ModelSource,
    pub catalog: &'a Catalog,
    pub tables: &'a dyn EvidenceSource,
    pub scope: &'a Scope,
    pub now: Time,
    /// The question is about the repository as it is now, and not about its past or a proposal.
    pub is_present: bool,
    /// Holds for this model and this catalog only.
    pub view_cache: Arc<ViewCache>,
    settings_key: OnceLock<Option<Key>>,
}

/// A table's type and its state in the catalog. Either may be missing.
pub struct TablePair {
    pub id: TableId,
    pub governed: Option<Arc<Type>>,
    pub observed: Option<Arc<Table>>,
    pub presence: Presence,
}

impl TablePair {
    pub fn read(
        id: &TableId,
        governed: Option<Arc<Type>>,
        presence: Presence,
        tables: &dyn EvidenceSource,
        policy: &Policy,
    ) -> Result<Self> {
        let observed = match (presence.read(id, tables, &policy.parameters)?, &governed, presence) {
            (Some(table), Some(governed), Presence::Present(content)) => {
                let table = as_its_type_reads_it(&governed.dataset, table, content, tables, policy)?;
                Some(with_swapped_names(&governed.dataset, table, content, tables, policy)?)
            }
            (observed, ..) => observed,
        };
        Ok(Self { id: id.clone(), governed, observed, presence })
    }

    pub fn dataset(&self) -> Option<&Dataset> {
        self.governed.as_ref().map(|governed| &governed.dataset)
    }

    /// From the type to the table. A table that nobody has seen has not drifted.
    pub fn drift(&self) -> Vec<Change> {
        match (self.dataset(), &self.observed) {
            (Some(dataset), Some(table)) => diff(Side::Governed(dataset), Side::Observed(table)),
            (Some(_), None) if self.presence == Presence::Absent => vec![Change::table_removed(&self.id)],
            _ => Vec::new(),
        }
    }

    pub fn rule_input<'a>(&'a self, changes: &'a [Change], today: Date) -> TableInput<'a> {
        // A table that is gone has no fields to compare; `presence` tells the rules.
        let changes = if self.observed.is_some() { changes } else { &[] };
        TableInput {
            id: &self.id,
            governed: self.dataset(),
            observed: self.observed.as_deref(),
            presence: self.presence,
            changes,
            view: None,
            built: None,
            meaning: None,
            proofs: None,
            owner: None,
            today,
        }
    }

    /// Everything that can be addressed in the table, on either side.
    fn subjects(&self) -> BTreeSet<Subject> {
        let sides = self.dataset().into_iter().chain(self.observed.as_ref().map(|table| &table.dataset));
        sides.flat_map(Dataset::subjects).collect()
    }
}

/// All that is read to judge or show one table: its own pair, and those that its references point at.
pub struct LoadedTable {
    pub own: TablePair,
    pub targets: BTreeMap<TableId, TablePair>,
    pub view: Option<ViewState>,
    pub built: Option<BuiltState>,
    /// When its jobs next change.
    pub next_job_change: Option<Time>,
    pub meaning: Arc<TableMeaning>,
    pub proofs: TableProofs,
}

impl LoadedTable {
    pub fn target(&self, subject: &Subject) -> Option<&TablePair> {
        self.targets.get(&subject.table()?)
    }
}

impl<'a> Inputs<'a> {
    pub fn new(
        model: &'a dyn ModelSource,
        catalog: &'a Catalog,
        tables: &'a dyn EvidenceSource,
        scope: &'a Scope,
        now: Time,
    ) -> Self {
        Self {
            model,
            catalog,
            tables,
            scope,
            now,
            is_present: false,
            view_cache: Arc::default(),
            settings_key: OnceLock::new(),
        }
    }

    pub fn with_scope(&self, scope: &'a Scope) -> Self {
        Self { scope, ..self.clone() }
    }

    pub fn views(&self) -> Views<'_> {
        Views {
            model: self.model,
            catalog: self.catalog,
            tables: self.tables,
            now: self.now,
            cache: &self.view_cache,
        }
    }

    /// Returns `None` unless the catalog has the table as a view.
    pub fn view_state(&self, pair: &TablePair) -> Result<Option<ViewState>> {
        let view = pair.observed.as_ref().map(|table| self.views().of_table(table)).transpose()?.flatten();
        view.map(|view| self.views().state(view, pair.dataset())).transpose()
    }

    /// The debug form holds every setting, also one that is added later.
    pub(super) fn settings_key(&self) -> Option<Key> {
        let settings = (self.model.policy(), self.tables.environment());
        *self.settings_key.get_or_init(|| Key::of(&format!("{settings:?}")))
    }

    pub fn today(&self) -> Date {
        self.now.date_naive()
    }

    /// The tables on either side that the scope can reach, excluded ones too.
    pub fn table_ids(&self) -> Vec<TableId> {
        if let Some(named) = self.scope.tables() {
            let exists = |id: &TableId| self.model.index().has(id) || self.catalog.content(id).is_some();
            return named.into_iter().filter(exists).collect();
        }
        let all =
            itertools::merge(self.model.index().ids().cloned(), self.catalog.tables().map(|(id, _)| id));
        all.dedup().filter(|id| self.scope.reaches_table(id)).collect()
    }

    /// Those, and the views that read them, which a change to a selected table may have broken.
    pub fn ids_to_judge(&self) -> Result<Vec<TableId>> {
        if self.scope.is_everything() {
            return Ok(self.table_ids());
        }
        let readers = ViewIndex::new(self.views())?.readers_of_scope(self.scope)?;
        Ok(itertools::merge(self.table_ids(), readers.iter().map(|view| view.id.clone())).dedup().collect())
    }

    pub fn database_names(&self) -> BTreeSet<&Name> {
        self.model.index().databases().chain(self.catalog.databases.keys()).collect()
    }

    pub fn pair(&self, id: &TableId) -> Result<TablePair> {
        TablePair::read(id, self.model.read(id)?, self.catalog.presence(id), self.tables, self.model.policy())
    }

    pub fn load(&self, id: &TableId) -> Result<LoadedTable> {
        self.load_around(self.pair(id)?)
    }

    pub(super) fn load_around(&self, own: TablePair) -> Result<LoadedTable> {
        let id = &own.id;
        let references = own.dataset().into_iter().flat_map(Dataset::references);
        let ids: BTreeSet<_> = references.filter_map(|(_, target)| target.table()).collect();
        let mut targets = BTreeMap::new();
        for id in ids {
            let mut target = self.pair(&id)?;
            if self.model.excludes(&id) {
                (target.observed, target.presence) = (None, Presence::Unseen);
            }
            targets.insert(id, target);
        }
        let view = self.view_state(&own)?;
        let views = self.views();
        let built = if views.may_be_built(id)? { views.built_state(id, own.dataset())? } else { None };
        let meaning = match (&view, &built) {
            (Some(state), _) => state.meaning.clone(),
            (None, Some(_)) => views.meaning(id)?,
            (None, None) => {
                let observed = own.observed.as_ref().map(|table| &table.dataset);
                Arc::new(TableMeaning::written(id, own.dataset(), observed, self.model.policy()))
            }
        };
        let proofs = judge_proofs(&ProofInput {
            id,
            governed: own.dataset(),
            observed: own.observed.as_deref(),
            targets: &Vec::from_iter(targets.values().filter_map(TablePair::dataset)),
            views: self.views(),
            source: self.tables,
            now: self.now,
        })?;
        Ok(LoadedTable {
            proofs,
            meaning,
            built,
            next_job_change: views.next_job_change(id)?,
            view,
            own,
            targets,
        })
    }

    /// A mistyped selector must not pass for a clean result.
    pub fn require_matches(&self) -> Result<()> {
        if self.scope.is_everything() {
            return Ok(());
        }
        let (ids, mut faults) = (self.table_ids(), Vec::new());
        for selector in self.scope.selectors() {
            faults.extend(self.require_match(selector, &ids).err());
        }
        Error::all(faults)
    }

    fn require_match(&self, selector: &Selector, ids: &[TableId]) -> Result<()> {
        let is_database = self.catalog.databases.keys().any(|name| selector.governs_database(name));
        if is_database || ids.iter().any(|id| selector.covers(&Subject::of_table(id))) {
            return Ok(());
        }
        let mut nearby = BTreeSet::new();
        for id in ids.iter().filter(|id| selector.reaches_table(id)) {
            nearby = self.pair(id)?.subjects();
            if nearby.iter().any(|subject| selector.covers(subject)) {
                return Ok(());
            }
        }
        let everything = self.with_scope(&Scope::default()).table_ids();
        let names = everything.iter().flat_map(|id| [id.database.to_string(), id.to_string()]);
        let text = selector.to_string();
        let bare = everything.iter().find(|id| id.table.as_str().eq_ignore_ascii_case(&text));
        let hint = bare
            .map(|id| format!("did you mean `{id}`?"))
            .or_else(|| did_you_mean(&text, names.chain(nearby.iter().map(Subject::to_string))))
            .unwrap_or_else(|| {
                "a selector is a database, database.table, a field, or a glob such as 'sales.*'".into()
            });
        Err(Error::new(format!("`{selector}` matches nothing in the model or the catalog")).next(hint))
    }
}

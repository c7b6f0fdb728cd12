//! Judges tables, and reuses each one's verdict for as long as nothing that it rests on has changed.
//!
//! The key is complete by construction: the table is judged in a lake that is built from the key and holds nothing
//! else. Views, tables that jobs build, tables with evidence and tables whose rules ask about the past rest on more, and are judged each time.

use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use serde::Serialize;

use super::inputs::Inputs;
use super::table::{RuleSet, TableResult, judge_loaded};
use crate::core::base::error::{Error, Result};
use crate::core::base::memo::{Key, remembered};
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::progress::Progress;
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::base::time::{Date, Time, start_of_day};
use crate::core::catalog::{Catalog, Presence, Stamp};
use crate::core::lineage::recorded::TraceSource;
use crate::core::model::index::{Reference, TypeIndex};
use crate::core::model::policy::Policy;
use crate::core::model::waiver::Waivers;
use crate::core::model::{ModelSource, Type};
use crate::core::proof::record::{EvidenceSource, TableEvidence, TableVersion};
use crate::core::schema::table::{ParameterLists, Table, TableSource};

#[derive(Serialize)]
struct Grounds<'a> {
    /// The policy and the environment.
    settings: Key,
    rules: RuleSet,
    /// The table itself, and then those that it refers to: each with the id of its type and its presence.
    tables: Vec<(&'a TableId, Option<ObjectId>, Presence)>,
    incoming: Vec<&'a Reference>,
    /// Only a `planned` date makes the day matter.
    today: Option<Date>,
}

impl<'a> Grounds<'a> {
    /// Returns `None` if the verdict rests on more than these can hold.
    fn of(inputs: &Inputs<'a>, id: &'a TableId, rules: RuleSet) -> Result<Option<Self>> {
        let (model, index) = (inputs.model, inputs.model.index());
        let Some(settings) = inputs.settings_key().filter(|_| inputs.scope.covers_table(id)) else {
            return Ok(None);
        };
        if inputs.views().may_be_built(id)? {
            return Ok(None);
        }
        for name in [id].into_iter().chain(index.former_ids(id)) {
            if inputs.tables.has_evidence(name)? {
                return Ok(None);
            }
        }
        let (mut tables, mut today) = (Vec::new(), None);
        for table in [id].into_iter().chain(index.targets_of(id)) {
            let governed = model.content_of(table);
            if governed.is_none() && index.has(table) {
                return Ok(None);
            }
            tables.push((table, governed, inputs.catalog.presence(table)));
            today = today.or(index.has_planned(table).then(|| inputs.today()));
        }
        Ok(Some(Self {
            settings,
            rules,
            tables,
            incoming: index.references_into(&Subject::of_table(id)),
            today,
        }))
    }

    /// Returns `None` if the table turns out to need more, or cannot be read.
    fn judge(&self, id: &TableId, inputs: &Inputs<'_>) -> Option<TableResult> {
        let now = self.today.map_or(Time::UNIX_EPOCH, start_of_day);
        let (mut index, mut catalog) = (TypeIndex::default(), Catalog::default());
        self.incoming.iter().for_each(|reference| index.insert_reference((*reference).clone()));
        let stamp = Stamp { at: now, order: 0, commit: None };
        for (table, _, presence) in &self.tables {
            let database = catalog.databases.entry(table.database.clone()).or_default();
            match presence {
                Presence::Present(content) => {
                    Arc::make_mut(&mut database.tables).insert(table.table.clone(), *content);
                    database.seen.insert(table.table.clone(), stamp);
                }
                Presence::Absent => database.whole = Some(stamp),
                Presence::Unseen => {}
            }
        }
        let (model, tables) = (SealedModel { grounds: self, index, inputs }, SealedTables(inputs.tables));
        let everything = Scope::default();
        let sealed = Inputs::new(&model, &catalog, &tables, &everything, now);
        let own = sealed.pair(id).ok()?;
        if own.observed.as_ref().is_some_and(|table| table.is_view_or_link()) {
            return None;
        }
        let table = sealed.load_around(own).ok()?;
        Some(judge_loaded(&sealed, &table, self.rules))
    }
}

pub fn judge(inputs: &Inputs<'_>, id: &TableId, rules: RuleSet) -> Result<TableResult> {
    if inputs.model.excludes(id) && !inputs.model.index().has(id) {
        return Ok(TableResult::default());
    }
    // Judging a few tables takes less time than reading the verdicts of a whole lake.
    if !inputs.scope.is_a_few_tables()
        && let Some(memo) = inputs.tables.verdicts()
        && let Some(grounds) = Grounds::of(inputs, id, rules)?
        && let Some(verdict) = remembered(Some(memo), &grounds, || Ok(grounds.judge(id, inputs)))?
    {
        return Ok(verdict);
    }
    Ok(judge_loaded(inputs, &inputs.load(id)?, rules))
}

/// Judges `ids` on all cores, and hands the results over in order. Only a batch of them is ever held.
pub fn judge_each(
    inputs: &Inputs<'_>,
    ids: &[TableId],
    rules: RuleSet,
    progress: &dyn Progress,
    mut take: impl FnMut(&TableId, TableResult),
) -> Result<()> {
    const BATCH: usize = 4096;
    // Small batches stay on one thread, whose pack cache is warm.
    const LEAST_PER_THREAD: usize = 128;
    for batch in ids.chunks(BATCH) {
        let judged = batch.par_iter().with_min_len(LEAST_PER_THREAD).map(|id| judge(inputs, id, rules));
        let results = judged.inspect(|_| progress.step()).collect::<Result<Vec<_>>>()?;
        batch.iter().zip(results).for_each(|(id, result)| take(id, result));
    }
    Ok(())
}

/// Gives the types that the grounds name, and refuses any other.
struct SealedModel<'a> {
    grounds: &'a Grounds<'a>,
    index: TypeIndex,
    inputs: &'a Inputs<'a>,
}

fn refusal() -> Error {
    Error::new("the verdict needs more than its key holds")
}

impl ModelSource for SealedModel<'_> {
    fn policy(&self) -> &Policy {
        self.inputs.model.policy()
    }

    fn waivers(&self) -> &Waivers {
        static NONE: LazyLock<Waivers> = LazyLock::new(Waivers::default);
        &NONE
    }

    fn index(&self) -> &TypeIndex {
        &self.index
    }

    /// This rests on the policy and on whether the table has a type, and the grounds hold both.
    fn excludes(&self, id: &TableId) -> bool {
        self.inputs.model.excludes(id)
    }

    fn read(&self, id: &TableId) -> Result<Option<Arc<Type>>> {
        let is_named = self.grounds.tables.iter().any(|(table, ..)| *table == id);
        if is_named { self.inputs.model.read(id) } else { Err(refusal()) }
    }
}

/// Gives a table by the id of its content, and refuses any question about its past.
struct SealedTables<'a>(&'a dyn EvidenceSource);

impl TableSource for SealedTables<'_> {
    fn read(&self, id: &TableId, content: ObjectId, lists: &ParameterLists) -> Result<Arc<Table>> {
        self.0.read(id, content, lists)
    }

    fn last_change(&self, _: &TableId, _: Time) -> Result<Option<Time>> {
        Err(refusal())
    }
}

impl TraceSource for SealedTables<'_> {}

impl EvidenceSource for SealedTables<'_> {
    fn evidence(&self, _: &TableId) -> Result<Option<Arc<TableEvidence>>> {
        Ok(None)
    }

    fn versions(&self, _: &TableId) -> Result<Vec<TableVersion>> {
        Err(refusal())
    }
}

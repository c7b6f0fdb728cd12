//! Builds a history event by event, judging again only the tables that each event touches.

use std::collections::{BTreeMap, BTreeSet};

use super::episodes::{Episodes, HistoryStep};
use super::{EventSource, History, HistoryPoint, Moment};
use crate::core::audit::inputs::Inputs;
use crate::core::audit::table::RuleSet;
use crate::core::audit::totals::{CountedTable, Filter, Totals};
use crate::core::audit::verdicts::judge_each;
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::base::progress::Unwatched;
use crate::core::base::scope::Scope;
use crate::core::base::time::{Date, Time};
use crate::core::catalog::Catalog;
use crate::core::rules::finding::Finding;
use crate::core::rules::since::Since;

/// What a commit changed in the model.
#[derive(Debug, Default)]
pub struct ModelChange {
    pub types: BTreeSet<TableId>,
    pub policy: bool,
    pub waivers: bool,
}

pub struct HistoryBuilder {
    totals: Totals,
    tables: BTreeMap<TableId, CountedTable>,
    points: Vec<HistoryPoint>,
    episodes: Episodes,
    /// The catalog and the date of the last point that was judged.
    judged: Option<(Catalog, Date)>,
    /// Since that point.
    pending: ModelChange,
    /// For each table, the views whose findings have depended on it.
    readers: BTreeMap<TableId, BTreeSet<TableId>>,
    /// When evidence about a table arrives or expires.
    evidence_changes: BTreeSet<(Time, TableId)>,
}

impl HistoryBuilder {
    pub fn new(filter: Filter) -> Self {
        let (tables, points, episodes, pending) = Default::default();
        Self {
            totals: Totals::new(filter),
            tables,
            points,
            episodes,
            judged: None,
            pending,
            readers: BTreeMap::new(),
            evidence_changes: BTreeSet::new(),
        }
    }

    pub fn model_changed(&mut self, change: ModelChange) {
        self.pending.types.extend(change.types);
        self.pending.policy |= change.policy;
        self.pending.waivers |= change.waivers;
    }

    pub fn gap(&mut self, moment: Moment, why: String) {
        self.add(HistoryPoint { moment, figures: Err(why) });
    }

    /// With `is_cut`, a shallow clone hides the points before the first one. A `fault` of the model
    /// leaves the point without figures, and drift is still followed, so that it keeps its date.
    pub fn judge(
        &mut self,
        moment: Moment,
        inputs: &Inputs<'_>,
        is_cut: bool,
        fault: Option<String>,
    ) -> Result<()> {
        let model = inputs.model;
        let (change, today) = (std::mem::take(&mut self.pending), inputs.today());
        let (before, last_day) = self.judged.take().unzip();
        let in_catalog =
            before.as_ref().map(|before| catalog_changes(before, inputs, &self.readers)).unwrap_or_default();
        let has_passed = |date: Date| last_day.is_some_and(|last| last <= date && date < today);
        // A replay of listed tables only dates their findings, so it needs neither their readers nor any totals.
        let is_for_dates = matches!(inputs.scope, Scope::Tables(_));
        let mut due: BTreeSet<_> = in_catalog.iter().chain(&change.types).cloned().collect();
        if before.is_none() || change.policy {
            due.extend(if is_for_dates { inputs.table_ids() } else { inputs.ids_to_judge()? });
            due.extend(self.tables.keys().cloned());
        }
        // A name in a view may mean another source's table once a database has appeared.
        let has_new_database =
            before.as_ref().is_some_and(|it| it.databases.len() != inputs.catalog.databases.len());
        if has_new_database && !model.policy().sources.is_empty() {
            due.extend(self.readers.values().flatten().cloned());
        }
        if last_day != Some(today) {
            due.extend(
                model.index().planned().filter(|(_, date)| has_passed(*date)).map(|(id, _)| id.clone()),
            );
        }
        due.extend(due.iter().flat_map(|id| model.index().referrers(id)).cloned().collect::<Vec<_>>());
        self.add_views_above(&mut due);
        while self.evidence_changes.first().is_some_and(|(at, _)| *at <= inputs.now) {
            due.extend(self.evidence_changes.pop_first().map(|(_, id)| id));
        }
        let is_wanted = |id: &TableId| {
            if inputs.scope.reaches_table(id) || self.tables.contains_key(id) {
                return Ok(true);
            }
            // A view outside the scope is judged for what a selected table does to it.
            Ok(!is_for_dates
                && inputs.views().node(id)?.is_some_and(|view| {
                    view.lineage.tables.iter().any(|read| inputs.scope.reaches_table(read))
                }))
        };
        let wanted = due
            .into_iter()
            .filter_map(|id| is_wanted(&id).map(|is_wanted| is_wanted.then_some(id)).transpose());
        let mut due = wanted.collect::<Result<Vec<_>>>()?;
        judge_each(inputs, &due, RuleSet::Audit, &Unwatched, |id, result| {
            if let Some(old) = self.tables.remove(id) {
                self.totals.remove(id, old);
            }
            self.evidence_changes.extend(result.next_change.map(|at| (at, id.clone())));
            self.tables.insert(id.clone(), self.totals.add(inputs, id, result));
        })?;
        for (view, table) in inputs.views().dependencies() {
            self.readers.entry(table).or_default().insert(view);
        }
        if change.waivers || model.waivers().all().iter().filter_map(|waiver| waiver.until).any(has_passed) {
            self.reapply_waivers(inputs);
            due = self.tables.keys().cloned().collect();
        }
        let step = HistoryStep {
            moment,
            policy: model.policy(),
            before: before.as_ref(),
            in_catalog: &in_catalog,
            in_model: &change.types,
            is_cut,
        };
        for (id, counted) in due.iter().filter_map(|id| self.tables.get_key_value(id)) {
            self.episodes.follow(&step, id, &counted.result, &self.totals.filter);
        }
        if !is_for_dates {
            let lake = self.totals.lake_result(inputs)?;
            self.add(HistoryPoint { moment, figures: fault.map_or(Ok((lake.summary, lake.coverage)), Err) });
        }
        self.judged = Some((inputs.catalog.clone(), today));
        Ok(())
    }

    fn add_views_above(&self, ids: &mut BTreeSet<TableId>) {
        let mut due = Vec::from_iter(ids.iter().filter_map(|id| self.readers.get(id)).flatten());
        while let Some(view) = due.pop() {
            if ids.insert(view.clone()) {
                due.extend(self.readers.get(view).into_iter().flatten());
            }
        }
    }

    /// A waiver that changed or expired alters no rule's findings, so no table is read again.
    fn reapply_waivers(&mut self, inputs: &Inputs<'_>) {
        for (id, counted) in std::mem::take(&mut self.tables) {
            let result = self.totals.remove(&id, counted);
            let counted = self.totals.add(inputs, &id, result);
            self.tables.insert(id, counted);
        }
    }

    /// An audit as of one second sees all of that second's events, so its points share their figures.
    fn add(&mut self, point: HistoryPoint) {
        for earlier in self.points.iter_mut().rev().take_while(|earlier| earlier.moment.at == point.moment.at)
        {
            earlier.figures.clone_from(&point.figures);
            match earlier.moment.source {
                EventSource::Catalog => earlier.moment.model_commit = point.moment.model_commit,
                EventSource::Model => earlier.moment.catalog_commit = point.moment.catalog_commit,
                // Evidence comes last in its second.
                EventSource::Evidence => {}
            }
        }
        self.points.push(point);
    }

    /// Since when a finding has stood at the last point.
    pub fn since(&self, finding: &Finding) -> Option<&Since> {
        self.episodes.since(finding)
    }

    /// The tables that the judged views have read at any point.
    pub fn read_by_views(&self) -> impl Iterator<Item = &TableId> {
        self.readers.keys()
    }

    pub fn finish(self, is_cut: bool, now: Time) -> History {
        History { points: self.points, episodes: self.episodes.into_list(), is_cut, now, caveats: Vec::new() }
    }
}

/// Tables whose content changed, and those that became known to be absent.
fn catalog_changes(
    before: &Catalog,
    inputs: &Inputs<'_>,
    readers: &BTreeMap<TableId, BTreeSet<TableId>>,
) -> BTreeSet<TableId> {
    let mut changed = BTreeSet::from_iter(before.changed_tables(inputs.catalog));
    let is_whole = |catalog: &Catalog, name| {
        catalog.databases.get(name).is_some_and(|database| database.whole.is_some())
    };
    for name in inputs
        .catalog
        .databases
        .keys()
        .filter(|name| is_whole(inputs.catalog, name) && !is_whole(before, name))
    {
        changed.extend(inputs.model.index().ids_in(name).cloned());
        changed.extend(readers.keys().filter(|id| id.database == *name).cloned());
    }
    changed
}

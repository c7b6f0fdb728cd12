//! `history`: an audit at every snapshot, at every commit that changed the model, and when evidence arrived.

use itertools::{Either, Itertools};

use crate::app::load::change_log::warn_if_cut;
use crate::app::load::model_files::ModelFiles;
use crate::app::load::models::{Models, fast_forwards};
use crate::app::load::point::Point;
use crate::app::load::stored_model::StoredModel;
use crate::app::load::workspace::Workspace;
use crate::core::audit::inputs::Inputs;
use crate::core::audit::totals::Filter;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::time::Time;
use crate::core::catalog::Catalog;
use crate::core::history::builder::{HistoryBuilder, ModelChange};
use crate::core::history::{EventSource, History, Moment, Period, Window};
use crate::core::proof::record::EvidenceSource;
use crate::store::Commit;

#[derive(Debug, Clone, Default)]
pub struct HistoryQuery {
    pub scope: Scope,
    /// One model to hold against every snapshot.
    pub model: Option<Point>,
    pub filter: Filter,
    pub window: Window,
    pub every: Option<Period>,
}

/// The two branches, walked side by side.
struct Walk<'a> {
    builder: HistoryBuilder,
    models: Models<'a>,
    model: StoredModel<'a>,
    model_commit: Option<ObjectId>,
    /// Where a shallow clone's governed branch begins.
    model_known_from: Option<Time>,
    is_cut: bool,
    tables: &'a dyn EvidenceSource,
    scope: &'a Scope,
    /// The selectors that have matched nothing so far, and the complaint about them.
    unmatched: Vec<Selector>,
    complaint: Option<Error>,
}

impl Walk<'_> {
    /// Whether the commit changed the model.
    fn advance(&mut self, commit: &Commit) -> Result<bool> {
        let changed = self.models.files_changed(self.model_commit.replace(commit.id), Some(commit.id))?;
        if changed.is_empty() {
            return Ok(false);
        }
        let update = self.model.update(changed)?;
        let types = update.earlier.into_iter().map(|(id, _)| id).collect();
        self.builder.model_changed(ModelChange {
            types,
            policy: update.policy_changed,
            waivers: update.waivers_changed,
        });
        Ok(true)
    }

    fn point(
        &mut self,
        at: Time,
        (source, evidence_commit): (EventSource, Option<ObjectId>),
        (catalog_commit, catalog): &(ObjectId, Catalog),
    ) -> Result<()> {
        let moment = Moment {
            at,
            source,
            catalog_commit: *catalog_commit,
            model_commit: self.model_commit,
            evidence_commit,
        };
        let is_hidden = self.model_known_from.is_some_and(|known| at < known);
        if let Some(why) = self
            .model
            .faults(self.scope)
            .next()
            .map(|fault| fault.to_string())
            .or_else(|| is_hidden.then(|| "this shallow clone lacks the model of that time".to_owned()))
        {
            self.builder.gap(moment, why);
            return Ok(());
        }
        let inputs = Inputs::new(&self.model, catalog, self.tables, self.scope, at);
        self.unmatched.retain(|selector| {
            let scope = Scope::from(selector.clone());
            inputs.with_scope(&scope).require_matches().map_err(|error| self.complaint = Some(error)).is_err()
        });
        self.builder.judge(moment, &inputs, self.is_cut)
    }
}

pub fn history(workspace: &Workspace<'_>, query: &HistoryQuery) -> Result<History> {
    let (models, snapshots, console) = (workspace.models(), workspace.snapshots(), workspace.context.console);
    let (timeline, tables) = (snapshots.timeline()?, snapshots.tables().remembering_evidence());
    if let Some(until) = query.window.until.filter(|until| timeline.newest_at(*until).is_none()) {
        // Fails with the message that names the first snapshot.
        snapshots.catalog_at(Some(&Point::Time(until)))?;
    }
    let fixed = query.model.as_ref().map(|point| models.existing_at(Some(point))).transpose()?;
    let line = if fixed.is_some() { Vec::new() } else { models.governed_commits()? };
    let everything = Scope::default();
    let mut walk = Walk {
        builder: HistoryBuilder::new(Filter {
            skips_unused_waivers: snapshots.environment.is_some(),
            ..query.filter.clone()
        }),
        models,
        model_commit: fixed.as_ref().and_then(ModelFiles::commit),
        model: fixed.map_or_else(|| models.empty(), |files| models.load(files, &query.scope))?,
        model_known_from: line.first().filter(|first| first.is_cut).map(|first| first.time),
        is_cut: warn_if_cut(console, &timeline, &line),
        tables: &tables,
        scope: &query.scope,
        unmatched: query.scope.selectors().to_vec(),
        complaint: None,
    };
    console.stage("Replaying history", Some(timeline.snapshots().len()));
    let commits = line.iter().map(|commit| (commit.time, Either::Left(commit)));
    let batches = tables.evidence_index()?.into_iter().flat_map(|index| index.batches());
    let events = commits.merge_by(batches.map(|(at, commit)| (at, Either::Right(commit))), |a, b| a.0 <= b.0);
    let (mut events, mut current) = (events.peekable(), None);
    for state in timeline.replay(&everything).map(|state| state.map(Some)).chain([Ok(None)]) {
        let state = state?;
        let next = state.as_ref().map(|(snapshot, _)| snapshot.stamp.at);
        while let Some((at, event)) = events.next_if(|(at, _)| next.is_none_or(|next| *at < next)) {
            let source = match event {
                Either::Left(commit) if walk.advance(commit)? => (EventSource::Model, None),
                Either::Left(_) => continue,
                Either::Right(commit) => (EventSource::Evidence, commit),
            };
            current.iter().try_for_each(|current| walk.point(at, source, current))?;
        }
        let Some((snapshot, catalog)) = state else { break };
        walk.point(
            snapshot.stamp.at,
            (EventSource::Catalog, None),
            current.insert((snapshot.commit, catalog)),
        )?;
        console.step();
    }
    if let Some(complaint) = walk.complaint.filter(|_| !walk.unmatched.is_empty()) {
        return Err(complaint);
    }
    let mut history = walk.builder.finish(walk.is_cut, models.context.now());
    query.filter.owner.iter().try_for_each(|owner| walk.model.require_owner(owner))?;
    history.narrow(query.window);
    history.caveats = timeline.retracted_in(query.window, &query.scope);
    history.caveats.extend(fast_forwards(&line, query.window));
    query.every.into_iter().for_each(|period| history.thin(period));
    Ok(history)
}

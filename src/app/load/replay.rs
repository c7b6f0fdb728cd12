//! Walks the two branches and the evidence side by side, and judges the lake after each event.

use std::collections::BTreeSet;

use itertools::{Either, Itertools};

use super::models::Models;
use super::stored_model::StoredModel;
use super::tables::Tables;
use crate::core::audit::inputs::Inputs;
use crate::core::audit::totals::Filter;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::time::Time;
use crate::core::catalog::{Catalog, Stamp};
use crate::core::history::builder::{HistoryBuilder, ModelChange};
use crate::core::history::{EventSource, Moment};
use crate::core::model::ModelSource;
use crate::store::{Commit, Timeline};

pub struct Replay<'a, 't> {
    pub builder: HistoryBuilder,
    pub model: StoredModel<'a>,
    /// What came before the first point is not known.
    pub is_cut: bool,
    /// The tables that a type of `scope` has referred to at any point.
    pub targets: BTreeSet<TableId>,
    past: Past<'a, 't>,
    model_commit: Option<ObjectId>,
    /// The model's commits, oldest first.
    line: &'a [Commit],
    scope: &'a Scope,
    /// The selectors that have matched nothing so far, and the complaint about them.
    unmatched: Vec<Selector>,
    complaint: Option<Error>,
}

/// Where the past is read from.
#[derive(Clone, Copy)]
pub struct Past<'a, 't> {
    pub models: Models<'a>,
    pub timeline: &'a Timeline<'a>,
    pub tables: &'a Tables<'t>,
}

/// The part of history to replay. By default, all of it.
#[derive(Clone, Copy, Default)]
pub struct Stretch {
    /// The place of the first snapshot, and the time at which it is judged. Earlier events are left out.
    pub start: Option<(usize, Time)>,
    /// The last snapshot, and the time of a last point, since a `planned` date may have passed after the last event.
    pub end: Option<(Stamp, Time)>,
}

impl<'a, 't> Replay<'a, 't> {
    /// `line` starts from `model`, which is that of `model_commit`. With an empty `line`, that model is held
    /// against every snapshot.
    pub fn new(
        past: Past<'a, 't>,
        (model, model_commit): (StoredModel<'a>, Option<ObjectId>),
        line: &'a [Commit],
        scope: &'a Scope,
        filter: Filter,
    ) -> Self {
        Self {
            builder: HistoryBuilder::new(filter),
            is_cut: past.timeline.is_cut() || line.first().is_some_and(|first| first.is_cut),
            targets: BTreeSet::new(),
            past,
            model_commit,
            model,
            line,
            scope,
            unmatched: scope.selectors().to_vec(),
            complaint: None,
        }
    }

    /// Only the tables that `listed` reaches are read from the snapshots.
    pub fn run(&mut self, listed: &Scope, Stretch { start, end }: Stretch) -> Result<()> {
        let Past { models, timeline, tables } = self.past;
        let (first, start_time) = start.unwrap_or((0, Time::MIN_UTC));
        models.context.console.stage("Replaying history", Some(timeline.snapshots().len() - first));
        let commits = self.line.iter().map(|commit| (commit.time, Either::Left(commit)));
        let batches = tables.evidence_index()?.into_iter().flat_map(|index| index.batches());
        let batches =
            batches.filter(|(at, _)| *at > start_time).map(|(at, commit)| (at, Either::Right(commit)));
        let mut events = commits.merge_by(batches, |a, b| a.0 <= b.0).peekable();
        let states = timeline.replay_from(first, listed).take_while(|state| {
            !state.as_ref().is_ok_and(|(snapshot, _)| end.is_some_and(|(last, _)| snapshot.stamp > last))
        });
        let mut current = None;
        for state in states.map(|state| state.map(Some)).chain([Ok(None)]) {
            let state = state?;
            let next = state.as_ref().map(|(snapshot, _)| snapshot.stamp.at);
            while let Some((at, event)) = events.next_if(|(at, _)| next.is_none_or(|next| *at < next)) {
                let source = match event {
                    Either::Left(commit) if self.advance(commit)? => (EventSource::Model, None),
                    Either::Left(_) => continue,
                    Either::Right(commit) => (EventSource::Evidence, commit),
                };
                if let Some(current) = &current {
                    self.point(at, source, current)?;
                }
            }
            let Some((snapshot, catalog)) = state else { break };
            let at = snapshot.stamp.at.max(start_time);
            self.point(at, (EventSource::Catalog, None), current.insert((snapshot.commit, catalog)))?;
            models.context.console.step();
        }
        if let Some(((_, now), current)) = end.zip(current.as_ref()) {
            self.point(now, (EventSource::Catalog, None), current)?;
        }
        self.complaint.take().filter(|_| !self.unmatched.is_empty()).map_or(Ok(()), Err)
    }

    /// Whether the commit changed the model.
    fn advance(&mut self, commit: &Commit) -> Result<bool> {
        let changed =
            self.past.models.files_changed(self.model_commit.replace(commit.id), Some(commit.id))?;
        if changed.is_empty() {
            return Ok(false);
        }
        let update = self.model.update(changed)?;
        let types: BTreeSet<_> = update.earlier.into_iter().map(|(id, _)| id).collect();
        let selected = types.iter().filter(|id| self.scope.reaches_table(id));
        self.targets.extend(selected.flat_map(|id| self.model.index().targets_of(id)).cloned());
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
        if self.line.first().is_some_and(|first| first.is_cut && at < first.time) {
            self.builder.gap(moment, "this shallow clone lacks the model of that time".to_owned());
            return Ok(());
        }
        let inputs = Inputs::new(&self.model, catalog, self.past.tables, self.scope, at);
        self.unmatched.retain(|selector| {
            let scope = Scope::from(selector.clone());
            inputs.with_scope(&scope).require_matches().map_err(|error| self.complaint = Some(error)).is_err()
        });
        let fault = self.model.faults(self.scope).next().map(|fault| fault.to_string());
        self.builder.judge(moment, &inputs, self.is_cut, fault)
    }
}

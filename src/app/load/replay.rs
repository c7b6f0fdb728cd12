//! Walks the two branches and the evidence side by side, and judges the lake after each event.

use itertools::{Either, Itertools};

use super::audit_data::AuditData;
use super::models::Models;
use super::stored_model::StoredModel;
use super::tables::Tables;
use super::workspace::Workspace;
use crate::core::audit::inputs::Inputs;
use crate::core::audit::totals::Filter;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::time::Time;
use crate::core::catalog::{Catalog, Stamp};
use crate::core::history::builder::{HistoryBuilder, ModelChange};
use crate::core::history::{EventSource, Moment};
use crate::core::model::ModelSource;
use crate::core::rules::finding::Finding;
use crate::core::rules::since::{Cause, Since};
use crate::core::rules::{RuleFamily, view_broken};
use crate::store::{Commit, Timeline};

pub struct Replay<'a, 't> {
    pub builder: HistoryBuilder,
    pub model: StoredModel<'a>,
    pub is_cut: bool,
    models: Models<'a>,
    model_commit: Option<ObjectId>,
    /// The model's commits, oldest first.
    line: &'a [Commit],
    timeline: &'a Timeline<'a>,
    tables: &'a Tables<'t>,
    scope: &'a Scope,
    /// The selectors that have matched nothing so far, and the complaint about them.
    unmatched: Vec<Selector>,
    complaint: Option<Error>,
}

impl<'a, 't> Replay<'a, 't> {
    /// `model` is where `line` starts from. With an empty `line`, it is held against every snapshot.
    pub fn new(
        (models, model, line): (Models<'a>, StoredModel<'a>, &'a [Commit]),
        (timeline, tables): (&'a Timeline<'a>, &'a Tables<'t>),
        scope: &'a Scope,
        filter: Filter,
    ) -> Self {
        Self {
            builder: HistoryBuilder::new(filter),
            is_cut: timeline.is_cut() || line.first().is_some_and(|first| first.is_cut),
            models,
            model_commit: model.files.commit(),
            model,
            line,
            timeline,
            tables,
            scope,
            unmatched: scope.selectors().to_vec(),
            complaint: None,
        }
    }

    /// Only the tables that `listed` reaches are read from the snapshots, and none after the stamp of `end`. Its time gets
    /// a last point, since a `planned` date may have passed after the last event.
    pub fn run(&mut self, listed: &Scope, end: Option<(Stamp, Time)>) -> Result<()> {
        let console = self.models.context.console;
        console.stage("Replaying history", Some(self.timeline.snapshots().len()));
        let commits = self.line.iter().map(|commit| (commit.time, Either::Left(commit)));
        let batches = self.tables.evidence_index()?.into_iter().flat_map(|index| index.batches());
        let events =
            commits.merge_by(batches.map(|(at, commit)| (at, Either::Right(commit))), |a, b| a.0 <= b.0);
        let (mut events, mut current) = (events.peekable(), None);
        let states = self.timeline.replay(listed).take_while(|state| {
            !state.as_ref().is_ok_and(|(snapshot, _)| end.is_some_and(|(last, _)| snapshot.stamp > last))
        });
        for state in states.map(|state| state.map(Some)).chain([Ok(None)]) {
            let state = state?;
            let next = state.as_ref().map(|(snapshot, _)| snapshot.stamp.at);
            while let Some((at, event)) = events.next_if(|(at, _)| next.is_none_or(|next| *at < next)) {
                let source = match event {
                    Either::Left(commit) if self.advance(commit)? => (EventSource::Model, None),
                    Either::Left(_) => continue,
                    Either::Right(commit) => (EventSource::Evidence, commit),
                };
                current.iter().try_for_each(|current| self.point(at, source, current))?;
            }
            let Some((snapshot, catalog)) = state else { break };
            self.point(
                snapshot.stamp.at,
                (EventSource::Catalog, None),
                current.insert((snapshot.commit, catalog)),
            )?;
            console.step();
        }
        if let Some(((_, now), current)) = end.zip(current.as_ref()) {
            self.point(now, (EventSource::Catalog, None), current)?;
        }
        self.complaint.take().filter(|_| !self.unmatched.is_empty()).map_or(Ok(()), Err)
    }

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
        if self.line.first().is_some_and(|first| first.is_cut && at < first.time) {
            self.builder.gap(moment, "this shallow clone lacks the model of that time".to_owned());
            return Ok(());
        }
        let inputs = Inputs::new(&self.model, catalog, self.tables, self.scope, at);
        self.unmatched.retain(|selector| {
            let scope = Scope::from(selector.clone());
            inputs.with_scope(&scope).require_matches().map_err(|error| self.complaint = Some(error)).is_err()
        });
        let fault = self.model.faults(self.scope).next().map(|fault| fault.to_string());
        self.builder.judge(moment, &inputs, self.is_cut, fault)
    }
}

/// Dates the findings about references and partitions as `history` does, by replaying the tables concerned.
pub fn date_by_replay(
    workspace: &Workspace<'_>,
    data: &AuditData<'_>,
    findings: &mut [Finding],
) -> Result<()> {
    let is_undated = |finding: &&mut Finding| {
        finding.rule.has_episodes()
            && finding.rule.family != RuleFamily::Drift
            && *finding.rule != view_broken::RULE
            && finding.context().since.is_none()
            && !finding.announced
    };
    let undated = Vec::from_iter(findings.iter_mut().filter(is_undated));
    if undated.is_empty() || data.catalog_version.commit.is_none() {
        return Ok(());
    }
    let ids = Vec::from_iter(undated.iter().filter_map(|finding| finding.table()));
    let targets = ids.iter().flat_map(|id| data.model.index().targets_of(id));
    let (scope, listed) = (
        Scope::Tables(ids.iter().cloned().collect()),
        Scope::Tables(ids.iter().chain(targets).cloned().collect()),
    );
    let (models, timeline) = (workspace.models(), workspace.snapshots().timeline()?);
    let line = models.commits_up_to(data.model_version.commit)?;
    let mut replay =
        Replay::new((models, models.empty()?, &line), (&timeline, &data.tables), &scope, Filter::default());
    replay.run(&listed, data.catalog.newest().map(|last| (last, data.now)))?;
    let of_an_edit = data.model_version.dirty.then(|| Since::unknown(Cause::UncommittedEdit));
    for finding in undated {
        finding.context_mut().since = replay.builder.since(finding).or(of_an_edit.as_ref()).cloned();
    }
    Ok(())
}

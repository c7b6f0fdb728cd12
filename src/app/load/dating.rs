//! Dates an audit's findings as `history` does, by replaying the tables concerned. It goes back only as far as it
//! must: a few snapshots at first, and further for the findings that already stood there.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::audit_data::AuditData;
use super::replay::{Past, Replay, Stretch};
use super::stored_model::StoredModel;
use super::workspace::Workspace;
use crate::core::audit::inputs::Inputs;
use crate::core::audit::totals::Filter;
use crate::core::base::error::Result;
use crate::core::base::name::ObjectId;
use crate::core::base::scope::Scope;
use crate::core::base::time::Time;
use crate::core::catalog::Catalog;
use crate::core::history::causes::explain_break;
use crate::core::model::ModelSource;
use crate::core::rules::Property;
use crate::core::rules::finding::Finding;
use crate::core::rules::since::{Cause, Since};

/// The first replay goes back this many snapshots, and each further one eight times as far.
const FIRST_REACH: usize = 12;
/// A lake that has drifted everywhere is dated in up to ten parts of at least this size, to bound memory.
const TABLES_AT_ONCE: usize = 5_000;

type Findings<'f> = Vec<&'f mut Finding>;

/// Gives each finding of a rule that is `Dated` its `since`, and each broken view its `causes`.
pub fn date_findings(
    workspace: &Workspace<'_>,
    data: &AuditData<'_>,
    findings: &mut [Finding],
) -> Result<()> {
    let is_undated =
        |it: &Finding| it.rule.is(Property::Dated) && !it.announced && it.context().since.is_none();
    let mut by_table: BTreeMap<_, Findings<'_>> = BTreeMap::new();
    for finding in findings.iter_mut().filter(|finding| is_undated(finding)) {
        by_table.entry(finding.table()).or_default().push(finding);
    }
    if by_table.is_empty() || data.catalog_version.commit.is_none() {
        return Ok(());
    }
    let (models, tip) = (workspace.models(), data.model_version.commit);
    let timeline = workspace.snapshots().timeline()?;
    let past = Past { models, timeline: &timeline, tables: &data.tables };
    let committed = match data.model_version.dirty {
        true => data.model.moved_to(models.in_commit(tip)?)?.0.detached(),
        false => data.model.detached(),
    };
    let last_commit = tip.map(|tip| models.repo()?.commit(tip)).transpose()?.map(|commit| commit.time);
    let size = TABLES_AT_ONCE.max(by_table.len().div_ceil(10));
    for part in &by_table.into_values().chunks(size) {
        let mut part: Findings<'_> = part.flatten().collect();
        Dating { past, data, model: &committed, tip }.date(&mut part)?;
        // The rest stands only with an uncommitted type, and nobody knows when that was written. A snapshot
        // is the cause only if the type fitted the one before, and the last commit is older.
        part.retain(|finding| data.model_version.dirty && is_undated(finding));
        Dating { past, data, model: &data.model, tip: None }.date(&mut part)?;
        for finding in part {
            let is_committed = finding.table().is_some_and(|id| committed.index().has(&id));
            let since = &mut finding.context_mut().since;
            if !since
                .as_ref()
                .is_some_and(|it| it.last_clean.is_some() && (!is_committed || it.first_seen > last_commit))
            {
                *since = Some(Since::unknown(Cause::UncommittedEdit));
            }
        }
    }
    Ok(())
}

struct Dating<'a, 't> {
    past: Past<'a, 't>,
    data: &'a AuditData<'t>,
    model: &'a StoredModel<'a>,
    /// The commit that has `model`. With none, its types are held against every snapshot.
    tip: Option<ObjectId>,
}

impl Dating<'_, '_> {
    /// Leaves the findings that do not stand with `model` undated.
    fn date(&self, findings: &mut Findings<'_>) -> Result<()> {
        let newest = self.data.catalog.newest();
        let count = self.past.timeline.snapshots().partition_point(|it| Some(it.stamp) <= newest);
        // The last try but one starts just before the second snapshot, which spares reading the first model whole.
        let reaches = std::iter::successors(Some(FIRST_REACH), |reach| (*reach < count).then(|| reach * 8));
        let firsts = reaches.filter(|_| count > 1).map(|reach| Some((count - 1).saturating_sub(reach)));
        let mut open = Vec::from_iter(findings.iter_mut().map(|finding| &mut **finding));
        for first in firsts.dedup().chain([None]) {
            if !open.is_empty() {
                self.date_from(first, &mut open)?;
            }
        }
        Ok(())
    }

    /// Replays from the last moment before the snapshot that follows `first`, or with `None` from the very
    /// beginning. Takes the findings that began later out of `open`.
    fn date_from(&self, first: Option<usize>, open: &mut Findings<'_>) -> Result<()> {
        let Past { models, timeline, .. } = self.past;
        let next_time = first.map(|first| timeline.snapshots()[first + 1].stamp.at);
        // What a shallow clone's first commit replaced is unknown, so its types stand in for the older ones.
        let (mut line, mut base) = (Vec::new(), None);
        for commit in models.commits_back_from(self.tip)? {
            let commit = commit?;
            if commit.is_cut || Some(commit.time) < next_time {
                base = Some(commit);
                break;
            }
            line.push(commit);
        }
        line.reverse();
        let base_id = base.as_ref().map(|commit| commit.id);
        let mut model =
            if base.is_none() && self.tip.is_some() { models.empty()? } else { self.model.clone() };
        model.update(models.files_changed(base_id.and(self.tip), base_id)?)?;
        let ids: BTreeSet<_> = open.iter().filter_map(|finding| finding.table()).collect();
        let scope = Scope::Tables(ids.clone());
        if first.is_some() && model.require_sound(&scope).is_err() {
            return Ok(());
        }
        let start = first.zip(next_time).map(|(first, next_time)| {
            let written = base.as_ref().map(|commit| commit.time).filter(|time| *time < next_time);
            (first, timeline.snapshots()[first].stamp.at.max(written.unwrap_or(Time::MIN_UTC)))
        });
        let stretch = Stretch { start, end: self.data.catalog.newest().map(|last| (last, self.data.now)) };
        let mut listed = ids.clone();
        listed.extend(ids.iter().flat_map(|id| model.index().targets_of(id)).cloned());
        let present = self.data.inputs();
        for finding in open.iter().filter(|finding| finding.rule.is(Property::JudgedWithoutType)) {
            let view = finding.table().map(|id| present.views().node(&id)).transpose()?.flatten();
            listed.extend(view.iter().flat_map(|view| &view.lineage.tables).cloned());
        }
        // Only the replay shows which tables a view or a type used to rest on, so it may have to be repeated.
        let (replay, listed) = loop {
            let mut replay =
                Replay::new(self.past, (model.clone(), base_id), &line, &scope, Filter::default());
            replay.is_cut |= first.is_some() || base.as_ref().is_some_and(|commit| commit.is_cut);
            let (known, reach) = (listed.len(), Scope::Tables(listed.clone()));
            replay.run(&reach, stretch)?;
            listed.extend(replay.builder.read_by_views().chain(&replay.targets).cloned());
            if listed.len() == known {
                break (replay, reach);
            }
        };
        let is_older = |since: &Since| first.is_some() && since.cause == Cause::HiddenByShallowClone;
        let mut dated =
            Vec::from_iter(open.extract_if(.., |it| !replay.builder.since(it).is_some_and(is_older)));
        for finding in &mut dated {
            finding.context_mut().since = replay.builder.since(finding).cloned();
        }
        dated.retain(|finding| finding.rule.is(Property::JudgedWithoutType));
        self.add_causes(dated, first.unwrap_or(0), &listed)
    }

    /// Says what changed in the snapshot that broke each of these views.
    fn add_causes(&self, views: Findings<'_>, first: usize, listed: &Scope) -> Result<()> {
        let mut by_start = views.into_iter().into_group_map_by(|it| it.context().since.as_ref()?.first_seen);
        by_start.remove(&None);
        let (mut states, mut before) = (self.past.timeline.replay_from(first, listed), Catalog::default());
        while !by_start.is_empty()
            && let Some(state) = states.next()
        {
            let (snapshot, catalog) = state?;
            let at = snapshot.stamp.at;
            let inputs = Inputs::new(&self.data.model, &catalog, self.past.tables, listed, at);
            for finding in by_start.remove(&Some(at)).into_iter().flatten() {
                // A later snapshot of the same second may be the one.
                if !explain_break(finding, &before, &inputs, self.past.tables)? {
                    by_start.entry(Some(at)).or_default().push(finding);
                }
            }
            before = catalog;
        }
        Ok(())
    }
}

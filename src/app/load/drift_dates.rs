//! Dates an audit's drift without replaying all of history. It walks both branches backwards, for the
//! drifted tables only and just until each drift is gone, and lets `DriftDates` date what it passed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound::{Included, Unbounded};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::audit_data::AuditData;
use super::models::Models;
use super::workspace::Workspace;
use crate::core::audit::inputs::{Inputs, TablePair};
use crate::core::audit::table::{DriftKey, DriftState};
use crate::core::base::error::Result;
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::scope::Scope;
use crate::core::base::time::Time;
use crate::core::catalog::Presence;
use crate::core::history::dates::{DatingEvent, DriftDates, is_hidden};
use crate::core::model::{ModelSource, Type};
use crate::core::rules::RuleFamily;
use crate::core::rules::finding::Finding;
use crate::core::rules::since::{Cause, Since};
use crate::store::{Commit, Timeline};

/// A walk holds its table and its type parsed, so a lake that has drifted everywhere is dated in parts.
const TABLES_AT_ONCE: usize = 10_000;

/// One state of a table and its type, from the event that brought it about.
struct Period {
    event: DatingEvent,
    state: DriftState,
    /// When a snapshot last showed the table during this period.
    last_seen: Option<Time>,
}

/// The walk back through one table's past.
struct TableWalk {
    wanted: BTreeSet<DriftKey>,
    /// The type at the point that the walk has reached. `None` before there was one.
    governed: Option<Arc<Type>>,
    file: String,
    /// The commits passed whose catalog is not known yet, since the snapshot before them is still to come.
    commits: Vec<(DatingEvent, Option<Arc<Type>>)>,
    /// What the oldest of `periods` was judged from.
    judged: Option<TablePair>,
    /// Newest first.
    periods: Vec<Period>,
}

impl TableWalk {
    fn is_done(&self) -> bool {
        let may_stand = |state: &DriftState| {
            state.standing.iter().any(|key| self.wanted.contains(key))
                || self.wanted.iter().any(|key| is_hidden(&key.1, state))
        };
        self.periods.last().is_some_and(|period| !may_stand(&period.state))
    }

    /// `before` is the type that `commit` replaced.
    fn pass_commit(&mut self, commit: &Commit, before: Option<Arc<Type>>) {
        let after = std::mem::replace(&mut self.governed, before);
        self.commits.push((event(commit.time, Some(commit.id)), after));
    }

    fn pass_snapshot(
        &mut self,
        id: &TableId,
        presence: Presence,
        at: Time,
        inputs: &Inputs<'_>,
    ) -> Result<()> {
        let last_seen = matches!(presence, Presence::Present(_)).then_some(at);
        let snapshot = (event(at, None), self.governed.clone());
        for (event, governed) in std::mem::take(&mut self.commits).into_iter().chain([snapshot]) {
            if !self.is_done() {
                self.add_period(id, event, (governed, presence), last_seen, inputs)?;
            }
        }
        Ok(())
    }

    fn add_period(
        &mut self,
        id: &TableId,
        event: DatingEvent,
        (governed, presence): (Option<Arc<Type>>, Presence),
        last_seen: Option<Time>,
        inputs: &Inputs<'_>,
    ) -> Result<()> {
        let same_table = self.judged.take().filter(|judged| judged.presence == presence);
        // A `planned` date makes one type give other findings on another day.
        let is_timeless = governed.as_ref().is_none_or(|it| it.dataset.planned_dates().next().is_none());
        let is_same_type = |judged: &TablePair| {
            judged.governed.as_ref().map(Arc::as_ptr) == governed.as_ref().map(Arc::as_ptr)
        };
        if let Some(period) =
            self.periods.last_mut().filter(|_| is_timeless && same_table.as_ref().is_some_and(is_same_type))
        {
            (period.event, self.judged) = (event, same_table);
            return Ok(());
        }
        let pair = TablePair::read(id, governed, presence, inputs.tables, inputs.model.policy())?;
        self.periods.push(Period { event, state: DriftState::of(&pair, event.at.date_naive()), last_seen });
        self.judged = Some(pair).filter(|_| !self.is_done());
        Ok(())
    }

    fn dates(&self, is_cut: bool) -> DriftDates {
        let (mut dates, mut seen_before, mut hides_earlier) =
            (DriftDates::default(), None, is_cut && !self.is_done());
        for period in self.periods.iter().rev() {
            dates.advance(DatingEvent { seen_before, hides_earlier, ..period.event }, &period.state);
            (seen_before, hides_earlier) = (period.last_seen, false);
        }
        dates
    }
}

fn event(at: Time, model_commit: Option<ObjectId>) -> DatingEvent {
    DatingEvent { at, model_commit, is_evidence: false, seen_before: None, hides_earlier: false }
}

type Walks = BTreeMap<TableId, TableWalk>;

struct Dating<'a> {
    models: Models<'a>,
    timeline: Timeline<'a>,
    inputs: Inputs<'a>,
}

impl Dating<'_> {
    /// Returns the findings that do not stand with the types that `read` gives.
    fn date_findings<'f>(
        &self,
        undated: Undated<'f>,
        read: impl Fn(&TableId) -> Result<Option<Arc<Type>>> + Sync,
        tip: Option<ObjectId>,
        since: impl Fn(&TableId, &Since) -> Since,
    ) -> Result<Undated<'f>> {
        let mut rest = Undated::new();
        for part in &undated.into_iter().chunks(TABLES_AT_ONCE) {
            let mut part = part.collect();
            let dates = self.date(types_of(&part, &read)?, tip)?;
            assign(&mut part, &dates, &since);
            rest.extend(part);
        }
        Ok(rest)
    }

    /// Dates the drift of each of `types` as the commit `tip` has them. With no `tip`, they are held
    /// against every snapshot.
    fn date(
        &self,
        types: Vec<(Arc<Type>, Vec<DriftKey>)>,
        tip: Option<ObjectId>,
    ) -> Result<BTreeMap<TableId, DriftDates>> {
        let mut walks =
            types.into_par_iter().map(|(governed, wanted)| self.start(governed, wanted)).collect::<Walks>();
        let scope = Scope::Tables(walks.keys().cloned().collect());
        let (mut observation_of, mut commits) =
            (self.timeline.observations(&scope), self.models.commits_back_from(tip)?.peekable());
        let (mut dates, mut is_cut, newest) =
            (BTreeMap::new(), self.timeline.is_cut(), self.inputs.catalog.newest());
        for snapshot in
            self.timeline.snapshots().iter().rev().skip_while(|snapshot| Some(snapshot.stamp) > newest)
        {
            if walks.is_empty() {
                break;
            }
            while let Some(commit) =
                commits.next_if(|commit| commit.as_ref().map_or(true, |it| it.time >= snapshot.stamp.at))
            {
                let commit = commit?;
                is_cut |= commit.is_cut;
                self.pass_commit(&commit, &mut walks)?;
            }
            let observation = observation_of(snapshot)?;
            let pass = |(id, walk): (&TableId, &mut TableWalk)| match observation.last_seen(id) {
                Some(seen) => walk.pass_snapshot(id, observation.presence(id), seen.at, &self.inputs),
                None => Ok(()),
            };
            // An import of single tables must not cost a pass over all that have drifted.
            let is_partial = observation.databases.values().all(|database| database.whole.is_none());
            let ranges = match is_partial {
                true => observation.tables().map(|(id, _)| (Included(id.clone()), Included(id))).collect(),
                false => vec![(Unbounded, Unbounded)],
            };
            for range in ranges {
                walks.range_mut(range.clone()).collect::<Vec<_>>().into_par_iter().try_for_each(pass)?;
                dates.extend(
                    walks
                        .extract_if(range, |_, walk| walk.is_done())
                        .map(|(id, walk)| (id, walk.dates(is_cut))),
                );
            }
        }
        dates.extend(walks.into_iter().map(|(id, walk)| (id, walk.dates(is_cut))));
        Ok(dates)
    }

    /// The present is the newest period, since a `planned` date may have passed after the last event.
    fn start(&self, governed: Arc<Type>, wanted: Vec<DriftKey>) -> (TableId, TableWalk) {
        let (id, file) = (governed.dataset.id.clone(), governed.file.clone());
        let commits = vec![(event(self.inputs.now, None), Some(governed.clone()))];
        (
            id,
            TableWalk {
                wanted: wanted.into_iter().collect(),
                governed: Some(governed),
                file,
                commits,
                judged: None,
                periods: Vec::new(),
            },
        )
    }

    fn pass_commit(&self, commit: &Commit, walks: &mut Walks) -> Result<()> {
        // What a shallow clone's first commit replaced is unknown, so its types stand in for the older ones.
        if commit.is_cut {
            return Ok(());
        }
        let changed = self.models.files_changed(Some(commit.id), commit.parents.first().copied())?;
        let paths: HashSet<_> = changed.iter().map(|(path, _)| path.clone()).collect();
        let touched: BTreeSet<_> = walks
            .iter()
            .filter(|(_, walk)| paths.contains(walk.file.as_str()))
            .map(|(id, _)| id.clone())
            .collect();
        if touched.is_empty() {
            return Ok(());
        }
        // The type may have been in any of the changed files.
        let mut before = self.models.empty()?;
        before.update(changed)?;
        for (id, walk) in walks.iter_mut().filter(|(id, _)| touched.contains(id)) {
            // The mended type stands in for a file that did not parse.
            if before.is_broken(before.index().file(id).unwrap_or(&walk.file)) {
                continue;
            }
            let governed = before.read(id)?;
            governed.iter().for_each(|governed| walk.file.clone_from(&governed.file));
            walk.pass_commit(commit, governed);
        }
        Ok(())
    }
}

/// Gives each drift among `findings` its `since`.
pub fn date_drift(workspace: &Workspace<'_>, data: &AuditData<'_>, findings: &mut [Finding]) -> Result<()> {
    let mut undated = Undated::new();
    for finding in
        findings.iter_mut().filter(|finding| finding.rule.family == RuleFamily::Drift && !finding.announced)
    {
        if let Some(id) = finding.table() {
            undated.entry(id).or_default().push(finding);
        }
    }
    if undated.is_empty() || data.catalog_version.commit.is_none() {
        return Ok(());
    }
    let (models, tip) = (workspace.models(), data.model_version.commit);
    let dating =
        Dating { models, timeline: workspace.snapshots().branch()?.timeline()?, inputs: data.inputs() };
    let dirty = data.model_version.dirty.then(|| data.model.moved_to(models.in_commit(tip)?)).transpose()?;
    let committed = dirty.as_ref().map_or(&data.model, |(committed, _)| committed);
    let is_committed =
        |id: &TableId| committed.index().file(id).is_some_and(|file| !committed.is_broken(file));
    let as_committed = |id: &TableId| if is_committed(id) { committed.read(id) } else { Ok(None) };
    let undated = dating.date_findings(undated, as_committed, tip, |_, since| since.clone())?;
    if undated.is_empty() {
        return Ok(());
    }
    // The rest stands only with an uncommitted type, and nobody knows when that was written. A snapshot
    // is the cause only if the type fitted the one before, and the last commit is older.
    let last_commit = tip.map(|tip| models.repo()?.commit(tip)).transpose()?.map(|commit| commit.time);
    let unless_edited = |id: &TableId, since: &Since| {
        let is_later = !is_committed(id) || since.first_seen > last_commit;
        if since.last_clean.is_some() && is_later {
            since.clone()
        } else {
            Since::unknown(Cause::UncommittedEdit)
        }
    };
    dating.date_findings(undated, |id| data.model.read(id), None, unless_edited).map(drop)
}

type Undated<'f> = BTreeMap<TableId, Vec<&'f mut Finding>>;

fn types_of(
    undated: &Undated<'_>,
    read: impl Fn(&TableId) -> Result<Option<Arc<Type>>> + Sync,
) -> Result<Vec<(Arc<Type>, Vec<DriftKey>)>> {
    let with_keys = |(id, findings): (&TableId, &Vec<&mut Finding>)| {
        let keys = || findings.iter().map(|finding| (finding.rule, finding.subject.clone())).collect();
        read(id).map(|governed| governed.map(|governed| (governed, keys()))).transpose()
    };
    undated.par_iter().filter_map(with_keys).collect()
}

/// Takes the findings that `dates` knows out of `undated`.
fn assign(
    undated: &mut Undated<'_>,
    dates: &BTreeMap<TableId, DriftDates>,
    since: impl Fn(&TableId, &Since) -> Since,
) {
    undated.retain(|id, findings| {
        findings.retain_mut(|finding| {
            let known = dates.get(id).and_then(|dates| dates.since(&(finding.rule, finding.subject.clone())));
            finding.context_mut().since = known.map(|known| since(id, known));
            known.is_none()
        });
        !findings.is_empty()
    });
}

//! Dates an audit's drift without replaying all of history. It walks both branches backwards, for the
//! drifted tables only and just until each drift is gone, and lets `DriftDates` date what it passed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound::{Included, Unbounded};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::audit_data::AuditData;
use super::models::Models;
use super::stored_model::StoredModel;
use super::workspace::Workspace;
use crate::core::audit::inputs::Inputs;
use crate::core::audit::table::{DriftKey, DriftState};
use crate::core::audit::verdicts::{StoredType, drift_between};
use crate::core::base::error::Result;
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::scope::Scope;
use crate::core::base::time::Time;
use crate::core::catalog::Presence;
use crate::core::history::dates::{DatingEvent, DriftDates, is_hidden};
use crate::core::model::ModelSource;
use crate::core::rules::RuleFamily;
use crate::core::rules::finding::Finding;
use crate::core::rules::since::{Cause, Since};
use crate::store::{Commit, Timeline};

/// A lake that has drifted everywhere is dated in parts, to bound memory.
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
    governed: Option<StoredType>,
    file: Arc<str>,
    /// The commits passed whose catalog is not known yet, since the snapshot before them is still to come.
    commits: Vec<(DatingEvent, Option<StoredType>)>,
    /// What the oldest of `periods` was judged from.
    judged: Option<(Option<StoredType>, Presence)>,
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
    fn pass_commit(&mut self, commit: &Commit, before: Option<StoredType>) {
        let after = std::mem::replace(&mut self.governed, before);
        self.commits.push((event(commit.time, Some(commit.id)), after));
    }

    fn pass_snapshot(
        &mut self,
        id: &TableId,
        presence: Presence,
        at: Time,
        dating: &Dating<'_>,
    ) -> Result<()> {
        let last_seen = matches!(presence, Presence::Present(_)).then_some(at);
        let snapshot = (event(at, None), self.governed.clone());
        for (event, governed) in std::mem::take(&mut self.commits).into_iter().chain([snapshot]) {
            if !self.is_done() {
                self.add_period(id, event, (governed, presence), last_seen, dating)?;
            }
        }
        Ok(())
    }

    fn add_period(
        &mut self,
        id: &TableId,
        event: DatingEvent,
        sides: (Option<StoredType>, Presence),
        last_seen: Option<Time>,
        dating: &Dating<'_>,
    ) -> Result<()> {
        // A `planned` date makes one type give other findings on another day.
        let is_same =
            self.judged.as_ref() == Some(&sides) && !sides.0.as_ref().is_some_and(|it| it.has_planned);
        if let Some(period) = self.periods.last_mut().filter(|_| is_same) {
            period.event = event;
            return Ok(());
        }
        let question = (sides.0.as_ref(), sides.1, event.at.date_naive());
        let state = drift_between(&dating.inputs, id, question, |file| dating.reader.read_file(file, false))?;
        self.periods.push(Period { event, state, last_seen });
        self.judged = Some(sides);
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

/// Returns `None` for a file that does not parse, too.
fn stored_type(model: &StoredModel<'_>, id: &TableId) -> Option<StoredType> {
    let file = model.index().get(id).filter(|file| !model.is_broken(&file.path))?;
    Some(StoredType { file: file.clone(), has_planned: model.index().has_planned(id) })
}

struct Dating<'a> {
    models: Models<'a>,
    timeline: &'a Timeline<'a>,
    inputs: Inputs<'a>,
    /// Where the walks start from.
    model: &'a StoredModel<'a>,
    /// Reads the files of types, from git or from the work tree.
    reader: &'a StoredModel<'a>,
    /// The commit that has `model`. With none, its types are held against every snapshot.
    tip: Option<ObjectId>,
}

impl Dating<'_> {
    /// Returns the findings that do not stand with `model`.
    fn date_findings<'f>(
        &self,
        undated: Undated<'f>,
        since: impl Fn(&TableId, &Since) -> Since,
    ) -> Result<Undated<'f>> {
        let mut rest = Undated::new();
        for part in &undated.into_iter().chunks(TABLES_AT_ONCE) {
            let mut part = part.collect();
            let dates = self.date(&part)?;
            assign(&mut part, &dates, &since);
            rest.extend(part);
        }
        Ok(rest)
    }

    fn date(&self, undated: &Undated<'_>) -> Result<BTreeMap<TableId, DriftDates>> {
        let start = |(id, findings): (&TableId, &Vec<&mut Finding>)| {
            let wanted = findings.iter().map(|finding| (finding.rule, finding.subject.clone())).collect();
            Some((id.clone(), self.start(stored_type(self.model, id)?, wanted)))
        };
        let mut walks: Walks = undated.iter().filter_map(start).collect();
        let scope = Scope::Tables(walks.keys().cloned().collect());
        let (mut observation_of, mut commits) =
            (self.timeline.observations(&scope), self.models.commits_back_from(self.tip)?.peekable());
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
                Some(seen) => walk.pass_snapshot(id, observation.presence(id), seen.at, self),
                None => Ok(()),
            };
            // An import of single tables must not cost a pass over all that have drifted.
            let is_partial = observation.databases.values().all(|database| database.whole.is_none());
            let ranges = match is_partial {
                true => observation.tables().map(|(id, _)| (Included(id.clone()), Included(id))).collect(),
                false => vec![(Unbounded, Unbounded)],
            };
            for range in ranges {
                walks
                    .range_mut(range.clone())
                    .collect::<Vec<_>>()
                    .into_par_iter()
                    .with_min_len(256)
                    .try_for_each(pass)?;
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
    fn start(&self, governed: StoredType, wanted: BTreeSet<DriftKey>) -> TableWalk {
        let (file, commits) =
            (governed.file.path.clone(), vec![(event(self.inputs.now, None), Some(governed.clone()))]);
        TableWalk { wanted, governed: Some(governed), file, commits, judged: None, periods: Vec::new() }
    }

    fn pass_commit(&self, commit: &Commit, walks: &mut Walks) -> Result<()> {
        // What a shallow clone's first commit replaced is unknown, so its types stand in for the older ones.
        if commit.is_cut {
            return Ok(());
        }
        let changed = self.models.files_changed(Some(commit.id), commit.parents.first().copied())?;
        let paths: HashSet<_> = changed.iter().map(|(path, _)| path.clone()).collect();
        let touched: BTreeSet<_> =
            walks.iter().filter(|(_, walk)| paths.contains(&walk.file)).map(|(id, _)| id.clone()).collect();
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
            let governed = stored_type(&before, id);
            governed.iter().for_each(|governed| walk.file.clone_from(&governed.file.path));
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
    let (timeline, in_git) = (workspace.snapshots().branch()?.timeline()?, models.empty()?);
    let dirty = data.model_version.dirty.then(|| data.model.moved_to(models.in_commit(tip)?)).transpose()?;
    let committed = dirty.as_ref().map_or(&data.model, |(committed, _)| committed);
    let dating =
        Dating { models, timeline: &timeline, inputs: data.inputs(), model: committed, reader: &in_git, tip };
    let undated = dating.date_findings(undated, |_, since| since.clone())?;
    if undated.is_empty() {
        return Ok(());
    }
    // The rest stands only with an uncommitted type, and nobody knows when that was written. A snapshot
    // is the cause only if the type fitted the one before, and the last commit is older.
    let last_commit = tip.map(|tip| models.repo()?.commit(tip)).transpose()?.map(|commit| commit.time);
    let unless_edited = |id: &TableId, since: &Since| {
        let is_later = stored_type(committed, id).is_none() || since.first_seen > last_commit;
        if since.last_clean.is_some() && is_later {
            since.clone()
        } else {
            Since::unknown(Cause::UncommittedEdit)
        }
    };
    Dating { model: &data.model, reader: &data.model, tip: None, ..dating }
        .date_findings(undated, unless_edited)
        .map(drop)
}

type Undated<'f> = BTreeMap<TableId, Vec<&'f mut Finding>>;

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

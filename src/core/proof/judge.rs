//! Gives each claim of a table its state.

use std::sync::Arc;

use chrono::TimeDelta;

use super::claim::{Claim, Statement, Test};
use super::declared::{may_have_been_declared, why_declared, why_partitions_are_ignored};
use super::partitions::{PartitionMismatch, Survey, bad_values, mismatches};
use super::record::{EvidenceSource, Run, Source, TableEvidence};
use super::runs::{LiveRuns, describe};
use super::staleness::TablePast;
use super::state::{Citation, DueTest, Proof, ProofState, TableProofs};
use super::violations::{ClaimPast, ReusedName};
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::base::time::Time;
use crate::core::lineage::views::Views;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::table::Table;

pub struct ProofInput<'a> {
    pub id: &'a TableId,
    pub governed: Option<&'a Dataset>,
    pub observed: Option<&'a Table>,
    /// The types that its references point at.
    pub targets: &'a [&'a Dataset],
    /// The model and the catalog that are audited.
    pub views: Views<'a>,
    pub source: &'a dyn EvidenceSource,
    pub now: Time,
}

pub fn judge_proofs(input: &ProofInput<'_>) -> Result<TableProofs> {
    let evidence = input.source.evidence(input.id)?;
    let mut with_former = Vec::from_iter(evidence.clone());
    for former in input.governed.into_iter().flat_map(Dataset::former_ids) {
        if !input.views.model.index().has(&former) {
            with_former.extend(input.source.evidence(&former)?);
        }
    }
    let mut past = TablePast::new(input.views, input.source);
    let mut reused_names = Vec::new();
    if let Some(governed) = input.governed.filter(|_| !with_former.is_empty()) {
        for (name, renamed_to) in governed.former_subjects() {
            if name.column().is_some() && governed.has(&name) {
                let at = past.first_seen(&renamed_to)?.unwrap_or(Time::MAX_UTC);
                reused_names.push(ReusedName { name, renamed_to, at });
            }
        }
    }
    let mut judge = Judge {
        input,
        reused_names,
        evidence: evidence.as_deref(),
        with_former: &with_former,
        past,
        next_change: with_former.iter().filter_map(|it| it.first_after(input.now)).min(),
    };
    let mut claims = Vec::new();
    if let Some(governed) = input.governed {
        for claim in Claim::all_in(governed) {
            claims.push(judge.judge(claim, governed)?);
        }
    }
    Ok(TableProofs { claims, partitions: judge.partitions()?, next_change: judge.next_change })
}

struct Judge<'a> {
    input: &'a ProofInput<'a>,
    evidence: Option<&'a TableEvidence>,
    /// That, and the evidence under the table's earlier names.
    with_former: &'a [Arc<TableEvidence>],
    reused_names: Vec<ReusedName>,
    past: TablePast<'a>,
    next_change: Option<Time>,
}

type Verdict = (ProofState, String, Option<Citation>);

fn citing(state: ProofState, why: String, run: &Run) -> Verdict {
    (state, why, Some(run.into()))
}

impl<'a> Judge<'a> {
    fn ignores_partitions(&self) -> bool {
        self.input.observed.is_some_and(|table| why_partitions_are_ignored(&table.dataset).is_some())
    }

    /// One for each of the claim's tests.
    fn live_runs(&self, claim: &Claim, governed: &'a Dataset) -> Vec<LiveRuns<'a>> {
        if self.with_former.is_empty() {
            return claim.tests().iter().map(|_| LiveRuns::default()).collect();
        }
        let ProofInput { targets, now, .. } = *self.input;
        let (id, ignores_partitions) = (claim.id(), self.ignores_partitions());
        let counts = |run: &Run| !(ignores_partitions && run.source == Source::Partitions);
        let past = ClaimPast {
            reused_names: &self.reused_names,
            evidence: self.with_former,
            governed,
            targets,
            now,
        };
        let of_test = |test: &Test| {
            let own = self.evidence.map_or(&[][..], |evidence| evidence.runs(&id, *test, now));
            LiveRuns {
                violations: past.violations(claim, *test, counts),
                ..LiveRuns::of(
                    own.iter()
                        .filter(|run| counts(run) && past.is_about(run, &claim.subject, &claim.subject)),
                )
            }
        };
        claim.tests().iter().map(of_test).collect()
    }

    /// A test that found a violation is run again on the next day, since the data may have been corrected.
    fn is_due(&mut self, claim: &Claim, live: &LiveRuns<'a>) -> Result<bool> {
        let Some(whole) = self.if_current(claim, live.whole)? else { return Ok(true) };
        let last_violation = live.violations.iter().max_by_key(|run| run.at);
        let last_run = last_violation
            .map(|run| if whole.source == Source::Query { whole.at.max(run.at) } else { run.at });
        Ok(last_run.is_some_and(|at| at.date_naive() < self.input.now.date_naive()))
    }

    /// Returns `None` if the run is current.
    fn why_outdated(&mut self, claim: &Claim, run: &Run) -> Result<Option<String>> {
        let ProofInput { id, now, views, .. } = *self.input;
        let limit = views.model.policy().evidence_age_limit(id);
        if now - run.at > limit.length() {
            return Ok(Some(format!("its evidence is older than max_evidence_age ({limit})")));
        }
        let expiry = run
            .at
            .checked_add_signed(limit.length())
            .and_then(|end| end.checked_add_signed(TimeDelta::seconds(1)));
        self.next_change = self.next_change.into_iter().chain(expiry).min();
        let mut read = claim.fields();
        if let Statement::Reference(target) = &claim.statement {
            read.push(target.clone());
        }
        self.past.first_change(read, run.at)
    }

    fn if_current(&mut self, claim: &Claim, run: Option<&'a Run>) -> Result<Option<&'a Run>> {
        let Some(run) = run else { return Ok(None) };
        Ok(self.why_outdated(claim, run)?.is_none().then_some(run))
    }

    fn judge(&mut self, claim: Claim, governed: &'a Dataset) -> Result<Proof> {
        let tests = self.live_runs(&claim, governed);
        let mut due = Vec::new();
        for (test, live) in claim.tests().iter().zip(&tests) {
            if self.is_due(&claim, live)? {
                due.push(DueTest { test: *test, last_run: live.last.map(|run| run.at) });
            }
        }
        let violations = || tests.iter().flat_map(|live| &live.violations);
        // A registered partition may hold no rows, so what a query found says more.
        let worst = violations().max_by_key(|run| (run.source != Source::Partitions, run.at));
        let (state, why, evidence) =
            match (worst, self.input.observed.and_then(|table| why_declared(&claim, table))) {
                (Some(run), _) => citing(ProofState::Refuted, describe(run), run),
                (None, Some(why)) => {
                    due.clear();
                    let seen = self.input.views.catalog.last_seen(self.input.id);
                    let cited = seen.map(|it| Citation {
                        source: Source::Snapshot,
                        at: it.at,
                        commit: it.commit,
                        violations: 0,
                    });
                    (ProofState::Proved, why.to_owned(), cited)
                }
                (None, None) => self.without_violations(&claim, governed, &tests)?,
            };
        let refuted_since = violations().map(|run| run.at).min().map(|first| {
            let clean = tests
                .iter()
                .filter(|live| !live.violations.is_empty())
                .filter_map(|live| Some(live.clean?.at));
            (first, clean.filter(|at| *at <= first).max())
        });
        Ok(Proof { claim, state, why, evidence, refuted_since, due })
    }

    fn without_violations(
        &mut self,
        claim: &Claim,
        governed: &Dataset,
        tests: &[LiveRuns<'a>],
    ) -> Result<Verdict> {
        let (mut whole, mut slices) = (Vec::new(), Vec::new());
        for live in tests {
            match self.if_current(claim, live.clean)? {
                Some(run) => whole.push(run),
                None => slices.extend(self.if_current(claim, live.clean_slice)?),
            }
        }
        if whole.len() + slices.len() == tests.len() {
            let (state, runs) =
                if slices.is_empty() { (ProofState::Proved, &whole) } else { (ProofState::Partial, &slices) };
            if let Some(oldest) = runs.iter().min_by_key(|run| run.at) {
                return Ok(citing(state, describe(oldest), oldest));
            }
        }
        if tests.iter().all(|live| live.clean.is_some()) {
            for run in tests.iter().filter_map(|live| live.clean) {
                if let Some(why) = self.why_outdated(claim, run)? {
                    return Ok(citing(ProofState::Stale, why, run));
                }
            }
        }
        if let Some(cited) = self.last_declaration(claim, governed)? {
            return Ok((
                ProofState::Stale,
                "the catalog no longer declares what proved it".to_owned(),
                Some(cited),
            ));
        }
        let missing = claim.tests().iter().zip(tests).find(|(_, live)| live.last.is_none());
        let why = match missing {
            _ if tests.iter().all(|live| live.last.is_none()) => {
                "no evidence speaks to it as it is now written".to_owned()
            }
            Some((test, _)) => format!("a key takes two tests, and {} has not run", test.word()),
            None if tests.iter().any(|live| live.last.is_some_and(Run::is_of_no_rows)) => {
                "the last query found no rows, which proves nothing".to_owned()
            }
            None if tests.iter().any(|live| live.whole.is_some_and(|run| run.violations > 0)) => {
                "a stricter claim has held since it was refuted, and it has not been checked again".to_owned()
            }
            None => "it was checked only in part, and not lately".to_owned(),
        };
        Ok((ProofState::Unchecked, why, None))
    }

    fn last_declaration(&mut self, claim: &Claim, governed: &Dataset) -> Result<Option<Citation>> {
        if !may_have_been_declared(claim, governed, self.input.observed) {
            return Ok(None);
        }
        for version in self.past.versions(self.input.id)?.iter().rev() {
            let Some(content) = version.content else { continue };
            if why_declared(claim, &*self.past.read(self.input.id, content)?).is_some() {
                return Ok(Some(Citation {
                    source: Source::Snapshot,
                    at: version.at,
                    commit: version.commit,
                    violations: 0,
                }));
            }
        }
        Ok(None)
    }

    fn partitions(&mut self) -> Result<Vec<PartitionMismatch>> {
        let mut found = self.newest_showing(mismatches, |survey| survey.is_complete)?;
        found.extend(self.newest_showing(bad_values, |survey| survey.lists_all)?);
        Ok(found)
    }

    /// From the newest list that shows any. Only a complete list says that older ones no longer hold.
    fn newest_showing(
        &mut self,
        find: fn(&Survey, &Table) -> Vec<PartitionMismatch>,
        is_complete: fn(&Survey) -> bool,
    ) -> Result<Vec<PartitionMismatch>> {
        let Some((evidence, table)) =
            self.evidence.zip(self.input.observed).filter(|_| !self.ignores_partitions())
        else {
            return Ok(Vec::new());
        };
        let surveys = evidence.surveys(self.input.now);
        let complete_at = surveys.iter().rfind(|survey| is_complete(survey)).map(|survey| survey.at);
        for survey in surveys.iter().rev().take_while(|survey| Some(survey.at) >= complete_at) {
            let found = find(survey, table);
            if !found.is_empty() && !self.past.was_dropped_since(self.input.id, survey.at)? {
                return Ok(found);
            }
        }
        Ok(Vec::new())
    }
}

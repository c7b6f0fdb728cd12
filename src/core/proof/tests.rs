use std::sync::Arc;

use super::claim::{Claim, Statement, Test};
use super::condition::stored_condition;
use super::judge::{ProofInput, judge_proofs};
use super::record::{EvidenceSource, Extent, Run, Source, TableEvidence, TableRecord, TableVersion};
use super::state::Proof;
use super::state::ProofState::{self, Partial, Proved, Refuted, Stale, Unchecked};
use crate::core::base::error::Result;
use crate::core::base::name::{ObjectId, TableId};
use crate::core::lineage::views::Views;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::table::{ParameterLists, Table, TableSource};
use crate::core::testing::*;

/// `db.t` as the snapshots of some days showed it, and the runs of its one claim.
struct Case {
    governed: Dataset,
    versions: Vec<(u32, Dataset)>,
    runs: Vec<Run>,
}

impl TableSource for Case {
    fn read(&self, _: &TableId, wanted: ObjectId, _: &ParameterLists) -> Result<Arc<Table>> {
        let (_, found) = self.versions.iter().find(|(day, _)| content(*day) == wanted).unwrap();
        Ok(Arc::new(found.clone().observed()))
    }
}

impl crate::core::lineage::recorded::TraceSource for Case {}

impl EvidenceSource for Case {
    fn evidence(&self, _: &TableId) -> Result<Option<Arc<TableEvidence>>> {
        Ok(Some(Arc::new(TableEvidence::from_iter([TableRecord {
            runs: self.runs.clone(),
            ..TableRecord::default()
        }]))))
    }

    fn versions(&self, _: &TableId) -> Result<Vec<TableVersion>> {
        let version = |day: u32| TableVersion {
            at: time(day),
            commit: None,
            content: Some(content(day)),
            hides_earlier: false,
        };
        Ok(self.versions.iter().map(|(day, _)| version(*day)).collect())
    }
}

fn plain() -> Dataset {
    dataset("a int, b int").classified("csv").with_setting("field.delim", ",")
}

impl Case {
    fn of(governed: Dataset) -> Self {
        Self { governed, versions: vec![(1, plain())], runs: Vec::new() }
    }

    fn required() -> Self {
        Self::of(plain().claiming("a", |it| it.required = Some(true)))
    }

    fn seen(mut self, day: u32, table: Dataset) -> Self {
        self.versions.push((day, table));
        self
    }

    fn run_with(mut self, day: u32, violations: u64, edit: impl FnOnce(&mut Run)) -> Self {
        let claim = &Claim::all_in(&self.governed)[0];
        self.runs.push(Run::new(claim, claim.tests()[0], Source::Query, time(day), violations));
        edit(self.runs.last_mut().unwrap());
        self
    }

    fn run(self, day: u32, violations: u64) -> Self {
        self.run_with(day, violations, |_| {})
    }

    fn slice(self, day: u32, violations: u64, condition: &str) -> Self {
        self.run_with(day, violations, |run| {
            run.extent = Extent::Where(stored_condition(condition, &run.claim_id, true))
        })
    }

    /// On the 10th, where evidence may be five days old.
    fn proof(&self) -> Proof {
        let (day, observed) = self.versions.last().unwrap();
        let mut model = model([self.governed.clone()]);
        model.policy.max_evidence_age = "5d".parse().unwrap();
        let input = ProofInput {
            id: &self.governed.id,
            governed: Some(&self.governed),
            observed: Some(&observed.clone().observed()),
            targets: &[],
            views: Views {
                model: &model,
                catalog: &whole_export(*day, "t"),
                tables: self,
                now: Default::default(),
                cache: &Default::default(),
            },
            source: self,
            now: time(TODAY),
        };
        judge_proofs(&input).unwrap().claims.remove(0)
    }

    #[track_caller]
    fn is(self, state: ProofState, words: &str) {
        let proof = self.proof();
        assert!(proof.state == state && proof.why.contains(words), "{proof:?}");
    }
}

#[test]
fn a_violation_stands_until_a_later_run_looks_at_the_same_rows() {
    let refuted = || Case::required().slice(2, 3, "dt = 1");
    refuted().is(Refuted, "3 violations where dt = ?");
    refuted().slice(9, 0, "dt = 2").is(Refuted, "");
    refuted().run(2, 0).is(Refuted, "");
    refuted().run_with(9, 0, |run| run.rows = Some(0)).is(Refuted, "");
    refuted().slice(9, 0, "DT=1").is(Partial, "");
    refuted().run(9, 0).is(Proved, "");
    Case::required().run(8, 1).slice(9, 0, "true").is(Refuted, "");
    Case::required().slice(8, 1, "dt = current_date").slice(9, 0, "dt = current_date").is(Refuted, "");
}

#[test]
fn only_a_current_run_over_all_rows_proves() {
    Case::required().is(Unchecked, "no evidence");
    Case::required().run(5, 0).is(Proved, "no violation");
    Case::required().run(4, 0).is(Stale, "max_evidence_age (5d)");
    Case::required().run(11, 0).is(Unchecked, "no evidence");
    Case::required().slice(8, 0, "dt < 1").slice(9, 0, "dt >= 1").is(Partial, "dt >= ?");
    Case::required().slice(2, 0, "dt < 1").is(Unchecked, "only in part");
    Case::required().run_with(9, 0, |run| run.rows = Some(0)).is(Unchecked, "no rows");
}

#[test]
fn a_key_takes_both_tests() {
    let unique = || Case::of(plain().with(|it| it.meaning.primary_key = names("a"))).run(9, 0);
    let not_null = |run: &mut Run| run.test = Test::PrimaryKeyNotNull;
    assert_eq!(Vec::from_iter(unique().proof().due.iter().map(|it| it.test)), [Test::PrimaryKeyNotNull]);
    unique().is(Unchecked, "primary_key_not_null has not run");
    unique().run_with(8, 0, not_null).is(Proved, "");
    unique().run_with(2, 0, not_null).is(Stale, "");
    unique().run_with(2, 1, not_null).is(Refuted, "a null in the key");
}

#[test]
fn a_change_to_how_the_field_is_read_makes_a_proof_stale_even_if_it_is_undone() {
    let columns = |list: &str| Dataset { elements: dataset(list).elements, ..plain() };
    let proved = || Case::required().run(6, 0);
    proved().seen(7, columns("a int, b string")).is(Proved, "");
    proved().seen(7, columns("a bigint, b int")).seen(8, plain()).is(Stale, "type of db.t.a changed");
    proved().seen(7, columns("b int, a int")).is(Stale, "read by position");
    proved().seen(7, plain().with_setting("field.delim", ";")).is(Stale, "read_settings");
    Case::required().seen(5, columns("a bigint")).run(6, 0).is(Proved, "");

    let moved = || plain().with(|it| it.location = Some("s3://new".into()));
    proved().seen(7, moved()).is(Proved, "");
    let mut pinned = proved().seen(7, moved());
    pinned.governed.location = Some("s3://old".into());
    pinned.is(Stale, "location");
}

#[test]
fn an_enum_projection_proves_until_it_lists_another_value() {
    let projected = |values: &str| {
        let settings =
            [("projection.enabled", "true"), ("projection.b.type", "enum"), ("projection.b.values", values)];
        let settings = settings.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        plain().partitioned_by("b").with(|it| it.read_settings = Some(settings))
    };
    let case =
        || Case::of(plain().claiming("b", |it| it.allowed_values = Some(vec!["1".into(), "2".into()])));
    case().seen(2, projected("01,2")).is(Proved, "enum projection");
    case().seen(2, projected("****")).is(Unchecked, "");
    case().seen(2, projected("1")).seen(3, projected("1,3")).is(Stale, "no longer declares");
}

#[test]
fn the_id_of_a_claim_is_fixed_and_ignores_only_spelling() {
    let id = |values: &[&str]| {
        let field = subject("db.t.a");
        Claim { statement: Statement::values(values, &field, Some(&plain())), subject: field }.id()
    };
    assert_eq!(id(&["2", "01"]), id(&["1", "2"]));
    assert_ne!(id(&["1"]), id(&["1", "2"]));
    // The first digits of the SHA-256 of `["db.t.a","allowed_values",["1","2"]]`.
    assert_eq!(id(&["1", "2"]), "eaccec251b3b77a6");
}

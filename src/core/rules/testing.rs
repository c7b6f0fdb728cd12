//! Runs one rule on a small case. Only this module builds the rules' input structs for tests.

use super::Check;
use super::finding::Finding;
use super::input::{DatabaseInput, ProposalInput, ReferenceInput, TableInput, TypeInput, WaiverInput};
use super::rule::Rule;
use crate::core::base::name::Name;
use crate::core::base::scope::Scope;
use crate::core::base::severity::Severity;
use crate::core::catalog::freshness::UnverifiedTables;
use crate::core::catalog::{Catalog, Presence};
use crate::core::coverage::Coverage;
use crate::core::lineage::meaning::TableMeaning;
use crate::core::model::policy::Policy;
use crate::core::model::policy_diff::PolicyChange;
use crate::core::model::waiver::Waiver;
use crate::core::model::weakening::{Loss, Weakening};
use crate::core::schema::dataset::Dataset;
use crate::core::schema::diff::{Side, diff};
use crate::core::schema::table::Table;

pub use crate::core::base::severity::Severity::{Error, Info, Warning};
pub use crate::core::testing::*;

/// Calls each of the rule's checks of one kind, and fails if it has none of that kind.
macro_rules! run {
    ($rule:expr, $kind:ident, |$check:ident| $call:expr) => {{
        let results =
            Vec::from_iter(super::checks().filter(|(rule, _)| *rule == $rule).filter_map(|(_, check)| {
                match check {
                    Check::$kind($check) => Some($call),
                    _ => None,
                }
            }));
        assert!(!results.is_empty(), "{} has no {} check", $rule.id, stringify!($kind));
        Findings(results.into_iter().flatten().collect())
    }};
}

/// What the catalog says of a table.
pub enum InCatalog {
    Present(Box<Table>),
    Absent,
    Unseen,
}

impl From<Table> for InCatalog {
    fn from(table: Table) -> Self {
        Self::Present(Box::new(table))
    }
}

impl From<Dataset> for InCatalog {
    fn from(dataset: Dataset) -> Self {
        dataset.observed().into()
    }
}

impl InCatalog {
    fn parts(&self) -> (Option<&Table>, Presence) {
        match self {
            Self::Present(table) => (Some(table), Presence::Present(content(TODAY))),
            Self::Absent => (None, Presence::Absent),
            Self::Unseen => (None, Presence::Unseen),
        }
    }
}

/// A waiver of `field-added` on `db.t.a`.
pub struct WaiverCase {
    pub until: Option<u32>,
    pub covers_a_finding: bool,
}

impl Rule {
    pub fn on_table(&self, governed: impl Into<Option<Dataset>>, observed: impl Into<InCatalog>) -> Findings {
        let (governed, observed) = (governed.into(), observed.into());
        let (governed, (observed, presence)) = (governed.as_ref(), observed.parts());
        let changes = match (governed, observed) {
            (Some(dataset), Some(table)) => diff(Side::Governed(dataset), Side::Observed(table)),
            _ => Vec::new(),
        };
        let id = &table_id("db.t");
        let meaning = &TableMeaning::written(id, governed, None, &Policy::default());
        let input = TableInput {
            id,
            governed,
            observed,
            presence,
            changes: &changes,
            view: None,
            built: None,
            meaning: Some(meaning),
            proofs: None,
            owner: governed.as_ref().and_then(|it| it.meaning.owner.as_ref()),
            today: date(TODAY),
        };
        run!(self, Table, |check| check(&input))
    }

    pub fn on_type(&self, dataset: Dataset) -> Findings {
        self.on_type_under(&Policy::default(), dataset)
    }

    pub fn on_type_under(&self, policy: &Policy, dataset: Dataset) -> Findings {
        run!(self, Type, |check| check(&TypeInput { dataset: &dataset, policy }))
    }

    /// Judges a reference to `target` from `db.source.fk`, which is observed as a `bigint`.
    pub fn on_reference(
        &self,
        target: &str,
        target_type: Dataset,
        observed: impl Into<InCatalog>,
    ) -> Findings {
        let observed = observed.into();
        let (target_table, target_presence) = observed.parts();
        let input = ReferenceInput {
            field: &subject("db.source.fk"),
            target: &subject(target),
            observed: Some(&dataset("fk bigint").named("db.source").observed()),
            target_type: Some(&target_type),
            target_table,
            target_presence,
            today: date(TODAY),
        };
        run!(self, Reference, |check| check(&input))
    }

    /// Judges `db` after `exports`, where `db.t` is governed and snapshots may be three days old.
    pub fn on_database(&self, exports: impl IntoIterator<Item = Catalog>) -> Findings {
        let (name, catalog, now) = (&Name::new("db"), absorbed(exports), time(TODAY));
        let mut model = model([dataset("a int")]);
        model.policy.max_snapshot_age = "3d".parse().unwrap();
        let unverified = &UnverifiedTables::of(name, &catalog, &model, &Scope::default(), now).unwrap();
        let input = DatabaseInput { name, database: catalog.databases.get(name), unverified, now };
        run!(self, Database, |check| check(&input))
    }

    pub fn on_coverage(&self, coverage: &Coverage, policy: &Policy) -> Findings {
        run!(self, Coverage, |check| check(coverage, policy))
    }

    pub fn on_waiver(&self, case: WaiverCase) -> Findings {
        let waiver = &Waiver {
            rule: "field-added",
            subject: "db.t.a".parse().unwrap(),
            observed: None,
            reason: "known".into(),
            until: case.until.map(date),
        };
        let input = WaiverInput {
            index: 0,
            waiver,
            is_unused: !case.covers_a_finding,
            is_outdated: false,
            today: date(TODAY),
        };
        run!(self, Waiver, |check| check(&input))
    }

    /// Judges a proposal that edits one type from `before` to `after`.
    pub fn on_proposal(&self, before: Dataset, after: Dataset) -> Findings {
        let changes = diff(Side::Governed(&before), Side::Governed(&after));
        let base = model([before]);
        let input = ProposalInput { changes: &changes, base: &base, policy: &base.policy, weakenings: &[] };
        run!(self, Proposal, |check| check(&input))
    }

    /// Judges a proposal in which `db.t.a` suffers `loss`, and which thereby hides the findings `hidden`.
    pub fn on_weakening(&self, loss: Loss, hidden: Findings) -> Findings {
        let (base, description) = (model([]), "it says less".to_owned());
        let weakenings = &[(Weakening { subject: subject("db.t.a"), loss, description }, hidden.0)];
        run!(self, Proposal, |check| check(&ProposalInput {
            changes: &[],
            base: &base,
            policy: &base.policy,
            weakenings
        }))
    }

    pub fn on_policy_change(&self, key: &'static str, is_added: bool, setting: &str) -> Findings {
        let change = PolicyChange { key, is_added, setting: setting.to_owned() };
        run!(self, PolicyChange, |check| [check(&change)])
    }
}

#[must_use = "assert something of the findings"]
pub struct Findings(Vec<Finding>);

impl Findings {
    fn lines(&self) -> Vec<String> {
        self.0.iter().map(|it| format!("{} {}: {}", it.severity.word(), it.subject, it.message)).collect()
    }

    #[track_caller]
    pub fn assert_none(self) {
        assert_eq!(self.lines(), [""; 0]);
    }

    /// Asserts that there is exactly one finding, whose message contains `words`, and returns it.
    #[track_caller]
    pub fn assert_one(mut self, severity: Severity, subject: &str, words: &str) -> Finding {
        let is_expected = matches!(&self.0[..], [only]
            if only.severity == severity && only.subject.to_string() == subject && only.message.contains(words));
        assert!(
            is_expected,
            "expected one {} on {subject} with {words:?}, found {:#?}",
            severity.word(),
            self.lines()
        );
        self.0.remove(0)
    }
}

impl Finding {
    #[track_caller]
    pub fn assert_values(&self, governed: Option<&str>, observed: Option<&str>) {
        let values = self.values();
        assert_eq!((values.governed.as_deref(), values.observed.as_deref()), (governed, observed));
    }

    #[track_caller]
    pub fn assert_hint(&self, words: &str) {
        let hint = self.context().hint.as_deref();
        assert!(
            hint.is_some_and(|hint| hint.contains(words)),
            "expected a hint with {words:?}, found {hint:?}"
        );
    }
}

//! Judges one table from its type, its state in the catalog and the other ends of its references.

use serde::{Deserialize, Serialize};

use super::breakage::{breakages, owners_in_doubt};
use super::inputs::{Inputs, LoadedTable, TablePair};
use super::policy::apply_policy;
use crate::core::base::name::Text;
use crate::core::base::owner::Owner;
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::base::time::{Date, Time};
use crate::core::catalog::Presence;
use crate::core::coverage::Coverage;
use crate::core::lineage::state::ViewState;
use crate::core::model::policy::Policy;
use crate::core::proof::state::ProofCounts;
use crate::core::rules::finding::Finding;
use crate::core::rules::job_broken;
use crate::core::rules::{
    Check, Property, ReferenceInput, Rule, RuleFamily, TableInput, TypeInput, checks, reference_broken,
    view_broken,
};
use crate::core::schema::dataset::{Announcement, Dataset};
use crate::core::schema::diff::Change;

/// A rule and a subject: what stays the same for as long as one drift lasts.
pub type DriftKey = (&'static Rule, Subject);

/// The findings of a table that have episodes, whatever the policy and the waivers make of them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct DriftState {
    pub standing: Vec<DriftKey>,
    /// Absences that the team announced, each with its `planned` date if it has one.
    pub announced: Vec<(DriftKey, Option<Date>)>,
    pub is_governed: bool,
    /// The type has elements, and the table's schema is unknown.
    pub is_unreadable: bool,
    pub crawler: Option<Text>,
}

impl DriftState {
    fn new(input: &TableInput<'_>, findings: &[Finding]) -> Self {
        let mut state = Self {
            is_governed: input.governed.is_some(),
            is_unreadable: input.why_unreadable().is_some(),
            ..Self::default()
        };
        for finding in findings.iter().filter(|finding| finding.rule.is(Property::Dated)) {
            let key = (finding.rule, finding.subject.clone());
            match input.announcement(&finding.subject).filter(|_| finding.announced) {
                Some(Announcement::Planned(date)) => state.announced.push((key, Some(date))),
                Some(Announcement::Deprecated(_)) => state.announced.push((key, None)),
                None => state.standing.push(key),
            }
        }
        if !state.standing.is_empty() {
            state.crawler = input.observed.and_then(|table| table.facts.crawler.clone());
        }
        state
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TableResult {
    /// The policy is applied to them; waivers are not.
    pub findings: Vec<Finding>,
    pub drift: DriftState,
    pub coverage: Coverage,
    pub unchecked: usize,
    pub proofs: ProofCounts,
    /// From when this result may be another, although no table and no type has changed.
    pub next_change: Option<Time>,
    /// The table's own, or its default.
    pub owner: Option<Owner>,
    /// It is not excluded, and its type's elements cannot be compared.
    pub is_unreadable: bool,
    /// It is governed, and no import has seen it.
    pub is_unseen: bool,
    /// The crawler that last wrote it, if it is governed and not excluded.
    pub crawler: Option<Text>,
}

/// Which rules to run.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum RuleSet {
    Audit,
    /// Those that need no catalog.
    Check,
    /// Both.
    Review,
}

fn drift_findings(input: &TableInput<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (rule, check) in checks() {
        if let (RuleFamily::Drift, Check::Table(check)) = (rule.family, check) {
            findings.extend(check(input));
        }
    }
    findings
}

fn run_rules(rules: RuleSet, table: &LoadedTable, input: &TableInput<'_>, policy: &Policy) -> Vec<Finding> {
    let references: Vec<_> = input.governed.into_iter().flat_map(Dataset::references).collect();
    let mut findings = Vec::new();
    for (rule, check) in checks() {
        match (check, input.governed) {
            _ if rule.family == RuleFamily::Model && rules == RuleSet::Audit => {}
            (Check::Table(check), _) if rules != RuleSet::Check => findings.extend(check(input)),
            (Check::Type(check), Some(dataset)) => findings.extend(check(&TypeInput { dataset, policy })),
            (Check::Reference(check), _) => {
                for (field, target) in &references {
                    let other = table.target(target);
                    findings.extend(check(&ReferenceInput {
                        field,
                        target,
                        observed: input.observed,
                        target_type: other.and_then(TablePair::dataset),
                        target_table: other.and_then(|other| other.observed.as_deref()),
                        target_presence: other.map_or(Presence::Unseen, |other| other.presence),
                        today: input.today,
                    }));
                }
            }
            _ => {}
        }
    }
    findings
}

pub fn judge_loaded(inputs: &Inputs<'_>, table: &LoadedTable, rules: RuleSet) -> TableResult {
    let (policy, scope, own) = (inputs.model.policy(), inputs.scope, &table.own);
    let (governed, changes) = (own.dataset(), own.drift());
    let owner = policy.owner_of(governed, &Subject::of_table(&own.id));
    let input = TableInput {
        view: table.view.as_ref(),
        built: table.built.as_ref(),
        meaning: Some(&table.meaning),
        proofs: Some(&table.proofs),
        owner,
        ..own.rule_input(&changes, inputs.today())
    };
    let mut found = run_rules(rules, table, &input, policy);
    if !scope.covers_table(&own.id) {
        let of_view = table.view.iter().flat_map(|state| &state.fault_subjects);
        let mut causes = of_view.chain(table.built.iter().flat_map(|state| &state.fault_subjects));
        let is_broken_by_selection = causes.any(|cause| scope.concerns(cause));
        found.retain(|finding| {
            is_selected(finding, governed, scope)
                || (is_broken_by_selection && [&view_broken::RULE, &job_broken::RULE].contains(&finding.rule))
        });
    }
    let (mut drift, is_unseen) =
        (DriftState::new(&input, &found), governed.is_some() && own.presence == Presence::Unseen);
    // A reference to something that is `planned` breaks when that date passes.
    for (field, target) in governed.into_iter().flat_map(Dataset::references) {
        let Some(other) =
            table.target(target).filter(|it| !it.observed.as_ref().is_some_and(|it| it.dataset.has(target)))
        else {
            continue;
        };
        if let Some(date) = other.dataset().and_then(|it| it.planned_until(target, input.today)) {
            drift.announced.insert(0, ((&reference_broken::RULE, field), Some(date)));
        }
    }
    let next_change = [table.proofs.next_change, table.next_job_change].into_iter().flatten().min();
    // Drift is followed in an excluded table too, so that lifting the exclusion does not move its date.
    if inputs.model.excludes(&own.id) {
        return TableResult { drift, is_unseen, next_change, ..TableResult::default() };
    }
    let complete = |mut finding: Finding| {
        finding.set_owner(governed, policy);
        let breaks = breakages(&finding, table, inputs.model);
        if !breaks.is_empty() {
            finding.context_mut().breaks = breaks;
        }
        let in_doubt = owners_in_doubt(&finding, table, inputs.model);
        if !in_doubt.is_empty() {
            finding.context_mut().in_doubt = in_doubt;
        }
        finding
    };
    let mut findings: Vec<_> =
        found.into_iter().filter_map(|finding| apply_policy(finding, policy)).map(complete).collect();
    findings.shrink_to_fit();
    let selected_proofs = || table.proofs.claims.iter().filter(|proof| scope.covers(&proof.claim.subject));
    TableResult {
        findings,
        coverage: input
            .observed
            .map(|observed| Coverage::of_table(observed, governed, scope, &table.meaning))
            .unwrap_or_default(),
        unchecked: selected_proofs().filter(|proof| proof.is_open()).count(),
        proofs: ProofCounts::of(selected_proofs()),
        next_change: if table.view.as_ref().is_some_and(|it| it.awaits_import) {
            Some(inputs.now)
        } else {
            next_change
        },
        owner: owner.cloned(),
        is_unreadable: drift.is_unreadable && scope.reaches_table(&own.id),
        is_unseen,
        crawler: input
            .observed
            .filter(|_| governed.is_some() && scope.reaches_table(&own.id))
            .and_then(|it| it.facts.crawler.clone()),
        drift,
    }
}

fn is_selected(finding: &Finding, governed: Option<&Dataset>, scope: &Scope) -> bool {
    let holds_a_selected_field = |dataset: &Dataset| {
        dataset.subjects_within(&finding.subject).iter().any(|subject| scope.covers(subject))
    };
    scope.covers(&finding.subject) || (finding.affects_inside && governed.is_some_and(holds_a_selected_field))
}

/// What the team's policy makes of each finding about this one change, waived or not. `None` is a rule that is off.
pub fn findings_of(
    pair: &TablePair,
    view: Option<&ViewState>,
    change: &Change,
    policy: &Policy,
    today: Date,
) -> Vec<Option<Finding>> {
    let found = drift_findings(&TableInput { view, ..pair.rule_input(std::slice::from_ref(change), today) });
    found.into_iter().map(|finding| apply_policy(finding, policy)).collect()
}

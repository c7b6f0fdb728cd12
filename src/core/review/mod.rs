//! What a reviewer must know about a proposal beyond its list of changes.

pub mod personal_data;
mod sensitivities;
pub mod weakenings;

use std::collections::{BTreeMap, BTreeSet};

use super::audit::policy::apply_policy;
use super::base::name::{ObjectId, Text};
use super::base::subject::Subject;
use super::catalog::version::CatalogVersion;
use super::model::index::Reference;
use super::model::policy::Policy;
use super::model::policy_diff::PolicyChange;
use super::model::{Model, ModelVersion};
use super::rules::finding::Finding;
use super::rules::{Check, ProposalInput, checks, claim_weakened, untouched_meaning};
use super::schema::diff::Change;
use crate::core::audit::breakage::affected_views;
use crate::core::base::error::Result;
use crate::core::lineage::readers::{Upheaval, ViewIndex};
use crate::core::rules::finding::AffectedView;

pub struct Review {
    /// The merge base.
    pub base: ObjectId,
    pub proposal: ModelVersion,
    /// Nothing before the first snapshot, when only the model's own rules can be judged.
    pub catalog: Option<CatalogVersion>,
    /// The base's, by which everything here was judged.
    pub policy: Policy,
    /// Breaking ones first.
    pub changes: Vec<Change>,
    pub policy_changes: Vec<PolicyChange>,
    pub resolved: Vec<Finding>,
    pub introduced: Vec<Finding>,
    /// Each view that a change would break, with the subject of that change.
    pub affected_views: Vec<(Subject, AffectedView)>,
    /// Each owner who should approve, and what of theirs is concerned.
    pub owners: BTreeMap<Text, BTreeSet<String>>,
    /// The findings of the review rules, less those that the team made errors, which are `introduced`.
    pub notices: Vec<Finding>,
    /// From the top of the repository to the root: empty, or ending in a slash.
    pub folder: String,
}

impl Review {
    pub fn breaking_changes(&self) -> usize {
        self.changes.iter().filter(|change| change.is_breaking()).count()
    }

    /// The weakened claims that are warnings. Those that are errors are among `introduced`.
    pub fn weakened(&self) -> impl Iterator<Item = &Finding> {
        self.notices.iter().filter(|finding| *finding.rule == claim_weakened::RULE)
    }

    /// The fields that were retyped while their meaning stayed as it was.
    pub fn untouched_meaning(&self) -> Vec<&Subject> {
        let found = self.findings().filter(|finding| *finding.rule == untouched_meaning::RULE);
        found.map(|finding| &finding.subject).collect()
    }

    /// Changes of policy come first, since GitHub shows only a step's first ten warnings.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        let (policy, others) =
            self.notices.split_at(self.notices.partition_point(|it| it.lake_subject().is_none()));
        policy.iter().chain(&self.introduced).chain(others)
    }
}

/// Owners on both sides count, so a change of owner needs the old one's word too.
pub fn approvers(changes: &[Change], sides: [&Model; 2]) -> BTreeMap<Text, BTreeSet<String>> {
    let mut owners: BTreeMap<Text, BTreeSet<String>> = BTreeMap::new();
    for (change, model) in itertools::iproduct!(changes, sides) {
        let subject = &change.subject;
        let mut ask = |about: &Subject, why: String| {
            if let Some(owner) = model.owner_of(about) {
                owners.entry(owner.clone()).or_default().insert(why);
            }
        };
        ask(subject, subject.to_string());
        // A table's own keys, such as its definition, are no concern of those who join to its columns.
        let reaches_inside = subject.column().is_some() || change.attribute().is_none();
        let Some(dataset) = model.dataset_at(subject).filter(|_| reaches_inside) else { continue };
        for (holder, _) in
            dataset.meanings().filter(|(holder, _)| change.attribute().is_none() && holder.is_within(subject))
        {
            ask(&holder, subject.to_string());
        }
        for (field, target) in dataset.references().filter(|(field, _)| field.is_within(subject)) {
            ask(target, format!("{target} (the target of {field})"));
        }
        for Reference { from, target } in model.index.references_into(subject) {
            ask(&from.subject, format!("{} (refers to {target})", from.subject));
        }
    }
    owners
}

/// The views that read what `changes` remove, rename or retype. Their owners join the `approvers`.
pub fn views_affected_by(
    changes: &[Change],
    index: &ViewIndex<'_>,
    approvers: &mut BTreeMap<Text, BTreeSet<String>>,
) -> Result<Vec<(Subject, AffectedView)>> {
    let mut found = Vec::new();
    for change in changes.iter().filter(|change| change.subject.column().is_some() || change.is_breaking()) {
        let Some(upheaval) = Upheaval::of(change) else { continue };
        for view in affected_views(index, &change.subject, &upheaval)? {
            if let Some(owner) = &view.owner {
                approvers
                    .entry(owner.clone())
                    .or_default()
                    .insert(format!("{} (a view on {})", view.id, change.subject));
            }
            found.push((change.subject.clone(), view));
        }
    }
    Ok(found)
}

/// The findings of the rules that read a proposal, those about its policy first.
pub fn judge_proposal(input: &ProposalInput<'_>, policy_changes: &[PolicyChange]) -> Vec<Finding> {
    let mut found = Vec::new();
    for (_, check) in checks() {
        match check {
            Check::PolicyChange(check) => found.extend(policy_changes.iter().map(check)),
            Check::Proposal(check) => found.extend(check(input)),
            _ => {}
        }
    }
    found.sort_by_key(|finding| finding.lake_subject().is_some());
    found.into_iter().filter_map(|finding| apply_policy(finding, input.policy)).collect()
}

//! What a review found.

use std::collections::{BTreeMap, BTreeSet};

use crate::core::base::name::ObjectId;
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::catalog::version::CatalogVersion;
use crate::core::model::ModelVersion;
use crate::core::model::policy::Policy;
use crate::core::model::policy_diff::PolicyChange;
use crate::core::rules::finding::{AffectedView, Finding};
use crate::core::rules::{claim_weakened, untouched_meaning};
use crate::core::schema::diff::Change;

#[derive(Default)]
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
    pub owners: BTreeMap<Owner, BTreeSet<String>>,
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

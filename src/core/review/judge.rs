//! Judges a proposal against its merge base, by the base's policy.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::personal_data::mark_personal_data;
use super::result::Review;
use super::weakenings::{ProposalSides, add_hidden_by_exclusion, attribute_hidden};
use crate::core::audit::breakage::affected_views;
use crate::core::audit::compare::{Comparison, compare};
use crate::core::audit::inputs::Inputs;
use crate::core::audit::policy::apply_policy;
use crate::core::base::error::Result;
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::owner::Owner;
use crate::core::base::progress::Progress;
use crate::core::base::scope::Scope;
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::catalog::Catalog;
use crate::core::lineage::readers::{Upheaval, ViewIndex};
use crate::core::model::index::{Reference, TypeIndex};
use crate::core::model::policy::Policy;
use crate::core::model::policy_diff::{PolicyChange, diff_policy};
use crate::core::model::waiver::Waivers;
use crate::core::model::weakening::Loss;
use crate::core::model::{Model, ModelSource, Type};
use crate::core::proof::record::EvidenceSource;
use crate::core::rules::finding::{AffectedView, Finding, Reader};
use crate::core::rules::{Check, ProposalInput, checks};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::diff::Change;

/// Each pair is the merge base, and then the proposal.
pub struct Proposal<'a> {
    pub sides: [&'a dyn ModelSource; 2],
    /// The same models, holding the changed types and their neighbours.
    pub held: [&'a Model; 2],
    /// The types whose files differ.
    pub ids: &'a [TableId],
    /// These two are from the tip of the base, since a proposal must not pick its own rules.
    pub policy: &'a Policy,
    pub waivers: &'a Waivers,
    pub catalog: &'a Catalog,
    pub tables: &'a dyn EvidenceSource,
    pub now: Time,
}

impl Proposal<'_> {
    /// The caller fills in which commits the review is of, and the places of its findings.
    pub fn judge(&self, mut changes: Vec<Change>, progress: &dyn Progress) -> Result<Review> {
        let Self { sides, held: [base, proposed], policy, catalog, tables, now, .. } = *self;
        let everything = Scope::default();
        let as_written = sides.map(|model| Inputs::new(model, catalog, tables, &everything, now));
        let views = as_written.each_ref().map(Inputs::views);
        let mut owners = approvers(&changes, self.held);
        mark_personal_data(&mut changes, views, &mut owners)?;
        let proposal = ProposalSides { views, base, proposed, policy, catalog, tables };
        let weakenings = proposal.weakenings(&changes)?;
        let excluded = Vec::from_iter(proposal.newly_excluded().cloned());

        // The format says how a side's own types are to be read, so each side keeps its own.
        let policies = sides.map(|model| Policy { format: model.policy().format, ..policy.clone() });
        let models = [0, 1].map(|side| UnderRules {
            model: sides[side],
            policy: &policies[side],
            waivers: self.waivers,
        });
        let [before, after] =
            models.each_ref().map(|model| Inputs::new(model, catalog, tables, &everything, now));
        let index = ViewIndex::new(before.views())?;
        for weakening in weakenings
            .iter()
            .filter(|it| matches!(it.loss, Loss::Defaults | Loss::Claim(Attribute::Sensitivity)))
        {
            if let Some(owner) = before.views().owner_of(&weakening.subject)? {
                owners.entry(owner).or_default().insert(weakening.subject.to_string());
            }
        }
        let affected_views = views_affected_by(&changes, &index, &mut owners)?;
        let referrers =
            itertools::iproduct!(sides, self.ids).flat_map(|(model, id)| model.index().referrers(id));
        let mut concerned: BTreeSet<_> = referrers.chain(self.ids).chain(&excluded).cloned().collect();
        // A view's findings depend on the types below it.
        let readers = index.readers_of_scope(&Scope::Tables(self.ids.iter().cloned().collect()))?;
        concerned
            .extend(index.with_views_above(readers, BTreeSet::new())?.iter().map(|it| it.view.id.clone()));
        let (ids, scope) = (Vec::from_iter(concerned.iter().cloned()), Scope::Tables(concerned));
        let mut comparison =
            compare([&before.with_scope(&scope), &after.with_scope(&scope)], &ids, false, progress)?;
        // A minimum is about the whole catalog, so moving the coverage needs all of it.
        // So does another format, which changes how every type is read.
        if policies[0].format != policies[1].format
            || (comparison.moves_coverage && !policy.min_coverage.is_empty())
        {
            let ids = Vec::from_iter(itertools::merge(before.table_ids(), after.table_ids()).dedup());
            comparison = compare([&before, &after], &ids, true, progress)?;
        }
        let Comparison { mut resolved, mut introduced, .. } = comparison;
        let mut weakenings = attribute_hidden(weakenings, &mut resolved);
        // Both sides were judged by the base's policy, so what a new exclusion hides is still on both.
        add_hidden_by_exclusion(&after, &excluded, &mut weakenings)?;
        let policy_changes = diff_policy(base, proposed);
        let input = ProposalInput { changes: &changes, base, policy, weakenings: &weakenings };
        let (errors, notices): (Vec<_>, Vec<_>) = judge_proposal(&input, &policy_changes)
            .into_iter()
            .partition(|it| it.severity == Severity::Error);
        introduced.splice(..0, errors);
        let policy = policy.clone();
        Ok(Review {
            policy,
            changes,
            policy_changes,
            resolved,
            introduced,
            affected_views,
            owners,
            notices,
            ..Review::default()
        })
    }
}

/// A model that is judged by another one's policy and waivers.
struct UnderRules<'a> {
    model: &'a dyn ModelSource,
    policy: &'a Policy,
    waivers: &'a Waivers,
}

impl ModelSource for UnderRules<'_> {
    fn policy(&self) -> &Policy {
        self.policy
    }

    fn waivers(&self) -> &Waivers {
        self.waivers
    }

    fn index(&self) -> &TypeIndex {
        self.model.index()
    }

    fn read(&self, id: &TableId) -> Result<Option<Arc<Type>>> {
        self.model.read(id)
    }

    fn content_of(&self, id: &TableId) -> Option<ObjectId> {
        self.model.content_of(id)
    }
}

/// Owners on both sides count, so a change of owner needs the old one's word too.
fn approvers(changes: &[Change], sides: [&Model; 2]) -> BTreeMap<Owner, BTreeSet<String>> {
    let mut owners: BTreeMap<Owner, BTreeSet<String>> = BTreeMap::new();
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
fn views_affected_by(
    changes: &[Change],
    index: &ViewIndex<'_>,
    approvers: &mut BTreeMap<Owner, BTreeSet<String>>,
) -> Result<Vec<(Subject, AffectedView)>> {
    let mut found = Vec::new();
    for change in changes.iter().filter(|change| change.subject.column().is_some() || change.is_breaking()) {
        let Some(upheaval) = Upheaval::of(change) else { continue };
        for view in affected_views(index, &change.subject, &upheaval)? {
            if let Some(owner) = &view.owner {
                approvers.entry(owner.clone()).or_default().insert(format!(
                    "{} ({})",
                    view.reader,
                    match view.reader {
                        Reader::View(_) => format!("a view on {}", change.subject),
                        _ => format!("it depends on {}", change.subject),
                    }
                ));
            }
            found.push((change.subject.clone(), view));
        }
    }
    Ok(found)
}

/// The findings of the rules that read a proposal, those about its policy first.
fn judge_proposal(input: &ProposalInput<'_>, policy_changes: &[PolicyChange]) -> Vec<Finding> {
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

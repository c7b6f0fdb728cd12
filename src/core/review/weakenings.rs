//! Finds what a proposal weakens, and the findings that it thereby hides.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::core::audit::inputs::Inputs;
use crate::core::audit::policy::apply_waivers;
use crate::core::audit::table::RuleSet;
use crate::core::audit::verdicts::judge_each;
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::base::progress::Unwatched;
use crate::core::base::subject::{Step, Subject};
use crate::core::catalog::{Catalog, Presence};
use crate::core::lineage::views::Views;
use crate::core::model::Model;
use crate::core::model::policy::Policy;
use crate::core::model::weakening::{Loss, Weakening};
use crate::core::rules::finding::{Anchor, Finding};
use crate::core::rules::{Property, dataset_removed, field_removed, format_drift, reference_broken};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::diff::{Change, Difference};
use crate::core::schema::table::{Table, TableSource};

/// A proposal's two models, and the newest catalog.
pub struct ProposalSides<'a> {
    pub base: &'a Model,
    pub proposed: &'a Model,
    /// The base's, by which sensitivities are ranked.
    pub policy: &'a Policy,
    pub catalog: &'a Catalog,
    pub tables: &'a dyn TableSource,
    /// Of the base and of the proposal, each with its own `defaults`.
    pub views: [Views<'a>; 2],
}

/// Finds a subject of the base under its name in the proposal.
struct Renames<'c>(HashMap<&'c [Step], &'c Subject>);

impl<'c> Renames<'c> {
    fn of(changes: &'c [Change]) -> Self {
        let renames = changes.iter().filter_map(|change| match &change.what {
            Difference::Renamed { to } => Some((change.subject.steps(), to)),
            _ => None,
        });
        Self(renames.collect())
    }

    fn apply(&self, subject: &Subject) -> Subject {
        let steps = subject.steps();
        let moved = (1..=steps.len())
            .rev()
            .find_map(|end| Some([self.0.get(&steps[..end])?.steps(), &steps[end..]].concat()));
        moved.map_or_else(|| subject.clone(), Subject::from_steps)
    }
}

impl ProposalSides<'_> {
    pub fn weakenings(&self, changes: &[Change]) -> Result<Vec<Weakening>> {
        let (renames, mut found) = (Renames::of(changes), Vec::new());
        for (id, changes) in changes.iter().into_group_map_by(|change| change.subject.table()) {
            if let Some(id) = &id {
                found.extend(self.lowered_sensitivities(id, &|subject| renames.apply(subject))?);
            }
            let Some((id, before)) = id.as_ref().and_then(|id| Some((id, self.base.dataset(id)?))) else {
                continue;
            };
            let presence = self.catalog.presence(id);
            let observed = presence.read(id, self.tables, &self.policy.parameters)?;
            let after = self.proposed.dataset_at(&renames.apply(&before.subject()));
            let table = TableSides {
                before,
                after,
                observed: observed.as_deref(),
                presence,
                renames: &renames,
                sides: self,
            };
            if table.drops_elements() {
                let description = "`elements` is removed, so its columns are no longer checked".to_owned();
                found.push(Weakening {
                    subject: before.subject(),
                    loss: Loss::KeyCheck(Attribute::Elements),
                    description,
                });
            }
            found.extend(changes.into_iter().filter_map(|change| table.weakening(change)));
        }
        found.extend(self.newly_excluded().map(|id| Weakening {
            subject: Subject::of_table(id),
            loss: Loss::AllChecks,
            description: "`exclude` now covers this governed table, so it is no longer checked".to_owned(),
        }));
        found.extend(self.lowered_defaults()?);
        found.sort_by(|a, b| a.subject.cmp(&b.subject));
        Ok(found)
    }

    /// The tables that keep their type and stay in the catalog, and that the proposal excludes.
    pub fn newly_excluded(&self) -> impl Iterator<Item = &TableId> {
        let (old, new) = (&self.base.policy, &self.proposed.policy);
        let ids = (old.exclude != new.exclude).then(|| self.base.index.ids()).into_iter().flatten();
        ids.filter(|id| {
            new.excludes(id)
                && !old.excludes(id)
                && self.proposed.index.has(id)
                && self.catalog.content(id).is_some()
        })
    }
}

/// One table before and after a proposal.
struct TableSides<'a> {
    before: &'a Dataset,
    /// `None` if its type is deleted.
    after: Option<&'a Dataset>,
    observed: Option<&'a Table>,
    presence: Presence,
    renames: &'a Renames<'a>,
    sides: &'a ProposalSides<'a>,
}

impl TableSides<'_> {
    fn drops_elements(&self) -> bool {
        let is_dropped = self.after.is_some_and(|after| after.elements.is_none());
        is_dropped && !self.before.elements().is_empty() && self.presence != Presence::Absent
    }

    /// A table whose data a crawler found gone counts as gone.
    fn exists(&self, subject: &Subject) -> bool {
        self.observed.is_some_and(|table| !table.facts.deprecated_by_crawler && table.dataset.has(subject))
    }

    fn weakening(&self, change: &Change) -> Option<Weakening> {
        let subject = &change.subject;
        let (loss, description) = match &change.what {
            Difference::Removed { .. } if self.exists(subject) && !self.drops_elements() => (
                Loss::AllChecks,
                "it is removed from the model and is still in the catalog, so it is no longer checked"
                    .to_owned(),
            ),
            Difference::Renamed { to } if self.exists(subject) && !self.is_in_catalog(to) => (
                Loss::RenamedAhead,
                format!("it is renamed to {to}, which the catalog does not have, so it is no longer checked"),
            ),
            Difference::Set { attribute, after: AttributeValue::LeftOut, .. }
                if self.stops_check(subject, *attribute) =>
            {
                (Loss::KeyCheck(*attribute), format!("`{attribute}` is removed, so it is no longer checked"))
            }
            Difference::Set { attribute: Attribute::Planned, before, after } => {
                self.later_plan(subject, before, after)?
            }
            Difference::Set { attribute: Attribute::Deprecated, before: AttributeValue::LeftOut, .. } => {
                (Loss::Deprecated, "it is now deprecated, so its absence is only a note".to_owned())
            }
            Difference::Set { attribute, before, after } if self.loosens(*attribute, before, after) => {
                (Loss::Claim(*attribute), change.describe(&self.sides.policy.sensitivities))
            }
            _ => return None,
        };
        Some(Weakening { subject: subject.clone(), loss, description })
    }

    /// A date beside `deprecated` hides nothing more.
    fn later_plan(
        &self,
        subject: &Subject,
        before: &AttributeValue,
        after: &AttributeValue,
    ) -> Option<(Loss, String)> {
        let meaning = self.after?.meaning_at(&self.renames.apply(subject));
        if meaning.is_some_and(|it| it.deprecated.is_some()) {
            return None;
        }
        // Dates are written year first, so they sort as text.
        match (before.as_text(), after.as_text()?) {
            (None, new) => {
                Some((Loss::Planned, format!("it is now planned for {new}, so its absence is only a note")))
            }
            (Some(old), new) => {
                (old < new).then(|| (Loss::Postponed, format!("`planned` is postponed from {old} to {new}")))
            }
        }
    }

    fn is_in_catalog(&self, subject: &Subject) -> bool {
        match subject.table() {
            Some(id) if id != self.before.id => self.sides.catalog.content(&id).is_some(),
            _ => self.exists(subject),
        }
    }

    /// Removing a key is also how a type accepts that the catalog has no such value any more.
    fn stops_check(&self, subject: &Subject, attribute: Attribute) -> bool {
        let has_value =
            |table: &Table| table.dataset.values_at(subject).iter().any(|(key, _)| *key == attribute);
        attribute.is_carried()
            && attribute != Attribute::Description
            && self.observed.map_or(self.presence == Presence::Unseen, has_value)
    }

    fn loosens(&self, attribute: Attribute, before: &AttributeValue, after: &AttributeValue) -> bool {
        match attribute {
            Attribute::Required => *before == AttributeValue::Flag(true),
            Attribute::References => {
                let [old, new] = [before, after].map(|target| target.as_text()?.parse::<Subject>().ok());
                old.is_some_and(|old| Some(self.renames.apply(&old)) != new)
            }
            Attribute::AllowedValues => before.as_list().is_some_and(|old| {
                let old: HashSet<_> = old.iter().collect();
                after.as_list().is_none_or(|new| new.iter().any(|value| !old.contains(value)))
            }),
            // Fewer columns make a stronger key: whatever holds them is unique too.
            Attribute::PrimaryKey => {
                let renamed =
                    |name| self.renames.apply(&self.before.field_subject(name, &[])).column().cloned();
                let old: Vec<_> = self.before.meaning.primary_key.iter().filter_map(renamed).collect();
                let new = self.after.map_or(&[][..], |after| &after.meaning.primary_key);
                !old.is_empty() && (new.is_empty() || new.iter().any(|name| !old.contains(name)))
            }
            _ => false,
        }
    }
}

/// Takes the findings that a weakening only hides out of `resolved`, and pairs them with that weakening.
/// `weakenings` are in the order of their subjects.
pub fn attribute_hidden(
    weakenings: Vec<Weakening>,
    resolved: &mut Vec<Finding>,
) -> Vec<(Weakening, Vec<Finding>)> {
    let mut paired: Vec<_> = weakenings.into_iter().map(|weakening| (weakening, Vec::new())).collect();
    let mut edited = Vec::new();
    for finding in std::mem::take(resolved) {
        let steps = finding.subject.steps();
        // A reference is no longer broken once its target is planned.
        let target = finding.values().governed.filter(|_| *finding.rule == reference_broken::RULE);
        let target = target.and_then(|text| text.parse::<Subject>().ok());
        let paths = [Some(steps), target.as_ref().map(Subject::steps)].into_iter().flatten();
        let hiding = paths
            .flat_map(|steps| (1..=steps.len()).map(|end| &steps[..end]))
            .flat_map(|outer| {
                paired.partition_point(|(it, _)| it.subject.steps() < outer)
                    ..paired.partition_point(|(it, _)| it.subject.steps() <= outer)
            })
            .find(|place| hides(&paired[*place].0, &finding));
        match hiding {
            Some(place) => paired[place].1.push(finding),
            None => match finding.refuted_claim() {
                // No edit of the model mends the data.
                Some(claim) => {
                    let description =
                        format!("`{claim}` is written differently, so its evidence no longer applies");
                    edited.push((
                        Weakening { subject: finding.subject.clone(), loss: Loss::Claim(claim), description },
                        vec![finding],
                    ));
                }
                None => resolved.push(finding),
            },
        }
    }
    paired.extend(edited);
    paired.sort_by(|(a, _), (b, _)| a.subject.cmp(&b.subject));
    paired
}

/// `finding`, or the target of its reference, lies within the subject of the loss.
fn hides(weakening: &Weakening, finding: &Finding) -> bool {
    let is_format =
        |key| matches!(key, Attribute::TableFormat | Attribute::Classification | Attribute::Serde);
    let is_about_columns =
        finding.subject.column().is_some() || finding.anchor == Anchor::Key(Attribute::Elements);
    let is_about_reference = finding.rule.is(Property::AboutReference);
    match weakening.loss {
        Loss::Planned | Loss::Postponed if *finding.rule == reference_broken::RULE => true,
        _ if !finding.subject.is_within(&weakening.subject) => false,
        Loss::Claim(Attribute::References) if is_about_reference => finding.subject == weakening.subject,
        Loss::Claim(claim) => finding.subject == weakening.subject && finding.refuted_claim() == Some(claim),
        Loss::Defaults => false,
        Loss::AllChecks => true,
        // A table's date says nothing of its columns.
        Loss::Planned | Loss::Postponed | Loss::Deprecated => match weakening.subject.column() {
            Some(_) => *finding.rule == field_removed::RULE,
            None => *finding.rule == dataset_removed::RULE,
        },
        _ if !finding.rule.is(Property::ComparesWithType) => false,
        Loss::RenamedAhead | Loss::KeyCheck(Attribute::HiveType) => true,
        Loss::KeyCheck(Attribute::Elements) => is_about_columns,
        Loss::KeyCheck(key) => {
            finding.anchor == Anchor::Key(key) || (is_format(key) && *finding.rule == format_drift::RULE)
        }
    }
}

/// Gives the weakening of each newly `excluded` table the drift that stands in it.
pub fn add_hidden_by_exclusion(
    inputs: &Inputs<'_>,
    excluded: &[TableId],
    weakenings: &mut [(Weakening, Vec<Finding>)],
) -> Result<()> {
    judge_each(inputs, excluded, RuleSet::Audit, &Unwatched, |id, result| {
        let subject = Subject::of_table(id);
        let first = weakenings.partition_point(|(it, _)| it.subject < subject);
        let Some((_, hidden)) = weakenings[first..].iter_mut().find(|(it, _)| it.loss == Loss::AllChecks)
        else {
            return;
        };
        hidden.extend(result.findings);
        for finding in hidden {
            apply_waivers(finding, inputs.model.waivers(), inputs.today());
        }
    })
}

//! Finds the sensitivities that a proposal lowers. It goes by the one that applies, so that moving a label from
//! a field to its struct lowers nothing, and a label below what a field inherits does.

use std::collections::BTreeSet;

use super::weakenings::ProposalSides;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::model::weakening::{Loss, Weakening};
use crate::core::review::{Subject, Text};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Dataset;

impl ProposalSides<'_> {
    /// Returns `None` unless `new` is lower than `old`.
    fn lowering(&self, old: Option<&Text>, new: Option<&Text>) -> Option<String> {
        let (rank, old) = (|level: &Text| self.policy.sensitivity_rank(level), old?);
        match new {
            Some(new) => {
                (rank(new)? < rank(old)?).then(|| format!("sensitivity lowered from {old} to {new}"))
            }
            None => (rank(old)? > 0).then(|| format!("sensitivity removed, was {old}")),
        }
    }

    /// `renamed` gives the proposal's name for a subject of the base.
    pub(super) fn lowered_sensitivities(
        &self,
        id: &TableId,
        renamed: &dyn Fn(&Subject) -> Subject,
    ) -> Result<Vec<Weakening>> {
        let Some(after) = self.proposed.dataset_at(&renamed(&Subject::of_table(id))) else {
            return Ok(Vec::new());
        };
        let before = self.base.dataset(id);
        let labelled = |dataset: &Dataset| {
            Vec::from_iter(
                dataset.meanings().filter(|(_, it)| it.sensitivity.is_some()).map(|(subject, _)| subject),
            )
        };
        let mut subjects = BTreeSet::from_iter(before.map(labelled).unwrap_or_default());
        // Under its new name, a table may have other `defaults`.
        subjects.extend((after.id != *id).then(|| Subject::of_table(id)));
        // So may its fields, and a field under a new name of its own.
        if self.base.policy.defaults.may_select_fields_of(id) {
            let is_lost =
                |it: &Subject| self.base.policy.defaults.sensitivity(it).is_some() && renamed(it) != *it;
            subjects.extend(before.into_iter().flat_map(Dataset::subjects).filter(is_lost));
        }
        let known: BTreeSet<_> = subjects.iter().map(renamed).collect();
        let new_labels =
            Vec::from_iter(labelled(after).into_iter().filter(|subject| !known.contains(subject)));
        if !new_labels.is_empty() {
            // Something that is new on both sides had no sensitivity to lower.
            let observed = self.catalog.presence(id).read(id, self.tables, &self.policy.parameters)?;
            let existing = before
                .into_iter()
                .chain(observed.as_ref().map(|table| &table.dataset))
                .flat_map(Dataset::subjects);
            let new_labels = BTreeSet::from_iter(new_labels);
            subjects.extend(existing.filter(|subject| new_labels.contains(&renamed(subject))));
        }
        let (old, new, mut found) =
            (self.views[0].meaning(id)?, self.views[1].meaning(&after.id)?, Vec::new());
        // What leaves the model altogether is another kind of weakening, or none.
        let remains = |subject: &Subject, successor: &Subject| {
            after.has(successor)
                || (!subject.inner().is_empty()
                    && after.element_at(successor).is_some_and(|it| it.hive_type.is_none()))
        };
        for subject in subjects {
            let successor = renamed(&subject);
            let [old, new] = [old.sensitivity(&subject), new.sensitivity(&successor)]
                .map(|level| level.map(|it| &it.value));
            if let Some(description) = self.lowering(old, new).filter(|_| remains(&subject, &successor)) {
                found.push(Weakening { subject, loss: Loss::Claim(Attribute::Sensitivity), description });
            }
        }
        Ok(found)
    }

    /// One weakening for each pattern whose sensitivity falls, and one for each other table or field where it does.
    pub(super) fn lowered_defaults(&self) -> Result<Vec<Weakening>> {
        let (old, new) = (&self.base.policy, &self.proposed.policy);
        if old.defaults == new.defaults {
            return Ok(Vec::new());
        }
        let weakening = |example: &Subject, subject: Subject| {
            let [old, new] = [old, new].map(|policy| {
                let of_table = || policy.defaults.sensitivity(&Subject::of_table(&example.table()?));
                policy.defaults.sensitivity(example).or_else(of_table).map(|it| it.text)
            });
            Some(Weakening {
                subject,
                loss: Loss::Defaults,
                description: format!("default {}", self.lowering(old, new)?),
            })
        };
        let (mut found, mut patterns) = (Vec::new(), Vec::new());
        for selector in old.defaults.selectors().chain(new.defaults.selectors()) {
            // A pattern matches its own spelling, which so stands for all that no narrower one matches.
            let spelling = selector.spelling();
            let example = match (spelling.database(), spelling.table()) {
                (Some(database), None) => Subject::of_table(&TableId::new(database, &Name::new("*"))),
                _ => spelling.clone(),
            };
            if let Some(lowered) = weakening(&example, spelling.clone())
                && !patterns.contains(&selector)
            {
                found.push(lowered);
                patterns.push(selector);
            }
        }
        for (id, content) in self.catalog.tables() {
            let mut subjects = vec![Subject::of_table(&id)];
            // Two patterns for fields can overlap where neither matches the other's spelling.
            if old.defaults.may_select_fields_of(&id) || new.defaults.may_select_fields_of(&id) {
                subjects = self.tables.read(&id, content, &self.policy.parameters)?.dataset.subjects();
            }
            let mut told: Option<Subject> = None;
            for subject in subjects {
                let is_told = told.as_ref().is_some_and(|outer| subject.is_within(outer));
                if !is_told
                    && !patterns.iter().any(|it| it.governs(&subject))
                    && let Some(lowered) = weakening(&subject, subject.clone())
                {
                    found.push(lowered);
                    told = Some(subject);
                }
            }
        }
        Ok(found)
    }
}

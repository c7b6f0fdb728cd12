//! Decides which drift a type takes, and keeps what people wrote unless told to prune.

use std::collections::HashMap;

use itertools::Itertools;

use super::update::{Update, matters};
use super::{AcceptOptions, Decision, ModelEditor};
use crate::core::base::name::TableId;
use crate::core::base::subject::Subject;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::dataset::{Announcement, Dataset, InnerField, Meaning};
use crate::core::schema::diff::{Change, Difference, Side, diff};
use crate::core::schema::sql_text::is_overmasked;
use crate::core::schema::table::{CRAWLER_DEPRECATION, Table};

/// The type that a table starts with. It invents nothing.
pub fn adopted(table: &Table) -> Dataset {
    let mut dataset = Dataset { location: table.dataset.lasting_location(), ..table.dataset.clone() };
    if table.facts.deprecated_by_crawler {
        dataset.meaning.deprecated = Some(CRAWLER_DEPRECATION.into());
    }
    dataset
}

/// Lists the inner fields that are typed and not listed yet, and returns how many those were.
pub fn list_inner_fields(dataset: &mut Dataset, selects: impl Fn(&Subject) -> bool) -> usize {
    let (id, mut listed) = (dataset.id.clone(), 0);
    for element in dataset.elements.iter_mut().flatten() {
        let Some(hive_type) = element.nested_type() else { continue };
        let (mut place, mut new) = (element.fields.len(), Vec::new());
        // Backwards, so that each new field goes before the listed one that follows it in the type.
        for (path, _) in hive_type.inner_fields().into_iter().rev() {
            if element.lists(&path) {
                place = element.fields.place_of(&path).unwrap_or(place);
            } else if selects(&Subject::of_field(&id, &element.name, &path)) {
                new.push((place, InnerField { path, meaning: Meaning::default() }));
            }
        }
        listed += new.len();
        let all = new.into_iter().rev().chain(element.fields.iter().cloned().enumerate());
        element.fields = all.sorted_by_key(|(place, _)| *place).map(|(_, field)| field).collect();
    }
    listed
}

/// Adds what an older release left out of `dataset`, and returns whether there was anything.
pub fn pin(dataset: &mut Dataset, table: &Table) -> bool {
    let (before, observed) = (dataset.carried_values(), &table.dataset);
    if dataset.has_placeholder_location() {
        dataset.location = observed.lasting_location();
    }
    dataset.table_format = dataset.table_format.or(observed.table_format);
    dataset.target = dataset.target.take().or_else(|| observed.target.clone());
    if let Some(query) = &observed.view_sql
        && dataset.view_sql.as_ref().is_none_or(|own| is_overmasked(own, query, None))
    {
        dataset.view_sql = Some(query.clone());
    }
    if let Some(settings) = &observed.read_settings {
        let mut pinned = dataset.read_settings.as_ref().unwrap_or(settings).unmasked_by(settings);
        for (key, value) in table.facts.unpinned_settings.iter() {
            pinned.insert(key, value);
        }
        dataset.read_settings = Some(pinned);
    }
    dataset.carried_values() != before
}

/// A column's `fields` key goes with its last listed field, so one field is kept where the key has a comment.
fn keep_commented_lists(
    dataset: &Dataset,
    changes: &[Change],
    outcomes: &mut [Option<Decision>],
    terms: &AcceptOptions<'_>,
) {
    let removals = changes.iter().zip(outcomes).filter(|(change, outcome)| {
        matches!(change.what, Difference::Removed { .. })
            && !change.subject.inner().is_empty()
            && **outcome == Some(Decision::Accepted)
    });
    for (column, mut removals) in removals.into_group_map_by(|(change, _)| change.subject.column()) {
        let Some(element) = column.and_then(|name| dataset.element(name)) else { continue };
        removals.retain(|(change, _)| element.lists(change.subject.inner()));
        let going: usize =
            removals.iter().map(|(change, _)| element.fields_within(change.subject.inner()).count()).sum();
        if let Some((_, outcome)) = removals.pop().filter(|_| going == element.fields.len())
            && (terms.fields_have_comment)(&dataset.field_subject(&element.name, &[]))
        {
            *outcome = Some(Decision::Kept("it has a comment"));
        }
    }
}

impl ModelEditor {
    /// `observed` is nothing for a table that is gone.
    pub fn accept(
        &mut self,
        id: &TableId,
        observed: Option<&Table>,
        terms: &AcceptOptions<'_>,
    ) -> Vec<(Change, Decision)> {
        let Some(table) = observed else {
            let removal = Change::table_removed(id);
            let decision = self.decide(&removal, terms).filter(|_| (terms.selects)(&removal));
            if decision == Some(Decision::Accepted) {
                self.delete(id);
            }
            return Vec::from_iter(decision.map(|decision| (removal, decision)));
        };
        let drift = |editor: &Self, table: &Table| {
            editor
                .model
                .dataset(id)
                .map(|it| diff(Side::Governed(it), Side::Observed(table)))
                .unwrap_or_default()
        };
        let (mut decided, mut changes) = (Vec::new(), drift(self, table));
        let mut renames = HashMap::new();
        // Half of a swap would leave two columns with one name.
        let is_swap = |change: &Change| {
            matches!(change.what, Difference::Renamed { .. }) && table.dataset.has(&change.subject)
        };
        let takes_swaps = changes.iter().any(|change| is_swap(change) && (terms.selects)(change));
        for change in &changes {
            if let Difference::Renamed { to } = &change.what
                && ((terms.selects)(change) || (takes_swaps && is_swap(change)))
            {
                renames.extend(change.subject.column().cloned().zip(to.column().cloned()));
                decided.push((change.clone(), Decision::Accepted));
            }
        }
        // A swap that is not taken must not be taken as a new order, which would hide it for good.
        let unswapped = (!takes_swaps && changes.iter().any(is_swap)).then(|| table.before_swap());
        let table = unswapped.as_ref().unwrap_or(table);
        if !renames.is_empty() {
            self.rename_columns(id, &renames);
        }
        if !renames.is_empty() || unswapped.is_some() {
            changes = drift(self, table);
        }
        let former_names: HashMap<_, _> = renames.iter().map(|(old, new)| (new, old)).collect();
        let in_file = |subject: &Subject| match subject.column().and_then(|column| former_names.get(column)) {
            Some(former) => Subject::of_field(id, former, subject.inner()),
            None => subject.clone(),
        };
        let terms = &AcceptOptions {
            has_comment: &|subject| (terms.has_comment)(&in_file(subject)),
            fields_have_comment: &|column| (terms.fields_have_comment)(&in_file(column)),
            ..*terms
        };
        // Where a person's rename leads the catalog, the old name is no new field.
        let formers = self
            .model
            .dataset(id)
            .map(Dataset::former_subjects)
            .unwrap_or_default()
            .into_iter()
            .into_group_map();
        let lags = |change: &Change| {
            let is_awaited = |new: &Subject| !terms.prune && !table.dataset.has(new);
            matches!(change.what, Difference::Added { .. })
                && formers.get(&change.subject).is_some_and(|names| names.iter().any(is_awaited))
        };
        let is_taken = |change: &Change| matters(change, table) && !lags(change) && (terms.selects)(change);
        let mut outcomes: Vec<_> =
            changes.iter().map(|change| self.decide(change, terms).filter(|_| is_taken(change))).collect();
        if let Some(dataset) = self.model.dataset(id).filter(|_| !terms.prune) {
            keep_commented_lists(dataset, &changes, &mut outcomes, terms);
        }
        self.edit(id, |dataset, _| Update { dataset, table, terms }.apply(&changes, &mut outcomes));
        decided.extend(
            changes.into_iter().zip(outcomes).filter_map(|(change, decision)| Some((change, decision?))),
        );
        decided
    }

    /// Nothing where there is nothing to accept.
    fn decide(&self, change: &Change, terms: &AcceptOptions<'_>) -> Option<Decision> {
        let (subject, dataset) = (&change.subject, self.model.dataset_at(&change.subject)?);
        let reason_to_keep = match &change.what {
            Difference::Renamed { .. } | Difference::SchemaReadable(_) | Difference::Listed(_) => {
                return None;
            }
            Difference::Removed { .. }
                if matches!(dataset.announcement(subject, terms.today), Some(Announcement::Planned(_))) =>
            {
                return None;
            }
            Difference::Removed { .. } => self.what_would_be_lost(dataset, subject, terms),
            Difference::Set { attribute: Attribute::Description, after: AttributeValue::LeftOut, .. } => {
                Some("the type has the only copy")
            }
            _ => None,
        };
        Some(reason_to_keep.filter(|_| !terms.prune).map_or(Decision::Accepted, Decision::Kept))
    }

    fn what_would_be_lost(
        &self,
        dataset: &Dataset,
        subject: &Subject,
        terms: &AcceptOptions<'_>,
    ) -> Option<&'static str> {
        let is_written = |meaning: &Meaning| {
            let mut meaning = meaning.clone();
            meaning.deprecated.take_if(|why| why == CRAWLER_DEPRECATION);
            // Once a team gives every table an owner, that would keep every dropped one.
            meaning.owner.take_if(|_| subject.column().is_none());
            !meaning.is_empty()
        };
        if dataset.meanings_within(subject).iter().any(|(_, meaning)| is_written(meaning)) {
            Some("it carries meaning")
        } else if subject.inner().is_empty()
            && subject.column().is_some_and(|name| dataset.meaning.primary_key.contains(name))
        {
            Some("it is part of the primary key")
        } else if !self.model.index.references_into(subject).is_empty() {
            Some("a reference points at it")
        } else if terms.only_copies.range(subject..).next().is_some_and(|next| next.is_within(subject)) {
            Some("the type has the only copy of a description")
        } else {
            dataset.subjects_within(subject).iter().any(terms.has_comment).then_some("it has a comment")
        }
    }
}

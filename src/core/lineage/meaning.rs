//! The sensitivity and the definition that apply to each field: written for it, or inherited from a
//! struct, the type, `defaults`, or the fields that a view's column is computed from.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::query_lineage::{ColumnLineage, Derivation};
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::subject::{Step, Subject};
use crate::core::model::policy::Policy;
use crate::core::schema::dataset::{Dataset, sensitivity_rank};

/// A sensitivity or a definition, and where it is written.
#[derive(Debug, Clone, PartialEq)]
pub struct Inherited {
    pub value: Text,
    /// `None` for `defaults` in purport.yaml.
    pub from: Option<Subject>,
}

/// Values for a column, under the empty path, and for fields inside it.
#[derive(Clone, Default)]
struct ByPath(Vec<(Vec<Step>, Arc<Inherited>)>);

impl ByPath {
    fn nearest(&self, path: &[Step]) -> Option<&Arc<Inherited>> {
        let around = self.0.iter().filter(|(own, _)| path.starts_with(own));
        around.max_by_key(|(own, _)| own.len()).map(|(_, value)| value)
    }

    /// The entries at `path` and inside it, by their paths from there.
    fn within(&self, path: &[Step]) -> Self {
        Self(
            self.0
                .iter()
                .filter_map(|(own, value)| Some((own.strip_prefix(path)?.to_vec(), value.clone())))
                .collect(),
        )
    }
}

#[derive(Clone, Default)]
struct ColumnMeaning {
    /// What the column's entry in the type says.
    declared: ByPath,
    /// What a view's column has from its sources.
    passed_on: ByPath,
    definitions: ByPath,
}

#[derive(Default)]
pub struct TableMeaning {
    of_table: Option<Arc<Inherited>>,
    /// Only the columns of which something is known.
    columns: HashMap<Name, ColumnMeaning>,
    levels: Vec<Text>,
    /// The place of `personal_from` among them.
    personal_rank: Option<usize>,
    /// The view reads, at some depth, views that read each other.
    pub reads_a_cycle: bool,
    /// The view, or one below it, has a column whose sources are not all known.
    pub is_incomplete: bool,
}

impl TableMeaning {
    /// What the type and `defaults` say.
    pub fn written(id: &TableId, dataset: Option<&Dataset>, policy: &Policy) -> Self {
        let inherited =
            |value: &Text, from: Option<Subject>| Arc::new(Inherited { value: value.clone(), from });
        let of_table = policy.default_for(id, |entry| &entry.sensitivity).map(|level| inherited(level, None));
        let mut meaning = Self {
            of_table,
            levels: policy.sensitivities.clone(),
            personal_rank: policy.sensitivity_rank(&policy.personal_from),
            ..Self::default()
        };
        for (subject, claims) in dataset.into_iter().flat_map(Dataset::meanings) {
            let entry = |value: &Text| (subject.inner().to_vec(), inherited(value, Some(subject.clone())));
            let Some(column) = subject.column() else {
                meaning.of_table =
                    claims.sensitivity.as_ref().map(|level| entry(level).1).or(meaning.of_table);
                continue;
            };
            let column = meaning.columns.entry(column.clone()).or_default();
            column.declared.0.extend(claims.sensitivity.as_ref().map(entry));
            // The items of an array are all that it holds, so their sensitivity is the array's, unless it has its own.
            let holder = &subject.inner()
                [..subject.inner().iter().rposition(|step| step.name().is_some()).map_or(0, |last| last + 1)];
            if let Some(level) = claims.sensitivity.as_ref().filter(|_| holder != subject.inner()) {
                column.declared.0.insert(0, (holder.to_vec(), entry(level).1));
            }
            column.definitions.0.extend(claims.definition.as_ref().map(entry));
        }
        meaning
    }

    fn column(&self, subject: &Subject) -> Option<&ColumnMeaning> {
        self.columns.get(subject.column()?)
    }

    /// Of two equal levels, one that a type states wins over `defaults`, and then the first.
    fn highest<'l>(
        &self,
        labels: impl IntoIterator<Item = &'l Arc<Inherited>>,
    ) -> Option<&'l Arc<Inherited>> {
        let rank =
            |label: &&Arc<Inherited>| (sensitivity_rank(&self.levels, &label.value), label.from.is_some());
        labels.into_iter().min_by_key(|label| std::cmp::Reverse(rank(label)))
    }

    fn label(&self, subject: &Subject) -> Option<&Arc<Inherited>> {
        let passed_on = self.column(subject).and_then(|column| column.passed_on.nearest(subject.inner()));
        let declared = self.column(subject).and_then(|column| column.declared.nearest(subject.inner()));
        declared.or_else(|| self.highest(passed_on.into_iter().chain(&self.of_table)))
    }

    /// The sensitivity that applies to a table or a field.
    pub fn sensitivity(&self, subject: &Subject) -> Option<&Inherited> {
        self.label(subject).map(Arc::as_ref)
    }

    /// Whether a sensitivity is written on the field itself, or on a struct around it.
    pub fn declared_sensitivity(&self, subject: &Subject) -> Option<&Inherited> {
        self.column(subject)?.declared.nearest(subject.inner()).map(Arc::as_ref)
    }

    /// Returns `None` if the team's levels have none that counts as personal.
    pub fn is_personal(&self, subject: &Subject) -> Option<bool> {
        Some(self.rank_of(subject) >= Some(self.personal_rank?))
    }

    /// The place of its sensitivity among the team's levels.
    pub fn rank_of(&self, subject: &Subject) -> Option<usize> {
        sensitivity_rank(&self.levels, &self.label(subject)?.value)
    }

    /// The highest sensitivity of `subject` and of all that is inside it, if that is personal.
    pub fn personal_level_within(&self, subject: &Subject) -> Option<&Text> {
        let columns =
            self.columns.iter().filter(|(name, _)| subject.column().is_none_or(|column| column == *name));
        let inside = columns.flat_map(|(_, column)| column.declared.0.iter().chain(&column.passed_on.0));
        let inside = inside.filter(|(path, _)| {
            path.starts_with(subject.inner())
                && (subject.column().is_none() || path.len() > subject.inner().len())
        });
        let highest = self.highest(self.label(subject).into_iter().chain(inside.map(|(_, label)| label)))?;
        (sensitivity_rank(&self.levels, &highest.value) >= Some(self.personal_rank?))
            .then_some(&highest.value)
    }

    /// False if nothing in the table `is_labelled`.
    pub fn may_have_labels(&self) -> bool {
        self.of_table.as_ref().is_some_and(|label| label.from.is_some())
            || self
                .columns
                .values()
                .any(|column| !column.declared.0.is_empty() || !column.passed_on.0.is_empty())
    }

    /// Whether some type gives it a sensitivity, even if `defaults` then raise that.
    pub fn is_labelled(&self, subject: &Subject) -> bool {
        let passed_on = self.column(subject).and_then(|column| column.passed_on.nearest(subject.inner()));
        [self.label(subject), passed_on].into_iter().flatten().any(|label| label.from.is_some())
    }

    /// Its own, or that of the field which it copies.
    pub fn definition(&self, subject: &Subject) -> Option<&Inherited> {
        let mut definitions = self.column(subject)?.definitions.0.iter();
        definitions.find(|(path, _)| path == subject.inner()).map(|(_, definition)| definition.as_ref())
    }

    /// The sensitivities that apply to `subject` and to the fields inside it.
    fn labels_within(&self, subject: &Subject) -> ByPath {
        let mut paths = BTreeSet::from([Vec::new()]);
        for labels in
            self.column(subject).into_iter().flat_map(|column| [&column.declared, &column.passed_on])
        {
            paths.extend(labels.within(subject.inner()).0.into_iter().map(|(path, _)| path));
        }
        let label = |path: Vec<Step>| {
            let label = self.label(&subject.descendant(&path))?.clone();
            Some((path, label))
        };
        ByPath(paths.into_iter().filter_map(label).collect())
    }

    /// `subject` and the fields inside it that have a sensitivity of their own, each with the one that applies.
    pub fn sensitivities_within(&self, subject: &Subject) -> Vec<(Subject, Arc<Inherited>)> {
        self.labels_within(subject)
            .0
            .into_iter()
            .map(|(path, label)| (subject.descendant(&path), label))
            .collect()
    }

    /// `inputs` lacks the tables whose meaning cannot be known.
    pub(super) fn inherit(&mut self, column: &ColumnLineage, inputs: &HashMap<&TableId, Arc<TableMeaning>>) {
        let (mut of_sources, mut definitions) = (Vec::new(), ByPath::default());
        for (source, derivation) in &column.sources {
            let Some(input) = source.table().and_then(|id| inputs.get(&id)) else { continue };
            let labels = input.labels_within(source);
            match derivation {
                Derivation::Count => {}
                Derivation::Copy => of_sources.push(labels),
                // Whatever was inside the source may now be anywhere in the column.
                Derivation::Hash | Derivation::Transform | Derivation::Restate => {
                    let highest = self.highest(labels.0.iter().map(|(_, label)| label));
                    of_sources.push(ByPath(Vec::from_iter(highest.map(|label| (Vec::new(), label.clone())))));
                }
            }
            if let ([(_, Derivation::Copy)], true, Some(copied)) =
                (&column.sources[..], column.is_complete, input.column(source))
            {
                definitions = copied.definitions.within(source.inner());
            }
        }
        let paths: BTreeSet<_> =
            of_sources.iter().flat_map(|labels| &labels.0).map(|(path, _)| path).collect();
        let highest_at = |path: &Vec<Step>| {
            Some((path.clone(), self.highest(of_sources.iter().filter_map(|it| it.nearest(path)))?.clone()))
        };
        let passed_on = ByPath(paths.into_iter().filter_map(highest_at).collect());
        if !passed_on.0.is_empty() || !definitions.0.is_empty() {
            let own = self.columns.entry(column.name.clone()).or_default();
            own.passed_on = passed_on;
            own.definitions.0.extend(definitions.0);
        }
    }
}

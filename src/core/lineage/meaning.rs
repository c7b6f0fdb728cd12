//! The sensitivity and the definition that apply to each field: written for it, or inherited from a
//! struct, the type, `defaults`, or the fields that a view's column is computed from.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::query_lineage::{ColumnLineage, Derivation};
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::subject::{Step, Subject};
use crate::core::model::defaults::DefaultValue;
use crate::core::model::policy::Policy;
use crate::core::schema::dataset::{Dataset, sensitivity_rank};

/// A sensitivity or a definition, and where it is written.
#[derive(Debug, Clone, PartialEq)]
pub struct Inherited {
    pub value: Text,
    /// `None` for `defaults` in purport.yaml.
    pub from: Option<Subject>,
    /// It comes from a default that names no table or field exactly, and so does not count as coverage.
    pub is_blanket: bool,
}

impl Inherited {
    pub fn written_on(value: &str, subject: Subject) -> Self {
        Self { value: value.into(), from: Some(subject), is_blanket: false }
    }

    pub fn by_default(value: &str) -> Self {
        Self { value: value.into(), from: None, is_blanket: true }
    }

    fn of(default: DefaultValue<'_>) -> Arc<Self> {
        Arc::new(Self { is_blanket: !default.is_exact, ..Self::by_default(default.text) })
    }
}

/// Values for a column, under the empty path, and for fields inside it.
#[derive(Clone, Default)]
struct ByPath(Vec<(Vec<Step>, Arc<Inherited>)>);

impl ByPath {
    fn nearest(&self, path: &[Step]) -> Option<&Arc<Inherited>> {
        self.nearest_with_depth(path).map(|(_, value)| value)
    }

    fn nearest_with_depth(&self, path: &[Step]) -> Option<(usize, &Arc<Inherited>)> {
        let around = self.0.iter().filter(|(own, _)| path.starts_with(own));
        around.map(|(own, value)| (own.len(), value)).max_by_key(|(depth, _)| *depth)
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
    /// What the `defaults` that select fields say.
    by_default: ByPath,
    /// What a view's column has from its sources.
    passed_on: ByPath,
    /// Of several for one path, the first applies.
    definitions: ByPath,
}

impl ColumnMeaning {
    fn labels(&self) -> [&ByPath; 3] {
        [&self.declared, &self.by_default, &self.passed_on]
    }
}

#[derive(Default)]
pub struct TableMeaning {
    of_table: Option<Arc<Inherited>>,
    /// `defaults` name the table exactly. That covers the table itself, and says nothing of each field.
    is_named_by_default: bool,
    default_definition: Option<Arc<Inherited>>,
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
    /// What the type and `defaults` say of the fields that are in the type or in the `observed` table.
    pub fn written(
        id: &TableId,
        dataset: Option<&Dataset>,
        observed: Option<&Dataset>,
        policy: &Policy,
    ) -> Self {
        let table = Subject::of_table(id);
        let default_level = policy.defaults.sensitivity(&table);
        let mut meaning = Self {
            of_table: default_level.map(|level| Arc::new(Inherited::by_default(level.text))),
            is_named_by_default: default_level.is_some_and(|level| level.is_exact),
            default_definition: policy.defaults.definition(&table).map(Inherited::of),
            levels: policy.sensitivities.clone(),
            personal_rank: policy.sensitivity_rank(&policy.personal_from),
            ..Self::default()
        };
        for (subject, claims) in dataset.into_iter().flat_map(Dataset::meanings) {
            let entry = |value: &Text| {
                (subject.inner().to_vec(), Arc::new(Inherited::written_on(value, subject.clone())))
            };
            let Some(column) = subject.column() else {
                meaning.of_table =
                    claims.sensitivity.as_ref().map(|level| entry(level).1).or(meaning.of_table);
                continue;
            };
            let column = meaning.columns.entry(column.clone()).or_default();
            column.declared.0.extend(claims.sensitivity.as_ref().map(entry));
            // The items of an array are all that it holds, so their sensitivity is the array's, unless it has its own.
            let holder = subject.named_inner();
            if let Some(level) = claims.sensitivity.as_ref().filter(|_| holder != subject.inner()) {
                column.declared.0.insert(0, (holder.to_vec(), entry(level).1));
            }
            column.definitions.0.extend(claims.definition.as_ref().map(entry));
        }
        if policy.defaults.may_select_fields_of(id) {
            let subjects = dataset.into_iter().chain(observed).flat_map(Dataset::subjects);
            BTreeSet::from_iter(subjects)
                .iter()
                .for_each(|subject| meaning.add_field_defaults(subject, policy));
        }
        meaning
    }

    /// A struct must be added before its members.
    fn add_field_defaults(&mut self, subject: &Subject, policy: &Policy) {
        let Some(name) = subject.column() else { return };
        let path = subject.inner();
        if let Some(level) = policy.defaults.sensitivity(subject).map(Inherited::of) {
            let known = &mut self.columns.entry(name.clone()).or_default().by_default;
            if known.nearest(path) != Some(&level) {
                known.0.push((path.to_vec(), level));
            }
        }
        if let Some(definition) = policy.defaults.definition(subject).map(Inherited::of) {
            self.columns.entry(name.clone()).or_default().definitions.0.push((path.to_vec(), definition));
        }
    }

    fn column(&self, subject: &Subject) -> Option<&ColumnMeaning> {
        self.columns.get(subject.column()?)
    }

    /// Of two equal levels, one that a type states wins over `defaults`, and then the first.
    fn highest<'l>(
        &self,
        labels: impl IntoIterator<Item = &'l Arc<Inherited>>,
    ) -> Option<&'l Arc<Inherited>> {
        let rank = |label: &&Arc<Inherited>| {
            (sensitivity_rank(&self.levels, &label.value), !label.is_blanket, label.from.is_some())
        };
        labels.into_iter().min_by_key(|label| std::cmp::Reverse(rank(label)))
    }

    /// A label in the type wins unless a default selects something inside what it labels. Otherwise the highest
    /// applies, except that a default for the field takes the place of one for its table.
    fn label(&self, subject: &Subject) -> Option<&Arc<Inherited>> {
        let Some(column) = self.column(subject) else { return self.of_table.as_ref() };
        let [declared, by_default, passed_on] =
            column.labels().map(|it| it.nearest_with_depth(subject.inner()));
        match (declared, by_default) {
            (Some((depth, declared)), Some((deeper, default))) if deeper > depth => {
                self.highest([declared, default])
            }
            (Some((_, declared)), _) => Some(declared),
            (None, _) => {
                let of_table = self.of_table.iter().filter(|it| by_default.is_none() || it.from.is_some());
                self.highest(passed_on.into_iter().chain(by_default).map(|(_, label)| label).chain(of_table))
            }
        }
    }

    /// The sensitivity that applies to a table or a field.
    pub fn sensitivity(&self, subject: &Subject) -> Option<&Inherited> {
        self.label(subject).map(Arc::as_ref)
    }

    /// Whether a sensitivity is written on the field itself, or on a struct around it.
    pub fn declared_sensitivity(&self, subject: &Subject) -> Option<&Inherited> {
        self.column(subject)?.declared.nearest(subject.inner()).map(Arc::as_ref)
    }

    /// Whether the field does not count as personal, and nobody has decided that: neither in the type, nor with a
    /// default that ends in its name.
    pub fn may_be_unlabelled_personal(&self, subject: &Subject) -> bool {
        let by_default = self.column(subject).and_then(|column| column.by_default.nearest(subject.inner()));
        self.declared_sensitivity(subject).is_none()
            && by_default.is_none_or(|it| it.is_blanket)
            && self.is_personal(subject) == Some(false)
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
        let mut inside = Vec::new();
        for (name, column) in columns {
            for (path, _) in column.labels().into_iter().flat_map(|labels| &labels.0) {
                if path.starts_with(subject.inner())
                    && let Some(id) = subject.table()
                {
                    inside.extend(self.label(&Subject::of_field(&id, name, path)));
                }
            }
        }
        let highest = self.highest(self.label(subject).into_iter().chain(inside))?;
        (sensitivity_rank(&self.levels, &highest.value) >= Some(self.personal_rank?))
            .then_some(&highest.value)
    }

    /// False if no field `is_labelled` or `is_defined_by_default`.
    pub fn may_cover_fields(&self) -> bool {
        self.of_table.as_ref().is_some_and(|label| !label.is_blanket) || !self.columns.is_empty()
    }

    /// Whether a type or an exact default gives it a sensitivity, even if a blanket default then raises that.
    pub fn is_labelled(&self, subject: &Subject) -> bool {
        if subject.column().is_none() && self.is_named_by_default {
            return true;
        }
        let of_field = self.column(subject).into_iter().flat_map(ColumnMeaning::labels);
        let of_field = of_field.filter_map(|labels| labels.nearest(subject.inner()));
        of_field.chain(&self.of_table).any(|label| !label.is_blanket)
    }

    pub fn is_defined_by_default(&self, subject: &Subject) -> bool {
        self.definition(subject).is_some_and(|it| it.from.is_none() && !it.is_blanket)
    }

    /// For a field: its own, its default, or that of the field which it copies. For the table: its default.
    pub fn definition(&self, subject: &Subject) -> Option<&Inherited> {
        if subject.column().is_none() {
            return self.default_definition.as_deref();
        }
        let mut definitions = self.column(subject)?.definitions.0.iter();
        definitions.find(|(path, _)| path == subject.inner()).map(|(_, definition)| definition.as_ref())
    }

    /// The sensitivities that apply to `subject` and to the fields inside it.
    fn labels_within(&self, subject: &Subject) -> ByPath {
        let mut paths = BTreeSet::from([Vec::new()]);
        for labels in self.column(subject).into_iter().flat_map(ColumnMeaning::labels) {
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
            let mut labels = input.labels_within(source);
            // A default that names the source says nothing of this column, so the source is where it comes from.
            for (path, label) in labels.0.iter_mut().filter(|(_, it)| it.from.is_none() && !it.is_blanket) {
                *label = Arc::new(Inherited::written_on(&label.value, source.descendant(path)));
            }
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
                for (path, text) in definitions.0.iter_mut().filter(|(_, it)| it.from.is_none()) {
                    *text = Arc::new(Inherited::written_on(&text.value, source.descendant(path)));
                }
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

//! New types for ungoverned tables, and drift accepted into existing ones.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use super::audit::inputs::{Inputs, TablePair};
use super::base::name::TableId;
use super::base::progress::Progress;
use super::base::subject::Subject;
use super::lineage::sensitive_changes::{mark_addition, mark_sensitive, written_meanings};
use super::model::edit::HasComment;
use super::model::{Model, ModelSource};
use super::outcome::Adopted;
use super::proposal::can_be_queried;
use super::rules::finding::Finding;
use super::rules::schema_approximated::approximations;
use super::schema::dataset::Dataset;
use super::schema::series::find_series;
use super::schema::table::Table;
use crate::core::base::error::Result;
use crate::core::model::edit::{AcceptOptions, ModelEditor, adopted, list_inner_fields, pin};
use crate::core::schema::diff::{Change, Difference};

#[derive(Debug, Clone, Copy, Default)]
pub struct AdoptOptions {
    pub nested: bool,
    pub update: bool,
    pub pin: bool,
    pub prune: bool,
}

pub type Descriptions<'m> = Vec<(Subject, &'m str)>;

/// What people wrote that accepting a drift must not delete.
pub trait PeoplesText {
    /// The subjects whose description stands in no snapshot of their table, so that git has no other copy.
    fn never_in_catalog(&self, descriptions: Vec<(&TableId, Descriptions<'_>)>) -> Result<BTreeSet<Subject>>;
    /// Hands `work` the two questions about comments that `AcceptOptions` has, for the type in `file`.
    fn with_comments(&self, file: &str, work: &mut dyn FnMut(HasComment<'_>, HasComment<'_>)) -> Result<()>;
}

/// One round of adopting; `propose` makes its own choices of what to take.
pub struct Adoption<'a> {
    pub inputs: Inputs<'a>,
    /// Holds the types that the scope of `inputs` reaches.
    pub model: &'a Model,
    pub options: AdoptOptions,
    pub takes_table: &'a dyn Fn(&TableId) -> bool,
    pub takes_change: &'a dyn Fn(&Change, &TablePair) -> bool,
    /// Whether tables that Athena cannot query get a type too.
    pub takes_unqueryable: bool,
    pub progress: &'a dyn Progress,
}

struct NewType {
    dataset: Dataset,
    approximations: Vec<Finding>,
    inner_fields: usize,
    can_be_queried: bool,
    addition: Change,
}

impl Adoption<'_> {
    /// Hands the new types to `write` a batch at a time, since there may be too many to hold. The editor has the
    /// changes to existing types.
    pub fn run(
        &self,
        text: &dyn PeoplesText,
        write: &mut dyn FnMut(Vec<Dataset>, &mut Adopted) -> Result<()>,
    ) -> Result<(Adopted, ModelEditor)> {
        let mut ids = self.inputs.table_ids();
        // Naming one of dbt's temporary tables gives it a type, which ends its exclusion.
        let named = self.named_tables();
        ids.retain(|id| !self.model.excludes(id) || (named.contains(id) && !self.model.policy.excludes(id)));
        self.progress.stage("Adopting tables", Some(ids.len()));
        let (governed, ungoverned): (Vec<_>, Vec<_>) =
            ids.into_iter().partition(|id| self.model.get(id).is_some());
        let mut result = Adopted { already_governed: governed.len(), ..Adopted::default() };
        self.add_types(ungoverned, &mut result, write)?;
        let mut editor = ModelEditor::new(self.model.clone());
        if self.options.update {
            self.accept_drift(&governed, text, &mut editor, &mut result)?;
        }
        if self.options.nested {
            for id in &governed {
                editor.edit(id, |dataset, _| {
                    result.inner_fields_listed +=
                        list_inner_fields(dataset, |it| self.inputs.scope.covers(it))
                });
            }
        }
        if self.options.pin {
            result.pinned = self.pin_settings(&governed, &mut editor)?;
        }
        Ok((result, editor))
    }

    fn named_tables(&self) -> HashSet<TableId> {
        self.inputs.scope.selectors().iter().filter_map(|it| it.exact()?.table()).collect()
    }

    fn add_types(
        &self,
        mut ids: Vec<TableId>,
        result: &mut Adopted,
        write: &mut dyn FnMut(Vec<Dataset>, &mut Adopted) -> Result<()>,
    ) -> Result<()> {
        const TYPES_AT_ONCE: usize = 20_000;
        let Self { ref inputs, options, takes_unqueryable, progress, .. } = *self;
        ids.retain(self.takes_table);
        let successors = self.model.index.successors();
        let named = self.named_tables();
        ids.retain(|id| {
            let successor = successors.get(id).filter(|_| !named.contains(id));
            result.renamed_away.extend(successor.map(|new| (id.clone(), (*new).clone())));
            successor.is_none()
        });
        let all = inputs.catalog.tables().map(|(id, _)| id).filter(|id| !self.model.excludes(id));
        if !ids.is_empty() {
            result.series = find_series(&Vec::from_iter(all), &ids);
        }
        for batch in ids.chunks(TYPES_AT_ONCE) {
            let new_types = batch.par_iter().inspect(|_| progress.step());
            let new_types = new_types
                .filter_map(|id| new_type(inputs, id, options.nested, !takes_unqueryable).transpose());
            let mut datasets = Vec::new();
            for new in new_types.collect::<Result<Vec<_>>>()? {
                if !new.can_be_queried && !takes_unqueryable {
                    result.not_queryable.push(new.dataset.id);
                    continue;
                }
                if new.addition.sensitivity.is_some() || !new.addition.personal_looking.is_empty() {
                    result.with_personal_data.push(new.addition);
                }
                result.approximations.extend(new.approximations);
                result.inner_fields_listed += new.inner_fields;
                datasets.push(new.dataset);
            }
            write(datasets, result)?;
        }
        Ok(())
    }

    fn accept_drift(
        &self,
        ids: &[TableId],
        text: &dyn PeoplesText,
        editor: &mut ModelEditor,
        result: &mut Adopted,
    ) -> Result<()> {
        let Self { ref inputs, model, options, progress, .. } = *self;
        let drifted = ids.par_iter().inspect(|_| progress.step()).filter_map(|id| model.dataset(id));
        let drifted = drifted.filter_map(|dataset| if_drifted(inputs, dataset, options.prune).transpose());
        let drifted = drifted.collect::<Result<Vec<_>>>()?;
        let ids = Vec::from_iter(drifted.iter().map(|(id, _)| *id));
        let only_copies = text.never_in_catalog(drifted)?;
        progress.stage("Accepting drift", Some(ids.len()));
        for id in ids {
            progress.step();
            let pair = inputs.pair(id)?;
            let Some(governed) = &pair.governed else { continue };
            let mut decisions = Vec::new();
            text.with_comments(&governed.file, &mut |has_comment, fields_have_comment| {
                let terms = AcceptOptions {
                    prune: options.prune,
                    today: inputs.today(),
                    selects: &|change| (self.takes_change)(change, &pair),
                    has_comment,
                    fields_have_comment,
                    only_copies: &only_copies,
                };
                decisions = editor.accept(id, pair.observed.as_deref(), &terms);
            })?;
            mark_sensitive(decisions.iter_mut().map(|(change, _)| change), |id| {
                written_meanings(id, [pair.dataset(); 2], &model.policy)
            })?;
            if let Some(table) = &pair.observed {
                let meaning = inputs.views().meaning(id)?;
                for (change, _) in &mut decisions {
                    mark_addition(change, &table.dataset, &meaning);
                }
            }
            result.decisions.extend(decisions);
        }
        Ok(())
    }

    /// Returns how many types got new keys.
    fn pin_settings(&self, ids: &[TableId], editor: &mut ModelEditor) -> Result<usize> {
        let Self { ref inputs, progress, .. } = *self;
        progress.stage("Pinning settings", Some(ids.len()));
        let observed = ids.par_iter().inspect(|_| progress.step()).map(|id| {
            let without_columns =
                |it: &Table| Table::new(Dataset { elements: None, ..it.dataset.clone() }, it.facts.clone());
            Ok(inputs.pair(id)?.observed.as_deref().map(without_columns))
        });
        let mut pinned = 0;
        for observed in observed.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            editor.edit(&observed.dataset.id, |dataset, _| pinned += usize::from(pin(dataset, &observed)));
        }
        Ok(pinned)
    }
}

fn new_type(inputs: &Inputs<'_>, id: &TableId, nested: bool, is_proposal: bool) -> Result<Option<NewType>> {
    let pair = inputs.pair(id)?;
    let Some(table) = &pair.observed else { return Ok(None) };
    let is_broken_view = is_proposal
        && inputs.view_state(&pair)?.is_some_and(|state| state.is_broken() && !state.view.is_materialized());
    let (mut dataset, is_selected) = (adopted(table), |subject: &Subject| inputs.scope.covers(subject));
    if !inputs.scope.covers_table(id) && !dataset.subjects().iter().any(is_selected) {
        return Ok(None);
    }
    let inner_fields = if nested { list_inner_fields(&mut dataset, is_selected) } else { 0 };
    let mut addition = Change::table_added(id);
    if is_proposal {
        mark_addition(&mut addition, &dataset, &*inputs.views().meaning(id)?);
    }
    let can_be_queried = can_be_queried(table) && !is_broken_view;
    Ok(Some(NewType {
        dataset,
        approximations: approximations(table),
        inner_fields,
        can_be_queried,
        addition,
    }))
}

/// A drifted table comes with the descriptions that accepting its drift would delete.
fn if_drifted<'a>(
    inputs: &Inputs<'_>,
    dataset: &'a Dataset,
    prune: bool,
) -> Result<Option<(&'a TableId, Descriptions<'a>)>> {
    let changes = inputs.pair(&dataset.id)?.drift();
    let removals = changes.iter().filter(|it| matches!(it.what, Difference::Removed { .. }));
    let removed: HashSet<_> = removals.map(|it| it.subject.steps()).collect();
    let is_removed =
        |subject: &Subject| (1..=subject.steps().len()).any(|end| removed.contains(&subject.steps()[..end]));
    let at_stake = dataset.descriptions().filter(|(subject, _)| !prune && is_removed(subject));
    Ok((!changes.is_empty()).then(|| (&dataset.id, at_stake.collect())))
}

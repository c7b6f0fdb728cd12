//! `adopt`: new types for ungoverned tables, and drift accepted into existing ones.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use crate::app::edits::{EditLock, FreePaths, edits_of, has_schema, new_type_text};
use crate::app::load::audit_data::{AuditData, Selection};
use crate::app::load::descriptions::{Descriptions, never_in_catalog};
use crate::app::load::point::Point;
use crate::app::load::workspace::Workspace;
use crate::core::audit::inputs::{Inputs, TablePair};
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::base::progress::Progress;
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::lineage::sensitive_changes::{mark_addition, mark_sensitive, written_meanings};
use crate::core::model::ModelSource;
use crate::core::model::edit::{AcceptOptions, ModelEditor, adopted, list_inner_fields, pin};
use crate::core::model::files::{FileEdit, POLICY_FILE, SCHEMA_FILE};
use crate::core::model::policy::{NEWEST_FORMAT, Policy};
use crate::core::outcome::Adopted;
use crate::core::proposal::can_be_queried;
use crate::core::rules::finding::Finding;
use crate::core::rules::schema_approximated::approximations;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::diff::{Change, Difference};
use crate::core::schema::table::Table;
use crate::store::CatalogBranch;
use crate::yaml;

#[derive(Debug, Clone, Default)]
pub struct Adopt {
    pub scope: Scope,
    pub catalog: Option<Point>,
    pub nested: bool,
    pub update: bool,
    pub pin: bool,
    pub prune: bool,
    pub dry_run: bool,
}

/// One round of adopting; `propose` makes its own choices of what to take.
pub struct Adoption<'a, 'w> {
    pub data: &'a AuditData<'w>,
    pub branch: &'a CatalogBranch<'a>,
    pub options: &'a Adopt,
    pub takes_table: &'a dyn Fn(&TableId) -> bool,
    pub takes_change: &'a dyn Fn(&Change, &TablePair) -> bool,
    /// Whether new files can point editors at the JSON Schema.
    pub has_schema: bool,
    /// Whether tables that Athena cannot query get a type too.
    pub takes_unqueryable: bool,
    pub progress: &'a dyn Progress,
    /// Writes new files before the rest is ready, where there are too many to hold.
    pub write_early: Option<WriteEdits<'a>>,
}

type WriteEdits<'a> = &'a dyn Fn(&[FileEdit]) -> Result<()>;

const NEW_FILES_AT_ONCE: usize = 20_000;

struct NewType {
    id: TableId,
    text: String,
    approximations: Vec<Finding>,
    inner_fields: usize,
    can_be_queried: bool,
    /// Its addition, if that brings personal data.
    personal: Option<Change>,
}

impl Adoption<'_, '_> {
    /// The editor holds the changes to existing types, which are not among the edits yet.
    pub fn run(&self, paths: &mut FreePaths) -> Result<(Adopted, ModelEditor)> {
        let Self { data, options, takes_table, has_schema, progress, .. } = *self;
        let is_proposal = !self.takes_unqueryable;
        let (model, scope) = (data.model.loaded(), &data.scope);
        let mut ids = self.data.inputs().table_ids();
        ids.retain(|id| !model.policy.excludes(id));
        self.progress.stage("Adopting tables", Some(ids.len()));
        let (governed, mut ungoverned): (Vec<_>, Vec<_>) =
            ids.into_iter().partition(|id| model.get(id).is_some());
        let mut result = Adopted { already_governed: governed.len(), ..Adopted::default() };
        let inputs = data.inputs();
        ungoverned.retain(takes_table);
        let successors = model.index.successors();
        let named: HashSet<_> = scope.selectors().iter().filter_map(|it| it.exact()?.table()).collect();
        ungoverned.retain(|id| {
            let successor = successors.get(id).filter(|_| !named.contains(id));
            result.renamed_away.extend(successor.map(|new| (id.clone(), (*new).clone())));
            successor.is_none()
        });
        for batch in ungoverned.chunks(NEW_FILES_AT_ONCE) {
            if let Some(write) = self.write_early {
                write(&std::mem::take(&mut result.edits))?;
            }
            let new_types = batch
                .par_iter()
                .inspect(|_| progress.step())
                .filter_map(|id| new_type(&inputs, id, options.nested, has_schema, is_proposal).transpose());
            for new in new_types.collect::<Result<Vec<_>>>()? {
                if !new.can_be_queried && !self.takes_unqueryable {
                    result.not_queryable.push(new.id);
                    continue;
                }
                let path = paths.claim(&new.id);
                result.new_types.push((new.id, path.clone()));
                result.edits.push(FileEdit {
                    path,
                    before: None,
                    after: Some(new.text),
                    encoding: Default::default(),
                });
                result.with_personal_data.extend(new.personal);
                result.approximations.extend(new.approximations);
                result.inner_fields_listed += new.inner_fields;
            }
        }
        let mut editor = ModelEditor::new(model.clone());
        let drifted = governed
            .par_iter()
            .filter(|_| options.update)
            .inspect(|_| progress.step())
            .filter_map(|id| if_drifted(data, id, options.prune).transpose());
        let drifted = drifted.collect::<Result<Vec<_>>>()?;
        let ids: Vec<_> = drifted.iter().map(|(id, _)| *id).collect();
        let only_copies = never_in_catalog(self.branch, &self.data.tables, drifted)?;
        self.progress.stage("Accepting drift", Some(ids.len()));
        for id in ids {
            self.update(&mut editor, id, &only_copies, &mut result)?;
        }
        for id in governed.iter().filter(|_| self.options.nested) {
            editor.edit(id, |dataset, _| {
                result.inner_fields_listed += list_inner_fields(dataset, |subject| scope.covers(subject))
            });
        }
        if options.pin {
            progress.stage("Pinning settings", Some(governed.len()));
            let observed = governed.par_iter().inspect(|_| progress.step()).map(|id| {
                let table = inputs.pair(id)?.observed;
                Ok(table.map(|table| {
                    Table::new(Dataset { elements: None, ..table.dataset.clone() }, table.facts.clone())
                }))
            });
            for observed in observed.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
                editor.edit(&observed.dataset.id, |dataset, _| {
                    result.pinned += usize::from(pin(dataset, &observed))
                });
            }
        }
        Ok((result, editor))
    }

    fn update(
        &self,
        editor: &mut ModelEditor,
        id: &TableId,
        only_copies: &BTreeSet<Subject>,
        result: &mut Adopted,
    ) -> Result<()> {
        self.progress.step();
        let inputs = self.data.inputs();
        let pair = inputs.pair(id)?;
        let Some(governed) = &pair.governed else { return Ok(()) };
        let (text, _) = self.data.model.files.read_listed(&governed.file)?;
        let locator = OnceCell::new();
        let locator = || locator.get_or_init(|| yaml::Locator::new(&text));
        let terms = AcceptOptions {
            prune: self.options.prune,
            today: inputs.today(),
            selects: &|change| (self.takes_change)(change, &pair),
            has_comment: &|subject| locator().has_comment(subject),
            fields_have_comment: &|column| locator().fields_have_comment(column),
            only_copies,
        };
        let mut decisions = editor.accept(id, pair.observed.as_deref(), &terms);
        mark_sensitive(decisions.iter_mut().map(|(change, _)| change), |id| {
            written_meanings(id, [pair.dataset(); 2], inputs.model.policy())
        })?;
        if let Some(table) = &pair.observed {
            let meaning = inputs.views().meaning(id)?;
            for (change, _) in &mut decisions {
                mark_addition(change, &table.dataset, &meaning);
            }
        }
        result.decisions.extend(decisions);
        Ok(())
    }
}

pub fn adopt(workspace: &Workspace<'_>, options: &Adopt) -> Result<Adopted> {
    workspace.require_own_catalog("adopt")?;
    let models = workspace.models();
    let lock = EditLock::take(&models, options.dry_run)?;
    let selection =
        Selection { scope: options.scope.clone(), catalog: options.catalog.clone(), ..Selection::default() };
    let mut data = AuditData::load_from(workspace, models.in_work_tree()?, &selection)?;
    data.model.hold(&options.scope)?;
    data.now = models.context.now();
    let upgrade = if options.pin { upgrade_format(&mut data)? } else { Vec::new() };
    let write = |edits: &[FileEdit]| lock.write(edits, &ModelEditor::new(Default::default()));
    let adoption = Adoption {
        data: &data,
        branch: &workspace.snapshots().branch()?,
        options,
        takes_table: &|_| true,
        takes_change: &|change, _| options.scope.covers(&change.subject),
        has_schema: has_schema(&models)?,
        takes_unqueryable: true,
        progress: models.context.console,
        write_early: upgrade.is_empty().then_some(&write),
    };
    let mut paths = FreePaths::new(&data.model.files)?;
    let (mut adopted, editor) = adoption.run(&mut paths)?;
    // With every table drifted, the old types take as much room as the edited texts need.
    let files = data.model.into_parts().0;
    adopted.new_format = upgrade.iter().any(|edit| edit.path == POLICY_FILE).then_some(NEWEST_FORMAT);
    // The format goes first, so that no run that is cut short leaves new keys under the old one.
    adopted.edits.splice(..0, upgrade);
    adopted.edits.extend(edits_of(&editor, &files, &mut paths)?);
    lock.write(&adopted.edits, &editor)?;
    Ok(adopted)
}

fn new_type(
    inputs: &Inputs<'_>,
    id: &TableId,
    nested: bool,
    has_schema: bool,
    is_proposal: bool,
) -> Result<Option<NewType>> {
    let pair = inputs.pair(id)?;
    let Some(table) = pair.observed.clone() else { return Ok(None) };
    let is_broken_view = is_proposal
        && inputs.view_state(&pair)?.is_some_and(|state| state.is_broken() && !state.view.is_materialized());
    let mut dataset = adopted(&table);
    if !inputs.scope.covers_table(id)
        && !dataset.subjects().iter().any(|subject| inputs.scope.covers(subject))
    {
        return Ok(None);
    }
    let inner_fields =
        if nested { list_inner_fields(&mut dataset, |subject| inputs.scope.covers(subject)) } else { 0 };
    let mut text = new_type_text(&dataset, has_schema);
    text.shrink_to_fit();
    let mut addition = Change::table_added(id);
    if is_proposal {
        mark_addition(&mut addition, &dataset, &*inputs.views().meaning(id)?);
    }
    Ok(Some(NewType {
        personal: (addition.sensitivity.is_some() || !addition.personal_looking.is_empty())
            .then_some(addition),
        id: id.clone(),
        text,
        approximations: approximations(&table),
        inner_fields,
        can_be_queried: can_be_queried(&table) && !is_broken_view,
    }))
}

/// A drifted table comes with the descriptions that accepting its drift would delete.
fn if_drifted<'a>(
    data: &'a AuditData<'_>,
    id: &'a TableId,
    prune: bool,
) -> Result<Option<(&'a TableId, Descriptions<'a>)>> {
    let Some(dataset) = data.model.loaded().dataset(id) else { return Ok(None) };
    let changes = data.inputs().pair(id)?.drift();
    let removals = changes.iter().filter(|it| matches!(it.what, Difference::Removed { .. }));
    let removed: HashSet<_> = removals.map(|it| it.subject.steps()).collect();
    let is_removed =
        |subject: &Subject| (1..=subject.steps().len()).any(|end| removed.contains(&subject.steps()[..end]));
    let at_stake = dataset.descriptions().filter(|(subject, _)| !prune && is_removed(subject));
    Ok((!changes.is_empty()).then(|| (id, at_stake.collect())))
}

/// The edits that set the newest format, and that teach editors its keys. `data` goes by that format
/// from here on.
fn upgrade_format(data: &mut AuditData<'_>) -> Result<Vec<FileEdit>> {
    let files = &data.model.files;
    let (before, encoding) = files.read_listed(POLICY_FILE)?;
    let mut edits = Vec::new();
    if data.model.policy().format < NEWEST_FORMAT {
        let after = yaml::with_newest_format(POLICY_FILE, &before)?;
        edits.push(FileEdit {
            path: POLICY_FILE.to_owned(),
            before: Some(before),
            after: Some(after),
            encoding,
        });
    }
    let schema = yaml::json_schema();
    if let Some((before, encoding)) =
        files.read(SCHEMA_FILE)?.filter(|(text, _)| !text.lines().eq(schema.lines()))
    {
        edits.push(FileEdit {
            path: SCHEMA_FILE.to_owned(),
            before: Some(before),
            after: Some(schema),
            encoding,
        });
    }
    data.model.set_rules(
        Policy { format: NEWEST_FORMAT, ..data.model.policy().clone() },
        data.model.waivers().clone(),
    );
    Ok(edits)
}

//! Writes claims into types, for `set` and `annotate`, and lists them for the sheet that is handed out.

mod check;
mod fault;
mod lake;
pub mod names;
mod select;
mod table;
pub mod template;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use self::fault::Fault;
use self::fault::refuse_errors;
use self::lake::Draft;
use self::table::TableEditor;
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::base::progress::Progress;
use crate::core::base::suggest::Suggester;
use crate::core::model::Type;
use crate::core::model::edit::annotation::Annotation;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::{Claims, Dataset};

pub use self::lake::Lake;
pub use self::select::Setting;
pub use self::table::{ClaimChange, OnConflict, Unmatched};

/// What came of the claims that were given.
#[derive(Default)]
pub struct ClaimReport {
    pub changes: Vec<ClaimChange>,
    /// The changes that were not made, since the model says something else.
    pub kept: Vec<ClaimChange>,
    pub unmatched: Vec<Unmatched>,
    /// How many claims the model had already.
    pub unchanged: usize,
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub struct ClaimPlan {
    /// Existing types, with their new claims.
    pub edited: Vec<Dataset>,
    /// The types of tables that had none.
    pub adopted: BTreeMap<TableId, Dataset>,
    pub report: ClaimReport,
}

#[derive(Default)]
struct TablePlan {
    /// `None` if nothing changes.
    after: Option<Dataset>,
    report: ClaimReport,
    faults: Vec<Fault>,
}

struct Planner<'a> {
    lake: &'a Lake<'a>,
    on_conflict: OnConflict,
    /// The types that new references point at, as they are or as they would be adopted.
    targets: HashMap<TableId, Arc<Type>>,
}

impl<'a> Planner<'a> {
    fn new<'c>(
        lake: &'a Lake<'a>,
        on_conflict: OnConflict,
        claims: impl Iterator<Item = &'c Claims>,
    ) -> Result<Self> {
        let ids: BTreeSet<_> = claims.filter_map(|it| it.references.as_ref()?.table()).collect();
        let targets = ids
            .into_par_iter()
            .filter_map(|id| lake.type_of(&id).map(|found| found.map(|found| (id, found))).transpose());
        Ok(Self { lake, on_conflict, targets: targets.collect::<Result<_>>()? })
    }

    fn plan_table(&self, before: &Type, rows: &[&Annotation], unset: &[Attribute]) -> Result<TablePlan> {
        let policy = self.lake.inputs.model.policy();
        let mut editor = TableEditor::new(&before.dataset, policy, self.on_conflict);
        for row in rows {
            editor.take(row, unset);
        }
        let (stated, mut report) = (editor.as_stated(), ClaimReport::default());
        let mut faults = editor.faults;
        if let Some(stated) = stated {
            let own = Arc::new(Type { dataset: stated, file: before.file.clone() });
            let draft = Draft { model: self.lake.inputs.model, own, targets: &self.targets };
            let changes = editor.changes.iter().chain(&editor.kept);
            faults.extend(check::faults_of(&draft, changes, self.lake.inputs.now)?);
        }
        if !editor.unknown.is_empty() {
            report.unmatched = self.lake.unknown_fields(&before.dataset, &editor.unknown)?;
        }
        let after = (!editor.changes.is_empty()).then_some(editor.after.dataset);
        (report.changes, report.kept, report.unchanged) = (editor.changes, editor.kept, editor.unchanged);
        Ok(TablePlan { after, report, faults })
    }

    /// Fails if any claim is invalid.
    fn combine(&self, tables: Vec<TablePlan>) -> Result<ClaimPlan> {
        let (mut plan, mut faults) = (ClaimPlan::default(), Vec::new());
        let has_type = |id: &TableId| self.lake.inputs.model.index().has(id);
        for table in tables {
            match table.after {
                Some(after) if has_type(&after.id) => plan.edited.push(after),
                Some(after) => drop(plan.adopted.insert(after.id.clone(), after)),
                None => {}
            }
            plan.report.changes.extend(table.report.changes);
            plan.report.kept.extend(table.report.kept);
            plan.report.unmatched.extend(table.report.unmatched);
            plan.report.unchanged += table.report.unchanged;
            faults.extend(table.faults);
        }
        plan.report.warnings = refuse_errors(faults)?;
        for id in plan.report.changes.iter().filter_map(ClaimChange::target_table) {
            if let Some(target) = self.targets.get(&id).filter(|_| !has_type(&id)) {
                plan.adopted.entry(id).or_insert_with(|| target.dataset.clone());
            }
        }
        Ok(plan)
    }
}

/// What `annotations` would change. Fails if a value is invalid, or if two of them disagree.
pub fn plan_annotations(
    lake: &Lake<'_>,
    annotations: &[Annotation],
    on_conflict: OnConflict,
    progress: &dyn Progress,
) -> Result<ClaimPlan> {
    let mut by_table: BTreeMap<Option<TableId>, Vec<&Annotation>> = BTreeMap::new();
    for row in annotations.iter().filter(|row| row.claims != *Claims::none()) {
        by_table.entry(row.subject.table()).or_default().push(row);
    }
    let excluded = by_table.extract_if(.., |id, _| id.as_ref().is_some_and(|id| lake.excludes(id)));
    let excluded: Vec<_> = excluded.filter_map(|(id, _)| id).collect();
    let planner = Planner::new(lake, on_conflict, by_table.values().flatten().map(|row| &row.claims))?;
    let suggester = OnceLock::new();
    progress.stage("Annotating tables", Some(by_table.len()));
    let tables = by_table.par_iter().inspect(|_| progress.step()).map(|(id, rows)| {
        if let Some(before) = id.as_ref().map(|id| lake.type_of(id)).transpose()?.flatten() {
            return planner.plan_table(&before, rows, &[]);
        }
        let suggester = suggester.get_or_init(|| Suggester::new(lake.table_names()));
        let why = lake.why_unknown(id.as_ref(), suggester);
        let unmatched = rows.iter().map(|row| Unmatched::new(row, why.clone())).collect();
        Ok(TablePlan { report: ClaimReport { unmatched, ..ClaimReport::default() }, ..TablePlan::default() })
    });
    let mut plan = planner.combine(tables.collect::<Result<_>>()?)?;
    plan.report.warnings.extend(lake::excluded_warning(&excluded));
    Ok(plan)
}

/// What `setting` would change. Fails if a value is invalid, or if the selector matches nothing.
pub fn plan_setting(lake: &Lake<'_>, setting: &Setting, progress: &dyn Progress) -> Result<ClaimPlan> {
    let planner = Planner::new(lake, OnConflict::Replace, [&setting.claims].into_iter())?;
    let mut ids = lake.inputs.table_ids();
    ids.retain(|id| setting.may_match_in(id));
    let (excluded, ids): (Vec<_>, Vec<_>) = ids.into_iter().partition(|id| lake.excludes(id));
    progress.stage("Setting claims", Some(ids.len()));
    let plan_table = |id: &TableId| {
        let Some(before) = lake.type_of(id)? else { return Ok(None) };
        let rows = setting.annotations_in(&before.dataset);
        let rows: Vec<_> = rows.iter().collect();
        (!rows.is_empty()).then(|| planner.plan_table(&before, &rows, &setting.unset)).transpose()
    };
    let tables = ids.par_iter().inspect(|_| progress.step()).filter_map(|id| plan_table(id).transpose());
    let tables = tables.collect::<Result<Vec<_>>>()?;
    let warning = lake::excluded_warning(&excluded);
    if tables.is_empty() {
        return Err(setting.no_match(lake, warning.filter(|_| ids.is_empty()))?);
    }
    let mut plan = planner.combine(tables)?;
    plan.report.warnings.extend(warning);
    Ok(plan)
}

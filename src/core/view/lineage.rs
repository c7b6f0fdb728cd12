//! What `lineage` prints.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::core::audit::inputs::Inputs;
use crate::core::base::error::Result;
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::lineage::query_lineage::{ColumnLineage, Derivation};
use crate::core::lineage::readers::ViewIndex;
use crate::core::lineage::state::ViewState;
use crate::core::lineage::views::View;

pub struct ListedView {
    pub state: ViewState,
    pub owner: Option<Owner>,
    /// The selected ones.
    pub columns: Vec<ColumnLineage>,
}

pub struct Lineage {
    pub views: Vec<ListedView>,
    /// Those that are built.
    pub tables: Vec<ListedView>,
    /// The columns of those and of all the views below them, each as its view and its place there.
    below: HashMap<Subject, (Arc<View>, usize)>,
}

impl ColumnLineage {
    /// The most revealing of its sources'. A constant is a `transform` of nothing. Returns `None` if it is unknown.
    pub fn derivation(&self) -> Option<Derivation> {
        let of_sources = self.sources.iter().map(|(_, derivation)| *derivation).max();
        of_sources.or(self.is_complete.then_some(if self.counts_rows {
            Derivation::Count
        } else {
            Derivation::Transform
        }))
    }
}

impl Lineage {
    /// The selected views, and the views that read what is selected.
    pub fn of(inputs: &Inputs<'_>) -> Result<Self> {
        let (scope, views, mut listed) = (inputs.scope, inputs.views(), Vec::new());
        for view in [ViewIndex::new(views)?.all()?, views.all_built()?].concat() {
            let is_selected = |column: &&ColumnLineage| scope.concerns(&view.column_subject(&column.name));
            let mut columns = Vec::from_iter(view.lineage.columns.iter().filter(is_selected).cloned());
            let faults = view.lineage.faults.iter().flat_map(|fault| fault.subjects(&view.lineage));
            let reads_selection = view.lineage.tables.iter().any(|id| scope.covers_table(id))
                || view.opaque.iter().any(|id| scope.reaches_table(id))
                || view.lineage.reads.iter().cloned().chain(faults).any(|read| scope.concerns(&read));
            if scope.covers_table(&view.id) || (columns.is_empty() && reads_selection) {
                columns.clone_from(&view.lineage.columns);
            } else if columns.is_empty() {
                continue;
            }
            if !inputs.model.excludes(&view.id) {
                listed.push(ListedView {
                    owner: views.owner_of(&view.subject())?,
                    state: views.state(view, None)?,
                    columns,
                });
            }
        }
        let (mut seen, mut below, mut due) =
            (HashSet::new(), HashMap::new(), Vec::from_iter(listed.iter().map(|it| it.state.view.clone())));
        while let Some(view) = due.pop() {
            if seen.insert(view.id.clone()) {
                for (place, column) in view.lineage.columns.iter().enumerate() {
                    below.entry(view.column_subject(&column.name)).or_insert((view.clone(), place));
                }
                for id in &view.lineage.tables {
                    due.extend(views.node(id)?);
                }
            }
        }
        let (tables, views) = listed.into_iter().partition(|it| it.state.view.is_built());
        Ok(Self { views, tables, below })
    }

    /// Returns `None` for a field of a table.
    pub fn column(&self, field: &Subject) -> Option<&ColumnLineage> {
        let (view, place) = self.below.get(&Subject::of_field(&field.table()?, field.column()?, &[]))?;
        view.lineage.columns.get(*place)
    }
}

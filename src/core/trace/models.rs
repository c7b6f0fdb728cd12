//! The jobs and exposures of a dbt project.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::builds::{Build, Workshop};
use super::past::Past;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::owner::Owner;
use crate::core::base::time::Time;
use crate::core::lineage::query_lineage::Relation;
use crate::core::lineage::recorded::{Edges, JobRun};
use crate::core::model::source::Label;
use crate::core::schema::view_query::ViewQuery;
use crate::core::sql::statement::Targets;

/// Its tables have Glue's names.
pub struct DbtProject {
    pub name: Text,
    pub models: Vec<DbtModel>,
    pub exposures: Vec<DbtExposure>,
}

pub struct DbtModel {
    pub unique_id: Text,
    pub table: TableId,
    /// Its `sql` is `None` if the manifest is not compiled, or the model is in Python.
    pub query: ViewQuery,
    pub depends_on: BTreeSet<TableId>,
    pub materialization: Materialization,
    /// These two are `None` where its settings do not say.
    pub is_iceberg: Option<bool>,
    pub partitioned_by: Option<Vec<Name>>,
}

/// What a run of a model does to its table.
#[derive(Clone, Copy, PartialEq)]
pub enum Materialization {
    View,
    Table,
    /// The table stays, and `on_schema_change` says whether it follows the query's columns.
    Incremental {
        adds_columns: bool,
        drops_and_retypes: bool,
    },
    /// Such as a snapshot, which has columns that its query lacks.
    Other,
}

pub struct DbtExposure {
    pub name: Text,
    pub owner: Option<Owner>,
    pub depends_on: BTreeSet<TableId>,
}

impl DbtProject {
    /// Each model after those that it depends on.
    pub fn in_build_order(&self) -> Vec<&DbtModel> {
        let mut waiting: HashMap<_, _> = self.models.iter().map(|model| (&model.table, model)).collect();
        let mut ordered = Vec::new();
        for first in &self.models {
            let mut due =
                Vec::from_iter(waiting.remove(&first.table).map(|model| (model, model.depends_on.iter())));
            while let Some((model, inputs)) = due.last_mut() {
                match inputs.find_map(|id| waiting.remove(id)) {
                    Some(input) => due.push((input, input.depends_on.iter())),
                    None => {
                        ordered.push(*model);
                        due.pop();
                    }
                }
            }
        }
        ordered
    }

    pub fn runs(&self, past: &Past<'_>, source: Option<&Label>, at: Time) -> Result<Vec<JobRun>> {
        let (then, mut workshop, mut all) = (past.then(past.place_of(at))?, Workshop::default(), Vec::new());
        let in_model =
            |ids: &BTreeSet<TableId>| BTreeSet::from_iter(ids.iter().map(|id| then.in_model(id, source)));
        for model in self.in_build_order() {
            let (output, columns) = (then.in_model(&model.table, source), &Targets::NewTable(Vec::new()));
            let (mut edges, _) = workshop
                .edges(past, &Build { query: &model.query, source, at, output: Some(&output), columns })?;
            let mut inputs = in_model(&model.depends_on);
            inputs.remove(&output);
            if edges.columns.is_empty() || !edges.opaque.is_empty() {
                edges.opaque.extend(inputs.iter().cloned());
            }
            edges.tables.extend(inputs);
            // The models above it go by its new columns, where the snapshot does not have them yet.
            let is_seen = matches!(then.views.relation(&output)?, Relation::Present(table)
                if edges.columns.iter().all(|column| table.dataset.element(&column.name).is_some()));
            if !is_seen {
                workshop.make(&output, &edges);
            }
            all.push(Edges { job: model.unique_id.clone(), ..edges });
        }
        for DbtExposure { name, owner, depends_on } in &self.exposures {
            let (job, owner, tables) = (name.clone(), owner.clone(), in_model(depends_on));
            all.push(Edges {
                job,
                owner,
                is_exposure: true,
                opaque: tables.clone(),
                tables,
                ..Edges::default()
            });
        }
        // One project may be deployed in several sources, and a manifest speaks for one of them.
        let project = Some(
            source.map_or_else(|| self.name.clone(), |label| format!("{} in {label}", self.name).into()),
        );
        Ok(all
            .into_iter()
            .map(|edges| JobRun { at, edges: Arc::new(Edges { project: project.clone(), ..edges }) })
            .collect())
    }
}

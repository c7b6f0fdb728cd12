//! Lays the tables and the jobs of a compiled dbt project over the snapshot.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;

use super::overlay::{Plans, WHAT_TO_GIVE};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::TableId;
use crate::core::base::subject::Subject;
use crate::core::base::words::count;
use crate::core::lineage::query_lineage::Relation;
use crate::core::lineage::recorded::{Edges, JobRun, TraceSource};
use crate::core::model::ModelSource;
use crate::core::model::policy::means_glue;
use crate::core::model::source::Label;
use crate::core::plan::NotChecked;
use crate::core::plan::models::plan_model;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::table::TableSource;
use crate::core::trace::models::{DbtProject, Materialization};
use crate::core::trace::past::{MadeTables, Past};
use crate::dbt::Manifest;
use crate::glue;

/// A manifest does not tell these of a new table.
const LEFT_TO_ATHENA: [Attribute; 7] = [
    Attribute::Description,
    Attribute::Classification,
    Attribute::Serde,
    Attribute::ReadSettings,
    Attribute::Location,
    Attribute::TableFormat,
    Attribute::PartitionKeys,
];

/// What cannot be told of each model's table.
type Doubts = HashMap<TableId, Vec<String>>;

impl Plans<'_> {
    pub(super) fn dbt_project(&self, text: &str) -> Result<DbtProject> {
        let document = serde_json::from_str(text)
            .map_err(|error| Error::new(format!("not valid JSON: {error}")).next(WHAT_TO_GIVE))?;
        let mut manifest = Manifest::from_document(document)?;
        let notices =
            manifest.keep_only_glue(|catalog, _| means_glue(catalog, &self.lake.policy.catalog_names));
        notices.iter().for_each(|notice| self.workspace.context.console.warn(notice));
        let project = manifest.project();
        if project.models.iter().all(|model| model.query.sql.is_none()) {
            return Err(Error::new("the manifest has no compiled SQL")
                .next("run `dbt compile`, and name the manifest that it writes"));
        }
        Ok(project)
    }

    pub(super) fn add_dbt_project(&mut self, project: &DbtProject, source: Option<&Label>) -> Result<()> {
        let doubts = self.add_models(project, source)?;
        self.add_runs(project, source, doubts)
    }

    fn add_models(&mut self, project: &DbtProject, source: Option<&Label>) -> Result<Doubts> {
        let (data, lists, traces) = (self.data, &self.lake.policy.parameters, self.data.tables.traces()?);
        let catalog = self.lake.catalog.clone();
        let catalog_at = |_| Ok(catalog.clone());
        let past = Past::new(&data.model, &self.lake.tables, vec![data.now], &catalog_at);
        let (then, mut made, mut doubts, mut untraced) =
            (past.newest()?, MadeTables::new(), HashMap::new(), 0);
        let mut staged = Vec::new();
        for model in project.in_build_order() {
            let id = then.in_model(&model.table, source);
            if !catalog.databases.contains_key(&id.database) && !data.model.index().has(&id) {
                let why = "no snapshot shows this database; compile the project for the target that production uses";
                self.not_checked.push(NotChecked::new(&id.database, why));
            }
            let present =
                if let Relation::Present(table) = then.views.relation(&id)? { Some(table) } else { None };
            let planned = plan_model(model, &then.resolve(&model.query, source, &made)?, present.as_deref());
            let is_compiled_table =
                model.query.sql.is_some() && model.materialization != Materialization::View;
            untraced += usize::from(is_compiled_table && present.is_some() && !traces.is_written(&id));
            self.not_checked.extend(planned.other_settings.into_iter().map(|why| NotChecked::new(&id, why)));
            doubts.insert(id.clone(), planned.not_checked);
            if planned.edits.is_empty() {
                continue;
            }
            let new =
                || json!({"Name": model.table.table.as_str(), "DatabaseName": model.table.database.as_str()});
            for name in &planned.untyped {
                self.open.add(Subject::of_field(&id, name, &[]), &[Attribute::HiveType]);
            }
            if present.is_none() || planned.starts_anew {
                self.open.add(Subject::of_table(&id), &LEFT_TO_ATHENA);
            }
            let mut object = self.lake.object(&id)?.filter(|_| !planned.starts_anew).unwrap_or_else(new);
            glue::apply_edits(&mut object, &planned.edits, lists);
            let (content, may_be_view) = self.lake.stage(&id, &object)?;
            made.insert(id.clone(), self.lake.tables.read(&id, content, lists)?);
            staged.push((id, content, may_be_view));
        }
        if let Some(name) = past.guessed_names().first() {
            return Err(Error::new(format!("several sources have the database {name}"))
                .next("say where the project runs with --source LABEL"));
        }
        for (id, content, may_be_view) in staged {
            self.lake.catalog.plan_table(&id, Some(content), may_be_view);
        }
        if untraced > 0 {
            let why = format!(
                "`trace` has recorded no earlier run of {}, so a mask that is removed there cannot be seen",
                count(untraced, "model")
            );
            self.not_checked.push(NotChecked::new(&project.name, why));
        }
        Ok(doubts)
    }

    fn add_runs(&mut self, project: &DbtProject, source: Option<&Label>, mut doubts: Doubts) -> Result<()> {
        let (data, traces, max_age) =
            (self.data, self.data.tables.traces()?, self.lake.policy.max_lineage_age);
        let catalog_at = |_| Ok(self.lake.catalog.clone());
        let mut runs = project.runs(
            &Past::new(&data.model, &self.lake.tables, vec![data.now], &catalog_at),
            source,
            data.now,
        )?;
        for JobRun { edges, .. } in &mut runs {
            let Some(id) = edges.output.clone() else { continue };
            // A model that runs as it did before changes nothing, so nothing about it is in doubt.
            let sql = |edges: &Edges| Vec::from_iter(edges.queries.iter().map(|it| it.sql.clone()));
            let recorded = traces.writers(&id, data.now, max_age);
            if edges.queries.is_empty() || !recorded.iter().any(|job| sql(&job.edges) == sql(edges)) {
                self.not_checked
                    .extend(doubts.remove(&id).into_iter().flatten().map(|why| NotChecked::new(&id, why)));
            }
            // The catalog is as the plan leaves it, so a query that does not fit it will fail.
            Arc::make_mut(edges).queries.iter_mut().for_each(|query| query.was_failing = false);
            self.rebuilt.insert(id);
        }
        self.lake.tables.add_planned_runs(runs)
    }
}

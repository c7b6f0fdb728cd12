//! What a manifest says each model is built from, and what each exposure reads.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::manifest::{Manifest, scalar};
use super::meta::{list, owner};
use super::relations::Relations;
use crate::core::base::name::{Name, TableId};
use crate::core::base::time::{Time, parse_aws_time};
use crate::core::schema::view_query::ViewQuery;
use crate::core::sql::Dialect;
use crate::core::trace::models::{DbtExposure, DbtModel, DbtProject, Materialization};

impl Manifest {
    pub fn generated_at(&self) -> Option<Time> {
        parse_aws_time(self.metadata["generated_at"].as_str()?)
    }

    pub fn project(&self) -> DbtProject {
        let relations = Relations::of(self);
        let tables: HashMap<_, _> = relations.all.iter().map(|it| (it.unique_id, &it.table)).collect();
        let dialect = match self.metadata["adapter_type"].as_str() {
            None | Some("athena" | "trino" | "presto" | "starburst") => Dialect::Trino,
            Some("spark" | "glue" | "databricks") => Dialect::Hive,
            Some(_) => Dialect::Other,
        };
        let built =
            relations.all.iter().filter(|it| ["model", "snapshot"].contains(&it.node.resource_type.as_str()));
        let models = built.map(|relation| {
            let node = relation.node;
            let sql = node
                .compiled_code
                .as_deref()
                .filter(|_| node.language.as_deref().is_none_or(|it| it == "sql"));
            DbtModel {
                unique_id: relation.unique_id.into(),
                table: relation.table.clone(),
                query: ViewQuery {
                    sql: sql.map(Into::into),
                    dialect,
                    default_database: Some(relation.table.database.clone()),
                    ..ViewQuery::default()
                },
                depends_on: self.tables_behind(&node.depends_on.nodes, &tables),
                is_iceberg: node.config.table_type.as_str().map(|it| it.eq_ignore_ascii_case("iceberg")),
                partitioned_by: list(&node.config.partitioned_by)
                    .map(|keys| keys.iter().map(|key| Name::new(key)).collect()),
                materialization: match (
                    node.config.materialized.as_deref(),
                    node.config.on_schema_change.as_deref(),
                ) {
                    (Some("view"), _) => Materialization::View,
                    (None | Some("table" | "table_hive_ha"), _) => Materialization::Table,
                    (Some("incremental"), _) if node.config.full_refresh == true => Materialization::Table,
                    // Under `fail`, other columns can be deployed only by a full refresh.
                    (Some("incremental"), on_change) => Materialization::Incremental {
                        adds_columns: matches!(
                            on_change,
                            Some("append_new_columns" | "sync_all_columns" | "fail")
                        ),
                        drops_and_retypes: matches!(on_change, Some("sync_all_columns" | "fail")),
                    },
                    _ => Materialization::Other,
                },
            }
        });
        let exposures = self.exposures.values().map(|exposure| DbtExposure {
            name: exposure.name.as_str().into(),
            owner: owner(&exposure.owner),
            depends_on: self.tables_behind(&exposure.depends_on.nodes, &tables),
        });
        let name =
            [&self.metadata["project_name"], &self.metadata["project_id"]].into_iter().find_map(scalar);
        let name =
            name.or_else(|| Some(self.nodes.values().next()?.package_name.clone())).unwrap_or_default();
        DbtProject { name: name.into(), models: models.collect(), exposures: exposures.collect() }
    }

    /// An ephemeral model is no table, and stands for those that it reads.
    fn tables_behind(&self, ids: &[String], tables: &HashMap<&str, &TableId>) -> BTreeSet<TableId> {
        let (mut due, mut seen, mut found) = (Vec::from_iter(ids), HashSet::new(), BTreeSet::new());
        while let Some(id) = due.pop() {
            match (tables.get(id.as_str()), self.nodes.get(id)) {
                (Some(table), _) => found.extend([(*table).clone()]),
                (None, Some(node))
                    if node.config.materialized.as_deref() == Some("ephemeral") && seen.insert(id) =>
                {
                    due.extend(&node.depends_on.nodes);
                }
                _ => {}
            }
        }
        found
    }
}

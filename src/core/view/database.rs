//! A database as `show` presents it: one line for each table.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::core::audit::inputs::Inputs;
use crate::core::audit::summary::Summary;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::catalog::Presence;
use crate::core::lineage::meaning::Inherited;
use crate::core::rules::finding::Finding;
use crate::core::schema::dataset::Kind;
use crate::core::view::table::TableView;

pub struct DatabaseView {
    pub name: Name,
    pub last_seen: Option<Time>,
    pub tables: Vec<TableSummary>,
    pub findings: Vec<Finding>,
}

pub struct TableSummary {
    pub id: TableId,
    pub kind: Option<Kind>,
    pub is_governed: bool,
    pub is_excluded: bool,
    pub presence: Presence,
    pub owner: Option<Owner>,
    pub sensitivity: Option<Inherited>,
    /// Columns and inner fields in the catalog.
    pub personal_fields: usize,
    pub findings: Summary,
}

impl DatabaseView {
    /// The scope of `inputs` is the database, and `findings` are its audit's.
    pub fn new(inputs: &Inputs<'_>, name: &Name, findings: Vec<Finding>) -> Result<Self> {
        let mut counts: BTreeMap<_, Summary> = BTreeMap::new();
        for finding in &findings {
            let summary = counts.entry(finding.table()).or_default();
            *summary = summary.counting([finding]);
        }
        let summary = |id: TableId| {
            let loaded = inputs.load(&id)?;
            let view = TableView::new(inputs, &loaded, &|_| true);
            let observed = view.observed.map(|table| &table.dataset);
            Ok(TableSummary {
                kind: observed.or(view.dataset()).and_then(|dataset| dataset.kind),
                is_governed: view.governed.is_some(),
                is_excluded: view.is_excluded(),
                presence: view.presence,
                owner: view.owner().cloned(),
                sensitivity: view.meaning.sensitivity(&Subject::of_table(&id)).cloned(),
                personal_fields: view.personal_fields().len(),
                findings: counts.get(&Some(id.clone())).copied().unwrap_or_default(),
                id,
            })
        };
        let tables = inputs.table_ids().into_par_iter().map(summary).collect::<Result<_>>()?;
        let last_seen =
            inputs.catalog.databases.get(name).and_then(|database| database.newest()).map(|stamp| stamp.at);
        Ok(Self { name: name.clone(), last_seen, tables, findings })
    }
}

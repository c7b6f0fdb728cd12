//! Finds the Iceberg columns that have swapped names since their type was written.
//!
//! A type holds no field ids, so they come from the last snapshot that had the columns in the type's order. A swap
//! changes the order of the names, and the past of no other table is read.

use std::sync::Arc;

use crate::core::base::error::Result;
use crate::core::base::name::ObjectId;
use crate::core::model::policy::Policy;
use crate::core::proof::record::EvidenceSource;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::table::Table;

fn has_same_order(governed: &Dataset, table: &Table) -> bool {
    let shared = |own: &'_ Dataset, other: &'_ Dataset| {
        Vec::from_iter(
            own.elements().iter().map(|it| it.name.clone()).filter(|name| other.element(name).is_some()),
        )
    };
    shared(governed, &table.dataset) == shared(&table.dataset, governed)
}

/// `content` is the id of `table`.
pub fn with_swapped_names(
    governed: &Dataset,
    table: Arc<Table>,
    content: ObjectId,
    source: &dyn EvidenceSource,
    policy: &Policy,
) -> Result<Arc<Table>> {
    if table.facts.field_ids.is_empty() || has_same_order(governed, &table) {
        return Ok(table);
    }
    for version in source.versions_up_to(&governed.id, content)?.iter().rev() {
        // The ids of a table that was dropped say nothing of the one that replaced it.
        let Some(content) = version.content else { break };
        let earlier = source.read(&governed.id, content, &policy.parameters)?;
        if has_same_order(governed, &earlier) {
            let mut facts = table.facts.clone();
            facts.swapped_names = table.swapped_since(&earlier);
            return Ok(Arc::new(Table::new(table.dataset.clone(), facts)));
        }
    }
    Ok(table)
}

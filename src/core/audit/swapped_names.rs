//! Finds the Iceberg columns that have swapped names since their type was written.
//!
//! A type holds no field ids, so they come from the last snapshot that had the columns in the type's order. A swap
//! changes the order of the names, and the past of no other table is read.

use std::collections::HashMap;
use std::sync::Arc;

use crate::core::base::error::Result;
use crate::core::base::name::{Name, ObjectId};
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
    // Today's name of each column that had another in `later`. It is followed a snapshot at a time, since the
    // table may also have moved or been rebuilt.
    let (mut later, mut names) = (table.clone(), HashMap::<Name, Name>::new());
    for version in source.versions_up_to(&governed.id, content)?.iter().rev() {
        // The ids of a table that was dropped say nothing of the one that replaced it.
        let Some(content) = version.content else { break };
        let earlier = source.read(&governed.id, content, &policy.parameters)?;
        let swaps = later.swapped_since(&earlier).into_iter();
        names.extend(Vec::from_iter(swaps.map(|(old, new)| (old, names.get(&new).cloned().unwrap_or(new)))));
        if has_same_order(governed, &earlier) {
            let old_names = earlier.dataset.elements().iter().map(|it| &it.name);
            let swapped = old_names
                .filter_map(|old| Some((old.clone(), names.get(old).filter(|new| *new != old)?.clone())));
            let mut facts = table.facts.clone();
            facts.swapped_names = swapped.collect();
            return Ok(Arc::new(Table::new(table.dataset.clone(), facts)));
        }
        later = earlier;
    }
    Ok(table)
}

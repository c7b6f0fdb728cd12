//! Reads a table as the release did that wrote its type, so that an upgrade by itself causes no drift.
//!
//! `settings-unpinned` points out each such table, and `adopt --pin` brings its type up to date.

use std::sync::Arc;

use crate::core::base::error::Result;
use crate::core::base::name::ObjectId;
use crate::core::model::policy::Policy;
use crate::core::proof::record::EvidenceSource;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::diff::{Side, diff};
use crate::core::schema::table::Table;

/// `content` is the id of `table`.
pub fn as_its_type_reads_it(
    governed: &Dataset,
    table: Arc<Table>,
    content: ObjectId,
    source: &dyn EvidenceSource,
    policy: &Policy,
) -> Result<Arc<Table>> {
    let table = if policy.pins_settings() { table } else { by_nearer_columns(governed, table) };
    without_unpinned_settings(governed, table, content, source, policy)
}

/// Format 1 adopted Glue's `Columns` even where a definition overrides them.
fn by_nearer_columns(governed: &Dataset, table: Arc<Table>) -> Arc<Table> {
    let Some(listed) = &table.facts.by_listed_columns else { return table };
    let distance = |table: &Table| {
        table.dataset.elements.is_some().then(|| diff(Side::Governed(governed), Side::Observed(table)).len())
    };
    if distance(&table).is_none_or(|defined| distance(listed) < Some(defined)) {
        listed.clone()
    } else {
        table
    }
}

/// Releases up to 0.2.0 did not look for the serde's settings among the table's parameters, so their types lack
/// these. Such a setting is no drift while it has had one value ever since such a release last saw the table.
fn without_unpinned_settings(
    governed: &Dataset,
    table: Arc<Table>,
    content: ObjectId,
    source: &dyn EvidenceSource,
    policy: &Policy,
) -> Result<Arc<Table>> {
    let (Some(pinned), Some(settings)) = (&governed.read_settings, &table.dataset.read_settings) else {
        return Ok(table);
    };
    let mut keys = table.facts.settings_among_parameters.clone();
    keys.retain(|key| pinned.get(key).is_none() && settings.get(key).is_some());
    if keys.is_empty() {
        return Ok(table);
    }
    let versions = source.versions_up_to(&governed.id, content)?;
    for version in versions.iter().rev() {
        if let Some(content) = version.content {
            let earlier = source.read(&governed.id, content, &policy.parameters)?;
            let earlier = earlier.dataset.read_settings.as_ref();
            keys.retain(|key| earlier.and_then(|it| it.get(key)) == settings.get(key));
        }
        if keys.is_empty() || source.is_of_older_release(version)? {
            break;
        }
        // A shallow clone cannot show that the setting is an old one.
        if version.hides_earlier {
            return Ok(table);
        }
    }
    if versions.is_empty() || keys.is_empty() {
        return Ok(table);
    }
    let (mut dataset, mut facts) = (table.dataset.clone(), table.facts.clone());
    let mut compared = settings.clone();
    for key in keys {
        facts.unpinned_settings.insert(&key, settings.get(&key).unwrap_or_default());
        compared.remove(&key);
    }
    dataset.read_settings = Some(compared);
    Ok(Arc::new(Table::new(dataset, facts)))
}

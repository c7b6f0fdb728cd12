//! Guesses which ungoverned table is a governed one under a new name. Glue has no rename for tables,
//! so this is never more than a hint.

use std::collections::{BTreeMap, HashSet};

use super::inputs::Inputs;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::catalog::Presence;
use crate::core::rules::dataset_removed;
use crate::core::rules::finding::Finding;
use crate::core::schema::dataset::{Dataset, Element};
use crate::core::schema::diff::similar_name;
use crate::core::schema::format::normal_location;
use crate::core::schema::series::is_shard;

/// A missing table's name is compared with at most this many names of tables that have its columns.
const MOST_CANDIDATES: usize = 32;

/// What a table keeps when it is renamed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Trait {
    Location(String),
    Columns(Vec<(Name, Name)>),
}

/// The strongest first.
fn traits(dataset: &Dataset) -> impl Iterator<Item = Trait> + use<> {
    let column = |element: &Element| {
        (element.name.clone(), Name::new(&element.parsed_type().map(|it| it.to_string()).unwrap_or_default()))
    };
    let columns: Vec<_> = dataset.elements().iter().map(column).collect();
    let location = dataset.location.as_deref().map(|it| Trait::Location(normal_location(it).into_owned()));
    location.into_iter().chain((!columns.is_empty()).then_some(Trait::Columns(columns)))
}

/// For each of the governed tables `ids` that the catalog lacks, the ungoverned table with its location
/// or its columns. That table is in the same database, or has the same name in another.
pub fn likely_table_renames<'i>(
    inputs: &Inputs<'_>,
    ids: impl Iterator<Item = &'i TableId>,
) -> Result<BTreeMap<TableId, TableId>> {
    let (model, policy) = (inputs.model, inputs.model.policy());
    let gone: Vec<_> = ids
        .filter(|id| {
            inputs.catalog.presence(id) == Presence::Absent && !model.excludes(id) && !is_shard(&id.table)
        })
        .collect();
    if gone.is_empty() {
        return Ok(BTreeMap::new());
    }
    let (databases, names): (HashSet<_>, HashSet<_>) =
        gone.iter().map(|id| (&id.database, &id.table)).unzip();
    let mut candidates: BTreeMap<Trait, Vec<TableId>> = BTreeMap::new();
    for (id, content) in inputs.catalog.tables() {
        let is_near = databases.contains(&id.database) || names.contains(&id.table);
        if is_near && !model.index().has(&id) && !model.excludes(&id) && !is_shard(&id.table) {
            for shared in traits(&inputs.tables.read(&id, content, &policy.parameters)?.dataset) {
                candidates.entry(shared).or_default().push(id.clone());
            }
        }
    }
    let mut renames = BTreeMap::new();
    for old in gone {
        let Some(governed) = model.read(old)? else { continue };
        let new = traits(&governed.dataset).find_map(|shared| best_match(old, candidates.get(&shared)?));
        // A table that the type names under `formerly` is its past, and not its future.
        let new = new.filter(|new| governed.dataset.former_ids().all(|former| former != **new));
        renames.extend(new.map(|new| (old.clone(), new.clone())));
    }
    Ok(renames)
}

/// `candidates` are in order.
fn best_match<'c>(old: &TableId, candidates: &'c [TableId]) -> Option<&'c TableId> {
    let first = candidates.partition_point(|id| id < old).saturating_sub(MOST_CANDIDATES / 2);
    let near = candidates[first..].iter().take(MOST_CANDIDATES);
    let near: Vec<_> = near.filter(|id| id.database == old.database || id.table == old.table).collect();
    if let [only] = near[..] {
        return Some(only);
    }
    let name = similar_name(&old.table, near.iter().map(|id| &id.table))?;
    near.into_iter().find(|id| id.table == *name)
}

/// Gives each `dataset-removed` among `findings` the hint that its table may have been renamed.
pub fn hint_at_renamed_tables(inputs: &Inputs<'_>, findings: &mut [Finding]) -> Result<()> {
    let removed = findings.iter_mut().filter(|finding| *finding.rule == dataset_removed::RULE);
    let mut removed: BTreeMap<_, _> =
        removed.filter_map(|finding| Some((finding.table()?, finding))).collect();
    for (old, new) in likely_table_renames(inputs, removed.keys())? {
        if let Some(finding) = removed.get_mut(&old) {
            finding.context_mut().hint = Some(format!(
                "perhaps renamed to {new}, which has no type and has the same location or columns"
            ));
        }
    }
    Ok(())
}

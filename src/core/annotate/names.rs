//! Settles what a sheet leaves to the lake: the database of a table, and whether `NA` is a column.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::lake::Lake;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId};
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::base::words::some_of;
use crate::core::model::edit::annotation::Annotation;

/// Excel cuts the name of a worksheet there.
const LONGEST_WORKSHEET_NAME: usize = 31;

fn table_without_database(row: &Annotation) -> Option<TableId> {
    row.subject.table().filter(|id| id.database.as_str().is_empty())
}

fn may_name_no_column(row: &Annotation) -> bool {
    row.subject.column().is_some_and(|name| *name == Name::new("NA")) && row.subject.inner().is_empty()
}

pub fn needs_settling(rows: &[Annotation]) -> bool {
    rows.iter().any(|row| table_without_database(row).is_some() || may_name_no_column(row))
}

/// `rows` are those of one file, and `given` is from `--database`. Returns the databases that the tables' names gave.
pub fn settle_names(
    lake: &Lake<'_>,
    rows: &mut [Annotation],
    given: Option<&Name>,
) -> Result<BTreeSet<Name>> {
    let all = lake.inputs.with_scope(&Scope::default()).table_ids();
    let usable =
        all.iter().filter(|id| given.map_or_else(|| !lake.excludes(id), |name| id.database == *name));
    let by_name = usable.into_group_map_by(|id| &id.table);
    let mut candidates = BTreeMap::new();
    for (name, place) in rows.iter().filter_map(|row| Some((table_without_database(row)?.table, &row.place)))
    {
        candidates.entry(name.clone()).or_insert_with(|| {
            let is_cut = name.as_str().chars().count() == LONGEST_WORKSHEET_NAME;
            let longer = || {
                all.iter()
                    .filter(|id| is_cut && id.table.to_lower().as_str().starts_with(name.to_lower().as_str()))
                    .collect()
            };
            (by_name.get(&name).cloned().unwrap_or_else(longer), place.clone())
        });
    }
    let known = || candidates.values().map(|(ids, _)| ids).filter(|ids| !ids.is_empty());
    let holding = known().flat_map(|ids| ids.iter().map(|id| &id.database).unique()).counts();
    let with_all = holding
        .iter()
        .filter(|(_, tables)| **tables == known().count())
        .map(|(name, _)| *name)
        .exactly_one()
        .ok();
    // A name that matches nothing gets a suggestion from the database that most others are in.
    let usual =
        given.or(holding.iter().max_by_key(|(name, tables)| (**tables, *name)).map(|(name, _)| *name));
    let usual = usual.or(all.first().map(|id| &id.database)).cloned().unwrap_or_default();
    let (mut settled, mut faults) = (BTreeMap::new(), Vec::new());
    for (name, (ids, place)) in &candidates {
        match ids.iter().filter(|id| with_all.is_none_or(|database| id.database == *database)).at_most_one() {
            Ok(id) => drop(
                settled
                    .insert(name.clone(), id.map_or_else(|| TableId::new(&usual, name), |id| (*id).clone())),
            ),
            Err(_) => faults.push(
                Error::new(format!(
                    "the sheet names no database, and `{}` may be {}",
                    name.as_str(),
                    some_of(ids, 5)
                ))
                .at(place)
                .next("say which with --database NAME, or add a column `database`; no file was changed"),
            ),
        }
    }
    Error::all(faults)?;
    for row in rows {
        if let Some(id) = table_without_database(row) {
            let moved = row.subject.moved(&Subject::of_table(&id), &Subject::of_table(&settled[&id.table]));
            row.subject = moved.unwrap_or_else(|| row.subject.clone());
        }
        if let Some(id) = row.subject.table().filter(|_| may_name_no_column(row))
            && lake.type_of(&id)?.is_some_and(|it| !it.dataset.has(&row.subject))
        {
            row.subject = Subject::of_table(&id);
            row.claims.required.take_if(|required| !*required);
        }
    }
    Ok(settled.into_values().filter(|_| given.is_none()).map(|id| id.database).collect())
}

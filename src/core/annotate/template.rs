//! The rows of the sheet that is handed out: every table and field, with the claims that are written on it.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::lake::Lake;
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::base::subject::{Step, Subject};
use crate::core::schema::dataset::{Element, Meaning};

#[derive(Debug, Clone)]
pub struct TemplateRow {
    pub subject: Subject,
    /// A field's Hive type, or a table's kind.
    pub shape: String,
    /// The catalog's comment.
    pub comment: String,
    /// Nothing inherited, or the sheet would write that into the type when it comes back.
    pub meaning: Meaning,
    /// How many recorded queries read it. `None` if no history is recorded.
    pub queries: Option<usize>,
}

pub fn template_rows(lake: &Lake<'_>) -> Result<Vec<TemplateRow>> {
    let mut ids = lake.inputs.table_ids();
    ids.retain(|id| !lake.excludes(id));
    let tables = ids.par_iter().map(|id| rows_of_table(lake, id)).collect::<Result<Vec<_>>>()?;
    let usage = lake.inputs.tables.usage(lake.inputs.now, lake.inputs.model.policy().max_lineage_age)?;
    let counted = |row: TemplateRow| TemplateRow {
        queries: usage.as_ref().map(|log| log.queries(&row.subject)),
        ..row
    };
    Ok(tables.into_iter().flatten().map(counted).collect())
}

fn rows_of_table(lake: &Lake<'_>, id: &TableId) -> Result<Vec<TemplateRow>> {
    let Some(found) = lake.type_of(id)? else { return Ok(Vec::new()) };
    let (dataset, observed) = (&found.dataset, lake.inputs.pair(id)?.observed);
    let catalog = observed.as_ref().map_or(dataset, |table| &table.dataset);
    let mut rows = vec![TemplateRow {
        queries: None,
        subject: dataset.subject(),
        shape: dataset.kind.or(catalog.kind).map(|kind| kind.to_string()).unwrap_or_default(),
        comment: catalog
            .description
            .as_deref()
            .or(dataset.description.as_deref())
            .unwrap_or_default()
            .to_owned(),
        meaning: if lake.inputs.model.index().has(id) { dataset.meaning.clone() } else { Meaning::default() },
    }];
    for (element, observed) in dataset.elements().iter().zip(catalog.counterparts(dataset)) {
        let observed = observed.unwrap_or(element);
        rows.push(TemplateRow {
            queries: None,
            subject: dataset.field_subject(&element.name, &[]),
            shape: element
                .hive_type
                .as_deref()
                .or(observed.hive_type.as_deref())
                .unwrap_or_default()
                .to_owned(),
            comment: observed
                .description
                .as_deref()
                .or(element.description.as_deref())
                .unwrap_or_default()
                .to_owned(),
            meaning: element.meaning.clone(),
        });
        rows.extend(inner_rows(id, element));
    }
    // A name that the catalog has twice gets one row.
    let mut seen = HashSet::new();
    rows.retain(|row| lake.inputs.scope.covers(&row.subject) && seen.insert(row.subject.clone()));
    Ok(rows)
}

/// The members of structs at any depth, and whatever else the type lists.
fn inner_rows(id: &TableId, element: &Element) -> Vec<TemplateRow> {
    let listed: HashMap<&[Step], &Meaning> = element.meanings().skip(1).collect();
    let row = |path: &[Step], shape: String, meaning: Option<&Meaning>| TemplateRow {
        queries: None,
        subject: Subject::of_field(id, &element.name, path),
        shape,
        comment: String::new(),
        meaning: meaning.cloned().unwrap_or_default(),
    };
    let mut rows = Vec::new();
    if let Some(whole) = element.nested_type() {
        whole.walk(&mut |path, hive_type| {
            let meaning = listed.get(path).copied();
            if meaning.is_some() || matches!(path.last(), Some(Step::Member(_))) {
                rows.push(row(path, hive_type.to_string(), meaning));
            }
        });
    }
    // A path that is both typed and listed gets two rows here, of which the caller keeps the first.
    rows.extend(element.fields.iter().map(|field| row(&field.path, String::new(), Some(&field.meaning))));
    rows
}

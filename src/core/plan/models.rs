//! What a run of a dbt model would make of its table.

use std::collections::{HashMap, HashSet};

use crate::core::base::name::Name;
use crate::core::base::words::some_of;
use crate::core::lineage::query_lineage::QueryLineage;
use crate::core::schema::dataset::{Element, Kind};
use crate::core::schema::edit::{ColumnEdit, TableEdit};
use crate::core::schema::format::TableFormat;
use crate::core::schema::hive::{HiveType, Primitive, TypeFamily};
use crate::core::schema::table::Table;
use crate::core::trace::models::{DbtModel, Materialization};

#[derive(Default)]
pub struct PlannedModel {
    pub edits: Vec<TableEdit>,
    /// It becomes a view or stops being one, so nothing of its present entry stays.
    pub starts_anew: bool,
    /// What cannot be told of its query. That is no news while the query is as it last ran.
    pub not_checked: Vec<String>,
    /// How its settings differ from the table, where it cannot be told what they would make of it.
    pub other_settings: Vec<String>,
    /// New columns whose type is unknown.
    pub untyped: Vec<Name>,
}

/// Whether Athena may store a value of the type `given` as `stored`, which depends on the table's format.
fn may_be_stored_as(given: &HiveType, stored: &HiveType) -> bool {
    match given.primitive().zip(stored.primitive()) {
        Some((Primitive::Integer { bits: ..=32 }, Primitive::Integer { bits: ..=32 })) => true,
        Some((Primitive::Temporal(..), Primitive::Temporal(..))) => true,
        Some((given, stored)) if given.family() == Some(TypeFamily::Text) => {
            stored.family() == given.family()
        }
        _ => given == stored,
    }
}

/// `lineage` is that of the model's query, and `present` its table in the catalog.
pub fn plan_model(model: &DbtModel, lineage: &QueryLineage, present: Option<&Table>) -> PlannedModel {
    let unchanged = |why: String| PlannedModel { not_checked: vec![why], ..PlannedModel::default() };
    let (Some(sql), is_view) = (&model.query.sql, model.materialization == Materialization::View) else {
        return unchanged("the manifest has no compiled SQL for it".to_owned());
    };
    let types = match (&lineage.given_types, lineage.faults.first()) {
        _ if model.materialization == Materialization::Other => {
            return unchanged("dbt gives it other columns than its query has".to_owned());
        }
        (_, Some(fault)) => return unchanged(format!("its query would fail: {fault}")),
        (Some(types), None) => types,
        (None, None) => {
            return unchanged(format!("its columns cannot be told: {}", some_of(&lineage.unknown, 1)));
        }
    };
    let starts_anew = present
        .is_some_and(|table| table.dataset.kind == Some(if is_view { Kind::Table } else { Kind::View }));
    let present = present.filter(|_| !starts_anew);
    let other_settings =
        present.filter(|_| !is_view).map(|table| other_settings(model, table)).unwrap_or_default();
    let (mut planned, mut columns, mut untyped) =
        (PlannedModel { starts_anew, other_settings, ..PlannedModel::default() }, Vec::new(), Vec::new());
    for (column, given) in lineage.columns.iter().zip(types) {
        let stored =
            present.and_then(|table| table.dataset.element(&column.name)).and_then(Element::parsed_type);
        untyped.extend(given.is_none().then_some(&column.name));
        let hive_type = match (given, stored) {
            (Some(given), Some(stored)) if !may_be_stored_as(given, &stored) => Some(given.clone()),
            (given, stored) => stored.or_else(|| given.clone()),
        };
        planned.untyped.extend(hive_type.is_none().then(|| column.name.clone()));
        columns.push(ColumnEdit {
            name: column.name.clone(),
            hive_type: hive_type.map(|it| it.to_string().into()),
        });
    }
    if !untyped.is_empty() {
        planned.not_checked.push(format!("its query does not tell the type of {}", some_of(&untyped, 5)));
    }
    if let (Materialization::Incremental { adds_columns, drops_and_retypes }, Some(table)) =
        (model.materialization, present)
    {
        let (kept, waiting) = incremental_columns(columns, table, adds_columns, drops_and_retypes);
        columns = kept;
        if !waiting.is_empty() {
            planned
                .not_checked
                .push(format!("it is incremental, and only a full refresh changes {}", some_of(&waiting, 5)));
        }
    }
    planned.edits.push(TableEdit::Columns(columns));
    if is_view {
        planned
            .edits
            .push(TableEdit::Query { sql: sql.clone(), default_database: model.table.database.clone() });
    }
    planned
}

fn other_settings(model: &DbtModel, table: &Table) -> Vec<String> {
    let is_iceberg = table.dataset.table_format == Some(TableFormat::Iceberg);
    let keys = table.dataset.partition_keys.as_ref().filter(|_| !is_iceberg);
    let differences = [
        ("table_type", model.is_iceberg.is_some_and(|wanted| wanted != is_iceberg)),
        (
            "partitioned_by",
            model.partitioned_by.as_ref().zip(keys).is_some_and(|(wanted, present)| wanted != present),
        ),
    ];
    let differing = differences.into_iter().filter(|(_, differs)| *differs);
    differing
        .map(|(setting, _)| {
            format!("its `{setting}` is not the table's, so a build would change how it is stored")
        })
        .collect()
}

/// The columns after an incremental run, which keeps their order, and those that it leaves although they differ.
fn incremental_columns(
    given: Vec<ColumnEdit>,
    table: &Table,
    adds: bool,
    syncs: bool,
) -> (Vec<ColumnEdit>, Vec<Name>) {
    let by_name: HashMap<_, _> = given.iter().map(|column| (&column.name, column)).collect();
    let (mut columns, mut waiting, mut known) = (Vec::new(), Vec::new(), HashSet::new());
    for (element, stored) in table.columns() {
        known.insert(&element.name);
        let new = by_name.get(&element.name).copied();
        if syncs {
            columns.extend(new.cloned());
            continue;
        }
        if new.is_none_or(|new| new.hive_type.as_deref().map(HiveType::parse).as_ref() != stored) {
            waiting.push(element.name.clone());
        }
        columns.push(ColumnEdit { name: element.name.clone(), hive_type: None });
    }
    for new in given.iter().filter(|column| !known.contains(&column.name)) {
        if adds { columns.push(new.clone()) } else { waiting.push(new.name.clone()) }
    }
    (columns, waiting)
}

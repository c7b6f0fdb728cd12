//! What is kept of a list of partitions, and where their columns cannot be read as the table's.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::coercion::{Coercion, coercion};
use crate::core::base::name::{Name, Text};
use crate::core::base::time::Time;
use crate::core::schema::column_access::ColumnAccess;
use crate::core::schema::hive::HiveType;
use crate::core::schema::table::Table;

pub fn is_null_value(value: &str) -> bool {
    matches!(value, "__HIVE_DEFAULT_PARTITION__" | "\\N")
}

/// A name and a type.
pub type PartitionColumn = (Name, Text);

/// One partition, as an example of those that share its schema.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Example {
    pub created: Option<Time>,
    /// Each key with its value, which is masked if the key is personal.
    pub values: Vec<(Name, Text)>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PartitionSchema {
    /// Positions in the survey's `columns`.
    pub columns: Vec<usize>,
    pub partitions: usize,
    pub first: Example,
    pub newest: Example,
}

/// The stored summary of one list of partitions. Its fields' names are the stored format.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Survey {
    pub at: Time,
    /// It lists all of the table's partitions, each with its columns.
    pub is_complete: bool,
    pub partitions: usize,
    /// Schemas share most of their columns, so each is stored once.
    pub columns: Vec<PartitionColumn>,
    pub schemas: Vec<PartitionSchema>,
    /// How many partitions have a schema that was not kept, because there were too many.
    pub left_out: usize,
    /// It lists all of the table's partitions, with their columns or without.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lists_all: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bad_values: Vec<BadValues>,
}

/// The partitions whose value for one key is not of that key's type.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BadValues {
    pub key: PartitionColumn,
    pub is_certain: bool,
    pub partitions: usize,
    pub first: Example,
    pub newest: Example,
}

/// A column of the table that some partitions give another type, or a key that they give a value of another type.
#[derive(Debug, Clone)]
pub struct PartitionMismatch {
    pub column: Name,
    pub table_type: HiveType,
    /// Each type once. Empty for a key.
    pub partition_types: BTreeSet<String>,
    /// False if Athena may be able to read all of them.
    pub is_certain: bool,
    pub partitions: usize,
    /// More may differ, among the schemas that were not kept.
    pub is_lower_bound: bool,
    pub listed: usize,
    pub listed_at: Time,
    pub first: Example,
    pub newest: Example,
}

/// The columns that a table's files hold, to match a partition's against.
pub(super) struct TableColumns<'t> {
    access: ColumnAccess,
    columns: Vec<(&'t Name, &'t HiveType)>,
    positions: HashMap<&'t Name, usize>,
}

impl<'t> TableColumns<'t> {
    pub fn of(table: &'t Table) -> Self {
        let stored = table.columns().filter(|(column, _)| !table.dataset.is_partition_key(&column.name));
        let columns: Vec<_> =
            stored.filter_map(|(column, hive_type)| Some((&column.name, hive_type?))).collect();
        let positions = columns.iter().map(|(name, _)| *name).zip(0..).collect();
        Self { access: table.facts.access, columns, positions }
    }

    /// The position of each of the table's columns that `schema` does not fit, with the partition's type.
    pub fn misfits<'s>(
        &self,
        schema: impl Iterator<Item = &'s PartitionColumn>,
    ) -> Vec<(usize, HiveType, Coercion)> {
        let misfit = |(position, (name, text)): (usize, &PartitionColumn)| {
            let position = match self.access {
                ColumnAccess::ByPosition => position,
                ColumnAccess::ByName | ColumnAccess::Unknown => *self.positions.get(name)?,
                // Iceberg keeps its partitions in its own files.
                ColumnAccess::ByFieldId => return None,
            };
            let own_type = HiveType::parse(text);
            let outcome = coercion(&own_type, self.columns.get(position)?.1);
            (outcome != Coercion::Works).then_some((position, own_type, outcome))
        };
        schema.enumerate().filter_map(misfit).collect()
    }
}

/// Judged against the table as it is now, since a crawler changes the table and leaves its partitions.
pub fn mismatches(survey: &Survey, table: &Table) -> Vec<PartitionMismatch> {
    let (own, mut found) = (TableColumns::of(table), BTreeMap::new());
    for schema in &survey.schemas {
        for (position, own_type, outcome) in
            own.misfits(schema.columns.iter().filter_map(|at| survey.columns.get(*at)))
        {
            let mismatch = found.entry(position).or_insert_with(|| PartitionMismatch {
                column: own.columns[position].0.clone(),
                table_type: own.columns[position].1.clone(),
                partition_types: BTreeSet::new(),
                is_certain: false,
                partitions: 0,
                is_lower_bound: survey.left_out > 0,
                listed: survey.partitions,
                listed_at: survey.at,
                first: schema.first.clone(),
                newest: schema.newest.clone(),
            });
            mismatch.partition_types.insert(own_type.to_string());
            mismatch.is_certain |= outcome == Coercion::Fails;
            mismatch.partitions += schema.partitions;
            mismatch.first = mismatch.first.clone().min(schema.first.clone());
            mismatch.newest = mismatch.newest.clone().max(schema.newest.clone());
        }
    }
    found.into_values().collect()
}

/// Those whose key still has the type that it had.
pub fn bad_values(survey: &Survey, table: &Table) -> Vec<PartitionMismatch> {
    let mismatch = |bad: &BadValues| {
        let (key, listed_type) = &bad.key;
        let table_type = table.dataset.element(key)?.parsed_type()?;
        (table_type == HiveType::parse(listed_type)).then(|| PartitionMismatch {
            column: key.clone(),
            table_type,
            partition_types: BTreeSet::new(),
            is_certain: bad.is_certain,
            partitions: bad.partitions,
            is_lower_bound: false,
            listed: survey.partitions,
            listed_at: survey.at,
            first: bad.first.clone(),
            newest: bad.newest.clone(),
        })
    };
    survey.bad_values.iter().filter_map(mismatch).collect()
}

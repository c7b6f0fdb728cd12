//! Sums up one table's partitions as they stream past, and keeps almost none of them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use super::claim::{Claim, Statement, spelled_as};
use super::coercion::{Coercion, value_fits};
use super::declared::why_partitions_are_ignored;
use super::partitions::{
    BadValues, Example, PartitionColumn, PartitionSchema, Survey, TableColumns, is_null_value,
};
use super::record::{Extent, Run, Source, TableRecord};
use crate::core::base::name::{Name, Text};
use crate::core::base::secrets::MASK;
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::base::words::count;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::hive::HiveType;
use crate::core::schema::table::Table;

/// So many schemas are kept that fit the table, so many that are in doubt, and so many that fail.
const MOST_SCHEMAS: usize = 50;

pub struct Partition {
    pub values: Vec<Text>,
    pub created: Option<Time>,
    /// `None` where the list leaves the columns out.
    pub columns: Option<Vec<PartitionColumn>>,
}

struct Key {
    name: Name,
    hive_type: Option<HiveType>,
    is_masked: bool,
}

struct KeyClaim {
    claim: Claim,
    position: usize,
    hive_type: Option<HiveType>,
    violations: u64,
}

pub struct PartitionTally {
    table: Arc<Table>,
    keys: Vec<Key>,
    /// By the position of their key.
    bad_values: BTreeMap<usize, BadValues>,
    claims: Vec<KeyClaim>,
    /// The hashes of the partitions so far, since lists may overlap.
    seen: HashSet<u64, RandomState>,
    schemas: HashMap<Vec<PartitionColumn>, PartitionSchema>,
    kept: [usize; 3],
    left_out: usize,
    without_columns: usize,
}

impl PartitionTally {
    /// Fails with the reason if the table's registered partitions say nothing.
    pub fn new(
        table: Arc<Table>,
        governed: Option<&Dataset>,
        is_personal: impl Fn(&Subject) -> bool,
    ) -> Result<Self, &'static str> {
        if let Some(why) = why_partitions_are_ignored(&table.dataset) {
            return Err(why);
        }
        let (own, written) = (&table.dataset, governed.map(Claim::all_in).unwrap_or_default());
        let (mut keys, mut claims) = (Vec::new(), Vec::new());
        for (position, name) in own.partition_keys.iter().flatten().enumerate() {
            let subject = own.field_subject(name, &[]);
            keys.push(Key {
                name: name.clone(),
                hive_type: own.type_at(&subject),
                is_masked: is_personal(&subject),
            });
            // `required` is judged even where nobody claims it, so that `review` can tell whoever does.
            let required = Claim { subject: subject.clone(), statement: Statement::Required };
            let listed = written
                .iter()
                .filter(|it| it.subject == subject && matches!(it.statement, Statement::Values(_)));
            let hive_type = governed.unwrap_or(own).type_at(&subject);
            claims.extend(listed.cloned().chain([required]).map(|claim| KeyClaim {
                claim,
                position,
                hive_type: hive_type.clone(),
                violations: 0,
            }));
        }
        Ok(Self {
            table,
            keys,
            bad_values: BTreeMap::new(),
            claims,
            seen: HashSet::new(),
            schemas: HashMap::new(),
            kept: [0; 3],
            left_out: 0,
            without_columns: 0,
        })
    }

    pub fn add(&mut self, Partition { values, created, columns }: Partition) -> Result<(), String> {
        if values.len() != self.keys.len() {
            let (id, keys) = (&self.table.dataset.id, count(self.keys.len(), "partition key"));
            return Err(format!(
                "a partition of {id} has {}, and the newest snapshot gives the table {keys}",
                count(values.len(), "value")
            ));
        }
        if !self.seen.insert(self.seen.hasher().hash_one(&values)) {
            return Ok(());
        }
        for KeyClaim { claim, position, hive_type, violations } in &mut self.claims {
            let value = &values[*position];
            *violations += u64::from(match &claim.statement {
                Statement::Values(allowed) => {
                    !is_null_value(value) && !allowed.contains(&spelled_as(hive_type.as_ref(), value))
                }
                _ => is_null_value(value),
            });
        }
        let shown = |(key, value): (&Key, &Text)| {
            (key.name.clone(), if key.is_masked { MASK.into() } else { value.clone() })
        };
        let example = Example { created, values: self.keys.iter().zip(&values).map(shown).collect() };
        self.add_bad_values(&values, &example);
        match columns {
            Some(columns) => self.add_schema(columns, example),
            None => self.without_columns += 1,
        }
        Ok(())
    }

    fn add_bad_values(&mut self, values: &[Text], example: &Example) {
        for (position, (key, value)) in self.keys.iter().zip(values).enumerate() {
            let Some(hive_type) = &key.hive_type else { continue };
            let outcome = value_fits(value, hive_type);
            if outcome == Coercion::Works || is_null_value(value) {
                continue;
            }
            let bad = self.bad_values.entry(position).or_insert_with(|| BadValues {
                key: (key.name.clone(), hive_type.to_string().into()),
                is_certain: outcome == Coercion::Fails,
                partitions: 0,
                first: example.clone(),
                newest: example.clone(),
            });
            bad.partitions += 1;
            bad.first = example.min(&bad.first).clone();
            bad.newest = example.max(&bad.newest).clone();
        }
    }

    fn add_schema(&mut self, columns: Vec<PartitionColumn>, example: Example) {
        if let Some(known) = self.schemas.get_mut(&columns) {
            known.partitions += 1;
            if example < known.first {
                known.first = example;
            } else if example > known.newest {
                known.newest = example;
            }
            return;
        }
        let misfits = TableColumns::of(&self.table).misfits(columns.iter());
        let worst = misfits.into_iter().map(|(.., outcome)| outcome).max().unwrap_or(Coercion::Works);
        if self.kept[worst as usize] == MOST_SCHEMAS {
            self.left_out += 1;
            return;
        }
        self.kept[worst as usize] += 1;
        self.schemas.insert(
            columns,
            PartitionSchema { columns: Vec::new(), partitions: 1, first: example.clone(), newest: example },
        );
    }

    pub fn lacks_columns(&self) -> bool {
        self.without_columns > 0
    }

    pub fn finish(self, at: Time, is_complete: bool) -> TableRecord {
        let (partitions, extent) =
            (self.seen.len(), if is_complete { Extent::Whole } else { Extent::SomePartitions });
        let run = |it: &KeyClaim| Run {
            rows: Some(partitions as u64),
            extent: extent.clone(),
            ..Run::new(&it.claim, it.claim.tests()[0], Source::Partitions, at, it.violations)
        };
        let runs = self.claims.iter().filter(|it| is_complete || it.violations > 0).map(run).collect();
        let mut survey = Survey {
            at,
            is_complete: is_complete && !self.lacks_columns(),
            lists_all: is_complete,
            bad_values: self.bad_values.into_values().collect(),
            partitions,
            columns: Vec::new(),
            schemas: Vec::new(),
            left_out: self.left_out,
        };
        let mut positions = HashMap::new();
        for (columns, schema) in itertools::sorted(self.schemas) {
            let mut position_of = |column: PartitionColumn| {
                *positions.entry(column.clone()).or_insert_with(|| {
                    survey.columns.push(column);
                    survey.columns.len() - 1
                })
            };
            let columns = columns.into_iter().map(&mut position_of).collect();
            survey.schemas.push(PartitionSchema { columns, ..schema });
        }
        let says_something = is_complete || !survey.schemas.is_empty() || !survey.bad_values.is_empty();
        TableRecord { runs, partitions: says_something.then_some(survey), ..TableRecord::default() }
    }
}

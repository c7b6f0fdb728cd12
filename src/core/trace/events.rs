//! The runs that OpenLineage events tell of.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;

use super::builds::{each_name_once, substitute};
use super::past::Then;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::lineage::query_lineage::{ColumnLineage, Derivation, Formula};
use crate::core::lineage::recorded::{Edges, JobRun};
use crate::core::model::policy::means_glue;
use crate::core::model::source::Label;
use crate::core::schema::format::normal_location;

/// A namespace and a name.
pub type DatasetName = (String, String);

/// What the events of one run say, without anything that may hold a value.
#[derive(Default)]
pub struct EventRun {
    pub at: Time,
    pub has_failed: bool,
    pub inputs: BTreeSet<DatasetName>,
    pub outputs: BTreeMap<DatasetName, Vec<FieldUse>>,
    /// The other names of each dataset.
    pub symlinks: HashMap<DatasetName, Vec<DatasetName>>,
}

/// A field that an output is computed from, joined on or filtered by.
pub struct FieldUse {
    pub dataset: DatasetName,
    pub field: String,
    /// The output's column and how, unless the field is only read.
    pub source_of: Option<(String, Derivation)>,
}

/// By the job's name and the run's id.
pub type EventRuns = BTreeMap<(Text, String), EventRun>;

/// Finds the table that a dataset is.
pub struct Datasets<'a> {
    then: Then<'a>,
    source: Option<&'a Label>,
    by_location: OnceCell<Result<HashMap<String, Vec<TableId>>>>,
    /// Those that are no table of the catalog.
    pub foreign: BTreeSet<DatasetName>,
}

impl<'a> Datasets<'a> {
    pub fn new(then: Then<'a>, source: Option<&'a Label>) -> Self {
        Self { then, source, by_location: OnceCell::new(), foreign: BTreeSet::new() }
    }

    fn by_name(&self, (namespace, name): &DatasetName) -> Option<TableId> {
        let (views, glue) =
            (self.then.views, namespace.strip_prefix("arn:").unwrap_or(namespace).split_once(":glue:"));
        let parts = match name.strip_prefix("table/").filter(|_| glue.is_some()) {
            Some(path) => path.splitn(2, '/').collect_vec(),
            None if name.contains('/') => return None,
            None => name.split('.').collect_vec(),
        };
        let id = match parts[..] {
            [database, table] => TableId::new(&Name::new(database), &Name::new(table)),
            [catalog, database, table]
                if means_glue(&Name::new(catalog), &views.model.policy().catalog_names) =>
            {
                TableId::new(&Name::new(database), &Name::new(table))
            }
            _ => return None,
        };
        if let Some((region, account)) = glue.and_then(|(_, place)| place.split_once(':')) {
            let id = self.then.in_model(&id, Some(&Label::of(account, region)));
            let origin = &views.catalog.databases.get(&id.database)?.origin;
            return origin.account().is_none_or(|own| own == account).then_some(id);
        }
        if let Some(host) = namespace.strip_prefix("awsathena://athena.") {
            let in_region = Label::of("0", host.split('.').next().unwrap_or_default());
            return Some(self.then.in_model(&id, Some(self.source.unwrap_or(&in_region))));
        }
        // These may be any metastore's, so they count only if the catalog has such a table. Other databases' never do.
        let scheme = namespace.split([':', '/']).next().unwrap_or_default();
        let may_be_glue = ["trino", "hive", "s3", "s3a", "file", "hdfs", ""].contains(&scheme);
        Some(self.then.in_model(&id, self.source))
            .filter(|id| may_be_glue && views.catalog.content(id).is_some())
    }

    /// Returns `None` unless just one table is there.
    fn by_location(&self, (namespace, name): &DatasetName) -> Result<Option<TableId>> {
        if !namespace.starts_with("s3") {
            return Ok(None);
        }
        let views = self.then.views;
        let read = || {
            let mut found = HashMap::<_, Vec<_>>::new();
            for (id, content) in views.catalog.tables() {
                if let Some(location) =
                    &views.tables.read(&id, content, &views.model.policy().parameters)?.dataset.location
                {
                    found.entry(normal_location(location).into_owned()).or_default().push(id);
                }
            }
            Ok(found)
        };
        let location = format!("{}/{}", namespace.trim_end_matches('/'), name.trim_start_matches('/'));
        let tables = self
            .by_location
            .get_or_init(read)
            .as_ref()
            .map_err(Clone::clone)?
            .get(&*normal_location(&location));
        Ok(tables.and_then(|tables| tables.iter().exactly_one().ok()).cloned())
    }

    fn table(&mut self, name: &DatasetName, run: &EventRun) -> Result<Option<TableId>> {
        let names = run.symlinks.get(name).into_iter().flatten().chain([name]).collect_vec();
        // An ARN says whose table it is, so no other name may overrule it.
        let arns = names.iter().copied().filter(|(namespace, _)| namespace.contains(":glue:")).collect_vec();
        let mut found =
            if arns.is_empty() { &names } else { &arns }.iter().find_map(|name| self.by_name(name));
        for name in names.iter().filter(|_| arns.is_empty()) {
            if found.is_none() {
                found = self.by_location(name)?;
            }
        }
        self.foreign.extend(found.is_none().then(|| name.clone()));
        Ok(found)
    }

    /// One for each table that the run writes, or one with no output if it writes none. A run that failed says nothing.
    pub fn runs(&mut self, job: &Text, run: &EventRun) -> Result<Vec<JobRun>> {
        if run.has_failed {
            return Ok(Vec::new());
        }
        let mut tables = HashMap::new();
        let used = run.outputs.values().flatten().map(|it| &it.dataset);
        for name in run.inputs.iter().chain(run.outputs.keys()).chain(used).unique() {
            tables.insert(name, self.table(name, run)?);
        }
        let inputs = BTreeSet::from_iter(run.inputs.iter().filter_map(|name| tables[name].clone()));
        let mut outputs = run
            .outputs
            .iter()
            .filter_map(|(name, uses)| Some((Some(tables[name].clone()?), &uses[..])))
            .collect_vec();
        if outputs.is_empty() {
            outputs.push((None, &[]));
        }
        let mut runs = Vec::new();
        for (output, uses) in outputs {
            let (mut edges, mut columns) = (Edges { job: job.clone(), ..Edges::default() }, Vec::new());
            for FieldUse { dataset, field, source_of } in uses {
                let subject = tables[dataset].as_ref().map(|id| self.field(id, field));
                edges.reads.extend(subject.clone());
                let Some((name, how)) = source_of else { continue };
                columns.push(ColumnLineage {
                    name: Name::lower(name),
                    is_complete: subject.is_some(),
                    sources: Vec::from_iter(subject.map(|it| (it, *how))),
                    counts_rows: false,
                    formula: Formula::default(),
                });
            }
            edges.columns = each_name_once(columns);
            let with_fields = BTreeSet::from_iter(edges.reads.iter().filter_map(Subject::table));
            edges.opaque = inputs.difference(&with_fields).cloned().collect();
            edges.tables = inputs.union(&with_fields).cloned().collect();
            if let Some(output) = &output {
                substitute(&mut edges, output, &Edges::default());
            }
            if !edges.tables.is_empty() {
                runs.push(JobRun { at: run.at, edges: Arc::new(Edges { output, ..edges }) });
            }
        }
        Ok(runs)
    }

    /// A name with dots is a member of a struct, unless the table has a column of that name.
    fn field(&self, id: &TableId, name: &str) -> Subject {
        let column = Subject::of_field(id, &Name::lower(name), &[]);
        let inner = name.contains('.').then(|| format!("{id}.{name}").parse().ok()).flatten();
        inner.filter(|it| self.then.knows(it).unwrap_or(false)).unwrap_or(column)
    }
}

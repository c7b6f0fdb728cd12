//! What is known so far while one query is resolved, and the tables that it names.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::fields::{FieldId, Fields, Use};
use super::scope::{Columns, Source, spelled};
use super::sql_type::SqlType;
use super::value::Value;
use crate::core::base::error::Error;
use crate::core::base::name::{Name, TableId};
use crate::core::base::subject::{Step, Subject};
use crate::core::lineage::query_lineage::{Derivation, Fault, Formula, Relation, Relations};
use crate::core::lineage::query_notes::QueryNotes;
use crate::core::model::policy::means_glue;
use crate::core::schema::table::Table;
use crate::core::schema::view_query::ViewQuery;
use crate::core::sql::limits::MOST_WORK;
use crate::core::sql::{Dialect, Position};

/// Past this many faults or reasons, more would tell a reader nothing.
const MOST_REPORTED: usize = 1_000;

pub type InModel<'a> = &'a dyn Fn(&TableId) -> TableId;

pub struct Resolver<'a> {
    pub view: &'a ViewQuery,
    relations: Relations<'a>,
    catalog_names: &'a [Name],
    in_model: InModel<'a>,
    pub fields: Fields,
    loaded: HashMap<TableId, Rc<Columns>>,
    /// The CTEs in scope, of each name the innermost last.
    pub ctes: HashMap<Name, Vec<Rc<Columns>>>,
    pub tables: BTreeSet<TableId>,
    pub unknown: Vec<String>,
    pub faults: Vec<Fault>,
    /// Those of the `SELECT` that is being resolved, and of its relations.
    pub conditions: BTreeSet<Formula>,
    named: HashSet<Name>,
    pub names_a_relation_twice: bool,
    /// The formulas of the operands of the expressions that are being resolved.
    pub operands: Vec<Formula>,
    /// The first error of `relations`.
    pub failure: Option<Error>,
    pub notes: Option<Box<QueryNotes>>,
    /// Of the name or the literal that was met last. It is followed only for the notes.
    pub place: Position,
    work: usize,
}

impl<'a> Resolver<'a> {
    pub fn new(
        view: &'a ViewQuery,
        relations: Relations<'a>,
        catalog_names: &'a [Name],
        in_model: InModel<'a>,
    ) -> Self {
        Self {
            view,
            relations,
            catalog_names,
            in_model,
            conditions: BTreeSet::new(),
            named: HashSet::default(),
            names_a_relation_twice: false,
            operands: Vec::new(),
            fields: Fields::default(),
            loaded: HashMap::default(),
            ctes: HashMap::default(),
            tables: BTreeSet::new(),
            unknown: Vec::new(),
            faults: Vec::new(),
            failure: None,
            notes: view.wants_notes.then(Box::default),
            place: Position::default(),
            work: 0,
        }
    }

    pub fn is_trino(&self) -> bool {
        self.view.dialect == Dialect::Trino
    }

    /// Returns whether the work may be done. Once it may not, all results are void.
    pub fn spend(&mut self, work: usize) -> bool {
        self.work = self.work.saturating_add(work);
        !self.is_exhausted()
    }

    pub fn is_exhausted(&self) -> bool {
        self.work > MOST_WORK
    }

    pub fn copy(&mut self, value: &Value) -> Value {
        if !self.is_exhausted() && self.spend(value.size()) { value.clone() } else { Value::unknown() }
    }

    pub fn explain(&mut self, reason: String) {
        if self.unknown.len() < MOST_REPORTED && !self.unknown.contains(&reason) {
            self.unknown.push(reason);
        }
    }

    pub fn unknown_value(&mut self, reason: String) -> Value {
        self.explain(reason);
        Value::unknown()
    }

    pub fn unknown_columns(&mut self, reason: String) -> Columns {
        self.explain(reason);
        Columns::unknown()
    }

    pub fn fault(&mut self, fault: Fault) {
        if self.faults.len() < MOST_REPORTED && !self.faults.contains(&fault) {
            self.faults.push(fault);
            if let Some(notes) = &mut self.notes {
                notes.fault_places.push(self.place);
            }
        }
    }

    /// Reports that `path` ends in a name that none of `parents` has.
    pub fn missing_field(&mut self, path: &[Name], parents: impl IntoIterator<Item = FieldId>) -> Value {
        if let Some(name) = path.last() {
            let candidate = |parent| self.fields.subject_in(parent, Step::Member(name.clone()));
            let candidates: BTreeSet<_> = parents.into_iter().map(candidate).collect();
            self.spend(candidates.len());
            self.fault(Fault::MissingField { name: spelled(path), candidates: Vec::from_iter(candidates) });
        }
        Value::unknown()
    }

    /// Notes that all of `value` is read.
    pub fn read_whole(&mut self, value: &Value) {
        self.spend(value.size());
        self.fields.mark(value.computed(Derivation::Copy).inputs.keys(), Use::Whole);
    }

    /// The CTE, table or view called `name`.
    pub fn relation(&mut self, name: Vec<Name>) -> Source {
        self.names_a_relation_twice |= !self.named.insert(name.last().cloned().unwrap_or_default());
        if let [bare] = name.as_slice()
            && let Some(cte) = self.ctes.get(bare).and_then(|ctes| ctes.last())
        {
            return Source::new(name, cte.clone());
        }
        let id = match table_id(self.view, &name, self.catalog_names) {
            Ok(id) => id,
            Err(reason) => return Source::new(name, self.unknown_columns(reason)),
        };
        let catalog = name.iter().rev().nth(2).or(self.view.default_catalog.as_ref());
        let catalog = catalog.cloned().unwrap_or_else(|| Name::new("awsdatacatalog"));
        let full_name = vec![catalog, id.database.clone(), id.table.clone()];
        match described_table(&id) {
            None => Source::new(full_name, self.table(&(self.in_model)(&id))),
            Some(described) => {
                self.tables.insert((self.in_model)(&described));
                Source::new(full_name, self.unknown_columns(format!("it reads the metadata table {id}")))
            }
        }
    }

    fn table(&mut self, id: &TableId) -> Rc<Columns> {
        if let Some(columns) = self.loaded.get(id) {
            return columns.clone();
        }
        if let Some(notes) = &mut self.notes {
            notes.tables.insert(id.clone(), self.place);
        }
        let root = self.fields.add_table(Subject::of_table(id));
        let relation = (self.relations)(id).unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            Relation::Unseen
        });
        let mut columns = Columns::all_in(root);
        match relation {
            Relation::Present(table) if table.dataset.elements.is_some() => {
                columns = self.listed(root, &table)
            }
            Relation::Present(_) => self.explain(format!("it reads {id}, whose columns are unknown")),
            Relation::Unseen => self.explain(format!("it reads {id}, which no snapshot shows")),
            Relation::LinkToAbsent(target) => self.fault(Fault::MissingTable(target)),
            Relation::Absent => self.fault(Fault::MissingTable(id.clone())),
        }
        columns.parents.insert(root);
        columns.starred.insert(id.clone());
        self.tables.insert(id.clone());
        self.loaded.entry(id.clone()).or_insert(columns.into()).clone()
    }

    fn listed(&mut self, root: FieldId, table: &Table) -> Columns {
        let mut columns = Columns::default();
        let of_table = Formula::of(&table.dataset.id);
        for (element, hive_type) in table.columns() {
            if columns.get(&element.name).is_none() {
                let field =
                    self.fields.child(root, Step::Member(element.name.clone()), |_| hive_type.cloned());
                let formula = Formula::of((of_table, &element.name));
                let sql_type = hive_type.map(SqlType::of_hive).unwrap_or_default();
                columns
                    .push(Some(element.name.clone()), Value { sql_type, formula, ..Value::copy_of(field) });
            }
        }
        columns
    }
}

/// The table of this catalog that `name` stands for in `view`, or why there is none.
pub fn table_id(view: &ViewQuery, name: &[Name], catalog_names: &[Name]) -> Result<TableId, String> {
    let (catalog, database, table) = match name {
        [table] => (view.default_catalog.as_ref(), view.default_database.as_ref(), table),
        [database, table] => (view.default_catalog.as_ref(), Some(database), table),
        [catalog, database, table] => (Some(catalog), Some(database), table),
        _ => return Err(format!("it reads {} in another catalog", spelled(name))),
    };
    if let Some(catalog) = catalog.filter(|catalog| !means_glue(catalog, catalog_names)) {
        let name = spelled(name);
        return Err(format!(
            "it reads {name} in another catalog; if `{catalog}` is Glue, add it to `catalog_names` in purport.yaml"
        ));
    }
    let database =
        database.ok_or_else(|| format!("it reads {table}, and its default database is unknown"))?;
    let id = TableId::new(database, table);
    if id.database.as_str() == "information_schema" {
        return Err(format!("it reads {id}, which the engine provides"));
    }
    Ok(id)
}

/// The table that a metadata table such as `orders$partitions` describes.
pub fn described_table(id: &TableId) -> Option<TableId> {
    let (table, _) = id.table.as_str().split_once('$').filter(|(table, _)| !table.is_empty())?;
    Some(TableId::new(&id.database, &Name::new(table)))
}

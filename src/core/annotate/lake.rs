//! Finds the type that a claim goes into, or says why there is none.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::table::Unmatched;
use crate::core::audit::inputs::Inputs;
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::base::scope::Scope;
use crate::core::base::suggest::Suggester;
use crate::core::base::words::{shell_word, some_of};
use crate::core::model::edit::adopted;
use crate::core::model::edit::annotation::Annotation;
use crate::core::model::index::TypeIndex;
use crate::core::model::policy::Policy;
use crate::core::model::waiver::Waivers;
use crate::core::model::{ModelSource, Type};
use crate::core::schema::dataset::Dataset;

/// The model and the catalog.
pub struct Lake<'a> {
    pub inputs: &'a Inputs<'a>,
    /// The new id of each table that the model has renamed.
    successors: foldhash::HashMap<TableId, &'a TableId>,
}

impl<'a> Lake<'a> {
    pub fn new(inputs: &'a Inputs<'a>) -> Self {
        Self { inputs, successors: inputs.model.index().successors() }
    }

    pub(super) fn excludes(&self, id: &TableId) -> bool {
        self.inputs.model.excludes(id)
    }

    /// The table's type, or else the one that `adopt` would give it.
    pub(super) fn type_of(&self, id: &TableId) -> Result<Option<Arc<Type>>> {
        let governed = self.inputs.model.read(id)?;
        if governed.is_some() || self.excludes(id) || self.successors.contains_key(id) {
            return Ok(governed);
        }
        let table = self.inputs.pair(id)?.observed;
        Ok(table.map(|table| Arc::new(Type { dataset: adopted(&table), file: String::new() })))
    }

    pub(super) fn table_names(&self) -> Vec<String> {
        self.inputs.with_scope(&Scope::default()).table_ids().iter().map(TableId::to_string).collect()
    }

    /// For a table that has no type and cannot get one. `id` is `None` for a single name.
    pub(super) fn why_unknown(&self, id: Option<&TableId>, tables: &Suggester) -> String {
        let Some(id) = id else { return "write database.table, or database.table.column".to_owned() };
        if let Some(new) = self.successors.get(id) {
            return format!("the model has renamed this table to {new}");
        }
        match tables.closest(&id.to_string()) {
            Some(near) => format!("no such table; did you mean `{near}`?"),
            None => "no such table in the model or the catalog".to_owned(),
        }
    }

    /// For rows whose fields `dataset` lacks.
    pub(super) fn unknown_fields(&self, dataset: &Dataset, rows: &[&Annotation]) -> Result<Vec<Unmatched>> {
        let observed = self.inputs.pair(&dataset.id)?.observed;
        let in_catalog: HashSet<_> = observed.iter().flat_map(|table| table.dataset.subjects()).collect();
        let fields =
            Suggester::new(dataset.subjects().iter().skip(1).map(|it| it.field().to_string()).collect());
        let table = shell_word(&dataset.id.to_string());
        let why = |row: &Annotation| {
            if dataset.elements.is_none() {
                "its table has no `elements` to put a claim on".to_owned()
            } else if in_catalog.contains(&row.subject) {
                let field = shell_word(&row.subject.to_string());
                format!(
                    "it is in the catalog and not in the type; run `purport adopt --update {field}` first"
                )
            } else if let Some(near) = fields.closest(&row.subject.field().to_string()) {
                format!("no such field; did you mean `{}.{near}`?", dataset.id)
            } else {
                format!("no such field; `purport show {table}` lists them")
            }
        };
        Ok(rows.iter().map(|row| Unmatched::new(row, why(row))).collect())
    }
}

pub fn excluded_warning(ids: &[TableId]) -> Option<String> {
    (!ids.is_empty())
        .then(|| format!("passed over {}, which `exclude` in purport.yaml covers", some_of(ids, 5)))
}

/// The model with one type changed, and with a type for each table that its new references point at.
pub struct Draft<'a> {
    pub model: &'a dyn ModelSource,
    pub own: Arc<Type>,
    pub targets: &'a HashMap<TableId, Arc<Type>>,
}

impl ModelSource for Draft<'_> {
    fn policy(&self) -> &Policy {
        self.model.policy()
    }

    fn waivers(&self) -> &Waivers {
        self.model.waivers()
    }

    fn index(&self) -> &TypeIndex {
        self.model.index()
    }

    fn read(&self, id: &TableId) -> Result<Option<Arc<Type>>> {
        let drafted = if *id == self.own.dataset.id { Some(&self.own) } else { self.targets.get(id) };
        drafted.map_or_else(|| self.model.read(id), |drafted| Ok(Some(drafted.clone())))
    }
}

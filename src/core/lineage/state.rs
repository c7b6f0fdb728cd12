//! All that the rules need to know of one view.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chrono::TimeDelta;

use super::meaning::{Inherited, TableMeaning};
use super::query_lineage::{Derivation, Fault, QueryLineage, Relation};
use super::unmasking::Unmasking;
use super::views::{View, Views};
use crate::core::base::error::Result;
use crate::core::base::name::{TableId, Text};
use crate::core::base::subject::Subject;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::format::TableFormat;

pub struct ViewState {
    pub view: Arc<View>,
    pub meaning: Arc<TableMeaning>,
    /// Those that are certain.
    pub faults: Vec<Fault>,
    /// The tables and fields that those are about.
    pub fault_subjects: Vec<Subject>,
    /// Why the lineage may be incomplete.
    pub unknown: Vec<String>,
    pub exposures: Vec<Exposure>,
    /// What the query gives out in the clear, and the type's `view_sql` does not.
    pub unmaskings: Vec<Unmasking>,
    /// Why the query may give out more personal data than the type's `view_sql`, where only a person can tell.
    pub may_unmask: Option<String>,
    /// A fault is in doubt until a table is seen again, even if that has not changed.
    pub awaits_import: bool,
}

/// A column, or a field inside one, that is declared less sensitive than what it copies or transforms.
pub struct Exposure {
    pub field: Subject,
    pub declared: Text,
    pub source: Subject,
    pub derivation: Derivation,
    pub source_level: Arc<Inherited>,
}

impl View {
    /// How many of its dialects Glue marks as stale, and how many there are.
    pub fn stale_dialects(&self) -> (usize, usize) {
        self.table.facts.view.as_ref().map_or((0, 0), |query| (query.stale_dialects, query.dialects))
    }

    pub fn is_materialized(&self) -> bool {
        self.table.facts.view.as_ref().is_some_and(|query| query.is_materialized)
    }
}

impl ViewState {
    /// Its faults, and what is unknown about it.
    pub fn why_unresolved(&self) -> Option<String> {
        let reasons = Vec::from_iter(self.faults.iter().map(ToString::to_string).chain(self.unknown.clone()));
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }

    /// Whether its query is certain to fail, in every dialect.
    pub fn is_broken(&self) -> bool {
        let (stale, all) = self.view.stale_dialects();
        !self.faults.is_empty() || (stale > 0 && stale == all)
    }
}

impl Views<'_> {
    /// `governed` is the view's type.
    pub fn state(&self, view: Arc<View>, governed: Option<&Dataset>) -> Result<ViewState> {
        let meaning = self.meaning(&view.id)?;
        let (mut unknown, mut faults, mut awaits_import) = (view.lineage.unknown.clone(), Vec::new(), false);
        let mut fault_subjects = Vec::new();
        for fault in &view.lineage.faults {
            let subjects = self.subjects_of(fault, &view)?;
            let mut tables: BTreeSet<_> = subjects.iter().filter_map(Subject::table).collect();
            if tables.is_empty() {
                tables.clone_from(&view.lineage.tables);
            }
            if let Some(doubt) = self.lasting_doubt(fault, &view.lineage, &tables)? {
                unknown.push(doubt);
            } else if let Some(id) = self.seen_before_change(&view.id, &tables)? {
                unknown.push(format!("{fault}, but {id} was last seen before the view changed"));
                awaits_import = true;
            } else {
                faults.push(fault.clone());
                fault_subjects.extend(subjects);
            }
        }
        if meaning.reads_a_cycle {
            unknown.push("it reads views that read each other in a cycle".to_owned());
        }
        let (exposures, (unmaskings, may_unmask)) = match governed {
            Some(dataset) => (self.exposures(&view, &meaning)?, self.unmaskings(&view, dataset)?),
            None => Default::default(),
        };
        Ok(ViewState {
            view,
            meaning,
            faults,
            fault_subjects,
            unknown,
            exposures,
            unmaskings,
            may_unmask,
            awaits_import,
        })
    }

    /// What a fault is about, and for what is in a link, also the same in its target.
    fn subjects_of(&self, fault: &Fault, view: &View) -> Result<Vec<Subject>> {
        let mut subjects = fault.subjects(&view.lineage);
        for id in BTreeSet::from_iter(subjects.iter().filter_map(Subject::table)) {
            if let Relation::Present(link) = self.relation(&id)?
                && let Some(target) = self.target_of(&link)
            {
                let (from, to) = (Subject::of_table(&id), Subject::of_table(&target));
                subjects.extend(Vec::from_iter(subjects.iter().filter_map(|it| it.moved(&from, &to))));
            }
        }
        Ok(subjects)
    }

    /// Why a fault may not be one, however new the snapshots are.
    pub fn lasting_doubt(
        &self,
        fault: &Fault,
        lineage: &QueryLineage,
        tables: &BTreeSet<TableId>,
    ) -> Result<Option<String>> {
        match fault {
            Fault::MissingTable(id) => {
                let why = || {
                    format!("it reads {id}, which no snapshot has shown: it is gone, or permissions hide it")
                };
                return Ok((!self.has_existed(id)?).then(why));
            }
            // Such a query cannot have changed by itself. It is a placeholder, as tools that declare views write.
            Fault::OtherColumns { .. } if lineage.tables.is_empty() => {
                return Ok(Some(
                    "its query reads no table, and does not give the columns that the view stores".to_owned(),
                ));
            }
            _ => {}
        }
        for id in tables {
            if matches!(self.relation(id)?, Relation::Present(it) if it.dataset.table_format == Some(TableFormat::Delta))
            {
                return Ok(Some(format!("{fault}, but Glue's columns of {id} may lag behind its Delta log")));
            }
        }
        Ok(None)
    }

    /// One of `tables` that may have changed along with the view, since no import has seen it since.
    fn seen_before_change<'t>(
        &self,
        view: &TableId,
        tables: &'t BTreeSet<TableId>,
    ) -> Result<Option<&'t TableId>> {
        /// Imports of one database after another are one run, in which nothing is likely to change.
        const ONE_RUN: TimeDelta = TimeDelta::minutes(10);
        let seen = |id| self.catalog.last_seen(id).map(|stamp| stamp.at);
        let oldest = tables.iter().filter_map(|id| Some((seen(id)? + ONE_RUN, id))).min();
        let Some(((limit, id), view_seen)) = oldest.zip(seen(view)) else { return Ok(None) };
        Ok((limit < view_seen && Some(limit) < self.tables.last_change(view, view_seen)?).then_some(id))
    }

    fn has_existed(&self, id: &TableId) -> Result<bool> {
        let Some(stamp) = self.catalog.last_seen(id).filter(|_| !self.model.index().has(id)) else {
            return Ok(self.model.index().has(id));
        };
        Ok(self.tables.last_change(id, stamp.at)?.is_some())
    }

    fn exposures(&self, view: &View, meaning: &TableMeaning) -> Result<Vec<Exposure>> {
        let (rank, mut found) = (|level: &str| self.model.policy().sensitivity_rank(level), BTreeMap::new());
        for column in &view.lineage.columns {
            let own = view.column_subject(&column.name);
            let mut declared = meaning.sensitivities_within(&own);
            declared.retain(|(field, _)| {
                meaning.declared_sensitivity(field).is_some_and(|it| it.from.as_ref() == Some(field))
            });
            let revealed = column
                .sources
                .iter()
                .filter(|(_, how)| *how >= Derivation::Transform && !declared.is_empty());
            for (source, derivation) in revealed {
                let Some(input) = source.table().map(|id| self.meaning(&id)).transpose()? else { continue };
                for (field, level) in &declared {
                    // A copy keeps each inner field in its place.
                    let inner = if *derivation == Derivation::Copy { field.inner() } else { &[] };
                    for (source_field, source_level) in input.sensitivities_within(&source.descendant(inner))
                    {
                        let landing =
                            source_field.moved(source, &own).filter(|_| *derivation == Derivation::Copy);
                        let applies = landing
                            .is_none_or(|landing| meaning.declared_sensitivity(&landing) == Some(level));
                        let known = found
                            .get(field)
                            .map_or(rank(&level.value), |it: &Exposure| rank(&it.source_level.value));
                        if applies && known.is_some() && rank(&source_level.value) > known {
                            let (field, declared) = (field.clone(), level.value.clone());
                            found.insert(
                                field.clone(),
                                Exposure {
                                    field,
                                    declared,
                                    source: source_field,
                                    derivation: *derivation,
                                    source_level,
                                },
                            );
                        }
                    }
                }
            }
        }
        Ok(found.into_values().collect())
    }
}

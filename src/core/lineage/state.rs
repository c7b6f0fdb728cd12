//! All that the rules need to know of one view.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::meaning::{Inherited, TableMeaning};
use super::query_lineage::{Derivation, Fault};
use super::unmasking::Unmasking;
use super::views::{View, Views};
use crate::core::base::error::Result;
use crate::core::base::name::{TableId, Text};
use crate::core::base::subject::Subject;
use crate::core::catalog::Stamp;
use crate::core::schema::dataset::Dataset;

pub struct ViewState {
    pub view: Arc<View>,
    pub meaning: Arc<TableMeaning>,
    /// Those that are certain.
    pub faults: Vec<Fault>,
    /// Why the lineage may be incomplete.
    pub unknown: Vec<String>,
    pub exposures: Vec<Exposure>,
    /// What the query gives out in the clear, and the type's `view_sql` does not.
    pub unmaskings: Vec<Unmasking>,
    /// It reads a table with personal data, and it is not known what all of its columns give out.
    pub may_reveal_personal_data: bool,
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

    /// The tables and fields that its faults are about.
    pub fn fault_subjects(&self) -> impl Iterator<Item = Subject> {
        self.faults.iter().flat_map(|fault| fault.subjects(&self.view.lineage))
    }
}

impl Views<'_> {
    /// `governed` is the view's type.
    pub fn state(&self, view: Arc<View>, governed: Option<&Dataset>) -> Result<ViewState> {
        let (meaning, mut unknown, mut faults) =
            (self.meaning(&view.id)?, view.lineage.unknown.clone(), Vec::new());
        for fault in &view.lineage.faults {
            match fault {
                Fault::MissingTable(id) if !self.has_existed(id)? => {
                    unknown.push(format!(
                        "it reads {id}, which no snapshot has shown: it is gone, or permissions hide it"
                    ));
                }
                // Such a query cannot have changed by itself. It is a placeholder, as tools that declare views write.
                Fault::OtherColumns { .. } if view.lineage.tables.is_empty() => {
                    unknown.push(
                        "its query reads no table, and does not give the columns that the view stores"
                            .to_owned(),
                    );
                }
                _ => faults.push(fault.clone()),
            }
        }
        if meaning.reads_a_cycle {
            unknown.push("it reads views that read each other in a cycle".to_owned());
        }
        let (exposures, unmaskings) = match governed {
            Some(dataset) => (self.exposures(&view, &meaning)?, self.unmaskings(&view, dataset)?),
            None => Default::default(),
        };
        let mut may_reveal_personal_data = false;
        for id in view.lineage.tables.iter().filter(|_| meaning.is_incomplete) {
            may_reveal_personal_data |=
                self.meaning(id)?.personal_level_within(&Subject::of_table(id)).is_some();
        }
        Ok(ViewState { view, may_reveal_personal_data, meaning, faults, unknown, exposures, unmaskings })
    }

    fn has_existed(&self, id: &TableId) -> Result<bool> {
        let was_seen = |stamp: Stamp| self.tables.was_seen(id, stamp.at);
        Ok(self.model.index().has(id) || self.catalog.last_seen(id).map_or(Ok(false), was_seen)?)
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

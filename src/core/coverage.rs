//! How much of what the catalog holds is governed, defined, and labelled with a sensitivity.

use derive_more::{AddAssign, SubAssign};

use serde::{Deserialize, Serialize};

use crate::core::base::scope::Scope;
use crate::core::base::subject::{Step, Subject};
use crate::core::lineage::meaning::TableMeaning;
use crate::core::model::measure::{Level, Measure, Quality};
use crate::core::schema::dataset::{Dataset, Element, Meaning};
use crate::core::schema::table::Table;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, AddAssign, SubAssign)]
pub struct Counts {
    pub total: usize,
    pub governed: usize,
    pub defined: usize,
    pub labelled: usize,
}

impl Counts {
    /// `inherited` is `None` where it is known to add nothing, which spares building the subject.
    fn count(
        &mut self,
        governed: bool,
        written: Option<&Meaning>,
        inherited: Option<(&TableMeaning, Subject)>,
    ) {
        let has = |test: fn(&TableMeaning, &Subject) -> bool| {
            inherited.as_ref().is_some_and(|(meaning, subject)| test(meaning, subject))
        };
        self.total += 1;
        self.governed += usize::from(governed);
        self.labelled += usize::from(has(TableMeaning::is_labelled));
        self.defined += usize::from(
            written.is_some_and(|it| it.definition.is_some()) || has(TableMeaning::is_defined_by_default),
        );
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, AddAssign, SubAssign)]
pub struct Coverage {
    pub datasets: Counts,
    pub fields: Counts,
    pub nested_fields: Counts,
}

#[derive(Debug, Clone, Copy)]
pub struct Share {
    pub part: usize,
    pub total: usize,
}

impl Share {
    /// Rounded, except that 0 means none and 100 means all. Returns `None` if `total` is 0.
    pub fn percent(self) -> Option<usize> {
        let rounded = (self.part * 200 + self.total).checked_div(self.total * 2)?;
        Some(rounded.clamp(usize::from(self.part > 0), 100 - usize::from(self.part < self.total)))
    }
}

impl Coverage {
    pub fn of_table(
        table: &Table,
        governed: Option<&Dataset>,
        scope: &Scope,
        meaning: &TableMeaning,
    ) -> Self {
        let (mut coverage, observed) = (Self::default(), &table.dataset);
        let whole = scope.covers_table(&observed.id);
        if whole {
            coverage.datasets.count(
                governed.is_some(),
                governed.map(|governed| &governed.meaning),
                Some((meaning, observed.subject())),
            );
        }
        let counterparts = governed.map(|governed| governed.counterparts(observed)).unwrap_or_default();
        for (index, (column, hive_type)) in table.columns().enumerate() {
            let element: Option<&Element> = counterparts.get(index).copied().flatten();
            let selected = |path: &[Step]| whole || scope.covers(&observed.field_subject(&column.name, path));
            let inherited = |path: &[Step]| {
                meaning.may_cover_fields().then(|| (meaning, observed.field_subject(&column.name, path)))
            };
            if selected(&[]) {
                coverage.fields.count(
                    element.is_some(),
                    element.map(|element| &element.meaning),
                    inherited(&[]),
                );
            }
            let Some(hive_type) = hive_type else { continue };
            hive_type.walk(&mut |path, _| {
                if matches!(path.last(), Some(Step::Member(_))) && selected(path) {
                    let listed = element.is_some_and(|element| element.lists(path));
                    coverage.nested_fields.count(
                        listed,
                        element.and_then(|element| element.meaning_at(path)),
                        inherited(path),
                    );
                }
            });
        }
        coverage
    }

    pub fn counts(&self, level: Level) -> Counts {
        match level {
            Level::Datasets => self.datasets,
            Level::Fields => self.fields,
            Level::NestedFields => self.nested_fields,
        }
    }

    pub fn share(&self, Measure(level, quality): Measure) -> Share {
        let counts = self.counts(level);
        let part = match quality {
            Quality::Governed => counts.governed,
            Quality::Defined => counts.defined,
            Quality::Labelled => counts.labelled,
        };
        Share { part, total: counts.total }
    }
}

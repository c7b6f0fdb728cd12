//! Finds the personal fields of which a view gives out more than it did by the query in its type.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::query_lineage::{ColumnLineage, Derivation, Formula, QueryLineage};
use super::views::{View, Views};
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::base::subject::Subject;
use crate::core::lineage::meaning::Inherited;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::sql_text::is_same_sql;
use crate::core::schema::view_query::{BETWEEN_DIALECTS, ViewQuery};

pub struct Unmasking {
    pub column: Subject,
    pub personal_field: Subject,
    /// How the column used that field before. `None` if the view did not give it out.
    pub before: Option<Derivation>,
}

/// The personal fields behind a column, each with the most revealing way in which it arrives there.
type Origins = BTreeMap<Subject, Derivation>;

#[derive(Default)]
struct Found {
    /// By the column and the personal field.
    certain: BTreeMap<(Name, Subject), Unmasking>,
    doubt: Option<String>,
}

impl Views<'_> {
    /// What is certainly unmasked, and why more may be.
    pub(super) fn unmaskings(
        &self,
        view: &View,
        governed: &Dataset,
    ) -> Result<(Vec<Unmasking>, Option<String>)> {
        let mut found = Found::default();
        let (Some(new_sql), Some(query)) = (&view.table.dataset.view_sql, &view.table.facts.view) else {
            return Ok(Default::default());
        };
        let Some(old_sql) =
            governed.view_sql.as_ref().filter(|old| !is_same_sql(old, new_sql, Some(query.dialect)))
        else {
            return Ok(Default::default());
        };
        let [old_texts, new_texts] =
            [old_sql, new_sql].map(|sql| Vec::from_iter(sql.split(BETWEEN_DIALECTS)));
        let only = [(0, ViewQuery::clone(query))];
        for (place, query) in if query.each_dialect.is_empty() { &only[..] } else { &query.each_dialect } {
            let Some(new_text) = new_texts.get(*place) else { continue };
            // A type does not say which of its texts is whose, so with another number of them any may be.
            let earlier =
                if old_texts.len() == new_texts.len() { &old_texts[*place..=*place] } else { &old_texts[..] };
            let is_unchanged = |old: &&str| is_same_sql(old, new_text, Some(query.dialect));
            if old_texts.len() <= new_texts.len() && earlier.iter().any(is_unchanged) {
                continue;
            }
            let with_sql = |sql: &str| ViewQuery { sql: Some(sql.into()), ..query.clone() };
            let new = match only[0].1.each_dialect.is_empty() {
                true => &view.lineage,
                false => &self.resolve(&view.id, &with_sql(new_text), None)?,
            };
            for old_text in earlier {
                self.compare(&self.resolve(&view.id, &with_sql(old_text), None)?, new, governed, &mut found)?;
            }
        }
        Ok((found.certain.into_values().collect(), found.doubt))
    }

    /// What is certainly unmasked between two runs of a job that writes `output`.
    pub(super) fn unmasked_between(
        &self,
        old: &QueryLineage,
        new: &QueryLineage,
        output: &TableId,
    ) -> Result<Vec<Unmasking>> {
        let mut found = Found::default();
        self.compare(old, new, &Dataset { id: output.clone(), ..Dataset::default() }, &mut found)?;
        Ok(found.certain.into_values().collect())
    }

    fn compare(
        &self,
        old: &QueryLineage,
        new: &QueryLineage,
        governed: &Dataset,
        found: &mut Found,
    ) -> Result<()> {
        // A `*` in the old query stood for the columns that the type lists, not for those added since.
        let was_given = |column: &&ColumnLineage| {
            old.starred.is_empty()
                || governed.elements().is_empty()
                || governed.element(&column.name).is_some()
        };
        let old_columns = Vec::from_iter(old.columns.iter().filter(was_given));
        let is_old_known = !old.columns.is_empty() && old_columns.iter().all(|column| column.is_complete);
        let (mut in_column, mut anywhere, mut formulas) = (HashMap::new(), Origins::new(), HashSet::new());
        for column in old_columns {
            formulas.insert(self.formula_of(column)?);
            for (field, how) in self.origins(column)? {
                in_column.insert((&column.name, field.clone()), how);
                let known = anywhere.entry(field).or_insert(how);
                *known = how.max(*known);
            }
        }
        let (before, now) = (self.conditions_of(old)?, self.conditions_of(new)?);
        let keeps_conditions = before.is_subset(&now) && (before.is_empty() || !new.names_a_relation_twice);
        let mut is_new_known = !new.columns.is_empty() && new.unknown.is_empty();
        for column in &new.columns {
            is_new_known &= column.is_complete && self.are_sources_known(column)?;
            for (field, how) in self.origins(column)?.into_iter().filter(|(_, how)| *how >= Derivation::Hash)
            {
                let around =
                    (1..=field.steps().len()).map(|end| Subject::from_steps(field.steps()[..end].to_vec()));
                let elsewhere = around.filter_map(|outer| anywhere.get(&outer).copied()).max();
                let own = in_column.get(&(&column.name, field.clone())).copied();
                let before = own.or(elsewhere);
                // Only a person can tell whether one part of a field is more than another.
                let is_more = before < Some(how.min(Derivation::Restate));
                if is_more && how > Derivation::Hash && (own.is_some() || is_old_known) {
                    let unmasking = Unmasking {
                        column: governed.field_subject(&column.name, &[]),
                        personal_field: field.clone(),
                        before,
                    };
                    found.certain.entry((column.name.clone(), field)).or_insert(unmasking);
                } else if is_more
                    || (before == Some(how)
                        && how < Derivation::Restate
                        && !formulas.contains(&self.formula_of(column)?))
                {
                    found.doubt.get_or_insert_with(|| format!("{} shows {field} in a new way", column.name));
                } else if !keeps_conditions && how > Derivation::Hash {
                    found.doubt.get_or_insert_with(|| {
                        format!("a condition on the rows that show {field} may be changed or gone")
                    });
                }
            }
        }
        for id in old.tables.union(&new.tables).filter(|_| !is_new_known) {
            if self.meaning(id)?.personal_level_within(&Subject::of_table(id)).is_some() {
                found.doubt = Some("could not be fully resolved".to_owned());
            }
        }
        Ok(())
    }

    /// A plain copy of a view's column has that column's formula.
    fn formula_of(&self, column: &ColumnLineage) -> Result<Formula> {
        let mut column = column.clone();
        while let [(source, Derivation::Copy)] = &column.sources[..]
            && let Some(id) = source.table().filter(|_| source.inner().is_empty())
            && !self.meaning(&id)?.reads_a_cycle
            && let Some(view) = self.get(&id)?.filter(|view| !view.is_link())
            && let Some(below) = view.lineage.columns.iter().find(|it| Some(&it.name) == source.column())
        {
            column = below.clone();
        }
        Ok(column.formula)
    }

    /// With those of the views that it reads, at any depth.
    fn conditions_of(&self, query: &QueryLineage) -> Result<BTreeSet<Formula>> {
        let (mut conditions, mut seen) = (query.conditions.clone(), query.tables.clone());
        let mut due = Vec::from_iter(seen.clone());
        while let Some(id) = due.pop() {
            if let Some(view) = self.get(&id)? {
                conditions.extend(&view.lineage.conditions);
                due.extend(view.lineage.tables.iter().filter(|id| seen.insert((*id).clone())).cloned());
            }
        }
        Ok(conditions)
    }

    /// False if a view below may give out more than is known.
    fn are_sources_known(&self, column: &ColumnLineage) -> Result<bool> {
        for id in column.sources.iter().filter_map(|(source, _)| source.table()) {
            if self.meaning(&id)?.is_incomplete {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Follows the column down through other views, so that reading a field by way of a plain copy is the
    /// same as reading it directly, and reading a hash of it is not.
    fn origins(&self, column: &ColumnLineage) -> Result<Origins> {
        let (mut origins, mut seen, mut due) = (Origins::new(), BTreeSet::new(), column.sources.clone());
        while let Some((field, how)) = due.pop() {
            let Some(id) = field.table().filter(|_| seen.insert((field.clone(), how))) else { continue };
            let (meaning, view) = (self.meaning(&id)?, self.node(&id)?);
            let below = view.as_ref().filter(|_| !meaning.reads_a_cycle);
            let below = below
                .and_then(|view| view.lineage.columns.iter().find(|it| Some(&it.name) == field.column()));
            let is_personal = |level: &Inherited| self.model.policy().is_personal(&level.value);
            if let Some(below) =
                below.filter(|_| meaning.declared_sensitivity(&field).is_none_or(is_personal))
            {
                for (source, step) in &below.sources {
                    let inner = if *step == Derivation::Copy { field.inner() } else { &[] };
                    due.push((source.descendant(inner), how.min(*step)));
                }
            }
            for (personal, level) in meaning.sensitivities_within(&field) {
                let is_own = below.is_none()
                    || level.from.as_ref().is_some_and(|from| from.table().as_ref() == Some(&id));
                if is_own && is_personal(&level) {
                    let known = origins.entry(personal).or_insert(how);
                    *known = how.max(*known);
                }
            }
        }
        Ok(origins)
    }
}

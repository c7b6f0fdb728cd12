//! Gathers the claims about one table and its fields, from each place where dbt states some.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::checks::Check;
use crate::core::base::name::{Name, Text};
use crate::core::base::subject::Subject;
use crate::core::base::words::joined;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Claims;

pub struct Draft {
    pub table: Subject,
    pub claims: BTreeMap<Subject, Claims>,
}

impl Draft {
    fn at(&mut self, subject: &Subject) -> &mut Claims {
        self.claims.entry(subject.clone()).or_default()
    }

    /// Adds what `subject` lacks so far, and returns the keys under which it has something else.
    pub fn add_documented(&mut self, subject: &Subject, claims: &Claims) -> Vec<Attribute> {
        let (earlier, mut differing) = (self.at(subject), Vec::new());
        for (attribute, value) in claims.values().into_iter().filter(|(_, value)| !value.is_left_out()) {
            match earlier.value(attribute) {
                None => earlier.copy(attribute, claims),
                Some(other) if !attribute.same(&value, &other) => differing.push(attribute),
                Some(_) => {}
            }
        }
        differing
    }

    /// Fills what `meta` has not stated, and returns what it had to leave open.
    pub fn add_field_claims(&mut self, checks: &[Check]) -> Vec<String> {
        let stated_key = self.at(&self.table.clone()).primary_key.clone();
        let mut values: BTreeMap<_, Vec<&Vec<String>>> = BTreeMap::new();
        let mut targets: BTreeMap<_, Vec<&Subject>> = BTreeMap::new();
        for check in checks {
            match check {
                // The export tests each column of a key for nulls, whether or not it is `required`.
                Check::NotNull(field) if column_name(field).is_some_and(|it| stated_key.contains(it)) => {}
                Check::NotNull(field) | Check::NotNullInStruct(field) => {
                    self.at(field).required.get_or_insert(true);
                }
                Check::Values { field, values: list, .. } => values.entry(field).or_default().push(list),
                Check::Reference { field, target } => targets.entry(field).or_default().push(target),
                Check::Unique(_) => {}
            }
        }
        let mut doubts = Vec::new();
        for (field, lists) in values {
            let allowed = &mut self.at(field).allowed_values;
            if allowed.is_none() && lists.iter().map(|list| BTreeSet::from_iter(*list)).all_equal() {
                *allowed = Some(lists[0].iter().unique().map(Text::from).collect());
            } else if allowed.is_none() {
                doubts.push(format!("{field} gets no allowed_values, since its tests list different ones"));
            }
        }
        for (field, targets) in targets {
            let reference = &mut self.at(field).references;
            if reference.is_none() && targets.iter().all_equal() {
                *reference = Some(targets[0].clone());
            } else if reference.is_none() {
                doubts.push(format!("{field} gets no reference, since it has several: {}", joined(targets)));
            }
        }
        doubts
    }

    /// The key that `meta` states, else the constraint's, else the one that is unique and not null.
    pub fn add_key(&mut self, constrained: &[Subject], checks: &[Check]) -> Option<String> {
        let key = &mut self.at(&self.table.clone()).primary_key;
        let names = |fields: &[Subject]| -> Option<Vec<Name>> {
            fields.iter().unique().map(|field| column_name(field).cloned()).collect()
        };
        if key.is_empty() {
            *key = names(constrained).unwrap_or_default();
        }
        if !key.is_empty() {
            return None;
        }
        let mut candidates = BTreeSet::new();
        for check in checks {
            if let Check::Unique(fields) = check
                && fields.iter().all(|field| checks.contains(&Check::NotNull(field.clone())))
            {
                candidates.extend(names(fields));
            }
        }
        if candidates.len() > 1 {
            let candidates = joined(candidates.iter().map(|names| names.iter().join(" + ")));
            return Some(format!(
                "no primary_key, since each of {candidates} is unique and not null; name one in `meta.primary_key`"
            ));
        }
        *key = candidates.pop_first().unwrap_or_default();
        None
    }
}

/// Returns `None` for an inner field, which can be no part of a key.
fn column_name(field: &Subject) -> Option<&Name> {
    field.column().filter(|_| field.inner().is_empty())
}

//! Which commit gave each claim the value that it has.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use crate::core::attribute::Attribute;
use crate::core::diff::{Difference, Side, diff};
use crate::core::model::Type;
use crate::core::name::ObjectId;
use crate::core::selector::Scope;
use crate::core::subject::Subject;
use crate::core::time::Time;

/// A type as one commit left it.
#[derive(Debug, Clone)]
pub struct TypeVersion {
    pub governed: Arc<Type>,
    pub commit: ObjectId,
    pub author: Arc<str>,
    pub at: Time,
    /// The commit is where a shallow clone begins, so the type may be far older.
    pub is_cut: bool,
}

#[derive(Debug, Clone)]
pub struct Attribution {
    pub subject: Subject,
    pub attribute: Attribute,
    pub value: Value,
    pub version: TypeVersion,
    /// Since when the catalog has said what it says about this; nothing for what only people say.
    pub catalog_since: Option<Time>,
}

/// `versions` are one type's, newest first. Layout, the file's place and renames make no difference.
pub fn attribute_claims(versions: &[TypeVersion], scope: &Scope) -> Vec<Attribution> {
    let Some(newest) = versions.first() else { return Vec::new() };
    let dataset = &newest.governed.dataset;
    let mut claims = Vec::new();
    for subject in dataset.subjects().into_iter().filter(|subject| scope.covers(subject)) {
        let claim = |(attribute, value)| Attribution {
            subject: subject.clone(),
            attribute,
            value,
            version: newest.clone(),
            catalog_since: None,
        };
        claims.extend(dataset.values_at(&subject).into_iter().map(claim));
    }
    // Each claim that may be older yet, with its subject under the names of the version in hand.
    let mut open: Vec<_> = claims.iter_mut().map(|claim| (claim.subject.clone(), claim)).collect();
    for (newer, older) in versions.iter().zip(&versions[1..]) {
        let (new, old) = (&newer.governed.dataset, &older.governed.dataset);
        let changes = diff(Side::Governed(old), Side::Governed(new)).into_iter();
        let mut renames: Vec<_> = changes
            .filter_map(|change| {
                if let Difference::Renamed { to } = change.what { Some((to, change.subject)) } else { None }
            })
            .chain([(new.subject(), old.subject())])
            .collect();
        renames.sort_by_key(|(to, _)| std::cmp::Reverse(to.steps().len()));
        let mut values = BTreeMap::new();
        open.retain_mut(|(subject, claim)| {
            *subject = renames
                .iter()
                .find_map(|(to, from)| subject.moved(to, from))
                .unwrap_or_else(|| subject.clone());
            let then = values.entry(subject.clone()).or_insert_with(|| old.values_at(subject));
            let stood = then.iter().any(|(attribute, value)| {
                *attribute == claim.attribute && attribute.same(value, &claim.value)
            });
            if stood {
                claim.version = older.clone();
            }
            stood
        });
    }
    claims
}

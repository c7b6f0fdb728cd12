//! Changes of both branches as events on one timeline.

use std::collections::BTreeMap;

use super::EventSource;
use crate::core::base::name::ObjectId;
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::model::policy_diff::PolicyChange;
use crate::core::schema::diff::{Change, Difference};

#[derive(Debug, Clone)]
pub struct Event {
    pub at: Time,
    pub source: EventSource,
    pub commit: ObjectId,
    pub author: String,
    /// Who merged the author's branch, if the commit is a merge.
    pub merged_by: Option<String>,
    pub changes: Vec<Change>,
    /// Of `defaults` and waivers.
    pub policy_changes: Vec<PolicyChange>,
}

impl Event {
    /// Old and new subjects.
    pub fn renames(&self) -> impl Iterator<Item = (&Subject, &Subject)> {
        self.changes.iter().filter_map(|change| match &change.what {
            Difference::Renamed { to } => Some((&change.subject, to)),
            _ => None,
        })
    }

    /// One event for each author. A change for which `author_of` knows none stays with this event's.
    pub fn split_by_author<'a>(mut self, author_of: impl Fn(&Change) -> Option<&'a str>) -> Vec<Self> {
        let mut by_author: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for change in std::mem::take(&mut self.changes) {
            by_author.entry(author_of(&change).unwrap_or(&self.author)).or_default().push(change);
        }
        by_author
            .into_iter()
            .map(|(author, changes)| Self { author: author.to_owned(), changes, ..self.clone() })
            .collect()
    }

    /// A column's history includes its table's coming and going, and not the table's other news.
    pub fn narrow(&mut self, scope: &Scope) {
        self.changes.retain(|change| {
            let affects_inside = !matches!(
                change.what,
                Difference::Set { .. }
                    | Difference::Reordered { .. }
                    | Difference::Listed(_)
                    | Difference::Unchecked(_)
            );
            scope.covers(&change.subject) || (affects_inside && scope.concerns(&change.subject))
        });
    }
}

/// `scope` with every earlier and later name of what it selects, given pairs of old and new subjects.
pub fn follow_renames(scope: &Scope, renames: &[(Subject, Subject)]) -> Scope {
    let mut followed = scope.selectors().to_vec();
    let mut next = 0;
    while let Some(selector) = followed.get(next).cloned() {
        next += 1;
        for (from, to) in renames.iter().flat_map(|(old, new)| [(new, old), (old, new)]) {
            let other =
                selector.moved(from, to).or_else(|| selector.covers(from).then(|| Selector::literal(to)));
            let is_known = |other: &Selector| {
                followed
                    .iter()
                    .any(|known| known == other || other.exact().is_some_and(|it| known.covers(it)))
            };
            if let Some(other) = other.filter(|other| !is_known(other)) {
                followed.push(other);
            }
        }
    }
    Scope::Selected(followed)
}

//! Which commit gave each claim the value that it has.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::EventSource;
use super::log::Event;
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::base::time::{Age, Time};
use crate::core::model::Type;
use crate::core::model::policy::Policy;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::dataset::Claims;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::diff::{Change, ChangeSet, Difference, Side, diff};

/// The commit that made something what it is.
#[derive(Debug, Clone)]
pub struct Authorship {
    pub commit: ObjectId,
    pub author: Arc<str>,
    /// Who merged the author's branch.
    pub merged_by: Option<Arc<str>>,
    pub at: Time,
    /// The commit is where a shallow clone begins, so what it holds may be far older.
    pub is_cut: bool,
}

/// A type as one commit left it.
#[derive(Debug, Clone)]
pub struct TypeVersion {
    pub governed: Arc<Type>,
    pub by: Authorship,
    /// If the commit is a merge, the type's versions on the merged branch, newest first.
    pub merged: Vec<TypeVersion>,
}

#[derive(Debug, Clone)]
pub struct Attribution<'a> {
    pub subject: Subject,
    pub attribute: Attribute,
    pub value: AttributeValue,
    pub by: &'a Authorship,
    /// The type does not say it, and has it from `defaults`.
    pub is_default: bool,
    /// Since when the catalog has said what it says about this; nothing for what only people say.
    pub catalog_since: Option<Time>,
}

/// Claims are worked out type by type as they are printed, since a large lake has millions.
pub struct Blame {
    pub scope: Scope,
    /// Each type's versions, newest first.
    pub types: Vec<Vec<TypeVersion>>,
    /// The policy after each change of its `defaults`, oldest first.
    pub policies: Vec<(Authorship, Policy)>,
    pub catalog_changes: BTreeMap<TableId, Vec<(Time, Change)>>,
    /// Keeps only the owners and definitions that are this old.
    pub older_than: Option<Age>,
    /// A shallow clone hides the catalog's early changes.
    pub catalog_is_cut: bool,
    pub now: Time,
}

pub fn catalog_changes_by_table(events: Vec<Event>) -> BTreeMap<TableId, Vec<(Time, Change)>> {
    let mut by_table: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for event in events.into_iter().filter(|event| event.source == EventSource::Catalog) {
        for (id, change) in
            event.changes.into_iter().filter_map(|change| Some((change.subject.table()?, change)))
        {
            by_table.entry(id).or_default().push((event.at, change));
        }
    }
    by_table
}

impl Blame {
    pub fn claims(&self) -> impl Iterator<Item = Attribution<'_>> + Clone {
        self.types.iter().flat_map(|versions| self.claims_of(versions))
    }

    fn claims_of<'a>(&'a self, versions: &'a [TypeVersion]) -> Vec<Attribution<'a>> {
        let Some((newest, older)) = versions.split_first() else { return Vec::new() };
        let dataset = &newest.governed.dataset;
        let subjects = match self.older_than {
            Some(_) => dataset.meanings().map(|(subject, _)| subject).collect(),
            None => dataset.subjects(),
        };
        let mut claims = Vec::new();
        let (times, changes): (Vec<_>, ChangeSet) =
            self.catalog_changes.get(&dataset.id).into_iter().flatten().cloned().unzip();
        for subject in subjects.into_iter().filter(|subject| self.scope.covers(subject)) {
            for (attribute, value) in dataset.values_at(&subject) {
                let catalog_since = attribute
                    .is_carried()
                    .then(|| last_change(&changes, &subject, attribute))
                    .flatten()
                    .map(|place| times[place]);
                claims.push(Attribution {
                    subject: subject.clone(),
                    attribute,
                    value,
                    by: &newest.by,
                    is_default: false,
                    catalog_since,
                });
            }
        }
        let open = claims.iter_mut().map(|claim| (claim.subject.clone(), claim)).collect();
        // What came in by a merge is its author's, on the merged branch, and not the merger's.
        for (version, arrived) in trace_back(open, newest, older) {
            trace_back(arrived, version, &version.merged);
        }
        if !claims.is_empty() || self.scope.covers_table(&dataset.id) {
            claims.splice(..0, self.defaults_of(dataset));
        }
        if let Some(age) = self.older_than {
            let is_old = |claim: &Attribution<'_>| self.now - claim.by.at > age.length();
            claims.retain(|claim| {
                matches!(claim.attribute, Attribute::Owner | Attribute::Definition) && is_old(claim)
            });
        }
        claims
    }

    /// What the table and its fields have from `defaults`, since the type does not say it.
    fn defaults_of<'a>(&'a self, dataset: &'a Dataset) -> Vec<Attribution<'a>> {
        let Some((_, newest)) = self.policies.last() else { return Vec::new() };
        let mut subjects = vec![dataset.subject()];
        if newest.defaults.may_select_fields_of(&dataset.id) {
            subjects = dataset.subjects();
            subjects.retain(|subject| subject.column().is_none() || self.scope.covers(subject));
        }
        let mut found = Vec::new();
        for subject in subjects {
            let written = dataset.meaning_at(&subject).map_or(Claims::none(), |it| it);
            let kinds = [
                (Attribute::Definition, written.definition.is_none()),
                (Attribute::Owner, written.owner.is_none()),
                (Attribute::Sensitivity, written.sensitivity.is_none()),
            ];
            for (attribute, _) in kinds.into_iter().filter(|(_, is_inherited)| *is_inherited) {
                let given_by = |policy: &'a Policy| match attribute {
                    Attribute::Owner => policy.defaults.owner(&subject).map(|it| &**it),
                    Attribute::Definition => policy.defaults.definition(&subject).map(|it| it.text.as_str()),
                    _ => policy.defaults.sensitivity(&subject).map(|it| it.text.as_str()),
                };
                let Some(value) = given_by(newest) else { continue };
                let has_it = |(_, policy): &&'a (_, Policy)| given_by(policy) == Some(value);
                let Some((by, _)) = self.policies.iter().rev().take_while(has_it).last() else { continue };
                let (subject, value) = (subject.clone(), AttributeValue::Text(value.into()));
                found.push(Attribution {
                    subject,
                    attribute,
                    value,
                    by,
                    is_default: true,
                    catalog_since: None,
                });
            }
        }
        found
    }
}

/// The place of the last of `changes` that bears on a claim.
fn last_change(changes: &ChangeSet, subject: &Subject, attribute: Attribute) -> Option<usize> {
    let is_type = attribute == Attribute::HiveType;
    let concerns = |change: &Change| match &change.what {
        Difference::Set { attribute: changed, .. } => *changed == attribute && change.subject == *subject,
        Difference::Unchecked(_) | Difference::HasMetadataLocation(_) | Difference::Duplicated(_) => false,
        Difference::Renamed { to } if subject.is_within(to) => true,
        Difference::Added { .. } | Difference::Removed { .. } | Difference::Renamed { .. }
            if subject.is_within(&change.subject) =>
        {
            true
        }
        Difference::Retyped { .. } if is_type && subject.is_within(&change.subject) => true,
        _ => is_type && change.subject.is_within(subject),
    };
    changes.places_near(subject).into_iter().rfind(|place| concerns(&changes.all()[*place]))
}

/// Claims, each with its subject under the names of one version.
type Traced<'a, 'c> = Vec<(Subject, &'c mut Attribution<'a>)>;

/// Moves each claim to the oldest version from which on it has stood. Layout, the file's place and
/// renames make no difference. Returns the claims by the version in which they arrived.
fn trace_back<'a, 'c>(
    mut open: Traced<'a, 'c>,
    mut newer: &'a TypeVersion,
    versions: &'a [TypeVersion],
) -> Vec<(&'a TypeVersion, Traced<'a, 'c>)> {
    let mut arrivals = Vec::new();
    for older in versions {
        let (new, old) = (&newer.governed.dataset, &older.governed.dataset);
        let renamed = diff(Side::Governed(old), Side::Governed(new)).into_iter().filter_map(|change| {
            match change.what {
                Difference::Renamed { to } => Some((to, change.subject)),
                _ => None,
            }
        });
        let renames: HashMap<_, _> = renamed.chain([(new.subject(), old.subject())]).collect();
        let is_new = |(subject, claim): &mut (Subject, &mut Attribution<'a>)| {
            let mut around = (1..=subject.steps().len())
                .rev()
                .map(|end| Subject::from_steps(subject.steps()[..end].to_vec()));
            let former = around
                .find_map(|to| subject.moved(&to, renames.get(&to)?))
                .unwrap_or_else(|| subject.clone());
            let then = old.values_at(&former);
            let stood = then.iter().any(|(attribute, value)| {
                *attribute == claim.attribute && attribute.same(value, &claim.value)
            });
            if stood {
                (*subject, claim.by) = (former, &older.by);
            }
            !stood
        };
        arrivals.push((newer, open.extract_if(.., is_new).collect()));
        newer = older;
    }
    arrivals.push((newer, open));
    arrivals
}

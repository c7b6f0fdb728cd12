//! One table as `show`, the HTML report and every export present it: governed beside observed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::field::{Agreement, Field, FieldBuilder, notes};
use crate::core::audit::inputs::{Inputs, LoadedTable};
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::owner::Owner;
use crate::core::base::subject::{Path, Subject};
use crate::core::base::time::{Date, Time};
use crate::core::catalog::Presence;
use crate::core::catalog::freshness::Freshness;
use crate::core::lineage::meaning::{Inherited, TableMeaning};
use crate::core::lineage::state::ViewState;
use crate::core::lineage::views::{Link, View};
use crate::core::model::Type;
use crate::core::model::index::Reference;
use crate::core::model::policy::Policy;
use crate::core::proof::state::{Proof, TableProofs};
use crate::core::rules::evidence::Values;
use crate::core::rules::finding::Finding;
use crate::core::schema::attribute::{Attribute, AttributeValues};
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::dataset::{Announcement, Claims, Dataset};
use crate::core::schema::table::Table;

/// Whether the table was compared with the catalog, and how lately.
#[derive(Clone, Copy)]
pub enum CheckStatus {
    NoSnapshot,
    Excluded,
    Unseen,
    Unreadable,
    /// The newest export lost it along with most of its database. The time is that of the one before.
    Held(Time),
    Stale(Time),
    Fresh(Time),
}

/// One attribute on both sides.
pub struct ComparedAttribute {
    pub attribute: Attribute,
    pub values: Values<AttributeValue>,
    pub agreement: Agreement,
}

/// A field of another type that refers into this table.
pub struct Referrer<'a> {
    pub field: &'a Subject,
    pub target: &'a Subject,
    pub is_selected: bool,
}

pub struct TableView<'a> {
    pub id: &'a TableId,
    pub governed: Option<&'a Type>,
    pub observed: Option<&'a Table>,
    pub presence: Presence,
    pub last_seen: Option<Time>,
    pub status: CheckStatus,
    pub announcement: Option<Announcement<'a>>,
    /// The primary key. Empty unless its parts are distinct elements.
    pub key: &'a [Name],
    /// The type's columns.
    pub columns: Vec<Field<'a>>,
    /// The columns that only the catalog has.
    pub other_columns: Vec<Field<'a>>,
    pub referrers: Vec<Referrer<'a>>,
    /// For a view.
    pub lineage: Option<&'a ViewState>,
    /// For a view, or a table that is built.
    pub node: Option<&'a View>,
    pub meaning: &'a TableMeaning,
    pub proofs: &'a TableProofs,
    policy: &'a Policy,
    today: Date,
}

impl<'a> TableView<'a> {
    /// `is_selected` tells which other tables are shown too, and so can be linked to.
    pub fn new(inputs: &Inputs<'a>, table: &'a LoadedTable, is_selected: &dyn Fn(&TableId) -> bool) -> Self {
        let (own, policy, today) = (&table.own, inputs.model.policy(), inputs.today());
        let freshness = Freshness::of(&own.id, inputs.catalog, policy, inputs.now);
        let status = match freshness.last_seen {
            _ if inputs.catalog.databases.is_empty() => CheckStatus::NoSnapshot,
            _ if inputs.model.excludes(&own.id) => CheckStatus::Excluded,
            None => CheckStatus::Unseen,
            Some(_) if own.rule_input(&[], today).why_unreadable().is_some() => CheckStatus::Unreadable,
            Some(at) if freshness.is_held => CheckStatus::Held(at),
            Some(at) if freshness.exceeded_limit.is_some() => CheckStatus::Stale(at),
            Some(at) => CheckStatus::Fresh(at),
        };
        let key = own.dataset().map(valid_key).unwrap_or_default();
        let observed = own.observed.as_deref();
        let knows_columns = own.presence != Presence::Unseen
            && observed.is_none_or(|table| table.facts.unknown_schema.is_none());
        let (columns, other_columns) =
            FieldBuilder { table, policy, key, knows_columns, is_selected, today }.columns();
        let referrer = |Reference { from, target }: &'a Reference| Referrer {
            field: &from.subject,
            target,
            is_selected: from.subject.table().is_some_and(|id| is_selected(&id)),
        };
        Self {
            id: &own.id,
            governed: own.governed.as_deref(),
            observed,
            presence: own.presence,
            last_seen: freshness.last_seen,
            status,
            announcement: own.dataset().and_then(|dataset| dataset.meaning.announcement(today)),
            lineage: table.view.as_ref(),
            node: table.view.as_ref().map(|it| &*it.view).or(table.built.as_ref().map(|it| &*it.node)),
            meaning: &table.meaning,
            proofs: &table.proofs,
            policy,
            today,
            key,
            columns,
            other_columns,
            referrers: inputs
                .model
                .index()
                .references_into(&Subject::of_table(&own.id))
                .into_iter()
                .map(referrer)
                .collect(),
        }
    }

    pub fn dataset(&self) -> Option<&'a Dataset> {
        self.governed.map(|governed| &governed.dataset)
    }

    /// The type's own, or the default.
    pub fn owner(&self) -> Option<&'a Owner> {
        self.owner_of(&Subject::of_table(self.id))
    }

    pub fn owner_of(&self, subject: &Subject) -> Option<&'a Owner> {
        self.policy.owner_of(self.dataset(), subject)
    }

    /// What the table has from `defaults`.
    pub fn inherited(&self) -> Vec<(Attribute, Inherited)> {
        let (table, claims) =
            (Subject::of_table(self.id), self.dataset().map_or(Claims::none(), |it| &it.meaning));
        let values = [
            (
                Attribute::Definition,
                self.meaning.definition(&table).filter(|_| claims.definition.is_none()).cloned(),
            ),
            (
                Attribute::Owner,
                self.owner().filter(|it| it.is_default).map(|name| Inherited::by_default(name)),
            ),
            (
                Attribute::Sensitivity,
                self.meaning.sensitivity(&table).filter(|level| level.from.is_none()).cloned(),
            ),
        ];
        let tags =
            self.default_tags(&table).into_iter().map(|tag| (Attribute::Tags, Inherited::by_default(tag)));
        values.into_iter().filter_map(|(key, value)| Some((key, value?))).chain(tags).collect()
    }

    /// Its own, and those from `defaults`.
    pub fn tags(&self) -> Vec<&'a Text> {
        let own = self.dataset().map_or(&[][..], |it| &it.meaning.tags);
        own.iter().chain(self.default_tags(&Subject::of_table(self.id))).collect()
    }

    pub fn default_tags(&self, subject: &Subject) -> Vec<&'a Text> {
        let own = self.dataset().and_then(|it| it.meaning_at(subject)).map_or(&[][..], |it| &it.tags);
        self.policy.defaults.tags(subject, own)
    }

    /// The columns and inner fields that hold personal data, each with its sensitivity. Where the catalog cannot say
    /// which fields there are, those of the type count, unless they are only planned.
    pub fn personal_fields(&self) -> Vec<(Subject, &'a Inherited)> {
        if self.meaning.personal_level_within(&Subject::of_table(self.id)).is_none() {
            return Vec::new();
        }
        let mut subjects = match (self.observed, self.dataset()) {
            (Some(table), _) if self.unknown_schema().is_none() => table.dataset.subjects(),
            (_, Some(governed)) if self.presence != Presence::Absent => {
                let mut subjects = governed.subjects();
                subjects.retain(|it| governed.planned_until(it, self.today).is_none());
                subjects
            }
            _ => return Vec::new(),
        };
        subjects.retain(|it| {
            it.column().is_some() && it.last_name().is_some() && self.meaning.is_personal(it) == Some(true)
        });
        let with_level = |subject| self.meaning.sensitivity(&subject).map(|level| (subject, level));
        subjects.into_iter().filter_map(with_level).collect()
    }

    /// The highest sensitivity among what `personal_fields` has given.
    pub fn highest_level(&self, fields: &[(Subject, &'a Inherited)]) -> Option<&'a Text> {
        fields.iter().max_by_key(|(subject, _)| self.meaning.rank_of(subject)).map(|(_, level)| &level.value)
    }

    pub fn unknown_schema(&self) -> Option<&'static str> {
        self.observed?.facts.unknown_schema
    }

    pub fn is_excluded(&self) -> bool {
        matches!(self.status, CheckStatus::Excluded)
    }

    /// The fields of the governed type at any depth, parents first.
    pub fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        let mut waiting: Vec<_> = self.columns.iter().rev().collect();
        std::iter::from_fn(move || waiting.pop().inspect(|field| waiting.extend(field.inner.iter().rev())))
    }

    /// The fields of either side that a list shows, parents first, each with the number of listed fields around it.
    pub fn rows(&self) -> Vec<FieldInList<'_, 'a>> {
        let columns = self.columns.iter().chain(&self.other_columns);
        let mut waiting: Vec<_> =
            columns.rev().map(|field| FieldInList { field, depth: 0, path: field.subject.field() }).collect();
        let mut rows = Vec::new();
        while let Some(row) = waiting.pop() {
            let is_shown = row.field.needs_a_row();
            let skipped = if is_shown { 0 } else { row.path.0.len() };
            for field in row.field.inner.iter().chain(&row.field.other_inner).rev() {
                let steps = field.subject.steps();
                let path = Path(&steps[steps.len() - skipped - 1..]);
                waiting.push(FieldInList { field, depth: row.depth + usize::from(is_shown), path });
            }
            rows.extend(is_shown.then_some(row));
        }
        rows
    }

    /// The attributes that each side sets on `subject`. A side that lacks the subject is `None`.
    pub fn values_at(&self, subject: &Subject) -> Values<AttributeValues> {
        let values = |side: Option<&Dataset>| {
            side.filter(|dataset| dataset.has(subject)).map(|dataset| dataset.values_at(subject))
        };
        Values {
            governed: values(self.dataset()),
            observed: values(self.observed.map(|table| &table.dataset)),
        }
    }

    /// Every attribute that either side sets on `subject`.
    pub fn attributes_at(&self, subject: &Subject) -> Vec<ComparedAttribute> {
        let Values { governed, observed } = self.values_at(subject);
        let [mut governed, mut observed] =
            [governed, observed].map(|side| BTreeMap::from_iter(side.unwrap_or_default()));
        let attributes: BTreeSet<_> = governed.keys().chain(observed.keys()).copied().collect();
        let compare = |attribute: Attribute| {
            let values =
                Values { governed: governed.remove(&attribute), observed: observed.remove(&attribute) };
            let agreement = match values.governed.as_ref().zip(values.observed.as_ref()) {
                Some((a, b)) if attribute.same(a, b) => Agreement::Same,
                Some(_) => Agreement::Differs,
                None => Agreement::Unchecked,
            };
            ComparedAttribute { attribute, values, agreement }
        };
        attributes.into_iter().map(compare).collect()
    }

    /// The table's description and claims. The catalog's description stands in where the type has none.
    pub fn notes(&self) -> Vec<(Attribute, AttributeValue)> {
        let sides = self.dataset().into_iter().chain(self.observed.map(|table| &table.dataset));
        let description = sides.filter_map(|dataset| dataset.description.as_deref()).next();
        notes(description, self.dataset().map_or(Claims::none(), |dataset| &dataset.meaning))
    }
}

pub struct FieldInList<'v, 'a> {
    pub field: &'v Field<'a>,
    pub depth: usize,
    /// From the listed field that it stands under, such as `[].sku`.
    pub path: Path<'v>,
}

fn valid_key(dataset: &Dataset) -> &[Name] {
    let key = &dataset.meaning.primary_key;
    if key.iter().all_unique() && key.iter().all(|name| dataset.element(name).is_some()) { key } else { &[] }
}

/// What `show` prints: a table, or one field of it.
pub struct SubjectView<'a> {
    pub table: TableView<'a>,
    pub subject: &'a Subject,
    pub findings: &'a [Finding],
    pub readers: &'a [Arc<View>],
}

impl<'a> SubjectView<'a> {
    pub fn owner(&self) -> Option<&'a Owner> {
        self.table.owner_of(self.subject)
    }

    /// Parents first.
    pub fn fields_inside(&self) -> Vec<&Field<'a>> {
        let fields = self.table.rows().into_iter().map(|row| row.field);
        fields
            .filter(|field| field.subject != *self.subject && field.subject.is_within(self.subject))
            .collect()
    }

    /// From the subject, or what is inside or around it, to the views that read it.
    pub fn links_out(&self) -> Vec<Link> {
        self.readers
            .iter()
            .flat_map(|view| view.links())
            .filter(|link| link.from.overlaps(self.subject))
            .filter(|link| link.from.column().is_some() || self.subject.column().is_none())
            .collect()
    }

    /// From what a view reads to the subject.
    pub fn links_in(&self) -> Vec<Link> {
        let links = self.table.node.iter().flat_map(|node| node.links());
        links
            .filter(|link| {
                link.to.is_within(self.subject)
                    || (link.derivation.is_some() && self.subject.is_within(&link.to))
            })
            .collect()
    }

    pub fn proofs(&self) -> impl Iterator<Item = &'a Proof> + Clone {
        self.table.proofs.claims.iter().filter(|proof| proof.claim.subject.is_within(self.subject))
    }

    pub fn referrers(&self) -> Vec<&Referrer<'a>> {
        self.table.referrers.iter().filter(|referrer| referrer.target.is_within(self.subject)).collect()
    }
}

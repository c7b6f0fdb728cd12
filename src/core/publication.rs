//! The model as `export` hands it to a format: one table at a time, with its fields as a tree.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value;

use super::attribute::Attribute;
use super::audit::{Inputs, judge};
use super::dataset::{Announcement, Claims, Dataset, Element, Meaning};
use super::error::Result;
use super::finding::Finding;
use super::hive::{HiveType, Primitive, distinct};
use super::model::Model;
use super::name::{Name, TableId, Text};
use super::outcome::{CatalogVersion, ModelVersion};
use super::rules::Family;
use super::subject::{Step, Subject};
use super::time::{Date, Time};

pub struct Format {
    pub word: &'static str,
    /// What it has no place for, whatever the model says.
    pub never_carries: &'static str,
    pub reads_catalog: bool,
    /// Adds to the omissions what it cannot carry of this table.
    pub table: fn(&Entry<'_>, &mut Vec<Omission>) -> Option<Document>,
    pub indexes: fn(&Contents<'_>) -> Vec<Document>,
}

pub struct Document {
    /// From the output folder, with forward slashes.
    pub path: String,
    pub text: String,
    /// To follow the text, as YAML.
    pub yaml: Option<Value>,
}

/// A claim that the files do not carry, or carry only as a remark.
pub struct Omission {
    pub subject: Subject,
    pub attribute: Attribute,
    pub why: &'static str,
}

pub struct Contents<'a> {
    pub model: ModelVersion,
    pub catalog: Option<CatalogVersion>,
    pub tables: Vec<(&'a Dataset, Standing)>,
}

#[derive(Default)]
pub struct Exported {
    pub tables: usize,
    pub files: usize,
    pub written: usize,
    pub removed: usize,
    pub lacks_snapshot: bool,
    /// By key and reason.
    pub omissions: BTreeMap<(Attribute, &'static str), Vec<Subject>>,
}

/// How far a table's claims can be trusted.
#[derive(Clone, Copy)]
pub struct Standing {
    pub sighting: Sighting,
    pub drifted: bool,
    pub unconfirmed: bool,
}

#[derive(Clone, Copy)]
pub enum Sighting {
    NoSnapshot,
    Excluded,
    Unseen,
    Unreadable,
    Stale(Time),
    Fresh(Time),
}

pub enum Shape {
    Single(Primitive),
    Array,
    /// With the type of its keys, where that is known.
    Map(Option<HiveType>),
    Struct,
    /// No type, a union, or text that is no type.
    Unknown,
}

/// A column, or anything that a subject can address inside one.
pub struct Field<'a> {
    pub subject: Subject,
    pub hive_type: Option<String>,
    pub shape: Shape,
    pub description: Option<&'a str>,
    pub claims: &'a Claims,
    /// Its own, or the nearest around it.
    pub owner: Option<&'a Text>,
    /// Why it may be absent from the lake: its own announcement, or one around it.
    pub announcement: Option<Announcement<'a>>,
    /// The allowed values, each once and in its type's spelling; nothing unless all of them fit.
    pub values: Option<Vec<String>>,
    /// Nothing unless the model has what it refers to.
    pub target: Option<Target<'a>>,
    /// Both count from 1.
    pub key_position: Option<usize>,
    pub partition_position: Option<usize>,
    pub inner: Vec<Field<'a>>,
}

pub struct Target<'a> {
    pub subject: &'a Subject,
    pub table: &'a TableId,
    pub is_exported: bool,
    pub may_be_absent: bool,
    /// The governed types of the two ends differ too much for a join.
    pub needs_cast: bool,
}

pub struct Entry<'a> {
    pub dataset: &'a Dataset,
    pub announcement: Option<Announcement<'a>>,
    pub columns: Vec<Field<'a>>,
    /// Empty unless its parts are distinct elements.
    pub key: &'a [Name],
    /// Each field that refers into this table, whether it is exported too, and its target.
    pub referrers: Vec<(Subject, bool, &'a Subject)>,
    pub standing: Standing,
    /// Where the catalog contradicts the model, waived or not.
    pub drift: Vec<Finding>,
}

impl<'a> Entry<'a> {
    /// Every field at any depth, parents first.
    pub fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        let mut waiting: Vec<_> = self.columns.iter().rev().collect();
        std::iter::from_fn(move || waiting.pop().inspect(|field| waiting.extend(field.inner.iter().rev())))
    }

    /// The claims that `check` finds fault with, and that no format can therefore carry.
    pub fn faults(&self) -> Vec<Omission> {
        let why = "it does not fit the model; `purport check` says why";
        let fields: BTreeMap<_, _> = self.fields().map(|field| (&field.subject, field)).collect();
        let mut faults = Vec::new();
        for (subject, claims) in self.dataset.meanings() {
            let field = fields.get(&subject);
            let faulty = [
                (Attribute::PrimaryKey, !claims.primary_key.is_empty() && self.key.is_empty()),
                (Attribute::Fields, field.is_none() && subject.column().is_some()),
                (
                    Attribute::AllowedValues,
                    claims.allowed_values.is_some() && field.is_some_and(|it| it.values.is_none()),
                ),
                (
                    Attribute::References,
                    claims.references.is_some() && field.is_some_and(|it| it.target.is_none()),
                ),
            ];
            let faulty = faulty.into_iter().filter(|(_, is_faulty)| *is_faulty);
            faults.extend(faulty.map(|(attribute, _)| Omission { subject: subject.clone(), attribute, why }));
        }
        faults
    }
}

pub struct Publication<'a> {
    pub model: &'a Model,
    /// In the order of their ids.
    pub tables: Vec<&'a Dataset>,
    pub today: Date,
    /// Nothing without a snapshot.
    pub audit: Option<Inputs<'a>>,
}

impl<'a> Publication<'a> {
    pub fn entry(&self, dataset: &'a Dataset) -> Result<Entry<'a>> {
        let key = Some(dataset.meaning.primary_key.as_slice())
            .filter(|key| key.iter().all_unique() && key.iter().all(|name| dataset.element(name).is_some()))
            .unwrap_or_default();
        let position = |names: &[Name], name| Some(names.iter().position(|other| other == name)? + 1);
        let columns = dataset.elements().iter().map(|element| {
            let written = element.hive_type.as_deref().filter(|text| !text.trim().is_empty());
            Field {
                hive_type: written.map(str::to_owned),
                description: element.description.as_deref(),
                key_position: position(key, &element.name),
                partition_position: position(
                    dataset.partition_keys.as_deref().unwrap_or_default(),
                    &element.name,
                ),
                ..self.field(dataset, element, &[], written.map(HiveType::parse).as_ref())
            }
        });
        let referrers = self.model.references_into(&dataset.subject()).into_iter().map(|(from, to)| {
            let is_exported = from.table().is_some_and(|id| self.exports(&id));
            (from, is_exported, to)
        });
        let (sighting, drift) = self.compare(&dataset.id)?;
        let unconfirmed = dataset.meanings().any(|(_, claims)| claims.unconfirmed.is_some());
        Ok(Entry {
            dataset,
            announcement: dataset.announcement(&dataset.subject(), self.today),
            columns: columns.collect(),
            key,
            referrers: referrers.collect(),
            standing: Standing { sighting, drifted: !drift.is_empty(), unconfirmed },
            drift,
        })
    }

    fn exports(&self, id: &TableId) -> bool {
        self.tables.binary_search_by(|dataset| dataset.id.cmp(id)).is_ok()
    }

    fn announcement(&self, dataset: &'a Dataset, subject: &Subject) -> Option<Announcement<'a>> {
        dataset
            .announcement(subject, self.today)
            .or_else(|| dataset.announcement(&dataset.subject(), self.today))
    }

    fn field(
        &self,
        dataset: &'a Dataset,
        element: &'a Element,
        path: &[Step],
        hive_type: Option<&HiveType>,
    ) -> Field<'a> {
        static NO_MEANING: std::sync::LazyLock<Meaning> = std::sync::LazyLock::new(Meaning::default);
        let subject = dataset.field_subject(&element.name, path);
        let claims: &Claims = element.meaning_at(path).unwrap_or(&NO_MEANING);
        let (shape, steps) = inside(element, path, hive_type);
        let inner = steps
            .into_iter()
            .map(|(step, inner)| self.field(dataset, element, &[path, &[step]].concat(), inner));
        Field {
            hive_type: hive_type.filter(|_| !path.is_empty()).map(HiveType::to_string),
            description: None,
            claims,
            owner: dataset.owner_of(&subject),
            announcement: self.announcement(dataset, &subject),
            values: claims.allowed_values.as_ref().and_then(|values| fitting(values, &shape)),
            target: claims.references.as_ref().and_then(|target| self.target(target, hive_type)),
            key_position: None,
            partition_position: None,
            inner: inner.collect(),
            shape,
            subject,
        }
    }

    fn target(&self, subject: &'a Subject, from: Option<&HiveType>) -> Option<Target<'a>> {
        let dataset = self
            .model
            .dataset_at(subject)
            .filter(|dataset| subject.column().is_some() && dataset.has(subject))?;
        Some(Target {
            subject,
            table: &dataset.id,
            is_exported: self.exports(&dataset.id),
            may_be_absent: self.announcement(dataset, subject).is_some(),
            needs_cast: from.zip(dataset.type_at(subject)).is_some_and(|(from, to)| !from.joins_with(&to)),
        })
    }

    fn compare(&self, id: &TableId) -> Result<(Sighting, Vec<Finding>)> {
        let Some(inputs) = &self.audit else { return Ok((Sighting::NoSnapshot, Vec::new())) };
        let (mut verdict, policy) = (judge(inputs, id)?, &self.model.policy);
        let seen =
            inputs.catalog.databases.get(&id.database).and_then(|database| database.last_seen(&id.table));
        let sighting = match seen.map(|seen| seen.at) {
            _ if policy.excludes(id) => Sighting::Excluded,
            None => Sighting::Unseen,
            Some(_) if verdict.unreadable => Sighting::Unreadable,
            Some(at) if policy.max_age(id).is_some_and(|limit| inputs.now - at > limit.length()) => {
                Sighting::Stale(at)
            }
            Some(at) => Sighting::Fresh(at),
        };
        // A reference finding with nothing observed behind it is a fault of the model alone.
        let dangles = |finding: &Finding| {
            let target = self
                .model
                .dataset(id)
                .and_then(|dataset| dataset.meaning_at(&finding.subject)?.references.as_ref());
            finding.rule.family != Family::Drift
                && target.is_none_or(|target| self.target(target, None).is_none())
        };
        verdict
            .findings
            .retain(|finding| finding.rule.has_episodes() && !finding.announced && !dangles(finding));
        verdict.findings.sort_by(Finding::report_order);
        Ok((sighting, verdict.findings))
    }
}

/// The steps that lead on from `path`. Where no type tells them, the listed inner fields do.
fn inside<'t>(
    element: &Element,
    path: &[Step],
    hive_type: Option<&'t HiveType>,
) -> (Shape, Vec<(Step, Option<&'t HiveType>)>) {
    match hive_type {
        Some(HiveType::Primitive(primitive)) => (Shape::Single(*primitive), Vec::new()),
        Some(HiveType::Array(items) | HiveType::Set(items)) => {
            (Shape::Array, vec![(Step::Items, Some(items))])
        }
        Some(HiveType::Map(keys, values)) => {
            (Shape::Map(Some((**keys).clone())), vec![(Step::Values, Some(values))])
        }
        Some(HiveType::Struct(members)) => {
            let steps =
                distinct(members).map(|member| (Step::Member(member.name.clone()), Some(&member.hive_type)));
            (Shape::Struct, steps.collect())
        }
        Some(HiveType::Union(_)) => (Shape::Unknown, Vec::new()),
        Some(HiveType::Unparsed(_)) | None => {
            let listed = element.fields.iter().filter(|_| path.len() < DEEPEST_LISTED);
            let steps: Vec<_> =
                listed.filter_map(|field| field.path.strip_prefix(path)?.first()).unique().collect();
            let Some(first) = steps.first() else { return (Shape::Unknown, Vec::new()) };
            let shape = match first {
                Step::Member(_) => Shape::Struct,
                Step::Items => Shape::Array,
                Step::Values => Shape::Map(None),
            };
            let alike =
                steps.iter().filter(|step| std::mem::discriminant(**step) == std::mem::discriminant(*first));
            (shape, alike.map(|step| ((*step).clone(), None)).collect())
        }
    }
}

/// As deep as a parsed type can go, so that no path can exhaust the stack.
const DEEPEST_LISTED: usize = 128;

fn fitting(values: &[Text], shape: &Shape) -> Option<Vec<String>> {
    let spelled = values.iter().map(|value| match shape {
        Shape::Single(primitive) => primitive.normalise(value),
        Shape::Unknown => Some(value.to_string()),
        Shape::Array | Shape::Map(_) | Shape::Struct => None,
    });
    let spelled: Vec<_> = spelled.collect::<Option<_>>()?;
    (!spelled.is_empty()).then(|| spelled.into_iter().unique().collect())
}

//! Writes claims into one type.

use std::collections::{HashMap, HashSet};

use super::fault::Fault;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::subject::Subject;
use crate::core::base::words::{near_difference, shortened};
use crate::core::model::edit::annotation::Annotation;
use crate::core::model::policy::Policy;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::dataset::{Claims, Dataset, InnerField, Meaning};

/// What to do where the model has another value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OnConflict {
    Keep,
    Overwrite,
    /// Overwrite it even if only the layout or the order differs.
    Replace,
}

pub struct ClaimChange {
    /// Where the claim was read. Empty for the command line.
    pub place: String,
    pub subject: Subject,
    pub attribute: Attribute,
    /// Null where there is no claim.
    pub before: AttributeValue,
    pub after: AttributeValue,
}

impl ClaimChange {
    /// The table that a new reference points at.
    pub(super) fn target_table(&self) -> Option<TableId> {
        let target = self.after.as_text().filter(|_| self.attribute == Attribute::References)?;
        target.parse::<Subject>().ok()?.table()
    }
}

/// A row that names nothing in the lake.
pub struct Unmatched {
    pub place: String,
    pub subject: Subject,
    /// With a suggestion, if there is one.
    pub why: String,
}

impl Unmatched {
    pub(super) fn new(row: &Annotation, why: String) -> Self {
        Self { place: row.place.clone(), subject: row.subject.clone(), why }
    }
}

/// A dataset with indexes, so that finding a field takes no longer in a wide table.
#[derive(Clone)]
pub struct IndexedDataset {
    pub dataset: Dataset,
    columns: HashMap<Name, usize>,
    /// Each listed inner field's position in its element.
    listed: HashMap<Subject, usize>,
    /// Every inner field, as the type spells it. It is filled when the first is asked for.
    inner: Option<HashSet<Subject>>,
}

impl IndexedDataset {
    fn new(dataset: &Dataset) -> Self {
        let (mut columns, mut listed) = (HashMap::with_capacity(dataset.elements().len()), HashMap::new());
        for (position, element) in dataset.elements().iter().enumerate() {
            columns.entry(element.name.clone()).or_insert(position);
            let fields = element.fields.iter().map(|field| dataset.field_subject(&element.name, &field.path));
            listed.extend(fields.zip(0..));
        }
        Self { dataset: dataset.clone(), columns, listed, inner: None }
    }

    /// `subject` as the type spells it, if the type has it.
    fn find(&mut self, subject: &Subject) -> Option<Subject> {
        if subject.inner().is_empty() {
            return subject
                .column()
                .is_none_or(|name| self.columns.contains_key(name))
                .then(|| subject.clone());
        }
        self.inner.get_or_insert_with(|| self.dataset.subjects().into_iter().collect()).get(subject).cloned()
    }

    /// The catalog's comment, as the type carries it.
    fn description(&self, subject: &Subject) -> Option<&str> {
        let Some(column) = subject.column() else { return self.dataset.description.as_deref() };
        self.dataset.elements()[self.columns[column]]
            .description
            .as_deref()
            .filter(|_| subject.inner().is_empty())
    }

    fn claims(&self, subject: &Subject) -> &Claims {
        let Some(column) = subject.column() else { return &self.dataset.meaning };
        let element = &self.dataset.elements()[self.columns[column]];
        if subject.inner().is_empty() {
            return &element.meaning;
        }
        self.listed.get(subject).map_or(Claims::none(), |position| &element.fields[*position].meaning)
    }

    /// Lists an inner field that is not listed yet.
    fn claims_mut(&mut self, subject: &Subject) -> &mut Claims {
        let (Some(column), Some(elements)) = (subject.column(), &mut self.dataset.elements) else {
            return &mut self.dataset.meaning;
        };
        let element = &mut elements[self.columns[column]];
        if subject.inner().is_empty() {
            return &mut element.meaning;
        }
        let position = *self.listed.entry(subject.clone()).or_insert_with(|| {
            element.fields.push(InnerField { path: subject.inner().to_vec(), meaning: Meaning::default() });
            element.fields.len() - 1
        });
        &mut element.fields[position].meaning
    }
}

pub struct TableEditor<'a> {
    policy: &'a Policy,
    on_conflict: OnConflict,
    pub after: IndexedDataset,
    /// The rows that have spoken of each subject so far.
    earlier: HashMap<&'a Subject, Vec<&'a Annotation>>,
    /// The claims behind `kept`, in the same order.
    refused: Vec<Claims>,
    pub changes: Vec<ClaimChange>,
    pub kept: Vec<ClaimChange>,
    pub unchanged: usize,
    /// The rows whose field the type lacks.
    pub unknown: Vec<&'a Annotation>,
    pub faults: Vec<Fault>,
}

impl<'a> TableEditor<'a> {
    pub fn new(dataset: &Dataset, policy: &'a Policy, on_conflict: OnConflict) -> Self {
        Self {
            policy,
            on_conflict,
            after: IndexedDataset::new(dataset),
            earlier: HashMap::new(),
            refused: Vec::new(),
            changes: Vec::new(),
            kept: Vec::new(),
            unchanged: 0,
            unknown: Vec::new(),
            faults: Vec::new(),
        }
    }

    /// Takes the claims of `row`, and removes `unset` from its subject.
    pub fn take(&mut self, row: &'a Annotation, unset: &[Attribute]) {
        let Some(subject) = self.after.find(&row.subject) else { return self.unknown.push(row) };
        let mut claims = self.respelled(&row.claims);
        if row.may_repeat_catalog {
            let description = self.after.description(&subject).map(str::trim);
            claims.definition.take_if(|definition| Some(definition.trim()) == description);
        }
        let present = self.after.claims(&subject).values();
        let mut is_first_for_any = false;
        for ((attribute, after), (_, before)) in claims.values().into_iter().zip(present) {
            if (after.is_left_out() && !unset.contains(&attribute)) || self.was_stated(row, attribute, &after)
            {
                continue;
            }
            is_first_for_any = true;
            if let Err(why) = attribute.require_level(subject.column().is_some()) {
                self.faults.push(Fault::error(&row.place, &subject, why, None));
                continue;
            }
            let is_exact = self.on_conflict == OnConflict::Replace;
            if before == after || (!is_exact && says_the_same(attribute, &before, &after)) {
                self.unchanged += 1;
                continue;
            }
            let change =
                ClaimChange { place: row.place.clone(), subject: subject.clone(), attribute, before, after };
            if self.on_conflict == OnConflict::Keep && !change.before.is_left_out() {
                self.kept.push(change);
                self.refused.push(claims.clone());
            } else {
                self.after.claims_mut(&subject).copy(attribute, &claims);
                self.changes.push(change);
            }
        }
        if is_first_for_any {
            self.earlier.entry(&row.subject).or_default().push(row);
        }
    }

    /// Whether an earlier row has made this claim. It is a fault if that row gave another value.
    fn was_stated(&mut self, row: &Annotation, attribute: Attribute, value: &AttributeValue) -> bool {
        let mut earlier = self.earlier.get(&row.subject).into_iter().flatten();
        let Some((first, stated)) = earlier.find_map(|first| Some((first, first.claims.value(attribute)?)))
        else {
            return false;
        };
        if !says_the_same(attribute, &stated, value) {
            let [here, there] = [value, &stated].map(|value| value.shown().unwrap_or_default());
            let [here, there] = near_difference([&here, &there]).map(|text| shortened(&text, 140));
            let why = format!("{attribute} is `{here}` here, and `{there}` at {}", first.place);
            self.faults.push(Fault::error(
                &row.place,
                &row.subject,
                why,
                Some("make the two agree".to_owned()),
            ));
        }
        true
    }

    /// `claims` with the policy's spelling of an owner and a sensitivity, and the type's spelling of a key.
    fn respelled(&self, claims: &Claims) -> Claims {
        let owner = claims
            .owner
            .as_ref()
            .map(|own| self.policy.owners.iter().flatten().find(|it| *it == own).unwrap_or(own));
        let level = claims.sensitivity.as_ref().map(|own| {
            self.policy.sensitivity_rank(own).map_or(own, |rank| &self.policy.sensitivities[rank])
        });
        let column =
            |name: &Name| self.after.columns.get_key_value(name).map_or(name, |(own, _)| own).clone();
        Claims {
            owner: owner.cloned(),
            sensitivity: level.cloned(),
            primary_key: claims.primary_key.iter().map(column).collect(),
            ..claims.clone()
        }
    }

    /// The type with the kept changes made too, since an invalid value is a mistake even where it is
    /// not written. Returns `None` if there is nothing to check.
    pub fn as_stated(&self) -> Option<Dataset> {
        if self.kept.is_empty() {
            return (!self.changes.is_empty()).then(|| self.after.dataset.clone());
        }
        let mut stated = self.after.clone();
        for (change, claims) in self.kept.iter().zip(&self.refused) {
            stated.claims_mut(&change.subject).copy(change.attribute, claims);
        }
        Some(stated.dataset)
    }
}

/// A sheet cannot show the spaces around a word, nor the order of a key that is marked field by field.
fn says_the_same(attribute: Attribute, a: &AttributeValue, b: &AttributeValue) -> bool {
    match (attribute, a, b) {
        (Attribute::Owner | Attribute::Sensitivity, AttributeValue::Text(a), AttributeValue::Text(b)) => {
            let words = |text: &str| text.split_whitespace().map(str::to_ascii_lowercase).collect::<Vec<_>>();
            words(a) == words(b)
        }
        (Attribute::PrimaryKey, AttributeValue::List(a), AttributeValue::List(b)) => {
            let names = |key: &[Text]| key.iter().map(|name| Name::new(name)).collect::<HashSet<_>>();
            names(a) == names(b)
        }
        _ => attribute.same(a, b),
    }
}

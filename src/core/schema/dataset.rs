//! One table's shape and meaning. A governed type and an observed table are both a `Dataset`.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use arcstr::{ArcStr, literal};
use serde_json::Value;

use super::format::{TableFormat, above_run_folder, is_placeholder_location};
use super::hive::HiveType;
use super::link_target::LinkTarget;
use super::read_settings::ReadSettings;
use crate::core::base::keyed::{HasKey, Keyed};
use crate::core::base::keywords::keywords;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::owner::Owner;
use crate::core::base::subject::{Step, Subject};
use crate::core::base::time::Date;

keywords! {
    pub enum Kind {
        Table = "table",
        View = "view",
        Link = "link",
    }
}

/// What the team writes about a type, an element or an inner field.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Claims {
    pub definition: Option<Text>,
    pub owner: Option<Owner>,
    pub sensitivity: Option<Text>,
    pub tags: Vec<Text>,
    /// Types only.
    pub primary_key: Vec<Name>,
    pub required: Option<bool>,
    pub allowed_values: Option<Vec<Text>>,
    pub references: Option<Subject>,
    /// Tables for a type, and fields for a field.
    pub derived_from: Vec<Subject>,
    pub formerly: Vec<Text>,
    pub planned: Option<Date>,
    pub deprecated: Option<Text>,
    pub unconfirmed: Option<Text>,
    pub meta: Option<Box<Value>>,
}

/// Claims that take no room while there are none, as on most columns of a large lake.
#[derive(Debug, Clone, Default)]
pub struct Meaning(Option<Box<Claims>>);

static NO_CLAIMS: LazyLock<Claims> = LazyLock::new(Claims::default);

impl Claims {
    pub fn none() -> &'static Self {
        &NO_CLAIMS
    }

    /// Why the absence of what these claims are about is expected on `today`.
    pub fn announcement(&self, today: Date) -> Option<Announcement<'_>> {
        let planned = self.planned.filter(|date| today <= *date).map(Announcement::Planned);
        planned.or(self.deprecated.as_deref().map(Announcement::Deprecated))
    }
}

impl Meaning {
    pub fn is_empty(&self) -> bool {
        self.0.as_deref().is_none_or(|claims| *claims == *NO_CLAIMS)
    }
}

impl From<Claims> for Meaning {
    fn from(claims: Claims) -> Self {
        Self((claims != *NO_CLAIMS).then(|| Box::new(claims)))
    }
}

impl Deref for Meaning {
    type Target = Claims;

    fn deref(&self) -> &Claims {
        self.0.as_deref().unwrap_or_else(|| &NO_CLAIMS)
    }
}

impl DerefMut for Meaning {
    fn deref_mut(&mut self) -> &mut Claims {
        self.0.get_or_insert_default()
    }
}

impl PartialEq for Meaning {
    fn eq(&self, other: &Self) -> bool {
        (self.0.is_none() && other.0.is_none()) || **self == **other
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct InnerField {
    pub path: Vec<Step>,
    pub meaning: Meaning,
}

/// A column or a partition key. Its size is most of a large model's, so what is rare is kept thin.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Element {
    pub name: Name,
    /// Verbatim; empty where the catalog gives none.
    pub hive_type: Option<ArcStr>,
    pub description: Option<ArcStr>,
    pub meaning: Meaning,
    pub fields: Keyed<InnerField>,
}

/// A type's text for an element. The usual ones take no memory of their own.
pub fn spelled(hive_type: &str) -> ArcStr {
    static USUAL: [ArcStr; 8] = [
        literal!("string"),
        literal!("bigint"),
        literal!("int"),
        literal!("double"),
        literal!("boolean"),
        literal!("timestamp"),
        literal!("date"),
        literal!("float"),
    ];
    USUAL.iter().find(|usual| *usual == hive_type).map_or_else(|| hive_type.into(), ArcStr::clone)
}

impl HasKey for Element {
    type Key = Name;
    fn key(&self) -> &Name {
        &self.name
    }
}

impl HasKey for InnerField {
    type Key = [Step];
    fn key(&self) -> &[Step] {
        &self.path
    }
}

/// Each member of a wide struct asks for its column's type, so the last few long types are kept parsed.
fn parse_once(text: &ArcStr) -> HiveType {
    const SHORT: usize = 400;
    const KEPT: usize = 8;
    thread_local!(static PARSED: RefCell<VecDeque<(ArcStr, HiveType)>> = RefCell::default());
    if text.len() <= SHORT {
        return HiveType::parse(text);
    }
    PARSED.with_borrow_mut(|kept| {
        if let Some((_, parsed)) = kept.iter().find(|(known, _)| ArcStr::ptr_eq(known, text)) {
            return parsed.clone();
        }
        let parsed = HiveType::parse(text);
        kept.truncate(KEPT - 1);
        kept.push_front((text.clone(), parsed.clone()));
        parsed
    })
}

impl Element {
    pub fn parsed_type(&self) -> Option<HiveType> {
        self.hive_type.as_ref().map(parse_once)
    }

    /// Spares a parse for the many columns that plainly hold no struct.
    pub fn nested_type(&self) -> Option<HiveType> {
        self.hive_type.as_ref().filter(|text| text.contains('<')).map(parse_once)
    }

    /// Listing `geo.lat` lists `geo`.
    pub fn lists(&self, path: &[Step]) -> bool {
        self.fields_within(path).next().is_some()
    }

    /// The listed fields at `path` and inside it.
    pub fn fields_within(&self, path: &[Step]) -> impl Iterator<Item = &InnerField> {
        self.fields.run(path, move |own| own.starts_with(path))
    }

    /// The element's own meaning under the empty path, then that of each inner field.
    pub fn meanings(&self) -> impl Iterator<Item = (&[Step], &Meaning)> {
        let inner = self.fields.iter().map(|field| (field.path.as_slice(), &field.meaning));
        std::iter::once((&[][..], &self.meaning)).chain(inner)
    }

    pub fn meanings_mut(&mut self) -> impl Iterator<Item = (&[Step], &mut Meaning)> {
        let inner = (&mut self.fields).into_iter().map(|field| (field.path.as_slice(), &mut field.meaning));
        std::iter::once((&[][..], &mut self.meaning)).chain(inner)
    }

    /// The meanings at `path` and around it, innermost first.
    pub fn meanings_around<'a>(&'a self, path: &[Step]) -> impl Iterator<Item = &'a Meaning> {
        (0..=path.len()).rev().filter_map(move |end| self.meaning_at(&path[..end]))
    }

    pub fn meaning_at(&self, path: &[Step]) -> Option<&Meaning> {
        if path.is_empty() {
            Some(&self.meaning)
        } else {
            self.fields.by_key(path).map(|field| &field.meaning)
        }
    }
}

/// In a type, `None` is a key left out and so not checked; in a table, it is absent or unknown.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Dataset {
    pub id: TableId,
    pub kind: Option<Kind>,
    pub table_format: Option<TableFormat>,
    pub description: Option<Text>,
    pub classification: Option<Text>,
    pub serde: Option<Text>,
    pub read_settings: Option<ReadSettings>,
    pub location: Option<Text>,
    pub view_sql: Option<Text>,
    pub target: Option<Box<LinkTarget>>,
    pub partition_keys: Option<Vec<Name>>,
    pub meaning: Meaning,
    pub elements: Option<Keyed<Element>>,
}

impl Dataset {
    pub fn subject(&self) -> Subject {
        Subject::of_table(&self.id)
    }

    pub fn field_subject(&self, column: &Name, inner: &[Step]) -> Subject {
        Subject::of_field(&self.id, column, inner)
    }

    pub fn elements(&self) -> &[Element] {
        self.elements.as_ref().map_or(&[], |elements| elements)
    }

    pub fn element(&self, name: &Name) -> Option<&Element> {
        self.elements.as_ref()?.by_key(name)
    }

    /// The caller must leave its name as it is.
    pub fn element_mut(&mut self, name: &Name) -> Option<&mut Element> {
        self.elements.as_mut()?.by_key_mut(name)
    }

    pub fn element_at(&self, subject: &Subject) -> Option<&Element> {
        self.element(subject.column()?)
    }

    /// For each element of `other`, the element of this dataset with the same name.
    pub fn counterparts<'a>(&'a self, other: &Dataset) -> Vec<Option<&'a Element>> {
        let (own, others) = (self.elements(), other.elements());
        if own.len() == others.len() && own.iter().zip(others).all(|(a, b)| a.name == b.name) {
            return own.iter().map(Some).collect();
        }
        let by_name: BTreeMap<_, _> = own.iter().map(|element| (&element.name, element)).collect();
        others.iter().map(|element| by_name.get(&element.name).copied()).collect()
    }

    pub fn is_partition_key(&self, name: &Name) -> bool {
        self.partition_keys.iter().flatten().any(|key| key == name)
    }

    pub fn type_at(&self, subject: &Subject) -> Option<HiveType> {
        self.element_at(subject)?.parsed_type()?.at(subject.inner()).cloned()
    }

    /// Whether `subject`, which lies in this table, names something that is listed or typed here.
    pub fn has(&self, subject: &Subject) -> bool {
        let listed = |element: &Element| subject.inner().is_empty() || element.lists(subject.inner());
        subject.column().is_none()
            || self.element_at(subject).is_some_and(listed)
            || self.type_at(subject).is_some()
    }

    /// Like `has`, where a table will not do, as for the target of a reference.
    pub fn has_field(&self, subject: &Subject) -> bool {
        subject.column().is_some() && self.has(subject)
    }

    /// The table, its elements and their inner fields, whether listed or only typed.
    pub fn subjects(&self) -> Vec<Subject> {
        let mut subjects = vec![self.subject()];
        for element in self.elements() {
            let hive_type = element.nested_type();
            subjects.push(self.field_subject(&element.name, &[]));
            if let Some(hive_type) = &hive_type {
                hive_type.walk(&mut |path, _| {
                    subjects.extend((!path.is_empty()).then(|| self.field_subject(&element.name, path)));
                });
            }
            let untyped =
                |field: &&InnerField| hive_type.as_ref().is_none_or(|whole| whole.at(&field.path).is_none());
            subjects.extend(
                element
                    .fields
                    .iter()
                    .filter(untyped)
                    .map(|field| self.field_subject(&element.name, &field.path)),
            );
        }
        subjects
    }

    /// The tables in `formerly`, where a bare name is one in the same database.
    pub fn former_ids(&self) -> impl Iterator<Item = TableId> {
        self.meaning.formerly.iter().map(|former| {
            let parsed = former.parse::<Subject>().ok();
            let bare =
                parsed.as_ref().and_then(Subject::database).cloned().unwrap_or_else(|| Name::new(former));
            parsed
                .and_then(|subject| subject.table())
                .unwrap_or_else(|| TableId::new(&self.id.database, &bare))
        })
    }

    /// Each earlier subject that a `formerly` names, with the present one.
    pub fn former_subjects(&self) -> Vec<(Subject, Subject)> {
        let mut pairs: Vec<_> =
            self.former_ids().map(|id| (Subject::of_table(&id), self.subject())).collect();
        for (subject, meaning) in self.meanings().filter(|(subject, _)| subject.column().is_some()) {
            pairs.extend(
                meaning.formerly.iter().map(|former| (subject.sibling(&Name::new(former)), subject.clone())),
            );
        }
        pairs
    }

    /// Of the table and of its elements.
    pub fn descriptions(&self) -> impl Iterator<Item = (Subject, &str)> {
        let of_elements = self.elements().iter().filter_map(|element| {
            element.description.as_deref().map(|text| (self.field_subject(&element.name, &[]), text))
        });
        self.description.as_deref().map(|text| (self.subject(), text)).into_iter().chain(of_elements)
    }

    /// Every place that carries meaning.
    pub fn meanings(&self) -> impl Iterator<Item = (Subject, &Meaning)> {
        let fields = self.elements().iter().flat_map(move |element| {
            let written = element.meanings().filter(|(_, meaning)| !meaning.is_empty());
            written.map(move |(path, meaning)| (self.field_subject(&element.name, path), meaning))
        });
        (!self.meaning.is_empty()).then(|| (self.subject(), &self.meaning)).into_iter().chain(fields)
    }

    /// Those of `meanings` that are at `subject` or inside it.
    pub fn meanings_within<'a>(&'a self, subject: &Subject) -> Vec<(Subject, &'a Meaning)> {
        if subject.column().is_none() {
            return self.meanings().collect();
        }
        let Some(element) = self.element_at(subject) else { return Vec::new() };
        let own = subject.inner().is_empty().then_some((&[][..], &element.meaning));
        let inner = element.fields_within(subject.inner()).map(|field| (&field.path[..], &field.meaning));
        let written = own.into_iter().chain(inner).filter(|(_, meaning)| !meaning.is_empty());
        written.map(|(path, meaning)| (self.field_subject(&element.name, path), meaning)).collect()
    }

    /// Those of `subjects` that are at `subject` or inside it.
    pub fn subjects_within(&self, subject: &Subject) -> Vec<Subject> {
        if subject.column().is_none() {
            return self.subjects();
        }
        let Some(element) = self.element_at(subject) else { return Vec::new() };
        let listed = element
            .fields_within(subject.inner())
            .map(|field| self.field_subject(&element.name, &field.path));
        let mut found: BTreeSet<_> =
            listed.chain(subject.inner().is_empty().then(|| subject.clone())).collect();
        if let Some(hive_type) = self.type_at(subject) {
            hive_type.walk(&mut |path, _| found.extend([subject.descendant(path)]));
        }
        found.into_iter().collect()
    }

    pub fn meaning_at(&self, subject: &Subject) -> Option<&Meaning> {
        match subject.column() {
            None => Some(&self.meaning),
            Some(column) => self.element(column)?.meaning_at(subject.inner()),
        }
    }

    /// The meanings of a field and of the fields around it, innermost first.
    pub fn enclosing_fields<'a>(&'a self, subject: &Subject) -> impl Iterator<Item = &'a Meaning> {
        self.element_at(subject).into_iter().flat_map(|element| element.meanings_around(subject.inner()))
    }

    /// The nearest owner that the type states. `Policy::owner_of` also knows the defaults.
    pub fn owner_of(&self, subject: &Subject) -> Option<&Owner> {
        self.enclosing_fields(subject).chain([&self.meaning]).find_map(|meaning| meaning.owner.as_ref())
    }

    /// Format 1 adopted Spark's placeholder, which says nothing of where the data is.
    pub fn has_placeholder_location(&self) -> bool {
        self.location.as_deref().is_some_and(is_placeholder_location)
    }

    /// The location, unless the next build of the table will have another.
    pub fn lasting_location(&self) -> Option<Text> {
        self.location.clone().filter(|location| above_run_folder(location).is_none())
    }

    pub fn planned_dates(&self) -> impl Iterator<Item = Date> {
        self.meanings().filter_map(|(_, meaning)| meaning.planned)
    }

    /// Each referring field and its target.
    pub fn references(&self) -> impl Iterator<Item = (Subject, &Subject)> {
        self.meanings().filter_map(|(subject, meaning)| Some((subject, meaning.references.as_ref()?)))
    }

    /// The table and each field that has `derived_from`, with each source that it names.
    pub fn derivations(&self) -> impl Iterator<Item = (Subject, &Subject)> {
        self.meanings()
            .flat_map(|(subject, claims)| claims.derived_from.iter().map(move |it| (subject.clone(), it)))
    }

    /// Why the absence of `subject` is expected on `today`, if the team announced it.
    pub fn announcement(&self, subject: &Subject, today: Date) -> Option<Announcement<'_>> {
        let whole_table = subject.column().is_none().then_some(&self.meaning);
        self.enclosing_fields(subject).chain(whole_table).find_map(|meaning| meaning.announcement(today))
    }

    /// Like `announcement`, where that of the whole table counts for a field too.
    pub fn announcement_around(&self, subject: &Subject, today: Date) -> Option<Announcement<'_>> {
        self.announcement(subject, today).or_else(|| self.meaning.announcement(today))
    }

    /// The date until which a reference to `field` may lead nowhere: the field's, or else the table's.
    pub fn planned_until(&self, field: &Subject, today: Date) -> Option<Date> {
        [field, &self.subject()].into_iter().find_map(|subject| match self.announcement(subject, today)? {
            Announcement::Planned(date) => Some(date),
            Announcement::Deprecated(_) => None,
        })
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Announcement<'a> {
    Planned(Date),
    Deprecated(&'a str),
}

impl fmt::Display for Announcement<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Planned(date) => write!(f, "planned for {date}"),
            Self::Deprecated(why) => write!(f, "deprecated: {}", why.trim()),
        }
    }
}

/// The place of `level` among `levels`, which are in rising order.
pub fn sensitivity_rank(levels: &[Text], level: &str) -> Option<usize> {
    levels.iter().position(|known| known.eq_ignore_ascii_case(level))
}

//! The fields of one table as a tree, each with what the type and the catalog say of it.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::core::audit::inputs::LoadedTable;
use crate::core::base::keywords::keywords;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::subject::{Step, Subject};
use crate::core::base::time::Date;
use crate::core::lineage::meaning::Inherited;
use crate::core::model::policy::Policy;
use crate::core::rules::evidence::Values;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::dataset::{Announcement, Claims, Dataset, Element};
use crate::core::schema::hive::{HiveType, Primitive, distinct};

pub enum Shape {
    Single(Primitive),
    Array,
    /// With the type of its keys, where that is known.
    Map(Option<HiveType>),
    Struct,
    /// No type, a union, or text that is no type.
    Unknown,
}

keywords! {
    pub enum Agreement {
        Same = "same",
        Differs = "differs",
        /// Only the catalog has it.
        Ungoverned = "ungoverned",
        /// The catalog is known to lack it.
        Absent = "absent",
        /// The catalog's side is unknown, or the type leaves its own out.
        Unchecked = "unchecked",
        /// An inner field that is part of the governed type, and is not under `fields`.
        Unlisted = "unlisted",
    }
}

/// A column, or anything that a subject can address inside one.
pub struct Field<'a> {
    pub subject: Subject,
    /// As the type gives it.
    pub hive_type: Option<String>,
    pub observed_type: Option<String>,
    /// The two types without the members of structs, which are fields of their own.
    pub outlines: Values<String>,
    /// By the outlines.
    pub agreement: Agreement,
    /// By the whole types, and so also where something inside differs.
    pub types_differ: bool,
    pub shape: Shape,
    /// False where the governed type is one that Athena cannot cast to text.
    pub casts_to_text: bool,
    pub description: Option<&'a str>,
    pub observed_description: Option<&'a str>,
    pub claims: &'a Claims,
    /// The owner that it has from a struct around it, or from a default for fields.
    inherited_owner: Option<Inherited>,
    default_tags: Vec<&'a Text>,
    /// The one that applies: its own, or an inherited one.
    pub sensitivity: Option<&'a Inherited>,
    /// Its default definition, or that of the field that it copies, if it has none of its own.
    pub inherited_definition: Option<&'a Inherited>,
    /// Why it may be absent from the lake: its own announcement, or one around it.
    pub announcement: Option<Announcement<'a>>,
    /// The allowed values, each once and in its type's spelling. `None` unless all of them fit.
    pub values: Option<Vec<String>>,
    /// `None` unless the model has what it refers to.
    pub target: Option<Target<'a>>,
    /// Both count from 1.
    pub key_position: Option<usize>,
    pub partition_position: Option<usize>,
    /// What the governed type has inside this field.
    pub inner: Vec<Field<'a>>,
    /// What only the catalog has inside it, or what is listed and does not fit the governed type.
    pub other_inner: Vec<Field<'a>>,
}

impl Field<'_> {
    pub fn has_claims(&self) -> bool {
        *self.claims != Claims::default()
    }

    /// An array's items and a map's values are worth a row only where something is said of them.
    pub fn needs_a_row(&self) -> bool {
        self.subject.last_name().is_some() || self.has_claims()
    }

    /// What applies to the field without being written on it. The table's owner goes without saying.
    pub fn inherited(&self) -> Vec<(Attribute, Inherited)> {
        let sensitivity = self.sensitivity.filter(|_| self.claims.sensitivity.is_none());
        let all = [
            (Attribute::Definition, self.inherited_definition.cloned()),
            (Attribute::Owner, self.inherited_owner.clone()),
            (Attribute::Sensitivity, sensitivity.cloned()),
        ];
        let tags = self.default_tags.iter().map(|tag| (Attribute::Tags, Inherited::by_default(tag)));
        all.into_iter().filter_map(|(key, value)| Some((key, value?))).chain(tags).collect()
    }

    /// Its own, and those from `defaults`.
    pub fn tags(&self) -> Vec<&Text> {
        self.claims.tags.iter().chain(self.default_tags.iter().copied()).collect()
    }

    /// The description and the claims. The catalog's description stands in where the type has none.
    pub fn notes(&self) -> Vec<(Attribute, AttributeValue)> {
        notes(self.description.or(self.observed_description), self.claims)
    }
}

pub(super) fn notes(description: Option<&str>, claims: &Claims) -> Vec<(Attribute, AttributeValue)> {
    let mut notes =
        Vec::from_iter(description.map(|text| (Attribute::Description, AttributeValue::Text(text.into()))));
    if *claims != Claims::default() {
        notes.extend(claims.values().into_iter().filter(|(_, value)| !value.is_left_out()));
    }
    notes
}

/// What a reference points at.
pub struct Target<'a> {
    pub subject: &'a Subject,
    pub table: &'a TableId,
    pub is_selected: bool,
    pub may_be_absent: bool,
    pub join: Join,
}

/// How SQL can compare the two ends of a reference, by their governed types.
#[derive(Clone, Copy, PartialEq)]
pub enum Join {
    Direct,
    AsText,
    /// Athena has no comparison for these two types, and no cast to text for one of them.
    Impossible,
}

impl Join {
    fn between(from: &HiveType, to: &HiveType) -> Self {
        let is_time =
            |hive_type: &HiveType| matches!(hive_type.primitive(), Some(Primitive::Temporal("time", _)));
        match from.joins_with(to) {
            // A time of day compares with no date and no timestamp.
            true if is_time(from) != is_time(to) => Self::Impossible,
            true => Self::Direct,
            false if from.casts_to_text() && to.casts_to_text() => Self::AsText,
            false => Self::Impossible,
        }
    }
}

/// One column on both sides.
#[derive(Clone, Copy)]
struct Column<'a> {
    name: &'a Name,
    governed: Option<&'a Element>,
    observed: Option<&'a Element>,
}

/// Where a walk through a column stands on both sides.
struct Position<'t> {
    path: Vec<Step>,
    is_governed: bool,
    is_observed: bool,
    types: Values<&'t HiveType>,
}

pub(super) struct FieldBuilder<'a, 'b> {
    pub table: &'a LoadedTable,
    pub policy: &'a Policy,
    /// The primary key, if it is valid.
    pub key: &'a [Name],
    /// The catalog's columns are known, so one that is missing is absent.
    pub knows_columns: bool,
    pub is_selected: &'b dyn Fn(&TableId) -> bool,
    pub today: Date,
}

impl<'a> FieldBuilder<'a, '_> {
    /// The type's columns, and those that only the catalog has.
    pub fn columns(&self) -> (Vec<Field<'a>>, Vec<Field<'a>>) {
        let governed = self.table.own.dataset().map(Dataset::elements).unwrap_or_default();
        let observed =
            self.table.own.observed.as_ref().map(|table| table.dataset.elements()).unwrap_or_default();
        let mut unmatched: HashMap<_, _> = observed.iter().map(|element| (&element.name, element)).collect();
        let columns = governed.iter().map(|element| {
            self.column(Column {
                name: &element.name,
                governed: Some(element),
                observed: unmatched.remove(&element.name),
            })
        });
        let columns = columns.collect();
        let others = observed.iter().filter(|element| unmatched.contains_key(&element.name));
        (
            columns,
            others
                .map(|it| self.column(Column { name: &it.name, governed: None, observed: Some(it) }))
                .collect(),
        )
    }

    fn column(&self, column: Column<'a>) -> Field<'a> {
        let [governed, observed] = [column.governed, column.observed];
        let governed_type = governed.and_then(Element::parsed_type);
        let observed_type = match governed.zip(observed) {
            Some((governed, observed)) if governed.hive_type == observed.hive_type => governed_type.clone(),
            _ => observed.and_then(Element::parsed_type),
        };
        let types = Values { governed: governed_type.as_ref(), observed: observed_type.as_ref() };
        let position = Position {
            path: Vec::new(),
            is_governed: governed.is_some(),
            is_observed: observed.is_some(),
            types,
        };
        let place_in = |names: &[Name]| Some(names.iter().position(|name| name == column.name)? + 1);
        let partition_keys = self.table.own.dataset().and_then(|dataset| dataset.partition_keys.as_deref());
        Field {
            description: governed.and_then(|element| element.description.as_deref()),
            observed_description: observed.and_then(|element| element.description.as_deref()),
            key_position: place_in(self.key),
            partition_position: partition_keys.and_then(place_in),
            ..self.field(column, &position)
        }
    }

    fn field(&self, column: Column<'a>, at: &Position<'_>) -> Field<'a> {
        let subject = Subject::of_field(&self.table.own.id, column.name, &at.path);
        let dataset = self.table.own.dataset();
        let claims = column
            .governed
            .and_then(|element| element.meaning_at(&at.path))
            .map_or(Claims::none(), |meaning| &**meaning);
        // A column's type is shown as it was written.
        let spelled = |element: Option<&Element>, parsed: Option<&HiveType>| match element {
            Some(element) if at.path.is_empty() => {
                element.hive_type.as_deref().filter(|text| !text.trim().is_empty()).map(str::to_owned)
            }
            _ => parsed.map(HiveType::to_string),
        };
        let hive_type = spelled(column.governed, at.types.governed);
        let observed_type = spelled(column.observed, at.types.observed);
        let outlines = Values {
            governed: at.types.governed.and_then(outline).or_else(|| hive_type.clone()),
            observed: at.types.observed.and_then(outline).or_else(|| observed_type.clone()),
        };
        let (shape, inner, other_inner) = self.inner_fields(column, at);
        Field {
            agreement: self.agreement(column, at),
            types_differ: at.types.governed.zip(at.types.observed).is_some_and(|(a, b)| a != b),
            casts_to_text: at.types.governed.is_none_or(HiveType::casts_to_text),
            hive_type,
            observed_type,
            outlines,
            description: None,
            observed_description: None,
            claims,
            inherited_owner: if claims.owner.is_some() {
                None
            } else {
                self.inherited_owner(column, &subject)
            },
            default_tags: self.policy.defaults.tags(&subject, &claims.tags),
            announcement: dataset.and_then(|it| it.announcement_around(&subject, self.today)),
            sensitivity: self.table.meaning.sensitivity(&subject),
            inherited_definition: self
                .table
                .meaning
                .definition(&subject)
                .filter(|_| claims.definition.is_none()),
            values: claims.allowed_values.as_ref().and_then(|values| fitting(values, &shape)),
            target: claims.references.as_ref().and_then(|target| self.target(target, at.types.governed)),
            key_position: None,
            partition_position: None,
            inner,
            other_inner,
            shape,
            subject,
        }
    }

    fn inherited_owner(&self, column: Column<'a>, subject: &Subject) -> Option<Inherited> {
        let of_struct = (0..subject.inner().len()).rev().find_map(|end| {
            let path = &subject.inner()[..end];
            let owner = column.governed?.meaning_at(path)?.owner.as_ref()?;
            Some(Inherited::written_on(owner, Subject::of_field(&self.table.own.id, column.name, path)))
        });
        of_struct.or_else(|| self.policy.defaults.owner(subject).map(|owner| Inherited::by_default(owner)))
    }

    fn agreement(&self, column: Column<'a>, at: &Position<'_>) -> Agreement {
        let is_listed = at.path.is_empty() || column.governed.is_some_and(|element| element.lists(&at.path));
        let have_one_outline = |a, b| a == b || outline(a).is_some_and(|own| Some(own) == outline(b));
        match at.types.governed.zip(at.types.observed) {
            _ if !at.is_governed => Agreement::Ungoverned,
            _ if !at.is_observed && self.knows_columns => Agreement::Absent,
            None => Agreement::Unchecked,
            Some((a, b)) if !have_one_outline(a, b) => Agreement::Differs,
            Some(_) if is_listed => Agreement::Same,
            Some(_) => Agreement::Unlisted,
        }
    }

    fn inner_fields(&self, column: Column<'a>, at: &Position<'_>) -> (Shape, Vec<Field<'a>>, Vec<Field<'a>>) {
        let listed = listed_steps(column.governed, &at.path);
        let (shape, typed) = steps_into(at.types.governed, &listed);
        let observed = steps_into(at.types.observed, &[]).1;
        if typed.is_empty() && listed.is_empty() && observed.is_empty() {
            return (shape, Vec::new(), Vec::new());
        }
        let observed_types: HashMap<_, _> = observed.iter().cloned().collect();
        let field = |step: &Step, governed, is_governed| {
            let observed = observed_types.get(step).copied();
            let types = Values { governed, observed: observed.flatten() };
            let path = [&at.path[..], std::slice::from_ref(step)].concat();
            self.field(column, &Position { path, is_governed, is_observed: observed.is_some(), types })
        };
        let mut seen: HashSet<_> = typed.iter().map(|(step, _)| step).collect();
        let others =
            listed.iter().map(|step| (step, true)).chain(observed.iter().map(|(step, _)| (step, false)));
        let others = others
            .filter(|(step, _)| seen.insert(step))
            .map(|(step, is_listed)| field(step, None, is_listed));
        let others = others.collect();
        (shape, typed.iter().map(|(step, inner)| field(step, *inner, true)).collect(), others)
    }

    fn target(&self, subject: &'a Subject, from: Option<&HiveType>) -> Option<Target<'a>> {
        let dataset = self.table.target(subject)?.dataset().filter(|dataset| dataset.has_field(subject))?;
        Some(Target {
            subject,
            table: &dataset.id,
            is_selected: (self.is_selected)(&dataset.id),
            may_be_absent: dataset.announcement_around(subject, self.today).is_some(),
            join: from
                .zip(dataset.type_at(subject))
                .map_or(Join::Direct, |(from, to)| Join::between(from, &to)),
        })
    }
}

/// The steps from `path` towards the inner fields that the element lists.
fn listed_steps(element: Option<&Element>, path: &[Step]) -> Vec<Step> {
    // As deep as a parsed type can go, so that no path can exhaust the stack.
    const DEEPEST: usize = 128;
    let element = element.filter(|_| path.len() < DEEPEST);
    let listed = element.into_iter().flat_map(|element| {
        element.fields_within(path).sorted_by_key(|it| element.fields.place_of(&it.path))
    });
    listed.filter_map(|field| field.path.strip_prefix(path)?.first()).unique().cloned().collect()
}

/// The steps that lead into a type. Where the type is unknown, the `listed` ones stand in.
fn steps_into<'t>(
    hive_type: Option<&'t HiveType>,
    listed: &[Step],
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
            let Some(first) = listed.first() else { return (Shape::Unknown, Vec::new()) };
            let shape = match first {
                Step::Member(_) => Shape::Struct,
                Step::Items => Shape::Array,
                Step::Values => Shape::Map(None),
            };
            let alike =
                listed.iter().filter(|step| std::mem::discriminant(*step) == std::mem::discriminant(first));
            (shape, alike.map(|step| (step.clone(), None)).collect())
        }
    }
}

fn fitting(values: &[Text], shape: &Shape) -> Option<Vec<String>> {
    let spelled = values.iter().map(|value| match shape {
        Shape::Single(primitive) => primitive.normalise(value),
        Shape::Unknown => Some(value.to_string()),
        Shape::Array | Shape::Map(_) | Shape::Struct => None,
    });
    let spelled: Vec<_> = spelled.collect::<Option<_>>()?;
    (!spelled.is_empty()).then(|| spelled.into_iter().unique().collect())
}

/// Returns `None` for a type that holds no struct, which is its own outline.
fn outline(hive_type: &HiveType) -> Option<String> {
    match hive_type {
        HiveType::Struct(members) if !members.is_empty() => Some("struct<…>".to_owned()),
        HiveType::Array(items) => Some(format!("array<{}>", outline(items)?)),
        HiveType::Set(items) => Some(format!("set<{}>", outline(items)?)),
        HiveType::Map(keys, values) => Some(format!("map<{keys},{}>", outline(values)?)),
        _ => None,
    }
}

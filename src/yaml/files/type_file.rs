//! A type file. The doc comments here are what editors show, through the JSON Schema.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::owner::Owner;
use crate::core::base::subject::{Step, Subject};
use crate::core::base::time::Date;
use crate::core::schema::dataset::{Claims, Dataset, Element, InnerField, Kind, spelled};
use crate::core::schema::format::TableFormat;
use crate::core::schema::link_target::LinkTarget;
use crate::yaml::read::values::{FromScalar, OrderedMap, Reason, Scalar, non_blank, optional, optional_list};
use crate::yaml::read::{load, load_parsed};
use crate::yaml::syntax::emit::Style;
use crate::yaml::syntax::tree::Node;

/// Declares a struct with its own keys and those that tables and fields share. Serde's `flatten` would
/// do that too, but it reads `1.10` as a number and lets typos pass.
macro_rules! struct_with_claims {
    ($(#[$about:meta])* struct $name:ident { $($own:tt)* }) => {
        #[derive(Deserialize, JsonSchema)]
        $(#[$about])*
        #[serde(deny_unknown_fields, expecting = "lines of the form `key: value`")]
        struct $name {
            $($own)*
            /// What it means, in the team's words.
            definition: Option<Scalar<Text>>,
            /// Who answers for it. Inherited by everything inside.
            owner: Option<Scalar<Text>>,
            /// public, internal, personal or restricted, unless purport.yaml lists others.
            sensitivity: Option<Scalar<Text>>,
            tags: Option<Vec<Scalar<Text>>>,
            /// What a job that records nothing builds it from: tables for a table, and fields for a field.
            derived_from: Option<Vec<Scalar<Subject>>>,
            /// Earlier names.
            formerly: Option<Vec<Scalar<Text>>>,
            /// Why the meaning needs another look. Delete the key once it has had one.
            unconfirmed: Option<Scalar<Reason>>,
            /// Until this date, its absence from the catalog is only a note.
            planned: Option<Scalar<Date>>,
            /// Why it is going. Its absence from the catalog is only a note.
            deprecated: Option<Scalar<Reason>>,
            /// Anything else; purport only carries it.
            meta: Option<Map<String, Value>>,
        }

        impl $name {
            fn take_claims(&mut self) -> Claims {
                Claims {
                    definition: non_blank(self.definition.take()),
                    owner: non_blank(self.owner.take()).map(Owner::new),
                    sensitivity: non_blank(self.sensitivity.take()),
                    tags: optional_list(self.tags.take()).unwrap_or_default(),
                    derived_from: optional_list(self.derived_from.take()).unwrap_or_default(),
                    formerly: optional_list(self.formerly.take()).unwrap_or_default(),
                    unconfirmed: optional(self.unconfirmed.take()).map(|reason| reason.0),
                    planned: optional(self.planned.take()),
                    deprecated: optional(self.deprecated.take()).map(|reason| reason.0),
                    meta: self.meta.take().map(|meta| Box::new(Value::Object(meta))),
                    ..Claims::default()
                }
            }
        }
    };
}

/// The same, with the keys that only fields have.
macro_rules! struct_with_field_claims {
    ($(#[$about:meta])* struct $name:ident { $($own:tt)* }) => {
        struct_with_claims! {
            $(#[$about])*
            struct $name {
                $($own)*
                /// It is never null.
                required: Option<Scalar<bool>>,
                /// The only values that it holds.
                allowed_values: Option<Vec<Scalar<Text>>>,
                /// The field that it joins to, as database.table.column.
                references: Option<Scalar<Subject>>,
            }
        }

        impl $name {
            fn take_field_claims(&mut self) -> Claims {
                Claims {
                    required: optional(self.required.take()),
                    allowed_values: optional_list(self.allowed_values.take()),
                    references: optional(self.references.take()),
                    ..self.take_claims()
                }
            }
        }
    };
}

struct_with_claims! {
    /// One governed table. A key left out is not checked.
    #[schemars(title = "purport type")]
    struct TypeFile {
        /// The table, as database.table.
        #[serde(rename = "type")]
        id: Scalar<TableId>,
        kind: Option<Scalar<Kind>>,
        /// Tables only.
        table_format: Option<Scalar<TableFormat>>,
        /// Carried from the catalog. The team's own words go in `definition`.
        description: Option<Scalar<Text>>,
        /// Glue's parameter: the file format, not the sensitivity.
        classification: Option<Scalar<Text>>,
        /// The class that reads the files.
        serde: Option<Scalar<Text>>,
        /// What decides how the files are read, such as field.delim; {} when there is nothing.
        read_settings: Option<OrderedMap<Text, Scalar<Text>>>,
        location: Option<Scalar<Text>>,
        /// Views only. Layout, comments and the case of words are not compared.
        view_sql: Option<Scalar<Text>>,
        /// Links only: the table that it points at, as ACCOUNT:database.table.
        target: Option<Scalar<LinkTarget>>,
        /// In order; [] when there are none.
        partition_keys: Option<Vec<Scalar<Name>>>,
        /// The elements that together identify a row.
        primary_key: Option<Vec<Scalar<Name>>>,
        /// Columns in catalog order, then partition keys.
        elements: Option<OrderedMap<Name, Option<Box<ElementEntry>>>>,
    }
}

struct_with_field_claims! {
    /// A column or a partition key.
    struct ElementEntry {
        /// Verbatim from the catalog.
        hive_type: Option<Scalar<Text>>,
        /// The column's comment, carried from the catalog.
        description: Option<Scalar<Text>>,
        /// Inner fields by path: geo.lat, "[].sku" under an array, "{}.x" under a map.
        fields: Option<OrderedMap<Vec<Step>, Option<FieldEntry>>>,
    }
}

struct_with_field_claims! {
    /// A field inside a column. Its type stands once, in the column's `hive_type`.
    struct FieldEntry {}
}

impl FromScalar for TableId {
    const EXPECTED: &'static str = "database.table";

    fn read(text: &str) -> Result<Self, String> {
        text.parse()
    }
}

impl FromScalar for LinkTarget {
    const EXPECTED: &'static str = "ACCOUNT:database.table";

    fn read(text: &str) -> Result<Self, String> {
        text.parse()
    }
}

impl FromScalar for Kind {
    const EXPECTED: &'static str = "table, view or link";

    fn read(text: &str) -> Result<Self, String> {
        let kind = Kind::ALL.into_iter().find(|kind| kind.to_string().eq_ignore_ascii_case(text));
        kind.ok_or_else(|| format!("`{text}` is not a kind; write {}", Self::EXPECTED))
    }

    fn schema() -> schemars::Schema {
        schemars::json_schema!({"enum": Kind::ALL.map(|kind| kind.to_string())})
    }
}

impl FromScalar for TableFormat {
    const EXPECTED: &'static str = "hive, iceberg, delta or hudi";

    fn read(text: &str) -> Result<Self, String> {
        Self::from_word(text)
            .ok_or_else(|| format!("`{text}` is not a table format; write {}", Self::EXPECTED))
    }

    fn schema() -> schemars::Schema {
        schemars::json_schema!({"enum": Self::ALL.map(Self::word)})
    }
}

fn element((name, entry): (Name, Option<Box<ElementEntry>>)) -> Element {
    let Some(mut entry) = entry else { return Element { name, ..Element::default() } };
    let field = |(path, entry): (Vec<Step>, Option<FieldEntry>)| InnerField {
        path,
        meaning: entry.map(|mut entry| entry.take_field_claims().into()).unwrap_or_default(),
    };
    Element {
        name,
        meaning: entry.take_field_claims().into(),
        hive_type: optional(entry.hive_type).as_deref().map(spelled),
        description: non_blank(entry.description).map(|text| text.as_str().into()),
        fields: entry.fields.map(|fields| fields.0.into_iter().map(field).collect()).unwrap_or_default(),
    }
}

impl TypeFile {
    fn into_dataset(mut self) -> Dataset {
        Dataset {
            meaning: Claims {
                primary_key: optional_list(self.primary_key.take()).unwrap_or_default(),
                ..self.take_claims()
            }
            .into(),
            id: self.id.0,
            kind: optional(self.kind),
            table_format: optional(self.table_format),
            read_settings: self
                .read_settings
                .map(|map| map.0.into_iter().map(|(key, value)| (key, value.0)).collect()),
            description: non_blank(self.description),
            classification: non_blank(self.classification),
            serde: non_blank(self.serde),
            location: non_blank(self.location),
            view_sql: non_blank(self.view_sql),
            target: optional(self.target).map(Box::new),
            partition_keys: optional_list(self.partition_keys),
            elements: self.elements.map(|elements| {
                let mut elements: Vec<_> = elements.0.into_iter().map(element).collect();
                elements.shrink_to_fit();
                elements.into()
            }),
        }
    }
}

pub fn read_type(file: &str, text: &str) -> Result<Dataset> {
    dataset_in(file, load(file, text)?)
}

/// `documents` are those of `text`.
pub fn read_parsed_type(file: &str, text: &str, documents: &[Rc<Node>]) -> Result<Dataset> {
    dataset_in(file, load_parsed(file, text, documents)?)
}

fn dataset_in(file: &str, read: Option<TypeFile>) -> Result<Dataset> {
    read.map(TypeFile::into_dataset).ok_or_else(|| {
        Error::new("the file is empty")
            .at(format!("{file}:1"))
            .next("give it `type: database.table`, or delete it")
    })
}

/// The comment by which editors find a file's JSON Schema.
pub const SCHEMA_LINE: &str = "# yaml-language-server: $schema=";

/// `schema` is the path from the new file to the JSON Schema.
pub fn new_type_file(dataset: &Dataset, schema: Option<&str>) -> String {
    let header = schema.map(|path| format!("{SCHEMA_LINE}{path}\n")).unwrap_or_default();
    header + &Style::default().block(&dataset.to_data(), 0)
}

/// The table that a file which does not parse is about, if it opens with a simple, valid `type:` line.
pub fn id_of_broken_file(text: &str) -> Option<TableId> {
    let mut lines = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let id = lines.next()?.strip_prefix("type: ")?.trim_end();
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    let runs_on = lines.next().is_some_and(|line| line.starts_with([' ', '\t']));
    TableId::read(id).ok().filter(|_| is_plain && !runs_on)
}

/// Draft 7 is the newest that every YAML editor plug-in reads.
pub fn json_schema() -> String {
    let schema =
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<TypeFile>();
    format!("{:#}\n", schema.as_value())
}

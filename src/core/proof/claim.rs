//! A claim that needs proof, and the id that ties evidence to it as it is written.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::core::base::keywords::keywords;
use crate::core::base::name::{Name, Text, fold};
use crate::core::base::subject::Subject;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::hive::HiveType;

pub const CLAIM_ID_DIGITS: usize = 16;

/// The columns of a check's result. The last can be verified, so a row that is cut off cannot pass for whole.
pub const RESULT_COLUMNS: [&str; 9] =
    ["subject", "claim", "violations", "rows", "claim_id", "checked_at", "condition", "environment", "table"];

keywords! {
    /// What one query tests. A key takes two queries, and every other claim takes one.
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Test {
        PrimaryKeyUnique = "primary_key_unique",
        PrimaryKeyNotNull = "primary_key_not_null",
        Required = "required",
        AllowedValues = "allowed_values",
        References = "references",
    }
}

impl Test {
    pub fn attribute(self) -> Attribute {
        match self {
            Self::PrimaryKeyUnique | Self::PrimaryKeyNotNull => Attribute::PrimaryKey,
            Self::Required => Attribute::Required,
            Self::AllowedValues => Attribute::AllowedValues,
            Self::References => Attribute::References,
        }
    }

    /// What a violation is.
    pub fn fault(self) -> &'static str {
        match self {
            Self::PrimaryKeyUnique => "a key that occurs twice",
            Self::PrimaryKeyNotNull => "a null in the key",
            Self::Required => "a null",
            Self::AllowedValues => "a value that is not allowed",
            Self::References => "a value that the target lacks",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Statement {
    Key(BTreeSet<Name>),
    Required,
    /// Each in its type's spelling.
    Values(BTreeSet<String>),
    Reference(Subject),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Claim {
    /// For a key, the table.
    pub subject: Subject,
    pub statement: Statement,
}

/// One spelling for each value of a type, so that `07` and `7` are one integer.
pub fn spelled_as(hive_type: Option<&HiveType>, value: &str) -> String {
    hive_type.and_then(|it| it.primitive()?.normalise(value)).unwrap_or_else(|| value.to_owned())
}

impl Statement {
    /// `dataset` is the type that holds `field`, if there is one.
    pub fn values(values: &[impl AsRef<str>], field: &Subject, dataset: Option<&Dataset>) -> Self {
        let hive_type = dataset.and_then(|dataset| dataset.type_at(field));
        Self::Values(values.iter().map(|value| spelled_as(hive_type.as_ref(), value.as_ref())).collect())
    }

    /// The allowed values, or the key's columns in lower case.
    pub fn terms(&self) -> Option<BTreeSet<String>> {
        match self {
            Self::Key(columns) => {
                Some(columns.iter().map(|name| name.to_lower().as_str().to_owned()).collect())
            }
            Self::Values(values) => Some(values.clone()),
            Self::Required | Self::Reference(_) => None,
        }
    }
}

impl Claim {
    /// In the order of the type file.
    pub fn all_in(dataset: &Dataset) -> Vec<Self> {
        let mut all = Vec::new();
        for (subject, claims) in dataset.meanings() {
            let statements = [
                (!claims.primary_key.is_empty())
                    .then(|| Statement::Key(claims.primary_key.iter().cloned().collect())),
                (claims.required == Some(true)).then_some(Statement::Required),
                claims
                    .allowed_values
                    .as_ref()
                    .map(|values| Statement::values(values, &subject, Some(dataset))),
                claims.references.clone().map(Statement::Reference),
            ];
            all.extend(
                statements
                    .into_iter()
                    .flatten()
                    .map(|statement| Self { subject: subject.clone(), statement }),
            );
        }
        all
    }

    pub fn tests(&self) -> &'static [Test] {
        match self.statement {
            Statement::Key(_) => &[Test::PrimaryKeyUnique, Test::PrimaryKeyNotNull],
            Statement::Required => &[Test::Required],
            Statement::Values(_) => &[Test::AllowedValues],
            Statement::Reference(_) => &[Test::References],
        }
    }

    pub fn attribute(&self) -> Attribute {
        self.tests()[0].attribute()
    }

    /// The fields of its own table that it speaks of.
    pub fn fields(&self) -> Vec<Subject> {
        match (&self.statement, self.subject.table()) {
            (Statement::Key(columns), Some(id)) => {
                columns.iter().map(|name| Subject::of_field(&id, name, &[])).collect()
            }
            _ => vec![self.subject.clone()],
        }
    }

    /// Stored evidence names claims by this hash, so what goes into it must never change.
    pub fn id(&self) -> Text {
        let folded = |text: String| fold(&text).collect::<String>();
        let content = match &self.statement {
            Statement::Key(columns) => Vec::from_iter(columns.iter().map(|name| folded(name.to_string()))),
            Statement::Required => Vec::new(),
            Statement::Values(values) => values.iter().cloned().collect(),
            Statement::Reference(target) => vec![folded(target.to_string())],
        };
        let whole = json!([folded(self.subject.to_string()), self.attribute().key(), content]);
        hex::encode(&Sha256::digest(whole.to_string())[..CLAIM_ID_DIGITS / 2]).into()
    }
}

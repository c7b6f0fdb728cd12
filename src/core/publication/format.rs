//! What an export format is given, and what it hands back.

use super::{Entry, Standing};
use std::collections::BTreeMap;

use serde_json::Value;

use crate::core::attribute::Attribute;
use crate::core::dataset::Dataset;
use crate::core::outcome::{CatalogVersion, ModelVersion};
use crate::core::subject::Subject;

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

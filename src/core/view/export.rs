//! What an export format is given, and what it hands back.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use serde_json::Value;

use super::dbt_sources::{DeclaredSources, LeftOut};
use super::field::Field;
use super::table::{CheckStatus, TableView};
use crate::core::audit::inputs::{Inputs, LoadedTable};
use crate::core::audit::table::{RuleSet, judge_loaded};
use crate::core::base::name::{Name, TableId};
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::base::time::Date;
use crate::core::catalog::Catalog;
use crate::core::catalog::origin::Origin;
use crate::core::catalog::version::CatalogVersion;
use crate::core::estate::naming::Naming;
use crate::core::model::ModelVersion;
use crate::core::model::environment::Environment;
use crate::core::model::policy::Policy;
use crate::core::proof::condition::Condition;
use crate::core::rules::finding::Finding;
use crate::core::rules::{Property, RuleFamily, view_broken};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Dataset;

/// In bytes. GitHub ignores a larger file altogether.
pub const LARGEST_CODEOWNERS: usize = 3_000_000;

pub struct ExportFormat {
    pub word: &'static str,
    /// What it has no place for, whatever the model says.
    pub never_carries: &'static str,
    pub reads_catalog: bool,
    /// It holds SQL, which must name any catalog but the default one.
    pub names_catalogs: bool,
    /// Adds to the omissions what it cannot carry of this table.
    pub table: fn(&ExportedTable<'_>, &mut Vec<Omission>) -> Vec<ExportFile>,
    pub indexes: fn(&ExportContents<'_>) -> Vec<ExportFile>,
}

/// What only some formats are told.
#[derive(Default)]
pub struct ExportOptions {
    /// The sources that the dbt project has without this export.
    pub declared: DeclaredSources,
    /// Only the checks that have no current run over the whole table.
    pub due: bool,
    pub condition: Option<Condition>,
    /// The catalog branch, by which results tell their environment.
    pub catalog_branch: String,
    pub environment: Option<Environment>,
    pub has_several_catalogs: bool,
    pub today: Date,
}

pub struct ExportFile {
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

pub struct ExportContents<'a> {
    pub policy: &'a Policy,
    /// From the top of the repository to the root: empty, or ending in a slash.
    pub folder: &'a str,
    pub model: ModelVersion,
    pub catalog: Option<CatalogVersion>,
    /// In the order of their ids.
    pub tables: Vec<ListedTable<'a>>,
}

#[derive(Default)]
pub struct ExportSummary {
    pub tables: usize,
    pub files: usize,
    pub written: usize,
    pub removed: usize,
    pub lacks_snapshot: bool,
    /// How many of the tables are in each source or account, if the estate has several.
    pub places: BTreeMap<String, usize>,
    /// Under `--due`: each file, and the table that it checks.
    pub due: Vec<(String, TableId)>,
    /// The selected tables that `--except` left out.
    pub left_out: BTreeMap<LeftOut, Vec<Subject>>,
    /// By key and reason.
    pub omissions: BTreeMap<(Attribute, &'static str), Vec<Subject>>,
}

/// The view of a table that has a type, with its drift.
pub struct ExportedTable<'a> {
    pub view: TableView<'a>,
    pub dataset: &'a Dataset,
    pub loaded: &'a LoadedTable,
    /// Where the catalog contradicts the model, waived or not.
    pub drift: Vec<Finding>,
    /// For a view that is broken.
    pub failure: Option<Finding>,
    pub options: &'a ExportOptions,
    /// The newest catalog, which knows where each database comes from.
    origins: &'a Catalog,
    pub policy: &'a Policy,
}

impl<'a> ExportedTable<'a> {
    /// `dataset` is the type of `table`.
    pub fn new(
        inputs: &Inputs<'a>,
        table: &'a LoadedTable,
        dataset: &'a Dataset,
        origins: &'a Catalog,
        options: &'a ExportOptions,
        is_exported: &dyn Fn(&TableId) -> bool,
    ) -> Self {
        let view = TableView::new(inputs, table, is_exported);
        let mut drift = Vec::new();
        if !matches!(view.status, CheckStatus::NoSnapshot) {
            drift = judge_loaded(inputs, table, RuleSet::Audit).findings;
        }
        let failure = drift.extract_if(.., |finding| *finding.rule == view_broken::RULE).next();
        // A reference whose target is not in the model is a fault of the model, and no drift.
        let has_target = |finding: &Finding| {
            view.fields().any(|field| field.subject == finding.subject && field.target.is_some())
        };
        drift.retain(|finding| {
            finding.rule.is(Property::Dated)
                && finding.rule.family != RuleFamily::Evidence
                && !finding.announced
                && (finding.rule.family == RuleFamily::Drift || has_target(finding))
        });
        drift.sort_by(Finding::report_order);
        Self { dataset, loaded: table, view, drift, failure, options, origins, policy: inputs.model.policy() }
    }

    /// The table as SQL must name it, which is as Glue does.
    pub fn queried(&self, id: &TableId) -> TableId {
        let naming = Naming { sources: &self.policy.sources, environment: self.options.environment.as_ref() };
        TableId::new(&naming.name_in_glue(&id.database, self.origins), &id.table)
    }

    /// Production's name for the table's database, in Glue.
    pub fn database_in_source(&self) -> &'a Name {
        let name = &self.dataset.id.database;
        self.origins.databases.get(name).map_or(name, |it| it.name_in_source(name))
    }

    pub fn origin_of(&self, database: &Name) -> Option<&'a Origin> {
        self.origins.databases.get(database).map(|it| &it.origin)
    }

    /// Whether `other` is known to be in another source, so that no one query can read both tables.
    pub fn is_apart_from(&self, other: &TableId) -> bool {
        let source = |id: &TableId| self.origin_of(&id.database)?.source.as_ref();
        source(&self.dataset.id).zip(source(other)).is_some_and(|(own, other)| own != other)
    }

    /// The source or the account that the table is in, unless the estate has only one.
    pub fn place(&self) -> Option<String> {
        self.origin_of(&self.dataset.id.database).filter(|_| self.options.has_several_catalogs)?.place()
    }

    /// The catalog that SQL must name before `database`, as for S3 Tables.
    pub fn catalog_name(&self, database: &Name) -> Option<&'a str> {
        self.origin_of(database)?.catalog_name()
    }

    pub fn marks(&self) -> TableMarks {
        let unconfirmed = self.dataset.meanings().any(|(_, claims)| claims.unconfirmed.is_some());
        TableMarks {
            status: self.view.status,
            drifted: !self.drift.is_empty(),
            broken: self.failure.is_some(),
            unconfirmed,
        }
    }

    /// The fields that a data dictionary lists.
    pub fn documented_fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.view
            .fields()
            .filter(|field| field.needs_a_row() || self.drift.iter().any(|it| it.subject == field.subject))
    }

    /// The drift of `field` itself, and that of the table or a struct around it that puts it in doubt.
    pub fn drift_of(&self, field: &Field<'_>) -> impl Iterator<Item = &Finding> {
        self.drift.iter().filter(|finding| {
            let reaches_inside = || {
                finding.affects_inside
                    || (finding.subject.column().is_some() && finding.values().governed.is_some())
            };
            finding.subject == field.subject
                || (field.subject.is_within(&finding.subject) && reaches_inside())
        })
    }

    /// The claims that `check` finds fault with, and that no format can therefore carry.
    pub fn faults(&self) -> Vec<Omission> {
        let why = "it does not fit the model; `purport check` says why";
        let fields = LazyCell::new(|| BTreeMap::from_iter(self.view.fields().map(|it| (&it.subject, it))));
        let mut faults = Vec::new();
        for (subject, claims) in self.dataset.meanings() {
            let field = subject.column().and_then(|_| fields.get(&subject));
            let faulty = [
                (Attribute::PrimaryKey, !claims.primary_key.is_empty() && self.view.key.is_empty()),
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

/// How far a table's claims can be trusted.
#[derive(Clone, Copy)]
pub struct TableMarks {
    pub status: CheckStatus,
    pub drifted: bool,
    pub broken: bool,
    pub unconfirmed: bool,
}

/// A table's row in an index page.
pub struct ListedTable<'a> {
    pub dataset: &'a Dataset,
    pub file: &'a str,
    pub owner: Option<&'a Owner>,
    pub marks: TableMarks,
}

pub struct ListedDatabase<'c, 'a> {
    pub name: &'a Name,
    pub tables: &'c [ListedTable<'a>],
    pub drifted: usize,
    pub unconfirmed: usize,
    pub not_checked_or_stale: usize,
}

impl<'a> ExportContents<'a> {
    pub fn databases(&self) -> impl Iterator<Item = ListedDatabase<'_, 'a>> {
        self.tables.chunk_by(|a, b| a.dataset.id.database == b.dataset.id.database).map(|tables| {
            let count =
                |holds: fn(&TableMarks) -> bool| tables.iter().filter(|table| holds(&table.marks)).count();
            ListedDatabase {
                name: &tables[0].dataset.id.database,
                tables,
                drifted: count(|marks| marks.drifted),
                unconfirmed: count(|marks| marks.unconfirmed),
                not_checked_or_stale: count(|marks| !matches!(marks.status, CheckStatus::Fresh(_))),
            }
        })
    }
}

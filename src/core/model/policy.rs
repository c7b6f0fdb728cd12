//! The team's settings: what is audited, and how much each finding matters.

use std::collections::BTreeMap;

use super::defaults::Defaults;
use super::measure::Measure;
use super::source::Sources;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::owner::Owner;
use crate::core::base::selector::Selector;
use crate::core::base::selector_list::{HasSelectors, SelectorList};
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::base::time::Age;
use crate::core::base::words::did_you_mean;
use crate::core::model::Error;
use crate::core::model::environment::Environment;
use crate::core::schema::dataset::{Dataset, sensitivity_rank};
use crate::core::schema::table::ParameterLists;

/// A severity per rule id; `None` turns the rule off.
pub type Severities = BTreeMap<&'static str, Option<Severity>>;

#[derive(Debug, Clone, PartialEq)]
pub struct Override {
    pub selectors: Vec<Selector>,
    pub rules: Severities,
    pub max_snapshot_age: Option<Age>,
    pub max_evidence_age: Option<Age>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Policy {
    /// The version of the model's files.
    pub format: u32,
    pub governed_branch: String,
    pub catalog_branch: String,
    /// More names by which SQL and dbt mean Glue.
    pub catalog_names: Vec<Name>,
    pub exclude: SelectorList<Selector>,
    pub owners: Option<Vec<Owner>>,
    /// In rising order.
    pub sensitivities: Vec<Text>,
    /// The lowest level that counts as personal.
    pub personal_from: Text,
    pub defaults: Defaults,
    pub max_snapshot_age: Age,
    pub max_evidence_age: Age,
    pub max_lineage_age: Age,
    pub parameters: ParameterLists,
    pub min_coverage: Vec<(Measure, f64)>,
    pub rules: Severities,
    pub overrides: SelectorList<Override>,
    /// Each owner's names on the git host.
    pub contacts: Vec<(Owner, Text)>,
    pub environments: Vec<Environment>,
    pub sources: Sources,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            format: 1,
            governed_branch: "main".into(),
            catalog_branch: "catalog".into(),
            catalog_names: Vec::new(),
            exclude: SelectorList::default(),
            owners: None,
            sensitivities: ["public", "internal", "personal", "restricted"].map(Text::from).into(),
            personal_from: "personal".into(),
            defaults: Defaults::default(),
            max_snapshot_age: Age::days(14),
            max_evidence_age: Age::days(30),
            max_lineage_age: Age::days(45),
            parameters: ParameterLists::default(),
            min_coverage: Vec::new(),
            rules: Severities::new(),
            overrides: SelectorList::default(),
            contacts: Vec::new(),
            environments: Vec::new(),
            sources: Sources::new(),
        }
    }
}

impl HasSelectors for Override {
    fn selectors(&self) -> &[Selector] {
        &self.selectors
    }
}

impl Override {
    fn applies_to(&self, subject: &Subject) -> bool {
        self.selectors.iter().any(|selector| match subject.database() {
            Some(database) if subject.steps().len() == 1 => selector.governs_database(database),
            _ => selector.governs(subject),
        })
    }
}

/// The newest `format` of `purport.yaml`.
pub const NEWEST_FORMAT: u32 = 2;

impl Policy {
    /// Whether types may be given `table_format`, `read_settings` and `view_sql`, which readers of format 1 refuse.
    pub fn pins_settings(&self) -> bool {
        self.format >= 2
    }

    /// The environment whose snapshots are on `branch`.
    pub fn environment_on(&self, branch: &str) -> Option<&Environment> {
        self.environments.iter().find(|it| it.catalog_branch == branch)
    }

    pub fn excludes(&self, id: &TableId) -> bool {
        !self.exclude.is_empty() && {
            let subject = Subject::of_table(id);
            self.exclude.candidates(&subject).any(|(_, selector)| selector.governs(&subject))
        }
    }

    pub fn excludes_database(&self, database: &Name) -> bool {
        self.exclude.iter().any(|selector| selector.governs_database(database))
    }

    /// The team's setting for `rule` at `subject`, or else `default`. Returns `None` if the rule is off.
    pub fn severity(&self, rule: &str, subject: &Subject, default: Severity) -> Option<Severity> {
        self.severity_where(rule, subject, default, |entry| entry.applies_to(subject))
    }

    /// Like `severity`, for a subject such as `fields.defined` that is no part of the lake. A pattern
    /// for tables does not match it by accident: only its exact name and `*` do.
    pub fn severity_outside_lake(
        &self,
        rule: &str,
        subject: &Subject,
        default: Severity,
    ) -> Option<Severity> {
        let selects = |selector: &Selector| selector.exact() == Some(subject) || selector.is_everything();
        self.severity_where(rule, subject, default, |entry| entry.selectors.iter().any(selects))
    }

    /// Later overrides win.
    fn severity_where(
        &self,
        rule: &str,
        subject: &Subject,
        default: Severity,
        applies: impl Fn(&Override) -> bool,
    ) -> Option<Severity> {
        let overridden = self
            .overrides
            .candidates(subject)
            .rev()
            .find_map(|(_, entry)| entry.rules.get(rule).filter(|_| applies(entry)));
        overridden.or_else(|| self.rules.get(rule)).copied().unwrap_or(Some(default))
    }

    pub fn max_age(&self, id: &TableId) -> Age {
        self.overridden_age(id, |entry| entry.max_snapshot_age).unwrap_or(self.max_snapshot_age)
    }

    pub fn evidence_age_limit(&self, id: &TableId) -> Age {
        self.overridden_age(id, |entry| entry.max_evidence_age).unwrap_or(self.max_evidence_age)
    }

    fn overridden_age(&self, id: &TableId, age: fn(&Override) -> Option<Age>) -> Option<Age> {
        let table = (!self.overrides.is_empty()).then(|| Subject::of_table(id))?;
        self.overrides
            .candidates(&table)
            .rev()
            .find_map(|(_, entry)| age(entry).filter(|_| entry.applies_to(&table)))
    }

    /// No table can be stale that was seen more recently than this.
    pub fn shortest_max_age(&self) -> Age {
        let ages = self.overrides.iter().filter_map(|entry| entry.max_snapshot_age);
        ages.fold(self.max_snapshot_age, |a, b| std::cmp::min_by_key(a, b, |age| age.length()))
    }

    /// What to tell a user whose levels do not include `personal_from`.
    pub fn why_nothing_is_personal(&self) -> Option<String> {
        self.sensitivity_rank(&self.personal_from).is_none().then(|| {
            format!(
                "`sensitivities` has no level `{}`, so nothing counts as personal: sensitivity-missing and the check for unmasking are off. Set `personal_from` in purport.yaml",
                self.personal_from
            )
        })
    }

    /// Always false if `personal_from` is not one of the levels.
    pub fn is_personal(&self, level: &str) -> bool {
        self.sensitivity_rank(&self.personal_from)
            .is_some_and(|least| self.sensitivity_rank(level) >= Some(least))
    }

    pub fn contact_of(&self, owner: &Owner) -> Option<&Text> {
        self.contacts.iter().find(|(name, _)| name == owner).map(|(_, contact)| contact)
    }

    pub fn environment(&self, name: &str) -> Result<&Environment> {
        self.environments.iter().find(|it| it.name == name).ok_or_else(|| {
            let hint = did_you_mean(name, self.environments.iter().map(|it| &it.name));
            Error::new(format!("purport.yaml has no environment `{name}`"))
                .next(hint.as_deref().unwrap_or("add it under `environments`"))
        })
    }

    /// Those in `defaults`.
    pub fn named_owners(&self) -> impl Iterator<Item = &Owner> {
        self.defaults.iter().flat_map(|entry| &entry.owner)
    }

    /// From the nearest place that states one. `dataset` is the type that holds `subject`, if there is one.
    pub fn owner_of<'a>(&'a self, dataset: Option<&'a Dataset>, subject: &Subject) -> Option<&'a Owner> {
        let of_field = || {
            let written =
                dataset.and_then(|it| it.enclosing_fields(subject).find_map(|it| it.owner.as_ref()));
            written.or_else(|| self.defaults.owner(subject))
        };
        let of_table = || {
            let written = dataset.and_then(|it| it.meaning.owner.as_ref());
            written.or_else(|| self.defaults.owner(&Subject::of_table(&subject.table()?)))
        };
        subject.column().and_then(|_| of_field()).or_else(of_table)
    }

    pub fn sensitivity_rank(&self, level: &str) -> Option<usize> {
        sensitivity_rank(&self.sensitivities, level)
    }
}

pub fn require_among_owners<'o>(
    wanted: &Owner,
    owners: impl IntoIterator<Item = &'o Owner> + Clone,
) -> Result<()> {
    if owners.clone().into_iter().any(|owner| owner == wanted) {
        return Ok(());
    }
    let hint = did_you_mean(wanted, owners)
        .unwrap_or_else(|| "give an `owner` as the type files spell it".to_owned());
    Err(Error::new(format!("nothing is owned by `{wanted}`")).next(hint))
}

/// Whether a catalog's name in SQL or in dbt stands for the Glue Data Catalog.
pub fn means_glue(catalog: &Name, catalog_names: &[Name]) -> bool {
    const USUAL_NAMES: [&str; 4] = ["awsdatacatalog", "spark_catalog", "glue_catalog", "hive"];
    USUAL_NAMES.iter().any(|name| Name::new(name) == *catalog) || catalog_names.contains(catalog)
}

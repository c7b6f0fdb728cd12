//! What a deploy would do to the catalog, and which findings that would introduce.

pub mod models;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::core::audit::inputs::Inputs;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::subject::Subject;
use crate::core::base::words::joined;
use crate::core::catalog::Catalog;
use crate::core::estate::naming::Naming;
use crate::core::lineage::readers::ViewIndex;
use crate::core::model::policy::Policy;
use crate::core::model::source::{Label, account_of};
use crate::core::rules::finding::{Anchor, Finding};
use crate::core::rules::{
    classification_missing, dataset_undocumented, dataset_unreadable, field_added, field_removed,
    schema_unreadable,
};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::diff::{Change, Difference};

/// What an audit of a plan says besides its findings.
pub struct PlanOutcome {
    /// From the snapshot to the planned catalog.
    pub changes: Vec<Change>,
    pub not_checked: Vec<NotChecked>,
    pub policy: Policy,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct NotChecked {
    pub subject: String,
    pub why: String,
}

impl NotChecked {
    pub fn new(subject: impl ToString, why: impl Into<String>) -> Self {
        Self { subject: subject.to_string(), why: why.into() }
    }
}

/// What a plan leaves open about a table or a column that it creates. The planned table lacks these values, which
/// must not read as their removal.
#[derive(Default)]
pub struct OpenValues(BTreeMap<Subject, Vec<Attribute>>);

impl OpenValues {
    pub fn add(&mut self, subject: Subject, attributes: &[Attribute]) {
        self.0.entry(subject).or_default().extend(attributes);
    }

    fn has(&self, subject: &Subject, attribute: Attribute) -> bool {
        let table =
            subject.table().filter(|_| attribute == Attribute::Elements).map(|id| Subject::of_table(&id));
        self.0.get(table.as_ref().unwrap_or(subject)).is_some_and(|open| open.contains(&attribute))
    }

    pub fn explain_finding(&self, finding: &Finding) -> bool {
        let column = finding
            .subject
            .table()
            .zip(finding.subject.column())
            .map(|(id, name)| Subject::of_field(&id, name, &[]));
        if *finding.rule != field_added::RULE && column.is_some_and(|it| self.has(&it, Attribute::HiveType)) {
            return true;
        }
        let attribute = match finding.anchor {
            _ if *finding.rule == classification_missing::RULE => Attribute::Classification,
            _ if *finding.rule == dataset_undocumented::RULE => Attribute::Description,
            _ if [&field_removed::RULE, &schema_unreadable::RULE, &dataset_unreadable::RULE]
                .contains(&finding.rule) =>
            {
                Attribute::Elements
            }
            Anchor::Key(attribute) => attribute,
            _ => return false,
        };
        self.has(&finding.subject, attribute)
    }

    pub fn explain_change(&self, change: &Change) -> bool {
        let is_lost = matches!(change.what, Difference::Removed { .. }).then_some(Attribute::Elements);
        change.attribute().or(is_lost).is_some_and(|attribute| self.has(&change.subject, attribute))
    }
}

/// A database as a plan names it.
#[derive(Debug, Clone)]
pub struct DatabaseInGlue {
    pub name: Name,
    pub catalog_id: Option<Text>,
    pub region: Option<Text>,
}

impl DatabaseInGlue {
    /// Its name in the model. Returns `None` if snapshots have that name only in other regions, and fails if it may be
    /// any of several. `source` settles both.
    pub fn in_model(
        &self,
        catalog: &Catalog,
        naming: Naming<'_>,
        source: Option<&Label>,
    ) -> Result<Option<Name>> {
        let mut found =
            catalog.databases.iter().filter(|(name, it)| it.name_in_glue(name) == self.name).collect_vec();
        let account = self.catalog_id.as_deref().map(account_of);
        if found.is_empty() || source.is_some() {
            let own = account.zip(self.region.as_deref()).map(|(account, region)| Label::of(account, region));
            found.retain(|(_, it)| it.origin.source.as_ref().is_none_or(|own| Some(own) == source));
            if found.is_empty() {
                return Ok(Some(naming.in_model(&self.name, source.or(own.as_ref()))));
            }
        } else {
            found.retain(|(_, it)| it.origin.may_be_in(self.region.as_deref()));
        }
        if account.is_some() && found.iter().any(|(_, it)| it.origin.account() == account) {
            found.retain(|(_, it)| it.origin.account() == account);
        }
        let target =
            |name: &Name| catalog.databases[name].other_names.as_ref().and_then(|it| it.link_to.clone());
        let mut names =
            found.iter().map(|(name, _)| target(name).unwrap_or_else(|| (*name).clone())).unique();
        match (names.next(), names.next()) {
            (name, None) => Ok(name),
            _ => {
                let labels = joined(found.iter().filter_map(|(_, it)| it.origin.source.as_ref()));
                Err(Error::new(format!("the database {} may be that of any of {labels}", self.name))
                    .next("say which with --source LABEL"))
            }
        }
    }
}

/// The tables whose findings may differ once `changed` are: those, all that is built on them, and the tables that refer
/// to any of these.
pub fn tables_concerned(sides: [&Inputs<'_>; 2], changed: &BTreeSet<TableId>) -> Result<BTreeSet<TableId>> {
    let mut concerned = changed.clone();
    for inputs in sides {
        let (index, mut readers) = (ViewIndex::new(inputs.views())?, Vec::new());
        for id in changed {
            readers.extend(index.readers(id)?.iter().cloned());
        }
        concerned.extend(
            index.with_views_above(readers, BTreeSet::new())?.into_iter().map(|it| it.view.id.clone()),
        );
    }
    let types = sides[0].model.index();
    let referring = concerned.iter().flat_map(|id| types.references_into(&Subject::of_table(id)));
    let referring = Vec::from_iter(referring.filter_map(|reference| reference.from.subject.table()));
    concerned.extend(referring);
    Ok(concerned)
}

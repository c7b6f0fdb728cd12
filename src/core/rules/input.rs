//! The input of each kind of check.

use super::evidence::Evidence;
use super::finding::{Anchor, Finding};
use super::rule::Rule;
use crate::core::base::name::{Name, TableId};
use crate::core::base::owner::Owner;
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::base::time::{Date, Time};
use crate::core::catalog::crawler::Crawler;
use crate::core::catalog::freshness::UnverifiedTables;
use crate::core::catalog::{Database, Presence};
use crate::core::lineage::jobs::BuiltState;
use crate::core::lineage::meaning::TableMeaning;
use crate::core::lineage::state::ViewState;
use crate::core::model::Model;
use crate::core::model::policy::Policy;
use crate::core::model::waiver::Waiver;
use crate::core::model::weakening::Weakening;
use crate::core::proof::state::TableProofs;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::{Announcement, Dataset};
use crate::core::schema::diff::{Change, Difference};
use crate::core::schema::table::Table;

/// A table that is in the model, in the catalog, or in both.
pub struct TableInput<'a> {
    pub id: &'a TableId,
    pub governed: Option<&'a Dataset>,
    pub observed: Option<&'a Table>,
    pub presence: Presence,
    /// The diff from `governed` to `observed`.
    pub changes: &'a [Change],
    /// For a view, where what it reads is at hand.
    pub view: Option<&'a ViewState>,
    /// For a table that jobs build, or whose type has `derived_from`.
    pub built: Option<&'a BuiltState>,
    /// These three are `None` where only the severity of one change is asked for.
    pub meaning: Option<&'a TableMeaning>,
    pub proofs: Option<&'a TableProofs>,
    pub owner: Option<&'a Owner>,
    pub today: Date,
}

impl TableInput<'_> {
    /// A table that cannot be queried fails the audit only if the team governs it.
    pub fn error_if_governed(&self, finding: Finding) -> Finding {
        if self.governed.is_some() { finding } else { finding.with_severity(Severity::Warning) }
    }

    pub fn subject(&self) -> Subject {
        Subject::of_table(self.id)
    }

    /// A finding about the table as a whole, if `fires`.
    pub fn when(&self, fires: bool, rule: &'static Rule, message: &str) -> Vec<Finding> {
        Vec::from_iter(fires.then(|| rule.finding(self.subject(), message)))
    }

    pub fn each_change(&self, judge: impl Fn(&Change) -> Option<Finding>) -> Vec<Finding> {
        self.changes.iter().filter_map(judge).collect()
    }

    /// A finding with both values wherever `attribute` differs.
    pub fn each_differing(
        &self,
        attribute: Attribute,
        rule: &'static Rule,
        evidence: fn(Option<String>, Option<String>) -> Evidence,
        message: impl Fn(&str, Option<&str>) -> String,
    ) -> Vec<Finding> {
        self.each_change(|change| match &change.what {
            Difference::Set { attribute: changed, before, after } if *changed == attribute => {
                let (governed, observed) = (before.shown(), after.shown());
                let message = message(governed.as_deref().unwrap_or_default(), observed.as_deref());
                Some(
                    rule.finding(change.subject.clone(), message)
                        .with_evidence(evidence(governed, observed))
                        .at(attribute),
                )
            }
            _ => None,
        })
    }

    pub fn announcement(&self, subject: &Subject) -> Option<Announcement<'_>> {
        self.governed?.announcement(subject, self.today)
    }

    /// Why the type's elements cannot be compared with the table, if it has any.
    pub fn why_unreadable(&self) -> Option<&'static str> {
        let has_elements = self.governed.is_some_and(|dataset| !dataset.elements().is_empty());
        self.observed?.facts.unknown_schema.filter(|_| has_elements)
    }
}

pub struct TypeInput<'a> {
    pub dataset: &'a Dataset,
    pub policy: &'a Policy,
}

pub struct DatabaseInput<'a> {
    pub name: &'a Name,
    pub database: Option<&'a Database>,
    pub unverified: &'a UnverifiedTables<'a>,
    pub now: Time,
}

pub struct CrawlerInput<'a> {
    pub name: &'a str,
    pub crawler: &'a Crawler,
    /// Its tables that have a type, in order.
    pub governed: &'a [TableId],
}

pub struct WaiverInput<'a> {
    pub index: usize,
    pub waiver: &'a Waiver,
    /// The audit saw everything that the waiver could cover, and it covered nothing.
    pub is_unused: bool,
    /// The finding that it was written for now has another observed value.
    pub is_outdated: bool,
    pub today: Date,
}

impl WaiverInput<'_> {
    pub fn finding(&self, rule: &'static Rule, message: String) -> Finding {
        rule.finding(self.waiver.subject.spelling().clone(), message)
            .with_evidence(Evidence::texts(
                Some(self.waiver.rule.to_owned()),
                self.waiver.observed.as_ref().map(ToString::to_string),
            ))
            .anchored(Anchor::Waiver(self.index))
            .hint(Some("`purport waive --prune` removes it".to_owned()))
    }
}

pub struct ReferenceInput<'a> {
    pub field: &'a Subject,
    pub target: &'a Subject,
    /// The table that holds `field`.
    pub observed: Option<&'a Table>,
    pub target_type: Option<&'a Dataset>,
    pub target_table: Option<&'a Table>,
    /// `Unseen` also where the target is excluded, or no catalog is used.
    pub target_presence: Presence,
    pub today: Date,
}

pub struct ProposalInput<'a> {
    pub changes: &'a [Change],
    /// The model where the proposal left the governed branch.
    pub base: &'a Model,
    pub policy: &'a Policy,
    /// Each with the base's findings that it hides.
    pub weakenings: &'a [(Weakening, Vec<Finding>)],
}

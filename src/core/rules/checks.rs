//! How a rule is declared, and what its functions are handed.

use super::finding::Finding;
use super::{CrawlerInput, DatabaseInput, ProposalInput, ReferenceInput, TableInput, TypeInput, WaiverInput};
use crate::core::coverage::Coverage;
use crate::core::model::policy::Policy;
use crate::core::model::policy_diff::PolicyChange;

/// A rule's function. The variant declares what it reads, and it is handed nothing else.
pub enum Check {
    /// One type, and the policy.
    Type(fn(&TypeInput<'_>) -> Vec<Finding>),
    /// One table and its type.
    Table(fn(&TableInput<'_>) -> Vec<Finding>),
    /// One reference, and the table and type at its other end.
    Reference(fn(&ReferenceInput<'_>) -> Option<Finding>),
    Database(fn(&DatabaseInput<'_>) -> Option<Finding>),
    Crawler(fn(&CrawlerInput<'_>) -> Option<Finding>),
    Coverage(fn(&Coverage, &Policy) -> Vec<Finding>),
    /// The settings, where the question is about the present.
    Repository(fn(&Policy) -> Option<Finding>),
    Waiver(fn(&WaiverInput<'_>) -> Option<Finding>),
    /// A proposal's changes to types.
    Proposal(fn(&ProposalInput<'_>) -> Vec<Finding>),
    /// One of a proposal's changes to the policy or the waivers.
    PolicyChange(fn(&PolicyChange) -> Finding),
}

/// Declares a rule as `RULE`, and the functions that check it as `CHECKS`. Its page is `docs/rules/ID.md`.
macro_rules! rule {
    (
        $id:literal, $family:ident, $severity:ident, checks: [$($input:ident($check:ident)),+]
        $(, is: [$($property:ident),+])?
    ) => {
        pub static RULE: super::Rule = super::Rule {
            id: $id,
            family: super::RuleFamily::$family,
            severity: $crate::core::base::severity::Severity::$severity,
            properties: &[$($(super::Property::$property),+)?],
            page: include_str!(concat!("../../../docs/rules/", $id, ".md")),
        };
        pub(super) static CHECKS: &[super::Check] = &[$(super::Check::$input($check)),+];
    };
}
pub(super) use rule;

//! What a rule is.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use super::RULES;
use super::finding::Finding;
use super::input::{DatabaseInput, ProposalInput, ReferenceInput, TableInput, TypeInput, WaiverInput};
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::base::words::did_you_mean;
use crate::core::catalog::coverage::Coverage;
use crate::core::model::policy::Policy;
use crate::core::model::policy_diff::PolicyChange;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RuleFamily {
    Drift,
    Catalog,
    Meaning,
    Evidence,
    Freshness,
    /// Mistakes within a type file, which `check` and `review` report and an audit does not.
    Model,
    /// What `review` points out about a proposal.
    Review,
}

impl RuleFamily {
    pub const ALL: [Self; 7] = [
        Self::Drift,
        Self::Catalog,
        Self::Meaning,
        Self::Evidence,
        Self::Freshness,
        Self::Model,
        Self::Review,
    ];

    pub fn word(self) -> &'static str {
        match self {
            Self::Drift => "drift",
            Self::Catalog => "catalog",
            Self::Meaning => "meaning",
            Self::Evidence => "evidence",
            Self::Freshness => "freshness",
            Self::Model => "model",
            Self::Review => "review",
        }
    }
}

/// A rule's function. The variant declares what it reads, and it is handed nothing else.
pub enum Check {
    /// One type, and the policy.
    Type(fn(&TypeInput<'_>) -> Vec<Finding>),
    /// One table and its type.
    Table(fn(&TableInput<'_>) -> Vec<Finding>),
    /// One reference, and the table and type at its other end.
    Reference(fn(&ReferenceInput<'_>) -> Option<Finding>),
    Database(fn(&DatabaseInput<'_>) -> Option<Finding>),
    Coverage(fn(&Coverage, &Policy) -> Vec<Finding>),
    /// The settings, where the question is about the present.
    Repository(fn(&Policy) -> Option<Finding>),
    Waiver(fn(&WaiverInput<'_>) -> Option<Finding>),
    /// A proposal's changes to types.
    Proposal(fn(&ProposalInput<'_>) -> Vec<Finding>),
    /// One of a proposal's changes to the policy or the waivers.
    PolicyChange(fn(&PolicyChange) -> Finding),
}

pub struct Rule {
    pub id: &'static str,
    pub family: RuleFamily,
    pub severity: Severity,

    pub checks: &'static [Check],
    /// Markdown: a title, a one-line summary, then problem and remedy.
    pub page: &'static str,
}

impl Rule {
    pub fn finding(&'static self, subject: Subject, message: impl Into<Box<str>>) -> Finding {
        Finding::new(self, subject, message)
    }

    pub fn rank(&self) -> usize {
        RULES.iter().position(|rule| std::ptr::eq(*rule, self)).unwrap_or(RULES.len())
    }

    pub fn summary(&self) -> &'static str {
        self.page.lines().nth(2).unwrap_or_default()
    }

    /// Whether history tracks when its findings start and end, as it does for drift, references,
    /// broken views and what evidence contradicts.
    pub fn has_episodes(&self) -> bool {
        self.family == RuleFamily::Drift
            || self.checks.iter().any(|check| matches!(check, Check::Reference(_)))
            || *self == super::view_broken::RULE
            || (self.family == RuleFamily::Evidence && *self != super::proof_stale::RULE)
    }

    /// Whether its findings go away when the type says less.
    pub fn compares_type_with_table(&self) -> bool {
        self.family == RuleFamily::Drift || *self == super::schema_unreadable::RULE
    }

    /// The part of the page that says what to do.
    pub fn remedy(&self) -> &'static str {
        self.page.split_once("## What to do").map_or("", |(_, remedy)| remedy.trim())
    }

    /// Findings about waivers cannot be waived (edit the waiver instead), nor can those about a proposal.
    pub fn can_be_waived(&self) -> bool {
        self.family != RuleFamily::Review
            && !self.checks.iter().any(|check| matches!(check, Check::Waiver(_)))
    }
}

impl FromStr for &'static Rule {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        RULES.iter().copied().find(|rule| rule.id == id).ok_or_else(|| {
            let way_out = did_you_mean(id, RULES.iter().map(|rule| rule.id));
            format!(
                "there is no rule `{id}`; {}",
                way_out.as_deref().unwrap_or("`purport explain` lists the rules")
            )
        })
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Rule {}

impl Hash for Rule {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl Ord for Rule {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.id.cmp(other.id)
    }
}

impl PartialOrd for Rule {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)
    }
}

/// By its place in the registry, which is enough for an index that only the same build reads.
impl serde::Serialize for Rule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.rank().serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for &'static Rule {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        RULES
            .get(usize::deserialize(deserializer)?)
            .copied()
            .ok_or_else(|| serde::de::Error::custom("no such rule"))
    }
}

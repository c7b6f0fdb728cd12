//! What a rule is.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::core::base::keywords::keywords;
use crate::core::base::severity::Severity;

keywords! {
    pub enum RuleFamily {
        Drift = "drift",
        Catalog = "catalog",
        Meaning = "meaning",
        Evidence = "evidence",
        Freshness = "freshness",
        /// Mistakes within a type file, which `check` and `review` report and an audit does not.
        Model = "model",
        /// What `review` points out about a proposal.
        Review = "review",
    }
}

/// What holds for all findings of a rule. Other code asks for these, and does not list rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Property {
    /// Audits say since when its findings have stood, and `history` has an episode for each.
    Dated,
    /// Its findings go away when the type says less.
    ComparesWithType,
    /// It also judges a table that has no type.
    JudgedWithoutType,
    /// Queries on the table may fail, which concerns the owners of its fields and of joins to it.
    StopsQueries,
    /// A subject can have one finding for each of its claims.
    OnePerClaim,
    /// The text summary gives the count of its notes, although it lists none.
    BlindSpot,
    /// A digest tells of a new one, although it is a note.
    InDigests,
    AboutReference,
    /// Such a finding cannot be waived: the waiver is edited instead.
    AboutWaiver,
}

pub struct Rule {
    pub id: &'static str,
    pub family: RuleFamily,
    pub severity: Severity,
    pub properties: &'static [Property],
    /// Markdown: a title, a one-line summary, then problem and remedy.
    pub page: &'static str,
}

impl Rule {
    pub fn is(&self, property: Property) -> bool {
        self.properties.contains(&property)
    }

    pub fn summary(&self) -> &'static str {
        self.page.lines().nth(2).unwrap_or_default()
    }

    /// The part of the page that says what to do.
    pub fn remedy(&self) -> &'static str {
        self.page.split_once("## What to do").map_or("", |(_, remedy)| remedy.trim())
    }

    pub fn can_be_waived(&self) -> bool {
        self.family != RuleFamily::Review && !self.is(Property::AboutWaiver)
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

//! One thing that a rule has to say about one subject.

use std::cmp::{Ordering, Reverse};
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Property;
use super::evidence::{Evidence, Values};
use super::rule::{Rule, RuleFamily};
use super::since::Since;
use crate::core::base::name::{Name, TableId, Text, fold};
use crate::core::base::owner::Owner;
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::base::time::Date;
use crate::core::catalog::crawler::CrawlerToStop;
use crate::core::lineage::usage::Usage;
use crate::core::model::index::JoinEnd;
use crate::core::model::policy::Policy;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::diff::{Change, Impact};
use crate::core::schema::sql_text::SqlEdit;

/// What to point at in the model's files. The line is looked up later, for findings that are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Anchor {
    Subject,
    Key(Attribute),
    Waiver(usize),
    /// A key of `purport.yaml`.
    #[serde(skip)]
    Policy(#[serde(skip)] &'static str),
}

#[derive(Debug, Clone, PartialEq, Eq, derive_more::Display)]
#[display("{file}:{line}")]
pub struct Place {
    pub file: String,
    pub line: usize,
}

/// A join, a primary key or a view that a drift puts at risk.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Breakage {
    JoinTo(JoinEnd),
    JoinFrom(JoinEnd),
    /// The key's elements.
    PrimaryKey(String),
    View(AffectedView),
}

impl Breakage {
    /// The other end of the join, or the view.
    pub fn subject(&self) -> Option<Subject> {
        match self {
            Self::JoinTo(end) | Self::JoinFrom(end) => Some(end.subject.clone()),
            Self::View(view) => view.reader.table().map(Subject::of_table),
            Self::PrimaryKey(_) => None,
        }
    }

    pub fn owner(&self) -> Option<&Owner> {
        match self {
            Self::JoinTo(end) | Self::JoinFrom(end) => end.owner.as_ref(),
            Self::View(view) => view.owner.as_ref(),
            Self::PrimaryKey(_) => None,
        }
    }
}

/// A view, a table that is built, or what reads one of those.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AffectedView {
    pub reader: Reader,
    pub owner: Option<Owner>,
    /// The view or table below it, where it does not read the finding's subject itself.
    pub through: Option<TableId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, derive_more::Display)]
pub enum Reader {
    View(TableId),
    Table(TableId),
    /// One that writes no table.
    Job(String),
    Exposure(String),
}

impl Reader {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::View(_) => "view",
            Self::Table(_) => "table",
            Self::Job(_) => "job",
            Self::Exposure(_) => "exposure",
        }
    }

    pub fn table(&self) -> Option<&TableId> {
        match self {
            Self::View(id) | Self::Table(id) => Some(id),
            Self::Job(_) | Self::Exposure(_) => None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct AppliedWaiver {
    /// Its position in `waivers.yaml`.
    pub index: usize,
    pub until: Option<Date>,
    /// Filled in along with the finding's own place.
    pub place: Option<Place>,
}

/// The parts that most findings lack, kept behind a pointer since a large lake has millions of findings.
/// Those that the index skips are filled in after a table is judged.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Context {
    pub evidence: Option<Evidence>,
    pub hint: Option<String>,
    about: Option<String>,
    pub breaks: Vec<Breakage>,
    /// Other owners, on whose tables or fields it casts doubt.
    pub in_doubt: Vec<Owner>,
    pub since: Option<Since>,
    /// For a waived finding.
    #[serde(skip)]
    pub waiver: Option<AppliedWaiver>,
    /// For a broken view, the changes in the catalog that broke it.
    #[serde(skip)]
    pub causes: Vec<Change>,
    /// For a finding about a proposed change.
    #[serde(skip)]
    pub impact: Option<Impact>,
    /// For a drift, the recorded queries that read its subject.
    #[serde(skip)]
    pub usage: Option<Usage>,
    /// For a drift that a recorded crawler has caused.
    #[serde(skip)]
    pub crawler: Option<Box<CrawlerToStop>>,
}

static NO_CONTEXT: Context = Context {
    evidence: None,
    hint: None,
    about: None,
    breaks: Vec::new(),
    in_doubt: Vec::new(),
    since: None,
    waiver: None,
    causes: Vec::new(),
    impact: None,
    usage: None,
    crawler: None,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    /// See `lake_subject` before taking this for a table.
    pub subject: Subject,
    pub message: Box<str>,

    pub owner: Option<Owner>,
    pub anchor: Anchor,
    #[serde(skip)]
    pub place: Option<Place>,
    /// The reason of the waiver that covers it.
    pub waived: Option<Text>,
    /// The team said this would happen, so it is a note whatever the policy says of the rule.
    pub announced: bool,
    /// It holds for everything inside its subject too, as a dropped table does for its columns.
    pub affects_inside: bool,
    is_about_the_lake: bool,
    context: Option<Box<Context>>,
}

impl Rule {
    pub fn finding(&'static self, subject: Subject, message: impl Into<Box<str>>) -> Finding {
        Finding {
            rule: self,
            severity: self.severity,
            subject,
            message: message.into(),
            owner: None,
            anchor: Anchor::Subject,
            place: None,
            waived: None,
            announced: false,
            affects_inside: false,
            is_about_the_lake: true,
            context: None,
        }
    }
}

impl Finding {
    /// For a rule that can say several things of one subject: the values, never words, that tell this one apart.
    pub fn about(mut self, values: impl Serialize) -> Self {
        self.context_mut().about = serde_json::to_string(&values).ok();
        self
    }

    pub fn with_evidence(mut self, evidence: Evidence) -> Self {
        self.context_mut().evidence = Some(evidence);
        self
    }

    pub fn evidence(&self) -> Option<&Evidence> {
        self.context().evidence.as_ref()
    }

    /// The governed and the observed value, as outputs print them.
    pub fn values(&self) -> Values<String> {
        self.evidence().map_or(Values { governed: None, observed: None }, Evidence::printed)
    }

    /// Like `values`, with two queries cut down to where they differ.
    pub fn brief_values(&self) -> Values<String> {
        let Some(edits) = self.evidence().and_then(Evidence::sql_edits) else { return self.values() };
        let side = |text: fn(&SqlEdit) -> &Option<String>| {
            Some(itertools::join(edits.iter().flat_map(text), " … ")).filter(|it| !it.is_empty())
        };
        Values { governed: side(|edit| &edit.removed), observed: side(|edit| &edit.added) }
    }

    /// Whether the values say more than the message does, so that outputs show them beside it.
    pub fn shows_values(&self) -> bool {
        match self.rule.family {
            RuleFamily::Drift => true,
            RuleFamily::Catalog => self.values().governed.is_some(),
            RuleFamily::Evidence => matches!(self.evidence(), Some(Evidence::Types(_) | Evidence::Names(_))),
            _ => false,
        }
    }

    /// The observed value that a waiver of just this finding holds for.
    pub fn value_to_pin(&self) -> Option<Text> {
        self.evidence()
            .filter(|evidence| !matches!(evidence, Evidence::Figures(_)))?
            .printed()
            .observed
            .map(Text::from)
    }

    /// The database, table or field that the finding is about. Returns `None` where its subject is a
    /// measure of coverage or a setting, which is only spelled like one.
    pub fn lake_subject(&self) -> Option<&Subject> {
        self.is_about_the_lake.then_some(&self.subject)
    }

    /// What stays the same while a finding stands, even with other values or another severity.
    pub fn topic(&self) -> (&'static str, &Subject, bool, Option<Attribute>) {
        (self.rule.id, &self.subject, self.announced, self.refuted_claim())
    }

    /// The topic as text that can be stored.
    pub fn topic_key(&self) -> String {
        let (rule, subject, is_announced, claim) = self.topic();
        stored_key(&[rule, &subject.to_string(), &is_announced.to_string(), claim.map_or("", Attribute::key)])
    }

    /// One subject can have several refuted claims, which are findings of their own.
    pub fn refuted_claim(&self) -> Option<Attribute> {
        match self.anchor {
            Anchor::Key(claim) if self.rule.is(Property::OnePerClaim) => Some(claim),
            _ => None,
        }
    }

    pub fn table(&self) -> Option<TableId> {
        self.lake_subject()?.table()
    }

    /// The owners, other than its own, of what it breaks or casts doubt on.
    pub fn affected_owners(&self) -> Vec<&Owner> {
        let all = self.context().breaks.iter().filter_map(Breakage::owner).chain(&self.context().in_doubt);
        all.filter(|owner| self.owner.as_ref() != Some(owner)).unique().collect()
    }

    /// `governed` is the type that holds its subject, if there is one.
    pub fn set_owner(&mut self, governed: Option<&Dataset>, policy: &Policy) {
        self.owner = policy.owner_of(governed, &self.subject).cloned();
    }

    pub fn at(self, attribute: Attribute) -> Self {
        self.anchored(Anchor::Key(attribute))
    }

    pub fn anchored(self, anchor: Anchor) -> Self {
        Self { anchor, ..self }
    }

    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// For a subject that is a setting or a measure of coverage.
    pub fn outside_lake(self) -> Self {
        Self { is_about_the_lake: false, ..self }
    }

    pub fn affecting_inside(self) -> Self {
        Self { affects_inside: true, ..self }
    }

    pub fn announced(self, announcement: Option<impl fmt::Display>) -> Self {
        let Some(why) = announcement else { return self };
        Self {
            message: format!("{} ({why})", self.message).into(),
            severity: Severity::Info,
            announced: true,
            ..self
        }
    }

    pub fn hint(mut self, hint: Option<String>) -> Self {
        if hint.is_some() {
            self.context_mut().hint = hint;
        }
        self
    }

    pub fn context(&self) -> &Context {
        self.context.as_deref().unwrap_or(&NO_CONTEXT)
    }

    pub fn context_mut(&mut self) -> &mut Context {
        self.context.get_or_insert_default()
    }

    /// Stays the same from run to run while the finding does: no line, age or wording goes in.
    pub fn fingerprint(&self) -> String {
        let mut hash = Sha256::new();
        let mut add = |text: &str| {
            hash.update(text.len().to_string());
            hash.update(":");
            hash.update(text);
        };
        add(self.rule.id);
        add(&fold(&self.subject.to_string()).collect::<String>());
        if let Some(about) = self.refuted_claim().map(Attribute::key).or(self.context().about.as_deref()) {
            add(about);
        }
        // Two waivers of one subject differ in what they waive.
        if self.rule.family == RuleFamily::Drift || matches!(self.anchor, Anchor::Waiver(_)) {
            let Values { governed, observed } = self.values();
            for value in [governed, observed] {
                let normal = self.evidence().zip(value).map(|(evidence, value)| evidence.normalise(&value));
                add(&normal.unwrap_or_default());
            }
        }
        hex::encode(&hash.finalize()[..16])
    }

    /// Whether a finding of one audit is also in another. A note that became an error is not, nor is a
    /// reference that was pointed at another missing target.
    pub fn identity(&self) -> FindingIdentity {
        let is_about_a_claim = self.rule.family == RuleFamily::Meaning && self.is_about_the_lake;
        let claim = if is_about_a_claim { self.values().governed.as_deref().map(Name::new) } else { None };
        FindingIdentity {
            fingerprint: self.fingerprint(),
            severity: self.severity,
            is_waived: self.waived.is_some(),
            claim,
        }
    }

    /// Findings of one group are listed together: errors first, then by rule, and waived ones last.
    pub fn group(&self) -> FindingGroup {
        FindingGroup(self.waived.is_some(), Reverse(self.severity), self.rule.rank())
    }

    pub fn report_order(&self, other: &Self) -> Ordering {
        self.group().cmp(&other.group()).then_with(|| self.subject.cmp(&other.subject))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FindingGroup(bool, Reverse<Severity>, usize);

impl FindingGroup {
    /// The rule's notes that are not waived.
    pub fn notes_of(rule: &Rule) -> Self {
        Self(false, Reverse(Severity::Info), rule.rank())
    }
}

#[derive(PartialEq, Eq, Hash)]
pub struct FindingIdentity {
    fingerprint: String,
    severity: Severity,
    is_waived: bool,
    claim: Option<Name>,
}

impl FindingIdentity {
    /// The identity as text that can be stored.
    pub fn key(&self) -> String {
        let claim = self.claim.as_ref().map_or("", Name::as_str);
        stored_key(&[&self.fingerprint, self.severity.word(), &self.is_waived.to_string(), claim])
    }
}

fn stored_key(parts: &[&str]) -> String {
    hex::encode(&Sha256::digest(fold(&parts.join("\0")).collect::<String>())[..12])
}

//! What each owner should hear: the errors and warnings that are new or resolved since an earlier audit, and
//! the new fields that look personal and have no label.

use std::collections::{BTreeMap, HashSet};

use crate::core::base::name::Text;
use crate::core::base::owner::Owner;
use crate::core::base::severity::Severity;
use crate::core::base::time::Time;
use crate::core::rules::Property;
use crate::core::rules::finding::Finding;

pub struct Digests {
    pub environment: Option<Text>,
    /// Only the owners who have news.
    pub list: Vec<Digest>,
}

pub struct Digest {
    /// `None` for the findings that have no owner.
    pub owner: Option<Owner>,
    pub since: Time,
    /// Their own, and those that break or cast doubt on something of theirs.
    pub new: Vec<Finding>,
    pub resolved: Vec<Finding>,
}

/// An open finding that an owner knows of.
#[derive(Clone)]
pub struct Known {
    pub identity: String,
    pub topic: String,
    pub finding: Finding,
}

/// What the owners have been told.
#[derive(Clone)]
pub struct Told {
    pub at: Time,
    pub known: BTreeMap<Option<Owner>, Vec<Known>>,
    /// The owners whose last digest could not be sent, and when they last got one.
    pub behind: BTreeMap<Option<Owner>, Time>,
}

fn is_news(finding: &Finding) -> bool {
    finding.waived.is_none()
        && (finding.severity >= Severity::Warning || finding.rule.is(Property::InDigests))
}

impl Told {
    /// As if every owner had heard of all of an audit's `findings`.
    pub fn of(findings: &[Finding], at: Time) -> Self {
        let mut known = BTreeMap::<_, Vec<_>>::new();
        for finding in findings.iter().filter(|finding| is_news(finding)) {
            let entry = Known {
                identity: finding.identity().key(),
                topic: finding.topic_key(),
                finding: finding.clone(),
            };
            // An open finding is news to whoever has taken over its table.
            for owner in
                [finding.owner.as_ref()].into_iter().chain(finding.affected_owners().into_iter().map(Some))
            {
                known.entry(owner.cloned()).or_default().push(entry.clone());
            }
        }
        Self { at, known, behind: BTreeMap::new() }
    }

    fn since(&self, owner: &Option<Owner>) -> Time {
        self.behind.get(owner).copied().unwrap_or(self.at)
    }

    /// `present` holds every finding of an audit, in the order of a report.
    pub fn digests(&self, present: &[Finding], environment: Option<Text>) -> Digests {
        // A finding that was waived, or that now has another value, is not resolved.
        let standing: HashSet<_> = present.iter().map(Finding::topic_key).collect();
        let mut open = Self::of(present, self.at).known;
        for owner in self.known.keys() {
            open.entry(owner.clone()).or_default();
        }
        let mut list = Vec::new();
        for (owner, open) in open {
            let known = self.known.get(&owner).map_or(&[][..], Vec::as_slice);
            let identities: HashSet<_> = known.iter().map(|it| &it.identity).collect();
            let new = open.into_iter().filter(|it| !identities.contains(&it.identity));
            let resolved = known
                .iter()
                .filter(|it| it.finding.severity >= Severity::Warning && !standing.contains(&it.topic));
            list.push(Digest {
                since: self.since(&owner),
                owner,
                new: new.map(|it| it.finding).collect(),
                resolved: resolved.map(|it| it.finding.clone()).collect(),
            });
        }
        list.retain(|digest| !digest.new.is_empty() || !digest.resolved.is_empty());
        Digests { environment, list }
    }

    /// Takes back what `owner` was told, whose digest could not be sent. They still know only what they knew `earlier`.
    pub fn take_back(&mut self, owner: &Option<Owner>, earlier: &Self) {
        self.known.insert(owner.clone(), earlier.known.get(owner).cloned().unwrap_or_default());
        self.behind.insert(owner.clone(), earlier.since(owner));
    }
}

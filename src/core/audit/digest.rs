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
    pub since: Time,
    pub environment: Option<Text>,
    /// Only the owners who have news.
    pub list: Vec<Digest>,
}

#[derive(Default)]
pub struct Digest {
    /// `None` for the findings that have no owner.
    pub owner: Option<Owner>,
    /// Their own, and those that break or cast doubt on something of theirs.
    pub new: Vec<Finding>,
    pub resolved: Vec<Finding>,
}

/// Each owner who hears of a finding.
fn audience(finding: &Finding) -> impl Iterator<Item = Option<&Owner>> {
    [finding.owner.as_ref()].into_iter().chain(finding.affected_owners().into_iter().map(Some))
}

/// Both lists hold every finding of their audit, in the order of a report.
pub fn digests(earlier: &[Finding], present: &[Finding], since: Time, environment: Option<Text>) -> Digests {
    let matters = |finding: &&Finding| finding.severity >= Severity::Warning && finding.waived.is_none();
    let is_news = |finding: &&Finding| {
        matters(finding) || (finding.rule.is(Property::InDigests) && finding.waived.is_none())
    };
    // An open finding is news to whoever has taken over its table.
    let known: HashSet<_> =
        earlier.iter().flat_map(|it| audience(it).map(move |owner| (it.identity(), owner))).collect();
    // A finding that was waived, or that now has another value, is not resolved.
    let standing: HashSet<_> = present.iter().map(Finding::topic).collect();
    let resolved = earlier.iter().filter(matters).filter(|it| !standing.contains(&it.topic()));
    let mut by_owner = BTreeMap::new();
    for (finding, is_open) in
        present.iter().filter(is_news).map(|it| (it, true)).chain(resolved.map(|it| (it, false)))
    {
        for owner in audience(finding) {
            if is_open && known.contains(&(finding.identity(), owner)) {
                continue;
            }
            let digest = by_owner
                .entry(owner)
                .or_insert_with(|| Digest { owner: owner.cloned(), ..Digest::default() });
            if is_open { &mut digest.new } else { &mut digest.resolved }.push(finding.clone());
        }
    }
    Digests { since, environment, list: by_owner.into_values().collect() }
}

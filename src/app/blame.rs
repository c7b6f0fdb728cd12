//! `blame`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Workspace;
use super::audit::Question;
use super::model_source::{Loaded, text_in_commit};
use crate::core::attribute::Attribute;
use crate::core::diff::{Change, Difference};
use crate::core::error::{Error, Result};
use crate::core::history::{Attribution, Event, Source, TypeVersion, attribute_claims};
use crate::core::name::TableId;
use crate::core::outcome::Blamed;
use crate::core::selector::{Scope, Selector};
use crate::core::time::{Age, Time};
use crate::store::{Commit, TreeFile};

impl Workspace<'_> {
    pub fn blame(&self, selector: &Selector, older_than: Option<Age>) -> Result<Blamed> {
        let (timeline, line, scope) =
            (self.catalog_branch()?.timeline()?, self.governed_line()?, Scope(vec![selector.clone()]));
        self.warn_if_cut(&timeline, &line);
        let (past, branch) = (self.past(&scope, &timeline, &line)?, &self.policy.governed_branch);
        if let Some(fault) = past.fault {
            return Err(Error::new(format!("the model on {branch} cannot be read: {fault}"))
                .next("mend it there, and commit"));
        }
        let mut claims = Vec::new();
        for mut versions in past.versions.into_values() {
            versions.reverse();
            let mut of_type = attribute_claims(&versions, &scope);
            self.credit_branches(&mut of_type, &scope)?;
            claims.extend(of_type);
        }
        if claims.is_empty() {
            self.sides(&Question { scope, ..Question::default() })?;
            return Err(Error::new(format!("nothing is claimed of `{selector}` on the branch {branch}"))
                .next("adopt it, and commit its type there"));
        }
        let now = self.context.now();
        if let Some(age) = older_than {
            claims.retain(|claim| {
                matches!(claim.attribute, Attribute::Owner | Attribute::Definition)
                    && now - claim.version.at > age.length()
            });
        }
        date_in_catalog(&mut claims, &past.events);
        let catalog_cut_at =
            timeline.snapshots().first().filter(|_| timeline.is_cut()).map(|first| first.stamp.at);
        Ok(Blamed { claims, catalog_cut_at, now })
    }

    /// A claim that came in by a merge is its author's, on the merged branch, and not the merger's.
    fn credit_branches(&self, claims: &mut [Attribution], scope: &Scope) -> Result<()> {
        let mut by_commit: BTreeMap<_, Vec<_>> = BTreeMap::new();
        claims.iter_mut().for_each(|claim| by_commit.entry(claim.version.commit).or_default().push(claim));
        for claims in by_commit.into_values() {
            let versions = self.with_merged_branch(claims[0].version.clone())?;
            let on_branch = if versions.len() > 1 { attribute_claims(&versions, scope) } else { continue };
            for claim in claims {
                let same = on_branch
                    .iter()
                    .find(|it| (&it.subject, it.attribute) == (&claim.subject, claim.attribute));
                same.into_iter().for_each(|same| claim.version = same.version.clone());
            }
        }
        Ok(())
    }

    /// `version`, and if its commit is a merge, the type in each commit of the merged branch.
    fn with_merged_branch(&self, version: TypeVersion) -> Result<Vec<TypeVersion>> {
        let (repo, file) = (self.repo()?, version.governed.file.clone());
        let [mainline, branch] = repo.commit(version.commit)?.parents[..] else { return Ok(Vec::new()) };
        let mut versions = vec![version];
        for commit in repo.first_parents(branch) {
            let commit = commit?;
            let found = repo.find(commit.tree, &format!("{}{file}", self.folder))?;
            let Some(id) = found.filter(|_| !repo.is_ancestor(commit.id, mainline)) else { break };
            let text = text_in_commit(repo, &file, TreeFile { id, is_link: false });
            if let Ok(Loaded::Whole(governed)) =
                text.and_then(|(text, _)| Loaded::from_text(&file, &text, |_| true))
            {
                let Commit { id, author, time, is_cut, .. } = commit;
                versions.push(TypeVersion {
                    governed,
                    commit: id,
                    author: Arc::from(author),
                    at: time,
                    is_cut,
                });
            }
        }
        Ok(versions)
    }
}

/// Gives each claim that the catalog speaks of too the time of the catalog's last change to it.
fn date_in_catalog(claims: &mut [Attribution], events: &[Event]) {
    let mut by_table: BTreeMap<TableId, Vec<(Time, &Change)>> = BTreeMap::new();
    for event in events.iter().filter(|event| event.source == Source::Catalog) {
        for (id, change) in event.changes.iter().filter_map(|change| Some((change.subject.table()?, change)))
        {
            by_table.entry(id).or_default().push((event.at, change));
        }
    }
    for claim in claims.iter_mut().filter(|claim| claim.attribute.is_carried()) {
        let (subject, is_type) = (&claim.subject, claim.attribute == Attribute::HiveType);
        let concerns = |change: &Change| match &change.what {
            Difference::Set { attribute, .. } => *attribute == claim.attribute && change.subject == *subject,
            Difference::Renamed { to } if subject.is_within(to) => true,
            Difference::Added { .. } | Difference::Removed { .. } | Difference::Renamed { .. }
                if subject.is_within(&change.subject) =>
            {
                true
            }
            Difference::Retyped { .. } if is_type && subject.is_within(&change.subject) => true,
            _ => is_type && change.subject.is_within(subject),
        };
        let changes = subject.table().and_then(|id| by_table.get(&id));
        claim.catalog_since =
            changes.into_iter().flatten().rfind(|(_, change)| concerns(change)).map(|(at, _)| *at);
    }
}

//! What the commits of a merged branch did to the types, so that their authors get the credit and not the merger.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools;

use super::models::Models;
use crate::core::base::error::ErrorKind;
use crate::core::base::error::Result;
use crate::core::base::subject::Subject;
use crate::core::history::{Authorship, TypeVersion};
use crate::core::model::Type;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::diff::{Side, diff};
use crate::store::Commit;

pub fn authorship(commit: &Commit) -> Authorship {
    let Commit { id, author, time, is_cut, .. } = commit;
    Authorship { commit: *id, author: author.as_str().into(), merged_by: None, at: *time, is_cut: *is_cut }
}

/// One file on a merged branch.
pub struct MergedFile {
    pub last_author: Arc<str>,
    /// Newest first.
    pub versions: Vec<TypeVersion>,
}

/// The wanted files that the branch changed which `merge` brought in. Empty for a commit that is no merge.
pub fn merged_files(
    models: &Models<'_>,
    merge: &Commit,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<BTreeMap<String, MergedFile>> {
    let (repo, in_git, mut files) = (models.repo()?, models.in_commit(None)?, BTreeMap::new());
    let [mainline, branch] = merge.parents[..] else { return Ok(files) };
    if merge.is_cut {
        return Ok(files);
    }
    for commit in repo.first_parents(branch) {
        let commit = commit?;
        let Some(parent) = commit.parents.first().filter(|_| !commit.is_cut) else { break };
        if repo.is_ancestor(commit.id, mainline)? {
            break;
        }
        let by = Authorship { merged_by: Some(merge.author.as_str().into()), ..authorship(&commit) };
        for (path, file) in models.files_changed(Some(*parent), Some(commit.id))? {
            if !is_wanted(&path) {
                continue;
            }
            let governed =
                match file.map(|file| models.type_reader.read(&in_git, &path, file, false)).transpose() {
                    // A version that does not parse was mended before the merge, and claims nothing.
                    Err(error) if error.is(ErrorKind::BrokenModel) => None,
                    read => read?,
                };
            let merged = files
                .entry(path.to_string())
                .or_insert_with(|| MergedFile { last_author: by.author.clone(), versions: Vec::new() });
            merged.versions.extend(governed.map(|governed| TypeVersion {
                governed,
                by: by.clone(),
                merged: Vec::new(),
            }));
        }
    }
    Ok(files)
}

/// Who made each change to one type.
pub struct Authors {
    by_change: HashMap<(Subject, Option<Attribute>), Arc<str>>,
    of_the_rest: Arc<str>,
}

impl Authors {
    /// `before` is the type as it was before the merge.
    pub fn new(file: &MergedFile, before: Option<&Type>) -> Self {
        let oldest_first = || file.versions.iter().rev();
        let (Some(before), false) = (before, file.versions.iter().map(|it| &it.by.author).all_equal()) else {
            let creator = oldest_first().next().filter(|_| before.is_none());
            let of_the_rest = creator.map_or(&file.last_author, |version| &version.by.author).clone();
            return Self { by_change: HashMap::new(), of_the_rest };
        };
        let earlier = [before].into_iter().chain(oldest_first().map(|version| &*version.governed));
        let by_change = earlier.zip(oldest_first()).flat_map(|(old, new)| {
            let changes = diff(Side::Governed(&old.dataset), Side::Governed(&new.governed.dataset));
            changes
                .into_iter()
                .map(|change| ((change.subject.clone(), change.attribute()), new.by.author.clone()))
        });
        Self { by_change: by_change.collect(), of_the_rest: file.last_author.clone() }
    }

    pub fn of(&self, subject: &Subject, attribute: Option<Attribute>) -> &str {
        self.by_change.get(&(subject.clone(), attribute)).unwrap_or(&self.of_the_rest)
    }
}

//! What git's index tells of the work tree: the ids of unchanged files, and the files that a sparse checkout leaves out.

use std::collections::BTreeMap;

use gix::index::entry::{Flags, Mode, Stage, Stat, stat};

use super::convert::{Doing, from_gix};
use super::repo::{GitIndex, Repo, TreeFile};
use crate::core::base::error::Result;
use crate::core::base::name::ObjectId;

impl Repo {
    fn git_index(&self) -> Result<&GitIndex> {
        self.git_index.get_or_init(|| self.read_git_index()).as_ref().map_err(Clone::clone)
    }

    fn skipped(&self) -> Result<&BTreeMap<String, TreeFile>> {
        Ok(&self.git_index()?.skipped)
    }

    fn read_git_index(&self) -> Result<GitIndex> {
        if self.work_tree().is_none() || !self.git().index_path().exists() {
            return Ok(GitIndex::default());
        }
        let index = self.git().open_index().doing("read git's index");
        let index = index.map_err(|error| error.next("see what `git status` says"))?;
        let skipped = index.entries().iter().filter(|entry| entry.flags.contains(Flags::SKIP_WORKTREE));
        let skipped = skipped.map(|entry| {
            let is_link = entry.mode == Mode::SYMLINK || entry.mode == Mode::COMMIT;
            (entry.path(&index).to_string(), TreeFile { id: from_gix(&entry.id), is_link })
        });
        Ok(GitIndex { skipped: skipped.collect(), file: Some(index) })
    }

    /// The id that git's index has for the file at `path`, from the top, and whether the file's size and times show
    /// that it is still that one. They cannot for a file that is as new as the index, as git knows too.
    pub fn staged_id(&self, path: &str) -> Option<(ObjectId, bool)> {
        const EXACT: stat::Options =
            stat::Options { trust_ctime: true, check_stat: true, use_nsec: true, use_stdev: false };
        let index = self.git_index().ok()?.file.as_ref()?;
        let entry = index.entry_by_path_and_stage(path.into(), Stage::Unconflicted)?;
        let found = gix::index::fs::Metadata::from_path_no_follow(&self.work_tree()?.join(path)).ok()?;
        let is_unchanged = found.is_file()
            && !found.is_symlink()
            && Stat::from_fs(&found).is_ok_and(|found| entry.stat.matches(&found, EXACT))
            && !entry.stat.is_racy(index.timestamp(), EXACT);
        Some((from_gix(&entry.id), is_unchanged))
    }

    fn is_on_disk(&self, path: &str) -> bool {
        self.work_tree().is_some_and(|top| top.join(path).symlink_metadata().is_ok())
    }

    /// Whether git has a file at `path`, from the top, and leaves it out of the work tree.
    pub fn is_left_out(&self, path: &str) -> Result<bool> {
        if self.is_on_disk(path) {
            return Ok(false);
        }
        let skipped = self.skipped()?;
        for (slash, _) in path.match_indices('/') {
            let (folder, rest) = path.split_at(slash + 1);
            if let Some(tree) = skipped.get(folder) {
                return Ok(self.find(tree.id, rest)?.is_some());
            }
        }
        Ok(skipped.contains_key(path))
    }

    /// The `wanted` files below `folder` that are left out, by their path from there. `folder` is empty or
    /// ends in a slash.
    pub fn files_left_out(
        &self,
        folder: &str,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<BTreeMap<String, TreeFile>> {
        let mut found = BTreeMap::new();
        for (path, entry) in self.skipped()? {
            let (prefix, tree) = match (path.strip_prefix(folder), folder.strip_prefix(path)) {
                (Some(inside), _) if !path.ends_with('/') => {
                    found.extend(wanted(inside).then(|| (inside.to_owned(), *entry)));
                    continue;
                }
                (Some(inside), _) => (inside, Some(entry.id)),
                (_, Some(rest)) if path.ends_with('/') => ("", self.find(entry.id, rest)?),
                _ => continue,
            };
            for (path, file) in self.changed_files(None, tree, &|path| wanted(&format!("{prefix}{path}")))? {
                found.extend(file.map(|file| (format!("{prefix}{path}"), file)));
            }
        }
        found.retain(|path, _| !self.is_on_disk(&format!("{folder}{path}")));
        Ok(found)
    }
}

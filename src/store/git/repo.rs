//! Opens a repository and reads its objects.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use gix::bstr::ByteSlice;
use gix::sec::Trust;
use thread_local::ThreadLocal;

use super::convert::{Doing, from_gix, to_gix};
use super::derived::DerivedIndex;
use super::process::require_trusted_by_git;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::base::time::Time;

pub(super) const CHECK_REPOSITORY: &str = "see what `git fsck` says, or clone it again";

/// The total for all threads.
const DELTA_CACHE_BYTES: usize = 32 << 20;

pub struct Repo {
    shared: gix::ThreadSafeRepository,
    handles: ThreadLocal<gix::Repository>,
    work_tree: Option<PathBuf>,
    /// Objects that were written for a branch that has not moved yet. Until it has, git may prune them.
    pub(super) pending: Mutex<Vec<ObjectId>>,
    pub(super) git_index: OnceLock<Result<GitIndex>>,
    derived: Option<DerivedIndex>,
}

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: ObjectId,
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    /// It has parents that this shallow clone lacks.
    pub is_cut: bool,
    /// When it was committed, which may be later than when it was authored.
    pub time: Time,
    pub author: String,
    pub message: String,
}

/// For a repository that is the user's own, or that git trusts.
pub(super) fn trusting() -> gix::open::Options {
    gix::open::Options::default_for_level(Trust::Full).with_trust(Trust::Full)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TreeFile {
    pub id: ObjectId,
    pub is_link: bool,
}

/// What git's own index says of the work tree.
#[derive(Default)]
pub(super) struct GitIndex {
    pub file: Option<gix::index::File>,
    /// The skip-worktree entries, by path. A sparse index has whole folders too, ending in a slash.
    pub skipped: BTreeMap<String, TreeFile>,
}

impl Repo {
    fn new(shared: gix::ThreadSafeRepository) -> Result<Self> {
        let work_tree = shared.work_dir().map(Path::canonicalize).transpose().doing("find the work tree")?;
        Ok(Self {
            shared,
            handles: ThreadLocal::new(),
            work_tree,
            pending: Mutex::default(),
            git_index: OnceLock::new(),
            derived: None,
        })
    }

    /// The repository that holds `folder`, if there is one.
    pub fn discover(folder: &Path) -> Result<Option<Self>> {
        // gix would open another user's repository without its settings, and so without its remotes.
        if gix::discover::upwards(folder).is_ok_and(|(_, trust)| trust != Trust::Full) {
            require_trusted_by_git(folder)?;
        }
        let repo =
            match gix::ThreadSafeRepository::discover_opts(folder, Default::default(), |_, _| trusting()) {
                Ok(shared) => Self::new(shared)?,
                Err(_) if !folder.ancestors().any(|above| above.join(".git").exists()) => return Ok(None),
                Err(error) => {
                    return Err(error)
                        .doing("open the git repository")
                        .map_err(|it| it.next("see what `git status` says"));
                }
            };
        // gix would open a reftable repository without complaint, and then find no branch in it.
        if repo.setting("extensions.refStorage").is_some_and(|format| format != "files") {
            return Err(Error::new("this repository keeps its branches in the reftable format, which purport cannot read").next(
                "work in a clone made with `git clone --ref-format=files . ../files-clone`; git 2.48 and later can convert this one, with `git refs migrate --ref-format=files`",
            ));
        }
        Ok(Some(repo))
    }

    pub fn init(folder: &Path, branch: &str) -> Result<Self> {
        let options =
            gix::open::Options::default().config_overrides([format!("init.defaultBranch={branch}")]);
        let created = gix::ThreadSafeRepository::init_opts(
            folder,
            gix::create::Kind::WithWorktree,
            Default::default(),
            options,
        );
        Self::new(created.doing("create a git repository")?)
    }

    pub(super) fn git(&self) -> &gix::Repository {
        self.handles.get_or(|| {
            let mut handle = self.shared.to_thread_local();
            // With our features gix has no cache, and would decode a whole chain of deltas for each object.
            let share = DELTA_CACHE_BYTES / rayon::current_num_threads().max(1);
            handle
                .objects
                .set_pack_cache(move || Box::new(gix_pack::cache::lru::MemoryCappedHashmap::new(share)));
            handle
        })
    }

    pub fn with_derived_index(self) -> Self {
        Self { derived: Some(DerivedIndex::new(self.git().common_dir(), self.sharing())), ..self }
    }

    /// Returns `None` under `--no-cache`.
    pub fn derived_index(&self) -> Option<&DerivedIndex> {
        self.derived.as_ref()
    }

    /// Returns `None` for a bare repository.
    pub fn work_tree(&self) -> Option<PathBuf> {
        self.work_tree.clone()
    }

    /// Each linked work tree has its own.
    pub fn git_dir(&self) -> &Path {
        self.shared.git_dir()
    }

    pub fn setting(&self, key: &str) -> Option<String> {
        self.git().config_snapshot().string(key).map(|value| value.to_string())
    }

    pub fn remotes(&self) -> Vec<String> {
        self.git().remote_names().iter().map(ToString::to_string).collect()
    }

    pub fn blob_id(&self, bytes: &[u8]) -> Result<ObjectId> {
        self.hash(gix::objs::Kind::Blob, bytes)
    }

    pub(super) fn hash(&self, kind: gix::objs::Kind, bytes: &[u8]) -> Result<ObjectId> {
        gix::objs::compute_hash(self.git().object_hash(), kind, bytes)
            .map(|id| from_gix(&id))
            .doing("hash an object")
    }

    fn object(&self, id: ObjectId, kind: gix::objs::Kind) -> Result<gix::Object<'_>> {
        let found = self.git().try_find_object(to_gix(id)).doing("read the repository");
        found?.filter(|object| object.kind == kind).ok_or_else(|| self.missing_object(id, kind))
    }

    /// The remote that holds what this partial clone left out.
    pub(in crate::store) fn promisor(&self) -> Option<String> {
        self.remotes().into_iter().find(|remote| self.setting(&format!("remote.{remote}.promisor")).is_some())
    }

    /// What `core.sharedRepository` asks of new files and folders in the git folder.
    pub(super) fn sharing(&self) -> gix_fs::SharedPermissions {
        self.git().refs.shared_repository_permissions
    }

    fn missing_object(&self, id: ObjectId, kind: gix::objs::Kind) -> Error {
        match self.promisor() {
            Some(remote) => Error::new(format!("this partial clone lacks the {kind} {}", id.short()))
                .next(format!("fetch what is missing with `git fetch --refetch --no-filter {remote}`")),
            None => Error::new(format!("the repository lacks the {kind} {id}")).next(CHECK_REPOSITORY),
        }
    }

    pub(super) fn bytes(&self, id: ObjectId, kind: gix::objs::Kind) -> Result<Vec<u8>> {
        // Copied, because gix's reused buffer may be far larger than the object.
        Ok(self.object(id, kind)?.data.clone())
    }

    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.bytes(id, gix::objs::Kind::Blob)
    }

    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        // So many undated commits in a row are searched for a date, which keeps a walk over them linear.
        const MOST_UNDATED: usize = 20;
        let mut commit = self.commit_as_stated(id)?;
        let mut parent = commit.parents.first().copied();
        for _ in 0..MOST_UNDATED {
            let Some(id) = parent.filter(|_| commit.time == Time::UNIX_EPOCH) else { break };
            let earlier = self.commit_as_stated(id)?;
            (commit.time, parent) = (earlier.time, earlier.parents.first().copied());
        }
        Ok(commit)
    }

    fn commit_as_stated(&self, id: ObjectId) -> Result<Commit> {
        let object = self.object(id, gix::objs::Kind::Commit)?.into_commit();
        // Piece by piece, since gix refuses a whole commit for one malformed date.
        let mut parents: Vec<_> = object.parent_ids().map(|parent| from_gix(&parent)).collect();
        let message = object.data.split_once_str("\n\n").unwrap_or_default().1;
        let shallow = self.git().shallow_commits().doing("read the list of shallow commits")?;
        let is_cut = !parents.is_empty() && shallow.is_some_and(|commits| commits.contains(&to_gix(id)));
        parents.retain(|_| !is_cut);
        // Old tools wrote malformed names and dates, and history cannot be corrected. Git reads such a date as
        // 1970, which would put every commit before it there too.
        let seconds = [object.time().ok(), object.author().ok().and_then(|author| author.time().ok())];
        let stated = seconds
            .into_iter()
            .flatten()
            .filter(|it| it.seconds > 0)
            .find_map(|it| Time::from_timestamp(it.seconds, 0));
        Ok(Commit {
            id,
            tree: from_gix(&object.tree_id().doing("read a commit")?),
            parents,
            is_cut,
            time: stated.unwrap_or_default(),
            author: object
                .author()
                .map(|author| author.name.to_str_lossy().trim().to_owned())
                .unwrap_or_default(),
            message: message.to_str_lossy().into_owned(),
        })
    }

    /// For choosing advice only. If the list of shallow commits is unreadable, reading any commit says so.
    pub fn is_shallow(&self) -> bool {
        self.git().shallow_commits().is_ok_and(|commits| commits.is_some())
    }
}

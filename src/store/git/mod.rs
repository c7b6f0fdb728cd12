//! A git repository: its objects, its branches and its remotes.

mod ancestry;
mod batch;
mod commit;
mod convert;
mod derived;
mod files;
mod integrity;
mod lock;
mod merge;
mod process;
mod program;
mod refs;
mod repo;
mod revision;
mod rewrites;
mod tree;
mod work_tree;

pub use self::batch::Batch;
pub use self::commit::NewCommit;
pub use self::derived::{DerivedIndex, Section};
pub use self::lock::WriteLock;
pub use self::program::{Push, merge_lines};
pub use self::repo::{Commit, Repo, TreeFile};
pub use self::tree::{Tree, TreeItem, tree_entry};

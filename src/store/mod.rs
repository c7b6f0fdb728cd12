//! Everything that touches git. No other module imports gix.

mod batch;
mod catalog_branch;
mod commit;
mod folder;
mod manifest;
mod program;
mod recorder;
mod refs;
mod repo;
mod snapshot_tree;
mod tables;
mod timeline;
mod trees;

pub use self::catalog_branch::CatalogBranch;
pub use self::commit::NewCommit;
pub use self::program::{Push, merge_lines};
pub use self::recorder::Recorder;
pub use self::repo::{Commit, Repo};
pub use self::tables::Blobs;
pub use self::timeline::{DEEPEN, Timeline};
pub use self::trees::TreeFile;

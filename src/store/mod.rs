//! Everything that touches git. No other layer imports gix.
//!
//! `git` knows repositories and nothing about catalogs. `snapshots` keeps the catalog on a branch with it,
//! and `evidence` keeps what `prove` records on another.

mod evidence;
mod git;
mod snapshots;
pub mod told;

pub use self::evidence::{EvidenceBranch, EvidenceIndex};
pub use self::git::{Commit, DerivedIndex, NewCommit, Push, Repo, Section, TreeFile, merge_lines};
pub use self::snapshots::{Blobs, CatalogBranch, DEEPEN, Recorder, Timeline, mend_last_import};

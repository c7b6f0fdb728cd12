//! The evidence branch, which has one commit for each `prove` and each `trace`.

mod branch;
mod index;
mod layout;
mod trace_files;
mod traces;

pub use self::branch::EvidenceBranch;
pub use self::index::EvidenceIndex;

//! JSON documents. Their members are a promise to scripts, so none is an internal type.

mod audit;
mod caveats;
mod changes;
mod document;
mod fields;
mod history;
mod lineage;
mod proofs;
mod snapshots;

pub use self::audit::report;
pub use self::changes::{compared, proposed, review};
pub use self::document::{Each, write};
pub use self::fields::{database, fields, show};
pub use self::history::{blame, history, log};
pub use self::lineage::{impact, lineage};
pub use self::proofs::{proof_counts, proofs};
pub use self::snapshots::{imported, synced};

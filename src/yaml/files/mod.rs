//! The keys of each kind of file, and where in a file a finding points.

mod catalogs;
pub mod claim_text;
pub mod locate;
pub mod policy_file;
pub mod type_file;
pub mod waiver_file;

//! The files that people write: reading them strictly, finding lines, and editing without damage.

mod edit;
mod emit;
mod layout;
mod load;
mod locate;
mod merge;
mod merge_keys;
mod merge_text;
mod outline;
mod plain;
mod policy_file;
mod scalars;
mod type_file;
mod waiver_file;

pub use self::edit::{edit_type, edit_waivers};
pub use self::emit::{Style, new_type_file, scalar};
pub use self::load::require_bounded;
pub use self::locate::Locator;
pub use self::merge::merge;
pub use self::policy_file::read_policy;
pub use self::type_file::{json_schema, peek_id, read_type};
pub use self::waiver_file::read_waivers;

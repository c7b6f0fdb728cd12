//! The YAML files that people write: reading, editing and merging them, and finding lines in them.
//!
//! Each folder uses only those before it: `syntax`, `read`, `files`, `edit`, `merge`.

mod edit;
mod files;
mod merge;
mod read;
mod syntax;

pub use self::edit::{edit_known_type, edit_waivers};
pub use self::files::claim_text::{claim_text, may_be_code_list, read_claim, read_flag};
pub use self::files::locate::Locator;
pub use self::files::policy_file::{read_policy, with_newest_format};
pub use self::files::type_file::{id_of_broken_file, json_schema, new_type_file, read_type};
pub use self::files::waiver_file::read_waivers;
pub use self::merge::{dispute_line_merge, merge};
pub use self::read::require_bounded;
pub use self::syntax::emit::{Style, scalar};

//! What a reviewer must know about a proposal beyond its list of changes.

mod judge;
mod personal_data;
mod result;
mod sensitivities;
mod weakenings;

use super::base::name::Text;
use super::base::subject::Subject;

pub use self::judge::Proposal;
pub use self::result::Review;

//! What `repair` has written.

use super::options::Left;
use crate::core::audit::result::AuditResult;
use crate::core::base::name::TableId;
use crate::core::catalog::crawler::CrawlerToStop;
use crate::core::model::policy::Policy;
use crate::core::schema::diff::Change;

pub struct RepairedTable {
    pub id: TableId,
    pub files: Vec<String>,
    /// From the export to the table afterwards, with secrets masked.
    pub changes: Vec<Change>,
    pub is_by_athena: bool,
    pub cautions: Vec<&'static str>,
}

pub struct Repaired {
    /// As the user gave it.
    pub folder: String,
    pub script: &'static str,
    pub tables: Vec<RepairedTable>,
    pub left: Vec<Left>,
    /// Each with the file of its request.
    pub crawlers: Vec<(CrawlerToStop, String)>,
    /// The audit once the requests are sent and the tables imported.
    pub afterwards: AuditResult,
    pub policy: Policy,
}

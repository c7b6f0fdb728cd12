//! `search` and `check-sql`: for those who write queries.

use std::path::Path;

use crate::app::load::audit_data::{AuditData, Selection};
use crate::app::load::workspace::Workspace;
use crate::core::base::encoding::decode;
use crate::core::base::error::Result;
use crate::core::base::name::Name;
use crate::core::base::scope::Scope;
use crate::core::model::source::Label;
use crate::core::query_check::{self, QueryCheck};
use crate::core::search::{self, Found};
use crate::files;

pub fn search(workspace: &Workspace<'_>, query: &str, limit: usize) -> Result<Found> {
    search::search(&AuditData::load(workspace, &Selection::default())?.inputs(), query, limit)
}

/// The file's name for messages, and its text.
pub fn read_sql(workspace: &Workspace<'_>, path: &Path) -> Result<(String, String)> {
    let (name, bytes) = files::read_input(&workspace.context.folder, path)?;
    let text = decode(bytes).map_err(|error| error.at(&name))?.0;
    Ok((name, text))
}

pub fn check_sql(
    workspace: &Workspace<'_>,
    sql: &str,
    database: Option<&Name>,
    source: Option<&Label>,
) -> Result<QueryCheck> {
    // A broken type stops only a query that reads its table.
    let data = AuditData::load(
        workspace,
        &Selection { scope: Scope::Tables(Default::default()), ..Selection::default() },
    )?;
    source.map_or(Ok(()), |label| data.catalog.require_source(label))?;
    query_check::check_sql(&data.inputs(), sql, database, source)
}

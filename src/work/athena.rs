//! One query of Athena's history. Its parameters and its error's text are not even read.

use serde::Deserialize;
use serde_json::Value;

use crate::core::base::error::{Error, Result};
use crate::core::base::name::Name;
use crate::core::base::time::parse_aws_time;
use crate::core::lineage::usage::Workgroup;
use crate::core::trace::history::{Execution, Outcome};

/// Those by which a query without an envelope, or a list of ids, is read.
pub const MEMBERS: [&str; 6] =
    ["QueryExecutionId", "QueryExecutionIds", "Query", "QueryExecutionContext", "WorkGroup", "Status"];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct QueryExecution {
    query_execution_id: String,
    #[serde(default)]
    query: String,
    query_execution_context: Option<Context>,
    work_group: Option<String>,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Context {
    database: Option<String>,
    catalog: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Status {
    state: String,
    #[serde(default)]
    submission_date_time: Value,
}

impl QueryExecution {
    /// Returns `None` if it has not ended.
    pub fn ended(self) -> Result<Option<Execution>> {
        let outcome = match self.status.state.as_str() {
            "SUCCEEDED" => Outcome::Succeeded,
            "FAILED" => Outcome::Failed,
            "CANCELLED" => Outcome::Cancelled,
            _ => return Ok(None),
        };
        let time = &self.status.submission_date_time;
        let at = time.as_str().map_or_else(|| parse_aws_time(&time.to_string()), parse_aws_time).ok_or_else(
            || {
                Error::new(format!(
                    "the query {} has no readable SubmissionDateTime",
                    self.query_execution_id
                ))
                .next("export it again, without a --query")
            },
        )?;
        let Context { database, catalog } = self.query_execution_context.unwrap_or_default();
        let name = |text: Option<String>| text.filter(|it| !it.is_empty()).map(|it| Name::lower(&it));
        Ok(Some(Execution {
            id: self.query_execution_id,
            sql: self.query,
            catalog: name(catalog),
            database: name(database),
            workgroup: Workgroup {
                name: self.work_group.as_deref().unwrap_or("primary").into(),
                source: None,
            },
            at,
            outcome,
        }))
    }
}

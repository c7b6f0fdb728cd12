//! The demo's pipeline: a dbt model with a dashboard on it, and a fortnight of queries.

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::app::commands::trace::record;
use crate::app::load::workspace::Workspace;
use crate::core::base::error::Result;
use crate::core::base::time::{Time, rfc3339};
use crate::work;

const LEDGER: &str = "SELECT row_number() OVER (ORDER BY o.placed_at) AS entry_id, o.order_id, \
    cast(o.total AS decimal(14, 2)) AS amount, current_timestamp AS booked_at \
    FROM sales.orders o JOIN sales.customers c ON o.customer_id = c.id";

/// Each runs once a day: its workgroup, its text, and whether the retyped key stops it.
const QUERIES: [(&str, &str, bool); 3] = [
    ("dashboards", "SELECT * FROM reporting.revenue_by_country", true),
    ("analysts", "SELECT status, count(*) FROM sales.orders WHERE dt >= '2026-01-01' GROUP BY 1", false),
    ("analysts", "SELECT sum(amount) FROM finance.ledger", false),
];

fn manifest() -> Value {
    json!({
        "metadata": {"dbt_schema_version": "dbt/manifest/v12.json", "project_name": "finance", "adapter_type": "athena"},
        "nodes": {"model.finance.ledger": {"resource_type": "model", "name": "ledger", "schema": "finance", "compiled_code": LEDGER}},
        "sources": {},
        "exposures": {"exposure.finance.monthly_close": {
            "name": "monthly_close", "owner": {"name": "finance-data"}, "depends_on": {"nodes": ["model.finance.ledger"]},
        }},
    })
}

fn history(now: Time) -> Value {
    let runs = itertools::iproduct!(0..14, QUERIES.into_iter().enumerate());
    let executions = runs.map(|(days_ago, (number, (workgroup, sql, reads_the_key)))| {
        let state = if days_ago == 0 && reads_the_key { "FAILED" } else { "SUCCEEDED" };
        json!({
            "QueryExecutionId": format!("{days_ago}-{number}"), "Query": sql, "WorkGroup": workgroup,
            "Status": {"State": state, "SubmissionDateTime": rfc3339(now - TimeDelta::days(days_ago))},
        })
    });
    json!({"QueryExecutions": Vec::from_iter(executions)})
}

/// The manifest is from the night before the key was retyped.
pub fn record_work(workspace: &Workspace<'_>) -> Result<()> {
    let now = workspace.context.now();
    let text = format!("{}{}", manifest(), history(now));
    let read = |take: &mut dyn FnMut(_) -> _| {
        work::read_json("the demo", serde_json::Deserializer::from_str(&text), take)
    };
    record(workspace, Some(now - TimeDelta::days(1)), |take| read(&mut |item| take(item, None))).map(drop)
}

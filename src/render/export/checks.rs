//! Athena queries whose results `prove` reads. Each has a file of its own, since Athena takes one at a time.

use std::collections::HashMap;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::athena::text;
use super::common::{heading, omission};
use super::queries::{Query, Violation, none_is_null, queries};
use super::sql::SQL;
use crate::core::base::file_name::stem;
use crate::core::proof::claim::RESULT_COLUMNS;
use crate::core::proof::condition::stored_condition;
use crate::core::proof::state::DueTest;
use crate::core::view::export::{ExportFile, ExportFormat, ExportedTable, Omission};

pub static CHECKS: ExportFormat = ExportFormat { word: "checks", table, ..SQL };

/// Athena's limit, in bytes.
const LONGEST_STATEMENT: usize = 262_144;

fn table(table: &ExportedTable<'_>, omissions: &mut Vec<Omission>) -> Vec<ExportFile> {
    let (options, id, claims) = (table.options, &table.dataset.id, &table.view.proofs.claims);
    let lacks_column = !claims.is_empty()
        && options.condition.as_ref().is_some_and(|it| it.names_a_column_missing_from(table.dataset));
    let proofs: HashMap<_, _> =
        claims.iter().map(|proof| ((&proof.claim.subject, proof.claim.attribute()), proof)).collect();
    let mut files = Vec::new();
    for query in queries(table, omissions) {
        let Some(proof) = proofs.get(&(&query.subject, query.test.attribute())) else { continue };
        let (claim_id, due) = (proof.claim.id(), proof.due.iter().find(|due| due.test == query.test));
        let name = format!("{}-{claim_id}.sql", query.test.word());
        let path = match due {
            _ if !options.due => format!("{}/{}/{name}", stem(&id.database), stem(&id.table)),
            Some(due) if !table.view.is_excluded() => format!("{}-{name}", rank(due, &claim_id, table)),
            _ => continue,
        };
        let text = statement(table, &query, &claim_id);
        let why = match text.len() {
            _ if lacks_column => "not tested, since its table lacks a column that --where names",
            ..=LONGEST_STATEMENT => {
                files.push(ExportFile { path, text, yaml: None });
                continue;
            }
            _ => "not tested, since its query is longer than Athena allows",
        };
        omissions.push(omission(&query.subject, query.test.attribute(), why));
    }
    // A key has two queries.
    omissions.dedup_by(|a, b| (&a.subject, a.attribute) == (&b.subject, b.attribute));
    files
}

/// Sorts the oldest first. Ties are shuffled anew each day, or a few queries that always fail would use up a cap.
fn rank(due: &DueTest, claim_id: &str, table: &ExportedTable<'_>) -> String {
    let last_run = due.last_run.map_or_else(|| "0".repeat(14), |at| at.format("%Y%m%d%H%M%S").to_string());
    format!("{last_run}-{}", hex::encode(&Sha256::digest(format!("{claim_id}{}", table.options.today))[..2]))
}

/// It counts violations and rows in one scan.
fn statement(table: &ExportedTable<'_>, query: &Query<'_>, claim_id: &str) -> String {
    let (violations, rows, from) = match &query.violation {
        Violation::Row(condition) => {
            (format!("count(CASE WHEN {condition} THEN 1 END)"), "count(*)", query.from.clone())
        }
        Violation::Copy(values) => {
            let (is_set, key) = (none_is_null(values), values.join(", "));
            let groups = format!(
                "FROM (\n  SELECT count(*) AS copies, {is_set} AS is_set\n  {}\n  GROUP BY {key}\n) AS k",
                query.from
            );
            (
                "coalesce(sum(CASE WHEN k.is_set THEN k.copies - 1 END), 0)".to_owned(),
                "coalesce(sum(k.copies), 0)",
                groups,
            )
        }
    };
    let values = [
        text(&query.subject.to_string()),
        text(query.test.word()),
        violations,
        rows.to_owned(),
        text(claim_id),
        "current_timestamp AT TIME ZONE 'UTC'".to_owned(),
        text(
            &table
                .options
                .condition
                .as_ref()
                .map(|it| stored_condition(it.as_str(), claim_id, true))
                .unwrap_or_default(),
        ),
        text(&table.options.catalog_branch),
        text(&table.queried(&table.dataset.id).to_string()),
    ];
    let columns =
        values.iter().zip(RESULT_COLUMNS).map(|(value, name)| format!("  {value} AS \"{name}\"")).join(",\n");
    format!("{}{}SELECT\n{columns}\n{from};\n", heading(table, "--"), query.doubt())
}

//! Athena queries for the claims that only the data can prove, one file for each table.

use itertools::Itertools;

use super::athena::text;
use super::common::{declared, file, heading};
use super::queries::{Query, Violation, none_is_null, queries};
use crate::core::view::export::{ExportFile, ExportFormat, ExportedTable, Omission};

pub static SQL: ExportFormat = ExportFormat {
    word: "sql",
    never_carries: "everything but primary_key, required, allowed_values and references",
    reads_catalog: false,
    names_catalogs: true,
    table,
    indexes: |_| Vec::new(),
};

fn table(table: &ExportedTable<'_>, omissions: &mut Vec<Omission>) -> Vec<ExportFile> {
    let queries = queries(table, omissions);
    if queries.is_empty() && omissions.is_empty() {
        return Vec::new();
    }
    let left_out: String =
        declared(omissions).iter().map(|line| format!("-- Not carried: {line}\n")).collect();
    let head = format!(
        "{}-- Each query returns one row; a claim holds where `violations` is 0.\n{left_out}",
        heading(table, "--")
    );
    let text = [head].into_iter().chain(queries.iter().map(statement)).join("\n");
    vec![ExportFile { path: file(&table.dataset.id, "sql"), text, yaml: None }]
}

fn statement(query: &Query<'_>) -> String {
    let from = &query.from;
    let (count, rest) = match &query.violation {
        Violation::Row(condition) => ("count(*)", format!("{from}\nWHERE {condition}")),
        Violation::Copy(values) => {
            let (is_set, key) = (none_is_null(values), values.join(", "));
            let copies = format!(
                "FROM (\n  SELECT count(*) AS copies\n  {from}\n  WHERE {is_set}\n  GROUP BY {key}\n) AS k"
            );
            ("coalesce(sum(k.copies - 1), 0)", copies)
        }
    };
    let (doubt, subject, claim) = (query.doubt(), text(&query.subject.to_string()), query.test.word());
    format!("{doubt}SELECT {subject} AS subject, '{claim}' AS claim, {count} AS violations\n{rest};\n")
}

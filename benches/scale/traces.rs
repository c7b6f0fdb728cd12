//! `trace` on Athena's query history.

use std::fs::File;
use std::io::{BufWriter, Result, Write};
use std::path::Path;

use serde_json::json;

use crate::lake::Lake;
use crate::measure::{alone, beside, heading, in_turns};
use crate::site::{Site, grouped};

const DISTINCT: usize = 10_000;
const MEGABYTE: u64 = 1_000_000;

/// Parses each query and resolves its names against the schema, which is the least that column lineage takes.
const SQLGLOT: &str = r#"
import json, sys, sqlglot
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import traverse_scope
from sqlglot.schema import MappingSchema
schema = {}
for table in json.load(open(sys.argv[1]))["TableList"]:
    columns = {column["Name"]: "text" for column in table["StorageDescriptor"]["Columns"]}
    schema.setdefault(table["DatabaseName"], {})[table["Name"]] = columns
schema = MappingSchema(schema, dialect="trino")
for query in json.load(open(sys.argv[2]))["QueryExecutions"]:
    tree = qualify(sqlglot.parse_one(query["Query"], "trino"), schema=schema, dialect="trino")
    reads = [column for scope in traverse_scope(tree) for column in scope.columns]
"#;

/// A join and an aggregate over a CTE. Each of the `DISTINCT` shapes reads other fields, and each query has its own literal.
fn sql(lake: Lake, number: usize) -> String {
    let shape = number.wrapping_mul(7_919) % DISTINCT;
    let tables = [shape % lake.tables, (shape % lake.tables + 1 + shape / lake.tables) % lake.tables];
    let [left, right] = tables.map(|table| lake.subject(table));
    format!(
        "WITH recent AS (SELECT id, parent_id FROM {left} WHERE id > {number}) \
         SELECT r.parent_id, count(DISTINCT o.id) AS n, max(o.id) AS newest FROM recent r \
         JOIN {right} o ON o.parent_id = r.id WHERE r.parent_id IS NOT NULL GROUP BY 1 ORDER BY 2 DESC LIMIT 100"
    )
}

/// Spread over 30 days and three workgroups.
fn write_history(lake: Lake, queries: usize, path: &Path) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 20, File::create(path)?);
    write!(out, "{{\"QueryExecutions\": [")?;
    for number in 0..queries {
        let id = (number as u128 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15_F39C_C060_5CED_C835);
        let at = 1_735_800_000 + number * 30 * 86_400 / queries;
        let status = json!({"State": if number % 100 == 0 { "FAILED" } else { "SUCCEEDED" }, "SubmissionDateTime": at});
        let workgroup = ["bi", "etl", "analysts"][number % 3];
        let query = json!({"QueryExecutionId": format!("{id:032x}"), "Query": sql(lake, number), "WorkGroup": workgroup, "Status": status});
        writeln!(out, "{}{query}", if number == 0 { "" } else { "," })?;
    }
    writeln!(out, "]}}").and_then(|()| out.flush())
}

pub fn queries() {
    heading("Query history on 1,000 tables");
    let site = Site::new(Lake::new(1_000));
    site.import(0);
    let bench = &site.bench;
    let trace = |queries: usize| {
        bench.shell("git update-ref -d refs/heads/evidence/catalog");
        let cost = bench.checked("trace ../history.json", 0, (&format!(": {} queries", grouped(queries)), 1));
        assert_eq!(bench.lines_with("not fully resolved"), 0);
        cost
    };
    write_history(site.lake, DISTINCT, &bench.beside("history.json")).expect("a history");
    let mut sqlglot =
        || bench.program("python3", &["-c", SQLGLOT, "../export.json", "../history.json"], &[0]);
    let [ours, theirs] = in_turns(1, [&mut || trace(DISTINCT), &mut sqlglot]);
    beside("trace, 10,000 distinct queries", ours, "sqlglot's `qualify`", theirs, (1.0 / 30.0, 500.0));

    write_history(site.lake, 1_000_000, &bench.beside("history.json")).expect("a history");
    alone("trace, a million queries", trace(1_000_000), 500.0);
    bench.program("git", &["rev-list", "--objects", "--disk-usage", "evidence/catalog"], &[0]);
    let bytes: u64 = bench.json();
    println!("They take {:.2} MB in git.", bytes as f64 / MEGABYTE as f64);
    assert!(bytes <= 5 * MEGABYTE, "the target is 5 MB");
    alone("fields --unread after them", bench.purport("fields --unread", 0), 500.0);
}

//! Queries over one small catalog, each with what it must resolve to.

mod constructs;
mod faults;
mod generated;
mod limits;
mod reads;
mod unknowns;

use std::sync::Arc;

use super::resolve;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::base::words::joined;
use crate::core::lineage::query_lineage::{ColumnLineage, Derivation, QueryLineage, Relation};
use crate::core::schema::view_query::ViewQuery;
use crate::core::sql::Dialect;
use crate::core::testing::{dataset, table, table_without_schema};

/// `db` was observed whole. Its table `link` has no schema.
fn catalog(id: &TableId) -> Result<Relation> {
    let columns = match id.to_string().as_str() {
        "db.t" => "a int, b string, c bigint",
        "db.u" => "a int, d string",
        "db.v" => "a int, e date",
        "db.n" => {
            "s struct<x:int,geo:struct<lat:double,Lon:double>>, l array<struct<sku:string,qty:int>>, \
             m map<string,struct<p:int,q:int>>, tags array<string>, one array<struct<only:int>>, raw"
        }
        "db.k" => "top int, date date, interval int, user string, value int, key int, sample int, offset int",
        "other.t" => "z int",
        "db.link" => return Ok(Relation::Present(Arc::new(table_without_schema()))),
        _ if id.database.as_str() == "db" => return Ok(Relation::Absent),
        _ => return Ok(Relation::Unseen),
    };
    Ok(Relation::Present(Arc::new(table(columns))))
}

fn view(dialect: Dialect, sql: &str) -> ViewQuery {
    ViewQuery {
        sql: Some(sql.into()),
        dialect,
        default_database: Some(Name::new("db")),
        ..ViewQuery::default()
    }
}

/// `stored` reads like `"id int, name string"`, and is empty if the stored columns are unknown.
fn resolved(dialect: Dialect, sql: &str, stored: &str) -> QueryLineage {
    resolve(&view(dialect, sql), Some(dataset(stored).elements()), &catalog, &[], &TableId::clone).unwrap()
}

fn trino(sql: &str) -> QueryLineage {
    resolved(Dialect::Trino, sql, "")
}

/// The items, less the database `db`.
fn short<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    joined(items.into_iter().map(|item| item.to_string().replace("db.", "")))
}

/// Like `x: t.a ~t.b; y: #t.c ?`. Before a source, `~` is a transform, `#` a hash and `+` a count. A `?`
/// marks an incomplete column.
fn columns(lineage: &QueryLineage) -> String {
    let column = |column: &ColumnLineage| {
        let mut text = format!("{}:", column.name);
        for (subject, derivation) in &column.sources {
            let mark = match derivation {
                Derivation::Copy => "",
                Derivation::Transform | Derivation::Restate => "~",
                Derivation::Hash => "#",
                Derivation::Count => "+",
            };
            text += &format!(" {mark}{}", short([subject]));
        }
        text + if column.is_complete { "" } else { " ?" }
    };
    lineage.columns.iter().map(column).collect::<Vec<_>>().join("; ")
}

/// Checks each line of `cases`, which reads `SQL => expected`, and reports all that differ.
#[track_caller]
fn check(cases: &str, outcome: impl Fn(&str) -> String) {
    let mut wrong = Vec::new();
    for case in cases.trim().lines().map(str::trim) {
        let (sql, expected) = case.rsplit_once(" =>").unwrap();
        let actual = outcome(sql);
        if actual != expected.trim() {
            wrong.push(format!("{sql}\n  expected {}\n  actual   {actual}", expected.trim()));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// Checks the columns of queries that resolve in full and have no fault.
#[track_caller]
fn check_columns(dialect: Dialect, cases: &str) {
    check(cases, |sql| match resolved(dialect, sql, "") {
        lineage if lineage.unknown.is_empty() && lineage.faults.is_empty() => columns(&lineage),
        lineage => format!("{:?} {:?}", lineage.unknown, lineage.faults),
    });
}

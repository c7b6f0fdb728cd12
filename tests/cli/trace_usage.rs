//! `trace`: how often each field is read.

use serde_json::{Value, json};

use crate::common::{Lake, rows, table};
use crate::trace::{history, lake, query};

fn trace(lake: &Lake, queries: &[Value]) {
    lake.ok(&format!("trace {}", history(lake, queries)));
}

fn counts(lake: &Lake) -> Vec<String> {
    rows(&lake.json("fields shop.people")["fields"], &["subject", "queries"])
}

#[test]
fn a_query_counts_once_for_all_that_it_reads_through_views() {
    let lake = lake();
    assert_eq!(counts(&lake)[0], "shop.people.id null");
    let queries = [
        query("a", "select id from clean", "02T01:00", "SUCCEEDED"),
        query("b", "SELECT * FROM shop.people", "02T02:00", "SUCCEEDED"),
        query("c", "select id from people where id = ?", "03T02:00", "SUCCEEDED"),
        query("d", "select n from people", "03T03:00", "RUNNING"),
        query("e", "select 1 AS \"claim_id\", 2 AS \"checked_at\", n from people", "03T03:00", "SUCCEEDED"),
    ];
    trace(&lake, &queries[1..]);
    trace(&lake, &[&queries[..2], &queries[..2]].concat());
    assert_eq!(counts(&lake), ["shop.people.id 3", "shop.people.email 2", "shop.people.n 1"]);
    assert_eq!(
        lake.json("impact shop.people.id")["usage"],
        json!({"queries": 3, "failed": 0, "workgroups": ["bi"], "from": "2026-03-02T01:00:00Z", "until": "2026-03-03T02:00:00Z"})
    );
    assert_eq!(lake.json("impact shop.people.id --as-of 2026-03-02")["usage"]["queries"], 2);
    lake.ok(&format!("trace {}", history(&lake, &queries[1..]))).prints("Nothing new");
    let sheet = lake.input("sheet.csv", "");
    std::fs::remove_file(&sheet).unwrap();
    lake.ok(&format!("annotate --template {sheet}"));
    assert!(
        std::fs::read_to_string(&sheet)
            .unwrap()
            .lines()
            .any(|row| row.starts_with("shop,people,id,") && row.ends_with(",3"))
    );
    lake.ok(&format!("annotate {sheet}"));
    assert_eq!(lake.git("status --porcelain"), "");
}

#[test]
fn two_clones_that_trace_the_same_queries_count_them_once() {
    let lake = lake();
    let clone = lake.cloned("clone", "");
    let queries =
        [1, 2, 3].map(|number| query(&number.to_string(), "select n from people", "02T01:00", "SUCCEEDED"));
    trace(&lake, &queries[..2]);
    trace(&clone, &queries[1..]);
    clone.ok("sync");
    assert_eq!(counts(&lake)[2], "shop.people.n 3");
}

#[test]
fn a_drift_says_how_many_read_it_and_how_many_have_failed_since() {
    let lake = lake();
    lake.import(&[table("shop.people", "id bigint; email string; n int")], "--partial --at 2026-03-03");
    lake.import(&[table("shop.people", "id bigint; email string")], "--partial --at 2026-03-04");
    let runs =
        [("02T01:00", "FAILED"), ("02T02:00", "SUCCEEDED"), ("04T02:00", "FAILED"), ("05T02:00", "FAILED")];
    trace(&lake, &runs.map(|(at, state)| query(at, "select n from people", at, state)));
    lake.run("audit")
        .exits(1)
        .prints("4 queries in bi from 2026-03-02 to 2026-03-05, of which 2 failed since");
}

#[test]
fn unread_claims_no_more_than_the_history_shows() {
    let lake = lake();
    lake.refuses("fields --unread", &["no history of queries"]);
    let queries = [
        query("a", "select id from people", "02T01:00", "SUCCEEDED"),
        query("b", "select nonsense here and there from marts.top", "02T02:00", "SUCCEEDED"),
    ];
    lake.ok(&format!("trace {}", history(&lake, &queries))).prints("not fully resolved");
    lake.ok("set marts.dim.contact derived_from=shop.people.email");
    let unread = lake.json("fields --unread shop.people marts.top");
    assert_eq!(rows(&unread["fields"], &["subject"]), ["shop.people.n"]);
    assert_eq!(rows(&unread["unknown"], &["subject"]), ["marts.top"]);
    lake.ok("fields --unread").prints("1 day from 2026-03-02 to 2026-03-02 in the workgroups bi");
}

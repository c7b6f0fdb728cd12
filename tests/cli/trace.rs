//! `trace`: the edges of jobs, and the commands that walk them.

use serde_json::{Value, json};

use crate::common::{Lake, rows, table, view};

const HASHED: &str =
    "select id, to_hex(sha256(to_utf8(email))) as contact from shop.clean where email <> 'a@b.example'";
const PLAIN: &str = "select id, email as contact from shop.clean";

fn catalog(people: &str) -> Vec<Value> {
    vec![
        table("shop.people", people),
        view("shop.clean", "select id, email from shop.people", "id bigint; email varchar"),
        table("marts.dim", "id bigint; contact string"),
        table("marts.top", "contact string"),
    ]
}

pub fn lake() -> Lake {
    let lake = Lake::governing(&catalog("id bigint; email string; n int"));
    lake.ok("set shop.people.email sensitivity=personal definition=Mail");
    lake.append("purport.yaml", "max_lineage_age: 100d\n");
    lake.commit_at("Label", "2026-03-01T08:00:00Z");
    lake
}

fn manifest(dim: Option<&str>) -> Value {
    let model = |name: &str, sql: Option<&str>, input: &str| {
        json!({"resource_type": "model", "package_name": "p", "name": name, "database": "awsdatacatalog", "schema": "marts",
            "alias": name, "compiled_code": sql, "depends_on": {"nodes": [input]}})
    };
    json!({
        "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "project_name": "p", "adapter_type": "athena"},
        "nodes": {
            "model.p.dim": model("dim", dim, "source.p.shop.clean"),
            "model.p.top": model("top", dim.map(|_| "select contact from \"awsdatacatalog\".\"marts\".\"dim\""), "model.p.dim"),
        },
        "sources": {"source.p.shop.clean": {"resource_type": "source", "name": "clean", "database": "awsdatacatalog", "schema": "shop"}},
        "exposures": {"exposure.p.board": {"name": "board", "owner": {"name": "finance"}, "depends_on": {"nodes": ["model.p.top"]}}},
    })
}

fn trace(lake: &Lake, document: &Value, day: u32) {
    lake.ok(&format!("trace {} --at 2026-03-{day:02}", lake.input("manifest.json", document.to_string())));
}

fn personal(lake: &Lake) -> Vec<String> {
    rows(&lake.json("fields marts --sensitivity personal")["fields"], &["subject"])
}

pub fn query(id: &str, sql: &str, at: &str, state: &str) -> Value {
    json!({"QueryExecutionId": id, "Query": sql, "WorkGroup": "bi", "QueryExecutionContext": {"Database": "shop"},
        "ExecutionParameters": ["'param@b.example'"],
        "Status": {"State": state, "SubmissionDateTime": format!("2026-03-{at}:00+00:00"), "StateChangeReason": "error@b.example"}})
}

pub fn history(lake: &Lake, queries: &[Value]) -> String {
    lake.input("queries.json", json!({"QueryExecutions": queries}).to_string())
}

fn columns(lake: &Lake, subject: &str) -> Vec<String> {
    let listed = lake.json(&format!("lineage {subject}"));
    let built = listed["tables"].as_array().unwrap().iter().filter(|it| it["subject"] == subject);
    built.flat_map(|it| rows(&it["columns"], &["subject", "sources", "derivation"])).collect()
}

#[test]
fn impact_sensitivity_and_definitions_pass_through_jobs() {
    let lake = lake();
    lake.ok("impact shop.people.email").prints("only views were followed");
    lake.ok("fields --sensitivity personal").prints("only views were followed");
    trace(&lake, &manifest(Some(PLAIN)), 2);
    assert_eq!(
        rows(&lake.json("impact shop.people.email")["affected"], &["kind", "subject"]),
        [
            "view shop.clean",
            "column shop.clean.email",
            "job model.p.dim",
            "table marts.dim",
            "column marts.dim.contact",
            "job model.p.top",
            "table marts.top",
            "column marts.top.contact",
            "exposure board"
        ]
    );
    assert_eq!(personal(&lake), ["marts.dim.contact", "marts.top.contact"]);
    lake.ok("show marts.top.contact").prints("Mail (from shop.people.email)").prints("marts.dim.contact");
    assert_eq!(lake.json("impact shop.people.n")["affected"], json!([]));
    assert_eq!(lake.json("lineage --as-of 2026-03-01")["tables"], json!([]));
}

#[test]
fn a_drift_names_what_it_breaks_and_reaches_the_dashboards_owner() {
    let lake = lake();
    trace(&lake, &manifest(Some(PLAIN)), 2);
    lake.import(&catalog("id string; email string; n int"), "--at 2026-03-03");
    let audit = lake.run("audit --affects finance").exits(1).prints("field-type-drift  shop.people.id");
    audit.prints("the exposure board (through marts.top), owned by finance").prints("the table marts.dim");
}

#[test]
fn a_removed_mask_stands_until_it_is_back_or_accepted() {
    let lake = lake();
    trace(&lake, &manifest(Some(HASHED)), 2);
    lake.ok("audit");
    for day in [4, 5] {
        trace(&lake, &manifest(Some(PLAIN)), day);
        assert_eq!(lake.findings("--rule mask-removed"), ["mask-removed marts.dim.contact error"]);
    }
    // A manifest that is not compiled says nothing of the columns.
    trace(&lake, &manifest(None), 6);
    lake.run("audit").exits(1).prints("which it hashed before").prints("since     2026-03-04");
    lake.ok("audit --as-of 2026-03-03");
    lake.ok("set marts.dim.contact derived_from=shop.people.email");
    lake.ok("audit");
    lake.git("checkout -q .");
    trace(&lake, &manifest(Some(HASHED)), 7);
    lake.ok("audit");
    assert_eq!(
        rows(&lake.json("history")["episodes"], &["rule", "resolved"]),
        ["mask-removed 2026-03-07T00:00:00Z"]
    );
}

#[test]
fn a_job_is_broken_by_a_dropped_or_retyped_input_unless_it_is_stale() {
    let lake = lake();
    trace(&lake, &manifest(Some("select sum(n) as id, '' as contact from shop.people group by 2")), 2);
    assert_eq!(lake.findings("--rule job-broken,lineage-stale"), [""; 0]);
    for (people, day) in [("id bigint; email string", 3), ("id bigint; email string; n string", 4)] {
        lake.import(&catalog(people), &format!("--at 2026-03-{day:02}"));
        assert_eq!(
            lake.findings("shop.people --rule job-broken"),
            ["job-broken marts.dim warning"],
            "{people}"
        );
    }
    let later = lake.findings("--now 2026-07-01 --rule job-broken,lineage-stale");
    assert_eq!(later, ["lineage-stale marts.dim info", "lineage-stale marts.top info"]);
}

#[test]
fn a_newer_manifest_ends_what_it_lacks_in_any_order_and_can_be_retracted() {
    let lake = lake();
    let mut smaller = manifest(Some(PLAIN));
    smaller["nodes"].as_object_mut().unwrap().remove("model.p.top");
    trace(&lake, &smaller, 5);
    let newer = lake.git("rev-parse evidence/catalog");
    trace(&lake, &manifest(Some(PLAIN)), 2);
    assert_eq!(personal(&lake), ["marts.dim.contact"]);
    lake.ok(&format!("retract {newer} --reason Mistake"));
    assert_eq!(personal(&lake), ["marts.dim.contact", "marts.top.contact"]);
}

#[test]
fn writes_are_followed_through_temporary_tables_and_no_value_is_stored() {
    let lake = lake();
    let queries = [
        query(
            "3",
            "insert into marts.dim select * from marts.dim__dbt_tmp -- note@b.example",
            "02T01:01",
            "SUCCEEDED",
        ),
        query(
            "2",
            &format!(
                "-- /* {{}} */\ncreate table marts.dim__dbt_tmp with (format='ORC') as {HASHED} and id = 4111111"
            ),
            "02T01:00",
            "SUCCEEDED",
        ),
        query(
            "4",
            "merge into marts.top t using people p on false when not matched then insert values (p.email)",
            "02T02:00",
            "SUCCEEDED",
        ),
        query(
            "5",
            "unload (select email from people) to 's3://x/to@b.example/' with (format='JSON')",
            "02T03:00",
            "SUCCEEDED",
        ),
        query("6", "insert into marts.top select \"quoted@b.example\" from people", "02T04:00", "FAILED"),
    ];
    lake.ok(&format!("trace {}", history(&lake, &queries))).prints("3 jobs, 5 queries");
    assert_eq!(
        columns(&lake, "marts.dim"),
        ["marts.dim.id [\"shop.clean.id\"] copy", "marts.dim.contact [\"shop.clean.email\"] hash"]
    );
    assert_eq!(columns(&lake, "marts.top"), ["marts.top.contact [\"shop.people.email\"] copy"]);
    lake.ok("impact shop.people.email").prints("athena/bi/unload from shop.people");
    assert_eq!(lake.findings("--rule job-broken"), [""; 0]);
    let stored = lake.command("git", "cat-file --batch-all-objects --batch").output().unwrap().stdout;
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("to_utf8") && !stored.contains("b.example") && !stored.contains("4111111"));
}

#[test]
fn events_name_tables_by_arn_and_by_location() {
    let lake = lake();
    let people = json!({"namespace": "s3://raw", "name": "p", "facets": {"symlinks": {"identifiers":
        [{"namespace": "arn:aws:glue:eu-west-1:111122223333", "name": "table/shop/people"}]}}});
    let input = |field: &str, kind: &str| json!({"namespace": "s3://raw", "name": "p", "field": field, "transformations": [{"type": kind, "subtype": "IDENTITY"}]});
    let fields = json!({"contact": {"inputFields": [input("email", "DIRECT"), input("n", "INDIRECT")]}});
    let top =
        json!({"namespace": "s3://lake", "name": "top", "facets": {"columnLineage": {"fields": fields}}});
    let event = |run: &str, kind: &str, datasets: Value| {
        let mut event = json!({"eventType": kind, "eventTime": "2026-03-02T06:00:00.123Z", "run": {"runId": run}, "job": {"namespace": "spark", "name": "top"}});
        event.as_object_mut().unwrap().extend(datasets.as_object().unwrap().clone());
        format!("{event}\n")
    };
    let lines = event("1", "START", json!({"inputs": [people]}))
        + &event("1", "COMPLETE", json!({"outputs": [top]}))
        + &event(
            "2",
            "FAIL",
            json!({"inputs": [people], "outputs": [{"namespace": "s3://lake", "name": "dim"}]}),
        );
    lake.ok(&format!("trace {}", lake.input("events.jsonl", lines))).prints("1 job");
    assert_eq!(columns(&lake, "marts.top"), ["marts.top.contact [\"shop.people.email\"] copy"]);
    assert_eq!(
        rows(&lake.json("impact shop.people.n")["affected"], &["subject"]),
        ["spark/top", "marts.top"]
    );
}

#[test]
fn derived_from_stands_in_for_a_job_and_follows_a_rename() {
    let lake = lake();
    lake.ok("set marts.dim.contact derived_from=shop.people.email");
    lake.ok("set marts.top derived_from=marts.dim");
    assert_eq!(personal(&lake), ["marts.dim.contact"]);
    lake.ok("impact shop.people.email").prints("table marts.top");
    lake.ok("check");
    lake.ok("rename shop.people.email shop.people.mail");
    assert!(lake.read("model/marts/dim.yaml").contains("shop.people.mail"));
    assert_eq!(lake.findings("--rule reference-broken"), ["reference-broken marts.dim.contact error"]);
}

#[test]
fn other_input_is_refused_with_its_place() {
    let lake = lake();
    for (text, word) in [
        ("{\"QueryExecutionIds\": []}", "batch-get"),
        ("{\"QueryExecutions\": [", "cut off"),
        ("{\"a\": 1}", "no dbt"),
        ("a,b", "not JSON"),
    ] {
        lake.refuses(&format!("trace {}", lake.input("wrong.json", text)), &["wrong.json", word]);
    }
}

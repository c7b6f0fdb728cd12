//! `prove` with results of checks and of dbt, `proofs`, and the evidence branch.
//! `.ci/checks/proofs.sh` does the same with real engines.

use serde_json::{Value, json};

use crate::common::{Lake, Run, rows, table, with};

const ID: (&str, &str) = ("sales.orders.id", "required");
const STATE: (&str, &str) = ("sales.orders.state", "allowed_values");
const BUYER: (&str, &str) = ("sales.orders.buyer", "references");
const MAY_20: &str = "2026-05-20 06:00:00";
const MAY_21: &str = "2026-05-21 06:00:00";

fn tables(key_type: &str) -> [Value; 2] {
    [
        table("sales.orders", "id bigint; buyer bigint; state string | dt string"),
        table("sales.people", &format!("id {key_type}")),
    ]
}

fn lake() -> Lake {
    let lake = Lake::governing(&tables("bigint"));
    for claim in [
        "orders primary_key=id",
        "orders.id required=yes",
        "orders.state allowed_values=open,paid",
        "orders.buyer references=sales.people.id",
    ] {
        lake.ok(&format!("set sales.{claim}"));
    }
    lake.commit_at("Claim", "2026-03-02T06:00:00Z");
    lake
}

fn state_of(lake: &Lake, (subject, _): (&str, &str)) -> String {
    lake.states(subject)[0].rsplit(' ').next().unwrap().to_owned()
}

fn commit_of(lake: &Lake, (subject, _): (&str, &str)) -> String {
    lake.json(&format!("proofs {subject}"))["proofs"][0]["evidence"]["commit"].as_str().unwrap().to_owned()
}

#[test]
fn each_state_shows_everywhere_with_its_date_and_source() {
    let lake = lake();
    lake.prove(ID, MAY_20, 0).prints("1 claim: 1 proved");
    lake.prove(STATE, MAY_21, 3).prints("3 violations in 10 rows");
    lake.prove(BUYER, "2026-04-01 06:00:00", 0);
    for test in ["primary_key_unique", "primary_key_not_null"] {
        let slice = lake.check_result("--where \"dt = 'x'\"", ("sales.orders", test), MAY_20, [0, 5]);
        lake.ok(&format!("prove {}", lake.input("slice.csv", slice)));
    }
    insta::assert_snapshot!(
        lake.ok("proofs --format csv")
            .stdout
            .lines()
            .map(|line| line.rsplitn(3, ',').last().unwrap())
            .collect::<Vec<_>>()
            .join("\n")
    );
    let audit = lake.json("audit");
    assert_eq!(
        audit["summary"]["proofs"],
        json!({"proved": 1, "refuted": 1, "partial": 1, "stale": 1, "unchecked": 0})
    );
    assert_eq!(audit["summary"]["unchecked"], 1);
    assert_eq!(
        lake.findings("")[..2],
        ["claim-refuted sales.orders.state error", "proof-stale sales.orders warning"]
    );
    assert_eq!(
        lake.states("--state proved,stale"),
        ["sales.orders.id required proved", "sales.orders.buyer references stale"]
    );
    lake.ok("show sales.orders.id").prints("query of 2026-05-20 06:00");
    lake.ok("export --format markdown -o out");
    assert!(lake.read("out/sales/orders.md").contains("refuted (query of 2026-05-21 06:00)"));
    assert_eq!(
        lake.states("sales.orders.state --as-of 2026-05-20"),
        ["sales.orders.state allowed_values unchecked"]
    );

    lake.prove(STATE, "2026-05-25 06:00:00", 0).prints("No longer refuted");
    assert_eq!(
        rows(&lake.json("history")["episodes"], &["rule", "first_seen", "resolved", "resolved_by"]),
        ["claim-refuted 2026-05-21T06:00:00Z 2026-05-25T06:00:00Z evidence"]
    );
}

#[test]
fn results_read_alike_from_each_engine() {
    let lake = lake();
    let athena = lake.check_result("", ID, MAY_20, [0, 10]);
    let cells = |line: &str| Vec::from_iter(line.split(',').map(|cell| cell.trim_matches('"').to_owned()));
    let data = |line| json!({"Data": Vec::from_iter(cells(line).iter().map(|it| if it.is_empty() { json!({}) } else { json!({"VarCharValue": it}) }))});
    let as_json = json!({"ResultSet": {"Rows": Vec::from_iter(athena.lines().map(data))}, "UpdateCount": 0});
    let duckdb = athena.replace('"', "").replace(".000 UTC", ".123456");
    let trino = athena.lines().nth(1).unwrap().to_owned();
    let saved = format!("\u{feff}{}", duckdb.replace(',', ";").replace('\n', "\r\n"));
    for text in [as_json.to_string(), duckdb, trino, saved, athena.repeat(2)] {
        lake.ok(&format!("prove {}", lake.input("result", text)))
            .prints("1 result of 1 table")
            .prints("1 proved");
        lake.git("branch -D evidence/catalog");
    }
}

#[test]
fn nothing_passes_for_the_whole_table_that_is_not() {
    let lake = lake();
    let prove = |text: String| format!("prove {}", lake.input("result.csv", text));
    lake.ok(&prove(lake.check_result("", ID, MAY_20, [0, 0]))).complains("found no rows");
    lake.prove(("sales.orders", "primary_key_unique"), MAY_20, 0);
    let before_edit = lake.check_result("", STATE, MAY_20, [0, 10]);
    lake.ok("set sales.orders.state allowed_values=open");
    lake.ok(&prove(before_edit))
        .complains("edited or removed")
        .complains("`allowed_values` of sales.orders.state");
    assert_eq!(lake.states("--state unchecked").len(), 4);

    let good = lake.check_result("", ID, MAY_20, [0, 10]);
    for (text, cause) in [
        (lake.check_result("--catalog-branch staging", ID, MAY_20, [0, 10]), "the catalog branch staging"),
        (lake.check_result("", ID, "2026-06-02 06:00:00", [0, 10]), "in the future"),
        (good[..good.len() - 4].to_owned(), "cut off"),
        (good[..good.len() - 30].to_owned(), "cut off"),
        (good.lines().next().unwrap().to_owned(), "cut off"),
        ("subject,claim,violations\nsales.orders.id,required,0\n".to_owned(), "--format checks"),
        (r#"{"ResultSet": {"Rows": ["#.to_owned(), "cut off"),
        (r#"{"TableList": []}"#.to_owned(), "purport import"),
        ("An error occurred (AccessDenied)".to_owned(), "neither JSON nor"),
        (String::new(), "empty"),
    ] {
        lake.refuses(&format!("{} {}", prove(text), lake.input("good.csv", &good)), &["result.csv", cause]);
    }
}

#[test]
fn a_reference_goes_stale_when_its_target_changes() {
    let lake = lake();
    lake.prove(BUYER, MAY_20, 0);
    lake.prove(ID, MAY_20, 0);
    lake.import(&tables("int"), "--at 2026-05-22");
    lake.ok("proofs").prints("the type of sales.people.id changed (seen 2026-05-22");
    assert_eq!([BUYER, ID].map(|claim| state_of(&lake, claim)), ["stale", "proved"]);
    lake.ok("retract catalog --reason Mistake");
    assert_eq!(state_of(&lake, BUYER), "proved");
}

#[test]
fn due_checks_come_oldest_first_and_where_skips_tables_without_its_columns() {
    let lake = lake();
    lake.ok("set sales.people.id required=yes");
    lake.prove(ID, MAY_20, 0);
    lake.prove(STATE, MAY_20, 1);
    lake.prove(BUYER, "2026-04-02 06:00:00", 0);
    lake.prove(("sales.orders", "primary_key_unique"), "2026-04-01 06:00:00", 0);
    lake.ok("export --format checks --due -o due --where \"dt > '2026'\"")
        .prints("lacks a column that --where names")
        .prints("sales.people.id");
    let names =
        lake.root.join("due").read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let names = Vec::from_iter(itertools::sorted(names.filter(|name| name.ends_with(".sql"))));
    let tests = Vec::from_iter(names.iter().map(|name| name.split('-').nth(2).unwrap()));
    assert_eq!(tests, ["primary_key_not_null", "primary_key_unique", "references", "allowed_values"]);
    assert!(lake.read(&format!("due/{}", names[2])).contains("FROM \"sales\".\"people\" AS p"));
    lake.refuses("export --format checks -o x --where 'true; drop table t'", &["one SQL condition"]);
    lake.refuses("export --format sql -o x --due", &["--format checks"]);
}

#[test]
fn review_knows_what_evidence_refutes_and_a_waiver_covers_one_claim() {
    let lake = lake();
    lake.ok("set sales.orders.state required=yes");
    lake.prove(("sales.orders.state", "required"), MAY_20, 2);
    lake.run("review").exits(1).prints("claim-refuted");
    lake.ok("waive claim-refuted sales.orders.state --reason Known");
    lake.commit("Claim it anyway");
    lake.ok("audit");
    lake.prove(STATE, MAY_21, 1);
    lake.run("audit").exits(1);
    lake.ok("set sales.orders.state allowed_values=open");
    lake.ok("review").prints("resolves 0");
    lake.run("audit").exits(1);
    lake.ok("set sales.orders.state --unset allowed_values");
    lake.ok("review").prints("evidence had refuted it").prints("2026-05-21");
}

#[test]
fn the_catalog_proves_required_columns_for_as_long_as_it_declares_them() {
    let iceberg = |optional: &str| {
        let parameters = json!({"iceberg.field.id": "1", "iceberg.field.optional": optional});
        let table = with(table("lake.t", "id bigint"), "/StorageDescriptor/Columns/0/Parameters", parameters);
        [with(table, "/Parameters", json!({"table_type": "ICEBERG", "metadata_location": "s3://m"}))]
    };
    let lake = Lake::governing(&iceberg("false"));
    lake.ok("set lake.t.id required=yes");
    assert_eq!(rows(&lake.json("proofs")["proofs"], &["state", "evidence/kind"]), ["proved snapshot"]);
    lake.import(&iceberg("true"), "");
    assert_eq!(lake.states(""), ["lake.t.id required stale"]);
}

#[test]
fn clones_and_jobs_that_race_lose_nothing_and_a_retraction_travels() {
    let remote = lake().cloned("remote.git", "--bare");
    let [one, two] = ["one", "two"].map(|name| remote.cloned(name, ""));
    let files = [ID, BUYER]
        .map(|claim| one.input(&format!("{}.csv", claim.1), one.check_result("", claim, MAY_20, [0, 10])));
    let jobs = files.map(|file| one.purport(&format!("-q prove {file}")).spawn().unwrap());
    jobs.into_iter().for_each(|job| drop(Run::from(job.wait_with_output().unwrap()).exits(0)));
    two.prove(STATE, MAY_20, 4);
    one.ok("sync").prints("evidence/catalog");
    two.git("fetch -q");
    assert_eq!(two.states("--state proved,refuted").len(), 3);
    two.ok("sync").prints("merged");
    one.ok("sync");
    assert_eq!(one.json("proofs"), two.json("proofs"));

    let retract = format!("retract {} --reason 'Wrong workgroup'", commit_of(&one, STATE));
    one.ok(&retract).prints("Retracted evidence");
    one.refuses(&retract, &["retracted already"]);
    one.refuses("retract evidence/catalog --reason x", &["records no evidence"]);
    one.ok("sync");
    two.ok("sync");
    assert_eq!(state_of(&two, STATE), "unchecked");
    two.prove(STATE, MAY_21, 4);
    assert_eq!(state_of(&two, STATE), "refuted");
}

#[test]
fn a_branch_in_the_way_or_of_a_newer_format_is_named() {
    let lake = lake();
    let prove = format!("prove {}", lake.input("result.csv", lake.check_result("", ID, MAY_20, [0, 1])));
    lake.git("branch evidence");
    lake.ok("audit");
    lake.refuses(&prove, &["beside the branch evidence"]);
    lake.git("branch -D evidence");
    lake.ok(&prove);
    lake.git("switch -q evidence/catalog");
    lake.write("evidence.json", r#"{"format": 2}"#);
    lake.commit("From the future");
    lake.git("switch -q main");
    lake.refuses("audit", &["format 2", "upgrade purport"]);
}

/// `tests` are a name, a column, a `config`, and the failures.
fn dbt_run(lake: &Lake, args: Value, tests: &[(&str, &str, Value, u64)]) -> String {
    let metadata = |kind: &str| json!({"dbt_schema_version": format!("https://schemas.getdbt.com/dbt/{kind}/v1.json"), "invocation_id": "a", "generated_at": "2026-05-20T06:00:00.1Z"});
    let mut nodes =
        json!({"model.p.orders": {"resource_type": "model", "name": "orders", "schema": "sales"}});
    let mut results = Vec::new();
    for (number, (name, column, config, failures)) in tests.iter().enumerate() {
        let (id, kwargs) =
            (format!("test.p.{number}"), json!({"column_name": column, "values": ["paid", "open"]}));
        nodes[&id] = json!({"attached_node": "model.p.orders", "config": config, "test_metadata": {"name": name, "kwargs": kwargs}});
        results.push(json!({"unique_id": id, "status": if *failures > 0 { "fail" } else { "pass" }, "failures": failures}));
    }
    lake.input(
        "manifest.json",
        json!({"metadata": metadata("manifest"), "nodes": nodes, "sources": {}}).to_string(),
    );
    format!(
        "prove {}",
        lake.input(
            "run_results.json",
            json!({"metadata": metadata("run-results"), "args": args, "results": results}).to_string()
        )
    )
}

#[test]
fn only_dbt_tests_that_check_just_the_claim_count() {
    let lake = lake();
    let strict = |name, column, failures| (name, column, json!({}), failures);
    lake.ok(&dbt_run(&lake, json!({"empty": true}), &[strict("not_null", "id", 0)]))
        .complains("--empty")
        .prints("Nothing to record");
    let weakened = [
        ("not_null", "id", json!({"error_if": ">5"}), 0),
        ("accepted_values", "state", json!({"where": "id > 9"}), 0),
    ];
    lake.ok(&dbt_run(&lake, json!({}), &weakened))
        .complains("error_if")
        .complains("where")
        .prints("1 claim: 1 unchecked");
    lake.ok(&dbt_run(&lake, json!({}), &[strict("unique", "id", 0)]));
    assert_eq!(lake.states("--state unchecked").len(), 4);

    let command = dbt_run(
        &lake,
        json!({"empty": false}),
        &[strict("not_null", "id", 0), strict("accepted_values", "state", 2), strict("not_null", "buyer", 7)],
    );
    lake.ok(&command).complains("`required` of sales.orders.buyer");
    assert_eq!(
        lake.states("--state proved,refuted"),
        [
            "sales.orders primary_key proved",
            "sales.orders.id required proved",
            "sales.orders.state allowed_values refuted"
        ]
    );
    lake.ok("set sales.orders.buyer required=yes");
    lake.run("review").exits(1).prints("a dbt test found 7 violations");

    let inputs = lake.sibling("inputs");
    inputs.edit("manifest.json", r#""nodes":"#, r#""macros":{"macro.p.default__test_not_null":{}},"nodes":"#);
    lake.ok(&command).complains("redefines what it checks");
    inputs.edit("manifest.json", r#""invocation_id":"a""#, r#""invocation_id":"b""#);
    lake.refuses(&command, &["another run of dbt"]);
    lake.refuses(&command.replace("run_results", "manifest"), &["not what they found"]);
}

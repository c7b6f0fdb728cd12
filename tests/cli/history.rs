//! Points in time, `history`, `log`, `blame`, backfill and `retract`.

use serde_json::{Value, json};

use crate::common::{Lake, drift_in, rows, table, with};
use crate::import::iceberg;

const ORDERS: &str = "model/sales/orders.yaml";

fn orders(columns: &str) -> [Value; 1] {
    [table("sales.orders", columns)]
}

fn day(day: u32) -> String {
    format!("--at 2026-03-{day:02}T06:00:00Z")
}

fn noon(day: u32) -> String {
    format!("2026-03-{day:02}T12:00:00Z")
}

/// `a` drifts and goes back, `b` drifts and is accepted, `c` is waived, and `d` stays.
fn story() -> Lake {
    let lake = Lake::governing(&orders("a int; b int; c int; d int"));
    lake.import(&orders("a int; b int; c int; d int"), &day(2));
    lake.import(&[table("raw.other", "x int")], &day(3));
    lake.import(&orders("a date; b date; c date; d int"), &day(4));
    lake.import(&orders("a int; b date; c date; d date"), &day(5));
    lake.ok("adopt --update sales.orders.b");
    lake.append(ORDERS, "owner: shop\n");
    lake.commit_at("Accept", &noon(6));
    lake.write("notes.txt", "no part of the model");
    lake.commit_at("Take notes", &noon(7));
    lake.ok("waive field-type-drift sales.orders.c --reason Soon");
    lake.commit_at("Waive", &noon(8));
    lake
}

fn episodes(lake: &Lake, arguments: &str) -> Vec<String> {
    let members = ["subject", "last_clean", "first_seen", "resolved", "resolved_by"];
    let shorten =
        |row: &String| row.replace("sales.orders.", "").replace("2026-03-", "").replace(":00:00Z", "");
    rows(&lake.json(&format!("history {arguments}"))["episodes"], &members).iter().map(shorten).collect()
}

fn errors(lake: &Lake, arguments: &str) -> String {
    rows(&lake.json(&format!("history {arguments}"))["points"], &["summary/error"]).join(" ")
}

#[test]
fn history_has_a_point_per_event_and_says_how_each_episode_ended() {
    let lake = story();
    assert_eq!(errors(&lake, ""), "0 0 0 0 3 3 2 1");
    assert_eq!(
        episodes(&lake, ""),
        [
            "a 02T06 04T06 05T06 catalog",
            "b 02T06 04T06 06T12 model",
            "c 02T06 04T06 null null",
            "d 04T06 05T06 null null"
        ]
    );
    insta::with_settings!({filters => [(r"\b[0-9a-f]{8}\b", "COMMIT..")]}, { insta::assert_snapshot!(lake.run("history")) });
}

#[test]
fn history_can_be_filtered_thinned_fixed_to_one_model_and_written_as_csv() {
    let lake = story();
    assert_eq!(errors(&lake, "--model HEAD"), "1 1 1 1 1");
    assert_eq!(errors(&lake, "sales.orders.a"), "0 0 0 0 1 0 0 0");
    assert_eq!(errors(&lake, "--rule field-added"), "0 0 0 0 0 0 0 0");
    assert_eq!(errors(&lake, "--owner shop"), "0 0 0 0 0 0 2 1");
    assert_eq!(errors(&lake, "--every week"), "0 1");
    assert_eq!(errors(&lake, "--since 2026-03-05 --until 2026-03-06"), "3 2");
    assert_eq!(episodes(&lake, "--since 2026-03-07").len(), 2);
    lake.ok("history --format csv")
        .prints("at,source,catalog_commit,model_commit,error,")
        .prints("\n2026-03-04 06:00:00,catalog,");
    lake.ok("history --format csv --episodes")
        .prints("field-type-drift,sales.orders.a,error,,2026-03-02 06:00:00,");
    lake.refuses("history sales.ordrs", &["matches nothing"]);
    lake.refuses("history --owner shpo", &["did you mean `shop`?"]);
}

#[test]
fn an_audit_answers_for_any_time_and_can_keep_only_what_is_new() {
    let lake = story();
    assert_eq!(drift_in(&lake.json("audit --as-of 2026-03-04")).len(), 3);
    assert_eq!(
        lake.json("audit --as-of 2026-03-04T05:59:59Z")["catalog"]["commit"],
        lake.git("rev-parse catalog~2")
    );
    assert_eq!(
        lake.json("audit --as-of 2026-03-04T05:59:59Z")["catalog"]["databases"]["sales"]["commit"],
        lake.git("rev-parse catalog~3")
    );
    for point in ["2026-03-04", "catalog~1"] {
        let new = lake.json(&format!("audit --new-since {point}"));
        assert_eq!(
            rows(&new["findings"], &["subject", "waived"]),
            ["sales.orders.d false", "sales.orders.c true"]
        );
    }
    lake.ok("audit --new-since HEAD");
    lake.refuses("audit --as-of 2026-02-28", &["before the first snapshot", "2026-03-01T06:00:00Z"]);
    lake.run("audit").prints("since     2026-03-05 06:00 (clean on 2026-03-04 06:00)");
    assert_eq!(
        rows(&lake.json("diff --snapshots 2026-03-04")["changes"], &["subject", "before", "after"]),
        ["sales.orders.a date int", "sales.orders.d int date"]
    );
}

#[test]
fn a_model_that_does_not_parse_is_a_gap_and_an_unreadable_schema_ends_no_episode() {
    let lake = Lake::governing(&orders("a int"));
    lake.append(ORDERS, "oops: [\n");
    lake.commit_at("Break", &noon(2));
    lake.import(&orders("a date"), &day(3));
    lake.edit(ORDERS, "oops: [", "owner: shop");
    lake.commit_at("Mend", &noon(4));
    lake.import(&[json!({"Name": "orders", "DatabaseName": "sales"})], &day(5));
    lake.import(&orders("a date"), &day(6));
    let points = lake.json("history")["points"].clone();
    assert_eq!(
        Vec::from_iter(points.as_array().unwrap().iter().map(|point| point["summary"].is_null())),
        [false, false, true, true, false, false, false]
    );
    lake.ok("history").prints("gap: model/sales/orders.yaml");
    assert_eq!(episodes(&lake, ""), ["a 01T06 03T06 null null"]);
    lake.run("audit").prints("since     2026-03-03 06:00 (clean on 2026-03-01 06:00)");
    lake.ok("log sales.orders").prints("owner set: shop");
}

#[test]
fn a_retracted_snapshot_is_in_no_answer_and_stays_in_git() {
    let lake = story();
    let (mistake, tip) = (lake.git("rev-parse catalog~1"), lake.git("rev-parse catalog"));
    lake.ok(&format!("retract {mistake} --reason 'From staging'"));
    assert_eq!(errors(&lake, ""), "0 0 0 0 3 2 1");
    assert_eq!(episodes(&lake, "")[0], "b 02T06 05T06 06T12 model");
    assert_eq!(
        (lake.git("rev-parse catalog~1"), drift_in(&lake.json("audit --as-of 2026-03-04"))),
        (tip.clone(), vec![])
    );
    lake.refuses(&format!("audit --catalog {mistake}"), &["From staging"]);
    lake.refuses(&format!("retract {mistake} --reason Again"), &["already"]);
    lake.refuses("retract catalog --reason No", &["not a snapshot"]);
    lake.ok(&format!("retract {tip} --reason Also"));
    assert_eq!(
        lake.git("rev-parse catalog:databases"),
        lake.git(&format!("rev-parse {mistake}~1:databases"))
    );
}

#[test]
fn table_versions_become_partial_snapshots_at_their_own_times() {
    let lake = Lake::governing(&[table("sales.orders", "a int"), table("sales.other", "a int")]);
    let version = |id: &str, hive_type: &str, time: Value| json!({"VersionId": id, "Table": with(table("sales.orders", &format!("a {hive_type}")), "/UpdateTime", time)});
    let versions = [
        version("10", "bigint", json!("2026-01-02 02:00:00+02:00")),
        version("9", "date", json!("2026-01-02T00:00:00Z")),
        version("1", "string", json!(1_767_225_600.5)),
    ];
    let file = lake.input("versions.json", json!({"TableVersions": versions}).to_string());
    lake.refuses(&format!("import {file} --at 2026-01-01"), &["its own times"]);
    lake.ok(&format!("import {file}"));
    assert_eq!(lake.drift(), [""; 0]);
    let changes = lake.json("log sales.orders.a --until 2026-03-01T06:00:00Z");
    assert_eq!(
        rows(&changes["changes"], &["at", "after"]),
        [
            "2026-03-01T06:00:00Z int",
            "2026-01-02T00:00:00Z bigint",
            "2026-01-02T00:00:00Z date",
            "2026-01-01T00:00:00Z null"
        ]
    );
}

#[test]
fn log_follows_proven_and_declared_renames() {
    let lake = Lake::governing(&[iceberg(&[("ts", "int", 1, true), ("other", "int", 2, true)])]);
    lake.import(&[iceberg(&[("ts", "bigint", 1, true), ("other", "date", 2, true)])], &day(2));
    lake.import(&[iceberg(&[("at", "bigint", 1, true), ("other", "date", 2, true)])], &day(3));
    lake.ok("rename sales.events shop.visits");
    lake.commit_at("Rename", &noon(4));
    let members = ["source", "subject", "change"];
    assert_eq!(
        rows(&lake.json("log sales.events.at --since 2026-03-02")["changes"], &members),
        ["model sales.events renamed", "catalog sales.events.ts renamed", "catalog sales.events.ts changed"]
    );
    assert_eq!(
        rows(&lake.json("log shop.visits.other")["changes"], &members),
        [
            "model sales.events renamed",
            "catalog sales.events.other changed",
            "model sales.events added",
            "catalog sales.events added"
        ]
    );
    lake.refuses("log sales.events.nothing", &["matches nothing"]);
}

#[test]
fn blame_sees_through_reformats_moves_renames_and_merges() {
    let lake = Lake::governing(&orders("a int; b int"));
    let commit = |author: &str, day: u32| {
        drop((lake.git("add -A"), lake.git_as(author, &noon(day), "commit -qm Edit")))
    };
    lake.append(ORDERS, "    definition: The second column.\n");
    commit("writer", 2);
    lake.git("switch -qc side");
    lake.edit(ORDERS, "elements:", "owner: shop\nelements:");
    commit("proposer", 3);
    lake.git("switch -q main");
    lake.edit(ORDERS, "The second column.", ">\n      The second\n      column.\n    required: true");
    commit("formatter", 4);
    lake.git_as("merger", &noon(5), "merge -q --no-ff side -m Merge");
    lake.ok("rename sales.orders.b c");
    lake.git(&format!("mv {ORDERS} model/moved.yml"));
    commit("mover", 6);
    lake.import(&orders("a date; b int"), &day(7));
    let claims = lake.json("blame sales.orders");
    let claims = rows(&claims["claims"], &["subject", "attribute", "author", "catalog_since"]);
    for expected in [
        "sales.orders owner proposer null",
        "sales.orders.c definition writer null",
        "sales.orders.c required formatter null",
        "sales.orders.a hive_type Test 2026-03-07T06:00:00Z",
    ] {
        assert!(claims.contains(&expected.to_owned()), "{expected} is not in {claims:#?}");
    }
    assert_eq!(rows(&lake.json("blame '*' --older-than 90d")["claims"], &["attribute"]), ["definition"]);
}

#[test]
fn a_shallow_clone_says_that_it_is_cut_and_dates_no_drift_at_the_cut() {
    let clone = story().cloned("shallow", "--depth 1 --no-single-branch");
    clone.ok("history").complains("git fetch --unshallow").prints("before the cut");
    assert_eq!(episodes(&clone, ""), ["d null null null null"]);
    clone.run("audit").exits(1).prints("history is cut");
    clone.refuses("audit --catalog 2026-03-02", &["--unshallow"]);
    clone.refuses("retract catalog --reason No", &["--unshallow"]);
    assert_eq!(clone.json("log")["changes"], json!([]));
    assert_eq!(clone.json("blame sales.orders.a")["claims"][0]["commit"], Value::Null);
    clone.import(&orders("a string"), "--at 2026-03-02");
    assert_eq!(clone.json("audit")["summary"]["error"], 1);
}

#[test]
fn since_takes_an_age() {
    let lake = Lake::governing(&[table("db.t", "a int")]);
    lake.import(&[table("db.t", "a string")], "--at 2026-04-01");
    let changes = |age: &str| lake.json(&format!("log --now 2026-04-11 --since {age}"))["changes"].take();
    assert_eq!([changes("11d"), changes("9d")].map(|it| it.as_array().unwrap().len()), [1, 0]);
}

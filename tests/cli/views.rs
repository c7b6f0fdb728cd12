//! What views read, and what a change to a table does to them.

use serde_json::{Value, json};

use crate::common::{Lake, rows, table, view, with};

const ORDERS: &str = "id bigint; customer_id bigint; status string; lines array<struct<sku:string,qty:int>>";
const JOIN: &str = "SELECT o.id, c.email FROM sales.orders o JOIN sales.customers c ON o.customer_id = c.id WHERE o.status = 'open'";

fn catalog(orders: &str) -> Vec<Value> {
    vec![
        table("sales.orders", orders),
        table("sales.customers", "id bigint; email string"),
        view("bi.open", JOIN, "id bigint; email varchar"),
        view("bi.top", "SELECT email, count(*) AS n FROM open GROUP BY 1", "email varchar; n bigint"),
        view("ops.skus", "SELECT l.sku FROM sales.orders CROSS JOIN UNNEST(lines) AS u(l)", "sku varchar"),
    ]
}

fn shop() -> Lake {
    let lake = Lake::governing(&catalog(ORDERS));
    for (file, owner) in [("sales/orders", "shop"), ("bi/open", "analysts"), ("bi/top", "board")] {
        lake.append(&format!("model/{file}.yaml"), &format!("owner: {owner}\n"));
    }
    lake.commit_at("Own", "2026-03-01T08:00:00Z");
    lake
}

fn finding(lake: &Lake, arguments: &str, rule: &str) -> Value {
    let audit = lake.json(&format!("audit {arguments}"));
    let found = Vec::from_iter(audit["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == rule));
    assert_eq!(found.len(), 1, "{audit:#}");
    found[0].clone()
}

fn of_views(lake: &Lake, arguments: &str) -> Vec<String> {
    lake.findings(arguments)
        .into_iter()
        .filter(|it| it.starts_with("view-") || it.starts_with("lineage-"))
        .collect()
}

#[test]
fn lineage_and_impact_follow_views_on_views() {
    let lake = shop();
    insta::assert_snapshot!(format!("{}\n{}", lake.ok("lineage"), lake.ok("impact sales.customers.email")));
    let open = &lake.json("lineage bi.open")["views"][0];
    assert_eq!((&open["resolved"], &open["why"]), (&json!(true), &Value::Null));
    assert_eq!(open["reads"].as_array().unwrap().len(), 5);
    assert_eq!(
        rows(&lake.json("lineage bi.top")["views"][0]["columns"], &["derivation", "sources"]),
        [r#"copy ["bi.open.email"]"#, "count []"]
    );
    assert_eq!(rows(&lake.json("lineage sales.orders.lines")["views"], &["subject"]), ["ops.skus"]);
    assert_eq!(
        rows(&lake.json("impact sales.orders.status")["affected"], &["subject", "via", "depth", "owner"]),
        ["bi.open sales.orders.status 1 analysts", "bi.top bi.open 2 board"]
    );
    assert_eq!(lake.json("impact sales.orders.lines[].qty")["affected"], json!([]));
    lake.ok("lineage ops --format mermaid").prints("[\"lines#91;#93;.sku\"]").prints("-->|copy|");
    lake.ok("show sales.customers.email").prints("sales.customers.email  → copy →  bi.open.email");
    lake.refuses("impact sales.orders.statsu", &["did you mean `sales.orders.status`?"]);
}

#[test]
fn a_dropped_column_names_the_views_and_the_change() {
    let lake = shop();
    lake.import(&catalog(ORDERS), "--at 2026-03-02T06:00:00Z");
    lake.import(&catalog(&ORDERS.replace(" status string;", "")), "--at 2026-03-03T06:00:00Z");
    for selector in ["", "sales.orders", "sales.orders.status"] {
        let removed = finding(&lake, selector, "field-removed");
        assert_eq!(
            rows(&removed["breaks"], &["kind", "subject", "owner"]),
            ["view bi.open analysts", "view bi.top board"]
        );
        let broken = finding(&lake, selector, "view-broken");
        assert_eq!(rows(&broken["breaks"], &["subject"]), ["bi.top"]);
        assert_eq!(rows(&broken["causes"], &["subject", "change"]), ["sales.orders.status removed"]);
        assert_eq!(
            rows(&json!([broken]), &["subject", "severity", "since/first_seen", "since/last_clean"]),
            ["bi.open error 2026-03-03T06:00:00Z 2026-03-02T06:00:00Z"]
        );
        let episodes = lake.json(&format!("history {selector} --rule view-broken"));
        assert_eq!(
            rows(&episodes["episodes"], &["subject", "first_seen", "last_clean"]),
            ["bi.open 2026-03-03T06:00:00Z 2026-03-02T06:00:00Z"]
        );
    }
    assert_eq!([of_views(&lake, "sales.customers"), of_views(&lake, "--as-of 2026-03-02")].concat(), [""; 0]);
    // Accepting the drift mends no view.
    lake.ok("adopt --update");
    lake.run("audit sales.orders")
        .exits(1)
        .prints("it reads sales.orders.status, which the catalog does not have");
    lake.ok("impact sales.orders.status").prints("view bi.open");
    lake.ok("export --format markdown -o out");
    assert!(
        lake.read("out/bi/open.md").contains("**Broken**")
            && !lake.read("out/bi/top.md").contains("**Broken**")
    );
}

#[test]
fn a_missing_table_breaks_a_view_only_if_it_is_known_to_have_existed() {
    let (lake, other) = (Lake::new(), table("a.other", "id int"));
    let reader = view("a.v", "SELECT id FROM t", "id integer");
    lake.import(&[other.clone(), reader.clone()], "--at 2026-03-01");
    assert_eq!(of_views(&lake, ""), ["lineage-unknown a.v info"]);
    lake.import(&[other.clone(), reader.clone(), table("a.t", "id int")], "--at 2026-03-02");
    assert_eq!(of_views(&lake, ""), [""; 0]);
    lake.import(&[other, reader], "--at 2026-03-03");
    assert_eq!(of_views(&lake, ""), ["view-broken a.v warning"]);
    assert_eq!(of_views(&lake, "--as-of 2026-03-01"), ["lineage-unknown a.v info"]);
    lake.commit("Start");
    assert_eq!(rows(&lake.json("propose --branch p")["left_out"], &["subject"]), ["a.v"]);
}

#[test]
fn a_new_or_wider_column_breaks_only_the_engines_that_check() {
    let hive = json!({
        "Name": "hive", "DatabaseName": "a", "TableType": "VIRTUAL_VIEW", "ViewOriginalText": "select * from t",
        "ViewExpandedText": "select `t`.`id` from `a`.`t`", "StorageDescriptor": {"Columns": [{"Name": "id", "Type": "int"}]},
    });
    let tables =
        |columns| [table("a.t", columns), view("a.star", "SELECT * FROM t", "id integer"), hive.clone()];
    let lake = Lake::governing(&tables("id int"));
    for (columns, rule) in [("id int; note string", "field-added"), ("id bigint", "field-type-drift")] {
        lake.import(&tables(columns), "");
        assert_eq!(rows(&finding(&lake, "", rule)["breaks"], &["subject"]), ["a.star"]);
        assert_eq!(of_views(&lake, ""), ["view-broken a.star error"]);
    }
}

#[test]
fn a_spark_view_breaks_only_when_its_star_loses_a_column() {
    let spark = |name: &str, sql: &str| {
        with(with(table(name, "id int; note string"), "/TableType", "VIRTUAL_VIEW"), "/ViewOriginalText", sql)
    };
    let tables = |columns| {
        let windowed = "select id div 2, window.start from t group by id, window(ts, \"1 hour\")";
        [
            table("a.t", columns),
            table("a.u", "ts timestamp"),
            spark("a.star", "select * from t"),
            spark("a.windowed", &windowed.replace("from t", "from t, u")),
        ]
    };
    let lake = Lake::governing(&tables("id int; note string"));
    assert!(!lake.ok("lineage").stdout.contains("does not parse"));
    lake.import(&tables("id int"), "");
    assert_eq!(of_views(&lake, ""), ["view-broken a.star error", "lineage-unknown a.windowed info"]);
    assert_eq!(rows(&finding(&lake, "", "field-removed")["breaks"], &["subject"]), ["a.star"]);
}

#[test]
fn stale_dialects_and_materialized_views_are_judged_by_what_still_answers() {
    let dialects = |name: &str, stale: [bool; 2]| {
        let list = ["SPARK", "ATHENA"].iter().zip(stale).map(|(dialect, stale)| json!({"Dialect": dialect, "IsStale": stale, "ViewOriginalText": "SELECT id FROM a.t"}));
        let plain = with(table(name, "id int"), "/TableType", "VIRTUAL_VIEW");
        with(plain, "/ViewDefinition", json!({"Representations": Vec::from_iter(list)}))
    };
    let stored = view("a.stored", "SELECT gone FROM t", "gone integer");
    let text =
        stored["ViewOriginalText"].as_str().unwrap().replace("Presto View", "Presto Materialized View");
    let views =
        [dialects("a.fresh", [false; 2]), dialects("a.half", [false, true]), dialects("a.stale", [true; 2])];
    let lake = Lake::governing(
        &[&views[..], &[table("a.t", "id int"), with(stored, "/ViewOriginalText", text)]].concat(),
    );
    assert_eq!(
        of_views(&lake, ""),
        ["view-broken a.stale error", "view-broken a.half warning", "view-broken a.stored warning"]
    );
}

#[test]
fn what_cannot_be_resolved_says_why_and_fails_nothing() {
    let lake = Lake::governing(&[
        table("a.t", "id int"),
        view("a.odd", "SELECT id FROM t WHERE ???", "id integer"),
        view("a.far", "SELECT id FROM lambda.db.x", "id integer"),
        view("a.ping", "SELECT id FROM pong", "id integer"),
        view("a.pong", "SELECT ping.id FROM ping, t", "id integer"),
    ]);
    lake.ok("audit");
    assert_eq!(
        of_views(&lake, ""),
        ["far", "odd", "ping", "pong"].map(|name| format!("lineage-unknown a.{name} info"))
    );
    assert_eq!(rows(&lake.json("impact a.t.id")["unknown"], &["subject"]), ["a.odd"]);
    assert_eq!(rows(&lake.json("impact a.t")["affected"], &["subject"]), ["a.odd", "a.pong", "a.ping"]);
    lake.ok("lineage a.ping").prints("cycle");
}

#[test]
fn review_lists_the_views_that_a_rename_would_break_and_asks_their_owners() {
    let lake = shop();
    lake.ok("rename sales.orders.status state");
    let review = lake.json("review");
    assert_eq!(
        rows(&review["affected_views"], &["subject", "change"]),
        ["bi.open sales.orders.status", "bi.top sales.orders.status"]
    );
    assert_eq!(review["owners"], json!(["analysts", "board", "shop"]));
    lake.run("review").prints("bi.top (through bi.open), owned by board");
}

#[test]
fn the_impact_of_a_member_follows_only_that_member_through_copies_of_its_struct() {
    let lake = Lake::governing(&[
        table("d.t", "home struct<town:string,zip:string>"),
        view("d.copy", "SELECT home AS place FROM d.t", "place row(town varchar, zip varchar)"),
        view(
            "d.parts",
            "SELECT place.town AS town, place.zip AS zip FROM d.copy",
            "town varchar; zip varchar",
        ),
    ]);
    lake.ok("impact d.t.home.zip").prints("copy of d.copy.place.zip");
    assert!(!lake.ok("impact d.t.home.zip").stdout.contains("town"));
    lake.ok("impact d.t.home").prints("copy of d.copy.place.town");
}

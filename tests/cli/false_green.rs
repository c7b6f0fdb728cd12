//! Under default settings, an audit passes only if it has seen the right catalog lately, and has checked it.

use serde_json::{Value, json};

use crate::common::{Lake, csv, export, rows, table, view, with};

#[test]
fn a_snapshot_is_stale_after_two_weeks() {
    let lake = Lake::governing(&[table("shop.t", "a int")]);
    lake.edit("purport.yaml", "max_snapshot_age: 1y", "");
    lake.ok("--now 2026-03-15T06:00:00Z audit");
    lake.run("--now 2026-03-15T06:00:01Z audit").exits(1).prints("snapshot-stale");
}

/// `shop.NAME`, created on the first day of March and updated on the second.
fn written(name: &str, hive_type: &str, [created, updated]: [u32; 2], version: u32) -> Value {
    let time = |day: u32| format!("2026-03-{day:02}T00:00:00+00:00");
    let table = with(table(&format!("shop.{name}"), &format!("a {hive_type}")), "/CreateTime", time(created));
    with(with(table, "/UpdateTime", time(updated)), "/VersionId", version.to_string())
}

#[test]
fn an_old_export_is_refused_unless_it_is_given_its_time() {
    let others = |day: u32| (0..9).map(move |number| written(&format!("o{number}"), "int", [1, day], day));
    let old = written("t", "int", [1, 1], 1);
    let lake = Lake::governing(&Vec::from_iter(others(1).chain([old.clone()])));
    for day in 2..5 {
        let tables = Vec::from_iter(others(day).chain([written("t", "string", [1, 2], 2)]));
        lake.import(&tables, &format!("--at 2026-03-0{day}T06:00:00Z"));
    }
    let whole = lake.input("old.json", export(&Vec::from_iter(others(1).chain([old.clone()]))));
    let single = lake.input("one.json", json!({"Table": old}).to_string());
    for file in [&whole, &single] {
        lake.refuses(&format!("import {file}"), &["is older than the snapshot", "--at"]);
        lake.ok(&format!("import {file} --at 2026-03-01T08:00:00Z"));
    }
    assert_eq!(lake.drift(), ["field-type-drift shop.t.a error"]);

    lake.ok(&format!("import {whole} --allow-older"));
    lake.ok(&format!("import {whole}"));
    assert_eq!(lake.drift(), [""; 0]);
}

#[test]
fn a_table_that_was_changed_back_created_again_or_dropped_is_no_old_export() {
    let first = || written("first", "int", [1, 1], 1);
    let lake = Lake::new();
    for tables in [
        vec![first(), written("t", "int", [1, 1], 1)],
        vec![first(), written("t", "string", [1, 2], 2)],
        vec![first(), written("t", "int", [1, 3], 3)],
        vec![first(), written("t", "date", [4, 4], 0)],
        vec![first()],
        vec![table("shop.first", "a date")],
    ] {
        lake.import(&tables, "");
    }
    assert_eq!(lake.git("rev-list --count catalog"), "6");
}

fn with_staging(map: &str) -> Lake {
    let lake =
        Lake::governing(&[table("shop.t", "a int"), view("shop.v", "SELECT a FROM shop.t", "a integer")]);
    lake.append("purport.yaml", &format!("environments:\n  staging: {{{map}}}\n"));
    lake
}

#[test]
fn one_environments_export_is_not_taken_for_the_others() {
    for map in ["databases: {stg_shop: shop}", "databases: {'stg_*': '*'}", ""] {
        let lake = with_staging(map);
        let production = lake.input("production.json", export(&[table("shop.t", "a int")]));
        for command in [
            "--env staging import",
            "--env staging audit --export",
            "--catalog-branch catalog-staging import",
        ] {
            lake.refuses(&format!("{command} {production}"), &["shop is production's"]);
        }
        let other_account = with(table("shop.t", "a int"), "/CatalogId", "444455556666");
        lake.import(&[other_account], "--env staging");
    }
    let lake = with_staging("databases: {stg_shop: shop}");
    let staging = lake.input("staging.json", export(&[table("stg_shop.t", "a int")]));
    lake.refuses(
        &format!("import {staging} --complete"),
        &["would empty production's shop", "--env staging"],
    );
    lake.import(&[table("shop.t", "a int"), table("stg_shop.t", "a int")], "--complete");
}

#[test]
fn staging_that_uses_productions_location_or_database_is_mixed() {
    let staged = |location: &str, database: &str| {
        let table = with(table("stg_shop.t", "a int"), "/StorageDescriptor/Location", location);
        [table, view("stg_shop.v", &format!("SELECT a FROM {database}.t"), "a integer")]
    };
    let lake = with_staging("databases: {'stg_*': '*'}, locations: {'s3://lake/stg/': 's3://lake/'}");
    let mixed = || lake.findings("--env staging --rule environment-mixed");
    lake.import(&staged("s3://lake/stg/t", "stg_shop"), "--env staging");
    assert_eq!(mixed(), [""; 0]);
    lake.import(&staged("s3://lake/t", "shop"), "--env staging");
    assert_eq!(mixed(), ["environment-mixed shop.t warning", "environment-mixed shop.v warning"]);
    lake.edit("purport.yaml", "'s3://lake/stg/': 's3://lake/'", "'s3://lake/': 's3://lake/'");
    assert_eq!(mixed(), ["environment-mixed shop.v warning"]);
}

#[test]
fn a_links_target_is_governed() {
    let link = |account: &str| {
        let target = json!({"CatalogId": account, "DatabaseName": "sales", "Name": "orders"});
        [json!({"Name": "l", "DatabaseName": "shop", "TargetTable": target})]
    };
    let lake = Lake::governing(&link("111111111111"));
    assert!(lake.read("model/shop/l.yaml").contains("111111111111:sales.orders"));
    let imported = lake.import(&link("222222222222"), "").prints("target changed");
    assert!(!imported.stdout.contains("not checked"), "{imported}");
    assert_eq!(lake.drift(), ["target-drift shop.l error"]);
    lake.ok("adopt --update");
    assert_eq!(lake.drift(), [""; 0]);
}

#[test]
fn a_timestamps_precision_counts_where_both_sides_state_one() {
    let lake =
        Lake::governing(&[table("shop.t", "a timestamp(6); b timestamp(3); c timestamp; d timestamp(6)")]);
    lake.import(&[table("shop.t", "a timestamp(3); b timestamp(6); c timestamp(3); d timestamp")], "");
    assert_eq!(lake.drift(), ["field-type-drift shop.t.a error", "field-type-drift shop.t.b warning"]);
}

#[test]
fn the_serdes_settings_count_among_the_tables_parameters() {
    let with_null = |value: &str| [with(csv("shop.t", ","), "/Parameters/serialization.null.format", value)];
    for (before, after) in [(with_null("NA"), with_null("")), ([csv("shop.t", ",")], with_null("NA"))] {
        for (before, after) in [(&before, &after), (&after, &before)] {
            let lake = Lake::governing(before);
            lake.import(after, "");
            assert_eq!(lake.drift(), ["read-settings-drift shop.t error"]);
        }
    }
}

#[test]
fn format_1_fails_until_it_is_pinned_and_its_past_does_not() {
    let lake = Lake::governing(&[csv("shop.t", ","), csv("shop.u", ",")]);
    lake.edit("purport.yaml", "format: 2", "format: 1");
    lake.commit_at("Format 1", "2026-03-01T08:00:00Z");
    lake.commit("Later");
    for present in ["", "shop.t", "--model main"] {
        assert_eq!(
            lake.findings(&format!("{present} --rule settings-unpinned")),
            ["settings-unpinned format error"]
        );
    }
    lake.ok("audit --as-of 2026-03-02");
    lake.ok("audit --model main~1");
    assert!(rows(&lake.json("history")["points"], &["summary/error"]).iter().all(|errors| errors == "0"));
    lake.ok("adopt --pin");
    lake.ok("audit");
}

#[test]
fn an_excluded_tables_personal_fields_are_still_listed() {
    let lake = Lake::governing(&[table("shop.t", "a string"), table("shop.u", "a string")]);
    lake.ok("set 'shop.*.a' sensitivity=personal");
    lake.append("purport.yaml", "exclude: [shop.t]\n");
    let listed = lake.json("fields --sensitivity personal");
    assert_eq!(rows(&listed["fields"], &["subject", "excluded"]), ["shop.t.a true", "shop.u.a false"]);
}

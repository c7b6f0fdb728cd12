//! "Not looked at" never reads as "gone".

use serde_json::{Value, json};

use crate::common::{Lake, Run, export, table, with};

fn tables(database: &str, count: usize) -> Vec<Value> {
    (0..count).map(|index| table(&format!("{database}.t{index:02}"), "id bigint")).collect()
}

fn errors(lake: &Lake) -> Vec<String> {
    lake.findings("").into_iter().filter(|finding| finding.ends_with(" error")).collect()
}

#[test]
fn partial_exports_update_tables_and_remove_none() {
    let lake = Lake::governing(&[tables("sales", 3), tables("raw", 2)].concat());
    let retyped = table("sales.t00", "id string");
    for (text, flags) in [
        (json!({"Table": retyped}).to_string(), ""),
        (retyped.to_string(), ""),
        (export(std::slice::from_ref(&retyped)), "--partial"),
        (json!({"TableList": [retyped], "NextToken": "t"}).to_string(), "--partial"),
        (export(&[retyped.clone(), table("raw.t00", "id bigint")]), ""),
        (export(std::slice::from_ref(&retyped)).repeat(2), ""),
    ] {
        lake.ok(&format!("import {} {flags}", lake.input("part.json", &text))).prints("partial");
        assert_eq!(errors(&lake), ["field-type-drift sales.t00.id error"], "{text}");
    }
}

#[test]
fn a_database_never_seen_whole_cannot_prove_an_absence() {
    let lake = Lake::new();
    lake.import(&tables("sales", 1), "--partial");
    lake.write("model/other.yaml", "type: sales.other\n");
    assert_eq!(errors(&lake), ["database-unobserved sales error"]);
    lake.ok("adopt --update --prune");
    lake.import(&tables("sales", 1), "");
    assert_eq!(errors(&lake), ["dataset-removed sales.other error"]);
}

#[test]
fn a_mass_loss_is_held_until_a_later_import_settles_it() {
    let lake = Lake::governing(&[tables("sales", 10), tables("raw", 1)].concat());
    let shrunk = [table("sales.t00", "id string"), table("raw.t00", "id date")];
    lake.import(&shrunk, "--allow-removals=raw")
        .complains("sales: 9 of 10 tables")
        .complains("--allow-removals");
    assert_eq!(
        errors(&lake),
        [
            "field-type-drift raw.t00.id error",
            "field-type-drift sales.t00.id error",
            "database-shrank sales error"
        ]
    );
    assert_eq!(lake.json("audit")["summary"]["unverified"], 9);
    lake.import(&[tables("sales", 10), tables("raw", 1)].concat(), "");
    assert_eq!(errors(&lake), [""; 0]);
    let names_only: Vec<_> = tables("sales", 10)
        .iter()
        .map(|table| json!({"Name": table["Name"], "DatabaseName": "sales"}))
        .collect();
    lake.import(&names_only, "").complains("columns");
    assert_eq!(errors(&lake), ["database-shrank sales error"]);
    lake.import(&tables("sales", 1), "--allow-removals");
    assert_eq!(lake.drift().len(), 9);
}

#[test]
fn the_guard_needs_more_than_half_and_more_than_five_and_ignores_excluded_tables() {
    for (had, left, policy, removed) in [
        (12, 6, "", 6),
        (6, 1, "", 5),
        (11, 5, "", 0),
        (12, 2, "exclude: [sales.t1*, '*.t09', '*.t08', '*.t07']\n", 5),
    ] {
        let lake = Lake::governing(&tables("sales", had));
        lake.append("purport.yaml", policy);
        lake.import(&tables("sales", left), "");
        assert_eq!(lake.drift().len(), removed, "{had} to {left}");
    }
}

#[test]
fn complete_empties_the_absent_databases_of_its_own_source_for_good() {
    let lake = Lake::new();
    lake.import(&[tables("sales", 1), tables("raw", 1)].concat(), "--source eu --at 2026-03-01");
    lake.import(&tables("us", 1), "--source us --at 2026-03-01");
    lake.ok("adopt");
    let (sales, empty) =
        (lake.input("sales.json", export(&tables("sales", 1))), lake.input("empty.json", export(&[])));
    let first_page =
        lake.input("page.json", json!({"TableList": tables("sales", 1), "NextToken": "t"}).to_string());
    lake.refuses(&format!("import {first_page} {empty} --complete --source eu"), &["NextToken"]);
    lake.ok(&format!("import {sales} {empty} --complete --source eu"));
    assert_eq!(errors(&lake), ["dataset-removed raw.t00 error"]);
    lake.import(&tables("legacy", 1), "--source eu --at 2026-02-01");
    assert_eq!(lake.json("audit")["coverage"]["datasets"]["total"], 2);
    assert_eq!(lake.json("audit --catalog 2026-02-02")["coverage"]["datasets"]["total"], 1);
}

#[test]
fn another_account_is_refused_until_it_has_a_name_or_a_branch_of_its_own() {
    let lake = Lake::new();
    lake.import(&tables("sales", 1), "--source prod");
    let other =
        lake.input("other.json", export(&[with(table("sales.x", "id int"), "/CatalogId", "444455556666")]));
    lake.refuses(
        &format!("import {other}"),
        &["111122223333", "444455556666", "--database", "--catalog-branch"],
    );
    lake.refuses(
        &format!("import {} --source staging", lake.input("same.json", export(&tables("sales", 1)))),
        &["prod", "staging"],
    );
    lake.ok(&format!("import {other} --database Partner"));
    lake.ok(&format!("import {other} --catalog-branch catalog-staging"));
    lake.refuses(&format!("import {other} --catalog-branch catalog/staging"), &["catalog-staging"]);
    lake.ok("fields").prints("partner.x.id").prints("sales.t00.id");
    lake.ok("fields --catalog-branch catalog-staging").prints("1 field");
    let two = lake.input("two.json", export(&[tables("a", 1), tables("b", 1)].concat()));
    lake.refuses(&format!("import {two} --database c"), &["would merge"]);
}

#[test]
fn a_late_export_changes_nothing_newer_and_a_future_one_is_refused() {
    let lake = Lake::governing(&tables("sales", 2));
    let (first, tree) = (lake.git("rev-parse catalog"), lake.git("rev-parse catalog:databases"));
    lake.import(&[table("sales.t00", "id string"), table("sales.old", "id int")], "--at 2026-02-01")
        .prints("late snapshot");
    assert_eq!((lake.git("rev-parse catalog^1"), lake.git("rev-parse catalog:databases")), (first, tree));
    assert_eq!(lake.git("rev-list --merges --count catalog"), "1");
    assert_eq!(lake.json("audit --catalog 2026-02-01")["summary"]["error"], 2);
    lake.refuses(
        &format!("import {} --at 2026-06-02", lake.input("x.json", export(&tables("sales", 2)))),
        &["future"],
    );
}

#[test]
fn seeing_one_table_says_nothing_of_its_neighbours_age() {
    let lake = Lake::governing(&[tables("sales", 2), tables("raw", 1)].concat());
    lake.limit_snapshot_age("7d");
    lake.append("purport.yaml", "overrides: [{match: [raw.*], max_snapshot_age: 1y}]\n");
    assert_eq!(lake.json("audit --now 2026-03-08T06:00:00Z")["summary"]["error"], 0);
    lake.import(&tables("sales", 1), "--partial");
    assert_eq!(
        (errors(&lake), &lake.json("audit")["summary"]["unverified"]),
        (vec!["snapshot-stale sales error".to_owned()], &json!(1))
    );
    lake.ok("audit sales.t00");
    Run::from(lake.unpinned("audit --catalog 2026-03-02").output().unwrap()).exits(0);
}

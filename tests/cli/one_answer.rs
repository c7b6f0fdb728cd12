//! Commands that are asked about one thing give one answer, and its cost grows with the input.

use serde_json::{Value, json};

use crate::common::{Lake, rows, table, view};

/// Columns of strings, each with its field id.
fn iceberg(location: &str, columns: &[(&str, u32)]) -> [Value; 1] {
    let column = |(name, id): &(&str, u32)| {
        let facts = json!({"iceberg.field.id": id.to_string(), "iceberg.field.current": "true"});
        json!({"Name": name, "Type": "string", "Parameters": facts})
    };
    [json!({
        "Name": "t", "DatabaseName": "shop",
        "Parameters": {"table_type": "ICEBERG", "metadata_location": "s3://lake/m.json"},
        "StorageDescriptor": {"Location": location, "Columns": Vec::from_iter(columns.iter().map(column))},
    })]
}

fn renames(lake: &Lake) -> Vec<String> {
    let changes = rows(&lake.json("log")["changes"], &["source", "change", "subject"]);
    Vec::from_iter(changes.into_iter().filter(|it| it.starts_with("catalog renamed")))
}

#[test]
fn iceberg_columns_that_swap_names_take_their_meaning_along() {
    let lake = Lake::governing(&iceberg("s3://lake/t", &[("contact", 1), ("note", 2)]));
    lake.ok("set shop.t.contact sensitivity=personal");
    lake.edit("model/shop/t.yaml", "  contact:\n", "  # Asked for at checkout.\n  contact:\n");
    lake.commit("Label");
    lake.import(&iceberg("s3://lake/t", &[("note", 1), ("contact", 2)]), "--at 2026-05-30");
    assert_eq!(lake.drift(), ["field-renamed shop.t.contact error", "field-renamed shop.t.note error"]);
    assert_eq!(renames(&lake).len(), 2);
    // Neither a move nor taking other drift may hide it.
    lake.import(&iceberg("s3://lake/moved", &[("note", 1), ("contact", 2), ("z", 3)]), "--at 2026-05-31");
    lake.ok("adopt --update shop.t.z");
    assert_eq!(lake.findings("--rule field-renamed,field-added").len(), 2);
    lake.commit("Take z");
    lake.ok("adopt --update shop.t.contact");
    lake.run("review --fail-on breaking").exits(1).prints("2 breaking");
    lake.ok("adopt --update");
    assert_eq!(lake.drift(), [""; 0]);
    assert_eq!(rows(&lake.json("fields --sensitivity personal")["fields"], &["subject"]), ["shop.t.note"]);
    assert!(lake.read("model/shop/t.yaml").contains("  # Asked for at checkout.\n  note:\n"));
}

#[test]
fn a_reordered_or_rebuilt_iceberg_table_has_no_rename() {
    let lake = Lake::governing(&iceberg("s3://lake/run1", &[("a", 1), ("b", 2)]));
    for (location, columns) in [
        ("s3://lake/run1", [("b", 2), ("a", 1)]),
        ("s3://lake/run2", [("b", 1), ("a", 2)]),
        ("s3://lake/run3", [("b", 1), ("c", 2)]),
    ] {
        lake.import(&iceberg(location, &columns), "");
        assert_eq!(lake.findings("--rule field-renamed"), [""; 0]);
    }
    assert_eq!(renames(&lake), [""; 0]);
}

#[test]
fn log_and_blame_show_defaults_and_waivers_with_author_and_merger() {
    let lake = Lake::governing(&[table("shop.t", "a int"), table("crm.u", "a int")]);
    lake.append(
        "purport.yaml",
        "defaults: [{match: [shop], sensitivity: personal}, {match: [crm], owner: sales}]\n",
    );
    lake.commit_at("Label", "2026-04-01T00:00:00Z");
    lake.git("switch -qc lower");
    lake.edit("purport.yaml", "sensitivity: personal}", "sensitivity: public}");
    lake.write("waivers.yaml", "waivers: [{rule: field-added, subject: shop.t, reason: soon}]\n");
    lake.git("add -A");
    lake.git_as("author", "2026-04-02T00:00:00Z", "commit -qam Lower");
    lake.git("switch -q main");
    lake.git_as("merger", "2026-04-03T00:00:00Z", "merge -q --no-ff lower -m Merge");
    let mut logged = rows(&lake.json("log shop.t")["policy_changes"], &["author", "message"]);
    logged.sort();
    assert_eq!(
        logged,
        [
            "Test now gives shop the sensitivity personal",
            "author no longer gives shop the sensitivity personal",
            "author now gives shop the sensitivity public",
            "author now waives field-added on shop.t, with no expiry: soon",
        ]
    );
    lake.ok("log shop.t").prints("author, merged by merger");
    let claims =
        rows(&lake.json("blame shop.t")["claims"], &["value", "from_defaults", "author", "merged_by"]);
    assert_eq!(claims[0], "public true author merger");
}

#[test]
fn an_owner_matches_in_any_case_of_any_script() {
    let lake = Lake::governing(&[table("shop.t", "a int")]);
    lake.ok("set shop.t owner=Équipe");
    lake.import(&[table("shop.t", "a string")], "");
    lake.run("audit --owner équipe").exits(1).prints("field-type-drift");
    lake.ok("fields --owner ÉQUIPE").prints("shop.t");
}

#[test]
fn a_waived_drift_stays_open_until_it_is_mended() {
    let lake = Lake::governing(&[table("shop.t", "a int")]);
    lake.import(&[table("shop.t", "a string")], "--at 2026-04-01T00:00:00Z");
    lake.ok("waive field-type-drift shop.t.a --reason later --until 2026-12-01");
    lake.commit_at("Waive", "2026-04-02T00:00:00Z");
    let history = lake.json("history");
    assert_eq!(
        [&history["episodes"][0]["waived"], &history["median_seconds_to_resolve"]],
        [&json!(true), &Value::Null]
    );
    lake.import(&[table("shop.t", "a int")], "--at 2026-04-11T00:00:00Z");
    assert_eq!(lake.json("history")["median_seconds_to_resolve"], 10 * 86_400);
}

#[test]
fn a_stack_of_views_is_not_repeated_under_each_of_them() {
    let stack = |columns: &str| {
        let over = |n: usize| {
            view(
                &format!("shop.v{n}"),
                &format!("SELECT x.a FROM v{} x, t WHERE t.b = 1", n - 1),
                "a integer",
            )
        };
        let tables = [table("shop.v0", "a int"), table("shop.t", columns)];
        Vec::from_iter(tables.into_iter().chain((1..=20).map(over)))
    };
    let lake = Lake::governing(&stack("a int; b int"));
    assert!(lake.ok("lineage").stdout.matches("copy of").count() <= 40);
    lake.import(&stack("a int"), "");
    let findings = lake.json("audit --rule view-broken")["findings"].as_array().unwrap().clone();
    let breaks: usize = findings.iter().map(|it| it["breaks"].as_array().unwrap().len()).sum();
    assert_eq!((findings.len(), breaks), (20, 19));
}

#[test]
fn a_commit_with_a_malformed_date_moves_no_other_date() {
    let lake = Lake::governing(&[table("shop.t", "a int")]);
    lake.edit("model/shop/t.yaml", "hive_type: int", "hive_type: string");
    lake.commit_at("Retype", "2026-04-01T00:00:00Z");
    let (tree, parent) = (lake.git("rev-parse HEAD^{tree}"), lake.git("rev-parse HEAD"));
    let who = "Test <test@example.com> never +0000";
    let file = lake.input(
        "commit",
        format!("tree {tree}\nparent {parent}\nauthor {who}\ncommitter {who}\n\nOld tool\n"),
    );
    let undated = lake.git(&format!("hash-object -t commit --literally -w {file}"));
    lake.git(&format!("update-ref refs/heads/main {undated}"));
    lake.run("audit").prints("since     2026-04-01 00:00");
    assert_eq!(lake.json("history")["episodes"][0]["first_seen"], "2026-04-01T00:00:00Z");
}

#[test]
fn a_reference_to_what_was_planned_breaks_when_the_date_passes() {
    let tables = [table("shop.t", "a int"), table("shop.u", "a int")];
    let lake = Lake::governing(&tables);
    lake.append("model/shop/u.yaml", "  n: {hive_type: int, planned: 2026-04-03}\n");
    lake.ok("set shop.t.a references=shop.u.n --now 2026-04-01");
    lake.commit_at("Plan", "2026-04-01T00:00:00Z");
    let since = || rows(&lake.json("audit --rule reference-broken")["findings"], &["since/first_seen"]);
    assert_eq!(since(), ["2026-04-04T00:00:00Z"]);
    lake.import(&tables, "--at 2026-04-10");
    assert_eq!(since(), ["2026-04-04T00:00:00Z"]);
}

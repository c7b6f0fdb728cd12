//! What happens on an ordinary night gives no finding and no proposal.

use serde_json::{Value, json};

use crate::common::{Lake, csv, table, with};

fn at(location: &str) -> [Value; 1] {
    [with(table("marts.t", "a int"), "/StorageDescriptor/Location", location)]
}

const RUN_1: &str = "s3://b/t/11111111-1111-4111-8111-111111111111";
const RUN_2: &str = "s3://b/t/22222222-2222-4222-8222-222222222222/";

#[test]
fn the_next_runs_folder_is_no_drift_and_another_bucket_is() {
    let lake = Lake::governing(&at(RUN_1));
    assert!(!lake.read("model/marts/t.yaml").contains("location"));
    lake.edit("model/marts/t.yaml", "elements:", &format!("location: {RUN_1}\nelements:"));
    lake.import(&at(RUN_2), "--at 2026-03-02");
    assert_eq!(lake.drift(), [""; 0]);
    let compared = lake.json("diff --snapshots catalog~1 catalog");
    assert_eq!((&compared["changes"], &compared["unchecked_changes"]), (&json!([]), &json!([])));
    lake.import(&at(&RUN_2.replace("//b", "//c")), "--at 2026-03-03");
    assert_eq!(lake.drift(), ["location-drift marts.t warning"]);
}

#[test]
fn dbts_leftovers_are_excluded_until_they_have_a_type() {
    let lake = Lake::governing(&[table("marts.t", "a int"), table("marts.t__ha", "a int")]);
    assert_eq!(lake.findings("--rule dataset-ungoverned"), [""; 0]);
    assert!(!lake.ok("log").stdout.contains("t__ha"));
    lake.ok("log marts").prints("t__ha");
    lake.ok("adopt marts.t__ha").prints("Adopted 1 table");
    lake.import(&[table("marts.t", "a int")], "--at 2026-03-02");
    assert_eq!(lake.drift(), ["dataset-removed marts.t__ha error"]);
}

#[test]
fn adopt_gives_the_line_that_excludes_a_series() {
    let lake = Lake::new();
    lake.import(&[1, 2, 3].map(|day| table(&format!("ev.e_2026030{day}"), "a int")), "--at 2026-03-03");
    let said = lake.ok("adopt --dry-run").stdout;
    let line = said.lines().map(str::trim).find(|line| line.starts_with("exclude:")).unwrap();
    lake.append("purport.yaml", line);
    lake.ok("adopt").prints("Nothing to change");
}

#[test]
fn propose_follows_no_rule_that_is_off() {
    let lake = Lake::governing(&at("s3://b/old"));
    lake.append("purport.yaml", "rules: {location-drift: 'off', dataset-ungoverned: 'off'}\n");
    lake.commit("Turn rules off");
    lake.import(&[at("s3://b/new")[0].clone(), table("marts.u", "a int")], "--at 2026-03-02");
    lake.ok("propose marts --branch p --breaking");
    assert_eq!(lake.try_git("diff main p --").stdout, "");
}

#[test]
fn a_digest_gives_a_settings_old_and_new_value() {
    let lake = Lake::governing(&[csv("feed.t", ",")]);
    lake.import(&[csv("feed.t", ";")], "--at 2026-03-05");
    let said = lake.run("audit --digests-since 2026-03-03").stdout;
    let line = said.lines().find(|line| line.starts_with("New error")).unwrap();
    assert!(line.contains("\",\"") && line.contains("\";\""), "{line}");
}

#[test]
fn the_summary_counts_each_gap_in_coverage() {
    let bare = with(with(table("db.t", "s struct<a:int>"), "/Description", ""), "/Parameters", json!({}));
    let audit = Lake::governing(&[bare]).ok("audit").prints("0 warnings");
    audit
        .prints("1 dataset-undocumented")
        .prints("1 classification-missing")
        .prints("1 nested-schema-ungoverned");
}

#[test]
fn check_points_at_a_mistyped_definition() {
    let lake = Lake::governing(&[table("db.t", "a int; b int; c int")]);
    assert_eq!(lake.ok("check").stderr, "");
    let path = "model/db/t.yaml";
    lake.edit(path, "  a:\n", "  a:\n    description: The key\n");
    lake.edit(path, "  b:\n", "  b:\n    definition: The # of rows\n");
    lake.edit(path, "  c:\n", "  c:\n    definition: A count. # Agreed with finance\n");
    lake.edit(path, "elements:", "definition: #1 table\nelements:");
    lake.append("purport.yaml", "defaults:\n  - match: [db]\n    definition: Order #2\n");
    let run = lake
        .ok("check")
        .complains("`#1 table`")
        .complains("`#2`")
        .complains("did you mean `definition`?")
        .complains("`# of rows` as a comment");
    assert_eq!(run.stderr.lines().count(), 4, "{run}");
}

//! `defaults` that select fields.

use serde_json::json;

use crate::common::{Lake, rows, table, view};

fn lake(defaults: &str) -> Lake {
    let lake =
        Lake::governing(&[table("t_a.users", "id int; email string; home struct<email:string,zip:int>")]);
    lake.append("purport.yaml", &format!("defaults:\n{defaults}"));
    lake.commit_at("Label by rule", "2026-03-02T00:00:00Z");
    lake
}

fn personal(lake: &Lake, flags: &str) -> Vec<String> {
    rows(&lake.json(&format!("fields --sensitivity personal {flags}"))["fields"], &["subject"])
}

#[test]
fn a_new_tenants_field_is_personal_without_a_type_and_through_a_view() {
    let lake = lake(
        "  - {match: ['t_*.users.email'], sensitivity: personal, owner: privacy, definition: An address, tags: [pii]}\n",
    );
    let copy = view("t_b.v", "select email as e from users", "e varchar");
    lake.import(&[table("t_b.users", "id int; email string"), copy], "--at 2026-03-03");
    assert_eq!(personal(&lake, ""), ["t_a.users.email", "t_b.users.email", "t_b.v.e"]);
    assert_eq!(
        rows(&lake.json("fields --owner privacy")["fields"], &["subject"]),
        ["t_a.users.email", "t_b.users.email"]
    );
    lake.ok("show t_b.users.email").prints("An address (from defaults").prints("pii (from defaults");
    lake.ok("blame t_a.users.email").prints("privacy");
    let out = lake.sibling("dbt");
    lake.ok(&format!("export --format dbt -o {}", out.root.display()));
    let files = walkdir::WalkDir::new(&out.root).into_iter().flatten();
    assert!(files.filter_map(|it| std::fs::read_to_string(it.path()).ok()).any(|text| text.contains("pii")));
}

#[test]
fn only_an_exact_last_name_counts_as_coverage() {
    let counts = |selector: &str| {
        let lake = lake(&format!("  - {{match: ['{selector}'], sensitivity: personal, definition: Mail}}\n"));
        let fields = &lake.json("audit")["coverage"]["fields"];
        json!([fields["labelled"], fields["defined"]])
    };
    assert_eq!(counts("t_*.users.email"), json!([1, 1]));
    assert_eq!(counts("t_*.users.*mail"), json!([0, 0]));
    assert_eq!(counts("t_*.users"), json!([0, 0]));
}

#[test]
fn a_fields_own_label_wins_and_its_structs_does_not_lower_it() {
    let lake = lake("  - {match: ['*.*.email'], sensitivity: personal}\n");
    lake.ok("set t_a.users.email sensitivity=internal");
    lake.ok("set t_a.users.home sensitivity=internal");
    assert_eq!(personal(&lake, ""), ["t_a.users.home.email"]);
}

#[test]
fn a_review_notices_a_field_default_that_is_removed() {
    let lake = lake("  - {match: ['t_*.users.email'], sensitivity: personal}\n");
    lake.git("switch -q -c less");
    lake.edit("purport.yaml", "t_*.users.email", "t_*.users.mail");
    lake.commit("Less");
    lake.run("review").prints("default sensitivity removed, was personal");
}

#[test]
fn a_new_field_that_looks_personal_is_listed_and_in_the_digest() {
    let lake = lake("  - {match: ['t_*'], owner: tenants}\n");
    let columns = "id int; email string; home struct<email:string,zip:int>; phone_number string; n int";
    lake.import(&[table("t_a.users", columns)], "--at 2026-03-05");
    assert_eq!(personal(&lake, "--new-since 2026-03-03"), ["t_a.users.phone_number"]);
    let digest = lake.ok("audit --digests-since 2026-03-03").stdout;
    assert!(digest.contains("New note: sensitivity-missing t_a.users.phone_number"), "{digest}");
    assert!(!digest.contains("sensitivity-missing t_a.users.email"), "{digest}");
}

#[test]
fn a_rename_that_leaves_a_default_behind_is_a_weakening() {
    let lake = lake("  - {match: ['t_*.users.email'], sensitivity: personal}\n");
    lake.git("switch -q -c renamed");
    lake.ok("rename t_a.users.email t_a.users.mail");
    lake.commit("Rename");
    lake.run("review").prints("sensitivity removed, was personal");
}

#[test]
fn the_tables_owner_hears_of_an_error_in_a_field_that_another_owns() {
    let lake = lake("  - {match: [t_a], owner: tenants}\n  - {match: ['*.*.email'], owner: privacy}\n");
    lake.import(&[table("t_a.users", "id int")], "--at 2026-03-03");
    lake.run("audit --affects tenants").prints("field-removed  t_a.users.email");
}

//! `diff`, `review` and `propose`.

use serde_json::{Value, json};

use crate::common::{Lake, rows, table, with};

const ORDERS: &str = "model/sales/orders.yaml";
const CUSTOMERS: &str = "model/sales/customers.yaml";
const PROPOSE: &str = "propose --branch drift";

fn shop(orders: &str) -> Vec<Value> {
    vec![table("sales.orders", orders), table("sales.customers", "id int")]
}

fn lake() -> Lake {
    let lake = Lake::governing(&shop("id int; customer_id int; status string"));
    lake.edit(ORDERS, "elements:", "owner: shop\nprimary_key: [id]\nelements:");
    lake.edit(ORDERS, "  status:\n", "    definition: Who paid for it.\n    references: sales.customers.id\n  status:\n    sensitivity: personal\n    allowed_values: [open, cancelled]\n");
    lake.append(CUSTOMERS, "owner: crm\n");
    lake.commit_at("Define", "2026-03-02T00:00:00Z");
    lake
}

#[test]
fn diff_speaks_of_meaning() {
    let lake = lake();
    lake.edit(ORDERS, "[open, cancelled]", "\n    - cancelled  # reordered\n    - 'open'");
    lake.ok("diff HEAD").prints("No change.");
    lake.ok("diff HEAD --patch").prints("+    - 'open'");
    for (old, new) in [
        ("- cancelled", "- shipped"),
        ("[id]", "[id, status]"),
        ("personal", "public"),
        ("paid for it", "ordered it"),
        ("hive_type: int", "hive_type: date"),
    ] {
        lake.edit(ORDERS, old, new);
    }
    lake.ok("rename sales.customers.id key");
    insta::assert_snapshot!(lake.run("diff HEAD"));
}

#[test]
fn impact_depends_on_how_the_files_are_read() {
    for (serde, expected) in [
        (
            "OpenCSVSerde",
            [
                "gone breaking breaking",
                "old breaking safe",
                "new safe breaking",
                "s.y safe unknown",
                "k safe safe",
            ],
        ),
        (
            "ParquetHiveSerDe",
            [
                "gone breaking safe",
                "old breaking breaking",
                "k safe unknown",
                "s.y safe unknown",
                "new safe safe",
            ],
        ),
    ] {
        let columns = "gone int; old int; k int; s struct<x:int>";
        let lake = Lake::governing(&[with(
            table("sales.orders", columns),
            "/StorageDescriptor/SerdeInfo/SerializationLibrary",
            serde,
        )]);
        lake.edit(ORDERS, "  gone:", "  new:");
        lake.edit(ORDERS, "  k:\n    hive_type: int", "  k:\n    hive_type: bigint");
        lake.edit(ORDERS, "x:int", "x:int,y:int");
        lake.ok("rename sales.orders.old renamed");
        let changes =
            rows(&lake.json("diff HEAD")["changes"], &["subject", "impact/queries", "impact/files"]);
        assert_eq!(
            Vec::from_iter(changes.iter().map(|change| change.replace("sales.orders.", ""))),
            expected
        );
    }
}

#[test]
fn review_blames_the_proposal_for_its_own_changes_only() {
    let lake = lake();
    lake.import(&shop("id int; customer_id string; status string"), "");
    lake.ok("propose sales.orders.customer_id --breaking --branch drift");
    lake.append(CUSTOMERS, "definition: Main moved on.\n");
    lake.commit("Move on");
    let review = lake.json("review drift");
    assert_eq!(rows(&review["changes"], &["attribute"]), ["hive_type", "unconfirmed"]);
    assert_eq!(rows(&review["resolved"], &["rule"]), ["field-type-drift"]);
    assert_eq!(rows(&review["introduced"], &["rule"]), ["meaning-unconfirmed"]);
    assert_eq!(
        (&review["owners"], &review["untouched_meaning"]),
        (&json!(["crm", "shop"]), &json!(["sales.orders.customer_id"]))
    );
    lake.ok("review drift").prints("nobody touched the meaning");
    lake.run("review drift --fail-on breaking").exits(1);
}

#[test]
fn a_proposal_cannot_excuse_itself() {
    let lake = lake();
    lake.append("purport.yaml", "min_coverage: {datasets: {governed: 100}}\n");
    lake.commit("Require coverage");
    lake.git("switch -qc sly");
    lake.git(&format!("rm -q {CUSTOMERS}"));
    lake.edit(ORDERS, "[id]", "[idd]");
    lake.write(
        "purport.yaml",
        "format: 1\ncatalog_branch: none\nexclude: [sales.*]\nrules: {key-unknown: off}\n",
    );
    lake.write("waivers.yaml", "waivers: [{rule: reference-broken, subject: '*', reason: Trust us}]\n");
    let run = lake
        .run("review")
        .exits(1)
        .prints("CHANGES THE RULES")
        .prints("now excludes sales.*")
        .prints("now sets key-unknown to off");
    run.prints("now waives reference-broken on *").prints("no longer requires 100%");
    let mut introduced = rows(&lake.json("review")["introduced"], &["rule", "severity"]);
    introduced.retain(|finding| finding.ends_with("error"));
    assert_eq!(introduced, ["reference-broken error", "coverage-below-minimum error", "key-unknown error"]);
}

#[test]
fn without_a_merge_base_review_prints_the_command_that_fetches_one() {
    let lake = lake();
    lake.git("switch -qc side");
    lake.append(CUSTOMERS, "definition: New.\n");
    lake.commit("Define");
    let clone = lake.cloned("clone", "--depth 1 --branch side");
    clone.ok("sync --fetch-only");
    let said = clone.run("review").exits(2).complains("merge base").stderr;
    clone.git(said.split("`git ").nth(1).unwrap().split('`').next().unwrap());
    clone.ok("review").prints("1 change");
}

fn on_branch(lake: &Lake) -> Vec<String> {
    rows(&lake.json("review drift")["changes"], &["subject", "change"])
}

#[test]
fn a_scheduled_proposal_leaves_errors_out_and_repeats_nothing() {
    let lake = lake();
    lake.ok(PROPOSE).prints("Nothing to propose");
    assert_eq!(lake.git("branch --list drift"), "");
    lake.write(ORDERS, "unsaved: [work\n");
    lake.import(
        &[shop("id int; customer_id string; status string; note string"), vec![table("sales.new", "id int")]]
            .concat(),
        "",
    );
    lake.refuses("propose --breaking --branch drift", &["SELECTOR"]);
    lake.refuses("propose --branch main", &["branch of its own"]);
    lake.ok(PROPOSE).prints("Left out 1 change").prints("sales.orders.customer_id");
    assert_eq!(
        (lake.read(ORDERS), lake.git("rev-parse drift~1")),
        ("unsaved: [work\n".to_owned(), lake.git("rev-parse main"))
    );
    assert_eq!(on_branch(&lake), ["sales.orders.note added", "sales.new added"]);
    assert!(lake.git("log -1 drift").contains(&lake.git("rev-parse catalog")));
    lake.ok(PROPOSE).prints("Nothing new").prints("Left out 1 change");
    assert_eq!(lake.git("rev-list --count main..drift"), "1");
}

#[test]
fn a_rerun_withdraws_its_own_edits_when_the_catalog_goes_back() {
    let (lake, original) = (lake(), shop("id int; customer_id int; status string"));
    lake.import(
        &[table("sales.orders", "id bigint; customer_id string; note int"), table("sales.new", "id int")],
        "",
    );
    lake.ok(PROPOSE);
    lake.ok("propose sales --breaking --prune --branch drift");
    lake.ok(PROPOSE).prints("Nothing new");
    lake.import(&original, "");
    lake.ok(PROPOSE).prints("Withdrawn");
    assert_eq!(
        (lake.git("diff main drift"), lake.git("rev-list --count main..drift")),
        (String::new(), "3".to_owned())
    );
}

#[test]
fn a_rerun_never_undoes_what_a_person_did_on_the_branch() {
    let lake = lake();
    lake.import(&shop("id int; customer_id int; status string; a int; b int; c int"), "");
    lake.ok(PROPOSE);
    lake.git("switch -q drift");
    lake.refuses(PROPOSE, &["checked out"]);
    lake.edit(ORDERS, "  a:\n", "  a:\n    definition: Mine.\n");
    lake.edit(ORDERS, "  b:\n    hive_type: int\n", "");
    lake.commit("Review");
    let reviewed = lake.git("rev-parse HEAD");
    lake.git("switch -q main");
    lake.import(&shop("id int; customer_id int; status string; b int; d int"), "");
    lake.ok(PROPOSE).prints("kept: it carries meaning");
    assert_eq!(
        (on_branch(&lake), lake.git("rev-parse drift~1")),
        (vec!["sales.orders.d added".to_owned(), "sales.orders.a added".to_owned()], reviewed)
    );
}

#[test]
fn a_merged_or_squashed_branch_starts_again_from_the_governed_one() {
    for merge in ["merge -q --no-ff drift -m Merge", "merge -q --squash drift"] {
        let lake = lake();
        lake.import(&shop("id int; customer_id int; status string; a int"), "");
        lake.ok(PROPOSE);
        lake.git(merge);
        lake.commit("Merge");
        lake.edit(ORDERS, "  a:\n", "  a:\n    definition: Since the merge.\n");
        lake.commit("Define");
        lake.ok(PROPOSE).prints("Nothing to propose");
        lake.import(&shop("id int; customer_id int; status string; a int; b int"), "");
        lake.ok(PROPOSE);
        assert_eq!(on_branch(&lake), ["sales.orders.b added"], "{merge}");
    }
}

#[test]
fn a_rerun_respects_an_amended_commit() {
    let (lake, junk) = (lake(), vec![table("sales.junk", "id int")]);
    lake.import(&[shop("id int; customer_id int; status string; m int"), junk.clone()].concat(), "");
    lake.ok(PROPOSE);
    lake.git("switch -q drift");
    lake.edit(ORDERS, "  m:\n    hive_type: int", "  m:\n    hive_type: bigint");
    for step in ["rm -q model/sales/junk.yaml", "commit -qa --amend --no-edit", "switch -q main"] {
        lake.git(step);
    }
    lake.ok(PROPOSE).prints("Nothing new");
    lake.import(&[shop("id int; customer_id int; status string; m int; k int"), junk].concat(), "");
    assert_eq!(rows(&lake.json(PROPOSE)["accepted"], &["subject"]), ["sales.orders.k"]);
}

#[test]
fn a_drift_that_only_changes_its_evidence_is_not_resolved() {
    let lake = lake();
    lake.import(&shop("id string; customer_id int; status string"), "");
    lake.edit(ORDERS, "hive_type: int", "hive_type: date");
    let review = lake.json("review");
    assert_eq!(
        (&review["resolved"], rows(&review["introduced"], &["governed"])),
        (&json!([]), vec!["date".to_owned()])
    );
    lake.refuses("propose --branch drift --output no/such/folder", &["no/such/folder"]);
}

#[test]
fn the_review_rules_fail_a_review_by_their_severity() {
    let lake = Lake::governing(&[table("sales.orders", "id int")]);
    lake.import(&[table("sales.orders", "id string")], "");
    let review = |rules: &str, level: &str| {
        lake.write("purport.yaml", format!("format: 1\nrules: {{{rules}}}\n"));
        lake.commit("Set the policy");
        lake.ok("adopt --update");
        let run = lake.run(&format!("review --fail-on {level} --format github"));
        lake.git("checkout -q .");
        run
    };
    review("", "error").exits(0).prints("::warning title=breaking-change::sales.orders.id");
    review("", "warning").exits(1);
    review("breaking-change: error", "error").exits(1).prints("title=breaking-change::sales.orders.id");
    assert_eq!(review("breaking-change: off", "warning").exits(0).stdout, "");
    lake.ok("explain untouched-meaning").prints("review rule");
}

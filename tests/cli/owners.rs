//! Telling each owner of their own findings: filters, digests, CODEOWNERS, and renewing the jobs that do it.

use serde_json::Value;

use crate::common::{Lake, rows, table, view};

fn tables(buyer: &str, more: &str) -> [Value; 4] {
    [
        table("sales.orders", &format!("buyer {buyer}")),
        table("crm.people", "id bigint"),
        table("web.visits", &format!("id int; {more}")),
        view("bi.buyers", "SELECT buyer FROM sales.orders", "buyer bigint"),
    ]
}

/// On 31 May a retype broke crm's join and bi's view, and `web.visits`, which has no owner, gained a column.
fn lake() -> Lake {
    let lake = Lake::governing(&tables("bigint", ""));
    lake.append(
        "purport.yaml",
        "defaults: [{match: [sales], owner: shop}, {match: [crm.*], owner: crm}, {match: [bi], owner: bi}]\n",
    );
    lake.ok("set sales.orders.buyer references=crm.people.id");
    lake.commit_at("Claim", "2026-03-02T06:00:00Z");
    lake.import(&tables("string", "new int"), "--at 2026-05-31T06:00:00Z");
    lake
}

#[test]
fn an_audit_can_be_one_owners() {
    let lake = lake();
    let of_join =
        ["field-type-drift sales.orders.buyer error", "reference-type-mismatch sales.orders.buyer error"];
    assert_eq!(lake.findings("--owner SHOP"), of_join);
    assert_eq!(lake.findings("--affects crm"), of_join);
    assert_eq!(lake.findings("--affects bi --rule field-type-drift"), of_join[..1]);
    assert_eq!(lake.json("audit --owner crm")["coverage"]["datasets"]["total"], 1);
    lake.ok("audit --owner crm");
    lake.refuses("audit --affects cmr", &["nothing is owned by `cmr`"]);
    lake.limit_snapshot_age("1h");
    assert_eq!(lake.findings("--affects crm --rule snapshot-stale"), ["snapshot-stale crm error"]);
}

#[test]
fn an_age_is_a_point_unless_a_revision_has_that_name() {
    let lake = lake();
    assert_eq!([lake.findings("--new-since 1d").len(), lake.findings("--new-since 2d").len()], [0, 4]);
    lake.ok("audit --as-of 2d");
    lake.git("branch 1d catalog~1");
    lake.ok("audit --catalog 1d");
    lake.run("audit --as-of 1d").exits(1);
}

#[test]
fn one_run_writes_several_formats() {
    let lake = lake();
    let run = lake.run("audit --also json=a.json --also junit=a.xml").exits(1);
    assert_eq!(run.stdout, lake.run("audit").stdout);
    assert_eq!(lake.read("a.json"), lake.run("audit --format json").stdout);
    assert_eq!(lake.read("a.xml"), lake.run("audit --format junit").stdout);
    lake.ok("review --also markdown=r.md");
    assert!(lake.read("r.md").contains("0 changes"));
    lake.refuses("check --also json=x --also markdown=x", &["one place"]);
    lake.refuses("check --also json=purport.yaml", &["part of the model"]);
}

#[test]
fn a_digest_has_what_is_new_or_resolved_for_each_owner_whom_it_concerns() {
    let lake = lake();
    let news = || {
        let digests = lake.json("audit --digests-since catalog~1")["digests"].as_array().unwrap().clone();
        Vec::from_iter(
            digests.iter().map(|it| it["text"].as_str().unwrap().split(" since").next().unwrap().to_owned()),
        )
    };
    assert_eq!(
        news(),
        [
            "Findings with no owner: 1 new, 0 resolved",
            "bi: 2 new, 0 resolved",
            "crm: 2 new, 0 resolved",
            "shop: 2 new, 0 resolved"
        ]
    );
    lake.import(&tables("string", "new int"), "--at 2026-05-31T12:00:00Z");
    assert!(news().is_empty());
    lake.ok("set web.visits owner=web");
    assert_eq!(news(), ["web: 1 new, 0 resolved"]);
    lake.git("checkout -q model");
    lake.ok("waive field-added web.visits.new --reason Known --until 2026-07-01");
    lake.import(&tables("bigint", "new int"), "");
    assert_eq!(news(), ["bi: 0 new, 2 resolved", "crm: 0 new, 2 resolved", "shop: 0 new, 2 resolved"]);
    assert_eq!(rows(&lake.json("audit --rule field-added")["findings"], &["waived_until"]), ["2026-07-01"]);
    lake.ok("audit -v").prints("a warning, until 2026-07-01 (waivers.yaml:");
}

#[test]
fn a_model_that_was_unreadable_at_the_last_digest_stops_no_later_one() {
    for file in ["model/crm/people.yaml", "purport.yaml"] {
        let lake = lake();
        let sound = lake.read(file);
        lake.append(file, "broken: [\n");
        lake.commit_at("Break", "2026-05-01T06:00:00Z");
        lake.write(file, sound);
        lake.commit_at("Mend", "2026-05-03T06:00:00Z");
        let run = lake.run("audit --digests-since 2026-05-02").exits(1);
        assert!(run.stderr.contains("today's model takes its place"), "{}", run.stderr);
        run.prints("shop: 2 new, 0 resolved");
        lake.refuses("audit --new-since 2026-05-02", &["the model as of", file]);
    }
}

#[test]
fn codeowners_covers_present_and_future_types_and_names_who_has_no_contact() {
    let outer = Lake::empty();
    outer.git("init -q -b main");
    outer.ok("init 'our lake'");
    outer.append(
        "our lake/purport.yaml",
        "defaults: [{match: [sales], owner: shop}]\ncontacts: {shop: '@x/shop', crm: '@a b@example.com'}\n",
    );
    for (file, text) in
        [("sales/a", "sales.a"), ("sales/b", "sales.b\nowner: nobody"), ("crm/[c] #1", "crm.c\nowner: CRM")]
    {
        outer.write(&format!("our lake/model/{file}.yaml"), format!("type: {text}\n"));
    }
    outer
        .ok("-C 'our lake' export --format codeowners -o ../.github")
        .prints("`contacts` in purport.yaml lacks it")
        .prints("sales.b");
    assert_eq!(
        Vec::from_iter(outer.read(".github/CODEOWNERS").lines().skip(1)),
        [
            r"/our\ lake/model/sales/*.yaml @x/shop",
            r"/our\ lake/model/crm/?c?\ ?1.yaml @a b@example.com",
            r"/our\ lake/model/sales/a.yaml @x/shop",
        ]
    );
    outer.write("CODEOWNERS", "* @x/platform\n");
    assert!(
        outer
            .ok("-C 'our lake' export --format codeowners -o ../.github")
            .stderr
            .contains("also has CODEOWNERS")
    );
    outer.run("-C 'our lake' export --format codeowners -o ../.github sales.a").exits(2);
    outer.edit("our lake/purport.yaml", "'@x/shop'", "shop");
    outer.refuses("-C 'our lake' check", &["not a user, a team"]);
}

#[test]
fn renewing_keeps_what_people_changed() {
    let lake = Lake::new();
    lake.commit("Set up");
    lake.ok("init --renew").prints("current  .gitlab-ci.yml");
    let script = lake.read("ci/purport.sh");
    lake.append("ci/purport.sh", "# ours\n");
    lake.run("init --renew").exits(1).prints("ci/purport.sh.new");
    assert_eq!(
        [lake.read("ci/purport.sh.new") + "# ours\n", lake.read("ci/purport.sh")],
        [0, 1].map(|_| script.clone() + "# ours\n")
    );
    lake.append("ci/purport.sh.new", "# carried over\n");
    lake.run("init --renew").exits(2);
    assert!(lake.read("ci/purport.sh.new").ends_with("# carried over\n"));
}

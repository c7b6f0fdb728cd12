//! When a view is certain to fail and when that is unknown, and what passes through links and other names for Glue.

use serde_json::{Value, json};

use crate::common::{Lake, rows, table, view, with};

fn verdicts(lake: &Lake) -> Vec<String> {
    lake.findings("--rule view-broken,lineage-unknown")
}

fn link(id: &str, columns: &str, account: &str) -> Value {
    with(
        table(id, columns),
        "/TargetTable",
        json!({"CatalogId": account, "DatabaseName": "raw", "Name": "customers"}),
    )
}

fn shared(customers: &str, account: &str) -> [Value; 4] {
    [
        table("raw.customers", customers),
        link("shared.people", "id bigint; email string", account),
        view("shared.contacts", "SELECT email AS contact FROM people", "contact varchar"),
        view("shared.ids", "SELECT id FROM people", "id bigint"),
    ]
}

#[test]
fn impact_sensitivity_and_breaks_pass_through_a_link_field_by_field() {
    let lake = Lake::governing(&shared("id bigint; email string", "111122223333"));
    lake.ok("set raw.customers.email sensitivity=personal");
    assert_eq!(
        rows(&lake.json("fields --sensitivity personal")["fields"], &["subject"]),
        ["raw.customers.email", "shared.contacts.contact", "shared.people.email"]
    );
    let mut affected = rows(&lake.json("impact raw.customers.email")["affected"], &["subject"]);
    affected.sort();
    assert_eq!(
        affected,
        ["shared.contacts", "shared.contacts.contact", "shared.people", "shared.people.email"]
    );

    // Only the target is imported again, so the link's copy of its columns is the older one.
    lake.import(&[table("raw.customers", "id bigint")], "--at 2026-03-05");
    assert_eq!(verdicts(&lake), ["view-broken shared.contacts error"]);
    let removed = lake.json("audit --rule field-removed")["findings"][0].clone();
    assert_eq!(rows(&removed["breaks"], &["subject"]), ["shared.contacts"]);
    assert_eq!(
        lake.json("audit --rule view-broken")["findings"][0]["causes"][0]["subject"],
        "raw.customers.email"
    );
    lake.import(&[table("raw.other", "id bigint")], "--at 2026-03-06");
    assert_eq!(verdicts(&lake), ["view-broken shared.contacts error", "view-broken shared.ids error"]);
}

#[test]
fn a_link_into_another_account_inherits_nothing_from_a_namesake_and_says_so() {
    let lake = Lake::governing(&shared("id bigint; email string", "999999999999"));
    lake.ok("set raw.customers.email sensitivity=personal");
    let fields = lake.json("fields --sensitivity personal");
    assert_eq!(rows(&fields["fields"], &["subject"]), ["raw.customers.email"]);
    assert_eq!(rows(&fields["unknown"], &["subject"]), ["shared.contacts", "shared.ids", "shared.people"]);
    assert_eq!(verdicts(&lake), [""; 0]);
}

#[test]
fn a_name_for_glue_is_usual_or_set() {
    let on = |name: &str, catalog: &str| {
        view(name, &format!("SELECT {catalog}.a.t.id FROM {catalog}.a.t"), "id integer")
    };
    let lake = Lake::governing(&[table("a.t", "id int"), on("a.usual", "hive"), on("a.own", "lake")]);
    lake.ok("audit -v").prints("if `lake` is Glue, add it to `catalog_names`");
    lake.append("purport.yaml", "catalog_names: [lake]\n");
    assert_eq!(
        rows(&lake.json("lineage")["views"], &["subject", "resolved"]),
        ["a.own true", "a.usual true"]
    );
}

#[test]
fn an_accepted_retype_leaves_the_view_broken_since_the_snapshot_that_did_it() {
    let catalog = |kind: &str| {
        [table("a.t", &format!("qty {kind}")), view("a.v", "SELECT sum(qty) total FROM t", "total bigint")]
    };
    let lake = Lake::governing(&catalog("int"));
    lake.import(&catalog("bigint"), "--at 2026-03-02");
    assert_eq!(verdicts(&lake), [""; 0]);
    lake.import(&catalog("double"), "--at 2026-03-03");
    lake.ok("adopt --update");
    let findings = &lake.json("audit --rule view-broken")["findings"];
    assert_eq!(rows(findings, &["since/first_seen", "causes/0/subject"]), ["2026-03-03T00:00:00Z a.t.qty"]);
}

#[test]
fn a_table_last_seen_before_the_view_changed_decides_at_its_next_import() {
    let on = |column: &str| [view("b.v", &format!("SELECT id FROM a.t WHERE {column} > 0"), "id integer")];
    let lake = Lake::governing(&[table("a.t", "id int"), on("id")[0].clone()]);
    lake.import(&on("added"), "--at 2026-03-03");
    assert_eq!(verdicts(&lake), ["lineage-unknown b.v info"]);
    lake.import(&[table("a.t", "id int")], "--at 2026-03-04");
    // Seeing the view again, unchanged, raises no new doubt.
    lake.import(&on("added"), "--at 2026-03-05");
    assert_eq!(verdicts(&lake), ["view-broken b.v error"]);
    let episodes = rows(&lake.json("history")["episodes"], &["rule", "first_seen"]);
    assert!(episodes.contains(&"view-broken 2026-03-04T00:00:00Z".to_owned()), "{episodes:?}");
}

#[test]
fn the_columns_of_a_delta_table_prove_nothing() {
    let delta = with(table("a.t", "id int"), "/Parameters", json!({"table_type": "DELTA"}));
    let lake = Lake::governing(&[delta, view("a.v", "SELECT phone FROM t", "phone varchar")]);
    assert_eq!(verdicts(&lake), ["lineage-unknown a.v info"]);
}

#[test]
fn a_view_without_its_query_is_broken_when_a_table_that_it_lists_goes() {
    let definition = json!({"SubObjects": ["arn:aws:glue:eu-west-1:111122223333:table/a/t"]});
    let withheld =
        with(with(table("a.v", "id int"), "/TableType", "VIRTUAL_VIEW"), "/ViewDefinition", definition);
    let lake = Lake::governing(&[table("a.t", "id int"), withheld.clone()]);
    assert_eq!(lake.findings("--rule view-broken"), [""; 0]);
    lake.import(&[withheld], "");
    assert_eq!(lake.findings("--rule view-broken"), ["view-broken a.v error"]);
}

//! A review passes nothing off as safe or resolved that is only hidden, and says where personal data goes.

use crate::common::{Lake, table, view};

#[test]
fn a_change_of_meaning_is_not_rated_safe() {
    let lake = Lake::governing(&[table("shop.t", "a int")]);
    lake.ok("set shop.t.a sensitivity=personal");
    lake.commit("Label");
    lake.ok("set shop.t.a sensitivity=public definition=Anything");
    let review = lake.run("review --fail-on warning").exits(1).prints("existing queries still run");
    assert!(!review.stdout.contains("safe"), "{review}");
}

#[test]
fn deprecating_what_is_gone_and_repointing_a_reference_resolve_nothing() {
    let lake = Lake::governing(&[table("shop.t", "a int; b int"), table("shop.u", "fk int")]);
    lake.ok("set shop.u.fk references=shop.t.b");
    lake.commit("Refer");
    lake.ok("set shop.t.b deprecated=Soon");
    lake.ok("review --fail-on warning");
    lake.import(&[table("shop.t", "a int"), table("shop.u", "fk int")], "");
    lake.ok("review").prints("that hides field-removed on shop.t.b").prints("resolves 0");
    lake.run("review --fail-on breaking").exits(1);

    lake.git("checkout -q .");
    lake.ok("set shop.u.fk references=shop.t.a");
    lake.run("review --fail-on warning").exits(1).prints("that hides reference-broken").prints("resolves 0");
}

#[test]
fn a_reference_that_follows_a_rename_is_not_weakened() {
    let lake = Lake::governing(&[table("shop.t", "a int"), table("shop.u", "fk int")]);
    lake.ok("set shop.u.fk references=shop.t.a");
    lake.commit("Refer");
    lake.import(&[table("shop.t", "id int"), table("shop.u", "fk int")], "");
    lake.ok("rename shop.t.a id");
    assert!(!lake.ok("review").stdout.contains("claim-weakened"));
}

#[test]
fn a_key_follows_a_rename_on_another_branch_and_conflicts_with_a_deletion() {
    let lake = Lake::governing(&[table("shop.t", "a int; b int; c int")]);
    let on_branch = |name: &str, edit: &dyn Fn()| {
        lake.git(&format!("checkout -q -b {name} main"));
        edit();
        lake.commit(name);
    };
    on_branch("renamed", &|| drop(lake.ok("rename shop.t.a id")));
    on_branch("deleted", &|| lake.edit("model/shop/t.yaml", "  b:\n    hive_type: int\n", ""));
    on_branch("keyed", &|| {
        lake.ok("set shop.t primary_key=a,b");
        lake.ok("set shop.t.c references=shop.t.a");
    });
    lake.git("merge -q --no-edit renamed");
    let merged = lake.read("model/shop/t.yaml");
    assert!(merged.contains("primary_key: [id, b]") && merged.contains("references: shop.t.id"), "{merged}");
    lake.try_git("merge --no-edit deleted").exits(1).complains("primary_key");
}

#[test]
fn a_proposal_names_the_personal_data_that_it_adds_and_asks_whose_it_is() {
    let lake = Lake::governing(&[table("raw.cards", "id int; number string")]);
    lake.ok("set raw.cards.number sensitivity=restricted owner=payments");
    lake.commit("Label");
    let tables = [
        table("raw.cards", "id int; number string; phone_number string"),
        table("raw.leads", "contact struct<email:string>"),
        view("pub.v", "SELECT number AS ref FROM raw.cards", "ref varchar"),
    ];
    lake.import(&tables, "");
    let proposed = lake.ok("propose --branch p").stdout;
    for said in [proposed, lake.git("log -1 p"), lake.ok("review p --format markdown").stdout] {
        for words in
            ["it looks personal", "no sensitivity: contact.email", "table added, with restricted data"]
        {
            assert!(said.contains(words), "{words}: {said}");
        }
    }
    assert_eq!(lake.json("review p")["owners"], serde_json::json!(["payments"]));
}

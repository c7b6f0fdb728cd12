//! A proposal that promises or checks less says so, and hides no error.

use serde_json::{Value, json};

use crate::common::{Lake, rows, table, with};

const ORDERS: &str = "model/sales/orders.yaml";
const COLUMNS: &str = "id int; line int; email string; status string; ship struct<name:string,zip:string>";

fn tables(columns: &str) -> Vec<Value> {
    vec![table("sales.orders", columns), table("sales.customers", "id int")]
}

fn lake() -> Lake {
    let lake = Lake::governing(&tables(COLUMNS));
    lake.edit(ORDERS, "elements:", "primary_key: [id, line]\nelements:");
    lake.edit(ORDERS, "  line:\n", "    references: sales.customers.id\n  line:\n    required: true\n");
    lake.edit(ORDERS, "  status:\n", "    sensitivity: personal\n  status:\n    allowed_values: [a, b]\n");
    lake.append(ORDERS, "    sensitivity: internal\n");
    lake.commit("Define");
    lake
}

/// The level and subject of each `claim-weakened`, as GitHub is told.
fn weakened(lake: &Lake) -> Vec<String> {
    let said = lake.run("review --format github").stdout;
    let found = said.lines().filter_map(|line| line.split_once("title=claim-weakened::"));
    found
        .map(|(level, text)| {
            format!("{} {}", level[2..].split(' ').next().unwrap(), text.split(": ").next().unwrap())
        })
        .collect()
}

#[test]
fn a_weaker_claim_is_a_warning_and_a_stronger_one_is_not() {
    let lake = lake();
    for (old, new, subject) in [
        ("sensitivity: personal", "sensitivity: public", Some(".email")),
        ("    sensitivity: personal\n", "", Some(".email")),
        (
            "sensitivity: internal",
            "sensitivity: internal\n    fields: {zip: {sensitivity: public}}",
            Some(".ship.zip"),
        ),
        ("[id, line]", "[id, line, status]", Some("")),
        ("primary_key: [id, line]\n", "", Some("")),
        ("    references: sales.customers.id\n", "", Some(".id")),
        ("required: true", "required: false", Some(".line")),
        ("[a, b]", "[a, c]", Some(".status")),
        ("    allowed_values: [a, b]\n", "", Some(".status")),
        ("location: s3://lake/orders/\n", "", Some("")),
        ("read_settings: {}\n", "", Some("")),
        (",zip:string", "", Some(".ship.zip")),
        ("sensitivity: personal", "sensitivity: restricted", None),
        ("    sensitivity: internal", "sensitivity: internal", None),
        ("[id, line]", "[id]", None),
        ("[a, b]", "[a]", None),
    ] {
        lake.edit(ORDERS, old, new);
        assert_eq!(
            weakened(&lake),
            Vec::from_iter(subject.map(|it| format!("warning sales.orders{it}"))),
            "{old} to {new}"
        );
        lake.git("checkout -q .");
    }
    lake.edit(ORDERS, "personal", "public");
    lake.ok("review").prints("sensitivity lowered from personal to public").prints("claim-weakened");
    assert_eq!(rows(&lake.json("review")["weakened"], &["subject"]), ["sales.orders.email"]);
}

#[test]
fn following_the_catalog_weakens_nothing() {
    let lake = lake();
    let renamed = COLUMNS.replace("line", "line_no").replace("email", "mail").replace(",zip:string", "");
    lake.import(
        &[
            with(table("sales.orders", &renamed), "/StorageDescriptor/Location", Value::Null),
            table("sales.customers", "id int"),
        ],
        "",
    );
    for command in ["rename sales.orders.line line_no", "rename sales.orders.email mail", "adopt --update"] {
        lake.ok(command);
    }
    assert_eq!(weakened(&lake), [""; 0]);
    assert_eq!(
        rows(&lake.json("review")["resolved"], &["rule"]).iter().filter(|it| *it == "field-removed").count(),
        3
    );
}

#[test]
fn hiding_an_error_is_an_error_and_resolves_nothing() {
    let lake = lake();
    lake.import(&tables(&COLUMNS.replace("status string", "status date")), "");
    let status = "    allowed_values: [a, b]\n    hive_type: string\n";
    let ways: [(&dyn Fn(), &str); 6] = [
        (&|| lake.edit(ORDERS, status, "    allowed_values: [a, b]\n"), ".status"),
        (&|| lake.edit(ORDERS, &format!("  status:\n{status}"), ""), ".status"),
        (
            &|| {
                lake.edit(
                    ORDERS,
                    "  status:\n",
                    "  state:\n    formerly: [status]\n    planned: 2099-01-01\n",
                )
            },
            ".status",
        ),
        (&|| lake.write(ORDERS, "type: sales.orders\n"), ""),
        (&|| drop(lake.git(&format!("rm -q {ORDERS}"))), ""),
        (&|| lake.append("purport.yaml", "exclude: [sales.orders]\n"), ""),
    ];
    for (hide, subject) in ways {
        hide();
        lake.run("review").exits(1).prints("that hides field-type-drift on sales.orders.status");
        assert!(weakened(&lake).contains(&format!("error sales.orders{subject}")), "{:?}", weakened(&lake));
        assert!(!rows(&lake.json("review")["resolved"], &["rule"]).contains(&"field-type-drift".to_owned()));
        lake.git("reset -q --hard");
    }
    lake.ok("waive field-type-drift sales.orders.status --reason Known");
    lake.commit("Waive");
    lake.edit(ORDERS, status, "    allowed_values: [a, b]\n");
    assert_eq!(
        (weakened(&lake), &lake.json("review")["resolved"]),
        (vec!["warning sales.orders.status".to_owned()], &json!([]))
    );
}

/// With a retype that a review must not pass. Nothing is committed yet.
fn on_a_branch_that_calls_itself_governed() -> Lake {
    let lake = lake();
    lake.git("switch -qc sly");
    lake.edit(ORDERS, "hive_type: string", "hive_type: date");
    lake.append("purport.yaml", "governed_branch: sly\n");
    lake
}

#[test]
fn a_branch_that_calls_itself_governed_is_still_compared_with_the_real_base() {
    let lake = on_a_branch_that_calls_itself_governed();
    lake.run("review").exits(1).complains("main is the base");
    lake.commit("Take over");
    lake.run("review").exits(1).complains("main is the base").prints("now governs the branch sly");
    lake.git("branch -f main sly");
    assert_eq!(lake.ok("review").prints("0 changes").stderr, "");
}

#[test]
fn review_blames_a_new_mistake_and_not_an_old_snapshot() {
    let lake = lake();
    lake.edit(ORDERS, "sales.customers.id", "sales.gone.id");
    lake.git("rm -q model/sales/customers.yaml");
    lake.limit_snapshot_age("1d");
    lake.commit("Break");
    lake.edit(ORDERS, "sales.gone.id", "sales.typo.id");
    lake.run("review").exits(1).prints("refers to sales.typo.id");
    lake.git("checkout -q .");
    lake.ok("adopt sales.customers");
    lake.ok("review").prints("introduces 0 errors");
}

#[test]
fn a_clone_that_cannot_check_the_governed_branch_stops() {
    let lake = on_a_branch_that_calls_itself_governed();
    lake.commit("Take over");
    lake.git("switch -q main");
    for (name, flags) in [("shallow", "--depth 1"), ("two", "--depth 2"), ("single", "--single-branch")] {
        let clone = lake.cloned(name, &format!("{flags} -b sly"));
        clone.ok("sync --fetch-only");
        let refusal = clone.run("review").exits(2).complains("the base is not known").complains("--base");
        clone.git(refusal.stderr.split('`').nth(1).unwrap().strip_prefix("git ").unwrap());
        clone.run("review").exits(1).complains("main is the base");
    }
}

#[test]
fn a_governed_branch_of_another_name_reviews_its_work_tree() {
    let lake = lake();
    lake.git("branch -m master");
    lake.append("purport.yaml", "governed_branch: master\n");
    lake.commit("Rename the branch");
    let clones = [("shallow", "--depth 1"), ("single", "--single-branch"), ("whole", "")];
    let clones = clones.map(|(name, flags)| lake.cloned(name, flags));
    clones.iter().for_each(|clone| drop(clone.ok("sync --fetch-only")));
    clones[2].git("remote set-head origin --delete");
    for place in clones.iter().chain([&lake]) {
        place.edit(ORDERS, "hive_type: string", "hive_type: date");
        place.run("review").exits(1).prints("field-type-drift");
    }
}

#[test]
fn planning_what_is_gone_hides_an_error_and_postponing_is_a_warning() {
    let lake = lake();
    lake.import(&[table("sales.orders", &COLUMNS.replace("; status string", ""))], "");
    for (file, place, indent, subject) in [
        (ORDERS, "    allowed_values", "    ", "sales.orders.status"),
        ("model/sales/customers.yaml", "elements:", "", "sales.customers"),
    ] {
        let add = |line: &str| lake.edit(file, place, &format!("{indent}{line}\n{place}"));
        let resolves_removal =
            || rows(&lake.json("review")["resolved"], &["rule"]).iter().any(|it| it.ends_with("-removed"));
        add("planned: 2099-01-01");
        lake.run("review").exits(1).prints(&format!("-removed on {subject}"));
        assert_eq!((weakened(&lake), resolves_removal()), (vec![format!("error {subject}")], false));
        add("deprecated: Gone");
        assert_eq!((weakened(&lake), resolves_removal()), (vec![format!("warning {subject}")], false));
        lake.git("checkout -q .");
        add("planned: 2026-05-01");
        lake.commit("Plan");
        lake.edit(file, "2026-05-01", "2099-01-01");
        lake.ok("review").prints("postponed from 2026-05-01");
        assert_eq!((weakened(&lake), resolves_removal()), (vec![format!("warning {subject}")], false));
        lake.git("checkout -q .");
    }
    lake.append(ORDERS, "  coming:\n    hive_type: int\n    planned: 2099-01-01\n");
    assert_eq!(weakened(&lake), [""; 0]);
}

//! A view's query is governed, and sensitivity and definitions flow through it.

use serde_json::Value;

use crate::common::{Lake, rows, table, view};

const MASKED: &str = "SELECT id,\n  to_hex(sha256(to_utf8(email))) AS email\nFROM customers";

fn catalog(sql: &str) -> Vec<Value> {
    vec![
        table("crm.customers", "id bigint; email string; home struct<city:string,street:string>"),
        view("crm.hashed", MASKED, "id bigint; email varchar"),
        view(
            "crm.plain",
            "SELECT id, email, home FROM customers",
            "id bigint; email varchar; home row(city varchar, street varchar)",
        ),
        view("crm.shared", sql, "id bigint; email varchar"),
    ]
}

fn crm(sql: &str) -> Lake {
    let (lake, file) = (Lake::governing(&catalog(sql)), "model/crm/customers.yaml");
    lake.edit(file, "  email:\n", "  email:\n    sensitivity: personal\n    definition: Where we write.\n");
    lake.edit(file, "  home:\n", "  home:\n    fields:\n      street: {sensitivity: restricted}\n");
    lake.commit_at("Label", "2026-03-01T08:00:00Z");
    lake
}

#[test]
fn a_query_drifts_by_what_it_says_and_not_by_its_layout() {
    let lake = crm(MASKED);
    lake.import(
        &catalog("select ID, -- masked\n\"to_hex\"(SHA256(to_utf8(email))) as email from customers"),
        "",
    )
    .prints(", no change\n");
    assert_eq!(lake.drift(), [""; 0]);
    let edit = "added `WHERE id > 7`";
    lake.import(&catalog(&format!("{MASKED} WHERE id > 7")), "").prints(edit).prints(", 1 change\n");
    assert_eq!(lake.drift(), ["view-sql-drift crm.shared warning"]);
    lake.ok("audit").prints("added     WHERE id > 7");
    lake.ok("log crm.shared").prints(edit);
    let patch =
        lake.ok("diff --snapshots catalog~1 --patch").prints(edit).prints("FROM customers WHERE id > 7");
    assert!(!patch.stdout.contains("Presto View: "), "{patch}");
    lake.ok("propose --branch p");
    lake.ok("review p").prints(edit);
    lake.ok("adopt --update");
    assert_eq!(lake.git("diff --numstat"), "1\t1\tmodel/crm/shared.yaml");
    assert_eq!(lake.drift(), [""; 0]);
}

#[test]
fn unmasking_is_an_error_that_no_job_proposes() {
    for (before, after, severity) in [
        (MASKED, "SELECT id, email FROM customers", "error"),
        (MASKED, "SELECT id, lower(email) AS email FROM plain", "error"),
        ("SELECT id, email FROM hashed", "SELECT id, email FROM plain", "error"),
        (MASKED, "SELECT id, json_format(CAST(home AS json)) AS email FROM customers", "error"),
        (MASKED, "SELECT id, home.city AS email FROM customers", "warning"),
        (MASKED, "SELECT id, email FROM hashed", "warning"),
        (
            MASKED,
            "SELECT row_number() OVER (PARTITION BY email) AS id, md5(email) AS email FROM customers",
            "warning",
        ),
        ("SELECT id, email FROM customers", "SELECT id, email FROM plain", "warning"),
    ] {
        let lake = crm(before);
        lake.import(&catalog(after), "");
        assert_eq!(lake.drift(), [format!("view-sql-drift crm.shared {severity}")], "{after}");
        let left_out = lake.json("propose crm.shared --branch p")["left_out"].clone();
        assert_eq!(rows(&left_out, &["subject"]).len(), usize::from(severity == "error"), "{after}");
    }
}

#[test]
fn a_query_over_personal_data_that_cannot_be_resolved_is_left_to_a_person() {
    let lake = crm(MASKED);
    lake.import(&catalog("SELECT id, email FROM customers WHERE ???"), "");
    lake.ok("propose --branch p").prints("may unmask personal data").prints("Nothing to propose");
}

#[test]
fn a_column_inherits_unless_it_says_otherwise() {
    let lake = crm("SELECT count(email) AS id, min(email) AS email FROM plain");
    let inherited = |subject: &str| {
        rows(
            &Value::from(vec![lake.json(&format!("show {subject}"))]),
            &["effective_sensitivity", "sensitivity_from", "definition"],
        )
        .remove(0)
    };
    assert_eq!(inherited("crm.plain.email"), "personal crm.customers.email Where we write.");
    assert_eq!(inherited("crm.plain.home.street"), "restricted crm.customers.home.street null");
    assert_eq!(inherited("crm.plain.home.city"), "null null null");
    assert_eq!(inherited("crm.hashed.email"), "personal crm.customers.email null");
    assert_eq!(inherited("crm.shared.id"), "null null null");
    // The view's type can only raise it.
    lake.append("model/crm/shared.yaml", "sensitivity: internal\n");
    assert_eq!(
        [inherited("crm.shared.id"), inherited("crm.shared.email")],
        ["internal crm.shared null", "personal crm.customers.email null"]
    );

    for view in ["hashed", "plain"] {
        lake.edit(&format!("model/crm/{view}.yaml"), "  email:\n", "  email:\n    sensitivity: public\n");
    }
    lake.edit("model/crm/plain.yaml", "  home:\n", "  home:\n    sensitivity: personal\n");
    let exposed =
        Vec::from_iter(lake.findings("").into_iter().filter(|it| it.starts_with("sensitivity-exposed")));
    assert_eq!(
        exposed,
        ["sensitivity-exposed crm.plain.email warning", "sensitivity-exposed crm.plain.home warning"]
    );
    assert_eq!(inherited("crm.shared.email"), "internal crm.shared null");
}

#[test]
fn a_views_query_is_adopted_as_a_block() {
    let lake = Lake::governing(&catalog(MASKED));
    assert!(lake.read("model/crm/shared.yaml").contains("view_sql: |-\n  SELECT id,\n    to_hex("));
}

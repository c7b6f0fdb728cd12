//! A view's query is governed, and sensitivity and definitions flow through it.

use serde_json::{Value, json};

use crate::common::{Lake, rows, table, view, with};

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
            "SELECT row_number() OVER (PARTITION BY email) AS id, to_hex(md5(to_utf8(email))) AS email FROM customers",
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

/// The severity of the view's drift, and whether `propose` takes any of it.
fn outcome(lake: &Lake, view: &str) -> String {
    let severity =
        rows(&lake.json(&format!("audit {view} --rule view-sql-drift"))["findings"], &["severity"]).join("");
    let is_taken = lake.json(&format!("propose {view} --branch p"))["accepted"] != json!([]);
    format!("{severity}, {}", if is_taken { "proposed" } else { "left" })
}

#[test]
fn more_of_a_personal_field_is_an_error_and_another_part_of_it_is_left_to_a_person() {
    let cases = "
        substr(email, -4) | email | error, left
        regexp_replace(email, '^[^@]+', '*') | lower(email) | error, left
        CASE WHEN current_user = 'dpo' THEN email END | email | error, left
        to_base64(encrypt(to_utf8(email))) | coalesce(email, '') | error, left
        CAST(email AS varchar(3)) | CAST(email AS varchar) | error, left
        substr(email, -4) | substr(email, -4) || email | error, left
        substr(email, -4) | substr(email, -8) | warning, left
        if(id < 9, email) | if(id < 99, email) | warning, left
        to_hex(sha256(to_utf8(concat(email, 'salt')))) | to_hex(sha256(to_utf8(email))) | warning, left
        CAST(NULL AS varchar) | to_hex(sha256(to_utf8(email))) | warning, left
        trim(lower(email)) | email | warning, proposed
        email | substr(email, -4) | warning, proposed
        substr(email, -4) | substr(c.email, -4) | warning, proposed
    ";
    for case in cases.trim().lines() {
        let [before, after, expected] = Vec::from_iter(case.trim().split(" | "))[..] else {
            panic!("{case}")
        };
        let query = |column: &str| format!("SELECT id, {column} AS email FROM customers c");
        let lake = crm(&query(before));
        lake.import(&catalog(&query(after)), "");
        assert_eq!(outcome(&lake, "crm.shared"), expected, "{case}");
    }
}

#[test]
fn a_lost_condition_on_personal_rows_is_left_to_a_person_and_a_further_one_is_not() {
    for (rest, expected) in [
        ("", "warning, left"),
        ("WHERE id < 9 OR id > 20", "warning, left"),
        ("WHERE id < 9 UNION ALL SELECT id, email FROM plain", "warning, left"),
        ("JOIN (SELECT id FROM customers) other USING (id) WHERE id < 9", "warning, left"),
        ("WHERE id > 2 AND (id < 9)", "warning, proposed"),
    ] {
        let lake = crm("SELECT id, email FROM customers WHERE id < 9");
        lake.import(&catalog(&format!("SELECT id, email FROM customers {rest}")), "");
        assert_eq!(outcome(&lake, "crm.shared"), expected, "{rest}");
    }
}

#[test]
fn a_condition_counts_wherever_the_rows_pass_it() {
    let catalog = |sql: &str| {
        let consented =
            view("crm.ok", "SELECT id, email FROM customers WHERE id < 9", "id bigint; email varchar");
        [catalog(sql), vec![consented]].concat()
    };
    for (after, expected) in [
        ("SELECT id, email FROM customers", "warning, left"),
        (
            "WITH unused AS (SELECT * FROM customers c WHERE c.id < 9) SELECT id, email FROM plain",
            "warning, left",
        ),
        ("SELECT id, email FROM unseen.customers", "warning, left"),
        (
            "WITH used AS (SELECT * FROM customers c WHERE c.id < 9) SELECT id, email FROM used",
            "warning, proposed",
        ),
    ] {
        let lake = Lake::governing(&catalog("SELECT id, email FROM ok"));
        lake.ok("set crm.customers.email sensitivity=personal");
        lake.commit("Label");
        lake.import(&catalog(after), "");
        assert_eq!(outcome(&lake, "crm.shared"), expected, "{after}");
    }
}

#[test]
fn each_dialect_is_read_and_compared_as_itself() {
    let catalog = |dialects: &[(&str, &str)]| {
        let one = |(dialect, column): &(&str, &str)| json!({"Dialect": dialect, "ViewOriginalText": format!("SELECT {column} AS email FROM crm.t")});
        let definition = json!({"Representations": Vec::from_iter(dialects.iter().map(one))});
        let plain = with(table("crm.v", "email string"), "/TableType", "VIRTUAL_VIEW");
        [table("crm.t", "email string"), with(plain, "/ViewDefinition", definition)]
    };
    let spark = ("SPARK", "md5(email)");
    for (before, after) in [
        (&[spark, ("REDSHIFT", r#"md5("email")"#)][..], &[spark, ("REDSHIFT", r#""email""#)][..]),
        (&[spark], &[spark, ("REDSHIFT", "email")]),
        (&[spark, ("REDSHIFT", "email")], &[("SPARK", "email"), ("REDSHIFT", "email")]),
    ] {
        let lake = Lake::governing(&catalog(before));
        lake.ok("set crm.t.email sensitivity=personal");
        lake.commit("Label");
        lake.import(&catalog(after), "");
        assert_eq!(outcome(&lake, "crm.v"), "error, left", "{after:?}");
        assert_eq!(lake.json("lineage crm.v")["views"][0]["columns"][0]["derivation"], "copy");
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

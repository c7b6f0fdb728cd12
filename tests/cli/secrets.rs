//! No secret and no value of a condition reaches git, and masking them causes no drift and hides none.

use serde_json::{Value, json};

use crate::common::{Lake, csv, table, view, with};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-2-secrets");

/// Every file of every commit, with Athena's views decoded, and every message.
fn all_of_git(lake: &Lake) -> String {
    let log = lake.git("log --all -p");
    let encoded = log.split("Presto View: ").skip(1).filter_map(|rest| rest.split(' ').next());
    let decode = |text| base64::Engine::decode(&base64::engine::general_purpose::STANDARD, text).unwrap();
    let decoded: String = encoded.map(|text| String::from_utf8(decode(text)).unwrap()).collect();
    log + &decoded
}

#[test]
fn a_secret_is_masked_wherever_it_stands() {
    let noted =
        with(table("shop.t", "a int"), "/Description", "Set at password reset date; password=hunter1");
    let noted = with(noted, "/StorageDescriptor/Columns/0/Comment", "host=db pwd=hunter2");
    let noted = with(noted, "/Parameters/options", r#"{"user": "etl", "password": "hunter3"}"#);
    let noted =
        with(noted, "/IcebergTableMetadata", json!({"Properties": {"s3.secret-access-key": "hunter4"}}));
    let nested = table("shop.n", "s struct<token:string COMMENT 'password=hunter5',b:int>");
    let sql =
        "SELECT hmac_sha256(a, to_utf8('hunter6')) AS h, 'jdbc:mysql://db/x?password=hunter7' AS u FROM t";
    let lake = Lake::governing(&[noted, nested, view("shop.v", sql, "h varbinary; u varchar")]);
    let stored = all_of_git(&lake);
    assert!(!stored.contains("hunter"), "{stored}");
    assert!(stored.contains("Set at password reset date; password=****"));
    assert!(lake.read("model/shop/v.yaml").contains("password=****' AS u FROM t"));
    lake.ok("show shop.n").prints("s.b");
    assert_eq!(lake.drift(), [""; 0]);
}

#[test]
fn a_view_that_gives_out_a_personal_field_after_a_token_parameter_has_drifted() {
    let linking = |column: &str| {
        let sql = format!("SELECT 'https://shop.example/u?token='||{column} AS link FROM t");
        [table("shop.t", "code string; email string"), view("shop.v", &sql, "link varchar")]
    };
    let lake = Lake::governing(&linking("code"));
    lake.ok("set shop.t.email sensitivity=personal");
    lake.import(&linking("email"), "");
    assert_eq!(lake.drift(), ["view-sql-drift shop.v error"]);
}

#[test]
fn a_condition_is_stored_without_its_values_and_still_told_from_others() {
    let lake = Lake::governing(&[csv("shop.t", ",")]);
    lake.ok("set shop.t.id required=true");
    let prove = |name: &str, day: u32, violations: u64| {
        let flags = format!("--where \"name = '{name}@example.com'\"");
        let at = format!("2026-05-{day} 06:00:00");
        let result = lake.check_result(&flags, ("shop.t.id", "required"), &at, [violations, 10]);
        assert!(!result.contains("@example.com"));
        lake.ok(&format!("prove {}", lake.input("result.csv", result)));
        lake.states("")
    };
    prove("first", 20, 1);
    lake.run("audit").exits(1).prints("where name = ?: a null");
    assert_eq!(prove("second", 21, 0), ["shop.t.id required refuted"]);
    assert_eq!(prove("first", 22, 0), ["shop.t.id required partial"]);
    assert!(!all_of_git(&lake).contains("first@"));
}

fn released() -> (Lake, Vec<Value>) {
    let lake = Lake::empty();
    lake.git(&format!("clone -q '{FIXTURE}/repository.bundle' ."));
    let export: Value =
        serde_json::from_str(include_str!("../fixtures/format-2-secrets/export.json")).unwrap();
    (lake, export["TableList"].as_array().unwrap().clone())
}

#[test]
fn what_a_release_stored_with_its_secrets_shows_no_drift_and_passes_none_on() {
    let (lake, tables) = released();
    assert!(lake.read("model/shop/noted.yaml").contains("example-secret"));
    assert_eq!(lake.drift(), [""; 0]);
    lake.import(&tables, "").prints(", no change\n");
    assert_eq!(lake.drift(), [""; 0]);
    lake.ok("adopt --update").prints("Nothing to change");
    assert!(!lake.ok("diff --snapshots catalog~1 --patch").stdout.contains("example-secret"));
    assert!(!lake.ok("proofs").prints("where email = ?").stdout.contains("a@example.com"));
    std::fs::remove_dir_all(lake.root.join("model")).unwrap();
    lake.ok("adopt --catalog catalog~1");
    assert_eq!(lake.try_git("grep example-secret -- model").stdout, "");
}

#[test]
fn a_refutation_that_a_release_stored_is_lifted_under_the_same_condition() {
    let (lake, _) = released();
    let flags = "--where \"EMAIL='a@example.com'\"";
    let result = |flags: &str| {
        lake.check_result(flags, ("shop.noted.code", "required"), "2026-05-31 06:00:00", [0, 9])
    };
    lake.ok(&format!("prove {}", lake.input("result.csv", result(flags)))).prints("No longer refuted");
}

#[test]
fn what_a_release_left_out_of_a_type_is_noted_until_it_is_pinned() {
    let (lake, mut tables) = released();
    lake.import(&tables, "");
    let unpinned = || lake.findings("--rule settings-unpinned");
    assert_eq!(
        unpinned(),
        ["delimited", "encoded", "joined", "linked"]
            .map(|name| format!("settings-unpinned shop.{name} info"))
    );
    lake.ok("adopt --pin");
    assert_eq!((unpinned(), lake.drift()), (vec![], vec![]));
    assert!(lake.read("model/shop/joined.yaml").contains("token='||code"));
    assert!(lake.read("model/shop/linked.yaml").contains("111122223333:sales.orders"));

    // A setting that changes after the upgrade is drift, even if the type was never pinned.
    lake.git("checkout -q .");
    tables[1] = with(tables[1].clone(), "/Parameters/field.delim", ",");
    lake.import(&tables, "");
    assert_eq!(lake.drift(), ["read-settings-drift shop.delimited error"]);
}

#[test]
fn a_secret_across_two_parts_of_a_spark_schema_is_masked() {
    let field = json!({"name": "a", "type": "long", "metadata": {"comment": "password=hunter1"}});
    let schema = json!({"type": "struct", "fields": [field]}).to_string();
    let (first, second) = schema.split_at(schema.find("word=").unwrap());
    let parameters = json!({
        "spark.sql.sources.provider": "parquet",
        "spark.sql.sources.schema.numParts": "2",
        "spark.sql.sources.schema.part.0": first,
        "spark.sql.sources.schema.part.1": second,
    });
    let lake = Lake::governing(&[with(table("shop.t", "col array<string>"), "/Parameters", parameters)]);
    assert!(!all_of_git(&lake).contains("hunter"));
    assert!(lake.read("model/shop/t.yaml").contains("bigint"));
}

//! `environments` and `--env`.

use serde_json::{Value, json};

use crate::common::{Lake, export, rows, table, view, with};

fn tables(prefix: &str, bucket: &str, key_type: &str) -> Vec<Value> {
    let folder = format!("s3://{bucket}/{prefix}sales.db/stg_orders");
    let orders = with(
        table(&format!("{prefix}sales.stg_orders"), &format!("id {key_type}; n int")),
        "/StorageDescriptor/Location",
        folder.as_str(),
    );
    let settings =
        json!({"classification": "parquet", "storage.location.template": format!("{folder}/${{n}}")});
    let sql = format!(
        "SELECT stg_orders.id FROM (SELECT 1) AS one, \"{prefix}sales\".stg_orders, {prefix}sales.\"stg_orders$partitions\" p WHERE '{folder}' > ''"
    );
    vec![with(orders, "/Parameters", settings), view(&format!("{prefix}bi.ids"), &sql, "id bigint")]
}

fn lake() -> Lake {
    let lake = Lake::governing(&tables("", "lake", "bigint"));
    lake.append("purport.yaml", "environments:\n  staging:\n    databases: {'stg_*': '*'}\n    locations: {'s3://stg/': 's3://lake/'}\n");
    lake.ok("set sales.stg_orders.id required=yes");
    lake.commit_at("Add staging", "2026-03-02T06:00:00Z");
    lake.import(&tables("stg_", "stg", "bigint"), "--env staging --at 2026-03-03");
    lake
}

#[test]
fn staging_shows_its_drift_under_the_models_names_and_nothing_else() {
    let lake = lake();
    assert_eq!(lake.findings("--env staging"), lake.findings(""));
    assert_eq!(lake.json("diff --snapshots catalog catalog-staging")["changes"], json!([]));
    lake.import(&tables("stg_", "stg", "string"), "--env staging --at 2026-03-04");
    lake.run("audit --env staging")
        .exits(1)
        .prints("field-type-drift  sales.stg_orders.id")
        .prints("view-broken  bi.ids")
        .prints("clean on 2026-03-03");
    lake.ok("audit --env staging --as-of 2026-03-03");
    lake.ok("audit");
    lake.ok("log --env staging sales").prints("sales.stg_orders.id");
    assert_eq!(
        rows(&lake.json("history --env staging")["episodes"], &["subject"]),
        ["bi.ids", "sales.stg_orders.id"]
    );
    let compared = lake.json("diff --snapshots catalog catalog-staging");
    assert_eq!(rows(&compared["changes"], &["subject", "after"]), ["sales.stg_orders.id string"]);
    assert_eq!(compared["unchecked_changes"], json!([]));
    assert!(lake.git("ls-tree -r --name-only catalog-staging").contains("databases/stg_sales/"));
}

#[test]
fn nothing_shapes_the_model_after_staging() {
    let lake = lake();
    for command in ["adopt --update", "propose --branch b", "set sales owner=x", "waive --prune"] {
        for flag in ["--env staging", "--catalog-branch catalog-staging"] {
            lake.refuses(&format!("{command} {flag}"), &["environment staging"]);
        }
    }
    let staging = lake.input("staging.json", export(&tables("stg_", "stg", "bigint")));
    assert!(lake.ok(&format!("import {staging}")).stderr.contains("import it with `--env staging`"));
    lake.refuses("audit --env stagin", &["did you mean `staging`"]);
}

#[test]
fn two_databases_may_not_get_one_name() {
    let lake = lake();
    let production = lake.input("production.json", export(&tables("", "lake", "bigint")[..1]));
    lake.refuses(&format!("import --env staging {production}"), &["both stg_sales and sales"]);
    for (map, cause) in [("a: x, b: X", "two databases to the name x"), ("'a_*': x", "one `*` in both")] {
        lake.write("purport.yaml", format!("format: 2\nenvironments:\n  s: {{databases: {{{map}}}}}\n"));
        lake.refuses("check", &["purport.yaml:3", cause]);
    }
}

#[test]
fn each_environment_has_its_own_evidence() {
    let (lake, claim) = (lake(), ("sales.stg_orders.id", "required"));
    let result = lake.check_result("--env staging", claim, "2026-05-20 06:00:00", [0, 5]);
    assert!(result.ends_with("\"catalog-staging\",\"stg_sales.stg_orders\"\n"), "{result}");
    let file = lake.input("staging.csv", result);
    lake.refuses(&format!("prove {file}"), &["catalog-staging"]);
    lake.ok(&format!("prove {file} --env staging")).prints("evidence/catalog-staging");
    assert_eq!(
        [lake.states("--env staging"), lake.states("")],
        [["sales.stg_orders.id required proved"], ["sales.stg_orders.id required unchecked"]]
    );
}

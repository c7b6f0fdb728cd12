//! `audit --plan`.

use serde_json::{Value, json};

use crate::common::{Lake, drift_in, export, rows, table, view, with};

fn shop() -> Lake {
    Lake::governing(&[
        table("shop.orders", "id bigint; email string | day string"),
        view("bi.mail", "SELECT email FROM shop.orders", "email varchar"),
    ])
}

/// An `aws_glue_catalog_table` as the provider has it in a plan.
fn resource(name: &str, columns: &str) -> Value {
    let column = |text: &str| {
        let (name, hive_type) = text.trim().split_once(' ').unwrap();
        json!({"name": name, "type": hive_type, "comment": "", "parameters": {}})
    };
    json!({
        "name": name, "database_name": "shop", "catalog_id": "111122223333", "region": "us-east-1", "description": "", "retention": 0,
        "parameters": {}, "partition_keys": [column("day string")],
        "storage_descriptor": [{"location": "", "columns": Vec::from_iter(columns.split(';').map(column)), "ser_de_info": []}],
    })
}

fn terraform(lake: &Lake, changes: &[Value]) -> String {
    let resource = |change| json!({"address": "aws_glue_catalog_table.t", "mode": "managed", "type": "aws_glue_catalog_table", "change": change});
    lake.input(
        "plan.json",
        json!({"format_version": "1.2", "resource_changes": Vec::from_iter(changes.iter().map(resource))})
            .to_string(),
    )
}

fn update(before: &str, after: &str) -> Value {
    json!({"actions": ["update"], "before": resource("orders", before), "after": resource("orders", after)})
}

#[test]
fn a_plan_changes_only_what_differs_between_its_sides_and_records_nothing() {
    let lake = shop();
    let (refs, plan) =
        (lake.git("for-each-ref"), terraform(&lake, &[update("id bigint; email string", "id string")]));
    let report = lake.json(&format!("audit --plan {plan}"));
    let found = [
        "field-type-drift shop.orders.id error",
        "field-removed shop.orders.email error",
        "view-broken bi.mail error",
    ];
    assert_eq!(rows(&report["findings"], &["rule", "subject", "severity"]), found);
    assert_eq!(
        rows(&report["changes"], &["subject", "change"]),
        ["shop.orders.id changed", "shop.orders.email removed"]
    );
    assert_eq!(report["findings"][1]["breaks"][0]["subject"], "bi.mail");
    for format in ["text", "markdown", "github", "gitlab", "junit"] {
        lake.run(&format!("audit --plan {plan} --format {format}")).exits(1).prints("view-broken");
    }
    assert_eq!(lake.git("for-each-ref"), refs);
}

#[test]
fn it_is_quiet_where_the_model_was_changed_first_and_about_drift_that_stands() {
    let lake = shop();
    lake.import(
        &[with(
            table("shop.orders", "id bigint; email string | day string"),
            "/Parameters/classification",
            "csv",
        )],
        "",
    )
    .exits(0);
    lake.edit("model/shop/orders.yaml", "hive_type: bigint", "hive_type: string");
    let plan = terraform(&lake, &[update("id bigint; email string", "id string; email string")]);
    lake.ok(&format!("audit --plan {plan} --fail-on note")).prints("1 change");
}

#[test]
fn an_unknown_or_sensitive_value_is_not_checked_and_never_removed_or_printed() {
    let lake = shop();
    let mut after = resource("orders", "id bigint; email string");
    after["storage_descriptor"][0]["columns"][0].as_object_mut().unwrap().remove("type");
    after["description"] = json!("hunter2");
    let hidden = json!({"parameters": true, "storage_descriptor": [{"location": true, "ser_de_info": true, "columns": [{"type": true}, {}]}]});
    for actions in [json!(["update"]), json!(["delete", "create"])] {
        let change = json!({"actions": actions, "before": resource("orders", "id bigint; email string"), "after": after,
            "after_unknown": hidden, "after_sensitive": {"description": true}});
        let plan = terraform(&lake, &[change]);
        let report = lake.json(&format!("audit --plan {plan}"));
        assert_eq!((&report["findings"], &report["changes"]), (&json!([]), &json!([])), "{report:#}");
        assert_eq!(report["not_checked"].as_array().unwrap().len(), 5, "{report:#}");
        assert!(!report.to_string().contains("hunter2"));
        lake.ok(&format!("audit --plan {plan} --format github")).prints("title=not-checked::shop.orders.id");
    }
    let nameless = with(resource("orders", "id bigint"), "/name", Value::Null);
    let change = json!({"actions": ["delete", "create"], "before": resource("orders", "id bigint"), "after": nameless});
    lake.ok(&format!("audit --plan {}", terraform(&lake, &[change]))).prints("aws_glue_catalog_table.t");
}

#[test]
fn dropping_a_database_drops_its_tables_even_if_it_was_seen_in_part() {
    let lake = Lake::new();
    lake.import(&[table("shop.orders", "id bigint")], "--partial").exits(0);
    lake.ok("adopt");
    let change = json!({"address": "d", "mode": "managed", "type": "aws_glue_catalog_database", "change": {"actions": ["delete"], "before": {"name": "shop"}}});
    let plan = lake.input("plan.json", json!({"resource_changes": [change]}).to_string());
    assert_eq!(drift_in(&lake.json(&format!("audit --plan {plan}"))), ["dataset-removed shop.orders error"]);
}

#[test]
fn glues_tables_and_a_table_input_add_and_replace_and_remove_nothing() {
    let lake = shop();
    let other = lake.input("other.json", export(&[table("shop.new", "a int")]));
    assert!(drift_in(&lake.json(&format!("audit --plan {other}"))).is_empty());
    let mut input = table("shop.orders", "id bigint; email string; more int | day string");
    input.as_object_mut().unwrap().remove("DatabaseName");
    let request =
        lake.input("request.json", json!({"DatabaseName": "shop", "TableInput": input}).to_string());
    let bare = lake.input("bare.json", input.to_string());
    for plan in [request, format!("{bare} --database shop")] {
        assert_eq!(
            drift_in(&lake.json(&format!("audit --plan {plan}"))),
            ["field-added shop.orders.more warning"]
        );
    }
    lake.refuses(&format!("audit --plan {bare}"), &["--database"]);
}

#[test]
fn a_plan_goes_to_the_source_of_its_region_and_account() {
    let lake = Lake::new();
    lake.append(
        "purport.yaml",
        "sources:\n  111122223333/us-east-1: {}\n  111122223333/eu-west-1: {databases: {'*': 'eu_*'}}\n",
    );
    let orders = [table("shop.orders", "id bigint | day string")];
    for region in ["us-east-1", "eu-west-1"] {
        lake.import(&orders, &format!("--source 111122223333/{region}")).exits(0);
    }
    lake.ok("adopt");
    let in_region =
        |region: &str| terraform(&lake, &[with(update("id bigint", "id string"), "/after/region", region)]);
    assert_eq!(
        drift_in(&lake.json(&format!("audit --plan {}", in_region("eu-west-1")))),
        ["field-type-drift eu_shop.orders.id error"]
    );
    lake.ok(&format!("audit --plan {}", in_region("ap-south-1"))).prints("the plan is for ap-south-1");
    let tables = lake.input("tables.json", export(&orders));
    lake.refuses(&format!("audit --plan {tables}"), &["any of", "--source"]);
    lake.ok(&format!("audit --plan {tables} --source 111122223333/eu-west-1"));
}

#[test]
fn what_is_no_plan_is_refused_with_the_next_step() {
    let lake = shop();
    for text in [
        "PK\x03\x04",
        "",
        r#"{"format_version": "1.0", "values": {}}"#,
        r#"{"@level": "info"}"#,
        "Plan: 1 to add\n",
        r#"{"a": 1}"#,
    ] {
        lake.refuses(
            &format!("audit --plan {}", lake.input("plan.json", text)),
            &["plan.json", "terraform show -json"],
        );
    }
    lake.refuses(
        &format!("audit --plan {}", lake.input("plan.json", r#"{"planned_values": {}, "errored": true}"#)),
        &["could not finish"],
    );
}

fn manifest(lake: &Lake, models: &[(&str, &str, Value)]) -> String {
    let node = |(name, sql, config): &(&str, &str, Value)| {
        let node = json!({"resource_type": "model", "name": name, "alias": name, "schema": "mart", "database": "awsdatacatalog",
            "package_name": "p", "config": config, "compiled_code": sql,
            "depends_on": {"nodes": if sql.contains("mart.people") { json!(["model.p.people"]) } else { json!([]) }}});
        (format!("model.p.{name}"), node)
    };
    let metadata = json!({"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "adapter_type": "athena", "project_name": "p"});
    let nodes = serde_json::Map::from_iter(models.iter().map(node));
    lake.input("manifest.json", json!({"metadata": metadata, "nodes": nodes, "sources": {}}).to_string())
}

#[test]
fn a_dbt_manifest_gives_each_models_columns_and_the_masks_that_it_removes() {
    let lake = Lake::governing(&[
        table("shop.users", "id bigint; email string"),
        table("mart.people", "id bigint; key varchar(64)"),
        table("mart.ids", "id bigint"),
    ]);
    lake.ok("set shop.users.email sensitivity=personal");
    let plan_with = |people: &str, config: Value| {
        manifest(
            &lake,
            &[
                ("people", people, config),
                ("ids", "SELECT id FROM mart.people", json!({"materialized": "table"})),
            ],
        )
    };
    let plan = |people: &str| plan_with(people, json!({"materialized": "table"}));
    let findings =
        |plan: String| rows(&lake.json(&format!("audit --plan {plan}"))["findings"], &["rule", "subject"]);
    let hashed = "SELECT id, to_hex(sha256(to_utf8(email))) AS key FROM shop.users";
    lake.ok(&format!("audit --plan {}", plan(hashed))).prints("no earlier run of 2 models");
    lake.ok(&format!("trace {} --at 2026-05-31", plan(hashed)));
    let unchanged = lake.json(&format!("audit --plan {}", plan(hashed)));
    assert_eq!([&unchanged["findings"], &unchanged["changes"], &unchanged["not_checked"]], [&json!([]); 3]);
    assert_eq!(
        findings(plan("SELECT id, lower(email) AS key FROM shop.users")),
        ["mask-removed mart.people.key"]
    );
    let retyped = hashed.replace("id,", "CAST(id AS varchar) AS id,");
    assert_eq!(findings(plan(&retyped)), ["field-type-drift mart.ids.id", "field-type-drift mart.people.id"]);
    let dropped = hashed.replace("id,", "");
    assert_eq!(findings(plan(&dropped)), ["field-removed mart.people.id", "job-broken mart.ids"]);
    assert!(
        findings(plan_with(hashed, json!({"materialized": "view"})))
            .contains(&"dataset-kind-drift mart.people".to_owned())
    );
    lake.ok(&format!("audit --plan {}", plan_with(hashed, json!({"partitioned_by": ["key"]}))))
        .prints("`partitioned_by`");
    for always in [json!({"on_schema_change": "fail"}), json!({"full_refresh": true})] {
        assert_eq!(
            findings(plan_with(&dropped, with(always, "/materialized", "incremental")))[0],
            "field-removed mart.people.id"
        );
    }
    let incremental = plan_with(&dropped, json!({"materialized": "incremental"}));
    lake.ok(&format!("audit --plan {incremental}")).prints("only a full refresh changes id");
}

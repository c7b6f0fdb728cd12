//! `annotate` from a dbt manifest, and `export --except`. `.ci/checks/export.sh` does both with dbt itself.

use serde_json::{Value, json};

use crate::common::{Lake, with};

const ORDERS: &str = "model/sales/orders.yaml";
const CUSTOMERS: &str = "model/crm/customers.yaml";
const PEOPLE: &str = "source.shop.raw.people";

fn manifest() -> Value {
    serde_json::from_str(include_str!("../fixtures/dbt/manifest.json")).unwrap()
}

fn bare() -> Lake {
    let lake = Lake::new();
    lake.write(
        ORDERS,
        "type: sales.orders\nelements:\n  id: {hive_type: bigint}\n  customer: {hive_type: bigint}\n  \
         state: {hive_type: string}\n  ship_to: {hive_type: \"struct<postcode:string>\"}\n  dt: {hive_type: date}\n",
    );
    lake.write(
        CUSTOMERS,
        "type: crm.customers\nelements:\n  id: {hive_type: bigint}\n  email: {hive_type: string}\n",
    );
    lake
}

/// Returns all that the command printed.
fn run(lake: &Lake, command: &str, manifest: &Value) -> String {
    let run = lake.ok(&format!("{command} {}", lake.input("manifest.json", manifest.to_string())));
    format!("{}{}", run.stdout, run.stderr)
}

fn yaml(lake: &Lake, path: &str) -> Value {
    serde_yaml::from_str(&lake.read(path)).unwrap()
}

fn add_test(manifest: &mut Value, node: &str, name: &str, kwargs: Value) {
    let id = format!("test.shop.{}", manifest["nodes"].as_object().unwrap().len());
    manifest["nodes"][id] = json!({"attached_node": node, "test_metadata": {"name": name, "kwargs": kwargs}});
}

#[test]
fn documentation_constraints_and_strict_tests_become_claims() {
    let lake = bare();
    let printed = run(&lake, "annotate", &manifest());
    assert_eq!(
        yaml(&lake, CUSTOMERS),
        json!({
            "type": "crm.customers", "definition": "Everyone who has ordered.", "owner": "crm-team",
            "tags": ["core", "daily"], "primary_key": ["id"],
            "elements": {
                "id": {"hive_type": "bigint", "required": true},
                "email": {"hive_type": "string", "definition": "Where receipts go.", "sensitivity": "personal"},
            },
        })
    );
    let postcode = json!({"definition": "As the customer typed it.", "required": true});
    assert_eq!(
        yaml(&lake, ORDERS),
        json!({
            "type": "sales.orders", "definition": "Paid orders.", "owner": "finance-data", "primary_key": ["id", "dt"],
            "elements": {
                "id": {"hive_type": "bigint", "required": true},
                "customer": {"hive_type": "bigint", "references": "crm.customers.id"},
                "state": {"hive_type": "string", "allowed_values": ["open", "007", "1"]},
                "ship_to": {"hive_type": "struct<postcode:string>", "fields": {"postcode": postcode}},
                "dt": {"hive_type": "date"},
            },
        })
    );
    for notice in [
        "test.shop.recent_state: no claim, since it is weakened by `where: dt > ?`",
        "test.shop.mostly_customer: no claim, since it is weakened by `warn_if: >10`",
        "test.shop.not_null_people_email: no claim, since it is disabled",
        "1 test of other kinds: checks.not_null",
        "its `check` constraint is no claim",
        "contains_pii",
    ] {
        assert!(printed.contains(notice), "{notice} is not in {printed}");
    }
    let before = [ORDERS, CUSTOMERS].map(|path| lake.read(path));
    run(&lake, "annotate --overwrite", &manifest());
    assert_eq!([ORDERS, CUSTOMERS].map(|path| lake.read(path)), before);
}

#[test]
fn of_two_possible_keys_only_meta_chooses_one() {
    let (lake, mut manifest) = (bare(), manifest());
    for test in ["unique", "not_null"] {
        add_test(&mut manifest, PEOPLE, test, json!({"column_name": "email"}));
    }
    assert!(run(&lake, "annotate", &manifest).contains("each of email, id is unique and not null"));
    assert_eq!(yaml(&lake, CUSTOMERS)["primary_key"], Value::Null);
    manifest["sources"][PEOPLE]["meta"]["primary_key"] = "email".into();
    run(&lake, "annotate", &manifest);
    assert_eq!(yaml(&lake, CUSTOMERS)["primary_key"], json!(["email"]));
}

#[test]
fn a_ref_means_the_version_that_it_names_or_else_the_latest() {
    for (to, target) in [("ref('c', v=1)", "crm.customers.id"), ("ref('shop', 'c')", "sales.orders.id")] {
        let (lake, mut manifest) = (bare(), manifest());
        for (version, schema, alias) in [(1, "crm", "customers"), (2, "sales", "orders")] {
            manifest["nodes"][format!("model.shop.c.v{version}")] = json!({
                "resource_type": "model", "package_name": "shop", "name": "c", "schema": schema, "alias": alias,
                "version": version, "latest_version": 2,
            });
        }
        manifest["nodes"]["test.shop.customer_exists"]["test_metadata"]["kwargs"]["to"] = to.into();
        run(&lake, "annotate", &manifest);
        assert_eq!(yaml(&lake, ORDERS)["elements"]["customer"]["references"], target);
    }
}

#[test]
fn what_dbt_says_twice_and_differently_stops_nothing() {
    let (lake, mut manifest) = (bare(), manifest());
    manifest["sources"]["source.shop.sales.orders"] = json!({
        "resource_type": "source", "source_name": "sales", "name": "orders", "schema": "sales",
        "description": "Something else.", "tags": ["mart"],
    });
    let values = json!({"column_name": "state", "values": ["open"]});
    add_test(&mut manifest, "model.shop.fct_orders", "accepted_values", values);
    let printed = run(&lake, "annotate", &manifest);
    assert!(printed.contains("passed over definition of sales.orders"), "{printed}");
    assert!(printed.contains("sales.orders.state gets no allowed_values"), "{printed}");
    let orders = yaml(&lake, ORDERS);
    assert_eq!((&orders["definition"], &orders["tags"]), (&json!("Paid orders."), &json!(["mart"])));
    assert_eq!(orders["elements"]["state"], json!({"hive_type": "string"}));
}

#[test]
fn inherited_values_and_the_catalogs_descriptions_are_not_taken_back() {
    let lake = bare();
    lake.edit(CUSTOMERS, "email: {", "email: {description: Where receipts go., ");
    let inherited = json!({"owner": "a", "owner_from": "defaults", "sensitivity": "personal", "sensitivity_from": "crm.customers"});
    run(
        &lake,
        "annotate",
        &with(manifest(), &format!("/sources/{PEOPLE}/columns/email/config/meta"), inherited),
    );
    let email = &yaml(&lake, CUSTOMERS)["elements"]["email"];
    assert_eq!(*email, json!({"description": "Where receipts go.", "hive_type": "string"}));
}

#[test]
fn other_json_is_refused_with_the_cause() {
    let lake = bare();
    let results =
        json!({"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/run-results/v6.json"}});
    for (text, cause) in [
        (results.to_string(), "dbt's `run-results` file"),
        (json!({"TableList": []}).to_string(), "not a dbt manifest"),
        (json!([1, 2]).to_string(), "not a dbt manifest"),
        (manifest().to_string()[..200].to_owned(), "not valid JSON"),
        (with(manifest(), "/nodes", 7).to_string(), "this manifest cannot be read"),
    ] {
        let file = lake.input("other.json", text);
        for command in ["annotate", "export --format dbt --output out --except"] {
            lake.refuses(&format!("{command} {file}"), &["other.json", cause, "dbt parse"]);
        }
    }
    lake.refuses("export --format sql --output out --except manifest.json", &["--format dbt"]);
}

#[test]
fn except_leaves_out_the_projects_own_sources_and_points_at_them() {
    const EXPORT: &str = "export --format dbt --output out --except";
    let lake = bare();
    lake.edit(ORDERS, "customer: {", "customer: {references: crm.customers.id, ");
    let is_exported = || lake.root.join("out/crm/customers.yml").exists();

    let printed = run(&lake, EXPORT, &manifest());
    assert!(printed.contains("Exported 1 table"), "{printed}");
    assert!(printed.contains("1 table: already declared in the manifest\n    crm.customers"), "{printed}");
    assert!(!is_exported());
    assert!(lake.read("out/sales/orders.yml").contains("source('raw', 'people')"));

    let mut earlier_export = manifest();
    earlier_export["sources"][PEOPLE]["quoting"] = json!({"schema": true, "identifier": true});
    assert!(!run(&lake, EXPORT, &earlier_export).contains("Left out"));
    assert!(is_exported());
    assert!(lake.read("out/sales/orders.yml").contains("source('crm', 'customers')"));

    let namesake =
        json!({"resource_type": "source", "source_name": "crm", "name": "customers", "schema": "old"});
    let printed = run(&lake, EXPORT, &with(manifest(), &format!("/sources/{PEOPLE}"), namesake));
    assert!(printed.contains("same source name for another table\n    crm.customers"), "{printed}");
    assert!(!is_exported());
    assert!(!lake.read("out/sales/orders.yml").contains("relationships"));
}

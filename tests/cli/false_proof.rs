//! A claim is proved only by evidence about its own data, and only evidence lifts a refutation.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::common::{Lake, table, view, with};

const REQUIRED: (&str, &str) = ("shop.t.a", "required");

fn claiming(columns: &str, claims: &[&str]) -> Lake {
    let lake = Lake::governing(&[table("shop.t", columns)]);
    for claim in claims {
        lake.ok(&format!("set {claim}"));
    }
    lake
}

#[track_caller]
fn state(lake: &Lake) -> String {
    let states = lake.states("");
    assert_eq!(states.len(), 1, "{states:?}");
    states[0].rsplit(' ').next().unwrap().to_owned()
}

/// Proves a run of one `not_null` test of `shop.t.a` on a day of May, after `edit` of the manifest and the results.
fn dbt(lake: &Lake, day: u32, failures: u64, edit: impl FnOnce(&mut Value, &mut Value)) -> String {
    let metadata = |kind: &str| {
        json!({
            "dbt_schema_version": format!("https://schemas.getdbt.com/dbt/{kind}/v12.json"),
            "adapter_type": "athena", "dbt_version": "1.11.0", "generated_at": format!("2026-05-{day}T06:00:00Z"),
        })
    };
    let mut manifest = json!({"metadata": metadata("manifest"), "sources": {}, "nodes": {
        "model": {"resource_type": "model", "name": "t", "schema": "shop", "database": "awsdatacatalog"},
        "test": {"attached_node": "model", "config": {}, "test_metadata": {"name": "not_null", "kwargs": {"column_name": "a"}}},
    }});
    let status = if failures > 0 { "fail" } else { "pass" };
    let outcomes = json!([{"unique_id": "test", "status": status, "failures": failures}]);
    let mut results =
        json!({"metadata": metadata("run-results"), "args": {"which": "build"}, "results": outcomes});
    edit(&mut manifest, &mut results);
    lake.input("manifest.json", manifest.to_string());
    let run = lake.ok(&format!("prove {}", lake.input("run_results.json", results.to_string())));
    assert!(!run.stderr.contains("@example.com"), "{run}");
    state(lake)
}

#[test]
fn a_weakened_dbt_test_refutes_and_its_pass_lifts_only_what_it_found_itself() {
    let lake = claiming("a int", &["shop.t.a required=true"]);
    let under = |config: Value| {
        move |manifest: &mut Value, _: &mut Value| manifest["nodes"]["test"]["config"] = config
    };
    let slice = |name: &str| under(json!({"where": format!("email = '{name}@example.com'")}));
    assert_eq!(dbt(&lake, 20, 7, slice("first")), "refuted");
    assert_eq!(dbt(&lake, 21, 0, slice("second")), "refuted");
    assert_eq!(dbt(&lake, 22, 0, slice("first")), "unchecked");
    assert_eq!(dbt(&lake, 23, 7, under(json!({"error_if": ">5"}))), "refuted");
    assert_eq!(dbt(&lake, 24, 0, under(json!({"error_if": ">5", "warn_if": ">5"}))), "refuted");
    assert_eq!(dbt(&lake, 25, 0, |_, _| ()), "proved");
    assert!(!lake.git("log -p evidence/catalog").contains("first@"));
}

#[test]
fn a_dbt_pass_lifts_nothing_that_a_query_found_and_proves_nothing_of_an_empty_table() {
    let lake = claiming("a int", &["shop.t.a required=true"]);
    let empty = lake.check_result("", REQUIRED, "2026-05-20 05:59:00", [0, 0]);
    lake.ok(&format!("prove {}", lake.input("empty.csv", empty)));
    assert_eq!(dbt(&lake, 20, 0, |_, _| ()), "unchecked");
    lake.prove(REQUIRED, "2026-05-22 06:00:00", 5);
    assert_eq!(dbt(&lake, 23, 0, |_, _| ()), "refuted");
    lake.prove(REQUIRED, "2026-05-24 06:00:00", 0).prints("No longer refuted");
}

#[test]
fn dbt_proves_and_annotates_only_what_is_in_glue() {
    let lake = claiming("a int", &["shop.t.a required=true"]);
    let postgres =
        |manifest: &mut Value, _: &mut Value| manifest["metadata"]["adapter_type"] = json!("postgres");
    let in_lake =
        |manifest: &mut Value, _: &mut Value| manifest["nodes"]["model"]["database"] = json!("lake");
    let second = |_: &mut Value, results: &mut Value| results["metadata"]["dbt_version"] = json!("2.0.0");
    assert_eq!(
        [dbt(&lake, 20, 0, postgres), dbt(&lake, 20, 0, second), dbt(&lake, 20, 0, in_lake)],
        ["unchecked"; 3]
    );
    lake.ok("set shop.t.a --unset required");
    let annotate = format!("annotate {}/manifest.json", lake.sibling("inputs").root.display());
    lake.run(&annotate).complains("`catalog_names`");
    assert_eq!(lake.states(""), [""; 0]);
    lake.append("purport.yaml", "catalog_names: [Lake]\n");
    lake.ok(&annotate);
    assert_eq!(dbt(&lake, 20, 0, in_lake), "proved");
}

#[test]
fn a_null_among_dbts_values_lets_the_text_none_pass() {
    let lake = claiming("a string", &["shop.t.a allowed_values=open"]);
    let with_null = |manifest: &mut Value, _: &mut Value| {
        let kwargs = json!({"column_name": "a", "values": ["open", null]});
        manifest["nodes"]["test"]["test_metadata"] = json!({"name": "accepted_values", "kwargs": kwargs});
    };
    assert_eq!([dbt(&lake, 20, 0, with_null), dbt(&lake, 21, 1, with_null)], ["unchecked", "refuted"]);
}

#[test]
fn a_retracted_result_stays_retracted_in_every_clone() {
    let lake = claiming("a int", &["shop.t.a required=true"]);
    lake.commit("Claim");
    let found = lake.input("found.csv", lake.check_result("", REQUIRED, "2026-05-20 06:00:00", [5, 9]));
    let mistake = lake.input("mistake.csv", lake.check_result("", REQUIRED, "2026-05-21 06:00:00", [0, 3]));
    let clone = lake.cloned("clone", "");
    clone.ok(&format!("prove {found} {mistake}"));
    lake.ok(&format!("prove {found}"));
    lake.ok(&format!("prove {found}")).prints("has these results already");
    lake.ok(&format!("prove {found} {mistake}"));
    lake.ok("retract evidence/catalog --reason 'Ran against the sandbox'");
    lake.ok(&format!("prove {found} {mistake}")).complains("were retracted");
    assert_eq!(state(&lake), "refuted");
    clone.ok("sync");
    assert_eq!(state(&clone), "refuted");
}

fn partitions(values: &[&str]) -> String {
    let partition = |value| json!({"DatabaseName": "shop", "TableName": "t", "Values": [value]});
    json!({"Partitions": Vec::from_iter(values.iter().map(partition))}).to_string()
}

#[test]
fn a_saved_list_of_partitions_is_no_newer_than_its_file() {
    let lake = claiming("a int | region string", &["shop.t.region allowed_values=eu"]);
    let (good, bad) =
        (lake.input("good.json", partitions(&["eu"])), lake.input("bad.json", partitions(&["eu", "mars"])));
    let first_of_may = SystemTime::UNIX_EPOCH + Duration::from_secs(1_777_593_600);
    std::fs::File::options().write(true).open(&good).unwrap().set_modified(first_of_may).unwrap();
    lake.ok(&format!("prove {bad} --complete --at 2026-05-20"));
    lake.ok(&format!("prove {good} --complete"));
    assert_eq!(state(&lake), "refuted");
    lake.ok(&format!("prove {good} --complete --at 2026-05-21"));
    assert_eq!(state(&lake), "proved");

    lake.ok("retract evidence/catalog --reason 'The list was filtered'");
    lake.ok(&format!("prove {} --complete", lake.input("copy.json", partitions(&["eu"]))))
        .complains("retracted");
    assert_eq!(state(&lake), "refuted");
}

#[test]
fn a_partition_value_that_does_not_fit_its_key_is_named_until_it_is_gone() {
    let lake = claiming("a int | day date", &[]);
    let prove = |values: &[&str], day: u32| {
        lake.ok(&format!(
            "prove {} --complete --at 2026-05-{day}",
            lake.input("list.json", partitions(values))
        ));
        lake.run("audit")
    };
    prove(&["2026-01-01", "backfill"], 20).exits(1).prints("cannot read as date: day=backfill");
    prove(&["2026-01-01", "2026-1-2", "__HIVE_DEFAULT_PARTITION__"], 21).exits(0);
}

#[test]
fn the_registered_partitions_of_a_delta_table_say_nothing() {
    let lake =
        Lake::governing(&[with(table("shop.t", "a int | region string"), "/Parameters/table_type", "DELTA")]);
    lake.ok("set shop.t.region allowed_values=eu");
    lake.ok(&format!("prove {} --complete", lake.input("list.json", partitions(&["eu"]))))
        .complains("own metadata");
    assert_eq!(state(&lake), "unchecked");
}

#[test]
fn a_refutation_follows_renames_and_stricter_claims_until_a_clean_run() {
    let lake = claiming("a string; b int; c int", &["shop.t.a allowed_values=x,y,z"]);
    lake.prove(("shop.t.a", "allowed_values"), "2026-05-20 06:00:00", 5);
    for edit in ["set shop.t.a allowed_values=x,y", "rename shop.t.a kind", "rename shop.t orders"] {
        lake.ok(edit);
        assert_eq!(state(&lake), "refuted", "{edit}");
    }
    lake.import(&[table("shop.orders", "kind string; b int; c int")], "--at 2026-05-21");
    lake.prove(("shop.orders.kind", "allowed_values"), "2026-05-22 06:00:00", 0);
    lake.ok("set shop.orders.kind allowed_values=x");
    assert_eq!(state(&lake), "unchecked");

    lake.ok("set shop.orders.kind --unset allowed_values");
    lake.ok("set shop.orders primary_key=b,c");
    lake.prove(("shop.orders", "primary_key_unique"), "2026-05-23 06:00:00", 2);
    for (edit, expected) in [
        ("rename shop.orders.b id", "refuted"),
        ("set shop.orders primary_key=id", "refuted"),
        ("set shop.orders primary_key=id,c,kind", "unchecked"),
    ] {
        lake.ok(edit);
        assert_eq!(state(&lake), expected, "{edit}");
    }
}

#[test]
fn a_refuted_claim_is_due_on_the_next_day() {
    let lake = claiming("a int", &["shop.t.a required=true"]);
    lake.prove(REQUIRED, "2026-05-20 06:00:00", 5);
    let due = |now: &str| {
        let folder = lake.sibling(now).root;
        lake.ok(&format!("--now {now} export --format checks --due -o {}", folder.display()));
        folder
            .read_dir()
            .unwrap()
            .flatten()
            .filter(|it| it.path().extension() == Some("sql".as_ref()))
            .count()
    };
    assert_eq!([due("2026-05-20T23:00:00Z"), due("2026-05-21T05:00:00Z")], [0, 1]);
}

#[test]
fn a_views_proof_goes_stale_with_what_it_reads_and_with_nothing_else() {
    let stack = |columns: &str| {
        let over = |name: &str, below: &str| view(name, &format!("SELECT a FROM {below}"), "a bigint");
        [table("shop.t", columns), over("shop.mid", "t"), over("shop.top", "mid")]
    };
    let lake = Lake::governing(&stack("a bigint; b int"));
    lake.ok("set shop.top.a required=true");
    lake.prove(("shop.top.a", "required"), "2026-05-20 06:00:00", 0);
    lake.import(&stack("a bigint; b string"), "--at 2026-05-21");
    assert_eq!(state(&lake), "proved");
    lake.import(&stack("a int; b string"), "--at 2026-05-22");
    lake.ok("proofs --state stale").prints("the type of shop.t.a changed");
}

#[test]
fn an_iceberg_columns_proof_goes_stale_with_its_field_id() {
    let iceberg = |id: &str| {
        let table = with(
            table("shop.t", "a int"),
            "/Parameters",
            json!({"table_type": "ICEBERG", "metadata_location": "x"}),
        );
        [with(table, "/StorageDescriptor/Columns/0/Parameters", json!({"iceberg.field.id": id}))]
    };
    let lake = Lake::governing(&iceberg("1"));
    lake.ok("set shop.t.a required=true");
    lake.prove(REQUIRED, "2026-05-20 06:00:00", 0);
    lake.import(&iceberg("2"), "--at 2026-05-21");
    assert_eq!(state(&lake), "stale");
}

#[test]
fn projections_are_read_as_athena_reads_them() {
    let parameters = json!({
        "projection.enabled": "true", "projection.device.type": "injected",
        "projection.region.type": "enum", "projection.region.values": "eu, us",
    });
    let projected = with(table("shop.t", "a int | region string; device string"), "/Parameters", parameters);
    let lake = Lake::governing(&[projected, table("shop.u", "a int; device string")]);
    lake.ok("set shop.t.region allowed_values=eu,us");
    assert_eq!(state(&lake), "unchecked");
    lake.ok("set shop.u.a references=shop.t.a");
    let export = |flags: &str| lake.ok(&format!("export --format checks -o ../checks {flags}"));
    export("").prints("its table has an injected projection").prints("its target has an injected projection");
    assert!(!export("--where \"device = 'a'\"").stdout.contains("its table has"));
}

#[test]
fn a_deprecated_field_is_checked_for_as_long_as_the_catalog_has_it() {
    let lake = claiming("a int; b int", &["shop.t.a required=true deprecated=Soon"]);
    lake.prove(REQUIRED, "2026-05-20 06:00:00", 5).prints("1 refuted");
    lake.import(&[table("shop.t", "b int")], "");
    lake.ok("export --format checks -o ../checks").prints("it is deprecated and may be gone");
}

#[test]
fn a_refutation_stays_with_its_column_when_another_takes_the_old_name() {
    let lake = claiming("a int; b int", &["shop.t.a required=true", "shop.t.b required=true"]);
    lake.prove(REQUIRED, "2026-05-20 06:00:00", 5);
    lake.import(&[table("shop.t", "old_a int; a int")], "--at 2026-05-21");
    lake.ok("rename shop.t.a old_a");
    lake.ok("rename shop.t.b a");
    let refuted = || {
        let states = lake.states("").into_iter().filter(|it| it.ends_with("refuted"));
        Vec::from_iter(states.map(|it| it.split(' ').next().unwrap().to_owned()))
    };
    assert_eq!(refuted(), ["shop.t.old_a"]);
    lake.prove(REQUIRED, "2026-05-22 06:00:00", 0);
    assert_eq!(refuted(), ["shop.t.old_a"]);
    lake.prove(("shop.t.old_a", "required"), "2026-05-23 06:00:00", 0);
    lake.prove(REQUIRED, "2026-05-24 06:00:00", 1);
    assert_eq!(refuted(), ["shop.t.a"]);
}

//! Drift, policy, and the report as text and as JSON.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::{Lake, Run, drift_in, export, rows, table, text_table, with};

const ORDERS: &str = "model/sales/orders.yaml";
fn orders(columns: &str) -> Value {
    table("sales.orders", columns)
}

fn csv(columns: &str) -> Value {
    text_table("sales.orders", columns, "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", json!({}))
}

#[track_caller]
fn assert_drift(before: Value, after: Value, expected: &[&str]) {
    let lake = Lake::governing(&[before]);
    assert_eq!(lake.drift(), [""; 0]);
    lake.import(&[after], "");
    let found: Vec<_> = lake.drift().iter().map(|finding| finding.replace("sales.orders", "T")).collect();
    assert_eq!(found, expected);
}

#[test]
fn a_difference_is_named_once_at_its_deepest_path() {
    for (before, after, expected) in [
        ("bigint", "string", &["field-type-drift T.c error"][..]),
        ("int", "bigint", &["field-type-drift T.c warning"]),
        (
            "struct<a:int,g:struct<x:int>>",
            "struct<a:int,g:struct<x:date>>",
            &["field-type-drift T.c.g.x error"],
        ),
        ("struct<a:int,g:struct<x:int,y:int>>", "struct<a:int>", &["field-removed T.c.g error"]),
        ("array<struct<a:int>>", "array<struct<a:int,New:int>>", &["field-added T.c[].New warning"]),
        ("map<string,struct<a:int>>", "map<string,struct<a:bigint>>", &["field-type-drift T.c{}.a warning"]),
        ("map<string,int>", "map<int,date>", &["field-type-drift T.c error"]),
        ("struct<a:int>", "string", &["field-type-drift T.c error"]),
        ("struct<a:int", "struct<a:date", &["field-type-drift T.c error"]),
        ("struct<a:integer,b:decimal>", "STRUCT< `B`: decimal(10, 0), A: INT >", &[]),
    ] {
        assert_drift(orders(&format!("c {before}")), orders(&format!("c {after}")), expected);
    }
}

#[test]
fn order_is_an_error_only_where_files_are_read_by_position() {
    let by_index = |columns| with(orders(columns), "/Parameters/parquet.column.index.access", "true");
    assert_drift(csv("a int; b int"), csv("b int; a int"), &["field-order-drift T error"]);
    assert_drift(
        csv("a int; b int"),
        csv("a int; n int; b int"),
        &["field-added T.n warning", "field-order-drift T error"],
    );
    assert_drift(csv("a int | dt date"), csv("a int; n int | dt date"), &["field-added T.n warning"]);
    assert_drift(
        csv("s struct<a:int,b:int>"),
        csv("s struct<b:int,a:int>"),
        &["field-order-drift T.s error"],
    );
    assert_drift(orders("a int; b int"), orders("b int; a int"), &["field-order-drift T info"]);
    assert_drift(by_index("a int; b int"), by_index("b int; a int"), &["field-order-drift T error"]);
}

#[test]
fn each_property_of_a_table_has_its_rule() {
    let base = || orders("a int; b int");
    assert_drift(base(), orders("b int | a int"), &["partition-drift T error"]);
    assert_drift(
        base(),
        with(csv("a int; b int"), "/Parameters/classification", "csv"),
        &["format-drift T error"],
    );
    assert_drift(
        base(),
        with(base(), "/StorageDescriptor/Location", "s3://other/"),
        &["location-drift T warning"],
    );
    assert_drift(base(), with(base(), "/StorageDescriptor/Location", "s3://lake/orders"), &[]);
    assert_drift(base(), with(base(), "/TableType", "VIRTUAL_VIEW"), &["dataset-kind-drift T error"]);
    assert_drift(
        base(),
        with(base(), "/Parameters/DEPRECATED_BY_CRAWLER", "1"),
        &["dataset-deprecated T error"],
    );
    assert_drift(base(), table("sales.other", "a int"), &["dataset-removed T error"]);
}

#[test]
fn catalog_rules_run_on_governed_and_ungoverned_tables() {
    let lake = Lake::governing(&[orders("id int")]);
    let bare = json!({"Name": "bare", "DatabaseName": "sales", "PartitionKeys": [{"Name": "S"}],
        "StorageDescriptor": {"Columns": [{"Name": "s", "Type": "map<int,struct<a:int>>"}]}});
    lake.import(&[with(orders("id int"), "/Description", ""), bare], "");
    assert_eq!(
        lake.findings(""),
        [
            "field-duplicate sales.bare.s warning",
            "owner-missing sales.orders info",
            "dataset-undocumented sales.bare info",
            "classification-missing sales.bare info",
            "nested-schema-ungoverned sales.bare.s info",
            "dataset-ungoverned sales.bare info",
            "description-drift sales.orders info",
            "schema-approximated sales.bare.s info",
        ]
    );
}

#[test]
fn a_key_left_out_is_not_checked_and_a_listed_field_is() {
    let lake = Lake::governing(&[orders("id int; s struct<a:int>")]);
    lake.write(ORDERS, "type: sales.orders\nelements:\n  id:\n  s:\n    fields: {a: {}}\n");
    lake.import(
        &[with(csv("id date; s struct<b:int> | dt date"), "/StorageDescriptor/Location", "s3://x")],
        "",
    );
    assert_eq!(lake.drift(), ["field-added sales.orders.dt warning", "field-removed sales.orders.s.a error"]);
}

fn drifted() -> Lake {
    let many =
        |columns: &str| (0..5).map(|index| table(&format!("raw.t{index}"), columns)).collect::<Vec<_>>();
    let lake = Lake::governing(
        &[vec![orders("id bigint; email string; s struct<a:int,b:int>")], many("x int")].concat(),
    );
    lake.edit(ORDERS, "elements:", "owner: finance\nprimary_key: [id]\nelements:");
    lake.edit(
        ORDERS,
        "b:int>\n",
        "b:int>\n    definition: Things.\n    fields:\n      a: {definition: One.}\n",
    );
    lake.commit_at("Define", "2026-03-01T08:00:00Z");
    let crawled = with(
        orders("id string; email_address string; s struct<a:int,b:int>"),
        "/Parameters/UPDATED_BY_CRAWLER",
        "nightly",
    );
    lake.import(&[vec![crawled], many("x int; y int")].concat(), "--at 2026-03-02T06:00:00Z");
    lake
}

#[test]
fn text_puts_errors_first_and_folds_many_warnings() {
    insta::with_settings!({filters => [(r"\b[0-9a-f]{8}\b", "COMMIT")]}, { insta::assert_snapshot!(drifted().run("audit")) });
}

#[test]
fn json_has_the_promised_members() {
    let report = drifted().run("audit sales.orders.id --format json");
    insta::with_settings!({filters => [(r"\b[0-9a-f]{40}\b", "COMMIT")]}, { insta::assert_snapshot!(report) });
}

#[test]
fn a_fingerprint_follows_the_evidence_and_not_the_line() {
    let lake = drifted();
    let finding = || lake.json("audit sales.orders.id")["findings"][0].clone();
    let first = finding();
    lake.write(ORDERS, "# moved down\n".to_owned() + &lake.read(ORDERS).replace("bigint", "BIGINT"));
    assert_eq!(
        (&finding()["fingerprint"], finding()["line"].as_u64()),
        (&first["fingerprint"], first["line"].as_u64().map(|line| line + 1))
    );
    lake.import(&[orders("id double")], "");
    assert_ne!(finding()["fingerprint"], first["fingerprint"]);
}

#[test]
fn policy_sets_severities_and_later_overrides_win() {
    let lake = drifted();
    lake.append("purport.yaml", "exclude: ['*.t4', '*.id*']\nrules: {field-type-drift: warning, field-removed: off, field-order-drift: off}\n");
    lake.append("purport.yaml", "overrides:\n- {match: [raw.*], rules: {field-added: info}}\n- {match: [raw.t0], rules: {field-added: off}}\n");
    assert_eq!(
        lake.drift(),
        [
            "field-added raw.t1.y info",
            "field-added raw.t2.y info",
            "field-added raw.t3.y info",
            "field-added sales.orders.email_address warning",
            "field-type-drift sales.orders.id warning",
        ]
    );
    assert_eq!(lake.json("audit")["coverage"]["datasets"]["total"], 5);
    lake.ok("audit");
    lake.run("audit --fail-on warning").exits(1);
}

#[test]
fn a_selector_narrows_the_audit_and_must_match() {
    let lake = drifted();
    assert_eq!(lake.findings("'*.email'"), ["field-removed sales.orders.email error"]);
    lake.refuses("audit sales.ordrs", &["matches nothing", "did you mean `sales.orders`?"]);
    lake.refuses("audit sales.orders raw.t1.z", &["`raw.t1.z` matches nothing"]);
    lake.import(&[table("sales.other", "x int")], "");
    assert_eq!(lake.findings("sales.orders.id"), ["dataset-removed sales.orders error"]);
}

#[test]
fn any_model_meets_any_snapshot_or_an_export() {
    let lake = drifted();
    assert_eq!(drift_in(&lake.json("audit --catalog catalog~1")), [""; 0]);
    lake.ok("adopt --update --prune");
    assert_eq!((lake.drift().len(), &lake.json("audit")["model"]["dirty"]), (0, &json!(true)));
    assert_eq!(drift_in(&lake.json("audit --model HEAD")).len(), 9);
    let (tip, file) =
        (lake.git("rev-parse catalog"), lake.input("next.json", export(&[table("raw.t0", "x date; y int")])));
    assert_eq!(
        drift_in(&lake.json(&format!("audit raw.t0 --export {file}"))),
        ["field-type-drift raw.t0.x error"]
    );
    assert!(
        lake.findings(&format!("--export {file}")).contains(&"database-unobserved sales error".to_owned())
    );
    assert_eq!(lake.git("rev-parse catalog"), tip);
    lake.refuses("audit --catalog main", &["not a snapshot"]);
    lake.refuses("audit --model catalog", &["is a snapshot"]);
    lake.refuses("audit --model nonesuch", &["not a revision"]);
}

#[test]
fn an_audit_needs_a_root_and_a_snapshot() {
    Lake::empty().refuses("audit", &["purport init"]);
    Lake::new().refuses("audit", &["no snapshot", "purport import"]);
}

#[test]
fn colour_is_for_terminals_and_control_characters_never_pass() {
    let lake = Lake::governing(&[orders("id int")]);
    let imported = lake.import(&[orders("id int; \u{1b}[2Jx\u{9b}\u{7} int\u{1b}]0")], "");
    let outputs = [
        "audit -v",
        "audit --format json",
        "fields",
        "fields --format csv",
        "show sales.orders",
        "log",
        "adopt --update --dry-run",
    ];
    for output in outputs
        .map(|arguments| lake.ok(arguments).stdout)
        .into_iter()
        .chain([imported.stdout, lake.git("log catalog")])
    {
        assert!(output.contains("2jx") && !output.contains(['\u{1b}', '\u{9b}', '\u{7}']), "{output:?}");
    }
    let coloured = |variables: &[(&str, &str)]| {
        Run::from(lake.purport("audit").envs(variables.to_vec()).output().unwrap()).stdout.contains('\u{1b}')
    };
    assert!(coloured(&[("CLICOLOR_FORCE", "1")]) && !coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_changes_neither_status_nor_stderr() {
    let lake = drifted();
    for (arguments, status) in [("audit", 1), ("audit --format json", 1), ("fields --format csv", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::from(lake.purport(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap());
        assert_eq!((run.status, run.stderr.as_str()), (status, ""));
    }
}

#[test]
fn fields_lists_and_guesses_and_keeps_formulas_inert() {
    let lake =
        Lake::governing(&[table("=sum.t", "n int; s struct<userId:string,seen:array<date>,valid:int>")]);
    assert_eq!(
        rows(&lake.json("fields")["fields"], &["subject", "governed"])[..3],
        ["=sum.t.n true", "=sum.t.s true", "=sum.t.s.userId false"]
    );
    let found = lake.json("fields --nested --like identifier,date");
    assert_eq!(
        rows(&found["fields"], &["subject", "like/0/kind", "like/0/guess"]),
        ["=sum.t.s.userId identifier true", "=sum.t.s.seen date false"]
    );
    lake.ok("fields --nested --like identifier").prints("a guess");
    lake.ok("fields --format csv --output fields.csv");
    assert!(lake.read("fields.csv").contains("\n'=sum.t.n,int,true,"));
}

#[test]
fn show_puts_both_sides_together_with_the_findings() {
    let lake = drifted();
    lake.ok("show sales.orders").prints("(absent)").prints("field-type-drift");
    let shown = lake.json("show SALES.orders.ID");
    assert_eq!(
        rows(&json!([shown]), &["governed/hive_type", "observed/hive_type", "owner", "findings/0/rule"]),
        ["bigint string finance field-type-drift"]
    );
    lake.ok("show sales").prints("1 table, 1 governed");
}

#[test]
fn deprecating_a_column_does_not_excuse_shifting_the_others() {
    let lake = Lake::governing(&[csv("a int; b int; c int")]);
    lake.edit(ORDERS, "  b:\n", "  b:\n    deprecated: Going.\n");
    lake.import(&[csv("a int; c int")], "");
    assert_eq!(lake.drift(), ["field-order-drift sales.orders error", "field-removed sales.orders.b info"]);
}

#[test]
fn no_output_replaces_the_model_or_gits_files() {
    let lake = drifted();
    for arguments in
        ["audit -o model/sales/orders.yaml", "report -o model/../purport.yaml", "fields -o .git/HEAD"]
    {
        lake.refuses(arguments, &["no output may replace"]);
    }
    lake.refuses("export --format sql -o .git/refs/heads", &["git's own files"]);
    lake.refuses("report -o no/such/report.html", &["does not exist"]);
}

#[test]
fn long_texts_are_cut_where_they_still_show_their_difference() {
    let described = |end: &str| [with(orders("id int"), "/Description", "Gross. ".repeat(100) + end)];
    let lake = Lake::governing(&described("With tax."));
    lake.import(&described("Without tax."), "");
    lake.ok("audit -v").prints("With tax.").prints("Without tax.");
    lake.ok("adopt --update");
    lake.ok("review --format markdown").prints("With tax.").prints("Without tax.");
}

#[test]
fn an_override_for_tables_does_not_silence_a_minimum_of_coverage() {
    let lake = Lake::governing(&[table("sales.orders", "id int")]);
    let with_override = |selector: &str| {
        let overrides =
            format!("overrides: [{{match: ['{selector}'], rules: {{coverage-below-minimum: off}}}}]");
        lake.write(
            "purport.yaml",
            format!(
                "format: 2\nmax_snapshot_age: 1y\nmin_coverage: {{fields: {{defined: 50}}}}\n{overrides}\n"
            ),
        );
        lake.run("audit")
    };
    with_override("*.def*").exits(1).prints("coverage-below-minimum");
    with_override("fields.defined").exits(0);
    with_override("*").exits(0);
}

#[test]
fn a_renamed_key_breaks_the_key_even_if_its_names_spell_a_widening() {
    let iceberg = |columns: &[(&str, bool)]| {
        let column = |(name, current): &(&str, bool)| json!({"Name": name, "Type": "int", "Parameters": {"iceberg.field.id": "1", "iceberg.field.current": current.to_string()}});
        let table = with(
            table("sales.orders", ""),
            "/Parameters",
            json!({"table_type": "ICEBERG", "metadata_location": "s3://lake/m.json"}),
        );
        [with(table, "/StorageDescriptor/Columns", Vec::from_iter(columns.iter().map(column)))]
    };
    let lake = Lake::governing(&iceberg(&[("short", true)]));
    lake.append("model/sales/orders.yaml", "primary_key: [short]\n");
    lake.import(&iceberg(&[("long", true), ("short", false)]), "");
    lake.run("audit").exits(1).prints("field-renamed").prints("the primary key (short)");
}

#[test]
fn the_audit_and_the_dictionary_doubt_the_same_tables() {
    let tables = Vec::from_iter((0..10).map(|number| table(&format!("sales.t{number}"), "id int")));
    let lake = Lake::governing(&tables);
    lake.import(&tables[..1], "");
    assert_eq!(lake.json("audit")["summary"]["unverified"], 9);
    lake.ok("export --format markdown --output pages");
    assert!(lake.read("pages/index.md").contains("| 10 | 0 | 0 | 9 |"));
    assert!(lake.read("pages/sales/t5.md").contains("**Not checked:** the newest export lost this table"));
}

//! Iceberg, Delta, Spark, Avro and Athena's views, as their writers really write them.

use base64::Engine;
use serde_json::{Value, json};

use crate::common::{Lake, csv, rows, table, text_table, with};

const ORDERS: &str = "model/shop/orders.yaml";

/// `columns` are `name type`, and take their field ids in order.
fn iceberg(columns: &str) -> Value {
    let mut table = with(
        table("shop.orders", columns),
        "/Parameters",
        json!({"table_type": "ICEBERG", "metadata_location": "s3://lake/m.json"}),
    );
    for (column, id) in table["StorageDescriptor"]["Columns"].as_array_mut().unwrap().iter_mut().zip(1..) {
        column["Parameters"] = json!({"iceberg.field.id": format!("{id}"), "iceberg.field.optional": "true"});
    }
    table
}

fn changes(lake: &Lake, table: Value) -> Vec<String> {
    let imported: Value = serde_json::from_str(&lake.import(&[table], "--format json").stdout).unwrap();
    rows(&imported["snapshots"][0]["changes"], &["subject", "message"])
}

#[test]
fn an_iceberg_commit_may_swap_the_serde_and_drop_the_location() {
    let lake = Lake::governing(&[iceberg("id int")]);
    assert!(!lake.read(ORDERS).contains("serde") && !lake.read(ORDERS).contains("partition_keys"));
    let columns = iceberg("id int")["StorageDescriptor"]["Columns"].clone();
    assert_eq!(
        changes(&lake, with(iceberg("id int"), "/StorageDescriptor", json!({"Columns": columns}))),
        [""; 0]
    );
    assert_eq!(lake.drift(), [""; 0]);
    lake.import(&[iceberg("")], "");
    lake.run("audit").exits(1).prints("schema-unreadable");
    assert_eq!(lake.drift(), [""; 0]);
}

#[test]
fn a_conversion_is_one_change_and_one_finding_in_both_directions() {
    let lake = Lake::governing(&[csv("shop.orders", ",")]);
    assert_eq!(changes(&lake, iceberg("id int; name string")), ["shop.orders became an Iceberg table"]);
    assert_eq!(lake.drift(), ["format-drift shop.orders error"]);
    lake.ok("adopt --update");
    lake.ok("audit");
    assert_eq!(rows(&lake.json("diff HEAD")["changes"], &["message"]), ["became an Iceberg table"]);
    lake.import(&[csv("shop.orders", ",")], "").prints("is no longer an Iceberg table");
    assert_eq!(lake.drift(), ["format-drift shop.orders error"]);
    lake.ok("adopt --update");
    assert_eq!(lake.git("diff"), "");
}

#[test]
fn an_iceberg_table_without_its_pointer_is_unreadable() {
    let wiped = |table| with(table, "/Parameters/metadata_location", Value::Null);
    let lake = Lake::governing(&[iceberg("id int")]);
    assert_eq!(
        changes(&lake, wiped(iceberg("id int"))),
        ["shop.orders it lost its `metadata_location`, so no engine can read it"]
    );
    assert!(lake.findings("").contains(&"dataset-unreadable shop.orders error".to_owned()));
    lake.git(&format!("rm -q {ORDERS}"));
    assert!(lake.findings("").contains(&"dataset-unreadable shop.orders warning".to_owned()));

    let managed = with(wiped(iceberg("id int")), "/CatalogId", "111122223333:s3tablescatalog/bucket");
    Lake::governing(&[managed]).ok("audit");
}

#[test]
fn a_field_id_proves_no_rename_in_a_rebuilt_table() {
    let lake = Lake::governing(&[iceberg("id int; name string")]);
    assert_eq!(changes(&lake, iceberg("id int; title string")), ["shop.orders.name renamed to title"]);
    assert_eq!(
        changes(&lake, iceberg("id int; price double")),
        ["shop.orders.title removed (string)", "shop.orders.price added (double)"]
    );
}

#[test]
fn an_iceberg_column_that_becomes_required_is_a_change() {
    let lake = Lake::governing(&[iceberg("id int")]);
    let required =
        with(iceberg("id int"), "/StorageDescriptor/Columns/0/Parameters/iceberg.field.optional", "false");
    assert_eq!(changes(&lake, required), ["shop.orders.id now required"]);
    lake.ok("log").prints("now required");
    assert_eq!(lake.json("diff --snapshots catalog~")["unchecked_changes"], json!([]));
}

#[test]
fn spark_keeps_the_real_location_in_the_serde_and_its_orc_is_read_by_position() {
    let delta = |path: &str| {
        let table = text_table("shop.orders", "id int", "a.LazySimpleSerDe", json!({"path": path}));
        [with(
            with(table, "/StorageDescriptor/Location", "s3://lake/orders-__PLACEHOLDER__"),
            "/Parameters/spark.sql.sources.provider",
            "delta",
        )]
    };
    let lake = Lake::governing(&delta("s3a://lake/prod"));
    lake.import(&delta("s3://lake/prod/"), "");
    assert_eq!(lake.drift(), [""; 0]);
    lake.import(&delta("s3://lake/scratch"), "");
    assert_eq!(lake.drift(), ["location-drift shop.orders warning"]);

    let orc = |columns| {
        [with(
            text_table("shop.orders", columns, "a.OrcSerde", json!({})),
            "/Parameters/spark.sql.sources.provider",
            "orc",
        )]
    };
    let lake = Lake::governing(&orc("a int; b int"));
    lake.import(&orc("b int; a int"), "");
    assert_eq!(lake.drift(), ["field-order-drift shop.orders error"]);
}

#[test]
fn the_avro_schema_gives_the_types_whatever_columns_says() {
    let avro = |columns, id: &str| {
        let literal = json!({"type": "record", "name": "r", "fields": [{"name": "id", "type": id}, {"name": "more", "type": "int"}]});
        [text_table(
            "shop.orders",
            columns,
            "a.AvroSerDe",
            json!({"avro.schema.literal": literal.to_string()}),
        )]
    };
    for columns in ["", "id bigint"] {
        let lake = Lake::governing(&avro(columns, "long"));
        assert_eq!(lake.read(ORDERS).contains("more:"), columns.is_empty());
        assert_eq!(lake.ok("audit -v").stdout.contains("not checked: more"), !columns.is_empty());
        lake.import(&avro(columns, "string"), "");
        assert_eq!(lake.drift(), ["field-type-drift shop.orders.id error"]);
    }
}

#[test]
fn an_athena_view_has_the_columns_of_its_definition() {
    let view = |at: &str| {
        let definition = json!({"originalSql": "SELECT at FROM t", "columns": [{"name": "at", "type": at}]});
        let encoded = base64::engine::general_purpose::STANDARD.encode(definition.to_string());
        let table = with(table("shop.orders", "at timestamp"), "/TableType", "VIRTUAL_VIEW");
        [with(table, "/ViewOriginalText", format!("/* Presto View: {encoded} */"))]
    };
    let lake = Lake::governing(&view("timestamp(6)"));
    assert!(
        lake.read(ORDERS).contains("hive_type: timestamp(6)\n")
            && !lake.read(ORDERS).contains("table_format")
    );
    lake.import(&view("timestamp(6) with time zone"), "");
    assert_eq!(lake.json("audit")["findings"][0]["observed"], "timestamp(6) with time zone");
}

#[test]
fn names_that_athena_rejects_are_errors_or_left_to_a_person() {
    let lake = Lake::governing(&[table(
        "shop.orders",
        "s struct<a:int>; t struct<a:int>; u struct<a:int> | day string",
    )]);
    let orders = table(
        "shop.orders",
        "s struct<a:int,A:int,b:int>; t struct<a:int,x/y:int>; u struct<a:int,b:int>; day string | day string",
    );
    lake.import(&[orders, table("shop.twice", "id int; id int")], "").prints("breaking  shop.orders.day");
    let duplicates =
        Vec::from_iter(lake.findings("").into_iter().filter(|it| it.starts_with("field-duplicate")));
    assert_eq!(
        duplicates,
        [
            "field-duplicate shop.orders.day error",
            "field-duplicate shop.orders.s.A error",
            "field-duplicate shop.twice.id warning"
        ]
    );
    let proposed = lake.json("propose --branch p");
    assert_eq!(rows(&proposed["accepted"], &["subject"]), ["shop.orders.u.b"]);
    assert_eq!(
        rows(&proposed["left_out"], &["subject"]),
        ["shop.orders.s.b", "shop.orders.t.x/y", "shop.twice"]
    );
}

#[test]
fn widening_a_parquet_column_is_safe_for_files_only_with_partitions() {
    for (keys, expected) in [("", "unknown"), ("| day string", "safe")] {
        let lake = Lake::governing(&[table("shop.orders", &format!("id int {keys}"))]);
        lake.import(&[table("shop.orders", &format!("id bigint {keys}"))], "");
        assert_eq!(lake.json("diff --snapshots catalog~")["changes"][0]["impact"]["files"], expected);
    }
}

#[test]
fn exported_sql_names_an_s3_tables_catalog_and_holds_no_cast_that_athena_refuses() {
    let columns = "id int; hash binary; at time; day date; name string";
    let lake =
        Lake::governing(&[with(iceberg(columns), "/CatalogId", "111122223333:s3tablescatalog/bucket")]);
    for (column, target) in [("id", "name"), ("hash", "name"), ("at", "day")] {
        lake.edit(
            ORDERS,
            &format!("  {column}:\n"),
            &format!("  {column}:\n    references: shop.orders.{target}\n"),
        );
    }
    for format in ["sql", "dbt"] {
        lake.ok(&format!("export --format {format} -o {format}"))
            .prints("references (2): not tested, since Athena can neither");
    }
    let sql = lake.read("sql/shop/orders.sql");
    assert_eq!(sql.matches("AS violations").count(), 1);
    assert_eq!(sql.matches(r#"FROM "s3tablescatalog/bucket"."shop"."orders""#).count(), 2);
    assert!(lake.read("dbt/shop/orders.yml").contains("database: s3tablescatalog/bucket\n"));
}

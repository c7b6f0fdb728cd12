//! `repair`, and the crawlers that would undo it.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::common::{Lake, PARQUET, Run, csv, export, rows, seeded, table, view, with};

fn fresh(table: Value) -> Value {
    with(table, "/VersionId", "7")
}

fn repair(lake: &Lake, tables: &[Value], arguments: &str) -> Run {
    let tables = Vec::from_iter(tables.iter().cloned().map(fresh));
    lake.run(&format!(
        "repair {arguments} --export {} --output fix",
        lake.input("fresh.json", export(&tables))
    ))
}

/// The texts of the files that end in `ending`, in order.
fn written(lake: &Lake, ending: &str) -> Vec<String> {
    let entries = lake.root.join("fix").read_dir().into_iter().flatten();
    let mut names = Vec::from_iter(
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).filter(|it| it.ends_with(ending)),
    );
    names.sort();
    names.iter().map(|name| lake.read(&format!("fix/{name}"))).collect()
}

fn request(lake: &Lake) -> Value {
    let [text] = &written(lake, ".json")[..] else { panic!("not one request") };
    assert!(text.is_ascii());
    serde_json::from_str(text).unwrap()
}

/// The table as Glue has it after the request.
fn applied(request: &Value) -> Value {
    let table = with(request["TableInput"].clone(), "/DatabaseName", request["DatabaseName"].clone());
    with(table, "/CatalogId", request["CatalogId"].clone())
}

fn iceberg(columns: &str) -> Value {
    with(
        table("shop.ice", columns),
        "/Parameters",
        json!({"table_type": "ICEBERG", "metadata_location": "s3://lake/1.json"}),
    )
}

#[test]
fn a_request_keeps_the_version_and_the_secrets_and_only_its_owner_can_read_it() {
    let secret =
        |table| with(with(table, "/Parameters/db.password", "hunter2"), "/Parameters/recordCount", "9");
    let lake = Lake::governing(&[secret(csv("shop.t", ","))]);
    let exported =
        with(with(secret(csv("shop.t", ";")), "/Owner", ""), "/CreatedBy", "arn:aws:iam::1:user/x");
    let run = repair(&lake, &[exported], "")
        .exits(0)
        .prints("field.delim")
        .prints("Afterwards the audit will have 0 errors");
    assert!(!run.stdout.contains("hunter2"));
    assert_eq!(request(&lake)["VersionId"], "7");
    assert_eq!(applied(&request(&lake)), secret(csv("shop.t", ",")));
    assert_eq!(lake.git("status --porcelain"), "");
    #[cfg(unix)]
    for entry in lake.root.join("fix").read_dir().unwrap() {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&entry.unwrap().metadata().unwrap()) & 0o077, 0);
    }
    repair(&lake, &[secret(csv("shop.t", ","))], "").exits(0).prints("Nothing to repair");
    assert!(written(&lake, "").is_empty(), "an earlier request must not be left to be sent");
}

#[test]
fn an_export_without_a_version_with_a_mask_or_older_than_the_snapshot_is_refused() {
    let at = |table, time: &str| with(table, "/UpdateTime", time);
    let lake = Lake::governing(&[csv("shop.t", ",")]);
    lake.refuses(
        &format!("repair --export {} -o fix", lake.input("bare.json", export(&[csv("shop.t", ";")]))),
        &["no VersionId"],
    );
    for masked in ["****", "jdbc:mysql://host/db?password=****"] {
        repair(&lake, &[with(csv("shop.t", ";"), "/Parameters/url", masked)], "")
            .exits(2)
            .complains("masked value for `url`");
    }
    lake.import(&[at(csv("shop.t", "|"), "2026-05-20T00:00:00Z")], "").exits(0);
    repair(&lake, &[at(csv("shop.t", ";"), "2026-05-10T00:00:00Z")], "")
        .exits(2)
        .complains("older than the snapshot");
    assert!(!lake.root.join("fix").exists());
    repair(&lake, &[with(csv("shop.t", ";"), "/Description", "Cards such as ****1234")], "")
        .exits(0)
        .prints("Wrote 1 request");
    lake.write("fix/notes.txt", "mine");
    repair(&lake, &[csv("shop.t", ";")], "").exits(2).complains("notes.txt, which no repair wrote");
}

#[test]
fn columns_are_repaired_only_where_they_are_named_and_not_waived() {
    let lake = Lake::governing(&[table("shop.t", "a int; b int; s struct<x:int,y:int> | day string")]);
    let drifted = [table("shop.t", "a string; b string; s struct<x:string,y:string> | day int")];
    lake.import(&drifted, "").exits(0);
    for unnamed in ["", "shop", "shop.*"] {
        repair(&lake, &drifted, unnamed)
            .exits(0)
            .prints("only for a table or field that is named")
            .prints("No request");
    }
    let columns = || rows(&request(&lake)["TableInput"]["StorageDescriptor"]["Columns"], &["Type"]);
    repair(&lake, &drifted, "shop.t.a shop.t.s.y")
        .exits(0)
        .prints("The files stay as they are")
        .prints("field-type-drift  shop.t.b");
    assert_eq!(columns(), ["int", "string", "struct<x:string,y:int>"]);
    lake.ok("waive field-type-drift shop.t.b --reason Meant");
    repair(&lake, &drifted, "shop.t").exits(0).prints("laid out by its keys");
    assert_eq!(columns(), ["int", "string", "struct<x:int,y:int>"]);
}

#[test]
fn what_no_request_can_mend_safely_is_listed_with_the_reason() {
    let delta = |columns| with(table("shop.d", columns), "/Parameters/table_type", "delta");
    let lake =
        Lake::governing(&[iceberg("a int"), delta("a int"), csv("shop.t", ","), table("shop.gone", "a int")]);
    let drifted =
        [table("shop.ice", "a int"), delta("a string"), with(csv("shop.t", ";"), "/RowFilter", "x")];
    lake.import(&drifted, "").exits(0);
    let run = repair(&lake, &drifted, "shop.ice shop.d shop.t shop.gone").exits(0).prints("No request");
    run.prints("table format changed")
        .prints("a schema of its own")
        .prints("`RowFilter`")
        .prints("deploy it again");
}

#[test]
fn iceberg_tables_and_views_get_statements_in_which_text_stays_text() {
    let good = view("bi.v", "SELECT a FROM shop.ice", "a bigint");
    let lake = Lake::governing(&[iceberg("a bigint; b bigint; c int; d int"), good]);
    lake.ok(r#"set shop.ice.c "definition=It's a \\ here""#);
    let drifted =
        [iceberg("a int; b string; c int; e date"), view("bi.v", "SELECT c AS a FROM shop.ice", "a integer")];
    repair(&lake, &drifted, "shop.ice bi --comments").exits(0).prints("lets a type only widen");
    let expected = [
        "CREATE OR REPLACE VIEW \"bi\".\"v\" AS\nSELECT a FROM shop.ice\n",
        "ALTER TABLE `shop`.`ice` CHANGE COLUMN `a` `a` bigint\n",
        "ALTER TABLE `shop`.`ice` ADD COLUMNS (`d` int)\n",
        "ALTER TABLE `shop`.`ice` DROP COLUMN `e`\n",
        "ALTER TABLE `shop`.`ice` CHANGE COLUMN `c` `c` int COMMENT 'It\\'s a \\\\ here'\n",
    ];
    assert_eq!(written(&lake, ".sql"), expected);
    assert!(written(&lake, ".json").is_empty());
    repair(&lake, &[iceberg("a bigint; b bigint; c int; renamed int")], "shop.ice")
        .prints("may be a rename")
        .prints("No request");
}

#[test]
fn a_view_is_replaced_after_the_table_that_its_query_needs_or_not_at_all() {
    let lake = Lake::governing(&[
        table("shop.t", "a int; b int"),
        view("bi.v", "SELECT b FROM shop.t", "b integer"),
    ]);
    let drifted = [table("shop.t", "a int"), view("bi.v", "SELECT a AS b FROM shop.t", "b integer")];
    repair(&lake, &drifted, "").exits(0).prints("the model's query would fail").prints("No request");
    repair(&lake, &drifted, "shop.t bi").exits(0).prints("0 errors, 0 warnings");
    assert!(
        lake.read("fix/send.sh")
            .contains("update_table 001-shop.t.json\nrun_statement 002-bi.v.sql 111122223333")
    );
}

#[test]
fn comments_fit_spare_other_texts_and_come_back_neither_as_drift_nor_as_a_proposal() {
    let commented =
        with(table("shop.t", "a int; b int | day string"), "/StorageDescriptor/Columns/1/Comment", "Theirs");
    let lake = Lake::governing(std::slice::from_ref(&commented));
    for (subject, definition) in
        [("t", "Orders"), ("t.a", &"語".repeat(100)), ("t.b", "Ours"), ("t.day", "The day")]
    {
        lake.ok(&format!("set shop.{subject} 'definition={definition}'"));
    }
    lake.commit("Define");
    let texts = || {
        let input = &request(&lake)["TableInput"];
        let columns = &input["StorageDescriptor"]["Columns"];
        json!([
            input["Description"],
            columns[0]["Comment"],
            columns[1]["Comment"],
            input["PartitionKeys"][0]["Comment"]
        ])
    };
    let (cut, exported) = ("語".repeat(84) + "...", [commented]);
    repair(&lake, &exported, "--comments").exits(0).prints("--replace-comments");
    assert_eq!(texts(), json!(["A table", cut, "Theirs", "The day"]));
    repair(&lake, &exported, "--replace-comments").exits(0);
    assert_eq!(texts(), json!(["Orders", cut, "Ours", "The day"]));
    let after = [applied(&request(&lake))];
    lake.import(&after, "").exits(0);
    assert_eq!(lake.findings("--rule description-drift"), [""; 0]);
    assert_eq!(lake.json("propose --branch drift")["commit"], Value::Null);
    repair(&lake, &after, "--replace-comments").exits(0).prints("Nothing to repair");
}

fn crawled(table: Value) -> Value {
    with(table, "/Parameters/UPDATED_BY_CRAWLER", "nightly")
}

fn crawlers(lake: &Lake, behavior: &str, flags: &str) -> Run {
    let policy = json!({"UpdateBehavior": behavior, "DeleteBehavior": "LOG"});
    let list = json!({"Crawlers": [{"Name": "nightly", "Role": "r", "SchemaChangePolicy": policy}, {"Name": "idle"}]});
    lake.ok(&format!("import {} {flags}", lake.input("crawlers.json", list.to_string())))
}

#[test]
fn a_crawler_that_may_rewrite_is_one_note_for_as_long_as_it_may() {
    let lake = Lake::governing(&[
        crawled(table("shop.a", "x int")),
        crawled(table("shop.b", "x int")),
        table("shop.c", "x int"),
    ]);
    let notes = |flags: &str| {
        rows(&lake.json(&format!("audit --rule crawler-may-rewrite {flags}"))["findings"], &["message"])
    };
    crawlers(&lake, "UPDATE_IN_DATABASE", "--complete --at 2026-05-30").prints("2 crawlers");
    let note = ["the crawler nightly may retype or drop the columns of 2 governed tables: shop.a, shop.b"];
    assert_eq!(
        (notes(""), notes("--no-cache")),
        (note.map(String::from).into(), note.map(String::from).into())
    );
    assert!(lake.drift().is_empty(), "a list of crawlers says nothing of tables");
    crawlers(&lake, "LOG", "");
    assert_eq!((notes("").len(), notes("--catalog 2026-05-31").len()), (0, 1));
    lake.ok("retract catalog --reason Mistaken");
    crawlers(&lake, "LOG", "--at 2026-05-29");
    assert_eq!(notes(""), note);
}

#[test]
fn a_crawlers_drift_and_its_repair_come_with_the_request_that_stops_it() {
    let lake = Lake::governing(&[crawled(csv("shop.a", ",")), crawled(csv("shop.b", ","))]);
    let drifted = [crawled(csv("shop.a", ";")), crawled(csv("shop.b", ","))];
    lake.import(&drifted, "").exits(0);
    crawlers(&lake, "UPDATE_IN_DATABASE", "");
    let found = &lake.json("audit")["findings"][0]["crawler"];
    assert_eq!(
        (&found["other_tables"], &found["request"]["SchemaChangePolicy"]["UpdateBehavior"]),
        (&json!(["shop.b"]), &json!("LOG"))
    );
    lake.run("audit").prints("aws glue update-crawler");
    repair(&lake, &drifted, "").exits(0).prints("no longer updates shop.b").prints("send.sh --crawlers");
    assert_eq!(serde_json::from_str::<Value>(&written(&lake, "nightly.json")[0]).unwrap(), found["request"]);
}

/// Each is one way for the table of the property test to drift.
fn drift(table: &mut Value, kind: usize, place: usize) {
    let storage = &mut table["StorageDescriptor"];
    let columns = storage["Columns"].as_array_mut().unwrap();
    let place = place % columns.len();
    match kind {
        0 => columns[place]["Type"] = json!("struct<y:string,z:int>"),
        1 if columns.len() > 1 => drop(columns.remove(place)),
        2 => columns.insert(place, json!({"Name": format!("new{}_{place}", columns.len()), "Type": "int"})),
        3 => columns.rotate_left(place),
        4 => {
            storage["SerdeInfo"]["Parameters"] =
                json!({"field.delim": ";", "serialization.format": ";", "quoteChar": "'"})
        }
        5 => storage["SerdeInfo"]["SerializationLibrary"] = json!(PARQUET),
        6 => storage["InputFormat"] = json!("org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat"),
        7 => storage["Location"] = json!("s3://elsewhere/"),
        8 => table["Parameters"]["classification"] = json!("json"),
        _ => table["Parameters"]["skip.header.line.count"] = json!(place.to_string()),
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn a_repair_clears_its_own_findings_and_changes_nothing_else(drifts in prop::collection::vec((0..10usize, 0..4usize), 1..6)) {
        let mut good = csv("shop.t", ",");
        good["StorageDescriptor"]["Columns"] = table("shop.t", "a int; B string; s struct<x:int,y:int>; d date")["StorageDescriptor"]["Columns"].clone();
        good["StorageDescriptor"]["SerdeInfo"]["Parameters"]["serialization.format"] = json!(",");
        let lake = Lake::governing(std::slice::from_ref(&good));
        // No type records these, so a repair must keep them as the export has them.
        let own = |table| with(with(with(table, "/Retention", 3), "/Parameters/team.token", "hunter2"), "/StorageDescriptor/Compressed", true);
        let mut drifted = own(good.clone());
        drifts.iter().for_each(|(kind, place)| drift(&mut drifted, *kind, *place));
        repair(&lake, std::slice::from_ref(&drifted), "shop.t").exits(0);
        let after = if written(&lake, ".json").is_empty() { drifted } else { applied(&request(&lake)) };
        // Glue keeps names in lower case, and so does a type.
        prop_assert_eq!(serde_json::from_str::<Value>(&after.to_string().to_lowercase()).unwrap(), serde_json::from_str::<Value>(&own(good).to_string().to_lowercase()).unwrap());
        lake.import(&[after], "").exits(0);
        prop_assert_eq!(lake.drift(), [""; 0]);
    }
}

//! Nothing in a stored table changes unseen, and nothing routine is reported.

use serde_json::json;

use crate::common::{Lake, rows, table, with};

#[test]
fn what_no_type_holds_is_named_key_by_key_beside_other_changes() {
    let lake = Lake::governing(&[table("shop.orders", "id int")]);
    let mut changed = with(table("shop.orders", "id int; new int"), "/Parameters/compressionType", "gzip");
    changed = with(changed, "/StorageDescriptor/Parameters", json!({"compressionType": "gzip"}));
    changed = with(changed, "/StorageDescriptor/Columns/0/Parameters", json!({"pii": "no"}));
    changed = with(changed, "/Owner", "etl");
    let said = r#"parameter `compressionType`: none → "gzip""#;
    lake.import(&[changed], "").prints("1 change, 3 unchecked changes").prints(said);
    lake.ok("log shop.orders").prints(said);
    lake.ok("diff --snapshots catalog~").prints(said);
    let compared = lake.json("diff --snapshots catalog~");
    let expected = [
        "shop.orders Owner null etl",
        "shop.orders Parameters.compressionType null gzip",
        "shop.orders.id Parameters.pii null no",
    ];
    for answer in [&compared, &lake.json("log")] {
        assert_eq!(rows(&answer["unchecked_changes"], &["subject", "key", "before", "after"]), expected);
    }
    assert_eq!(rows(&compared["changes"], &["subject"]), ["shop.orders.new"]);
}

#[test]
fn routine_writes_change_no_file() {
    let run = |number: &str| {
        let keys = [
            "UpdatedByJobRun",
            "current-snapshot-id",
            "snapshot-count",
            "delta.lastUpdateVersion",
            "encryption_key",
            "fs.azure.account.key.lake",
        ];
        let table = keys.iter().fold(table("shop.orders", "id int"), |table, key| {
            with(table, &format!("/Parameters/{key}"), number)
        });
        [with(
            with(table, "/Status", json!({"State": "SUCCESS", "UpdatedBy": number})),
            "/ViewDefinition",
            json!({"ViewVersionId": number}),
        )]
    };
    let lake = Lake::governing(&run("1"));
    lake.import(&run("2"), "").prints("no change");
    assert_eq!(lake.git("diff --name-only catalog~ catalog"), "manifest.json");
}

#[test]
fn a_database_that_appears_is_news() {
    let (lake, tables) = (Lake::new(), ["a.t", "b.t", "c.t"].map(|id| table(id, "id int")));
    lake.import(&tables[..1], "");
    lake.import(&tables[..2], "--complete").prints("in 2 databases, 1 new database\n");
    lake.import(&tables, "--complete").prints("1 new database, 1 change").prints("c.t  table added");
}

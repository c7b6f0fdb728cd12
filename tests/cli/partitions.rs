//! `prove` with lists of partitions.

use serde_json::{Value, json};

use crate::common::{Lake, table};

fn orders(amount_type: &str) -> [Value; 1] {
    [table("sales.orders", &format!("id bigint; amount {amount_type} | region string; email string"))]
}

/// Each partition has a region, a day on which it was created, and a type for `amount`.
fn page(partitions: &[(&str, u32, &str)]) -> Value {
    let partition = |(region, day, hive_type): &(&str, u32, &str)| {
        json!({
            "Values": [region, format!("secret{day}@example.com")], "DatabaseName": "sales", "TableName": "orders",
            "CreationTime": format!("2026-04-{day:02}T06:00:00+00:00"), "CatalogId": "111122223333",
            "StorageDescriptor": {"Columns": [{"Name": "amount", "Type": hive_type}, {"Name": "old", "Type": "int"}]},
        })
    };
    json!({"Partitions": Vec::from_iter(partitions.iter().map(partition))})
}

fn prove(lake: &Lake, list: impl ToString, flags: &str) -> String {
    format!("prove {} {flags}", lake.input("partitions.json", list.to_string()))
}

fn drift(lake: &Lake) -> Vec<String> {
    Vec::from_iter(
        lake.findings("").into_iter().filter(|it| it.starts_with("partition") || it.starts_with("claim")),
    )
}

#[test]
fn partitions_that_do_not_fit_are_counted_and_named_until_a_complete_list_lacks_them() {
    let lake = Lake::governing(&orders("int"));
    let list = page(&[
        ("eu", 3, "bigint"),
        ("us", 1, "string"),
        ("uk", 2, "double"),
        ("ch", 9, "bigint"),
        ("eu", 3, "bigint"),
    ]);
    lake.ok(&prove(&lake, list, "--at 2026-05-01")).prints("4 partitions of 1 table").prints("do not fit");
    lake.run("audit").exits(1).prints("partition-schema-drift  sales.orders.amount")
        .prints("3 of 4 partitions listed on 2026-05-01 00:00 have it as bigint or double, which Athena cannot read as int")
        .prints("the first is region=uk/email=**** (created 2026-04-02), the newest region=ch/");
    assert!(!lake.git("log -p evidence/catalog").contains("secret"));

    let mended = page(&[("eu", 3, "int")]);
    lake.ok(&prove(&lake, &mended, "--at 2026-05-02"));
    assert_eq!(drift(&lake).len(), 1);
    lake.ok(&prove(&lake, &mended, "--at 2026-05-03 --complete"));
    assert!(drift(&lake).is_empty());
    // A crawler changes the table, and leaves its partitions.
    lake.import(&orders("string"), "");
    assert_eq!(drift(&lake), ["partition-schema-drift sales.orders.amount warning"]);
    lake.ok("history --rule partition-schema-drift").prints("evidence cleared it after 2 days");
}

#[test]
fn some_partitions_can_refute_a_claim_on_their_key_and_only_all_can_prove_it() {
    let lake = Lake::governing(&orders("int"));
    lake.ok("set sales.orders.region required=yes allowed_values=eu,us");
    let states =
        || Vec::from_iter(lake.states("").iter().map(|it| it.rsplit(' ').next().unwrap().to_owned()));
    lake.ok(&prove(&lake, page(&[("eu", 1, "int")]), "--at 2026-05-20"));
    assert_eq!(states(), ["unchecked", "unchecked"]);
    lake.ok(&prove(&lake, page(&[("__HIVE_DEFAULT_PARTITION__", 1, "int")]), "--at 2026-05-21"))
        .prints("a partition is registered with a null");
    assert_eq!(drift(&lake), ["claim-refuted sales.orders.region warning"]);
    lake.ok(&prove(&lake, page(&[("eu", 1, "int"), ("uk", 1, "int")]), "--at 2026-05-22 --complete"));
    assert_eq!(states(), ["proved", "refuted"]);
}

#[test]
fn a_list_that_is_cut_off_or_foreign_is_refused() {
    let lake = Lake::governing(&orders("int"));
    let (mut first, whole) = (page(&[("eu", 1, "int")]), page(&[("eu", 1, "int")]).to_string());
    first["NextToken"] = "more".into();
    lake.refuses(&prove(&lake, &first, "--complete"), &["NextToken"]);
    lake.refuses(&prove(&lake, &whole[..whole.len() - 2], ""), &["cut off"]);
    lake.refuses(&prove(&lake, whole.replace("111122223333", "9"), ""), &["CatalogId 9"]);
    lake.refuses(&prove(&lake, whole.replace("\"eu\",", ""), ""), &["has 1 value"]);
    lake.refuses(&prove(&lake, &whole, "--at 2027-01-01"), &["in the future"]);
    lake.ok(&prove(&lake, page(&[]), "--complete")).complains("names no table").prints("Nothing to record");
    lake.ok(&prove(&lake, format!("{first}\n{}", page(&[])), "--complete")).prints("1 partition");
}

#[test]
fn many_schemas_take_little_room_and_hide_none_that_fails() {
    let lake = Lake::governing(&orders("string"));
    let names = Vec::from_iter((1..=500).map(|number| (number.to_string(), format!("varchar({number})"))));
    let mut list =
        Vec::from_iter(names.iter().map(|(region, hive_type)| (region.as_str(), 1, hive_type.as_str())));
    list.push(("last", 2, "array<int>"));
    lake.ok(&prove(&lake, page(&list), ""));
    lake.run("audit").exits(1).prints("at least 1 of 501 partitions");
    assert!(lake.git("show evidence/catalog").len() < 20_000);
}

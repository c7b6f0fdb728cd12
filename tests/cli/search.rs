//! `search`.

use crate::common::{Lake, rows, table, with};

fn shop() -> Lake {
    let lake = Lake::governing(&[
        table(
            "shop.customers",
            "id bigint; email string; email_sent_count int; home struct<postCode:string>",
        ),
        with(
            table("shop.orders", "state string; total double"),
            "/StorageDescriptor/Columns/1/Comment",
            "Gross revenue",
        ),
        table("shop.old", "email string"),
    ]);
    lake.import(
        &[table("scratch.t", "email string"), table("wild.t", "email string; useremail string")],
        "--partial",
    )
    .exits(0);
    lake.append(
        "purport.yaml",
        "exclude: [scratch]\ndefaults:\n  - {match: ['wild.*.useremail'], tags: [gdpr]}\n",
    );
    lake.ok("set shop.old deprecated=Replaced");
    lake.ok("set shop.orders.state allowed_values=paid,refunded 'definition=Where the parcel is'");
    lake
}

fn found(lake: &Lake, words: &str) -> Vec<String> {
    rows(&lake.json(&format!("search {words}"))["results"], &["subject"])
}

#[test]
fn what_is_exact_and_governed_comes_first_and_what_is_deprecated_or_excluded_last() {
    let order = [
        "shop.customers.email",
        "wild.t.email",
        "shop.customers.email_sent_count",
        "wild.t.useremail",
        "shop.old.email",
        "scratch.t.email",
    ];
    let lake = shop();
    assert_eq!(found(&lake, "email"), order);
    assert_eq!(lake.json("search email --limit 2")["more"], 4);
    lake.ok("search email --limit 5").prints("name: email; deprecated").prints("and 1 more");
}

#[test]
fn words_may_be_run_together_on_either_side_and_a_shorter_name_comes_first() {
    let columns = "sourceipaddress string; source string; order_id int; a_net_cost int; b_cost int";
    let lake = Lake::governing(&[table("d.t", columns)]);
    assert_eq!(found(&lake, "source ip"), ["d.t.sourceipaddress"]);
    assert_eq!(found(&lake, "orderid"), ["d.t.order_id"]);
    assert_eq!(found(&lake, "cost"), ["d.t.b_cost", "d.t.a_net_cost"]);
}

#[test]
fn each_kind_of_text_is_searched_and_the_hit_says_which() {
    let lake = shop();
    for (words, subject, why) in [
        ("custmer", "shop.customers", "name: customers"),
        ("shop.orders", "shop.orders", "name: orders"),
        ("customer emails", "shop.customers.email", "within: customers"),
        ("post code", "shop.customers.home.postCode", "name: post, Code"),
        ("the revenue", "shop.orders.total", "comment: revenue"),
        ("parcels", "shop.orders.state", "definition: parcel"),
        ("REFUNDED", "shop.orders.state", "allowed value: refunded"),
        ("gdpr", "wild.t.useremail", "tag: gdpr"),
    ] {
        let first = &lake.json(&format!("search {words}"))["results"][0];
        assert!(
            first["subject"] == subject && first["matched"].as_array().unwrap().contains(&why.into()),
            "{words}: {first}"
        );
    }
    lake.ok("search revenue zebra").prints("Nothing has all of these words").prints("shop.orders.total");
    lake.ok("search zebra").prints("Nothing matches");
    lake.refuses("search ...", &["no word"]);
}

#[test]
fn among_equals_what_is_much_read_comes_first() {
    let lake = Lake::governing(&[table("a.t", "amount int"), table("b.t", "amount int")]);
    let status = serde_json::json!({"State": "SUCCEEDED", "SubmissionDateTime": "2026-05-30T00:00:00Z"});
    let query = serde_json::json!({"QueryExecutionId": "1", "Query": "SELECT amount FROM b.t", "WorkGroup": "bi", "Status": status});
    assert_eq!(found(&lake, "amount"), ["a.t.amount", "b.t.amount"]);
    lake.ok(&format!("trace {}", lake.input("query.json", query.to_string())));
    assert_eq!(found(&lake, "amount"), ["b.t.amount", "a.t.amount"]);
}

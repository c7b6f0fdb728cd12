//! `check-sql`.

use crate::common::{Lake, rows, table, view};

fn shop() -> Lake {
    let lake = Lake::governing(&[
        table("shop.orders", "id bigint; customer_id bigint; state string; rank int; old int"),
        table("shop.customers", "id bigint; email string"),
        table("shop.events", "id bigint | day string"),
        view("bi.v", "SELECT state AS status, rank FROM shop.orders", "status varchar; rank integer"),
    ]);
    for claim in [
        "orders.state allowed_values=paid,open",
        "orders.rank allowed_values=1,2",
        "orders.customer_id references=shop.customers.id",
        "customers.email sensitivity=personal",
        "orders.old deprecated=Unused",
    ] {
        lake.ok(&format!("set shop.{claim}"));
    }
    lake
}

fn problems(lake: &Lake, sql: &str) -> Vec<String> {
    rows(
        &lake.json(&format!("check-sql {} --database shop", lake.input("q.sql", sql)))["problems"],
        &["kind", "line", "column"],
    )
}

#[test]
fn what_must_fail_is_an_error_with_its_place_and_a_suggestion() {
    let lake = shop();
    for (sql, place, words) in [
        ("SELECT id,\n  o.stat FROM shop.orders o", "q.sql:2:3", "did you mean `state`?"),
        ("SELECT 1 FROM shop.order", "q.sql:1:15", "did you mean `shop.orders`?"),
        ("SELECT 1 FROM shop.orders WHERE state = \"paid\"", "q.sql:1:41", "single quotes"),
        ("SELECT 1 FROM shop.orders WHERE id = 'x'", "q.sql:1:38", "it compares"),
        ("SELECT 1; -- é\nINSERT INTO t\n  SELECT nope FROM shop.orders", "q.sql:3:10", "nope"),
        ("INSERT INTO shop.ordrs SELECT 1", "q.sql:1:13", "did you mean `shop.orders`?"),
        ("INSERT INTO shop.orders (id, nope) VALUES (1, 2)", "q.sql:1:30", "it writes shop.orders.nope"),
        ("INSERT INTO shop.customers SELECT id FROM shop.orders", "q.sql:1:28", "1 value into 2 columns"),
        ("UPDATE shop.orders\nSET nope = 1", "q.sql:2:5", "nope"),
        ("UPDATE shop.orders\nSET id = 1\nWHERE nope = 1", "q.sql:3:7", "nope"),
        (
            "SELECT 'é'; CREATE VIEW v AS SELECT id FROM shop.orders, shop.customers",
            "q.sql:1:37",
            "ambiguous",
        ),
    ] {
        lake.run(&format!("check-sql {}", lake.input("q.sql", sql))).exits(1).prints(place).prints(words);
    }
    lake.refuses(&format!("check-sql {}", lake.input("q.sql", "-- nothing\n")), &["no query"]);
}

#[test]
fn what_goes_against_the_model_is_a_warning() {
    let lake = shop();
    for (sql, expected) in [
        ("SELECT 1 FROM orders WHERE state IN ('open', 'Paid')", "value 1 46"),
        ("SELECT 1 FROM bi.v WHERE 3 = rank", "value 1 26"),
        ("SELECT 1 FROM orders o JOIN customers c ON o.id = c.id", "join 1 51"),
        ("SELECT 1 FROM orders JOIN customers USING (id)", "join 1 27"),
        ("SELECT day FROM events WHERE id > 1", "partition 1 17"),
        ("SELECT id, lower(email) e FROM customers", "personal 1 18"),
        ("SELECT id, old FROM orders", "doubt 1 12"),
        ("SELECT 1 FROM other.t", "unknown 1 15"),
        ("SELEC 1", "unknown 1 1"),
        ("SELECT 1;\nSELECT id,\nFROM orders", "unknown 3 1"),
    ] {
        assert_eq!(problems(&lake, sql), [expected], "{sql}");
        lake.ok(&format!("check-sql {} --database shop", lake.input("q.sql", sql)));
    }
}

#[test]
fn a_right_query_has_no_problem() {
    let lake = shop();
    for sql in [
        "SELECT count(email), to_hex(sha256(to_utf8(max(email)))) FROM customers WHERE email LIKE '%x';",
        "SELECT 1 FROM orders WHERE state = 'paid' AND rank = 02 AND upper(state) = 'OPEN' AND id = ?",
        "SELECT 1 FROM (SELECT state FROM orders UNION SELECT 'other') WHERE state = 'other'",
        "SELECT 1 FROM orders o, customers c WHERE o.id = c.id AND CAST(o.customer_id AS varchar) = CAST(c.id AS varchar)",
        "WITH a AS (SELECT id, count(*) n FROM orders GROUP BY 1) SELECT n FROM a JOIN customers c ON a.id = c.id",
        "INSERT INTO customers SELECT id, state FROM orders; INSERT INTO customers (id) VALUES (1), (2)",
        "INSERT INTO events SELECT id, state FROM orders",
        "MERGE INTO customers c USING orders o ON c.id = o.customer_id WHEN NOT MATCHED THEN INSERT VALUES (1, 'x')",
        "WITH e AS (SELECT * FROM events) SELECT id FROM e WHERE date(day) > current_date",
    ] {
        assert_eq!(problems(&lake, sql), [""; 0], "{sql}");
    }
    assert_eq!(
        problems(&lake, "CREATE TABLE n AS SELECT id FROM orders; SELECT id FROM n"),
        ["unknown 1 57"]
    );
}

#[test]
fn drift_casts_doubt_only_on_what_reads_it_and_a_broken_view_fails() {
    let lake = shop();
    lake.import(
        &[table("shop.orders", "id bigint; customer_id bigint; state string; rank string; old int")],
        "--partial",
    )
    .exits(0);
    assert_eq!(problems(&lake, "SELECT id FROM orders"), [""; 0]);
    assert_eq!(problems(&lake, "SELECT rank FROM orders"), ["doubt 1 8"]);
    assert_eq!(problems(&lake, "SELECT status FROM bi.v"), ["fails 1 20", "doubt 1 20"]);
}

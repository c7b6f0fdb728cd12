//! Large queries resolve, and those past the limits are unknown, both on a small stack.

use super::{columns, trino};
use crate::core::lineage::query_lineage::QueryLineage;
use crate::core::sql::limits::{MOST_BYTES, MOST_CHAINED, MOST_NESTING, TOO_COMPLEX};

/// Resolves `sql` on a thread like those of an audit.
fn on_small_stack(sql: String) -> QueryLineage {
    std::thread::Builder::new().stack_size(2 << 20).spawn(move || trino(&sql)).unwrap().join().unwrap()
}

fn nested(before: &str, core: &str, after: &str, depth: usize) -> String {
    format!("{}{core}{}", before.repeat(depth), after.repeat(depth))
}

/// Queries that nest `depth` levels deep, and whose one column comes from `t.a`.
fn nested_queries(depth: usize) -> Vec<String> {
    let expressions = [
        ("(", " + 1)"),
        ("abs(", ")"),
        ("CAST(", " AS ARRAY(int))"),
        ("CASE WHEN true THEN ", " END"),
        ("(SELECT ", ")"),
        ("1 IN (SELECT 1 UNION SELECT 1 INTERSECT SELECT ", ")"),
        ("transform(1, x -> ", ")"),
        ("sum(1) OVER (ORDER BY ", ")"),
    ];
    let mut queries: Vec<_> = expressions
        .iter()
        .map(|(before, after)| format!("SELECT {} a FROM t", nested(before, "a", after, depth - 1)))
        .collect();
    queries.push(format!("SELECT {} a FROM t", nested("ARRAY[", "a", "]", depth)));
    queries.push(nested("SELECT a FROM (", "SELECT a FROM t", ")", depth));
    queries.push(nested("WITH t AS (", "SELECT a FROM t", ") SELECT a FROM t", depth));
    queries.push(format!("SELECT t.a FROM {}", nested("(", "t", " CROSS JOIN u)", depth)));
    queries.push(nested("SELECT a FROM ((", "SELECT a FROM t", ") x CROSS JOIN k)", depth / 2));
    queries.push(format!("SELECT a FROM {}", nested("k CROSS JOIN (", "k CROSS JOIN t", ")", depth)));
    queries
}

fn chained_queries(length: usize) -> Vec<String> {
    vec![
        format!("SELECT a{} a FROM t", " + a".repeat(length)),
        format!("SELECT a{} a FROM t", " OR a".repeat(length)),
        format!("SELECT a{} a FROM t", " IS NULL".repeat(length / 2)),
        format!("SELECT a{} a FROM t", "[1]".repeat(length)),
        format!("SELECT a FROM t{}", " UNION ALL SELECT a FROM t".repeat(length)),
    ]
}

#[test]
fn queries_at_the_limits_resolve() {
    // The shallow ones are parsed on the small stack itself.
    let nested = (1..10).chain([MOST_NESTING]).flat_map(nested_queries);
    for sql in nested.chain(chained_queries(MOST_CHAINED - 5)) {
        let lineage = on_small_stack(sql.clone());
        assert_eq!(lineage.unknown, [""; 0], "{sql}");
        assert_eq!(columns(&lineage).replace(['~', '+'], ""), "a: t.a", "{sql}");
    }
}

#[test]
fn queries_past_the_limits_are_unknown_and_keep_their_tables() {
    for (queries, reason) in [
        (nested_queries(MOST_NESTING + 2), "its SQL nests more than 150 levels deep"),
        (chained_queries(5 * MOST_CHAINED), "its SQL chains more than 2,000 operators"),
    ] {
        for sql in queries {
            let lineage = on_small_stack(sql);
            assert_eq!(lineage.unknown, [reason]);
        }
    }
    assert_eq!(trino(&chained_queries(2 * MOST_CHAINED)[0]).tables.len(), 1);
    let long = format!("SELECT a FROM t{}", " ".repeat(MOST_BYTES));
    assert_eq!(trino(&long).unknown, ["its SQL is longer than 1,000,000 bytes"]);
}

#[test]
fn a_long_chain_is_dropped_safely_wherever_the_parser_gives_up() {
    for depth in [0, 3, 20, MOST_NESTING] {
        let broken = format!("SELECT a{} +", " + a".repeat(MOST_CHAINED - 2 * MOST_NESTING));
        let lineage = on_small_stack(nested("SELECT (", &broken, ")", depth));
        assert!(lineage.unknown[0].starts_with("its SQL does not parse"), "{:?}", lineage.unknown);
    }
}

#[test]
fn nesting_without_brackets_is_bounded_too() {
    for prefix in ["NOT ", "- ", "x -> ", "a IS DISTINCT FROM "] {
        assert!(
            !on_small_stack(format!("SELECT {}a FROM t", prefix.repeat(900))).unknown.is_empty(),
            "{prefix}"
        );
    }
    for (depth, reasons) in [(200, 0), (700, 1)] {
        let sql = format!("SELECT CAST(a AS {}) FROM t", nested("array<", "int", ">", depth));
        assert_eq!(on_small_stack(sql).unknown.len(), reasons, "{depth}");
    }
}

#[test]
fn keywords_as_names_hide_no_chain() {
    for link in
        [" + t.when", " + rank() OVER join", "::map<int, int>", " + CASE WHEN end THEN 1 WHEN a THEN 2 END"]
    {
        let lineage = on_small_stack(format!("SELECT a{} FROM t", link.repeat(5 * MOST_CHAINED)));
        assert_eq!(lineage.unknown, ["its SQL chains more than 2,000 operators"], "{link}");
    }
    let cases = nested("CASE WHEN end THEN ", "a", " END", 4 * MOST_NESTING - 5);
    assert_eq!(on_small_stack(format!("SELECT {cases} FROM t")).tables.len(), 1);
}

/// A query over `count` CTEs, each of which is `step` with `_` standing for the one before.
fn cte_chain(step: &str, count: usize) -> String {
    let cte = |number: usize| format!(", c{} AS ({})", number + 1, step.replace('_', &format!("c{number}")));
    format!("WITH c0 AS (SELECT a FROM t){} SELECT a FROM c{count}", String::from_iter((0..count).map(cte)))
}

#[test]
fn a_cte_is_resolved_once_however_often_it_is_used() {
    for step in ["SELECT x.a + y.a a FROM _ x, _ y", "SELECT ARRAY[a] a FROM _"] {
        assert_eq!(columns(&on_small_stack(cte_chain(step, 2_000))), "a: ~t.a", "{step}");
    }
}

#[test]
fn work_that_grows_at_each_level_is_cut_short() {
    // The parser reads this again for each parenthesis around it.
    let wide = format!("(SELECT 1{}) x", ", 1".repeat(2_000));
    for sql in [
        cte_chain("SELECT *, * FROM _", 60),
        cte_chain("SELECT ROW(a, a, a, a, a, a, a, a) a FROM _", 60),
        format!("SELECT 1 FROM {}", nested("(", &wide, " CROSS JOIN k)", 140)),
        nested("WITH RECURSIVE r AS ((", "SELECT a FROM t", ") UNION SELECT a FROM r) SELECT a FROM r", 60),
    ] {
        assert_eq!(on_small_stack(sql.clone()).unknown, [TOO_COMPLEX], "{sql}");
    }
}

#[test]
fn wide_and_long_views_resolve() {
    let items: Vec<_> = (0..5_000).map(|number| format!("coalesce(a, {number}) AS c{number}")).collect();
    let cases = " WHEN a = 1 THEN 'x'".repeat(3_000);
    let sql = format!(
        "SELECT * FROM (SELECT {}, CASE{cases} END FROM t) WHERE c1 IN (0{})",
        items.join(", "),
        ", -1".repeat(9_000)
    );
    let lineage = on_small_stack(sql);
    assert_eq!((lineage.columns.len(), lineage.unknown.len()), (5_001, 0));
}

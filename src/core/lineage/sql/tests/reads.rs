//! What a query reads besides the sources of its columns.

use super::{check, resolved, short, trino};
use crate::core::sql::Dialect;

#[test]
fn every_clause_reads() {
    check(
        "
        SELECT count(*) FROM t =>
        SELECT 1 FROM t JOIN u ON t.a = u.a WHERE b = '' => t.a, t.b, u.a
        SELECT 1 FROM t LEFT JOIN u USING (a) => t.a, u.a
        SELECT 1 FROM t GROUP BY a HAVING sum(c) > 1 ORDER BY max(b) => t.a, t.b, t.c
        SELECT a AS b FROM t ORDER BY b => t.a
        SELECT a AS b FROM t GROUP BY b => t.a, t.b
        SELECT a FROM t EXCEPT SELECT a FROM u => t.a, u.a
        SELECT 1 FROM t WHERE EXISTS (SELECT * FROM u WHERE d = b) => t.b, u.d
        WITH unused AS (SELECT d FROM u) SELECT a FROM (SELECT a, b FROM t) => t.a, t.b, u.d
        ",
        |sql| short(trino(sql).reads),
    );
}

#[test]
fn a_star_reads_the_columns_that_the_query_depends_on() {
    check(
        "
        SELECT * FROM u => u.a, u.d
        SELECT a FROM (SELECT * FROM t) => t.a
        SELECT a FROM (SELECT * FROM t ORDER BY 3) => t.a, t.c
        SELECT a FROM (SELECT DISTINCT * FROM u) => u.a, u.d
        SELECT a FROM (SELECT * FROM u UNION ALL SELECT * FROM v) => u.a, u.d, v.a, v.e
        ",
        |sql| short(trino(sql).reads),
    );
}

#[test]
fn reads_go_down_to_the_inner_field() {
    check(
        "
        SELECT g.lat FROM (SELECT s.geo g FROM n) => n.s.geo.lat
        SELECT s.x FROM n WHERE s IS NOT NULL => n.s, n.s.x
        SELECT 1 FROM (SELECT s FROM n) => n.s
        SELECT i.sku FROM n, UNNEST(l) x (i) WHERE m['k'].p = 1 => n.l[].sku, n.m{}.p
        SELECT sku FROM n, UNNEST(l) => n.l[].sku
        SELECT 1 FROM n, UNNEST(tags) x (tag) => n.tags[]
        ",
        |sql| short(trino(sql).reads),
    );
}

#[test]
fn tables_are_those_of_this_catalog_whether_or_not_they_exist() {
    let sql = r#"WITH u AS (SELECT 1) SELECT 1 FROM u, t, gone, unseen.x, "v$files", far.db.n, information_schema.tables"#;
    assert_eq!(short(trino(sql).tables), "gone, t, v, unseen.x");
}

#[test]
fn a_table_is_starred_if_its_star_reaches_the_output() {
    check(
        "
        SELECT t.*, d FROM t, u => t
        WITH x AS (SELECT * FROM u) SELECT * FROM x UNION ALL SELECT * FROM v => u, v
        SELECT * FROM (SELECT a FROM (SELECT * FROM t)) =>
        SELECT a FROM t WHERE EXISTS (SELECT * FROM u) =>
        SELECT s.* FROM n =>
        ",
        |sql| short(trino(sql).starred),
    );
    assert_eq!(short(resolved(Dialect::Hive, "SELECT * FROM u", "a int, d string").starred), "");
}

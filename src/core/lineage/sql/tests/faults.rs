//! What is certain to fail, and what only looks so.

use super::{check, columns, resolved, short};
use crate::core::lineage::query_lineage::Fault;
use crate::core::lineage::sql::sql_type::SqlType;
use crate::core::schema::hive::HiveType;
use crate::core::sql::Dialect;
use crate::core::sql::Dialect::{Hive, Other, Trino};

/// The faults of `SQL`, or of `SQL | stored columns`.
fn faults(dialect: Dialect, case: &str) -> String {
    let (sql, stored) = case.split_once(" | ").unwrap_or((case, ""));
    let described = |fault| match fault {
        Fault::MissingTable(id) => format!("no table {id}"),
        Fault::MissingField { name, candidates } => format!("no {name} ({})", short(candidates)),
        Fault::OtherColumns { stored, given } => format!("gives {} for {}", short(given), short(stored)),
        Fault::Refused { why, .. } => why,
    };
    short(resolved(dialect, sql, stored).faults.into_iter().map(described))
}

#[test]
fn a_missing_table_is_the_only_fault_that_it_causes() {
    check(
        "
        SELECT x, g.y.z FROM gone g, t WHERE g.a = t.b => no table gone
        SELECT * FROM gone JOIN gone USING (x) | x int => no table gone
        SELECT * FROM t UNION SELECT * FROM gone | a int, b string, c bigint => no table gone
        SELECT i.x FROM gone, UNNEST(l) x (i) => no table gone
        SELECT x FROM unseen.gone =>
        ",
        |case| faults(Trino, case),
    );
}

#[test]
fn a_field_is_missing_if_every_relation_that_could_have_it_is_known() {
    let cases = "
        SELECT x, x FROM t, u => no x (t.x, u.x)
        SELECT p.X FROM t p, u, link => no p.X (t.x)
        SELECT 1 FROM t JOIN u USING (b) => no b (u.b)
        SELECT x FROM (SELECT * FROM t) => no x (t.x)
        SELECT b FROM (SELECT a FROM t) => no b ()
        SELECT (SELECT x FROM u) FROM t => no x (t.x, u.x)
        SELECT s.geo.alt.unit FROM n => no s.geo.alt (n.s.geo.alt)
        SELECT transform(l, i -> i.price) FROM n => no i.price (n.l[].price)
        SELECT price FROM n, UNNEST(l) => no price (n.l[].price, n.price)
        SELECT b.x FROM t => no b.x (t.b.x)
        SELECT a FROM t ORDER BY x => no x (t.x)
        SELECT x FROM t, link =>
        SELECT x FROM t, far.db.t =>
        SELECT (SELECT x FROM u) FROM link =>
        SELECT raw.x, json_parse(raw).y FROM n =>
        SELECT o.inner FROM n, UNNEST(one) x (o) =>
        SELECT x FROM t FOR VERSION AS OF 1 =>
        SELECT x FROM t WHERE =>
    ";
    for dialect in [Trino, Hive] {
        check(cases, |case| faults(dialect, case));
    }
}

#[test]
fn a_name_that_spark_may_provide_is_unknown() {
    for sql in ["SELECT `max(c)` x FROM (SELECT max(c) FROM t)", "SELECT user x FROM t"] {
        let lineage = resolved(Hive, sql, "");
        assert_eq!((columns(&lineage).as_str(), lineage.unknown.len(), lineage.faults.len()), ("x: ?", 1, 0));
    }
}

#[test]
fn only_trino_checks_columns_and_types() {
    let cases = "
        SELECT * FROM u | a int => gives a, d for a
        SELECT * FROM u | a int, x string => gives a, d for a, x
        SELECT * FROM u | d string, a int => gives a, d for d, a
        SELECT * FROM u UNION ALL SELECT * FROM t | a int, d string => one branch of its UNION gives 2 columns, and another 3
        SELECT A, 1 FROM u | a int, one int =>
        SELECT *, 1 x FROM link | y int =>
        SELECT b AS x FROM t | x bigint => its column x is stored as bigint, and t.b is string
        SELECT a FROM t UNION SELECT c FROM t | a int => its column a is stored as int, and t.c is bigint
        SELECT x FROM (SELECT l[1].sku x FROM n) | x int => its column x is stored as int, and n.l[].sku is string
        SELECT a, CAST(b AS int) b, max(c) c FROM t | a double, b int, c int => its column c is stored as int, and its query gives a value of type bigint from t.c
        SELECT o FROM n, UNNEST(one) x (o) | o int =>
        SELECT 1 FROM t JOIN u ON (t.a = (u.d)) => it compares t.a (int) with u.d (string)
        SELECT 1 FROM (SELECT b x FROM t) JOIN (SELECT e x FROM v) USING (x) => it compares t.b (string) with v.e (date)
        SELECT 1 FROM t, n WHERE a > 1 AND s.x = b => it compares n.s.x (int) with t.b (string)
        SELECT 1 FROM t, n WHERE a = c AND CAST(a AS varchar) = b AND raw = a AND raw = '1' AND 1 = '1' =>
        SELECT 1 FROM t WHERE a = '1' => it compares t.a (int) with a constant of type varchar(1)
        SELECT 1 FROM t, (SELECT length(d) d FROM u) WHERE a = d =>
    ";
    check(cases, |case| faults(Trino, case));
    for (case, _) in cases.lines().filter_map(|line| line.split_once(" =>")) {
        assert_eq!([faults(Hive, case), faults(Other, case)], ["", ""], "{case}");
    }
}

#[test]
fn stored_columns_find_their_sources_after_the_table_changed() {
    for (dialect, sql, stored, expected) in [
        (Trino, "SELECT * FROM t", "c bigint, x int", "c: t.c; x: ?"),
        (Hive, "SELECT * FROM t", "C bigint, a int", "c: t.c; a: t.a"),
        (Hive, "SELECT * FROM u", "a int, x string", "a: u.a; x: ?"),
        (Hive, "SELECT a, b FROM t", "p int, q string", "p: t.a; q: t.b"),
    ] {
        assert_eq!(columns(&resolved(dialect, sql, stored)), expected, "{sql}");
    }
    assert_eq!(short(resolved(Hive, "SELECT * FROM t", "c bigint").reads), "t.c");
}

#[test]
fn coercions_are_refused_only_where_trino_is_certain_to() {
    check(
        "
        int to bigint => passes
        bigint to float => passes
        bigint to int => refused
        double to float => refused
        double to decimal(38,9) => refused
        int to decimal(12,2) => passes
        int to decimal(11,2) => refused
        decimal(9,2) to decimal(12,1) => refused
        decimal(38,0) to decimal(38,2) => passes
        decimal(5,0) to bigint => refused
        varchar(3) to string => passes
        string to varchar(3) => refused
        string to char(3) => passes
        string to uuid => passes
        string to time => passes
        string to json => passes
        string to boolean => refused
        date to timestamp => passes
        timestamp with time zone to timestamp => passes
        timestamp to date => refused
        array<int> to array<bigint> => passes
        map<string,string> to map<string,int> => refused
        struct<a:int> to struct<b:bigint> => passes
        struct<a:int,b:int> to struct<a:int> => refused
        ",
        |case| {
            let (from, to) = case.split_once(" to ").unwrap();
            let [from, to] = [from, to].map(|text| SqlType::of_hive(&HiveType::parse(text)));
            if from.may_coerce_to(&to) { "passes" } else { "refused" }.to_owned()
        },
    );
}

#[test]
fn what_trinos_analyser_refuses_is_a_fault_in_its_views_alone() {
    let cases = "
        SELECT a FROM t, u => `a` is ambiguous between t.a (int), u.a (int)
        SELECT a FROM (SELECT * FROM u UNION ALL SELECT * FROM t) => one branch of its UNION gives 2 columns, and another 3
        SELECT * FROM u UNION SELECT * FROM v => it unites u.d (string) with v.e (date)
        SELECT p FROM n, UNNEST(l) x (p, q, r) => it gives 3 names to 2 columns
        SELECT p FROM t, UNNEST(b) x (p) => UNNEST does not take t.b (string)
        SELECT sum(b) + 1 FROM t => `sum` does not take t.b (string)
        SELECT lower(b) * 2 FROM t => `*` does not take a value of type varchar from t.b, a constant of type int
        SELECT 1 FROM t WHERE a => its WHERE needs a boolean, and gets t.a (int)
        SELECT CASE WHEN a > 0 THEN a ELSE b END FROM t => it combines t.a (int) with t.b (string)
        SELECT CAST(e AS bigint) FROM v => it casts v.e (date) to bigint
        SELECT 1 FROM t WHERE (a, c) IN (SELECT a, d FROM u) => it compares a value of type row(int, bigint) from t.a, t.c with a value of type row(int, varchar) from u.a, u.d
        SELECT b[1] FROM t => it looks up a constant of type int in t.b (string)
        SELECT transform(tags, g -> abs(g)) FROM n => `abs` does not take n.tags[] (string)
    ";
    check(cases, |case| faults(Trino, case));
    for (sql, _) in cases.lines().filter_map(|case| case.split_once(" => ")) {
        assert_eq!(faults(Hive, sql), "", "{sql}");
    }
}

#[test]
fn what_is_not_known_to_clash_is_no_fault() {
    check(
        "
        SELECT my_function(a) || b, lower(raw), substr(b, 1, 2, 3) FROM t, n =>
        SELECT a FROM t JOIN u USING (a) ORDER BY a =>
        SELECT t.a FROM t, u ORDER BY a =>
        SELECT (SELECT a FROM u) FROM t =>
        SELECT coalesce(NULL, e, current_timestamp), e + INTERVAL '1' DAY, a * 1.5, -c FROM v, (SELECT c FROM t) =>
        SELECT o + 1 FROM n, UNNEST(one) x (o) =>
        ",
        |case| faults(Trino, case),
    );
}

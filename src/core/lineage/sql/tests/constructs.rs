//! The sources of each column, for every construct that resolves.

use super::check_columns;
use crate::core::sql::Dialect::{Hive, Other, Trino};

#[test]
fn names_and_stars() {
    check_columns(
        Trino,
        r#"
        SELECT a, b AS x, c y, 1 one, (a), a + 1 FROM t; => a: t.a; x: t.b; y: t.c; one:; a: t.a; _col5: ~t.a
        SELECT "A", T.B, Db.t.c, AwsDataCatalog.db.t.a x FROM "DB"."T" => a: t.a; b: t.b; c: t.c; x: t.a
        SELECT z, db.t.a FROM awsdatacatalog.other.t, t => z: other.t.z; a: t.a
        SELECT * FROM t, u => a: t.a; b: t.b; c: t.c; a: u.a; d: u.d
        SELECT x.*, t.b FROM t, u x => a: u.a; d: u.d; b: t.b
        SELECT t.a FROM u t => a: u.a
        SELECT q, p FROM u x (p, q) => q: u.d; p: u.a
        TABLE u => a: u.a; d: u.d
        SELECT "$path" p, t."$file_size" s, current_date d, current_user u, localtime l FROM t => p:; s:; d:; u:; l:
        SELECT top, date, interval, user, value, key FROM k => top: k.top; date: k.date; interval: k.interval; user: k.user; value: k.value; key: k.key
        SELECT interval - 1 sort, sample.offset format, offset view FROM k sample LIMIT 1 => sort: ~k.interval; format: k.offset; view: k.offset
        SELECT a /* , b */ FROM t -- , u => a: t.a
        "#,
    );
}

#[test]
fn ctes_and_subqueries() {
    check_columns(
        Trino,
        "
        WITH t AS (SELECT d AS a FROM u) SELECT a FROM t => a: u.d
        WITH t AS (SELECT b AS a FROM t) SELECT t.a, x.a y FROM t, db.t x => a: t.b; y: t.a
        WITH p (x, y) AS (SELECT * FROM u), q AS (SELECT y FROM p) SELECT * FROM q => y: u.d
        SELECT p.a, t.b FROM (WITH t AS (SELECT e a FROM v) SELECT a FROM t) p, t => a: v.e; b: t.b
        WITH RECURSIVE r (x, y, z) AS (SELECT a, c, a FROM t UNION ALL SELECT y, z, u.a FROM r, u) SELECT x FROM r => x: t.a t.c u.a
        WITH RECURSIVE r (x) AS ((SELECT a FROM t UNION ALL SELECT x + 1 FROM r)) SELECT x FROM r => x: t.a
        SELECT (SELECT max(d) FROM u WHERE u.a = t.a) x FROM t => x: ~u.d
        SELECT (SELECT b || d FROM u) x, (SELECT a FROM u) y FROM t => x: ~t.b ~u.d; y: u.a
        SELECT b IN (SELECT d FROM u) x, EXISTS (SELECT d FROM u) y FROM t => x: ~t.b ~u.d; y:
        SELECT c > ALL (SELECT a FROM u) x FROM t => x: ~t.c ~u.a
        SELECT x FROM t CROSS JOIN LATERAL (SELECT b AS x) => x: t.b
        ((SELECT a FROM t ORDER BY b)) LIMIT 1 => a: t.a
        ",
    );
}

#[test]
fn joins() {
    check_columns(
        Trino,
        "
        SELECT b, d, e FROM ((t LEFT JOIN u ON (t.a = u.a)) FULL OUTER JOIN v ON true) => b: t.b; d: u.d; e: v.e
        SELECT d FROM ((SELECT a FROM t) x RIGHT JOIN (u CROSS JOIN v) ON x.a = v.a) => d: u.d
        SELECT j.d FROM (t JOIN u ON t.a = u.a) j => d: u.d
        SELECT * FROM u JOIN v USING (a) => a: u.a v.a; d: u.d; e: v.e
        SELECT * FROM u NATURAL JOIN v => a: u.a v.a; d: u.d; e: v.e
        SELECT a FROM t LEFT JOIN u USING (a) LEFT JOIN v USING (a) => a: t.a
        SELECT a FROM t RIGHT JOIN u USING (a) => a: u.a
        SELECT a FROM t FULL JOIN (u JOIN v USING (a)) USING (a) => a: t.a u.a v.a
        SELECT u.* FROM u JOIN v USING (a) => d: u.d
        ",
    );
}

#[test]
fn set_operations_and_values() {
    check_columns(
        Trino,
        "
        SELECT a, b FROM t UNION ALL SELECT * FROM u UNION SELECT 1, NULL => a: t.a u.a; b: t.b u.d
        SELECT a FROM t INTERSECT SELECT a FROM u ORDER BY a => a: t.a u.a
        SELECT a FROM t EXCEPT SELECT a FROM u UNION (SELECT a + 1 FROM v) => a: t.a ~v.a
        SELECT * FROM (VALUES (1, 'a'), ROW (2, 'b')) x (p, q) => p:; q:
        SELECT * FROM (VALUES 1, (2) + 3, abs(4), CASE WHEN true THEN 1 ELSE 2 END) x (p) => p:
        VALUES 1, 2 UNION ALL SELECT a FROM t => _col0: t.a
        SELECT p FROM t, LATERAL (VALUES a, c) x (p) => p: t.a t.c
        ",
    );
}

#[test]
fn inner_fields() {
    check_columns(
        Trino,
        "
        SELECT s, s.x, n.s.geo.lon, db.n.s.geo.lat FROM n => s: n.s; x: n.s.x; lon: n.s.geo.Lon; lat: n.s.geo.lat
        SELECT g.lat FROM (SELECT s.geo g FROM n) => lat: n.s.geo.lat
        SELECT s.* FROM n => x: n.s.x; geo: n.s.geo
        SELECT (s.geo).*, l[1].* FROM n => lat: n.s.geo.lat; lon: n.s.geo.Lon; sku: n.l[].sku; qty: n.l[].qty
        SELECT n.l[1].sku, m['k'].p, element_at(m, 'k').q, s[1] x FROM n => sku: n.l[].sku; p: n.m{}.p; q: n.m{}.q; x: n.s.x
        SELECT tags[s.x] x, raw.y, raw[1] z FROM n => x: ~n.s.x n.tags[]; y: n.raw.y; z: ~n.raw
        SELECT coalesce(l[1], NULL).sku, max_by(s, raw).x FROM n => sku: ~n.l[].sku; x: ~n.raw ~n.s.x
        SELECT CAST(ROW(a, b) AS ROW(x int, y varchar(3))).y FROM t => y: ~t.b
        SELECT CAST(s.geo AS ROW(p double, q double)).q FROM n => q: ~n.s.geo.Lon
        SELECT array_agg(s)[1].x, ARRAY[s] w, map_values(m)[1].p, map_keys(m) k FROM n => x: ~n.s.x; w: ~n.s; p: ~n.m{}.p; k: ~n.m
        SELECT map(ARRAY[b], ARRAY[a])['k'] x, map_agg(b, c)['k'] y FROM t => x: ~t.a; y: ~t.c
        ",
    );
}

#[test]
fn unnest() {
    check_columns(
        Trino,
        "
        SELECT tag, i FROM (n CROSS JOIN UNNEST(tags) WITH ORDINALITY x (tag, i)) => tag: n.tags[]; i:
        SELECT line.sku, x.line.qty FROM n, UNNEST(l) AS x (line) => sku: n.l[].sku; qty: n.l[].qty
        SELECT p, q FROM n, UNNEST(l) AS x (p, q) => p: n.l[].sku; q: n.l[].qty
        SELECT x.* FROM n LEFT JOIN UNNEST(n.l) x ON true => sku: n.l[].sku; qty: n.l[].qty
        SELECT k, v.p FROM n, UNNEST(m) x (k, v) => k: ~n.m; p: n.m{}.p
        SELECT tag, q FROM n, UNNEST(tags, l) x (tag, p, q) => tag: n.tags[]; q: n.l[].qty
        SELECT w, tag FROM n, UNNEST(split(raw, ','), tags) x (w, tag) => w: ~n.raw; tag: n.tags[]
        SELECT o.only FROM n, UNNEST(one) x (o) => only: n.one[].only
        SELECT k, w FROM t, UNNEST(ARRAY[a, 1], ARRAY[b]) x (k, w) => k: t.a; w: t.b
        SELECT r.y.z FROM t, UNNEST(CAST(json_parse(b) AS ARRAY(ROW(y ROW(z decimal(9, 2)), w date)))) x (r) => z: ~t.b
        SELECT w FROM t, UNNEST(CAST(json_parse(b) AS ARRAY<ROW(y MAP<varchar, ARRAY<int>>, w date)>)) => w: ~t.b
        ",
    );
}

#[test]
fn lambdas() {
    check_columns(
        Trino,
        "
        SELECT transform(l, s -> s.sku) x, transform(l, n -> n.qty + s.x) y FROM n => x: ~n.l[].sku; y: ~n.l[].qty ~n.s.x
        SELECT transform(tags, (g) -> md5(to_utf8(g))) x, any_match(l, i -> i.qty > 1) y FROM n => x: #n.tags[]; y: ~n.l[].qty
        SELECT filter(l, i -> i.qty > 0)[1].sku FROM n => sku: ~n.l[].qty ~n.l[].sku
        SELECT reduce(l, 0, (s, i) -> s + i.qty, s -> s) x FROM n => x: ~n.l[].qty
        SELECT transform_values(m, (k, v) -> v.p)['k'] x FROM n => x: ~n.m{}.p
        SELECT zip_with(l, tags, (i, g) -> i.sku || g) x FROM n => x: ~n.l[].sku ~n.tags[]
        SELECT regexp_replace(b, '(.)', c -> upper(c[1])) x FROM t => x: ~t.b
        ",
    );
}

#[test]
fn derivations() {
    check_columns(
        Trino,
        r#"
        SELECT to_hex(sha256(to_utf8(b))) x, "md5"(to_utf8(b)) y, hmac_sha1(to_utf8(b), to_ieee754_64(c)) z FROM t => x: #t.b; y: #t.b; z: #t.b #t.c
        SELECT to_hex(h) x, count(h) y FROM (SELECT xxhash64(to_utf8(b)) h FROM t) => x: #t.b; y: +t.b
        SELECT "count"(*) w, count(DISTINCT a) + 1 x, approx_distinct(b) y, count_if(c > 1) z FROM t => w:; x: +t.a; y: +t.b; z: +t.c
        SELECT b IS NULL x, CASE WHEN b IS NOT NULL THEN a END y, md5(to_ieee754_64(count(a))) z FROM t => x: +t.b; y: ~t.a +t.b; z: +t.a
        SELECT concat(to_hex(md5(to_utf8(b))), b) x, to_hex(md5(to_utf8(b))) || CAST(count(b) AS varchar) y FROM t => x: ~t.b; y: #t.b
        SELECT min(a) w, array_agg(b) x, CAST(a AS int) y, CASE c WHEN 1 THEN b END z FROM t => w: ~t.a; x: ~t.b; y: ~t.a; z: ~t.b ~t.c
        SELECT sum(a) FILTER (WHERE c > 1) x, count(*) FILTER (WHERE c > 1) y FROM t => x: ~t.a ~t.c; y: +t.c
        SELECT lag(a) IGNORE NULLS OVER (PARTITION BY b ORDER BY c ROWS 1 PRECEDING) x FROM t => x: ~t.a +t.b +t.c
        SELECT rank() OVER w x, count(a) OVER p y FROM t WINDOW p AS (PARTITION BY b), w AS (p ORDER BY c) => x: +t.b +t.c; y: +t.a +t.b
        "#,
    );
}

#[test]
fn syntax_of_trino() {
    check_columns(
        Trino,
        "
        SELECT TRY_CAST(b AS timestamp(3) with time zone) AT TIME ZONE 'UTC' x FROM t => x: ~t.b
        SELECT e + INTERVAL '1' DAY - INTERVAL -'2' MONTH x, DATE '2026-03-02' y, JSON '1' z FROM v => x: ~v.e; y:; z:
        SELECT extract(day_of_week FROM e) x, date(e) y, current_timestamp(3) z FROM v => x: ~v.e; y: ~v.e; z:
        SELECT trim(BOTH FROM b) x, trim(LEADING b FROM d) y, trim(b, 'x') z FROM t, u => x: ~t.b; y: ~t.b ~u.d; z: ~t.b
        SELECT substring(b FROM a FOR 2) x, position('x' IN b) y, normalize(b, NFC) z FROM t => x: ~t.a ~t.b; y: ~t.b; z: ~t.b
        SELECT b NOT LIKE 'x' ESCAPE '\\' x, a BETWEEN 1 AND c y, a IS DISTINCT FROM c z FROM t => x: ~t.b; y: ~t.a ~t.c; z: ~t.a ~t.c
        SELECT listagg(b, ',' ON OVERFLOW TRUNCATE '.' WITH COUNT) WITHIN GROUP (ORDER BY a) x FROM t => x: ~t.a ~t.b
        SELECT array_agg(DISTINCT b ORDER BY a DESC NULLS LAST) x FROM t => x: ~t.a ~t.b
        SELECT json_query(b FORMAT JSON, 'lax $' WITH CONDITIONAL ARRAY WRAPPER NULL ON ERROR) x FROM t => x: ~t.b
        SELECT json_value(b, 'lax $' PASSING a AS p RETURNING char(2) DEFAULT c ON EMPTY) x FROM t => x: ~t.a ~t.b ~t.c
        SELECT json_object('k' : a, KEY b VALUE c ABSENT ON NULL) x, json_array() y FROM t => x: ~t.a ~t.b ~t.c; y:
        SELECT a FROM t FOR TIMESTAMP AS OF (current_timestamp - INTERVAL '1' DAY) x WHERE x.c > 1 => a: t.a
        SELECT x.a FROM t FOR VERSION AS OF 12 AS x TABLESAMPLE BERNOULLI (10) => a: t.a
        SELECT a, grouping(a, b) g FROM t GROUP BY DISTINCT ROLLUP (a, b), CUBE (c), GROUPING SETS ((a), ()) => a: t.a; g: ~t.a ~t.b
        SELECT a x, sum(c) y FROM t GROUP BY 1, x HAVING y > 1 ORDER BY y, 2, t.b OFFSET 1 ROW FETCH FIRST 2 ROWS ONLY => x: t.a; y: ~t.c
        SELECT a + 1_000 + 0x1F + 1E0 x FROM t => x: ~t.a
        SELECT a FROM t GROUP BY AUTO OFFSET 1 LIMIT ALL => a: t.a
        ",
    );
}

#[test]
fn hive_and_spark() {
    check_columns(
        Hive,
        r#"
        SELECT `t`.`a`, "b" x, 'it\'s' y, 1L + 2.5D + 3BD + 1e3 z, INPUT__FILE__NAME f FROM `db`.`t` => a: t.a; x:; y:; z:; f:
        SELECT tag, i.sku FROM n LATERAL VIEW explode(tags) x AS tag LATERAL VIEW OUTER explode(l) y AS i => tag: n.tags[]; sku: n.l[].sku
        SELECT k, v.p, d FROM n LATERAL VIEW explode(m) x AS k, v JOIN u ON k = d => k: ~n.m; p: n.m{}.p; d: u.d
        SELECT x.* FROM n LATERAL VIEW posexplode(tags) x ORDER BY pos => pos:; col: n.tags[]
        SELECT q FROM n LATERAL VIEW inline(l) AS p, q => q: n.l[].qty
        SELECT k, w FROM t LATERAL VIEW stack(2, 'a', a, 'c', c) x AS k, w => k:; w: t.a t.c
        SELECT q FROM t LATERAL VIEW json_tuple(b, 'p', 'q') x AS p, q => q: ~t.b
        SELECT explode(tags) tag, posexplode(l) AS (i, line) FROM n => tag: n.tags[]; i:; line: n.l[]
        SELECT l.sku, m.colour.p, exists(l, i -> i.qty > 1) x FROM n => sku: ~n.l[].sku; p: n.m{}.p; x: ~n.l[].qty
        SELECT named_struct('p', a, 'q', b).q, struct(a, c).c, array(a, 1)[0] x, map('k', b)['k'] y FROM t => q: ~t.b; c: ~t.c; x: ~t.a; y: ~t.b
        SELECT CAST(b AS array<struct<p:int,`q`:array<int>>>) x, hash(*) y FROM t => x: ~t.b; y: #t.a #t.b #t.c
        SELECT * FROM u LEFT SEMI JOIN t ON t.a = u.a LEFT ANTI JOIN v USING (a) => a: u.a; d: u.d
        SELECT u.* FROM u JOIN v USING (a) => a: u.a; d: u.d
        SELECT a + 1 x, x * 2 y, b RLIKE 'x' AND !(a <=> c) z FROM t DISTRIBUTE BY x SORT BY y => x: ~t.a; y: ~t.a; z: ~t.a ~t.b ~t.c
        SELECT timestampadd(DAY, a, e) + INTERVAL 1 DAYS x FROM v VERSION AS OF 1 GROUP BY a, e WITH ROLLUP => x: ~v.a ~v.e
        SELECT `_c1` AS `x` FROM (SELECT a, max(c) FROM t GROUP BY a) `v` => x: ~t.c
        SELECT col1 FROM VALUES (1, 2), (3, 4) x => col1:
        "#,
    );
}

#[test]
fn other_engines() {
    check_columns(
        Other,
        r#"SELECT TOP 3 "a"::text x, dateadd(day, 1, e) y, sysdate z FROM v => x: ~v.a; y: ~v.e; z:"#,
    );
}

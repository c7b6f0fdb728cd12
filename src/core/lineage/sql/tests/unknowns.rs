//! What cannot be resolved has a reason, and leaves the rest as it is.

use super::{TableId, catalog, check, columns, resolved, short, trino, view};
use crate::core::base::error::Error;
use crate::core::base::name::Name;
use crate::core::lineage::sql::resolve;
use crate::core::schema::view_query::ViewQuery;
use crate::core::sql::Dialect;
use crate::core::testing::table_id;

#[test]
fn only_the_columns_in_doubt_are_incomplete() {
    check(
        r#"
        SELECT a, x, f.y || b z FROM t, far.db.t f => a: t.a; x: ?; z: ~t.b ? | it reads far.t in another catalog; if `far` is Glue, add it to `catalog_names` in purport.yaml
        SELECT x, l.y.z, b FROM link l, t => x: link.x; z: link.y.z; b: t.b | it reads link, whose columns are unknown
        SELECT x FROM (SELECT * FROM unseen.t) => x: unseen.t.x | it reads unseen.t, which no snapshot shows
        SELECT x, p.y FROM gone p, lost => x: ?; y: gone.y | `x` may belong to more than one of its tables
        SELECT (SELECT b FROM gone) x FROM t => x: ? | `b` may belong to more than one of its tables
        SELECT a FROM t UNION SELECT * FROM far.x.y => a: t.a ? | it reads far.x.y in another catalog; if `far` is Glue, add it to `catalog_names` in purport.yaml
        SELECT record_count FROM "t$partitions" => record_count: ? | it reads the metadata table t$partitions
        SELECT table_name FROM information_schema.tables => table_name: ? | it reads information_schema.tables, which the engine provides
        SELECT a, x FROM t, TABLE(sequence(1, 2)) => a: t.a; x: ? | it uses a table function
        SELECT x FROM t MATCH_RECOGNIZE (MEASURES p.a AS x PATTERN (p) DEFINE p AS true) => x: ? | it uses MATCH_RECOGNIZE
        "#,
        |sql| format!("{} | {}", columns(&trino(sql)), short(trino(sql).unknown)),
    );
}

#[test]
fn stored_columns_name_what_a_star_takes_from_an_unknown_schema() {
    let lineage = resolved(Dialect::Trino, "SELECT l.*, b FROM link l, t", "x int, b string");
    assert_eq!(columns(&lineage), "x: link.x; b: t.b");
}

#[test]
fn sql_that_does_not_parse_keeps_its_plain_tables() {
    check(
        "
        SELECT a b c FROM ((t JOIN other.t ON true) LEFT JOIN \"U\" ON true) => t, u, other.t
        WITH x (p) AS (SELECT 1 FROM t), y AS (SELECT 1 FROM x) SELECT a b c FROM y JOIN db.y => t, y
        SELECT a b c, extract(day FROM e), a IS DISTINCT FROM b, s.from x FROM t CROSS JOIN UNNEST(l) => t
        SELECT a FROM far.db.t JOIN db.t_${stage} JOIN (VALUES 1) JOIN LATERAL (SELECT 1) =>
        FROM t SELECT 'never closed =>
        ",
        |sql| {
            let lineage = resolved(Dialect::Trino, sql, "a int");
            assert!(lineage.unknown[0].starts_with("its SQL does not parse ("), "{:?}", lineage.unknown);
            assert_eq!((columns(&lineage).as_str(), lineage.faults.len()), ("a: ?", 0));
            short(lineage.tables)
        },
    );
}

#[test]
fn a_view_without_sql_keeps_the_tables_that_glue_lists() {
    let query = ViewQuery { listed_tables: vec![table_id("db.t")], ..ViewQuery::default() };
    let lineage = resolve(&query, None, &catalog, &[], &TableId::clone).unwrap();
    assert_eq!([short(lineage.tables), short(lineage.unknown)], ["t", "the catalog does not hold its SQL"]);
}

#[test]
fn bare_names_need_the_default_database_and_this_catalog() {
    let query = view(Dialect::Trino, "SELECT 1 FROM t, db.u, awsdatacatalog.db.v");
    let tables = |query| short(resolve(&query, None, &catalog, &[], &TableId::clone).unwrap().tables);
    assert_eq!(tables(ViewQuery { default_database: None, ..query.clone() }), "u, v");
    assert_eq!(tables(ViewQuery { default_catalog: Some(Name::new("far")), ..query }), "v");
}

#[test]
fn a_table_that_cannot_be_read_is_an_error() {
    let query = view(Dialect::Trino, "SELECT a FROM t");
    assert!(resolve(&query, None, &|_| Err(Error::new("damaged")), &[], &TableId::clone).is_err());
}

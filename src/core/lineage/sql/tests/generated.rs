//! Builds queries together with their lineage, and finds that lineage again.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::{resolved, trino};
use crate::core::base::subject::Subject;
use crate::core::lineage::query_lineage::Derivation::{self, Copy, Count, Hash, Transform};
use crate::core::lineage::query_lineage::Fault;
use crate::core::seeded;
use crate::core::sql::Dialect;
use crate::core::testing::subject;

type Sources = BTreeMap<Subject, Derivation>;

/// An expression, or a query's column.
#[derive(Clone)]
struct Known {
    sql: String,
    sources: Sources,
}

/// Its columns are called `c0`, `c1` and so on, so that only scopes tell them from those of other queries.
struct Query {
    sql: String,
    columns: Vec<Sources>,
}

/// What follows `FROM`, with each expression that it offers and the field that this is. `@` is an alias.
const TABLES: [(&str, &[(&str, &str)]); 5] = [
    ("db.t @", &[("@.a", "db.t.a"), ("@.\"B\"", "db.t.b"), ("@.c", "db.t.c")]),
    ("awsdatacatalog.db.u AS @", &[("@.a", "db.u.a"), ("@.d", "db.u.d")]),
    ("other.t @", &[("@.z", "other.t.z")]),
    (
        "n @",
        &[("@.s.geo.lat", "db.n.s.geo.lat"), ("@.m['k'].p", "db.n.m{}.p"), ("@.l[1].qty", "db.n.l[].qty")],
    ),
    ("(n @ CROSS JOIN UNNEST(@.l) @x (@i))", &[("@i.sku", "db.n.l[].sku"), ("@.s.x", "db.n.s.x")]),
];

/// Templates over the operands `$0` and `$1`, with what they do to each.
const OPERATIONS: [(&str, &[Derivation]); 9] = [
    ("($0)", &[Copy]),
    ("CAST($0 AS varchar)", &[Transform]),
    ("to_hex(sha256($0))", &[Hash]),
    ("($0 IS NULL)", &[Count]),
    ("($0 + $1)", &[Transform, Transform]),
    ("coalesce($0, $1)", &[Transform, Transform]),
    ("CASE WHEN $0 IS NULL THEN $1 END", &[Count, Transform]),
    ("count($0) OVER (ORDER BY $1)", &[Count, Count]),
    ("transform(ARRAY[$0], c0 -> md5(c0))", &[Hash]),
];

struct Builder {
    choices: std::vec::IntoIter<usize>,
    aliases: usize,
    reads: BTreeSet<Subject>,
}

fn add(sources: &mut Sources, more: &Sources, step: Derivation) {
    for (field, derivation) in more {
        let own = sources.entry(field.clone()).or_insert(Count);
        *own = step.min(*derivation).max(*own);
    }
}

impl Builder {
    /// The first option of each choice is the simplest, so a query ends when the choices do.
    fn choose(&mut self, options: usize) -> usize {
        self.choices.next().unwrap_or(0) % options
    }

    fn query(&mut self, width: usize, depth: usize) -> Query {
        match self.choose(if depth == 0 { 1 } else { 5 }) {
            0..=2 => self.select(width, depth),
            3 => {
                let (mut left, right) = (self.query(width, depth - 1), self.query(width, depth - 1));
                let operator = ["UNION ALL", "UNION", "INTERSECT", "EXCEPT"][self.choose(4)];
                if operator != "EXCEPT" {
                    left.columns.iter_mut().zip(&right.columns).for_each(|(own, more)| add(own, more, Copy));
                }
                Query { sql: format!("({}) {operator} ({})", left.sql, right.sql), ..left }
            }
            _ => {
                let inner = self.query(width, depth - 1);
                // `t` hides a table.
                let form = ["SELECT * FROM ($)", "WITH t AS ($) SELECT t.* FROM t"][self.choose(2)];
                Query { sql: form.replace('$', &inner.sql), ..inner }
            }
        }
    }

    fn select(&mut self, width: usize, depth: usize) -> Query {
        let (mut from, mut offered) = self.relation(depth);
        for _ in 0..self.choose(3) {
            let (relation, more) = self.relation(depth);
            offered.extend(more);
            let kind = ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"][self.choose(4)];
            from = format!("({from} {kind} {relation} ON {} > 0)", self.expression(&offered, 1).sql);
        }
        let items: Vec<_> = (0..width).map(|_| self.expression(&offered, 3)).collect();
        let list: Vec<_> =
            items.iter().enumerate().map(|(place, item)| format!("{} c{place}", item.sql)).collect();
        let filter = match self.choose(3) {
            0 => String::new(),
            1 => format!(" WHERE {} > 0", self.expression(&offered, 1).sql),
            _ => {
                let (relation, more) = self.relation(0);
                let [inner, outer] = [&more, &offered].map(|side| self.expression(side, 1).sql);
                format!(" WHERE EXISTS (SELECT 1 FROM {relation} WHERE {inner} < {outer})")
            }
        };
        let sql = format!("SELECT {} FROM {from}{filter}", list.join(", "));
        Query { sql, columns: items.into_iter().map(|item| item.sources).collect() }
    }

    fn relation(&mut self, depth: usize) -> (String, Vec<Known>) {
        self.aliases += 1;
        let alias = format!("r{}", self.aliases);
        if depth == 0 || self.choose(2) == 0 {
            let (table, fields) = TABLES[self.choose(TABLES.len())];
            let known = |(sql, field): &(&str, &str)| Known {
                sql: sql.replace('@', &alias),
                sources: [(subject(field), Copy)].into(),
            };
            return (table.replace('@', &alias), fields.iter().map(known).collect());
        }
        let width = 1 + self.choose(3);
        let query = self.query(width, depth - 1);
        let known = |(place, sources)| Known { sql: format!("{alias}.c{place}"), sources };
        (format!("({}) {alias}", query.sql), query.columns.into_iter().enumerate().map(known).collect())
    }

    fn expression(&mut self, offered: &[Known], depth: usize) -> Known {
        if depth == 0 || self.choose(2) == 0 {
            let column = offered[self.choose(offered.len())].clone();
            self.reads.extend(column.sources.keys().cloned());
            return column;
        }
        let (template, steps) = OPERATIONS[self.choose(OPERATIONS.len())];
        let mut known = Known { sql: template.to_owned(), sources: Sources::new() };
        for (place, step) in steps.iter().enumerate() {
            let operand = self.expression(offered, depth - 1);
            known.sql = known.sql.replace(&format!("${place}"), &operand.sql);
            add(&mut known.sources, &operand.sources, *step);
        }
        known
    }
}

fn built(choices: Vec<usize>) -> (Query, BTreeSet<Subject>) {
    let mut builder = Builder { choices: choices.into_iter(), aliases: 0, reads: BTreeSet::new() };
    (builder.query(3, 3), builder.reads)
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_query_has_the_lineage_that_it_was_built_from(choices in prop::collection::vec(0..900_usize, 0..300)) {
        let (query, reads) = built(choices);
        let mut lineage = trino(&query.sql);
        // The expressions are put together without regard to types.
        lineage.faults.retain(|fault| !matches!(fault, Fault::Refused { .. }));
        prop_assert_eq!((lineage.unknown, lineage.faults), (vec![], vec![]), "{}", query.sql);
        prop_assert!(lineage.columns.iter().all(|column| column.is_complete));
        let shown = |(source, how): (_, Derivation)| (source, Derivation::from_word(how.word()).unwrap());
        let found: Vec<Sources> = lineage.columns.into_iter().map(|column| column.sources.into_iter().map(shown).collect()).collect();
        prop_assert_eq!(found, query.columns, "{}", query.sql);
        // `UNNEST` reads the items even if no expression does.
        lineage.reads.remove(&subject("db.n.l[]"));
        prop_assert_eq!(lineage.reads, reads, "{}", query.sql);
    }

    #[test]
    fn damaged_sql_gives_each_stored_column_and_says_why_one_is_incomplete(
        choices in prop::collection::vec(0..900_usize, 0..60),
        place: prop::sample::Index,
        lost in 0..4_usize,
        word in prop::sample::select(vec![
            "", "(", ")", ",", "VALUES", "LATERAL VIEW f()", "AS", "VERSION AS OF", "TABLESAMPLE", "GROUP BY", "END", ">>", "'",
        ]),
        is_cut: bool,
    ) {
        let sql = built(choices).0.sql;
        let mut words: Vec<_> = sql.split(' ').collect();
        let start = place.index(words.len());
        words.splice(start..if is_cut { words.len() } else { words.len().min(start + lost) }, [word]);
        for dialect in [Dialect::Trino, Dialect::Hive] {
            let lineage = resolved(dialect, &words.join(" "), "c0, c1, c2");
            prop_assert_eq!(lineage.columns.len(), 3);
            let is_explained = !lineage.unknown.is_empty() || !lineage.faults.is_empty();
            prop_assert!(is_explained || lineage.columns.iter().all(|column| column.is_complete));
        }
    }
}

//! Tables that come and go by design, told by their names.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::core::base::name::{Name, TableId};

/// Fewer tables than this with one stem may be chance.
const SHORTEST_SERIES: usize = 3;

/// Whether dbt-athena gives such a name to a temporary or a backup table. A failed run leaves them behind.
pub fn is_dbt_leftover(table: &Name) -> bool {
    dbt_base_name(table).is_some()
}

/// For such a table, the name of the one that dbt was building.
pub fn dbt_base_name(table: &Name) -> Option<Name> {
    let name = Some(table.as_str()).filter(|name| name.contains("__"))?;
    // A snapshot, a migration and `unique_tmp_table_suffix` each add something after `__dbt_tmp`.
    let mut base = name.split_once("__dbt_tmp_").map_or(name, |(base, _)| base);
    for suffix in ["__tmp_not_partitioned", "__dbt_tmp", "__dbt_backup", "__ha", "__bkp"] {
        base = base.strip_suffix(suffix).unwrap_or(base);
    }
    (base != name && !base.is_empty()).then(|| Name::new(base))
}

/// The start that the table's name shares with the rest of its series, and the kind of that series.
fn shard_stem(table: &Name) -> Option<(&str, &'static str)> {
    static SUFFIX: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let date = r"\d\d[_-]?(?:0[1-9]|1[0-2])(?:[_-]?(?:[0-2]\d|3[01])(?:[_-]?\d\d){0,3})?";
        Regex::new(&format!(r"^(?:([\w-]+_)[0-9a-f]{{32}}|((?:[\w-]*?[A-Za-z_-])?20){date})$")).ok()
    });
    let name = table.as_str();
    // Most names fail this test, which is much cheaper than the pattern.
    if name.bytes().filter(u8::is_ascii_digit).count() < 6 {
        return None;
    }
    let found = SUFFIX.as_ref()?.captures(name)?;
    let hashed = found.get(1).map(|stem| (stem.as_str(), "with a crawler's hash suffix"));
    hashed.or_else(|| Some((found.get(2)?.as_str(), "with a date in the name")))
}

/// Whether the name ends in a date, or in the hash that a crawler adds to tell folders of one name apart.
pub fn is_shard(table: &Name) -> bool {
    shard_stem(table).is_some()
}

/// dbt's guides give each developer a schema `dbt_NAME`. Returns that prefix.
fn developer_prefix(database: &Name) -> Option<&'static str> {
    const SHARED: [&str; 9] =
        ["prod", "production", "staging", "marts", "mart", "core", "analytics", "snapshots", "seeds"];
    let name = database.as_str();
    let prefix = ["dbt_", "dev_"].into_iter().find(|prefix| name.starts_with(prefix))?;
    (!SHARED.contains(&name[prefix.len()..].split('_').next()?)).then_some(prefix)
}

#[derive(Debug, PartialEq)]
pub struct Series {
    /// A selector for `exclude`.
    pub pattern: String,
    /// What its tables have in common, in words.
    pub kind: &'static str,
    pub tables: usize,
    /// The tables that the pattern matches and that are not in the series.
    pub others: Vec<TableId>,
}

/// The series among `all`, which are in order, that one of the `new` tables belongs to.
pub fn find_series(all: &[TableId], new: &[TableId]) -> Vec<Series> {
    let new: HashSet<_> = new.iter().collect();
    let mut groups: BTreeMap<_, Vec<&TableId>> = BTreeMap::new();
    for id in all {
        let of_developer =
            developer_prefix(&id.database).map(|prefix| (None, prefix, "in developers' schemas"));
        let key = of_developer
            .or_else(|| shard_stem(&id.table).map(|(stem, kind)| (Some(&id.database), stem, kind)));
        if let Some(key) = key {
            groups.entry(key).or_default().push(id);
        }
    }
    let mut found = Vec::new();
    for ((database, stem, kind), members) in groups {
        let is_series = match database {
            Some(_) => members.len() >= SHORTEST_SERIES,
            None => BTreeSet::from_iter(members.iter().map(|id| &id.database)).len() > 1,
        };
        if !is_series || !members.iter().any(|id| new.contains(id)) {
            continue;
        }
        let stem_name = Name::new(stem);
        let (pattern, first) = match database {
            Some(database) => (format!("{database}.{stem}*"), TableId::new(database, &stem_name)),
            None => (format!("{stem}*"), TableId::new(&stem_name, &Name::default())),
        };
        let is_matched = |id: &&TableId| match database {
            Some(database) => id.database == *database && id.table.as_str().starts_with(stem),
            None => id.database.as_str().starts_with(stem),
        };
        let matched = all[all.partition_point(|id| *id < first)..].iter().take_while(is_matched);
        let others = matched.filter(|id| members.binary_search(id).is_err()).cloned().collect();
        found.push(Series { pattern, kind, tables: members.len(), others });
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::testing::table_id;

    #[test]
    fn a_shard_ends_in_a_date_or_a_hash() {
        for name in [
            "events_20261001",
            "log_2026_10_01",
            "m_202610",
            "h2026100113",
            "a_0123456789abcdef0123456789abcdef",
        ] {
            assert!(is_shard(&Name::new(name)), "{name}");
        }
        for name in ["census_2020", "orders_v2", "t123456", "t_201399", "t1202610", "orders_20261001_old"] {
            assert!(!is_shard(&Name::new(name)), "{name}");
        }
    }

    #[test]
    fn a_series_names_the_other_tables_that_its_pattern_matches() {
        let all = [
            "dbt_ann.a",
            "dbt_bob.a",
            "dbt_prod.a",
            "ev.e_20260101",
            "ev.e_20260102",
            "ev.e_20260103",
            "ev.e_20_best",
            "ev.f_20260101",
        ]
        .map(table_id);
        let found = find_series(&all, &all);
        let found = Vec::from_iter(found.iter().map(|it| (it.pattern.as_str(), it.tables, &it.others[..])));
        assert_eq!(found, [("dbt_*", 2, &all[2..3]), ("ev.e_20*", 3, &all[6..7])]);
        assert_eq!(find_series(&all, &all[7..]), []);
    }

    #[test]
    fn only_dbts_own_suffixes_are_leftovers() {
        assert!(
            ["a__dbt_tmp", "a__dbt_tmp_snapshot", "a__ha", "a__bkp"]
                .map(Name::new)
                .iter()
                .all(is_dbt_leftover)
        );
        assert!(
            !["stg_shop__orders", "alpha", "a__hash", "a_tmp"].map(Name::new).iter().any(is_dbt_leftover)
        );
    }
}

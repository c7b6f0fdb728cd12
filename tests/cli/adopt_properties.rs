//! Whatever the catalog holds, and however a type is laid out, `adopt` leaves no drift and no damage.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use crate::common::{Lake, seeded, table};

fn any_name() -> impl Strategy<Value = String> {
    prop_oneof![
        3 => "[a-cA-C]{1,2}",
        1 => select(vec!["no", "007", "1.10", "null", "~", "<<", "a.b", "..", "con", "x y", "2026-03-01", "a*", "İ", "- a"]).prop_map(String::from),
        1 => "(?s).{1,4}",
    ]
}

fn any_hive_type() -> impl Strategy<Value = String> {
    let leaf = select(vec![
        "int",
        "BIGINT",
        "string",
        "decimal(9, 2)",
        "",
        "geometry",
        "struct<a:int",
        "uniontype<int,date>",
    ])
    .prop_map(String::from);
    leaf.prop_recursive(3, 8, 3, |inner| {
        let members = prop::collection::vec(
            (any_name(), inner.clone())
                .prop_map(|(name, inner)| format!("`{}`:{inner}", name.replace('`', "``"))),
            0..3,
        );
        prop_oneof![
            inner.clone().prop_map(|items| format!("array<{items}>")),
            inner.prop_map(|values| format!("map<string, {values}>")),
            members.prop_map(|members| format!("struct<{}>", members.join(","))),
        ]
    })
}

fn any_table() -> impl Strategy<Value = Value> {
    let columns = |most| {
        let column = (any_name(), any_hive_type(), "(?s).{0,6}").prop_map(
            |(name, hive_type, comment)| json!({"Name": name, "Type": hive_type, "Comment": comment}),
        );
        prop::collection::vec(column, 0..most)
    };
    let parameters = select(vec![
        json!({}),
        json!({"classification": "csv"}),
        json!({"DEPRECATED_BY_CRAWLER": "1"}),
        json!({"comment": "on"}),
    ]);
    let storage = prop::option::weighted(
        0.9,
        (columns(6), "(?s).{0,6}").prop_map(|(columns, at)| json!({"Columns": columns, "Location": at})),
    );
    (any_name(), storage, columns(3), parameters, "(?s).{0,8}").prop_map(|(database, storage, keys, parameters, description)| {
        json!({"DatabaseName": database, "StorageDescriptor": storage, "PartitionKeys": keys, "Parameters": parameters, "Description": description})
    })
}

/// One column: its governed type and its observed one, either of which may be absent, and how it is written.
#[derive(Debug, Clone)]
struct Column {
    name: &'static str,
    governed: Option<&'static str>,
    observed: Option<&'static str>,
    style: u8,
    above: &'static str,
}

#[derive(Debug, Clone)]
struct Case {
    columns: Vec<Column>,
    /// Places in `columns`, in the catalog's order.
    order: Vec<usize>,
    indent: usize,
    line_end: &'static str,
    ends_last_line: bool,
}

const TYPES: [&str; 6] =
    ["int", "bigint", "decimal(9,2)", "struct<a:int,b:int>", "struct<b:date,c:int>", "array<struct<a:int>>"];

fn any_case() -> impl Strategy<Value = Case> {
    let column = |name: &'static str| {
        let types = (
            select(TYPES.to_vec()),
            select(TYPES.to_vec()),
            0..8_u8,
            0..6_u8,
            select(vec!["", "", "\n", "comment"]),
        );
        types.prop_map(move |(old, new, fate, style, above)| {
            let (governed, observed) = match fate {
                0 => (None, Some(new)),
                1 => (Some(old), None),
                2 | 3 => (Some(old), Some(new)),
                _ => (Some(old), Some(old)),
            };
            Column { name, governed, observed, style, above }
        })
    };
    let columns = subsequence(vec!["id", "no", "007", "größe", "a b", "on"], 1..=6)
        .prop_flat_map(move |names| Vec::from_iter(names.into_iter().map(column)));
    columns.prop_flat_map(|columns| {
        let places = Vec::from_iter(0..columns.len());
        let order = prop_oneof![2 => Just(places.clone()), 1 => Just(places).prop_shuffle()];
        (Just(columns), order, 1..5_usize, select(vec!["\n", "\r\n"]), any::<bool>()).prop_map(
            |(columns, order, indent, line_end, ends_last_line)| Case {
                columns,
                order,
                indent,
                line_end,
                ends_last_line,
            },
        )
    })
}

impl Case {
    /// A column's own lines, each of which holds its name or lies between lines that do.
    fn lines_of(&self, column: &Column) -> String {
        let (Column { name, .. }, Some(hive_type)) = (column, column.governed) else { return String::new() };
        let (one, two) = (" ".repeat(self.indent), " ".repeat(2 * self.indent));
        let above = if column.above == "comment" { format!("{one}# über {name}\n") } else { String::new() };
        let fields = if hive_type.starts_with("struct") {
            format!("{two}fields:\n{two}{one}b: {{owner: {name}x}}\n")
        } else {
            String::new()
        };
        above
            + &match column.style {
                0 => format!("{one}{name}:\n{two}hive_type: {hive_type}\n"),
                1 => format!(
                    "{one}'{name}':   # after {name}\n{two}hive_type: '{hive_type}' # type of {name}\n{fields}"
                ),
                2 => {
                    format!("{one}{name}: {{ hive_type: \"{hive_type}\", owner: {name}x }}  # flow {name}\n")
                }
                3 => format!(
                    "{one}\"{name}\":\n{two}definition: |\n{two}  Über {name}\n\n{two}  # more {name}\n{two}hive_type: {hive_type}\n{fields}"
                ),
                4 => format!(
                    "{one}{name}:\n{two}hive_type: >-\n{two}  {hive_type}\n{two}tags:\n{two}- {name}x\n{two}# below {name}\n"
                ),
                _ => format!(
                    "{one}{name}:\n{two}hive_type:\n{two}  {hive_type}\n{two}definition: >\n{two}  Last {name}\n"
                ),
            }
    }

    fn file(&self) -> String {
        let gap = |column: &Column| if column.above == "\n" && column.governed.is_some() { "\n" } else { "" };
        let elements: String =
            self.columns.iter().map(|column| gap(column).to_owned() + &self.lines_of(column)).collect();
        let elements =
            if elements.is_empty() { " {} # none\n".to_owned() } else { format!(" # all\n{elements}") };
        let text = format!("# top\ntype: s.t\nowner:   x\nelements:{elements}").replace('\n', self.line_end);
        if self.ends_last_line { text } else { text.trim_end().to_owned() }
    }

    fn observed(&self) -> Value {
        let columns = self.order.iter().map(|place| &self.columns[*place]);
        let columns =
            columns.filter_map(|column| Some(json!({"Name": column.name, "Type": column.observed?})));
        crate::common::with(table("s.t", ""), "/StorageDescriptor/Columns", Vec::from_iter(columns))
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn adopt_then_audit_finds_no_drift(tables in prop::collection::btree_map(any_name().prop_map(|name| name.to_lowercase()), any_table(), 1..12)) {
        let lake = Lake::new();
        lake.import(&Vec::from_iter(tables.into_iter().map(|(name, table)| crate::common::with(table, "/Name", name))), "");
        lake.ok("adopt --nested");
        let report = lake.json("audit");
        prop_assert_eq!(crate::common::drift_in(&report), [""; 0]);
        prop_assert!(!report.to_string().contains("description-drift"));
        for counts in report["coverage"].as_object().unwrap().values() {
            prop_assert_eq!((&counts["governed"], &counts["defined"]), (&counts["total"], &json!(0)));
        }
        lake.ok("check");
    }

    #[test]
    fn an_update_clears_all_drift_once_and_touches_nothing_else(cases in prop::collection::vec(any_case(), 12)) {
        let lake = Lake::new();
        let path = |index: usize| format!("model/t{index}.yaml");
        cases.iter().enumerate().for_each(|(index, case)| lake.write(&path(index), case.file().replace("s.t", &format!("s.t{index}"))));
        lake.import(&Vec::from_iter(cases.iter().enumerate().map(|(index, case)| crate::common::with(case.observed(), "/Name", format!("t{index}")))), "");
        lake.ok("adopt --update --prune");
        prop_assert_eq!(lake.drift(), [""; 0]);
        lake.ok("adopt --update --prune").prints("Nothing to change");
        for (index, case) in cases.iter().enumerate() {
            let (before, after) = (case.file(), lake.read(&path(index)));
            prop_assert_eq!(after.matches("\r\n").count(), if case.line_end == "\n" { 0 } else { after.matches('\n').count() });
            let ends_blank = after.lines().next_back() == Some("");
prop_assert_eq!(before.ends_with('\n') || ends_blank, after.ends_with('\n'), "{:?} became {:?}", before, after);
            let after = after.replace("\r\n", "\n") + "\n";
            prop_assert!(after.starts_with(&format!("# top\ntype: s.t{index}\nowner:   x\nelements:")), "{}", after);
            for column in case.columns.iter().filter(|column| column.governed.is_some() && column.observed.is_some()) {
                let lines = case.lines_of(column);
                let is_concerned = |line: &&str| line.contains("hive_type") || TYPES.contains(&line.trim()) || line.contains("fields:") || line.contains("b: {");
                if column.governed == column.observed {
                    prop_assert!(after.contains(&lines), "{}\nis not in\n{}", lines, after);
                }
                for line in lines.lines().filter(|line| !is_concerned(line)) {
                    prop_assert!(after.lines().any(|kept| kept == line), "{:?} is not in\n{}", line, after);
                }
            }
        }
    }
}

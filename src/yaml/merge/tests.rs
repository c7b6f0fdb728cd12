//! Each test merges three texts, and looks at the result.

use proptest::prelude::*;

use super::three_way::{Merged, dispute_line_merge, merge};
use crate::core::seeded;
use crate::yaml::files::type_file::read_type;
use crate::yaml::syntax::owners::Owners;
use crate::yaml::syntax::parse::parse_root;

const HEAD: &str = "type: a.b\n";

/// The texts are type files without their first line, and so is the result.
fn try_merge(texts: [&str; 3]) -> Option<Merged> {
    let texts = texts.map(|text| format!("{HEAD}{text}"));
    let merged = merge("f", texts.each_ref().map(String::as_str), 7).ok()?;
    Some(Merged { text: merged.text.replacen(HEAD, "", 1), ..merged })
}

fn clean(texts: [&str; 3]) -> String {
    let merged = try_merge(texts).unwrap();
    assert!(merged.conflicts.is_empty(), "{}", merged.text);
    merged.text
}

fn conflicts(texts: [&str; 3]) -> Vec<String> {
    try_merge(texts).unwrap().conflicts
}

#[test]
fn block_scalars_merge_whole_and_their_lines_are_not_comments() {
    let base = "definition: |+\n  one\n  # two\n\nowner: x\n";
    let (ours, theirs) = (base.replace("# two", "# three"), base.replace("owner: x", "owner: z"));
    assert_eq!(clean([base, &ours, &theirs]), ours.replace("owner: x", "owner: z"));
}

#[test]
fn a_comment_merges_line_by_line_and_keeps_its_order() {
    let file =
        |lines: &str| lines.chars().map(|line| format!("# {line}\n")).collect::<String>() + "owner: x\n";
    assert_eq!(clean([&file("abc"), &file("abC"), &file("Abc")]), file("AbC"));
    assert_eq!(clean([&file("a-b"), &file("xa-b"), &file("a-b-c")]), file("xa-b-c"));
    assert!(try_merge([&file("abc"), &file("aXc"), &file("aYc")]).is_none());
}

#[test]
fn a_comment_is_not_dropped_because_its_words_stand_elsewhere() {
    let base = "owner: x # ask\nmeta: {\n  a: 1,\n  b: 2}\n";
    assert!(try_merge([base, &base.replace("b: 2", "b: 3"), &base.replace("1,", "1, # ask")]).is_none());
}

#[test]
fn two_renames_of_one_column_or_field_conflict_and_so_does_its_deletion() {
    let column = |entry: &str| format!("elements:\n  k: {{}}\n{entry}");
    let [base, y, z] = ["  a: {}\n", "  y1: {formerly: [a]}\n", "  z: {formerly: [a]}\n"].map(column);
    assert_eq!(
        try_merge([&base, &y, &z]).unwrap().text,
        column("<<<<<<< ours\n  y1: {formerly: [a]}\n=======\n  z: {formerly: [a]}\n>>>>>>> theirs\n")
    );
    assert_eq!(conflicts([&base, &column(""), &z]), ["elements.z"]);
    assert_eq!(conflicts([&base, &column("  p: {}\n"), &column("  q: {}\n")]), ["elements.p", "elements.q"]);
    assert_eq!(clean([&base, &z, &z]), z);
    let field = |name| column(&format!("  s:\n    fields:\n      in.{name}: {{formerly: [a]}}\n"));
    assert_eq!(conflicts([&column("  s: {}\n"), &field("p"), &field("q")]).len(), 2);
}

#[test]
fn tags_merge_as_a_set_and_read_settings_by_their_exact_key() {
    assert_eq!(clean(["tags: [a, b]\n", "tags: [b, c]\n", "tags: [a, b, d]\n"]), "tags: [b, c, d]\n");
    assert_eq!(clean(["", "tags: [c]\n", "tags: [d]\n"]), "tags: [c, d]\n");
    let tags = ["tags:\n- a\n", "tags:\n- a\n- c # ours\n", "tags:\n- a\n- d # theirs\n"];
    assert_eq!(clean(tags), "tags:\n- a\n- c # ours\n- d # theirs\n");
    let settings = |a, b| format!("read_settings:\n  escapeChar: {a}\n  quoteChar: {b}\n");
    assert_eq!(clean([&settings("a", "b"), &settings("c", "b"), &settings("a", "d")]), settings("c", "d"));
    assert_eq!(
        conflicts([&settings("a", "b"), &settings("c", "b"), &settings("d", "b")]),
        ["read_settings.escapeChar"]
    );
}

#[test]
fn waivers_merge_by_entry() {
    let entry = |subject: &str, until: &str| {
        format!(
            "  # on {subject}\n  - rule: field-added\n    subject: a.{subject}\n    reason: r\n    until: 2026-01-{until}\n"
        )
    };
    let file = |entries: &[(&str, &str)]| {
        entries.iter().fold("waivers:\n".to_owned(), |text, (subject, until)| text + &entry(subject, until))
    };
    let base = file(&[("a", "01"), ("b", "01")]);
    let (ours, theirs) = (file(&[("b", "01"), ("c", "03")]), file(&[("a", "01"), ("b", "02"), ("d", "03")]));
    assert_eq!(
        merge("f", [&base, &ours, &theirs], 7).unwrap().text,
        file(&[("b", "02"), ("c", "03"), ("d", "03")])
    );
    let (c, d) = (file(&[("c", "01")]), file(&[("d", "01")]));
    for empty in ["", "waivers: []\n"] {
        assert_eq!(merge("f", [empty, &c, &d], 7).unwrap().text, file(&[("c", "01"), ("d", "01")]));
    }
    let renewed = merge("f", [&c, &file(&[("c", "02")]), &file(&[("c", "03")])], 7).unwrap();
    assert_eq!(renewed.conflicts, ["waivers.field-added a.c"]);
    assert_eq!(renewed.text.matches("- rule").count(), 2, "each side of the conflict is a whole entry");
}

#[test]
fn a_clean_merge_by_lines_is_disputed_if_it_holds_two_answers() {
    let texts = ["type: a.b\n", "owner: x\ntype: a.b\n", "type: a.b\nowner: z\n"];
    let disputed = dispute_line_merge("f", texts, "owner: x\ntype: a.b\nowner: z\n", 7).unwrap();
    assert!(disputed.starts_with("<<<<<<< ours\nowner: x\n"), "{disputed}");
    let texts = [texts[0], texts[1], "type: a.b\ntags: [t]\n"];
    assert_eq!(dispute_line_merge("f", texts, "owner: x\ntype: a.b\ntags: [t]\n", 7), None);
}

#[derive(Debug, Clone, PartialEq, Default)]
struct Column {
    /// Which column of the base it is, under whatever name.
    origin: Option<usize>,
    name: String,
    owner: Option<u8>,
    tags: Vec<u8>,
    comment: Vec<String>,
}

fn base_columns() -> Vec<Column> {
    let comment = ["one", "same", "three"].map(String::from).to_vec();
    let column = |n| Column {
        origin: Some(n),
        name: format!("c{n}"),
        owner: None,
        tags: vec![0],
        comment: comment.clone(),
    };
    (0..4).map(column).collect()
}

/// Each step is a kind of edit, the place of a column, and a value.
fn edited(steps: &[(u8, usize, u8)]) -> Vec<Column> {
    let mut columns = base_columns();
    for &(kind, place, value) in steps {
        let (place, line) = (place % columns.len(), usize::from(value));
        let column = &mut columns[place];
        match kind {
            0 => column.owner = Some(value),
            1 if column.tags.contains(&value) => column.tags.retain(|tag| *tag != value),
            1 => column.tags.push(value),
            2 if line < column.comment.len() => column.comment[line] = format!("edit {place}{}", steps.len()),
            3 => column.comment.push(if value == 0 { "same".into() } else { format!("new {value}") }),
            4 => column.name = format!("{}_{value}", column.name),
            5 => drop(columns.remove(place)),
            6 => columns.swap(place, 0),
            7 if columns.iter().all(|it| it.name != format!("n{value}")) => {
                columns.insert(place, Column { name: format!("n{value}"), ..Column::default() });
            }
            _ => {}
        }
    }
    columns
}

fn written(columns: &[Column], is_flow: bool) -> String {
    let mut text = String::from("elements:\n");
    for Column { origin, name, owner, tags, comment } in columns {
        let mut keys = vec!["hive_type: int".to_owned()];
        keys.extend(owner.map(|owner| format!("owner: o{owner}")));
        keys.push(format!("tags: [{}]", itertools::join(tags.iter().map(|tag| format!("t{tag}")), ", ")));
        keys.extend(origin.filter(|_| name.contains('_')).map(|origin| format!("formerly: [c{origin}]")));
        text.extend(comment.iter().map(|line| format!("  # {line}\n")));
        text += &if is_flow {
            format!("  {name}: {{{}}}\n", keys.join(", "))
        } else {
            format!("  {name}:\n    {}\n", keys.join("\n    "))
        };
    }
    text
}

fn is_subsequence<T: PartialEq>(
    part: impl IntoIterator<Item = T>,
    whole: impl IntoIterator<Item = T>,
) -> bool {
    let mut whole = whole.into_iter();
    part.into_iter().all(|item| whole.any(|own| own == item))
}

/// Panics unless `merged` holds every change that `side` made.
fn assert_holds(merged: &str, side: &[Column], other: &[Column]) {
    let text = format!("{HEAD}{merged}");
    let (data, base) = (read_type("f", &text).unwrap().to_data(), base_columns());
    let comments = Owners::of(&text, parse_root(&text).unwrap().as_deref()).comments;
    let elements = data["elements"].as_object().unwrap();
    for (origin, old) in base.iter().enumerate() {
        let names: Vec<_> = elements.keys().filter(|name| name.starts_with(&old.name)).collect();
        assert!(names.len() <= usize::from(side.iter().any(|it| it.origin == Some(origin))), "{names:?}");
    }
    for column in side.iter().filter(|column| !base.contains(column)) {
        let (found, old) = (&elements[&column.name], column.origin.map(|origin| &base[origin]));
        assert!(column.owner.is_none_or(|owner| found["owner"] == format!("o{owner}")));
        let has_tag =
            |tag: u8| found["tags"].as_array().is_some_and(|tags| tags.contains(&format!("t{tag}").into()));
        assert!(column.tags.iter().all(|tag| *tag == 0 || has_tag(*tag)));
        assert!(old.is_none() || column.tags.contains(&0) || !has_tag(0));
        let own = comments.iter().filter(|it| it.owner.get(1) == Some(&column.name));
        let rival = other.iter().find(|it| it.name == column.name);
        // The lines that the other side edited are its change.
        let is_edited_there = |line: &String| {
            old.zip(rival).is_some_and(|(old, rival)| {
                old.comment.iter().zip(&rival.comment).any(|(was, is)| was == line && is != line)
            })
        };
        let lines = column.comment.iter().filter(|line| !is_edited_there(line)).map(String::as_str);
        assert!(is_subsequence(lines, own.map(|it| &text[it.range.clone()][2..])), "{}", column.name);
    }
    let is_everywhere = |name: &&String| {
        elements.contains_key(*name) && [side, &base].iter().all(|all| all.iter().any(|it| it.name == **name))
    };
    let [order, old_order] =
        [side, &base].map(|all| all.iter().map(|it| &it.name).filter(is_everywhere).collect::<Vec<_>>());
    assert!(order == old_order || is_subsequence(order, elements.keys()));
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn a_clean_merge_holds_the_changes_of_both_sides(
        steps in prop::array::uniform2(prop::collection::vec((0..8u8, 0..5usize, 0..3u8), 0..4)),
        is_flow: bool,
    ) {
        let (ours, theirs) = (edited(&steps[0]), edited(&steps[1]));
        let texts = [&base_columns(), &ours, &theirs].map(|columns| written(columns, is_flow));
        match try_merge(texts.each_ref().map(String::as_str)).filter(|merged| merged.conflicts.is_empty()) {
            Some(merged) => {
                assert_holds(&merged.text, &ours, &theirs);
                assert_holds(&merged.text, &theirs, &ours);
            }
            None => prop_assert!(steps.iter().all(|steps| !steps.is_empty()), "one side alone cannot conflict"),
        }
    }
}

#[test]
fn what_is_said_of_a_name_does_not_merge_into_the_column_that_took_it() {
    let base = "elements:\n  id:\n    hive_type: int\n  uuid:\n    hive_type: int\n";
    let renamed = "elements:\n  old:\n    hive_type: int\n    formerly: [id]\n  id:\n    hive_type: int\n    formerly: [uuid]\n";
    assert_eq!(conflicts([base, renamed, &format!("primary_key: [id]\n{base}")]), ["primary_key"]);
    let required = base.replacen("int\n", "int\n    required: true\n", 1);
    assert_eq!(conflicts([base, &required, renamed]), ["elements.id"]);
}

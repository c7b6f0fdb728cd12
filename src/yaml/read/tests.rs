//! Holds our reader and libyaml to the same answers.

use proptest::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::load::load;
use super::values::{OrderedMap, Scalar};
use crate::core::base::name::Text;
use crate::core::seeded;
use crate::yaml::syntax::emit::Style;

/// The kinds of values that the real files hold.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Sample {
    a: Option<Scalar<Text>>,
    b: Option<Scalar<Text>>,
    c: Option<Scalar<Text>>,
    tags: Option<Vec<Scalar<Text>>>,
    inner: Option<OrderedMap<Text, Option<Sample>>>,
    meta: Option<Value>,
}

const SAMPLE: &str = r#"# above
a: Größe — in cm; see #12
b: "\u0001 \"x\"\t\\ # or: not"
tags: [a b, 1.10, no, "c, d"]  # beside
inner:
  id:

  "007":
      a: struct<a:int,b:decimal(9,2)>
    # between
      b: |  # header
        SELECT a,
        	b # kept

          FROM t
      inner:
        "[].a": {}
        b c:
          a: >-
            one
            two

             three
          b: |2+
              x

          tags: []
c: >
  s3://lake/#a
"#;

/// `SAMPLE` with a few characters put in, taken out or replaced.
fn damaged_sample() -> impl Strategy<Value = String> {
    let new = "[ \n:#a]{0,3}|[ -~\t\ré]|null|: |\n {0,8}|[|>][1-4]?[+-]?|\\\\[a-z]";
    prop::collection::vec((any::<prop::sample::Index>(), 0..12_usize, new), 1..3).prop_map(|edits| {
        let mut letters: Vec<_> = SAMPLE.chars().collect();
        for (place, cut, new) in edits {
            let start = place.index(letters.len());
            letters.splice(start..letters.len().min(start + cut.saturating_sub(5)), new.chars());
        }
        String::from_iter(letters)
    })
}

fn read(text: &str) -> Result<Sample, String> {
    load("f", text).map_err(|error| error.to_string())
}

fn error_of(text: &str) -> String {
    let error = load::<Sample>("f", text).unwrap_err();
    format!("{error} / {}", error.problems()[0].next_step.as_ref().unwrap())
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_merges_over_later() {
    let text = "x: &x {a: 1, b: 1}\ny: &y {<<: *x, b: 2, c: 2}\nz: {c: 3, <<: [*x, *y]}\nw: {<<: 1}\n";
    let read: Value = load("f", text).unwrap();
    assert_eq!(read["y"], json!({"a": 1, "b": 2, "c": 2}));
    assert_eq!(read["z"], json!({"a": 1, "b": 1, "c": 3}));
    assert_eq!(read["w"], json!({"<<": 1}));
}

#[test]
fn free_values_are_typed_as_yaml_1_2_types_them() {
    let text = "[007, no, 12:30, 2026-03-01, 1_000, 0x1F, -2, 1.10, TRUE, ~, '1', !!str 1, !!int '1', inf]";
    let expected =
        json!(["007", "no", "12:30", "2026-03-01", "1_000", 31, -2, 1.1, true, null, "1", "1", 1, "inf"]);
    assert_eq!(load::<Value>("f", text).unwrap(), expected);
}

#[test]
fn what_only_libyaml_accepts_still_loads() {
    for (lenient, strict) in [
        ("a: \"one\ntwo\"\n", "a: one two\n"),
        ("tags: [a,\nb]\n", "tags: [a, b]\n"),
        ("tags: [\n\ta\n]\n", "tags: [a]\n"),
        ("a: \"x\"# note\n", "a: x\n"),
    ] {
        assert_eq!(read(lenient), Ok(read(strict).unwrap()));
    }
    assert!(read("a: \"one\ntwo\"\nmeta: {k: 1, k: 2}\n").is_err());
}

#[test]
fn an_error_names_the_line_the_path_and_the_next_step() {
    for (text, beginning) in [
        (
            "inner:\n  x:\n    tags:\n      - a\n      - [b]\n",
            "f:5: inner.x.tags[1]: found a list, expected text / ",
        ),
        ("a: x\ntags: x\n", "f:2: tags: found string \"x\", expected a list / "),
        ("a: x\ntgas: []\n", "f:2: unknown key `tgas` / did you mean `tags`?"),
        (
            "a: x\nb: *.csv\n",
            "f:2: while parsing node, found unknown anchor / put a value that begins with *",
        ),
        ("a: x\n\0b: y\n", "f:2: control characters are not allowed / "),
        (&format!("meta: {}", "[".repeat(999)), "f:1: it nests deeper than the limit of 64 levels / "),
    ] {
        assert!(error_of(text).starts_with(beginning), "{}", error_of(text));
    }
}

proptest! {
    #![proptest_config(seeded(3_000))]

    #[test]
    fn whatever_libyaml_reads_is_read_alike(text in damaged_sample()) {
        let full = read(&text);
        if let Ok(libyaml) = serde_yaml::from_str(&text) {
            prop_assert_eq!(&Ok(libyaml), &full, "{}", text);
        }
    }

    #[test]
    fn block_scalars_read_alike(text in "a: [|>][12]?[+-]?( #c)?(\n {0,3}[a#\t]?){0,4}(\n|\nb: x\n)?") {
        let full = read(&text);
        if let Ok(libyaml) = serde_yaml::from_str(&text) {
            prop_assert_eq!(&Ok(libyaml), &full, "{:?}", text);
        }
    }

    #[test]
    fn any_text_that_is_written_reads_back(text in "[a# \t\n]{0,8}|[a:#\"\\\\\u{1}\u{85}\r\n—]{0,6}") {
        let written = Style::default().block(&json!({"inner": {"x": {"a": text}}, "c": text}), 0);
        let full = read(&written).unwrap();
        prop_assert_eq!(full.c.as_ref().map(|read| read.0.as_str()), Some(text.as_str()));
    }

    #[test]
    fn free_values_read_as_libyaml_reads_them(word in "[+-]{0,2}(0[xob])?[+-]?[0-9a.e_]{1,4}|[+-]?\\.(inf|nan)") {
        let text = format!("meta: {word}\n");
        prop_assert_eq!(read(&text).ok(), serde_yaml::from_str(&text).ok());
    }
}

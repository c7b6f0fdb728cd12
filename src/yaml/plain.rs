//! A quick reader for the YAML that most type files are: block maps of one-line values.
//!
//! It gives up on anything else and on any fault, so the full parser decides every doubt and words
//! every error.

use std::iter::Peekable;

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};

/// A type file's own depth; this also bounds the recursion.
const DEEPEST: usize = 5;
/// YAML limits the length of a key.
const LONGEST_KEY: usize = 255;

enum Node<'a> {
    Nothing,
    Text(&'a str),
    List(Vec<Node<'a>>),
    Map(Vec<(Node<'a>, Node<'a>)>),
}

pub fn read<T: DeserializeOwned>(text: &str) -> Option<T> {
    let is_usual = |c: char| matches!(c, ' '..='~') || c.is_alphanumeric();
    // A count, unlike a search, is compiled to look at many bytes at once.
    let unusual = text.bytes().filter(|byte| !matches!(byte, b' '..=b'~' | b'\n')).count();
    if unusual > 0 && !text.lines().all(|line| line.chars().all(is_usual)) {
        return None;
    }
    let mut lines = (text.lines())
        .map(|line| (line, line.trim_start_matches(' ')))
        .filter(|(_, content)| !content.is_empty() && !content.starts_with('#'))
        .map(|(line, content)| (line.len() - content.len(), content))
        .peekable();
    lines.peek()?;
    let root = map(&mut lines, 0, 1)?;
    lines.next().is_none().then(|| T::deserialize(root).ok())?
}

/// Takes the lines that begin at `column`, each with those under it.
fn map<'a>(
    lines: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
    column: usize,
    depth: usize,
) -> Option<Node<'a>> {
    let mut entries = Vec::new();
    while let Some((_, line)) = lines.next_if(|(own, _)| *own == column) {
        let (key, rest) = quoted(line).or_else(|| word(line))?;
        // The free values under `meta` are typed by YAML's own rules.
        if key.len() > LONGEST_KEY || key == "meta" {
            return None;
        }
        let value = match (after_space(rest.strip_prefix(':')?)?, lines.peek()) {
            ("", Some(&(deeper, _))) if deeper > column && depth < DEEPEST => map(lines, deeper, depth + 1)?,
            ("", _) => Node::Nothing,
            (text, _) => value(text)?,
        };
        entries.push((Node::Text(key), value));
    }
    Some(Node::Map(entries))
}

/// What follows a space, unless that is a comment.
fn after_space(text: &str) -> Option<&str> {
    let rest = if text.is_empty() { text } else { text.strip_prefix(' ')?.trim_start_matches(' ') };
    Some(if rest.starts_with('#') { "" } else { rest })
}

fn quoted(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix('"')?.split_once('"').filter(|(inside, _)| !inside.contains('\\'))
}

fn begins_plainly(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphanumeric() || c == '_')
}

fn word(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| !c.is_alphanumeric() && !"_.-".contains(c)).unwrap_or(text.len());
    begins_plainly(text).then(|| text.split_at(end))
}

fn unquoted(text: &str) -> Option<Node<'_>> {
    (!text.eq_ignore_ascii_case("null")).then_some(Node::Text(text))
}

fn value(text: &str) -> Option<Node<'_>> {
    let (node, rest) = if begins_plainly(text) {
        let end = text.as_bytes().windows(2).position(|pair| pair == b" #" || pair == b": ");
        let (own, rest) = text.split_at(end.unwrap_or(text.len()));
        (unquoted(own.trim_end_matches(' ')).filter(|_| !own.ends_with(':'))?, rest)
    } else if let Some(list) = text.strip_prefix('[') {
        let (items, rest) = list.split_once(']')?;
        let item = |item| unquoted(word(item).filter(|(_, rest)| rest.is_empty())?.0);
        let items = items.split(", ").filter(|_| !items.is_empty()).map(item);
        (Node::List(items.collect::<Option<_>>()?), rest)
    } else if let Some(rest) = text.strip_prefix("{}") {
        (Node::Map(Vec::new()), rest)
    } else {
        quoted(text).map(|(inside, rest)| (Node::Text(inside), rest))?
    };
    after_space(rest)?.is_empty().then_some(node)
}

impl IntoDeserializer<'_> for Node<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Node<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("left to the full parser"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if let Self::Nothing = self { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if let Self::Text(text) = self { visitor.visit_str(text) } else { self.deserialize_any(visitor) }
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Self::List(items) = self else { return self.deserialize_any(visitor) };
        SeqDeserializer::new(items.into_iter()).deserialize_any(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Self::Map(entries) = self else { return self.deserialize_any(visitor) };
        MapDeserializer::new(entries.into_iter()).deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_map(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char string bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct enum ignored_any
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::type_file::TypeFile;
    use super::*;
    use crate::core::seeded;

    const SAMPLE: &str = r#"# above
type: sales.orders
description: Größe, in cm; see #12
location: s3://lake/orders/#a
partition_keys: []
tags: [a, 1.10, no]  # beside
elements:
  id:

  "007":
      hive_type: struct<a:int,b:decimal(9,2)>
    # between
      definition: "Say # or: not"
      fields:
        "[].a": {}
        b.c:
          required: true
owner: x
"#;

    /// Names compare without regard to case, and their debug form does not.
    fn spelled_out(file: TypeFile) -> String {
        format!("{:?}", file.into_dataset())
    }

    #[test]
    fn it_reads_the_usual_and_leaves_a_fault_to_the_full_parser() {
        for text in [SAMPLE.to_owned(), SAMPLE.replace('\n', "\r\n")] {
            assert_eq!(read(&text).map(spelled_out), Some(spelled_out(serde_yaml::from_str(&text).unwrap())));
        }
        assert!(read::<TypeFile>(&SAMPLE.replace("cm;", "cm:")).is_none());
    }

    proptest! {
        #![proptest_config(seeded(8_000))]

        #[test]
        fn whatever_it_reads_the_full_parser_reads_alike(
            edits in prop::collection::vec(
                (any::<prop::sample::Index>(), 0..12_usize, "[ \n:#a]{0,3}|[ -~\t\r\u{85}\u{2028}é]|null|: |\n {0,8}"),
                1..3,
            ),
        ) {
            let mut letters: Vec<_> = SAMPLE.chars().collect();
            for (place, cut, new) in edits {
                let start = place.index(letters.len());
                letters.splice(start..letters.len().min(start + cut.saturating_sub(5)), new.chars());
            }
            let text = String::from_iter(letters);
            if let Some(quick) = read(&text) {
                let full = serde_yaml::from_str(&text).map(spelled_out).map_err(|error| error.to_string());
                prop_assert_eq!(Ok(spelled_out(quick)), full, "{}", text);
            }
        }
    }
}

//! `<<: *anchor`, which people use and serde does not apply.

use std::collections::HashSet;

use saphyr_parser::ScalarStyle;

use super::emit::double_quoted;
use super::outline::{Entry, Node, Shape};

/// The document in flow style with merges applied. Keys keep their lines, so errors keep their places.
pub fn expanded(root: &Node) -> String {
    let mut writer = Writer { out: String::new(), line: 1 };
    writer.node(root);
    writer.out
}

/// A map's own entries win, then those of earlier merges.
fn merged_entries(map: &Node) -> Vec<&Entry> {
    let mut taken: HashSet<_> = map.entries().iter().map(Entry::name).collect();
    let mut entries = Vec::new();
    for entry in map.entries() {
        let value = entry.value.resolved();
        let sources: Vec<_> = match value.items() {
            [] => vec![value],
            items => items.iter().map(|item| item.resolved()).collect(),
        };
        if entry.is_merge() && sources.iter().all(|source| matches!(source.shape, Shape::Map { .. })) {
            entries.extend(
                sources.into_iter().flat_map(merged_entries).filter(|merged| taken.insert(merged.name())),
            );
        } else {
            entries.push(entry);
        }
    }
    entries
}

struct Writer {
    out: String,
    line: usize,
}

impl Writer {
    fn advance_to(&mut self, node: &Node) {
        while self.line < node.line {
            self.out.push_str("\n ");
            self.line += 1;
        }
    }

    fn node(&mut self, node: &Node) {
        match &node.resolved().shape {
            Shape::Scalar { text, style: ScalarStyle::Plain } if text.is_empty() => self.out.push('~'),
            Shape::Scalar { text, style: ScalarStyle::Plain } if is_bare_word(text) => {
                self.out.push_str(text)
            }
            Shape::Scalar { text, .. } => self.out.push_str(&double_quoted(text)),
            Shape::List { items, .. } => {
                self.out.push('[');
                for item in items {
                    self.advance_to(item);
                    self.node(item);
                    self.out.push_str(", ");
                }
                self.out.push(']');
            }
            Shape::Map { .. } | Shape::Alias(_) => {
                self.out.push('{');
                for entry in merged_entries(node.resolved()) {
                    self.advance_to(&entry.key);
                    self.out.push_str("? ");
                    self.node(&entry.key);
                    self.out.push_str(" : ");
                    self.node(&entry.value);
                    self.out.push_str(", ");
                }
                self.out.push('}');
            }
        }
    }
}

/// Numbers, booleans and nulls must stay unquoted to stay what they are.
fn is_bare_word(text: &str) -> bool {
    text != "-" && text.chars().all(|c| c.is_ascii_alphanumeric() || "~.+-_".contains(c))
}

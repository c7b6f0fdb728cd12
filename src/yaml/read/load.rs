//! Deserializes a file, and says where and why that failed.

use std::rc::Rc;

use foldhash::{HashMap, HashMapExt};
use serde::de::DeserializeOwned;

use super::error::{at_line, explain_syntax};
use super::full;
use crate::core::base::error::{Error, Result};
use crate::yaml::syntax::parse::{MAX_DEPTH, bracket_depth, parse};
use crate::yaml::syntax::tree::Node;

pub fn load<T: DeserializeOwned>(file: &str, text: &str) -> Result<T> {
    match parse(text) {
        Ok(documents) => load_parsed(file, text, &documents),
        Err(error) => read_leniently(text).ok_or_else(|| explain_syntax(file, text, error)),
    }
}

/// `documents` are those of `text`.
pub fn load_parsed<T: DeserializeOwned>(file: &str, text: &str, documents: &[Rc<Node>]) -> Result<T> {
    if let Some(second) = documents.iter().skip(1).find(|document| !document.span.is_empty()) {
        return Err(
            at_line(file, second.line, "a second YAML document begins").next("give each its own file")
        );
    }
    let empty = Node::empty();
    let root = documents.first().map_or(&empty, |root| root);
    require_unique_keys(file, root)?;
    full::read(root).map_err(|error| error.explain(file, text))
}

/// libyaml, which most YAML tools use, accepts a few things that YAML 1.2 forbids, such as a quoted
/// text whose second line is not indented. Format 1 allows them, so such files must go on loading.
///
/// Returns `None` on any error, and the strict parser's error is the one to report.
fn read_leniently<T: DeserializeOwned>(text: &str) -> Option<T> {
    if could_exceed_limits(text) {
        return None;
    }
    // Only reading into `Value` notices a duplicate key under `meta`.
    serde_yaml::from_str::<serde_yaml::Value>(text).ok()?;
    serde_yaml::from_str(text).ok()
}

/// serde_yaml expands aliases however large they are, and takes quadratic time over deep brackets.
fn could_exceed_limits(text: &str) -> bool {
    bracket_depth(text) > MAX_DEPTH / 2 || (text.contains('*') && text.contains('&'))
}

/// Refuses YAML whose aliases or nesting are past the limits, before serde_yaml is given it.
pub fn require_bounded(file: &str, text: &str) -> Result<()> {
    if could_exceed_limits(text) {
        parse(text).map_err(|error| explain_syntax(file, text, error))?;
    }
    Ok(())
}

fn require_unique_keys(file: &str, root: &Node) -> Result<()> {
    let mut errors = Vec::new();
    root.walk(&mut |node| {
        if node.entries().len() < 2 {
            return;
        }
        let mut lines = HashMap::with_capacity(node.entries().len());
        for entry in node.entries() {
            if let Some(key) = entry.key.text()
                && let Some(earlier) = lines.insert(key, entry.key.line)
            {
                let cause = format!("duplicate key `{key}`, which is also on line {earlier}");
                errors.push(at_line(file, entry.key.line, cause).next("keep one of the two"));
            }
        }
    });
    Error::all(errors)
}

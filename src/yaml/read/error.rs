//! Words the errors of the full reader: the line, the cause and the next step.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

use crate::core::base::error::Error;
use crate::core::base::words::{did_you_mean, joined};
use crate::yaml::syntax::parse::{ParseError, ParseErrorKind};

pub fn at_line(file: &str, line: usize, cause: impl Into<String>) -> Error {
    Error::new(cause).at(format!("{file}:{line}"))
}

fn line_of(text: &str, line: usize) -> &str {
    text.lines().nth(line.saturating_sub(1)).unwrap_or("")
}

/// Explains why `text` did not parse.
pub fn explain_syntax(file: &str, text: &str, error: ParseError) -> Error {
    if let Some(marker) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
        return at_line(file, marker + 1, "a merge conflict is not resolved")
            .next("keep one side and delete the markers");
    }
    let next_step = match error.kind {
        ParseErrorKind::Limit => "write the values out plainly",
        ParseErrorKind::Syntax { offset } => syntax_hint(line_of(text, error.line), &text[offset..]),
    };
    at_line(file, error.line, error.cause).next(next_step)
}

/// `unread` is the text from where the parser stopped.
fn syntax_hint(line: &str, unread: &str) -> &'static str {
    let content = line.trim_start_matches(' ');
    if content.starts_with('\t') {
        "indent with spaces: YAML does not allow tabs"
    } else if content.starts_with("[]") || content.starts_with("{}") {
        "put the path in quotes, as in \"[].sku\""
    } else if unread.starts_with('*') {
        "put a value that begins with * in quotes"
    } else if content.matches(": ").count() > 1 {
        "put a value that holds a colon and a space in quotes"
    } else {
        "correct the YAML there"
    }
}

/// The YAML is sound, but a key or a value is not what the file should hold.
#[derive(Debug)]
pub struct DataError {
    cause: Cause,
    line: Option<usize>,
    /// The way from the root to the value, such as `.elements.id.tags[0]`.
    path: String,
}

#[derive(Debug)]
enum Cause {
    UnknownKey { key: String, known: &'static [&'static str] },
    Other(String),
}

impl DataError {
    fn new(cause: Cause) -> Self {
        Self { cause, line: None, path: String::new() }
    }

    /// The innermost node is the first to give its line, and keeps it.
    pub fn on_line(mut self, line: usize) -> Self {
        self.line.get_or_insert(line);
        self
    }

    pub fn under_key(mut self, key: &str) -> Self {
        self.path = format!(".{key}{}", self.path);
        self
    }

    pub fn in_item(mut self, index: usize) -> Self {
        self.path = format!("[{index}]{}", self.path);
        self
    }

    pub fn explain(self, file: &str, text: &str) -> Error {
        let line = self.line.unwrap_or(1);
        let next_step = match &self.cause {
            Cause::UnknownKey { key, known } => unknown_key_hint(key, known, line_of(text, line)),
            Cause::Other(_) => {
                "correct the file there; the README that `purport init` wrote shows the format".to_owned()
            }
        };
        at_line(file, line, self.to_string()).next(next_step)
    }
}

fn unknown_key_hint(key: &str, known: &[&str], line: &str) -> String {
    // `{hive_type: decimal(18,2)}` has the keys `hive_type` and `2)`.
    if line.contains('{') && key.contains([')', '>', ':']) {
        return "inside { } a comma ends the value: put the type in quotes, as in \"decimal(18,2)\""
            .to_owned();
    }
    if key == "description" && known.contains(&"definition") {
        return "did you mean `definition`?".to_owned();
    }
    did_you_mean(key, known).unwrap_or_else(|| format!("the keys here are {}", joined(known)))
}

impl fmt::Display for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.cause, self.path.strip_prefix('.')) {
            (Cause::UnknownKey { key, .. }, _) => write!(f, "unknown key `{key}`"),
            (Cause::Other(cause), Some(path)) => write!(f, "{path}: {cause}"),
            (Cause::Other(cause), None) => f.write_str(cause),
        }
    }
}

impl std::error::Error for DataError {}

impl de::Error for DataError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(Cause::Other(message.to_string()))
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::custom(match found {
            Unexpected::Seq => format!("found a list, expected {expected}"),
            Unexpected::Map => format!("found keys, expected {expected}"),
            Unexpected::Unit => format!("found null, expected {expected}"),
            _ => format!("found {found}, expected {expected}"),
        })
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::new(Cause::UnknownKey { key: key.to_owned(), known })
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format!("missing key `{key}`"))
    }
}

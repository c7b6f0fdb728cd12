//! Parses text into a tree, and refuses nesting and aliases that would exhaust the stack or the memory.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use saphyr_parser::{Event, Parser, ScalarStyle, Span};

use super::layout::next_line;
use super::tree::{Node, Pair, Shape, Tag};

pub const MAX_DEPTH: usize = 64;
/// Bytes that aliases may add to a document.
const MAX_ALIAS_BYTES: usize = 4 << 20;
const BYTES_PER_NODE: usize = 16;
const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Debug)]
pub struct ParseError {
    pub line: usize,
    pub cause: String,
    pub kind: ParseErrorKind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ParseErrorKind {
    /// The text is not YAML 1.2. The parser stopped at the byte `offset`.
    Syntax { offset: usize },
    /// It nests too deeply, or its aliases expand too far.
    Limit,
}

/// The root of each document.
pub fn parse(text: &str) -> Result<Vec<Rc<Node>>, ParseError> {
    // The parser would take a NUL for the end of the file, and drop the rest.
    if let Some(offset) = text.find('\0') {
        let line = text[..offset].matches('\n').count() + 1;
        let cause = "control characters are not allowed".to_owned();
        return Err(ParseError { line, cause, kind: ParseErrorKind::Syntax { offset } });
    }
    let offsets = (!text.is_ascii()).then(|| text.char_indices().map(|(offset, _)| offset).collect());
    let mut builder =
        Builder { text, offsets, parser: Parser::new_from_str(text), anchors: HashMap::new(), expansion: 0 };
    let mut documents = Vec::new();
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(documents),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::Nothing, _) => {}
            (event, span) => documents.push(builder.node(event, span, 0)?),
        }
    }
}

/// The first document, or `None` if the text holds only comments.
pub fn parse_root(text: &str) -> Result<Option<Rc<Node>>, ParseError> {
    Ok(parse(text)?.into_iter().next())
}

/// The deepest nesting of `[` and `{`, counting those within text too.
pub fn bracket_depth(text: &str) -> usize {
    let (mut depth, mut deepest) = (0_usize, 0);
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

struct Builder<'a> {
    text: &'a str,
    /// The parser counts characters; this gives their byte positions where the two differ.
    offsets: Option<Vec<usize>>,
    parser: Parser<'a, saphyr_parser::StrInput<'a>>,
    anchors: HashMap<usize, Rc<Node>>,
    expansion: usize,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), ParseError> {
        let event = self.parser.next_event().unwrap_or_else(|| Ok((Event::StreamEnd, Span::default())));
        event.map_err(|error| {
            let (line, offset) = (error.marker().line(), self.offset(error.marker().index()));
            // The parser looks ahead, and can reach its own limit on brackets before we reach ours.
            if bracket_depth(&self.text[..offset]) > MAX_DEPTH {
                return ParseError { line, cause: too_deep_cause(), kind: ParseErrorKind::Limit };
            }
            ParseError { line, cause: error.info().to_owned(), kind: ParseErrorKind::Syntax { offset } }
        })
    }

    fn offset(&self, index: usize) -> usize {
        let known = self.offsets.as_ref().map_or(Some(index), |offsets| offsets.get(index).copied());
        known.unwrap_or(usize::MAX).min(self.text.len())
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Rc<Node>, ParseError> {
        let line = span.start.line();
        let refuse = |cause: String| ParseError { line, cause, kind: ParseErrorKind::Limit };
        let end = self.offset(span.end.index());
        let start = after_properties(self.text, self.offset(span.start.index()).min(end)..end);
        if depth > MAX_DEPTH {
            return Err(refuse(too_deep_cause()));
        }
        let (anchor, node) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let (span, text) = scalar(self.text, start..end, style, text.into_owned());
                let expanded_size = BYTES_PER_NODE + text.len();
                let shape = Shape::Scalar { text, style, tag: tag.as_deref().and_then(standard_tag) };
                (anchor, Node { span, line, shape, expanded_size, height: 0 })
            }
            Event::Alias(anchor) => {
                let target = self
                    .anchors
                    .get(&anchor)
                    .ok_or_else(|| refuse("an alias refers to what holds it".into()))?;
                self.expansion += target.expanded_size;
                if self.expansion > MAX_ALIAS_BYTES {
                    return Err(refuse(format!(
                        "aliases expand past the limit of {} MiB",
                        MAX_ALIAS_BYTES >> 20
                    )));
                }
                if depth + target.height > MAX_DEPTH {
                    return Err(refuse(too_deep_cause()));
                }
                let (expanded_size, height) = (target.expanded_size, target.height);
                (
                    0,
                    Node {
                        span: start..end,
                        line,
                        shape: Shape::Alias(target.clone()),
                        expanded_size,
                        height,
                    },
                )
            }
            Event::SequenceStart(anchor, _) => (anchor, self.collection(false, start..end, line, depth)?),
            Event::MappingStart(anchor, _) => (anchor, self.collection(true, start..end, line, depth)?),
            _ => {
                let kind = ParseErrorKind::Syntax { offset: start };
                return Err(ParseError { line, cause: "the document ends too early".into(), kind });
            }
        };
        let node = Rc::new(node);
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn collection(
        &mut self,
        is_map: bool,
        opening: Range<usize>,
        line: usize,
        depth: usize,
    ) -> Result<Node, ParseError> {
        let flow = self.text[opening.clone()].starts_with(['[', '{']);
        let mut children = Vec::with_capacity(8);
        let closing = loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, span) => break self.offset(span.start.index()),
                (event, span) => children.push(self.node(event, span, depth + 1)?),
            }
        };
        let last = children.iter().map(|child| child.span.end).max().unwrap_or(opening.start);
        let end = if flow {
            self.text[closing..].find([']', '}']).map_or(last, |at| closing + at + 1)
        } else {
            last
        };
        let size = BYTES_PER_NODE + children.iter().map(|child| child.expanded_size).sum::<usize>();
        let height = 1 + children.iter().map(|child| child.height).max().unwrap_or(0);
        let shape = if is_map {
            let pairs = itertools::Itertools::tuples(children.into_iter());
            Shape::Map { entries: pairs.map(|(key, value)| Pair { key, value }).collect(), flow }
        } else {
            Shape::List { items: children, flow }
        };
        Ok(Node { span: opening.start..end.max(opening.start), line, shape, expanded_size: size, height })
    }
}

fn too_deep_cause() -> String {
    format!("it nests deeper than the limit of {MAX_DEPTH} levels")
}

/// Skips anchors and tags, and the space and comments after them.
fn after_properties(text: &str, span: Range<usize>) -> usize {
    let mut rest = &text[span.clone()];
    while rest.starts_with(['&', '!']) {
        rest = rest.trim_start_matches(|c: char| !c.is_whitespace()).trim_start();
        while rest.starts_with('#') {
            rest = rest.trim_start_matches(|c| c != '\n').trim_start();
        }
    }
    span.end - rest.len()
}

/// Tags of the file's own, such as `!ref`, say nothing about a value's type.
fn standard_tag(tag: &saphyr_parser::Tag) -> Option<Tag> {
    match format!("{}{}", tag.handle, tag.suffix).strip_prefix("tag:yaml.org,2002:")? {
        "null" => Some(Tag::Null),
        "bool" => Some(Tag::Bool),
        "int" => Some(Tag::Int),
        "float" => Some(Tag::Float),
        _ => Some(Tag::Text),
    }
}

/// A scalar's own bytes and its value. The parser's span runs on over the space and comment after it.
fn scalar(text: &str, span: Range<usize>, style: ScalarStyle, mut value: String) -> (Range<usize>, String) {
    let source = &text[span.clone()];
    let length = match style {
        ScalarStyle::Plain if value.is_empty() => 0,
        ScalarStyle::Plain => source.trim_end_matches(BLANKS).len(),
        ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted => quoted_length(source.as_bytes()),
        ScalarStyle::Literal | ScalarStyle::Folded => {
            if span.end == text.len() && has_added_line_end(source, &value) {
                value.pop();
            }
            block_length(source, &value)
        }
    };
    (span.start..span.start + length, value)
}

/// The parser adds a line end to a block scalar on a file's unfinished last line. libyaml does not, and
/// format 1 is read as libyaml reads it.
fn has_added_line_end(source: &str, value: &str) -> bool {
    let last_line_ends = |text: &str| {
        let tail = &text[text.trim_end_matches(BLANKS).len()..];
        tail.replace("\r\n", "\n").matches(['\r', '\n']).count()
    };
    // The line end after the `|` is no part of the value.
    let header_end = usize::from(value.trim_end_matches(BLANKS).is_empty());
    last_line_ends(value) > last_line_ends(source).saturating_sub(header_end)
}

/// Blank lines at the end of a block scalar count only if they are part of its value, as with `|+`.
fn block_length(source: &str, value: &str) -> usize {
    let visible = value.trim_end_matches(BLANKS);
    let tail = &value[visible.len()..];
    // The line end of the last visible line begins no further line.
    let tail = if visible.is_empty() { tail } else { tail.strip_suffix('\n').unwrap_or(tail) };
    let mut length = source.trim_end_matches(BLANKS).len();
    for _ in tail.matches('\n') {
        length = next_line(source, length);
    }
    length
}

fn quoted_length(source: &[u8]) -> usize {
    let mut index = 1;
    while let Some(byte) = source.get(index) {
        index += match (source[0], byte, source.get(index + 1)) {
            (b'"', b'\\', _) | (b'\'', b'\'', Some(b'\'')) => 2,
            (quote, byte, _) if quote == *byte => return index + 1,
            _ => 1,
        };
    }
    source.len()
}

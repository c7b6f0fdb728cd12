//! Carries a plan out on the text of a block or flow collection.

use std::ops::Range;

use super::plan::{Editor, Part, Plan, Site};
use crate::yaml::emit::{Context, flow_entry, inline};
use crate::yaml::layout::{Chunk, chunks, line_start, next_line};
use crate::yaml::outline::{Node, Shape};

pub struct Splice {
    range: Range<usize>,
    text: String,
}

impl Splice {
    pub fn new(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }
}

/// `within` of `text` with the splices made; nothing if they overlap or reach outside.
pub fn apply(text: &str, within: Range<usize>, mut splices: Vec<Splice>) -> Option<String> {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let (mut result, mut cursor) = (String::new(), within.start);
    for splice in splices {
        result.push_str(text.get(cursor..splice.range.start)?);
        result.push_str(&splice.text);
        cursor = splice.range.end;
    }
    Some(result + text.get(cursor..within.end)?)
}

impl Editor<'_> {
    /// Blank lines and free-standing comments between chunks stay where they are.
    pub fn rebuild_block(&mut self, node: &Node, plan: Plan<'_>, site: Site<'_>) -> Option<Vec<Splice>> {
        let chunks = chunks(self.text, node, site.key.map_or(0, |key| next_line(self.text, key.span.end)));
        let column = chunks.first()?.column;
        let mut splices = Vec::new();
        if plan.parts.is_empty() {
            let after_key = self.after_colon(site.key?)?;
            splices
                .push(Splice::new(after_key..after_key, if node.items().is_empty() { " {}" } else { " []" }));
        }
        let mut places = chunks
            .iter()
            .enumerate()
            .filter(|(slot, _)| !plan.removed.contains_key(slot))
            .map(|(_, chunk)| chunk);
        // At the top of a file, what is new goes under the opening comment.
        let mut cursor = if site.key.is_some() { chunks[0].lead } else { chunks[0].body.start };
        for part in plan.parts {
            match part {
                Part::Kept { slot, splices: inner } => {
                    let place = places.next()?.range();
                    cursor = place.end;
                    if place == chunks[slot].range() {
                        splices.extend(inner);
                    } else {
                        splices.push(Splice::new(place, apply(self.text, chunks[slot].range(), inner)?));
                    }
                }
                Part::New { key: Some(key), value } => {
                    splices.push(Splice::new(cursor..cursor, self.style.entry(key, value, column)))
                }
                Part::New { key: None, value } => {
                    splices.push(Splice::new(cursor..cursor, self.style.item(value, column)))
                }
            }
        }
        splices.extend(
            plan.removed.into_iter().map(|(slot, with_comments)| self.remove(&chunks[slot], with_comments)),
        );
        Some(splices)
    }

    fn remove(&mut self, chunk: &Chunk, with_comments: bool) -> Splice {
        if with_comments {
            self.dropped.push(chunk.range());
            return Splice::new(chunk.range(), "");
        }
        let own_line = |comment: &Range<usize>| {
            let before = &self.text[line_start(self.text, comment.start)..comment.start];
            let margin = if before.trim().is_empty() { before.to_owned() } else { " ".repeat(chunk.column) };
            format!("{margin}{}{}", &self.text[comment.clone()], self.style.line_end)
        };
        let within = self.comments.iter().filter(|comment| chunk.body.contains(&comment.start));
        Splice::new(chunk.body.clone(), within.map(own_line).collect::<String>())
    }

    /// Each part keeps the separator that followed it, and so any comment in there.
    pub fn rebuild_flow(&mut self, node: &Node, plan: Plan<'_>) -> Option<Vec<Splice>> {
        let extents: Vec<_> = match &node.shape {
            Shape::Map { entries, .. } => entries
                .iter()
                .map(|entry| {
                    let bare_end = || self.after_colon(&entry.key).unwrap_or(entry.key.span.end);
                    self.with_anchor(&entry.key)..if entry.value.span.is_empty() {
                        bare_end()
                    } else {
                        entry.value.span.end
                    }
                })
                .collect(),
            _ => node.items().iter().map(|item| self.with_anchor(item)..item.span.end).collect(),
        };
        let separator = |slot: usize| self.text.get(extents[slot].end..extents.get(slot + 1)?.start);
        let first = extents.first()?.start;
        let margin = &self.text[line_start(self.text, first)..first];
        let usual = if margin.trim().is_empty() {
            format!(",{}{margin}", self.style.line_end)
        } else {
            ", ".to_owned()
        };
        let (mut text, mut pending) = (String::new(), "");
        for part in plan.parts {
            text.push_str(pending);
            pending = &usual;
            match part {
                Part::Kept { slot, splices } => {
                    text.push_str(&apply(self.text, extents[slot].clone(), splices)?);
                    pending = separator(slot).unwrap_or(&usual);
                }
                Part::New { key: Some(key), value } => text.push_str(&flow_entry(key, value)),
                Part::New { key: None, value } => text.push_str(&inline(value, Context::Flow)),
            }
        }
        let gone = plan.removed.into_iter().filter(|(_, with_comments)| *with_comments);
        self.dropped.extend(gone.map(|(slot, _)| {
            extents[slot].start..extents.get(slot + 1).map_or(extents[slot].end, |next| next.start)
        }));
        Some(vec![Splice::new(first..extents.last()?.end, text)])
    }

    /// Where `node` begins if an anchor stands before it.
    fn with_anchor(&self, node: &Node) -> usize {
        let before = self.text[..node.span.start].trim_end_matches(' ');
        let word = before.rfind(|c: char| c.is_whitespace() || "[{,".contains(c)).map_or(0, |at| at + 1);
        if before.get(word..).is_some_and(|word| word.starts_with('&')) { word } else { node.span.start }
    }
}

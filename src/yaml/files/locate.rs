//! Finds the line that a finding points at, and the comments on a subject.

use std::cell::{OnceCell, RefCell};

use std::ops::Range;
use std::rc::Rc;

use super::type_file::SCHEMA_LINE;
use super::waiver_file::WAIVERS_KEY;
use foldhash::HashMap;
use saphyr_parser::ScalarStyle;

use crate::core::base::name::Name;
use crate::core::base::subject::{Path, Step, Subject};
use crate::core::rules::finding::Anchor;
use crate::core::schema::attribute::Attribute;
use crate::yaml::syntax::layout::{comments, next_line};
use crate::yaml::syntax::owners::owned_ranges;
use crate::yaml::syntax::parse::parse_root;
use crate::yaml::syntax::tree::{Node, Pair, Shape};

pub struct Locator<'a> {
    text: &'a str,
    /// `None` if the file is empty or is not strict YAML 1.2, so that no position in it is known.
    root: Option<Rc<Node>>,
    /// For each map that was searched, by where it starts: the place of each key in it.
    keys: RefCell<HashMap<usize, HashMap<Name, usize>>>,
    /// Where each comment starts that a person wrote.
    comments: OnceCell<Vec<usize>>,
    /// For each map whose comments were asked about, by where it starts: the text that belongs to each entry.
    ranges: RefCell<HashMap<usize, Vec<Range<usize>>>>,
}

/// The entry that holds a map, and one entry of that map.
type Nested<'a> = (&'a Pair, &'a Pair);

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        let (keys, comments, ranges) = Default::default();
        Self { text, root: parse_root(text).ok().flatten(), keys, comments, ranges }
    }

    fn entry<'n>(&self, map: &'n Node, key: &str, key_of: fn(&Pair) -> Name) -> Option<&'n Pair> {
        let places =
            || map.entries().iter().map(key_of).enumerate().rev().map(|(place, key)| (key, place)).collect();
        map.entries()
            .get(*self.keys.borrow_mut().entry(map.span.start).or_insert_with(places).get(&Name::new(key))?)
    }

    fn top(&self, key: &str) -> Option<&Pair> {
        self.root.as_ref()?.entry(key)
    }

    fn element(&self, subject: &Subject) -> Option<Nested<'_>> {
        let elements = self.top(Attribute::Elements.key())?;
        Some((elements, self.entry(&elements.value, subject.column()?.as_str(), |it| Name::new(it.name()))?))
    }

    fn inner_field(&self, subject: &Subject, path: &[Step]) -> Option<Nested<'_>> {
        let (fields, wanted) =
            (self.element(subject)?.1.value.entry(Attribute::Fields.key())?, Path(path).to_string());
        Some((fields, self.entry(&fields.value, &wanted, |it| Name::new(&it.path_name()))?))
    }

    /// The line of the anchor's key. If the file lacks it, that of the subject or of the nearest entry around it.
    pub fn line(&self, subject: &Subject, anchor: Anchor) -> usize {
        let key = match anchor {
            Anchor::Waiver(index) => {
                return self
                    .top(WAIVERS_KEY)
                    .and_then(|it| it.value.items().get(index))
                    .map_or(1, |it| it.line);
            }
            Anchor::Policy(key) => return self.top(key).map_or(1, |entry| entry.key.line),
            Anchor::Key(attribute) => Some(attribute),
            Anchor::Subject => None,
        };
        let inner = subject.inner();
        let element = self.element(subject).map(|(_, entry)| entry);
        let listed = (1..=inner.len())
            .rev()
            .find_map(|end| self.inner_field(subject, &inner[..end]))
            .map(|(_, entry)| entry);
        let is_table_key = subject.column().is_none()
            || matches!(key, Some(Attribute::PrimaryKey | Attribute::PartitionKeys));
        let keyed = key.and_then(|key| match is_table_key {
            true => self.top(key.key()),
            false => listed.into_iter().chain(element).find_map(|entry| entry.value.entry(key.key())),
        });
        let around = subject.column().and_then(|_| self.top(Attribute::Elements.key()));
        keyed
            .or(listed)
            .or(element)
            .or(around)
            .or_else(|| self.top(Attribute::Type.key()))
            .map_or(1, |entry| entry.key.line)
    }

    /// The line and the comment of each unquoted definition that seems to go on after a `#`, as in `The # of rows`.
    pub fn cut_definitions(&self) -> Vec<(usize, String)> {
        let mut found = Vec::new();
        let mut visit = |node: &Node| {
            for Pair { key, value } in node.entries() {
                let Shape::Scalar { text, style: ScalarStyle::Plain, .. } = &value.shape else { continue };
                // Where the whole text became a comment, there is no value to start from.
                let after_key = &self.text[key.span.end..];
                let rest = after_key
                    .strip_prefix(':')
                    .filter(|it| it.starts_with(" #"))
                    .unwrap_or(&self.text[value.span.end..]);
                let rest = rest.lines().next().unwrap_or_default();
                // A comment that is meant as one follows a whole sentence, or stands further off.
                if key.text() == Some(Attribute::Definition.key())
                    && rest.starts_with(" #")
                    && !(text.ends_with(['.', '?', '!']) && rest.starts_with(" # "))
                {
                    found.push((key.line, rest.trim().to_owned()));
                }
            }
        };
        if let Some(root) = &self.root {
            root.walk(&mut visit);
        }
        found
    }

    /// Whether removing `subject` would remove a comment that a person wrote.
    pub fn has_comment(&self, subject: &Subject) -> bool {
        let found = match (subject.column(), subject.inner()) {
            (None, _) => None,
            (Some(_), []) => self.element(subject),
            (Some(_), path) => self.inner_field(subject, path),
        };
        self.holds_comment(subject, found)
    }

    /// Whether removing the `fields` of `column` would remove such a comment.
    pub fn fields_have_comment(&self, column: &Subject) -> bool {
        let fields = self
            .element(column)
            .and_then(|(_, element)| Some((element, element.value.entry(Attribute::Fields.key())?)));
        self.holds_comment(column, fields)
    }

    fn holds_comment(&self, subject: &Subject, found: Option<Nested<'_>>) -> bool {
        let range = match found {
            Some((outer, entry)) => {
                let mut known = self.ranges.borrow_mut();
                let ranges = known.entry(outer.value.span.start).or_insert_with(|| {
                    owned_ranges(self.text, &outer.value, next_line(self.text, outer.key.span.end))
                });
                let at = entry.key.span.start;
                let own = ranges[ranges.partition_point(|range| range.end <= at)..]
                    .first()
                    .filter(|range| range.contains(&at))
                    .cloned()
                    .unwrap_or(0..0);
                // Within braces, a comment at the end of a line may be about any entry on that line.
                own.start..own.end.max(next_line(self.text, entry.value.span.end))
            }
            // Without positions, any comment may be about the subject.
            None if subject.column().is_none() || self.root.is_none() => 0..self.text.len(),
            None => 0..0,
        };
        let starts = self.comments.get_or_init(|| {
            let all = comments(self.text, self.root.as_deref()).into_iter();
            all.filter(|comment| !self.text[comment.clone()].starts_with(SCHEMA_LINE))
                .map(|comment| comment.start)
                .collect()
        });
        starts
            .get(starts.partition_point(|start| *start < range.start))
            .is_some_and(|start| range.contains(start))
    }
}

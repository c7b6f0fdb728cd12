//! Makes an edit and reads the result again. It is refused unless it holds the intended data, and every
//! comment on the entry that it was about, except those of removed entries.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;

use serde_json::{Value, json};

use super::plan::{Editor, is_as_intended};
use super::splice::Splicer;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::fold;
use crate::core::model::edit::KeyRename;
use crate::core::model::waiver::Waiver;
use crate::core::schema::dataset::Dataset;
use crate::yaml::files::type_file::{read_parsed_type, read_type};
use crate::yaml::files::waiver_file::{WAIVERS_KEY, read_waivers};
use crate::yaml::syntax::emit::Style;
use crate::yaml::syntax::layout::{comments, style_of};
use crate::yaml::syntax::owners::{KeyPath, Owners};
use crate::yaml::syntax::parse::{parse, parse_root};
use crate::yaml::syntax::tree::{Node, same_key};

pub fn edit_type(file: &str, text: &str, after: &Dataset, renames: &[KeyRename]) -> Result<String> {
    edit_known_type(file, text, &read_type(file, text)?.to_data(), after, renames)
}

/// Like `edit_type`, for a caller that has already read `text` as `before`.
pub fn edit_known_type(
    file: &str,
    text: &str,
    before: &Value,
    after: &Dataset,
    renames: &[KeyRename],
) -> Result<String> {
    edit(file, text, before, &after.to_data(), renames, false, |edited| {
        Ok(read_parsed_type(file, &edited.text, &edited.documents)?.to_data())
    })
}

pub fn edit_waivers(file: &str, text: &str, after: &[Waiver]) -> Result<String> {
    let data =
        |waivers: &[Waiver]| json!({WAIVERS_KEY: waivers.iter().map(Waiver::to_data).collect::<Vec<_>>()});
    let read = |text: &str| Ok(data(&read_waivers(file, text)?));
    // Git hosts merge by lines. On one line, a waiver cannot be parted from its `until`.
    edit(file, text, &read(text)?, &data(after), &[], true, |edited| read(&edited.text))
}

fn edit(
    file: &str,
    original: &str,
    before: &Value,
    after: &Value,
    renames: &[KeyRename],
    one_line_items: bool,
    read: impl Fn(&Edited) -> Result<Value>,
) -> Result<String> {
    if is_as_intended(before, after) {
        return Ok(original.to_owned());
    }
    let request = Request { file, original, before, after, renames, one_line_items };
    // A block scalar can swallow the blank lines and indented comments below it. Quotes cannot.
    if let Ok(edited) = request.apply(true)
        && read(&edited).is_ok_and(|found| found == *after && is_as_intended(&found, after))
        && edited.keeps_comments
    {
        return Ok(edited.text);
    }
    let edited = request.apply(false)?;
    if !read(&edited).is_ok_and(|found| is_as_intended(&found, after)) {
        let shares_values = original.contains('&') && original.contains('*');
        return Err(request.refuse(if shares_values {
            "an anchor shares the value with something that must stay as it is"
        } else {
            "the result would not read back as intended"
        }));
    }
    if !edited.keeps_comments {
        return Err(request.refuse("a comment would be lost, or end up on another entry"));
    }
    Ok(edited.text)
}

struct Request<'a> {
    file: &'a str,
    original: &'a str,
    before: &'a Value,
    after: &'a Value,
    renames: &'a [KeyRename],
    one_line_items: bool,
}

struct Edited {
    text: String,
    /// Empty if the text does not parse.
    documents: Vec<Rc<Node>>,
    keeps_comments: bool,
}

impl Request<'_> {
    fn refuse(&self, why: &str) -> Error {
        // YAML takes a lone CR for a line end and the editor does not, so any other fault follows from that.
        let (why, next) = if self.original.replace("\r\n", "").contains('\r') {
            ("it has lines that end in a carriage return (CR) alone", "save it with LF or CRLF line ends")
        } else {
            (why, "make this change by hand")
        };
        Error::new(format!("cannot be edited safely: {why}"))
            .at(self.file)
            .next(format!("{next}; no file was written"))
    }

    fn apply(&self, block_scalars: bool) -> Result<Edited> {
        let original = self.original;
        // The editor works on whole lines, so an unfinished last line is finished for the time being.
        let lacks_last_line_end = !original.is_empty() && !original.ends_with('\n');
        let line_end = if lacks_last_line_end { style_of(original, None).line_end } else { "" };
        let text = format!("{original}{line_end}");
        let root = parse_root(&text)
            .map_err(|error| {
                self.refuse(&format!("line {} is not strict YAML: {}", error.line, error.cause))
            })?
            .filter(|root| !root.span.is_empty());
        let style =
            Style { block_scalars, one_line_items: self.one_line_items, ..style_of(&text, root.as_deref()) };
        let splicer =
            Splicer { text: &text, style, comments: comments(&text, root.as_deref()), dropped: Vec::new() };
        let mut editor = Editor { splicer, renames: self.renames };
        let mut edited = match &root {
            Some(root) => editor
                .document(root, self.before, self.after)
                .ok_or_else(|| self.refuse("its layout is too unusual"))?,
            None => format!("{text}{}", style.block(self.after, 0)),
        };
        // If the last line is now a blank one, its line end stays: without it the line would be gone.
        if lacks_last_line_end && edited.lines().next_back().is_some_and(|line| !line.is_empty()) {
            edited.truncate(edited.trim_end_matches(['\r', '\n']).len());
        }
        let Splicer { comments: found, dropped, .. } = editor.splicer;
        let documents = parse(&edited).ok();
        let keeps_comments = documents.as_ref().is_some_and(|documents| {
            let new_root = documents.first().cloned();
            // Most files have comments only above their first key, where no entry owns them.
            let header = &text[..found.last().map_or(0, |last| last.end)];
            if root.as_ref().is_some_and(|root| header.len() <= root.span.start) && edited.starts_with(header)
            {
                return comments(&edited, new_root.as_deref()) == found;
            }
            let (old, new) = (Owners::of(&text, root.as_deref()), Owners::of(&edited, new_root.as_deref()));
            self.keeps_comments((&text, old), (&edited, new), dropped)
        });
        Ok(Edited { text: edited, documents: documents.unwrap_or_default(), keeps_comments })
    }

    /// A comment whose entry is still there must be on that entry. The others must be somewhere, unless
    /// they are in a range that was `dropped`.
    fn keeps_comments(
        &self,
        (old_text, old): (&str, Owners),
        (new_text, new): (&str, Owners),
        mut dropped: Vec<Range<usize>>,
    ) -> bool {
        dropped.sort_by_key(|range| range.start);
        let is_dropped = |at: usize| {
            dropped[..dropped.partition_point(|range| range.start <= at)]
                .last()
                .is_some_and(|range| at < range.end)
        };
        let mut placed: HashMap<_, usize> =
            new.comments.iter().map(|it| (it.owner.clone(), &new_text[it.range.clone()])).counts();
        let mut kept = Vec::new();
        for comment in &old.comments {
            let (owner, text) = (self.renamed(&comment.owner), &old_text[comment.range.clone()]);
            let has_owner = !comment.is_loose && new.paths.contains(&owner);
            if has_owner {
                match placed.get_mut(&(owner, text)) {
                    Some(count) if *count > 0 => *count -= 1,
                    _ => return false,
                }
            }
            kept.extend((has_owner || !is_dropped(comment.range.start)).then_some(text));
        }
        kept.into_iter().sorted().eq(new.comments.iter().map(|it| &new_text[it.range.clone()]).sorted())
    }

    fn renamed(&self, path: &[String]) -> KeyPath {
        let mut renamed = KeyPath::new();
        for key in path {
            let above: Vec<_> = renamed.iter().map(String::as_str).collect();
            let rename = self.renames.iter().find(|it| it.applies_in(&above) && same_key(&it.old, key));
            renamed.push(rename.map_or_else(|| key.clone(), |rename| fold(&rename.new).collect()));
        }
        renamed
    }
}

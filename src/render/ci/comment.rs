//! Fits sections of Markdown into one pull-request comment, and says what did not fit.

use std::fmt::Display;
use std::io;

use itertools::Itertools;

use super::annotation::brief;
use crate::core::base::words::count;
use crate::render::Out;
use crate::render::wording::fence_for;

/// GitHub refuses more than 65,536 characters. Counting bytes is safe however those are counted, and
/// the rest is room for the headings and the note on what was left out.
const ROOM: usize = 63_000;
const LONGEST_BACKTICK_RUN: usize = 8;

/// Text that is not ours. Inside a code span neither GitHub nor GitLab sees markup, links, mentions or
/// references, and since it never starts a line it is no quick action.
pub fn code(text: impl Display) -> String {
    // Their parsers know no delimiter of more than 80 backticks, so a long run is broken up.
    let run = "`".repeat(LONGEST_BACKTICK_RUN);
    let text = brief(&text.to_string()).replace(&run, &format!("{run} "));
    let fence = fence_for(&text);
    let padding = if text.contains('`') || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Who gets room first. Sections of one rank take turns, so that none crowds another out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Urgent,
    Normal,
    Minor,
}

pub struct Section {
    pub title: &'static str,
    /// What one item is, for counting those left out.
    pub noun: &'static str,
    pub rank: Rank,
    pub items: Vec<String>,
    /// How many more there are than `items`.
    pub folded: usize,
}

pub struct Comment {
    pub command: &'static str,
    /// `head` and `foot` are always written, so they hold nothing of unbounded length.
    pub head: String,
    pub sections: Vec<Section>,
    pub foot: String,
}

fn bullet(item: &str) -> String {
    format!("- {item}\n")
}

impl Comment {
    /// For each section, how many of its items fit.
    fn fitting(&self) -> Vec<usize> {
        let turns = self.sections.iter().enumerate().flat_map(|(index, section)| {
            section.items.iter().enumerate().map(move |(turn, item)| (section.rank, turn, index, item))
        });
        let mut room = ROOM.saturating_sub(self.head.len() + self.foot.len());
        let mut fitting = vec![0; self.sections.len()];
        for (.., index, item) in turns.sorted() {
            let Some(left) = room.checked_sub(bullet(item).len()) else { break };
            room = left;
            fitting[index] += 1;
        }
        fitting
    }

    pub fn write(&self, out: Out<'_>) -> io::Result<()> {
        writeln!(out, "## purport {}\n\n{}\n", self.command, self.head)?;
        let mut left_out = Vec::new();
        for (section, fitting) in self.sections.iter().zip(self.fitting()) {
            if fitting > 0 {
                let list: String = section.items.iter().take(fitting).map(|item| bullet(item)).collect();
                writeln!(out, "### {}\n\n{list}", section.title)?;
            }
            let missing = section.items.len() - fitting + section.folded;
            left_out.extend((missing > 0).then(|| count(missing, section.noun)));
        }
        if !left_out.is_empty() {
            let (what, command) = (left_out.join(", "), self.command);
            writeln!(
                out,
                "**Left out:** {what}. `purport {command} --verbose --format text` lists everything.\n"
            )?;
        }
        writeln!(out, "{}", self.foot)
    }
}

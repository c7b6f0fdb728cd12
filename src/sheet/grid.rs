//! A worksheet's cells as text, whatever kind of file they came from.

use crate::core::base::error::{Error, Result};
use crate::core::base::words::grouped;

const MOST_CELLS: usize = 10_000_000;
/// For a file, for what a workbook unpacks to, and for the text in all cells.
pub const MOST_BYTES: usize = 256 << 20;

/// Counts what a file's cells hold. A small workbook can repeat one long text in a million cells.
#[derive(Default)]
pub struct Size {
    cells: usize,
    bytes: usize,
}

impl Size {
    /// Fails once a limit is passed.
    pub fn add(&mut self, cells: usize, bytes: usize) -> Result<()> {
        self.cells = self.cells.saturating_add(cells);
        self.bytes = self.bytes.saturating_add(bytes);
        let limit = match (self.cells > MOST_CELLS, self.bytes > MOST_BYTES) {
            (true, _) => format!("{} cells", grouped(MOST_CELLS)),
            (_, true) => format!("{} MiB, unpacked and with merged cells filled in", MOST_BYTES >> 20),
            _ => return Ok(()),
        };
        Err(Error::new(format!("it holds more than the limit of {limit}"))
            .next("split it into several files"))
    }

    pub fn add_cell(&mut self, cell: &Cell) -> Result<()> {
        self.add(1, cell.as_str().len())
    }
}

#[derive(Clone)]
pub enum Cell {
    /// Trimmed, and not empty.
    Text(String),
    /// What the cell holds in place of a value, such as `#N/A`.
    Unreadable(String),
}

impl Cell {
    pub fn as_str(&self) -> &str {
        let (Self::Text(text) | Self::Unreadable(text)) = self;
        text
    }

    /// Returns `None` for blank text.
    pub fn text(text: &str) -> Option<Self> {
        Some(text.trim()).filter(|text| !text.is_empty()).map(|text| Self::Text(text.to_owned()))
    }
}

pub struct Row {
    /// As the spreadsheet shows it, from 1.
    pub number: usize,
    /// Those that are not empty, each with its column's position.
    pub cells: Vec<(usize, Cell)>,
    /// How many cells a CSV row has, empty ones included.
    pub width: usize,
}

/// The last part of a file's path.
pub fn file_name(file: &str) -> &str {
    file.rsplit(['/', '\\']).next().unwrap_or(file)
}

/// `A` for 0, `AA` for 26.
pub fn column_letters(position: usize) -> String {
    let earlier = if position >= 26 { column_letters(position / 26 - 1) } else { String::new() };
    format!("{earlier}{}", char::from(b'A' + (position % 26) as u8))
}

//! CSV, with commas, semicolons or tabs.

use super::columns::{find_header, no_header};
use super::grid::Size;
use super::grid::{Cell, Row, file_name};
use super::rows::{Sheet, read_rows};
use crate::core::base::error::{Error, Result};
use crate::core::base::words::looks_like_formula;
use crate::core::model::edit::annotation::Annotations;
use crate::core::model::policy::Policy;

/// A last line for the parser. Decoded text has no zero, so this comes back as a row of its own unless
/// an open quote has swallowed it.
const END_MARK: &str = "\0";

pub fn read_csv(file: &str, text: &str, policy: &Policy) -> Result<Annotations> {
    let cells = text.bytes().filter(|byte| b",;\t\n\r".contains(byte)).count();
    Size::default().add(cells, text.len()).map_err(|error| error.at(file))?;
    let text = format!("{}\n{END_MARK}", text.replace("\r\n", "\n").replace('\r', "\n"));
    // Excel obeys a first line such as `sep=;`, and does not show it as a row.
    let (first, rest) = text.split_once('\n').unwrap_or_default();
    let (delimiters, text) = match first.trim_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, ..] => (vec![*delimiter], rest),
        _ => (b",;\t".to_vec(), text.as_str()),
    };
    for delimiter in delimiters {
        let (mut rows, stray_quotes) =
            parse(text, delimiter).map_err(|error| Error::new(error.to_string()).at(file))?;
        let last = rows.pop();
        let Some((index, header)) = find_header(&rows) else { continue };
        if let Some(last) =
            last.filter(|it| !matches!(&it.cells[..], [(0, Cell::Text(text))] if text == END_MARK))
        {
            let error = Error::new("a quote opens in this row and is never closed");
            return Err(error
                .at(format!("{file}:{}", last.number))
                .next("close it, or save the sheet again"));
        }
        if let Some(number) = stray_quotes.into_iter().find(|number| *number >= rows[index].number) {
            return Err(Error::new("a cell in this row has text after its closing quote")
                .at(format!("{file}:{number}"))
                .next("put the whole cell in quotes, and double each quote inside it"));
        }
        require_no_overflow(file, &rows[index..])?;
        let mut found = Annotations::default();
        return read_rows(
            &Sheet { place: file, table: file_name(file), policy },
            (index, &header),
            &rows,
            &mut found,
        )
        .map(|()| found);
    }
    Err(no_header(file))
}

/// Also returns the numbers of the rows in which the parser has passed over a stray quote.
fn parse(text: &str, delimiter: u8) -> csv::Result<(Vec<Row>, Vec<usize>)> {
    let mut stray_quotes = Vec::new();
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut rows, mut record, mut number) = (Vec::new(), csv::StringRecord::new(), 0);
    while reader.read_record(&mut record)? {
        // The parser skips empty lines, which a spreadsheet shows as rows.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        number += 1 + text.as_bytes()[start..].iter().take_while(|byte| **byte == b'\n').count();
        stray_quotes
            .extend((!is_as_written(text[start..].trim_start_matches('\n'), &record)).then_some(number));
        let cells =
            record.iter().enumerate().filter_map(|(at, cell)| Some((at, Cell::text(unguarded(cell))?)));
        rows.push(Row { number, cells: cells.collect(), width: record.len() });
    }
    Ok((rows, stray_quotes))
}

/// The parser reads `"a" b` as `a b`, and so lets one stray quote swallow the rows up to the next.
fn is_as_written(mut text: &str, record: &csv::StringRecord) -> bool {
    record.iter().all(|cell| {
        let written = if text.starts_with('"') {
            format!("\"{}\"", cell.replace('"', "\"\""))
        } else {
            cell.to_owned()
        };
        text.strip_prefix(&written).map(|rest| text = rest.get(1..).unwrap_or_default()).is_some()
    })
}

/// A row that is wider than the header has a delimiter in a cell without quotes, so its cells have shifted.
fn require_no_overflow(file: &str, rows: &[Row]) -> Result<()> {
    let width = rows.first().map_or(0, |header| header.width);
    match rows.iter().find(|row| row.cells.last().is_some_and(|(position, _)| *position >= width)) {
        Some(row) => Err(Error::new("this row has more cells than the header")
            .at(format!("{file}:{}", row.number))
            .next("put quotes around a cell that holds the delimiter; no file was changed")),
        None => Ok(()),
    }
}

/// Text that already begins with apostrophes gets one more, so that taking one off is always right.
fn needs_guard(cell: &str) -> bool {
    looks_like_formula(cell.trim_start_matches('\''))
}

/// An apostrophe in front keeps a spreadsheet from running the cell.
pub fn guarded(cell: &str) -> String {
    if needs_guard(cell) { format!("'{cell}") } else { cell.to_owned() }
}

fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_guard_comes_off_exactly() {
        for cell in ["=1+1", "'=1+1", "''@x", "' -1", "'quoted'", "plain", "'"] {
            assert_eq!(unguarded(&guarded(cell)), cell);
            assert!(!looks_like_formula(&guarded(cell)));
        }
    }

    #[test]
    fn rows_have_the_numbers_that_a_spreadsheet_shows() {
        let text = "sep=;\r\nTitle\r\n\r\nsubject;owner\r\na.b;\"two\r\nlines\"\r\n\r\n;\r\na.c;x\r\n";
        let places: Vec<_> =
            read_csv("s", text, &Policy::default()).unwrap().list.into_iter().map(|row| row.place).collect();
        assert_eq!(places, ["s:4", "s:7"]);
    }
}

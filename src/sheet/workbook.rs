//! Excel's `.xlsx` files.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Cursor, Read};
use std::rc::Rc;

use calamine::{DataRef, Dimensions, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use chrono::NaiveTime;

use super::columns::Header;
use super::columns::{find_header, no_header};
use super::grid::{Cell, Row, file_name};
use super::grid::{MOST_BYTES, Size};
use super::number_format::{as_shown, is_plain, shows_whole_date};
use super::rows::{Sheet, read_rows};
use crate::core::base::error::{Error, Result};
use crate::core::model::edit::annotation::Annotations;
use crate::core::model::policy::Policy;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

const ZIP: &[u8] = b"PK\x03\x04";
/// The container of `.xls` files, and of `.xlsx` files that have a password.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";
const SAVE_AS: &str = "save it as .xlsx or as CSV";

/// Whether this is a spreadsheet program's own file, of a kind that can be read or not.
pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND_FILE)
}

pub fn read_workbook(file: &str, bytes: &[u8], policy: &Policy) -> Result<Annotations> {
    let refuse = |cause: String| Error::new(cause).at(file).next(SAVE_AS);
    if bytes.starts_with(COMPOUND_FILE) {
        return Err(refuse("it is an old .xls workbook, or one with a password".to_owned()));
    }
    if memchr::memmem::find(&bytes[..bytes.len().min(200)], b"opendocument").is_some() {
        return Err(refuse("it is an OpenDocument file, such as .ods".to_owned()));
    }
    let in_file = |error: Error| error.at(file);
    require_small_unpacked(bytes).map_err(in_file)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|error: XlsxError| in_file(damaged(error)))?;
    let mut size = Size::default();
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let (mut found, mut faults, mut has_header) = (Annotations::default(), Vec::new(), false);
    for sheet in &sheets {
        let name = if sheets.len() == 1 { file.to_owned() } else { format!("{file}[{}]", sheet.name) };
        let mut rows = cells_of(&mut workbook, &sheet.name, &mut size).map_err(in_file)?;
        let is_hidden = sheet.visible != SheetVisible::Visible;
        match find_header(&rows) {
            Some(_) if is_hidden => found.notices.push(format!("{name}: passed over, since it is hidden")),
            Some((index, header)) => {
                let merged =
                    workbook.merge_cells_by_sheet_name(&sheet.name).map_err(|it| in_file(damaged(it)))?;
                fill_merged(&mut rows[index + 1..], &merged, &header, &mut size).map_err(in_file)?;
                has_header = true;
                let is_unnamed = sheets.len() == 1 && sheet.name == "Sheet1";
                let table = if is_unnamed { file_name(file) } else { sheet.name.trim() };
                faults.extend(
                    read_rows(&Sheet { place: &name, table, policy }, (index, &header), &rows, &mut found)
                        .err(),
                );
            }
            None if is_hidden || rows.is_empty() => {}
            None => found.notices.push(format!("{name}: passed over, since no row has the headings")),
        }
    }
    if has_header { Error::all(faults).map(|()| found) } else { Err(no_header(file)) }
}

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::new(format!("it is damaged, or is no .xlsx workbook: {error}")).next(SAVE_AS)
}

/// The sizes that an archive states may be false, so its files are unpacked and counted.
fn require_small_unpacked(bytes: &[u8]) -> Result<()> {
    let (mut archive, mut size) =
        (zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?, Size::default());
    for index in 0..archive.len() {
        let file = archive.by_index(index).map_err(damaged)?;
        let length = io::copy(&mut file.take(MOST_BYTES as u64 + 1), &mut io::sink()).map_err(damaged)?;
        size.add(0, length as usize)?;
    }
    Ok(())
}

/// The number format of each cell that has one, by its row and column.
fn number_formats(
    workbook: &mut Workbook<'_>,
    sheet: &str,
) -> Result<HashMap<(u32, u32), Rc<str>>, XlsxError> {
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    let codes =
        reader.styles().iter().map(|style| style.number_format.as_ref().map(|it| it.format_code.as_str()));
    let codes = Vec::from_iter(codes.map(|code| code.filter(|it| !is_plain(it)).map(Rc::from)));
    let mut formats = HashMap::new();
    if codes.iter().any(Option::is_some) {
        while let Some((row, column, style)) = reader.next_style_id()? {
            formats.extend(codes[style].clone().map(|code| ((row, column), code)));
        }
    }
    Ok(formats)
}

/// Cell by cell, since a whole range would take room for every cell up to the farthest stray one.
fn cells_of(workbook: &mut Workbook<'_>, sheet: &str, size: &mut Size) -> Result<Vec<Row>> {
    let formats = number_formats(workbook, sheet).map_err(damaged)?;
    let mut rows: BTreeMap<u32, Vec<(usize, Cell)>> = BTreeMap::new();
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    while let Some(found) = reader.next_cell_with_formula().map_err(damaged)? {
        let format = formats.get(&found.pos).map(Rc::as_ref);
        if let Some(cell) = cell_of(&found.value, found.formula.is_some(), format) {
            size.add_cell(&cell)?;
            rows.entry(found.pos.0).or_default().push((found.pos.1 as usize, cell));
        }
    }
    Ok(rows
        .into_iter()
        .map(|(index, cells)| Row { number: index as usize + 1, width: cells.len(), cells })
        .collect())
}

fn cell_of(value: &DataRef<'_>, is_formula: bool, format: Option<&str>) -> Option<Cell> {
    let unclear = |what: &str, code: &str| {
        Some(Cell::Unreadable(format!(
            "{what} in the format `{code}`, which shows it otherwise; format the cell as text, and type it again"
        )))
    };
    let text = match value {
        DataRef::Empty => {
            return is_formula.then(|| Cell::Unreadable("a formula with no saved result".to_owned()));
        }
        DataRef::Error(error) => return Some(Cell::Unreadable(format!("the error {error}"))),
        DataRef::SharedString(text) => text.replace("\r\n", "\n"),
        DataRef::String(text) | DataRef::DurationIso(text) => text.replace("\r\n", "\n"),
        DataRef::DateTimeIso(text) => text.trim_end_matches("T00:00:00").to_owned(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => match format {
            Some(code) => match as_shown(*number, code) {
                Some(shown) => shown,
                None => return unclear(&format!("the number {number}"), code),
            },
            None => number.to_string(),
        },
        DataRef::DateTime(time) => match time.as_datetime() {
            Some(at) if time.as_f64() < 1.0 => at.time().to_string(),
            // A spreadsheet makes such a date of `1-2` or `2026-03`, and adds a year or a day that nobody typed.
            Some(_) if let Some(code) = format.filter(|code| !shows_whole_date(code)) => {
                return unclear("a date", code);
            }
            Some(at) if time.is_datetime() && at.time() == NaiveTime::MIN => at.date().to_string(),
            Some(at) if time.is_datetime() => at.to_string(),
            _ => return Some(Cell::Unreadable("a time that has no plain spelling".to_owned())),
        },
    };
    Cell::text(&text)
}

/// A cell that is merged over several rows stands in each of them, though the file has it only in the first.
fn fill_merged(rows: &mut [Row], merged: &[Dimensions], header: &Header, size: &mut Size) -> Result<()> {
    for region in merged.iter().filter(|region| header.columns.contains_key(&(region.start.1 as usize))) {
        let (top, bottom, column) =
            (region.start.0 as usize + 1, region.end.0 as usize + 1, region.start.1 as usize);
        let first = rows.partition_point(|row| row.number < top);
        let mut covered = rows[first..].iter_mut().take_while(|row| row.number <= bottom);
        let top_row = covered.next().filter(|row| row.number == top);
        let Some(cell) = top_row.and_then(|row| row.cells.iter().find(|(at, _)| *at == column).cloned())
        else {
            continue;
        };
        for row in covered {
            size.add_cell(&cell.1)?;
            row.cells.retain(|(at, _)| *at != column);
            row.cells.push(cell.clone());
        }
    }
    Ok(())
}

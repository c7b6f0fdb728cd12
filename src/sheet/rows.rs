//! Turns the rows of one worksheet into annotations.

use std::collections::{BTreeMap, BTreeSet};

use super::columns::{Column, Header};
use super::grid::{Cell, Row, column_letters};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId, split_quoted};
use crate::core::base::subject::{Step, Subject, parse_path};
use crate::core::base::words::{grouped, joined, some_of};
use crate::core::model::edit::annotation::{Annotation, Annotations};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Claims;
use crate::yaml;

const MOST_FAULTS: usize = 50;

/// The fields of one table whose rows say yes or no under `primary_key`.
#[derive(Default)]
struct KeyMarks {
    /// The first such row.
    place: String,
    yes: Vec<Name>,
    no: Vec<Name>,
}

/// `sheet` begins each place: the file, and the worksheet if there are several. `rows[0]` is the header's.
pub fn read_rows(sheet: &str, header: &Header, rows: &[Row], found: &mut Annotations) -> Result<()> {
    let place = |row: &Row| format!("{sheet}:{}", row.number);
    let Some((header_row, rows)) = rows.split_first() else { return Ok(()) };
    header.require_clear().map_err(|error| error.at(place(header_row)))?;
    found.notices.extend(passed_over(sheet, header, rows));
    let (start, mut keys, mut faults) = (found.list.len(), BTreeMap::new(), Vec::new());
    for row in rows {
        match read_row(header, row, place(row), &mut keys) {
            Ok(annotation) => found.list.extend(annotation),
            Err(error) => faults.push(error.at(place(row))),
        }
    }
    for row in found.list[start..].iter().filter(|row| row.subject.column().is_none()) {
        let refused =
            row.subject.table().and_then(|id| keys.get(&id)).into_iter().flat_map(|marks| &marks.no);
        for name in refused.filter(|name| row.claims.primary_key.contains(name)) {
            let cause = format!("the primary_key has `{}`, and that field's row says no", name.as_str());
            faults.push(Error::new(cause).at(&row.place).next("make the two agree; no file was changed"));
        }
    }
    for (id, KeyMarks { place, yes, .. }) in keys.into_iter().filter(|(_, marks)| !marks.yes.is_empty()) {
        let claims = Claims { primary_key: yes, ..Claims::default() };
        found.list.push(Annotation::new(place, Subject::of_table(&id), claims));
    }
    if faults.len() > MOST_FAULTS {
        let more = faults.drain(MOST_FAULTS..).len();
        faults.push(Error::new(format!("{} more rows cannot be read", grouped(more))).at(sheet));
    }
    Error::all(faults)
}

fn passed_over(sheet: &str, header: &Header, rows: &[Row]) -> Option<String> {
    let mut names = header.unknown_headings();
    let positions = rows.iter().flat_map(|row| &row.cells).map(|(position, _)| *position);
    let unheaded: BTreeSet<_> =
        positions.filter(|at| !header.columns.contains_key(at) && !header.unknown.contains_key(at)).collect();
    names.extend(unheaded.into_iter().map(|position| format!("{} (no heading)", column_letters(position))));
    let noun = if names.len() == 1 { "column" } else { "columns" };
    (!names.is_empty()).then(|| format!("{sheet}: passed over the {noun} {}", some_of(&names, 30)))
}

/// Returns `None` for a row that makes no claim.
fn read_row(
    header: &Header,
    row: &Row,
    place: String,
    keys: &mut BTreeMap<TableId, KeyMarks>,
) -> Result<Option<Annotation>> {
    let cells =
        || row.cells.iter().filter_map(|(position, cell)| Some((*header.columns.get(position)?, cell)));
    // A long sheet may repeat its header.
    if !cells().any(|(column, _)| matches!(column, Column::Claim(_))) || repeats_header(header, row) {
        return Ok(None);
    }
    if Header::of(row).is_some_and(|other| other.has_claims()) {
        return Err(Error::new("this row is a second header, with other columns")
            .next("give its rows a sheet of their own; no file was changed"));
    }
    let invalid = |column: Column, why: String| {
        Error::new(format!("{}: {why}", column.heading())).next("correct the cell; no file was changed")
    };
    let mut texts = Vec::new();
    for (column, cell) in
        cells().filter(|(column, _)| !matches!(column, Column::Shape | Column::Comment | Column::Queries))
    {
        match cell {
            Cell::Text(text) => texts.push((column, text.as_str())),
            Cell::Unreadable(what) => return Err(invalid(column, format!("the cell holds {what}"))),
        }
    }
    let (subject, mut claims) = (subject_of(&texts)?, Claims::default());
    for (column, text) in texts {
        let Column::Claim(attribute) = column else { continue };
        let is_no = || yaml::read_flag(text) == Ok(false);
        let outcome = match (attribute, subject.column()) {
            (Attribute::PrimaryKey, Some(_)) => mark_key(keys, &subject, text, &place),
            // A column that is filled with no from top to bottom says nothing where it does not apply.
            (Attribute::Deprecated, _) | (Attribute::Required, None) if is_no() => Ok(()),
            (Attribute::Deprecated, _)
                if ["-", "–", "n/a", "na", "none"].iter().any(|it| it.eq_ignore_ascii_case(text)) =>
            {
                Ok(())
            }
            (Attribute::PrimaryKey, None)
                if ["no", "false"].iter().any(|no| no.eq_ignore_ascii_case(text)) =>
            {
                Ok(())
            }
            _ => yaml::read_claim(&mut claims, attribute, text),
        };
        outcome.map_err(|why| invalid(column, why))?;
    }
    Ok(Some(Annotation::new(place, subject, claims)))
}

fn repeats_header(header: &Header, row: &Row) -> bool {
    let is_heading = |(position, cell): &(usize, Cell)| match (header.columns.get(position), cell) {
        (Some(column), Cell::Text(text)) => column.is_headed(text),
        _ => true,
    };
    row.cells.iter().all(is_heading)
}

fn mark_key(
    keys: &mut BTreeMap<TableId, KeyMarks>,
    field: &Subject,
    text: &str,
    place: &str,
) -> Result<(), String> {
    let is_key =
        yaml::read_flag(text).map_err(|why| format!("{why}; a list of columns goes on the table's row"))?;
    let Some((id, name)) = field.table().zip(field.column()).filter(|_| field.inner().is_empty()) else {
        return if is_key { Err("an inner field cannot be part of a key".to_owned()) } else { Ok(()) };
    };
    let marks = keys.entry(id).or_default();
    if is_key && marks.yes.is_empty() {
        marks.place = place.to_owned();
    }
    let is_marked = marks.yes.contains(name);
    if (is_key && marks.no.contains(name)) || (!is_key && is_marked) {
        return Err(format!("an earlier row says the opposite of {field}"));
    }
    match is_key {
        true if is_marked => {}
        true => marks.yes.push(name.clone()),
        false => marks.no.push(name.clone()),
    }
    Ok(())
}

fn subject_of(texts: &[(Column, &str)]) -> Result<Subject> {
    let text = |wanted: Column| texts.iter().find(|(column, _)| *column == wanted).map(|(_, text)| *text);
    let refuse = |cause: String| Error::new(cause).next("correct the row; no file was changed");
    let whole = text(Column::Subject).map(|it| tidied(it).parse::<Subject>()).transpose().map_err(refuse)?;
    let (database, table, field) = (text(Column::Database), text(Column::Table), text(Column::Field));
    let Some((database, table)) = database.zip(table) else {
        let blank =
            [(Column::Database, database), (Column::Table, table)].into_iter().filter(|(_, it)| it.is_none());
        return match (whole, field) {
            (Some(whole), Some(field)) if whole.column().is_none() => Ok(whole.descendant(&field_path(field))),
            (Some(whole), _) => Ok(whole),
            _ => Err(Error::new(format!("the row has claims, and no {}", joined(blank.map(|(it, _)| it.heading())).replace(", ", " or ")))
                .next("name its table or field on the row itself, since a blank cell is not taken from the row above; no file was changed")),
        };
    };
    let mut steps = vec![Step::Member(name(database)), Step::Member(name(table))];
    steps.extend(field.map(field_path).unwrap_or_default());
    match (whole, Subject::from_steps(steps)) {
        (Some(whole), parts) if whole != parts => {
            Err(refuse(format!("the row names both {whole} and {parts}")))
        }
        (_, parts) => Ok(parts),
    }
}

/// A cell that holds one name needs no backticks, and may have them.
fn name(text: &str) -> Name {
    split_quoted(text).filter(|(_, rest)| rest.is_empty()).map_or_else(|| Name::new(text), |(name, _)| name)
}

/// A column, or a path into one. What is no path, such as `price [EUR]`, is a column's name.
fn field_path(text: &str) -> Vec<Step> {
    let path =
        parse_path(&tidied(text)).ok().filter(|steps| steps.first().is_some_and(|it| it.name().is_some()));
    path.unwrap_or_else(|| vec![Step::Member(Name::new(text))])
}

/// A path without stray spaces around its dots.
fn tidied(path: &str) -> String {
    if path.contains('`') { path.to_owned() } else { itertools::join(path.split('.').map(str::trim), ".") }
}

//! Turns the rows of one worksheet into annotations.

use std::collections::{BTreeMap, BTreeSet};

use super::columns::{Column, Header, letters};
use super::grid::{Cell, Row, column_letters};
use super::subjects::Subjects;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId};
use crate::core::base::subject::Subject;
use crate::core::base::words::{count, grouped, shortened, some_of};
use crate::core::model::edit::annotation::{Annotation, Annotations};
use crate::core::model::policy::Policy;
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

/// Where some rows are from.
pub struct Sheet<'a> {
    /// Begins each place: the file, and the worksheet if there are several.
    pub place: &'a str,
    /// The table that they are about if they name none.
    pub table: &'a str,
    pub policy: &'a Policy,
}

struct RowReader<'a> {
    header: &'a Header,
    policy: &'a Policy,
    subjects: Subjects,
    keys: BTreeMap<TableId, KeyMarks>,
    /// How many cells held only a mark for "nothing".
    marks: usize,
}

/// `Table: orders`, in one cell or two. Without the colon it may be the row of a column that is called `table`.
fn title(row: &Row, needs_colon: bool) -> Option<&str> {
    let (label, name) = match &row.cells[..] {
        [(_, only)] => only.as_str().split_once(':')?,
        [(_, label), (_, name)] if !needs_colon || label.as_str().ends_with(':') => {
            (label.as_str(), name.as_str())
        }
        _ => return None,
    };
    Some(name.trim())
        .filter(|name| !name.is_empty() && ["table", "tablename"].contains(&letters(label).as_str()))
}

/// `rows[index]` is the header's.
pub fn read_rows(
    from: &Sheet<'_>,
    (index, header): (usize, &Header),
    rows: &[Row],
    found: &mut Annotations,
) -> Result<()> {
    let (sheet, (above, rows)) = (from.place, rows.split_at(index));
    let place = |row: &Row| format!("{sheet}:{}", row.number);
    let Some((header_row, rows)) = rows.split_first() else { return Ok(()) };
    header.require_clear().map_err(|error| error.at(place(header_row)))?;
    let (mut readings, mut subjects) = (header.readings(), Subjects::default());
    if !header.has(Column::Table) && !header.has(Column::Subject) {
        let table = above.iter().rev().find_map(|row| title(row, false)).unwrap_or(from.table);
        subjects = Subjects::of_one_table(table);
        readings.push(format!("the rows as about the table `{table}`"));
    }
    let unread = above.iter().filter(|row| row.cells.len() > 1 && title(row, false).is_none());
    found.notices.extend(
        unread
            .map(|row| format!("{}: passed over, since it is above the headings", place(row)))
            .take(MOST_FAULTS),
    );
    let mut reader = RowReader { header, policy: from.policy, subjects, keys: BTreeMap::new(), marks: 0 };
    let (start, mut faults) = (found.list.len(), Vec::new());
    for (at, row) in rows.iter().enumerate() {
        let begins_block = rows.get(at + 1).is_some_and(|next| repeats_header(header, next));
        if let Some(table) = title(row, !begins_block) {
            reader.subjects.name_table(None, table);
            readings.push(format!("the rows after row {} as about `{table}`", row.number));
            continue;
        }
        faults.extend(reader.read(row, place(row), &mut found.list).err().map(|error| error.at(place(row))));
    }
    let RowReader { subjects: Subjects { continued, .. }, keys, marks, .. } = reader;
    readings.extend(
        (continued > 0)
            .then(|| format!("{} with no table as about the table above", count(continued, "row"))),
    );
    readings.extend((marks > 0).then(|| format!("NA or a dash as empty in {}", count(marks, "cell"))));
    found.notices.extend((!readings.is_empty()).then(|| format!("{sheet}: read {}", readings.join(", "))));
    found.notices.extend(passed_over(sheet, header, rows));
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
    let unheaded: BTreeSet<_> = positions.filter(|at| !header.texts.contains_key(at)).collect();
    names.extend(unheaded.into_iter().map(|position| format!("{} (no heading)", column_letters(position))));
    let noun = if names.len() == 1 { "column" } else { "columns" };
    (!names.is_empty()).then(|| format!("{sheet}: passed over the {noun} {}", some_of(&names, 30)))
}

/// What R, pandas and people write for an empty cell. A table or a column may be called `na`, and that is settled later.
fn means_nothing(column: Column, text: &str) -> bool {
    let is_name = matches!(column, Column::Subject | Column::Database | Column::Table | Column::Field);
    ["-", "--", "–", "—", "N/A", "n/a", "#N/A"].contains(&text)
        || (text == "NA" && column != Column::Field)
        || (!is_name && column != Column::Nullable && ["na", "nan", "NaN", "NULL"].contains(&text))
}

impl RowReader<'_> {
    fn read(&mut self, row: &Row, place: String, found: &mut Vec<Annotation>) -> Result<()> {
        let header = self.header;
        // A long sheet may repeat its header.
        if repeats_header(header, row) {
            return Ok(());
        }
        let cells =
            || row.cells.iter().filter_map(|(position, cell)| Some((*header.columns.get(position)?, cell)));
        let has_claims = cells().any(|(column, _)| column.is_claim());
        let invalid = |column: Column, why: String| {
            Error::new(format!("{}: {why}", column.heading())).next("correct the cell; no file was changed")
        };
        let mut texts = Vec::new();
        for (column, cell) in
            cells().filter(|(column, _)| !matches!(column, Column::Shape | Column::Comment | Column::Queries))
        {
            match cell {
                Cell::Text(text) if means_nothing(column, text) => self.marks += 1,
                Cell::Text(text) => texts.push((column, text.as_str())),
                Cell::Unreadable(what) if has_claims => {
                    return Err(invalid(column, format!("the cell holds {what}")));
                }
                Cell::Unreadable(_) => {}
            }
        }
        self.subjects.note(&texts);
        if !texts.iter().any(|(column, _)| column.is_claim()) {
            return Ok(());
        }
        let is_header = |other: Header| {
            other.has_claims()
                && other.columns.len() * 2 > row.cells.len()
                && (other.has(Column::Table) || other.has(Column::Subject))
        };
        if Header::of(row).is_some_and(is_header) {
            return Err(Error::new("this row is a second header, with other columns")
                .next("give its rows a sheet of their own; no file was changed"));
        }
        let (subject, mut claims) = (self.subjects.subject(&texts)?, Claims::default());
        // These two are held against the claims that the row states outright.
        texts.sort_by_key(|(column, _)| matches!(column, Column::Nullable | Column::Personal));
        for (column, text) in texts {
            let is_no = || yaml::read_flag(text) == Ok(false);
            let outcome = match (column, subject.column()) {
                (Column::Claim(Attribute::PrimaryKey), Some(_)) => {
                    mark_key(&mut self.keys, &subject, text, &place)
                }
                // A column that is filled with no from top to bottom says nothing where it does not apply.
                (Column::Claim(Attribute::Deprecated), _) if is_no() || text.eq_ignore_ascii_case("none") => {
                    Ok(())
                }
                (Column::Claim(Attribute::Required), None) if is_no() => Ok(()),
                (Column::Claim(Attribute::PrimaryKey), None)
                    if ["no", "false"].iter().any(|no| no.eq_ignore_ascii_case(text)) =>
                {
                    Ok(())
                }
                (Column::Claim(Attribute::AllowedValues), _) if yaml::may_be_code_list(text) => Err(format!(
                    "`{}` can be read in more than one way; write the values alone as `a, b`, or `[\"a = 1\", \"b / c\"]`",
                    shortened(text, 60)
                )),
                (Column::Claim(attribute), _) => yaml::read_claim(&mut claims, attribute, text),
                (Column::Nullable, Some(_)) => read_nullable(text, &mut claims),
                (Column::Personal, _) => self.read_personal(text, &mut claims),
                (Column::TableDefinition, _) => {
                    let claims = Claims { definition: Some(text.into()), ..Claims::default() };
                    found.extend(
                        subject
                            .table()
                            .map(|id| Annotation::new(place.clone(), Subject::of_table(&id), claims)),
                    );
                    Ok(())
                }
                _ => Ok(()),
            };
            outcome.map_err(|why| invalid(column, why))?;
        }
        found.push(Annotation::new(place, subject, claims));
        Ok(())
    }

    /// No is no level: what is not personal may still be public or internal.
    fn read_personal(&self, text: &str, claims: &mut Claims) -> Result<(), String> {
        let (policy, rank) = (self.policy, |level: &str| self.policy.sensitivity_rank(level));
        if text.eq_ignore_ascii_case("none") || !(text.eq_ignore_ascii_case("pii") || yaml::read_flag(text)?)
        {
            return Ok(());
        }
        let least = rank(&policy.personal_from)
            .ok_or("no level counts as personal until `personal_from` is set in purport.yaml")?;
        match claims.sensitivity.get_or_insert_with(|| policy.personal_from.clone()) {
            level if rank(level).is_some_and(|own| own < least) => {
                Err(format!("it says yes, and the row's sensitivity is `{level}`"))
            }
            _ => Ok(()),
        }
    }
}

/// That a column may be null promises nothing, so only no is a claim.
fn read_nullable(text: &str, claims: &mut Claims) -> Result<(), String> {
    let is_nullable = match letters(text).as_str() {
        "notnull" => false,
        "null" | "nullable" => true,
        _ => yaml::read_flag(text)?,
    };
    if claims.required == Some(is_nullable) {
        return Err("it contradicts the row's `required`".to_owned());
    }
    claims.required = claims.required.or((!is_nullable).then_some(true));
    Ok(())
}

fn repeats_header(header: &Header, row: &Row) -> bool {
    let known = row.cells.iter().filter(|(position, _)| header.columns.contains_key(position));
    known.clone().count() > 1
        && known
            .into_iter()
            .all(|(position, cell)| letters(cell.as_str()) == letters(&header.texts[position]))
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

//! What each row of a sheet is about.

use super::columns::Column;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, split_quoted};
use crate::core::base::subject::{Step, Subject, parse_path};

/// Dictionaries of files name them as they are saved.
const FILE_ENDINGS: [&str; 5] = [".csv", ".tsv", ".parquet", ".json", ".xlsx"];

/// What a row leaves unsaid is as in the rows above it. A database that none names is left empty.
#[derive(Default)]
pub struct Subjects {
    database: Option<Name>,
    table: Option<Name>,
    /// The worksheet or the file names the table, and no column does.
    is_of_one_table: bool,
    /// How many rows took their table from a row above.
    pub continued: usize,
}

impl Subjects {
    pub fn of_one_table(name: &str) -> Self {
        let mut subjects = Self { is_of_one_table: true, ..Self::default() };
        subjects.name_table(None, name);
        subjects
    }

    pub fn name_table(&mut self, database: Option<&str>, table: &str) {
        let ending = FILE_ENDINGS.iter().find(|ending| table.to_ascii_lowercase().ends_with(*ending));
        let table =
            if database.is_none() { &table[..table.len() - ending.map_or(0, |it| it.len())] } else { table };
        let qualified =
            tidied(table).parse::<Subject>().ok().filter(|it| database.is_none() && it.column().is_none());
        match qualified.and_then(|it| it.table()) {
            Some(id) => (self.database, self.table) = (Some(id.database), Some(id.table)),
            None => self.table = Some(name(table)),
        }
    }

    /// Must be called for every row, also one that only names a table.
    pub fn note(&mut self, texts: &[(Column, &str)]) {
        let (database, table) = (text(texts, Column::Database), text(texts, Column::Table));
        if let Some(database) = database.map(name).filter(|it| self.database.as_ref() != Some(it)) {
            self.database = Some(database);
            self.table.take_if(|_| !self.is_of_one_table);
        }
        if let Some(table) = table {
            self.name_table(database, table);
        }
    }

    /// For the row that was noted last.
    pub fn subject(&mut self, texts: &[(Column, &str)]) -> Result<Subject> {
        let refuse = |cause: String| Error::new(cause).next("correct the row; no file was changed");
        let whole = text(texts, Column::Subject)
            .map(|it| tidied(it).parse::<Subject>())
            .transpose()
            .map_err(refuse)?;
        let (has_table, field) = (text(texts, Column::Table).is_some(), text(texts, Column::Field));
        let table = match (&whole, field, &self.table) {
            (Some(whole), ..) if !has_table || text(texts, Column::Database).is_none() => {
                let inside = field.filter(|_| whole.column().is_none()).map(field_path).unwrap_or_default();
                return Ok(whole.descendant(&inside));
            }
            (_, _, Some(table)) if has_table || field.is_some() => table,
            (_, None, Some(_)) => {
                return Err(refuse("the row has claims, and no table or column".to_owned()));
            }
            _ => return Err(refuse("the row has claims, and no table, nor has a row above it".to_owned())),
        };
        self.continued += usize::from(!has_table && !self.is_of_one_table);
        let mut steps =
            vec![Step::Member(self.database.clone().unwrap_or_default()), Step::Member(table.clone())];
        steps.extend(field.map(field_path).unwrap_or_default());
        match (whole, Subject::from_steps(steps)) {
            (Some(whole), parts) if whole != parts => {
                Err(refuse(format!("the row names both {whole} and {parts}")))
            }
            (_, parts) => Ok(parts),
        }
    }
}

fn text<'t>(texts: &[(Column, &'t str)], wanted: Column) -> Option<&'t str> {
    texts.iter().find(|(column, _)| *column == wanted).map(|(_, text)| *text)
}

/// A cell that holds one name needs no backticks, and may have them.
fn name(text: &str) -> Name {
    split_quoted(text).filter(|(_, rest)| rest.is_empty()).map_or_else(|| Name::new(text), |(name, _)| name)
}

/// A column, or a path into one. What is no path, such as `price [EUR]`, is a column's name.
fn field_path(text: &str) -> Vec<Step> {
    // SQL's quotes, around a name such as `"offset"`.
    if let Some(name) = text
        .strip_prefix('"')
        .and_then(|it| it.strip_suffix('"'))
        .filter(|it| !it.is_empty() && !it.contains('"'))
    {
        return vec![Step::Member(Name::new(name))];
    }
    let path =
        parse_path(&tidied(text)).ok().filter(|steps| steps.first().is_some_and(|it| it.name().is_some()));
    path.unwrap_or_else(|| vec![Step::Member(Name::new(text))])
}

/// A path without stray spaces around its dots.
fn tidied(path: &str) -> String {
    if path.contains('`') { path.to_owned() } else { itertools::join(path.split('.').map(str::trim), ".") }
}

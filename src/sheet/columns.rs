//! What each heading of a sheet means.

use std::collections::BTreeMap;

use super::grid::{Cell, Row, column_letters};
use crate::core::base::error::{Error, Result};
use crate::core::base::words::{closest, shortened};
use crate::core::schema::attribute::Attribute;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Column {
    Subject,
    Database,
    Table,
    Field,
    /// The template's columns that only inform.
    Shape,
    Comment,
    Queries,
    Claim(Attribute),
}

/// The template's columns, in order. The last is left out unless a history of queries is recorded.
pub const TEMPLATE: [Column; 15] = [
    Column::Database,
    Column::Table,
    Column::Field,
    Column::Shape,
    Column::Comment,
    Column::Claim(Attribute::Definition),
    Column::Claim(Attribute::Owner),
    Column::Claim(Attribute::Sensitivity),
    Column::Claim(Attribute::Tags),
    Column::Claim(Attribute::Required),
    Column::Claim(Attribute::AllowedValues),
    Column::Claim(Attribute::References),
    Column::Claim(Attribute::PrimaryKey),
    Column::Claim(Attribute::Deprecated),
    Column::Queries,
];

/// Headings that count only where the sheet lacks the column's own.
const OTHER_HEADINGS: [(&str, Column); 8] = [
    ("description", Column::Claim(Attribute::Definition)),
    ("database_name", Column::Database),
    ("table_name", Column::Table),
    ("column_name", Column::Field),
    ("field", Column::Field),
    ("attribute", Column::Field),
    ("field_name", Column::Field),
    ("hive_type", Column::Shape),
];

impl Column {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Subject => "subject",
            Self::Database => "database",
            Self::Table => "table",
            Self::Field => "column",
            Self::Shape => "type",
            Self::Comment => "catalog_comment",
            Self::Queries => "queries",
            Self::Claim(attribute) => attribute.key(),
        }
    }

    pub fn is_headed(self, text: &str) -> bool {
        let others = OTHER_HEADINGS.into_iter().filter(|(_, column)| *column == self);
        others.map(|(heading, _)| heading).chain([self.heading()]).any(|heading| spells(text, heading))
    }

    fn all() -> impl Iterator<Item = Self> {
        TEMPLATE.into_iter().chain([Self::Subject])
    }
}

/// Whether `text` is `heading` but for case, spaces and punctuation.
fn spells(text: &str, heading: &str) -> bool {
    let letters = text.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
    letters.eq(heading.chars().filter(|c| *c != '_'))
}

pub struct Header {
    /// By position.
    pub columns: BTreeMap<usize, Column>,
    /// The other headings, by position.
    pub unknown: BTreeMap<usize, String>,
}

impl Header {
    /// Returns `None` unless `row` has the headings that name a table, and at least one more.
    pub fn of(row: &Row) -> Option<Self> {
        let mut header = Self { columns: BTreeMap::new(), unknown: BTreeMap::new() };
        for (position, Cell::Text(text) | Cell::Unreadable(text)) in &row.cells {
            match Column::all().find(|column| spells(text, column.heading())) {
                Some(column) => drop(header.columns.insert(*position, column)),
                None => drop(header.unknown.insert(*position, text.clone())),
            }
        }
        for (heading, column) in OTHER_HEADINGS {
            let found = header.unknown.iter().find(|(_, text)| spells(text, heading)).map(|(at, _)| *at);
            if let Some(position) = found.filter(|_| !header.has(column)) {
                header.unknown.remove(&position);
                header.columns.insert(position, column);
            }
        }
        let has_names =
            header.has(Column::Subject) || (header.has(Column::Database) && header.has(Column::Table));
        (has_names && row.cells.len() > 1).then_some(header)
    }

    pub fn has(&self, column: Column) -> bool {
        self.columns.values().any(|own| *own == column)
    }

    pub fn has_claims(&self) -> bool {
        self.columns.values().any(|column| matches!(column, Column::Claim(_)))
    }

    /// Fails if two columns mean the same, or if the claims of fields could land on their tables.
    pub fn require_clear(&self) -> Result<()> {
        let near = self.unknown.values().find(|text| closest(text, [Column::Field.heading()]).is_some());
        if let Some(text) = near.filter(|_| !self.has(Column::Field) && !self.has(Column::Subject)) {
            return Err(Error::new(format!("the heading `{text}` is unknown, and none is `column`"))
                .next("correct it, or delete that column if each row is about a table"));
        }
        for column in Column::all()
            .filter(|column| !matches!(column, Column::Shape | Column::Comment | Column::Queries))
        {
            let mut positions =
                self.columns.iter().filter(|(_, own)| **own == column).map(|(at, _)| column_letters(*at));
            if let Some((first, second)) = positions.next().zip(positions.next()) {
                let cause =
                    format!("the columns {first} and {second} are both headed `{}`", column.heading());
                return Err(Error::new(cause).next("delete or rename one of them"));
            }
        }
        Ok(())
    }

    /// Each unknown heading in backticks, with the one that it may be a misspelling of.
    pub fn unknown_headings(&self) -> Vec<String> {
        let missing = || Column::all().filter(|column| !self.has(*column)).map(Column::heading);
        let named = |text: &String| match closest(text, missing()) {
            Some(near) => format!("`{}` (did you mean `{near}`?)", shortened(text, 40)),
            None => format!("`{}`", shortened(text, 40)),
        };
        self.unknown.values().map(named).collect()
    }
}

/// The position of the header among `rows`. A title above it may read like a header, and has no claims.
pub fn find_header(rows: &[Row]) -> Option<(usize, Header)> {
    let headers = || rows.iter().enumerate().filter_map(|(index, row)| Some((index, Header::of(row)?)));
    headers().find(|(_, header)| header.has_claims()).or_else(|| headers().next())
}

pub fn no_header(file: &str) -> Error {
    Error::new("no row has the headings `database`, `table` and `column`, or the heading `subject`")
        .at(file)
        .next("add them above the claims; `purport annotate --template FILE` writes such a sheet")
}

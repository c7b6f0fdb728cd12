//! What each heading of a sheet means.

use std::collections::BTreeMap;

use super::grid::{Row, column_letters};
use crate::core::base::error::{Error, Result};
use crate::core::base::words::{closest, shortened, words_of};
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
    /// The opposite of `required`.
    Nullable,
    /// Yes stands for the lowest sensitivity that counts as personal.
    Personal,
    /// The definition of the table, on the row of any of its fields.
    TableDefinition,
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

/// Headings that count only where the sheet lacks the column's own, and any of an earlier line. Two of one line are
/// ambiguous.
const OTHER_HEADINGS: [(&str, Column); 22] = [
    ("description", Column::Claim(Attribute::Definition)),
    (
        "business_definition business_description column_description column_definition field_description field_definition meaning desc",
        Column::Claim(Attribute::Definition),
    ),
    ("comment comments column_comment field_comment remarks", Column::Claim(Attribute::Definition)),
    ("database_name", Column::Database),
    ("db db_name schema schema_name table_schema", Column::Database),
    ("table_name", Column::Table),
    ("dataset dataset_name entity entity_name file file_name view view_name", Column::Table),
    ("column_name", Column::Field),
    ("field", Column::Field),
    ("attribute", Column::Field),
    ("field_name", Column::Field),
    ("attribute_name col col_name variable variable_name data_element", Column::Field),
    ("hive_type", Column::Shape),
    ("data_type column_type field_type", Column::Shape),
    ("data_owner", Column::Claim(Attribute::Owner)),
    ("is_required not_null mandatory", Column::Claim(Attribute::Required)),
    ("is_primary_key pk", Column::Claim(Attribute::PrimaryKey)),
    ("valid_values accepted_values", Column::Claim(Attribute::AllowedValues)),
    ("is_nullable null allow_null allow_nulls nulls_allowed", Column::Nullable),
    ("is_pii contains_pii pii_flag personal_data", Column::Personal),
    ("table_definition", Column::TableDefinition),
    ("table_comment", Column::TableDefinition),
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
            Self::Nullable => "nullable",
            Self::Personal => "pii",
            Self::TableDefinition => "table_description",
        }
    }

    /// What it is taken for, in a sentence.
    fn reading(self) -> &'static str {
        match self {
            Self::Nullable => "required where it says no",
            Self::Personal => "sensitivity where it says yes",
            Self::TableDefinition => "the table's definition",
            _ => self.heading(),
        }
    }

    pub fn is_claim(self) -> bool {
        matches!(self, Self::Claim(_) | Self::Nullable | Self::Personal | Self::TableDefinition)
    }

    fn all() -> impl Iterator<Item = Self> {
        TEMPLATE.into_iter().chain([Self::Subject, Self::Nullable, Self::Personal, Self::TableDefinition])
    }
}

/// A heading without its case, spaces and punctuation.
pub fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}

fn spells(letters: &str, heading: &str) -> bool {
    letters.bytes().eq(heading.bytes().filter(|byte| *byte != b'_'))
}

/// Whether a heading may name what its row is about, and not the other end of a foreign key.
fn is_own(letters: &str) -> bool {
    !["fk", "foreign", "ref", "parent", "related", "lookup"].iter().any(|it| letters.starts_with(it))
}

pub struct Header {
    /// By position.
    pub columns: BTreeMap<usize, Column>,
    /// Every heading as it is written, by position.
    pub texts: BTreeMap<usize, String>,
}

impl Header {
    /// Returns `None` unless `row` has headings that say what a row is about, and at least one more.
    pub fn of(row: &Row) -> Option<Self> {
        const LONGEST_HEADING: usize = 60;
        let (mut columns, mut others) = (BTreeMap::new(), BTreeMap::new());
        for (position, cell) in row.cells.iter().filter(|(_, cell)| cell.as_str().len() <= LONGEST_HEADING) {
            let letters = letters(cell.as_str());
            match Column::all().find(|column| spells(&letters, column.heading())) {
                Some(column) => drop(columns.insert(*position, column)),
                None => drop(others.insert(*position, letters)),
            }
        }
        let mut take = |column: Column, is_it: &dyn Fn(&str) -> bool| {
            if !columns.values().any(|own| *own == column) {
                columns.extend(
                    others
                        .extract_if(.., |_, letters| is_it(letters))
                        .map(|(position, _)| (position, column)),
                );
            }
        };
        for (headings, column) in OTHER_HEADINGS {
            take(column, &|letters| headings.split(' ').any(|heading| spells(letters, heading)));
        }
        // Such as `cdmTableName`.
        take(Column::Table, &|it| is_own(it) && it.ends_with("tablename"));
        take(Column::Field, &|it| is_own(it) && (it.ends_with("columnname") || it.ends_with("fieldname")));
        let mut header = Self { columns, texts: BTreeMap::new() };
        if let Some((position, _)) = others.iter().find(|(_, letters)| *letters == "name")
            && header.has(Column::Table)
            && !header.has(Column::Field)
        {
            header.columns.insert(*position, Column::Field);
        }
        let is_header = header.has(Column::Subject)
            || (header.has(Column::Table)
                && (header.has(Column::Database) || header.has(Column::Field) || header.has_claims()))
            || (header.has(Column::Field) && header.has_claims());
        (is_header && row.cells.len() > 1).then(|| Self {
            texts: row.cells.iter().map(|(at, cell)| (*at, cell.as_str().to_owned())).collect(),
            ..header
        })
    }

    fn unknown(&self) -> impl Iterator<Item = &String> {
        self.texts.iter().filter(|(position, _)| !self.columns.contains_key(position)).map(|(_, text)| text)
    }

    /// How each heading was read that is not the template's own.
    pub fn readings(&self) -> Vec<String> {
        let is_plain = |position: &usize, column: Column| {
            column == Column::Shape || spells(&letters(&self.texts[position]), column.reading())
        };
        let others = self.columns.iter().filter(|(position, column)| !is_plain(position, **column));
        others
            .map(|(position, column)| format!("`{}` as {}", self.texts[position], column.reading()))
            .collect()
    }

    pub fn has(&self, column: Column) -> bool {
        self.columns.values().any(|own| *own == column)
    }

    pub fn has_claims(&self) -> bool {
        self.columns.values().any(|column| column.is_claim())
    }

    /// Fails if two columns mean the same, or if claims could land on another table or field than was meant.
    pub fn require_clear(&self) -> Result<()> {
        let subjects = [(Column::Field, &["column", "col", "field"][..]), (Column::Table, &["table"])];
        for (column, words) in
            subjects.into_iter().filter(|(it, _)| !self.has(*it) && !self.has(Column::Subject))
        {
            let is_near = |text: &&String| {
                let last = words_of(text).last().map(letters).unwrap_or_default();
                (column == Column::Field && closest(text, [column.heading()]).is_some())
                    || (words.contains(&last.as_str()) && is_own(&letters(text)))
            };
            if let Some(text) = self.unknown().find(is_near) {
                return Err(Error::new(format!(
                    "the heading `{text}` is unknown, and none is `{}`",
                    column.heading()
                ))
                .next("correct it, or delete that column if it does not say what each row is about"));
            }
        }
        for column in Column::all()
            .filter(|column| !matches!(column, Column::Shape | Column::Comment | Column::Queries))
        {
            let mut positions = self.columns.iter().filter(|(_, own)| **own == column).map(|(at, _)| *at);
            if let Some((first, second)) = positions.next().zip(positions.next()) {
                let ([one, other], [first, second]) =
                    ([first, second].map(|at| &self.texts[&at]), [first, second].map(column_letters));
                let cause = match letters(one) == letters(other) {
                    true => {
                        format!("the columns {first} and {second} are both headed `{}`", column.heading())
                    }
                    false => format!(
                        "either of the columns {first} (`{one}`) and {second} (`{other}`) may be `{}`",
                        column.heading()
                    ),
                };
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
        self.unknown().map(named).collect()
    }
}

/// The position of the header among `rows`. A title above it may read like a header, and has no claims.
pub fn find_header(rows: &[Row]) -> Option<(usize, Header)> {
    let headers = || rows.iter().enumerate().filter_map(|(index, row)| Some((index, Header::of(row)?)));
    headers().find(|(_, header)| header.has_claims()).or_else(|| headers().next())
}

pub fn no_header(file: &str) -> Error {
    Error::new("no row has the headings `table` or `column` beside a claim such as `definition`, or the heading `subject`")
        .at(file)
        .next("add them above the claims; `purport annotate --template FILE` writes such a sheet")
}

//! Writes the sheet that is handed out.

use std::path::Path;

use rust_xlsxwriter::{
    DataValidation, DocProperties, ExcelDateTime, Format, FormatAlign, Workbook, XlsxError,
};

use super::columns::{Column, TEMPLATE};
use super::delimited::guarded;
use crate::core::annotate::template::TemplateRow;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::Text;
use crate::core::base::words::{grouped, shortened, some_of};
use crate::core::schema::attribute::Attribute;
use crate::yaml;

/// Excel's limits. The header takes one more row.
const MOST_ROWS: usize = 1_048_575;
const LONGEST_CELL: usize = 32_767;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TemplateFormat {
    Xlsx,
    Csv,
}

impl TemplateFormat {
    pub fn of(file: &Path) -> Result<Self> {
        match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("xlsx") => Ok(Self::Xlsx),
            Some("csv") => Ok(Self::Csv),
            _ => Err(Error::new("a template is an .xlsx or a .csv file")
                .at(file.display())
                .next("end its name in one of those")),
        }
    }
}

pub struct Template {
    pub bytes: Vec<u8>,
    pub warnings: Vec<String>,
}

pub fn write_template(
    rows: &[TemplateRow],
    format: TemplateFormat,
    sensitivities: &[Text],
) -> Result<Template> {
    let (mut warnings, mut left_blank) = (Vec::new(), Vec::new());
    if rows.len() > MOST_ROWS {
        let cause =
            format!("the sheet has {} rows, and Excel holds {}", grouped(rows.len()), grouped(MOST_ROWS));
        if format == TemplateFormat::Xlsx {
            return Err(Error::new(cause).next("write one sheet for each team or database, with a selector"));
        }
        warnings.push(cause);
    }
    let has_queries = rows.iter().any(|row| row.queries.is_some());
    let columns = &TEMPLATE[..TEMPLATE.len() - usize::from(!has_queries)];
    let texts = rows.iter().map(|row| texts_of(row, &mut left_blank));
    let bytes = match format {
        TemplateFormat::Csv => as_csv(columns, texts).map_err(|error| error.to_string()),
        TemplateFormat::Xlsx => {
            as_xlsx(columns, texts, sensitivities, &mut warnings).map_err(|error| error.to_string())
        }
    };
    if !left_blank.is_empty() {
        warnings.push(format!(
            "left blank, since a cell holds at most {} characters and no zero byte: {}",
            grouped(LONGEST_CELL),
            some_of(&left_blank, 5)
        ));
    }
    Ok(Template {
        bytes: bytes.map_err(|why| Error::new(format!("the sheet could not be made: {why}")))?,
        warnings,
    })
}

/// A claim that no cell can hold is left blank, since a part of it would come back as another claim.
fn texts_of(row: &TemplateRow, left_blank: &mut Vec<String>) -> [String; TEMPLATE.len()] {
    let id = row.subject.table().unwrap_or_default();
    let claims = if row.meaning.is_empty() { Vec::new() } else { row.meaning.values() };
    let for_reading = |text: &str| shortened(&text.trim().replace('\0', " "), LONGEST_CELL / 2 - 1);
    TEMPLATE.map(|column| match column {
        Column::Subject | Column::Nullable | Column::Personal | Column::TableDefinition => {
            row.subject.to_string()
        }
        Column::Database => id.database.to_string(),
        Column::Table => id.table.to_string(),
        Column::Field => row.subject.field().to_string(),
        Column::Shape => for_reading(&row.shape),
        Column::Comment => for_reading(&row.comment),
        Column::Queries => row.queries.map(|number| number.to_string()).unwrap_or_default(),
        Column::Claim(attribute) => {
            let value = claims.iter().find(|(own, _)| *own == attribute);
            let text = value.map(|(_, value)| yaml::claim_text(&value.to_json())).unwrap_or_default();
            if text.encode_utf16().count() <= LONGEST_CELL && !text.contains('\0') {
                return text;
            }
            left_blank.push(format!("the {attribute} of {}", row.subject));
            String::new()
        }
    })
}

fn as_csv(columns: &[Column], rows: impl Iterator<Item = [String; TEMPLATE.len()]>) -> csv::Result<Vec<u8>> {
    // Without the byte order mark, Excel reads the file in a legacy code page.
    let mut writer = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    writer.write_record(columns.iter().map(|column| column.heading()))?;
    for row in rows {
        writer.write_record(row[..columns.len()].iter().map(|cell| guarded(cell)))?;
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}

fn as_xlsx(
    columns: &[Column],
    rows: impl Iterator<Item = [String; TEMPLATE.len()]>,
    sensitivities: &[Text],
    warnings: &mut Vec<String>,
) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // The date is fixed so that the same model gives the same bytes.
    workbook
        .set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let sheet = workbook.add_worksheet().set_name("meaning")?;
    // In the format `@`, Excel keeps what is typed as it is: `007` stays text, and `1-2` is no date.
    let text = Format::new().set_num_format("@").set_align(FormatAlign::Top);
    let heading = text.clone().set_bold().set_background_color("#DDE3EA");
    for (position, column) in (0..).zip(columns) {
        let (width, format) = match column {
            Column::Queries => (10, Format::new().set_align(FormatAlign::Top).set_font_color("#666666")),
            Column::Shape => (16, text.clone().set_font_color("#666666")),
            Column::Comment => (30, text.clone().set_font_color("#666666")),
            Column::Claim(Attribute::Definition) => (60, text.clone().set_text_wrap()),
            Column::Claim(_) => (16, text.clone()),
            _ => (22, text.clone()),
        };
        sheet.set_column_width(position, width)?.set_column_format(position, &format)?;
        sheet.write_string_with_format(0, position, column.heading(), &heading)?;
    }
    let mut last_row = 0;
    for row in rows {
        last_row += 1;
        for (position, cell) in (0..).zip(row).filter(|(_, cell)| !cell.is_empty()) {
            // As numbers, so that the sheet can be sorted by them.
            match cell.parse::<u32>() {
                Ok(number) if TEMPLATE[usize::from(position)] == Column::Queries => {
                    sheet.write_number(last_row, position, number)?
                }
                _ => sheet.write_string(last_row, position, cell)?,
            };
        }
    }
    sheet.set_freeze_panes(1, 0)?.autofilter(0, 0, last_row, columns.len() as u16 - 1)?;
    let levels = DataValidation::new().allow_list_strings(sensitivities).ok();
    match levels.filter(|_| !sensitivities.iter().any(|level| level.contains(','))) {
        Some(levels) => {
            for (position, _) in
                (0..).zip(TEMPLATE).filter(|(_, it)| *it == Column::Claim(Attribute::Sensitivity))
            {
                sheet.add_data_validation(1, position, last_row.max(1), position, &levels)?;
            }
        }
        None => warnings
            .push("the sheet has no drop-down: Excel's lists hold 255 characters, and no commas".to_owned()),
    }
    workbook.save_to_buffer()
}

//! The rows that the exported checks return, as Athena's JSON or as CSV.

use serde_json::Value;

use crate::core::base::error::{Error, Result};
use crate::core::base::subject::Subject;
use crate::core::base::time::parse_start;
use crate::core::base::words::{grouped, joined, shortened};
use crate::core::proof::claim::{CLAIM_ID_DIGITS, RESULT_COLUMNS, Test};
use crate::core::proof::condition::stored_condition;
use crate::core::proof::record::{Extent, Run, Source};

const RUN_AGAIN: &str = "run the query again, and save its whole result";

pub struct CheckResult {
    /// The file and the row.
    pub place: String,
    pub subject: Subject,
    pub environment: String,
    /// The table that was queried.
    pub table: String,
    pub run: Run,
}

type Row = Vec<String>;

/// A value costs far more memory than the one separator that it may take in a file.
pub(super) fn too_many_values(text: &str) -> Option<String> {
    const MOST_VALUES: usize = 5_000_000;
    let values = text.bytes().filter(|byte| b",;\t\n".contains(byte)).count();
    (values > MOST_VALUES).then(|| format!("it holds more than the limit of {} values", grouped(MOST_VALUES)))
}

fn is_claim_id(text: &str) -> bool {
    text.len() == CLAIM_ID_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn position_of(heading: &str, row: &[String]) -> Option<usize> {
    row.iter().position(|cell| cell.trim().eq_ignore_ascii_case(heading))
}

fn is_header(row: &[String]) -> bool {
    position_of("subject", row).is_some() && position_of("violations", row).is_some()
}

/// Trino's `CSV` output has no header, and files that were joined have several.
pub fn read_csv(file: &str, text: &str) -> Result<Vec<CheckResult>> {
    if let Some(why) = too_many_values(text) {
        return Err(Error::new(why).at(file).next(WHAT_PROVE_READS));
    }
    for delimiter in *b",\t;" {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let rows = reader.records().map(|record| Ok(record?.iter().map(str::to_owned).collect()));
        let rows: Vec<Row> =
            rows.collect::<csv::Result<_>>().map_err(|error| Error::new(error.to_string()).at(file))?;
        if rows.first().is_some_and(|first| is_header(first) || first.iter().any(|cell| is_claim_id(cell))) {
            return read_rows(file, &rows);
        }
    }
    Err(Error::new("it is neither JSON nor a CSV result of a check").at(file).next(WHAT_PROVE_READS))
}

/// `result` is the `ResultSet` of `aws athena get-query-results`.
pub fn read_result_set(file: &str, result: &Value) -> Result<Vec<CheckResult>> {
    let texts = |list: &Value, key: &str| -> Row {
        list.as_array()
            .into_iter()
            .flatten()
            .map(|cell| cell[key].as_str().unwrap_or_default().to_owned())
            .collect()
    };
    let mut rows = Vec::from_iter(
        result["Rows"].as_array().into_iter().flatten().map(|row| texts(&row["Data"], "VarCharValue")),
    );
    // Only the first page repeats the header.
    if !rows.first().is_some_and(|first| is_header(first)) {
        rows.insert(0, texts(&result["ResultSetMetadata"]["ColumnInfo"], "Name"));
    }
    if !is_header(&rows[0]) {
        return Err(Error::new("it is the result of another query than a check")
            .at(file)
            .next(WHAT_PROVE_READS));
    }
    read_rows(file, &rows)
}

fn read_rows(file: &str, rows: &[Row]) -> Result<Vec<CheckResult>> {
    let (mut positions, mut results) = (Vec::from_iter(0..RESULT_COLUMNS.len()), Vec::new());
    for (row, number) in
        rows.iter().zip(1..).filter(|(row, _)| row.iter().any(|cell| !cell.trim().is_empty()))
    {
        let place = format!("{file}:{number}");
        if is_header(row) {
            positions = RESULT_COLUMNS.iter().filter_map(|heading| position_of(heading, row)).collect();
            let missing = joined(RESULT_COLUMNS.iter().filter(|heading| position_of(heading, row).is_none()));
            if !missing.is_empty() {
                return Err(Error::new(format!("the result lacks the columns {missing}")).at(place)
                    .next("run the queries of `purport export --format checks`; those of `--format sql` do not say what they checked"));
            }
            continue;
        }
        let cells = Vec::from_iter(positions.iter().filter_map(|at| Some(row.get(*at)?.trim())));
        let cells = cells.try_into().map_err(|_| "the row is cut off".to_owned());
        results.push(
            cells
                .and_then(|cells| read_row(&place, cells))
                .map_err(|why| Error::new(why).at(&place).next(RUN_AGAIN))?,
        );
    }
    if results.is_empty() {
        return Err(Error::new("the result has no row, so it seems cut off").at(file).next(RUN_AGAIN));
    }
    Ok(results)
}

fn read_row(place: &str, cells: [&str; RESULT_COLUMNS.len()]) -> Result<CheckResult, String> {
    let [subject, test, violations, rows, claim_id, checked_at, condition, environment, table] = cells;
    let invalid = |heading: &str, text: &str, wanted: &str| {
        format!("`{heading}` is `{}`, which is not {wanted}", shortened(text, 60))
    };
    // pandas writes a sum as `0.0`.
    let number = |heading, text: &str| {
        text.strip_suffix(".0").unwrap_or(text).parse::<u64>().map_err(|_| invalid(heading, text, "a count"))
    };
    let (violations, rows) = (number("violations", violations)?, number("rows", rows)?);
    if violations > rows {
        return Err(format!("it counts {violations} violations in {rows} rows"));
    }
    if !is_claim_id(claim_id) {
        return Err(invalid("claim_id", claim_id, "the id of a claim"));
    }
    let subject: Subject = subject.parse()?;
    let claim_id = claim_id.to_ascii_lowercase();
    let run = Run {
        at: parse_start(checked_at.strip_suffix(" UTC").unwrap_or(checked_at))
            .map_err(|_| invalid("checked_at", checked_at, "a time in UTC"))?,
        violations,
        source: Source::Query,
        extent: if condition.is_empty() {
            Extent::Whole
        } else {
            Extent::Where(stored_condition(condition, &claim_id, true))
        },
        subject: subject.to_string().into(),
        test: Test::ALL
            .into_iter()
            .find(|it| it.word() == test)
            .ok_or_else(|| invalid("claim", test, "a kind of check"))?,
        claim_id: claim_id.into(),
        rows: Some(rows),
        terms: None,
        stated_at: None,
        commit: None,
    };
    Ok(CheckResult {
        place: place.to_owned(),
        subject,
        environment: environment.to_owned(),
        table: table.to_owned(),
        run,
    })
}

pub const WHAT_PROVE_READS: &str = "`prove` reads results of `purport export --format checks`, dbt's run_results.json, and the JSON of `aws glue get-partitions`";

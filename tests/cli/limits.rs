//! Input that would take too much memory is refused, and output stays within what its reader takes.

use rust_xlsxwriter::{Format, Workbook, Worksheet};
use serde_json::json;

use crate::common::{Lake, table};

fn workbook(lake: &Lake, heading: &str, fill: impl FnOnce(&mut Worksheet)) -> String {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["subject", heading]).unwrap().write(1, 0, "shop.t.a").unwrap();
    fill(sheet);
    lake.input("sheet.xlsx", workbook.save_to_buffer().unwrap())
}

#[test]
fn a_long_text_that_is_merged_over_many_rows_is_refused() {
    let lake = Lake::governing(&[table("shop.t", "a string")]);
    let file = workbook(&lake, "definition", |sheet| {
        sheet.merge_range(1, 1, 10_000, 1, &"x".repeat(30_000), &Format::new()).unwrap();
        sheet.write_column(1, 0, vec!["shop.t.a"; 10_000]).unwrap();
    });
    lake.refuses(&format!("annotate {file}"), &["sheet.xlsx", "limit of 256 MiB", "split it"]);
}

#[test]
fn too_many_cells_or_values_are_refused() {
    let lake = Lake::governing(&[table("shop.t", "a string")]);
    let commas = lake.input("commas.csv", ",".repeat(10_000_001));
    lake.refuses(&format!("annotate {commas}"), &["10,000,000 cells"]);
    lake.refuses(&format!("prove {commas}"), &["5,000,000 values"]);
    let results = lake.input("results.json", format!("{{\"results\": [{}0]}}", "0,".repeat(5_000_001)));
    lake.refuses(&format!("prove {results}"), &["5,000,000 values"]);
}

#[test]
fn a_number_means_what_its_cell_shows_or_is_refused() {
    let lake = Lake::governing(&[table("shop.t", "a string")]);
    let shown_as = |code: &str| {
        let write = |sheet: &mut Worksheet| {
            sheet.write_with_format(1, 1, 7, &Format::new().set_num_format(code)).unwrap();
        };
        format!("annotate {}", workbook(&lake, "allowed_values", write))
    };
    lake.refuses(&shown_as("0%"), &["sheet.xlsx:2", "the number 7 in the format `0%`"]);
    lake.refuses(&shown_as("d-mmm"), &["a date in the format"]);
    lake.ok(&shown_as("000"));
    assert!(lake.read("model/shop/t.yaml").contains("allowed_values: [\"007\"]"));
}

#[test]
fn a_query_past_the_limit_is_compared_as_text() {
    let view = |first: &str| {
        let sql = format!("SELECT 1 AS a WHERE {first} IN ({}1)", "1,".repeat(600_000));
        [json!({"Name": "v", "DatabaseName": "shop", "TableType": "VIRTUAL_VIEW", "ViewOriginalText": sql})]
    };
    let lake = Lake::governing(&view("x"));
    lake.import(&view("  x"), "");
    assert_eq!(lake.drift(), [""; 0]);
    assert!(lake.import(&view("X"), "").prints("the query changed").stdout.len() < 2_000);
    assert_eq!(lake.drift(), ["view-sql-drift shop.v warning"]);
    assert!(lake.run("audit").stdout.len() < 5_000);
}

#[test]
fn codeowners_stays_under_githubs_limit() {
    let tables = Vec::from_iter((0..40).map(|number| table(&format!("shop.t{number}"), "a int")));
    let lake = Lake::governing(&tables);
    lake.append("purport.yaml", &format!("contacts: {{most: '@{}', few: '@few'}}\n", "m".repeat(100_000)));
    lake.ok("set shop.* owner=most");
    lake.ok("set shop.t7 owner=few");
    lake.ok("export --format codeowners -o .github");
    let file = lake.read(".github/CODEOWNERS");
    let paths = Vec::from_iter(file.lines().skip(1).map(|line| line.split(' ').next().unwrap()));
    assert_eq!(paths, ["/model/shop/*", "/model/shop/t7.yaml"]);
    lake.ok("set shop.t7 --unset owner");
    lake.refuses("export --format codeowners -o .github", &["3 MB"]);
}

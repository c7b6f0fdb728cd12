//! `annotate` from spreadsheets, and its template.

use std::fs;

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::{Value, json};

use crate::common::{Lake, table};

const ORDERS: &str = "model/sales/orders.yaml";

fn lake() -> Lake {
    Lake::governing(&[
        table("sales.orders", "id bigint; code string; ship_to struct<postcode:string> | dt string"),
        table("sales.customers", "id bigint"),
    ])
}

fn annotate(lake: &Lake, sheet: impl AsRef<[u8]>) -> String {
    format!("annotate {}", lake.input("sheet.csv", sheet))
}

fn orders(lake: &Lake) -> Value {
    serde_yaml::from_str(&lake.read(ORDERS)).unwrap()
}

#[test]
fn a_sheet_as_people_save_it_reads_as_a_clean_one() {
    let lake = lake();
    let clean = "database,table,column,definition,required,primary_key\n\
                 sales,orders,,\"Paid, or\nrefunded.\",,id\nsales,orders,ship_to.postcode,Zürich too,yes,\n";
    lake.ok(&annotate(&lake, clean)).prints("Changed 4 claims");
    let wanted = lake.read(ORDERS);
    assert_eq!(orders(&lake)["definition"], "Paid, or\nrefunded.");
    lake.ok(&annotate(&lake, clean)).prints("Nothing to change");

    let saved = "\u{feff}Data dictionary;;\r\n\r\n Database ;TABLE;Column Name;Description;Required;Primary key;Steward\r\n\
                 Sales; Orders ;;\"Paid, or\r\nrefunded.\";;;A\r\n;;;;;;\r\nsales;orders;ID;;;x;\r\n\
                 sales;orders;Ship_To.postcode;Zürich too;TRUE;;\r\n";
    let utf16 = Vec::from_iter(saved.replace(';', "\t").encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [saved.as_bytes(), &utf16] {
        lake.git("checkout .");
        lake.ok(&annotate(&lake, bytes)).complains("passed over the column `Steward`");
        assert_eq!(lake.read(ORDERS), wanted);
    }
}

#[test]
fn the_model_wins_a_difference_unless_told_otherwise() {
    let lake = lake();
    lake.ok("set sales.orders owner=shop");
    let command = annotate(&lake, "subject,owner,definition\nsales.orders,finance,Orders\n");
    lake.ok(&command).prints("kept `shop`, not `finance`");
    assert_eq!([&orders(&lake)["owner"], &orders(&lake)["definition"]], ["shop", "Orders"]);
    lake.ok(&format!("{command} --overwrite")).prints("owner: shop → finance");
    assert_eq!(orders(&lake)["owner"], "finance");
}

#[test]
fn rows_that_match_nothing_are_listed_and_the_others_applied() {
    let lake = lake();
    lake.import(&[table("web.visits", "id bigint")], "");
    let sheet = "subject,owner\nsales.ordres,a\n\nsales.orders.cdoe,b\nweb.visits,c\n";
    let run = lake.run(&annotate(&lake, sheet)).exits(1).prints("Adopted 1 table");
    for (row, meant) in [("sheet.csv:2", "`sales.orders`"), ("sheet.csv:4", "`sales.orders.code`")] {
        assert!(run.stdout.lines().any(|line| line.contains(row) && line.contains(meant)), "{run}");
    }
    assert!(lake.read("model/web/visits.yaml").contains("owner: c"));
}

#[test]
fn a_sheet_with_a_mistake_changes_nothing() {
    let lake = lake();
    let faults: [(&[u8], &str); 10] = [
        (b"sales.orders.id,,secret,", "sensitivity-unknown"),
        (b"sales.orders.id,,,maybe", "neither yes nor no"),
        (b"Sales.Orders,finance,,", "sheet.csv:2"),
        (b"sales.orders.id,a,,,b", "more cells than the header"),
        (b"sales.orders.id,\"a,,", "never closed"),
        (b"sales.orders.id,\"a\" b,,", "text after its closing quote"),
        (b"sales.orders.id,\"a\nsales.orders.dt,the \"b\" team,,", "sheet.csv:3: a cell in this row"),
        (b"subject,owner,tags,required", "a second header"),
        (b",a,,", "no table"),
        (b"sales.orders.id,Z\xfcrich,,", "UTF-8"),
    ];
    for (row, cause) in faults {
        let sheet = [b"subject,owner,sensitivity,required\nsales.orders,shop,,\n", row, b"\n"].concat();
        lake.refuses(&annotate(&lake, sheet), &["sheet.csv", cause]);
    }
    lake.refuses(&annotate(&lake, "database,table,colum,owner\nsales,orders,id,a\n"), &["`colum`"]);
    lake.refuses(&annotate(&lake, "subject,tags\nsales.orders,a; b\n"), &["more than one way"]);
    lake.refuses(&annotate(&lake, "a,b\n1,2\n"), &["no row has the headings"]);
}

#[test]
fn the_template_gives_back_every_claim_as_it_went_out() {
    for file in ["meaning.xlsx", "meaning.csv"] {
        let lake = lake();
        lake.ok("set sales.orders 'definition==SUM(A1)' owner=007 primary_key=id,dt deprecated=2026-03-01");
        lake.ok(r#"set sales.orders.code 'allowed_values=["007", "1-2", "Smith, J", ""]' 'definition=a
b'"#);
        lake.ok("set sales.orders.id references=sales.customers.id required=no tags=-1");
        lake.ok("set sales.orders.ship_to.postcode sensitivity=personal");
        let (wanted, path) = (orders(&lake), lake.sibling("out").root.join(file).display().to_string());
        lake.ok(&format!("annotate --template {path}")).prints("2 tables, 6 fields");
        lake.ok(&format!("annotate {path} --overwrite")).prints("Nothing to change");
        lake.refuses(&format!("annotate --template {path}"), &["may have filled it in"]);

        lake.git("checkout .");
        lake.ok(&format!("annotate {path}"));
        assert_eq!(orders(&lake), wanted);
        assert!(!String::from_utf8_lossy(&fs::read(path).unwrap()).contains(",=SUM"));
    }
}

#[test]
fn a_workbooks_numbers_dates_flags_and_merged_cells_read_as_they_are_shown() {
    let (lake, mut workbook) = (lake(), Workbook::new());
    workbook.add_worksheet().write(0, 0, "Please fill in the next sheet").unwrap();
    let sheet = workbook.add_worksheet();
    sheet.write_row(2, 1, ["Subject", "Column", "Required", "Allowed values"]).unwrap();
    sheet.merge_range(3, 1, 4, 1, "sales.orders", &Format::new()).unwrap();
    sheet.write(3, 2, "id").unwrap().write(3, 3, true).unwrap().write(3, 4, 7).unwrap();
    let (day, as_date) =
        (ExcelDateTime::from_ymd(2026, 3, 1).unwrap(), Format::new().set_num_format("yyyy-mm-dd"));
    sheet.write(4, 2, "dt").unwrap().write_with_format(4, 4, &day, &as_date).unwrap();
    let path = lake.input("sheet.xlsx", workbook.save_to_buffer().unwrap());
    lake.ok(&format!("annotate {path}")).complains("[Sheet1]: passed over");
    let elements = &orders(&lake)["elements"];
    assert_eq!(elements["id"]["required"], true);
    assert_eq!(elements["dt"]["allowed_values"], json!(["2026-03-01"]));
    assert_eq!(elements["id"]["allowed_values"], json!(["7"]));
}

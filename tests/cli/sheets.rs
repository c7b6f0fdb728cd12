//! Sheets as stewards keep them.

use crate::common::{Lake, Run, table};

fn shop() -> Lake {
    Lake::governing(&[
        table("shop.orders", "id int; email string"),
        table("shop.lab", "na int; k int"),
        table("crm.orders", "id int"),
    ])
}

fn annotate(lake: &Lake, sheet: &str, flags: &str) -> Run {
    lake.run(&format!("annotate {} {flags}", lake.input("sheet.csv", sheet)))
}

fn claim(lake: &Lake, subject: &str, key: &str) -> serde_json::Value {
    lake.json(&format!("show {subject}"))["governed"][key].take()
}

#[test]
fn the_usual_headings_are_read_and_it_says_how() {
    let lake = shop();
    let sheet = "Schema,Table Name,Column Name,Data Type,Comment,Nullable,PII?,Table Description\n\
        shop,orders,id,int,The number,NO,N,All orders\nshop,orders,email,text,-,YES,Y,All orders\n";
    annotate(&lake, sheet, "")
        .exits(0)
        .complains("`Schema` as database")
        .complains("`Nullable` as required where it says no");
    assert_eq!(
        [claim(&lake, "shop.orders.id", "definition"), claim(&lake, "shop.orders", "definition")],
        ["The number", "All orders"]
    );
    assert_eq!(
        (claim(&lake, "shop.orders.id", "required"), claim(&lake, "shop.orders.email", "sensitivity")),
        (true.into(), "personal".into())
    );
    for (field, key) in [("email", "definition"), ("email", "required"), ("id", "sensitivity")] {
        assert!(claim(&lake, &format!("shop.orders.{field}"), key).is_null(), "{field} {key}");
    }
}

#[test]
fn what_is_ambiguous_stops_it_with_the_cause() {
    let lake = shop();
    for (sheet, cause) in [
        ("table,column,Comment,Remarks\nlab,k,a,b\n", "C (`Comment`) and D (`Remarks`)"),
        ("table,column,description\norders,id,a\n", "may be crm.orders, shop.orders"),
        ("table,column,required,nullable\nlab,k,yes,yes\n", "contradicts"),
        ("table,column,sensitivity,pii\nlab,k,public,yes\n", "sensitivity is `public`"),
        ("table,column,description\n,k,a\n", "nor has a row above"),
        ("Source Table,Column,Description\nlab,k,a\n", "`Source Table` is unknown"),
        ("Table,Source Field,PII\nlab,k,yes\n", "`Source Field` is unknown"),
        ("table,column,allowed values\nlab,k,\"1 = low, 2 = high\"\n", "more than one way"),
    ] {
        annotate(&lake, sheet, "").exits(2).complains(cause);
    }
    assert_eq!(lake.git("status --porcelain"), "");
}

#[test]
fn a_title_names_the_table_of_the_rows_under_it() {
    let lake = shop();
    let sheet = "Table,shop.orders\nOwner,shop-data\n\nColumn,Description\nid,Ours\n\n\
        Table: crm.orders,\nid,Theirs\n\nTable,shop.lab\nColumn,Description\nk,Potassium\n";
    annotate(&lake, sheet, "").exits(0).complains("sheet.csv:2: passed over");
    let definitions =
        ["shop.orders.id", "crm.orders.id", "shop.lab.k"].map(|it| claim(&lake, it, "definition"));
    assert_eq!(definitions, ["Ours", "Theirs", "Potassium"]);
}

#[test]
fn the_database_comes_from_the_flag_the_table_cell_or_the_other_tables() {
    let lake = shop();
    annotate(&lake, "table,column,description\norders,id,By flag\n", "--database crm").exits(0);
    annotate(&lake, "file,field,meaning\norders.csv,id,By others\nlab.csv,k,Potassium\n", "")
        .exits(0)
        .complains("those of shop");
    annotate(&lake, "table,column,owner\ncrm.orders,id,them\nlabs,k,us\n", "")
        .exits(1)
        .prints("no such table");
    assert_eq!(
        [claim(&lake, "crm.orders.id", "definition"), claim(&lake, "shop.orders.id", "definition")],
        ["By flag", "By others"]
    );
    assert_eq!(claim(&lake, "crm.orders.id", "owner"), "them");
}

#[test]
fn a_table_is_named_once_or_by_its_worksheet_and_na_is_a_column_only_where_there_is_one() {
    let lake = shop();
    let sheet = "database,table,column,description\nshop,orders,,\n,,id,Number\nNA,NA,NA,Orders\n,lab,NA,Sodium\n,,k,NA\n";
    annotate(&lake, sheet, "").exits(0).complains("2 rows with no table");
    let definitions =
        ["orders.id", "orders", "lab.na"].map(|name| claim(&lake, &format!("shop.{name}"), "definition"));
    assert_eq!(definitions, ["Number", "Orders", "Sodium"]);
    assert!(claim(&lake, "shop.lab.k", "definition").is_null());
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().set_name("About").unwrap().write_row(0, 0, ["Name", "Description"]).unwrap();
    workbook
        .add_worksheet()
        .set_name("Lab")
        .unwrap()
        .write_row_matrix(0, 0, [["Field", "Description"], ["k", "Potassium"]])
        .unwrap();
    lake.ok(&format!("annotate {}", lake.input("book.xlsx", workbook.save_to_buffer().unwrap())));
    assert_eq!(claim(&lake, "shop.lab.k", "definition"), "Potassium");
}

#[test]
fn dbts_first_owner_is_taken_and_a_manifest_before_version_4_is_refused() {
    let lake = shop();
    let manifest = |version: u32| {
        let disabled = if version < 4 { serde_json::json!([]) } else { serde_json::json!({}) };
        let node = serde_json::json!({"resource_type": "model", "name": "lab", "schema": "shop", "meta": {"owner": ["north", "south"]}});
        let metadata = serde_json::json!({"dbt_schema_version": format!("https://schemas.getdbt.com/dbt/manifest/v{version}.json")});
        lake.input(
            "manifest.json",
            serde_json::json!({"metadata": metadata, "nodes": {"model.p.lab": node}, "sources": {}, "disabled": disabled})
                .to_string(),
        )
    };
    lake.refuses(&format!("annotate {}", manifest(3)), &["too old", "version 3"]);
    lake.ok(&format!("annotate {}", manifest(12))).complains("model.p.lab").complains("passed over south");
    assert_eq!(claim(&lake, "shop.lab", "owner"), "north");
}

//! `report`: what the page holds. `.ci/checks/report.sh` uses it in a browser.

use serde_json::{Value, json};

use crate::common::{Lake, rows, table, with};

const ORDERS: &str = "model/sales/orders.yaml";

fn page(lake: &Lake, arguments: &str) -> String {
    lake.ok(&format!("report --output - {arguments}")).stdout
}

fn blocks(page: &str, kind: &str) -> Vec<Value> {
    let opening = format!(r#"<script type="application/json" data-block="{kind}">"#);
    let bodies = page.lines().filter_map(|line| line.strip_prefix(&opening)?.strip_suffix("</script>"));
    bodies.map(|text| serde_json::from_str(text).unwrap()).collect()
}

fn summary(page: &str) -> Value {
    blocks(page, "summary").remove(0)
}

/// Whether the blocks of one kind spell `text` anywhere.
fn mentions(page: &str, kind: &str, text: &str) -> bool {
    blocks(page, kind).iter().any(|block| texts(&block[0]).any(|own| own.contains(text)))
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().unwrap().iter().map(|text| text.as_str().unwrap())
}

/// The errors at each point of the chart, with nothing for a gap.
fn errors_over_time(page: &str) -> Vec<Option<u64>> {
    let summary = summary(page);
    let points = summary["trend"]["points"].as_array().unwrap().iter().chain([&summary["present"]]);
    points.map(|point| point["counts"]["error"].as_u64()).collect()
}

/// A column drifts on 10 March, the model accepts that on 20 March, and a column is added on 1 April.
fn drifting() -> Lake {
    let lake = Lake::governing(&[table("sales.orders", "id bigint")]);
    lake.import(&[table("sales.orders", "id string")], "--at 2026-03-10T06:00:00Z");
    lake.edit(ORDERS, "bigint", "string\n    definition: Written later");
    lake.commit_at("Accept", "2026-03-20T06:00:00Z");
    lake.import(&[table("sales.orders", "id string; added_later int")], "--at 2026-04-01T06:00:00Z");
    lake
}

#[test]
fn the_page_names_its_commits_and_agrees_with_the_audit() {
    let lake = drifting();
    lake.ok("report").prints("wrote report.html");
    let (page, audit) = (lake.read("report.html"), lake.json("audit"));
    for branch in ["main", "catalog"] {
        assert!(page.contains(&lake.git(&format!("rev-parse {branch}"))), "{branch}");
    }
    assert_eq!(summary(&page)["present"]["counts"], audit["summary"]);
    assert_eq!(summary(&page)["present"]["shares"]["fields.governed"], json!([1, 2, 50]));
    assert_eq!(errors_over_time(&page), [0, 0, 1, 0, 0, 0].map(Some));
    assert!(mentions(&page, "findings", "2026-04-01 06:00 (clean on 2026-03-10 06:00)"));
    assert!(mentions(&page, "tables", "added_later") && mentions(&page, "tables", "Written later"));
    assert_eq!(lake.git("status --porcelain"), "");
}

#[test]
fn a_report_of_the_past_is_the_one_that_was_made_then() {
    let lake = Lake::governing(&[table("sales.orders", "id bigint")]);
    lake.import(&[table("sales.orders", "id string")], "--at 2026-03-10T06:00:00Z");
    let then = page(&lake, "--as-of 2026-03-15");
    assert_eq!(errors_over_time(&then), [0, 0, 1, 1].map(Some));
    lake.edit(ORDERS, "bigint", "string");
    lake.commit_at("Accept", "2026-03-20T06:00:00Z");
    lake.import(&[table("sales.orders", "id int"), table("web.later", "id int")], "--at 2026-04-01");
    assert!(then == page(&lake, "--as-of 2026-03-15"), "what came later shows");
}

#[test]
fn each_point_stops_its_own_side() {
    let lake = drifting();
    let old_model = page(&lake, "--model main~1");
    assert_eq!(errors_over_time(&old_model), [0, 0, 1, 1, 1].map(Some));
    assert!(
        mentions(&old_model, "tables", "added_later") && !mentions(&old_model, "tables", "Written later")
    );
    let old_catalog = page(&lake, "--catalog catalog~1");
    assert_eq!(errors_over_time(&old_catalog), [0, 0, 1, 0].map(Some));
    assert_eq!(
        rows(&summary(&old_catalog)["timelines"]["events"], &["source"]),
        ["model", "catalog", "model", "catalog"]
    );
}

#[test]
fn the_same_inputs_give_the_same_bytes() {
    let tables: Vec<_> =
        (0..520).map(|n| table(&format!("db{}.t{n}", n % 3), "id int; s struct<a:int>")).collect();
    let lake = Lake::governing(&tables);
    let first = page(&lake, "");
    let listed: usize = blocks(&first, "tables").iter().map(|block| block[1].as_array().unwrap().len()).sum();
    assert_eq!(listed, tables.len());
    assert!(first == page(&lake, "--color always"));
}

#[test]
fn text_cannot_leave_its_block() {
    let text = "</script><!--<SCRIPT>{{ 1 + 1 }}\u{1b}[31m\u{7f}\u{2028}é";
    let page = page(&Lake::governing(&[with(table("sales.orders", "id int"), "/Description", text)]), "");
    assert!(mentions(&page, "tables", text));
    assert!(!page.contains("<!--") && !page.contains("<SCRIPT"));
    assert!(page.contains("default-src 'none'") && !page.contains("unsafe-inline"));
}

#[test]
fn a_broken_reference_is_dated_and_a_renamed_type_keeps_its_timeline() {
    let lake = Lake::governing(&[table("sales.orders", "buyer int"), table("sales.people", "id int")]);
    lake.edit(ORDERS, "hive_type: int", "hive_type: int\n    references: sales.people.id");
    lake.commit_at("Refer", "2026-03-02T00:00:00Z");
    lake.import(&[table("sales.orders", "buyer int"), table("sales.people", "id string")], "--at 2026-03-05");
    let block = blocks(&page(&lake, ""), "findings").remove(0);
    let text =
        |number: &Value| number.as_u64().unwrap().checked_sub(1).map(|n| block[0][n as usize].to_string());
    let mismatch =
        block[1].as_array().unwrap().iter().find(|row| text(&row[0]).unwrap().contains("mismatch"));
    assert!(text(&mismatch.unwrap()[9]).unwrap().contains("2026-03-05"));

    lake.import(&[table("sales.orders", "buyer int"), table("sales.buyers", "id int")], "--at 2026-03-06");
    lake.ok("rename sales.people sales.buyers");
    lake.commit_at("Rename", "2026-03-07T00:00:00Z");
    assert!(mentions(&page(&lake, ""), "tables", "retyped from int to string"));
}

#[test]
fn freshness_is_told_per_database() {
    let lake = Lake::governing(&[table("old.a", "id int"), table("recent.a", "id int")]);
    lake.import(&[table("recent.a", "id int"), table("loose.a", "id int")], "--at 2026-05-31");
    lake.write("purport.yaml", "format: 1\nmax_snapshot_age: 7d\n");
    lake.write("model/ghost/a.yaml", "type: ghost.a\n");
    let databases = rows(&summary(&page(&lake, ""))["databases"], &["name", "standing", "governed"]);
    assert_eq!(databases, ["ghost never 0", "old stale 1", "recent fresh 1", "loose unlimited 0"]);
}

#[test]
fn what_history_cannot_tell_is_not_shown_as_clean() {
    let lake = drifting();
    lake.append(ORDERS, "[");
    lake.commit_at("Break", "2026-04-02T00:00:00Z");
    lake.git_as("Test", "2026-04-03T00:00:00Z", "revert --no-edit HEAD");
    assert_eq!(errors_over_time(&page(&lake, ""))[4..7], [Some(0), None, Some(0)]);

    let shallow = summary(&page(&lake.cloned("shallow", "--depth 1 --no-single-branch"), ""));
    assert_eq!([&shallow["trend"]["cut"], &shallow["timelines"]["cut"]], [true, true]);

    lake.git("branch -m main elsewhere");
    let run = lake.ok("report --output -").complains("the report has no history");
    assert!(summary(&run.stdout)["trend"]["fault"].as_str().unwrap().contains("no governed branch"));
}

#[test]
fn a_refusal_leaves_the_last_report_alone() {
    Lake::new().refuses("report", &["there is no snapshot", "purport import"]);
    let lake = drifting();
    lake.write("report.html", "earlier");
    lake.refuses("report --model nonsense", &["`nonsense` is not a revision"]);
    lake.refuses("report --catalog 2020-01-01", &["before the first snapshot"]);
    lake.refuses("report --output missing/report.html", &["missing/report.html", "does not exist"]);
    lake.append(ORDERS, "[");
    lake.refuses("report", &[ORDERS]);
    assert_eq!(lake.read("report.html"), "earlier");
}

#[test]
fn the_demo_writes_its_report_and_prints_the_path() {
    let lake = Lake::empty();
    let run = lake.ok("demo shop");
    run.prints(&lake.root.join("shop/report.html").canonicalize().unwrap().to_string_lossy());
    assert_eq!(summary(&lake.read("shop/report.html"))["present"]["counts"]["error"], 4);
}

#[test]
fn retracted_evidence_is_named_with_its_reason() {
    let lake = drifting();
    lake.ok("set sales.orders.id required=yes");
    lake.prove(("sales.orders.id", "required"), "2026-05-30 06:00:00", 0);
    lake.ok("retract evidence/catalog --reason 'Wrong workgroup'");
    assert_eq!(
        summary(&page(&lake, ""))["retractedEvidence"],
        json!(["the evidence of 2026-05-30 06:00 UTC was retracted, and is left out: Wrong workgroup"])
    );
}

//! `audit`, `history` and the report give one date for one drift.

use serde_json::Value;

use crate::common::{Lake, rows, table, with};

const ORDERS: &str = "model/sales/orders.yaml";

fn orders(columns: &str) -> [Value; 1] {
    [with(table("sales.orders", columns), "/Parameters/UPDATED_BY_CRAWLER", "nightly")]
}

/// The one drift's `first_seen last_clean cause crawler`. History's open episode must have the same dates.
#[track_caller]
fn since(lake: &Lake) -> String {
    let mut findings = lake.json("audit")["findings"].clone();
    findings.as_array_mut().unwrap().retain(|finding| !finding["since"].is_null());
    let mut episodes = lake.json("history")["episodes"].clone();
    episodes.as_array_mut().unwrap().retain(|episode| episode["resolved"].is_null());
    assert_eq!(
        rows(&findings, &["since/first_seen", "since/last_clean"]),
        rows(&episodes, &["first_seen", "last_clean"])
    );
    rows(&findings, &["since/first_seen", "since/last_clean", "since/cause", "since/crawler"]).join("\n")
}

#[test]
fn a_drift_that_the_model_made_dates_from_its_commit_and_blames_no_crawler() {
    let lake = Lake::governing(&orders("id int"));
    lake.import(&orders("id int"), "--at 2026-03-09T06:00:00Z");
    lake.edit(ORDERS, "hive_type: int", "hive_type: date");
    lake.run("audit").prints("since     an edit of the type that is not committed yet");
    lake.commit_at("Retype", "2026-03-10T09:00:00Z");
    let commit = lake.git("rev-parse --short=8 HEAD");
    lake.import(&orders("id int"), "--at 2026-03-11T06:00:00Z");
    lake.git(&format!("mv {ORDERS} model/moved.yaml"));
    lake.commit_at("Move", "2026-03-12T09:00:00Z");
    assert_eq!(since(&lake), "2026-03-10T09:00:00Z 2026-03-09T06:00:00Z model null");
    let said = format!("2026-03-10 09:00 (clean on 2026-03-09 06:00), model commit {commit}");
    lake.run("audit").prints(&said);
    lake.ok("report -o -").prints(&said);
}

#[test]
fn neither_a_waiver_nor_an_exclusion_moves_the_date() {
    let lake = Lake::governing(&orders("id int"));
    lake.import(&orders("id string"), "--at 2026-03-02T06:00:00Z");
    lake.ok("waive field-type-drift sales.orders.id --reason Soon --until 2026-03-05 --now 2026-03-03");
    lake.commit_at("Waive", "2026-03-03T09:00:00Z");
    lake.import(&orders("id string"), "--at 2026-03-08T06:00:00Z");
    let broke = "2026-03-02T06:00:00Z 2026-03-01T06:00:00Z catalog nightly";
    assert_eq!(since(&lake), broke);
    lake.append("purport.yaml", "exclude: [sales.orders]\n");
    lake.commit_at("Exclude", "2026-03-09T09:00:00Z");
    lake.edit("purport.yaml", "exclude: [sales.orders]\n", "");
    lake.commit_at("Include", "2026-03-10T09:00:00Z");
    assert_eq!(since(&lake), broke);
}

#[test]
fn a_planned_field_is_missing_from_the_day_after_its_date() {
    let lake = Lake::governing(&orders("id int"));
    lake.append(ORDERS, "  coupon: {hive_type: string, planned: 2026-03-05}\n");
    lake.commit_at("Plan", "2026-03-02T09:00:00Z");
    lake.run("audit").prints("since     2026-03-06 00:00, when its `planned` date had passed");
    lake.import(&orders("id int"), "--at 2026-03-09T06:00:00Z");
    assert_eq!(since(&lake), "2026-03-06T00:00:00Z null planned null");
}

#[test]
fn an_unrelated_uncommitted_edit_keeps_the_date() {
    let lake = Lake::governing(&orders("id int"));
    lake.import(&orders("id string"), "--at 2026-03-02T06:00:00Z");
    lake.append(ORDERS, "owner: shop\n");
    assert_eq!(since(&lake), "2026-03-02T06:00:00Z 2026-03-01T06:00:00Z catalog nightly");
}

#[test]
fn a_drift_keeps_its_date_however_far_back_it_began_and_while_the_schema_was_unreadable() {
    let lake = Lake::governing(&orders("id int"));
    lake.import(&orders("id int"), "--at 2026-03-02");
    lake.import(&orders("id int"), "--at 2026-03-03");
    for day in 4..=22 {
        // The first replay of an audit starts within the days without columns.
        let [readable] = orders("id string");
        let unreadable = with(readable.clone(), "/StorageDescriptor/Columns", Value::Null);
        lake.import(
            &[if (8..=12).contains(&day) { unreadable } else { readable }],
            &format!("--at 2026-03-{day:02}"),
        );
    }
    assert_eq!(since(&lake), "2026-03-04T00:00:00Z 2026-03-03T00:00:00Z catalog nightly");
}

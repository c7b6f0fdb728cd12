//! A repository that the first release wrote must open whole, answer the same, and go on working.

use std::fs;

use serde_json::{Value, json};

use crate::common::{Lake, table};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");
/// Members that are for people, whose wording may change.
const WORDING: [&str; 2] = ["message", "hint"];

/// Answers that the release got wrong: the file, and the subject whose `since` is corrected. The model
/// renamed `email` on 2 March, and the release blamed the first snapshot and its crawler.
const CORRECTED_DATES: [(&str, &str); 6] = [
    ("audit", "sales.customers.mail"),
    ("audit", "sales.customers.email"),
    ("audit-then", "sales.customers.mail"),
    ("audit-then", "sales.customers.email"),
    ("audit-later", "sales.customers.mail"),
    ("audit-later", "sales.customers.email"),
];

fn correct(name: &str, promised: &mut Value) {
    // The release took this drift for resolved when it was waived.
    if name == "history" {
        let episode = promised["episodes"][4].as_object_mut().unwrap();
        episode.remove("seconds");
        episode.extend(
            [("resolved", Value::Null), ("resolved_by", Value::Null), ("waived", json!(true))]
                .map(|(key, value)| (key.to_owned(), value)),
        );
        // `nested-schema-ungoverned` was a warning until the repository's own policy made it a note.
        for point in [0, 1] {
            let summary = &mut promised["points"][point]["summary"];
            (summary["warning"], summary["info"]) = (json!(0), json!(summary["info"].as_u64().unwrap() + 1));
        }
        promised["median_seconds_to_resolve"] = json!(172_800);
    }
    // The release logged the changes of excluded tables too.
    if name == "log" {
        promised["changes"]
            .as_array_mut()
            .unwrap()
            .retain(|it| !it["subject"].as_str().unwrap().contains(".tmp_"));
    }
    for (_, subject) in CORRECTED_DATES.iter().filter(|(file, _)| *file == name) {
        let findings = promised["findings"].as_array_mut().unwrap();
        findings.iter_mut().find(|finding| finding["subject"] == *subject).unwrap()["since"] = json!({"first_seen": "2026-03-02T07:00:00Z", "last_clean": "2026-03-01T06:00:00Z", "crawler": null});
    }
}

/// The rules that came after the release and that fire on its repository.
const NEWER_RULES: [&str; 2] = ["settings-unpinned", "sensitivity-missing"];

/// These were warnings in the releases. The first release's repository makes the last one a note itself.
const NOW_NOTES: [&str; 3] = ["dataset-undocumented", "classification-missing", "nested-schema-ungoverned"];

fn with_released_severities(lake: &Lake, arguments: &str, rules: &[&str]) -> Value {
    let mut answer = lake.json(arguments);
    let raise = |summary: &mut Value, number: u64| {
        summary["info"] = json!(summary["info"].as_u64().unwrap() - number);
        summary["warning"] = json!(summary["warning"].as_u64().unwrap() + number);
    };
    if let Some(findings) = answer.get_mut("findings").and_then(Value::as_array_mut) {
        let is_now_a_note = |finding: &mut Value| rules.iter().any(|rule| finding["rule"] == *rule);
        let mut raised = Vec::from_iter(findings.extract_if(.., is_now_a_note));
        raised.iter_mut().for_each(|finding| finding["severity"] = json!("warning"));
        let (number, place) =
            (raised.len(), findings.partition_point(|it| it["severity"] != "info" && it["waived"] == false));
        findings.splice(place..place, raised);
        raise(&mut answer["summary"], number as u64);
    }
    if let Some(points) = answer.get_mut("points").and_then(Value::as_array_mut) {
        let notes = lake.json(&format!("{arguments} --rule {}", rules.join(",")));
        for (point, notes) in points.iter_mut().zip(notes["points"].as_array().unwrap()) {
            raise(&mut point["summary"], notes["summary"]["info"].as_u64().unwrap());
        }
    }
    answer
}

/// Today's answer, less the findings of rules that did not exist then and their share of the counts.
fn without_newer_rules(lake: &Lake, arguments: &str) -> Value {
    let mut answer = with_released_severities(lake, arguments, &NOW_NOTES[..2]);
    let subtract = |summary: &mut Value, severity: &str, number: u64| {
        summary[severity] = json!(summary[severity].as_u64().unwrap() - number);
    };
    if let Some(findings) = answer.get_mut("findings").and_then(Value::as_array_mut) {
        let is_newer = |finding: &mut Value| NEWER_RULES.iter().any(|rule| finding["rule"] == *rule);
        for finding in Vec::from_iter(findings.extract_if(.., is_newer)) {
            subtract(&mut answer["summary"], finding["severity"].as_str().unwrap(), 1);
        }
    }
    if let Some(points) = answer.get_mut("points").and_then(Value::as_array_mut) {
        let newer = lake.json(&format!("{arguments} --rule {}", NEWER_RULES.join(",")));
        for (point, newer) in points.iter_mut().zip(newer["points"].as_array().unwrap()) {
            subtract(&mut point["summary"], "info", newer["summary"]["info"].as_u64().unwrap());
        }
    }
    answer
}

fn fixture(name: &str) -> String {
    fs::read_to_string(format!("{FIXTURE}/{name}")).unwrap()
}

fn released() -> Lake {
    let lake = Lake::empty();
    lake.git(&format!("clone -q '{FIXTURE}/repository.bundle' ."));
    lake
}

/// Where `today` lacks something that was `promised`. It may have more members.
fn breaks(promised: &Value, today: Option<&Value>, path: &str) -> Vec<String> {
    match (promised, today) {
        (Value::Object(members), Some(Value::Object(today))) => members
            .iter()
            .filter(|(key, _)| !(WORDING.contains(&key.as_str()) && today.contains_key(*key)))
            .flat_map(|(key, value)| breaks(value, today.get(key), &format!("{path}/{key}")))
            .collect(),
        (Value::Array(items), Some(Value::Array(today))) if items.len() == today.len() => (items.iter())
            .enumerate()
            .flat_map(|(place, item)| breaks(item, today.get(place), &format!("{path}/{place}")))
            .collect(),
        _ if today == Some(promised) => Vec::new(),
        // The releases dated fewer kinds of finding.
        (Value::Null, Some(Value::Object(_))) if path.ends_with("/since") => Vec::new(),
        _ => vec![format!("{path} was {promised}, and is {today:?}")],
    }
}

#[test]
fn it_gives_the_answers_that_it_gave_then() {
    let (lake, questions) = (released(), fixture("questions.txt"));
    let mut broken = Vec::new();
    for (name, arguments) in questions.lines().map(|line| line.split_once(':').unwrap()) {
        let mut promised = serde_json::from_str(&fixture(&format!("{name}.json"))).unwrap();
        correct(name, &mut promised);
        broken.extend(breaks(&promised, Some(&without_newer_rules(&lake, arguments)), name));
    }
    assert_eq!((questions.lines().count(), broken), (7, Vec::new()));
}

#[test]
fn its_snapshots_proposal_and_types_can_be_continued() {
    let lake = released();
    let orders =
        "id bigint; customer_id bigint; status string; lines array<struct<sku:string,qty:int>> | dt string";
    let (tip, earlier) = (lake.git("rev-parse origin/catalog"), lake.json("history")["points"].clone());
    lake.import(&[table("sales.orders", orders)], "--partial --source production")
        .prints("retyped from string to bigint");
    lake.git(&format!("merge-base --is-ancestor {tip} catalog"));
    let points = lake.json("history")["points"].clone();
    assert_eq!(points.as_array().unwrap().split_last().unwrap().1, earlier.as_array().unwrap());
    // Only a commit that is recognised as the tool's own is taken back.
    assert_eq!(lake.json("propose sales.orders --branch proposal")["withdrawn"][0], "sales.orders.note");
    lake.ok("adopt --update sales.orders");
    assert_eq!(lake.git("diff --numstat"), "2\t2\tmodel/sales/orders.yaml");
}

#[test]
fn a_repository_with_the_newer_keys_and_evidence_answers_the_same_and_can_be_continued() {
    let lake = Lake::empty();
    lake.git(&format!("clone -q '{FIXTURE}/../format-2/repository.bundle' ."));
    let questions = fixture("../format-2/questions.txt");
    assert_eq!(questions.lines().count(), 7);
    for (name, arguments) in questions.lines().map(|line| line.split_once(':').unwrap()) {
        // The release showed the values in a condition.
        let promised = fixture(&format!("../format-2/{name}.json")).replace("where id > 5", "where id > ?");
        let promised = serde_json::from_str(&promised).unwrap();
        assert_eq!(
            breaks(&promised, Some(&with_released_severities(&lake, arguments, &NOW_NOTES)), name),
            [""; 0]
        );
    }
    lake.prove(("sales.orders.state", "allowed_values"), "2026-05-30 06:00:00", 0).prints("1 proved");
    lake.git("merge-base --is-ancestor origin/evidence/catalog evidence/catalog");
}

#[test]
fn a_repository_with_sources_crawlers_and_traces_answers_the_same_and_can_be_continued() {
    let lake = Lake::empty();
    lake.git(&format!("clone -q '{FIXTURE}/../release-0.3.0/repository.bundle' ."));
    let questions = fixture("../release-0.3.0/questions.txt");
    assert_eq!(questions.lines().count(), 6);
    for (name, arguments) in questions.lines().map(|line| line.split_once(':').unwrap()) {
        let promised = serde_json::from_str(&fixture(&format!("../release-0.3.0/{name}.json"))).unwrap();
        assert_eq!(breaks(&promised, Some(&lake.json(arguments)), name), [""; 0]);
    }
    lake.import(&[table("shop.people", "id bigint; email int")], "--source 111111111111/eu-west-1")
        .prints("eu_shop.people.email");
    lake.git("merge-base --is-ancestor origin/catalog catalog");
}

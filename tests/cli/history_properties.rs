//! History is nothing but audits, and neither the index nor the order in which snapshots and evidence arrive
//! changes any answer.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::common::{Lake, Run, drift_in, rows, seeded, table, view};

const TABLES: [&str; 4] = ["a.x", "a.y", "b.x", "b.y"];
const CHECKS: [(&str, &str); 4] = [
    ("b.x.v", "required"),
    ("b.x.v", "references"),
    ("b.x", "primary_key_unique"),
    ("b.x", "primary_key_not_null"),
];
const SHAPES: [&str; 5] =
    ["id int; v int", "id string; v int", "id int", "id int; v bigint; n int", "id int; v struct<p:int>"];

#[derive(Debug, Clone)]
enum Event {
    /// Each table's shape, or its absence; flags; and whether it is retracted in the end.
    Import(Vec<Option<&'static str>>, &'static str, bool),
    /// A file's new text, and whether it arrives by a merge.
    Commit(String, Option<String>, bool),
    /// One of the `CHECKS`, its violations, flags for the export, and whether it is retracted in the end.
    Prove((&'static str, &'static str), u64, &'static str, bool),
}

fn any_event() -> impl Strategy<Value = Event> {
    let shapes = prop::collection::vec(prop::option::weighted(0.7, select(SHAPES.to_vec())), TABLES.len());
    let import = (shapes, select(vec!["", "", "--partial", "--complete"]), prop::bool::weighted(0.2))
        .prop_map(|(shapes, flags, retracted)| Event::Import(shapes, flags, retracted));
    let extra =
        select(vec!["", "owner: o\nprimary_key: [id]\n", "planned: 2026-03-06\n", "sensitivity: personal\n"]);
    let claim = select(vec![
        "",
        ", planned: 2026-03-05",
        ", references: a.x.id",
        ", references: b.y.v",
        ", definition: d",
    ]);
    let type_file = (
        select(TABLES.to_vec()),
        select(vec!["int", "string"]),
        extra,
        claim,
        prop::bool::weighted(0.85),
    )
        .prop_map(|(id, key, extra, claim, exists)| {
            let text = format!(
                "type: {id}\n{extra}elements:\n  id: {{hive_type: {key}}}\n  v: {{hive_type: int{claim}}}\n"
            );
            (format!("model/{id}.yaml"), exists.then_some(text))
        });
    let waivers = (
        select(vec!["field-type-drift", "field-removed", "snapshot-stale"]),
        select(vec!["a.x.id", "b.*", "a"]),
        3..12,
    )
        .prop_map(|(rule, subject, until)| {
            (
                "waivers.yaml".to_owned(),
                Some(format!(
                    "waivers: [{{rule: {rule}, subject: {subject}, reason: r, until: 2026-03-{until:02}}}]\n"
                )),
            )
        });
    let policy = select(vec![
        "exclude: [b.y]",
        "max_snapshot_age: 1d",
        "max_evidence_age: 2d",
        "rules: {field-added: off}",
        "min_coverage: {datasets: {governed: 60}}",
    ]);
    let policy =
        policy.prop_map(|setting| ("purport.yaml".to_owned(), Some(format!("format: 1\n{setting}\n"))));
    let commit = (prop_oneof![4 => type_file, 1 => waivers, 1 => policy], prop::bool::weighted(0.2))
        .prop_map(|((path, text), merged)| Event::Commit(path, text, merged));
    let prove = (
        select(CHECKS.to_vec()),
        select(vec![0, 0, 2]),
        select(vec!["", "", "--where id=1"]),
        prop::bool::weighted(0.2),
    )
        .prop_map(|(check, violations, flags, retracted)| Event::Prove(check, violations, flags, retracted));
    prop_oneof![import, commit, prove]
}

/// Views across the two databases, which each shape of a table breaks in another way. One query changes daily.
fn views(day: usize) -> [Value; 3] {
    let query = ["SELECT md5(id) AS id FROM b.join", "SELECT id FROM a.x", "SELECT id FROM a.top"][day % 3];
    [
        view("a.top", query, "id integer"),
        view("b.join", "SELECT x.id, y.v FROM a.x JOIN y ON x.id = y.id", "id integer; v integer"),
        view("b.star", "SELECT * FROM a.y", "id integer; v integer"),
    ]
}

/// Event `n` happens on day `n + 2`; the imports are made in the order `arrival`.
fn play(events: &[Event], arrival: &[usize]) -> Lake {
    let (lake, time) = (
        Lake::governing(&[&TABLES.map(|id| table(id, SHAPES[0]))[..3], &views(0)[..2]].concat()),
        |index: usize| format!("2026-03-{:02}T06:00:00Z", index + 2),
    );
    lake.git("mv model/a/x.yaml model/a.x.yaml");
    lake.git("mv model/a/y.yaml model/a.y.yaml");
    lake.git("mv model/b/x.yaml model/b.x.yaml");
    lake.ok("set b.x primary_key=id");
    lake.ok("set b.x.v required=yes references=a.x.id");
    lake.commit_at("Flatten", "2026-03-01T08:00:00Z");
    let claiming = lake.git("rev-parse HEAD");
    for (index, event) in events.iter().enumerate() {
        let Event::Commit(path, text, merged) = event else { continue };
        lake.git(if *merged { "switch -qC side" } else { "switch -q main" });
        text.as_ref()
            .map_or_else(|| drop(std::fs::remove_file(lake.root.join(path))), |text| lake.write(path, text));
        lake.commit_at("Edit", &if *merged { "2026-01-01T00:00:00Z".to_owned() } else { time(index) });
        if *merged {
            lake.git("switch -q main");
            lake.git_as("Test", &time(index), "merge -q --no-ff side -m Merge");
        }
    }
    // Exported before any import, since no check is written for what the catalog lacks.
    let result_of = |(index, event): (usize, &Event)| {
        let Event::Prove(check, violations, flags, _) = event else { return None };
        let at = time(index).replace('Z', "");
        Some(lake.check_result(&format!("--model {claiming} {flags}"), *check, &at, [*violations, 9]))
    };
    let results = Vec::from_iter(events.iter().enumerate().map(result_of));
    let mut mistakes = Vec::new();
    for index in arrival {
        if let (Event::Prove(.., retracted), Some(result)) = (&events[*index], &results[*index]) {
            // The table must be known, whatever has arrived so far.
            lake.git(&format!("switch -q --detach {claiming}"));
            lake.ok(&format!("prove {}", lake.input("result.csv", result)));
            lake.git("switch -q main");
            mistakes.extend(retracted.then(|| lake.git("rev-parse evidence/catalog")));
        }
        let Event::Import(shapes, flags, retracted) = &events[*index] else { continue };
        let mut tables: Vec<_> =
            TABLES.iter().zip(shapes).filter_map(|(id, shape)| Some(table(id, (*shape)?))).collect();
        tables.extend(views(*index).into_iter().filter(|_| shapes[0].is_some() || shapes[3].is_some()));
        if !tables.is_empty() {
            let recorded: Value = serde_json::from_str(
                &lake.import(&tables, &format!("{flags} --at {} --format json", time(*index))).stdout,
            )
            .unwrap();
            mistakes
                .extend(retracted.then(|| recorded["snapshots"][0]["commit"].as_str().unwrap().to_owned()));
        }
    }
    mistakes.iter().for_each(|snapshot| drop(lake.ok(&format!("retract {snapshot} --reason Mistake"))));
    lake
}

/// The answers, less the ids of commits.
fn answers(lake: &Lake) -> Value {
    let (mut history, mut log) = (lake.json("history"), lake.json("log"));
    history["points"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|point| (point["catalog_commit"], point["evidence_commit"]) = (Value::Null, Value::Null));
    log["changes"].as_array_mut().unwrap().iter_mut().for_each(|change| change["commit"] = Value::Null);
    for answer in [&mut history, &mut log] {
        answer["caveats"] = json!(rows(&answer["caveats"], &["kind", "at"]));
    }
    json!([
        history,
        log,
        lake.json("audit")["findings"],
        lake.states(""),
        lake.git("ls-tree -r catalog databases")
    ])
}

fn is_dated_alike(episode: &Value) -> bool {
    episode["rule"].as_str().unwrap().starts_with("reference-")
        || !drift_in(&json!({"findings": [episode]})).is_empty()
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_point_is_the_audit_of_its_time_in_any_order_of_arrival(
        events in prop::collection::vec(any_event(), 12),
        arrival in Just(Vec::from_iter(0..12_usize)).prop_shuffle(),
    ) {
        let shuffled = play(&events, &arrival);
        for point in shuffled.json("history")["points"].as_array().unwrap() {
            let run = Run::from(shuffled.unpinned(&format!("audit --format json --as-of {}", point["at"])).output().unwrap());
            let audit: Value = serde_json::from_str(&run.stdout).unwrap();
            prop_assert_eq!(
                [&point["summary"], &point["coverage"], &point["catalog_commit"], &point["model_commit"]],
                [&audit["summary"], &audit["coverage"], &audit["catalog"]["commit"], &audit["model"]["commit"]],
                "at {}", point["at"]
            );
        }
        let [episodes, findings] = [("history", "episodes"), ("audit", "findings")].map(|(command, list)| {
    shuffled.json(&format!("{command} --now 2026-03-13T06:00:00Z"))[list].as_array().unwrap().clone()
});
for episode in episodes.iter().filter(|episode| episode["resolved"].is_null() && is_dated_alike(episode)) {
    let is_it = |finding: &&Value| (&finding["rule"], &finding["subject"]) == (&episode["rule"], &episode["subject"]);
    let since = &findings.iter().find(is_it).unwrap()["since"];
    prop_assert_eq!([&since["first_seen"], &since["last_clean"]], [&episode["first_seen"], &episode["last_clean"]], "{}", episode);
}
prop_assert_eq!(answers(&shuffled), answers(&play(&events, &Vec::from_iter(0..12))));
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn the_index_changes_no_answer(events in prop::collection::vec(any_event(), 4..9)) {
        let lake = play(&events, &Vec::from_iter(0..events.len()));
        let compare = |question: &str| {
            assert_eq!(lake.run(question).to_string(), lake.run(&format!("--no-cache {question}")).to_string(), "{question}");
        };
        // Each answer finds in the index what the earlier ones left there.
        for day in 2..events.len() + 3 {
            compare(&format!("audit --format json --as-of 2026-03-{day:02}"));
            compare(&format!("audit --format json --now 2026-03-{day:02}"));
        }
        for event in &events {
            if let Event::Commit(path, Some(text), _) = event {
                lake.write(path, text);
                compare("audit --format json");
            }
        }
        for question in ["history", "history a.x", "audit b.x", "check", "log", "show a.x", "review --format json"] {
            compare(question);
        }
    }
}

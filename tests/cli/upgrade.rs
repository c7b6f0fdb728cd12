//! A repository of format 1, with the tables that it read differently, is quiet after an upgrade.

use serde_json::{Value, json};

use crate::common::{Lake, rows, with};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1-writers");

fn released() -> Lake {
    let lake = Lake::empty();
    lake.git(&format!("clone -q '{FIXTURE}/repository.bundle' ."));
    lake
}

/// The tables that the release imported.
fn tables() -> Vec<Value> {
    let export: Value =
        serde_json::from_str(include_str!("../fixtures/format-1-writers/export.json")).unwrap();
    export["TableList"].as_array().unwrap().clone()
}

#[test]
fn it_has_no_drift_and_its_first_import_reports_no_change() {
    let lake = released();
    assert_eq!(lake.drift(), [""; 0]);
    lake.import(&tables(), "").prints(", no change\n");
    assert_eq!(
        lake.json("log --since 2026-04-01"),
        json!({"format": 1, "changes": [], "unchecked_changes": [], "policy_changes": [], "caveats": []})
    );
    assert_eq!(lake.drift(), [""; 0]);
    let errors = Vec::from_iter(lake.findings("").into_iter().filter(|it| it.ends_with(" error")));
    assert_eq!(
        errors,
        ["dataset-unreadable lake.iceberg_no_pointer error", "settings-unpinned format error"]
    );
    lake.ok("adopt --update").prints("Nothing to change");
    assert!(!lake.git("grep -h account.key catalog").contains("example-secret"));
}

#[test]
fn pinning_adds_what_the_types_of_format_1_lack() {
    let (lake, mut tables) = (released(), tables());
    tables.push(with(tables[0].clone(), "/Name", "new"));
    lake.import(&tables, "");
    lake.ok("propose --branch p");
    lake.ok("adopt");
    assert_eq!(lake.read("model/lake/new.yaml").trim_end(), lake.git("show p:model/lake/new.yaml"));
    assert!(lake.read("model/lake/new.yaml").contains("table_format"));
    lake.commit("Adopt");
    assert!(lake.findings("").contains(&"settings-unpinned lake.projected info".to_owned()));

    lake.ok("adopt --pin").prints("Set `format: 2` in purport.yaml");
    assert_eq!(lake.git("diff --numstat purport.yaml"), "1\t1\tpurport.yaml");
    let removed = Vec::from_iter(
        lake.git("diff model")
            .lines()
            .filter(|line| line.starts_with('-') && !line.starts_with("---"))
            .map(str::to_owned),
    );
    assert!(removed.len() == 1 && removed[0].ends_with("__PLACEHOLDER__"), "{removed:?}");
    assert!(lake.read("type.schema.json").contains("read_settings"));
    assert!(!lake.findings("").iter().any(|it| it.starts_with("settings-unpinned")));
    // From here on, a definition counts for more than Glue's `Columns`.
    assert_eq!(
        lake.drift(),
        ["field-added lake.avro_no_columns.id warning", "field-type-drift lake.view.total error"]
    );
    lake.run("review").exits(1).prints("lake.view.total");
    lake.commit("Pin");
    lake.ok("adopt --pin").prints("Nothing to");
}

#[test]
fn a_value_that_the_release_masked_is_unknown_until_an_import_shows_it() {
    let lake = released();
    lake.ok("adopt --pin lake.projected");
    assert!(lake.read("model/lake/projected.yaml").contains("projection.token_kind.values: \"****\""));
    lake.import(&tables(), "");
    assert_eq!(
        rows(&lake.json("audit lake.projected")["findings"], &["rule"]),
        ["owner-missing", "settings-unpinned"]
    );
    lake.ok("adopt --pin lake.projected");
    assert!(lake.read("model/lake/projected.yaml").contains("projection.token_kind.values: \"day,week\""));
}

//! Owners and sensitivities that are inherited, and the question "where is the personal data?".

use serde_json::{Value, json};

use crate::common::{Lake, rows, table, view};

const PEOPLE: &str =
    "id bigint; email string; home struct<city:string,geo:struct<lat:double>>; aliases array<string>";
const DEFAULTS: &str = "defaults:\n  - {match: ['*'], owner: platform, sensitivity: internal}\n  - {match: [hr], owner: people-ops, sensitivity: restricted}\n";

fn catalog(people: &str) -> Vec<Value> {
    vec![
        table("crm.people", people),
        table("crm.orders", "id bigint; table_name string; phone string"),
        view("bi.cities", "SELECT home.city FROM crm.people", "city varchar"),
    ]
}

/// `hr.staff` has no type.
fn company() -> Lake {
    let (lake, file) = (Lake::governing(&catalog(PEOPLE)), "model/crm/people.yaml");
    lake.import(&[table("hr.staff", "salary int")], "--at 2026-03-01T07:30:00Z");
    lake.edit(file, "  home:\n", "  home:\n    sensitivity: personal\n    owner: geo\n");
    lake.edit(file, "  aliases:\n", "  aliases:\n    fields:\n      '[]': {sensitivity: personal}\n");
    lake.append("purport.yaml", DEFAULTS);
    lake.commit_at("Label", "2026-03-01T08:00:00Z");
    lake
}

fn listed(lake: &Lake, flags: &str) -> Vec<String> {
    rows(&lake.json(&format!("fields {flags}"))["fields"], &["subject"])
}

#[test]
fn every_personal_field_is_listed_with_where_its_label_comes_from() {
    let lake = company();
    assert_eq!(
        rows(
            &lake.json("fields --sensitivity Personal")["fields"],
            &["subject", "sensitivity", "effective_sensitivity", "sensitivity_from", "owner"]
        ),
        [
            "bi.cities.city null personal crm.people.home platform",
            "crm.people.home personal personal crm.people.home geo",
            "crm.people.home.city null personal crm.people.home geo",
            "crm.people.home.geo null personal crm.people.home geo",
            "crm.people.home.geo.lat null personal crm.people.home geo",
            "crm.people.aliases null personal crm.people.aliases[] platform",
            "hr.staff.salary null restricted defaults people-ops",
        ]
    );
    assert_eq!(listed(&lake, "--like personal --unlabelled"), ["crm.orders.phone", "crm.people.email"]);
    assert_eq!(listed(&lake, "--owner People-Ops"), ["hr.staff.salary"]);
    lake.ok("fields hr --format csv").prints(",people-ops,,restricted,defaults,false,\n");
    lake.refuses("fields --sensitivity secret", &["public, internal"]);
    lake.refuses("fields --owner people-opz", &["did you mean `people-ops`?"]);
}

#[test]
fn new_fields_and_views_that_hide_their_sources_are_named() {
    let (lake, mut tables) =
        (company(), catalog(&PEOPLE.replace("city:string", "city:string,street:string")));
    tables.push(view("bi.odd", "SELECT ???", "x varchar"));
    lake.import(&tables, "--at 2026-04-10");
    let answer = lake.json("fields --sensitivity personal --new-since 2026-03-31");
    assert_eq!(
        [rows(&answer["fields"], &["subject"]), rows(&answer["unknown"], &["subject"])],
        [["crm.people.home.street"], ["bi.odd"]]
    );
    assert_eq!(listed(&lake, "--new-since main"), ["bi.odd.x", "crm.people.home.street"]);
}

#[test]
fn defaults_reach_findings_and_exports_and_do_not_count_as_labels() {
    let lake = company();
    let audit = lake.json("audit");
    assert_eq!(
        rows(
            &json!([audit["coverage"]]),
            &["datasets/labelled", "fields/labelled", "nested_fields/labelled"]
        ),
        ["0 3 3"]
    );
    let found = rows(&audit["findings"], &["rule", "subject", "owner"]);
    for expected in
        ["dataset-ungoverned hr.staff people-ops", "sensitivity-missing crm.people.email platform"]
    {
        assert!(found.contains(&expected.to_owned()), "{found:?}");
    }
    assert!(!found.iter().any(|it| it.starts_with("owner-missing")));
    lake.ok("show hr.staff")
        .prints("owned by people-ops (from defaults)")
        .prints("restricted (from defaults)");
    assert_eq!(
        rows(&lake.json("show crm")["tables"], &["subject", "owner", "personal_fields"]),
        ["crm.orders platform 0", "crm.people platform 5"]
    );
    assert_eq!(
        lake.json("history --owner people-ops")["points"].as_array().unwrap().last().unwrap()["coverage"]["datasets"]
            ["total"],
        1
    );
    for (format, file, text) in [
        ("odcs", "crm/orders.odcs.yaml", "classification: internal"),
        ("dbt", "bi/cities.yml", "sensitivity_from: crm.people.home"),
        ("markdown", "crm/orders.md", "Owner: platform (from defaults)"),
    ] {
        lake.ok(&format!("export --format {format} -o out"));
        let written = lake.read(&format!("out/{file}"));
        assert!(written.contains(text), "{written}");
    }
    lake.append("purport.yaml", "min_coverage: {fields: {labelled: 50}}\n");
    lake.run("audit").exits(1).prints("3 of 9 fields are labelled");
}

#[test]
fn a_mistake_in_defaults_is_refused_and_other_levels_are_explained() {
    let lake = Lake::governing(&catalog(PEOPLE));
    for (setting, words) in [
        (
            "defaults:\n  - match: [crm]\n    sensitivity: persnal",
            ["purport.yaml:4", "did you mean `personal`?"],
        ),
        (
            "defaults: [{match: ['*.*.email'], description: Mail}]",
            ["purport.yaml:2", "did you mean `definition`?"],
        ),
    ] {
        lake.write("purport.yaml", format!("format: 2\n{setting}\n"));
        lake.refuses("check", &words);
    }
    let is_on = |lake: &Lake| lake.findings("").iter().any(|it| it.starts_with("sensitivity-missing"));
    lake.write("purport.yaml", "format: 2\nmax_snapshot_age: 1y\nsensitivities: [open, pii]\n");
    lake.ok("audit").complains("nothing counts as personal");
    assert!(!is_on(&lake));
    lake.append("purport.yaml", "personal_from: pii\n");
    assert!(is_on(&lake));
}

#[test]
fn a_label_below_the_one_that_applied_is_a_weakened_claim() {
    for (file, old, new, weakened) in [
        ("purport.yaml", "restricted}", "internal}", vec!["hr"]),
        ("purport.yaml", "sensitivity: internal}", "sensitivity: personal}", vec![]),
        ("model/crm/orders.yaml", "elements:", "sensitivity: public\nelements:", vec!["crm.orders"]),
        ("model/bi/cities.yaml", "  city:\n", "  city:\n    sensitivity: internal\n", vec!["bi.cities.city"]),
    ] {
        let lake = company();
        lake.edit(file, old, new);
        let review = lake.json("review");
        assert_eq!(rows(&review["weakened"], &["subject"]), weakened, "{new}");
        assert_eq!(
            rows(&review["policy_changes"], &["key"]).contains(&"defaults".to_owned()),
            file == "purport.yaml"
        );
    }
}

#[test]
fn personal_data_that_comes_or_goes_is_marked() {
    let (lake, mark) = (company(), "removed (struct<lat:double>), with personal data");
    lake.import(&catalog(&PEOPLE.replace(",geo:struct<lat:double>", "").replace(" email string;", "")), "");
    lake.ok("diff --snapshots catalog~1").prints(mark).prints("removed (string)\n");
    lake.ok("adopt --update --prune").prints(mark);
    lake.ok("diff main").prints(mark);
    lake.commit("Prune");
    assert_eq!(lake.ok("log crm.people").stdout.matches(mark).count(), 2);
}

#[test]
fn a_database_is_renamed_whole_and_an_owner_keeps_no_dropped_table() {
    let lake = company();
    lake.edit("model/bi/cities.yaml", "  city:\n", "  city:\n    references: crm.people.home.city\n");
    lake.append("model/crm/orders.yaml", "owner: shop\n");
    lake.write("waivers.yaml", "waivers:\n  - {rule: field-added, subject: crm.*, reason: Busy}\n");
    lake.commit("Claim");
    lake.ok("rename crm clients");
    assert!(
        lake.read("model/bi/cities.yaml").contains("references: clients.people.home.city")
            && lake.read("waivers.yaml").contains("clients.*")
    );
    assert_eq!(
        rows(&lake.json("diff main")["changes"], &["subject", "change"])[..2],
        ["crm.orders renamed", "crm.people renamed"]
    );
    lake.ok("rename crm clients").prints("already");
    lake.refuses("rename bj x", &["no table of bj"]);
    lake.git("stash -qu");
    lake.import(&catalog(PEOPLE)[..1], "");
    lake.ok("adopt --update crm");
    assert_eq!(lake.git("status --porcelain"), " D model/crm/orders.yaml");
}

#[test]
fn a_rename_hides_no_personal_data_without_saying_so() {
    let lake = Lake::governing(&[table("crm.raw_users", "id int")]);
    lake.append("purport.yaml", "defaults: [{match: [crm.raw_*], sensitivity: personal}]\n");
    lake.commit("Label");
    lake.ok("rename crm.raw_users users");
    lake.run("review").prints("sensitivity removed, was personal");
    lake.ok("fields --sensitivity personal").prints("the catalog still calls it crm.raw_users");
}

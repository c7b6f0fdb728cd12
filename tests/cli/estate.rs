//! `sources`: several catalogs under one model.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::common::{Lake, csv, export, rows, table, view, with};

const US: &str = "111111111111/us-east-1";
const EU: &str = "111111111111/eu-west-1";
const MARTS_US: &str = "222222222222/us-east-1";
const MARTS_EU: &str = "222222222222/eu-west-1";
const SECURITY: &str = "333333333333/us-east-1";

const SOURCES: &str = r#"
sources:
  111111111111/us-east-1: {}
  111111111111/eu-west-1: {databases: {"*": "eu_*"}}
  222222222222/us-east-1: {databases: {default: analytics_default}}
  222222222222/eu-west-1: {databases: {default: eu_analytics_default, "*": "eu_*"}}
  333333333333/us-east-1: {databases: {default: security_default}}
"#;

type Estate = Vec<(&'static str, Vec<Value>)>;

/// Writes `ACCOUNT/REGION/DATABASE.json` into a new folder, and returns its path.
fn folder(lake: &Lake, name: &str, estate: &Estate) -> String {
    let folder = lake.sibling(name);
    for (label, tables) in estate {
        let mut by_database = BTreeMap::<_, Vec<_>>::new();
        for table in tables {
            let own = with(table.clone(), "/CatalogId", &label[..12]);
            by_database.entry(table["DatabaseName"].as_str().unwrap()).or_default().push(own);
        }
        for (database, tables) in by_database {
            folder.write(&format!("{label}/{database}.json"), export(&tables));
        }
    }
    folder.root.display().to_string()
}

fn with_sources(estate: &Estate) -> Lake {
    let lake = Lake::new();
    lake.append("purport.yaml", SOURCES);
    lake.ok(&format!("import {} --complete --at 2026-03-01", folder(&lake, "first", estate)));
    lake.ok("adopt");
    lake.commit_at("Adopt", "2026-03-01T07:00:00Z");
    lake
}

fn bare(id: &str, columns: &str) -> Value {
    with(with(table(id, columns), "/Description", ""), "/Parameters", json!({}))
}

/// The catalogs on a night of April 2026, from 1 to 30.
fn night(day: u32) -> Estate {
    let during = |first: u32, last: u32| (first..=last).contains(&day);
    let added = |since: u32, column: &str| if day >= since { format!("; {column}") } else { String::new() };
    let default = || bare("default.elb_logs", "request_ip string; url string");
    let shop = |key: &str| {
        vec![
            default(),
            bare(
                "raw_shop.orders",
                &format!("id bigint; customer_id {key}; ship_to struct<name:string,zip:string>"),
            ),
            bare("raw_shop.products", &format!("sku string{}", added(4, "brand string"))),
        ]
    };
    let tenant = |name: String| {
        let email = if name == "us2" && during(20, 22) { "" } else { "; email string" };
        [
            bare(&format!("tenant_{name}.users"), &format!("id bigint{email}{}", added(7, "phone string"))),
            bare(&format!("tenant_{name}.invoices"), "id bigint; total bigint"),
        ]
    };
    let mut us = shop(if during(9, 11) { "string" } else { "bigint" });
    us.extend((0..3 + day / 10).flat_map(|number| tenant(format!("us{number}"))));
    let date = |back| chrono::NaiveDate::from_ymd_opt(2026, 4, day).unwrap() - chrono::Days::new(back);
    us.extend(
        (0..7).map(|back| bare(&format!("raw_events.clicks_{}", date(back).format("%Y%m%d")), "ip string")),
    );
    us.push(csv("raw_partner.prices", if during(15, 16) { ";" } else { "," }));
    us.extend(
        (0..4 + day / 3).map(|number| bare(&format!("raw_partner.stock_{number:032x}"), "col0 string")),
    );
    let mut eu = shop("bigint");
    eu.extend(tenant("de".to_owned()));
    let marts = || {
        let built = |id: &str| {
            let location = format!("s3://marts/{id}/{day:08x}-0000-4000-8000-000000000000");
            with(bare(id, "id bigint"), "/StorageDescriptor/Location", location)
        };
        let leftover = ["__dbt_tmp", "__ha", "__tmp_not_partitioned"][day as usize % 3];
        vec![
            default(),
            built("marts.orders"),
            built(&format!("marts.orders{leftover}")),
            view("staging.products", "select sku from raw_shop.products", "sku varchar"),
        ]
    };
    let mut analytics = marts();
    for developer in ["dbt_one", "dbt_two"] {
        let count = if day.is_multiple_of(9) { 1 } else { 12 };
        analytics.extend((0..count).map(|number| bare(&format!("{developer}.wip_{number}"), "id bigint")));
    }
    let security = vec![default(), bare("logs.trail", "actor struct<arn:string,name:string>")];
    vec![(US, us), (EU, eu), (MARTS_US, analytics), (MARTS_EU, marts()), (SECURITY, security)]
}

#[test]
fn thirty_nights_are_red_only_on_incidents_and_propose_only_what_is_new() {
    let lake = Lake::empty();
    lake.ok("init");
    lake.append("purport.yaml", SOURCES);
    lake.append("purport.yaml", "defaults: [{match: ['*tenant_*.users.email'], sensitivity: personal}]\n");
    lake.append("purport.yaml", "exclude: ['dbt_*', 'raw_events.clicks_20*', 'raw_partner.stock_*']\n");
    let (mut red, mut proposed) = (Vec::new(), Vec::new());
    for day in 1..=30 {
        let now = format!("--now 2026-04-{day:02}T06:00:00Z");
        lake.ok(&format!("{now} import {} --complete", folder(&lake, &format!("night-{day}"), &night(day))));
        if day == 1 {
            lake.ok(&format!("{now} adopt"));
            lake.commit_at("Adopt", "2026-04-01T06:00:00Z");
            assert_eq!(lake.json(&format!("{now} audit"))["summary"]["warning"], 0);
        }
        red.extend((lake.run(&format!("{now} audit")).status != 0).then_some(day));
        lake.ok(&format!("{now} propose --branch night-{day}"));
        if lake.try_git(&format!("diff --quiet main night-{day} --")).status == 1 {
            proposed.push(day);
            lake.git(&format!("merge -q --ff-only night-{day}"));
        }
    }
    assert_eq!(red, [9, 10, 11, 15, 16, 20, 21, 22]);
    assert_eq!(proposed, [4, 7, 10, 20, 30]);
    let personal = lake.json("--now 2026-04-30T07:00:00Z fields --sensitivity personal tenant_us5");
    assert_eq!(rows(&personal["fields"], &["subject"]), ["tenant_us5.users.email"]);
}

#[test]
fn a_clash_is_refused_with_lines_that_mend_it() {
    let lake = Lake::new();
    lake.append("purport.yaml", &format!("sources:\n  {US}: {{}}\n  {EU}: {{}}\n"));
    let estate = vec![(US, vec![table("shop.t", "a int")]), (EU, vec![table("shop.t", "b int")])];
    let import = format!("import {}", folder(&lake, "exports", &estate));
    let refusal = lake.run(&import).exits(2).complains("shop").stderr;
    let lines = &refusal[refusal.find(&format!("  {US}:\n")).unwrap_or_else(|| panic!("{refusal}"))..];
    lake.edit("purport.yaml", &format!("\n  {US}: {{}}\n"), &format!("\n{lines}"));
    lake.ok(&import);
    assert_eq!(lake.json("fields")["fields"].as_array().unwrap().len(), 2);
}

#[test]
fn correcting_a_map_corrects_the_past() {
    let lake =
        with_sources(&vec![(US, vec![table("shop.t", "a int")]), (EU, vec![table("shop.t", "b int")])]);
    lake.edit("purport.yaml", r#"{"*": "eu_*"}}"#, r#"{"*": "europe_*"}}"#);
    lake.ok("log europe_shop").prints("europe_shop.t");
    assert_eq!(rows(&lake.json("fields")["fields"], &["subject"]), ["europe_shop.t.b", "shop.t.a"]);
}

#[test]
fn complete_holds_for_each_source_by_itself() {
    let both = |id| vec![table(id, "a int"), table("other.t", "a int")];
    let lake = with_sources(&vec![(US, both("shop.t")), (EU, both("shop.t"))]);
    let later = folder(&lake, "later", &vec![(EU, vec![table("shop.t", "a int")])]);
    lake.ok(&format!("import {later} --complete --at 2026-03-02"));
    assert_eq!(lake.drift(), ["dataset-removed eu_other.t error"]);
}

#[test]
fn a_view_reads_its_own_source_and_then_its_region() {
    let reader = || view("bi.v", "select iban from shop.t", "iban varchar");
    let lake = with_sources(&vec![
        (US, vec![table("shop.t", "id int")]),
        (EU, vec![table("shop.t", "iban string"), view("shop.v", "select iban from shop.t", "iban varchar")]),
        (MARTS_US, vec![reader()]),
        (MARTS_EU, vec![reader()]),
    ]);
    assert_eq!(lake.findings("--rule view-broken"), ["view-broken bi.v error"]);
    lake.ok("impact eu_shop.t.iban").prints("eu_shop.v").prints("eu_bi.v");
}

#[test]
fn a_check_has_glues_name_and_its_source_and_joins_no_two_sources() {
    let lake =
        with_sources(&vec![(US, vec![table("shop.t", "a int")]), (EU, vec![table("shop.t", "a int")])]);
    lake.ok("set eu_shop.t.a required=yes references=shop.t.a");
    let checks = lake.sibling("checks");
    lake.ok(&format!("export --format checks -o {}", checks.root.display())).prints("in another source");
    let files = walkdir::WalkDir::new(&checks.root).into_iter().flatten();
    let queries = Vec::from_iter(files.filter_map(|it| std::fs::read_to_string(it.path()).ok()));
    let queries = Vec::from_iter(queries.into_iter().filter(|text| text.contains("SELECT")));
    assert_eq!(queries.len(), 1);
    assert!(queries[0].contains("FROM \"shop\".\"t\"") && queries[0].contains(EU), "{}", queries[0]);
    lake.prove(("eu_shop.t.a", "required"), "2026-05-30 06:00:00", 0);
    assert!(lake.states("").contains(&"eu_shop.t.a required proved".to_owned()));
}

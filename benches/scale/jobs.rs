//! The jobs. Each checks its answer against what the lake is known to hold.

use std::process::Command;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::lake::{COLUMNS, INNER_FIELDS, Lake, SHEET_CLAIMS};
use crate::measure::{Cost, alone, beside, heading, in_turns};
use crate::site::{Site, grouped};

const GIGABYTE: f64 = 1000.0;
const ROUNDS: usize = 5;
const ARCHIVE: &str = "git archive main; git archive catalog";

#[derive(Deserialize)]
struct Summary {
    error: usize,
}

#[derive(Deserialize)]
struct Point {
    source: String,
    summary: Summary,
}

#[derive(Deserialize)]
struct History {
    points: Vec<Point>,
    episodes: Vec<IgnoredAny>,
}

pub fn daily() {
    heading("10,000 tables");
    let lake = Lake::new(10_000);
    let site = Site::drifted(lake);
    let bench = &site.bench;
    let mut by_git = || {
        bench.shell("rm -rf ../plain; git init -q ../plain; git archive catalog~1 | tar -xC ../plain");
        bench.shell("cd ../plain; git add -A; git -c gc.auto=0 commit -qm Import")
    };
    let [first_import, by_git] = in_turns(ROUNDS, [&mut || Site::new(lake).import(0), &mut by_git]);
    beside("first import", first_import, "`git add -A && git commit`", by_git, (0.5, GIGABYTE));
    let mut day = 1;
    let mut again = || {
        day += 1;
        site.import(day)
    };
    let mut load =
        || bench.program(&python(), &["-c", "import json; json.load(open('../export.json'))"], &[0]);
    let [again, load] = in_turns(ROUNDS, [&mut again, &mut load]);
    beside("re-import, 1% changed", again, "Python's `json.load`", load, (1.0, GIGABYTE));
    bench.shell("git gc -q");
    let table = lake.subject(99);
    bench.purport(&format!("propose {table} --breaking --branch one"), 0);
    let mut cold = || site.audit_without_index(day);
    match std::env::var("PURPORT_0_2_0") {
        Ok(release) => {
            let [cold, release] =
                in_turns(ROUNDS, [&mut cold, &mut || bench.program(&release, &["audit"], &[1])]);
            beside("audit with no index yet", cold, "release 0.2.0", release, (1.5, GIGABYTE));
        }
        Err(_) => {
            println!("| audit with no index yet | | | | `PURPORT_0_2_0` is not set | | | | | not measured |")
        }
    }
    let [audit, review] = in_turns(
        ROUNDS,
        [&mut cold, &mut || bench.checked("review one", 0, ("1 change, 1 breaking; resolves 1 finding", 1))],
    );
    beside("review of one file", review, "the audit with no index", audit, (0.5, GIGABYTE));
    let [status, show, impact, log, blame] = in_turns(
        ROUNDS,
        [
            &mut || bench.program("git", &["status"], &[0]),
            &mut || bench.checked(&format!("show {table}"), 0, ("error  field-type-drift", 1)),
            &mut || bench.purport(&format!("impact {table}"), 0),
            &mut || bench.checked(&format!("log {table}"), 0, ("retyped", lake.revision(99, day))),
            &mut || bench.checked(&format!("blame {table}"), 0, ("hive_type", COLUMNS + INNER_FIELDS + 2)),
        ],
    );
    for (job, cost) in [("show", show), ("impact", impact), ("log", log), ("blame", blame)] {
        beside(&format!("{job} of one table"), cost, "`git status`", status, (2.5, GIGABYTE));
    }
    let (database, name) = (lake.database(50), Lake::name(50));
    bench.shell(&format!(
        "git show catalog:databases/{database}/{name}.json | sed s/parent_id/other_id/ > ../plan.json"
    ));
    let mut plan = || bench.checked("audit --plan ../plan.json", 1, ("error  field-removed", 1));
    let [plan, warm] = in_turns(ROUNDS, [&mut plan, &mut || site.audit(day)]);
    beside("audit of a plan for one table", plan, "the audit with the index", warm, (1.0, GIGABYTE));
    let mut next_morning = || {
        day += 1;
        site.import(day);
        bench.shell("git gc -q");
        site.audit(day)
    };
    let [audit, archive] = in_turns(ROUNDS, [&mut next_morning, &mut || bench.shell(ARCHIVE)]);
    beside("first audit after an import", audit, "`git archive` of both branches", archive, (1.5, GIGABYTE));
}

pub fn asking() {
    const CALLS: usize = 20;
    heading("Search and the MCP server on 10,000 tables");
    let site = Site::drifted(Lake::new(10_000));
    let (bench, table) = (&site.bench, site.lake.subject(99));
    bench.shell("git gc -q");
    for words in ["id", "parnet ids of things"] {
        let mut search = || {
            bench.shell("rm -rf .git/purport");
            bench.checked(&format!("search {words}"), 0, (" more (--limit", 1))
        };
        let [search, audit] = in_turns(ROUNDS, [&mut search, &mut || site.audit_without_index(1)]);
        beside(
            &format!("`search {words}`, no index"),
            search,
            "the audit with no index",
            audit,
            (1.0, GIGABYTE),
        );
    }
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
    let call = |id| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "describe", "arguments": {"subject": table}}});
    let messages = [json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})]
        .into_iter()
        .chain((1..=CALLS).map(call));
    std::fs::write(bench.beside("calls"), String::from_iter(messages.map(|it| format!("{it}\n"))))
        .expect("the calls");
    let mut describe = || {
        let cost = bench.program("sh", &["-c", r#""$0" mcp < ../calls"#, &bench.binary()], &[0]);
        assert_eq!(bench.lines_with("field-type-drift"), CALLS);
        cost
    };
    let mut show =
        || bench.shell(&format!("for _ in $(seq {CALLS}); do '{}' show {table}; done", bench.binary()));
    let [describe, show] = in_turns(ROUNDS, [&mut describe, &mut show]);
    beside(&format!("{CALLS} calls of `describe`"), describe, "as many of `show`", show, (1.0, GIGABYTE));
}

pub fn outputs() {
    heading("The report and an export of 10,000 tables");
    let site = Site::drifted(Lake::new(10_000));
    site.bench.shell("git gc -q");
    let mut fresh_export = || {
        site.bench.shell("rm -rf ../contracts");
        export(&site)
    };
    let [archive, audit, report, export] = in_turns(
        ROUNDS,
        [
            &mut || site.bench.shell(ARCHIVE),
            &mut || site.audit_without_index(1),
            &mut || report(&site),
            &mut fresh_export,
        ],
    );
    beside("report", report, "`git archive` of both branches", archive, (12.0, GIGABYTE));
    beside("export to ODCS", export, "the audit with no index", audit, (3.0, GIGABYTE));
}

fn report(site: &Site) -> Cost {
    site.bench.checked("report --output ../report.html", 0, ("report.html", 1))
}

pub fn memory() {
    heading("100,000 tables");
    alone("audit", Site::drifted(Lake::new(100_000)).audit(1), 300.0);
}

fn export(site: &Site) -> Cost {
    let tables = format!("{} tables", grouped(site.lake.tables));
    site.bench.checked("export --format odcs --output ../contracts", 0, (&tables, 1))
}

pub fn views() {
    heading("10,000 tables and 2,000 views");
    let lake = Lake { views: 2_000, ..Lake::new(10_000) };
    let (site, plain) = (Site::drifted(lake), Site::drifted(Lake::new(12_000)));
    let broken = (0..lake.views).filter(|view| lake.revision(lake.source_of(*view), 1) % 2 == 1).count();
    assert!(broken > 0);
    let mut with_views = || {
        let cost = site.audit_without_index(1);
        assert_eq!(site.bench.lines_with("error  view-broken"), broken);
        cost
    };
    let [ours, theirs] = in_turns(ROUNDS, [&mut with_views, &mut || plain.audit_without_index(1)]);
    beside("audit", ours, "the audit of 12,000 plain tables", theirs, (1.5, GIGABYTE));
}

pub fn sources() {
    heading("10,000 tables in 50 sources");
    let lake = Lake { databases: 50, ..Lake::new(10_000) };
    let [many, one] = [50, 1].map(|sources| {
        let site = Site::new(lake);
        let label = |database: usize| format!("111122223333/xx-west-{}", database % sources + 1);
        let lines: String = (0..sources).map(|source| format!("  {}: {{}}\n", label(source))).collect();
        site.bench.edit("purport.yaml", "format: 2\n", &format!("format: 2\nsources:\n{lines}"));
        for day in [0, 1] {
            let folder = site.bench.beside(&format!("day-{day}"));
            lake.write_by_source(&|database| folder.join(label(database)), day).expect("an export");
        }
        site.bench.purport("import ../day-0 --complete --at 2025-01-01T06:00:00Z", 0);
        site.adopt();
        site.bench.shell("git branch first catalog");
        site
    });
    let import = |site: &Site| {
        site.bench.shell("git branch -f catalog first");
        let arguments = "import ../day-1 --complete --verbose --at 2025-01-02T06:00:00Z";
        site.bench.checked(arguments, 0, ("retyped", lake.tables / lake.period))
    };
    let [ours, theirs] = in_turns(ROUNDS, [&mut || import(&many), &mut || import(&one)]);
    beside("import", ours, "the same tables in one source", theirs, (1.5, GIGABYTE));
    let [ours, theirs] =
        in_turns(ROUNDS, [&mut || many.audit_without_index(1), &mut || one.audit_without_index(1)]);
    beside("audit, no index", ours, "the same tables in one source", theirs, (1.5, GIGABYTE));
}

/// Each job starts from a model without claims, and changes every type.
pub fn claims() {
    heading("Claims for 10,000 tables");
    let site = Site::new(Lake::new(10_000));
    let (bench, lake) = (&site.bench, site.lake);
    site.import(0);
    lake.write_sheet(&bench.beside("meaning.csv")).expect("a sheet");
    bench.purport("adopt", 0);
    site.commit(0);
    let changing = |arguments: &str, claims: usize| {
        bench.shell("git checkout -q .");
        bench.checked(arguments, 0, (&format!("Changed {} claims", grouped(claims)), 1))
    };
    let mut adopt = || {
        bench.shell("rm -r model/db_*");
        bench.purport("adopt", 0)
    };
    let [adopt, of_tables, of_fields, annotate] = in_turns(
        ROUNDS,
        [
            &mut adopt,
            &mut || changing("set * owner=team", lake.tables),
            &mut || changing("set *.*.detail_2.postcode sensitivity=personal", lake.tables),
            &mut || changing("annotate ../meaning.csv", lake.tables * SHEET_CLAIMS),
        ],
    );
    for (job, cost) in [
        ("set, on each table", of_tables),
        ("set, on an inner field of each", of_fields),
        ("annotate", annotate),
    ] {
        beside(job, cost, "`adopt`", adopt, (3.0, GIGABYTE));
    }
}

/// The interpreter itself, since a launcher script's time would count as Python's.
fn python() -> String {
    let found =
        Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output().expect("python3");
    String::from_utf8_lossy(&found.stdout).trim().to_owned()
}

pub fn peers() {
    heading("1,000 tables with flat columns");
    let site = Site::drifted(Lake { nested: false, ..Lake::new(1_000) });
    let (bench, lake) = (&site.bench, site.lake);
    lake.write_contract(&bench.beside("old.yaml"), 0)
        .and_then(|()| lake.write_contract(&bench.beside("new.yaml"), 1))
        .expect("contracts");
    let peers = [
        ("pyodcs", &["diff", "--json"][..], ROUNDS, [1.0 / 6.0, 1.0 / 30.0]),
        ("datacontract", &["breaking", "--no-inline-references"], 1, [0.005; 2]),
    ];
    for (program, arguments, rounds, most) in peers {
        if Command::new(program).arg("--help").output().is_err() {
            println!("| audit | | | | `{program}` is not on the PATH | | | | | not measured |");
            continue;
        }
        let mut theirs =
            || bench.program(program, &[arguments, &["../old.yaml", "../new.yaml"]].concat(), &[0, 1]);
        let [cold, warm, theirs] =
            in_turns(rounds, [&mut || site.audit_without_index(1), &mut || site.audit(1), &mut theirs]);
        assert!(bench.lines_with("integer") > 0, "{program} did not report the retypes");
        let baseline = format!("`{program} {}`", arguments[0]);
        beside("audit with no index yet", cold, &baseline, theirs, (most[0], GIGABYTE));
        beside("audit", warm, &baseline, theirs, (most[1], GIGABYTE));
    }
}

pub fn history() {
    const DAYS: usize = 365;
    heading("365 snapshots of 10,000 tables, and a model commit each month");
    let site = Site::new(Lake::new(10_000));
    let (bench, lake) = (&site.bench, site.lake);
    site.import(0);
    site.adopt();
    for day in 1..DAYS {
        site.import(day);
        if day % 30 == 0 {
            (day / 30..lake.tables).step_by(100).for_each(|table| {
                bench.edit(lake.file(table), "elements:\n", "tags: [reviewed]\nelements:\n")
            });
            site.commit(day);
        }
    }
    let packs = bench.root.join(".git/objects/pack").read_dir().expect("packs").flatten();
    let packs =
        packs.filter(|entry| entry.path().extension().is_some_and(|extension| extension == "pack")).count();
    bench.shell("git gc -q");
    let mut history = || {
        let cost = bench.purport("history --format json", 0);
        let History { points, episodes } = bench.json();
        let errors = points.iter().filter(|point| point.source == "catalog").map(|point| point.summary.error);
        assert!(errors.eq((0..DAYS).map(|day| lake.drifted(day))));
        let drifts = (0..lake.tables).map(|table| lake.revision(table, DAYS - 1).div_ceil(2));
        assert_eq!(episodes.len(), drifts.sum::<usize>());
        cost
    };
    let (table, retypes) = (lake.subject(99), lake.revision(99, DAYS - 1));
    let [git_log, history, log, blame] = in_turns(
        ROUNDS,
        [
            &mut || bench.shell("git log -p --no-renames main catalog"),
            &mut history,
            &mut || bench.checked(&format!("log {table}"), 0, ("retyped", retypes)),
            &mut || bench.checked(&format!("blame {table}"), 0, ("hive_type", COLUMNS + INNER_FIELDS + 2)),
        ],
    );
    let baseline = "`git log -p --no-renames`";
    beside("history, run again", history, baseline, git_log, (1.0, 500.0));
    beside("log of one table", log, baseline, git_log, (0.25, 500.0));
    beside("blame of one table", blame, baseline, git_log, (0.25, 500.0));
    println!("\nThe year of imports left {packs} packs.");
}

type Job = (&'static str, fn(&Site) -> Cost);

/// A command that prints a line with `text` for each drifted table.
fn per_drift(site: &Site, arguments: &str, status: i32, text: &str) -> Cost {
    site.bench.checked(arguments, status, (text, site.lake.drifted(1)))
}

/// Every command that reads or writes the whole lake. Each leaves what the next one needs.
const WHOLE_LAKE: [Job; 15] = [
    ("first import", |site| site.import(0)),
    ("adopt", Site::adopt),
    ("re-import", |site| site.import(1)),
    ("audit", |site| site.audit(1)),
    ("audit as JSON", |site| per_drift(site, "audit --format json", 1, r#""rule": "field-type-drift""#)),
    ("check", |site| site.bench.checked("check", 0, ("0 errors", 1))),
    ("fields", |site| {
        site.bench.checked("fields --format csv", 0, ("db_", site.lake.tables * (COLUMNS + INNER_FIELDS)))
    }),
    ("history", |site| per_drift(site, "history --format csv --episodes", 0, "field-type-drift")),
    ("log", |site| per_drift(site, "log", 0, "retyped")),
    ("blame", |site| site.bench.checked("blame * --older-than 1d", 0, ("owner", site.lake.tables))),
    ("report", report),
    ("export", export),
    ("propose", |site| per_drift(site, "propose * --breaking --branch all --verbose", 0, "retyped")),
    ("review", |site| per_drift(site, "review all", 0, "retyped")),
    ("adopt --update", |site| per_drift(site, "adopt --update --verbose", 0, "retyped")),
];

pub fn growth() {
    for (title, databases, period) in
        [("in 20 databases, 1% drifted", 20, 100), ("in one database, every table drifted", 1, 1)]
    {
        heading(&format!("100,000 tables {title}"));
        let site = |tables| Site::new(Lake { databases, period, ..Lake::new(tables) });
        let (large, small) = (site(100_000), [site(10_000), site(10_000)]);
        for (name, job) in WHOLE_LAKE {
            // Some jobs cannot be repeated, so a small lake on either side evens out the machine's drift.
            let [before, ours, after] = [&small[0], &large, &small[1]].map(job);
            beside(name, ours, "at 10,000", before.mean(after), (15.0, 600.0));
        }
    }
}

pub fn million() {
    heading("1,000,000 tables");
    let site = Site::new(Lake::new(1_000_000));
    alone("first import", site.import(0), 2.0 * GIGABYTE);
    alone("adopt", site.bench.purport("adopt", 0), 2.0 * GIGABYTE);
    alone("re-import, 1% changed", site.import(1), 2.0 * GIGABYTE);
    alone("audit", site.audit(1), 1.2 * GIGABYTE);
}

//! The jobs. Each checks its answer against what the lake is known to hold.

use std::process::Command;

use chrono::{NaiveDate, TimeDelta};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::lake::{COLUMNS, INNER_FIELDS, Lake};
use crate::measure::{Bench, Cost, alone, beside, best_of, heading};

const GIGABYTE: f64 = 1000.0;
const RUNS: usize = 3;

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

fn time(day: usize, hour: u32) -> String {
    let first = NaiveDate::from_ymd_opt(2025, 1, 1).unwrap_or_default();
    format!("{}T{hour:02}:00:00Z", first + TimeDelta::days(day as i64))
}

/// A repository and the lake that it records.
struct Site {
    bench: Bench,
    lake: Lake,
}

impl Site {
    fn new(lake: Lake) -> Self {
        let bench = Bench::new();
        bench.purport("init", 0);
        Self { bench, lake }
    }

    fn import(&self, day: usize) -> Cost {
        self.lake.write_export(&self.bench.beside("export.json"), day).expect("an export");
        let cost = self
            .bench
            .purport(&format!("import ../export.json --complete --verbose --at {}", time(day, 6)), 0);
        assert_eq!(
            self.bench.lines_with("retyped"),
            if day == 0 { 0 } else { self.lake.tables / self.lake.period }
        );
        cost
    }

    /// Every type gets an owner, and every tenth a key, a definition and a reference.
    fn adopt(&self) -> Cost {
        let (bench, lake) = (&self.bench, self.lake);
        let cost = bench.purport("adopt", 0);
        for table in 0..lake.tables {
            let claims =
                if table % 10 == 0 { "definition: One row per thing.\nprimary_key: [id]\n" } else { "" };
            bench.edit(
                lake.file(table),
                "elements:\n",
                &format!("owner: team-{}\n{claims}elements:\n", table % 7),
            );
            if table % 10 == 0 {
                let target = lake.subject((table + 1) % lake.tables);
                bench.edit(
                    lake.file(table),
                    "  parent_id:\n",
                    &format!("  parent_id:\n    references: {target}.parent_id\n"),
                );
            }
        }
        self.commit(0);
        // As `git commit` would have; left undone, it would be charged to the next import.
        bench.shell("git maintenance run --auto --quiet");
        cost
    }

    fn commit(&self, day: usize) {
        self.bench.shell(&format!(
            "git add -A; GIT_COMMITTER_DATE={} git -c gc.auto=0 commit -qm Edit",
            time(day, 12)
        ));
    }

    fn audit(&self, day: usize) -> Cost {
        let cost = self.bench.purport("audit", 1);
        assert_eq!(self.bench.lines_with("error  field-type-drift"), self.lake.drifted(day));
        let [fields, inner] = [COLUMNS, if self.lake.nested { INNER_FIELDS } else { 0 }]
            .map(|each| grouped(each * self.lake.tables));
        assert_eq!(
            (
                self.bench.lines_with(&format!("fields {fields}/{fields} ")),
                self.bench.lines_with(&format!("nested fields 0/{inner}"))
            ),
            (1, 2)
        );
        cost
    }

    /// The first day's tables adopted, and the second day's imported.
    fn drifted(lake: Lake) -> (Self, [Cost; 3]) {
        let site = Self::new(lake);
        let costs = [site.import(0), site.adopt(), site.import(1)];
        (site, costs)
    }
}

fn grouped(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

pub fn daily() {
    heading("10,000 tables");
    let lake = Lake::new(10_000);
    let first_import = best_of(RUNS, || Site::new(lake).import(0));
    let (site, _) = Site::drifted(lake);
    let bench = &site.bench;
    let by_git = best_of(RUNS, || {
        bench.shell("rm -rf ../plain; git init -q ../plain; git archive catalog~1 | tar -xC ../plain");
        bench.shell("cd ../plain; git add -A; git -c gc.auto=0 commit -qm Import")
    });
    beside("first import", first_import, "`git add -A && git commit`", by_git, (0.5, GIGABYTE));
    let mut day = 1;
    let again = best_of(RUNS, || {
        day += 1;
        site.import(day)
    });
    let python = best_of(RUNS, || {
        bench.program(&python(), &["-c", "import json; json.load(open('../export.json'))"], &[0])
    });
    beside("re-import, 1% changed", again, "Python's `json.load`", python, (1.0, GIGABYTE));
    bench.shell("git gc -q");
    let (audit, archive) = (
        best_of(RUNS, || site.audit(day)),
        best_of(RUNS, || bench.shell("git archive main; git archive catalog")),
    );
    beside("audit", audit, "`git archive` of both branches", archive, (8.0, GIGABYTE));
    let one = best_of(RUNS, || bench.purport(&format!("audit {}", lake.subject(99)), 1));
    assert_eq!(bench.lines_with("error  field-type-drift"), 1);
    beside("audit of one table", one, "the full audit", audit, (0.5, GIGABYTE));
    bench.purport(&format!("propose {} --breaking --branch one", lake.subject(99)), 0);
    let review = best_of(RUNS, || bench.purport("review one", 0));
    assert_eq!(bench.lines_with("1 change, 1 breaking; resolves 1 finding"), 1);
    beside("review of one file", review, "the full audit", audit, (0.5, GIGABYTE));
}

/// The interpreter itself, since a launcher script's time would count as Python's.
fn python() -> String {
    let found =
        Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output().expect("python3");
    String::from_utf8_lossy(&found.stdout).trim().to_owned()
}

pub fn peers() {
    heading("1,000 tables with flat columns");
    let (site, _) = Site::drifted(Lake { nested: false, ..Lake::new(1_000) });
    let (bench, lake, audit) = (&site.bench, site.lake, best_of(RUNS, || site.audit(1)));
    lake.write_contract(&bench.beside("old.yaml"), 0)
        .and_then(|()| lake.write_contract(&bench.beside("new.yaml"), 1))
        .expect("contracts");
    let peers = [
        ("pyodcs", &["diff", "--json"][..], RUNS, 0.25),
        ("datacontract", &["breaking", "--no-inline-references"], 1, 0.005),
    ];
    for (program, arguments, runs, most) in peers {
        if Command::new(program).arg("--help").output().is_err() {
            println!("| audit | | | | `{program}` is not on the PATH | | | | | not measured |");
            continue;
        }
        let theirs = best_of(runs, || {
            bench.program(program, &[arguments, &["../old.yaml", "../new.yaml"]].concat(), &[0, 1])
        });
        assert!(bench.lines_with("integer") > 0, "{program} did not report the retypes");
        beside("audit", audit, &format!("`{program} {}`", arguments[0]), theirs, (most, GIGABYTE));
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
    let git_log = best_of(RUNS, || bench.shell("git log -p --no-renames main catalog"));
    let (baseline, history) =
        ("`git log -p --no-renames`", best_of(RUNS, || bench.purport("history --format json", 0)));
    let History { points, episodes } = bench.json();
    let errors = points.iter().filter(|point| point.source == "catalog").map(|point| point.summary.error);
    assert!(errors.eq((0..DAYS).map(|day| lake.drifted(day))));
    assert_eq!(
        episodes.len(),
        (0..lake.tables).map(|table| lake.revision(table, DAYS - 1).div_ceil(2)).sum::<usize>()
    );
    beside("history", history, baseline, git_log, (4.0, 500.0));
    let log = best_of(RUNS, || bench.purport(&format!("log {}", lake.subject(99)), 0));
    assert_eq!(bench.lines_with("retyped"), lake.revision(99, DAYS - 1));
    beside("log of one table", log, baseline, git_log, (0.25, 500.0));
    let blame = best_of(RUNS, || bench.purport(&format!("blame {}", lake.subject(99)), 0));
    assert_eq!(bench.lines_with("hive_type"), COLUMNS + INNER_FIELDS + 2);
    beside("blame of one table", blame, baseline, git_log, (0.25, 500.0));
    println!("\nThe year of imports left {packs} packs.");
}

/// Every command that reads or writes the whole lake.
fn all_commands(lake: Lake) -> Vec<(&'static str, Cost)> {
    let (site, [first_import, adopt, again]) = Site::drifted(lake);
    let (bench, drifted) = (&site.bench, lake.drifted(1));
    let mut costs = vec![
        ("first import", first_import),
        ("adopt", adopt),
        ("re-import", again),
        ("audit", site.audit(1)),
    ];
    for (name, arguments, status, line, expected) in [
        ("audit as JSON", "audit --format json", 1, "\"rule\": \"field-type-drift\"", drifted),
        ("check", "check", 0, "0 errors", 1),
        ("fields", "fields --format csv", 0, "db_", lake.tables * (COLUMNS + INNER_FIELDS)),
        ("history", "history --format csv --episodes", 0, "field-type-drift", drifted),
        ("log", "log", 0, "retyped", drifted),
        ("blame", "blame * --older-than 1d", 0, "owner", lake.tables),
        ("report", "report --output ../report.html", 0, "report.html", 1),
        (
            "export",
            "export --format odcs --output ../contracts",
            0,
            &format!("{} tables", grouped(lake.tables)),
            1,
        ),
        ("propose", "propose * --breaking --branch all --verbose", 0, "retyped", drifted),
        ("review", "review all", 0, "retyped", drifted),
        ("adopt --update", "adopt --update --verbose", 0, "retyped", drifted),
    ] {
        costs.push((name, bench.purport(arguments, status)));
        assert_eq!(bench.lines_with(line), expected, "{name}");
    }
    costs
}

pub fn growth() {
    for (title, databases, period) in
        [("in 20 databases, 1% drifted", 20, 100), ("in one database, every table drifted", 1, 1)]
    {
        heading(&format!("100,000 tables {title}"));
        let [small, large] =
            [10_000, 100_000].map(|tables| all_commands(Lake { tables, databases, period, nested: true }));
        for ((name, small), (_, large)) in small.into_iter().zip(large) {
            beside(name, large, "at 10,000", small, (12.0, GIGABYTE));
        }
    }
}

pub fn million() {
    heading("1,000,000 tables");
    let site = Site::new(Lake::new(1_000_000));
    alone("first import", site.import(0));
    alone("adopt", site.bench.purport("adopt", 0));
    alone("re-import, 1% changed", site.import(1));
    alone("audit", site.audit(1));
}

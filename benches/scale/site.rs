//! The daily steps on a seeded lake. Each checks its answer against what the lake is known to hold.

use chrono::{NaiveDate, TimeDelta};

use crate::lake::{COLUMNS, INNER_FIELDS, Lake, VIEW_COLUMNS};
use crate::measure::{Bench, Cost};

fn time(day: usize, hour: u32) -> String {
    let first = NaiveDate::from_ymd_opt(2025, 1, 1).unwrap_or_default();
    format!("{}T{hour:02}:00:00Z", first + TimeDelta::days(day as i64))
}

/// A repository and the lake that it records.
pub struct Site {
    pub bench: Bench,
    pub lake: Lake,
}

impl Site {
    pub fn new(lake: Lake) -> Self {
        let bench = Bench::new();
        bench.purport("init", 0);
        Self { bench, lake }
    }

    pub fn import(&self, day: usize) -> Cost {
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
    pub fn adopt(&self) -> Cost {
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

    pub fn commit(&self, day: usize) {
        self.bench.shell(&format!(
            "git add -A; GIT_COMMITTER_DATE={} git -c gc.auto=0 commit -qm Edit",
            time(day, 12)
        ));
    }

    pub fn audit(&self, day: usize) -> Cost {
        let cost = self.bench.purport("audit", 1);
        assert_eq!(self.bench.lines_with("error  field-type-drift"), self.lake.drifted(day));
        // No test has enough drifted tables to be dated in several parts.
        assert!(self.bench.lines_with("(clean on 2025-") >= self.lake.drifted(day), "a drift has no date");
        let fields = grouped(COLUMNS * self.lake.tables + VIEW_COLUMNS * self.lake.views);
        let inner = grouped(if self.lake.nested { INNER_FIELDS } else { 0 } * self.lake.tables);
        assert_eq!(
            (
                self.bench.lines_with(&format!("fields {fields}/{fields} ")),
                self.bench.lines_with(&format!("nested fields 0/{inner}"))
            ),
            (1, 3)
        );
        cost
    }

    pub fn audit_without_index(&self, day: usize) -> Cost {
        self.bench.shell("rm -rf .git/purport");
        self.audit(day)
    }

    /// The first day's tables adopted, and the second day's imported.
    pub fn drifted(lake: Lake) -> Self {
        let site = Self::new(lake);
        site.import(0);
        site.adopt();
        site.import(1);
        site
    }
}

pub fn grouped(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

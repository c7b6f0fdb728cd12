//! Real repositories and the real binary, with the clock, the author and git's configuration pinned.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::rc::Rc;
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;

pub const NOW: &str = "2026-06-01T12:00:00Z";
pub const PARQUET: &str = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe";

/// The rules that `purport explain` lists under the heading `drift`.
static DRIFT_RULES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let index = Lake::empty().ok("explain").stdout;
    let section = index.lines().skip_while(|line| *line != "drift").skip(1);
    let rules: Vec<_> = section.map_while(|line| line.split_whitespace().next()).map(str::to_owned).collect();
    // With an empty list, every test that expects no drift would pass.
    assert!(!rules.is_empty(), "no drift rules in:\n{index}");
    rules
});

/// Property tests run the same cases every time.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(20_260_302);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        max_shrink_iters: 60,
        failure_persistence: None,
        ..Default::default()
    }
}

/// A Parquet table. `columns` is `name type; name type`, with partition keys after a `|`.
pub fn table(id: &str, columns: &str) -> Value {
    let list = |text: &str| -> Vec<Value> {
        let columns = text.split(';').filter_map(|column| column.trim().split_once(' '));
        columns.map(|(name, hive_type)| json!({"Name": name, "Type": hive_type})).collect()
    };
    let (database, name) = id.split_once('.').unwrap();
    let (columns, keys) = columns.split_once('|').unwrap_or((columns, ""));
    json!({
        "Name": name,
        "DatabaseName": database,
        "CatalogId": "111122223333",
        "TableType": "EXTERNAL_TABLE",
        "Description": "A table",
        "Parameters": {"classification": "parquet"},
        "PartitionKeys": list(keys),
        "StorageDescriptor": {
            "Columns": list(columns),
            "Location": format!("s3://lake/{name}/"),
            "InputFormat": "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
            "SerdeInfo": {"SerializationLibrary": PARQUET},
        },
    })
}

/// `value` with what stands at a JSON pointer replaced or added.
pub fn with(mut value: Value, pointer: &str, new: impl Into<Value>) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    value.pointer_mut(parent).unwrap()[key] = new.into();
    value
}

/// A table that `serde` reads as text, with these serde parameters.
pub fn text_table(id: &str, columns: &str, serde: &str, parameters: Value) -> Value {
    let table = with(
        table(id, columns),
        "/StorageDescriptor/InputFormat",
        "org.apache.hadoop.mapred.TextInputFormat",
    );
    with(
        table,
        "/StorageDescriptor/SerdeInfo",
        json!({"SerializationLibrary": serde, "Parameters": parameters}),
    )
}

pub fn csv(id: &str, delimiter: &str) -> Value {
    let parameters = json!({"field.delim": delimiter, "serialization.format": delimiter});
    text_table(id, "id int; name string", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", parameters)
}

/// An Athena view. `columns` is `name type; name type`, in Trino's types.
pub fn view(id: &str, sql: &str, columns: &str) -> Value {
    let (database, name) = id.split_once('.').unwrap();
    let columns = columns.split(';').filter_map(|column| column.trim().split_once(' '));
    let columns = Vec::from_iter(columns.map(|(name, trino_type)| json!({"name": name, "type": trino_type})));
    let definition =
        json!({"originalSql": sql, "catalog": "awsdatacatalog", "schema": database, "columns": columns});
    let encoded = base64::Engine::encode(&base64::engine::general_purpose::STANDARD, definition.to_string());
    json!({
        "Name": name, "DatabaseName": database, "CatalogId": "111122223333", "TableType": "VIRTUAL_VIEW",
        "Description": "A view", "Parameters": {"presto_view": "true"}, "StorageDescriptor": {"Columns": []},
        "ViewOriginalText": format!("/* Presto View: {encoded} */"), "ViewExpandedText": "/* Presto View */",
    })
}

pub fn export(tables: &[Value]) -> String {
    format!("{:#}\n", json!({"TableList": tables}))
}

/// The named members of each item of a JSON list, joined by spaces.
pub fn rows(list: &Value, members: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let row = |item: &Value| {
        members
            .iter()
            .map(|member| text(item.pointer(&format!("/{member}")).unwrap()))
            .collect::<Vec<_>>()
            .join(" ")
    };
    list.as_array().unwrap().iter().map(row).collect()
}

/// `rule subject severity` of a report's drift findings, sorted.
pub fn drift_in(report: &Value) -> Vec<String> {
    let mut found = rows(&report["findings"], &["rule", "subject", "severity"]);
    found.retain(|finding| DRIFT_RULES.iter().any(|rule| finding.split(' ').next() == Some(rule)));
    found.sort();
    found
}

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

/// Output, errors and status together, for snapshots.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stderr =
            if self.stderr.is_empty() { String::new() } else { format!("--- stderr\n{}", self.stderr) };
        write!(f, "{}{stderr}--- exit {}", self.stdout, self.status)
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self}");
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}:\n{self}");
        self
    }

    #[track_caller]
    pub fn complains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "stderr lacks {text:?}:\n{self}");
        self
    }
}

/// A folder to run in, inside a scratch folder that also holds exports and clones.
#[derive(Clone)]
pub struct Lake {
    scratch: Rc<TempDir>,
    pub root: PathBuf,
}

impl Lake {
    /// Nothing but an empty folder.
    pub fn empty() -> Self {
        let scratch = Rc::new(TempDir::new().unwrap());
        Self { root: scratch.path().to_owned(), scratch }.sibling("lake")
    }

    /// Most tests import in March and ask in June, so snapshots may be a year old.
    pub fn new() -> Self {
        let lake = Self::empty();
        lake.ok("init");
        lake.edit("purport.yaml", "# max_snapshot_age: 14d", "max_snapshot_age: 1y");
        lake
    }

    /// `tables` imported at 06:00 on 1 March 2026, adopted, and committed an hour later.
    pub fn governing(tables: &[Value]) -> Self {
        let lake = Self::new();
        lake.import(tables, "--at 2026-03-01T06:00:00Z");
        lake.ok("adopt");
        lake.commit_at("Adopt", "2026-03-01T07:00:00Z");
        lake
    }

    pub fn limit_snapshot_age(&self, age: &str) {
        self.edit("purport.yaml", "max_snapshot_age: 1y", &format!("max_snapshot_age: {age}"));
    }

    /// Another folder in the same scratch folder.
    pub fn sibling(&self, name: &str) -> Self {
        let root = self.scratch.path().join(name);
        fs::create_dir_all(&root).unwrap();
        Self { root, scratch: self.scratch.clone() }
    }

    /// `git clone FLAGS` of this repository into a sibling.
    pub fn cloned(&self, name: &str, flags: &str) -> Self {
        let clone = self.sibling(name);
        clone.git(&format!("clone -q {flags} file://{} .", self.root.display()));
        clone
    }

    /// `arguments` are split as a shell would.
    pub fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.root).env_clear();
        command
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.scratch.path())
            .env("TMPDIR", self.scratch.path());
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
            command.env(format!("GIT_{role}_DATE"), NOW);
        }
        command
    }

    pub fn purport(&self, arguments: &str) -> Command {
        let clock = if arguments.contains("--now") { String::new() } else { format!("--now {NOW} ") };
        self.unpinned(&(clock + arguments))
    }

    /// Without `--now`, for what depends on its absence.
    pub fn unpinned(&self, arguments: &str) -> Command {
        self.command(assert_cmd::cargo::cargo_bin!("purport"), arguments)
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.purport(arguments).output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        self.run(arguments).exits(0)
    }

    /// Exit 2 with each of `words` on stderr, nothing on stdout, and no file or branch changed.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, words: &[&str]) {
        let state = || {
            ["for-each-ref", "status --porcelain --untracked-files=all", "diff"]
                .map(|question| self.try_git(question).stdout)
        };
        let before = state();
        let run = words.iter().fold(self.run(arguments).exits(2), |run, word| run.complains(word));
        assert_eq!((run.stdout.as_str(), state()), ("", before));
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        let run = self.run(&format!("{arguments} --format json"));
        serde_json::from_str(&run.stdout).unwrap_or_else(|error| panic!("{error}:\n{run}"))
    }

    /// `rule subject severity` of each finding of an audit with these arguments.
    #[track_caller]
    pub fn findings(&self, arguments: &str) -> Vec<String> {
        rows(&self.json(&format!("audit {arguments}"))["findings"], &["rule", "subject", "severity"])
    }

    #[track_caller]
    pub fn drift(&self) -> Vec<String> {
        drift_in(&self.json("audit"))
    }

    /// Saves a file outside the repository, and returns its path.
    pub fn input(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.sibling("inputs").root.join(name);
        fs::write(&path, contents).unwrap();
        path.display().to_string()
    }

    /// One `get-tables` export per database, imported together.
    #[track_caller]
    pub fn import(&self, tables: &[Value], flags: &str) -> Run {
        let mut by_database = std::collections::BTreeMap::<_, Vec<_>>::new();
        tables.iter().for_each(|table| {
            by_database.entry(table["DatabaseName"].to_string()).or_default().push(table.clone())
        });
        let stream: String = by_database.values().map(|tables| export(tables)).collect();
        self.ok(&format!("import {} {flags}", self.input("export.json", stream)))
    }

    /// The CSV that an engine would give for the exported check of `test` on `subject`.
    #[track_caller]
    pub fn check_result(
        &self,
        flags: &str,
        (subject, test): (&str, &str),
        at: &str,
        [violations, rows]: [u64; 2],
    ) -> String {
        let folder = TempDir::new_in(self.scratch.path()).unwrap();
        self.ok(&format!("export --format checks -o {} {flags}", folder.path().display()));
        let files = walkdir::WalkDir::new(&folder)
            .into_iter()
            .flatten()
            .filter_map(|it| fs::read_to_string(it.path()).ok());
        let is_it = |query: &String| query.contains(&format!("'{subject}' AS \"subject\",\n  '{test}' AS"));
        let query =
            files.into_iter().find(is_it).unwrap_or_else(|| panic!("no check of {test} on {subject}"));
        let columns = query.lines().filter_map(|line| {
            line.strip_prefix("  ")?.trim_end_matches(',').strip_suffix('"')?.rsplit_once(" AS \"")
        });
        let cell = |(value, name): (&str, &str)| match name {
            "violations" => violations.to_string(),
            "rows" => rows.to_string(),
            "checked_at" => format!("{at}.000 UTC"),
            _ => value[1..value.len() - 1].replace("''", "'"),
        };
        let (header, row): (Vec<_>, Vec<_>) = columns.take(9).map(|column| (column.1, cell(column))).unzip();
        format!("\"{}\"\n\"{}\"\n", header.join("\",\""), row.join("\",\""))
    }

    /// Records one whole run over ten rows.
    #[track_caller]
    pub fn prove(&self, check: (&str, &str), at: &str, violations: u64) -> Run {
        self.ok(&format!(
            "prove {}",
            self.input("result.csv", self.check_result("", check, at, [violations, 10]))
        ))
    }

    /// `subject claim state` of each claim.
    #[track_caller]
    pub fn states(&self, arguments: &str) -> Vec<String> {
        rows(&self.json(&format!("proofs {arguments}"))["proofs"], &["subject", "claim", "state"])
    }

    pub fn try_git(&self, arguments: &str) -> Run {
        self.command("git", arguments).output().unwrap().into()
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        self.try_git(arguments).exits(0).stdout.trim_end().to_owned()
    }

    #[track_caller]
    pub fn git_as(&self, author: &str, time: &str, arguments: &str) {
        let mut command = self.command("git", arguments);
        command.env("GIT_AUTHOR_NAME", author).env("GIT_AUTHOR_DATE", time).env("GIT_COMMITTER_DATE", time);
        Run::from(command.output().unwrap()).exits(0);
    }

    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.commit_at(message, NOW);
    }

    #[track_caller]
    pub fn commit_at(&self, message: &str, time: &str) {
        self.git("add -A");
        self.git_as("Test", time, &format!("commit -q --allow-empty -m '{message}'"));
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn append(&self, path: &str, text: &str) {
        self.write(path, self.read(path) + text);
    }

    /// Replaces the first `old`, which must be there.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} lacks {old:?}:\n{text}");
        self.write(path, text.replacen(old, new, 1));
    }
}

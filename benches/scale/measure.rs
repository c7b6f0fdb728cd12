//! Runs programs, measures them, and prints each beside its baseline.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use serde::de::DeserializeOwned;
use wait4::Wait4;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// User and system seconds, those of child processes included.
    pub cpu: f64,
    pub wall: f64,
    pub megabytes: f64,
}

impl Cost {
    pub fn mean(self, other: Self) -> Self {
        Self {
            cpu: self.cpu.midpoint(other.cpu),
            wall: self.wall.midpoint(other.wall),
            megabytes: self.megabytes.midpoint(other.megabytes),
        }
    }
}

/// Each job's run with the least CPU time. They take turns, since a shared machine's speed drifts.
pub fn in_turns<const N: usize>(rounds: usize, mut jobs: [&mut dyn FnMut() -> Cost; N]) -> [Cost; N] {
    let mut best = [Cost { cpu: f64::INFINITY, ..Cost::default() }; N];
    for _ in 0..rounds {
        for (job, best) in jobs.iter_mut().zip(&mut best) {
            *best = std::cmp::min_by(*best, job(), |a, b| a.cpu.total_cmp(&b.cpu));
        }
    }
    best
}

/// A scratch folder with a repository in it, and the output of the last command beside that.
pub struct Bench {
    scratch: tempfile::TempDir,
    pub root: PathBuf,
}

impl Bench {
    pub fn new() -> Self {
        let keep = std::env::args().any(|argument| argument == "--keep");
        let scratch = tempfile::Builder::new().prefix("purport-bench-").disable_cleanup(keep).tempdir();
        let scratch = scratch.expect("a scratch folder");
        if keep {
            eprintln!("keeping {}", scratch.path().display());
        }
        let root = scratch.path().join("repository");
        std::fs::create_dir(&root).expect("a scratch folder");
        // Maintenance stays in the foreground, so that it is measured and ends with its command.
        let settings = "[user]\nname = bench\nemail = bench@example.com\n[gc]\nautoDetach = false\n[maintenance]\nautoDetach = false\n";
        std::fs::write(scratch.path().join("gitconfig"), settings).expect("a scratch file");
        Self { scratch, root }
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn run(&self, program: &str, arguments: &[&str], statuses: &[i32], out: Stdio) -> Cost {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root).stdout(out);
        command.env("GIT_CONFIG_GLOBAL", self.beside("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        let started = Instant::now();
        let used = command
            .spawn()
            .and_then(|child| child.wait4())
            .unwrap_or_else(|error| panic!("{program}: {error}"));
        assert!(
            used.status.code().is_some_and(|code| statuses.contains(&code)),
            "{program} {arguments:?}: {}",
            used.status
        );
        let cpu = (used.rusage.utime + used.rusage.stime).as_secs_f64();
        Cost { cpu, wall: started.elapsed().as_secs_f64(), megabytes: used.rusage.maxrss as f64 / 1e6 }
    }

    /// Keeps the output for `lines_with` and `json`.
    pub fn program(&self, program: &str, arguments: &[&str], statuses: &[i32]) -> Cost {
        self.run(
            program,
            arguments,
            statuses,
            File::create(self.beside("output")).expect("a scratch file").into(),
        )
    }

    /// `PURPORT` names another build to measure, such as an earlier release.
    pub fn binary(&self) -> String {
        std::env::var("PURPORT").unwrap_or_else(|_| env!("CARGO_BIN_EXE_purport").to_owned())
    }

    pub fn purport(&self, arguments: &str, status: i32) -> Cost {
        self.program(&self.binary(), &Vec::from_iter(arguments.split(' ')), &[status])
    }

    /// Requires that so many lines of the output hold `text`.
    pub fn checked(&self, arguments: &str, status: i32, (text, lines): (&str, usize)) -> Cost {
        let cost = self.purport(arguments, status);
        assert_eq!(self.lines_with(text), lines, "{arguments}");
        cost
    }

    /// Its output is thrown away, which favours the baseline.
    pub fn shell(&self, script: &str) -> Cost {
        self.run("sh", &["-ec", script], &[0], Stdio::null())
    }

    /// Line by line: a child's peak memory counts ours too, so this process must stay small.
    pub fn lines_with(&self, text: &str) -> usize {
        let output = BufReader::new(File::open(self.beside("output")).expect("the last output"));
        std::io::BufRead::lines(output).map_while(Result::ok).filter(|line| line.contains(text)).count()
    }

    pub fn json<T: DeserializeOwned>(&self) -> T {
        serde_json::from_reader(BufReader::new(File::open(self.beside("output")).expect("the last output")))
            .expect("JSON")
    }

    pub fn edit(&self, file: impl AsRef<Path>, old: &str, new: &str) {
        let path = self.root.join(file);
        let text = std::fs::read_to_string(&path).expect("a type file");
        assert!(text.contains(old), "{} lacks {old}", path.display());
        std::fs::write(path, text.replacen(old, new, 1)).expect("a type file");
    }
}

pub fn heading(title: &str) {
    println!(
        "\n{title}\n\n| job | CPU s | wall s | MB | baseline | CPU s | wall s | MB | ratio | target |\n|---|--:|--:|--:|---|--:|--:|--:|--:|---|"
    );
}

fn cells(cost: Cost) -> String {
    format!("{:.2} | {:.2} | {:.0}", cost.cpu, cost.wall, cost.megabytes)
}

pub static MISSED: AtomicUsize = AtomicUsize::new(0);

fn verdict(is_met: bool) -> &'static str {
    MISSED.fetch_add(usize::from(!is_met), Ordering::Relaxed);
    if is_met { "met" } else { "MISSED" }
}

pub fn alone(job: &str, ours: Cost, megabytes: f64) {
    println!(
        "| {job} | {} | | | | | | {megabytes} MB: {} |",
        cells(ours),
        verdict(ours.megabytes < megabytes)
    );
}

/// `most` is the target, as a ratio of CPU times and as megabytes.
pub fn beside(job: &str, ours: Cost, baseline: &str, theirs: Cost, most: (f64, f64)) {
    let ratio = ours.cpu / theirs.cpu;
    let verdict = verdict(ratio <= most.0 && ours.megabytes < most.1);
    let memory = if most.1.is_finite() { format!(", {} MB", most.1) } else { String::new() };
    println!(
        "| {job} | {} | {baseline} | {} | {ratio:.3} | {:.3}{memory}: {verdict} |",
        cells(ours),
        cells(theirs),
        most.0
    );
}

//! The generated pages are current, and the commands in the others work.

use std::fs;
use std::path::PathBuf;

use crate::common::{Lake, Run};

fn project(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn page(path: &str) -> String {
    fs::read_to_string(project(path)).unwrap()
}

#[track_caller]
fn assert_current(path: &str, text: String) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(project(path), &text).unwrap();
    }
    assert!(page(path) == text, "{path} is out of date: run `UPDATE_DOCS=1 cargo test docs::`");
}

#[test]
fn the_command_reference_is_current_and_each_command_has_an_example() {
    let lake = Lake::empty();
    let help = |arguments: &str| {
        String::from_iter(lake.ok(arguments).stdout.lines().flat_map(|line| [line.trim_end(), "\n"]))
    };
    let overview = help("-h");
    let listed = overview.split_once("Usage:").unwrap().1.split_once("Options:").unwrap().0;
    let names = listed.lines().filter(|line| line.starts_with("  ") && !line.starts_with("   "));
    let names = names.filter_map(|line| line.split_whitespace().next());
    let mut text =
        format!("# Commands\n\nGenerated from `purport -h` and each command's `-h`.\n\n```\n{overview}```\n");
    for name in names {
        let (short, long) = (help(&format!("{name} -h")), help(&format!("{name} --help")));
        let (about, usage) = (long.split("Usage:").next().unwrap(), short.split_once("Usage:").unwrap().1);
        let (own, global) = usage.split_once("Global options:").unwrap();
        let examples = global.split_once("\nExample").unwrap_or_else(|| panic!("{name} has no example")).1;
        text += &format!("\n## {name}\n\n{about}```\nUsage:{own}Example{examples}```\n");
    }
    assert_current("docs/cli.md", text);
}

#[test]
fn the_rules_index_is_current_and_every_page_has_a_rule() {
    let mut text = "# Rules\n\nGenerated from `purport explain`. `rules` in [purport.yaml](model.md#purportyaml) changes a severity.\n".to_owned();
    text += "`audit` runs all but the model and review rules; `check` runs the model rules, `reference-broken` and `owner-unknown`.\n";
    let mut rules = 0;
    for line in
        Lake::empty().ok("explain").stdout.lines().filter(|line| !line.is_empty() && !line.starts_with('`'))
    {
        text += &match Vec::from_iter(line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()))[..] {
            [id, severity, summary] => {
                rules += 1;
                format!("| [`{id}`](rules/{id}.md) | {severity} | {summary} |\n")
            }
            _ => format!(
                "\n## {}{}\n\n| rule | default | fires when |\n|---|---|---|\n",
                line[..1].to_uppercase(),
                &line[1..]
            ),
        };
    }
    assert_eq!(rules, project("docs/rules").read_dir().unwrap().count());
    assert_current("docs/rules.md", text);
}

/// Runs the `sh` blocks of a text. Only a line that says so may exit with 1, and it must.
#[cfg(unix)]
fn run_blocks(lake: &Lake, text: &str) -> Run {
    let script: String =
        text.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    let script = lake.input("page.sh", script.replace("# exits 1", "&& exit 9 || test $? = 1"));
    let programs = PathBuf::from(env!("CARGO_BIN_EXE_purport")).with_file_name("");
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    Run::from(lake.command("sh", &format!("-e {script}")).env("PATH", path).output().unwrap()).exits(0)
}

#[cfg(unix)]
#[test]
fn the_quickstart_runs_as_written() {
    let lake = Lake::empty();
    run_blocks(&lake, &page("docs/quickstart.md"))
        .prints("sales.customers.home.postcode")
        .prints("the join to sales.customers.id")
        .prints("+    unconfirmed:");
    lake.run("-C lake audit").exits(1).prints("reference-type-mismatch");
}

#[cfg(unix)]
#[test]
fn the_guide_runs_in_the_demo() {
    let lake = Lake::empty();
    lake.ok("demo .");
    run_blocks(&lake, &page("docs/guide.md")).prints("sales.orders.customer_id");
}

#[cfg(unix)]
#[test]
fn the_commands_of_the_manual_run_in_the_demo() {
    let lake = Lake::empty();
    lake.ok("demo .");
    let history = page("docs/history.md");
    let commands = Vec::from_iter(
        history.lines().filter_map(|line| line.split_once("? | `purport ")?.1.strip_suffix("` |")),
    );
    assert!(commands.len() > 10);
    run_blocks(&lake, &page("docs/changes.md")).prints("from string to bigint");
    run_blocks(&lake, &page("docs/queries.md")).prints("name: email").prints("personal");
    run_blocks(&lake, &page("docs/workflow.md")).prints("Should approve");
    run_blocks(&lake, &page("docs/sensitivity.md")).prints("personal (from sales.orders.ship_to.postcode)");
    run_blocks(&lake, &page("docs/lineage.md")).prints("hash of sales.customers.email");
    run_blocks(&lake, &page("docs/proofs.md")).prints("refuted").prints("stale");
    run_blocks(&lake, &page("docs/annotate.md")).prints("Nothing to change");
    for command in commands {
        let run = lake.run(command);
        assert!(run.status == 0 || (run.status == 1 && command.starts_with("audit")), "{command}:\n{run}");
    }
}

#[cfg(unix)]
#[test]
fn the_jobs_of_a_matrix_meet_and_their_csv_fits_the_athena_table() {
    use crate::common::{export, table};

    let tables = ["crm", "sales"].map(|database| table(&format!("{database}.t"), "id int"));
    let remote = Lake::governing(&tables).cloned("remote.git", "--bare");
    let text = page("docs/performance.md");
    let section = text.split_once("## Past one machine").unwrap().1;
    let declared = section.split_once("purport_history (").unwrap().1.split_once(')').unwrap().0;
    let columns =
        declared.split(',').map(|column| column.split_whitespace().next().unwrap().trim_matches('`'));
    let header = Vec::from_iter(columns).join(",");
    for (database, clone) in ["crm", "sales"].map(|database| (database, remote.cloned(database, ""))) {
        let found = clone.input("found.json", export(&[table(&format!("{database}.t"), "id int; new int")]));
        let stand_in = format!("aws() {{ if [ $1 = glue ]; then cat {found}; else cat > history.csv; fi; }}");
        run_blocks(&clone, &format!("```sh\nDATABASE={database}\n{stand_in}\n```{section}"));
        assert_eq!(clone.read("history.csv").lines().next(), Some(header.as_str()));
    }
    assert_eq!(remote.drift(), ["field-added crm.t.new warning", "field-added sales.t.new warning"]);
}

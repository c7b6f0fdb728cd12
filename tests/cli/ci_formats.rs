//! The formats that CI systems read, and the CI files that `init` writes.

use quick_xml::events::Event;
use serde_json::Value;

use crate::common::{Lake, rows, table, with};

const ORDERS: &str = "model/sales/orders.yaml";
const HOSTILE: &str = "``` @all #12 [a](b) <img src=x> ]]> 100%0A\n::error::x\r/close ##[error]\u{1}\u{ffff}";

/// `sales.orders.id` is retyped, `note` is new, and `sales.extra` has no type.
fn drifted() -> Lake {
    let lake = Lake::governing(&[table("sales.orders", "id bigint")]);
    let now = [table("sales.orders", "id string; note string"), table("sales.extra", "id int")];
    lake.import(&now, "--at 2026-03-02");
    lake
}

fn gitlab(lake: &Lake, command: &str) -> Value {
    serde_json::from_str(&lake.run(&format!("{command} --format gitlab")).stdout).unwrap()
}

/// The names of a well-formed document's elements, in order.
fn elements(xml: &str) -> Vec<String> {
    let (mut reader, mut names) = (quick_xml::Reader::from_str(xml), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => {
                assert!(tag.attributes().all(|attribute| attribute.is_ok()));
                names.push(tag.name().as_ref().to_owned());
            }
            Event::Eof => return names,
            _ => {}
        }
    }
}

fn failures(xml: &str) -> usize {
    let failures = elements(xml).iter().filter(|name| *name == "failure").count();
    assert!(xml.contains(&format!(r#"failures="{failures}""#)), "{xml}");
    failures
}

/// What is left of a line of Markdown without its code spans, by CommonMark's rule.
fn outside_code(line: &str) -> String {
    let chars: Vec<_> = line.chars().collect();
    let (mut fence, mut outside) = (None, String::new());
    for run in chars.chunk_by(|a, b| (*a == '`') == (*b == '`')) {
        match fence {
            None if run[0] == '`' => fence = Some(run),
            None => outside.extend(run),
            Some(open) if open == run => fence = None,
            Some(_) => {}
        }
    }
    assert_eq!(fence, None, "{line}");
    outside
}

#[test]
fn every_format_of_every_command_exits_as_text_does() {
    let lake = drifted();
    for format in ["markdown", "github", "gitlab", "junit"] {
        for (command, status) in [("audit", 1), ("audit --fail-on never", 0), ("check", 0), ("review", 0)] {
            lake.run(&format!("{command} --format {format}")).exits(status);
        }
    }
}

#[test]
fn markdown_puts_errors_first_and_counts_the_notes_it_leaves_out() {
    let lake = drifted();
    let comment = lake.run("audit --format markdown").prints("**Left out:** 2 notes.").stdout;
    let titles: Vec<_> = comment.lines().filter(|line| line.starts_with('#')).collect();
    assert_eq!(titles, ["## purport audit", "### Errors", "### Warnings"]);
    assert!(comment.contains("  - governed `bigint`\n  - observed `string`\n"), "{comment}");
    assert!(!lake.run("audit --format markdown --verbose").prints("### Notes").stdout.contains("Left out"));
}

#[test]
fn a_huge_review_fits_a_comment_and_keeps_both_its_errors_and_its_policy_changes() {
    let columns: Vec<_> = (0..1500).map(|number| format!("列{number} bigint")).collect();
    let lake = Lake::governing(&[table("sales.orders", &columns.join(";"))]);
    lake.write(ORDERS, lake.read(ORDERS).replace("bigint", "date"));
    let excluded: Vec<_> = (0..3000).map(|number| format!("scratch{number}.*")).collect();
    lake.append("purport.yaml", &format!("exclude: [{}]\n", excluded.join(", ")));
    let comment = lake.run("review --format markdown --verbose").exits(1).stdout;
    assert!((60_000..65_536).contains(&comment.len()), "{}", comment.len());
    let titles: Vec<_> = comment.lines().filter(|line| line.starts_with("###")).collect();
    assert_eq!(titles, ["### ⚠️ This proposal changes the rules that judge it", "### Introduces errors"]);
    let errors = 1500 - comment.matches("- **field-type-drift**").count();
    let left_out = comment.lines().find(|line| line.starts_with("**Left out:**")).unwrap().replace(',', "");
    assert!(
        left_out.contains(&format!("policy changes {errors} errors 1500 breaking changes")),
        "{left_out}"
    );
}

#[test]
fn paths_start_at_the_top_of_the_repository_and_a_finding_may_have_none() {
    let outer = Lake::empty();
    outer.git("init -q -b main");
    outer.ok("init a,b");
    let lake = outer.sibling("lake/a,b");
    lake.import(&[table("sales.orders", "id bigint")], "--at 2026-03-01");
    lake.ok("adopt");
    lake.import(&[table("sales.orders", "id string"), table("sales.extra", "id int")], "--at 2026-03-02");
    let line = lake.read(ORDERS).lines().position(|line| line == "  id:").unwrap() + 1;
    lake.run("audit --format github")
        .prints(&format!("::error file=a%2Cb/{ORDERS},line={line},title=field-type-drift::sales.orders.id: "))
        .prints("::notice title=dataset-ungoverned::sales.extra: ");
    let issues =
        rows(&gitlab(&lake, "audit"), &["check_name", "severity", "location/path", "location/lines/begin"]);
    assert_eq!(issues[0], format!("field-type-drift major a,b/{ORDERS} {line}"));
    assert!(issues.contains(&"dataset-ungoverned info a,b/purport.yaml 1".to_owned()), "{issues:?}");
    lake.run("audit --format junit").prints(&format!(r#"file="a,b/{ORDERS}""#));
    lake.run("audit --format markdown").prints(&format!("`a,b/{ORDERS}:{line}`"));
}

#[test]
fn junit_failures_follow_fail_on() {
    let lake = drifted();
    for (level, expected) in [("never", 0), ("error", 1), ("warning", 2), ("info", 4)] {
        assert_eq!(failures(&lake.run(&format!("audit --format junit --fail-on {level}")).stdout), expected);
    }
}

#[test]
fn a_clean_run_is_a_valid_report() {
    let lake = Lake::new();
    assert_eq!(elements(&lake.ok("check --format junit").stdout), ["testsuites", "testsuite", "testcase"]);
    assert_eq!(lake.ok("check --format gitlab").stdout, "[]\n");
    assert_eq!(lake.ok("check --format github").stdout, "");
    lake.ok("check --format markdown").prints("**0 errors, 0 warnings, 0 notes**");
}

#[test]
fn a_waived_finding_neither_fails_nor_annotates() {
    let lake = drifted();
    lake.ok("waive field-type-drift sales.orders.id --reason Friday");
    for format in ["github", "gitlab", "markdown"] {
        let run = lake.ok(&format!("audit --format {format}")).prints("field-added");
        assert!(!run.stdout.contains("field-type-drift"), "{run}");
    }
    assert_eq!(
        failures(&lake.ok("audit --format junit").prints(r#"<skipped message="waived: Friday""#).stdout),
        0
    );
}

#[test]
fn two_findings_of_one_rule_and_subject_stay_two() {
    let lake = Lake::governing(&[table("sales.orders", "id bigint")]);
    let waiver = "  - {rule: field-added, subject: sales.orders, reason: Soon, until: 2026-01-01}\n";
    lake.write("waivers.yaml", format!("waivers:\n{waiver}{waiver}"));
    let mut fingerprints = rows(&gitlab(&lake, "audit"), &["fingerprint"]);
    let found = fingerprints.len();
    fingerprints.sort();
    fingerprints.dedup();
    assert_eq!(fingerprints.len(), found);
    lake.run("audit --format junit").prints(r#"name="sales.orders (2)""#);
}

#[test]
fn a_review_warns_of_policy_changes_and_fails_on_breaking_ones_if_asked() {
    let lake = drifted();
    lake.edit(ORDERS, "bigint", "string");
    lake.append("purport.yaml", "rules: {field-added: off}\n");
    lake.ok("review --format github")
        .prints("::warning file=purport.yaml,line=1,title=policy-change::rules: ")
        .prints("::warning title=breaking-change::sales.orders.id: ");
    lake.run("review --format github --fail-on breaking").exits(1).prints("::error title=breaking-change::");
    assert_eq!(failures(&lake.ok("review --format junit").stdout), 0);
    assert_eq!(failures(&lake.run("review --format junit --fail-on breaking").exits(1).stdout), 1);
    lake.ok("review --format markdown").prints("### Resolves\n\n- **field-type-drift** `sales.orders.id`");
}

#[test]
fn text_from_the_catalog_and_the_model_stays_text() {
    let lake = Lake::governing(&[table("sales.orders", "id bigint")]);
    let hostile = with(table("sales.orders", "id bigint"), "/Description", HOSTILE);
    let hostile = with(hostile, "/StorageDescriptor/Columns/0/Type", format!("{HOSTILE}{}", "`".repeat(100)));
    lake.import(&[hostile, with(table("sales.other", "id int"), "/Name", HOSTILE)], "--at 2026-03-02");
    let quoted = Value::from(HOSTILE).to_string().replace('\u{ffff}', r"\uffff");
    lake.append(ORDERS, &format!("owner: {quoted}\ndefinition: {quoted}\n"));
    lake.write(
        "waivers.yaml",
        format!("waivers:\n  - {{rule: field-added, subject: sales.*, reason: {quoted}}}\n"),
    );
    for command in ["audit", "review"] {
        let [markdown, github, gitlab, junit] = ["markdown", "github", "gitlab", "junit"]
            .map(|format| lake.run(&format!("{command} --verbose --format {format}")).prints("@all").stdout);
        for output in [&markdown, &github, &gitlab, &junit] {
            assert!(!output.contains(['\r', '\u{1}', '\u{ffff}']) && !output.contains("##["), "{output}");
            assert!(!output.lines().any(|line| line.trim_start().starts_with("::error::")), "{output}");
        }
        for line in markdown.lines() {
            let markup = outside_code(line);
            assert!(
                !markup.contains(['@', '<', '[']) && !markup.contains("#12") && !line.starts_with('/'),
                "{line}"
            );
        }
        assert!(!markdown.contains(&"`".repeat(20)));
        assert!(github.contains("100%250A") && github.lines().all(|line| line.starts_with("::")), "{github}");
        assert_eq!(serde_json::from_str::<Vec<Value>>(&gitlab).unwrap().len(), github.lines().count());
        assert!(!elements(&junit).contains(&"img".to_owned()));
    }
}

#[test]
fn init_writes_the_ci_files_once() {
    let lake = Lake::empty();
    assert_eq!(lake.ok("init").stderr, "");
    for path in [".github/workflows/purport.yml", ".gitlab-ci.yml"] {
        assert!(lake.read(path).contains("PURPORT_DIR: .\n"));
    }
    lake.commit("Set up");
    lake.git("rm -q .gitlab-ci.yml");
    lake.commit("We use GitHub");
    lake.ok("init");
    assert_eq!(lake.git("status --porcelain"), "");
}

#[test]
fn init_keeps_a_teams_own_pipeline_and_hooks_and_says_what_to_add() {
    let lake = Lake::empty();
    lake.write(".gitlab-ci.yml", "# ours\n");
    lake.write(".pre-commit-config.yaml", "# ours\n");
    lake.ok("init")
        .complains("add ci/purport.gitlab-ci.yml under `include:`")
        .complains("runs `purport check`");
    assert_eq!(lake.read(".gitlab-ci.yml") + &lake.read(".pre-commit-config.yaml"), "# ours\n# ours\n");
    assert!(lake.read("ci/purport.gitlab-ci.yml").contains("purport-review:"));
}

#[test]
fn init_in_a_subfolder_aims_the_files_at_it_and_says_where_they_go() {
    let outer = Lake::empty();
    outer.git("init -q -b main");
    outer
        .ok("init data/lake")
        .complains("move it to .github/workflows/purport.yml at the top")
        .complains("add data/lake/.gitlab-ci.yml under `include:`")
        .complains("move it to .pre-commit-config.yaml at the top");
    for path in ["data/lake/.github/workflows/purport.yml", "data/lake/.gitlab-ci.yml"] {
        assert!(outer.read(path).contains("PURPORT_DIR: data/lake\n"));
    }
    assert!(outer.read("data/lake/.pre-commit-config.yaml").contains("entry: purport -C data/lake check\n"));
    assert_eq!(outer.ok("init data/lake").stderr, "");
}

//! `ci scheduled` and `ci review`, with a stand-in for the AWS CLI and a bare repository as the host.
#![cfg(unix)]

use std::process::{Command, Stdio};

use serde_json::json;

use crate::aws::{SOURCES, StandIn, install};
use crate::common::{Lake, Run, table};

const US: &str = "default/us-east-1";

struct Team {
    lake: Lake,
    host: Lake,
    aws: StandIn,
    runs: std::cell::Cell<u32>,
}

impl Team {
    /// Two owners with a table each, and a second source. The job has run once since they were adopted.
    fn new() -> Self {
        let lake = Lake::new();
        lake.append("purport.yaml", SOURCES);
        lake.append("purport.yaml", "defaults: [{match: [shop], owner: shop}, {match: [crm], owner: crm}]\n");
        let (host, aws) = (lake.sibling("host.git"), StandIn::beside(&lake));
        aws.holds("eu/eu-west-1", "222222222222", &[table("shop.t", "a int | day string")]);
        host.git("init -q --bare -b main");
        let team = Self { lake, host, aws, runs: 0.into() };
        team.catalog("a int", "a int");
        team.aws.run(&team.lake, "--now 2026-06-01T00:00:00Z import --aws").exits(0);
        team.lake.ok("adopt");
        team.lake.git(&format!("remote add origin {}", team.host.root.display()));
        team.push("2026-06-01T01:00:00Z");
        team.lake.ok("sync");
        team.night(&[]).exits(0);
        team
    }

    fn catalog(&self, shop: &str, crm: &str) {
        self.aws.holds(US, "111111111111", &[table("shop.t", shop), table("crm.t", crm)]);
    }

    fn push(&self, dated: &str) {
        self.lake.commit_at("Edit", dated);
        self.lake.git("push -q origin main");
    }

    /// In a fresh shallow clone, a day after the run before.
    fn job(&self, arguments: &str, variables: &[(&str, &str)]) -> (Lake, Command) {
        self.runs.set(self.runs.get() + 1);
        let checkout = self.host.cloned(&format!("run-{}", self.runs.get()), "--depth 1");
        let now = format!("--now 2026-06-{:02}T06:00:00Z", self.runs.get() + 1);
        let mut command = self.aws.command(&checkout, &format!("{now} ci {arguments}"));
        command.envs(variables.iter().copied());
        (checkout, command)
    }

    fn night(&self, variables: &[(&str, &str)]) -> Run {
        self.job("scheduled", variables).1.output().unwrap().into()
    }

    /// The digests that one night sends, unless they are for the owner `failing`.
    fn sent(&self, failing: &str, status: i32) -> String {
        let script = format!("[ \"$PURPORT_OWNER\" != '{failing}' ] && cat >>\"$HOME/inputs/sent\"");
        self.lake.input("sent", "");
        self.night(&[("PURPORT_NOTIFY", &script), ("PURPORT_FAIL_ON_NEW_ONLY", "true")]).exits(status);
        self.lake.sibling("inputs").read("sent")
    }
}

#[test]
fn a_digest_that_could_not_be_sent_goes_again_to_that_owner_alone() {
    let team = Team::new();
    team.catalog("a string", "a string");
    let first = team.sent("crm", 2);
    assert!(first.contains("shop.t.a") && !first.contains("crm"), "{first}");
    let second = team.sent("", 1);
    assert!(
        second.contains("crm: 1 new, 0 resolved since 2026-06-02") && !second.contains("shop"),
        "{second}"
    );
    assert_eq!(team.sent("", 0), "");
    team.catalog("a int", "a string");
    assert!(team.sent("", 0).contains("Resolved: field-type-drift shop.t.a"));
}

#[test]
fn a_commit_that_is_pushed_after_a_run_and_dated_before_it_is_told() {
    let team = Team::new();
    team.lake.edit("model/shop/t.yaml", "hive_type: int", "hive_type: string");
    team.push("2026-06-01T02:00:00Z");
    assert!(team.sent("", 1).contains("New error: field-type-drift shop.t.a"));
}

#[test]
fn the_ref_of_the_released_job_is_read() {
    let team = Team::new();
    team.catalog("a string", "a int");
    team.night(&[]).exits(1);
    let mut mark = team.host.command("git", &format!("commit-tree -m Told {}", team.host.git("mktree")));
    let mark = Run::from(mark.env("GIT_COMMITTER_DATE", "2026-06-02T07:00:00Z").output().unwrap()).stdout;
    team.host.git(&format!("update-ref refs/purport/told/catalog {mark}"));
    assert!(team.sent("", 1).contains("shop: 1 new, 0 resolved since 2026-06-02 07:00"));
}

#[test]
fn a_source_that_fails_stops_neither_the_audit_nor_the_proposal() {
    let team = Team::new();
    team.catalog("a int; b int", "a int");
    team.aws.0.write("eu/eu-west-1/shop.error", "AccessDeniedException");
    team.night(&[]).exits(2).prints("field-added").complains("222222222222/eu-west-1");
    assert!(team.host.git("diff main purport/drift").contains("+  b:"));
}

#[test]
fn slow_queries_share_one_deadline_and_each_runs_in_its_own_source() {
    let team = Team::new();
    team.lake.ok("set *.t.a required=yes");
    team.push("2026-06-02T12:00:00Z");
    let variables = [("PURPORT_ATHENA_WORKGROUP", "checks"), ("PURPORT_QUERY_SECONDS", "3")];
    team.night(&variables).exits(0).complains("PURPORT_QUERY_SECONDS were used up").prints("audited");
    let athena = |place: &str| {
        let calls = team.aws.0.read(&format!("{place}/calls"));
        Vec::from_iter(
            calls.lines().filter_map(|line| line.strip_prefix("athena st")).map(|line| line[..2].to_owned()),
        )
    };
    // Both are started before either is stopped.
    assert_eq!(athena(US), ["ar", "ar", "op", "op"]);
    assert_eq!(athena("eu/eu-west-1"), ["ar", "op"]);
}

#[test]
fn partitions_are_listed_in_their_own_source() {
    let team = Team::new();
    let columns = json!({"Columns": [{"Name": "a", "Type": "array<int>"}]});
    let partition =
        json!({"Values": ["x"], "DatabaseName": "shop", "TableName": "t", "StorageDescriptor": columns});
    team.aws.0.write("eu/eu-west-1/get-partitions", json!({"Partitions": [partition]}).to_string());
    team.night(&[("PURPORT_PARTITIONS", "shop")]).exits(1).prints("partition-schema-drift  eu_shop.t");
    team.host.git("rev-parse evidence/catalog");
}

#[test]
fn the_job_traces_its_workgroups_from_where_it_stopped() {
    let team = Team::new();
    let query = |id: &str, at: &str| json!({"QueryExecutionId": id, "Query": "select a from shop.t", "WorkGroup": "bi", "Status": {"State": "SUCCEEDED", "SubmissionDateTime": at}});
    let answers = |listing: serde_json::Value, queries: &[serde_json::Value]| {
        team.aws.0.write(&format!("{US}/list-query-executions"), listing.to_string());
        team.aws.0.write(
            &format!("{US}/batch-get-query-execution"),
            json!({"QueryExecutions": queries}).to_string(),
        );
        team.aws.0.write(&format!("{US}/calls"), "");
        team.night(&[("PURPORT_TRACE_WORKGROUPS", "bi")]).exits(0);
    };
    let queries = [
        query("3", "2026-06-03T20:00:00Z"),
        query("2", "2026-06-02T20:00:00Z"),
        query("1", "2026-06-01T20:00:00Z"),
    ];
    answers(json!({"QueryExecutionIds": ["2", "1"]}), &queries[1..]);
    answers(json!({"QueryExecutionIds": ["3", "2", "1"], "NextToken": "older"}), &queries);
    assert!(!team.aws.0.read(&format!("{US}/calls")).contains("older"));
    team.lake.ok("--now 2026-06-05 sync");
    let fields = team.lake.json("--now 2026-06-05 fields *shop.t.a");
    assert_eq!(
        crate::common::rows(&fields["fields"], &["subject", "queries"]),
        ["eu_shop.t.a 0", "shop.t.a 3"]
    );
}

#[test]
fn a_job_that_another_overtakes_proposes_on_top_of_it() {
    let team = Team::new();
    team.catalog("a int; b int", "a int");
    // The first job's hook holds its push back until the second job has ended.
    let (checkout, mut first) = team.job("scheduled", &[]);
    let hook = "#!/bin/sh\ngrep -q purport/drift || exit 0\ntouch \"$HOME/waits\"\nuntil [ -e \"$HOME/go\" ]; do sleep 0.05; done\n";
    install(&checkout, ".git/hooks/pre-push", hook);
    let mut first = first.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let home = team.lake.root.parent().unwrap();
    while !home.join("waits").exists() && first.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let second = team.night(&[]);
    std::fs::write(home.join("go"), "").unwrap();
    Run::from(first.wait_with_output().unwrap()).exits(0);
    second.exits(0);
    assert_eq!(team.host.git("rev-list --count main..purport/drift"), "1");
}

#[test]
fn a_review_writes_its_reports_and_no_index_and_quotes_no_command() {
    let team = Team::new();
    let summary = team.lake.input("summary.md", "");
    let (checkout, mut review) =
        team.job("review main", &[("GITHUB_ACTIONS", "true"), ("GITHUB_STEP_SUMMARY", &summary)]);
    checkout.edit("model/shop/t.yaml", "hive_type: int", "hive_type: string");
    let said = Run::from(review.output().unwrap()).exits(1).stdout;
    let token = said.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    assert!(
        said.split_once(&format!("::{token}::\n")).unwrap().1.contains("::error file=model/shop/t.yaml"),
        "{said}"
    );
    assert!(checkout.read("purport-reports/review.xml").contains("<failure"));
    assert!(std::fs::read_to_string(summary).unwrap().contains("field-type-drift"));
    assert!(!checkout.root.join(".git/purport/index").exists());
}

#[test]
fn a_mistake_in_a_variable_is_named_before_anything_is_exported() {
    let team = Team::new();
    team.aws.0.write(&format!("{US}/calls"), "");
    team.night(&[("PURPORT_MAX_QUERIES", "many")]).exits(2).complains("PURPORT_MAX_QUERIES: `many` is not");
    assert_eq!(team.aws.0.read(&format!("{US}/calls")), "");
}

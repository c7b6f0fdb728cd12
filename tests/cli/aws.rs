//! `import --aws`, with a stand-in for the AWS CLI.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::Value;

use crate::common::{Lake, Run, export, rows, table, with};

pub struct StandIn(pub Lake);

pub fn install(lake: &Lake, path: &str, script: &str) {
    lake.write(path, script);
    std::fs::set_permissions(lake.root.join(path), std::fs::Permissions::from_mode(0o755)).unwrap();
}

impl StandIn {
    pub fn beside(lake: &Lake) -> Self {
        let folder = lake.sibling("aws");
        // A process that another test forks while the script is open for writing would make it "busy".
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/aws/stand-in.sh");
        std::fs::create_dir_all(folder.root.join("bin")).unwrap();
        std::os::unix::fs::symlink(script, folder.root.join("bin/aws")).unwrap();
        Self(folder)
    }

    /// `place` is `PROFILE/REGION`. Each of the databases that `tables` are in is replaced.
    pub fn holds(&self, place: &str, account: &str, tables: &[Value]) {
        self.0.write(&format!("{}/account", place.split('/').next().unwrap()), account);
        let mut by_database = BTreeMap::<_, Vec<_>>::new();
        for table in tables {
            let own = with(table.clone(), "/CatalogId", account);
            by_database.entry(table["DatabaseName"].as_str().unwrap()).or_default().push(own);
        }
        for (name, tables) in by_database {
            self.0.write(&format!("{place}/{name}.json"), export(&tables));
        }
    }

    pub fn command(&self, lake: &Lake, arguments: &str) -> Command {
        let mut command = lake.unpinned(arguments);
        let path = format!("{}/bin:{}", self.0.root.display(), std::env::var("PATH").unwrap());
        command.env("PATH", path).env("AWS_REGION", "us-east-1");
        command
    }

    pub fn run(&self, lake: &Lake, arguments: &str) -> Run {
        self.command(lake, arguments).output().unwrap().into()
    }
}

pub const SOURCES: &str = "sources:
  111111111111/us-east-1: {}
  222222222222/eu-west-1: {profile: eu, databases: {'*': 'eu_*'}}
";

const AT: &str = "--now 2026-05-01T00:00:00Z";
const LATER: &str = "--now 2026-05-02T00:00:00Z";

fn estate() -> (Lake, StandIn) {
    let lake = Lake::new();
    lake.append("purport.yaml", SOURCES);
    let aws = StandIn::beside(&lake);
    aws.holds("default/us-east-1", "111111111111", &[table("shop.t", "a int"), table("crm.t", "a int")]);
    aws.holds("eu/eu-west-1", "222222222222", &[table("shop.t", "a int"), table("crm.t", "a int")]);
    aws.run(&lake, &format!("{AT} import --aws")).exits(0).prints("4 tables in 4 databases");
    lake.ok("adopt");
    lake.commit("Adopt");
    (lake, aws)
}

#[test]
fn four_commands_lead_from_nothing_to_an_audit() {
    let lake = Lake::empty();
    let aws = StandIn::beside(&lake);
    aws.holds("default/us-east-1", "111111111111", &[table("shop.t", "a int")]);
    aws.0.write("default/us-east-1/default.json", export(&[]));
    aws.0.write("default/us-east-1/shop.once", "An error occurred (ThrottlingException): Rate exceeded");
    for command in ["init", "import --aws", "adopt", "audit"] {
        aws.run(&lake, command).exits(0);
    }
    assert_eq!(rows(&lake.json("fields")["fields"], &["subject"]), ["shop.t.a"]);
    assert!(!lake.git("status --porcelain --untracked-files=all --ignored").contains("shop.json"));
}

#[test]
fn a_source_that_fails_is_left_as_it_was_and_the_others_are_recorded() {
    let (lake, aws) = estate();
    aws.holds("default/us-east-1", "111111111111", &[table("shop.t", "a string")]);
    aws.holds("eu/eu-west-1", "222222222222", &[table("shop.t", "a string")]);
    aws.0.write("eu/eu-west-1/crm.error", "AccessDeniedException");
    let run = aws.run(&lake, &format!("{LATER} import --aws")).exits(2);
    run.complains("222222222222/eu-west-1: database crm").complains("--skip-database").prints("retyped");
    assert_eq!(lake.drift(), ["field-type-drift shop.t.a error"]);
}

#[test]
fn a_skipped_database_is_left_as_it_was_and_a_dropped_one_is_empty() {
    let (lake, aws) = estate();
    std::fs::remove_file(aws.0.root.join("default/us-east-1/crm.json")).unwrap();
    aws.0.write("eu/eu-west-1/crm.error", "AccessDeniedException");
    aws.0.write("eu/eu-west-1/shop.error", "An error occurred (EntityNotFoundException)");
    aws.run(&lake, &format!("{LATER} import --aws --skip-database crm")).exits(0).complains("left as it was");
    assert_eq!(lake.drift(), ["dataset-removed crm.t error"]);
}

#[test]
fn a_profile_must_lead_to_the_account_of_its_label() {
    let (lake, aws) = estate();
    aws.0.write("eu/account", "333333333333");
    let tip = lake.git("rev-parse catalog");
    let run = aws.run(&lake, &format!("{LATER} import --aws --source 222222222222/eu-west-1")).exits(2);
    run.complains("the profile eu leads to the account 333333333333").complains("nothing was imported");
    assert_eq!(lake.git("rev-parse catalog"), tip);
}

#[test]
fn without_the_cli_a_sign_in_or_a_region_it_says_what_to_do() {
    let lake = Lake::new();
    let aws = StandIn::beside(&lake);
    aws.run(&lake, "import --aws").exits(2).complains("aws sso login");
    let run = |change: fn(&mut Command) -> &mut Command| {
        Run::from(change(&mut aws.command(&lake, "import --aws")).output().unwrap()).exits(2)
    };
    run(|command| command.env_remove("AWS_REGION")).complains("set AWS_REGION");
    run(|command| command.env("PATH", "/nowhere")).complains("install the AWS CLI");
}

#[test]
fn crawlers_are_fetched_where_the_role_may_and_a_repair_goes_to_its_own_source() {
    let (lake, aws) = estate();
    let drifted = with(table("shop.t", "a string"), "/Parameters/UPDATED_BY_CRAWLER", "c");
    aws.holds("eu/eu-west-1", "222222222222", &[with(drifted, "/VersionId", "2")]);
    aws.0.write("eu/eu-west-1/crawlers", r#"{"Crawlers": [{"Name": "c"}]}"#);
    let run = aws.run(&lake, &format!("{LATER} import --aws")).exits(0).prints("4 databases, 1 crawler");
    assert_eq!(run.stderr, "");
    aws.run(&lake, &format!("{LATER} repair eu_shop.t --aws -o fix")).exits(0);
    assert!(lake.read("fix/001-eu_shop.t.json").contains(r#""DatabaseName": "shop""#));
    assert!(
        lake.read("fix/send.sh").contains("eu_shop.t.json --profile=eu --region=eu-west-1"),
        "{}",
        lake.read("fix/send.sh")
    );
}

//! Crashes, races and unusual repositories.
#![cfg(unix)]

use std::process::Stdio;
use std::time::Instant;

use serde_json::Value;

use crate::common::{Lake, NOW, Run, export, rows, table, with};

fn orders(hive_type: &str) -> [Value; 1] {
    [table("sales.orders", &format!("id {hive_type}"))]
}

fn many(count: usize, columns: &str) -> Vec<Value> {
    (0..count).map(|index| table(&format!("sales.t{index}"), columns)).collect()
}

fn import(lake: &Lake, hive_type: &str) -> String {
    format!("import {}", lake.input("orders.json", export(&orders(hive_type))))
}

const RETYPED: [&str; 1] = ["field-type-drift sales.orders.id error"];

#[test]
fn a_killed_import_leaves_the_old_snapshot_or_the_new_one() {
    let lake = Lake::new();
    let started = Instant::now();
    lake.import(&many(40, "c int"), "");
    let duration = started.elapsed();
    for round in 0..12 {
        // Forty changed tables make a pack, and three make loose objects.
        let count = if round % 2 == 0 { 40 } else { 3 };
        let file = lake.input("next.json", export(&many(count, &format!("c{round} int"))));
        let mut child =
            lake.purport(&format!("import --partial {file}")).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(duration * round / 11);
        child.kill().and_then(|()| child.wait()).unwrap();
        lake.git("fsck --strict");
        let changed = rows(&lake.json("fields")["fields"], &["subject"])
            .iter()
            .filter(|it| it.ends_with(&format!(".c{round}")))
            .count();
        assert!([0, count].contains(&changed), "{changed} of {count} tables changed");
        lake.ok(&format!("import --partial {file}"));
    }
}

#[test]
fn gits_lock_is_cleared_only_if_a_killed_purport_left_it() {
    let lake = Lake::governing(&orders("int"));
    lake.write(".git/refs/heads/catalog.lock", "");
    lake.refuses(&import(&lake, "date"), &["catalog.lock"]);
    lake.write(".git/purport.lock", "catalog");
    lake.ok(&import(&lake, "date"));
}

#[test]
fn eight_imports_at_once_all_land() {
    let lake = Lake::new();
    let spawn = |index: usize| {
        let file = lake.input(&format!("{index}.json"), export(&[table(&format!("db{index}.t"), "id int")]));
        lake.unpinned(&format!("--quiet import {file}")).spawn().unwrap()
    };
    for mut child in (0..8).map(spawn).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(lake.git("rev-list --count catalog"), "8");
    assert_eq!(lake.json("audit")["coverage"]["datasets"]["total"], 8);
}

#[test]
fn a_write_that_fails_changes_no_file_and_no_branch() {
    let wide: String = (0..400).map(|index| format!("column_{index} int;")).collect();
    let lake = Lake::governing(&orders("int"));
    let tables = [orders("date").to_vec(), vec![table("sales.wide", &wide)]].concat();
    // A limit on file size fails writes as a full disk does, even for root.
    let limited = |arguments: &str| {
        let script =
            format!("trap \"\" XFSZ; ulimit -f 1; exec {} {arguments}", env!("CARGO_BIN_EXE_purport"));
        Run::from(lake.command("sh", &format!("-c '{script}'")).output().unwrap()).exits(2)
    };
    let tip = lake.git("rev-parse catalog");
    limited(&format!("import {}", lake.input("wide.json", export(&tables))))
        .complains("nothing was recorded");
    assert_eq!(lake.git("rev-parse catalog"), tip);
    lake.import(&tables, "");
    limited("adopt --update").complains("wide.yaml").complains("no file was changed");
    assert_eq!(lake.git("status --porcelain --ignored"), "");
    lake.git("fsck --strict");
}

#[test]
fn a_clone_continues_the_remotes_history_even_when_its_own_branch_is_behind_or_apart() {
    let origin = Lake::governing(&orders("int"));
    let clone = origin.cloned("clone", "");
    clone.import(&orders("int"), "--at 2026-03-02");
    assert_eq!(clone.git("rev-parse catalog~1"), origin.git("rev-parse catalog"));
    origin.import(&orders("date"), "--at 2026-03-03");
    clone.git("fetch -q");
    assert_eq!(clone.drift(), RETYPED);
    clone.import(&[table("raw.t", "id int")], "");
    assert_eq!(clone.json("history")["points"].as_array().unwrap().len(), 5);
    clone.git("branch -f catalog origin/catalog~1");
    assert_eq!(clone.drift(), RETYPED);
}

#[test]
fn a_branch_that_is_checked_out_or_not_ours_or_newer_is_not_moved() {
    let lake = Lake::governing(&orders("int"));
    let elsewhere = lake.sibling("elsewhere");
    lake.git(&format!("worktree add -q {} catalog", elsewhere.root.display()));
    lake.refuses(&import(&lake, "date"), &["checked out", "elsewhere"]);
    elsewhere.write("NOTES.md", "Ours\n");
    elsewhere.commit("Add notes");
    elsewhere.git("switch -q --detach");
    lake.ok(&import(&lake, "date"));
    assert_eq!(
        (lake.git("show catalog:NOTES.md"), lake.json("history")["points"].as_array().unwrap().len()),
        ("Ours".to_owned(), 3)
    );
    elsewhere.edit("manifest.json", "\"format\": 1", "\"format\": 2");
    elsewhere.commit("From the future");
    elsewhere.git("branch -f catalog");
    lake.refuses(&import(&lake, "date"), &["format 2", "upgrade"]);
    lake.refuses("audit", &["format 2"]);
    lake.git("branch -f catalog main");
    lake.refuses(&import(&lake, "date"), &["not purport's", "--catalog-branch"]);
}

#[test]
fn bare_repositories_linked_work_trees_and_detached_heads_work() {
    let lake = Lake::governing(&orders("int"));
    let (bare, linked) = (lake.cloned("bare.git", "--bare"), lake.sibling("linked"));
    lake.git(&format!("worktree add -q --detach {}", linked.root.display()));
    for place in [&bare, &linked] {
        place.import(&orders("date"), "");
        assert_eq!(place.drift(), RETYPED);
        place.ok("propose sales --breaking --branch accept");
    }
    assert_eq!(lake.drift(), RETYPED);
    bare.refuses("adopt", &["work tree"]);
}

#[test]
fn sha256_repositories_work() {
    let lake = Lake::empty();
    lake.git("init -q -b main --object-format=sha256");
    lake.ok("init");
    lake.import(&[many(40, "c int"), orders("int").to_vec()].concat(), "--at 2026-03-01");
    lake.ok("adopt");
    lake.commit("Adopt");
    lake.import(&orders("date"), "--partial");
    assert_eq!((lake.drift(), lake.git("rev-parse catalog").len()), (RETYPED.map(String::from).to_vec(), 64));
    lake.git("fsck --strict");
}

#[test]
fn snapshots_are_signed_where_commits_are() {
    let lake = Lake::new();
    let key = lake.sibling("keys").root.join("key").display().to_string();
    ["commit.gpgSign true", "gpg.format ssh", &format!("user.signingKey {key}")]
        .iter()
        .for_each(|setting| drop(lake.git(&format!("config {setting}"))));
    lake.refuses(&import(&lake, "int"), &["commit.gpgSign"]);
    // A stand-in for ssh-keygen, which a fresh machine may lack: it signs the file named last.
    let signer = lake.input("sign", "#!/bin/sh\nfor last; do :; done\nprintf -- '-----BEGIN SSH SIGNATURE-----\\nAAAA\\n-----END SSH SIGNATURE-----\\n' >\"$last.sig\"\n");
    assert!(lake.command("chmod", &format!("+x {signer}")).status().unwrap().success());
    lake.git(&format!("config gpg.ssh.program {signer}"));
    lake.ok(&import(&lake, "int"));
    assert!(lake.git("cat-file commit catalog").contains("gpgsig -----BEGIN SSH SIGNATURE-----"));
}

#[test]
fn without_an_identity_the_default_one_is_stated() {
    let lake = Lake::new();
    let mut command = lake.purport(&import(&lake, "int"));
    for variable in ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"] {
        command.env_remove(variable);
    }
    Run::from(command.output().unwrap()).exits(0).complains("purport <purport@localhost>");
    assert_eq!(
        lake.git("log -1 --format=%an,%cn,%ct catalog"),
        format!("purport,purport,{}", NOW.parse::<chrono::DateTime<chrono::Utc>>().unwrap().timestamp())
    );
}

/// Runs the git command that a refusal names.
fn mend(lake: &Lake, arguments: &str) {
    let said = lake.run(arguments).exits(2).stderr;
    lake.git(
        said.split("`git ")
            .nth(1)
            .and_then(|rest| rest.split('`').next())
            .unwrap_or_else(|| panic!("{said}")),
    );
}

#[test]
fn a_partial_clone_gets_the_command_that_mends_it() {
    let origin = Lake::governing(&orders("int"));
    origin.import(&orders("date"), "");
    origin.git("config uploadpack.allowFilter true");
    let clone = origin.cloned("clone", "--filter=blob:none");
    mend(&clone, "audit");
    assert_eq!(clone.drift(), RETYPED);
}

#[test]
fn a_reftable_repository_gets_the_command_that_mends_it() {
    let lake = Lake::governing(&orders("int"));
    // Set by hand, since only git 2.45 and later can make such a repository.
    lake.append(".git/config", "[core]\nrepositoryformatversion = 1\n[extensions]\nrefStorage = reftable\n");
    for arguments in ["audit", &import(&lake, "date")] {
        lake.run(arguments).exits(2).complains("git refs migrate --ref-format=files");
    }
}

#[test]
fn no_edit_makes_a_file_that_could_not_be_read_again() {
    let lake = Lake::new();
    lake.import(&[with(table("raw.huge", "id int"), "/Description", "x".repeat(33 << 20))], "");
    lake.refuses("adopt", &["model/raw/huge.yaml", "would be larger than the limit of 32 MiB"]);
}

#[test]
fn a_baseline_too_large_to_review_is_refused_with_the_way_out() {
    let columns = Vec::from_iter((0..400).map(|column| format!("c{column} int"))).join(";");
    let tables =
        |columns: &str| Vec::from_iter((0..101).map(|number| table(&format!("raw.t{number}"), columns)));
    let lake = Lake::governing(&tables("id int"));
    lake.import(&tables(&format!("id int;{columns}")), "");
    lake.refuses("waive --baseline --reason Inherited", &["40,400 waivers", "one glob"]);
}

//! Sparse checkouts, other users' repositories, shared ones, stale locks and pruned objects.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::common::{Lake, Run, export, table};

const RETYPED: [&str; 1] = ["field-type-drift sales.orders.id error"];

fn orders(hive_type: &str) -> [Value; 1] {
    [table("sales.orders", &format!("id {hive_type}"))]
}

fn import(lake: &Lake, hive_type: &str) -> String {
    format!("import {}", lake.input("orders.json", export(&orders(hive_type))))
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_read_from_git_and_never_written() {
    for pattern in ["ci", "--sparse-index ci", "--no-cone /ci/", "--no-cone /purport.yaml"] {
        let lake = Lake::governing(&[orders("int")[0].clone(), table("raw.t", "id int")]);
        lake.import(&[orders("date")[0].clone(), table("raw.t", "id date")], "");
        lake.ok("waive field-type-drift raw.t.id --reason Known");
        lake.commit("Waive");
        let questions = ["audit", "check", "review", "diff main", "fields"];
        let whole = questions.map(|question| lake.json(question));
        lake.git(&format!("sparse-checkout set {pattern}"));
        assert!(!lake.root.join("model").exists());
        assert_eq!(questions.map(|question| lake.json(question)), whole, "{pattern}");
        lake.ok("adopt");
        lake.ok("init");
        lake.refuses("adopt --update", &["model/sales/orders.yaml", "git sparse-checkout add"]);
        if pattern.contains("no-cone") {
            lake.refuses(
                "waive field-type-drift sales.orders.id --reason Known",
                &["waivers.yaml", "sparse"],
            );
        }
        assert_eq!(lake.git("status --porcelain"), "");
    }
}

#[test]
fn a_file_marked_skip_worktree_is_not_deleted() {
    let lake = Lake::governing(&orders("int"));
    lake.import(&orders("date"), "");
    lake.git("update-index --skip-worktree model/sales/orders.yaml");
    fs::remove_file(lake.root.join("model/sales/orders.yaml")).unwrap();
    assert_eq!(lake.drift(), RETYPED);
}

#[test]
fn another_users_repository_is_refused_unless_git_trusts_it() {
    let clone = Lake::governing(&orders("int")).cloned("clone", "");
    // Only root can give a folder away.
    if !clone.command("chown", "-R 12345 .").output().unwrap().status.success() {
        // Written past the harness, which hides what a passing test prints.
        let _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            b"skipped: another user's repository needs root\n",
        );
        return;
    }
    let import = import(&clone, "date");
    for arguments in [&import, "audit", "init", "export --format markdown --output ../pages"] {
        clone.run(arguments).exits(2).complains("--add safe.directory");
    }
    let mut by_environment = clone.purport(&import);
    by_environment.envs([
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "safe.directory"),
        ("GIT_CONFIG_VALUE_0", "*"),
    ]);
    Run::from(by_environment.output().unwrap()).exits(0);
    Run::from(clone.purport(&import).env("SUDO_UID", "12345").output().unwrap()).exits(0);
    clone.git(&format!("config --global safe.directory {}", clone.root.display()));
    clone.ok(&import);
    assert_eq!(clone.git("rev-parse catalog~3"), clone.git("rev-parse origin/catalog"));
}

#[test]
fn a_shared_repository_stays_usable_by_its_group() {
    let lake = Lake::empty();
    lake.git("init -q -b main --shared=group");
    lake.ok("init");
    let tables = Vec::from_iter((0..40).map(|index| table(&format!("sales.t{index}"), "id int")));
    let import = format!("import {} --catalog-branch env/prod", lake.input("many.json", export(&tables)));
    let script = format!("-c 'umask 077; exec {} {import}'", env!("CARGO_BIN_EXE_purport"));
    Run::from(lake.command("sh", &script).output().unwrap()).exits(0);
    for entry in walkdir::WalkDir::new(lake.root.join(".git")) {
        let entry = entry.unwrap();
        let mode = fs::metadata(entry.path()).unwrap().permissions().mode();
        assert_eq!(mode >> 3 & 0o6, mode >> 6 & 0o6, "{}", entry.path().display());
    }
}

#[test]
fn a_stale_lock_is_named_with_its_remedy() {
    let remote = Lake::governing(&orders("int")).cloned("remote.git", "--bare");
    let clone = remote.cloned("clone", "");
    let import = import(&clone, "date");
    for (owner, lock, arguments) in
        [(&clone, ".git/packed-refs.lock", import.as_str()), (&remote, "refs/heads/catalog.lock", "sync")]
    {
        owner.write(lock, "");
        clone.refuses(arguments, &[lock, "delete"]);
        fs::remove_file(owner.root.join(lock)).unwrap();
        clone.ok(arguments);
    }
    remote.import(&orders("int"), "");
    clone.write(".git/refs/remotes/origin/catalog.lock", "");
    clone.refuses("sync", &["origin/catalog.lock", "delete"]);
}

#[test]
fn an_import_whose_objects_are_pruned_fails_and_moves_nothing() {
    let lake = Lake::governing(&orders("int"));
    // The program that signs runs after the tables are written and before the branch moves.
    let signer = lake.input("sign", format!("#!/bin/sh\ngit -C {} prune\nfor last; do :; done\nprintf -- '-----BEGIN SSH SIGNATURE-----\\nAAAA\\n-----END SSH SIGNATURE-----\\n' >\"$last.sig\"\n", lake.root.display()));
    fs::set_permissions(&signer, fs::Permissions::from_mode(0o755)).unwrap();
    for setting in
        ["commit.gpgSign true", "gpg.format ssh", "user.signingKey key", &format!("gpg.ssh.program {signer}")]
    {
        lake.git(&format!("config {setting}"));
    }
    lake.refuses(&import(&lake, "date"), &["git gc", "nothing was recorded"]);
    lake.git("config commit.gpgSign false");
    lake.ok(&import(&lake, "date"));
    lake.git("fsck --strict");
}

#[test]
fn importing_again_mends_an_import_that_lost_objects() {
    for (lost, snapshots) in [
        (":databases/sales/orders.json", "3"),
        (":databases/sales", "2"),
        (":manifest.json", "2"),
        ("^{tree}", "2"),
        ("", "2"),
    ] {
        let lake = Lake::governing(&orders("int"));
        lake.import(&orders("date"), "--at 2026-03-02");
        let id = lake.git(&format!("rev-parse catalog{lost}"));
        fs::remove_file(lake.root.join(format!(".git/objects/{}/{}", &id[..2], &id[2..]))).unwrap();
        lake.run("audit").exits(2);
        let said = lake.import(&orders("date"), "").stderr;
        assert_eq!(said.contains("taken off the branch"), snapshots == "2", "{lost}: {said}");
        assert_eq!(
            (lake.drift(), lake.git("rev-list --count catalog")),
            (vec![RETYPED[0].into()], snapshots.into())
        );
        lake.git("rev-list --objects catalog");
    }
}

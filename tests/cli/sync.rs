//! `sync`, between clones of a bare repository.

use crate::common::{Lake, rows, table};

fn remote() -> Lake {
    Lake::governing(&[table("sales.orders", "id int")]).cloned("remote.git", "--bare")
}

fn snapshots(lake: &Lake) -> usize {
    rows(&lake.json("history")["points"], &["source"]).iter().filter(|source| *source == "catalog").count()
}

#[test]
fn racing_clones_lose_no_snapshot() {
    let remote = remote();
    let clones = Vec::from_iter((0..4).map(|index| remote.cloned(&format!("clone{index}"), "")));
    for (index, clone) in clones.iter().enumerate() {
        clone.import(&[table(&format!("db{index}.t"), "id int")], "");
    }
    for mut child in Vec::from_iter(clones.iter().map(|clone| clone.purport("sync --quiet").spawn().unwrap()))
    {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(
        (snapshots(&remote), remote.json("audit")["coverage"]["datasets"]["total"].as_u64()),
        (5, Some(5))
    );
    remote.git("fsck --strict");
}

#[test]
fn an_older_observation_never_replaces_a_newer_one_and_a_retraction_travels() {
    let remote = remote();
    let (early, late) = (remote.cloned("early", ""), remote.cloned("late", ""));
    early.import(&[table("sales.orders", "id bigint")], "--at 2026-03-02");
    late.import(&[table("sales.orders", "id date")], "--at 2026-03-03");
    late.ok("sync").prints("pushed");
    early.ok("sync").prints("merged");
    assert_eq!(remote.drift(), ["field-type-drift sales.orders.id error"]);
    late.ok("retract catalog --reason Mistake");
    late.ok("sync");
    assert_eq!(remote.drift(), ["field-type-drift sales.orders.id warning"]);
    late.ok("sync").prints("nothing new");
}

#[test]
fn a_shallow_single_branch_clone_fetches_the_branch_or_joins_one_that_it_started() {
    let remote = remote();
    let (reader, writer) = (remote.cloned("reader", "--depth 1"), remote.cloned("writer", "--depth 1"));
    reader.refuses("audit", &["purport sync"]);
    writer.import(&[table("raw.t", "id int")], "").complains("purport sync");
    writer.ok("sync");
    reader.ok("sync").prints("fetched");
    assert_eq!(reader.json("audit")["coverage"]["datasets"]["total"], 2);
}

#[cfg(unix)]
#[test]
fn a_rejection_by_the_server_is_reported_and_not_retried() {
    let remote = remote();
    remote.write("hooks/pre-receive", "#!/bin/sh\necho tried >>attempts\necho 'protected branch'\nexit 1\n");
    assert!(remote.command("chmod", "+x hooks/pre-receive").status().unwrap().success());
    let clone = remote.cloned("clone", "");
    clone.import(&[table("raw.t", "id int")], "");
    clone.refuses("sync", &["policy", "protected branch"]);
    assert_eq!(remote.read("attempts"), "tried\n");
    clone.refuses("sync upstream", &["no remote upstream"]);
    Lake::new().refuses("sync", &["git remote add"]);
}

#[test]
fn two_sources_for_one_database_are_kept_apart_until_one_is_retracted() {
    let remote = remote();
    let (prod, staging) = (remote.cloned("prod", ""), remote.cloned("staging", ""));
    prod.import(&[table("raw.t", "id int")], "--source prod");
    prod.ok("sync");
    staging.import(&[table("raw.t", "id date")], "--source staging");
    let snapshot = staging.git("rev-parse --short=8 catalog");
    staging.run("sync").exits(2).complains(&format!("purport retract {snapshot}"));
    staging.ok(&format!("retract {snapshot} --reason Staging"));
    staging.ok("sync");
    assert_eq!(rows(&remote.json("fields raw")["fields"], &["hive_type"]), ["int"]);
}

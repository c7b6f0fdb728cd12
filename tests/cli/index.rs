//! The index in `.git/purport/index` saves work, and nothing that happens to it changes an answer.

use std::fs;
use std::path::PathBuf;

use crate::common::{Lake, table};

const DRIFT: [&str; 1] = ["field-type-drift shop.t.a error"];

fn drifted() -> Lake {
    let lake = Lake::governing(&[table("shop.t", "a int"), table("shop.u", "a int")]);
    lake.import(&[table("shop.t", "a string"), table("shop.u", "a int")], "");
    let _ = fs::remove_dir_all(folder(&lake));
    lake
}

fn folder(lake: &Lake) -> PathBuf {
    lake.root.join(".git/purport/index")
}

#[test]
fn a_table_that_has_not_changed_is_not_read_again() {
    let lake = drifted();
    assert_eq!(lake.drift(), DRIFT);
    let id = lake.git("rev-parse catalog:databases/shop/u.json");
    fs::remove_file(lake.root.join(".git/objects").join(&id[..2]).join(&id[2..])).unwrap();
    assert_eq!(lake.drift(), DRIFT);
    lake.refuses("--no-cache audit", &["lacks the blob"]);
}

#[test]
fn no_cache_and_review_write_no_index() {
    let lake = drifted();
    lake.run("--no-cache audit").exits(1);
    lake.ok("review");
    assert!(!folder(&lake).exists());
    lake.run("audit").exits(1);
    assert!(folder(&lake).join("verdicts").exists());
}

#[test]
fn an_index_that_is_damaged_or_cannot_be_written_changes_nothing() {
    let lake = drifted();
    let expected = lake.run("audit -v").to_string();
    let verdicts = folder(&lake).join("verdicts");
    let sound = fs::read(&verdicts).unwrap();
    let mut altered = sound.clone();
    altered[sound.windows(6).position(|it| it == b"string").unwrap()] = b'S';
    for damaged in [&altered, &sound[..sound.len() / 2], b""] {
        fs::write(&verdicts, damaged).unwrap();
        assert_eq!(lake.run("audit -v").to_string(), expected);
        assert_ne!(fs::read(&verdicts).unwrap(), damaged);
    }
    fs::remove_dir_all(folder(&lake)).unwrap();
    fs::write(folder(&lake), "not a folder").unwrap();
    assert_eq!(lake.run("audit -v").to_string(), expected);
}

#[test]
fn an_edit_that_keeps_a_files_size_and_time_is_seen() {
    let lake = drifted();
    let path = lake.root.join("model/shop/u.yaml");
    lake.edit("model/shop/u.yaml", "hive_type: int", "hive_type: INT ");
    lake.commit("Respell");
    assert_eq!(lake.drift(), DRIFT);
    let time = path.metadata().unwrap().modified().unwrap();
    lake.edit("model/shop/u.yaml", "INT ", "date");
    fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    assert_eq!(lake.drift().len(), 2);
}

#[test]
fn a_selector_changes_no_answer_and_passes_over_another_teams_broken_file() {
    let lake = drifted();
    lake.ok("rename shop.t orders");
    lake.edit("model/shop/orders.yaml", "formerly:", "\"formerly\":");
    lake.write("model/other/x.yaml", "type: other.x\nelements: [\n");
    lake.run("adopt 'shop.t*'").exits(0);
    assert!(!lake.root.join("model/shop/t.yaml").exists());
    lake.ok("impact shop.u").complains("model/other/x.yaml");
    lake.refuses("audit", &["model/other/x.yaml"]);
}

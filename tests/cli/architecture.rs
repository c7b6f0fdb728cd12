//! Imports go one way: cli, then app, then the edges, then the core.

use std::path::Path;

/// Each layer, and the others that it may name.
const LAYERS: [(&str, &[&str]); 8] = [
    ("core", &[]),
    ("files", &["core"]),
    ("glue", &["core"]),
    ("render", &["core"]),
    ("store", &["core"]),
    ("yaml", &["core"]),
    ("app", &["core", "files", "glue", "store", "yaml"]),
    ("cli", &["app", "core", "render"]),
];

/// Words that only some layers may use.
const RESERVED: [(&[&str], &[&str]); 5] = [
    (&["gix::", "gix_pack::", "process::Command"], &["store"]),
    (&["println!", "print!", "stdout()", "stderr()", "Utc::now", "Instant::now", "std::env::"], &["cli"]),
    (&["std::fs", "File::"], &["app", "cli", "files", "store"]),
    (&["serde_yaml::", "saphyr_parser"], &["glue", "yaml"]),
    (&[".unwrap()", ".expect(", "panic!", "unreachable!", "todo!"], &[]),
];

fn violations(layer: &str, allowed: &[&str], source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    // `use crate::{a, b}` names each of its members.
    let named = code.split("crate::").skip(1).flat_map(|path| match path.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').collect(),
        None => vec![path],
    });
    let named = named.map(|path| path.trim().split(|c: char| !c.is_alphanumeric()).next().unwrap());
    let imports = named.filter(|other| *other != layer && !allowed.contains(other));
    let reserved = RESERVED
        .iter()
        .filter(|(_, layers)| !layers.contains(&layer))
        .flat_map(|(words, _)| words.iter().copied());
    // `TypeFile::` is no use of `File::`.
    let is_used = |word: &&str| {
        let goes_on =
            |before: &str| word.starts_with(char::is_uppercase) && before.ends_with(char::is_alphanumeric);
        code.match_indices(word).any(|(at, _)| !goes_on(&code[..at]))
    };
    imports.chain(reserved.filter(is_used)).map(str::to_owned).collect()
}

#[test]
fn each_layer_uses_only_what_lies_beneath_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    assert_eq!(
        source.read_dir().unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir()).count(),
        LAYERS.len()
    );
    for (layer, allowed) in LAYERS {
        for entry in walkdir::WalkDir::new(source.join(layer)).into_iter().map(Result::unwrap) {
            if entry.path().extension().is_some_and(|extension| extension == "rs")
                && entry.file_name() != "tests.rs"
            {
                let found = violations(layer, allowed, &std::fs::read_to_string(entry.path()).unwrap());
                assert_eq!(found, [""; 0], "in {}", entry.path().display());
            }
        }
    }
}

#[test]
fn the_check_notices_an_upward_import() {
    assert_eq!(
        violations("core", &[], "use crate::{core, store};\nfn f() { crate::cli::run(); gix::open() }"),
        ["store", "cli", "gix::"]
    );
}

//! Imports go one way: cli, then app, then the edges, then the core. And they form no cycles.

mod cycles;
mod scan;
mod sources;

use std::collections::BTreeSet;
use std::path::Path;

use self::cycles::Graph;
use self::sources::Sources;

/// Each layer, and the others that it may name.
const LAYERS: [(&str, &[&str]); 13] = [
    ("core", &[]),
    ("dbt", &["core"]),
    ("files", &["core"]),
    ("glue", &["core"]),
    ("programs", &["core"]),
    ("render", &["core"]),
    ("results", &["core"]),
    ("store", &["core"]),
    ("work", &["core"]),
    ("yaml", &["core"]),
    ("sheet", &["core", "yaml"]),
    ("app", &["core", "dbt", "files", "glue", "programs", "results", "sheet", "store", "work", "yaml"]),
    ("cli", &["app", "core", "render"]),
];

/// Words that only some layers may use.
const RESERVED: [(&[&str], &[&str]); 7] = [
    (&["calamine::", "rust_xlsxwriter::"], &["sheet"]),
    (&["gix::", "gix_pack::"], &["store"]),
    (&["process::Command"], &["programs", "store"]),
    (
        &[
            "println!",
            "print!",
            "eprintln!",
            "eprint!",
            "stdout()",
            "stderr()",
            "Utc::now",
            "Instant::now",
            "std::env::",
        ],
        &["cli"],
    ),
    (&["std::fs", "File::"], &["app", "cli", "files", "store"]),
    (&["serde_yaml::", "saphyr_parser", "serde_saphyr"], &["glue", "yaml"]),
    (&[".unwrap()", ".expect(", "panic!", "unreachable!", "todo!"], &[]),
];

fn layer_of(file: &str) -> &str {
    file.split('/').next().unwrap()
}

fn layer_violations(sources: &Sources) -> Vec<String> {
    let mut found = BTreeSet::new();
    for file in sources.files.values() {
        let Some((layer, allowed)) = LAYERS.iter().find(|(layer, _)| *layer == layer_of(&file.name)) else {
            continue;
        };
        let mut words = file.scan.calls.clone();
        for mention in &file.scan.mentions {
            let path = sources.absolute(mention);
            if let [root, other, ..] = path.as_slice()
                && root == "crate"
                && other != layer
                && !allowed.contains(&other.as_str())
            {
                found.insert(format!("src/{}:{}: {layer} may not use {other}", file.name, mention.line));
            }
            words.push((path.join("::"), mention.line));
        }
        let forbidden = RESERVED.iter().filter(|(_, layers)| !layers.contains(layer));
        for reserved in forbidden.flat_map(|(reserved, _)| *reserved) {
            // A match starts where a segment does, so that `TypeFile::` is no use of `File::`.
            let inner = format!("::{reserved}");
            for (_, line) in
                words.iter().filter(|(word, _)| word.starts_with(reserved) || word.contains(&inner))
            {
                found.insert(format!("src/{}:{line}: {layer} may not use {reserved}", file.name));
            }
        }
    }
    found.into_iter().collect()
}

/// Cycles among the files and folders of one folder that pass through a folder. `mod.rs` counts as a file.
fn folder_cycles(sources: &Sources) -> Vec<String> {
    let mut graph = Graph::default();
    for dependency in sources.dependencies() {
        let [from, to] =
            [dependency.from, dependency.to].map(|file| Vec::from_iter(file.name.split_inclusive('/')));
        // The edge is between the two siblings at which the paths part.
        if let Some(depth) = from.iter().zip(&to).position(|(from, to)| from != to) {
            graph.add(&from[..=depth].concat(), &to[..=depth].concat(), &dependency);
        }
    }
    graph.cycles(|node| node.ends_with('/'))
}

fn file_cycles(sources: &Sources) -> Vec<String> {
    let mut graph = Graph::default();
    for dependency in sources.dependencies() {
        let (from, to) = (&dependency.from.name, &dependency.to.name);
        if layer_of(from) == layer_of(to) {
            graph.add(from, to, &dependency);
        }
    }
    graph.cycles(|_| true)
}

#[test]
fn the_source_keeps_its_layers_and_has_no_cycles() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut texts = Vec::new();
    for path in walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()) {
        if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            texts.push((name, std::fs::read_to_string(&path).unwrap()));
        }
    }
    let folders: BTreeSet<_> = texts.iter().filter_map(|(name, _)| Some(name.split_once('/')?.0)).collect();
    assert_eq!(folders, LAYERS.map(|(layer, _)| layer).into(), "each folder of src must be in LAYERS");
    let sources = Sources::new(&texts);
    let found = [layer_violations(&sources), folder_cycles(&sources), file_cycles(&sources)].concat();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

/// The violations in `code`, if it were the file `src/core/audit.rs`.
fn violations_in_core(code: &str) -> Vec<String> {
    layer_violations(&Sources::new(&[("core/audit.rs", code)]))
}

#[test]
fn an_upward_import_is_caught_however_it_is_written() {
    for code in [
        "use crate::store::Repo;",
        "use super::super::store::Repo;",
        "use self::super::super::store::*;",
        "use crate::{core::{a, b}, store::{self as disk}};",
        "use super::super as top; fn f() { top::store::open() }",
        "fn f(all: Vec<crate::store::Repo>) {}",
        "fn f() { use super::super::store; }",
        "mod inner { fn f() { super::super::super::store::open() } }",
        "fn f() { format!(\"{}\", super::super::store::open::<u8>()); }",
        "macro_rules! m { () => { use $crate::{core::a, store::{b, c}}; } }",
        "#[arg(default_value = crate::store::NAME)] struct A;",
    ] {
        assert_eq!(violations_in_core(code), ["src/core/audit.rs:1: core may not use store"], "{code}");
    }
}

#[test]
fn a_reserved_word_is_caught_however_it_is_written() {
    for (code, word) in [
        ("fn f() { gix::open() }", "gix::"),
        ("use std::{fmt, fs};", "std::fs"),
        ("use std::env; fn f() { env::var(\"A\") }", "std::env::"),
        ("use chrono::Utc as Clock; fn f() { Clock::now() }", "Utc::now"),
        ("fn f() { io::stdout() }", "stdout()"),
        ("fn f() { eprintln!() }", "eprintln!"),
        ("fn f() { a.expect(\"b\") }", ".expect("),
        ("fn f() { vec![a.unwrap()] }", ".unwrap()"),
        ("fn f() { vec![todo!()] }", "todo!"),
    ] {
        assert_eq!(violations_in_core(code), [format!("src/core/audit.rs:1: core may not use {word}")]);
    }
}

#[test]
fn tests_comments_and_similar_names_are_not_violations() {
    for code in [
        "#[cfg(test)] mod tests { use crate::store::Repo; }",
        "impl A { /** Help. */ #[cfg(test)] fn f() { a.unwrap() } }",
        "/// Unlike crate::store::Repo.\nconst A: &str = \"gix::open().unwrap()\";",
        "use super::store::A; fn f() { TypeFile::new().unwrap_or(1) }",
    ] {
        assert_eq!(violations_in_core(code), [""; 0], "{code}");
    }
    let files = [("core/mod.rs", "#[cfg(test)] mod samples;"), ("core/samples.rs", "use crate::store;")];
    assert_eq!(layer_violations(&Sources::new(&files)), [""; 0]);
    assert_eq!(violations_in_core("#[cfg(test)] mod tests {} use crate::store;").len(), 1);
}

#[test]
fn a_cycle_between_folders_is_reported_edge_by_edge() {
    let sources = Sources::new(&[
        ("core/a/one.rs", "use crate::core::b::one::B;"),
        ("core/a/two.rs", ""),
        ("core/b/one.rs", ""),
        ("core/b/two.rs", "\nfn f() { super::super::c::f() }"),
        ("core/c.rs", "use super::a::two::A;"),
    ]);
    let expected = "cycle:
  core/a/ -> core/b/: src/core/a/one.rs:1 uses crate::core::b::one::B
  core/b/ -> core/c.rs: src/core/b/two.rs:2 uses super::super::c::f
  core/c.rs -> core/a/: src/core/c.rs:1 uses super::a::two::A";
    assert_eq!(folder_cycles(&sources), [expected]);
}

#[test]
fn a_re_export_hides_no_cycle() {
    let sources = Sources::new(&[
        ("core/deep/mod.rs", "pub use self::b::B;"),
        ("core/deep/a/mod.rs", "use super::B;"),
        ("core/deep/b/mod.rs", "use super::a::A;"),
    ]);
    let expected = "cycle:
  core/deep/a/ -> core/deep/b/: src/core/deep/a/mod.rs:1 uses super::B
  core/deep/b/ -> core/deep/a/: src/core/deep/b/mod.rs:1 uses super::a::A";
    assert_eq!(folder_cycles(&sources), [expected]);
}

#[test]
fn a_cycle_between_files_is_caught_in_every_layer() {
    let pair_in = |layer: &str| {
        Sources::new(&[
            (format!("{layer}/a.rs"), "use super::b::B;"),
            (format!("{layer}/b.rs"), "use super::a::A;"),
        ])
    };
    let expected = "cycle:
  glue/a.rs -> glue/b.rs: src/glue/a.rs:1 uses super::b::B
  glue/b.rs -> glue/a.rs: src/glue/b.rs:1 uses super::a::A";
    assert_eq!(file_cycles(&pair_in("glue")), [expected]);
    assert_eq!(file_cycles(&pair_in("core")), [expected.replace("glue", "core")]);
}

#[test]
fn a_child_may_not_use_what_its_parent_defines_if_the_parent_uses_the_child() {
    let cycles = |parent| {
        let files = [("yaml/mod.rs", parent), ("yaml/a.rs", "use super::Shared;"), ("yaml/b.rs", "")];
        file_cycles(&Sources::new(&files)).len()
    };
    assert_eq!(cycles("mod a; struct Shared; fn f() { a::f() }"), 1);
    assert_eq!(cycles("mod a; struct Shared; pub use self::a::A;"), 1);
    assert_eq!(cycles("mod a; struct Shared;"), 0);
    assert_eq!(cycles("mod a; mod b; pub use self::{a::A, b::Shared};"), 0);
}

//! Gives each build a name that follows its source, so that no build reads an index which another one wrote.

use std::hash::{DefaultHasher, Hash, Hasher};

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for root in ["src", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={root}");
        for file in walkdir::WalkDir::new(root).sort_by_file_name().into_iter().flatten() {
            if file.file_type().is_file() {
                std::fs::read(file.path())?.hash(&mut hasher);
            }
        }
    }
    println!("cargo::rustc-env=PURPORT_BUILD={:016x}", hasher.finish());
    Ok(())
}

//! Loads dbt's `manifest.json`.

use std::path::{Path, PathBuf};

use crate::core::base::encoding::decode;
use crate::core::base::error::Result;
use crate::{dbt, files};

pub fn read_manifest(folder: &Path, path: &Path) -> Result<dbt::Manifest> {
    let (name, bytes) = files::read_input(folder, path)?;
    let (text, _) = decode(bytes).map_err(|error| error.at(&name))?;
    dbt::Manifest::parse(&name, &text)
}

/// Puts the manifest in the place of dbt's `target` folder, which holds much other JSON.
pub fn with_manifests_of_targets(folder: &Path, paths: &[PathBuf]) -> Vec<PathBuf> {
    let manifest_in =
        |path: &PathBuf| Some(path.join("manifest.json")).filter(|file| folder.join(file).is_file());
    paths.iter().map(|path| manifest_in(path).unwrap_or_else(|| path.clone())).collect()
}

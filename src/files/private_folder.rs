//! A folder of files that may hold secrets: only its owner can read it, and git ignores it.

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::io_error::io_error;
use super::output_guard::{OutputGuard, real_path};
use crate::core::base::error::{Error, Result};

const IGNORE: &str = ".gitignore";
/// The names of the files follow, so that a later run removes only its own.
const HEADING: &str = "# Written by `purport repair`. These files may hold secrets.\n*\n";

pub struct PrivateFolder {
    path: PathBuf,
    /// What an earlier run wrote, which must not be sent along with what this one writes.
    earlier: Vec<PathBuf>,
}

impl PrivateFolder {
    /// Fails unless the folder is new or empty, or holds only what an earlier run wrote.
    pub fn open(given: &Path, root: Option<&Path>) -> Result<Self> {
        let path = real_path(given);
        let refusal =
            |cause: String| Error::new(cause).at(given.display()).next("give --output a new folder");
        if OutputGuard::new(root).protects(&path.join("request.yaml")).is_some() {
            return Err(refusal("is inside the model or git's own files".to_owned()));
        }
        let list = fs::read_to_string(path.join(IGNORE)).unwrap_or_default();
        let own: Option<HashSet<_>> =
            list.strip_prefix(HEADING).map(|names| names.lines().chain([IGNORE]).collect());
        let mut earlier = Vec::new();
        if path.exists() {
            for entry in
                path.read_dir().map_err(|_| refusal("is not a folder that can be read".to_owned()))?.flatten()
            {
                let name = entry.file_name().to_string_lossy().into_owned();
                if !own.as_ref().is_some_and(|own| own.contains(name.as_str())) {
                    return Err(refusal(format!("holds {name}, which no repair wrote")));
                }
                earlier.push(entry.path());
            }
        }
        earlier.sort_by_key(|file| file.ends_with(IGNORE));
        Ok(Self { path, earlier })
    }

    /// Replaces what it holds. The files are written in order, so the last one exists only if all do.
    pub fn write(&self, files: &[(String, String)]) -> Result<()> {
        let write = || -> io::Result<()> {
            self.earlier.iter().try_for_each(fs::remove_file)?;
            if files.is_empty() {
                return Ok(());
            }
            DirBuilder::new().recursive(true).create(&self.path)?;
            keep_private(&self.path, true)?;
            let list = format!("{HEADING}{}\n", itertools::join(files.iter().map(|(name, _)| name), "\n"));
            for (name, text) in [&(IGNORE.to_owned(), list)].into_iter().chain(files) {
                let mut file = File::create_new(self.path.join(name))?;
                keep_private(&self.path.join(name), text.starts_with("#!"))?;
                file.write_all(text.as_bytes())?;
            }
            Ok(())
        };
        write().map_err(|error| {
            io_error("written", self.path.display(), &error)
                .next("check the disk's free space and the permissions")
        })
    }
}

#[cfg(unix)]
fn keep_private(path: &Path, is_executable: bool) -> io::Result<()> {
    fs::set_permissions(
        path,
        std::os::unix::fs::PermissionsExt::from_mode(if is_executable { 0o700 } else { 0o600 }),
    )
}

#[cfg(not(unix))]
fn keep_private(_: &Path, _: bool) -> io::Result<()> {
    Ok(())
}

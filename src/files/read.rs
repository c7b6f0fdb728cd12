//! Lists and reads the model's files.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{MAIN_SEPARATOR, Path};

use walkdir::WalkDir;

use super::io_error::io_error;
use crate::core::base::error::{Error, Result};
use crate::core::model::files::{LARGEST_FILE, MODEL_FOLDER, is_type_file, link_refusal, require_small};

/// Every type file, as a path from `root` with forward slashes.
pub fn list_model(root: &Path) -> Result<Vec<String>> {
    let folder = root.join(MODEL_FOLDER);
    if folder.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Ok(Vec::new());
    }
    let relative = |path: &Path| {
        let inside = &path.as_os_str().as_encoded_bytes()[folder.as_os_str().len() - MODEL_FOLDER.len()..];
        String::from_utf8_lossy(inside).replace(MAIN_SEPARATOR, "/")
    };
    let (mut files, mut faults) = (Vec::new(), Vec::new());
    let walk = WalkDir::new(&folder).follow_root_links(false).into_iter();
    for entry in walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let entry = entry.map_err(|error| Error::new(format!("the model could not be listed: {error}")))?;
        let (path, kind) = (relative(entry.path()), entry.file_type());
        if kind.is_symlink() {
            faults.push(link_refusal(&path));
        } else if is_type_file(&path) && !kind.is_dir() {
            faults.extend(
                (!kind.is_file()).then(|| Error::new("is not a regular file").at(&path).next("remove it")),
            );
            files.push(path);
        }
    }
    files.sort_unstable();
    Error::all(faults).map(|()| files)
}

/// Returns `None` if there is no such file.
pub fn read_file(root: &Path, path: &str) -> Result<Option<Vec<u8>>> {
    let file = match File::open(root.join(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened.map_err(|error| io_error("read", path, &error))?,
    };
    let length = file.metadata().map_err(|error| io_error("read", path, &error))?.len();
    require_small(path, length)?;
    let mut bytes = Vec::with_capacity(length as usize + 1);
    file.take(LARGEST_FILE + 1).read_to_end(&mut bytes).map_err(|error| io_error("read", path, &error))?;
    require_small(path, bytes.len() as u64).map(|()| Some(bytes))
}
